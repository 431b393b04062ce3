"""What the visitor has chosen on the page, and the summary that follows from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mlabel_core.analysis.disagreement.coefficients.splits import likely_column
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.data.errors import InputError
from mlabel_core.data.scales import numeric_order
from mlabel_core.support.wording import natural_key
from mlabel_core.ui import url
from mlabel_core.ui.scale import current_level
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.widgets import chart
from mlabel_core.work.project import Project

VIEWS = {"overall": "Overall", "classes": "Classes", "assessors": "Assessors", "items": "Items"}
_VIEWS_OF_SEVERAL = {"questions": "All questions", **VIEWS}

_view = url.choice("disagreement", "view", VIEWS, "overall")
_view_of_several = url.choice("reliability", "view", _VIEWS_OF_SEVERAL, "questions")


@dataclass
class Choices:
    """They name classes, assessors and columns, so other data starts afresh. `picked` is by widget key."""

    picked: dict[str, Any]
    clicks: int = 0


def choices() -> Choices:
    data = current_project().as_read
    return remembered("disagreement-choices", data, lambda: Choices({"split": likely_column(data)}))


def view() -> url.Parameter[str]:
    return _view_of_several if current_project().has_several else _view


def choose_view() -> str:
    views = _VIEWS_OF_SEVERAL if current_project().has_several else VIEWS
    chosen = st.segmented_control(
        "View",
        views,
        format_func=views.__getitem__,
        required=True,
        label_visibility="collapsed",
        width="stretch",
        **view().widget(),
    )
    return str(chosen)


def current_order() -> list[str]:
    """The user's order of the classes or, until they give one, that of the numbers among them."""
    project = current_project()
    if (order := project.present_order) is not None:
        return order
    return remembered("disagreement-order", project.as_read, lambda: numeric_order(project.as_read.classes))


def current_summary() -> tuple[Summary, InputError | None]:
    """At the chosen level if it can be had; otherwise at the nominal one, with the reason where there is one."""
    current_level()
    return _summary_of(current_project())


def current_table() -> Reliability:
    project = current_project()
    summaries = {name: _summary_of(each)[0] for name, each in project.by_question.items()}
    return remembered("disagreement-table", summaries, lambda: Reliability(summaries, project.ticked))


def _summary_of(project: Project) -> tuple[Summary, InputError | None]:
    data, scale, slot = project.undecided, project.scale, f"disagreement/{project.question}"
    nominal = remembered(f"{slot}/nominal", data, lambda: Summary.of(data))
    try:
        return remembered(f"{slot}/scaled", (nominal, scale), lambda: nominal.at_level(*scale)), None
    except InputError as error:
        return nominal, error


def picked(key: str, options: Sequence[Any], default: Any) -> dict[str, Any]:
    """Keyword arguments for a one-of-many widget that outlasts a change of view, and that `pick` can set."""
    values = choices().picked
    st.session_state[key] = values[key] if values.get(key) in options else default
    return {"options": options, "key": key, "on_change": lambda: pick(key, st.session_state[key])}


def pick(key: str, value: object) -> None:
    choices().picked[key] = value


def clickable_chart(figure: go.Figure, name: str, on_click: Callable[..., None]) -> None:
    """Calls `on_click` with the clicked point's `customdata`."""

    def clicked(selection: Any) -> None:
        for point in selection.points[:1]:
            if data := point.get("customdata"):
                on_click(*(data.values() if isinstance(data, dict) else data))

    chart(figure, selection_mode="points", **_forgetful(name, clicked))


def clickable_rows(name: str, on_click: Callable[[int], None]) -> dict[str, Any]:
    """Keyword arguments for `st.dataframe`, so that a click anywhere on a row calls `on_click` with its number."""

    def clicked(selection: Any) -> None:
        for row, _ in selection.cells[:1]:
            on_click(row)

    return {"selection_mode": "single-cell", "hide_index": True, **_forgetful(name, clicked)}


def _forgetful(name: str, on_select: Callable[[Any], None]) -> dict[str, Any]:
    """A click acts once. A new key then clears the selection, so that the same point can be clicked again."""
    counts = choices().picked
    key = f"{name}-{counts.get(f'{name}-clicks', 0)}"

    def selected() -> None:
        counts[f"{name}-clicks"] = counts.get(f"{name}-clicks", 0) + 1
        on_select(st.session_state[key].selection)

    return {"key": key, "on_select": selected}


def reveal(key: str) -> None:
    """Asks for the container with this key to be scrolled into sight when the page is next drawn."""
    st.session_state["disagreement-reveal"] = key


def scroll_if_asked() -> None:
    if key := st.session_state.pop("disagreement-reveal", None):
        choices().clicks += 1
        st.html(rendered("disagreement/scroll.html", key=key, count=choices().clicks), unsafe_allow_javascript=True)


def everyone() -> list[str]:
    """Every assessor's name, excluded or not."""
    assessors = current_project().all_data.assessors
    return [] if assessors is None else sorted(map(str, assessors), key=natural_key)
