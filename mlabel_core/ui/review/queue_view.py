"""The queue: its filters, the item at its head with its contested questions, and the refit."""

import weakref
from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.fitting import results_of
from mlabel_core.ui.review import deciding
from mlabel_core.ui.review.deciding import Turn, open_item, opened_item, queued_question, undo_button
from mlabel_core.ui.review.fit import baseline_labels
from mlabel_core.ui.review.item import evidence, item_card
from mlabel_core.ui.state import current_access, remembered
from mlabel_core.ui.widgets import literal
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review import queue
from mlabel_core.work.review.evidence import support_for, voters_for
from mlabel_core.work.review.labels import changed_by_decisions
from mlabel_core.work.review.queue import Filter

T = TypeVar("T")

_MOST_CHANGES_LISTED = 1000
_ORDERS = {"doubt": "Most doubtful first", "questions": "Most contested questions first"}
_MOST_IN_VIEW = 5
_MOST_BUTTONS = 8


def _order(project: Project) -> url.Parameter[str]:
    """Returns the choice of order. Ticks go an item at a time, since one class's question concerns few items."""
    if project.reading.ticked:
        return url.choice("review-ticks", "order", _ORDERS, "questions")
    return url.choice("review", "order", _ORDERS, "doubt")


def queue_view(project: Project, result: Result) -> None:
    """Draws the filters, and the item at the queue's head with the votes on it and the buttons that decide it."""
    queued = project.on(queued_question(project) or project.question)
    fit = result if queued is project else results_of(project, [queued.question])[queued.question]
    if not isinstance(fit, Result):
        queued, fit = project, result
    wanted = _filters(queued, fit.data)
    # A weak reference, so that the queue does not keep an old fit and its history alive.
    order = remembered("review-doubt", weakref.ref(fit), lambda: queue.by_doubt(fit))
    keep = remembered("review-filter", (weakref.ref(fit), wanted), lambda: queue.matching(fit, wanted))
    across = project.has_several and _order(project).value == "questions"
    items = queue.by_open_questions(project, keep) if across else queue.waiting(order[keep[order]], queued)

    left, right = st.container(key="review-queue").columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        turn = _head(project, items, filtered=wanted != Filter(), across=across)
        if turn is None:
            with st.container(horizontal=True, vertical_alignment="center"):
                undo_button(project, audit=False)
        else:
            support = support_for(result, turn.item)
            item_card(result.data, turn.item)
            # A fit that rounds many numbers has classes of its own, so the buttons then follow the votes.
            voted = [int(at) for at in project.data.counts[turn.item].nonzero()[0]]
            is_rounded = not result.data.classes.equals(project.data.classes)
            deciding.decision_controls(turn, likeliest=voted if is_rounded else [each.position for each in support])
            with right.container(gap="xsmall"):
                if project.has_several:
                    questions_together(turn)
                evidence(result, turn.item, support)
        _refit(project, result)  # Last, since it may have to wait for a second fit.


def _head(project: Project, items: Ints, *, filtered: bool, across: bool) -> Turn | None:
    """Returns the turn of the item to show, and says above it why that item is shown. Colleagues get other items."""
    asked, ids = opened_item.value.strip(), project.as_read.items
    is_opened = bool(asked) and project.positions.of_items([asked])[0] != UNKNOWN
    offered = project.positions.of_items([asked]) if is_opened else items
    name = current_access().unclaimed(str(ids[at]) for at in offered)
    item = UNKNOWN if name is None else int(project.positions.of_items([name])[0])
    if across and name is not None and not is_opened and queued_question(project):
        unanswered = queue.open_questions(project, item)
        if project.question not in unanswered:
            open_item("", unanswered[0])
            st.rerun()  # The switch has been drawn.
    number = project.history.decision_count if project.has_several else len(project.log.decisions)
    status = f"{len(items):,} to go, the most {'contested' if across else 'doubtful'} first · {number:,} decided"
    if project.log.skipped:
        status += f" · {len(project.log.skipped):,} skipped to the end"
    if decision := project.log.decisions.get(name or ""):
        who = project.history.authors.get(decision.author) if project.history.is_shared else None
        by = f" by {literal(who)}" if who else ""
        status = f"Already decided{by}: {deciding.outcome(project, decision)}. Decide again to change that."
    elif asked and not is_opened:
        status = f":orange[There is no item {literal(listed([asked]))}.] {status}"
    st.caption(status)
    if name is not None:
        return Turn(project, item, audit=False)
    done = "Every contested question is decided." if across else "Every item is decided."
    done = "No undecided item matches these filters." if filtered else f"{done} Export has the labels."
    st.success(done, icon=":material/check:")
    return None


def _filters(project: Project, data: Dataset) -> Filter:
    """Draws the order, the filters and the box for an id, and returns the filter that is chosen."""
    order = project.ordering.class_order if data.classes.equals(project.data.classes) else data.display_order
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
    """Returns each filter's options by their text, so that a choice means the same after an exclusion or a batch."""
    names, everyone = told_apart(data.classes, 24), told_apart([] if data.assessors is None else data.assessors, 24)
    brief = told_apart(data.classes, 17)
    assessors = sorted(enumerate(everyone), key=lambda at: natural_key(at[1]))
    return (
        {f"Labelled {names[position]}": position for position in order},
        {
            f"{brief[a]} or {brief[b]} ({counted(n, 'item')})": (a, b)
            for (a, b), n in queue.confused_pairs(data).items()
        },
        {f"Voted on by {name}": position for position, name in assessors},
    )


def _pick(label: str, placeholder: str, options: Mapping[str, T]) -> T | None:
    """Draws one filter's menu, and returns the chosen option's value or None."""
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
    """Draws the button that lets the new decisions into the fit, if there are any."""
    if (awaiting := project.logs.awaiting_refit) and current_access().may("review"):
        st.button(
            f"Refit with {counted(awaiting, 'new decision')}",
            key="refit",
            icon=":material/refresh:",
            size="medium",
            on_click=deciding.recording(Entry("refit")),
            help="Fits again with your decisions as trusted gold, which can mend other labels and reorders the "
            "queue. Exports hold your decisions either way.",
        )


def _refit(project: Project, result: Result) -> None:
    """Draws Refit, and the list of other labels that the last refit changed."""
    before, log = baseline_labels(project, result), project.log
    if not (log.labels or project.logs.awaiting_refit):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        refit_button(project)
        if log.applied:
            changed = changed_by_decisions(project, result, before)
            effect = f"Refitted: {counted(len(log.applied), 'decision')} changed {counted(len(changed), 'other label')}"
            with st.popover(effect, type="tertiary", disabled=changed.empty):
                st.caption("Against the same method without your decisions.")
                shown = changed.head(_MOST_CHANGES_LISTED)
                st.dataframe({name: told_apart(cells, 24) for name, cells in shown.items()}, hide_index=True)


def questions_together(turn: Turn) -> None:
    """Draws the item's contested questions, each with a button for every class that has a vote."""
    project = turn.project
    contested = queue.contested_questions(project, turn.item)
    with st.container(border=True, gap="xsmall", key="review-together"):
        st.caption(f"The assessors differ on {len(contested):,} of {counted(len(project.datasets), 'question')}")
        with st.container(height=220 if len(contested) > _MOST_IN_VIEW else "content", border=False, gap="xxsmall"):
            for place, (name, title) in enumerate(zip(contested, told_apart(contested, 36), strict=True)):
                _row(turn, project.on(name), place, literal(title))


def _row(turn: Turn, project: Project, place: int, name: str) -> None:
    """Draws one contested question, with a button for each class that has a vote or the decision."""
    data, question = project.undecided, project.question
    counts, voters = data.counts[turn.item], voters_for(data, turn.item)
    decision = project.log.labels.get(turn.name)
    chosen = None if decision is None else project.positions.of_classes([decision])[0]
    offered = [position for position in project.ordering.class_order if counts[position] or position == chosen]
    classes = told_apart(data.classes, 30)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.button(
            f"**{name}**" if question == turn.project.question else name,
            key=f"ask-{place}-{turn.key}",
            type="tertiary",
            icon=":material/check:" if decision else ":material/chevron_right:",
            help="Put the keys on this question, and show all its classes.",
            on_click=open_item,
            args=(turn.name, question),
            width=150,
        )
        for position in offered[:_MOST_BUTTONS]:
            st.button(
                f"**{literal(classes[position])}** ×{counts[position]:,.10g}",
                key=f"answer-{place}-{position}-{turn.key}",
                type="primary" if position == chosen else "secondary",
                size="small",
                help=literal(f"Chosen by {listed(voters[position], most=12)}.") if voters[position] else None,
                disabled=not turn.access.may("review"),
                on_click=turn.choose,
                args=(question, position),
            )
