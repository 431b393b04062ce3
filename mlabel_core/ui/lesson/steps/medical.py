"""Step 3: a guess, then one problem as people, a tree, a table and odds."""

import streamlit as st

from mlabel_core.teaching.bayes.figures import decimal, percent, typed_number
from mlabel_core.teaching.bayes.medical import Guess, MedicalTest
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.pictures import people_picture, tree_picture
from mlabel_core.ui.lesson.steps import patient

VIEWS = {"people": "People", "tree": "Tree", "table": "Table", "odds": "Odds"}
QUEUE = (1, 10, 30, 100, 300, 1000)
GRID, POPULATION = QUEUE[-1], 100_000

VIEW = url.choice(parts.SCOPE, "view", VIEWS, "people")
RESULT = url.choice(parts.SCOPE, "result", patient.RESULTS.values(), "positive")
TESTED = url.choice(parts.SCOPE, "tested", QUEUE, GRID)

_HAS_GUESSED = "bayes-has-guessed"

DIAGNOSES = {
    Guess.RIGHT: "Well judged. Most people are far off.",
    Guess.REVERSED: (
        "You reversed the conditional. That figure says how often the test is right about someone whose health is "
        "known. Here you know the result, and ask about the health."
    ),
    Guess.IGNORED_THE_TEST: "You ignored the test. That is the prior: the chance before any result.",
    Guess.NOT_NORMALISED: (
        "You forgot to normalise. That is prior × likelihood, a share of everybody. Divide it by the share of people "
        "who get this result."
    ),
    Guess.TOO_HIGH: "Too high. Below, count how many of the people with this result are healthy.",
    Guess.TOO_LOW: "Too low. Below, count how many of the people with this result are ill.",
}


def show() -> None:
    test, positive = patient.current_test(), RESULT.value == "positive"
    _ask(test, positive)
    controls, picture = parts.controls_and_picture()
    with controls:
        patient.sliders()
        parts.switch("Your result", RESULT, {name: name.capitalize() for name in patient.RESULTS.values()})
        if VIEW.value == "people":
            st.select_slider("People tested so far", QUEUE, format_func="{:,}".format, **TESTED.widget())
    with picture:
        view = parts.switch("Show it as", VIEW, VIEWS, hide_label=True)
        {"people": _people, "tree": _tree, "table": _table, "odds": _odds}[view](test, positive)
        _answer(test, positive)


def _ask(test: MedicalTest, positive: bool) -> None:
    """Until the learner has guessed, the style sheet gives the question the whole screen."""
    result = patient.RESULTS[positive]
    # A guess belongs to its question, so other settings give an empty box.
    key = f"guess-{test}-{result}"
    if typed_number(st.session_state.get(key, ""), is_percentage=True) is not None:
        st.session_state[_HAS_GUESSED] = True
    with st.container(key="guessed" if _HAS_GUESSED in st.session_state else "guess-first"):
        st.markdown(
            f"{percent(test.prevalence)} of people have a disease. A test is positive for {percent(test.sensitivity)} "
            f"of the ill, and for {percent(test.false_positive_rate)} of the healthy. You test **{result}**. "
            "What is the chance that you are ill?"
        )
        field, verdict = st.columns([1, 2], gap="medium", vertical_alignment="bottom")
        with field:
            guess = parts.number_box("Guess before you read on, in percent", key)
        diagnosis = None if guess is None else test.diagnose(guess / 100, positive)
        if diagnosis:
            tell = verdict.success if diagnosis is Guess.RIGHT else verdict.info
            tell(f"It is **{percent(test.table(positive).first_posterior)}**. {DIAGNOSES[diagnosis]}")
        if _HAS_GUESSED not in st.session_state:
            verdict.button("Show the answer", on_click=lambda: st.session_state.update({_HAS_GUESSED: True}))


def _people(test: MedicalTest, positive: bool) -> None:
    people_picture(test.crowd(GRID).first(TESTED.value), positive)
    if test.rounds(GRID):
        st.caption(f"A crowd of {GRID:,} is rounded to whole people, so its shares differ a little from those below.")


def _tree(test: MedicalTest, positive: bool) -> None:
    tree_picture(test.crowd(POPULATION), positive)
    st.caption(f"Only the two boxes with a thick border hold people who test {patient.RESULTS[positive]}, like you.")


def _table(test: MedicalTest, positive: bool) -> None:
    likelihood = f"Likelihood\nof a {patient.RESULTS[positive]}"
    parts.bayes_table(test.table(positive), prior="Prior\nP(health)", likelihood=likelihood)


def _odds(test: MedicalTest, positive: bool) -> None:
    table = test.table(positive)
    patient.show_ledger(test, [table], [f"Test {patient.RESULTS[positive]}"])
    st.caption(
        "Odds of 1 : 4 mean one ill person to every four healthy ones, a chance of 1 in 5. A result multiplies the "
        f"odds by its **likelihood ratio**, here {' ÷ '.join(map(decimal, table.likelihood))}."
    )


def _answer(test: MedicalTest, positive: bool) -> None:
    table, result = test.table(positive), patient.RESULTS[positive]
    if table.posterior is None:
        parts.answer(f"With these settings nobody can test {result}. What cannot happen has no posterior.")
        return
    ill, healthy = test.crowd(POPULATION).with_result(positive)
    about = "about " if test.rounds(POPULATION) else ""
    if_ill_it_is, if_healthy_it_is = ("true", "false") if positive else ("false", "true")
    parts.answer(
        f"In {POPULATION:,} people, {about}{ill:,} ill ({if_ill_it_is} {result}s) and {healthy:,} healthy "
        f"({if_healthy_it_is} {result}s) get your result. So your chance of being ill is ",
        percent(table.first_posterior),
        ".",
    )
    seen, evidence = "+" if positive else "-", decimal(table.evidence)
    if_ill, if_healthy = (
        rf"{decimal(p)} \times {decimal(q)}" for p, q in zip(table.prior, table.likelihood, strict=True)
    )
    parts.formula(rf"P({seen}) = {{{if_ill} + {if_healthy}}} = {evidence}")
    parts.formula(
        rf"P(\text{{ill}} \mid {seen}) = \frac{{P(\text{{ill}}) \, P({seen} \mid \text{{ill}})}}{{P({seen})}}"
        f" = {parts.quotient(if_ill, evidence, table.first_posterior)}"
    )
