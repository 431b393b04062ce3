"""What stands beneath each page's title: the question, the data's name, and anything to know before the figures."""

import streamlit as st

from mlabel_core.support.wording import counted, shortened, told_apart
from mlabel_core.ui.data.attempt import dismiss, is_waiting, pending
from mlabel_core.ui.navigation import current_page, page, remember_key
from mlabel_core.ui.state import choose_question, current_access, current_project, current_visit, go_back, leave_link
from mlabel_core.ui.url import tied
from mlabel_core.ui.widgets import literal
from mlabel_core.work.migration import EARLIER_VERSION
from mlabel_core.work.project import Project
from mlabel_core.work.work import Access


def data_banner() -> None:
    """Shows the line that names the data, and the warnings beneath it."""
    with st.container(gap="xsmall"):
        banner_line()
        banner_warnings()


def banner_line() -> None:
    """Shows the switch between questions, and a line that names the data and says whether it is saved."""
    if is_waiting():
        return
    access, project, visit = current_access(), current_project(), current_visit()
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if project.has_several:
            _question_switch(project)
        st.caption(" · ".join(_banner_parts(access, project)), width="content")
        if project.question in visit.linked or visit.unsaved:
            hint = "This tab shows settings of its own, which are not saved with the work."
            st.button("Use the saved settings", key="leave-link", size="small", on_click=leave_link, help=hint)
        if visit.earlier:
            back = f"Back to {literal(shortened(visit.earlier.name, 30))}"
            st.button(back, key="back-to-work", icon=":material/history:", size="small", on_click=go_back)
        if access.key:
            remember_key("keep", access.key)
        elif not visit.has_met_a_key:
            remember_key("offer")
        elif not visit.earlier:
            remember_key("forget")


def banner_warnings() -> None:
    """Shows a bad link, a failure to save, and what changed in work from an earlier release.

    While a reading waits for an answer it ends the page, so that no figure comes from a guess or from other data.
    """
    work, visit = current_access().work, current_visit()
    if visit.bad_link:
        st.warning(literal(visit.bad_link), icon=":material/link_off:")
        visit.bad_link = None
    if work.problem:
        remedy = "To keep it, choose **Download work** on the Review page before you close this tab."
        st.warning(f"**This work is not being saved.** {literal(work.problem)} {remedy}", icon=":material/warning:")
        st.button("Try to save it", key="save-again", size="small", on_click=work.save)
    for note in work.project.as_read.notes:
        if note.code == EARLIER_VERSION:
            st.warning(literal(note.message), icon=":material/history:")
    if is_waiting():
        _point_to_question()
        st.stop()
    data = current_project().as_read
    if not len(data.votes) and data.marks is None and current_page() not in ("vote", "data"):
        st.info("There are no votes yet.", icon=":material/how_to_vote:")
        st.page_link(page("vote"), label="Invite voters")
        st.stop()


def _point_to_question() -> None:
    """Shows which file waits for an answer, with a link to the Data page and a way to cancel."""
    attempt, project = pending(), current_project()
    name = attempt.title if attempt else project.name
    st.info(f"**{literal(shortened(name, 60))}** waits for you to say how it is read.", icon=":material/help:")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(page("data"), label="Answer on the Data page", icon=":material/table_view:")
        if not project.doubts:
            st.button(f"Cancel, and show {literal(shortened(project.name, 30))}", size="small", on_click=dismiss)


def _question_switch(project: Project) -> None:
    """Shows the menu that chooses the question for every page."""
    names = zip(project.datasets, told_apart(project.datasets, 36), strict=True)
    titles = {name: f"Question: {short}" for name, short in names}
    box = st.container(key="releases-focus-question", width=90 + 7 * max(map(len, titles.values())))
    chosen = tied("question-switch", project.question, choose_question)
    box.selectbox("Question", titles, format_func=titles.__getitem__, label_visibility="collapsed", **chosen)


def _banner_parts(access: Access, project: Project) -> list[str]:
    """Returns a list of Markdown phrases for the banner above a page: the data's name, its size, what is left out of
    the fit, and how the work is saved or shared.
    """
    parts = [f"**{literal(shortened(project.name, 60))}**", counted(len(project.as_read.items), "item")]
    if project.has_several:
        parts.append(counted(len(project.datasets), "question"))
    if excluded := project.present_excluded:
        parts.append(f"{counted(len(excluded), 'assessor')} excluded")
    if drifted := project.assessors.cutoffs:
        parts.append(f"the later votes of {counted(len(drifted), 'assessor')} left out")
    if awaiting := project.logs.awaiting_refit:
        parts.append(f"{counted(awaiting, 'decision')} not yet in the fit")
    if access.link:
        parts.append(f"Shared with you to {access.role}")
    elif access.work.is_saved:
        allowed = "only vote" if current_visit().written_key else "open and change the work"
        parts.append(f"Saved at this address: anyone who has it can {allowed}")
    elif access.work.needs_saving and access.work.store is None:
        parts.append("This server saves nothing: download the work, or it is lost two minutes after you disconnect")
    return parts
