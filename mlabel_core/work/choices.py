"""What the user has chosen: for one question, for the assessors, and for the order of a question's classes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from mlabel_core.analysis.disagreement.coefficients.likely_scale import likely_scale
from mlabel_core.analysis.disagreement.tally import Tally
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.scales import numeric_order
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.work.spellings import Positions, respelled

Setting: TypeAlias = str | float | int | bool


@dataclass(frozen=True)
class Choices:
    """What the user has chosen for one question.

    Attributes:
        settings: the fields of `Settings` that the user has set.
        level, order: the level of measurement, and the classes from lowest to highest if the user has said.
        added: the classes that came with later files, the earliest first.
        epsilon: the margin by which a judge may fall short of a person whom it is to replace.
        audit_only: whether judges are compared with the audit's labels alone.
        rate_of: the class whose rate Judges shows.
        split: the column by which agreement is split; "" for none, and None until the user has chosen.
    """

    settings: Mapping[str, Setting] = field(default_factory=dict)
    level: str = "nominal"
    order: tuple[str, ...] | None = None
    added: tuple[str, ...] = ()
    epsilon: float = 0.1
    audit_only: bool = False
    rate_of: str | None = None
    split: str | None = None


@dataclass(frozen=True)
class AssessorChoices:
    """What the user has chosen about the assessors, by their names. These choices hold for every question.

    Attributes:
        groups: the name of each assessor's group.
        cutoffs: for an assessor who drifted, the time in seconds from which their votes are left out.
    """

    excluded: frozenset[str] = frozenset()
    groups: Mapping[str, str] = field(default_factory=dict)
    judges: frozenset[str] = frozenset()
    cutoffs: Mapping[str, float] = field(default_factory=dict)

    def spelled_as_in(self, datasets: Iterable[Dataset]) -> "AssessorChoices":
        """Returns the same choices, with each assessor's name spelled as these datasets spell it."""
        names = self.excluded | self.judges | self.groups.keys() | self.cutoffs.keys()
        now: dict[str, str] = {}
        for data in datasets if names else ():
            now |= {} if data.assessors is None else respelled(data.assessors, names)
        return AssessorChoices(
            frozenset(now.get(name, name) for name in self.excluded),
            {now.get(name, name): group for name, group in self.groups.items()},
            frozenset(now.get(name, name) for name in self.judges),
            {now.get(name, name): time for name, time in self.cutoffs.items()},
        )


@dataclass(frozen=True)
class Ordering:
    """The level and the order that were `chosen` for a question, applied to the classes of its present reading."""

    chosen: Choices
    positions: Positions

    @property
    def scale(self) -> tuple[str, list[str] | None]:
        """Returns the level and the order to measure at. Classes that are words stay nominal until they are ordered."""
        if self.chosen.level == "nominal":
            return "nominal", None
        data, order = self.positions.data, self.present_order
        if order is None:
            order = kept_with(data, "numeric order", lambda: numeric_order(data.classes))
        elif self.chosen.order and len(order) == len(data.classes):
            # The steps that nobody voted for stay in a complete order.
            steps = zip(self.chosen.order, self.positions.of_classes(self.chosen.order), strict=True)
            order = list(dict.fromkeys(step if at == UNKNOWN else str(data.classes[at]) for step, at in steps))
        return (self.chosen.level, order) if len(order) > 1 else ("nominal", None)

    @property
    def present_order(self) -> list[str] | None:
        """Returns the chosen order in the names of the present reading, less the classes that the reading lacks."""
        if self.chosen.order is None:
            return None
        ordered = dict.fromkeys(self.positions.of_classes(self.chosen.order))
        return [str(self.positions.data.classes[position]) for position in ordered if position != UNKNOWN]

    @property
    def placed(self) -> Ints:
        """Returns the positions of the classes that the user has ordered, lowest first. A nominal level has none."""
        order = () if self.chosen.level == "nominal" else self.chosen.order or ()
        return np.array([at for at in self.positions.of_classes(order) if at != UNKNOWN], np.intp)

    @property
    def class_order(self) -> list[int]:
        """Returns the classes' positions as pages list them, which at an ordered level is the user's order."""
        return self.positions.data.order_with(self.placed)

    def likely_scale(self, data: Dataset) -> list[str]:
        """Returns the classes from lowest to highest, if the votes in `data` suggest a scale and none is chosen."""
        if self.chosen.level != "nominal" or len(self.positions.data.classes) < 3:
            return []
        steps = kept_with(data, "scale", lambda: likely_scale(data.classes, Tally.of_votes(data.single_votes, data)))
        return [] if steps is None else [str(step) for step in data.classes[steps]]
