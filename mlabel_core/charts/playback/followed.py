"""The sum behind one item's posterior, at one half-step."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.charts.playback.recording import Run
from mlabel_core.charts.playback.steps import Step
from mlabel_core.support.arrays import Floats

MOST_CLASSES = 4


@dataclass(frozen=True)
class Working:
    """`columns` holds what is known so far, by heading. After an M-step the posterior is stale until the E-step."""

    columns: dict[str, Floats]
    is_stale: bool

    def value(self, heading: str, position: int) -> float | None:
        return float(self.columns[heading][position]) if heading in self.columns else None


def working(run: Run, step: Step, item: int) -> Working:
    state = run.iterations[step.model]
    columns = {"prior": state.prior[item], "posterior": run.stages[min(step.stage, step.model)][item]}
    if step.phase != "start":
        columns["prediction"] = state.prediction[item]
    if step.phase in ("e", "calibration"):
        columns["product"] = state.prior[item] * state.prediction[item]
    if step.phase == "calibration":
        columns["calibrated"] = run.stages[step.stage][item]
    return Working(columns, step.phase == "m")


def likeliest_classes(run: Run, item: int, order: list[int]) -> list[int]:
    """The classes that matter most to this item at any time, its label among them, in this order."""
    reach = run.posteriors(np.array([item]))[:, 0].max(axis=0) + 1e-3 * run.iterations[-1].prediction[item]
    reach[run.result.label_positions[item]] = np.inf
    chosen = set(np.argsort(-reach, kind="stable")[: MOST_CLASSES + (len(reach) == MOST_CLASSES + 1)].tolist())
    return [position for position in order if position in chosen]
