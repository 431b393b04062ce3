"""The three answers at the top of the page, and the evidence for each."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from mlabel_core.analysis.disagreement.intervals import number
from mlabel_core.analysis.judging import tables
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.rates import RATE_EXPLAINED
from mlabel_core.analysis.judging.replacement import EPSILON_EXPLAINED, EPSILON_STEPS, TEST_EXPLAINED
from mlabel_core.charts import judges as charts
from mlabel_core.data.dataset import Note
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui.disagreement.choices import choose_split, show_table
from mlabel_core.ui.judges.choices import QUESTIONS
from mlabel_core.ui.navigation import page
from mlabel_core.ui.scale import saving_widget
from mlabel_core.ui.state import current_project
from mlabel_core.ui.widgets import chart, literal

_VERDICTS = {True: ":material/check_circle: Yes", False: ":material/cancel: No", None: "Not known yet"}


def show_answers(found: Assessment, judge: Judge) -> None:
    rate, mistakes = judge.rate.of(found.focus), judge.mistakes
    figure = number(rate.corrected.value, percent=found.focus is not None) if rate else _VERDICTS[None]
    differ = mistakes and (
        f"{1 - mistakes.matches:.0%} differ" if found.classes else f"{mistakes.mean_distance:,.3g} off"
    )
    cards = {
        "test": (_VERDICTS[judge.passed], judge.verdict, judge.test_notes),
        "rate": (figure if judge.rate.looks_random else f"{figure}?", found.rate_sentence(judge), judge.rate.notes),
        "mistakes": (
            differ if mistakes else _VERDICTS[None],
            found.mistakes_sentence(judge),
            judge.answer_notes,
        ),
    }
    if found.data.comparisons is not None:
        del cards["rate"]
    for column, (view, (headline, sentence, notes)) in zip(st.columns(len(cards)), cards.items(), strict=True):
        with column.container(border=True, height="stretch", gap="xsmall", key=f"answer-{view}"):
            st.metric(QUESTIONS[view], headline)
            st.markdown(literal(sentence))
            show_cautions(note for note in notes if note.message != judge.reason)


def show_cautions(notes: Iterable[Note]) -> None:
    for note in notes:
        st.markdown(f":orange[:material/warning:] :small[{literal(note.message)}]")


_MOST_DISSENTS = 1000


def show_test(found: Assessment, judge: Judge) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("How the test works")
        st.write(TEST_EXPLAINED)
        if judge.test:
            st.slider(
                "Allowance ε for being cheaper",
                0.0,
                EPSILON_STEPS[-1],
                step=0.01,
                **saving_widget("epsilon", min(found.epsilon, EPSILON_STEPS[-1])),
            )
            st.caption(EPSILON_EXPLAINED)
    with right:
        if judge.test:
            st.subheader(judge.test.turning_point.removesuffix("."))
            chart(charts.epsilon_figure(found, judge), alt="The share of the people beaten, at each allowance")
    st.subheader("The judges, from the best" if len(found.judges) > 1 else "In figures")
    _show_table(tables.ranking(found))
    st.caption(" ".join(f"**{name}:** {tables.HINTS[name]}" for name in ("Winning rate", "Advantage")))
    if judge.test:
        with st.expander(f"{literal(listed([judge.name]))} against each person"):
            _show_table(tables.people(found, judge))


def show_rate(found: Assessment, judge: Judge) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("How the rate is corrected")
        st.write(RATE_EXPLAINED)
        st.markdown(literal(judge.rate.precision(found.focus)))
        _link_to_audit()
        if current_project().log.audit or found.rates.audit_only:
            hint = "Choose this if the people's items were not drawn at random."
            st.toggle("Use only the audit's labels", help=hint, **saving_widget("audit_only", found.rates.audit_only))
    if not judge.rate.of(found.focus):
        return
    with right:
        st.subheader("Three estimates")
        chart(charts.rate_figure(found, judge), alt="The rate by the judge, by the people and corrected")
    _show_table(tables.shares(judge.rate))
    n, most = len(judge.rate.shares), tables.MOST_CLASSES
    apart = " Each class is estimated on its own, so the shares may not add up to exactly 100%." if n > 2 else ""
    cut = f" These are the commonest {most} of {n:,} classes." if n > most else ""
    st.caption(f"In brackets are 95% intervals.{apart}{cut}")
    _show_split(found, judge)


def _link_to_audit() -> None:
    label = "Label random items in the audit"
    st.page_link(page("review"), label=label, icon=":material/casino:", query_params={"view": "audit"})


def _show_split(found: Assessment, judge: Judge) -> None:
    if not (columns := list(map(str, found.data.content.columns))):
        return
    st.subheader("The rate in each part")
    choose_split(columns, found.column)
    if any(part.of(found.focus) for part in judge.parts.values()):
        chart(charts.parts_figure(found, judge), alt="The corrected rate in each part")
    if judge.parts:
        _show_table(tables.parts(judge, found.focus))


def _show_table(table: pd.DataFrame, **options: Any) -> Any:
    """Draws a table with a hint on each heading that has one, and returns its selection."""
    hints = {name: st.column_config.Column(help=tables.HINTS[name]) for name in table.columns if name in tables.HINTS}
    return show_table(table, column_config=hints, **options)


def show_mistakes(found: Assessment, judge: Judge) -> None:
    if (mistakes := judge.mistakes) is None:
        _link_to_audit()
        return
    if not found.classes:
        st.caption(
            "Continuous ratings have no classes to confuse. The Disagreement page compares the judge band by band."
        )
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Its confusion with the people")
        chart(charts.confusion_figure(found, mistakes), alt="What the judge says for each of the people's classes")
        st.caption(f"On {counted(mistakes.items, 'item')}. Blue is agreement and orange confusion.")
    with right:
        st.subheader("A judge is like a medical test")
        _link_to_lesson(found, judge, mistakes)
        _show_table(tables.classes(found, mistakes))
        st.caption(f"**Leniency:** {tables.HINTS['Leniency']} In brackets are 95% intervals.")
    _show_dissents(found, mistakes)


def _link_to_lesson(found: Assessment, judge: Judge, mistakes: Mistakes) -> None:
    name = found.focus or list(found.classes)[-1]
    position, rate = found.classes[name], judge.rate.of(name)
    sensitivity, specificity = mistakes.sensitivity, mistakes.specificity
    if not (rate and sensitivity.count[position] and specificity.count[position]):
        return
    found_share, false_share = float(sensitivity.value[position]), 1 - float(specificity.value[position])
    st.markdown(
        f"As a test for {literal(listed([name]))}, it finds {found_share:.0%} of the items that people label so: its "
        f"**sensitivity**. It also says so of {false_share:.0%} of the others, so its **specificity** is "
        f"{1 - false_share:.0%}. That is why counting its answers does not give the true rate."
    )
    figures = {"prevalence": rate.corrected.value, "sensitivity": found_share, "false-positive": false_share}
    st.page_link(
        page("bayes"),
        label="See these figures in the lesson's medical test",
        icon=":material/school:",
        query_params={"step": "3"} | {key: f"{min(max(value, 0.001), 0.999):.3f}" for key, value in figures.items()},
    )


def _show_dissents(found: Assessment, mistakes: Mistakes) -> None:
    st.subheader("Where the people agree and it dissents")
    if (table := tables.dissents(found, mistakes, _MOST_DISSENTS)).empty:
        st.caption("The judge never differs from people who all agree.")
        return
    items = counted(len(mistakes.dissents.items), "item")
    st.caption(
        f"On {items}, every human label names one class and the judge another. Click a row to open it in Review."
    )
    if decided := current_project().log.labels:
        table.insert(4, "Your decision", table["Item"].map(decided).fillna(""))
    clicked = _show_table(table, key="judges-dissents", on_select="rerun", selection_mode="single-cell")
    for row, _ in clicked.selection.cells[:1]:
        st.switch_page(page("review"), query_params={"view": "queue", "item": table["Item"].iloc[row]})
