"""The class's guesses at the medical test, which step 3 of the lesson shows to whoever runs a vote."""

import streamlit as st

from mlabel_core.charts.voting import guess_bars
from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import typed_number
from mlabel_core.teaching.bayes.medical import MedicalTest
from mlabel_core.ui.state import current_access
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.vote.presenter import STYLE, change_rules
from mlabel_core.work.voting.poll import Poll, Rules


def class_guesses(test: MedicalTest, positive: bool) -> None:
    """Shows the button that puts the question on every voter's phone, and the histogram of their guesses."""
    if "vote" not in current_access().links:
        return
    question = test.question(positive)
    is_asking = Rules.of(current_access().work.project).guess == question
    label = "Stop asking the class" if is_asking else "Ask the class on their phones"
    st.html(STYLE)
    st.fragment(_histogram, run_every=1 if is_asking else None)(test, positive, is_asking=is_asking)
    st.button(label, on_click=lambda: change_rules(guess="" if is_asking else question))


def _histogram(test: MedicalTest, positive: bool, *, is_asking: bool) -> None:
    """Draws the guesses that have come in for this test."""
    work, question = current_access().work, test.question(positive)
    ballots = Poll(work).ballots
    typed = [typed_number(ballots.guesses[voter].get(question, ""), is_percentage=True) for voter in [*ballots.names]]
    guesses = [guess for guess in typed if guess is not None]
    if guesses or is_asking:
        summary = counted(len(guesses), "guess", "guesses")
        st.html(rendered("vote/guesses.html", summary=summary, bars=guess_bars(guesses, test, positive)))
