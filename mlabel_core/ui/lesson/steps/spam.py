"""Step 8: a real spam filter, in which every word is a test."""

import streamlit as st

from mlabel_core.charts.lesson.curves import mistakes_figure
from mlabel_core.teaching.bayes.figures import percent, percent_from_log_odds
from mlabel_core.teaching.bayes.naive_bayes import Verdict
from mlabel_core.teaching.bayes.spam import REAL, SPAM, SpamFilter, is_blocked, spam_filter
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.steps.message import SMOOTHING, bring_verdict_into_view, judged, show_words
from mlabel_core.ui.widgets import chart

CORPORA = {"mail": "Real e-mail", "own": "Your own texts"}
EXAMPLES = {
    "offer": ("an offer", "Congratulations! Click here for your free tickets before Monday."),
    "notes": ("a colleague", "I think the meeting notes are wrong. Could you check them?"),
    "repeat": ("a repeated word", "Thanks, the talk was interesting. Money, money, money, money, money!"),
    "zero": ("a zero count", "Click now for free cash! Guaranteed offer, no stupid questions."),
}
THRESHOLDS = (0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.9999, 0.99999, 0.999999)

CORPUS = url.choice(parts.SCOPE, "corpus", CORPORA, "mail")
EXAMPLE = url.choice(parts.SCOPE, "example", EXAMPLES, "offer")
WITHOUT = url.Parameter(parts.SCOPE, "without", "", str.lower)
THRESHOLD = parts.probability("threshold", 0.5)

_MESSAGE, _PICKED, _REMOVED, _CHECK = "bayes-message", "bayes-picked", "bayes-removed", "bayes-check"


def show() -> None:
    st.markdown(
        "Every word is a small test. The filter counts how often each word occurs in spam and in real mail, and lets "
        "it push the odds as a test result did. It ignores the words' order (a **bag of words**), and takes each "
        "word for a separate witness. That is not quite true, which is why it is called **naive Bayes**."
    )
    if parts.switch("Trained on", CORPUS, CORPORA, hide_label=True) == "own":
        # The shipped filter does without the file readers, which are slow to import.
        from mlabel_core.ui.lesson.steps.own_texts import show_own_texts

        WITHOUT.set("")
        show_own_texts()
        return
    shipped = spam_filter()
    controls, picture = parts.controls_and_picture()
    with controls:
        message, is_example = _message()
        verdict = judged(shipped.words, message, _REMOVED, linked=WITHOUT if is_example else None)
    with picture:
        _verdict(verdict)
        if is_example and EXAMPLE.value == "zero" and SMOOTHING.value:
            st.info("No spam in the training mail says “stupid”. Set the smoothing to 0 and see what that does.")
        show_words(shipped.words, verdict, SPAM, REAL)
    _held_out(shipped)
    if st.session_state[_CHECK]:
        bring_verdict_into_view()


def _message() -> tuple[str, bool]:
    """Shows the box for a message. Returns the message, and whether it is an unedited example."""

    def load_example() -> None:
        EXAMPLE.set(st.session_state[_PICKED] or EXAMPLE.value)
        WITHOUT.set("")
        st.session_state[_MESSAGE] = EXAMPLES[EXAMPLE.value][1]

    example = EXAMPLES[EXAMPLE.value][1]
    is_example = st.session_state.setdefault(_MESSAGE, example) == example
    st.session_state[_PICKED] = EXAMPLE.value if is_example else None
    message = st.text_area(
        "Type or paste a message", key=_MESSAGE, on_change=parts.setter(WITHOUT, ""), persist_state="session"
    )
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        # Leaving the box sends the message. The button is somewhere to go for a phone, which has no Ctrl+Enter.
        st.button("Check", key=_CHECK)
        st.selectbox(
            "Examples",
            list(EXAMPLES),
            index=None,
            format_func=lambda slug: f"Example: {EXAMPLES[slug][0]}",
            placeholder="Examples",
            label_visibility="collapsed",
            filter_mode=None,
            key=_PICKED,
            on_change=load_example,
        )
    return message, is_example


def _verdict(verdict: Verdict) -> None:
    if verdict.posterior is None:
        parts.answer("One word rules out spam and another rules out real mail, so there is no verdict. Add smoothing.")
        return
    log_odds, threshold = verdict.log_odds(SPAM, REAL), THRESHOLD.value
    fate = "above {}, so it is blocked" if is_blocked(log_odds, threshold) else "not above {}, so it is delivered"
    parts.answer("The chance of spam is ", percent_from_log_odds(log_odds), f": {fate.format(percent(threshold))}.")


def _held_out(shipped: SpamFilter) -> None:
    st.subheader("How often is it right?")
    controls, picture = parts.controls_and_picture()
    with controls:
        threshold = parts.chance_slider("Threshold: block mail above this chance", THRESHOLD, THRESHOLDS)
    smoothing, (real, spam) = SMOOTHING.value, shipped.words.texts
    made = shipped.mistakes(smoothing, threshold)
    with picture:
        parts.answer(
            f"On {made.messages:,} messages that it did not learn from, it is ",
            f"{percent(made.accuracy)} right",
            f". It blocks {made.false_positives} of the {made.real} real ones (false positives), and lets through "
            f"{made.missed_spam} of the {made.spam} spam.",
        )
        thresholds = sorted({*THRESHOLDS, threshold})
        figure = mistakes_figure(thresholds, [shipped.mistakes(smoothing, each) for each in thresholds], threshold)
        chart(figure, alt="Real mail blocked and spam let through, at each threshold")
        if made.undecided:
            st.caption(f"Without smoothing, {made.undecided} messages rule out both classes. They are delivered.")
        st.caption(
            f"Losing real mail is worse than seeing spam, so thresholds are set high. This filter learned from "
            f"{real:,} real messages and {spam:,} spam in the SpamAssassin public corpus. They are "
            "English and from about 2002, so today's mail will fool it more often."
        )
