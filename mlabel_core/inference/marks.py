"""Merges several assessors' spans or boxes into one set, through the EM loop.

Overlapping marks are first sorted into clusters, each of which may be one real thing. A row of the loop is a cluster,
and its columns are "nothing" and then the classes. As in the paper, only a column that has a vote is a candidate. An
assessor who saw the item and is not in the cluster votes for nothing.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import OVERLAP_IOU, SAME_IOU, Marks, area, iou, overlapping, ranges, refuse_marks
from mlabel_core.inference.blocks import softmax
from mlabel_core.inference.em import Predictions, VoteWeights, expectation_maximisation
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.wording import listed

MOST_CELLS = 50_000_000
N_FOLLOWED = 30
# Assessors err on the same things, so n marks weigh as n / (1 + (n − 1) ρ) independent ones in the confidence.
CORRELATION = 0.5
# Pseudo-marks that draw each assessor's rates towards everyone's.
SHRINKAGE = 10.0
# Places with nothing in them, which nobody marked, for each cluster. The data cannot count them.
EMPTY_PLACES = 3.0
# Two assessors cannot tell one's miss from the other's false mark. Rates are learned as if this share of each cluster
# were real, which tips such ties towards a miss, the commoner error.
TRUST = 0.05


class Alignment:
    """Clusters of marks, in the order of their items. The closest marks join first, but never two by one assessor.

    Attributes:
        marks: those that have an area, without repeats.
        cluster, candidate: shape (marks,), each mark's cluster, and the position of its extent among the candidates.
        item, size, n_seen: shape (clusters,), the item, the number of marks, and how many assessors saw the item.
        candidates: each cluster's distinct extents, cluster by cluster.
        owner: shape (candidates,), each candidate's cluster.
        starts: shape (clusters,), the position of each cluster's first extent among the candidates.
        nested: the pairs of clusters in which one assessor made overlapping marks, and so meant two things.
    """

    def __init__(self, marks: Marks) -> None:
        marks = marks.where(area(marks.extent) > 0)
        _, distinct = np.unique(np.c_[marks.item, marks.extent, marks.label, marks.assessor], return_index=True, axis=0)
        self.marks = marks = marks.where(distinct)
        first, second, overlap = overlapping(marks.item, marks.extent)
        own = marks.assessor[first] == marks.assessor[second]
        order = np.lexsort((marks.label[first] != marks.label[second], -overlap))
        order = order[((overlap >= OVERLAP_IOU[marks.kind]) & ~own)[order]]
        roots, self.cluster = np.unique(_roots(marks.assessor, first[order], second[order]), return_inverse=True)
        self.item = marks.item[roots]
        self.size = np.bincount(self.cluster)
        self.n_seen = np.bincount(marks.seen[:, 0])[self.item]
        extents, self.candidate = np.unique(np.c_[self.cluster, marks.extent], return_inverse=True, axis=0)
        self.owner, self.candidates = extents[:, 0].astype(int), extents[:, 1:]
        self.starts = np.searchsorted(self.owner, np.arange(len(roots)))
        self.nested = frozenset(map(tuple, np.sort(self.cluster[np.c_[first, second][own]]).tolist()))

    def __len__(self) -> int:
        """Returns the number of clusters, which are groups of overlapping marks that may each be one real thing."""
        return len(self.item)


def _roots(assessor: Ints, first: Ints, second: Ints) -> Ints:
    """Returns, for each mark, the position of its cluster's first mark, by union-find with a bit for each assessor."""
    parent, members = list(range(len(assessor))), [1 << who for who in assessor.tolist()]
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        while parent[one] != one:
            one = parent[one]
        while parent[other] != other:
            other = parent[other]
        if not members[one] & members[other]:
            parent[one] = parent[other] = min(one, other)
            members[one] = members[other] = members[one] | members[other]
    for mark, above in enumerate(parent):
        parent[mark] = parent[above]
    return np.array(parent, int)


class MarkVotes:
    """Dawid and Skene's model with a column for misses, fitted to a sample that lacks whatever nobody marked.

    Attributes:
        extents: shape (candidates,), the posterior of each extent within its cluster, if the cluster is real.
        error: shape (assessors,), how often a span of text is inexact, or else the mean of 1 − IoU.
        unseen: shape (columns,), the expected number of places and things that nobody marked.
    """

    def __init__(self, aligned: Alignment) -> None:
        self._aligned = aligned
        marks = aligned.marks
        cluster = aligned.cluster
        n_assessors, self._width = int(marks.seen[:, 1].max()) + 1, int(marks.label.max()) + 2
        row, position = ranges(np.searchsorted(marks.seen[:, 0], aligned.item), aligned.n_seen)
        who, answer = marks.seen[position, 1], np.zeros(len(row), int)
        marked = np.searchsorted(row * n_assessors + who, cluster * n_assessors + marks.assessor)
        answer[marked] = marks.label + 1
        ones, shape = np.ones(len(row)), (len(aligned), n_assessors * self._width)
        self._answers = sparse.csr_array((ones, (row, who * self._width + answer)), shape=shape)
        self._saw = sparse.csr_array((ones, (row, who)), shape=(len(aligned), n_assessors))
        self.start: Floats = sparse.coo_array((1 / aligned.n_seen[row], (row, answer))).toarray("F")
        self._odds_unseen = np.zeros_like(self.start)
        self._if_real = np.c_[np.zeros(len(aligned)), self.start[:, 1:] * (aligned.n_seen / aligned.size)[:, None]]

        # Every mark is paired with every candidate extent of its cluster.
        self._mark, self._candidate = ranges(aligned.starts[cluster], np.bincount(aligned.owner)[cluster])
        self._overlap = iou(marks.extent[self._mark], aligned.candidates[self._candidate])
        self._edges = [_text_codes(aligned, edge - 1, edge + 1) for edge in aligned.candidates.T] if marks.texts else []
        self.extents: Floats = np.bincount(aligned.candidate) / aligned.size[aligned.owner]
        self.error, self.unseen = np.ones(n_assessors), np.zeros(self._width)

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights` with the prior of each cluster of overlapping marks, in proportion to w(i,y) = Π_a
        θ_a(answer | y) over its candidates, and updates `extents`.
        """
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
        return VoteWeights(softmax(np.asfortranarray(scores)))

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
        weights = np.exp(scores - np.maximum.reduceat(scores, aligned.starts)[owner])
        self.extents = weights / np.bincount(owner, weights)[owner]


class SameWords:
    """Predicts a cluster from how common each class is, and from the other clusters that mark the same words."""

    def __init__(self, aligned: Alignment, votes: MarkVotes) -> None:
        words = _text_codes(aligned, *aligned.candidates.T) if aligned.marks.texts else np.arange(len(aligned.owner))
        self._votes, self._words = votes, sparse.csr_array((votes.extents, (aligned.owner, words)))
        self._own: Floats = self._words.power(2).sum(axis=1)[:, None]

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions` with p(y|x) for each cluster of overlapping marks, from the clusters that mark the
        same words. A cluster's own posterior is left out of the evidence about its words.
        """
        totals = posterior.sum(axis=0) + 1
        elsewhere = (np.asfortranarray(self._words @ (self._words.T @ posterior)) - self._own * posterior).clip(0)
        weights = (totals + self._votes.unseen) * (1 + elsewhere * totals.sum() / totals)
        return Predictions(weights / weights.sum(axis=1, keepdims=True), 0.0, np.asarray)


def _text_codes(aligned: Alignment, starts: Floats, ends: Floats) -> Ints:
    """Returns an array with an integer code for each candidate span, which stands for its item's text between these two
    offsets.

    Equal texts get equal numbers, whatever their letter case, and an unknown text gets a number of its own.
    """
    rows = enumerate(np.c_[aligned.item[aligned.owner], starts, ends].clip(0).astype(int).tolist())
    texts = [aligned.marks.texts[item][start:end].casefold() or place for place, (item, start, end) in rows]
    return pd.factorize(np.array(texts, object))[0]


class MergedMarks(Plotted):
    """What `fit` returns for spans and boxes.

    Attributes:
        best: each cluster's likeliest class and extent, as the marks of one assessor.
        kept: shape (clusters,), which of `best` are in the merged set.
        confidence: shape (clusters,), the chance that the mark is real and that its class and extent are right.
        priority: shape (clusters,), the confidence of a mark that is more likely real than not, and 0 for the others.
        posterior: shape (clusters, columns), for "nothing" and then for each class up to the last that has a mark.
        extents: shape (candidates,), the posterior of each extent within its cluster.
        courses: for the most disputed clusters, a row for each iteration: `posterior`, then the cluster's `extents`.
    """

    def __init__(self, data: Dataset, aligned: Alignment, max_iter: int, tol: float) -> None:
        self.data = data
        self.aligned = aligned
        votes = MarkVotes(aligned)
        followed: list[int] = np.argsort(-_dispute(aligned, votes), kind="stable")[:N_FOLLOWED].tolist()
        places = [slice(*np.searchsorted(aligned.owner, [each, each + 1])) for each in followed]
        steps, posterior = [], votes.start
        for last in expectation_maximisation(votes, SameWords(aligned, votes), max_iter=max_iter, tol=0):
            steps.append([np.r_[last.posterior[c], votes.extents[at]] for c, at in zip(followed, places, strict=True)])
            # The mean move decides, since among more clusters some single one always takes longer to settle.
            moved = float(np.abs(last.posterior - posterior).sum()) / len(aligned)
            posterior = last.posterior
            self.converged = last.converged or (last.number > 1 and moved <= tol)
            if self.converged:
                break
        self.iterations, self.posterior, self.extents = last.number, posterior, votes.extents
        self.courses = dict(zip(followed, map(np.array, zip(*steps, strict=True)), strict=True))
        label, extent = posterior[:, 1:].argmax(axis=1), _best_extents(aligned, votes)
        self.best = replace(aligned.marks, item=aligned.item, assessor=np.zeros_like(label), label=label, extent=extent)
        self.confidence = _confidence(aligned, self.best, posterior, votes.extents)
        self.priority = np.where(posterior[:, 0] < 0.5, self.confidence, 0)
        self.kept = without_conflicts(aligned, self.best, np.arange(len(aligned)), self.priority)

    def __repr__(self) -> str:
        """Returns a line of text with the data's name and a description of the merged marks."""
        return f"<MergedMarks of {self.data.name}: {self.describe()}>"

    def describe(self) -> str:
        """Returns a phrase that says how many marks there were, in how many places, and how many are kept."""
        marks = f"{len(self.aligned.marks):,} {self.best.plural}"
        return f"{marks} lie in {len(self.aligned):,} places, of which {self.kept.sum():,} are kept"

    def spelled_confidence(self, cluster: int) -> str:
        """Returns a sentence with the chance that this merged mark is real and has the right class and extent."""
        return f"The chance that it is real, with the right class and extent, is {self.confidence[cluster]:.0%}."

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of `Note`s that warn about the fit. Those about reading the files are in `data.notes`."""
        message = f"The merge had not settled at iteration {self.iterations}. Allow more iterations."
        return () if self.converged else (Note("not-converged", message),)

    def to_frame(self) -> pd.DataFrame:
        """Returns a table with a row for each kept mark: its item, extent, label and confidence."""
        return self.best.where(self.kept).to_frame(self.data).assign(confidence=self.confidence[self.kept])


def merge(data: Dataset, max_iter: int = 200, tol: float = 1e-3, **settings: object) -> MergedMarks:
    """Returns `MergedMarks`, the one set of spans or boxes that EM infers from all the assessors' marks.

    Gold is not used, and settings other than `max_iter` and `tol` are refused.
    """
    if given := [name for name, value in settings.items() if value not in (None, False, "auto", "nominal")]:
        refuse_marks(data, f"The setting {listed(given[:1])}")
    assert data.marks is not None and data.assessors is not None
    aligned = Alignment(replace(data.marks, gold=None))
    if not len(aligned):
        raise InputError(f"{data.name} has no {data.marks.plural} to merge. Include an assessor who marked something.")
    if max(len(aligned), len(data.assessors) * len(data.classes)) * len(data.classes) > MOST_CELLS:
        raise InputError(f"{data.name} has too many classes to merge: {len(data.classes):,}. Merge some, or split it.")
    return MergedMarks(data, aligned, max_iter, tol)


def _dispute(aligned: Alignment, votes: MarkVotes) -> Floats:
    """Returns an array with a score for each cluster of overlapping marks: the chance that two assessors' marks or
    misses there differ, times the square root of its number of marks.
    """
    same_extent = np.bincount(aligned.owner, votes.extents**2) if aligned.marks.kind == "text" else 1
    dispute: Floats = 1 - votes.start[:, 0] ** 2 - (votes.start[:, 1:] ** 2).sum(axis=1) * same_extent
    return dispute * np.sqrt(aligned.size)


def _best_extents(aligned: Alignment, votes: MarkVotes) -> Floats:
    """Returns an array with a row of coordinates for each cluster of overlapping marks: its likeliest span of text or,
    for other marks, the mean of their extents, weighted by precision.
    """
    marks, cluster = aligned.marks, aligned.cluster
    likeliest = aligned.candidates[np.lexsort((-votes.extents, aligned.owner))[aligned.starts]]
    if marks.kind == "text":
        return likeliest
    # A cluster can be a chain, whose far end says nothing about this extent.
    weight = (iou(marks.extent, likeliest[cluster]) > 0) / votes.error[marks.assessor] ** 2
    sums = np.column_stack([np.bincount(cluster, weight * edge) for edge in marks.extent.T])
    return (sums / np.bincount(cluster, weight)[:, None]).round(6)


def _confidence(aligned: Alignment, best: Marks, posterior: Floats, extents: Floats) -> Floats:
    """Returns an array with, for each cluster of overlapping marks, the chance that its best mark is real and has the
    right class and extent.

    That is the tempered posterior, times the chance that not all who made the mark are wrong.
    """
    marks, cluster = aligned.marks, aligned.cluster
    tempered = posterior ** _discount(aligned.n_seen)[:, None]
    confidence: Floats = tempered[:, 1:].max(axis=1) / tempered.sum(axis=1)
    if marks.kind == "text":
        shares = extents ** _discount(aligned.size)[aligned.owner]
        confidence *= np.maximum.reduceat(shares, aligned.starts) / np.bincount(aligned.owner, shares)
    agrees = iou(marks.extent, best.extent[cluster]) >= SAME_IOU[marks.kind]
    checked = (aligned.n_seen > 1)[cluster]
    right = checked * agrees * posterior[cluster, marks.label + 1]
    pooled = (right.sum() + 3) / (checked.sum() + 4)
    hits, tries = (np.bincount(marks.assessor, each) for each in (right, checked))
    log_wrong = np.log(1 - (hits + SHRINKAGE * pooled) / (tries + SHRINKAGE))[marks.assessor]
    all_wrong = np.exp(np.bincount(cluster, agrees * log_wrong) * _discount(np.bincount(cluster, agrees)))
    confidence *= 1 - all_wrong
    return confidence


def _discount(n: Ints | Floats) -> Floats:
    """Returns what one of n correlated marks weighs: the inverse of Kish's design effect."""
    return 1 / (1 + (n - 1) * CORRELATION)


def without_conflicts(aligned: Alignment, marks: Marks, cluster: Ints, priority: Floats) -> Bools:
    """Returns, for each mark, whether it is kept: its priority is above 0, and no kept mark of a higher one overlaps.

    Marks may overlap where an assessor's own marks in their two clusters do.
    """
    first, second, overlap = overlapping(marks.item, marks.extent)
    pairs = np.c_[first, second][overlap >= (0 if marks.kind == "text" else SAME_IOU[marks.kind])]
    pairs, kept = np.take_along_axis(pairs, np.argsort(-priority[pairs], axis=1), axis=1), priority > 0
    for pair in pairs[np.argsort(-priority[pairs[:, 0]], kind="stable")]:
        if kept[pair[0]] and tuple(sorted(cluster[pair].tolist())) not in aligned.nested:
            kept[pair[1]] = False
    return kept
