"""The list of pages, and the one way into them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from mlabel_core.support.paths import APP_ROOT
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


class Activity:
    """The threads that are running a page, and when the last run ended."""

    def __init__(self) -> None:
        self.threads: set[int] = set()
        self.last_run = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Marks this thread as running a page for as long as the context lasts."""
        self.threads.add(threading.get_ident())
        try:
            yield
        finally:
            self.threads.discard(threading.get_ident())
            self.last_run = time.monotonic()

    def is_idle_for(self, seconds: float) -> bool:
        """Returns whether no visitor's page has run in the last `seconds`."""
        return not self.threads and time.monotonic() - self.last_run > seconds


activity = Activity()


def page(name: str) -> st.Page:
    """Returns the page of this name, to give to `st.page_link` or `st.switch_page`."""
    return st.Page(APP_ROOT / "pages" / f"{name}.py", title=TITLES[name], default=name == "convergence")


def current_page() -> str | None:
    """Returns the name of the page being shown, in callbacks and fragments too."""
    name: str | None = st.session_state.get("page")
    return name


@activity.running()
def navigate() -> None:
    """Draws the menu, and runs the page that the address names."""
    chosen = st.navigation([page(name) for name in TITLES], position="top")
    st.set_page_config(page_title=f"{chosen.title} · mlabel", page_icon="🗳️", layout="wide")
    st.html(APP_ROOT / "pages" / "style.css")
    name = chosen.url_path or "convergence"
    follow_history(name, is_new_page=name != current_page())
    st.session_state["page"] = name
    prepare_tab()
    chosen.run()


def enter() -> None:
    """Runs the navigation if it was skipped, as it is when a cold server runs a linked page directly.

    Every page calls this first.
    """
    if threading.get_ident() not in activity.threads:
        navigate()
        st.stop()
