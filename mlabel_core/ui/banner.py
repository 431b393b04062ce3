"""The line beneath each page's title."""

import streamlit as st

from mlabel_core.project.work import Work
from mlabel_core.ui import tab_memory
from mlabel_core.ui.state import current_visit, current_work, go_back
from mlabel_core.ui.widgets import literal
from mlabel_core.wording import counted, shortened


def data_banner() -> None:
    """A line that names the current data and says whether it is saved, with a warning beneath if that failed."""
    work, visit = current_work(), current_visit()
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.caption(" · ".join(_banner_parts(work)), width="content")
            if visit.earlier:
                back = f"Back to {literal(shortened(visit.earlier.name, 30))}"
                st.button(back, key="back-to-work", icon=":material/history:", size="small", on_click=go_back)
            if work.key:
                tab_memory.keep(work.key)
            elif not visit.has_met_a_key:
                tab_memory.offer()
            elif not visit.earlier:
                tab_memory.forget()
        if visit.bad_link:
            st.warning(literal(visit.bad_link), icon=":material/link_off:")
            visit.bad_link = None
        if work.problem:
            st.warning(
                f"**This work is not being saved.** {literal(work.problem)} To keep it, choose **Download work** on "
                "the Review page before you close this tab.",
                icon=":material/warning:",
            )
            st.button("Try to save it", key="save-again", size="small", on_click=work.save)


def _banner_parts(work: Work) -> list[str]:
    project = work.project
    parts = [f"**{literal(shortened(project.name, 60))}**", counted(len(project.as_read.items), "item")]
    if project.excluded:
        parts.append(f"{counted(len(project.excluded), 'assessor')} excluded")
    if project.log.awaiting_refit:
        parts.append(f"{counted(project.log.awaiting_refit, 'decision')} not yet in the fit")
    if work.is_saved:
        parts.append("Saved at this address: anyone who has it can open the data")
    elif work.precious and work.store is None:
        parts.append("This server saves nothing: download the work to keep it")
    return parts
