"""An empty cell is no vote, unless the only thing that anyone ever writes is a mark such as x."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from mlabel_core.data.dataset import Doubt, Names, Note
from mlabel_core.reading.cells import NO_TICKS, Factor, concatenate, constant, text_of
from mlabel_core.reading.columns.profile import is_mark, spelling
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.ticks import split_ticks
from mlabel_core.support.wording import listed

_OPPOSITES = {"1": "0", "true": "false", "y": "n"}
_TICKS = frozenset("x✓✔☑√*+")


@dataclass(frozen=True)
class Blank:
    """The label that an empty cell stands for. `mark` is the other label, where that is the reason."""

    label: Hashable
    mark: str = ""


def labels_written(tables: Sequence[Table]) -> dict[str, set[str]]:
    """A few of each question's labels, from all the tables: one assessor may never have made the mark."""
    written: dict[str, set[str]] = {}
    for table in (table for table in tables if len(tables) > 1 and not table.having("question")):
        for vote in table.plan.votes:
            if len(labels := written.setdefault(vote.question, set())) < 3:
                labels.update(_spelled(table.cells.coded(vote.column).values))
    return written


def _spelled(values: Names) -> set[str]:
    return {spelling(text_of(value) or "") for value in values[:10].tolist()}


def meaning_of_blank(table: Table, answers: Answers, written: Set[str], options: ReadOptions) -> Blank | None:
    """`written` are the question's labels in the other tables."""
    if options.empty == "no-vote" or answers.lists_candidates or not (answers.label.codes < 0).any():
        return None
    values = answers.label.values
    spelled = _spelled(values) | set(written)
    opposite = next((_OPPOSITES[each] for each in spelled if each in _OPPOSITES and len(spelled) <= 2), "no")
    if options.empty == "no":
        return Blank(opposite)
    if table.export.tool or table.typed:
        return None
    has_rows = table.layout in ("long", "per-assessor")
    if (
        options.ticks == "each"
        and has_rows
        and any(len(each) > 1 for each in split_ticks(values.tolist(), expected=False))
    ):
        return Blank(NO_TICKS)
    if len(spelled) == 1 and is_mark(mark := spelled.pop()):
        return Blank(opposite, mark)
    return None


def with_blanks_as(answers: Answers, label: Hashable) -> Answers:
    both = concatenate([answers.label, constant(label, 1)])
    codes = both.codes[:-1]
    return replace(answers, label=Factor(np.where(codes < 0, both.codes[-1], codes), both.values))


def remark_on_marks(file: str, marks: Mapping[str, str], *, several: bool) -> Note | Doubt:
    """A cross can hardly be a class with no opposite, but everyone may well have said 1 or yes."""
    where = f" in {listed(list(marks))}" if several else ""
    said = f"{file}: the only label{where} is {listed(sorted(set(marks.values())))}, so took an empty cell as a no."
    if _TICKS.issuperset(marks.values()):
        return Note("empty-cells", f"{said} If it is no vote, say so (--empty no-vote).")
    return Doubt("empty-cells", f"{said} It may be no vote.", {"empty": "no-vote"}, "An empty cell is no vote")
