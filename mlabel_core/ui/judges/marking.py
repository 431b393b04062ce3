"""Marking assessors as judges, and what the page says while there is none."""

from typing import Literal

import streamlit as st

from mlabel_core.judging.marking import assessor_names, likely_judges, marked_judges
from mlabel_core.project.project import Project
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project, open_sample, update_project
from mlabel_core.ui.widgets import literal
from mlabel_core.wording import counted, listed

QUESTIONS = {
    "test": "May it replace a person?",
    "rate": "What is the true rate?",
    "mistakes": "Where does it go wrong?",
}
_NEEDS = {
    "test": "A yes or no, from whether the judge agrees with the people as well as they do with each other. It takes "
    "two or three people who labelled the same 30 items or more.",
    "rate": "How many of all the items people would pass, say, with the judge's bias taken out. It takes the judge's "
    "answers on all items, and a person's on a random 50 or more.",
    "mistakes": "The classes that it confuses, whether it is too lenient, and the items on which the people agree and "
    "it does not.",
}


def introduce(project: Project) -> None:
    st.write(
        "A **judge** is an assessor, usually a language model, that you compare with people. Upload its answers "
        "beside theirs, as one more column or file, and mark it here. mlabel calls no model."
    )
    with st.container(border=True):
        if project.as_read.assessors is None:
            st.write("This data does not say who gave each vote, so a judge cannot be told from the people.")
        else:
            suggest(project, "primary")
            choose_judges(project)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Try a sample with simulated judges", icon=":material/science:", on_click=open_sample, args=("judges",)
            )
            st.page_link(page("data"), label="Upload your own", icon=":material/upload:")
    for column, (view, question) in zip(st.columns(len(QUESTIONS)), QUESTIONS.items(), strict=True):
        with column.container(gap="xxsmall"):
            st.markdown(f"**{question}**")
            st.markdown(_NEEDS[view])


def choose_judges(project: Project) -> None:
    names, marked = assessor_names(project.undecided), marked_judges(project.undecided)
    # In a closed popover a widget misses a new value, and would send back its old one as a change.
    key = f"judges-marked-{marked}"

    def keep() -> None:
        # Judges who are excluded, or who answered only other questions, stay marked.
        update_project(judges=(current_project().judges - set(names)) | set(st.session_state[key]))

    st.multiselect(
        "Which assessors are judges? All the others count as people.",
        names,
        default=marked,
        key=key,
        on_change=keep,
        placeholder="Choose every model",
    )


def suggest(project: Project, prominence: Literal["primary", "secondary"] = "secondary") -> None:
    if likely := likely_judges(project.undecided):
        one = len(likely) == 1
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"{literal(listed(likely, most=8))} {'seems to be a model' if one else 'seem to be models'}.",
                width="content",
            )
            st.button(
                "Mark it as a judge" if one else f"Mark these {counted(len(likely), 'judge')}",
                key="judges-suggested",
                on_click=lambda: update_project(judges=current_project().judges | set(likely)),
                type=prominence,
            )
