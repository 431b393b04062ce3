"""Step 2: Bayes' theorem, from a picture, a table and the product rule."""

import streamlit as st

from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.table import WEATHER, BayesTable, either
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts

VIEWS = {"nothing": "All days", "cloud": "Rule out the clear days"}
LINES = url.number(parts.SCOPE, "lines", 1, 1, 4)

RAIN, CLOUDY = r"\text{rain}", r"\text{cloudy}"


def show() -> None:
    """Shows step 2, which explains Bayes' theorem with rain and cloud."""
    st.markdown(
        "The morning is cloudy. Will it rain? You know how often it rains at all: that is the **prior**, your belief "
        "before you look out. You also know how often a rainy day starts cloudy, and how often a dry one does: these "
        "are the **likelihoods**. Bayes' theorem turns them into P(rain&nbsp;|&nbsp;cloudy): rain **given** cloud."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        prior = parts.chance_slider("Prior: days with rain", parts.probability("rain", 0.2))
        if_rain = parts.chance_slider(
            "Likelihood: rainy days that start cloudy", parts.probability("cloudy-if-rain", 0.9)
        )
        if_dry = parts.chance_slider("Likelihood: dry days that start cloudy", parts.probability("cloudy-if-dry", 0.3))
    table = either(WEATHER, prior, (if_rain, if_dry))
    with picture:
        with st.container(key="comes-first"):
            _picture(table)
        st.markdown(
            f"Of all days, {percent(table.evidence)} are cloudy. That total is called the **evidence**. Once you see "
            "cloud, the clear days are ruled out. The share of rain among the days that are left is the **posterior**: "
            "your belief after you look."
        )
        parts.bayes_table(table, prior="Prior\nP(weather)", likelihood="Likelihood\nof cloud")
        _formula(table)
        _derivation(table)


def _picture(table: BayesTable) -> None:
    """Says the chance of rain given cloud, and draws all days or only the cloudy ones."""
    if table.posterior is None:
        parts.answer("With these settings no morning is ever cloudy. What cannot happen has no posterior.")
    else:
        before = f"Before you look, the chance of rain is {percent(table.prior[0])}. Given cloud, it is "
        parts.answer(before, percent(table.first_posterior), ".")
    view = parts.switch("Days to show", parts.choice("given", VIEWS, "nothing"), VIEWS, hide_label=True)
    is_given = view == "cloud" and table.evidence > 0
    shares, days = (table.posterior or (), "cloudy days") if is_given else (table.prior, "days")
    headings = [f"{name.title()}: {percent(share)} of {days}" for name, share in zip(WEATHER, shares, strict=True)]
    cloudy = [f"cloudy: {percent(product)} of all days" for product in table.product]
    parts.area_picture(table, headings, ["cloudy"] * 2 if is_given else cloudy, ["clear"] * 2, is_given=is_given)


def _formula(table: BayesTable) -> None:
    """Shows Bayes' theorem with the table's numbers in it."""
    product = rf"{decimal(table.prior[0])} \times {decimal(table.likelihood[0])}"
    parts.formula(
        r"\text{posterior} = \frac{\text{prior} \times \text{likelihood}}{\text{evidence}} = "
        + parts.quotient(product, decimal(table.evidence), table.first_posterior)
    )


def _derivation(table: BayesTable) -> None:
    """Shows the derivation of Bayes' theorem, one more line at each press."""
    prior, likelihood = decimal(table.prior[0]), decimal(table.likelihood[0])
    joint, evidence = decimal(table.product[0]), decimal(table.evidence)
    both, wanted = rf"P({RAIN} \text{{ and }} {CLOUDY})", rf"P({RAIN} \mid {CLOUDY})"
    by_rain, by_cloud = rf"{{P({RAIN}) \, P({CLOUDY} \mid {RAIN})}}", rf"{{P({CLOUDY}) \, {wanted}}}"
    result = parts.quotient(joint, evidence, table.first_posterior)
    lines = {
        "To count the days with rain and cloud, take the rainy days, then the cloudy share: the **product rule**.": (
            rf"{both} = {by_rain} = {{{prior} \times {likelihood}}} = {joint}"
        ),
        "Count the same days the other way: take the cloudy days, then the rainy share.": f"{both} = {by_cloud}",
        "They are the same days, so the two are equal.": f"{by_cloud} = {by_rain}",
        "Divide by P(cloudy). That is **Bayes' theorem**.": rf"{{{wanted}}} = \frac{by_rain}{{P({CLOUDY})}} = {result}",
    }
    shown = LINES.value
    with st.container(border=True):
        with st.container():
            st.markdown("**Why it is true, in four lines**")
            for number, (words, symbols) in enumerate([*lines.items()][:shown], 1):
                st.markdown(f"{number}\\. {words}")
                parts.formula(symbols)
        label = "Show the next line" if shown < len(lines) else "Start again"
        st.button(label, key="next-line", on_click=parts.setter(LINES, shown % len(lines) + 1))
