"""Lays a reviewer's decisions over the merged marks, and orders the rest for review.

A decision names one assessor's mark, its anchor, and never a cluster's number. It therefore keeps its place when a
later batch changes the clusters.
"""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.marks import Marks, iou, marks_table
from mlabel_core.inference.marks.merging import MergedMarks, without_conflicts
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project


@dataclass(frozen=True, eq=False)
class FinalMarks:
    """The marks to export, item by item and from left to right.

    Attributes:
        confidence: 1 for a mark that a reviewer kept.
        queue: the clusters that have no decision, with the likeliest to be wrongly kept or dropped first.
        decided: how many decisions apply.
        stranded: how many decisions name an item or a class that the data no longer has.
    """

    data: Dataset
    marks: Marks
    confidence: Floats
    queue: Ints
    decided: int
    stranded: int

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each mark: its item, extent, label and confidence."""
        return marks_table(self.marks, self.data).assign(confidence=self.confidence)


def members(merged: MergedMarks, cluster: int) -> Marks:
    """Returns the assessors' marks in a cluster."""
    return merged.aligned.marks.where(merged.aligned.cluster == cluster)


def candidates(merged: MergedMarks, cluster: int) -> Floats:
    """Returns the extents from which a reviewer may pick: the merged one, then the assessors' from the likeliest."""
    own, best = merged.aligned.owner == cluster, merged.best.extent[cluster]
    others = merged.aligned.candidates[own][np.argsort(-merged.extents[own], kind="stable")]
    return np.vstack([best, others[~np.isclose(others, best, rtol=0, atol=1e-5).all(axis=1)]])


def decision(merged: MergedMarks, cluster: int, extent: Floats, label: int | None) -> Entry:
    """Returns the entry that keeps a cluster with this extent and class, or with no class rejects it."""
    data, marks = merged.data, members(merged, cluster)
    anchor = iou(marks.extent, merged.best.extent[cluster]).argmax()
    place = [marks.extent[anchor].tolist(), str(data.classes[marks.label[anchor]]), extent.tolist()]
    value = "" if label is None else str(data.classes[label])
    return Entry("mark", str(data.items[marks.item[0]]), value, extent=json.dumps(place))


def final_marks(project: Project, merged: MergedMarks) -> FinalMarks:
    """Returns the merged marks after the decisions. Of two decisions with one anchor, the later one counts."""
    made, best, aligned = list(project.log.marks.values()), merged.best, merged.aligned
    anchors, former, extents = ([json.loads(entry.extent)[at] for entry in made] for at in range(3))
    item, label = project.positions.of_items(e.item for e in made), project.positions.of_classes(e.value for e in made)
    places = zip(item, anchors, project.positions.of_classes(former), strict=True)
    cluster = np.array([_cluster_at(merged, *each) for each in places], int)
    is_kept: Bools = (item != UNKNOWN) & (label != UNKNOWN)
    applies = is_kept | (item != UNKNOWN) & np.array([not entry.value for entry in made], bool)
    is_open = ~np.isin(np.arange(len(best)), cluster[applies])

    extent = np.reshape(extents, (-1, best.extent.shape[1]))
    item, label = np.r_[best.item, item[is_kept]], np.r_[best.label, label[is_kept]]
    marks = replace(best, item=item, assessor=0 * item, label=label, extent=np.r_[best.extent, extent[is_kept]])
    confidence = np.r_[merged.confidence * (is_open & (merged.posterior[:, 0] < 0.5)), np.ones(is_kept.sum())]
    kept = without_conflicts(aligned, marks, np.r_[np.arange(len(best)), cluster[is_kept]], confidence)
    kept[len(best) :] = True
    order = np.lexsort((*marks.extent.T[::-1], item))
    order = order[kept[order]]
    queue = np.argsort(-np.where(merged.kept, 1 - merged.confidence, merged.confidence), kind="stable")
    counts = int(applies.sum()), int((~applies).sum())
    return FinalMarks(merged.data, marks.where(order), confidence[order], queue[is_open[queue]], *counts)


def _cluster_at(merged: MergedMarks, item: int, anchor: list[float], label: int) -> int:
    """Returns the cluster of the mark most like the anchor, or UNKNOWN if none has an IoU of 0.5 with it."""
    marks = merged.aligned.marks
    at = slice(*np.searchsorted(marks.item, [item, item + 1]))
    likeness = iou(marks.extent[at], np.array(anchor)) + 1e-6 * (marks.label[at] == label)
    return int(merged.aligned.cluster[at][likeness.argmax()]) if likeness.max(initial=0) >= 0.5 else UNKNOWN
