"""The steps, the main route through them, and the frame that shows one at a time with its practice question."""

from pathlib import Path
from pkgutil import resolve_name

import streamlit as st

from mlabel_core.teaching.bayes.practice import question
from mlabel_core.ui import navigation, url
from mlabel_core.ui.lesson.parts import SCOPE, number_box, setter
from mlabel_core.ui.widgets import rendered

# Each step's title, and the function that shows it, whose module is imported only when the step is opened.
STEPS = {
    1: ("Probability", "weather:show_probability"),
    2: ("Bayes' theorem", "weather:show_theorem"),
    3: ("The medical test", "medical:show_test"),
    4: ("Evidence accumulates", "medical:show_retest"),
    5: ("Deciding", "side_trips:show_deciding"),
    6: ("Continuous features", "side_trips:show_temperature"),
    7: ("Many features", "side_trips:show_dimensions"),
    8: ("The spam filter", "spam:show_spam"),
    9: ("From Bayes to EM", "em:show_em"),
    10: ("A share of opinion", "side_trips:show_share"),
}
MAIN_ROUTE = (2, 3, 4, 8, 9)

# The default is no step, so that the address names every step, the first included.
STEP = url.choice(SCOPE, "step", STEPS, 0)
LAST_SEED = 999_999
PRACTICE = url.choice(SCOPE, "practice", (True, False), False)
SEED = url.number(SCOPE, "seed", 1, 0, LAST_SEED)


def show_lesson() -> None:
    """Shows the step that the address names, with its heading, practice question and ways onward."""
    number = STEP.value or MAIN_ROUTE[0]
    STEP.set(number)
    st.html(Path(__file__).with_name("lesson.css"))
    with st.container(key="lesson"):
        _heading(number)
        with st.container(key=f"step-{number}"):
            resolve_name(f"{__package__}.{STEPS[number][1]}")()
            _practice(number)
            _onward(number)
    _start_at_the_top(number)


def _neighbours(number: int) -> tuple[int | None, int | None]:
    """Returns a pair: the numbers of the lesson's steps that Back and Next lead to, each None if there is none.

    From a step in `MAIN_ROUTE` they skip the optional steps, and from any other they do not.
    """
    route = [min(STEPS), *MAIN_ROUTE] if number in MAIN_ROUTE else list(STEPS)
    before, after = [other for other in route if other < number], [other for other in route if other > number]
    return max(before, default=None), min(after, default=None)


def _heading(number: int) -> None:
    """Shows a step's title, the buttons Back, Contents and Next, and its place on the route."""
    back, onward = _neighbours(number)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title(f"{number}\\. {STEPS[number][0]}", width="content")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            _go_button("Back", back, key="back")
            # A new key for each step closes the list once a step is chosen.
            with st.popover("Contents", key=f"contents-{number}"), st.container(key="contents", gap=None):
                st.caption(f"The main route is {len(MAIN_ROUTE)} steps, and takes about 20 minutes.")
                for other, (name, _) in STEPS.items():
                    title = f"{other}\\. {name}"
                    label = f"**{title}**" if other in MAIN_ROUTE else f"{title} :gray-badge[side trip]"
                    label += " :blue-badge[you are here]" if other == number else ""
                    st.button(label, on_click=setter(STEP, other), type="tertiary")
            _go_button("Next", onward, key="next")
    route = st.container(key="route")
    if number not in MAIN_ROUTE:
        route.caption("A side trip: the main route does not depend on it")
    else:
        welcome = ". New to probability? Go back to step 1." if number == MAIN_ROUTE[0] else ""
        route.caption(f"Main route, part {MAIN_ROUTE.index(number) + 1} of {len(MAIN_ROUTE)}{welcome}")


def _go_button(label: str, number: int | None, *, key: str, primary: bool = False) -> None:
    """Shows a button that opens the step of this number, and is disabled if there is none."""
    go = setter(STEP, number or 0)
    st.button(label, key=key, type="primary" if primary else "secondary", disabled=number is None, on_click=go)


def _practice(step: int) -> None:
    """Shows the step's practice question, folded away, and marks the learner's answer."""
    seed = SEED.value
    asked = question(step, seed)
    with st.expander("Practice question", **PRACTICE.widget()):
        st.markdown(asked.text)
        label = "Your answer, in percent to one decimal place" if asked.is_percentage else "Your answer"
        attempt = number_box(label, f"attempt-{step}-{seed}", is_percentage=asked.is_percentage)
        if attempt is not None and asked.accepts(attempt):
            st.success("That is right.", icon=":material/check:")
        elif attempt is not None and asked.is_close(100 * attempt):
            st.info("Right as a fraction. Multiply it by 100 for the percentage.")
        elif attempt is not None:
            hint = "It is close: keep more digits as you work." if asked.is_close(attempt) else "Try again."
            st.warning(f"Not yet. {hint}", icon=":material/close:")
        if st.toggle("Show the worked answer", key=f"working-{step}-{seed}"):
            st.markdown("\n".join(f"1. {line}" for line in asked.working))
        st.button("Another question", on_click=setter(SEED, seed % LAST_SEED + 1))


def _ending() -> None:
    """Shows the summary that ends the main route, with a link to the live EM."""
    with st.container(border=True):
        st.markdown(
            "**You have finished the main route.** It was one rule throughout: multiply what you believed before (the "
            "prior) by how well each possibility explains what you saw (the likelihood), and divide by the sum. A test "
            "result, a word and a vote all work that way, and EM repeats the rule until its labels settle."
        )
        st.page_link(navigation.page("convergence"), label="**Watch EM run live**", icon=":material/play_circle:")


def _onward(number: int) -> None:
    """Shows the buttons at the foot of a step, which lead to the next step and to a side trip."""
    onward = _neighbours(number)[1]
    if number == MAIN_ROUTE[-1]:
        _ending()
    with st.container(horizontal=True):
        if onward:
            _go_button(f"Next: {STEPS[onward][0]}", onward, key="onward", primary=True)
        if number + 1 in STEPS and onward != number + 1:
            _go_button(f"Side trip: {STEPS[number + 1][0]}", number + 1, key="side-trip")


def _start_at_the_top(number: int) -> None:
    """Scrolls to a new step's heading and gives it the focus. Streamlit would open the step at its end."""
    visited = st.session_state.setdefault("bayes-steps-visited", set())
    visited.add(number)
    if len(visited) > 1:
        st.html(rendered("lesson/templates/to_the_top.html", step=number), unsafe_allow_javascript=True)
