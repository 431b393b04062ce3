"""What the user has chosen and decided, found by name under the spellings of the present reading."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.data.dataset import UNKNOWN, Dataset, Names
from mlabel_core.data.names import folded
from mlabel_core.data.scales import numeric_order
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.work.log import Log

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
        """Returns a copy of the `AssessorChoices`, with each assessor's name spelled as these datasets spell it."""
        now = {name: name for name in (*self.excluded, *self.judges, *self.groups, *self.cutoffs)}
        for data in datasets:
            if data.assessors is not None:
                now |= respelled(data.assessors, now)
        return AssessorChoices(
            frozenset(now[name] for name in self.excluded),
            {now[name]: group for name, group in self.groups.items()},
            frozenset(now[name] for name in self.judges),
            {now[name]: time for name, time in self.cutoffs.items()},
        )


@dataclass(frozen=True)
class Positions:
    """Finds items and classes in one question's `data` by name. `renamed` gives the classes' new names."""

    data: Dataset
    renamed: Mapping[str, str]

    def of_items(self, items: Iterable[str]) -> Ints:
        """Returns an array of each id's position among the items, or UNKNOWN where there is no such item."""
        return positions_in(self.data.items, items)

    def of_classes(self, classes: Iterable[str]) -> Ints:
        """Returns an array of each class's position, even after a renaming, or UNKNOWN where there is no such class."""
        return positions_in(self.data.classes, classes, self.renamed)

    def of_known_classes(self, classes: Iterable[str]) -> list[int]:
        """Returns the positions of those of the classes that the data has, in the given order and each once."""
        return [position for position in dict.fromkeys(self.of_classes(classes).tolist()) if position != UNKNOWN]

    def classes_by_item(self, labels: Mapping[str, str]) -> Ints:
        """Returns an array with the position of each item's class, which `labels` names by the item's id.

        It holds UNKNOWN for an item with no label, or with a class that the data lacks.
        """
        items = self.of_items(labels)
        classes = np.full(len(self.data.items), UNKNOWN)
        classes[items[items != UNKNOWN]] = self.of_classes(labels.values())[items != UNKNOWN]
        return classes

    def item_mask(self, items: Iterable[str]) -> Bools:
        """Returns a boolean for each item of the data, which is true if its id is among the given ids."""
        return np.isin(np.arange(len(self.data.items)), self.of_items(items))


class Decisions:
    """What the reviewers have decided on one question, as arrays with an entry for each item.

    Attributes:
        classes: the position of the class that was decided, or UNKNOWN.
        is_decided: whether the item has such a class or is unusable. A class that the reading lacks does not count.
    """

    def __init__(self, log: Log, positions: Positions) -> None:
        self.classes = positions.classes_by_item(log.labels)
        self.is_unusable = positions.item_mask(log.decisions.keys() - log.labels.keys())
        self.is_decided: Bools = self.is_unusable | (self.classes != UNKNOWN)


class Ordering:
    """The level and the order that were `chosen` for a question, applied to the classes of its present reading.

    Attributes:
        present_order: the present names of the classes that the user has ordered, lowest first; None with no order.
        placed: the positions of those classes, if the level is not nominal.
        class_order: all the classes' positions as pages list them, which starts with the `placed` ones.
    """

    def __init__(self, chosen: Choices, positions: Positions) -> None:
        self.chosen = chosen
        self.positions = positions
        ordered = positions.of_known_classes(chosen.order or ())
        self.present_order = None if chosen.order is None else [*map(str, positions.data.classes[ordered])]
        self.placed = [] if chosen.level == "nominal" else ordered
        self.class_order = positions.data.order_with(self.placed)

    @property
    def scale(self) -> tuple[str, list[str] | None]:
        """Returns a pair: the level of measurement, and the classes from lowest to highest or None if it is nominal.

        Classes that are words stay nominal until they are ordered.
        """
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

    def likely_scale(self, data: Dataset) -> list[str]:
        """Returns the classes from lowest to highest if the votes suggest a scale and none is chosen, or else []."""
        if self.chosen.level != "nominal" or len(self.positions.data.classes) < 3:
            return []
        steps = kept_with(data, "scale", lambda: ScaledVotes(data).likely_scale)
        return [] if steps is None else [str(step) for step in data.classes[steps]]


def positions_in(present: Names, wanted: Iterable[str], renamed: Mapping[str, str] | None = None) -> Ints:
    """Returns an array of each wanted name's position among the present names, or UNKNOWN where it is absent.

    A name is found by its spelling, else by its folded form, else by its new name in `renamed`.
    """
    names = np.array(list(wanted), dtype=object)
    if not len(names):
        return np.zeros(0, np.intp)
    texts = present if isinstance(present.dtype, pd.StringDtype) else present.map(str)
    positions: Ints = texts.get_indexer(pd.Index(names, dtype="str"))
    if (missing := positions == UNKNOWN).any():
        found: dict[str, int] = {}
        for position, key in enumerate(map(folded, texts.tolist())):
            found[key] = UNKNOWN if key in found else position  # The reading may keep "aB" and "Ab" apart.
        found = {folded(old): found.get(folded(new), UNKNOWN) for old, new in (renamed or {}).items()} | found
        positions[missing] = [found.get(folded(name), UNKNOWN) for name in names[missing]]
    return positions


def respelled(present: Names, wanted: Iterable[str]) -> dict[str, str]:
    """Returns the present spelling of each wanted name that is now spelled otherwise, keyed by the old spelling."""
    names = np.array(list(wanted), dtype=object)
    positions = positions_in(present, names)
    pairs = zip(names[positions != UNKNOWN], present[positions[positions != UNKNOWN]].tolist(), strict=True)
    return {old: str(new) for old, new in pairs if old != str(new)}
