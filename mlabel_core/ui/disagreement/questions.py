"""The view of all questions: the reliability table, its plot, its downloads and a sentence for a paper."""

from functools import partial

import streamlit as st

from mlabel_core.analysis.disagreement.questions.table import MEANINGS, SETS_EXPLAINED, Reliability
from mlabel_core.charts.disagreement.parts import THRESHOLDS_EXPLAINED
from mlabel_core.charts.disagreement.questions import MOST_ROWS, reliability_figure
from mlabel_core.report.reliability import FORMATS, reliability_bytes
from mlabel_core.support.wording import listed
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.overall import show_methods
from mlabel_core.ui.state import choose_question, update_project
from mlabel_core.ui.widgets import literal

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
