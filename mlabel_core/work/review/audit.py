"""The audit: blind decisions on items drawn at random, which say how accurate the model's labels are."""

import re

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.scoring import Score, wilson
from mlabel_core.support.arrays import Ints
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import decided

_ROWS_SEEN = 2000
_TELLING = {
    *("majority", "consensus", "aggregate", "aggregated", "adjudicated", "vote", "votes", "agreement"),
    *("prediction", "predictions", "predicted", "pred", "guess", "suggestion", "suggested", "verdict"),
    *("label", "labels", "gold", "truth", "confidence", "posterior", "probability", "prob", "proba", "logit"),
}


def draw_order(data: Dataset, seed: int) -> Ints:
    """Returns the items in the order of a keyed hash of their ids, so that a batch falls in at random."""
    ids = data.items.to_numpy(dtype=object)
    return np.argsort(pd.util.hash_array(ids, hash_key=f"{seed:016d}", categorize=False))


def still_to_draw(order: Ints, project: Project) -> Ints:
    """Returns the undecided items in the audit's order. Skips are ignored, or the hard items would go unaudited.

    An item whose answer was undone comes first, even where a batch has since put others before it.
    """
    undone = project.item_positions(project.history.undone_in_audit)
    order = np.concatenate([undone[undone != UNKNOWN], order])
    return order[~decided(project)[order]]


def telling_columns(project: Project) -> list[str]:
    """Returns the columns that would give an answer away, such as an earlier majority or a prediction.

    Such a column is known by its name or by holding the classes. Prose is what is judged, whatever it is called.
    """
    classes = {str(name).casefold() for data in project.datasets.values() for name in data.classes}
    words = {name for name in classes if not re.fullmatch(r"[-+0-9.]+", name)}
    data, rows = project.as_read, slice(_ROWS_SEEN)
    most_voted = data.classes[data.counts[rows].argmax(axis=1)].astype("str").str.casefold()
    telling = []
    for name, column in data.content.iloc[rows].items():
        cells = column.astype("str").str.strip().str.casefold().str.removesuffix(".0")
        given = cells[cells.str.len() > 0]
        holds_classes = given.isin(words).mean() >= 0.8
        repeats_votes = given.nunique() > 1 and (cells == most_voted).sum() >= 0.9 * len(given)
        in_name = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))
        is_prose = given.str.count(" ").mean() >= 3 and not holds_classes
        scores_a_class = column.dtype.kind in "fiu" and not in_name.isdisjoint(words)
        if not is_prose and (holds_classes or repeats_votes or scores_a_class or not in_name.isdisjoint(_TELLING)):
            telling.append(str(name))
    return telling


def estimate(project: Project, labels: Ints, *, corrected: bool = False) -> Score | None:
    """Returns the share of audited items on which `labels` agree with the reviewers, or None if none is audited.

    `labels` must come from a fit that has seen no decision. Decisions from the queue are left out, and so are
    its changes to the audit's answers unless `corrected`.
    """
    items, answers = project.locate(project.log.corrected_audit if corrected else project.log.audit)
    if not len(items):
        return None
    right = int((labels[items] == answers).sum())
    return Score(right / len(items), *wilson(right, len(items)), len(items))
