"""Votes, counts and prior side by side, for a few items."""

from typing import Any

import streamlit as st

from mlabel_core.arrays import Floats
from mlabel_core.charts.theme import MUTED, class_colours, translucent
from mlabel_core.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.votes.priors import prior_from_counts
from mlabel_core.playback.items import ballots, tally, varied_items
from mlabel_core.ui.convergence.controls import smoothing_control
from mlabel_core.ui.templating import rendered
from mlabel_core.wording import abridged

MOST_CHIPS = 8


def priors_section(result: Result, followed: int) -> None:
    data, settings = result.data, result.settings
    st.subheader("From counts to the prior π")
    words, slider = st.columns([3, 1], vertical_alignment="center")
    power = "" if settings.sharpness == 1 else f", raises them to the power {settings.sharpness:g}"
    words.markdown(
        f"EM+Prior counts each item's votes, adds the smoothing to every count{power} and rescales them to sum to 1. "
        "A class whose prior is 0 can never win. The first row is the item that you are following."
    )
    with slider:
        smoothing_control(settings, place="priors")

    items, colours = varied_items(data, followed), class_colours(data.classes)
    priors = {"Prior π": prior_from_counts(data.counts[items], settings.smoothing, settings.sharpness)}
    if result.chosen != "em-prior":
        priors = {
            "Prior π in EM+Prior": priors["Prior π"],
            "Prior in this fit": result.history[-1].prior[items],
        }
    rows = [
        {
            "item": abridged(str(data.items[item]), 30),
            "votes": _votes(data, item, colours),
            "counts": tally(data, item),
            "priors": [_parts(data, prior[row], colours) for prior in priors.values()],
        }
        for row, item in enumerate(items)
    ]
    st.html(rendered("convergence/priors.html", priors=list(priors), rows=rows))


def _votes(data: Dataset, item: int, colours: list[str]) -> dict[str, Any]:
    votes = ballots(data, item)
    chips = [
        {
            "assessor": assessor and abridged(assessor, 16),
            "said": abridged(data.choice_name(choice), 40) + ("" if weight == 1 else f" × {weight:.4g}"),
            "colour": translucent(colours[choice] if choice < len(colours) else MUTED, 0.3),
        }
        for assessor, choice, weight in votes[:MOST_CHIPS]
    ]
    return {"chips": chips, "more": len(votes) - len(chips)}


def _parts(data: Dataset, prior: Floats, colours: list[str]) -> list[dict[str, Any]]:
    return [
        {"name": abridged(str(data.classes[at]), 40), "share": prior[at], "colour": translucent(colours[at], 0.45)}
        for at in data.display_order
        if prior[at] > 1e-3
    ]
