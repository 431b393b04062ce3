"""The steps, the main route through them, and the frame that shows one at a time."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import streamlit as st

from mlabel_core.ui import url
from mlabel_core.ui.lesson.parts import SCOPE, setter
from mlabel_core.ui.lesson.practice import practice
from mlabel_core.ui.templating import rendered


@dataclass(frozen=True)
class Step:
    """`module` has a function `show`. It is imported on demand, so that a step loads only what it needs."""

    title: str
    module: str
    is_side_trip: bool = False


STEPS = {
    1: Step("Probability", "probability", is_side_trip=True),
    2: Step("Bayes' theorem", "theorem"),
    3: Step("The medical test", "medical"),
    4: Step("Evidence accumulates", "retest"),
    5: Step("Deciding", "deciding", is_side_trip=True),
    6: Step("Continuous features", "temperature", is_side_trip=True),
    7: Step("Many features", "dimensions", is_side_trip=True),
    8: Step("The spam filter", "spam"),
    9: Step("From Bayes to EM", "em"),
    10: Step("A share of opinion", "share", is_side_trip=True),
}
MAIN_ROUTE = [number for number, step in STEPS.items() if not step.is_side_trip]

# The default is no step, so that the address names every step, the first included.
STEP = url.choice(SCOPE, "step", STEPS, 0)


def show_lesson() -> None:
    number = STEP.value or MAIN_ROUTE[0]
    STEP.set(number)
    step = STEPS[number]
    st.html(Path(__file__).with_name("lesson.css"))
    with st.container(key="lesson"):
        _heading(number)
        with st.container(key=f"step-{number}"):
            import_module(f"{__package__}.steps.{step.module}").show()
            practice(number)
            _onward(number)
    _start_at_the_top(number)


def _neighbours(number: int) -> tuple[int | None, int | None]:
    """Next keeps to the main route unless the learner has left it. So does Back, until the route runs out."""
    route = list(STEPS) if STEPS[number].is_side_trip else [min(STEPS), *MAIN_ROUTE]
    before, after = [other for other in route if other < number], [other for other in route if other > number]
    return max(before, default=None), min(after, default=None)


def _heading(number: int) -> None:
    back, onward = _neighbours(number)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title(f"{number}\\. {STEPS[number].title}", width="content")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            _go_button("Back", back, key="back")
            # A new key for each step closes the list once a step is chosen.
            with st.popover("Contents", key=f"contents-{number}"), st.container(key="contents", gap=None):
                st.caption(f"The main route is {len(MAIN_ROUTE)} steps, and takes about 20 minutes.")
                for other, step in STEPS.items():
                    title = f"{other}\\. {step.title}"
                    label = f"{title} :gray-badge[side trip]" if step.is_side_trip else f"**{title}**"
                    label += " :blue-badge[you are here]" if other == number else ""
                    st.button(label, on_click=setter(STEP, other), type="tertiary")
            _go_button("Next", onward, key="next")
    route = st.container(key="route")
    if STEPS[number].is_side_trip:
        route.caption("A side trip: the main route does not depend on it")
    else:
        welcome = ". New to probability? Go back to step 1." if number == MAIN_ROUTE[0] else ""
        route.caption(f"Main route, part {MAIN_ROUTE.index(number) + 1} of {len(MAIN_ROUTE)}{welcome}")


def _go_button(label: str, number: int | None, *, key: str, primary: bool = False) -> None:
    go = setter(STEP, number or 0)
    st.button(label, key=key, type="primary" if primary else "secondary", disabled=number is None, on_click=go)


def _onward(number: int) -> None:
    onward = _neighbours(number)[1]
    with st.container(horizontal=True):
        if onward:
            _go_button(f"Next: {STEPS[onward].title}", onward, key="onward", primary=True)
        if number + 1 in STEPS and onward != number + 1:
            _go_button(f"Side trip: {STEPS[number + 1].title}", number + 1, key="side-trip")


def _start_at_the_top(number: int) -> None:
    """Streamlit keeps the scroll position and the keyboard's focus, which would open a new step at its end."""
    visited = st.session_state.setdefault("bayes-steps-visited", set())
    visited.add(number)
    if len(visited) > 1:
        st.html(rendered("lesson/templates/to_the_top.html", step=number), unsafe_allow_javascript=True)
