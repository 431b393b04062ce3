"""An upload with all that the user has chosen and decided about it."""

import secrets
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.arrays import Bools, Ints
from mlabel_core.dataset import UNKNOWN, Dataset
from mlabel_core.memo import Memo
from mlabel_core.progress import Progress
from mlabel_core.project.log import Log
from mlabel_core.reading import read_uploads
from mlabel_core.reading.options import ReadOptions, Upload

Setting: TypeAlias = str | float | int | bool


@dataclass(frozen=True, eq=False)
class Project:
    """It is never edited: `dataclasses.replace` gives a new one, whose datasets stay the same objects where they can.

    Attributes:
        as_read: what `uploads` and `options` read as.
        sample: the slug of the sample whose files these are.
        settings: the fields of `Settings` that the user has set.
        level, order: alpha's level of measurement, and the classes from lowest to highest if the user has said.
        seed: fixes the order in which the audit draws items.
    """

    uploads: tuple[Upload, ...]
    options: ReadOptions
    as_read: Dataset
    name: str
    sample: str | None = None
    excluded: frozenset[str] = frozenset()
    groups: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Setting] = field(default_factory=dict)
    level: str = "nominal"
    order: tuple[str, ...] | None = None
    log: Log = field(default_factory=Log)
    seed: int = field(default_factory=lambda: secrets.randbits(32))
    _views: Memo = field(default_factory=Memo, repr=False)

    @classmethod
    def read(
        cls,
        uploads: Sequence[Upload],
        options: ReadOptions,
        *,
        name: str | None = None,
        on_progress: Progress | None = None,
    ) -> "Project":
        data = read_uploads(uploads, options, on_progress=on_progress)
        return cls(tuple(uploads), options, replace(data, name=name) if name else data, name or data.name)

    def reread(
        self, uploads: Sequence[Upload], options: ReadOptions, *, on_progress: Progress | None = None
    ) -> "Project":
        """The same work on other files, or on another reading of them."""
        data = Project.read(uploads, options, name=self.name, on_progress=on_progress).as_read
        sample = self.sample if tuple(uploads) == self.uploads else None
        return replace(self, uploads=tuple(uploads), options=options, as_read=data, sample=sample, _views=Memo())

    @property
    def all_data(self) -> Dataset:
        """Every vote, with the assessors' groups."""
        data = self.as_read
        groups: dict[Hashable, str] = dict(self.groups.items())
        return self._views.get("all", (data, groups), lambda: replace(data, groups=groups) if groups else data)

    @property
    def undecided(self) -> Dataset:
        """Less the excluded assessors, and knowing nothing of the reviewer's decisions."""
        data = self.all_data
        return self._views.get("undecided", (data, self.excluded), lambda: data.without(self.excluded))

    @property
    def data(self) -> Dataset:
        """Less the excluded assessors, with the decisions made before the last refit as trusted gold."""
        data, applied = self.undecided, self.log.applied
        return self._views.get("data", (data, applied), lambda: self.pinned(applied))

    def pinned(self, labels: Mapping[str, str]) -> Dataset:
        data = self.undecided
        items, classes = self.locate(labels)
        if not len(items):
            return data
        trusted = np.full(len(data.items), UNKNOWN)
        trusted[items] = classes
        return replace(data, trusted=trusted)

    def unusable(self) -> Bools:
        """Shape (items,): which items the reviewer has marked so."""
        positions = self.item_positions(self.log.decisions.keys() - self.log.labels.keys())
        marked = np.zeros(len(self.as_read.items), bool)
        marked[positions[positions != UNKNOWN]] = True
        return marked

    def item_positions(self, items: Iterable[str]) -> Ints:
        """Each id's position among the items, or UNKNOWN if the present reading has no such item."""
        return self.as_read.items.get_indexer(pd.Index(list(items), dtype="str"))

    def locate(self, labels: Mapping[str, str]) -> tuple[Ints, Ints]:
        """The positions of these items and of their classes, leaving out those that the present reading lacks."""
        items, classes = self.item_positions(labels), self._class_positions(list(labels.values()))
        known = (items != UNKNOWN) & (classes != UNKNOWN)
        return items[known], classes[known]

    @property
    def present_order(self) -> list[str] | None:
        """`order` in the names of the present reading, less the classes that it lacks."""
        if self.order is None:
            return None
        positions = dict.fromkeys(self._class_positions(self.order))
        return [str(self.as_read.classes[position]) for position in positions if position != UNKNOWN]

    @property
    def class_order(self) -> list[int]:
        """Class positions as pages list them: at an ordered level, in the user's order."""
        scale = self._class_positions(self.order if self.order and self.level != "nominal" else ())
        return self.as_read.order_with(scale[scale != UNKNOWN])

    def _class_positions(self, wanted: Sequence[str]) -> Ints:
        """A class is found after it was renamed, and after a new batch made another spelling the commonest."""
        names = list(enumerate(map(str, self.as_read.classes)))
        found = {_folded(name): position for position, name in names}
        renamed = {_folded(old): found.get(_folded(new), UNKNOWN) for old, new in self.options.rename.items()}
        found = renamed | found | {name: position for position, name in names}
        position_of = {name: found.get(name, found.get(_folded(name), UNKNOWN)) for name in set(wanted)}
        return np.array([position_of[name] for name in wanted], dtype=np.intp)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
