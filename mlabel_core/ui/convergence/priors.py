"""Votes, counts and prior side by side, for a few items."""

from typing import Any

import numpy as np
import streamlit as st

from mlabel_core.charts.playback.items import ballots, class_names, item_names, tally, varied_items
from mlabel_core.charts.player.panel import Look, look_of
from mlabel_core.charts.theme import MUTED, translucent
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.votes.agreement import priors_both_ways
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import abridged, told_apart
from mlabel_core.ui.templating import rendered

MOST_CHIPS = 8


def priors_section(result: Result, followed: int) -> None:
    """Draws the table of a few items' votes, counts and priors."""
    data, settings = result.data, result.settings
    st.subheader("From counts to the prior π")
    power = "" if settings.sharpness == 1 else f", raises them to the power {settings.sharpness:g}"
    st.markdown(
        f"**From shares**, EM+Prior adds the smoothing to an item's counts{power} and rescales them to sum to 1. A "
        "class whose prior is 0 can never win, so one vote settles an item. **From agreement**, it asks how likely "
        "the counts are under each class, given how often this crowd errs. Choose between them under More settings. "
        "The first row is the item that you follow."
    )

    items, look = varied_items(data, followed), look_of(result)
    both = priors_both_ways(data, data.counts[items], settings.smoothing, settings.sharpness)
    in_use = settings.prior if settings.method == "em-prior" else None
    priors = {f"π from {name}{' (in use)' if name == in_use else ''}": prior for name, prior in both.items()}
    if in_use is None:
        priors["Prior in this fit"] = result.history[-1].prior[items]
    names = item_names(data, np.array(items), 30)
    rows = [
        {
            "item": names[row],
            "votes": _votes(data, item, look.colours),
            "counts": tally(data, item),
            "priors": [_parts(prior[row], look) for prior in priors.values()],
        }
        for row, item in enumerate(items)
    ]
    st.html(rendered("convergence/priors.html", priors=list(priors), rows=rows))


def _votes(data: Dataset, item: int, colours: list[str]) -> dict[str, Any]:
    """Returns the coloured chips for an item's first votes, and how many `more` it has."""
    votes, names = ballots(data, item), class_names(data, 40)
    voters = told_apart((assessor or "" for assessor, _, _ in votes[:MOST_CHIPS]), 16)
    chips = [
        {
            "assessor": voter,
            "said": (names[choice] if choice < len(names) else abridged(data.choice_name(choice), 40))
            + ("" if weight == 1 else f" × {weight:.4g}"),
            "colour": translucent(colours[choice] if choice < len(colours) else MUTED, 0.3),
        }
        for voter, (_, choice, weight) in zip(voters, votes, strict=False)
    ]
    return {"chips": chips, "more": len(votes) - len(chips)}


def _parts(prior: Floats, look: Look) -> list[dict[str, Any]]:
    """Returns the name, share and colour of each visible part of a prior's bar."""
    names = class_names(look.data, 20)
    return [
        {"name": names[at], "share": prior[at], "colour": translucent(look.colours[at], 0.45)}
        for at in look.order
        if prior[at] > 1e-3
    ]
