"""One message through a word filter, shipped or the learner's own: its words, their ledger and what went unused."""

from collections.abc import Collection, Sequence
from itertools import accumulate

import streamlit as st

from mlabel_core.charts.ledger import ledger_figure
from mlabel_core.charts.theme import class_colours
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.support.wording import listed, shortened
from mlabel_core.support.words import bag_of_words
from mlabel_core.teaching.bayes.figures import decimal, signed
from mlabel_core.teaching.bayes.naive_bayes import Verdict, WordFilter
from mlabel_core.teaching.bayes.spam import SMOOTHINGS
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.widgets import chart, literal

MOST_WORDS_OFFERED = 24
MANY_USES = 4
MOST_CHARACTERS = 2_000_000

SMOOTHING = url.choice(parts.SCOPE, "smoothing", SMOOTHINGS, 1.0)


def judged(trained: WordFilter, message: str, key: str, *, linked: url.Parameter[str] | None = None) -> Verdict:
    """Shows the controls that remove words and set the smoothing, and returns the verdict on the words that are left.

    `linked` keeps the removed words in the address, so it is never given for a text that the learner typed.
    """
    if len(message) > MOST_CHARACTERS:
        st.warning(f"The filter reads only the first {MOST_CHARACTERS:,} characters of a message.")
    bag = bag_of_words(message[:MOST_CHARACTERS])
    offered = trained.judge(bag, smoothing=1.0).strongest(MOST_WORDS_OFFERED)
    if st.session_state.get(f"{key}/message") != hash(message):
        st.session_state.update({f"{key}/message": hash(message), key: []})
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


def bring_verdict_into_view() -> None:
    """Scrolls to the verdict, which a phone has below the controls. A new number makes the browser run the script."""
    check = st.session_state["bayes-checks"] = st.session_state.get("bayes-checks", 0) + 1
    st.html(rendered("lesson/templates/to_the_answer.html", check=check), unsafe_allow_javascript=True)


def show_words(trained: WordFilter, verdict: Verdict, favoured: int, rival: int) -> None:
    colours = class_colours(trained.classes)
    sides = {"favoured": trained.classes[favoured], "rival": trained.classes[rival]}
    lines = verdict.lines(favoured, rival)
    figure = ledger_figure(lines, **sides, colours=(colours[favoured], colours[rival]))
    chart(figure, alt="How each word pushes the odds")
    for remark in _remarks(trained, verdict, (favoured, rival)):
        st.caption(remark)
    if verdict.known:
        with st.expander("Every word's push, and where it comes from", key="bayes-working", on_change="rerun") as fold:
            if fold.open:
                _one_word(trained, verdict.strongest(1)[0], (favoured, rival))
                _every_word(lines)


def _remarks(trained: WordFilter, verdict: Verdict, sides: Sequence[int]) -> list[str]:
    remarks = []
    for side in sides:
        if words := verdict.ruling_out(side):
            remarks.append(
                f"**A count of zero.** In training, {literal(trained.classes[side])} never used "
                f"{literal(listed(words))}. Multiplying by zero rules it out, whatever the other words say. "
                "Smoothing prevents this."
            )
    if not verdict.known:
        reason = "The filter knows none of these words" if verdict.unknown else "There are no words to judge"
        remarks.append(f"{reason}, so the answer is the prior.")
    elif verdict.unknown:
        remarks.append(f"Unknown to the filter, and so ignored: {literal(listed(list(verdict.unknown)))}.")
    word, uses = max(verdict.known.items(), key=lambda pair: pair[1], default=("", 0))
    if uses >= MANY_USES:
        remarks.append(
            f"**Independence is broken.** {literal(listed([word]))} counts as {uses:,} separate witnesses, though "
            "repeating a word says little that is new. This is why naive Bayes is overconfident."
        )
    return remarks


def _one_word(trained: WordFilter, word: str, sides: Sequence[int]) -> None:
    smoothing = SMOOTHING.value
    counts, likelihoods = trained.counts[trained.vocabulary[word]], trained.likelihoods([word], smoothing)[0]
    rows = [
        (
            shortened(trained.classes[side], 30),
            f"{counts[side]:,} + {smoothing:g}",
            f"{trained.totals[side]:,} + {smoothing:g} × {len(trained.vocabulary):,}",
            decimal(likelihoods[side], 3),
        )
        for side in sides
    ]
    headings = [f"“{shortened(word, 24)}”", "Uses\n+ smoothing", "All words\n+ smoothing × vocabulary", "Likelihood"]
    st.markdown("Count the word in each class. It multiplies the odds by one likelihood divided by the other.")
    parts.numbers(headings, rows)


def _every_word(lines: Sequence[LedgerLine]) -> None:
    st.markdown("A word's push is the logarithm of that ratio, so pushes add up. A total of 0 is an even chance.")
    columns = {
        "Word": [line.name for line in lines],
        "Push": [signed(line.log_odds) for line in lines],
        "Running log odds": [signed(total) for total in accumulate(line.log_odds for line in lines)],
    }
    st.dataframe(columns, hide_index=True)
