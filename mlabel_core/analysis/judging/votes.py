"""The votes, parted into each judge's answers and the human labels that they are held against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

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
        shape = (len(data.items), len(data.classes))
        return cls(sparse.csr_array((np.ones(len(item)), (item, choice)), shape=shape), source)

    @classmethod
    def one_each(cls, data: Dataset, classes: Ints | None, where: Bools | None, source: str) -> "HumanLabels":
        """From a class for each item, such as the gold."""
        if classes is None or where is None:
            return cls.of(data, np.zeros(0, int), np.zeros(0, int), source)
        return cls.of(data, np.flatnonzero(where), classes[where], source)

    def __bool__(self) -> bool:
        return bool(self.counts.nnz)

    def __add__(self, other: "HumanLabels") -> "HumanLabels":
        if not (self and other):
            return self or other
        return HumanLabels(sparse.csr_array(self.counts + other.counts), f"{self.source} and {other.source}")

    @cached_property
    def per_item(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1), dtype=float)

    def among(self, items: Ints) -> Ints:
        """Those of these items that have a label."""
        labelled: Ints = items[self.per_item[items] > 0]
        return labelled

    def shares(self, items: Ints) -> sparse.coo_array:
        """Shape (these labelled items, classes). Each row adds up to 1, so an item counts once however many saw it."""
        rows = self.counts[items].tocoo()
        return sparse.coo_array((rows.data / self.per_item[items][rows.row], (rows.row, rows.col)), shape=rows.shape)

    def mean_ratings(self, items: Ints, ratings: Floats) -> tuple[Ints, Floats]:
        """Those of these items that have a rating, and the mean of each. A class whose number is NaN is no rating."""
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
        return HumanLabels.of(self.data, self.people.item, self.people.choice, "the people's votes")

    @cached_property
    def human(self) -> HumanLabels:
        """The people's votes or, where there are no people, the gold; and the audit's answers with either."""
        gold = self.data.gold
        return (self.voted or HumanLabels.one_each(self.data, gold, gold != UNKNOWN, "the gold")) + self.audit

    @cached_property
    def people_names(self) -> list[str]:
        assert self.data.assessors is not None and self.people.assessor is not None
        return [str(name) for name in self.data.assessors[np.unique(self.people.assessor)]]

    @property
    def left_out(self) -> int:
        """Votes that name several classes, or that the same assessor's later vote replaces."""
        kept = len(self.people) + sum(np.count_nonzero(said != UNKNOWN) for said in self.judges.values())
        return len(self.data.votes) - int(kept)
