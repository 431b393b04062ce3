"""Which panels a player has, and where they stand."""

from dataclasses import replace

import numpy as np

from mlabel_core.charts.playback.followed import likeliest_classes
from mlabel_core.charts.playback.items import class_names, item_names, tally
from mlabel_core.charts.playback.rated import scale_in
from mlabel_core.charts.playback.recording import Recording, Run, run_title
from mlabel_core.charts.playback.story import story
from mlabel_core.charts.playback.summary import majority_accuracy
from mlabel_core.charts.player.captions import captions
from mlabel_core.charts.player.classes import look_of
from mlabel_core.charts.player.followed import ledger_panel, table_panel
from mlabel_core.charts.player.heatmap import heatmap_panel
from mlabel_core.charts.player.panel import Caption, Column, Panel, Player
from mlabel_core.charts.player.points import map_panel, shading_hint, triangle_panel
from mlabel_core.charts.player.scale import scale_panel
from mlabel_core.charts.player.timelines import accuracy_panel, classes_panel, labels_panel, means_panel
from mlabel_core.charts.player.trust import trust_panel
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.reading.pictures.thumbnails import thumbnail

_PICTURE_SIDE = 256


def full_player(recording: Recording, follow: int, *, triangle: bool = False) -> Player:
    """One run: the map, the lines against iteration and the followed item."""
    data, run = recording.data, recording.runs[0]
    classes = likeliest_classes(run, follow, look_of(run.result).order)
    gold = "" if data.gold[follow] == UNKNOWN else f" Gold: {class_names(data, 20)[data.gold[follow]]}."
    name = item_names(data, np.append(recording.items, follow), 32)[-1]
    title, why = f"Following {name}", Caption(name, story(run.result, follow))
    hint = f"Votes: {tally(data, follow)}.{gold}" + " Pinned to a trusted class." * bool(data.pinned[follow])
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
    """Several runs on the same data, a column each, then whom they trust and their accuracies."""
    columns, plane = [], recording.plane
    hint = shading_hint(plane) if plane and plane.wide else sample_note(recording)
    for at, run in enumerate(recording.runs):
        is_point_estimate = plane and plane.wide and run.result.settings.classifier == "maxent"
        title = run_title(run.result.settings) + ", point estimate (MAP)" * bool(is_point_estimate)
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
    """Says which items are plotted, unless all are."""
    plotted, total = len(recording.items), len(recording.data.items)
    if plotted == total:
        return ""
    shown, overturned = recording.overturned[recording.items].sum(), recording.overturned.sum()
    share = f"all {overturned:,}" if shown == overturned else f"{shown:,} of the {overturned:,}"
    return f"A sample of {plotted:,} of {total:,}" + (f", with {share} overturned." if overturned else ".")


def _map(recording: Recording, run: Run, follow: int | None) -> Panel:
    plane = recording.plane
    panel = map_panel(recording, run, plane, follow) if plane else heatmap_panel(recording, run, follow)
    return replace(panel, hint=f"{panel.hint} {sample_note(recording)}".strip())


def _accuracy(recording: Recording) -> list[Panel]:
    majority = majority_accuracy(recording.data)
    return [accuracy_panel(recording, majority.value, majority.items)] if majority else []
