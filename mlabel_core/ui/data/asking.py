"""What the Data page asks before it gives any figure: which reading is right, or three questions that state one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.data.errors import AmbiguousInput, InputError, NoTable, NoVotes
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.reader import list_tables, read_files
from mlabel_core.reading.result import Offer, Reading, TableView
from mlabel_core.reading.stating import WHO, Pointing
from mlabel_core.support.progress import Stopped
from mlabel_core.support.wording import counted, listed, shortened, told_apart
from mlabel_core.ui.background import in_background
from mlabel_core.ui.data import controls, sources
from mlabel_core.ui.data.attempt import Attempt, MayBelong, dismiss, fresh_key, refers_to
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import error_text, literal, rendered, show_error

_MOST_DOUBTS = 3
_MOST_PILLS = 24
_ITEM = {"columns": "It is named in a column", "rows": "Each row", "headings": "Each column of answers"}
_WHO = {
    "columns": "They are named in a column",
    "headings": "Each has their own columns",
    "file": "Each has a file or sheet",
    "rows": "Each has a row",
    "nobody": "It does not say",
    "counts": "The cells count votes",
}


def ask(attempt: Attempt) -> None:
    """Shows why the attempt has not become the current data, and the choices that would make it so."""
    outcome = attempt.outcome
    work = current_project()
    tabs_key = fresh_key("asking")
    tables = remembered("failed-tables", attempt, lambda: _tables(attempt))
    lacks_votes = isinstance(outcome, NoVotes) and bool(tables)
    is_addition = isinstance(outcome, MayBelong) or ((lacks_votes or isinstance(outcome, NoTable)) and not work.sample)
    if attempt.is_new and attempt.may_join and is_addition:
        _offer_to_add(attempt, shares_ids=refers_to(tables, work))
        return
    row = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute")
    name = literal(shortened(attempt.title, 50))
    tabs = {}
    title = f"How should {name} be read?" if isinstance(outcome, Reading) else name
    row.subheader(title, width="content", anchor=False)
    if not work.doubts:
        row.button("Cancel", size="small", on_click=dismiss, help=f"Goes back to {literal(work.name)}.")
    if isinstance(outcome, Reading):
        tabs["Readings"] = partial(_offer_readings, attempt, outcome, tabs_key)
    elif isinstance(outcome, AmbiguousInput):
        st.warning(error_text(outcome), icon=":material/help:")
        for choice, text in outcome.choices.items():
            key = fresh_key(f"choice-{choice}")
            st.button(literal(text), key, on_click=attempt.request, kwargs={outcome.option: choice})
    elif isinstance(outcome, InputError):
        show_error(outcome)
    else:
        st.info("The reading was stopped.", icon=":material/stop:")
        st.button("Read again", on_click=attempt.request)
    if lacks_votes and st.button("No votes yet? Invite voters", icon=":material/groups:"):
        dismiss()
        st.switch_page(page("vote"))
    if tabs or lacks_votes or st.toggle("Say how to read it", key=fresh_key("mend")):
        if tables:
            tabs["Three questions"] = partial(ask_three_questions, attempt, tables)
        tabs["Options"] = partial(controls.edit_options, attempt, "mend")
        tabs["Files"] = partial(sources.edit_files, attempt, "mend")
        controls.show_tabs(tabs, tabs_key)


def _tables(attempt: Attempt) -> Sequence[TableView]:
    """Returns a `TableView`, with the columns and a few rows, for each file or sheet that the visitor tried to read.
    The sequence is empty if the reading was stopped or the files cannot even be read as tables.
    """
    if isinstance(attempt.outcome, InputError):
        with suppress(InputError):
            return list(list_tables(attempt.uploads, attempt.options))
    return attempt.outcome.tables if isinstance(attempt.outcome, Reading) else ()


def _offer_readings(attempt: Attempt, reading: Reading, tabs_key: str) -> None:
    """Shows the doubts, the visitor's table, and each reading on offer with a button that takes it."""
    st.markdown("  \n".join(literal(doubt.message) for doubt in reading.doubts[:_MOST_DOUBTS]))
    controls.show_table(controls.choose_table(reading.tables, "readings"), rows=4)
    for number, offer in enumerate(reading.readings, 1):
        said, examples, choice = st.container(border=True).columns([5, 4, 2], vertical_alignment="center")
        _show_offer(offer, said, examples)
        label = f"Use reading {number}" if len(reading.readings) > 1 else "Use this reading"
        choice.button(label, on_click=attempt.read_by, args=(offer.mapping,), width="stretch")
    st.button("None is right", on_click=st.session_state.update, args=({tabs_key: "Three questions"},))


def _show_offer(offer: Offer, said: DeltaGenerator, examples: DeltaGenerator) -> None:
    """Shows a reading's sentence and the votes that it keeps and drops in `said`, and three votes in `examples`."""
    dropped = f":orange[drops {offer.dropped:,}]" if offer.dropped else "drops none"
    said.markdown(f"{literal(offer.sentence)} **It keeps {counted(offer.votes, 'vote')} and {dropped}.**")
    examples.html(rendered("data/templates/examples.html", votes=offer.examples[:3]))


def _offer_to_add(attempt: Attempt, *, shares_ids: bool) -> None:
    """Asks whether the uploaded files belong to the current work or start new work."""
    files, work = listed([upload.name for upload in attempt.uploads]), shortened(current_project().name, 40)
    reason = "The ids match." if shares_ids else "Alone, no votes were found there."
    st.info(f"**Add {literal(files)} to {literal(work)}?** {reason}", icon=":material/library_add:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        role = sources.choose_file_role("It holds", fresh_key("joining"))
        added = [replace(each, role=role) for each in attempt.uploads]
        st.button("Add to this work", type="primary", on_click=Attempt.of_current().add, args=(added,))
        st.button("Start new work with it", on_click=replace(attempt, may_join=False).request)
        st.button("Cancel", on_click=dismiss)


def ask_three_questions(attempt: Attempt, tables: Sequence[TableView]) -> None:
    """Asks what one item is, who answered and which columns are answers, starting from the reading in `tables`."""
    table = controls.choose_table(tables, "pointing")
    place, key = st.container(), fresh_key(f"pointing-{table.name}")
    questions, preview = st.columns([3, 2], gap="medium")
    free, ids, names = [column.name for column in table.columns], table.having("item"), table.having("assessor")
    item_way = "headings" if table.layout == "survey" else "columns" if ids else "rows"
    who_way = "columns" if names else next((way for way, layout in WHO.items() if layout == table.layout), "headings")
    with questions:
        item = _ask_where("What is one item?", _ITEM, item_way, free, ids, f"{key}-item")
        who = _ask_where("Who answered?", _WHO, who_way, free, names, f"{key}-who")
        with st.container(gap="xsmall", key="which-answers"):
            st.markdown("**Which columns are answers?**")
            answers = _pick_columns("Answers", free, table.having("label", "count"), f"{key}-answers")
        guessed = next((at for at, name in enumerate(free) if name in table.having("question")), None)
        with st.expander("If there are several questions", guessed is not None, type="compact"):
            asked = st.selectbox("A column that says which question each row answers", free, guessed, key=key)
            blank = pd.DataFrame({"Or type each column's question": ""}, answers)
            typed = st.data_editor(blank, key=f"{key}-{answers}").iloc[:, 0].fillna("").str.strip()
    with preview:
        if item and who and answers:
            pointing = Pointing(item, who, answers, asked, typed.tolist() if typed.any() else ())
            tables = _preview(attempt, pointing.options(attempt.options, tables, table.name))
        else:
            st.info("Choose the columns, and the votes will show here.")
    with place:
        controls.show_table(next((each for each in tables if each.name == table.name), table), rows=3)


def _ask_where(question: str, ways: dict[str, str], way: str, free: list[str], chosen: list[str], key: str) -> Any:
    """Draws a menu that asks where something stands in a table, and returns the chosen key of `ways`. If that key is
    "columns", it returns a list of the column names that the visitor then picks.
    """
    with st.container(gap="xsmall"):
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(f"**{question}**", width=140)
        index = list(ways).index(way)
        way = row.selectbox(question, ways, index, ways.__getitem__, key, width=260, label_visibility="collapsed")
        return _pick_columns(f"{question} Columns", free, chosen, f"{key}-columns") if way == "columns" else way


def _pick_columns(label: str, free: list[str], chosen: list[str], key: str) -> list[str]:
    """Returns the names of the columns that the visitor picks, and takes them out of `free` for later questions."""
    titles = dict(zip(free, map(literal, told_apart(free, 30)), strict=True))
    shown: dict[str, Any] = {"default": [c for c in chosen if c in free], "key": key, "label_visibility": "collapsed"}
    if len(free) > _MOST_PILLS:
        chosen = st.multiselect(label, list(titles), placeholder="Type to find columns", **shown)
    else:
        chosen = st.pills(label, list(titles), selection_mode="multi", format_func=titles.__getitem__, **shown)
    free[:] = [name for name in free if name not in chosen]
    return [name for name in titles if name in chosen]


def _preview(attempt: Attempt, options: ReadOptions) -> Sequence[TableView]:
    """Shows the votes that these reading options would give, and a button that accepts them. Returns a `TableView` for
    each file or sheet so read, or an empty tuple if the reading failed or was stopped.
    """
    key = attempt.uploads, options
    try:
        reading = in_background("preview", key, lambda report: read_files(*key, on_progress=report), text="Reading")
    except (InputError, Stopped) as error:
        st.warning(error_text(error) or "The preview was stopped.")
        if isinstance(error, AmbiguousInput):
            st.button("Go on to that choice", type="primary", on_click=attempt.request, args=(options,))
        return ()
    box = st.container(border=True)
    _show_offer(reading.readings[0], box, box)
    for doubt in reading.doubts:
        box.warning(literal(doubt.message))
    box.button("Read it this way", type="primary", on_click=attempt.read_by, args=(reading.mapping,))
    return reading.tables
