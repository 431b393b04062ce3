"""A file may hold answers to several questions. They are never pooled: the user picks one."""

from collections.abc import Sequence

from mlabel_core.errors import AmbiguousInput
from mlabel_core.reading import names
from mlabel_core.reading.cells import text_cells
from mlabel_core.reading.options import ONE_QUESTION
from mlabel_core.reading.profile import Profile
from mlabel_core.reading.table import Table
from mlabel_core.wording import listed, shortened

_MOST_PROFILED = 200


def asked_questions(tables: Sequence[Table], wanted: Sequence[str]) -> Sequence[str | None]:
    try:
        choose_question([table.copy() for table in tables], None)
    except AmbiguousInput as several:
        return wanted or [name for name in several.choices if name != ONE_QUESTION]
    return wanted or [None]


def choose_question(tables: Sequence[Table], wanted: str | None) -> list[Table]:
    """The tables that answer the one question, with only its columns or rows left as votes."""
    offers = [_offered(table) for table in tables]
    offered = {name: profile for each in offers for name, profile in each.items()}
    if not offered and wanted is None:
        return list(tables)
    classified = {
        name: profile
        for name, profile in offered.items()
        if profile is None or (profile.size and not profile.is_prose and not _is_remark(name, profile))
    } or offered
    chosen = _match(wanted, list(offered)) if wanted is not None else next(iter(classified))
    if chosen is None or (wanted is None and len(classified) > 1):
        raise _which(tables, classified, wanted)
    others = [name for name in offered if name not in (chosen, ONE_QUESTION)]
    if others and chosen != ONE_QUESTION:
        tables[0].note("question", f'read the question "{chosen}" and left out {listed(others)} (--question).')
    for table, own in zip(tables, offers, strict=True):
        if chosen in own:
            _narrow(table, chosen)
    return [table for table, own in zip(tables, offers, strict=True) if chosen in own or not own]


def _is_remark(name: str, profile: Profile) -> bool:
    return names.says(name, "remark") and profile.variety > 0.5


def _offered(table: Table) -> dict[str, Profile | None]:
    """Each question, and what its answers look like."""
    if table.questions:
        return {name: Profile.of(table.frame[columns[0]]) for name, columns in table.questions.items()}
    if not table.having("question"):
        return {}
    groups = table.frame[table.having("label")[0]].groupby(
        text_cells(table.frame[table.having("question")[0]]), sort=False
    )
    if groups.ngroups > _MOST_PROFILED:
        return dict.fromkeys(map(str, groups.groups))
    return {str(name): Profile.of(answers) for name, answers in groups}


def _match(wanted: str, offered: list[str]) -> str | None:
    return wanted if wanted in offered else names.spelled(offered, wanted)


def _narrow(table: Table, chosen: str) -> None:
    if table.questions:
        table.assign("ignore", [column for columns in table.questions.values() for column in columns])
        table.assign("label", table.questions[chosen])
        golds = table.having("gold")
        if len(table.questions) > 1 or table.tool:
            others = [names.key(name) for name in table.questions if name != chosen]
            own = [column for column in golds if names.key(column) == names.key(f"{chosen} gold")]
            theirs = [
                c for c in golds if c not in own and (own or table.tool or any(n in names.key(c) for n in others))
            ]
            table.assign("ignore", theirs)
    else:
        asked = text_cells(table.frame[table.having("question")[0]])
        # Rows with no question are items that nobody has answered yet.
        table.frame = table.frame[(asked.isna() | (asked == chosen)).to_numpy()]


def _which(tables: Sequence[Table], offered: dict[str, Profile | None], wanted: str | None) -> AmbiguousInput:
    file = tables[0].name + (" and the files with it" if len(tables) > 1 else "")
    asked = [name for name in offered if name != ONE_QUESTION]
    found = f"{len(asked):,} questions, {listed(asked, most=12)}"
    if wanted is None:
        message = f"{file} holds answers to {found}. Their answers cannot be pooled, so pick one (--question NAME)."
    else:
        held = f"It has {found}." if len(offered) > 1 else "It has only one, so leave --question out."
        message = f'{file} has no question "{wanted}". {held}'
    wording = {name: text for table in tables for name, text in table.wording.items()}
    choices = {}
    for name, profile in list(offered.items())[:_MOST_PROFILED]:
        title = f"{name}: {shortened(wording[name], 60)}" if name in wording else name
        choices[name] = f"{title}, with answers such as {listed(list(profile.seen)[:3])}" if profile else title
    if ONE_QUESTION in choices:
        choices[ONE_QUESTION] = "Neither: there is one question, and each column is an assessor"
        message += f" Or say that each column is an assessor (--question '{ONE_QUESTION}')."
    return AmbiguousInput(message, option="question", choices=choices)
