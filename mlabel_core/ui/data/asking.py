"""What the Data page asks before it gives any figure: which reading is right, or how to mend one that failed."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from mlabel_core.data.errors import AmbiguousInput, InputError, NoTable, NoVotes
from mlabel_core.reading.reader import list_tables
from mlabel_core.reading.result import TableView
from mlabel_core.support.progress import Stopped
from mlabel_core.support.wording import listed, shortened
from mlabel_core.ui.data.attempt import Attempt, MayBelong, dismiss, fresh_key, refers_to, request, without_flags
from mlabel_core.ui.data.controls import choose_file_role, edit_files, edit_options
from mlabel_core.ui.data.pointing import ask_three_questions, describe, show_examples
from mlabel_core.ui.data.table import choose_table, show_table
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import literal

_MOST_DOUBTS = 3


def ask(attempt: Attempt) -> None:
    """Shows why the attempt has not become the current data, and the choices that would make it so."""
    error, reading, work = attempt.error, attempt.uncertain, current_project()
    tables = reading.tables if reading else remembered("failed-tables", attempt, lambda: _tables(attempt))
    lacks_votes = isinstance(error, NoVotes) and bool(tables)
    is_addition = isinstance(error, MayBelong) or ((lacks_votes or isinstance(error, NoTable)) and not work.sample)
    if attempt.is_new and attempt.may_join and is_addition:
        _offer_to_add(attempt, shares_ids=refers_to(tables, work))
        return
    row = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute")
    name = literal(shortened(attempt.name or attempt.uploads[0].name, 50))
    row.subheader(f"How should {name} be read?" if reading else name, width="content", anchor=False)
    if not work.doubts:
        row.button("Cancel", size="small", on_click=dismiss, help=f"Goes back to {literal(work.name)}.")
    if isinstance(error, Stopped):
        st.info("The reading was stopped.", icon=":material/stop:")
        st.button("Read again", on_click=attempt.retry)
    elif isinstance(error, AmbiguousInput):
        _offer_choices(attempt, error)
    elif error:
        st.error(literal(without_flags(error)), icon=":material/error:")
    if lacks_votes and st.button("No votes yet? Invite voters", icon=":material/groups:"):
        dismiss()
        st.switch_page(page("vote"))
    # A reading that is not certain always has readings to offer, and one that failed has none.
    titles = ["Readings"] * bool(reading) + ["Three questions"] * bool(tables) + ["Options", "Files"]
    if not (reading or lacks_votes or st.toggle("Say how to read it", key=fresh_key("mend"))):
        return
    key = fresh_key("asking")
    tabs = st.tabs(titles, key=key, on_change="rerun")
    title, tab = next((title, tab) for title, tab in zip(titles, tabs, strict=True) if tab.open)
    with tab:
        if title == "Readings":
            _offer_readings(attempt, tables, key)
        elif title == "Three questions":
            ask_three_questions(attempt, tables)
        else:
            (edit_options if title == "Options" else edit_files)(attempt, "mend")


def _tables(attempt: Attempt) -> Sequence[TableView]:
    """Returns the tables of a reading that failed, or none if even they cannot be read."""
    try:
        return () if isinstance(attempt.error, Stopped) else list(list_tables(attempt.uploads, attempt.options))
    except InputError:
        return ()


def _offer_readings(attempt: Attempt, tables: Sequence[TableView], tabs_key: str) -> None:
    """Shows the doubts, the visitor's table, and each reading on offer with a button that takes it."""
    offers, doubts = (attempt.uncertain.readings, attempt.uncertain.doubts) if attempt.uncertain else ((), ())
    st.markdown("  \n".join(literal(doubt.message) for doubt in doubts[:_MOST_DOUBTS]))
    show_table(choose_table(tables, "readings"), rows=4)
    for number, offer in enumerate(offers, 1):
        said, examples, choice = st.container(border=True).columns([5, 4, 2], vertical_alignment="center")
        said.markdown(describe(offer))
        with examples:
            show_examples(offer)
        label = f"Use reading {number}" if len(offers) > 1 else "Use this reading"
        choice.button(label, on_click=attempt.read_by, args=(offer.mapping,), width="stretch")
    st.button("None is right", on_click=st.session_state.update, args=({tabs_key: "Three questions"},))


def _offer_to_add(attempt: Attempt, *, shares_ids: bool) -> None:
    """Asks whether the uploaded files belong to the current work or start new work."""
    files, work = listed([upload.name for upload in attempt.uploads]), shortened(current_project().name, 40)
    reason = "The ids match." if shares_ids else "Alone, no votes were found there."
    st.info(f"**Add {literal(files)} to {literal(work)}?** {reason}", icon=":material/library_add:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        role = choose_file_role("It holds", fresh_key("joining"))
        added = [replace(each, role=role) for each in attempt.uploads]
        st.button("Add to this work", type="primary", on_click=Attempt.of_current().add, args=(added,))
        st.button("Start new work with it", on_click=request, args=(replace(attempt, may_join=False),))
        st.button("Cancel", on_click=dismiss)


def _offer_choices(attempt: Attempt, error: AmbiguousInput) -> None:
    """Shows a question about one reading option, with a button for each answer."""
    st.warning(literal(without_flags(error)), icon=":material/help:")
    for choice, text in error.choices.items():
        st.button(literal(text), fresh_key(f"choice-{choice}"), on_click=attempt.retry, kwargs={error.option: choice})
