"""The Overall view: the coefficients, their level of measurement, a split and a sentence for a paper."""

from collections.abc import Sequence

import streamlit as st

from mlabel_core.charts.disagreement.overall import split_figure
from mlabel_core.disagreement.coefficients.overall import Reading
from mlabel_core.disagreement.coefficients.splits import Split, split_by, split_columns
from mlabel_core.disagreement.levels import LEVELS
from mlabel_core.disagreement.summary import Summary
from mlabel_core.errors import InputError
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.state import remembered, update_project
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.wording import counted

_MOST_CLASSES_ORDERED = 100


def show_overall(summary: Summary, refusal: InputError | None) -> None:
    found = summary.agreement
    main, side = st.columns([2, 1], gap="large")
    with main:
        _show_readings(found.readings[:2])
        if summary.paradox:
            st.info(literal(summary.paradox), icon=":material/lightbulb:")
        for note in found.notes:
            if note.code.startswith("few-"):
                st.warning(literal(note.message), icon=":material/warning:")
            else:
                st.caption(literal(note.message))
        others = found.readings[2:]
        with st.expander(", ".join(reading.title for reading in others)):
            _show_readings(others)
    with side:
        _choose_scale(summary, refusal)
    if found.paired_items:
        _show_split(summary)
        st.subheader("For a paper's methods")
        st.code(summary.methods_sentence, language=None, wrap_lines=True)


def current_split(summary: Summary) -> Split | None:
    column = choices.choices().picked.get("split")
    if column not in split_columns(summary.data):
        return None
    return remembered("disagreement-split", (summary, column), lambda: split_by(summary.gauge, str(column)))


def _show_readings(readings: Sequence[Reading]) -> None:
    for column, reading in zip(st.columns(len(readings)), readings, strict=True):
        with column.container(gap="xxsmall"):
            st.metric(reading.title, reading.value)
            if reading.interval:
                st.markdown(reading.interval)
            st.caption(reading.meaning)


def _choose_scale(summary: Summary, refusal: InputError | None) -> None:
    st.session_state["level"] = choices.current_level()
    level = st.selectbox(
        "Level of measurement",
        LEVELS,
        format_func=str.capitalize,
        help="For ratings and other ordered labels, alpha can count a near miss as partial agreement.",
        key="level",
        on_change=lambda: update_project(level=st.session_state["level"]),
    )
    may_be_ratings = level == "nominal" and len(summary.data.classes) > 2
    st.caption(f"{LEVELS[level]}." + " For ratings, such as low to high, choose Ordinal." * may_be_ratings)
    if level == "nominal":
        return
    order, data = choices.current_order(), summary.data
    if len(data.classes) <= _MOST_CLASSES_ORDERED:
        st.session_state["class-order"] = order
        st.multiselect(
            "Classes, from lowest to highest",
            [str(data.classes[position]) for position in data.display_order],
            key="class-order",
            placeholder="Pick the lowest first",
            select_all=False,
            wrap=True,
            help="Leave out a class that has no place on the scale, such as “unsure”. The matrices and the review's "
            "keys follow this order.",
            on_change=lambda: update_project(order=st.session_state["class-order"]),
        )
        if len(order) < 2:
            st.info("Alpha stays nominal until you have put the classes in order.")
    elif len(order) < 2:
        st.info(f"Alpha stays nominal: these {counted(len(data.classes), 'class', 'classes')} are not numbers.")
    if refusal:
        st.warning(f"Alpha stays nominal. {literal(refusal)}")


def _show_split(summary: Summary) -> None:
    st.subheader("Split by a column")
    columns = split_columns(summary.data)
    if not columns:
        st.caption("Add a column about the items, such as batch or language, to compare agreement across its values.")
        return
    st.selectbox(
        "Column to split by",
        index=None,
        placeholder="Choose a column",
        label_visibility="collapsed",
        width=360,
        **choices.picked("split", columns, None),
    )
    if split := current_split(summary):
        left, right = st.columns(2, gap="large")
        with left:
            chart(split_figure(split, summary.agreement.krippendorff_alpha))
        right.dataframe(split.table(), hide_index=True)
        if split.note:
            st.caption(literal(split.note))
