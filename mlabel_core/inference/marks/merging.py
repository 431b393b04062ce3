"""Runs the EM loop on aligned marks, and keeps the marks that are more likely real than not."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import SAME_IOU, Marks, iou, marks_table, overlapping, refuse_marks
from mlabel_core.inference.em import expectation_maximisation
from mlabel_core.inference.marks.alignment import Alignment, align
from mlabel_core.inference.marks.model import SHRINKAGE, MarkVotes, SameWords
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.wording import listed

MOST_CELLS = 50_000_000
N_FOLLOWED = 30
# Assessors err on the same things, so n marks weigh as n / (1 + (n − 1) ρ) independent ones in the confidence.
CORRELATION = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class MergedMarks(Plotted):
    """What `fit` returns for spans and boxes.

    Attributes:
        best: each cluster's likeliest class and extent, as the marks of one assessor.
        kept: shape (clusters,), which of `best` are in the merged set.
        confidence: shape (clusters,), the chance that the mark is real and that its class and extent are right.
        posterior: shape (clusters, columns), for "nothing" and then for each class up to the last that has a mark.
        extents: shape (candidates,), the posterior of each extent within its cluster.
        courses: for the most disputed clusters, a row for each iteration: `posterior`, then the cluster's `extents`.
    """

    data: Dataset
    aligned: Alignment
    best: Marks
    kept: Bools
    confidence: Floats
    posterior: Floats
    extents: Floats
    courses: dict[int, Floats]
    iterations: int
    converged: bool

    def __repr__(self) -> str:
        return f"<MergedMarks of {self.data.name}: {self.describe()}>"

    def describe(self) -> str:
        """Returns how many marks there were, and how many are kept."""
        marks = f"{len(self.aligned.marks):,} {self.best.plural}"
        return f"{marks} lie in {len(self.aligned):,} places, of which {self.kept.sum():,} are kept"

    def spelled_confidence(self, cluster: int) -> str:
        """Returns the sentence that says what a cluster's confidence is the chance of."""
        return f"The chance that it is real, with the right class and extent, is {self.confidence[cluster]:.0%}."

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns warnings about the fit. Those about the reading are in `data.notes`."""
        message = f"The merge had not settled at iteration {self.iterations}. Allow more iterations."
        return () if self.converged else (Note("not-converged", message),)

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each kept mark: its item, extent, label and confidence."""
        return marks_table(self.best.where(self.kept), self.data).assign(confidence=self.confidence[self.kept])


def merge(data: Dataset, max_iter: int = 200, tol: float = 1e-3, **settings: object) -> MergedMarks:
    """Returns one set of marks, inferred from everyone's. The gold is not looked at, and other settings are refused."""
    if given := [name for name, value in settings.items() if value not in (None, False, "auto", "nominal")]:
        refuse_marks(data, f"The setting {listed(given[:1])}")
    assert data.marks is not None and data.assessors is not None
    aligned = align(replace(data.marks, gold=None))
    if not len(aligned):
        raise InputError(f"{data.name} has no {data.marks.plural} to merge. Include an assessor who marked something.")
    if max(len(aligned), len(data.assessors) * len(data.classes)) * len(data.classes) > MOST_CELLS:
        raise InputError(f"{data.name} has too many classes to merge: {len(data.classes):,}. Merge some, or split it.")
    votes = MarkVotes(aligned)
    followed = np.argsort(-_dispute(aligned, votes), kind="stable")[:N_FOLLOWED].tolist()
    places = [slice(*np.searchsorted(aligned.owner, [each, each + 1])) for each in followed]
    steps, posterior, converged = [], votes.start, False
    for last in expectation_maximisation(votes, SameWords(aligned, votes), max_iter=max_iter, tol=0):
        steps.append([np.r_[last.posterior[c], votes.extents[at]] for c, at in zip(followed, places, strict=True)])
        # The mean move decides, since among more clusters some single one always takes longer to settle.
        moved, posterior = float(np.abs(last.posterior - posterior).sum()) / len(aligned), last.posterior
        if converged := last.converged or (last.number > 1 and moved <= tol):
            break
    courses = dict(zip(followed, map(np.array, zip(*steps, strict=True)), strict=True))
    label, extent = posterior[:, 1:].argmax(axis=1), _best_extents(aligned, votes)
    best = replace(aligned.marks, item=aligned.item, assessor=np.zeros_like(label), label=label, extent=extent)
    confidence = _confidence(aligned, best, posterior, votes.extents)
    kept = without_conflicts(aligned, best, np.arange(len(best)), np.where(posterior[:, 0] < 0.5, confidence, 0))
    outcome = kept, confidence, posterior, votes.extents, courses, last.number, converged
    return MergedMarks(data, aligned, best, *outcome)


def _dispute(aligned: Alignment, votes: MarkVotes) -> Floats:
    """Returns, for each cluster, the chance that two of its marks or misses differ, weighted by its marks."""
    same_extent = np.bincount(aligned.owner, votes.extents**2) if aligned.marks.kind == "text" else 1
    dispute: Floats = 1 - votes.start[:, 0] ** 2 - (votes.start[:, 1:] ** 2).sum(axis=1) * same_extent
    return dispute * np.sqrt(aligned.size)


def _best_extents(aligned: Alignment, votes: MarkVotes) -> Floats:
    """Returns each cluster's likeliest span of text, or else the mean of its extents, weighted by precision."""
    marks, cluster = aligned.marks, aligned.cluster
    first = np.searchsorted(aligned.owner, np.arange(len(aligned)))
    likeliest = aligned.candidates[np.lexsort((-votes.extents, aligned.owner))[first]]
    if marks.kind == "text":
        return likeliest
    # A cluster can be a chain, whose far end says nothing about this extent.
    weight = (iou(marks.extent, likeliest[cluster]) > 0) / votes.error[marks.assessor] ** 2
    sums = np.column_stack([np.bincount(cluster, weight * edge) for edge in marks.extent.T])
    return (sums / np.bincount(cluster, weight)[:, None]).round(6)


def _confidence(aligned: Alignment, best: Marks, posterior: Floats, extents: Floats) -> Floats:
    """Returns the tempered posterior of each best mark, times the chance that not all who made that mark are wrong."""
    marks, cluster = aligned.marks, aligned.cluster
    tempered = posterior ** _discount(aligned.n_seen)[:, None]
    confidence: Floats = tempered[:, 1:].max(axis=1) / tempered.sum(axis=1)
    if marks.kind == "text":
        shares = extents ** _discount(aligned.size)[aligned.owner]
        confidence *= np.maximum.reduceat(shares, np.searchsorted(aligned.owner, np.arange(len(aligned))))
        confidence /= np.bincount(aligned.owner, shares)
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
    """Returns which marks have a priority above 0 and do not overlap a kept mark of a higher one.

    Marks may overlap where an assessor's own marks in their two clusters do.
    """
    first, second, overlap = overlapping(marks.item, marks.extent)
    pairs = np.c_[first, second][overlap >= (0 if marks.kind == "text" else SAME_IOU[marks.kind])]
    pairs, kept = np.take_along_axis(pairs, np.argsort(-priority[pairs], axis=1), axis=1), priority > 0
    for pair in pairs[np.argsort(-priority[pairs[:, 0]], kind="stable")]:
        if kept[pair[0]] and tuple(sorted(cluster[pair].tolist())) not in aligned.nested:
            kept[pair[1]] = False
    return kept
