"""The queue: its filters, the item at its head, and the refit."""

import weakref
from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

from mlabel_core.arrays import Ints
from mlabel_core.dataset import UNKNOWN, Dataset
from mlabel_core.inference.result import Result
from mlabel_core.project.log import Entry
from mlabel_core.project.project import Project
from mlabel_core.review.evidence import support_for
from mlabel_core.review.ordering import Filter, by_doubt, confused_pairs, matching, waiting
from mlabel_core.review.tables import changed_by_decisions
from mlabel_core.ui.review.baseline import baseline_labels
from mlabel_core.ui.review.deciding import decision_controls, opened_item, outcome, undo_button
from mlabel_core.ui.review.item import evidence, item_card
from mlabel_core.ui.state import current_work, remembered
from mlabel_core.ui.widgets import literal
from mlabel_core.wording import counted, listed, natural_key

T = TypeVar("T")

_MOST_CHANGES_LISTED = 1000


def queue_view(project: Project, result: Result) -> None:
    wanted = _filters(result.data, project.class_order)
    # A weak reference, so that the queue does not keep an old fit and its history alive.
    order = remembered("review-doubt", weakref.ref(result), lambda: by_doubt(result))
    keep = remembered("review-filter", (weakref.ref(result), wanted), lambda: matching(result, wanted))
    items = waiting(order[keep[order]], project)

    left, right = st.columns(2, gap="medium")
    deciding = left.container(gap="xsmall")
    with deciding:
        item = _head(project, items, filtered=wanted != Filter())
        if item is None:
            with st.container(horizontal=True, vertical_alignment="center"):
                undo_button(project, audit=False)
        else:
            support = support_for(result, item)
            item_card(result.data, item)
            decision_controls(project, item, audit=False, likeliest=[each.position for each in support])
    if item is not None:
        with right, st.container(gap="xsmall"):
            evidence(result, item, support)
    with deciding:  # Last, since it may have to wait for a second fit.
        _refit(project, result)


def _head(project: Project, items: Ints, *, filtered: bool) -> int | None:
    """The item to show, under a line that says why."""
    asked = opened_item.value.strip()
    position = int(project.item_positions([asked])[0]) if asked else UNKNOWN
    status = f"{len(items):,} to go, the most doubtful first · {len(project.log.decisions):,} decided"
    if project.log.skipped:
        status += f" · {len(project.log.skipped):,} skipped to the end"
    if position != UNKNOWN and asked in project.log.decisions:
        status = f"Already decided: {outcome(project.log.decisions[asked])}. Decide again to change that."
    elif asked and position == UNKNOWN:
        status = f":orange[There is no item {literal(listed([asked]))}.] {status}"
    st.caption(status)
    if position != UNKNOWN:
        return position
    if len(items):
        return int(items[0])
    done = "No undecided item matches these filters." if filtered else "Every item is decided. Export has the labels."
    st.success(done, icon=":material/check:")
    return None


def _filters(data: Dataset, order: list[int]) -> Filter:
    classes, pairs, assessors = remembered("review-choices", (data, order), lambda: _choices(data, order))
    with st.container(horizontal=True, gap="xsmall"):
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
    names = data.classes
    assessors = sorted(enumerate([] if data.assessors is None else data.assessors), key=lambda at: natural_key(at[1]))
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


def _refit(project: Project, result: Result) -> None:
    before, log = baseline_labels(project, result), project.log
    if not log.labels:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if log.awaiting_refit:
            st.button(
                f"Refit with {counted(log.awaiting_refit, 'new decision')}",
                key="refit",
                icon=":material/refresh:",
                size="medium",
                on_click=lambda: current_work().record(Entry("refit")),
                help="Fits again with your decisions as trusted gold, which can mend other labels and reorders the "
                "queue. Exports hold your decisions either way.",
            )
        if log.applied:
            changed = changed_by_decisions(project, result, before)
            effect = f"Refitted: {counted(len(log.applied), 'decision')} changed {counted(len(changed), 'other label')}"
            with st.popover(effect, type="tertiary", disabled=changed.empty):
                st.caption("Against the same method without your decisions.")
                st.dataframe(changed.head(_MOST_CHANGES_LISTED), hide_index=True, width=360)
