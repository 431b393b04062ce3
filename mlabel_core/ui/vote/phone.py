"""The page that a vote link opens. Its script, phone.js, draws everything; the server only answers its messages."""

from pathlib import Path

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.ui.state import work_to_vote_on
from mlabel_core.work.store import NoSuchWork
from mlabel_core.work.voting.poll import Poll

_HERE = Path(__file__).parent
_phone = st.components.v2.component(
    "vote_phone", css=(_HERE / "phone.css").read_text("utf-8"), js=(_HERE / "phone.js").read_text("utf-8")
)
# Streamlit sends a component's code with every run, so the one that runs at each tap has next to none.
_wire = st.components.v2.component("vote_wire", js=(_HERE / "wire.js").read_text("utf-8"))


def show_phone(key: str) -> None:
    _phone(key="phone", data={"key": key})
    _answer(key)


@st.fragment
def _answer(key: str) -> None:
    """Answers the browser's latest message. The key is looked up each time, so that revoking it takes effect."""
    message = st.session_state.get("wire", {}).get("message")
    try:
        poll = Poll(work_to_vote_on(key))
        reply = poll.reply(message) if message else {}
    except NoSuchWork:
        reply = {"refusal": "This link is not open for voting. Ask for a new one."}
    except InputError as error:
        reply = {"refusal": str(error)}
    _wire(key="wire", data=reply, on_message_change=lambda: None)
