"""Step 10: where there is no one true class, the unknown is a share of people."""

import streamlit as st

from mlabel_core.charts.lesson.curves import share_figure
from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.share import Belief, simulated_votes
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart

MOST_VOTES = 200
OWN: dict[str, str | int] = {"Yes": "y", "No": "n", "Undo": -1}
ASKED = {"Ask 1": 1, "Ask 10": 10, "Clear": -MOST_VOTES}

VOTES = parts.letters("votes", "yyn", "yn", MOST_VOTES)
TRUE_SHARE = parts.probability("true-share", 0.7)


def show() -> None:
    """Shows step 10, in which votes narrow a belief about the share who would say yes."""
    st.markdown(
        "Is this joke offensive? There may be no true answer, only a **share** of people who would say yes. Is that "
        "share 20%, or 80%? A yes is four times as likely if it is 80%, so each yes favours the high shares, and each "
        "no the low ones. The curve shows how likely every share is. Add votes, and watch it narrow."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        st.markdown("Add a vote, or ask simulated people")
        votes = parts.letter_buttons(VOTES, MOST_VOTES, OWN, ASKED, queue=simulated_votes(TRUE_SHARE.value, MOST_VOTES))
        parts.chance_slider("Simulated people who would say yes", TRUE_SHARE, parts.HUNDREDTHS[::5])
        with st.expander("Change the prior"):
            expected = parts.probability("prior-share", 0.5, 0.05, 0.95)
            share = parts.chance_slider("The share that you expect", expected, parts.HUNDREDTHS[5:100:5])
            worth = parts.stops_slider("How many votes that is worth", "prior-votes", 2, (2, 4, 10, 30))
    prior = Belief.prior(share, worth)
    posterior = prior.after(votes)
    low, high = posterior.interval
    with picture:
        when = f"After {counted(len(votes), 'vote')}" if votes else "Before any vote"
        interval = f"It is 95% sure to be between {percent(low)} and {percent(high)}."
        parts.answer(f"{when}, expect ", percent(posterior.mean), f" to say yes. {interval}")
        chart(share_figure(prior, votes), alt="The prior and the posterior over the share who would say yes")
        _sums(prior, votes)
        st.markdown(
            f"The chance that **most** people would say yes is {percent(posterior.chance_of_majority)}. With more "
            "votes you become sure which side is larger, yet people still disagree: the share settles where they "
            "really stand. mlabel calls such shares an item's **opinions**, and learns their prior from other items."
        )


def _sums(prior: Belief, votes: str) -> None:
    """Shows a table in which the prior's imagined votes and the real ones add up to the posterior."""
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
