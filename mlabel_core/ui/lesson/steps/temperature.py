"""Step 6: a likelihood for a feature that can take any value."""

import streamlit as st

from mlabel_core.charts.lesson.curves import temperature_figure
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.temperature import BIN_WIDTHS, COLDEST, DAYS, FEELS, HOTTEST, binned, mixture
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart

MODELS = {"bins": "Bins", "mixture": "Bell curves"}


def show() -> None:
    """Shows step 6, in which bins or bell curves give a likelihood for a temperature."""
    st.markdown(
        f"Is a day cold, normal, warm or hot? You have {DAYS} simulated days to learn from, but perhaps none with "
        "exactly today's temperature. So count the days in ranges, called **bins**, or draw a few bell curves "
        "over each class: a **mixture of Gaussians**. Either gives a likelihood for the table of step 2."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        degrees = parts.slider("Today's temperature", "temperature", 18.5, COLDEST, HOTTEST, step=0.5, format="%g °C")
        is_mixture = parts.switch("Likelihood from", parts.choice("model", MODELS, "mixture"), MODELS) == "mixture"
        bins = binned(parts.stops_slider("Bin width", "bin-width", 2.0, BIN_WIDTHS, "{:g} °C"))
        bells = parts.slider("Bell curves for each class", "bells", 2, 1, 4, disabled=not is_mixture)
    densities = mixture(bells) if is_mixture else bins
    table = densities.table(degrees)
    with picture:
        if table.posterior is None or table.winner is None:
            parts.answer(f"No day fell in the bin of {degrees:g} °C, so bins have no answer. Try bell curves.")
        else:
            likeliest = f"{FEELS[table.winner]}: {percent(table.posterior[table.winner])}"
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
