"""The row of buttons that download the work, add a batch of votes to it, or delete it."""

import re

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.support.wording import counted
from mlabel_core.ui.state import add_batch, current_work, delete_work, remembered
from mlabel_core.ui.widgets import literal, show_error, show_notes
from mlabel_core.work.batch import difference, with_batch
from mlabel_core.work.project import Project
from mlabel_core.work.record import record_of
from mlabel_core.work.work import Work
from mlabel_core.work.workfile import SUFFIX, pack


def saved_work_panel() -> None:
    """Whether the work is saved, and who can then open it, is said by `data_banner`."""
    work = current_work()
    with st.container(horizontal=True, width="content", gap="xsmall"):
        st.download_button(
            "Download work",
            lambda: pack(record_of(work.latest())),
            file_name=file_stem(work.project) + SUFFIX,
            mime="application/octet-stream",
            on_click="ignore",
            icon=":material/save:",
            size="small",
            help="One file with the data, its reading, the settings and every decision. The Data page and the "
            "commands open it.",
        )
        if st.button("Add a batch", key="add-batch", icon=":material/add:", size="small"):
            _add_a_batch(work)
        if work.precious and st.button("Delete", key="delete-work", icon=":material/delete:", size="small"):
            _confirm_deletion(work)


def dialog_is_open() -> bool:
    return bool(st.session_state.get("add-batch") or st.session_state.get("delete-work"))


def file_stem(project: Project) -> str:
    return slug(re.sub(r"\.[A-Za-z]{2,7}$", "", project.name))


def slug(name: str) -> str:
    """A name as part of a file's."""
    return "-".join(re.findall(r"\w+", name))[:60] or "work"


@st.dialog("Add a batch of votes", width="medium", on_dismiss="rerun")
def _add_a_batch(work: Work) -> None:
    st.write("The files are read as the earlier ones were. Your decisions stay, and a repeated vote counts once.")
    files = st.file_uploader("New votes, with their items or gold if you have them", accept_multiple_files=True)
    if not files:
        return
    uploads, project = [Upload(file.name, file.getvalue()) for file in files], work.project
    try:
        # A batch cannot be taken out again, so its effect is shown first.
        with st.spinner("Reading…"):
            key = project.reading, [file.file_id for file in files]
            effect = remembered("batch", key, lambda: difference(project, with_batch(project, uploads)))
        st.markdown(f"**{effect.summary}**")
        for warning in effect.warnings:
            st.warning(literal(warning), icon=":material/warning:")
        show_notes(effect.notes)
        if st.button("Add to this work", type="primary"):
            with st.spinner("Adding…"):
                add_batch(uploads)
            st.rerun()
    except InputError as error:
        show_error(error)


@st.dialog("Delete this work?", on_dismiss="rerun")
def _confirm_deletion(work: Work) -> None:
    st.write(
        f"This deletes **{literal(work.project.name)}** from this server for good, with its settings and "
        f"{counted(work.project.history.decision_count, 'decision')}. Files that you have downloaded are not touched."
    )
    if st.button("Delete for good", type="primary"):
        try:
            delete_work()
        except InputError as error:
            show_error(error)
        else:
            st.rerun()
