"""Which panels a player has, where they stand, and the caption of each half-step."""

from dataclasses import replace

import numpy as np

from mlabel_core.charts.playback.items import class_names, item_names, tally
from mlabel_core.charts.playback.rated import scale_in
from mlabel_core.charts.playback.recording import Recording, Run, Step, run_title
from mlabel_core.charts.playback.story import story
from mlabel_core.charts.playback.summary import majority_accuracy
from mlabel_core.charts.player.followed import ledger_panel, likeliest_classes, table_panel
from mlabel_core.charts.player.heatmap import heatmap_panel
from mlabel_core.charts.player.panel import Caption, Column, Panel, Player, look_of
from mlabel_core.charts.player.points import map_panel, shading_hint, triangle_panel
from mlabel_core.charts.player.scale import scale_panel
from mlabel_core.charts.player.timelines import accuracy_panel, classes_panel, labels_panel, means_panel, trust_panel
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.reading.pictures.thumbnails import thumbnail
from mlabel_core.support.wording import counted

_PICTURE_SIDE = 256


def full_player(recording: Recording, follow: int, *, triangle: bool = False) -> Player:
    """Returns the player of one run: the map, the lines against iteration and the followed item."""
    data, run = recording.data, recording.runs[0]
    classes = likeliest_classes(run, follow, look_of(run.result).order)
    gold = "" if data.gold[follow] == UNKNOWN else f" Gold: {class_names(data, 20)[data.gold[follow]]}."
    name = item_names(data, np.append(recording.items, follow), 32)[-1]
    title, why = f"Following {name}", Caption(name, story(run.result, follow))
    hint = f"Votes: {tally(data, follow)}.{gold}" + (" Pinned to a trusted class." if data.pinned[follow] else "")
    picture = thumbnail(data.pictures.get(data.items[follow]), _PICTURE_SIDE) if data.pictures else None
    table = table_panel(recording, run, follow, classes)
    items = Column(1.3, [_map(recording, run, follow)])
    simplex = [triangle_panel(recording, run, follow)] if triangle and len(data.classes) == 3 else []
    scale = scale_in(run.result)
    rated = [scale_panel(recording, run, scale, follow)] if scale else []

    def headed(first: Panel, *others: Panel) -> list[Panel]:
        return [replace(first, title=title, hint=hint, picture=picture), *others]

    if len(recording.steps) == 1:
        # Without iterations there is nothing to plot against them.
        return Player(captions(recording), [items, Column(0.8, [*simplex, *headed(*rated, table)])], why)

    if scale:
        means = Column(0.8, [means_panel(recording, run, scale, follow), *_accuracy(recording)])
        return Player(captions(recording), [items, means, Column(1.2, headed(*rated, table))], why)

    overview = [labels_panel(recording, run, follow), *_accuracy(recording)]
    if simplex:
        overview = [replace(simplex[0], share=1.7), overview[-1]]
    lines = classes_panel(recording, run, follow, named=classes)
    columns = [items, Column(0.9, overview), Column(1, headed(lines, replace(table, share=0.85)))]
    # No vote pushed a pinned item.
    if run.result.uses_assessors and len(data.classes) > 1 and not data.pinned[follow]:
        columns = [
            replace(columns[0], share=1.15),
            replace(columns[1], share=0.8),
            replace(columns[2], share=1.12),
            Column(0.98, [ledger_panel(recording, run, follow)]),
        ]
    return Player(captions(recording), columns, why)


def side_by_side(recording: Recording, *, triangle: bool = False) -> Player:
    """Returns the player of several runs on the same data: a column each, then whom they trust and their accuracy."""
    columns, plane = [], recording.plane
    hint = shading_hint(plane) if plane and plane.wide else sample_note(recording)
    for at, run in enumerate(recording.runs):
        is_point_estimate = plane and plane.wide and run.result.settings.classifier == "maxent"
        title = run_title(run.result.settings) + (", point estimate (MAP)" if is_point_estimate else "")
        panels = [replace(_map(recording, run, None), title=title, hint=hint, share=1.3)]
        if triangle and len(recording.data.classes) == 3:
            panels.append(triangle_panel(recording, run, None))
        columns.append(Column(1, [replace(panel, name=f"{panel.name}-{at}") for panel in panels]))
    weighing = [run for run in recording.runs if run.result.uses_assessors and recording.data.assessors is not None]
    # A wide map is about the classifier, and on its few items the labels' accuracy says little.
    overview = [] if plane and plane.wide else _accuracy(recording)
    if overview := [*(trust_panel(recording, run) for run in weighing[:1]), *overview]:
        columns.append(Column(0.8, overview))
    return Player(captions(recording), columns)


def sample_note(recording: Recording) -> str:
    """Returns a sentence on which items are plotted, or "" if all are."""
    plotted, total = len(recording.items), len(recording.data.items)
    if plotted == total:
        return ""
    shown, overturned = recording.overturned[recording.items].sum(), recording.overturned.sum()
    share = f"all {overturned:,}" if shown == overturned else f"{shown:,} of the {overturned:,}"
    return f"A sample of {plotted:,} of {total:,}" + (f", with {share} overturned." if overturned else ".")


def _map(recording: Recording, run: Run, follow: int | None) -> Panel:
    """Returns the panel of all items: a map where there are features, and otherwise a heatmap."""
    plane = recording.plane
    panel = map_panel(recording, run, plane, follow) if plane else heatmap_panel(recording, run, follow)
    return replace(panel, hint=f"{panel.hint} {sample_note(recording)}".strip())


def _accuracy(recording: Recording) -> list[Panel]:
    """Returns the accuracy panel in a list, which is empty without gold."""
    majority = majority_accuracy(recording.data)
    return [accuracy_panel(recording, majority.value, majority.items)] if majority else []


def captions(recording: Recording) -> list[Caption]:
    """Returns a caption for each half-step, the last of which says how the run ended."""
    *before, last = [_caption(recording, step) for step in recording.steps]
    if not before:
        return [
            Caption("No iterations", "Each item's posterior is its share of the votes, so there is nothing to play.")
        ]
    ending = last.text if recording.calibrated else _ending(recording)
    return [*before, Caption(last.title, f"{ending} Press Play to watch.")]


def _caption(recording: Recording, step: Step) -> Caption:
    """Returns the title and sentence that describe one half-step."""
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
    """Returns the sentence on what an M-step estimates in these runs."""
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
    """Returns the sentence on what calibration does to the posteriors."""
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
    """Returns the sentence on whether the runs converged, ran out of iterations or were stopped."""
    results = [run.result for run in recording.runs]
    if any(result.stopped for result in results):
        return "The fit was stopped here."
    if all(result.chosen == "naive" for result in results):
        return "The naive method ends after one M-step, with the posteriors unchanged."
    if all(result.converged for result in results):
        return "Converged: the posteriors have stopped moving."
    return "The iterations ran out while some posteriors were still moving."
