"""What each half-step does, in a sentence."""

import numpy as np

from mlabel_core.charts.playback.recording import Recording
from mlabel_core.charts.playback.steps import Step
from mlabel_core.charts.player.panel import Caption
from mlabel_core.support.wording import counted


def captions(recording: Recording) -> list[Caption]:
    *before, last = [_caption(recording, step) for step in recording.steps]
    if not before:
        return [
            Caption("No iterations", "Each item's posterior is its share of the votes, so there is nothing to play.")
        ]
    ending = last.text if recording.calibrated else _ending(recording)
    return [*before, Caption(last.title, f"{ending} Press Play to watch.")]


def _caption(recording: Recording, step: Step) -> Caption:
    results = [run.result for run in recording.runs]
    iteration = f"Iteration {recording.numbers[step.model]}"
    if step.phase == "start":
        equal = all(result.chosen in ("naive", "em") for result in results)
        source = "equal over the classes that got a vote" if equal else "made from its votes alone"
        return Caption("Start", f"Each item's posterior begins as its prior π, {source}.")
    if step.phase == "calibration":
        return Caption("Calibration", _calibration(recording))
    if step.phase == "m":
        return Caption(f"{iteration} · M-step", _m_step(recording))
    if all(result.chosen == "naive" for result in results):
        return Caption(iteration, "The naive method has no E-step: the posteriors stay where they began.")
    moved = "The posteriors move to prior × prediction, rescaled."
    if len(results) == 1:
        changed = recording.runs[0].relabelled[step.stage]
        before, now = recording.numbers[step.model - 1 : step.model + 1]
        if now - before > 1:
            moved += f" {counted(changed, 'label')} changed since iteration {before}."
        else:
            moved += f" {counted(changed, 'label changes', 'labels change')}." if changed else " No label changes."
    return Caption(f"{iteration} · E-step", moved)


def _m_step(recording: Recording) -> str:
    results = [run.result for run in recording.runs]
    assessors = all(result.uses_assessors for result in results)
    mistakes = "the votes' mistakes" if recording.data.assessors is None else "each assessor's mistakes"
    if all(result.chosen == "auto" for result in results):
        mistakes = "the ratings' noise" if recording.data.assessors is None else "each assessor's leniency and noise"
    if not any(result.uses_features for result in results):
        learned = f"{mistakes} and the class shares" if assessors else "the class shares"
        return f"{learned.capitalize()} are estimated again from the posteriors."
    effect = "The boundary moves" if any(any(run.regions) for run in recording.runs) else "The predictions move"
    if assessors and all(result.method == "auto" for result in results):
        return f"{effect}, and so do the estimates of {mistakes}. No item is predicted from its own votes."
    learned = f"the classifier and {mistakes} are" if assessors else "the classifier is"
    return f"{effect}: {learned} fitted to the posteriors as they stand."


def _calibration(recording: Recording) -> str:
    run = recording.runs[0]
    before, after = (stage.max(axis=1).mean() for stage in run.stages[-2:])
    changed = np.count_nonzero(run.stages[-2].argmax(axis=1) != run.stages[-1].argmax(axis=1))
    effect = "Averaging over simpler models of the assessors tips some labels." if changed else "No label changes."
    if abs(after - before) <= 0.001:
        return f"Calibration leaves these posteriors nearly as sure as they are. {effect}"
    if after > before:
        return f"EM is too cautious here, so this last step sharpens the posteriors. {effect}"
    return f"EM tends to be too sure, so this last step softens the posteriors. {effect}"


def _ending(recording: Recording) -> str:
    results = [run.result for run in recording.runs]
    if any(result.stopped for result in results):
        return "The fit was stopped here."
    if all(result.chosen == "naive" for result in results):
        return "The naive method ends after one M-step, with the posteriors unchanged."
    if all(result.converged for result in results):
        return "Converged: the posteriors have stopped moving."
    return "The iterations ran out while some posteriors were still moving."
