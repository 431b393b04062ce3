"""The row of buttons that share the work, download it, add a batch of votes to it or delete it."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.support.wording import counted
from mlabel_core.ui.navigation import address
from mlabel_core.ui.state import change_reading, current_access, current_work, delete_work, remembered
from mlabel_core.ui.widgets import literal, show_notes, showing_errors
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import difference, with_batch
from mlabel_core.work.project import Project
from mlabel_core.work.record import SUFFIX, pack, record_of
from mlabel_core.work.work import Access

_MOST_NAME_CHARACTERS = 40
_LINKS = {
    "look": "**To look.** Sees and downloads everything, and changes nothing.",
    "review": "**To review.** Also decides items, under the reviewer's own name.",
    "vote": "**To vote.** Sees only the items, one at a time, and votes on them.",
}


def saved_work_panel() -> None:
    """Draws those of the buttons that the visitor's link allows."""
    access, project = current_access(), current_work().project
    with st.container(horizontal=True, width="content", gap="xsmall", key="review-work"):
        if access.may("edit") and st.button("Share", key="share-work", icon=":material/share:", size="small"):
            _share(access)
        hint = "One file with the data, the settings and every decision. The Data page and the commands open it."
        download("Download work", lambda: pack(record_of(access.latest())), SUFFIX, size="small", help=hint)
        if access.may("edit") and st.button("Add a batch", key="add-batch", icon=":material/add:", size="small"):
            _add_a_batch(project)
        may_delete = access.may("owner") and access.work.needs_saving
        if may_delete and st.button("Delete", key="delete-work", icon=":material/delete:", size="small"):
            _confirm_deletion(project)


def download(label: str, content: Callable[[], bytes], ending: str, **options: Any) -> None:
    """Draws a button that downloads a file named after the work. `content` is called only when it is pressed."""
    name, kind = slug(re.sub(r"\.[A-Za-z]{2,7}$", "", current_work().project.name)) + ending, "application/octet-stream"
    st.download_button(label, content, name, kind, on_click="ignore", icon=":material/download:", **options)


def ask_name() -> None:
    """Asks for the reviewer's name, once a second browser has joined the work."""
    access = current_access()
    if not access.needs_name:
        return
    box, question = st.container(key="releases-focus-name", width=440), "Others work here too. What is your name?"
    name = box.text_input(f"**{question}**", key="reviewer-name", placeholder="Type it and press Enter to go on")
    if name.strip():
        access.record(Entry("name", value=" ".join(name.split())[:_MOST_NAME_CHARACTERS]))
        st.rerun()


def dialog_is_open() -> bool:
    """Returns whether this run of the page has opened the dialog of Share, Add a batch or Delete."""
    return any(st.session_state.get(key) for key in ("share-work", "add-batch", "delete-work"))


def slug(name: str) -> str:
    """Returns a name's words joined by hyphens, for use in a file's name."""
    return "-".join(re.findall(r"\w+", name))[:60] or "work"


@st.dialog("Share this work", width="medium", on_dismiss="rerun")
def _share(access: Access) -> None:
    """Draws each role's link, with the button that makes or revokes it."""
    st.caption("Each link has a key of its own. Keep this page's address to yourself: it can also change the work.")
    for role, meaning in _LINKS.items():
        secret = access.links.get(role)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(meaning, width="stretch")
            is_pressed = st.button("Revoke" if secret else "Make a link", key=f"link-{role}-{secret is None}")
        if secret:
            st.code(address("vote", key=secret) if role == "vote" else address("review", work=secret), language=None)
        if is_pressed:
            with showing_errors():
                access.revoke(role) if secret else access.share(role)
                st.rerun(scope="fragment")


@st.dialog("Add a batch of votes", width="medium", on_dismiss="rerun")
@showing_errors()
def _add_a_batch(project: Project) -> None:
    """Takes a batch's files, shows what they would change, and adds them if the user agrees."""
    st.write("The files are read as the earlier ones were. Your decisions stay, and a repeated vote counts once.")
    files = st.file_uploader("New votes, with their items or gold if you have them", accept_multiple_files=True)
    is_round = st.checkbox("This batch is a new round", help="The earlier votes are kept, and the rounds compared.")
    if not files:
        return
    uploads = [Upload(file.name, file.getvalue()) for file in files]
    # A batch cannot be taken out again, so its effect is shown first.
    with st.spinner("Reading…"):
        key = project.reading, [file.file_id for file in files], is_round
        grown = remembered("batch", key, lambda: with_batch(project, uploads, is_round=is_round))
        summary, warnings, notes = remembered("batch-effect", grown, lambda: difference(project, grown))
    st.markdown(f"**{summary}**")
    for warning in warnings:
        st.warning(literal(warning), icon=":material/warning:")
    show_notes(notes)
    if st.button("Add to this work", type="primary"):
        if current_access().latest().reading is not project.reading:
            raise InputError("Someone has changed this work's files meanwhile. Close this, and add the batch again.")
        with st.spinner("Adding…"):
            change_reading(grown)
        st.rerun()


@st.dialog("Delete this work?", on_dismiss="rerun")
def _confirm_deletion(project: Project) -> None:
    """Asks before deleting the work."""
    st.write(
        f"This deletes **{literal(project.name)}** from this server for good, with its settings and "
        f"{counted(project.history.decision_count, 'decision')}. Files that you have downloaded are not touched."
    )
    if st.button("Delete for good", type="primary"):
        with showing_errors():
            delete_work()
            st.rerun()
