"""The one form in which votes, items, classes and gold reach the rest of mlabel."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.picture import Picture
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, natural_key

Names: TypeAlias = "pd.Index[Any]"

UNKNOWN = -1


@dataclass(frozen=True)
class Note:
    """Something that was skipped, merged, guessed or is worth a warning. `code` is stable; `message` is plain text."""

    code: str
    message: str


@dataclass(frozen=True)
class Doubt:
    """A reading that may be wrong.

    `options` are the reading options that give the other one, as `read` takes them, and `other` says so on a button.
    """

    code: str
    message: str
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    other: str = ""


@dataclass(frozen=True)
class Column:
    """How one column of the files was read."""

    file: str
    name: str
    role: str
    example: str


@dataclass(frozen=True, eq=False)
class Votes:
    """One entry a vote, as positions in the dataset's `items`, `assessors` and choices.

    A `choice` below the number of classes is that class. A higher one names `class_sets[choice - n_classes]`.
    `weight` is how many such votes the entry stands for: 1, except in a table of counts.
    """

    item: Ints
    assessor: Ints | None
    choice: Ints
    weight: Floats
    class_sets: tuple[tuple[int, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.item)

    def where(self, keep: Bools) -> "Votes":
        assessor = None if self.assessor is None else self.assessor[keep]
        return Votes(self.item[keep], assessor, self.choice[keep], self.weight[keep], self.class_sets)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Votes on items. It is never edited: `dataclasses.replace` and the methods here return a new one.

    Attributes:
        items: every item's id, voted on or not, in order of first appearance.
        classes: sorted, by code point where they are text.
        assessors: those who have a vote; None where the data does not say who voted.
        features: what a classifier may learn from, indexed by `items`. A column's dtype gives its kind: floats are
            numbers, `category` categories and `str` text. Gaps are missing values. It may have no columns.
        content: the user's own columns about each item, as read and indexed by `items`, for showing, splitting by and
            exporting.
        gold: shape (items,), the position of the known true class or UNKNOWN. It only scores.
        trusted: shape (items,), the class to which the user has pinned an item or UNKNOWN; None if nothing is pinned.
        groups: the group in which the user has put an assessor.
        source: the labelling tool whose export was recognised, if any.
        gold_only: the positions of classes that the gold names and the votes' files do not.
        before_exclusion: the data with every assessor's votes, if any have been left out.
        question: the name of the question that the votes answer, where the files name one.
        doubts: about the reading of the whole upload, so the same for each of its questions.
        audited: shape (items,), which of the trusted items were drawn at random by the audit; None if none was.
        judges: the assessors whom the user has marked as judges.
        models: the names that a labelling tool's export says are models, whether or not they have votes here.
        assessor_facts: what the files say about each assessor, as text or numbers and indexed by their names. It may
            name more than `assessors`, and is never learned from. None if they say nothing.
        pictures: by id, those of the items that have one.
    """

    items: Names
    classes: Names
    assessors: "Names | None"
    votes: Votes
    features: pd.DataFrame
    content: pd.DataFrame
    gold: Ints
    layout: str = "long"
    name: str = "data"
    notes: tuple[Note, ...] = ()
    trusted: Ints | None = None
    groups: Mapping[Hashable, str] = field(default_factory=dict)
    columns: tuple[Column, ...] = ()
    source: str = ""
    gold_only: tuple[int, ...] = ()
    before_exclusion: "Dataset | None" = None
    question: str = ""
    doubts: tuple[Doubt, ...] = ()
    audited: Bools | None = None
    judges: frozenset[Hashable] = frozenset()
    models: tuple[str, ...] = ()
    assessor_facts: pd.DataFrame | None = None
    pictures: Mapping[Hashable, Picture] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {self.describe()}>"

    def describe(self) -> str:
        parts = [counted(len(self.items), "item"), counted(self.votes.weight.sum(), "vote")]
        if self.assessors is not None:
            parts.append(counted(len(self.assessors), "assessor"))
        return ", ".join([*parts, counted(len(self.classes), "class", "classes")])

    @property
    def has_features(self) -> bool:
        return self.features.shape[1] > 0

    @property
    def picture_columns(self) -> list[str]:
        """Those of `content` that spell the pictures out, and so are not worth showing as text."""
        return list(next(iter(self.pictures.values())).cells) if self.pictures else []

    @property
    def has_gold(self) -> bool:
        return bool((self.gold != UNKNOWN).any())

    @property
    def pinned(self) -> Bools:
        """Shape (items,): which items the user has fixed to a class."""
        return np.zeros(len(self.items), bool) if self.trusted is None else self.trusted != UNKNOWN

    @property
    def informed(self) -> Bools:
        """Shape (items,): those with a vote or a pin. A fit learns from these; the rest would only echo it."""
        return (self.votes_per_item > 0) | self.pinned

    @cached_property
    def display_order(self) -> list[int]:
        """Class positions in the order that pages use, with 2 before 10."""
        keys = [natural_key(name) for name in self.classes]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def order_with(self, scale: Iterable[int]) -> list[int]:
        """Class positions: those of a scale from lowest to highest, then the rest in display order."""
        return list(dict.fromkeys([*map(int, scale), *self.display_order]))

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Shape (choices, classes): 1 where a choice names a class."""
        members = [*((position,) for position in range(len(self.classes))), *self.votes.class_sets]
        starts = np.cumsum([0, *map(len, members)])
        columns = np.array([position for member in members for position in member], dtype=np.int64)
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(members), len(self.classes)))

    @cached_property
    def counts(self) -> Floats:
        """Shape (items, classes), dense and read-only. A vote for a set adds 1 to each of its classes."""
        votes, shape = self.votes, (len(self.items), len(self.classes))
        counts: Floats
        if votes.class_sets:
            by_choice = sparse.csr_array(
                (votes.weight, (votes.item, votes.choice)), shape=(shape[0], self.membership.shape[0])
            )
            counts = (by_choice @ self.membership).toarray()
        else:
            cells = votes.choice.astype(np.int64) * shape[0] + votes.item
            counts = np.bincount(cells, votes.weight, shape[0] * shape[1]).astype(float, copy=False)
            counts = counts.reshape(shape[::-1]).T
        counts.flags.writeable = False
        return counts

    @cached_property
    def votes_per_item(self) -> Floats:
        return np.bincount(self.votes.item, self.votes.weight, len(self.items)).astype(float, copy=False)

    @cached_property
    def single_votes(self) -> Votes:
        """The votes that name one class, from which agreement and confusion matrices are estimated."""
        return self.votes.where(self.votes.choice < len(self.classes)) if self.votes.class_sets else self.votes

    def choice_name(self, choice: int) -> str:
        n_classes = len(self.classes)
        members = (choice,) if choice < n_classes else self.votes.class_sets[choice - n_classes]
        return " | ".join(str(self.classes[position]) for position in members)

    def without(self, excluded: Collection[Hashable]) -> "Dataset":
        """The same items and classes, less these assessors and their votes."""
        if self.assessors is None or self.votes.assessor is None or not excluded:
            return self
        stays = ~self.assessors.isin([excluded] if isinstance(excluded, str) else list(excluded))
        keep = stays[self.votes.assessor]
        renumbered = (np.cumsum(stays) - 1)[self.votes.assessor[keep]]
        votes = replace(self.votes.where(keep), assessor=renumbered)
        return replace(
            self, assessors=self.assessors[stays], votes=votes, before_exclusion=self.before_exclusion or self
        )
