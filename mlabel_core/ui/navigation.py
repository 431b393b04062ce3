"""The list of pages, the one way into them, and what the browser's tab does for every page."""

import hashlib
import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal
from urllib.parse import urlencode

import streamlit as st

from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.url import follow_history
from mlabel_core.ui.widgets import rendered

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
    """Returns the `st.Page` of this name, to give to `st.page_link` or `st.switch_page`."""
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


_COOKIE = "mlabel_browser"
_COOKIE_SECONDS = 400 * 24 * 3600


def prepare_tab() -> None:
    """Adds to the page, out of sight, the tab's script, its timer and the cookie that holds the browser's secret."""
    cookie = f"{_COOKIE}={_secret()}; path=/; max-age={_COOKIE_SECONDS}; samesite=lax"
    script = f'document.cookie = "{cookie}" + (location.protocol === "https:" ? "; secure" : "")'
    with st.container(key="unseen"):
        st.html(rendered("tab.html"), unsafe_allow_javascript=True)
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
        _run_again_on_reconnecting()


@st.fragment(run_every="7D")
def _run_again_on_reconnecting() -> None:
    """Does nothing, on a timer, so that the page runs again when it reconnects to a restarted server.

    Streamlit runs the page again on reconnecting only if the page has a timer, so this is one.
    """


def remember_key(action: Literal["keep", "forget", "offer"], key: str = "") -> None:
    """Tells the browser tab to keep or forget the key of its last saved work, or to offer a link back to it.

    A reload on a page whose address has no key starts a new visit, of which the server knows nothing.
    """
    st.html(rendered("way_back.html", action=action, key=key), width="content", unsafe_allow_javascript=True)


def browser_id() -> str:
    """Returns this browser's id. It is a hash of the browser's secret cookie, so it is safe to store and export."""
    return hashlib.sha256(_secret().encode()).hexdigest()[:24]


def address(page: str, **parameters: str) -> str:
    """Returns the full address of a page, on the host and under the path at which this visitor found the server."""
    here, shown = (st.context.url or "").rstrip("/"), st.session_state.get("page")
    return f"{here.removesuffix(f'/{shown}')}/{page}?{urlencode(parameters)}"


def _secret() -> str:
    """Returns the secret in this browser's cookie, or a new secret if it sent none."""
    sent = str(st.context.cookies.get(_COOKIE))
    offered = sent if re.fullmatch("[0-9a-f]{32}", sent) else secrets.token_hex(16)
    return str(st.session_state.setdefault(_COOKIE, offered))
