"""Steps 3 and 4: a guess at the medical test, then the test as people, a tree, a table and odds, and taken again."""

from collections import Counter

import streamlit as st

from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.figures import decimal, percent, typed_number
from mlabel_core.teaching.bayes.medical import HEALTH, MedicalTest, Reasoning
from mlabel_core.teaching.bayes.table import BayesTable, share
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.parts import HUNDREDTHS, chance_slider, probability

PREVALENCE = probability("prevalence", MedicalTest.prevalence)
SENSITIVITY = probability("sensitivity", MedicalTest.sensitivity)
FALSE_POSITIVE_RATE = probability("false-positive", MedicalTest.false_positive_rate)

RESULTS = {True: "positive", False: "negative"}

# The sliders are finest where real tests lie.
_SMALL = (0.0001, 0.0002, 0.0005, *(step / 1000 for step in range(1, 10)), *HUNDREDTHS[:10], *HUNDREDTHS[10::5])
_LARGE = (*HUNDREDTHS[:70:5], *HUNDREDTHS[70:], 0.995, 0.999)

VIEWS = {"people": "People", "tree": "Tree", "table": "Table", "odds": "Odds"}
QUEUE = (1, 10, 30, 100, 300, 1000)
GRID, POPULATION = QUEUE[-1], 100_000
MOST_DRAWN_LARGE = 250
MOST_TESTS = 8

VIEW = parts.choice("view", VIEWS, "people")
RESULT = parts.choice("result", RESULTS.values(), "positive")
TESTED = parts.choice("tested", QUEUE, GRID)
ANSWER = parts.choice("answer", (True, False), False)

REPEATS = probability("repeats", 0.0)
TAKEN = parts.letters("results", "pp", "pn", MOST_TESTS)


def show_test() -> None:
    """Shows step 3, which asks for a guess at the medical test and then explains the answer."""
    test, positive = _current_test(), RESULT.value == "positive"
    _ask(test, positive)
    controls, picture = parts.controls_and_picture()
    with controls:
        _sliders()
        parts.switch("Your result", RESULT, {name: name.capitalize() for name in RESULTS.values()})
        if VIEW.value == "people":
            st.select_slider("People tested so far", QUEUE, format_func="{:,}".format, **TESTED.widget())
    with picture:
        _picture(parts.switch("Show it as", VIEW, VIEWS, hide_label=True), test, positive)
        _answer(test, positive)


def _current_test() -> MedicalTest:
    """Returns a `MedicalTest` with the prevalence, sensitivity and false positive rate given in the page's URL."""
    return MedicalTest(PREVALENCE.value, SENSITIVITY.value, FALSE_POSITIVE_RATE.value)


def _sliders() -> None:
    """Shows the sliders for the test's prevalence, sensitivity and false-positive rate."""
    chance_slider("Prevalence: people who are ill", PREVALENCE, _SMALL)
    chance_slider("Sensitivity: ill who test positive", SENSITIVITY, _LARGE)
    chance_slider("False positives: healthy who test positive", FALSE_POSITIVE_RATE, _SMALL)


def _ask(test: MedicalTest, positive: bool) -> None:
    """Asks for a guess. Until there is one, the style sheet gives the question the whole screen."""
    # A guess belongs to its question, so other settings give an empty box.
    key = f"guess-{test}-{positive}"
    if typed_number(st.session_state.get(key, ""), is_percentage=True) is not None:
        ANSWER.set(True)
    with st.container(key="guessed" if ANSWER.value else "guess-first"):
        st.markdown(test.question(positive))
        if st.session_state.get("has-vote"):
            # Imported here, since a student's own lesson needs neither the saved work nor its readers.
            from mlabel_core.ui.vote.presenter import class_guesses

            class_guesses(test, positive)
        field, verdict = st.columns([1, 2], gap="medium", vertical_alignment="bottom")
        with field:
            guess = parts.number_box("Your guess, in percent", key)
        diagnosis = None if guess is None else test.diagnose(guess / 100, positive)
        if diagnosis:
            tell = verdict.success if diagnosis is Reasoning.RIGHT else verdict.info
            tell(f"It is **{percent(test.table(positive).first_posterior)}**. {diagnosis.value}")
        if not ANSWER.value:
            verdict.button("Show the answer", on_click=parts.setter(ANSWER, True))


def _picture(view: str, test: MedicalTest, positive: bool) -> None:
    """Draws the problem in one of the VIEWS."""
    table, result = test.table(positive), RESULTS[positive]
    if view == "people":
        _people(test, positive)
    elif view == "tree":
        parts.draw("tree", "", crowd=test.crowd(POPULATION), positive=positive)
        st.caption(f"Only the two boxes with a thick border hold people who test {result}, like you.")
    elif view == "table":
        parts.bayes_table(table, prior="Prior\nP(health)", likelihood=f"Likelihood\nof a {result}")
    else:
        parts.ledger(test.ledger([table], [f"Test {result}"]), HEALTH, 0, 1, evidence="result")
        st.caption(
            "Odds of 1 : 4 mean one ill person to every four healthy ones, a chance of 1 in 5. A result multiplies the "
            f"odds by its **likelihood ratio**, here {' ÷ '.join(map(decimal, table.likelihood))}."
        )


def _answer(test: MedicalTest, positive: bool) -> None:
    """Shows the chance of illness given the result, in counts of people and as a formula."""
    table, result = test.table(positive), RESULTS[positive]
    if table.posterior is None:
        parts.answer(f"With these settings nobody can test {result}. What cannot happen has no posterior.")
        return
    # The sentence counts the people that the picture shows.
    size = GRID if VIEW.value == "people" else POPULATION
    ill, healthy = test.crowd(size)[positive]
    about, so = ("about ", "Without rounding to whole people,") if test.rounds(size) else ("", "So")
    if_ill_it_is, if_healthy_it_is = ("true", "false") if positive else ("false", "true")
    counts = f"{about}{ill:,} ill ({if_ill_it_is} {result}s) and {healthy:,} healthy ({if_healthy_it_is} {result}s)"
    before = f"In {size:,} people, {counts} get your result: {ill:,} in {ill + healthy:,} are ill. {so} your chance"
    parts.answer(f"{before} of being ill is ", percent(table.first_posterior), ".")
    seen, evidence = "+" if positive else "-", decimal(table.evidence)
    if_ill, if_healthy = (rf"{decimal(table.prior[at])} \times {decimal(table.likelihood[at])}" for at in (0, 1))
    parts.formula(rf"P({seen}) = {{{if_ill} + {if_healthy}}} = {evidence}")
    theorem = rf"P(\text{{ill}} \mid {seen}) = \frac{{P(\text{{ill}}) \, P({seen} \mid \text{{ill}})}}{{P({seen})}}"
    parts.formula(f"{theorem} = {parts.quotient(if_ill, evidence, table.first_posterior)}")


def _people(test: MedicalTest, positive: bool) -> None:
    """Draws everyone tested so far, sorted by result. Those with the other result fade, since they do not matter."""
    blocks = []
    for result, (ill, healthy) in test.crowd(GRID, TESTED.value).items():
        title = f"{RESULTS[result].capitalize()}: {counted(ill + healthy, 'person', 'people')}"
        look = "faded" if result != positive else "large" if ill + healthy <= MOST_DRAWN_LARGE else ""
        blocks.append((title, ill, healthy, look))
    parts.draw("people", " ".join(f"{title}, of whom {ill:,} ill." for title, ill, *_ in blocks), blocks=blocks)


def show_retest() -> None:
    """Shows step 4, in which each further test result updates the odds."""
    controls, picture = parts.controls_and_picture(
        "Take the test again. What you believed after the first result is your prior for the second. This is easiest "
        "in **odds**: 1 : 4 means one ill person to every four healthy ones, a chance of 1 in 5. If the ill get a "
        "result 24 times as often as the healthy, it multiplies the odds by 24. That is its **likelihood ratio**."
    )
    with controls:
        st.markdown("Add a test result")
        letters = parts.letter_buttons(TAKEN, MOST_TESTS, {"Positive": "p", "Negative": "n", "Undo": -1})
        repeats = chance_slider("Retests that just repeat the first result", REPEATS, HUNDREDTHS[::5])
        with st.expander("Change the test"):
            _sliders()
    test, results = _current_test(), [letter == "p" for letter in letters]
    tables = test.retest(results, repeats)
    names = [f"Test {number}: {RESULTS[result]}" for number, result in enumerate(results, 1)]
    with picture:
        if not tables:
            parts.answer("Before any test, your chance of being ill is ", percent(test.prevalence), ".")
        elif tables[-1].posterior is None:
            parts.answer(f"Test {len(tables)} cannot give that result with these settings, so there is no posterior.")
        else:
            tally = " and ".join(counted(n, RESULTS[result]) for result, n in Counter(results).items())
            parts.answer(f"After {tally}, your chance of being ill is ", percent(tables[-1].first_posterior), ".")
        parts.ledger(test.ledger(tables, names), HEALTH, 0, 1, evidence="result")
        st.caption("Each result pushes the odds on from where the last bar ended. At 1 : 1 the chance is 50%.")
        if tables:
            rows = [_row(name, table) for name, table in zip(names, tables, strict=False)]
            parts.numbers(["", "Prior", "Likelihood ratio", "Posterior"], rows, marked=len(rows) - 1)
        st.markdown(
            "Multiplying assumes that tests err **independently**. If whatever fooled the first test fools the second "
            "too, you learn much less. Let 50% of retests repeat the first result, and the second says far less."
        )


def _row(name: str, table: BayesTable) -> tuple[str, ...]:
    """Returns a tuple of four texts for a table's row: a medical test's name, prior, likelihood ratio and posterior."""
    quotient, ratio = " ÷ ".join(map(decimal, table.likelihood)), share(*table.likelihood)
    value = f": {'proof' if table.likelihood[0] else 'impossible'}" if ratio is None else f" = {decimal(ratio)}"
    return name, percent(table.prior[0]), quotient + value, percent(table.first_posterior)
