"""The controls that decide an item, which the queue and the audit share."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlabel_core.support.wording import abridged, counted, told_apart
from mlabel_core.ui.review.item import colours_of
from mlabel_core.ui.review.saved_work import dialog_is_open
from mlabel_core.ui.state import current_project, current_work
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.url import Parameter
from mlabel_core.ui.widgets import literal
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.contested import open_questions
from mlabel_core.work.review.keys import DIGITS, class_keys

_MOST_NOTE_CHARACTERS = 2000
_COMPARED_IDS = 50
_ASKED = "review/asked"

# The item that the queue shows out of turn: one that was asked for by id, brought back by Undo, or half decided.
opened_item = Parameter("review", "item", "", str, names_data=True)


def open_item(item: str, question: str = "") -> None:
    """Shows this item in the queue, with the keys on this question of several. No item means the queue's head."""
    opened_item.set(item)
    st.session_state[_ASKED] = item, question, current_project().question


def asked_question(project: Project) -> str | None:
    """The question that `open_item` named, for as long as its item is shown and the switch stays where it was."""
    item, question, shown = st.session_state.get(_ASKED, ("", "", ""))
    return (
        project.present_name(question) if question and (item, shown) == (opened_item.value, project.question) else None
    )


class Turn:
    """One showing of an item, in which one step is taken.

    Attributes:
        key: for its buttons. They are new at each step, so that a press that lands before the next item is drawn
            decides nothing unseen.
    """

    def __init__(self, project: Project, item: int, *, audit: bool) -> None:
        self.project, self.item, self.audit = project, item, audit
        self.name = str(project.as_read.items[item])
        self.note = project.log.notes.get(self.name, "")
        entries = project.history.entries
        notes_made = sum(entry.action == "note" for entry in entries)
        self.key = f"{item}-{len(entries) - notes_made}-{list(project.datasets).index(project.question)}"
        # A new box after each note gives up the focus, so that the keys decide again.
        self.note_key = f"note-{item}-{notes_made}"
        self._acted = False

    def keep_note(self) -> None:
        note = st.session_state.get(self.note_key, self.note).strip()
        if note not in (self.note, current_project().log.notes.get(self.name, "")):
            current_work().record(Entry("note", self.name, note))

    def act(self, step: Entry) -> None:
        """The queue stays on an item until all its contested questions are decided."""
        self.keep_note()
        if not self._acted:
            current_work().record(step)
        self._acted = True
        stays = step.action == "label" and not self.audit and self.project.has_several
        waiting = open_questions(current_project(), self.item) if stays else []
        open_item(self.name, waiting[0]) if waiting else open_item("")

    def choose(self, question: str, position: int) -> None:
        label = str(self.project.datasets[question].classes[position])
        self.act(Entry("label", self.name, label, self.audit, question=question))


def decision_controls(turn: Turn, *, likeliest: list[int] | None = None) -> None:
    """Where the classes are too many for a button each, the `likeliest` get one and the rest go in a list."""
    project, name, audit = turn.project, turn.name, turn.audit
    if project.has_several:
        st.container(key="review-asked").markdown(f"**{literal(abridged(project.question, 200))}**")
    _class_buttons(project, turn.key, partial(turn.choose, project.question), likeliest or [])
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="review-keys-other"):
        if not audit:
            _key_button("Skip", "S", f"skip-{turn.key}", lambda: turn.act(Entry("skip", name)))
        _key_button("Unusable", "X", f"unusable-{turn.key}", lambda: turn.act(Entry("unusable", name, audit=audit)))
        undo_button(project, audit=audit)
    st.text_input(
        "Note",
        turn.note,
        key=turn.note_key,
        on_change=turn.keep_note,
        max_chars=_MOST_NOTE_CHARACTERS,
        placeholder="Add a note, then press Enter",
        label_visibility="collapsed",
        icon=":material/edit_note:",
        autocomplete="off",
    )


def undo_button(project: Project, *, audit: bool) -> None:
    """Undo, and beside it the step that it would take back. The audit goes a question at a time."""
    step = (project.history if project.has_several and not audit else project.log).last_step(audit=audit)

    def undo() -> None:
        if step:
            current_work().record(step.undoing())
            open_item("" if audit else step.item, step.question)

    _key_button("Undo", "U", f"undo-{step.id if step else ''}", undo, disabled=step is None)
    if step and step.action == "withdraw":
        st.caption(f"Last: took back {counted(len(step.takes_back), 'decision')}", width="content")
    elif step:
        question = f", {literal(abridged(step.question, 24))}" if project.has_several and step.question else ""
        item = told_apart([step.item, *project.as_read.items[:_COMPARED_IDS]], 24)[0]
        st.caption(f"Last: {literal(item)}{question} → {outcome(project, step)}", width="content")


def outcome(project: Project, step: Entry) -> str:
    """As Markdown."""
    name = told_apart([step.value, *project.as_read.classes], 24)[0]
    return {"skip": "skipped", "unusable": "unusable"}.get(step.action, f"**{literal(name)}**")


def _key_button(label: str, shortcut: str, key: str, action: Callable[[], None], *, disabled: bool = False) -> None:
    # Streamlit would let a key decide the item behind a dialog.
    st.button(label, key=key, shortcut=shortcut, on_click=action, disabled=disabled or dialog_is_open())


def _class_buttons(project: Project, turn: str, choose: Callable[[int], None], likeliest: list[int]) -> None:
    data, order = project.as_read, project.class_order
    fixed = class_keys(project)
    keys = fixed or dict(zip(likeliest, DIGITS[:9], strict=False))
    colours, names = colours_of(project.data, project.fit_settings()), told_apart(data.classes, 40)
    st.html(rendered("review/stripes.html", colours={position: colours[position] for position in keys}))
    with st.container(horizontal=True, gap="xsmall", key="review-keys-classes"):
        for position, key in keys.items():
            _key_button(literal(names[position]), key, f"class-{position}-{turn}", partial(choose, position))
        if not fixed:
            st.selectbox(
                "Class",
                order,
                index=None,
                format_func=names.__getitem__,
                key=f"other-{turn}",
                on_change=lambda: choose(st.session_state[f"other-{turn}"]),
                placeholder="Another class…" if keys else "Choose a class…",
                label_visibility="collapsed",
                width=max(220, 60 + 7 * max(map(len, names))),
            )
