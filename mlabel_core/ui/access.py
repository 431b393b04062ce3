"""Which browser a visit comes from, and the full addresses that are handed to other people."""

import hashlib
import re
from urllib.parse import urlencode

import streamlit as st

from mlabel_core.work.store import new_key

_COOKIE = "mlabel_browser"
_COOKIE_SECONDS = 400 * 24 * 3600


def browser_id() -> str:
    """Returns this browser's id. It is a hash of the browser's secret cookie, so it is safe to store and export."""
    return hashlib.sha256(_secret().encode()).hexdigest()[:24]


def keep_browser() -> None:
    """Sets the cookie that holds this browser's secret, which it sends again after a reload or a restart."""
    cookie = f"{_COOKIE}={_secret()}; path=/; max-age={_COOKIE_SECONDS}; samesite=lax"
    script = f'document.cookie = "{cookie}" + (location.protocol === "https:" ? "; secure" : "")'
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def address(page: str, **parameters: str) -> str:
    """Returns the full address of a page, on the host and under the path at which this visitor found the server."""
    here, shown = (st.context.url or "").rstrip("/"), st.session_state.get("page")
    return f"{here.removesuffix(f'/{shown}')}/{page}?{urlencode(parameters)}"


def _secret() -> str:
    """Returns the secret in this browser's cookie, or a new secret if it sent none."""
    sent = str(st.context.cookies.get(_COOKIE))
    secret: str = st.session_state.setdefault(_COOKIE, sent if re.fullmatch("[0-9a-f]{32}", sent) else new_key())
    return secret
