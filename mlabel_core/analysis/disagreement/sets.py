"""Alpha over whole answers to a tick-all-that-apply question, so that a partial overlap earns part of a match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.tally import Distance, Tally, ratio
from mlabel_core.support.arrays import Bools, Floats, Ints

MOST_SETS_COMPARED = 3000
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class SetAgreement:
    """Agreement on whole sets of ticks. `exact` is how often two answers on an item are the same set.

    The chance term `is_sampled` where there are too many distinct sets to compare all.
    """

    classes: int
    items: int
    exact: Coefficient
    jaccard: Coefficient
    masi: Coefficient
    is_sampled: bool = False

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the numbers of items and classes, and of the three figures."""
        figures = {key: getattr(self, key).to_json() for key in ("exact", "jaccard", "masi")}
        return {"items": self.items, "classes": self.classes, **figures}


def jaccard(shared: Floats, one: Floats, other: Floats) -> Floats:
    """Returns Jaccard's similarity, from the sizes of two sets and of their intersection. Two empty sets are alike."""
    return ratio(shared, one + other - shared, otherwise=1)


def masi(shared: Floats, one: Floats, other: Floats) -> Floats:
    """Returns Passonneau's (2006) MASI similarity: Jaccard's, times 2/3 for a subset and 1/3 for any other overlap."""
    return np.asarray(jaccard(shared, one, other) * (1 + (shared == one).astype(float) + (shared == other)) / 3)


def set_agreement(questions: Sequence[Dataset]) -> SetAgreement:
    """Returns the agreement on whole answers, given the yes/no questions that the ticked classes became."""

    def undefined(items: int, why: Coefficient) -> SetAgreement:
        """Returns an agreement on so many items whose figures are all this undefined coefficient."""
        return SetAgreement(len(questions), items, why, why, why)

    if any(not data.classes.isin(["no", "yes"]).all() for data in questions):
        return undefined(0, Coefficient(reason='The classes "no" and "yes" have been renamed.'))
    item, ticks = _answers(questions)
    paired = np.bincount(item)[item] >= 2
    if not paired.any():
        return undefined(0, chance.NO_PAIRS)
    packed, which = np.unique(np.packbits(ticks[paired], axis=1), axis=0, return_inverse=True)
    tally = Tally.of(item[paired], which, None, (len(questions[0].items), len(packed))).paired
    if len(packed) < 2:
        return undefined(len(tally.size), Coefficient(reason="Every answer compared is the same set."))
    sets = np.unpackbits(packed, axis=1, count=len(questions)).astype(np.float32)
    alphas = [chance.alpha_with(tally, _SetDistance(sets, similarity))[0] for similarity in (jaccard, masi)]
    exact, is_sampled = chance.percent_agreement(tally), len(sets) > MOST_SETS_COMPARED
    return SetAgreement(len(questions), len(tally.size), exact, alphas[0], alphas[1], is_sampled)


@dataclass(frozen=True, eq=False)
class _SetDistance(Distance):
    """One less a similarity between sets. `sets` is (distinct answers, classes), and its rows are a tally's columns."""

    sets: Floats
    similarity: Callable[[Floats, Floats, Floats], Floats]

    def within(self, tally: Tally) -> Floats:
        """Returns each item's sum of distances over the ordered pairs of its answers."""
        cells, total = tally.counts.tocoo(), np.zeros(len(tally.size))
        sizes, first = self.sets.sum(axis=1, dtype=float), np.arange(cells.nnz)
        for step in range(1, np.diff(tally.counts.indptr).max()):
            first = first[first + step < tally.counts.indptr[cells.row[first] + 1]]
            one, other = cells.col[first], cells.col[first + step]
            shared = np.einsum("ij,ij->i", self.sets[one], self.sets[other])
            apart = 1 - self.similarity(shared, sizes[one], sizes[other])
            total += np.bincount(cells.row[first], 2 * cells.data[first] * cells.data[first + step] * apart, len(total))
        return total

    def to(self, shares: Floats) -> Floats:
        """Returns each distinct answer's mean distance to an answer drawn with these shares."""
        drawn = np.arange(len(shares))
        if len(shares) > MOST_SETS_COMPARED:  # Every pair would take time that grows with the square of the votes.
            steps = (np.arange(MOST_SETS_COMPARED) + 0.5) / MOST_SETS_COMPARED
            drawn, times = np.unique(np.searchsorted(np.cumsum(shares), steps), return_counts=True)
            shares = times / MOST_SETS_COMPARED
        others, sizes = self.sets[drawn].T, self.sets[drawn].sum(axis=1, dtype=float)
        blocks = np.array_split(self.sets, len(self.sets) * len(drawn) // _CELLS_AT_ONCE + 1)
        alike = (self.similarity(block @ others, block.sum(axis=1, dtype=float)[:, None], sizes) for block in blocks)
        return 1 - np.concatenate([each @ shares for each in alike])


def _answers(questions: Sequence[Dataset]) -> tuple[Ints, Bools]:
    """Returns a pair of arrays: each whole answer's item, and its ticks in shape (answers, classes).

    A whole answer is an assessor's on one item, with a vote in every question.
    """

    def ticks(data: Dataset) -> "pd.Series[bool]":
        """Returns whether each vote is "yes", indexed by its item, its assessor and the number of the repeat."""
        who = "" if data.assessors is None or data.votes.assessor is None else data.assessors[data.votes.assessor]
        keys = pd.DataFrame({"item": data.votes.item, "assessor": who})
        index = pd.MultiIndex.from_frame(keys.assign(repeat=keys.groupby(["item", "assessor"]).cumcount()))
        return pd.Series(data.classes.isin(["yes"])[data.votes.choice], index)

    whole = pd.concat(map(ticks, questions), axis=1, join="inner")
    return whole.index.get_level_values("item").to_numpy(), whole.to_numpy(bool)
