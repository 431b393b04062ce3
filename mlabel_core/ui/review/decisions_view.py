"""The list of decisions, from which any can be changed or taken back."""

import streamlit as st

from mlabel_core.support.wording import counted, told_apart
from mlabel_core.ui.review.deciding import open_item, recording
from mlabel_core.ui.review.saved_work import file_stem
from mlabel_core.ui.state import current_access, latest_decisions
from mlabel_core.ui.url import Parameter
from mlabel_core.work.export import table_bytes
from mlabel_core.work.log import withdrawing
from mlabel_core.work.project import Project
from mlabel_core.work.review.tables import decisions_table, listed_decisions


def decisions_view(project: Project, view: Parameter[str]) -> None:
    """Draws the list of everyone's decisions, with the buttons that reopen, take back and download them."""
    with st.container():
        _offer_undo(project)
    lines = listed_decisions(project)
    if not lines:
        st.info("Your decisions and notes will be listed here.", icon=":material/info:")
        return
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    # A new key for each change, or the selection would slide onto other rows.
    key = f"decisions-{len(project.history.entries)}"
    table = decisions_table(project)
    short = table.assign(**{name: told_apart(table[name], 48) for name in table.columns.drop("note")})
    shown = st.dataframe(short, hide_index=True, on_select="rerun", key=key)
    chosen = [lines[row] for row in shown.selection.rows]
    decisions = [entry for line in chosen for entry in line.entries]

    def reopen() -> None:
        open_item(chosen[0].item, chosen[0].question)
        view.set("queue")

    def download() -> bytes:
        return table_bytes(decisions_table(with_latest(project)), "csv")

    with_latest, take_back = latest_decisions(), recording(withdrawing(decisions))
    may_take_back = bool(decisions) and current_access().may("review")
    actions.button("Open in the queue", disabled=len(chosen) != 1, on_click=reopen)
    actions.button("Take back", icon=":material/undo:", disabled=not may_take_back, on_click=take_back)
    actions.download_button(
        "Download",
        download,
        f"{file_stem(project)}-decisions.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
    actions.caption("Tick the rows to change. An item that is taken back returns to the queue, and keeps its note.")


def _offer_undo(project: Project) -> None:
    step = project.history.last_step(current_access().browser, audit=False)
    if step and step.action == "withdraw":
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"You took back {counted(len(step.takes_back), 'decision')}.", width="content")
            st.button("Undo", key=f"restore-{step.id}", on_click=recording(step.undoing()))
