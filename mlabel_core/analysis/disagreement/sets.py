"""Alpha over whole answers to a tick-all-that-apply question, so that a partial overlap earns part of a match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.intervals import NO_PAIRS, Coefficient
from mlabel_core.analysis.disagreement.tally import Tally, ratio
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Bools, Floats, Ints

MOST_SETS_COMPARED = 3000
_CELLS_AT_ONCE = 1_000_000

Similarity = Callable[[Floats, Floats, Floats], Floats]


@dataclass(frozen=True)
class SetAgreement:
    """`exact` is how often two answers on an item are the same set. `is_sampled` if the chance term is estimated."""

    classes: int
    items: int
    exact: Coefficient
    jaccard: Coefficient
    masi: Coefficient
    is_sampled: bool = False


def jaccard(shared: Floats, one: Floats, other: Floats) -> Floats:
    """From the sizes of two sets and of their intersection. Two empty sets are alike."""
    return ratio(shared, one + other - shared, otherwise=1)


def masi(shared: Floats, one: Floats, other: Floats) -> Floats:
    """Passonneau's (2006): Jaccard's similarity, times 2/3 for a subset and 1/3 for any other overlap."""
    return np.asarray(jaccard(shared, one, other) * (1 + (shared == one).astype(float) + (shared == other)) / 3)


def set_agreement(questions: Sequence[Dataset]) -> SetAgreement:
    """`questions` are the yes/no questions that the classes became."""
    if any(not data.classes.isin(["no", "yes"]).all() for data in questions):
        return _undefined(len(questions), 0, 'The classes "no" and "yes" have been renamed.')
    item, ticks = _answers(questions)
    paired = np.bincount(item)[item] >= 2
    if not paired.any():
        return _undefined(len(questions), 0, NO_PAIRS)
    packed, which = np.unique(np.packbits(ticks[paired], axis=1), axis=0, return_inverse=True)
    tally = Tally.of(item[paired], which, None, (len(questions[0].items), len(packed))).paired
    if len(packed) < 2:
        return _undefined(len(questions), len(tally.size), "Every answer compared is the same set.")
    sets = np.unpackbits(packed, axis=1, count=len(questions)).astype(np.float32)
    alphas = [chance.alpha_with(tally, _SetDistance(sets, similarity))[0] for similarity in (jaccard, masi)]
    exact, is_sampled = chance.percent_agreement(tally), len(sets) > MOST_SETS_COMPARED
    return SetAgreement(len(questions), len(tally.size), exact, alphas[0], alphas[1], is_sampled)


@dataclass(frozen=True, eq=False)
class _SetDistance:
    """`sets` has shape (distinct answers, classes), and a tally's columns are its rows."""

    sets: Floats
    similarity: Similarity

    def within(self, tally: Tally) -> Floats:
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
        drawn = np.arange(len(shares))
        if len(shares) > MOST_SETS_COMPARED:  # Every pair would take time that grows with the square of the votes.
            steps = (np.arange(MOST_SETS_COMPARED) + 0.5) / MOST_SETS_COMPARED
            drawn, times = np.unique(np.searchsorted(np.cumsum(shares), steps), return_counts=True)
            shares = times / MOST_SETS_COMPARED
        others = self.sets[drawn]
        blocks = np.array_split(self.sets, len(self.sets) * len(others) // _CELLS_AT_ONCE + 1)
        sizes = others.sum(axis=1, dtype=float)
        alike = [
            self.similarity(block @ others.T, block.sum(axis=1, dtype=float)[:, None], sizes) @ shares
            for block in blocks
        ]
        return 1 - np.concatenate(alike)


def _answers(questions: Sequence[Dataset]) -> tuple[Ints, Bools]:
    """Each answer's item, and its ticks in shape (answers, classes). An answer has a vote in every question."""
    first = questions[0]
    keys, whole = _keys(first), np.ones(len(first.votes), bool)
    ticks = np.zeros((len(first.votes), len(questions)), bool)
    for column, data in enumerate(questions):
        yes = data.classes.isin(["yes"])[data.votes.choice]
        if _line_up(first, data):
            ticks[:, column] = yes
        else:
            places = _keys(data).get_indexer(keys)
            whole &= places >= 0
            ticks[places >= 0, column] = yes[places[places >= 0]]
    return first.votes.item[whole], ticks[whole]


def _line_up(one: Dataset, other: Dataset) -> bool:
    if one.assessors is not None and not one.assessors.equals(other.assessors):
        return False
    who = one.votes.assessor, other.votes.assessor
    return np.array_equal(one.votes.item, other.votes.item) and (who[0] is who[1] or bool(np.all(who[0] == who[1])))


def _keys(data: Dataset) -> pd.MultiIndex:
    who = "" if data.assessors is None or data.votes.assessor is None else data.assessors[data.votes.assessor]
    frame = pd.DataFrame({"item": data.votes.item, "assessor": who})
    return pd.MultiIndex.from_frame(frame.assign(repeat=frame.groupby(["item", "assessor"]).cumcount()))


def _undefined(classes: int, items: int, reason: str) -> SetAgreement:
    undefined = Coefficient(reason=reason)
    return SetAgreement(classes, items, undefined, undefined, undefined)
