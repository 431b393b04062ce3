"""What a fit says about itself, for wherever its labels are shown or downloaded."""

from collections.abc import Mapping

import streamlit as st

from mlabel_core.inference.result import Result
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui.widgets import literal

# These say that the labels may be wrong as a whole.
GRAVE = ("perspectives", "one-class-grew", "unvoted-labels", "row-number-feature", "gold-copy-feature", "wild-rating")
_MOST_IN_VIEW = 3


def _draw(text: str, is_grave: bool) -> None:
    """Draws a note's Markdown as a warning if it is grave, and otherwise as a caption."""
    if is_grave:
        st.warning(text, icon=":material/warning:")
    else:
        st.caption(f":material/info: {text}")


def fit_notes(result: Result, *, only_grave: bool = False) -> None:
    """Draws a fit's notes, the grave ones first and as warnings."""
    for note in sorted(result.notes, key=lambda note: note.code not in GRAVE):
        if note.code in GRAVE or not (only_grave or note.code == "stopped"):
            _draw(literal(note.message), note.code in GRAVE)


def notes_on_questions(results: Mapping[str, Result]) -> None:
    """Draws each note of several fits once, with the questions that it concerns, the gravest first."""
    concerned: dict[tuple[bool, str], list[str]] = {}
    for name, result in results.items():
        for note in result.notes:
            concerned.setdefault((note.code in GRAVE, note.message), []).append(name)
    notes = [
        (is_grave, f"**{literal(listed(names))}:** {literal(message)}")
        for (is_grave, message), names in sorted(concerned.items(), key=lambda note: not note[0][0])
    ]
    for is_grave, text in notes[:_MOST_IN_VIEW]:
        _draw(text, is_grave)
    if rest := notes[_MOST_IN_VIEW:]:
        title = counted(len(rest), "more warning" if rest[0][0] else "more note")
        st.expander(f"{title} on the fits").markdown("\n".join(f"- {text}" for _, text in rest))
