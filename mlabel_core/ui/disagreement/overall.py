"""The findings and the report at the top of the page, and the views of the coefficients: Overall and All questions."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlabel_core.analysis.disagreement.coefficients.overall import CoefficientText
from mlabel_core.analysis.disagreement.coefficients.splits import split_columns
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.groups.comparison import LEAST_REPORTED
from mlabel_core.analysis.disagreement.reliability import ALPHA_HEADING, MEANINGS, SETS_EXPLAINED, Reliability
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.sample_size import MARGINS, USUAL_MARGIN, SampleSize
from mlabel_core.charts.disagreement import figures
from mlabel_core.data.levels import LEVELS
from mlabel_core.data.scales import numeric_order
from mlabel_core.report.page import report_html
from mlabel_core.report.reliability import FORMATS, reliability_bytes
from mlabel_core.support.wording import listed, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.fitting import result_or_refusal
from mlabel_core.ui.scale import offer_scale, offer_scales, saving_widget
from mlabel_core.ui.state import choose_question, latest_decisions
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.work.summary import WorkSummary

_MOST_CLASSES_ORDERED, _MOST_ROWS_IN_VIEW = 100, 14
_MARGIN = url.choice("disagreement", "margin", MARGINS, USUAL_MARGIN)
_LEADING = ("krippendorff_alpha", "percent_agreement", "icc_single", "icc_average")
_LINKS = {
    "overall": "See the figures",
    "classes": "See these items",
    "assessors": "See the evidence",
    "items": "See the most contested",
    "groups": "Compare groups",
}


def show_findings(findings: list[Finding]) -> None:
    """Draws the first finding across the page, with its advice, and the rest as a row of cards."""
    first, *rest = findings
    words, side = st.container(border=True, key="first-finding").columns([5, 1], vertical_alignment="center")
    advice = f" **{literal(first.advice)}**" if first.advice else ""
    words.markdown(f"##### {literal(first.headline)}\n{literal(first.detail)}{advice}")
    side.button(_LINKS[first.view], "finding-0", on_click=partial(_open, first), type="primary", width="stretch")
    per_row = len(rest) if len(rest) <= 4 else 3
    columns = [column for _ in range(0, len(rest), per_row or 1) for column in st.columns(per_row)]
    for number, (column, each) in enumerate(zip(columns, rest, strict=False), 1):
        with column.container(border=True, height="stretch", gap="xsmall", vertical_alignment="distribute"):
            with st.container(gap="xxsmall"):
                st.markdown(f"**{literal(each.headline)}**")
                st.markdown(f":small[{literal(each.detail)}]")
            st.button(f"{_LINKS[each.view]} →", f"finding-{number}", on_click=partial(_open, each), type="tertiary")


def _open(finding: Finding) -> None:
    """Turns to the finding's view, opened on the classes, the assessor or the groups that the finding is about."""
    picks = choices.picks()
    for key in ("first-class", "second-class", "compare", "item-order", "item-search", "item-form"):
        picks.pop(key, None)
    picks["assessor-part"] = "groups" if finding.view == "groups" else "each"
    picks["assessor"] = finding.assessor
    picks["assessor-chart"] = "habits" if finding.shows_habits else "verdict"
    choices.view().set("assessors" if finding.view == "groups" else finding.view)
    choices.reveal("cell-items" if finding.view == "classes" else "one-assessor" if finding.assessor else "views")


@st.dialog("Report")
def offer_report(work: WorkSummary) -> None:
    """Draws the dialog from which the report is downloaded."""
    project = work.project
    decided = latest_decisions()
    st.write(
        "One HTML file that opens offline and prints well, with the findings, the charts, the playable convergence "
        "plot and the settings. It names the assessors and quotes items, so share it as you would the data."
    )
    if project.has_several:
        st.write(f"It opens with the reliability table, then covers {literal(listed([project.question]))} in detail.")
    if work.disagreement.groups.comparisons:
        st.write(f"It never says who is in which group, and leaves out groups of fewer than {LEAST_REPORTED}.")
    outcome = result_or_refusal()

    def html() -> str:
        """Returns the report, with any decisions that have been made since the dialog was drawn."""
        return report_html(replace(work, project=decided(project)), outcome)

    options: dict[str, Any] = {"type": "primary", "icon": ":material/download:", "on_click": "ignore"}
    st.download_button("Download the report", html, "mlabel-report.html", "text/html", **options)


def show_overall(work: WorkSummary) -> None:
    """Draws the Overall view: the coefficients, the level, the judges, a split and the methods sentence."""
    summary = work.disagreement
    found = summary.agreement
    keys = [key for key in _LEADING if key != "percent_agreement" or not summary.scaled.is_continuous]
    main, side = st.columns([2, 1], gap="large")
    with main:
        _show_readings([reading for reading in found.readings if reading.key in keys])
    with side:
        _choose_scale(work)
    if summary.judges and summary.judges.people:
        st.subheader("The people, and each judge with them")
        choices.show_table(summary.judges.table(), width=720)
    if summary.paradox:
        st.info(literal(summary.paradox), icon=":material/lightbulb:")
    for note in found.notes:
        (st.warning if note.code in ("few-items", "stray-class") else st.caption)(literal(note.message))
    if summary.rounds:
        _show_rounds(summary.rounds, summary.data.question)
    left, right = st.columns(2, gap="large")
    if found.krippendorff_alpha.value is not None:
        with choices.section(left, "Agreement beyond chance", figures.THRESHOLDS_EXPLAINED):
            chart(figures.coefficients_figure(found))
    with right.expander("The other coefficients, with what each means"):
        _show_readings([found.reading(key) for key in found.coefficients if key not in keys])
    if found.paired_items:
        if summary.sample_size and summary.sample_size.margin > min(MARGINS):
            _show_sample_size(summary.sample_size)
        _show_split(work)
        _show_methods(summary.methods_sentence)


def _show_rounds(rounds: Rounds, question: str) -> None:
    """Draws a question's alpha by round, with the tables of its rounds."""
    st.subheader("Round by round")
    st.markdown(f"**{literal(rounds.headline)}.** {literal(rounds.detail)}")
    (_, first), *others = rounds.tables().items()
    choices.chart_beside_table(figures.rounds_figure({question: rounds}), first, "Alpha in each round")
    for column, (title, table) in zip(st.columns(2, gap="large"), others, strict=False):
        column.caption(title)
        column.dataframe(table, hide_index=True)


def _show_sample_size(plan: SampleSize) -> None:
    """Draws how many more items need two votes for alpha to be known to the margin that the visitor chooses."""
    st.subheader("How many more items?")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.segmented_control("Margin", MARGINS, format_func="± {:g}".format, **choices.ONE_OF, **_MARGIN.widget())
        st.markdown(plan.sentences(_MARGIN.value), width="stretch")


def _show_methods(sentence: str) -> None:
    """Draws the methods sentence under its heading, if there is one."""
    if sentence:
        st.subheader("For a paper's methods")
        st.code(sentence, language=None, wrap_lines=True)


def _show_readings(readings: list[CoefficientText]) -> None:
    """Draws each coefficient's value, interval and meaning, two to a row."""
    for start in range(0, len(readings), 2):
        for column, reading in zip(st.columns(2), readings[start:], strict=False):
            with column.container(gap="xxsmall"):
                st.metric(reading.title, reading.value)
                st.markdown(f"{reading.interval}  \n:small[{reading.meaning}]")


def _choose_scale(work: WorkSummary) -> None:
    """Draws the controls for the level of measurement and the order of the classes."""
    hint = "For ratings and other ordered labels, alpha can count a near miss as partial agreement."
    project = work.project
    summary = work.disagreement
    level = project.chosen.level
    data = summary.data
    st.selectbox("Level of measurement", LEVELS, format_func=str.capitalize, help=hint, **saving_widget("level", level))
    if project.ordering.likely_scale(project.undecided):
        offer_scale(project)
    else:
        may_be_ratings = level == "nominal" and len(data.classes) > 2
        st.caption(f"{LEVELS[level]}.{' For ratings, such as low to high, choose Ordinal.' if may_be_ratings else ''}")
    if level != "nominal" and len(data.classes) <= _MOST_CLASSES_ORDERED:
        names = [str(data.classes[position]) for position in data.display_order]
        present = project.ordering.present_order
        order = numeric_order(data.classes) if present is None else present
        hint = "Pick the lowest first. Leave out a class that has no place on the scale, such as “unsure”."
        options = {"format_func": choices.short_names(names), "select_all": False, **saving_widget("order", order)}
        st.multiselect("Classes, from lowest to highest", names, wrap=True, help=hint, **options)
    if summary.level_refusal:
        st.warning(f"Alpha stays nominal. {literal(summary.level_refusal)}")
    elif level != "nominal" and summary.scaled.level == "nominal":
        st.info("Alpha stays nominal until the classes are numbers, or you have put them in order.")


def _show_split(work: WorkSummary) -> None:
    """Draws the menu of columns to split by, and the agreement within each value of the chosen one."""
    st.subheader("Split by a column")
    if not (columns := split_columns(work.project.as_read)):
        st.caption("Add a column about the items, such as batch or language, to compare agreement across its values.")
        return
    choices.choose_split(columns, work.split_column)
    if split := work.split:
        figure = figures.split_figure(split, work.disagreement.agreement.krippendorff_alpha)
        choices.chart_beside_table(figure, split.table(), "Alpha in each part")
        st.caption(literal(split.note))


def show_questions(table: Reliability) -> None:
    """Draws the view of all questions: the reliability table, its plot, its downloads and the methods sentence."""
    with st.spinner("Measuring each question…"):
        rows, without, sets = table.spelled(), table.spelled_without_each(), table.spelled_sets()
    names = list(table.summaries)

    def open_question(place: int) -> None:
        """Turns to the Overall view of the question at this place in the table."""
        choose_question(names[place])
        choices.view().set("overall")

    words, button = st.columns([4, 1], vertical_alignment="center")
    words.markdown(f"**{literal(table.finding.headline)}.** {literal(table.finding.detail)}")
    with button.container(horizontal_alignment="right").popover("Download the table", icon=":material/download:"):
        for format, title in FORMATS.items():
            content = partial(reliability_bytes, table, format)
            st.download_button(title, content, f"reliability.{format}", on_click="ignore", width="stretch")
    columns = {name: st.column_config.Column(help=MEANINGS.get(name), alignment="right") for name in rows.columns[2:]}
    columns["Question"] = st.column_config.Column(pinned=True)
    # On a phone only the first two columns are in sight.
    rows = rows.assign(Question=told_apart(names, 24))[list(dict.fromkeys(["Question", ALPHA_HEADING, *rows.columns]))]
    clicks = choices.clicks("reliability", open_question)
    choices.show_table(rows, most_rows=_MOST_ROWS_IN_VIEW, column_config=columns, **clicks)
    st.caption(f"Click a row for that question's findings. {table.legend}")
    for note in table.notes:
        st.caption(literal(note.message))
    if scales := table.likely_scales:
        offer_scales(f"The classes of {literal(listed(list(scales)))} look like a scale.", scales)
    if rounds := {name: each.rounds for name, each in table.summaries.items() if each.rounds}:
        st.subheader("Round by round")
        chart(figures.rounds_figure(rounds), alt="Each question's alpha in each round")
    if not sets.empty:
        with choices.section(st.container(), "Whole sets of ticks", SETS_EXPLAINED):
            choices.show_table(sets)

    left, right = st.columns(2, gap="large")
    with choices.section(left, "Weakest first", figures.reliability_caption(table)):
        choices.clickable_chart(figures.reliability_figure(table), "reliability-plot", open_question)
    if not without.empty:
        hint = "A rise points to someone who reads that question differently from the rest."
        with choices.section(right, "Alpha without each assessor", hint):
            choices.show_table(without, most_rows=_MOST_ROWS_IN_VIEW, column_config={"Question": columns["Question"]})
    _show_methods(table.methods_sentence)
