"""The current data: what it holds, how it was read, and the way to change that."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from mlabel_core.data.dataset import Dataset
from mlabel_core.reading import summary
from mlabel_core.support.wording import counted, listed, shortened
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.data.attempt import Attempt
from mlabel_core.ui.data.controls import edit_classes, edit_files, edit_options, edit_questions
from mlabel_core.ui.data.pointing import ask_three_questions
from mlabel_core.ui.data.table import edit_table
from mlabel_core.ui.navigation import page
from mlabel_core.ui.review.saved_work import saved_work_panel
from mlabel_core.ui.state import current_access, current_project, remembered
from mlabel_core.ui.widgets import literal, show_notes
from mlabel_core.work.project import Project

_PREVIEW_ROWS = 200
_NOTES_IN_VIEW = 5


def show_current() -> None:
    """Shows what was read in a sentence and in counts, and below them the tables and the controls."""
    project = current_project()
    data = project.as_read
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(literal(shortened(project.name, 60)), width="content")
            st.space("stretch")
            links = st.container(horizontal=True, width="content", gap="xsmall")
            links.page_link(page("convergence"), label="Watch EM", icon=":material/play_arrow:")
            links.page_link(page("disagreement"), label="See the disagreement", icon=":material/compare_arrows:")
        with st.container(key="sentence"):
            is_plain = data.marks is None and data.comparisons is None
            said = remembered("sentence", data, lambda: summary.sentence(project.datasets))
            st.markdown(literal(said))
        if project.has_several:
            st.caption(f"For the question {literal(listed([project.question]))}:")
        if is_plain:
            _figures(data)
        _details(project, is_plain=is_plain)
        _notes(data)
        if sample := SAMPLES.get(project.sample or ""):
            st.write(literal(sample.description))
            st.caption(f"**Source:** {literal(sample.source)} **Licence:** {literal(sample.licence)}")
    saved_work_panel()


def _figures(data: Dataset) -> None:
    """Shows the numbers of items, votes, assessors, classes, features and gold labels."""
    figures = {
        "Items": (f"{len(data.items):,}", None),
        "Votes": (f"{data.votes.weight.sum():,.0f}", None),
        "Assessors": ("–" if data.assessors is None else f"{len(data.assessors):,}", None),
        "Classes": (f"{len(data.classes):,}", None),
        "Features": (f"{data.features.shape[1]:,}", f"A classifier can learn from {summary.describe_features(data)}."),
        "Gold": (f"{summary.gold_items(data):,}", "Items whose true class is known. Gold only scores the result."),
    }
    if (facts := data.assessor_facts) is not None:
        figures["Facts about assessors"] = f"{facts.shape[1]:,}", "The Disagreement page compares groups by them."
    with st.container(horizontal=True, gap="medium"):
        for name, (value, hint) in figures.items():
            st.metric(name, value, help=hint, width="content")


def _notes(data: Dataset) -> None:
    """Shows the layout or tool that was read, and the reading's notes."""
    st.markdown(f"**How it was read.** {summary.how_read(data)}.")
    show_notes(data.notes[:_NOTES_IN_VIEW])
    if rest := data.notes[_NOTES_IN_VIEW:]:
        with st.expander(counted(len(rest), "more note"), type="compact"):
            show_notes(rest)


def _details(project: Project, *, is_plain: bool) -> None:
    """Shows the tabs that the data and the visitor's rights call for, and draws only the open one."""
    attempt, reading, may_edit = Attempt.of_current(), project.reading, current_access().may("edit")
    tabs: dict[str, tuple[bool, Callable[[], None]]] = {
        "Your table": (bool(reading.tables) and may_edit, lambda: edit_table(attempt, reading)),
        "Questions": (len(reading.offered) > 1 and may_edit, lambda: edit_questions(attempt, project)),
        "Items": (is_plain, lambda: _preview(project.as_read, summary.preview_items)),
        "Votes": (is_plain, lambda: _preview(project.as_read, summary.preview_votes)),
        "Classes": (is_plain and may_edit, lambda: edit_classes(attempt, project)),
        "Read another way": (bool(reading.tables) and may_edit, lambda: ask_three_questions(attempt, reading.tables)),
        "Options": (may_edit, lambda: edit_options(attempt, "current")),
        "Files and mapping": (may_edit, lambda: _files(attempt, project)),
    }
    shown = {title: show for title, (is_offered, show) in tabs.items() if is_offered}
    drawn = st.tabs(list(shown), key="data-details", on_change="rerun") if shown else ()
    for tab, show in zip(drawn, shown.values(), strict=True):
        if tab.open:
            with tab:
                show()


def _preview(data: Dataset, preview: Callable[[Dataset, int], pd.DataFrame]) -> None:
    """Shows the first rows of the items or of the votes."""
    table = remembered("preview", (data, preview), lambda: preview(data, _PREVIEW_ROWS))
    # Left to itself, a long text squeezes the other columns.
    st.dataframe(table, hide_index=True, column_config={"gold": st.column_config.Column(width=100)})
    if len(table) == _PREVIEW_ROWS:
        st.caption(f"The first {_PREVIEW_ROWS} rows.")


def _files(attempt: Attempt, project: Project) -> None:
    """Shows the button that downloads the mapping, and the controls that add or remove files."""
    hint = "Upload it together with your next export, and that is read in the same way with no question."
    mapping = project.reading.mapping.to_bytes
    st.download_button("Download the mapping", mapping, "mapping.json", help=hint, icon=":material/download:")
    edit_files(attempt, "current")
