"""Step 1: probabilities as shares of a table of counts."""

import streamlit as st

from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.table import ANY_DAY, CLOUDY, DRY, RAIN, Diary
from mlabel_core.ui import url
from mlabel_core.ui.lesson.parts import SCOPE, answer, area_picture, controls_and_picture, numbers

MOST_DAYS = 9999
CELLS = {
    "Rain, cloudy": url.number(SCOPE, "rain-cloudy", 18, 0, MOST_DAYS),
    "Rain, clear": url.number(SCOPE, "rain-clear", 2, 0, MOST_DAYS),
    "Dry, cloudy": url.number(SCOPE, "dry-cloudy", 24, 0, MOST_DAYS),
    "Dry, clear": url.number(SCOPE, "dry-clear", 56, 0, MOST_DAYS),
}


def show() -> None:
    """Shows step 1, in which probabilities are read from a diary of rain and cloud."""
    st.markdown(
        "This diary notes whether each morning was cloudy, and whether it then rained. A probability is a share: "
        "P(rain) is the share of days with rain. The bar in P(rain | cloudy) reads **given**: look only at the cloudy "
        "days, and ask what share of those had rain."
    )
    controls, picture = controls_and_picture()
    with controls:
        st.markdown("**Days in the diary**")
        rain, dry = st.columns(2, wrap=False)
        for column, (label, cell) in zip((rain, rain, dry, dry), CELLS.items(), strict=True):
            column.number_input(label, 0, MOST_DAYS, **cell.widget())
        diary = Diary(tuple(cell.value for cell in CELLS.values()))
        if diary.days():
            st.markdown(_independence(diary))
    with picture:
        if not diary.days():
            answer("The diary is empty, so there is nothing to take a share of. Add some days.")
            return
        _picture(diary)
        _shares(diary)


def _independence(diary: Diary) -> str:
    """Returns a sentence that says whether cloud and rain are independent in this diary."""
    before, after = percent(diary.chance(RAIN)), percent(diary.chance(RAIN, CLOUDY))
    if not diary.days(CLOUDY):
        return "No morning was cloudy, so nothing can be said *given* a cloudy one."
    if diary.is_independent:
        return f"Cloud leaves the chance of rain at {before}. The two are **independent**."
    return (
        f"Cloud moves the chance of rain from {before} to {after}, so the two are **not independent**. Can you change "
        "the days so that it makes no difference?"
    )


def _picture(diary: Diary) -> None:
    """Contrasts the two conditional probabilities, and draws the diary's days as areas."""
    reverse = f"The order matters: P(cloudy | rain) is {percent(diary.chance(CLOUDY, RAIN))}, and P(rain | cloudy) is "
    answer(reverse, percent(diary.chance(RAIN, CLOUDY)), ".")
    headings = [f"Rain: {counted(diary.days(RAIN), 'day')}", f"Dry: {counted(diary.days(DRY), 'day')}"]
    cloudy, clear = [f"{n:,} cloudy" for n in diary.cells[::2]], [f"{n:,} clear" for n in diary.cells[1::2]]
    area_picture(diary.table, headings, cloudy, clear)


def _shares(diary: Diary) -> None:
    """Shows a table of the diary's prior, joint and conditional chances, with the sum and product rules."""

    def fraction(event: frozenset[int], given: frozenset[int] = ANY_DAY) -> str:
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
    numbers(["", "Days", "Chance"], [(name, days, percent(chance)) for name, days, chance in rows])
