"""The final labels: the reviewer's decisions laid over a fit. Every output takes its labels from here."""

import numpy as np
import pandas as pd

from mlabel_core.inference.result import Result
from mlabel_core.inference.scores import scale_of
from mlabel_core.support.arrays import Bools
from mlabel_core.work.export import SCORES
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import decided

REVIEW_COLUMNS = ["source", "unusable", "note"]
NO_VOTE = "no vote"


def final_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns `Result.to_frame` with the decisions laid over it, and with REVIEW_COLUMNS.

    Shared work also has `decided_by`. A decision counts whether or not it was refitted, and scores its class.
    An unusable item keeps its row, with no label, confidence, score or posteriors.
    """
    table = result.to_frame()
    posteriors = [f"p_{name}" for name in result.data.classes]
    items, classes = project.locate(project.log.labels)
    unusable, by_reviewer = project.unusable(), decided(project)
    if len(items):
        rows = items.tolist()
        table.loc[rows, "label"] = result.data.classes[classes]
        table.loc[rows, "confidence"] = 1.0
        table.loc[rows, posteriors] = (classes[:, None] == np.arange(len(posteriors))).astype(float)
        if scale := scale_of(result.data, result.settings):
            values = pd.Series(scale.values, scale.classes).reindex(classes).to_numpy()
            table.loc[rows, list(SCORES)] = np.repeat(values[:, None], len(SCORES), axis=1)
    if unusable.any():
        table.loc[unusable, table.columns.difference(["item", "tied"])] = np.nan
    table["tied"] &= ~by_reviewer

    reasons = [by_reviewer, result.data.pinned, result.data.votes_per_item == 0, _unanimous(result)]
    sources = pd.Index(["reviewer", "gold", NO_VOTE, "unanimous", "model"])
    place = len(table.columns) - len(posteriors)
    table.insert(place, "source", sources.take(np.select(reasons, range(4), 4)))
    table.insert(place + 1, "unusable", unusable)
    table.insert(place + 2, "note", notes_of(project))
    if project.history.is_shared:
        table.insert(place + 3, "decided_by", deciders_of(project).where(by_reviewer, ""))
    return table


def plain_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns the final labels as the landing page and `mlabel fit` write them.

    They gain `no_vote` if excluding assessors has left an item without one.
    """
    table = final_labels(project, result)
    if ((table["source"] == NO_VOTE) & (project.as_read.votes_per_item > 0)).any():
        table["no_vote"] = table["source"] == NO_VOTE
    return table.drop(columns=REVIEW_COLUMNS)


def notes_of(project: Project) -> "pd.Series[str]":
    """Returns each item's note, or "" where it has none."""
    return pd.Series(project.as_read.items).map(project.log.notes).astype("str").fillna("")


def deciders_of(project: Project) -> "pd.Series[str]":
    """Returns the name of whoever decided each item on this question, or "" if nobody known did."""
    names = {item: project.history.authors.get(entry.author) for item, entry in project.log.decisions.items()}
    return pd.Series(project.as_read.items).map(names).astype("str").fillna("")


def _unanimous(result: Result) -> Bools:
    """Returns, for each item, whether it has two or more votes and they all name its label and nothing else."""
    data = result.data
    for_label = data.counts[np.arange(len(data.items)), result.label_positions]
    agreed: Bools = (for_label >= 2) & np.isclose(for_label, data.counts.sum(axis=1), rtol=1e-12)
    return agreed
