"""The queue: its filters, the item at its head, and the refit."""

import weakref
from collections.abc import Mapping
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.cautions import fit_notes
from mlabel_core.ui.fitting import results_of
from mlabel_core.ui.review.baseline import baseline_labels
from mlabel_core.ui.review.deciding import Turn, asked_question, decision_controls, opened_item, outcome, undo_button
from mlabel_core.ui.review.item import evidence, item_card
from mlabel_core.ui.review.together import questions_together
from mlabel_core.ui.state import current_work, remembered
from mlabel_core.ui.widgets import literal, show_error
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.contested import by_open_questions, open_questions
from mlabel_core.work.review.evidence import support_for
from mlabel_core.work.review.ordering import Filter, by_doubt, confused_pairs, matching, waiting
from mlabel_core.work.review.tables import changed_by_decisions

T = TypeVar("T")

_MOST_CHANGES_LISTED = 1000
_ORDERS = {"doubt": "Most doubtful first", "questions": "Most contested questions first"}


def _order(project: Project) -> url.Parameter[str]:
    """Ticks are reviewed an item at a time, since the yes/no question of one class concerns few of the items."""
    if project.ticked:
        return url.choice("review-ticks", "order", _ORDERS, "questions")
    return url.choice("review", "order", _ORDERS, "doubt")


def queue_view(project: Project, result: Result) -> None:
    wanted = _filters(project, result.data)
    # A weak reference, so that the queue does not keep an old fit and its history alive.
    order = remembered("review-doubt", weakref.ref(result), lambda: by_doubt(result))
    keep = remembered("review-filter", (weakref.ref(result), wanted), lambda: matching(result, wanted))
    across = project.has_several and _order(project).value == "questions"
    items = by_open_questions(project, keep) if across else waiting(order[keep[order]], project)

    left, right = st.columns(2, gap="medium")
    deciding = left.container(gap="xsmall")
    with deciding:
        turn = _head(project, items, filtered=wanted != Filter(), across=across)
        if turn is None:
            with st.container(horizontal=True, vertical_alignment="center"):
                undo_button(project, audit=False)
        else:
            item_card(result.data, turn.item)
    if turn is not None:
        _decide(turn, result if turn.project.question == project.question else None, deciding, right)
    with deciding:  # Last, since it may have to wait for a second fit.
        _refit(project, result)


def _decide(turn: Turn, shown: Result | None, left: DeltaGenerator, right: DeltaGenerator) -> None:
    """`shown` is the page's fit, if it is of the question that this turn asks."""
    question = turn.project.question
    beside = right.container(gap="xsmall")
    with beside:
        if turn.project.has_several:
            questions_together(turn)
        result = shown or results_of(turn.project, [question])[question]
    support = support_for(result, turn.item) if isinstance(result, Result) else []
    with left:
        decision_controls(turn, likeliest=[each.position for each in support])
    with beside:
        if isinstance(result, Result):
            if shown is None:
                fit_notes(result)
            evidence(result, turn.item, support)
        else:
            show_error(result)


def _head(project: Project, items: Ints, *, filtered: bool, across: bool) -> Turn | None:
    """The item and the question to show, under a line that says why."""
    asked = opened_item.value.strip()
    position = int(project.item_positions([asked])[0]) if asked else UNKNOWN
    item = position if position != UNKNOWN else int(items[0]) if len(items) else None
    first = "the most contested" if across else "the most doubtful"
    number = project.history.decision_count if project.has_several else len(project.log.decisions)
    status = f"{len(items):,} to go, {first} first · {number:,} decided"
    if item is not None and project.has_several:
        question = asked_question(project) if position != UNKNOWN else None
        if question is None and across and project.question not in (waiting := open_questions(project, item)):
            question = next(iter(waiting), None)
        project = project.on(question or project.question)
    if project.log.skipped:
        status += f" · {len(project.log.skipped):,} skipped to the end"
    if position != UNKNOWN and (decision := project.log.decisions.get(project.as_read.items[position])):
        status = f"Already decided: {outcome(project, decision)}. Decide again to change that."
    elif asked and position == UNKNOWN:
        status = f":orange[There is no item {literal(listed([asked]))}.] {status}"
    st.caption(status)
    if item is not None:
        return Turn(project, item, audit=False)
    done = "Every contested question is decided." if across else "Every item is decided."
    done = "No undecided item matches these filters." if filtered else f"{done} Export has the labels."
    st.success(done, icon=":material/check:")
    return None


def _filters(project: Project, data: Dataset) -> Filter:
    order = project.class_order
    classes, pairs, assessors = remembered("review-choices", (data, order), lambda: _choices(data, order))
    with st.container(horizontal=True, gap="xsmall", key="releases-focus-filters"):
        if project.has_several:
            st.selectbox(
                "Order",
                _ORDERS,
                format_func=_ORDERS.__getitem__,
                label_visibility="collapsed",
                **_order(project).widget(),
            )
        wanted = Filter(
            label=_pick("Class", "Any label", classes),
            pair=_pick("Confused pair", "Any confused pair", pairs),
            assessor=_pick("Assessor", "Any assessor", assessors),
        )
        st.text_input(
            "Item id",
            placeholder="Go to an item's id",
            label_visibility="collapsed",
            icon=":material/search:",
            autocomplete="off",
            **opened_item.widget(),
        )
    return wanted


def _choices(data: Dataset, order: list[int]) -> tuple[dict[str, int], dict[str, tuple[int, int]], dict[str, int]]:
    """Each filter's options by their text, so that a choice still means the same after an exclusion or a batch."""
    names, everyone = told_apart(data.classes, 24), told_apart([] if data.assessors is None else data.assessors, 24)
    assessors = sorted(enumerate(everyone), key=lambda at: natural_key(at[1]))
    return (
        {f"Labelled {names[position]}": position for position in order},
        {f"{names[a]} or {names[b]} ({counted(n, 'item')})": (a, b) for (a, b), n in confused_pairs(data).items()},
        {f"Voted on by {name}": position for position, name in assessors},
    )


def _pick(label: str, placeholder: str, options: Mapping[str, T]) -> T | None:
    if not options:
        return None
    chosen = st.selectbox(
        label,
        options,
        index=None,
        placeholder=placeholder,
        label_visibility="collapsed",
        key=f"review-filter-{label}",
        persist_state="session",
        on_change=opened_item.set,
        args=("",),
    )
    return None if chosen is None else options.get(chosen)


def refit_button(project: Project) -> None:
    if awaiting := project.awaiting_refit:
        st.button(
            f"Refit with {counted(awaiting, 'new decision')}",
            key="refit",
            icon=":material/refresh:",
            size="medium",
            on_click=lambda: current_work().record(Entry("refit")),
            help="Fits again with your decisions as trusted gold, which can mend other labels and reorders the "
            "queue. Exports hold your decisions either way.",
        )


def _refit(project: Project, result: Result) -> None:
    before, log = baseline_labels(project, result), project.log
    if not (log.labels or project.awaiting_refit):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        refit_button(project)
        if log.applied:
            changed = changed_by_decisions(project, result, before)
            effect = f"Refitted: {counted(len(log.applied), 'decision')} changed {counted(len(changed), 'other label')}"
            with st.popover(effect, type="tertiary", disabled=changed.empty):
                st.caption("Against the same method without your decisions.")
                st.dataframe(changed.head(_MOST_CHANGES_LISTED), hide_index=True, width=360)
