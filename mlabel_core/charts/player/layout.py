"""Which panels a fit's player has, where they stand, and the caption of each half-step."""

from dataclasses import replace
from functools import partial

import numpy as np

from mlabel_core.analysis.outcome.items import class_names, scale_in, story, tally, telling_item
from mlabel_core.analysis.outcome.summary import majority_accuracy
from mlabel_core.charts.player.followed import ledger_panel, likeliest_classes, scale_panel, table_panel
from mlabel_core.charts.player.maps import heatmap_panel, map_panel, shading_hint, triangle_panel
from mlabel_core.charts.player.panel import Caption, Column, Panel, Player
from mlabel_core.charts.player.recording import Recording, Run, Step
from mlabel_core.charts.player.timelines import accuracy_panel, classes_panel, labels_panel, means_panel, trust_panel
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.data.picture import thumbnail
from mlabel_core.support.wording import counted, told_apart

_PICTURE_SIDE = 256


def player_json(recording: Recording, follow: int | None = None, triangle: bool = False) -> str:
    """Returns the JSON text from which the page animates one fit, or several side by side. `recording` caches the
    latest text.

    `follow` is the position of the item to show in detail, by default the one that `telling_item` picks. `triangle`
    applies to three classes.
    """
    item = telling_item(recording.runs[0].result) if follow is None else follow
    triangle = triangle and len(recording.data.classes) == 3
    build = partial(side_by_side, recording) if len(recording.runs) > 1 else partial(full_player, recording, item)
    return recording.memo.get("json", (item, triangle), lambda: build(triangle=triangle).to_json(recording.name))


def full_player(recording: Recording, follow: int, *, triangle: bool = False) -> Player:
    """Returns a `Player`, the animated charts and captions of one fit: all items by posterior, lines against the
    iteration, and the item `follow` in detail.
    """
    data, run = recording.data, recording.runs[0]
    scale = scale_in(run.result)
    classes = likeliest_classes(run, follow)
    items = items_panel(recording, run, follow)
    table = table_panel(run, follow, classes)
    name = told_apart(data.items[np.append(run.items, follow)], 32)[-1]
    votes = f"Votes: {tally(data, follow)}."
    votes += "" if data.gold[follow] == UNKNOWN else f" Gold: {class_names(data, 20)[data.gold[follow]]}."
    votes += " Pinned to a trusted class." if data.pinned[follow] else ""
    picture = thumbnail(data.pictures.get(data.items[follow]), _PICTURE_SIDE) if data.pictures else None

    def headed(first: Panel, *others: Panel) -> list[Panel]:
        """Returns these panels, with the followed item's name, votes and picture heading the first."""
        return [replace(first, title=f"Following {name}", hint=votes, picture=picture), *others]

    rated = [scale_panel(run, scale, follow)] if scale else []
    if len(run.stages) == 1:
        # Without iterations there is nothing to plot against them.
        columns = [Column(1.3, [items]), Column(0.8, headed(*rated, table))]
    elif scale:
        overview = [means_panel(run, scale, follow), *_accuracy(recording)]
        columns = [Column(1.3, [items]), Column(0.8, overview), Column(1.2, headed(*rated, table))]
    else:
        overview = [labels_panel(run, follow), *_accuracy(recording)]
        overview = [replace(triangle_panel(run, follow), share=1.7), overview[-1]] if triangle else overview
        followed = headed(classes_panel(run, follow, classes), replace(table, share=0.85))
        columns = [Column(1.3, [items]), Column(0.9, overview), Column(1, followed)]
        # No vote pushed a pinned item.
        if run.result.uses_assessors and len(data.classes) > 1 and not data.pinned[follow]:
            pushes = Column(0.98, [ledger_panel(run, follow)])
            columns = [Column(1.15, [items]), Column(0.8, overview), Column(1.12, followed), pushes]
    return Player(_captions(recording), columns, Caption(name, story(run.result, follow)))


def side_by_side(recording: Recording, *, triangle: bool = False) -> Player:
    """Returns a `Player`, the animated charts and captions of several fits of the same data. Each fit has a column, and
    a last one may show the assessors' estimated accuracies and the fits' accuracy on gold.
    """
    plane = recording.plane
    columns = []
    is_wide = plane is not None and plane.wide
    hint = shading_hint(plane) if plane and is_wide else _sample_note(recording)
    for at, run in enumerate(recording.runs):
        kind = ", point estimate (MAP)" if is_wide and run.result.settings.classifier == "maxent" else ""
        panels = [replace(items_panel(recording, run, None), title=run.title + kind, hint=hint, share=1.3)]
        panels += [triangle_panel(run, None)] if triangle else []
        columns.append(Column(1, [replace(panel, name=f"{panel.name}-{at}") for panel in panels]))
    weighing = [run for run in recording.runs if run.result.uses_assessors]
    overview = [trust_panel(weighing[0])] if weighing and recording.data.assessors is not None else []
    # A wide map is about the classifier, and on its few items the labels' accuracy says little.
    overview += [] if is_wide else _accuracy(recording)
    return Player(_captions(recording), [*columns, Column(0.8, overview)] if overview else columns)


def _sample_note(recording: Recording) -> str:
    """Returns a sentence on which items are plotted, or "" if all are."""
    plotted, total = len(recording.items), len(recording.data.items)
    if plotted == total:
        return ""
    shown, overturned = recording.overturned[recording.items].sum(), recording.overturned.sum()
    share = f"all {overturned:,}" if shown == overturned else f"{shown:,} of the {overturned:,}"
    return f"A sample of {plotted:,} of {total:,}" + (f", with {share} overturned." if overturned else ".")


def items_panel(recording: Recording, run: Run, follow: int | None) -> Panel:
    """Returns a `Panel` (an animated chart) of a fit's items, coloured by posterior: a scatter plot if they have
    features, and else a heatmap.
    """
    panel = map_panel(run, run.plane, follow) if run.plane else heatmap_panel(run, follow)
    return replace(panel, hint=f"{panel.hint} {_sample_note(recording)}".strip())


def _accuracy(recording: Recording) -> list[Panel]:
    """Returns a list of one `Panel`, the animated chart of each fit's accuracy, or an empty list without gold."""
    majority = majority_accuracy(recording.data)
    return [accuracy_panel(recording.runs, majority)] if majority else []


def _captions(recording: Recording) -> list[Caption]:
    """Returns a list with a `Caption` (a title and text) for each step of the animation. The last says how the fits
    ended.
    """
    if len(recording.clock.steps) == 1:
        text = "Each item's posterior is its share of the votes, so there is nothing to play."
        return [Caption("No iterations", text)]
    *before, last = [_caption(recording, step) for step in recording.clock.steps]
    results = [run.result for run in recording.runs]
    if recording.clock.calibrated:
        ending = last.text
    elif any(result.stopped for result in results):
        ending = "The fit was stopped here."
    elif all(result.chosen == "naive" for result in results):
        ending = "The naive method ends after one M-step, with the posteriors unchanged."
    elif all(result.converged for result in results):
        ending = "Converged: the posteriors have stopped moving."
    else:
        ending = "The iterations ran out while some posteriors were still moving."
    return [*before, Caption(last.title, f"{ending} Press Play to watch.")]


def _caption(recording: Recording, step: Step) -> Caption:
    """Returns a `Caption`, whose title and text describe one step: the start, an M-step, an E-step or calibration."""
    runs = recording.runs
    title = recording.clock.title(step)
    methods = {run.result.chosen for run in runs}
    if step.phase == "start":
        source = "equal over the classes that got a vote" if methods <= {"naive", "em"} else "made from its votes alone"
        return Caption(title, f"Each item's posterior begins as its prior π, {source}.")
    if step.phase == "calibration":
        return Caption(title, _calibration(runs[0]))
    if step.phase == "m":
        return Caption(title, _m_step(runs))
    before, now = recording.clock.numbers[step.model - 1 : step.model + 1]
    if methods == {"naive"}:
        return Caption(f"Iteration {now}", "The naive method has no E-step: the posteriors stay where they began.")
    text = "The posteriors move to prior × prediction, rescaled."
    if len(runs) > 1:
        return Caption(title, text)
    changed = runs[0].relabelled[step.stage]
    if now - before > 1:
        return Caption(title, f"{text} {counted(changed, 'label')} changed since iteration {before}.")
    changes = counted(changed, "label changes", "labels change") if changed else "No label changes"
    return Caption(title, f"{text} {changes}.")


def _m_step(runs: list[Run]) -> str:
    """Returns the sentence on what an M-step estimates in these fits."""
    results = [run.result for run in runs]
    is_anonymous = runs[0].data.assessors is None
    assessors = all(result.uses_assessors for result in results)
    mistakes = "the votes' mistakes" if is_anonymous else "each assessor's mistakes"
    if all(result.chosen == "auto" for result in results):
        mistakes = "the ratings' noise" if is_anonymous else "each assessor's leniency and noise"
    if not any(result.uses_features for result in results):
        learned = f"{mistakes} and the class shares" if assessors else "the class shares"
        return f"{learned.capitalize()} are estimated again from the posteriors."
    effect = "The boundary moves" if any(any(run.regions) for run in runs) else "The predictions move"
    if assessors and all(result.method == "auto" for result in results):
        return f"{effect}, and so do the estimates of {mistakes}. No item is predicted from its own votes."
    learned = f"the classifier and {mistakes} are" if assessors else "the classifier is"
    return f"{effect}: {learned} fitted to the posteriors as they stand."


def _calibration(run: Run) -> str:
    """Returns the sentences on whether calibration sharpens or softens the posteriors, and changes any label."""
    before, after = (stage.max(axis=1).mean() for stage in run.stages[-2:])
    changed = run.relabelled[-1]
    effect = "Averaging over simpler models of the assessors tips some labels." if changed else "No label changes."
    if abs(after - before) <= 0.001:
        return f"Calibration leaves these posteriors nearly as sure as they are. {effect}"
    if after > before:
        return f"EM is too cautious here, so this last step sharpens the posteriors. {effect}"
    return f"EM tends to be too sure, so this last step softens the posteriors. {effect}"
