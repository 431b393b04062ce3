"""Fits that allow for groups of assessors: a warning where their views differ, and labels for each group."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.groups.groupings import Grouping, grouping_by, groupings
from mlabel_core.analysis.disagreement.groups.perspectives import Perspectives, perspective_notes
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference import fitting
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings


def fit(data: Dataset, method: str = "auto", **settings: Any) -> Result:
    """Returns the labels and posteriors of a method that is run to the end.

    Args:
        method: "auto", "majority", "naive", "em", "em-prior", "dawid-skene" or "em-assessors".
        settings: `prior`, `C`, `smoothing`, `sharpness`, `shrinkage`, `classifier`, `max_iter`, `tol`,
            `trust_gold`, `level` and `order`.
    """
    result = fitting.fit(data, method, **settings)
    return result if data.marks is not None else replace(result, more_notes=partial(perspective_notes, data))


def run(data: Dataset, settings: Settings, **options: Any) -> Result:
    """Returns the result of `inference.fitting.run`, whose notes also warn if groups of assessors differ in views."""
    return replace(fitting.run(data, settings, **options), more_notes=partial(perspective_notes, data))


def grouping_or_camps(data: Dataset, column: str) -> Grouping:
    """Unless a fact has that name, "camps" asks for those found in the votes."""
    if column != "camps" or column in groupings(data) or (perspectives := Perspectives.of(ScaledVotes(data))) is None:
        return grouping_by(data, column)
    if (found := perspectives.camps.grouping) is None:
        raise InputError("The assessors fall into no camps beyond chance. Name a fact about them instead.")
    return found


def group_labels(data: Dataset, grouping: Grouping, settings: Settings) -> pd.DataFrame:
    """A row per item, with `label_<group>` and `confidence_<group>` from a fit of that group's votes alone.

    They are empty where the group cast no vote. Decisions and gold stand for one truth, so neither plays a part.
    """
    assert data.assessors is not None
    everyone = replace(data, trusted=None, audited=None, gold=np.full_like(data.gold, UNKNOWN), groups={})
    columns: dict[str, object] = {"item": data.items}
    for position, name in enumerate(grouping.names):
        theirs = everyone.without(list(data.assessors[grouping.group != position]))
        result, voted = run(theirs, replace(settings, trust_gold=False), history_bytes=0), theirs.votes_per_item > 0
        columns[f"label_{name}"] = result.labels.where(voted).to_numpy()
        columns[f"confidence_{name}"] = result.confidence.where(voted).to_numpy()
    return pd.DataFrame(columns)
