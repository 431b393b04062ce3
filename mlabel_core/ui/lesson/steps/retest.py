"""Step 4: each posterior is the next test's prior."""

from collections import Counter

import streamlit as st

from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.medical import HEALTH
from mlabel_core.teaching.bayes.table import BayesTable, share
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.steps import medical

MOST_TESTS = 8

RESULTS = parts.letters("results", "pp", "pn", MOST_TESTS)
REPEATS = parts.probability("repeats", 0.0)


def show() -> None:
    """Shows step 4, in which each further test result updates the odds."""
    st.markdown(
        "Take the test again. What you believed after the first result is your prior for the second. This is easiest "
        "in **odds**: 1 : 4 means one ill person to every four healthy ones, a chance of 1 in 5. If the ill get a "
        "result 24 times as often as the healthy, it multiplies the odds by 24. That is its **likelihood ratio**."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        st.markdown("Add a test result")
        letters = parts.letter_buttons(RESULTS, MOST_TESTS, {"Positive": "p", "Negative": "n", "Undo": -1})
        repeats = parts.chance_slider("Retests that just repeat the first result", REPEATS, parts.HUNDREDTHS[::5])
        with st.expander("Change the test"):
            medical.sliders()
    test, results = medical.current_test(), [letter == "p" for letter in letters]
    tables = test.retest(results, repeats)
    names = [f"Test {number}: {medical.RESULTS[result]}" for number, result in enumerate(results, 1)]
    with picture:
        if not tables:
            parts.answer("Before any test, your chance of being ill is ", percent(test.prevalence), ".")
        elif tables[-1].posterior is None:
            parts.answer(f"Test {len(tables)} cannot give that result with these settings, so there is no posterior.")
        else:
            tally = " and ".join(counted(n, medical.RESULTS[result]) for result, n in Counter(results).items())
            parts.answer(f"After {tally}, your chance of being ill is ", percent(tables[-1].first_posterior), ".")
        parts.ledger(test.ledger(tables, names), HEALTH, 0, 1, evidence="result")
        st.caption("Each result pushes the odds on from where the last bar ended. At 1 : 1 the chance is 50%.")
        if tables:
            rows = [_row(name, table) for name, table in zip(names, tables, strict=False)]
            parts.numbers(["", "Prior", "Likelihood ratio", "Posterior"], rows, marked=len(rows) - 1)
        st.markdown(
            "Multiplying assumes that tests err **independently**. If whatever fooled the first test fools the second "
            "too, you learn much less. Let 50% of retests repeat the first result, and the second says far less."
        )


def _row(name: str, table: BayesTable) -> tuple[str, ...]:
    """Returns one test's name, prior, likelihood ratio and posterior, as text."""
    quotient, ratio = " ÷ ".join(map(decimal, table.likelihood)), share(*table.likelihood)
    value = f": {'proof' if table.likelihood[0] else 'impossible'}" if ratio is None else f" = {decimal(ratio)}"
    return name, percent(table.prior[0]), quotient + value, percent(table.first_posterior)
