"""The votes, parted into each judge's answers and the human labels, and where a judge and the people differ."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Estimate, Shares, bounded_mean, proportions
from mlabel_core.analysis.judging.marking import marked_judges
from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False)
class HumanLabels:
    """Human labels. `counts` has shape (items, classes), and `source` says in a few words whose they are."""

    counts: sparse.csr_array
    source: str

    @classmethod
    def of(cls, data: Dataset, item: Ints, choice: Ints, source: str) -> "HumanLabels":
        """Returns the labels that give these items these classes, one entry a label."""
        shape = (len(data.items), len(data.classes))
        return cls(sparse.csr_array((np.ones(len(item)), (item, choice)), shape=shape), source)

    @classmethod
    def one_each(cls, data: Dataset, classes: Ints | None, where: Bools | None, source: str) -> "HumanLabels":
        """Returns a label for each item `where` says, from an array with a class for every item, such as the gold."""
        if classes is None or where is None:
            return cls.of(data, np.zeros(0, int), np.zeros(0, int), source)
        return cls.of(data, np.flatnonzero(where), classes[where], source)

    def __bool__(self) -> bool:
        """Returns whether any item has a label."""
        return bool(self.counts.nnz)

    def __add__(self, other: "HumanLabels") -> "HumanLabels":
        """Returns both sets of labels together."""
        if not (self and other):
            return self or other
        return HumanLabels(sparse.csr_array(self.counts + other.counts), f"{self.source} and {other.source}")

    @cached_property
    def per_item(self) -> Floats:
        """Returns each item's number of labels."""
        return np.asarray(self.counts.sum(axis=1), dtype=float)

    def among(self, items: Ints) -> Ints:
        """Returns those of these items that have a label."""
        labelled: Ints = items[self.per_item[items] > 0]
        return labelled

    def shares(self, items: Ints) -> sparse.coo_array:
        """Returns each class's share of the labels on each of these labelled items, shape (items, classes)."""
        rows = self.counts[items].tocoo()
        return sparse.coo_array((rows.data / self.per_item[items][rows.row], (rows.row, rows.col)), shape=rows.shape)

    def mean_ratings(self, items: Ints, ratings: Floats) -> tuple[Ints, Floats]:
        """Returns those of these items that have a rating, and each one's mean. A class whose number is NaN is none."""
        rows = self.counts[items]
        sums, sizes = rows @ np.nan_to_num(ratings), rows @ np.isfinite(ratings).astype(float)
        return items[sizes > 0], sums[sizes > 0] / sizes[sizes > 0]


@dataclass(frozen=True, eq=False)
class JudgedVotes:
    """Of an assessor's votes on an item, the last that names a single class counts.

    Attributes:
        judges: for each judge, shape (items,): the class that it gave or UNKNOWN.
        audit, queue: the reviewer's decisions on items drawn at random, and on items that were picked.
    """

    data: Dataset
    people: Votes
    judges: dict[str, Ints]
    audit: HumanLabels
    queue: HumanLabels

    @classmethod
    def of(cls, data: Dataset) -> "JudgedVotes":
        """Returns the dataset's votes, parted into the people's, each marked judge's and the reviewer's decisions."""
        votes = data.single_votes
        assert data.assessors is not None and votes.assessor is not None
        who = votes.assessor.astype(np.int64)
        last = ~pd.Index(who * len(data.items) + votes.item).duplicated(keep="last")
        position = {str(name): at for at, name in enumerate(data.assessors)}
        judges = {name: np.full(len(data.items), UNKNOWN) for name in marked_judges(data)}
        for name, said in judges.items():
            own = last & (who == position[name])
            said[votes.item[own]] = votes.choice[own]
        people = votes.where(last & ~np.isin(who, [position[name] for name in judges]))
        picked = data.pinned if data.audited is None else data.pinned & ~data.audited
        audit = HumanLabels.one_each(data, data.trusted, data.audited, "the audit")
        return cls(data, people, judges, audit, HumanLabels.one_each(data, data.trusted, picked, "the queue"))

    @cached_property
    def voted(self) -> HumanLabels:
        """Returns the people's votes as labels."""
        return HumanLabels.of(self.data, self.people.item, self.people.choice, "the people's votes")

    @cached_property
    def human(self) -> HumanLabels:
        """Returns the labels to hold judges against: the people's votes, or else the gold, with the audit's answers."""
        gold = self.data.gold
        return (self.voted or HumanLabels.one_each(self.data, gold, gold != UNKNOWN, "the gold")) + self.audit

    @cached_property
    def people_names(self) -> list[str]:
        """Returns the names of the assessors who are not judges."""
        assert self.data.assessors is not None and self.people.assessor is not None
        return [str(name) for name in self.data.assessors[np.unique(self.people.assessor)]]

    @property
    def left_out(self) -> int:
        """Returns the number of votes that name several classes, or that the same assessor's later vote replaces."""
        kept = len(self.people) + sum(np.count_nonzero(said != UNKNOWN) for said in self.judges.values())
        return len(self.data.votes) - int(kept)


@dataclass(frozen=True, eq=False)
class Dissents:
    """Items whose human labels all name one class, and the judge another. Those with the most labels come first."""

    items: Ints
    label: Ints
    people: Ints
    said: Ints


@dataclass(frozen=True, eq=False)
class Mistakes:
    """Where a judge and the people differ. `confusion` is (the people's class, the judge's), and adds up to `items`.

    `rating_leniency` is the judge's mean rating less the people's, at an ordered level, and `mean_distance` how far
    its rating is from theirs on an average item.
    """

    items: int
    confusion: sparse.csr_array
    dissents: Dissents
    rating_leniency: Estimate | None
    mean_distance: float
    _squared_gaps: Floats

    @property
    def matches(self) -> float:
        """Returns how often the judge's answer is the same as a person's."""
        return float(self.confusion.diagonal().sum() / self.items)

    @cached_property
    def labelled(self) -> Floats:
        """Returns how many of the shared items the people give each class."""
        return np.asarray(self.confusion.sum(axis=1))

    @cached_property
    def said(self) -> Floats:
        """Returns how many of the shared items the judge gives each class."""
        return np.asarray(self.confusion.sum(axis=0))

    @cached_property
    def sensitivity(self) -> Shares:
        """Returns for each class how often the judge names it where a person does."""
        return proportions(self.confusion.diagonal(), self.labelled)

    @cached_property
    def specificity(self) -> Shares:
        """Returns for each class how often the judge does not name it where a person does not."""
        others = np.maximum(self.items - self.labelled, 0).round(9)
        return proportions(np.clip(others - self.said + self.confusion.diagonal(), 0, others), others)

    def leniency(self, position: int) -> Estimate:
        """Returns the judge's share of the class at this position less the people's, on the same items."""
        gap = (self.said[position] - self.labelled[position]) / self.items
        return bounded_mean(
            gap, max(self._squared_gaps[position] / self.items - gap**2, 0) / self.items, self.items, (-1, 1)
        )

    def to_json(self, data: Dataset, classes: Mapping[str, int]) -> dict[str, Any]:
        """Returns the mistakes as the command prints them, for these `classes` by name."""
        names, cells = [str(name) for name in data.classes], self.confusion.tocoo()
        confusion: dict[str, dict[str, float]] = {}
        for row, column, items in zip(cells.row, cells.col, cells.data.tolist(), strict=True) if classes else ():
            confusion.setdefault(names[row], {})[names[column]] = items
        return {
            "items": self.items,
            "matches": self.matches,
            "confusion": confusion,
            "sensitivity": self.sensitivity.to_json(classes),
            "specificity": self.specificity.to_json(classes),
            "leniency": {name: asdict(self.leniency(at)) for name, at in classes.items()},
            "rating_leniency": self.rating_leniency and asdict(self.rating_leniency),
            "dissents": [str(item) for item in data.items[self.dissents.items]] if classes else [],
        }


def find_mistakes(labels: HumanLabels, said: Ints, ratings: Floats | None) -> Mistakes | None:
    """Returns where a judge's answers differ from the human labels, or None if they share fewer than two items."""
    items = labels.among(np.flatnonzero(said != UNKNOWN))
    if len(items) < 2:
        return None
    shares, n_classes = labels.shares(items), labels.counts.shape[1]
    judged = said[items][shares.row]
    confusion = sparse.csr_array((shares.data, (shares.col, judged)), shape=(n_classes, n_classes))
    squares = np.bincount(shares.col, shares.data**2, n_classes)
    squared_gaps = np.bincount(said[items], minlength=n_classes) - 2 * confusion.diagonal() + squares

    against = np.flatnonzero((shares.data == 1) & (shares.col != judged))
    people = labels.per_item[items[shares.row[against]]].astype(int)
    order = np.argsort(-people, kind="stable")
    against = against[order]
    dissents = Dissents(items[shares.row[against]], shares.col[against], people[order], judged[against])
    leniency, distance = (None, 0.0) if ratings is None else _rating_gaps(labels, said, items, ratings)
    return Mistakes(len(items), confusion, dissents, leniency, distance, squared_gaps)


def _rating_gaps(labels: HumanLabels, said: Ints, items: Ints, ratings: Floats) -> tuple[Estimate | None, float]:
    """Returns the mean of the judge's rating less the people's on these items, and the mean size of that gap."""
    items, means = labels.mean_ratings(items[np.isfinite(ratings[said[items]])], ratings)
    gaps = ratings[said[items]] - means
    if len(gaps) < 2 or not (span := np.nanmax(ratings) - np.nanmin(ratings)):
        return None, 0
    found = bounded_mean(gaps.mean() / span, np.var(gaps / span) / len(gaps), len(gaps), (-1, 1))
    return Estimate(*(float(span * each) for each in astuple(found))), float(np.abs(gaps).mean())
