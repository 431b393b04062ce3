"""What the browser tab does for the server: its history, coming back after a break, and the key of its saved work."""

from datetime import timedelta
from typing import Literal

import streamlit as st

from mlabel_core.ui.access import keep_browser
from mlabel_core.ui.templating import rendered


def prepare_tab() -> None:
    with st.container(key="unseen"):
        st.html(rendered("tab.html"), unsafe_allow_javascript=True)
        keep_browser()
        _run_again_on_reconnecting()


@st.fragment(run_every=timedelta(days=7))
def _run_again_on_reconnecting() -> None:
    """A server that was restarted, or has dropped the visit, knows none of the buttons that are still on screen.

    Streamlit runs the page again on reconnecting only if the page has a timer, so this is one.
    """


def remember_key(action: Literal["keep", "forget", "offer"], key: str = "") -> None:
    """The tab keeps the key of its last saved work until it closes, and can offer a link back to it.

    A reload on a page whose address has no key starts a new visit, of which the server knows nothing.
    """
    st.html(rendered("way_back.html", action=action, key=key), width="content", unsafe_allow_javascript=True)
