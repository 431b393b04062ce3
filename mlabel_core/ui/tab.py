"""What the browser does for the server: its id, its history, coming back after a break, and the key of its work."""

import hashlib
import re
import secrets
from typing import Literal
from urllib.parse import urlencode

import streamlit as st

from mlabel_core.ui.templating import rendered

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
