"""Steps 1 and 2, on rain and cloud: probabilities as shares of a table of counts, and Bayes' theorem."""

from collections.abc import Sequence

import streamlit as st

from mlabel_core.charts.theme import translucent
from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.table import ANY_DAY, CLOUDY, DRY, RAIN, WEATHER, BayesTable, Diary, either
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts

DAYS = {"Rain, cloudy": 18, "Rain, clear": 2, "Dry, cloudy": 24, "Dry, clear": 56}
VIEWS = {"nothing": "All days", "cloud": "Rule out the clear days"}
CLOUDY_IF_RAIN = parts.probability("cloudy-if-rain", 0.9)
CLOUDY_IF_DRY = parts.probability("cloudy-if-dry", 0.3)
LINES = url.number(parts.SCOPE, "lines", 1, 1, 4)


def show_probability() -> None:
    """Shows step 1, in which probabilities are read from a diary of rain and cloud."""
    controls, picture = parts.controls_and_picture(
        "This diary notes whether each morning was cloudy, and whether it then rained. A probability is a share: "
        "P(rain) is the share of days with rain. The bar in P(rain | cloudy) reads **given**: look only at the cloudy "
        "days, and ask what share of those had rain."
    )
    with controls:
        st.markdown("**Days in the diary**")
        rain, dry = st.columns(2, wrap=False)
        cells = []
        for column, (label, days) in zip((rain, rain, dry, dry), DAYS.items(), strict=True):
            name = label.lower().replace(", ", "-")
            cells.append(column.number_input(label, **url.ranged(parts.SCOPE, name, days, 0, 9999)))
    diary = Diary(tuple(cells))
    with picture:
        if not diary.days():
            parts.answer("The diary is empty, so there is nothing to take a share of. Add some days.")
            return
        controls.markdown(_independence(diary))
        reverse = f"The order matters: P(cloudy | rain) is {percent(diary.chance(CLOUDY, RAIN))}"
        parts.answer(f"{reverse}, and P(rain | cloudy) is ", percent(diary.chance(RAIN, CLOUDY)), ".")
        headings = [f"Rain: {counted(diary.days(RAIN), 'day')}", f"Dry: {counted(diary.days(DRY), 'day')}"]
        _areas(diary.table, headings, [f"{n:,} cloudy" for n in cells[::2]], [f"{n:,} clear" for n in cells[1::2]])
        _shares(diary)


def _independence(diary: Diary) -> str:
    """Returns a sentence that says whether cloud and rain are independent in this diary."""
    before, after = percent(diary.chance(RAIN)), percent(diary.chance(RAIN, CLOUDY))
    if not diary.days(CLOUDY):
        return "No morning was cloudy, so nothing can be said *given* a cloudy one."
    if diary.is_independent:
        return f"Cloud leaves the chance of rain at {before}. The two are **independent**."
    moves = f"Cloud moves the chance of rain from {before} to {after}, so the two are **not independent**."
    return f"{moves} Can you change the days so that it makes no difference?"


def _shares(diary: Diary) -> None:
    """Shows a table of the diary's prior, joint and conditional chances, with the sum and product rules."""

    def fraction(event: frozenset[int], given: frozenset[int] = ANY_DAY) -> str:
        """Returns P(event | given) as a fraction of days, such as "18/42"."""
        return f"{diary.days(event & given)}/{diary.days(given)}"

    both = RAIN & CLOUDY
    total = f"{fraction(both)} + {fraction(DRY & CLOUDY)}"
    product = f"{fraction(RAIN)} × {fraction(CLOUDY, RAIN)}" if diary.days(RAIN) else "no rainy days"
    rows = [
        ("P(rain)\nprior: before you look out", fraction(RAIN), diary.chance(RAIN)),
        ("P(rain and cloudy)\njoint: both happen", fraction(both), diary.chance(both)),
        ("P(cloudy | rain)\nconditional: rainy days only", fraction(CLOUDY, RAIN), diary.chance(CLOUDY, RAIN)),
        ("P(rain | cloudy)\nconditional: cloudy days only", fraction(RAIN, CLOUDY), diary.chance(RAIN, CLOUDY)),
        ("Sum rule\nP(cloudy) = P(rain and cloudy) + P(dry and cloudy)", total, diary.chance(CLOUDY)),
        ("Product rule\nP(rain and cloudy) = P(rain) × P(cloudy | rain)", product, diary.chance(both)),
    ]
    parts.numbers(["", "Days", "Chance"], [(name, days, percent(chance)) for name, days, chance in rows])


def show_theorem() -> None:
    """Shows step 2, which explains Bayes' theorem with rain and cloud."""
    controls, picture = parts.controls_and_picture(
        "The morning is cloudy. Will it rain? You know how often it rains at all: that is the **prior**, your belief "
        "before you look out. You also know how often a rainy day starts cloudy, and how often a dry one does: these "
        "are the **likelihoods**. Bayes' theorem turns them into P(rain&nbsp;|&nbsp;cloudy): rain **given** cloud."
    )
    with controls:
        prior = parts.chance_slider("Prior: days with rain", parts.probability("rain", 0.2))
        if_rain = parts.chance_slider("Likelihood: rainy days that start cloudy", CLOUDY_IF_RAIN)
        if_dry = parts.chance_slider("Likelihood: dry days that start cloudy", CLOUDY_IF_DRY)
    table = either(WEATHER, prior, (if_rain, if_dry))
    with picture:
        with st.container(key="comes-first"):
            _given_cloud(table)
        st.markdown(
            f"Of all days, {percent(table.evidence)} are cloudy. That total is called the **evidence**. Once you see "
            "cloud, the clear days are ruled out. The share of rain among the days that are left is the **posterior**: "
            "your belief after you look."
        )
        parts.bayes_table(table, prior="Prior\nP(weather)", likelihood="Likelihood\nof cloud")
        _derivation(table)


def _given_cloud(table: BayesTable) -> None:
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
    _areas(table, headings, ["cloudy"] * 2 if is_given else cloudy, ["clear"] * 2, is_given=is_given)


def _derivation(table: BayesTable) -> None:
    """Shows Bayes' theorem with the table's numbers in it, and its derivation with one more line at each press."""
    product = rf"{decimal(table.prior[0])} \times {decimal(table.likelihood[0])}"
    joint, evidence = decimal(table.product[0]), decimal(table.evidence)
    theorem = r"\text{posterior} = \frac{\text{prior} \times \text{likelihood}}{\text{evidence}}"
    parts.formula(f"{theorem} = {parts.quotient(product, evidence, table.first_posterior)}")

    rain, cloudy = r"\text{rain}", r"\text{cloudy}"
    both, wanted = rf"P({rain} \text{{ and }} {cloudy})", rf"P({rain} \mid {cloudy})"
    by_rain, by_cloud = rf"{{P({rain}) \, P({cloudy} \mid {rain})}}", rf"{{P({cloudy}) \, {wanted}}}"
    result = parts.quotient(joint, evidence, table.first_posterior)
    lines = {
        "To count the days with rain and cloud, take the rainy days, then the cloudy share: the **product rule**.": (
            rf"{both} = {by_rain} = {{{product}}} = {joint}"
        ),
        "Count the same days the other way: take the cloudy days, then the rainy share.": f"{both} = {by_cloud}",
        "They are the same days, so the two are equal.": f"{by_cloud} = {by_rain}",
        "Divide by P(cloudy). That is **Bayes' theorem**.": rf"{{{wanted}}} = \frac{by_rain}{{P({cloudy})}} = {result}",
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


def _areas(table: BayesTable, headings: Sequence[str], *labels: Sequence[str], is_given: bool = False) -> None:
    """Draws all days, with a column for rain and for dry that is as wide as its prior and as cloudy as its likelihood.

    `labels` are those of the two cloudy parts, then of the two clear ones. If cloud `is_given`, the clear days fade and
    the cloudy ones grow to fill the picture.
    """
    inks = {parts.BLUE: "#fff", parts.ORANGE: "#000"}
    paints = [(colour, translucent(colour, 0.13), ink) for colour, ink in inks.items()]
    columns = zip(table.prior, table.likelihood, table.posterior or table.prior, paints, *labels, strict=True)
    which = "Only the cloudy days" if is_given else "All days, with the cloudy ones shaded"
    parts.draw("area", f"{which}. {'. '.join(headings)}.", headings=headings, columns=columns, is_given=is_given)
