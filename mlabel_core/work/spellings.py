"""Finds the items, assessors, classes and questions that saved work names, under a later reading's names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Names
from mlabel_core.data.names import folded
from mlabel_core.reading.result import Reading
from mlabel_core.support.arrays import Bools, Ints


@dataclass(frozen=True)
class Positions:
    """Finds items and classes in one question's `data` by name. `renamed` gives the classes' new names."""

    data: Dataset
    renamed: Mapping[str, str]

    def of_items(self, items: Iterable[str]) -> Ints:
        """Returns each id's position among the items, or UNKNOWN if there is no such item."""
        return positions_in(self.data.items, items)

    def of_classes(self, classes: Iterable[str]) -> Ints:
        """Returns each class's position, even after it was renamed, or UNKNOWN if there is no such class."""
        return positions_in(self.data.classes, classes, self.renamed)

    def of_labels(self, labels: Mapping[str, str]) -> tuple[Ints, Ints]:
        """Returns the positions of these items and of their classes, for the labels whose item and class are found."""
        items, classes = self.of_items(labels), self.of_classes(labels.values())
        known = (items != UNKNOWN) & (classes != UNKNOWN)
        return items[known], classes[known]

    def item_mask(self, items: Iterable[str]) -> Bools:
        """Returns, for each item of the data, whether its id is among these."""
        return np.isin(np.arange(len(self.data.items)), self.of_items(items))


def positions_in(present: Names, wanted: Iterable[str], renamed: Mapping[str, str] | None = None) -> Ints:
    """Returns each name's position or UNKNOWN, found by its spelling, its folded form or its new name in `renamed`."""
    names = np.array(list(wanted), dtype=object)
    if not len(names):
        return np.zeros(0, np.intp)
    texts = present if isinstance(present.dtype, pd.StringDtype) else present.map(str)
    positions: Ints = texts.get_indexer(pd.Index(names, dtype="str"))
    if (missing := positions == UNKNOWN).any():
        found = _by_folded_name(texts)
        found = {folded(old): found.get(folded(new), UNKNOWN) for old, new in (renamed or {}).items()} | found
        positions[missing] = [found.get(folded(name), UNKNOWN) for name in names[missing]]
    return positions


def respelled(present: Names, wanted: Iterable[str]) -> dict[str, str]:
    """Returns the present spelling of each name that is now spelled otherwise."""
    names = list(wanted)
    positions = positions_in(present, names)
    spellings = map(str, present[positions[positions != UNKNOWN]].tolist())
    known = (name for name, position in zip(names, positions, strict=True) if position != UNKNOWN)
    return {old: new for old, new in zip(known, spellings, strict=True) if old != new}


def moved_questions(before: Reading, after: Reading) -> dict[str, str]:
    """Returns the new name of a lone question that has gained or lost a name. A named one never becomes another."""
    was, now = before.default, after.default
    if was is None or now is None or was in after.questions or now in before.questions:
        return {}
    return {} if before.questions[was].question and after.questions[now].question else {was: now}


def new_classes(before: Reading, after: Reading) -> dict[str, list[str]]:
    """Returns the classes that only the later reading has, for each question that has any."""
    both = {name: data.classes for name, data in after.questions.items() if name in before.questions}
    added = {name: new[positions_in(before.questions[name].classes, new) == UNKNOWN] for name, new in both.items()}
    return {name: list(map(str, classes)) for name, classes in added.items() if len(classes)}


def _by_folded_name(names: Names) -> dict[str, int]:
    """Returns each folded name's position, or UNKNOWN where the reading keeps two apart, such as "aB" and "Ab"."""
    found: dict[str, int] = {}
    for position, key in enumerate(map(folded, names.tolist())):
        found[key] = UNKNOWN if key in found else position
    return found
