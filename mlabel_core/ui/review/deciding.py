"""The controls that decide an item, which the queue and the audit share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import abridged, counted, told_apart
from mlabel_core.ui.review.item import colours_of, item_card
from mlabel_core.ui.review.saved_work import dialog_is_open
from mlabel_core.ui.state import choose_question, current_access, current_project, current_visit
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.url import Parameter
from mlabel_core.ui.widgets import literal
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import DIGITS, class_keys, open_questions

_MOST_NOTE_CHARACTERS = 2000
_COMPARED_IDS = 50
_QUESTIONS, _CONFLICT = "review/questions", "review/conflict"

# The item that the queue shows out of turn: one that was asked for by id, brought back by Undo, or half decided.
opened_item = Parameter("review", "item", "", str, names_data=True)


def open_item(item: str, question: str = "") -> None:
    """Shows this item in the queue, with the keys and the switch on this question. No item means the queue's head."""
    opened_item.set(item)
    project = current_project()
    queued = queued_question(project) or project.question
    asked = project.present_name(question) if question else None
    st.session_state[_QUESTIONS] = queued, asked or queued
    choose_question(asked or queued)


def queued_question(project: Project) -> str | None:
    """Returns the question whose queue is being worked through, or None if the user has just turned the switch.

    The switch follows the keys through an item's other questions, and the queue stays the same meanwhile.
    """
    queued, asked = st.session_state.get(_QUESTIONS, (project.question, project.question))
    return project.present_name(queued) if asked == project.question else None


def recording(*entries: Entry) -> Callable[[], None]:
    """Returns a callback that adds these entries to the work that is now shown."""
    access = current_access()

    def record() -> None:
        with _showing_refusal():
            access.record(*entries)

    return record


@contextmanager
def _showing_refusal() -> Iterator[None]:
    """Shows a refusal in the banner instead of raising it, since a link may be revoked while its page is open."""
    try:
        yield
    except InputError as refusal:
        current_visit().bad_link = str(refusal)


class Turn:
    """One showing of an item, in which one step is taken.

    Attributes:
        project: the work as it was shown, by which a colleague's later decision is noticed.
        key: for its buttons. They are new at each of this reviewer's steps, so that a press that lands before the
            next item is drawn decides nothing unseen.
    """

    def __init__(self, project: Project, item: int, *, audit: bool) -> None:
        self.project, self.item, self.audit, self.access = project, item, audit, current_access()
        self.name = str(project.as_read.items[item])
        self.note = project.log.notes.get(self.name, "")
        seen = [e.action for e in project.history.entries if e.author == self.access.browser or e.item == self.name]
        steps = len(seen) - seen.count("note") - seen.count("name")
        self.key = f"{item}-{steps}-{list(project.datasets).index(project.question)}"
        # A new box after each note gives up the focus, so that the keys decide again.
        self.note_key = f"note-{item}-{seen.count('note')}"
        self._acted = False

    def keep_note(self) -> None:
        """Saves the note in the box if it has changed, after any note that a colleague has written meanwhile."""
        note = st.session_state.get(self.note_key, self.note).strip()
        with _showing_refusal():
            if note != self.note:
                latest = self.access.latest().log.notes.get(self.name, "")
                self.access.record(Entry("note", self.name, note if latest == self.note else f"{latest} / {note}"))
                self.note = note

    def act(self, step: Entry) -> None:
        """Takes the step. The queue stays on an item until all its contested questions are decided."""
        self.keep_note()
        if self._acted:
            return
        self._acted = True
        with _showing_refusal():
            if theirs := self.access.decide(step, self.project):
                st.session_state[_CONFLICT] = self.access, step, theirs
        stays = step.action == "label" and not self.audit and self.project.has_several
        waiting = open_questions(current_project(), self.item) if stays else []
        open_item(self.name, waiting[0]) if waiting else open_item("")

    def choose(self, question: str, position: int) -> None:
        """Decides the item for this class of this question."""
        label = str(self.project.datasets[question].classes[position])
        self.act(Entry("label", self.name, label, self.audit, question=question))


def settle_conflict(project: Project) -> bool:
    """Asks which decision stays, if this reviewer's last one met a colleague's. Returns whether it is asking."""
    access, mine, theirs = st.session_state.get(_CONFLICT, (None, None, None))
    if access is not current_access():
        return False
    who, seen = literal(project.history.authors.get(theirs.author, "a colleague")), project

    def settle(*, replaces: bool) -> None:
        del st.session_state[_CONFLICT]
        with _showing_refusal():
            if replaces and (later := access.decide(mine, seen)):
                st.session_state[_CONFLICT] = access, mine, later

    with st.container(border=True, key="review-conflict"):
        st.markdown(
            f":orange[:material/group:] While you had **{literal(abridged(mine.item, 80))}** open, {who} decided it: "
            f"{outcome(project, theirs)}. You chose {outcome(project, mine)}. Which decision stays?"
        )
        if not mine.audit and (item := project.positions.of_items([mine.item])[0]) != UNKNOWN:
            item_card(project.as_read, int(item))
        with st.container(horizontal=True):
            st.button("Keep theirs", type="primary", on_click=partial(settle, replaces=False))
            st.button("Use mine", on_click=partial(settle, replaces=True))
    return True


def decision_controls(turn: Turn, *, likeliest: list[int] | None = None) -> None:
    """Draws the buttons. Where the classes are too many, the `likeliest` get one each and the rest go in a list."""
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
        disabled=not turn.access.may("review"),
    )


def undo_button(project: Project, *, audit: bool) -> None:
    """Draws Undo, beside the reviewer's own step that it would take back. The audit goes a question at a time."""
    log = project.history if project.has_several and not audit else project.log
    step = log.last_step(current_access().browser, audit=audit)
    record = recording(*([step.undoing()] if step else []))

    def undo() -> None:
        if step:
            record()
            open_item("" if audit else step.item, step.question)

    _key_button("Undo", "U", f"undo-{step.id if step else ''}", undo, disabled=step is None)
    if step and step.action == "withdraw":
        st.caption(f"Last: took back {counted(len(step.takes_back), 'decision')}", width="content")
    elif step:
        question = f", {literal(abridged(step.question, 24))}" if project.has_several and step.question else ""
        item = told_apart([step.item, *project.as_read.items[:_COMPARED_IDS]], 24)[0]
        st.caption(f"Last: {literal(item)}{question} → {outcome(project, step)}", width="content")


def outcome(project: Project, step: Entry) -> str:
    """Returns what a step did, as Markdown."""
    name = told_apart([step.value, *project.as_read.classes], 24)[0]
    return {"skip": "skipped", "unusable": "unusable"}.get(step.action, f"**{literal(name or 'rejected')}**")


def _key_button(label: str, shortcut: str, key: str, action: Callable[[], None], *, disabled: bool = False) -> None:
    """Draws a button that a key also presses. It is disabled for a visitor who may not review."""
    # Streamlit would let a key decide the item behind a dialog.
    disabled = disabled or dialog_is_open() or not current_access().may("review")
    st.button(label, key=key, shortcut=shortcut, on_click=action, disabled=disabled)


def _class_buttons(project: Project, turn: str, choose: Callable[[int], None], likeliest: list[int]) -> None:
    """Draws a button for each class that has a key, and a list of all classes if some have none."""
    data, order = project.as_read, project.ordering.class_order
    fixed = class_keys(project)
    keys = fixed or dict(zip(likeliest, DIGITS[:9], strict=False))
    colours, names = colours_of(project.data, project.fit_settings()), told_apart(data.classes, 40)
    # A button whose class is named as its key would read "1 1".
    stripes = [(position, colours[position], names[position].upper() == key) for position, key in keys.items()]
    st.html(rendered("review/stripes.html", stripes=stripes))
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
