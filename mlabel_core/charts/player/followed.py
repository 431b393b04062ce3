"""The panels about the followed item: its arithmetic, the evidence that pushed it, and its place on a scale."""

import numpy as np

from mlabel_core.analysis.outcome.items import class_names, has_fine_scale, item_ratings, item_score
from mlabel_core.charts.ledger import ledger_axis, ledger_traces
from mlabel_core.charts.player.panel import Attributes, Panel, Track, axis, hidden_axis, numbers, scatter, strands
from mlabel_core.charts.player.recording import Run, Step
from mlabel_core.charts.theme import INK, MUTED, plain, translucent
from mlabel_core.data.scales import Scale
from mlabel_core.inference.result import ledger
from mlabel_core.support.arrays import Floats

MOST_CLASSES = 4
MOST_RATINGS = 30
# In characters: a name in the table, and all the names along a scale together.
_LONGEST_NAME = 12
_TICK_ROOM = 56
_BAR_SHARE = 0.76
_LEDGER_MOVES = ("x", "y", "base", "text", "customdata", "marker_color", "marker_symbol")


def likeliest_classes(run: Run, item: int) -> list[int]:
    """Returns a list of the positions of the few classes in which an item's posterior gets highest during a fit. The
    item's label is always among them.
    """
    reach = run.posteriors(item).max(axis=0) + 1e-3 * run.iterations[-1].prediction[item]
    reach[run.result.label_positions[item]] = np.inf
    chosen = np.argsort(-reach, kind="stable")[: MOST_CLASSES if len(reach) > MOST_CLASSES + 1 else None]
    return [position for position in run.look.order if position in chosen]


def table_panel(run: Run, item: int, classes: list[int]) -> Panel:
    """Returns a `Panel` (an animated chart) with a table of an item's prior × prediction = posterior, which has a row
    for each of these classes.
    """
    headings, signs, hint = _columns(run)
    names, rows = run.look.names(_LONGEST_NAME, classes), list(range(1, len(classes) + 1))
    colours, symbols = ([each[at] for at in classes] for each in (run.look.colours, run.look.symbols))
    indent = 0.05 + 0.016 * min(max(map(len, names)), _LONGEST_NAME)
    width = (1 - indent) / len(headings)
    centres = indent + width * (np.arange(len(headings)) + 0.5)
    starts = centres - width * _BAR_SHARE / 2
    tables = np.array([_table(run, step, item, headings)[classes] for step in run.clock.steps])

    def text(x: Floats, y: list[int], steps: list[Attributes], **still: object) -> Track:
        """Returns the track of a text at each of these x in each of these rows."""
        return scatter("text", steps, x=x.tolist() * len(y), y=np.repeat(y, len(x)).tolist(), cliponaxis=False, **still)

    tracks = []
    for row, colour in zip(rows, colours, strict=True):
        ends = starts + width * _BAR_SHARE * np.nan_to_num(tables[:, row - 1])
        bars = [{"x": strands([starts, each])} for each in ends]
        line = {"color": translucent(colour, 0.4), "width": 18}
        tracks.append(scatter("lines", bars, y=[row] * 3 * len(starts), line=line))
    cells = []
    for step, table in zip(run.clock.steps, tables, strict=True):
        # After an M-step the posterior is stale until the E-step.
        inks = [MUTED if step.phase == "m" and heading == "posterior" else INK for heading in headings]
        cells.append({"text": [*map(_spelled, table.ravel())], "textfont_color": inks * len(rows)})
    keys: Attributes = {"marker": {"color": colours, "symbol": symbols, "size": 9}, "textposition": "middle right"}
    keys |= {"hovertext": [*map(plain, run.data.classes[classes])], "hovertemplate": "%{hovertext}<extra></extra>"}
    tracks += [
        scatter("markers+text", x=[0.005] * len(rows), y=rows, text=names, cliponaxis=False, **keys),
        text(centres, [0], [], text=headings, textfont_weight=600),
        text(centres[:-1] + width / 2, rows, [], text=signs * len(rows)),
        text(centres, rows, cells),
    ]
    title = "Its arithmetic" + (f", top {len(classes)} classes" if len(classes) < len(run.data.classes) else "")
    depth = max(len(classes), 3)
    xaxis = hidden_axis(-0.01, 1)
    yaxis = hidden_axis(depth + 0.6, -0.5)
    return Panel("table", title, hint, tracks, xaxis, yaxis, stacked_height=50 + 26 * depth)


def _columns(run: Run) -> tuple[list[str], list[str], str]:
    """Returns a triple for the table of an item's prior × prediction = posterior: a list of its headings, a list of the
    signs between them, and the sentence that explains it.
    """
    result = run.result
    hint = "The product is rescaled to sum to 1." if result.uses_features else "The prediction is the class shares."
    if result.chosen == "majority":
        columns, signs, hint = ["prior", "posterior"], ["="], "The votes alone decide."
    elif result.chosen == "naive":
        columns, signs, hint = ["prior", "prediction", "posterior"], ["", ""], "With no E-step, the prior stands."
    elif result.calibration:
        columns = ["prior", "prediction", "posterior"]
        signs = ["×", "∝"]
    else:
        columns = ["prior", "prediction", "product", "posterior"]
        signs = ["×", "=", "→"]
    return ([*columns, "calibrated"], [*signs, "→"], hint) if result.calibration else (columns, signs, hint)


def _table(run: Run, step: Step, item: int, headings: list[str]) -> Floats:
    """Returns an item's prior, prediction, posterior and so on at one step of the animation, as an array of classes ×
    headings with NaN for what is yet to come.
    """
    state = run.iterations[step.model]
    known = {"prior": state.prior[item], "posterior": run.stages[min(step.stage, step.model)][item]}
    if step.phase != "start":
        known["prediction"] = state.prediction[item]
    if step.phase in ("e", "calibration"):
        known["product"] = state.prior[item] * state.prediction[item]
    if step.phase == "calibration":
        known["calibrated"] = run.stages[step.stage][item]
    return np.column_stack([known.get(heading, np.full(len(run.data.classes), np.nan)) for heading in headings])


def _spelled(value: float) -> str:
    """Returns a probability as short text for a table's cell, such as "0.42" or "0.003", or a dash for NaN."""
    if np.isnan(value):
        return "–"
    if value in (0, 1):
        return f"{value:.0f}"
    return "&lt;0.001" if value < 0.0005 else f"{value:.3f}" if value < 0.095 else f"{value:.2f}"


def ledger_panel(run: Run, item: int) -> Panel:
    """Returns a `Panel` (an animated chart) with a waterfall of how each vote and the features push an item's odds of
    one class against another.
    """
    final = ledger(run.result, item)
    ledgers = [*(ledger(run.result, item, iteration=each).lines for each in run.iterations), final.lines]
    favoured, rival = (class_names(run.data, 18)[at] for at in (final.favoured, final.rival))
    colours = run.look.colours[final.favoured], run.look.colours[final.rival]
    drawn = [ledger_traces(lines, favoured=favoured, rival=rival, colours=colours) for lines in ledgers]
    tracks = []
    for stages in zip(*drawn, strict=True):
        moves = [{name: trace[name] for name in _LEDGER_MOVES if name in trace} for trace in stages]
        # The ledger adds up to the posterior, so it changes when that does.
        tracks.append(Track(stages[-1], run.clock.by_stage(moves)))
    n_rows = max(len(traces[0]["y"]) for traces in drawn)
    low, high = ledger_axis(ledgers, favoured=favoured, rival=rival)["range"]
    # In a narrow panel the figures need more room, and a second tick would collide with the first.
    reach = [low, high + 0.15 * (high - low)]
    xaxis = axis("Odds", range=reach, tickvals=[0], ticktext=["1 : 1"], zeroline=True, zerolinecolor=MUTED)
    font = {"size": 9} if n_rows >= 10 else {}
    # Calibration adds a row, for which an axis that had fitted itself to an earlier step has no room.
    yaxis = axis(type="category", range=[-0.5, n_rows - 0.5], showgrid=False, dtick=1, tickfont=font)
    hint = f"Odds of {favoured} against {rival}."
    return Panel("ledger", "What pushed it", hint, tracks, xaxis, yaxis, 60 + 22 * n_rows, motion="redraw", share=1.6)


def scale_panel(run: Run, scale: Scale, item: int) -> Panel:
    """Returns a `Panel` (an animated chart) of one item's posterior as bars along the rating scale, with the item's
    ratings above and its final score beneath.
    """
    look = run.look
    is_fine = has_fine_scale(run.result)
    heights = run.posteriors(item)[:, scale.classes]
    # A fine scale ends far lower than it starts, on its few votes, which are then cut off.
    top = min(1.0, 1.5 * heights[-1].max()) if is_fine else 1.0
    step, span = float(np.median(np.diff(np.unique(scale.values)))), float(np.ptp(scale.values))
    marker = {"color": [look.colours[at] for at in look.scale], "line": {"width": 0}}
    bars = {"type": "bar", "x": scale.values.tolist(), "width": 0.85 * step, "marker": marker, "showlegend": False}
    bars |= {"hovertext": look.names(30, look.scale), "hovertemplate": "%{hovertext}: %{customdata:.1%}<extra></extra>"}
    stages = [{"y": numbers(np.minimum(shares, top), top), "customdata": numbers(shares, 0.5)} for shares in heights]
    tracks = [Track(bars, run.clock.by_stage(stages))]

    def marks(x: Floats, y: Floats, name: str, symbol: str, size: int) -> Track:
        """Returns the track of markers at these places, under this name in the legend."""
        style: Attributes = {"marker_symbol": symbol, "marker_size": size, "marker_color": INK}
        return scatter("markers", x=numbers(x, span), y=numbers(y, top), name=name, **style)

    # The ratings as given and, if the fit learned the leniency, where they count without that.
    ratings = item_ratings(run.result, scale, item).drop(columns="weight").head(MOST_RATINGS).to_numpy().T
    if len(rows := top * np.linspace(1.1, 1.35, ratings.shape[1])):
        tracks.append(marks(ratings[0], rows, "rating", "circle-open", 7))
        if len(ratings) > 1:
            x, y = strands(ratings, span), strands([rows, rows], top)
            tracks.insert(1, scatter("lines", x=x, y=y, line_color=MUTED, line_width=1))
            tracks.append(marks(ratings[1], rows, "less leniency", "circle", 7))
    if (score := item_score(run.result, item)) is not None:
        beneath = np.full(2, -0.1 * top)
        interval = numbers(score[1:], span)
        tracks.append(scatter("lines", x=interval, y=numbers(beneath, top), line_color=INK, line_width=1.5))
        tracks.append(marks(score[:1], beneath[:1], "final score, 95% interval", "diamond", 9))

    reached = np.append(scale.values, ratings)
    margin = max(0.6 * step, 0.03 * span)
    xaxis = axis("Rating", range=[reached.min() - margin, reached.max() + margin], tickangle=0, showgrid=False)
    if not is_fine:
        xaxis |= {"tickvals": bars["x"], "ticktext": look.names(max(_TICK_ROOM // len(look.scale), 4), look.scale)}
    yaxis = axis("Posterior", range=[-0.18 * top, 1.42 * top], tickvals=[0, top / 2, top], tickformat=".0%")
    return Panel("scale", "Posterior over the scale", "", tracks, xaxis, yaxis, 230, motion="redraw", share=1.5)
