"""The panels about the followed item: its arithmetic, and the evidence that pushed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlabel_core.charts.ledger import ledger_axis, ledger_traces
from mlabel_core.charts.playback.items import class_names
from mlabel_core.charts.playback.recording import Recording, Run, Step
from mlabel_core.charts.player.panel import INK, Panel, Track, axis, hidden_axis, look_of, scatter
from mlabel_core.charts.theme import MUTED, plain, translucent
from mlabel_core.inference.explain import ledger
from mlabel_core.support.arrays import Floats

MOST_CLASSES = 4


@dataclass(frozen=True)
class Working:
    """`columns` holds what is known so far, by heading. After an M-step the posterior is stale until the E-step."""

    columns: dict[str, Floats]
    is_stale: bool

    def value(self, heading: str, position: int) -> float | None:
        """Returns one class's number under a heading, or None if that column is not yet known."""
        return float(self.columns[heading][position]) if heading in self.columns else None


def working(run: Run, step: Step, item: int) -> Working:
    """Returns one item's prior, prediction, product and posterior, as far as they are known at this step."""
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
    """Returns the classes that matter most to this item at any time, its label among them, in this order."""
    reach = run.posteriors(np.array([item]))[:, 0].max(axis=0) + 1e-3 * run.iterations[-1].prediction[item]
    reach[run.result.label_positions[item]] = np.inf
    chosen = set(np.argsort(-reach, kind="stable")[: MOST_CLASSES + (len(reach) == MOST_CLASSES + 1)].tolist())
    return [position for position in order if position in chosen]


_LONGEST_NAME = 12
_BAR_SHARE = 0.76
_LEDGER_MOVES = ("x", "y", "base", "text", "customdata", "marker.color", "marker.symbol")


def table_panel(recording: Recording, run: Run, item: int, classes: list[int]) -> Panel:
    """Returns the panel that shows an item's prior × prediction = posterior for these classes."""
    data, workings = recording.data, [working(run, step, item) for step in recording.steps]
    headings, signs, hint = _columns(run)
    look = look_of(run.result)
    names = [look.names(_LONGEST_NAME)[position] for position in classes]
    indent = 0.05 + 0.016 * min(max(map(len, names)), _LONGEST_NAME)
    width = (1 - indent) / len(headings)
    centres = [indent + width * (column + 0.5) for column in range(len(headings))]
    rows, colours = range(1, len(classes) + 1), look.colours

    def text(x: list[float], y: list[int], **attributes: Any) -> dict[str, Any]:
        return scatter("text", x=x, y=y, cliponaxis=False, **attributes)

    def cells(state: Working) -> list[list[float | None]]:
        return [[state.value(heading, position) for heading in headings] for position in classes]

    def bar(values: list[float | None]) -> list[float | None]:
        starts = [centre - width * _BAR_SHARE / 2 for centre in centres]
        ends = [start + width * _BAR_SHARE * (value or 0) for start, value in zip(starts, values, strict=True)]
        return [x for start, end in zip(starts, ends, strict=True) for x in (round(start, 3), round(end, 3), None)]

    tables = [cells(state) for state in workings]
    tracks = [
        Track(
            scatter(
                "lines", y=[row] * 3 * len(headings), line={"color": translucent(colours[position], 0.4), "width": 18}
            ),
            {"x": [bar(table[row - 1]) for table in tables]},
        )
        for row, position in zip(rows, classes, strict=True)
    ]
    swatches = {"color": [colours[at] for at in classes], "symbol": [look.symbols[at] for at in classes], "size": 9}
    whole_names = [plain(data.classes[position]) for position in classes]
    between = [centre + width / 2 for centre in centres[:-1]]
    tracks += [
        Track(
            scatter(
                "markers+text",
                x=[0.005] * len(rows),
                y=[*rows],
                marker=swatches,
                cliponaxis=False,
                hovertext=whole_names,
                hovertemplate="%{hovertext}<extra></extra>",
            )
            | {"text": names, "textposition": "middle right"}
        ),
        Track(text(centres, [0] * len(centres), text=headings, textfont={"weight": 600})),
        Track(text(between * len(rows), [row for row in rows for _ in between], text=signs * len(rows))),
        Track(
            text(centres * len(rows), [row for row in rows for _ in centres]),
            {
                "text": [[_spelled(value) for values in table for value in values] for table in tables],
                "textfont.color": [
                    [MUTED if state.is_stale and heading == "posterior" else INK for heading in headings] * len(rows)
                    for state in workings
                ],
            },
        ),
    ]
    return Panel(
        name="table",
        title="Its arithmetic" + (f", top {len(classes)} classes" if len(classes) < len(data.classes) else ""),
        hint=hint,
        tracks=tracks,
        xaxis=hidden_axis(-0.01, 1),
        yaxis=hidden_axis(max(len(classes), 3) + 0.6, -0.5),
        stacked_height=50 + 26 * max(len(classes), 3),
    )


def ledger_panel(recording: Recording, run: Run, item: int) -> Panel:
    """Returns the panel that shows how each vote and the features push an item's odds."""
    result, data = run.result, recording.data
    final = ledger(result, item)
    by_model = [
        ledger(result, item, iteration=state, favoured=final.favoured, rival=final.rival).lines
        for state in run.iterations
    ]
    ledgers = [*by_model, final.lines]
    colours, names = look_of(result).colours, class_names(data, 14)
    sides = {"favoured": names[final.favoured], "rival": names[final.rival]}
    pair = (colours[final.favoured], colours[final.rival])
    drawn = [[trace.to_plotly_json() for trace in ledger_traces(lines, colours=pair, **sides)] for lines in ledgers]
    # The ledger adds up to the posterior, so it changes when that does.
    by_step = [drawn[step.stage] for step in recording.steps]
    tracks = [
        Track(
            # Without a size of its own, the text grows with the player.
            {name: value for name, value in trace.items() if name != "textfont"},
            {
                path: [_at(traces[at], path) for traces in by_step]
                for path in _LEDGER_MOVES
                if _at(trace, path) is not None
            },
        )
        for at, trace in enumerate(drawn[-1])
    ]
    n_rows = max(len(traces[0]["y"]) for traces in drawn)
    crowded = {"size": 9} if n_rows >= 10 else {}
    # In a narrow panel the figures need more room, and a second tick would collide with the first.
    low, high = ledger_axis(ledgers, **sides)["range"]
    high += 0.15 * (high - low)
    favoured, rival = (class_names(data, 20)[position] for position in (final.favoured, final.rival))
    return Panel(
        name="ledger",
        title="What pushed it",
        hint=f"Odds of {favoured} against {rival}.",
        tracks=tracks,
        xaxis=axis("Odds", range=[low, high], tickvals=[0], ticktext=["1 : 1"], zeroline=True, zerolinecolor=MUTED),
        # Calibration adds a row, for which an axis that had fitted itself to an earlier step has no room.
        yaxis=axis(type="category", range=[-0.5, n_rows - 0.5], showgrid=False, dtick=1, tickfont=crowded),
        share=1.6,
        stacked_height=60 + 22 * n_rows,
        motion="redraw",
    )


def _columns(run: Run) -> tuple[list[str], list[str], str]:
    """Returns the arithmetic table's headings, the signs between them, and its hint."""
    result = run.result
    rescaled = "The product is rescaled to sum to 1." if result.uses_features else "The prediction is the class shares."
    if result.chosen == "majority":
        columns, signs, hint = ["prior", "posterior"], ["="], "The votes alone decide."
    elif result.chosen == "naive":
        columns, signs, hint = ["prior", "prediction", "posterior"], ["", ""], "With no E-step, the prior stands."
    elif result.calibration:
        columns, signs, hint = ["prior", "prediction", "posterior"], ["×", "∝"], rescaled
    else:
        columns, signs, hint = ["prior", "prediction", "product", "posterior"], ["×", "=", "→"], rescaled
    return ([*columns, "calibrated"], [*signs, "→"], hint) if result.calibration else (columns, signs, hint)


def _spelled(value: float | None) -> str:
    """Returns a probability as a cell of the arithmetic table, or a dash for None."""
    if value is None:
        return "–"
    if value in (0, 1):
        return f"{value:.0f}"
    return "&lt;0.001" if value < 0.0005 else f"{value:.3f}" if value < 0.095 else f"{value:.2f}"


def _at(trace: dict[str, Any], path: str) -> Any:
    """Returns the attribute of a trace at a dotted path, such as "marker.color", as plain lists."""
    head, _, rest = path.partition(".")
    value = trace.get(head)
    return _at(value, rest) if rest and value else np.asarray(value).tolist()
