"""The controls that decide an item, which the queue and the audit share."""

import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from mlabel_core.charts.theme import class_colours
from mlabel_core.dataset import Dataset
from mlabel_core.project.log import Entry
from mlabel_core.project.project import Project
from mlabel_core.ui.review.saved_work import dialog_is_open
from mlabel_core.ui.state import current_work
from mlabel_core.ui.url import Parameter
from mlabel_core.ui.widgets import literal
from mlabel_core.wording import shortened

# Streamlit keeps C and R for itself, and S, U and X are taken below.
_CLASS_KEYS = "1234567890ABDEFGHIJK"
_MOST_NOTE_CHARACTERS = 2000

# The item that the queue shows out of turn: one that was asked for by id, or brought back by Undo.
opened_item = Parameter("review", "item", "", str)


def class_keys(data: Dataset, order: list[int]) -> dict[int, str]:
    """A key for each class, the same on every item; none if there are too many. The class "3" gets the key 3."""
    names = {position: str(data.classes[position]) for position in order}
    if all(re.fullmatch("[0-9]", name) for name in names.values()):
        return names
    return dict(zip(names, _CLASS_KEYS, strict=False)) if len(names) <= len(_CLASS_KEYS) else {}


def decision_controls(project: Project, item: int, *, audit: bool, likeliest: list[int] | None = None) -> None:
    """Where the classes are too many for a button each, the `likeliest` get one and the rest go in a list."""
    data = project.as_read
    name = str(data.items[item])
    old_note = project.log.notes.get(name, "")
    notes_made = sum(entry.action == "note" for entry in project.log.entries)
    # New buttons for each step, so that a press that lands before the next item is drawn decides nothing unseen.
    turn = f"{item}-{len(project.log.entries) - notes_made}"
    # A new box after each note gives up the focus, so that the keys decide again.
    note_key = f"note-{item}-{notes_made}"
    acted = False

    def keep_note() -> None:
        work, note = current_work(), st.session_state.get(note_key, old_note).strip()
        if note not in (old_note, work.project.log.notes.get(name, "")):
            work.record(Entry("note", name, note))

    def act(step: Entry) -> None:
        nonlocal acted
        keep_note()
        if not acted:
            current_work().record(step)
        acted = True
        opened_item.set("")

    def choose(position: int) -> None:
        act(Entry("label", name, str(data.classes[position]), audit))

    _class_buttons(project, turn, choose, likeliest or [])
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="review-keys-other"):
        if not audit:
            _key_button("Skip", "S", f"skip-{turn}", lambda: act(Entry("skip", name)))
        _key_button("Unusable", "X", f"unusable-{turn}", lambda: act(Entry("unusable", name, audit=audit)))
        undo_button(project, audit=audit)
    st.text_input(
        "Note",
        old_note,
        key=note_key,
        on_change=keep_note,
        max_chars=_MOST_NOTE_CHARACTERS,
        placeholder="Add a note, then press Enter",
        label_visibility="collapsed",
        icon=":material/edit_note:",
        autocomplete="off",
    )


def undo_button(project: Project, *, audit: bool) -> None:
    """Undo, and beside it the step that it would take back."""
    step = project.log.last_step(audit=audit)

    def undo() -> None:
        if step:
            current_work().record(step.undoing())
            opened_item.set("" if audit else step.item)

    _key_button("Undo", "U", f"undo-{step.id if step else ''}", undo, disabled=step is None)
    if step:
        st.caption(f"Last: {literal(shortened(step.item, 24))} → {outcome(step)}", width="content")


def outcome(step: Entry) -> str:
    """As Markdown."""
    return {"skip": "skipped", "unusable": "unusable"}.get(step.action, f"**{literal(shortened(step.value, 24))}**")


def _key_button(label: str, shortcut: str, key: str, action: Callable[[], None], *, disabled: bool = False) -> None:
    # Streamlit would let a key decide the item behind a dialog.
    st.button(label, key=key, shortcut=shortcut, on_click=action, disabled=disabled or dialog_is_open())


def _class_buttons(project: Project, turn: str, choose: Callable[[int], None], likeliest: list[int]) -> None:
    data, order = project.as_read, project.class_order
    fixed = class_keys(data, order)
    keys = fixed or dict(zip(likeliest, _CLASS_KEYS[:9], strict=False))
    colours = class_colours(data.classes)
    stripes = (f'[class*="st-key-class-{at}-"] button {{ border-left: 6px solid {colours[at]}; }}' for at in keys)
    st.html(f"<style>{' '.join(stripes)}</style>")
    with st.container(horizontal=True, gap="xsmall", key="review-keys-classes"):
        for position, key in keys.items():
            label = literal(shortened(str(data.classes[position]), 60))
            _key_button(label, key, f"class-{position}-{turn}", partial(choose, position))
        if not fixed:
            st.selectbox(
                "Class",
                order,
                index=None,
                format_func=lambda position: str(data.classes[position]),
                key=f"other-{turn}",
                on_change=lambda: choose(st.session_state[f"other-{turn}"]),
                placeholder="Another class…" if keys else "Choose a class…",
                label_visibility="collapsed",
                width=220,
            )
