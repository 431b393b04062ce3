"""The player on a page. Its script plays the recorded steps in the browser, so nothing flickers."""

from collections.abc import Callable, Sequence
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from mlabel_core.charts.player.layout import player_json
from mlabel_core.charts.player.panel import ASSETS
from mlabel_core.charts.player.recording import Recording
from mlabel_core.inference.result import Result
from mlabel_core.ui.shared_samples import is_shared, shared_recording
from mlabel_core.ui.state import remembered

# Not isolated, since plotly keeps its style sheet in the document's head.
_component = st.components.v2.component("mlabel_player", isolate_styles=False, **ASSETS)


def show_player(
    results: Sequence[Result],
    *,
    key: str,
    triangle: bool = False,
    wide: bool = False,
    follow: int | None = None,
    on_pick: Callable[[int], None] = lambda _: None,
    has_plotly: bool = False,
) -> None:
    """Draws the player. One result gives the full player, and several on the same data play side by side.

    `triangle` applies to three classes, and a `wide` map reaches far beyond the items.

    A click on an item follows it, unless the page takes charge of that by passing the item's position as
    `follow` and hearing of clicks through `on_pick`.
    """
    fits = tuple(results)
    record = shared_recording if is_shared(fits[0].data) else partial(Recording, wide=wide)
    recording = remembered(f"{key}/recording", (fits, wide), lambda: record(fits))
    clicked: dict[str, int] = remembered(f"{key}/clicked", recording.data, dict)
    item = clicked.get("item") if follow is None else follow

    def pick() -> None:
        """Follows the item that the visitor has clicked."""
        position = st.session_state[key].picked
        if position in range(len(recording.data.items)):
            clicked["item"] = position
            on_pick(position)

    spec = remembered(f"{key}/json", (recording, item, triangle), lambda: player_json(recording, item, triangle))
    play(spec, key=key, on_pick=pick, has_plotly=has_plotly)


def play(spec: str, *, key: str, on_pick: Callable[[], None] = lambda: None, has_plotly: bool = False) -> None:
    """Draws the player's component, for the JSON text of a Player."""
    _component(key=key, data={"player": spec}, on_picked_change=on_pick)
    if not has_plotly:
        load_plotly(key)


def load_plotly(key: str) -> None:
    """Draws a hidden chart, since the player's script needs plotly and Streamlit fetches that only for a chart.

    A page that calls it before a fit has the two overlap, and then passes `has_plotly` to `show_player`.
    """
    nothing = go.Figure(layout={"template": {}, "xaxis": {"visible": False}, "yaxis": {"visible": False}})
    # Flat, so that it takes no room even before the style sheet that hides it has arrived.
    with st.container(key=f"plotly-loader-{key}", height=1, border=False):
        st.plotly_chart(nothing, key=f"{key}-loader", theme=None, config={"staticPlot": True})
