"""Step 1: probabilities as shares of a table of counts."""

import streamlit as st

from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.weather import Diary
from mlabel_core.ui import url
from mlabel_core.ui.lesson.parts import SCOPE, answer, controls_and_picture, numbers
from mlabel_core.ui.lesson.pictures import area_picture

MOST_DAYS = 9999
CELLS = {
    "Rain, cloudy": url.number(SCOPE, "rain-cloudy", 18, 0, MOST_DAYS),
    "Rain, clear": url.number(SCOPE, "rain-clear", 2, 0, MOST_DAYS),
    "Dry, cloudy": url.number(SCOPE, "dry-cloudy", 24, 0, MOST_DAYS),
    "Dry, clear": url.number(SCOPE, "dry-clear", 56, 0, MOST_DAYS),
}


def show() -> None:
    st.markdown(
        "A probability is a share. The bar in P(rain | cloudy) reads **given**: look only at the cloudy days, and ask "
        "what share had rain. Here is a diary of whether each morning was cloudy, and whether it then rained."
    )
    controls, picture = controls_and_picture()
    with controls:
        st.markdown("**Days in the diary**")
        rain, dry = st.columns(2, wrap=False)
        for column, (label, cell) in zip((rain, rain, dry, dry), CELLS.items(), strict=True):
            column.number_input(label, 0, MOST_DAYS, **cell.widget())
        diary = Diary(*(cell.value for cell in CELLS.values()))
        if diary.days:
            st.markdown(_independence(diary))
    with picture:
        if not diary.days:
            answer("The diary is empty, so there is nothing to take a share of. Add some days.")
            return
        _picture(diary)
        _shares(diary)


def _independence(diary: Diary) -> str:
    if diary.p_rain_given_cloudy is None:
        return "No morning was cloudy, so nothing can be said *given* a cloudy one."
    if diary.is_independent:
        return f"Cloud leaves the chance of rain at {percent(diary.p_rain)}. The two are **independent**."
    return (
        f"Cloud moves the chance of rain from {percent(diary.p_rain)} to {percent(diary.p_rain_given_cloudy)}, so the "
        "two are **not independent**. Can you change the days so that it makes no difference?"
    )


def _picture(diary: Diary) -> None:
    answer(
        f"The order matters: P(cloudy | rain) is {percent(diary.p_cloudy_given_rain)}, and P(rain | cloudy) is ",
        percent(diary.p_rain_given_cloudy),
        ".",
    )
    area_picture(
        diary.table,
        headings=[f"Rain: {counted(diary.rain, 'day')}", f"Dry: {counted(diary.dry, 'day')}"],
        seen=[f"{days:,} cloudy" for days in (diary.rain_cloudy, diary.dry_cloudy)],
        unseen=[f"{days:,} clear" for days in (diary.rain_clear, diary.dry_clear)],
        description="All the days as a rectangle, split into rain and dry, with the cloudy part of each shaded.",
    )


def _shares(diary: Diary) -> None:
    both, days = diary.rain_cloudy, diary.days
    rows = [
        ("P(rain)\nprior: before you look out", f"{diary.rain}/{days}", diary.p_rain),
        ("P(rain and cloudy)\njoint: both happen", f"{both}/{days}", diary.p_rain_and_cloudy),
        ("P(cloudy | rain)\nconditional: rainy days only", f"{both}/{diary.rain}", diary.p_cloudy_given_rain),
        ("P(rain | cloudy)\nconditional: cloudy days only", f"{both}/{diary.cloudy}", diary.p_rain_given_cloudy),
        (
            "Sum rule\nP(cloudy) = P(rain and cloudy) + P(dry and cloudy)",
            f"{both}/{days} + {diary.dry_cloudy}/{days}",
            diary.p_cloudy,
        ),
        (
            "Product rule\nP(rain and cloudy) = P(rain) × P(cloudy | rain)",
            f"{diary.rain}/{days} × {both}/{diary.rain}" if diary.rain else "no rainy days",
            diary.p_rain_and_cloudy,
        ),
    ]
    numbers(["", "Days", "Chance"], [(name, fraction, percent(chance)) for name, fraction, chance in rows])
