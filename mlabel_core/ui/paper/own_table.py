"""A visitor's own labelled table, for the paper's experiments."""

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading import read_table
from mlabel_core.reading.options import Upload
from mlabel_core.support.wording import listed, shortened
from mlabel_core.teaching.experiments.class_column import likely_class_columns, named_class_column
from mlabel_core.teaching.experiments.labelled import Labelled, own_labelled
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import literal, show_error

# The uploader forgets its file whenever it is hidden, so the file is kept apart from it.
_KEPT, _UPLOADER = "paper/own-table", "paper-uploader"


def own_table() -> Labelled | None:
    """Asks for a table and its class column."""
    if _KEPT not in st.session_state:
        label = "A table with a row an item: its features, and its true class"
        st.file_uploader(label, key=_UPLOADER, on_change=_keep)
        st.caption("Distractors are added to your classes, as in the paper. The table is not saved.")
        return None

    file_id, upload = st.session_state[_KEPT]
    name, row = upload.name, st.container(horizontal=True, vertical_alignment="bottom")
    row.button(f"Remove {literal(shortened(name, 30))}", icon=":material/close:", on_click=_forget)
    try:
        table = remembered("paper-upload", file_id, lambda: read_table(upload))
    except InputError as error:
        show_error(error)
        return None
    for doubt in table.attrs["doubts"]:
        st.warning(literal(doubt), icon=":material/warning:")
    columns = list(table.columns)
    named = named_class_column(table)
    likely = [named] if named else remembered("paper-likely", file_id, lambda: likely_class_columns(table))
    guess = next(iter(likely), columns[-1])
    label = row.selectbox(
        "The class column",
        columns,
        index=columns.index(guess),
        key=f"paper-label-{file_id}",
        persist_state="session",
        width=320,
    )
    if not named and label == guess:
        others = f" It could also be {listed(likely[1:4], most=3)}." if likely[1:] else ""
        guessed = f"No column is named as the class, so {listed([guess])} is a guess.{others}"
        st.info(literal(guessed), icon=":material/help:")
    try:
        found = remembered("paper-labelled", (file_id, label), lambda: own_labelled(table, name, label))
        hint = "These columns give the class away, so they are left out unless you choose them."
        keep = found.leaks and row.multiselect("Learn from these too", found.leaks, help=hint, width=320)
        if not keep:
            return found
        return remembered("paper-kept", (found, keep), lambda: own_labelled(table, name, label, keep))
    except InputError as error:
        show_error(error)
        return None


def _keep() -> None:
    if file := st.session_state[_UPLOADER]:
        st.session_state[_KEPT] = file.file_id, Upload(file.name, file.getvalue())


def _forget() -> None:
    st.session_state.pop(_KEPT, None)
