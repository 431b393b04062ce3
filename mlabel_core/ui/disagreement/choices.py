"""What the visitor has chosen on the page, and the small widgets with which they choose."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.support.wording import told_apart
from mlabel_core.ui import url
from mlabel_core.ui.scale import saving_widget
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import chart, rendered

VIEWS = {"overall": "Overall", "classes": "Classes", "assessors": "Assessors", "items": "Items"}
# The columns of the pages' tables that hold users' names.
_NAMES = "Item|Label|Gold|Class|Confused with|Assessor|Part|Question|Judge|Person|People say|Judge says"
# For a row of buttons, of which one is always chosen.
ONE_OF: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
_VIEWS_OF_SEVERAL = {"questions": "All questions", **VIEWS}

_view = url.choice("disagreement", "view", VIEWS, "overall")
_view_of_several = url.choice("reliability", "view", _VIEWS_OF_SEVERAL, "questions")


def picks() -> dict[str, Any]:
    """Returns the mutable dict of what the visitor has chosen in this page's widgets, by widget key. The choices name
    classes and assessors, so the dict starts empty for new data.
    """
    return remembered("disagreement-picks", current_project().as_read, dict)


def short_names(names: Sequence[Any]) -> Callable[[Any], str]:
    """Returns a function that shortens any of these names for a menu, and still tells them apart."""
    return dict(zip(names, told_apart(names, 32), strict=True)).__getitem__


def show_table(table: pd.DataFrame, *, most_rows: int | None = None, **options: Any) -> None:
    """Draws a table whose long names are shortened so that they stay distinct. It scrolls past `most_rows`."""
    short = {name: told_apart(table[name], 28) for name in _NAMES.split("|") if name in table}
    if most_rows:
        options["height"] = options.get("row_height", 35) * min(len(table), most_rows) + 38
    st.dataframe(table.assign(**short), hide_index=True, placeholder="", **options)


def chart_beside_table(figure: go.Figure, table: pd.DataFrame, alt: str) -> None:
    """Draws a chart, which `alt` describes to a screen reader, and to its right the table of its figures."""
    left, right = st.columns(2, gap="large")
    with left:
        chart(figure, alt=alt)
    with right:
        show_table(table)


def view() -> url.Parameter[str]:
    """Returns the `url.Parameter` that holds which view of the page is shown. Its default is "overall", or "questions",
    the table of all questions, if there are several.
    """
    return _view_of_several if current_project().has_several else _view


def choose_view() -> str:
    """Draws the switch between the page's views, and returns the chosen one: "overall", "classes", "assessors", "items"
    or, with several questions, "questions".
    """
    return view_switch(_VIEWS_OF_SEVERAL if current_project().has_several else VIEWS, view())


def view_switch(views: Mapping[str, str], parameter: url.Parameter[str]) -> str:
    """Draws a page-wide row of buttons, one for each title in the dict `views`, and returns the chosen title's key."""
    options = {"format_func": views.__getitem__, **ONE_OF, **parameter.widget()}
    return str(st.segmented_control("View", views, width="stretch", **options))


def picked(key: str, options: Sequence[Any], default: Any) -> dict[str, Any]:
    """Returns a dict with the keyword arguments of a one-of-many widget whose choice outlasts a change of view."""
    value = picks()[key] if picks().get(key) in options else default
    return {"options": options, **url.tied(key, value, partial(pick, key))}


def pick(key: str, value: object) -> None:
    """Stores what the visitor has picked for the widget with this key."""
    picks()[key] = value


def clickable_chart(figure: go.Figure, name: str, on_click: Callable[..., None]) -> None:
    """Draws a chart, in which a click on a point calls `on_click` with the point's `customdata`."""
    chart(figure, **clicks(name, on_click, "points"))


def clicks(name: str, on_click: Callable[..., None], mode: str = "single-cell") -> dict[str, Any]:
    """Returns a dict of the keyword arguments that make a click in a table or chart call `on_click`.

    A table gives the row's number, and a chart the point's `customdata`. A new key then clears the selection.
    """
    counts = picks()
    counter = f"{name}-clicks"
    key = f"{name}-{counts.setdefault(counter, 0)}"

    def selected() -> None:
        """Counts the click, and passes on what was clicked."""
        counts[counter] += 1
        selection = st.session_state[key].selection
        if cells := selection.get("cells"):
            on_click(cells[0][0])
        elif (points := selection.get("points")) and (data := points[0].get("customdata")):
            on_click(*(data.values() if isinstance(data, dict) else data))

    return {"key": key, "on_select": selected, "selection_mode": mode}


def reveal(key: str) -> None:
    """Asks for the container with this key to be scrolled into sight when the page is next drawn."""
    st.session_state["disagreement-reveal"] = key


def scroll_if_asked() -> None:
    """Scrolls to the container that `reveal` asked for, if any."""
    if key := st.session_state.pop("disagreement-reveal", None):
        count = picks()["scrolls"] = picks().get("scrolls", 0) + 1
        st.html(rendered("disagreement/scroll.html", key=key, count=count), unsafe_allow_javascript=True)


def choose_split(columns: list[str], chosen: str | None) -> None:
    """Draws the menu of columns to split by. Disagreement, Judges and the report share the choice."""
    titles = dict(zip(["", *columns], ["No split", *told_apart(columns, 32)], strict=True))
    st.selectbox("Split by", titles, format_func=titles.__getitem__, width=300, **saving_widget("split", chosen or ""))


def switch(key: str, titles: Mapping[str, str], control: Callable[..., Any] = st.segmented_control) -> str:
    """Draws a row of buttons, one for each value in the dict `titles`, and returns the chosen title's key. That is the
    first key until the visitor picks.
    """
    options = picked(key, [*titles], next(iter(titles)))
    return str(control("Show", format_func=titles.__getitem__, wrap=True, **ONE_OF, **options))


def section(place: DeltaGenerator, title: str, caption: str = "") -> DeltaGenerator:
    """Draws a heading and any caption in a Streamlit container, and returns that container for a `with` to fill."""
    place.subheader(title)
    if caption:
        place.caption(caption)
    return place
