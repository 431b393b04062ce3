"""The audit: an item drawn at random with the votes and the model hidden, and the estimate so far."""

import streamlit as st

from mlabel_core.data.content import revealing_columns
from mlabel_core.inference.result import Result
from mlabel_core.support.wording import counted
from mlabel_core.ui.fitting import method_title
from mlabel_core.ui.review.deciding import Turn, decision_controls, undo_button
from mlabel_core.ui.review.fit import baseline_labels
from mlabel_core.ui.review.item import item_card
from mlabel_core.ui.review.queue_view import refit_button
from mlabel_core.ui.state import current_access, remembered, update_project
from mlabel_core.ui.url import tied
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import draw_order, estimate, still_to_draw

_ROUGH_BELOW = 30
_SHOWN = "shown-in-audit"


def audit_view(project: Project, result: Result) -> None:
    """Draws the next item of the audit, and the estimate so far."""
    data = project.as_read
    order = remembered("review-draw", (data, project.seed), lambda: draw_order(data, project.seed))
    name = current_access().unclaimed(str(data.items[item]) for item in still_to_draw(order, project))
    left, right = st.columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        st.caption("Drawn at random, with the votes and the model's label hidden. Which class is it?")
        if name is None:
            st.success("Every item is decided, so none is left to draw.", icon=":material/check:")
            with st.container(horizontal=True, vertical_alignment="center"):
                undo_button(project, audit=True)
        else:
            item = int(project.positions.of_items([name])[0])
            telling = remembered("review-telling", data, lambda: revealing_columns(project.datasets.values()))
            hidden = [column for column in telling if column not in project.extras.get(_SHOWN, ())]
            item_card(data, item, hidden=hidden)
            decision_controls(Turn(project, item, audit=True))
            if telling:
                _hidden_columns(telling, hidden)
    with right:
        _estimate(project, result)
        if project.log.audit:
            with st.container(horizontal=True, vertical_alignment="center"):
                refit_button(project)
                st.caption("Once refitted, Auto checks its confidence against these answers.")


def _hidden_columns(telling: list[str], hidden: list[str]) -> None:
    """Draws the list of hidden columns, from which the reviewer can remove any."""

    def keep(chosen: list[str]) -> None:
        update_project(extras={_SHOWN: [name for name in telling if name not in chosen]})

    with st.popover(f"{counted(len(hidden), 'column')} hidden too", type="tertiary", icon=":material/visibility_off:"):
        st.multiselect(
            "These look like an earlier answer or a prediction", telling, **tied("audit-hidden", hidden, keep)
        )


def _estimate(project: Project, result: Result) -> None:
    """Draws the labels' accuracy on the audited items, with its interval."""
    labels = baseline_labels(project, result)
    score = estimate(project, labels, result)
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
            other = estimate(project, labels, result, corrected=True)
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
