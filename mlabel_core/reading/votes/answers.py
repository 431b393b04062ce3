"""The answers to one question, as they were written."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from mlabel_core.reading.cells import Factor
from mlabel_core.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry an answer.

    Attributes:
        item: its values also hold the items that got no answer.
        file: the position of the table that each came from, if there are several.
        lists_candidates: a label may name several classes, of which one is meant.
        is_ticked: the tool let an assessor tick several classes.
        classes: those that exist whether or not anyone voted for them.
    """

    item: Factor
    assessor: Factor | None
    label: Factor
    weight: Floats | None = None
    time: Factor | None = None
    file: Ints | None = None
    lists_candidates: bool = False
    is_ticked: bool = False
    classes: tuple[Hashable, ...] = ()

    def __len__(self) -> int:
        return len(self.label.codes)

    def take(self, rows: Bools | Ints) -> "Answers":
        return replace(
            self,
            item=self.item.take(rows),
            assessor=self.assessor and self.assessor.take(rows),
            label=self.label.take(rows),
            weight=None if self.weight is None else self.weight[rows],
            time=self.time and self.time.take(rows),
            file=None if self.file is None else self.file[rows],
        )
