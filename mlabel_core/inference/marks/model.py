"""The vote model and the classifier with which the EM loop merges marks.

A row of the loop is a cluster. Its columns are "nothing" and then the classes. As in the paper, only a column that
has a vote is a candidate, and an assessor who saw the item and is not in the cluster votes for nothing.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.marks import iou, ranges
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import Predictions, VoteWeights
from mlabel_core.inference.marks.alignment import Alignment
from mlabel_core.support.arrays import Floats, Ints

# Pseudo-marks that draw each assessor's rates towards everyone's.
SHRINKAGE = 10.0
# Places with nothing in them, which nobody marked, for each cluster. The data cannot count them.
EMPTY_PLACES = 3.0
# Two assessors cannot tell one's miss from the other's false mark. Rates are learned as if this share of each cluster
# were real, which tips such ties towards a miss, the commoner error.
TRUST = 0.05


class MarkVotes:
    """Dawid and Skene's model with a column for misses, fitted to a sample that lacks whatever nobody marked.

    Attributes:
        extents: shape (candidates,), the posterior of each extent within its cluster, if the cluster is real.
        error: shape (assessors,), how often a span of text is inexact, or else the mean of 1 − IoU.
        unseen: shape (columns,), the expected number of places and things that nobody marked.
    """

    def __init__(self, aligned: Alignment) -> None:
        self._aligned, marks = aligned, aligned.marks
        n_assessors, self._width = int(marks.seen[:, 1].max()) + 1, int(marks.label.max()) + 2
        row, position = ranges(np.searchsorted(marks.seen[:, 0], aligned.item), aligned.n_seen)
        who, answer = marks.seen[position, 1], np.zeros(len(row), int)
        marked = np.searchsorted(row * n_assessors + who, aligned.cluster * n_assessors + marks.assessor)
        answer[marked] = marks.label + 1
        ones, shape = np.ones(len(row)), (len(aligned), n_assessors * self._width)
        self._answers = sparse.csr_array((ones, (row, who * self._width + answer)), shape=shape)
        self._saw = sparse.csr_array((ones, (row, who)), shape=(len(aligned), n_assessors))
        self.start: Floats = sparse.coo_array((1 / aligned.n_seen[row], (row, answer))).toarray("F")
        self._odds_unseen = np.zeros_like(self.start)
        self._if_real = np.c_[0 * aligned.size, self.start[:, 1:] * (aligned.n_seen / aligned.size)[:, None]]

        # Every mark is paired with every candidate extent of its cluster.
        self._first = np.searchsorted(aligned.owner, np.arange(len(aligned)))
        self._mark, self._candidate = ranges(self._first[aligned.cluster], np.bincount(aligned.owner)[aligned.cluster])
        self._overlap = iou(marks.extent[self._mark], aligned.candidates[self._candidate])
        self._edges = [_codes(aligned, *ends) for ends in ((0, -1, 0, 1), (1, -1, 1, 1))] if marks.texts else []
        self.extents: Floats = np.bincount(aligned.candidate) / aligned.size[aligned.owner]
        self.error, self.unseen = np.ones(n_assessors), np.zeros(self._width)

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns w(i,y) = Π_a θ_a(answer | y), over the candidates, and updates the posterior of the extents."""
        posterior = (1 - TRUST) * posterior + TRUST * self._if_real
        self._refit_extents(1 - posterior[:, 0])
        # EM for a truncated sample: a thing that all miss with chance p stands for p / (1 − p) that all did miss.
        unseen = posterior * self._odds_unseen
        unseen[:, 0] = EMPTY_PLACES
        self.unseen = unseen.sum(axis=0)
        counts = (self._answers.T @ posterior).reshape(-1, self._width, self._width)
        counts[:, 0] += np.asarray(self._saw.T @ unseen)
        pooled = counts.sum(axis=0) + np.eye(self._width) + 1 / self._width
        counts += SHRINKAGE * pooled / pooled.sum(axis=0)
        log_rates = np.log(counts / counts.sum(axis=1, keepdims=True))
        all_miss = np.exp(self._saw @ log_rates[:, 0]).clip(max=0.9)
        self._odds_unseen = all_miss / (1 - all_miss)
        scores = np.where(self.start > 0, self._answers @ log_rates.reshape(-1, self._width), -np.inf)
        softmax_in_place(scores := np.asfortranarray(scores))
        return VoteWeights(scores)

    def _refit_extents(self, real: Floats) -> None:
        """Learns each assessor's error, and from it r(e) ∝ p(e) Π_a p(a's extent | e) for each candidate e."""
        aligned, owner, overlap = self._aligned, self._aligned.owner, self._overlap
        who, is_text = aligned.marks.assessor[self._mark], aligned.marks.kind == "text"
        weight = (self.extents * real[owner] * (aligned.size[owner] > 1))[self._candidate]
        if not is_text:  # A box always fits itself.
            weight = weight * (self._candidate != aligned.candidate[self._mark])
        error = overlap < 1 if is_text else 1 - overlap
        pooled, n = (weight @ error + 0.25) / (weight.sum() + 1), len(self.error)
        errors, tries = np.bincount(who, weight * error, n), np.bincount(who, weight, n)
        self.error = (errors + SHRINKAGE * pooled) / (tries + SHRINKAGE)
        own = self.error[who]
        # An inexact span is one of several, and likelier the more it overlaps. Other errors are exponential.
        log_chance = np.log(np.where(error, own * (overlap + 0.05) / 3, 1 - own)) if is_text else (overlap - 1) / own
        scores = np.bincount(self._candidate, log_chance)
        # p(e): how much more often than by chance the same characters about an edge have won in other clusters.
        rivals = np.bincount(owner)[owner]
        won, chance = (share * real[owner] * (rivals > 1) for share in (self.extents, 1 / rivals))
        for edge in self._edges:
            scores += np.log((np.bincount(edge, won)[edge] - won + 2) / (np.bincount(edge, chance)[edge] - chance + 2))
        weights = np.exp(scores - np.maximum.reduceat(scores, self._first)[owner])
        self.extents = weights / np.bincount(owner, weights)[owner]


class SameWords:
    """Predicts a cluster from how common each class is, and from the other clusters that mark the same words."""

    def __init__(self, aligned: Alignment, votes: MarkVotes) -> None:
        words = _codes(aligned, 0, 0, 1, 0) if aligned.marks.texts else np.arange(len(aligned.owner))
        self._votes, self._words = votes, sparse.csr_array((votes.extents, (aligned.owner, words)))
        self._own: Floats = self._words.power(2).sum(axis=1)[:, None]

    def refit(self, posterior: Floats) -> Predictions:
        """Returns p(y|x). A cluster's own posterior is left out of the evidence about its words."""
        totals = posterior.sum(axis=0) + 1
        elsewhere = (np.asfortranarray(self._words @ (self._words.T @ posterior)) - self._own * posterior).clip(0)
        weights = (totals + self._votes.unseen) * (1 + elsewhere * totals.sum() / totals)
        return Predictions(weights / weights.sum(axis=1, keepdims=True), 0.0, np.asarray)


def _codes(aligned: Alignment, low: int, before: int, high: int, after: int) -> Ints:
    """Returns a number for each candidate's text from `extent[low] + before` to `extent[high] + after`.

    Equal texts get equal numbers, whatever their letter case, and an unknown text gets a number of its own.
    """
    ends = (aligned.candidates[:, [low, high]].astype(int) + np.array([before, after])).clip(0)
    rows = enumerate(zip(aligned.item[aligned.owner].tolist(), *ends.T.tolist(), strict=True))
    texts = [aligned.marks.texts[item][start:end].casefold() or place for place, (item, start, end) in rows]
    return pd.factorize(np.array(texts, object))[0]
