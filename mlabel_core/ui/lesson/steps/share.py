"""Step 10: where there is no one true class, the unknown is a share of people."""

import streamlit as st

from mlabel_core.charts.lesson.share import share_figure
from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.share import Belief, simulated_votes
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart

MOST_VOTES = 200
WORTHS = (2, 4, 10, 30)


def _parse_votes(text: str) -> str:
    letters = text.strip().lower()
    if letters != "none" and not (0 < len(letters) <= MOST_VOTES and set(letters) <= {"y", "n"}):
        raise ValueError(text)
    return letters


VOTES = url.Parameter(parts.SCOPE, "votes", "yyn", _parse_votes)
PRIOR_SHARE = url.number(parts.SCOPE, "prior-share", 0.5, 0.05, 0.95)
PRIOR_VOTES = url.choice(parts.SCOPE, "prior-votes", WORTHS, 2)
TRUE_SHARE = parts.probability("true-share", 0.7)


def show() -> None:
    st.markdown(
        "Is this joke offensive? There may be no true answer, only a **share** of people who would say yes. Treat "
        "every share from 0% to 100% as a hypothesis. A yes multiplies each one's plausibility by that share, and a "
        "no by the rest. Add votes, and watch the posterior narrow."
    )
    votes = VOTES.value.removeprefix("none")
    controls, picture = parts.controls_and_picture()
    with controls:
        _buttons(votes)
        with st.expander("Change the prior"):
            parts.chance_slider("The share that you expect", PRIOR_SHARE, parts.HUNDREDTHS[5:100:5])
            st.select_slider("How many votes that is worth", WORTHS, **PRIOR_VOTES.widget())
    prior = Belief.prior(PRIOR_SHARE.value, PRIOR_VOTES.value)
    posterior = prior.after(votes)
    low, high = posterior.interval
    with picture:
        parts.answer(
            f"After {counted(len(votes), 'vote')}, expect " if votes else "Before any vote, expect ",
            percent(posterior.mean),
            f" to say yes. It is 95% sure to be between {percent(low)} and {percent(high)}.",
        )
        chart(share_figure(prior, votes), alt="The prior and the posterior over the share who would say yes")
        _sums(prior, votes)
        st.markdown(
            f"The chance that **most** people would say yes is {percent(posterior.chance_of_majority)}. With more "
            "votes that chance heads for 0% or 100%, as the posterior of a class does, while the share settles "
            "where people really stand. mlabel calls such shares an item's **opinions**, and learns their prior from "
            "all the other items."
        )


def _buttons(votes: str) -> None:
    def add(label: str, more: str) -> None:
        st.button(label, disabled=len(votes + more) > MOST_VOTES, on_click=parts.setter(VOTES, votes + more))

    st.markdown("Add a vote")
    with st.container(horizontal=True, gap="xsmall"):
        add("Yes", "y")
        add("No", "n")
        st.button("Undo", disabled=not votes, on_click=parts.setter(VOTES, votes[:-1] or "none"))
    true_share = parts.chance_slider("Or ask simulated people, whose true share is", TRUE_SHARE, parts.HUNDREDTHS[::5])
    with st.container(horizontal=True, gap="xsmall"):
        add("Ask 1", simulated_votes(true_share, len(votes), 1))
        add("Ask 10", simulated_votes(true_share, len(votes), 10))
        st.button("Clear", disabled=not votes, on_click=parts.setter(VOTES, "none"))


def _sums(prior: Belief, votes: str) -> None:
    beliefs = {
        "Prior\nas imagined votes, or pseudo-counts": prior,
        "Votes": Belief(0, 0).after(votes),
        "Posterior\nthe two added": prior.after(votes),
    }
    rows = [
        (name, decimal(belief.yes), decimal(belief.no), percent(belief.mean) if belief.yes + belief.no else "")
        for name, belief in beliefs.items()
    ]
    parts.numbers(["", "Yes", "No", "Share of yes"], rows, marked=2)
