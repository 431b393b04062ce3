"""The side trips that have a picture of their own: steps 5, 6, 7 and 10."""

import math

import numpy as np
import streamlit as st

from mlabel_core.charts.lesson import decision_figure, share_figure, temperature_figure
from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes import side_trips as example
from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.side_trips import COLDEST, FEATURES, HOTTEST, Belief, ClientTable, Decision
from mlabel_core.ui import navigation
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart

DENSITIES = {"bins": "Bins", "mixture": "Bell curves"}
DENSITY = parts.choice("model", DENSITIES, "mixture")
MOST_CELLS_DRAWN = 1300
MOST_VOTES = 200
VOTES = parts.letters("votes", "yyn", "yn", MOST_VOTES)
TRUE_SHARE = parts.probability("true-share", 0.7)


def show_deciding() -> None:
    """Shows step 5, on where to draw the line between two overlapping classes."""
    controls, picture = parts.controls_and_picture(
        "The ill tend to have higher blood readings than the healthy, but the two overlap, so any boundary makes "
        "mistakes. The best boundary depends on how common the illness is, and on what each mistake costs."
    )
    with controls:
        decision = Decision(
            parts.chance_slider("Prior: patients who are ill", parts.probability("ill", 0.2)),
            parts.slider("Cost of missing an illness", "miss-cost", 1, 1, 20),
            parts.slider("Cost of a false alarm", "alarm-cost", 1, 1, 20),
        )
    with picture:
        if math.isfinite(decision.boundary):
            crossing = "posteriors" if decision.miss_cost == decision.alarm_cost else "expected costs"
            parts.answer("Say “ill” above a reading of ", f"{decision.boundary:.1f}", f", where the {crossing} cross.")
        else:
            parts.answer("A prior of 0% or 100% is certainty. No reading can move it, so there is no boundary.")
        chart(decision_figure(decision), alt="The readings of the ill and the healthy, with the boundary between them")
        st.markdown(
            "With equal costs, pick the class with the higher posterior: **maximum a posteriori**, or MAP. With equal "
            "priors too, that is the class with the higher likelihood: **maximum likelihood**."
        )
        alarm, both = str(decision.alarm_cost), f"{decision.alarm_cost} + {decision.miss_cost}"
        rule = r"{P(\text{ill} \mid \text{reading})} > \frac{\text{alarm cost}}{\text{alarm cost} + \text{miss cost}}"
        parts.formula(rf"\text{{Say ill when }} {rule} = {parts.quotient(alarm, both, decision.threshold)}")
        _rules(decision)
        st.markdown(
            "The numbers inside a classifier can be chosen by maximum likelihood or MAP too. **Bayesian learning** "
            "does not choose: it averages over all the classifiers that fit the data."
        )
        paper = navigation.page("paper")
        st.page_link(paper, query_params={"scene": "bayesian"}, label="See MAP beside Bayesian learning")


def _rules(decision: Decision) -> None:
    """Shows a table of the boundary, mistakes and cost under each of three rules for deciding."""
    rules = {
        "Maximum likelihood\nignores priors and costs": Decision(0.5).boundary,
        "MAP\nignores costs": Decision(decision.prior_ill).boundary,
        "Least expected cost": decision.boundary,
    }
    rows = []
    for name, at in rules.items():
        missed, alarmed, cost = decision.mistakes(at)
        mistakes = f"{missed:.1%}", f"{alarmed:.1%}"
        rows.append((name, f"{at:.1f}" if math.isfinite(at) else "none", *mistakes, f"{cost:.3f}"))
    headings = ["Rule", "Boundary", "Missed\nof all patients", "Alarms\nof all patients", "Cost\nper patient"]
    parts.numbers(headings, rows, marked=len(rows) - 1)


def show_temperature() -> None:
    """Shows step 6, in which bins or bell curves give a likelihood for a temperature."""
    controls, picture = parts.controls_and_picture(
        f"Is a day cold, normal, warm or hot? You have {example.DAYS} simulated days to learn from, but perhaps none "
        "with exactly today's temperature. So count the days in ranges, called **bins**, or draw a few bell curves "
        "over each class: a **mixture of Gaussians**. Either gives a likelihood for the table of step 2."
    )
    with controls:
        degrees = parts.slider("Today's temperature", "temperature", 18.5, COLDEST, HOTTEST, step=0.5, format="%g °C")
        is_mixture = parts.switch("Likelihood from", DENSITY, DENSITIES) == "mixture"
        bins = example.binned(parts.stops_slider("Bin width", "bin-width", 2.0, example.BIN_WIDTHS, "{:g} °C"))
        bells = parts.slider("Bell curves for each class", "bells", 2, 1, 4, disabled=not is_mixture)
    densities = example.mixture(bells) if is_mixture else bins
    table = densities.table(degrees)
    with picture:
        if table.posterior is None or table.winner is None:
            parts.answer(f"No day fell in the bin of {degrees:g} °C, so bins have no answer. Try bell curves.")
        else:
            likeliest = f"{table.hypotheses[table.winner]}: {percent(table.posterior[table.winner])}"
            parts.answer(f"At {degrees:g} °C the day is most probably ", likeliest, ".")
        figure = temperature_figure(densities, degrees, behind=bins if is_mixture else None)
        chart(figure, alt="Each class's likelihood and posterior at every temperature")
        if is_mixture:
            st.caption("The lines are the bell curves. The bins are shaded behind them, for comparison.")
        st.markdown(
            "The likelihoods are lumpy, yet the posteriors have flat **plateaus**: where only one class is likely, it "
            "takes nearly 100%. Narrow bins leave gaps, and wide bins blur the borders."
        )
        parts.bayes_table(table, prior="Prior\nshare of days", likelihood="Likelihood\nper degree", marked=table.winner)


def show_dimensions() -> None:
    """Shows step 7, on why a table of counts fails as features are added."""
    controls, picture = parts.controls_and_picture(
        "Is a new client a **risk** or **safe**? A bank cuts each feature, such as income, into ranges, or bins. Its "
        "table has a **cell** for every combination of bins, and it looks at the past clients in the new one's cell. "
        "Every feature multiplies the number of cells, and an empty cell has no answer."
    )
    with controls:
        table = ClientTable(
            parts.slider("Features, or dimensions (d)", "dimensions", 4, 1, len(FEATURES)),
            parts.slider("Bins for each feature", "bins", 5, 2, 10),
            parts.stops_slider("Simulated clients", "clients", 200, example.CLIENT_COUNTS),
        )
        st.caption(f"Features: {', '.join(FEATURES[: table.dimensions])}.")
    with picture:
        _cells(table)
        st.markdown(
            "As a rule of thumb, a table needs 20 clients for one feature and 400 for two. This one needs "
            f"**{table.rule_of_thumb:,}**, and has {table.clients:,}. That is the **curse of dimensionality**. Speech "
            "and handwriting have hundreds of features, so recognising them had to wait for very much data."
        )
        _models(table)


def _cells(table: ClientTable) -> None:
    """Says how many of the table's cells are empty, and draws the majority class of each cell, or of one slice's."""
    power = " × ".join([str(table.bins)] * table.dimensions)
    cells = f"{power} = {table.cells:,}" if table.dimensions > 1 else power
    parts.answer(f"The table has {cells} cells, and ", f"{percent(table.empty_cells / table.cells)} are empty", ".")
    drawn = max(count for count in range(1, table.dimensions + 1) if table.bins**count <= MOST_CELLS_DRAWN)
    risky, safe = table.slice(drawn)
    marks = np.select([risky > safe, safe > risky, risky > 0], ["diamond", "dot", "ring"], "").ravel().tolist()
    rows, columns = risky.shape
    description = f"A table of {table.cells:,} cells; {table.empty_cells:,} are empty."
    parts.draw("cells", description, marks=marks, columns=columns, width=columns * min(56, 360 / rows))
    slices = table.bins ** (table.dimensions - drawn)
    st.caption("A square is a cell." + (f" This is one of the table's {slices:,} slices." if slices > 1 else ""))


def _models(table: ClientTable) -> None:
    """Shows the size and accuracy of the table, a Gaussian and naive Bayes, and why the last two do better."""
    names = ("Table of counts\nassumes nothing", "Gaussian\nassumes a bell shape", "Naive Bayes\nassumes independence")
    models = zip(names, ("binsᵈ", "d(d + 3)/2", "bins × d"), table.models(), strict=True)
    rows = [(name, f"{size:,}\n{formula}", f"{accuracy:.0%}") for name, formula, (size, accuracy) in models]
    headings = ["Model", "Numbers to learn\nfor each class", f"Right\non {example.NEW_CLIENTS:,} new clients"]
    parts.numbers(headings, rows, marked=len(rows) - 1)
    st.markdown(
        "The way out is to assume something. **Naive Bayes** takes the features to be independent once you know the "
        "class (*conditional independence*), so it learns one small table for each and multiplies. These simulated "
        "clients meet both assumptions; real ones only come close."
    )
    product = r"{P(\text{income} \mid \text{risk}) \times P(\text{debt} \mid \text{risk})}"
    parts.formula(rf"P(\text{{income}}, \text{{debt}} \mid \text{{risk}}) = {product}")


def show_share() -> None:
    """Shows step 10, in which votes narrow a belief about the share who would say yes."""
    controls, picture = parts.controls_and_picture(
        "Is this joke offensive? There may be no true answer, only a **share** of people who would say yes. Is that "
        "share 20%, or 80%? A yes is four times as likely if it is 80%, so each yes favours the high shares, and each "
        "no the low ones. The curve shows how likely every share is. Add votes, and watch it narrow."
    )
    with controls:
        st.markdown("Add a vote, or ask simulated people")
        queue = example.simulated_votes(TRUE_SHARE.value, MOST_VOTES)
        asking = {"Ask 1": 1, "Ask 10": 10, "Clear": -MOST_VOTES}
        votes = parts.letter_buttons(VOTES, MOST_VOTES, {"Yes": "y", "No": "n", "Undo": -1}, asking, queue=queue)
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
    rows = []
    cast = Belief(0, 0).after(votes)
    names = ("Prior\nas imagined votes, or pseudo-counts", "Votes", "Posterior\nthe two added")
    for name, belief in zip(names, (prior, cast, prior.after(votes)), strict=True):
        mean = percent(belief.mean) if belief.yes + belief.no else ""
        rows.append((name, decimal(belief.yes), decimal(belief.no), mean))
    parts.numbers(["", "Yes", "No", "Share of yes"], rows, marked=2)
