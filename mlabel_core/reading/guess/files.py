"""Which of an upload's tables are made from one template, and what the tables beside the votes hold."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Names
from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import index_of, is_text, locate
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.guess.columns import other_roles
from mlabel_core.reading.guess.evidence import find_key
from mlabel_core.reading.guess.sample import Sample, Stated
from mlabel_core.reading.mapping import TableMapping, TableRole
from mlabel_core.reading.table import Table

_FILE_WORDS: dict[TableRole, set[str]] = {
    "gold": {"gold", "golden", "truth", "groundtruth", "gt", "key", "true", "solution", "solutions"},
    "items": {"items", "features", "texts", "documents", "metadata"},
    "hierarchy": {"hierarchy", "taxonomy"},
}
_GROUPS_COMPARED = 10


def named_role(table: Table) -> TableRole | None:
    """Returns the role that a table's name or its columns parent and child announce."""
    origin, columns = table.export.origin, table.export.columns
    if names.find(columns, "parent") and names.find(columns, "child") and len(columns) < 4:
        return "hierarchy"
    words = set(names.words(origin.sheet or PurePosixPath(origin.owner).name).split())
    return next((role for role, usual in _FILE_WORDS.items() if words & usual), None)


def samples(tables: Sequence[Table], stated: dict[Table, Stated]) -> list[Sample]:
    """Returns a sample of each set of tables that were made from one template, give or take a column."""
    owners = [set(names.words(table.export.origin.owner).split()) for table in tables]
    groups: list[list[tuple[Table, dict[str, str]]]] = []
    everywhere = set.intersection(*owners) if owners else set()
    for table, words in zip(tables, owners, strict=True):
        own = {column: _less(column, words - everywhere) for column in table.export.columns}
        own = own if len(set(own.values())) == len(own) else {column: column for column in own}
        for group in groups[-_GROUPS_COMPARED:]:
            if (common := _common_names(table, own, *group[0], stated)) is not None:
                group.append((table, common))
                break
        else:
            groups.append([(table, own)])
    found = []
    for group in groups:
        members, renames = [table for table, _ in group], [new if len(group) > 1 else {} for _, new in group]
        roles, questions = (
            {
                new.get(c, c): value
                for table, new in zip(members, renames, strict=True)
                for c, value in getattr(stated[table], kind).items()
            }
            for kind in ("roles", "questions")
        )
        first = stated[members[0]]
        found.append(Sample(members, renames, Stated(first.layout, roles, questions, first.is_complete)))
    return found


def _less(column: str, words: set[str]) -> str:
    """Returns a heading without its owner's name: "tone" for "tone_anna" in Anna's file."""
    if not words or names.voter_question(column) == "" or names.says(column, "item", "assessor", "label", "text"):
        return column
    parts = re.split(r"([\W_]+)", column)
    return "".join(part for part in parts if part.casefold() not in words).strip(" _-.:()[]") or column


def _common_names(
    table: Table, own: dict[str, str], other: Table, theirs: dict[str, str], stated: dict[Table, Stated]
) -> dict[str, str] | None:
    """Returns the other table's name for each of this table's columns, or None if the two tables are unlike."""
    kinds = {(stated[t].layout, t.export.tool, t.typed, t.export.sheet.has_header) for t in (table, other)}
    by_key = {names.key(name): name for name in theirs.values()}
    common = {c: name if name in theirs.values() else by_key.get(names.key(name), name) for c, name in own.items()}
    back = {name: column for column, name in theirs.items()}
    if len(kinds) > 1 or len(set(common.values())) < len(common) or (table.typed and table.frame.index.name):
        return None
    if any(
        stated[table].roles.get(c) != stated[other].roles.get(back[name]) for c, name in common.items() if name in back
    ):
        return None
    extra = [(table, c) for c, name in common.items() if name not in back]
    lacking = [(other, back[name]) for name in back if name not in common.values()]
    if (extra or lacking) and (table.export.tool or not table.export.sheet.has_header):
        return None
    if (
        len(extra) == len(lacking) == 1 < len(common)
        and not names.says(extra[0][1], "gold")
        and not names.says(lacking[0][1], "gold")
    ):
        one, two = (Profile.of(each.frame[column]) for each, column in (*extra, *lacking))
        if (
            one.is_class_like and one.is_like(two) and len(common) - 1 <= 3
        ):  # Each has headed the answers in their own way.
            return common | {extra[0][1]: theirs[lacking[0][1]]}
    added = [
        c
        for each, c in (*extra, *lacking)
        if not names.says(c, "remark", "bookkeeping", "time")
        and not c.startswith("column ")
        and each.frame[c].count() > len(each.frame) / 2
    ]
    is_decisive = any(
        names.says(column, "assessor", "gold", "candidates") or names.rank(column, "label") == 0 for column in added
    )
    shared = len(common) - len(extra)
    return common if (shared > 1 or not (extra or lacking)) and not is_decisive and 3 * len(added) <= shared else None


def side_mapping(table: Table, role: TableRole, stated: Stated, votes: Sequence[Table]) -> TableMapping:
    """Returns the mapping of a table of items, gold, assessors or classes that stands beside these votes."""
    sample = Sample([table], [{}], stated)
    roles, free = dict(stated.roles), sample.free
    if role == "hierarchy":
        if len(free) < 2:
            raise InputError(f"{table.name} is not a hierarchy. It needs two columns, parent and child.")
        parent = names.find(free, "parent") or min(free[:2], key=sample.distinct)  # Parents are the ones that recur.
        rest = [column for column in free if column != parent]
        roles = {parent: "parent", names.find(rest, "child") or rest[0]: "child"}
    elif role == "assessors":
        tried = [[c] for c in sample.having("assessor") or [*sample.named("assessor"), *free[:20]]] + [[]] * table.typed
        who = max(tried, key=lambda columns: matches(table, columns, assessors_of(votes)))
        roles = dict.fromkeys(free, "about-assessor") | roles | dict.fromkeys(who, "assessor")
    elif role != "ignore":
        questions = list(dict.fromkeys(name for each in votes for name in each.mapping.questions))
        is_several = len(questions) > 1 or any(each.having("question") for each in votes)
        gold = sample.having("gold") or (_gold_columns(sample, questions) if role == "gold" else sample.named("gold"))
        item = sample.having("item") or _id_columns(sample, gold, votes, is_gold=role == "gold")
        asked = sample.having("question") or [c for c in sample.named("question") if is_several and c not in item][:1]
        rest = [column for column in free if column not in {*item, *gold, *asked}]
        if role == "gold" and not (gold := gold or rest[-1:]):
            raise InputError(f"{table.name} has no gold. It needs two columns: item and label.")
        others = (
            dict.fromkeys(rest, "ignore")
            if role == "gold"
            else other_roles(sample, [*item, *gold, *asked], item, has_rows=False)
        )
        roles = others | {c: own for c, own in roles.items() if own != "label"} | dict.fromkeys(item, "item")
        roles |= dict.fromkeys(gold, "gold") | dict.fromkeys(asked, "question")
    return changed(table.mapping, role=role, columns=roles)


def matches(table: Table, columns: Sequence[str], known: Names) -> float:
    """Returns the share of the table's ids, or of the known ones if they are fewer, that are in both."""
    try:
        ids = table.ids(columns).values
    except InputError:
        return 0.0
    return float((locate(known, ids) >= 0).sum()) / max(min(len(ids), len(known)), 1)


def items_of(votes: Sequence[Table]) -> Names:
    """Returns the items of the first few tables of votes."""
    own = [
        index_of(a.item for a in each.mapping.answers)
        if each.mapping.layout == "survey"
        else each.ids(each.having("item")).values
        for each in votes[:20]
    ]
    return own[0].append(own[1:]).unique() if own else index_of([])


def assessors_of(votes: Sequence[Table]) -> Names:
    """Returns the assessors of the first few tables of votes."""
    found = Counter(
        name for each in votes for name in (each.mapping.assessor, *(a.assessor for a in each.mapping.answers)) if name
    )
    for table in (each for each in votes[:50] if each.having("assessor")):
        found.update(map(str, table.ids(table.having("assessor")).values[:100_000]))
    return index_of(found)


def _gold_columns(sample: Sample, questions: Sequence[str]) -> list[str]:
    labels = sample.having("label")
    own = [c for c in labels + sample.free if len(questions) > 1 and names.question_in(c, questions)]
    named = labels + sample.named("gold") + sample.named("label")
    return own or named[:1] or [column for column in sample.free if names.voter_question(column) == ""]


def _id_columns(sample: Sample, gold: Sequence[str], votes: Sequence[Table], *, is_gold: bool) -> list[str]:
    """Returns, of the columns that might be the id, the first that matches the votes' items."""
    table, free = sample.tables[0], [column for column in sample.free if column not in gold]
    same = [names.spelled(free, column) for each in votes[:1] for column in each.having("item")]
    if len(same) > 1 and all(same):
        return list(filter(None, same))
    likely = list(dict.fromkeys([*filter(None, same), *names.find_all(free, "item"), *filter(names.is_id, free)]))
    if not votes:
        return [c for c in find_key(sample, [], gold, per_row=True).columns if c in likely]
    if len(likely) == 1:
        return likely
    is_numbered = not any(each.having("item") or each.mapping.layout == "survey" for each in votes)
    first = [
        c
        for c in free[: max(0, min(3, len(free) - (is_gold and not gold)))]
        if not is_numbered and not sample.repeats([c])
    ]
    first = [c for c in first if is_text(table.frame[c]) or not table.typed]
    items = items_of(votes)
    return (
        [c for c in dict.fromkeys([*likely, *first]) if matches(table, [c], items)]
        or likely
        or first[:1] * (not table.typed)
    )[:1]
