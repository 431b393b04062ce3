"""Fits that allow for groups of assessors: a warning where their views differ, and labels for each group."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import MOST_STEPS, ScaledVotes
from mlabel_core.analysis.disagreement.groups.comparison import CAMPS, OWN, AssessorGroups, Grouping
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.inference import fitting
from mlabel_core.inference.em import Iteration
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import listed


def fit(data: Dataset, method: str = "auto", **settings: Any) -> Result:
    """Returns a `Result`, which holds each item's label and posterior once the method has run to the end.

    Args:
        method: "auto", "majority", "naive", "em", "em-prior", "dawid-skene" or "em-assessors".
        settings: `prior`, `C`, `smoothing`, `sharpness`, `shrinkage`, `classifier`, `max_iter`, `tol`,
            `trust_gold`, `level` and `order`.
    """
    result = fitting.fit(data, method, **settings | {"level": _level_for(data, settings.get("level", "nominal"))})
    return result if data.marks is not None else replace(result, more_notes=partial(perspective_notes, data))


def iterate(data: Dataset, method: str = "auto", **settings: Any) -> Iterator[Iteration]:
    """Yields iteration 0 and then each Iteration of a fit as it is computed. Takes the arguments of `fit`."""
    return fitting.iterate(data, method, **settings | {"level": _level_for(data, settings.get("level", "nominal"))})


def run(data: Dataset, settings: Settings, **options: Any) -> Result:
    """Returns a `Result` with each item's label and posterior, fitted with these `Settings` by `inference.fitting.run`.
    Its notes also warn if groups of assessors differ in views.
    """
    result = fitting.run(data, replace(settings, level=_level_for(data, settings.level)), **options)
    return replace(result, more_notes=partial(perspective_notes, data))


def _level_for(data: Dataset, level: str) -> str:
    """Returns the name of the level of measurement to fit at: the given one, except that "nominal" becomes "interval"
    where the classes are many numbers with decimals that behave like ratings.
    """
    has_many = isinstance(data, Dataset) and len(data.classes) > MOST_STEPS
    return ScaledVotes(data).level if has_many and level == "nominal" else level


def perspective_notes(data: Dataset) -> tuple[Note, ...]:
    """Returns a tuple of one `Note`, which warns that groups of assessors see the items differently, or an empty tuple
    if none do. The note names no group.
    """

    def find() -> tuple[Note, ...]:
        """Returns the warning or an empty tuple, by comparing every grouping and searching for camps."""
        dividing = AssessorGroups(ScaledVotes(data)).dividing
        if dividing is None or dividing.difference != "views":
            return ()
        column = dividing.grouping.column
        named = {CAMPS: "Two camps of assessors", OWN: "Your groups of assessors"}
        finding = f"{named.get(column, f'Assessors who differ in {listed([column])}')} see particular items differently"
        risk = "so one true class per item may be the wrong model, and these labels can favour one side"
        return (Note("perspectives", f"{finding}, {risk}. Consider labels for each group, or shares of opinion."),)

    return kept_with(data, "perspective notes", find)


def group_labels(data: Dataset, grouping: Grouping, settings: Settings) -> pd.DataFrame:
    """Returns a table of the items, with `label_<group>` and `confidence_<group>` from a fit of each group's votes.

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
