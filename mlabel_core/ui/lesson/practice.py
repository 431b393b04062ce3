"""The practice question that is folded away at the foot of each step."""

import streamlit as st

from mlabel_core.teaching.bayes.practice import question
from mlabel_core.ui import url
from mlabel_core.ui.lesson.parts import SCOPE, number_box, setter

LAST_SEED = 999_999
OPEN = url.choice(SCOPE, "practice", (True, False), False)
SEED = url.number(SCOPE, "seed", 1, 0, LAST_SEED)


def practice(step: int) -> None:
    seed = SEED.value
    asked = question(step, seed)
    with st.expander("Practice question", **OPEN.widget()):
        st.markdown(asked.text)
        label = "Your answer, in percent to one decimal place" if asked.is_percentage else "Your answer"
        attempt = number_box(label, f"attempt-{step}-{seed}", is_percentage=asked.is_percentage)
        if attempt is not None:
            if asked.accepts(attempt):
                st.success("That is right.", icon=":material/check:")
            elif asked.is_off_by_percent_sign(attempt):
                st.info("Right as a fraction. Multiply it by 100 for the percentage.")
            elif asked.is_close(attempt):
                st.warning("Not yet, but close. Keep more digits as you work.", icon=":material/close:")
            else:
                st.warning("Not yet. Try again, or look at the worked answer.", icon=":material/close:")
        if st.toggle("Show the worked answer", key=f"working-{step}-{seed}"):
            st.markdown("\n".join(f"1. {line}" for line in asked.working))
        st.button("Another question", on_click=setter(SEED, seed % LAST_SEED + 1))
