"""The one form in which votes, items, classes and gold reach the rest of mlabel."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.comparisons import Comparisons
from mlabel_core.data.marks import Marks
from mlabel_core.data.picture import Picture
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Displayed
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, natural_key

Names: TypeAlias = pd.Index

UNKNOWN = -1


@dataclass(frozen=True)
class Note:
    """Something that was skipped, merged, guessed or is worth a warning. `code` is stable; `message` is plain text."""

    code: str
    message: str


@dataclass(frozen=True)
class Doubt:
    """A reading that may be wrong.

    `options` are the reading options that give the other one, as `read` takes them.
    """

    code: str
    message: str
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Provenance:
    """Where a Dataset came from and how its files were read. No figure depends on any of this.

    Attributes:
        name: what pages and messages call the data, usually its first file's name.
        tool: the labelling tool whose export was recognised, if any.
        doubts: about the reading of the whole upload, and so the same for each of its questions.
        later_classes: those that came with later batches, the earliest first. They take their colours last.
    """

    name: str = "data"
    layout: str = "long"
    tool: str = ""
    notes: tuple[Note, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    models: tuple[str, ...] = ()
    later_classes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Votes:
    """One entry a vote, as positions in the dataset's `items`, `assessors` and choices.

    A `choice` below the number of classes is that class. A higher one names `class_sets[choice - n_classes]`.
    `weight` is how many such votes the entry stands for: 1, except in a table of counts.
    `time` is in seconds, and NaN where it is unknown. Only comparisons have `side`, which says where the pair's first
    option was shown, and `screen`, a number that the comparisons from one ranking share.
    """

    item: Ints
    assessor: Ints | None
    choice: Ints
    weight: Floats
    class_sets: tuple[tuple[int, ...], ...] = ()
    time: Floats | None = None
    side: Ints | None = None
    screen: Ints | None = None

    def __len__(self) -> int:
        """Returns the number of entries, which in a table of counts is less than the number of votes."""
        return len(self.item)

    def where(self, keep: Bools | Ints) -> "Votes":
        """Returns new Votes that hold only the entries which a mask or an array of positions picks."""
        kept: dict[str, Any] = {name: each[keep] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **kept)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayed):
    """One question's votes. It is never edited: `dataclasses.replace` and the methods here return a new one.

    Saved work stores these fields by name, as it does those of the classes above.

    The votes, and what is known about their items:
        items: every item's id, voted on or not, in order of first appearance.
        classes: sorted, by code point where they are text.
        assessors: those who have a vote; None where the data does not say who voted.
        features: what a classifier may learn from, indexed by `items`. A column's dtype gives its kind: floats are
            numbers, `category` categories and `str` text. Gaps are missing values. It may have no columns.
        content: the user's own columns about each item, as read and indexed by `items`, for showing, splitting by and
            exporting.
        gold: shape (items,), the position of the known true class or UNKNOWN. It only scores.

    What else the files say:
        origin: where the votes came from and how they were read. No figure depends on it.
        question: the name of the question that the votes answer, where the files name one.
        gold_only: the positions of classes that the gold names and the votes' files do not.
        assessor_facts: what the files say about each assessor, as text or numbers and indexed by their names. It may
            name more than `assessors`, and is never learned from. None if they say nothing.
        pictures: by id, those of the items that have one.
        named_features: the features that the user has named as such, where the others were found by the reading.

    The kind of answer, if it is not one plain vote:
        is_counts: the files gave each class's number of votes, so a class exists even if nobody chose it.
        is_candidates: each vote lists every class that its item may have, and so rules out the other classes.
        rounds: each round's votes, in order, over the same items, classes and assessors. It is empty if the files name
            no rounds. `votes` then holds each assessor's latest vote.
        marks: the spans or boxes, if the data has those in place of votes.
        comparisons: the options and pairs, if each vote compares two options.

    What the user has decided since the reading:
        trusted: shape (items,), the class to which the user has pinned an item or UNKNOWN; None if nothing is pinned.
        audited: shape (items,), which of the trusted items were drawn at random by the audit; None if none was.
        groups: the group in which the user has put an assessor.
        judges: the assessors whom the user has marked as judges.
        before_exclusion: the data with every assessor's votes, if any have been left out.
    """

    items: Names
    classes: Names
    assessors: "Names | None"
    votes: Votes
    features: pd.DataFrame
    content: pd.DataFrame
    gold: Ints

    origin: Provenance = Provenance()
    question: str = ""
    gold_only: tuple[int, ...] = ()
    assessor_facts: pd.DataFrame | None = None
    pictures: Mapping[Hashable, Picture] = field(default_factory=dict)
    named_features: frozenset[Hashable] = frozenset()

    is_counts: bool = False
    is_candidates: bool = False
    rounds: Mapping[str, "Dataset"] = field(default_factory=dict)
    marks: Marks | None = None
    comparisons: Comparisons | None = None

    trusted: Ints | None = None
    audited: Bools | None = None
    groups: Mapping[Hashable, str] = field(default_factory=dict)
    judges: frozenset[Hashable] = frozenset()
    before_exclusion: "Dataset | None" = None

    def __repr__(self) -> str:
        """Returns the data's name and size in angle brackets."""
        return f"<Dataset {self.name}: {self.describe()}>"

    def describe(self) -> str:
        """Returns a phrase that gives the size of the data, such as "90 items, 270 votes, 3 assessors, 4 classes"."""
        parts = [counted(len(self.items), "item"), counted(self.votes.weight.sum(), "vote")]
        if self.marks is not None:
            parts[1] = counted(len(self.marks), self.marks.noun, self.marks.plural)
        if self.assessors is not None:
            parts.append(counted(len(self.assessors), "assessor"))
        if self.comparisons is not None:
            return ", ".join([*parts, counted(len(self.comparisons.options), "option")])
        return ", ".join([*parts, counted(len(self.classes), "class", "classes")])

    def with_origin(self, **changes: Any) -> "Dataset":
        """Returns a copy of the Dataset with these fields of its `Provenance`, such as its name or notes, changed."""
        return replace(self, origin=replace(self.origin, **changes))

    def noting(self, *notes: Note) -> "Dataset":
        """Returns a copy of the Dataset with these notes after its own."""
        return self.with_origin(notes=(*self.notes, *notes))

    def leading_with(self, note: Note) -> "Dataset":
        """Returns a copy of the Dataset whose first note is this one, in place of any note of the same code."""
        return self.with_origin(notes=(note, *(each for each in self.notes if each.code != note.code)))

    @property
    def name(self) -> str:
        """Returns the name by which pages and messages call the data, which is usually that of its first file."""
        return self.origin.name

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple with a `Note` for each thing that was skipped or merged when the files were read."""
        return self.origin.notes

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Returns a tuple with a `Doubt` for each way in which the files may be misread, less those the user has
        settled.
        """
        return self.origin.doubts

    @property
    def models(self) -> tuple[str, ...]:
        """Returns the names of the assessors that a labelling tool's export says are models."""
        return self.origin.models

    @property
    def has_features(self) -> bool:
        """Returns whether the items have anything that a classifier may learn from."""
        return self.features.shape[1] > 0

    @property
    def picture_columns(self) -> list[str]:
        """Returns the names of the columns of `content` that hold the pictures' data, and so are not worth showing."""
        return list(next(iter(self.pictures.values())).cells) if self.pictures else []

    @property
    def has_gold(self) -> bool:
        """Returns whether any item has a known true class."""
        return bool((self.gold != UNKNOWN).any())

    @property
    def pinned(self) -> Bools:
        """Returns an array that says, for each item, whether the user has fixed the item to a class."""
        return np.zeros(len(self.items), bool) if self.trusted is None else self.trusted != UNKNOWN

    @property
    def informed(self) -> Bools:
        """Returns an array that says, for each item, whether it has a vote or a fixed class for a fit to learn from."""
        return (self.votes_per_item > 0) | self.pinned

    @cached_property
    def display_order(self) -> list[int]:
        """Returns the classes' positions in the order that pages use, with 2 before 10."""
        keys = [natural_key(name) for name in self.classes]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def order_with(self, scale: Iterable[int]) -> list[int]:
        """Returns the positions of a scale's classes from lowest to highest, and then the rest in display order."""
        return list(dict.fromkeys([*map(int, scale), *self.display_order]))

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Returns a sparse array with a row for each class or set that a vote may name, and 1 for each class in it."""
        members = [*((position,) for position in range(len(self.classes))), *self.votes.class_sets]
        starts = np.cumsum([0, *map(len, members)])
        columns = np.array([position for member in members for position in member], dtype=np.int64)
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(members), len(self.classes)))

    def sparse_counts(self) -> sparse.csr_array:
        """Returns each item's votes for each class, as a sparse array of items × classes."""
        votes, shape = self.votes, (len(self.items), self.membership.shape[0])
        by_choice = sparse.csr_array((votes.weight, (votes.item, votes.choice)), shape=shape)
        return sparse.csr_array(by_choice @ self.membership)

    @cached_property
    def counts(self) -> Floats:
        """Returns a read-only array of each item's votes for each class. A vote for a set counts for each member."""
        n_items, n_classes = len(self.items), len(self.classes)
        if self.votes.class_sets:
            counts: Floats = self.sparse_counts().toarray()
        else:
            cells = self.votes.choice.astype(np.int64) * n_items + self.votes.item
            counts = np.bincount(cells, self.votes.weight, n_items * n_classes).astype(float, copy=False)
            counts = counts.reshape(n_classes, n_items).T
        counts.flags.writeable = False
        return counts

    @cached_property
    def votes_per_item(self) -> Floats:
        """Returns an array with each item's number of votes."""
        return np.bincount(self.votes.item, self.votes.weight, len(self.items)).astype(float, copy=False)

    @cached_property
    def single_votes(self) -> Votes:
        """Returns `Votes` that hold only the votes for one class, and none for a set of classes. Agreement and
        confusion matrices are estimated from these.
        """
        return self.votes.where(self.votes.choice < len(self.classes)) if self.votes.class_sets else self.votes

    def choice_name(self, choice: int) -> str:
        """Returns the name of the class that a vote is for, or the names of its classes joined by " | "."""
        n_classes = len(self.classes)
        members = (choice,) if choice < n_classes else self.votes.class_sets[choice - n_classes]
        return " | ".join(str(self.classes[position]) for position in members)

    def without(self, excluded: Collection[Hashable]) -> "Dataset":
        """Returns a Dataset of the same items and classes, less these assessors and their votes in every round."""
        if self.assessors is None or self.votes.assessor is None or not excluded:
            return self
        stays = ~self.assessors.isin([excluded] if isinstance(excluded, str) else list(excluded))
        keep = stays[self.votes.assessor]
        renumbered = (np.cumsum(stays) - 1)[self.votes.assessor[keep]]
        return replace(
            self,
            assessors=self.assessors[stays],
            votes=replace(self.votes.where(keep), assessor=renumbered),
            before_exclusion=self.before_exclusion or self,
            rounds={name: each.without(excluded) for name, each in self.rounds.items()},
            marks=None if self.marks is None else self.marks.of_assessors(stays),
        )
