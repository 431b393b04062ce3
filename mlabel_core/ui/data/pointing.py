"""The three questions that state a reading by pointing at columns, with a preview that follows each click."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading import read_files
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.pointing import WHO, pointed
from mlabel_core.reading.result import Offer, Reading, TableView
from mlabel_core.support.progress import Progress, Stopped
from mlabel_core.support.wording import counted, told_apart
from mlabel_core.ui.background import in_background
from mlabel_core.ui.data.attempt import Attempt, fresh_key, without_flags
from mlabel_core.ui.data.table import choose_table, show_table
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.widgets import literal

_ITEM = {"columns": "It is named in a column", "rows": "Each row", "headings": "Each column of answers"}
_WHO = {
    "columns": "They are named in a column",
    "headings": "Each has their own columns",
    "file": "Each has a file or sheet",
    "rows": "Each has a row",
    "nobody": "It does not say",
    "counts": "The cells count votes",
}
_MOST_PILLS = 24


def ask_three_questions(attempt: Attempt, tables: Sequence[TableView]) -> None:
    """Asks what one item is, who answered and which columns are answers, starting from the reading in `tables`."""
    table = choose_table(tables, "pointing")
    place, key = st.container(), fresh_key(f"pointing-{table.name}")
    questions, preview = st.columns([3, 2], gap="medium")
    free, ids, names = [column.name for column in table.columns], _having(table, "item"), _having(table, "assessor")
    item_way = "headings" if table.layout == "survey" else "columns" if ids else "rows"
    who_way = "columns" if names else next((way for way, layout in WHO.items() if layout == table.layout), "headings")
    with questions:
        item = _ask("What is one item?", _ITEM, item_way, free, ids, f"{key}-item")
        who = _ask("Who answered?", _WHO, who_way, free, names, f"{key}-who")
        with st.container(gap="xsmall", key="which-answers"):
            st.markdown("**Which columns are answers?**")
            answers = _columns("Answers", free, _having(table, "label", "count"), f"{key}-answers")
        guessed = next((at for at, name in enumerate(free) if name in _having(table, "question")), None)
        with st.expander("If there are several questions", guessed is not None, type="compact"):
            asked = st.selectbox("A column that says which question each row answers", free, guessed, key=key)
            blank = pd.DataFrame({"Or type each column's question": ""}, answers)
            typed = st.data_editor(blank, key=f"{key}-{answers}").iloc[:, 0].fillna("").str.strip()
    stated: dict[str, Any] = {
        "item": [] if item == "rows" else item,
        "who": who,
        "others": asked and {asked: "question"},
    }
    with preview:
        if item and who and answers:
            questioned = dict(zip(answers, typed, strict=True)) if typed.any() else answers
            tables = _preview(attempt, pointed(attempt.options, tables, table.name, answers=questioned, **stated))
        else:
            st.info("Choose the columns, and the votes will show here.")
    with place:
        show_table(next((each for each in tables if each.name == table.name), table), rows=3)


def _having(table: TableView, *roles: str) -> list[str]:
    """Returns the names of the table's columns that have one of these roles."""
    return [column.name for column in table.columns if column.role in roles]


def _ask(question: str, ways: dict[str, str], way: str, free: list[str], chosen: list[str], key: str) -> Any:
    """Returns the way that the visitor chose or, if that is "columns", the columns that they pointed at."""
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{question}**", width=140)
            shown: dict[str, Any] = {"key": key, "width": 260, "label_visibility": "collapsed"}
            way = st.selectbox(question, ways, list(ways).index(way), ways.__getitem__, **shown)
        return _columns(f"{question} Columns", free, chosen, f"{key}-columns") if way == "columns" else way


def _columns(label: str, free: list[str], chosen: list[str], key: str) -> list[str]:
    """Returns the columns that the visitor has pointed at, and takes them out of `free` for the later questions."""
    titles = dict(zip(free, map(literal, told_apart(free, 30)), strict=True))
    shown: dict[str, Any] = {"default": [c for c in chosen if c in free], "key": key, "label_visibility": "collapsed"}
    if len(free) > _MOST_PILLS:
        chosen = st.multiselect(label, list(titles), placeholder="Type to find columns", **shown)
    else:
        chosen = st.pills(label, list(titles), selection_mode="multi", format_func=titles.__getitem__, **shown)
    free[:] = [name for name in free if name not in chosen]
    return [name for name in titles if name in chosen]


def _preview(attempt: Attempt, options: ReadOptions) -> Sequence[TableView]:
    """Shows the votes that the options give, and a button that takes them. Returns the tables as they were read."""

    def work(report: Progress) -> Reading:
        return read_files(attempt.uploads, options, on_progress=report)

    try:
        reading = in_background("preview", (attempt.uploads, options), work, text="Reading")
    except (InputError, Stopped) as error:
        st.warning(literal(without_flags(error)) or "The preview was stopped.")
        if isinstance(error, AmbiguousInput):
            st.button("Go on to that choice", type="primary", on_click=attempt.read_with, args=(options,))
        return ()
    with st.container(border=True):
        st.markdown(describe(reading.readings[0]))
        show_examples(reading.readings[0])
        for doubt in reading.doubts:
            st.warning(literal(doubt.message))
        st.button("Read it this way", type="primary", on_click=attempt.read_by, args=(reading.mapping,))
    return reading.tables


def describe(offer: Offer) -> str:
    """Returns Markdown with a reading's sentence, and the numbers of votes that it keeps and drops."""
    dropped = f":orange[drops {offer.dropped:,}]" if offer.dropped else "drops none"
    return f"{literal(offer.sentence)} **It keeps {counted(offer.votes, 'vote')} and {dropped}.**"


def show_examples(offer: Offer) -> None:
    """Shows a reading's first three votes as a small table."""
    st.html(rendered("data/templates/examples.html", votes=offer.examples[:3]))
