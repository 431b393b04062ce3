"""The ways to start a vote: on the data that is open, on items with no votes yet, or as a ready exercise."""

from pathlib import Path

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.teaching.classroom import EXERCISES
from mlabel_core.ui.state import current_access, current_project, start_work
from mlabel_core.ui.widgets import literal, show_error
from mlabel_core.work.project import Project
from mlabel_core.work.voting.ballots import takes_votes
from mlabel_core.work.voting.poll import with_rules
from mlabel_core.work.voting.starting import exercise_project, items_project

STYLE = Path(__file__).with_name("presenter.css")


def change_rules(**changes: object) -> None:
    """Changes the vote's rules. Raises Forbidden if the visitor's link does not let them."""
    current_access().edit(lambda project: with_rules(project, **changes), needs_saving=True)


def invite(project: Project | None = None) -> None:
    """Opens a vote on the current work, or on this new work."""
    if project:
        start_work(project)
    change_rules(stage="open")
    current_access().share("vote")


def follow_exercise_link() -> None:
    """Starts the exercise that the address names. The name leaves the address, or each reload would start another."""
    if (slug := st.query_params.pop("exercise", None)) in EXERCISES:
        invite(exercise_project(slug))


def show_start() -> None:
    """Shows the three ways to start a vote."""
    data = current_project().reading.first
    this, new, ready = st.columns(3, border=True)
    with this:
        st.subheader("On this data")
        st.markdown(f"People vote on the items of **{literal(current_project().name)}**, beside any votes that it has.")
        if not takes_votes(data):
            st.caption("Voters choose a class for each item, so they cannot draw marks or compare options here.")
        elif not current_access().may("edit"):
            st.caption("Your link does not let you invite voters to this work.")
        else:
            st.button("Invite voters", type="primary", on_click=invite, disabled="vote" in current_access().links)
    with new:
        _new_items()
    with ready:
        st.subheader("As a class exercise")
        st.markdown("In three minutes a class votes on its phones, watches EM combine the votes, and sees the answers.")
        for slug, exercise in EXERCISES.items():
            st.button(exercise.title, on_click=lambda slug=slug: invite(exercise_project(slug)))


def _new_items() -> None:
    st.subheader("On new items")
    with st.form("new-items", border=False):
        files = st.file_uploader("A table of items, a zip of pictures, or both", accept_multiple_files=True)
        typed = st.text_area("Or type the items, one a line")
        classes = st.text_area(
            "Classes, parted by commas",
            placeholder="Topic: sport, food, weather\nQuality: 1, 2, 3, 4, 5",
            help="For several questions, give each a line that starts with its name and a colon.",
        )
        if st.form_submit_button("Invite voters to these"):
            try:
                invite(items_project([Upload(file.name, file.getvalue()) for file in files], typed, classes))
            except InputError as error:
                show_error(error)
            else:
                st.rerun()
