"""One item on show, and the controls that decide it, which the queue and the audit share."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st

from mlabel_core.charts.theme import colours_along
from mlabel_core.data.comparisons import OUTCOMES, TEXTS
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.methods import scale_of
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import abridged, counted, shortened, told_apart
from mlabel_core.ui.pictures.showing import large_picture
from mlabel_core.ui.review.saved_work import dialog_is_open
from mlabel_core.ui.state import choose_question, current_access, current_project, current_visit
from mlabel_core.ui.url import Parameter
from mlabel_core.ui.widgets import literal, rendered
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import DIGITS, class_keys, content_of, open_questions
from mlabel_core.work.work import Access

_MOST_CHARACTERS = 20_000
_MOST_CELLS = 200
_SHORT_CELL = 24
_LINE_CHARACTERS = 65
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
    """Returns the name of the question whose review queue is being worked through, or None if the user has just picked
    another question in the question switch.

    That switch also moves by itself as the reviewer answers an item's other questions, and the queue stays the same
    meanwhile.
    """
    queued, asked = st.session_state.get(_QUESTIONS, (project.question, project.question))
    return project.present_name(queued) if asked == project.question else None


@contextmanager
def _showing_refusal() -> Iterator[None]:
    """Catches an `InputError` raised in its `with` block, and has the page's banner show it, since a link may be
    revoked while its page is open.
    """
    try:
        yield
    except InputError as refusal:
        current_visit().bad_link = str(refusal)


@_showing_refusal()
def record(access: Access, step: Entry, seen: Project) -> None:
    """Adds the step to the work's history, unless it meets a colleague's decision that is not in the project `seen`.

    `settle_conflict` then asks which decision stays.
    """
    if theirs := access.decide(step, seen):
        st.session_state[_CONFLICT] = access, step, theirs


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

    @_showing_refusal()
    def keep_note(self) -> None:
        """Saves the note in the box if it has changed, after any note that a colleague has written meanwhile."""
        note = st.session_state.get(self.note_key, self.note).strip()
        if note != self.note:
            latest = self.access.latest().log.notes.get(self.name, "")
            self.access.record(Entry("note", self.name, note if latest == self.note else f"{latest} / {note}"))
            self.note = note

    def act(self, step: Entry) -> None:
        """Takes the step. The queue stays on an item until all its contested questions are decided."""
        self.keep_note()
        if not self._acted:
            self._acted = True
            record(self.access, step, self.project)
            stays = step.action == "label" and not self.audit and self.project.has_several
            waiting = open_questions(current_project(), self.item) if stays else []
            open_item(self.name if waiting else "", waiting[0] if waiting else "")

    def choose(self, question: str, position: int) -> None:
        """Decides the item for this class of this question."""
        label = str(self.project.datasets[question].classes[position])
        self.act(Entry("label", self.name, label, self.audit, question=question))


def next_turn(project: Project, items: Ints, *, audit: bool) -> Turn | None:
    """Returns a `Turn`, one showing of an item to a reviewer, for the first of these items that no colleague has on
    screen, or for the very first if all are taken. Returns None if there are no items.
    """
    name = current_access().unclaimed(str(project.as_read.items[item]) for item in items)
    return None if name is None else Turn(project, int(project.positions.of_items([name])[0]), audit=audit)


def settle_conflict(project: Project) -> bool:
    """Asks which decision stays, if a colleague decided an item while this reviewer was deciding it too. Returns
    whether it drew that question.
    """
    access, mine, theirs = st.session_state.get(_CONFLICT, (None, None, None))
    if access is not current_access():
        return False

    def use_mine() -> None:
        """Records this reviewer's decision in place of the colleague's."""
        del st.session_state[_CONFLICT]
        record(access, mine, project)

    who = literal(project.history.authors.get(theirs.author, "a colleague"))
    with st.container(border=True, key="review-conflict"):
        st.markdown(
            f":orange[:material/group:] While you had **{literal(abridged(mine.item, 80))}** open, {who} decided it: "
            f"{outcome(project, theirs)}. You chose {outcome(project, mine)}. Which decision stays?"
        )
        if not mine.audit and (item := project.positions.of_items([mine.item])[0]) != UNKNOWN:
            item_card(project.as_read, int(item))
        with st.container(horizontal=True):
            st.button("Keep theirs", type="primary", on_click=lambda: st.session_state.pop(_CONFLICT))
            st.button("Use mine", on_click=use_mine)
    return True


def decision_controls(turn: Turn, likeliest: Sequence[int] = ()) -> None:
    """Draws the buttons. Where the classes are too many, the `likeliest` get one each and the rest go in a list."""
    project, name, audit = turn.project, turn.name, turn.audit
    if project.has_several:
        st.container(key="review-asked").markdown(f"**{literal(abridged(project.question, 200))}**")
    _class_buttons(turn, likeliest)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="review-keys-other"):
        if not audit:
            step_button("Skip", lambda: turn.act(Entry("skip", name)), f"skip-{turn.key}", shortcut="S")
        step_button(
            "Unusable", lambda: turn.act(Entry("unusable", name, audit=audit)), f"unusable-{turn.key}", shortcut="X"
        )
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
    access = current_access()
    if (step := log.last_step(access.browser, audit=audit)) is None:
        step_button("Undo", None, "undo-", shortcut="U")
        return

    def undo() -> None:
        """Takes the step back, and returns the queue to its item."""
        record(access, step.undoing(), project)
        open_item("" if audit else step.item, step.question)

    step_button("Undo", undo, f"undo-{step.id}", shortcut="U")
    question = f", {literal(abridged(step.question, 24))}" if project.has_several and step.question else ""
    item = told_apart([step.item, *project.as_read.items[:_COMPARED_IDS]], 24)[0]
    if step.action == "withdraw":
        st.caption(f"Last: took back {counted(len(step.value.split()), 'decision')}", width="content")
    else:
        st.caption(f"Last: {literal(item)}{question} → {outcome(project, step)}", width="content")


def outcome(project: Project, step: Entry) -> str:
    """Returns Markdown for what a reviewer did with an item: the chosen class or "rejected" in bold, or else "skipped"
    or "unusable".
    """
    name = told_apart([step.value, *project.as_read.classes], 24)[0]
    return {"skip": "skipped", "unusable": "unusable"}.get(step.action, f"**{literal(name or 'rejected')}**")


def step_button(label: str, action: Callable[[], None] | None, key: str | None = None, **look: Any) -> None:
    """Draws a button for a reviewer's step. It is disabled with no action, or for a visitor who may not review."""
    access = current_visit().access
    # Streamlit would let a shortcut decide the item behind a dialog.
    is_allowed = access is not None and access.may("review") and not dialog_is_open()
    st.button(label, key, on_click=action, disabled=action is None or not is_allowed, **look)


def nothing_left(project: Project, message: str, *, audit: bool = False) -> None:
    """Draws the message that nothing is left to decide, and Undo."""
    st.success(message, icon=":material/check:")
    with st.container(horizontal=True, vertical_alignment="center"):
        undo_button(project, audit=audit)


def _class_buttons(turn: Turn, likeliest: Sequence[int]) -> None:
    """Draws a button for each class that has a key, and a list of all classes if some have none."""
    project = turn.project
    choose = partial(turn.choose, turn.project.question)
    fixed = class_keys(project)
    keys = fixed or dict(zip(likeliest, DIGITS[:9], strict=False))
    colours, names = colours_of(project.data, project.fit_settings()), told_apart(project.as_read.classes, 40)
    # A button whose class is named as its key would read "1 1".
    stripes = [(position, colours[position], names[position].upper() == key) for position, key in keys.items()]
    st.html(rendered("review/stripes.html", stripes=stripes))
    with st.container(horizontal=True, gap="xsmall", key="review-keys-classes"):
        for position, key in keys.items():
            step_button(
                literal(names[position]), partial(choose, position), f"class-{position}-{turn.key}", shortcut=key
            )
        if not fixed:
            st.selectbox(
                "Class",
                project.ordering.class_order,
                index=None,
                format_func=names.__getitem__,
                key=f"other-{turn.key}",
                on_change=lambda: choose(st.session_state[f"other-{turn.key}"]),
                placeholder="Another class…" if keys else "Choose a class…",
                label_visibility="collapsed",
                width=max(220, 60 + 7 * max(map(len, names))),
            )


def item_card(data: Dataset, item: int, *, hidden: Collection[str] = ()) -> None:
    """Draws the item's id, picture and cells, except for the `hidden` columns."""
    if data.comparisons is not None:
        _comparison_card(data, item)
        return
    cells = {name: text for name, text in content_of(data, item).items() if name not in hidden}
    with st.container(border=True, gap="xsmall"):
        st.html(rendered("review/title.html", name=abridged(str(data.items[item]), 300)))
        large_picture(data, item)
        long_first = sorted(cells.items(), key=lambda cell: len(cell[1]) <= _SHORT_CELL)[:_MOST_CELLS]
        shown = [(abridged(name, 80), shortened(text, _MOST_CHARACTERS)) for name, text in long_first]
        if cells:
            height = kept_with(data, "card height", lambda: _usual_height(data))
            st.html(rendered("review/cells.html", cells=shown, short=_SHORT_CELL, least_height=height))
        elif not data.pictures:
            st.caption("The files hold no text or other content for this item, so look it up by its id.")
        if len(cells) > _MOST_CELLS:
            st.caption(f"And {counted(len(cells) - _MOST_CELLS, 'more column')}.")
        # A link to click, never a picture: the page fetches nothing by itself.
        for name, text in long_first:
            if re.fullmatch(r"https?://\S+", text):
                st.link_button(f"Open {literal(shortened(name, 30))}", text, size="small", icon=":material/link:")


def _comparison_card(data: Dataset, item: int) -> None:
    """Shows the prompt, and each option's name and text under the class that chooses it."""
    cells = data.content.iloc[item]
    if prompt := cells.get("prompt"):
        st.text(f"Prompt: {shortened(prompt, _MOST_CHARACTERS)}")
    for column, outcome, text in zip(st.columns(2, gap="xsmall"), OUTCOMES, TEXTS, strict=False):
        with column.container(border=True, gap="xxsmall", height=260 if text in cells else "stretch"):
            st.caption(outcome)
            st.text(shortened(f"{cells[outcome]}\n\n{cells.get(text, '')}".strip(), _MOST_CHARACTERS))


def _usual_height(data: Dataset) -> float:
    """Returns the height in rem that holds nine in ten items' texts, so that the buttons beneath stay in place."""
    content = data.content.iloc[:500].drop(columns=data.picture_columns, errors="ignore")
    texts = content.select_dtypes(exclude="number").iloc[:, :_MOST_CELLS]
    lengths = [cells.astype("str").str.len().fillna(0).quantile(0.9) for _, cells in texts.items()]
    lines = [math.ceil(length / _LINE_CHARACTERS) for length in lengths if length > _SHORT_CELL]
    short_row = 2.9 if content.shape[1] > len(lines) else 0
    return min(sum(1.8 + 1.76 * count for count in lines) + short_row - 0.5, 11) if lines else 0


def colours_of(data: Dataset, settings: Settings) -> list[str]:
    """Returns a list of CSS colours by class position, the same as in the fit's animation."""
    scale = scale_of(data, settings)
    return colours_along(list(data.classes), scale.classes.tolist() if scale else [], data.origin.later_classes)
