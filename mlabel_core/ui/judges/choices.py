"""What the visitor chooses on the page: who the judges are, and which judge, class and allowance to show."""

from dataclasses import replace
from typing import Literal

import streamlit as st

from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.marking import assessor_names, likely_judges, marked_judges, unread_models
from mlabel_core.data.errors import InputError
from mlabel_core.data.scales import numeric_order
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui import url
from mlabel_core.ui.disagreement.choices import short_names, view_switch
from mlabel_core.ui.navigation import page
from mlabel_core.ui.scale import saving_widget
from mlabel_core.ui.state import open_sample, reread, update_project
from mlabel_core.ui.widgets import literal, show_error
from mlabel_core.work.project import Project

VIEWS = {"test": "The test", "rate": "The rate", "mistakes": "Its mistakes"}

_judge = url.Parameter("judges", "judge", "", str, names_data=True)

_MEAN = "Mean rating"


def pick_judge(found: Assessment) -> Judge:
    """Draws the menus of judges and of the class whose rate is shown, and returns the chosen judge."""
    names, classes = (
        list(found.judges),
        list(dict.fromkeys([*([_MEAN] if found.level != "nominal" else []), *found.classes])),
    )
    _judge.set(_judge.value if _judge.value in names else "")
    if len(names) > 1:
        tied = url.tied("judges-judge", _judge.value or names[0], _judge.set)
        st.selectbox(
            "Judge", names, format_func=short_names(names), width=270, help="From the best to the worst.", **tied
        )
    if len(classes) > 1 and found.data.comparisons is None:
        options = saving_widget("rate_of", found.focus or _MEAN)
        st.selectbox("Rate of", classes, format_func=short_names(classes), width=270, **options)
    return found.judges[_judge.value or names[0]]


def offer_excluded_judges(project: Project) -> bool:
    """Says which judges are excluded, with a button that brings them back, and returns whether any is."""
    if names := sorted(project.judges & project.excluded & set(assessor_names(project.as_read))):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"Excluded on every page, so not assessed here: {literal(listed(names))}.", width="stretch")
            st.button("Bring back", on_click=update_project, kwargs={"excluded": project.excluded - set(names)})
    return bool(names)


def offer_ratings(project: Project) -> None:
    ordered = project.scale[0] != "nominal"
    if ordered or len(numeric_order(project.as_read.classes)) > 2:
        hint = "A near miss then counts less than a far one. This sets the level of measurement on every page."
        tied = url.tied(
            "judges-ratings", ordered, lambda is_on: update_project(level="ordinal" if is_on else "nominal")
        )
        st.toggle("These are ratings", help=hint, **tied)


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
    # Judges who are excluded, or who answered only other questions, stay marked.
    tied = url.tied(
        "judges-marked", marked, lambda now: update_project(judges=(project.judges - set(names)) | set(now))
    )
    label = "Which assessors are judges? All the others count as people."
    st.multiselect(label, names, format_func=short_names(names), placeholder="Choose every model", **tied)


def suggest(project: Project, prominence: Literal["primary", "secondary"] = "secondary") -> None:
    unread = unread_models(project.datasets) if project.options.predictions == "ignore" else []
    if not (models := [*likely_judges(project.undecided), *unread]):
        return
    one = len(models) == 1
    offer = f"{listed(models, most=8)} {'seems to be a model' if one else 'seem to be models'}."
    if unread:
        offer += " The export's predictions are left out now. Marking reads them as votes, on every page."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(literal(offer), width="content")
        label = "Mark it as a judge" if one else f"Mark these {counted(len(models), 'judge')}"
        if not st.button(label, key="judges-suggested", type=prominence):
            return
    try:
        if unread:
            with st.spinner("Reading the predictions…"):
                reread(replace(project.options, predictions="votes"))
    except InputError as error:
        show_error(error)
        return
    update_project(judges=project.judges | set(models))
    st.rerun()


def choose_view(found: Assessment) -> str:
    """Draws the switch between the three answers' evidence, and returns the chosen view. Comparisons have no rate."""
    views = {name: title for name, title in VIEWS.items() if name != "rate" or found.data.comparisons is None}
    return view_switch(views, url.choice(f"judges-{len(views)}", "view", views, "test"))
