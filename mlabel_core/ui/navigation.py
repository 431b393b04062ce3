"""The list of pages, and the one way into them."""

from contextvars import ContextVar

import streamlit as st

from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.housekeeping import keeping_house
from mlabel_core.ui.tab import prepare_tab
from mlabel_core.ui.url import follow_history

# A page's address is its file's name, except for the first, which is at the root.
TITLES = {
    "convergence": "EM, live",
    "data": "Data",
    "disagreement": "Disagreement",
    "judges": "Judges",
    "review": "Review",
    "vote": "Vote",
    "paper": "The paper",
    "bayes": "Bayes lesson",
}

_navigating = ContextVar("navigating", default=False)


def page(name: str) -> st.Page:
    """The page to give to `st.page_link` or `st.switch_page`."""
    return st.Page(APP_ROOT / "pages" / f"{name}.py", title=TITLES[name], default=name == "convergence")


def current_page() -> str | None:
    """The name of the page being shown, in callbacks and fragments too."""
    name: str | None = st.session_state.get("page")
    return name


@keeping_house()
def navigate() -> None:
    # A voter's link, the only one with a `key`, leads to no other page.
    chosen = st.navigation([page(name) for name in TITLES], position="hidden" if "key" in st.query_params else "top")
    st.set_page_config(page_title=f"{chosen.title} · mlabel", page_icon="🗳️", layout="wide")
    st.html(APP_ROOT / "pages" / "style.css")
    name = chosen.url_path or "convergence"
    follow_history(name, is_new_page=name != current_page())
    st.session_state["page"] = name
    prepare_tab()
    token = _navigating.set(True)
    try:
        chosen.run()
    finally:
        _navigating.reset(token)


def enter() -> None:
    """Every page calls this first: on a cold server Streamlit runs a linked page directly, skipping app.py."""
    if not _navigating.get():
        navigate()
        st.stop()
