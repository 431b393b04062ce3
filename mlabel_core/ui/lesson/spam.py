"""Step 8: a real spam filter, in which every word is a test. The learner's own filter shares its parts."""

from collections.abc import Collection, Sequence
from itertools import accumulate

import streamlit as st

from mlabel_core.charts.lesson import mistakes_figure
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.support.wording import listed, shortened
from mlabel_core.support.words import bag_of_words
from mlabel_core.teaching.bayes.figures import decimal, percent, percent_from_log_odds, signed
from mlabel_core.teaching.bayes.spam import (
    REAL,
    SMOOTHINGS,
    SPAM,
    HeldOut,
    Verdict,
    WordFilter,
    is_blocked,
    spam_filter,
)
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.widgets import chart, literal, rendered

MOST_WORDS_OFFERED = 24
MANY_USES = 4
MOST_CHARACTERS = 2_000_000

SMOOTHING = parts.choice("smoothing", SMOOTHINGS, 1.0)

CORPORA = {"mail": "Real e-mail", "own": "Your own texts"}
EXAMPLES = {
    "offer": ("an offer", "Congratulations! Click here for your free tickets before Monday."),
    "notes": ("a colleague", "I think the meeting notes are wrong. Could you check them?"),
    "repeat": ("a repeated word", "Thanks, the talk was interesting. Money, money, money, money, money!"),
    "zero": ("a zero count", "Click now for free cash! Guaranteed offer, no stupid questions."),
}
THRESHOLDS = (0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.9999, 0.99999, 0.999999)

EXAMPLE = parts.choice("example", EXAMPLES, "offer")
WITHOUT = url.Parameter(parts.SCOPE, "without", "", str.lower)
THRESHOLD = parts.probability("threshold", 0.5)

_MESSAGE = "bayes-message"
CHECK = "bayes-check"


def show_spam() -> None:
    """Shows step 8, in which the shipped filter or the learner's own judges a message."""
    st.markdown(
        "Every word is a small test. The filter counts how often each word occurs in spam and in real mail, and lets "
        "it push the odds as a test result did. It ignores the words' order (a **bag of words**), and takes each "
        "word for a separate witness. That is not quite true, which is why it is called **naive Bayes**."
    )
    if parts.switch("Trained on", parts.choice("corpus", CORPORA, "mail"), CORPORA, hide_label=True) == "own":
        # The shipped filter does without the file readers, which are slow to import.
        from mlabel_core.ui.lesson.own_texts import show_own_texts

        WITHOUT.set("")
        show_own_texts()
    else:
        _show_shipped_filter()
    if st.session_state.get(CHECK):
        # A phone has the verdict below the controls. A new number makes the browser run the script again.
        check = st.session_state["bayes-checks"] = st.session_state.get("bayes-checks", 0) + 1
        st.html(rendered("lesson/templates/to_the_answer.html", check=check), unsafe_allow_javascript=True)


def _show_shipped_filter() -> None:
    """Shows what the shipped filter makes of a message, and then how often it is right."""
    trained, scores = spam_filter()
    controls, picture = parts.controls_and_picture()
    with controls:
        message, is_example = _message()
        verdict = judged(trained, message, linked=WITHOUT if is_example else None)
    with picture:
        _verdict(verdict)
        if is_example and EXAMPLE.value == "zero" and SMOOTHING.value:
            st.info("No spam in the training mail says “stupid”. Set the smoothing to 0 and see what that does.")
        show_words(trained, verdict, SPAM, REAL)
    _held_out(trained, scores[SMOOTHING.value])


def _message() -> tuple[str, bool]:
    """Shows the box for a message, and returns a pair: the message, and whether it is an unedited example."""

    def load_example(slug: str | None) -> None:
        """Puts the chosen example in the box, with none of its words removed."""
        EXAMPLE.set(slug or EXAMPLE.value)
        WITHOUT.set("")
        st.session_state[_MESSAGE] = EXAMPLES[EXAMPLE.value][1]

    example = EXAMPLES[EXAMPLE.value][1]
    is_example = st.session_state.setdefault(_MESSAGE, example) == example
    forget = parts.setter(WITHOUT, "")
    message = st.text_area("Type or paste a message", key=_MESSAGE, on_change=forget, persist_state="session")
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        # Leaving the box sends the message. The button is somewhere to go for a phone, which has no Ctrl+Enter.
        st.button("Check", key=CHECK)
        st.selectbox(
            "Examples",
            list(EXAMPLES),
            index=None,
            format_func=lambda slug: f"Example: {EXAMPLES[slug][0]}",
            placeholder="Examples",
            label_visibility="collapsed",
            filter_mode=None,
            **url.tied("bayes-picked", EXAMPLE.value if is_example else None, load_example),
        )
    return message, is_example


def _verdict(verdict: Verdict) -> None:
    """Says the message's chance of being spam, and whether it is blocked."""
    if verdict.posterior is None:
        parts.answer("One word rules out spam and another rules out real mail, so there is no verdict. Add smoothing.")
        return
    log_odds, threshold = verdict.log_odds(SPAM, REAL), THRESHOLD.value
    fate = "above {}, so it is blocked" if is_blocked(log_odds, threshold) else "not above {}, so it is delivered"
    parts.answer("The chance of spam is ", percent_from_log_odds(log_odds), f": {fate.format(percent(threshold))}.")


def _held_out(trained: WordFilter, held_out: HeldOut) -> None:
    """Shows the shipped filter's mistakes on held-out mail, at a threshold that the learner sets."""
    st.subheader("How often is it right?")
    controls, picture = parts.controls_and_picture()
    with controls:
        threshold = parts.chance_slider("Threshold: block mail above this chance", THRESHOLD, THRESHOLDS)
    real = len(held_out.real)
    spam = len(held_out.spam)
    blocked, missed = held_out.mistakes(threshold)
    with picture:
        parts.answer(
            f"On {real + spam:,} messages that it did not learn from, it is ",
            f"{percent(held_out.accuracy(threshold))} right",
            f". It blocks {blocked} of the {real} real ones (false positives), and lets through {missed} of the "
            f"{spam} spam.",
        )
        figure = mistakes_figure(held_out, sorted({*THRESHOLDS, threshold}), threshold)
        chart(figure, alt="Real mail blocked and spam let through, at each threshold")
        if held_out.undecided:
            st.caption(f"Without smoothing, {held_out.undecided} messages rule out both classes. They are delivered.")
        st.caption(
            f"Losing real mail is worse than seeing spam, so thresholds are set high. This filter learned from "
            f"{trained.texts[REAL]:,} real messages and {trained.texts[SPAM]:,} spam in the SpamAssassin public "
            "corpus. They are English and from about 2002, so today's mail will fool it more often."
        )


def judged(trained: WordFilter, message: str, *, linked: url.Parameter[str] | None = None) -> Verdict:
    """Shows the controls that remove words from a message and set the smoothing. Returns a `Verdict`, which holds the
    naive Bayes filter's prior, likelihoods and posterior for the words that are left.

    `linked` keeps the removed words in the address, so it is never given for a text that the learner typed.
    """
    if len(message) > MOST_CHARACTERS:
        st.warning(f"The filter reads only the first {MOST_CHARACTERS:,} characters of a message.")
    bag = bag_of_words(message[:MOST_CHARACTERS])
    offered = trained.judge(bag, smoothing=1.0).strongest(MOST_WORDS_OFFERED)
    # A removed word belongs to its message, so another message gets a new row of words.
    key = f"bayes-removed-{hash((trained.classes, message))}"
    chosen: Collection[str] = linked.value.split(",") if linked else st.session_state.get(key, ())
    removed = st.session_state[key] = [word for word in offered if word in chosen]
    if offered:
        st.pills(
            "Tap a word to remove it",
            offered,
            selection_mode="multi",
            format_func=lambda word: ("~~{}~~" if word in removed else "{}").format(literal(shortened(word, 24))),
            key=key,
            on_change=lambda: linked.set(",".join(st.session_state[key])) if linked else None,
        )
    st.caption("One word that a class never used would rule that class out. **Smoothing** adds a little to each count.")
    st.select_slider("Smoothing", SMOOTHINGS, format_func="{:g}".format, **SMOOTHING.widget())
    return trained.judge({word: uses for word, uses in bag.items() if word not in removed}, SMOOTHING.value)


def show_words(trained: WordFilter, verdict: Verdict, favoured: int, rival: int) -> None:
    """Draws how each word pushes the odds between two classes, with remarks and the counts behind it."""
    lines = verdict.lines(favoured, rival)
    parts.ledger(lines, trained.classes, favoured, rival, evidence="word")
    _remarks(trained, verdict, (favoured, rival))
    if verdict.known:
        with st.expander("Every word's push, and where it comes from", key="bayes-working", on_change="rerun") as fold:
            if fold.open:
                _one_word(trained, verdict.strongest(1)[0], (favoured, rival))
                _every_word(lines)


def _remarks(trained: WordFilter, verdict: Verdict, sides: Sequence[int]) -> None:
    """Shows a caption on each of the message's zero counts, on its unknown words and on a much repeated word."""
    for side in sides:
        if words := verdict.ruling_out(side):
            never = f"In training, {literal(trained.classes[side])} never used {literal(listed(words))}."
            effect = "Multiplying by zero rules it out, whatever the other words say. Smoothing prevents this."
            st.caption(f"**A count of zero.** {never} {effect}")
    if not verdict.known:
        reason = "The filter knows none of these words" if verdict.unknown else "There are no words to judge"
        st.caption(f"{reason}, so the answer is the prior.")
    elif verdict.unknown:
        st.caption(f"Unknown to the filter, and so ignored: {literal(listed(list(verdict.unknown)))}.")
    word, uses = max(verdict.known.items(), key=lambda pair: pair[1], default=("", 0))
    if uses >= MANY_USES:
        st.caption(
            f"**Independence is broken.** {literal(listed([word]))} counts as {uses:,} separate witnesses, though "
            "repeating a word says little that is new. This is why naive Bayes is overconfident."
        )


def _one_word(trained: WordFilter, word: str, sides: Sequence[int]) -> None:
    """Shows how one word's likelihood in each of two classes comes from its counts."""
    smoothing = SMOOTHING.value
    counts, likelihoods = trained.counts[trained.vocabulary[word]], trained.likelihoods([word], smoothing)[0]
    rows = []
    for side in sides:
        whole = f"{trained.totals[side]:,} + {smoothing:g} × {len(trained.vocabulary):,}"
        name, uses = shortened(trained.classes[side], 30), f"{counts[side]:,} + {smoothing:g}"
        rows.append((name, uses, whole, decimal(likelihoods[side], 3)))
    headings = [f"“{shortened(word, 24)}”", "Uses\n+ smoothing", "All words\n+ smoothing × vocabulary", "Likelihood"]
    st.markdown("Count the word in each class. It multiplies the odds by one likelihood divided by the other.")
    parts.numbers(headings, rows)


def _every_word(lines: Sequence[LedgerLine]) -> None:
    """Shows a table of each word's push and the running log odds."""
    st.markdown("A word's push is the logarithm of that ratio, so pushes add up. A total of 0 is an even chance.")
    names = [line.name for line in lines]
    pushes = [line.log_odds for line in lines]
    totals = [signed(total) for total in accumulate(pushes)]
    st.dataframe({"Word": names, "Push": list(map(signed, pushes)), "Running log odds": totals}, hide_index=True)
