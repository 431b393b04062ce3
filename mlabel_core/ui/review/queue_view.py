"""The two ways through the items: the queue, with its filters and its evidence, and the blind audit."""

import weakref
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from mlabel_core.analysis.outcome.items import item_score, scale_in, spelled_rating
from mlabel_core.charts.ledger import ledger_figure
from mlabel_core.data.content import revealing_columns
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.result import Result, ledger
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import counted, listed, natural_key, shortened, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.fitting import baseline_labels, fit_again, method_title, results_of
from mlabel_core.ui.review import deciding
from mlabel_core.ui.review.deciding import Turn, item_card, open_item, opened_item, queued_question
from mlabel_core.ui.state import current_access, remembered, update_project
from mlabel_core.ui.widgets import chart, literal, rendered
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review import queue
from mlabel_core.work.review.labels import changed_by_decisions

STYLE = Path(__file__).with_name("style.css")

_ORDERS = {"doubt": "Most doubtful first", "questions": "Most contested questions first"}
_MOST_ROWS = 5
_MOST_BUTTONS = 8
_MOST_VOTERS = 12
_MOST_CHANGES_LISTED = 1000
_LEDGER_HEIGHT = 330
_ROUGH_BELOW = 30
_SHOWN = "shown-in-audit"


def queue_view(project: Project, result: Result) -> None:
    """Draws the filters, and the item at the queue's head with the votes on it and the buttons that decide it."""
    queued = project.on(queued_question(project) or project.question)
    fit = result if queued is project else results_of(project, [queued.question])[queued.question]
    if not isinstance(fit, Result):
        queued, fit = project, result
    across, wanted = _filters(queued, fit.data)
    order = kept_with(fit, "by doubt", lambda: queue.by_doubt(fit))
    # A weak reference, so that the queue does not keep an old fit and its history alive.
    keep = remembered("review-filter", (weakref.ref(fit), wanted), lambda: queue.matching(fit, *wanted))
    items = queue.by_open_questions(project, keep) if across else queue.waiting(order[keep[order]], queued)

    left, right = st.container(key="review-queue").columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        if turn := _head(project, items, across=across):
            likeliest = queue.classes_to_show(result, turn.item)
            item_card(result.data, turn.item)
            # A fit that rounds many numbers has classes of its own, so the buttons then follow the votes.
            voted = project.data.counts[turn.item].nonzero()[0].tolist()
            deciding.decision_controls(turn, likeliest if result.data.classes.equals(project.data.classes) else voted)
            with right.container(gap="xsmall"):
                if project.has_several:
                    _contested_questions(turn)
                _evidence(result, turn.item, likeliest)
        elif any(each is not None for each in wanted):
            deciding.nothing_left(project, "No undecided item matches these filters.")
        else:
            done = f"Every {'contested question' if across else 'item'} is decided. Export has the labels."
            deciding.nothing_left(project, done)
        _refit(project, result)  # Last, since it may have to wait for a second fit.


def _head(project: Project, items: Ints, *, across: bool) -> Turn | None:
    """Draws the review queue's status line. Returns a `Turn`, one showing of an item to a reviewer, for the item that
    was asked for by id or else the next in the queue, or None if no item is left.
    """
    asked = opened_item.value.strip()
    is_opened = bool(asked) and project.positions.of_items([asked])[0] != UNKNOWN
    turn = deciding.next_turn(project, project.positions.of_items([asked]) if is_opened else items, audit=False)
    if across and turn and not is_opened and queued_question(project):
        unanswered = queue.open_questions(project, turn.item)
        if project.question not in unanswered:
            open_item("", unanswered[0])
            st.rerun()  # The switch has been drawn.
    number = project.history.decision_count if project.has_several else len(project.log.decisions)
    status = f"{len(items):,} to go, the most {'contested' if across else 'doubtful'} first · {number:,} decided"
    if skipped := set(project.log.skipped).difference(project.log.decisions):
        status += f" · {len(skipped):,} skipped to the end"
    if turn and (decision := project.log.decisions.get(turn.name)):
        who = project.history.authors.get(decision.author) if project.history.is_shared else None
        by = f" by {literal(who)}" if who else ""
        status = f"Already decided{by}: {deciding.outcome(project, decision)}. Decide again to change that."
    elif asked and not is_opened:
        status = f":orange[There is no item {literal(listed([asked]))}.] {status}"
    st.caption(status)
    return turn


def _filters(project: Project, data: Dataset) -> tuple[bool, list[Any]]:
    """Draws the queue's controls, and returns a pair: whether it runs across all questions, and the filters' values.

    The values are the chosen label, confused pair and assessor, each by position or None.
    """
    # Ticks go an item at a time, since one class's question concerns few items.
    scope, default = ("review-ticks", "questions") if project.reading.ticked else ("review", "doubt")
    first = url.choice(scope, "order", _ORDERS, default)
    order = project.ordering.class_order if data.classes.equals(project.data.classes) else data.display_order
    menus = remembered("review-choices", (data, order), lambda: _filter_menus(data, order))
    with st.container(horizontal=True, gap="xsmall", key="releases-focus-filters"):
        if project.has_several:
            titles = _ORDERS.__getitem__
            st.selectbox("Order", _ORDERS, format_func=titles, label_visibility="collapsed", **first.widget())
        wanted = [_pick(name, options) if options else None for name, options in menus.items()]
        st.text_input(
            "Item id",
            placeholder="Go to an item's id",
            label_visibility="collapsed",
            icon=":material/search:",
            autocomplete="off",
            **opened_item.widget(),
        )
    return project.has_several and first.value == "questions", wanted


def _filter_menus(data: Dataset, order: list[int]) -> dict[str, Mapping[str, object]]:
    """Returns a dict from the name of each review filter ("Label", "Confused pair", "Assessor") to a dict from each
    option's text to its class position, pair of class positions or assessor position.

    An option is keyed by its text, so that a choice means the same after an exclusion or a batch.
    """
    names = told_apart(data.classes, 24)
    brief = told_apart(data.classes, 17)
    everyone = told_apart([] if data.assessors is None else data.assessors, 24)
    assessors = sorted(enumerate(everyone), key=lambda at: natural_key(at[1]))
    pairs = queue.confused_pairs(data).items()
    return {
        "Label": {f"Labelled {names[position]}": position for position in order},
        "Confused pair": {f"{brief[a]} or {brief[b]} ({counted(n, 'item')})": (a, b) for (a, b), n in pairs},
        "Assessor": {f"Voted on by {name}": position for position, name in assessors},
    }


def _pick(label: str, options: Mapping[str, object]) -> object:
    """Draws one filter's menu, and returns the chosen option's value, or None if none is chosen."""
    chosen = st.selectbox(
        label,
        options,
        index=None,
        placeholder=f"Any {label.lower()}",
        label_visibility="collapsed",
        key=f"review-filter-{label}",
        persist_state="session",
        on_change=lambda: opened_item.set(""),
    )
    return None if chosen is None else options.get(chosen)


def _refit_button(project: Project) -> None:
    """Draws the button that lets the new decisions into the fit, if there are any."""
    if (awaiting := project.logs.awaiting_refit) and (access := current_access()).may("review"):
        st.button(
            f"Refit with {counted(awaiting, 'new decision')}",
            key="refit",
            icon=":material/refresh:",
            size="medium",
            on_click=lambda: deciding.record(access, Entry("refit"), project),
            help="Fits again with your decisions as trusted gold, which can mend other labels and reorders the "
            "queue. Exports hold your decisions either way.",
        )


def _refit(project: Project, result: Result) -> None:
    """Draws Refit, and the list of other labels that the last refit changed."""
    before, log = baseline_labels(project, result), project.log
    if not (log.labels or project.logs.awaiting_refit):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _refit_button(project)
        if log.applied:
            changed = changed_by_decisions(project, result, before)
            effect = f"Refitted: {counted(len(log.applied), 'decision')} changed {counted(len(changed), 'other label')}"
            with st.popover(effect, type="tertiary", disabled=changed.empty):
                st.caption("Against the same method without your decisions.")
                shown = changed.head(_MOST_CHANGES_LISTED)
                st.dataframe({name: told_apart(cells, 24) for name, cells in shown.items()}, hide_index=True)


def _contested_questions(turn: Turn) -> None:
    """Draws the item's contested questions, each with a button for every class that has a vote."""
    project = turn.project
    contested = queue.contested_questions(project, turn.item)
    with st.container(border=True, gap="xsmall", key="review-together"):
        st.caption(f"The assessors differ on {len(contested):,} of {counted(len(project.datasets), 'question')}")
        with st.container(height=220 if len(contested) > _MOST_ROWS else "content", border=False, gap="xxsmall"):
            for place, (name, title) in enumerate(zip(contested, told_apart(contested, 36), strict=True)):
                _row(turn, project.on(name), place, literal(title))


def _row(turn: Turn, project: Project, place: int, name: str) -> None:
    """Draws one contested question, with a button for each class that has a vote or the decision."""
    data, question = project.undecided, project.question
    counts, voters = data.counts[turn.item], queue.voters_for(data, turn.item)
    chosen = project.decisions.classes[turn.item]
    offered = [position for position in project.ordering.class_order if counts[position] or position == chosen]
    classes = told_apart(data.classes, 30)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.button(
            f"**{name}**" if question == turn.project.question else name,
            key=f"ask-{place}-{turn.key}",
            type="tertiary",
            icon=":material/chevron_right:" if chosen == UNKNOWN else ":material/check:",
            help="Put the keys on this question, and show all its classes.",
            on_click=partial(open_item, turn.name, question),
            width=150,
        )
        for position in offered[:_MOST_BUTTONS]:
            deciding.step_button(
                f"**{literal(classes[position])}** ×{counts[position]:,.10g}",
                partial(turn.choose, question, position),
                f"answer-{place}-{position}-{turn.key}",
                type="primary" if position == chosen else "secondary",
                size="small",
                help=literal(f"Chosen by {listed(voters[position], most=_MOST_VOTERS)}.") if voters[position] else None,
            )


def _evidence(result: Result, item: int, shown: list[int]) -> None:
    """Draws who voted for the `shown` classes, their posteriors, and the ledger of why the fit prefers its label."""
    data, voters = result.data, queue.voters_for(result.data, item)
    colours, names = deciding.colours_of(data, result.settings), told_apart(data.classes, 60)
    if (estimate := item_score(result, item)) is not None and (scale := scale_in(result)):
        score, low, high = (spelled_rating(value, scale) for value in estimate)
        st.markdown(
            f"**Score {score}** (95% interval {low} to {high})",
            help="The item's place on the scale. Classes that are words count from 1, the lowest.",
        )
    shares = result.probabilities[item]
    counts = data.counts[item]
    rows = [(names[at], colours[at], shares[at], *_votes_in_words(counts[at], voters[at])) for at in shown]
    st.html(rendered("review/support.html", rows=rows))
    if len(data.classes) < 2:
        return
    reasons = ledger(result, item)
    favoured, rival = told_apart(data.classes[[reasons.favoured, reasons.rival]], 30)
    verb, link = ("is torn between", "and") if result.is_tied[item] else ("prefers", "to")
    st.caption(
        f"Why {method_title(result)} {verb} **{literal(favoured)}** {link} **{literal(rival)}**",
        help="Each line multiplies or divides the odds between these two classes. The last line is their product.",
    )
    sides = colours[reasons.favoured], colours[reasons.rival]
    figure = ledger_figure(reasons.lines, favoured=favoured, rival=rival, colours=sides)
    chart(figure.update_layout(height=min(figure.layout.height, _LEDGER_HEIGHT)), key="review-ledger")


def _votes_in_words(votes: float, voters: list[str]) -> tuple[str, str]:
    """Returns a pair of texts for one class: its number of votes, and the names of those who cast them."""
    more = f" and {len(voters) - _MOST_VOTERS:,} more" if len(voters) > _MOST_VOTERS else ""
    number = f"{votes:,.10g} vote{'' if votes == 1 else 's'}" if votes else "nobody"
    return number, ", ".join(told_apart(voters[:_MOST_VOTERS], 40)) + more


def audit_view(project: Project, result: Result) -> None:
    """Draws the next item of the audit, and the estimate so far."""
    data = project.as_read
    order = remembered("review-draw", (data, project.seed), lambda: queue.draw_order(data, project.seed))
    left, right = st.columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        st.caption("Drawn at random, with the votes and the model's label hidden. Which class is it?")
        if turn := deciding.next_turn(project, queue.still_to_draw(order, project), audit=True):
            telling = remembered("review-telling", data, lambda: revealing_columns(project.datasets.values()))
            hidden = [column for column in telling if column not in project.extras.get(_SHOWN, ())]
            item_card(data, turn.item, hidden=hidden)
            deciding.decision_controls(turn)
            if telling:
                _hidden_columns(telling, hidden)
        else:
            deciding.nothing_left(project, "Every item is decided, so none is left to draw.", audit=True)
    with right:
        _estimate(project, result)
        if project.log.audit:
            with st.container(horizontal=True, vertical_alignment="center"):
                _refit_button(project)
                st.caption("Once refitted, Auto checks its confidence against these answers.")


def _hidden_columns(telling: list[str], hidden: list[str]) -> None:
    """Draws the list of hidden columns, from which the reviewer can remove any."""
    tied = url.tied("audit-hidden", hidden, lambda now: update_project(extras={_SHOWN: sorted({*telling} - {*now})}))
    with st.popover(f"{counted(len(hidden), 'column')} hidden too", type="tertiary", icon=":material/visibility_off:"):
        st.multiselect("These look like an earlier answer or a prediction", telling, **tied)


def _estimate(project: Project, result: Result) -> None:
    """Draws the labels' accuracy on the audited items, with its interval."""
    labels = baseline_labels(project, result)
    score = queue.audit_accuracy(project, labels, result)
    with st.container(border=True):
        st.metric(f"Accuracy of the labels from {method_title(result)}", f"{score.value:.0%}" if score else None)
        if score is None:
            st.write("Decide some items to get an estimate. A hundred narrow it to within 10 points either way.")
        else:
            st.write(
                f"**95% interval: {score.low:.0%} to {score.high:.0%}.** The label matched your decision on "
                f"{round(score.value * score.items):,} of {counted(score.items, 'audited item')}."
                + (" That is still few, so keep going." if score.items < _ROUGH_BELOW else "")
            )
        if changed := len(project.log.audit.items() - project.log.corrected_audit.items()):
            other = queue.audit_accuracy(project, labels, result, corrected=True)
            figure = (
                f"With that it would be **{other.value:.0%}** ({other.low:.0%} to {other.high:.0%})." if other else ""
            )
            st.write(
                f"You changed {counted(changed, 'audit answer')} in the queue. {figure} The estimate keeps your blind "
                "answers. To mend a slip, take the item back under Decisions and answer it here again."
            )
        st.caption(
            "Items decided in the queue are the hardest, so they never count here, and the labels scored have seen no "
            "decision. There is no Skip, which would flatter the model. Settle on a number of items before you start."
        )


def method_line(project: Project, result: Result) -> None:
    """Says if the labels come from a stopped fit or from a method other than Auto, and offers the remedy."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if result.stopped:
            st.caption(":orange[The fit was stopped before it converged, so these labels are rough.]", width="content")
            st.button("Fit again", size="small", on_click=fit_again)
        elif result.method != "auto":
            advice = "For labels that you will use, Auto is recommended."
            st.caption(f"Labels from {method_title(result)}. {advice}", width="content")
            settings = {**project.chosen.settings, "method": "auto"}
            st.button("Use Auto", size="small", on_click=update_project, kwargs={"settings": settings})


def stranded_warnings(project: Project) -> None:
    """Warns of decisions whose item, class or question the present reading lacks."""
    if project.stranded:
        st.warning(
            f"The present reading lacks the item, class or question of {counted(project.stranded, 'decision')}. "
            "Nothing is lost: Decisions lists them, and they count again once the Data page reads what they name.",
            icon=":material/warning:",
        )
    lost = [name for name in project.logs.orphans if name not in project.reading.offered]
    if len(lost) == 1 and (access := current_access()).may("edit"):
        adopt = f"Count them as answers to {literal(shortened(project.question, 40))}"
        if st.button(adopt, key="adopt-decisions", size="small"):
            access.edit(lambda latest: replace(latest, moved={**latest.moved, lost[0]: project.question}))
            st.rerun()
