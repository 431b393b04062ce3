"""What the browser tab does for the server: its history, coming back after a break, and the key of its saved work."""

from datetime import timedelta
from typing import Literal

import streamlit as st

from mlabel_core.ui.access import keep_browser
from mlabel_core.ui.templating import rendered


def prepare_tab() -> None:
    """Adds the tab's script, its cookie and its timer to the page, out of sight."""
    with st.container(key="unseen"):
        st.html(rendered("tab.html"), unsafe_allow_javascript=True)
        keep_browser()
        _run_again_on_reconnecting()


@st.fragment(run_every=timedelta(days=7))
def _run_again_on_reconnecting() -> None:
    """Does nothing, on a timer, so that the page runs again when it reconnects to a restarted server.

    Streamlit runs the page again on reconnecting only if the page has a timer, so this is one.
    """


def remember_key(action: Literal["keep", "forget", "offer"], key: str = "") -> None:
    """Tells the browser tab to keep or forget the key of its last saved work, or to offer a link back to it.

    A reload on a page whose address has no key starts a new visit, of which the server knows nothing.
    """
    st.html(rendered("way_back.html", action=action, key=key), width="content", unsafe_allow_javascript=True)
