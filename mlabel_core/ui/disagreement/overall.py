"""The views of the coefficients: one question's, with its level and a split, and the table of all questions."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mlabel_core.analysis.disagreement.coefficients.overall import CoefficientText
from mlabel_core.analysis.disagreement.coefficients.splits import split_columns
from mlabel_core.analysis.disagreement.reliability import ALPHA_HEADING, MEANINGS, SETS_EXPLAINED, Reliability
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.charts.disagreement.overall import (
    MOST_ROWS,
    coefficients_figure,
    reliability_figure,
    split_figure,
    vote_splits_figure,
)
from mlabel_core.charts.disagreement.parts import THRESHOLDS_EXPLAINED
from mlabel_core.data.levels import LEVELS
from mlabel_core.data.scales import numeric_order
from mlabel_core.report.reliability import FORMATS, reliability_bytes
from mlabel_core.support.wording import listed, told_apart
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.rounds import show_rounds, show_rounds_of_questions, show_sample_size
from mlabel_core.ui.scale import saving_widget
from mlabel_core.ui.state import choose_question, update_project
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.work.project import Project
from mlabel_core.work.summary import WorkSummary

_MOST_CLASSES_ORDERED = 100
_LEADING = ("krippendorff_alpha", "percent_agreement", "icc_single", "icc_average")


def show_overall(work: WorkSummary) -> None:
    """Draws the Overall view: the coefficients, the level, the judges, a split and the methods sentence."""
    summary = work.disagreement
    found = summary.agreement
    keys = [key for key in _LEADING if key != "percent_agreement" or not summary.scaled.is_continuous]
    leading = [reading for reading in found.readings if reading.key in keys]
    main, side = st.columns([2, 1], gap="large")
    with main:
        _show_readings(leading, 2)
    with side:
        _choose_scale(work.project, summary)
    if summary.judges and summary.judges.people:
        st.subheader("The people, and each judge with them")
        choices.show_table(summary.judges.table(), width=720)
    if summary.paradox:
        st.info(literal(summary.paradox), icon=":material/lightbulb:")
    for note in found.notes:
        if note.code in ("few-items", "stray-class"):
            st.warning(literal(note.message), icon=":material/warning:")
        else:
            st.caption(literal(note.message))
    show_rounds(summary)
    if found.paired_items:
        _show_charts(summary)
    with st.expander("The other coefficients, with what each means"):
        _show_readings([found.reading(key) for key in found.coefficients if key not in keys], 3)
    if found.paired_items:
        show_sample_size(summary)
        _show_split(work)
        _show_methods(summary.methods_or_why_not)


def _show_methods(sentence: str) -> None:
    if sentence:
        st.subheader("For a paper's methods")
        st.code(sentence, language=None, wrap_lines=True)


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
    if summary.scaled.is_continuous:
        return
    with left:
        st.subheader("How the items' votes split")
        st.caption("Items with two votes or more, by the share that their leading class has.")
        chart(vote_splits_figure(summary.items))


def _choose_scale(project: Project, summary: Summary) -> None:
    hint = "For ratings and other ordered labels, alpha can count a near miss as partial agreement."
    level, scaled, data = project.level, summary.everyone, summary.data
    st.selectbox("Level of measurement", LEVELS, format_func=str.capitalize, help=hint, **saving_widget("level", level))
    if level == "nominal" and (steps := project.likely_scale):
        st.caption(f"The classes run from {literal(listed(steps[:1]))} to {literal(listed(steps[-1:]))}.")
        with st.container(horizontal=True, gap="small"):
            for each in ("ordinal", "interval"):
                choice = {"level": each, "order": steps}
                st.button(f"Treat as {each}", size="small", help=LEVELS[each], on_click=update_project, kwargs=choice)
    else:
        may_be_ratings = level == "nominal" and len(data.classes) > 2
        st.caption(f"{LEVELS[level]}.{' For ratings, such as low to high, choose Ordinal.' if may_be_ratings else ''}")
    if level != "nominal" and len(data.classes) <= _MOST_CLASSES_ORDERED:
        names = [str(data.classes[position]) for position in data.display_order]
        order = numeric_order(data.classes) if project.present_order is None else project.present_order
        st.multiselect(
            "Classes, from lowest to highest",
            names,
            format_func=choices.short_names(names),
            placeholder="Pick the lowest first",
            select_all=False,
            wrap=True,
            help="Leave out a class that has no place on the scale, such as “unsure”. The matrices and the review's "
            "keys follow this order.",
            **saving_widget("order", order),
        )
    if summary.level_refusal:
        st.warning(f"Alpha stays nominal. {literal(summary.level_refusal)}")
    elif level != "nominal" == scaled.level:
        st.info("Alpha stays nominal until the classes are numbers, or you have put them in order.")


def _show_split(work: WorkSummary) -> None:
    st.subheader("Split by a column")
    if not (columns := split_columns(work.project.as_read)):
        st.caption("Add a column about the items, such as batch or language, to compare agreement across its values.")
        return
    choices.choose_split(columns, work.split_column)
    if split := work.split:
        left, right = st.columns(2, gap="large")
        with left:
            chart(split_figure(split, work.disagreement.agreement.krippendorff_alpha))
        with right:
            choices.show_table(split.table())
        if split.note:
            st.caption(literal(split.note))


_MOST_ROWS_IN_VIEW = 14


def show_questions(table: Reliability) -> None:
    """Draws the view of all questions: the reliability table, its plot, its downloads and the methods sentence."""
    with st.spinner("Measuring each question…"):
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
    # On a phone only the first two columns are in sight.
    rows = rows.assign(Question=told_apart(names, 24))[list(dict.fromkeys(["Question", ALPHA_HEADING, *rows.columns]))]
    choices.show_table(
        rows, height=height, column_config=columns, **choices.clickable_rows("reliability", open_question)
    )
    st.caption(f"Click a row for that question's findings. {table.legend}")
    for note in table.notes:
        st.caption(literal(note.message))
    _offer_scales(table)
    show_rounds_of_questions(table.summaries)
    if sets:
        st.subheader("Whole sets of ticks")
        choices.show_table(table.spelled_sets())
        st.caption(SETS_EXPLAINED)

    left, right = st.columns(2, gap="large") if len(table.without_each.columns) else (st.container(width=720), None)
    with left:
        st.subheader("Weakest first")
        cut = f" These are the weakest {MOST_ROWS} of {len(names):,}." if len(names) > MOST_ROWS else ""
        st.caption(THRESHOLDS_EXPLAINED + cut)
        choices.clickable_chart(reliability_figure(table), "reliability-plot", open_question)
    if right:
        with right:
            st.subheader("Alpha without each assessor")
            st.caption("A rise points to someone who reads that question differently from the rest.")
            choices.show_table(without, height=height, column_config={"Question": columns["Question"]})
    _show_methods(table.methods_or_why_not)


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
