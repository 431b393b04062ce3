"""The views of the coefficients: one question's, with its level and a split, and the table of all questions."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mlabel_core.analysis.disagreement.citation import AWAITS_DOUBTS
from mlabel_core.analysis.disagreement.coefficients.overall import CoefficientText
from mlabel_core.analysis.disagreement.coefficients.splits import Split, split_by, split_columns
from mlabel_core.analysis.disagreement.reliability import MEANINGS, SETS_EXPLAINED, Reliability
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.judging.panel import agreement_with_judges
from mlabel_core.charts.disagreement.overall import (
    MOST_ROWS,
    coefficients_figure,
    reliability_figure,
    split_figure,
    vote_splits_figure,
)
from mlabel_core.charts.disagreement.parts import THRESHOLDS_EXPLAINED
from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import LEVELS
from mlabel_core.report.reliability import FORMATS, reliability_bytes
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.scale import current_level
from mlabel_core.ui.state import choose_question, remembered, update_project
from mlabel_core.ui.widgets import chart, literal

_MOST_CLASSES_ORDERED = 100
_LEADING = ("krippendorff_alpha", "percent_agreement", "icc_single", "icc_average")


def show_overall(summary: Summary, refusal: InputError | None) -> None:
    everyone, summary = summary, summary.among_people
    found = summary.agreement
    leading = [reading for reading in found.readings if reading.key in _LEADING]
    main, side = st.columns([2, 1], gap="large")
    with main:
        _show_readings(leading, 2)
    with side:
        _choose_scale(everyone, refusal)
    if panel := agreement_with_judges(everyone.data, found.level, everyone.scaled.order):
        st.subheader("The people, and each judge with them")
        st.caption(literal(panel.sentence))
        if panel.people:
            st.dataframe(panel.table(), hide_index=True, width=720)
    if summary.paradox:
        st.info(literal(summary.paradox), icon=":material/lightbulb:")
    for note in found.notes:
        if note.code.startswith(("few-", "stray-")):
            st.warning(literal(note.message), icon=":material/warning:")
        else:
            st.caption(literal(note.message))
    if found.paired_items:
        _show_charts(summary)
    with st.expander("The other coefficients, with what each means"):
        _show_readings([each for each in (*found.readings, *found.further_readings) if each not in leading], 3)
    if found.paired_items:
        _show_split(summary)
        show_methods(summary.methods_sentence, is_waiting=bool(summary.data.doubts))


def show_methods(sentence: str, *, is_waiting: bool) -> None:
    if sentence or is_waiting:
        st.subheader("For a paper's methods")
    if is_waiting:
        st.caption(AWAITS_DOUBTS)
    elif sentence:
        st.code(sentence, language=None, wrap_lines=True)


def current_split(summary: Summary) -> Split | None:
    column = choices.choices().picked.get("split")
    if column not in split_columns(summary.data):
        return None
    scaled = summary.among_people.scaled
    return remembered("disagreement-split", (scaled, column), lambda: split_by(scaled, str(column)))


def _show_readings(readings: Sequence[CoefficientText], per_row: int) -> None:
    for start in range(0, len(readings), per_row):
        for column, reading in zip(st.columns(per_row), readings[start:], strict=False):
            with column.container(gap="xxsmall"):
                st.metric(reading.title, reading.value)
                if reading.interval:
                    st.markdown(reading.interval)
                st.caption(reading.meaning)


def _show_charts(summary: Summary) -> None:
    left, right = st.columns(2, gap="large")
    if summary.agreement.krippendorff_alpha.value is not None:
        with left:
            st.subheader("Agreement beyond chance")
            st.caption(THRESHOLDS_EXPLAINED)
            chart(coefficients_figure(summary.agreement))
        left = right
    with left:
        st.subheader("How the items' votes split")
        st.caption("Items with two votes or more, by the share that their leading class has.")
        chart(vote_splits_figure(summary.items))


def _offer_scale(steps: list[str]) -> None:
    st.caption(f"These classes look like a scale, from {literal(listed(steps[:1]))} to {literal(listed(steps[-1:]))}.")
    with st.container(horizontal=True, gap="small"):
        for level in ("ordinal", "interval"):
            choice = {"level": level, "order": steps}
            st.button(f"Treat as {level}", size="small", help=LEVELS[level], on_click=update_project, kwargs=choice)


def _choose_scale(summary: Summary, refusal: InputError | None) -> None:
    st.session_state["level"] = current_level()
    level = st.selectbox(
        "Level of measurement",
        LEVELS,
        format_func=str.capitalize,
        help="For ratings and other ordered labels, alpha can count a near miss as partial agreement.",
        key="level",
        on_change=lambda: update_project(level=st.session_state["level"]),
    )
    if level == "nominal" and summary.scaled.likely_scale is not None:
        _offer_scale([str(step) for step in summary.data.classes[summary.scaled.likely_scale]])
        return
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


_MOST_ROWS_IN_VIEW = 14


def show_questions() -> None:
    with st.spinner("Measuring each question…"):
        table = choices.current_table()
        finding, rows, without, sets = table.finding, table.spelled(), table.spelled_without_each(), table.sets
    names = list(table.summaries)

    def open_question(place: int) -> None:
        choose_question(names[place])
        choices.view().set("overall")

    words, button = st.columns([4, 1], vertical_alignment="center")
    words.markdown(f"**{literal(finding.headline)}.** {literal(finding.detail)}")
    with button.container(horizontal_alignment="right"):
        _offer_downloads(table)
    height = 35 * min(len(names), _MOST_ROWS_IN_VIEW) + 38
    columns = {name: st.column_config.Column(help=MEANINGS.get(name), alignment="right") for name in rows.columns[2:]}
    columns["Question"] = st.column_config.Column(pinned=True)
    st.dataframe(rows, height=height, column_config=columns, **choices.clickable_rows("reliability", open_question))
    st.caption(f"Click a row for that question's findings. {table.legend}")
    for note in table.notes:
        st.caption(literal(note.message))
    _offer_scales(table)
    if sets:
        st.subheader("Whole sets of ticks")
        st.dataframe(table.spelled_sets(), hide_index=True)
        st.caption(SETS_EXPLAINED)

    left, right = st.columns(2, gap="large") if len(table.without_each.columns) else (st.container(width=720), None)
    with left:
        st.subheader("Weakest first")
        cut = f" These are the weakest {MOST_ROWS} of {len(names):,}." * (len(names) > MOST_ROWS)
        st.caption(THRESHOLDS_EXPLAINED + cut)
        choices.clickable_chart(reliability_figure(table), "reliability-plot", open_question)
    if right:
        right.subheader("Alpha without each assessor")
        right.caption("A rise points to someone who reads that question differently from the rest.")
        pinned = {"Question": columns["Question"]}
        right.dataframe(without, height=height, hide_index=True, column_config=pinned)
    show_methods(table.methods_sentence, is_waiting=bool(table.doubts))


def _offer_downloads(table: Reliability) -> None:
    with st.popover("Download the table", icon=":material/download:"):
        for format, title in FORMATS.items():
            content = partial(reliability_bytes, table, format)
            st.download_button(title, content, f"reliability.{format}", on_click="ignore", width="stretch")


def _offer_scales(table: Reliability) -> None:
    def treat_as_ordinal() -> None:
        for name, order in table.likely_scales.items():
            update_project(question=name, level="ordinal", order=order)

    if names := list(table.likely_scales):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(
                f"The classes of {literal(listed(names))} look like a scale, on which a near miss could count as "
                "partial agreement.",
                width="stretch",
            )
            st.button("Treat as ordinal", icon=":material/linear_scale:", on_click=treat_as_ordinal)
