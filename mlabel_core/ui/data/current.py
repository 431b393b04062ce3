"""The current data: what it holds, how it was read, and the way to change that."""

from dataclasses import replace

import streamlit as st

from mlabel_core.data.dataset import Dataset
from mlabel_core.reading import summary
from mlabel_core.reading.sentence import sentence
from mlabel_core.support.wording import counted, listed, shortened
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.data.attempt import Attempt, without_flags
from mlabel_core.ui.data.classes import edit_classes
from mlabel_core.ui.data.controls import edit_files, edit_options
from mlabel_core.ui.data.questions import TICKS, choose_ticks, show_questions
from mlabel_core.ui.data.table import show_tables
from mlabel_core.ui.navigation import page
from mlabel_core.ui.review.saved_work import saved_work_panel
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import literal, show_notes
from mlabel_core.work.project import Project

_PREVIEW_ROWS = 200
_NOTES_IN_VIEW = 5


def show_current() -> None:
    project = current_project()
    data = project.as_read
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(literal(shortened(project.name, 60)), width="content")
            st.space("stretch")
            links = st.container(horizontal=True, width="content", gap="xsmall")
            links.page_link(page("convergence"), label="Watch EM", icon=":material/play_arrow:")
            links.page_link(page("disagreement"), label="See the disagreement", icon=":material/compare_arrows:")
        if project.sample in SAMPLES:
            sample = SAMPLES[project.sample]
            st.write(literal(sample.description))
            st.caption(f"**Source:** {literal(sample.source)} **Licence:** {literal(sample.licence)}")
        with st.container(key="sentence"):
            st.markdown(literal(remembered("sentence", project.reading, lambda: sentence(project.datasets))))
        if project.options.ticks in TICKS:
            choose_ticks(Attempt.of_current())
        _details(project)
        if project.has_several:
            st.caption(f"For the question {literal(listed([project.question]))}:")
        _figures(data)
        _notes(data)
    saved_work_panel()


def _figures(data: Dataset) -> None:
    figures = {
        "Items": (f"{len(data.items):,}", None),
        "Votes": (f"{data.votes.weight.sum():,.0f}", None),
        "Assessors": ("–" if data.assessors is None else f"{len(data.assessors):,}", "Where the data says who voted."),
        "Classes": (f"{len(data.classes):,}", None),
        "Features": (
            f"{data.features.shape[1]:,}",
            f"What a classifier can learn from: {summary.describe_features(data)}.",
        ),
        "Gold": (f"{summary.gold_items(data):,}", "Items whose true class is known. Gold only scores the result."),
    }
    if (facts := data.assessor_facts) is not None:
        figures["Facts about assessors"] = f"{facts.shape[1]:,}", "The Disagreement page compares groups by them."
    with st.container(horizontal=True, gap="medium"):
        for name, (value, hint) in figures.items():
            st.metric(name, value, help=hint, width="content")


def _notes(data: Dataset) -> None:
    st.markdown(f"**How it was read.** {summary.how_read(data)}.")
    notes = [replace(note, message=without_flags(note.message)) for note in data.notes]
    show_notes(notes[:_NOTES_IN_VIEW])
    if rest := notes[_NOTES_IN_VIEW:]:
        with st.expander(counted(len(rest), "more note"), type="compact"):
            show_notes(rest)


def _details(project: Project) -> None:
    attempt, data = Attempt.of_current(), project.as_read
    has_questions = project.has_several or len(project.reading.offered) > 1
    titles = ["Your table", *["Questions"] * has_questions, "Items", "Votes", "Classes", "Options", "Files"]
    table_tab, *questions, items, votes, classes, options, files = st.tabs(
        titles, key="data-details", on_change="rerun"
    )
    if table_tab.open and project.reading.tables:
        with table_tab:
            show_tables(attempt, project.reading.tables, "current")
    if questions and questions[0].open:
        with questions[0]:
            show_questions(attempt, project)
    if items.open or votes.open:
        tab, preview = (items, summary.preview_items) if items.open else (votes, summary.preview_votes)
        table = remembered("preview", (data, preview), lambda: preview(data, _PREVIEW_ROWS))
        # Left to itself, a long text squeezes the other columns.
        tab.dataframe(table, hide_index=True, column_config={"gold": st.column_config.Column(width=100)})
        if len(table) == _PREVIEW_ROWS:
            tab.caption(f"The first {_PREVIEW_ROWS} rows.")
    if classes.open:
        with classes:
            edit_classes(attempt, project)
    if options.open:
        with options:
            edit_options(attempt, "current")
    if files.open:
        with files:
            edit_files(attempt, "current")
