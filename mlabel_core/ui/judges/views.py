"""The three answers at the top of the page, and the evidence for each."""

from collections.abc import Iterable

import streamlit as st

from mlabel_core.analysis.judging import sentences, tables
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.epsilon import EXPLAINED, STEPS
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.sampling import split_columns
from mlabel_core.charts import judges as charts
from mlabel_core.data.dataset import Note
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui.judges import choices
from mlabel_core.ui.judges.choices import QUESTIONS
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import chart, literal

_VERDICTS = {True: ":material/check_circle: Yes", False: ":material/cancel: No", None: "Not known yet"}


def show_answers(found: Assessment, judge: Judge, focus: str | None) -> None:
    rate, mistakes = judge.rate.of(focus), judge.comparison.mistakes
    figure = sentences.number(rate.corrected.value, share=focus is not None) if rate else _VERDICTS[None]
    cards = {
        "test": (_VERDICTS[judge.passed], judge.verdict, judge.test_notes),
        "rate": (figure + "?" * (not judge.rate.looks_random), found.rate_sentence(judge, focus), judge.rate.notes),
        "mistakes": (
            f"{1 - mistakes.matches:.0%} differ" if mistakes else _VERDICTS[None],
            found.mistakes_sentence(judge, focus),
            judge.comparison.notes,
        ),
    }
    for column, (view, (headline, sentence, notes)) in zip(st.columns(len(cards)), cards.items(), strict=True):
        with column.container(border=True, height="stretch", gap="xsmall", key=f"answer-{view}"):
            st.metric(QUESTIONS[view], headline)
            st.markdown(literal(sentence))
            show_cautions(note for note in notes if note.message != judge.reason)


def show_cautions(notes: Iterable[Note]) -> None:
    for note in notes:
        st.markdown(f":orange[:material/warning:] :small[{literal(note.message)}]")


_MOST_DISSENTS = 1000
_NO_SPLIT = "No split"


def show_test(found: Assessment, judge: Judge) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("How the test works")
        st.write(sentences.TEST_EXPLAINED)
        if judge.comparison.test:
            st.slider("Allowance ε for being cheaper", 0.0, STEPS[-1], step=STEPS[1], **choices.epsilon.widget())
            st.caption(EXPLAINED)
    with right:
        if judge.comparison.test:
            st.subheader(sentences.turning_point(judge.comparison).removesuffix("."))
            chart(charts.epsilon_figure(found, judge), alt="The share of the people beaten, at each allowance")
    st.subheader("The judges, from the best" if len(found.judges) > 1 else "In figures")
    choices.show_table(tables.ranking(found))
    st.caption(" ".join(f"**{name}:** {tables.HINTS[name]}" for name in ("Winning rate", "Advantage")))
    if judge.comparison.test:
        with st.expander(f"{literal(listed([judge.name]))} against each person"):
            choices.show_table(tables.people(found, judge))


def show_rate(found: Assessment, judge: Judge, focus: str | None) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("How the rate is corrected")
        st.write(sentences.RATE_EXPLAINED)
        st.markdown(literal(sentences.precision(judge.rate, focus)))
        _link_to_audit()
        if current_project().log.audit:
            hint = "Choose this if the people's items were not drawn at random."
            st.toggle("Use only the audit's labels", help=hint, **choices.audit_only.widget())
    if not judge.rate.of(focus):
        return
    with right:
        st.subheader("Three estimates")
        chart(charts.rate_figure(found, judge, focus), alt="The rate by the judge, by the people and corrected")
    choices.show_table(tables.shares(judge.rate))
    st.caption(sentences.shares_caption(judge.rate, tables.MOST_CLASSES))
    _show_split(found, judge, focus)


def _link_to_audit() -> None:
    label = "Label random items in the audit"
    st.page_link(page("review"), label=label, icon=":material/casino:", query_params={"view": "audit"})


def _show_split(found: Assessment, judge: Judge, focus: str | None) -> None:
    if not (columns := remembered("judges-columns", found.rates, lambda: split_columns(found.data))):
        return
    st.subheader("The rate in each part")
    if (column := choices.pick("Split by", "by", [*columns, _NO_SPLIT], width=240)) == _NO_SPLIT:
        return
    parts = remembered("judges-parts", (found.rates, judge.name, column), lambda: found.rates.by(judge.name, column))
    if any(part.of(focus) for part in parts.values()):
        chart(charts.parts_figure(found, parts, focus), alt="The corrected rate in each part")
    choices.show_table(tables.parts(parts, focus))


def show_mistakes(found: Assessment, judge: Judge, focus: str | None) -> None:
    if (mistakes := judge.comparison.mistakes) is None:
        _link_to_audit()
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Its confusion with the people")
        chart(charts.confusion_figure(found, mistakes), alt="What the judge says for each of the people's classes")
        st.caption(f"On {counted(mistakes.items, 'item')}. Blue is agreement and orange confusion.")
    with right:
        st.subheader("A judge is like a medical test")
        _link_to_lesson(found, judge, mistakes, focus)
        choices.show_table(tables.classes(found, mistakes))
        st.caption(f"**Leniency:** {tables.HINTS['Leniency']} In brackets are 95% intervals.")
    _show_dissents(found, mistakes)


def _link_to_lesson(found: Assessment, judge: Judge, mistakes: Mistakes, focus: str | None) -> None:
    name = found.classes[-1] if focus is None else focus
    position, rate = found.position(name), judge.rate.of(name)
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
    st.caption(sentences.dissents(mistakes) + " Click a row to open it in Review." * bool(len(mistakes.dissents.items)))
    if (table := tables.dissents(found, mistakes, _MOST_DISSENTS)).empty:
        return
    if decided := current_project().log.labels:
        table.insert(4, "Your decision", table["Item"].map(decided).fillna(""))
    clicked = choices.show_table(table, key="judges-dissents", on_select="rerun", selection_mode="single-cell")
    for row, _ in clicked.selection.cells[:1]:
        st.switch_page(page("review"), query_params={"view": "queue", "item": table["Item"].iloc[row]})
