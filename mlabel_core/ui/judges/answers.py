"""The three answers at the top of the page, each in one sentence."""

from collections.abc import Iterable

import streamlit as st

from mlabel_core.analysis.judging import sentences
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.data.dataset import Note
from mlabel_core.ui.judges.marking import QUESTIONS
from mlabel_core.ui.widgets import literal

_VERDICTS = {True: ":material/check_circle: Yes", False: ":material/cancel: No", None: "Not known yet"}


def show_answers(found: Assessment, judge: Judge, focus: str | None) -> None:
    rate, mistakes = judge.rate.of(focus), judge.comparison.mistakes
    figure = sentences.number(rate.corrected.value, share=focus is not None) if rate else _VERDICTS[None]
    cards = {
        "test": (_VERDICTS[judge.passed], judge.verdict, judge.test_notes),
        "rate": (figure + "?" * (not judge.rate.looks_random), found.rate_sentence(judge, focus), judge.rate.notes),
        "mistakes": (
            f"{1 - mistakes.matches:.0%} differ" if mistakes else _VERDICTS[None],
            found.mistakes_sentence(judge, focus),
            judge.comparison.notes,
        ),
    }
    for column, (view, (headline, sentence, notes)) in zip(st.columns(len(cards)), cards.items(), strict=True):
        with column.container(border=True, height="stretch", gap="xsmall", key=f"answer-{view}"):
            st.metric(QUESTIONS[view], headline)
            st.markdown(literal(sentence))
            show_cautions(note for note in notes if note.message != judge.reason)


def show_cautions(notes: Iterable[Note]) -> None:
    for note in notes:
        st.markdown(f":orange[:material/warning:] :small[{literal(note.message)}]")
