"""What a method hands to the loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.classifiers.held_out import FeatureCheck
from mlabel_core.inference.em import Classifier, Iteration, VoteModel
from mlabel_core.inference.scores import Rated
from mlabel_core.support.arrays import Floats


@dataclass(frozen=True)
class Choice:
    """What was run, and why."""

    method: str
    reason: str
    C: float | None = None
    uses_features: bool = False
    notes: tuple[Note, ...] = ()
    check: FeatureCheck | None = None


@dataclass(frozen=True)
class Plan:
    """`encode` turns other items' features into what the classifier takes.

    `calibrate` is given the last iteration, and `rate` its posterior.
    """

    choice: Choice
    votes: VoteModel
    classifier: Classifier | None
    encode: Callable[[pd.DataFrame], Any] | None = None
    calibrate: Callable[[Iteration], Calibration] | None = None
    rate: Callable[[Floats], Rated] | None = None
