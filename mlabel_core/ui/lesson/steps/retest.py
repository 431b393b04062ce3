"""Step 4: each posterior is the next test's prior."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.table import BayesTable, share
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.steps import patient

MOST_TESTS = 8


def _parse_results(text: str) -> str:
    letters = text.strip().lower()
    if letters != "none" and not (0 < len(letters) <= MOST_TESTS and set(letters) <= {"p", "n"}):
        raise ValueError(text)
    return letters


RESULTS = url.Parameter(parts.SCOPE, "results", "pp", _parse_results)
REPEATS = parts.probability("repeats", 0.0)


def show() -> None:
    st.markdown(
        "Take the test again: the last posterior is your new prior. This is easiest in **odds**, where 1 : 4 means one "
        "ill person to every four healthy ones, a chance of 1 in 5. Each result multiplies the odds by its "
        "**likelihood ratio**: how many times as often the ill get that result as the healthy."
    )
    letters = RESULTS.value.removeprefix("none")
    controls, picture = parts.controls_and_picture()
    with controls:
        _buttons(letters)
        repeats = parts.chance_slider("Retests that just repeat the first result", REPEATS, parts.HUNDREDTHS[::5])
        with st.expander("Change the test"):
            patient.sliders()
    test, results = patient.current_test(), [letter == "p" for letter in letters]
    tables = test.retest(results, repeats)
    names = [f"Test {number}: {patient.RESULTS[result]}" for number, result in enumerate(results, 1)]
    with picture:
        if not tables:
            parts.answer("Before any test, your chance of being ill is ", percent(test.prevalence), ".")
        elif tables[-1].posterior is None:
            parts.answer(f"Test {len(tables)} cannot give that result with these settings, so there is no posterior.")
        else:
            tally = " and ".join(counted(n, patient.RESULTS[result]) for result, n in Counter(results).items())
            parts.answer(f"After {tally}, your chance of being ill is ", percent(tables[-1].first_posterior), ".")
        patient.show_ledger(test, tables, names)
        st.caption("Each result pushes the odds on from where the last bar ended. At 1 : 1 the chance is 50%.")
        if tables:
            _updates(tables, names)
        pointer = (
            "A retest that may only be a repeat has a likelihood ratio nearer to 1."
            if repeats
            else "Make 50% of retests repeat the first result, and see."
        )
        st.markdown(
            "Multiplying assumes that tests err **independently**. If whatever fooled the first test fools the second "
            f"too, you learn much less. {pointer}"
        )


def _buttons(letters: str) -> None:
    st.markdown("Add a test result")
    with st.container(horizontal=True, gap="xsmall"):
        for label, letter in (("Positive", "p"), ("Negative", "n")):
            st.button(label, disabled=len(letters) == MOST_TESTS, on_click=parts.setter(RESULTS, letters + letter))
        st.button("Undo", disabled=not letters, on_click=parts.setter(RESULTS, letters[:-1] or "none"))


def _updates(tables: Sequence[BayesTable], names: Sequence[str]) -> None:
    rows = [
        (name, percent(table.prior[0]), _ratio(table), percent(table.first_posterior))
        for name, table in zip(names, tables, strict=False)
    ]
    parts.numbers(["", "Prior", "Likelihood ratio", "Posterior"], rows, marked=len(rows) - 1)


def _ratio(table: BayesTable) -> str:
    quotient, ratio = " ÷ ".join(map(decimal, table.likelihood)), share(*table.likelihood)
    if ratio is None:
        return f"{quotient}: {'proof' if table.likelihood[0] else 'impossible'}"
    return f"{quotient} = {decimal(ratio)}"
