"""The export of each item's opinions, for every question."""

import streamlit as st

from mlabel_core.analysis.opinion.result import Opinions
from mlabel_core.analysis.opinion.tables import opinions_table
from mlabel_core.data.errors import InputError
from mlabel_core.ui.opinions import opinions_of
from mlabel_core.ui.review.saved_work import file_stem
from mlabel_core.ui.widgets import show_error, show_notes
from mlabel_core.work.export import check_fits_excel, table_bytes
from mlabel_core.work.project import Project

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 60


def export_opinions(project: Project, format: str) -> None:
    outcomes = opinions_of({name: each.undecided for name, each in project.by_question.items()})
    for refusal in [outcome for outcome in outcomes.values() if isinstance(outcome, InputError)][:3]:
        show_error(refusal)
    estimates = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Opinions)}
    if not estimates:
        return
    table = opinions_table(estimates)
    try:
        if format == "xlsx":
            check_fits_excel(table)
    except InputError as error:
        show_error(error)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download opinions",
            lambda: table_bytes(table, format),
            file_name=f"{file_stem(project)}-opinions.{format}",
            mime="application/octet-stream",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
        st.markdown(
            "**How people would divide** on each item if many more were asked: soft labels for training. They come "
            "from the votes, and your decisions play no part."
        )
    show_notes(dict.fromkeys(note for estimate in estimates.values() for note in estimate.notes))
    st.dataframe(table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS], hide_index=True, height=300)
