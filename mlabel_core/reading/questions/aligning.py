"""Which of several tables' questions are the same, and which of them the user has asked for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from mlabel_core.data.errors import AmbiguousInput
from mlabel_core.reading.cells import as_text
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import spelling
from mlabel_core.reading.options import ALL_SHEETS, ONE_QUESTION, ReadOptions
from mlabel_core.reading.result import UNNAMED
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.collecting import Collected
from mlabel_core.support.wording import counted, listed

_MOST_TABLES = 60
_FEWEST_ITEMS = 5


def aligned(parts: Sequence[Collected], options: ReadOptions) -> list[Collected]:
    """With one name for each question in all the tables."""
    if _is_one_each(parts, options):
        return [_renamed(part, dict.fromkeys(part.answers, _title(part))) for part in parts]
    _refuse_several_sheets(parts, options)
    spelled: dict[str, str] = {}
    several = [part for part in parts if len(part.answers) > 1 or part.table.having("question")]
    for part in several:
        spelled |= {name.casefold(): name for name in part.answers if name and name.casefold() not in spelled}
    usual = default_of(several) or (next(iter(spelled.values())) if len(spelled) == 1 else None)
    lone: dict[str, set[str]] = {}
    renamed = []
    for part in parts:
        if part in several:
            own = {name: name if len(parts) == 1 else spelled.get(name.casefold(), name) for name in part.answers}
            renamed.append(_renamed(part, {name: new or UNNAMED for name, new in own.items()}))
            continue
        ((name, answers),) = part.answers.items()
        is_plain = not name or (names.rank(name, "label") == 0 and name not in options.questions)
        # A column of labels that is named otherwise in another file is the same question, unless its classes are too.
        alike = (other for other, held in lone.items() if is_plain or other == UNNAMED or held & _classes(answers))
        new = spelled.get(name.casefold()) or (usual if is_plain else None) or next(alike, None)
        new = new or (UNNAMED if is_plain else name)
        lone.setdefault(new, set()).update(_classes(answers) if len(parts) > 1 else ())
        renamed.append(_renamed(part, {name: new}))
    return renamed


def default_of(parts: Sequence[Collected]) -> str | None:
    """The question that the tables' names single out."""
    defaults = {part.table.export.default or part.table.plan.default for part in parts if len(part.answers) > 1}
    return defaults.pop() if len(defaults) == 1 else None


def repeat_each_other(parts: Sequence[Collected]) -> bool:
    """Whether each table has one question, and much the same items and assessors as the next."""
    if not 1 < len(parts) <= _MOST_TABLES or len({_title(part) for part in parts}) < len(parts):
        return False
    if any(len(part.answers) > 1 or part.table.layout == "per-assessor" or part.assessors is None for part in parts):
        return False
    return all(len(one.item.values) >= _FEWEST_ITEMS and _overlap(one, other) >= 0.8 for one, other in pairwise(parts))


def titles(parts: Sequence[Collected]) -> list[str]:
    return [_title(part) for part in parts]


def _is_one_each(parts: Sequence[Collected], options: ReadOptions) -> bool:
    """Whether there is a file or a sheet for each question."""
    if options.sheet == ALL_SHEETS or ONE_QUESTION in options.questions or not repeat_each_other(parts):
        return False
    classes = [_classes(answers) for part in parts for answers in part.answers.values()]
    is_apart = any(len(one) > 1 < len(other) and not one & other for one, other in pairwise(classes))
    is_asked = any(names.spelled(titles(parts), name) for name in options.questions)
    is_named = all(_title(part) in part.answers for part in parts)
    return is_apart or is_asked or is_named or all(part.table.origin.sheet for part in parts)


def _title(part: Collected) -> str:
    name = next(iter(part.answers))
    is_own = name and not names.says(name, "label") and not part.table.export.tool
    return name if is_own else part.table.origin.owner


def _overlap(one: Collected, other: Collected) -> float:
    shares = []
    for ours, theirs in ((one.item.values, other.item.values), (one.assessors, other.assessors)):
        assert ours is not None and theirs is not None
        shares.append(float(as_text(ours).isin(as_text(theirs)).sum()) / max(len(ours), len(theirs), 1))
    return min(shares)


def _classes(answers: Answers) -> set[str]:
    return set(map(spelling, as_text(answers.label.values[:1000]).dropna()))


def _renamed(part: Collected, new: Mapping[str, str]) -> Collected:
    answers = {new[name]: each for name, each in part.answers.items()}
    marks = {new[name]: mark for name, mark in part.marks.items()}
    return replace(part, answers=answers, marks=marks, renamed=new)


def _refuse_several_sheets(parts: Sequence[Collected], options: ReadOptions) -> None:
    """Sheets that each hold other people's votes are one set. Any others may be rounds, pilots or copies."""
    by_file = defaultdict(list)
    for part in parts:
        origin = part.table.origin
        if origin.sheet and part.table.layout != "per-assessor" and options.sheet is None:
            by_file[origin.name.removesuffix(f', sheet "{origin.sheet}"')].append(part)
    for file, sheets in by_file.items():
        people = [name for part in sheets if part.assessors is not None for name in part.assessors]
        if len(sheets) > 1 and not len(set(people)) == len(people) == len(sheets):
            tables = [part.table for part in sheets]
            choices = {str(t.origin.sheet): f"{t.origin.sheet} ({counted(len(t.frame), 'row')})" for t in tables}
            raise AmbiguousInput(
                f"{file} has votes on {len(sheets)} sheets, {listed(list(choices), most=12)}. Pick one (--sheet NAME), "
                f"or pool them if they answer one question (--sheet '{ALL_SHEETS}').",
                option="sheet",
                choices=choices | {ALL_SHEETS: "All of them, as one set of votes"},
            )
