"""What a method hands to the loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlabel_core.dataset import Note
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.em import Classifier, Iteration, VoteModel


@dataclass(frozen=True)
class Choice:
    """What was run, and why."""

    method: str
    reason: str
    C: float | None = None
    uses_features: bool = False
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Plan:
    """`encode` turns other items' features into what the classifier takes. `calibrate` is given the last iteration."""

    choice: Choice
    votes: VoteModel
    classifier: Classifier | None
    encode: Callable[[pd.DataFrame], Any] | None = None
    calibrate: Callable[[Iteration], Calibration] | None = None
