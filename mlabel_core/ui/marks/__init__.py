"""What the pages show for spans and boxes."""

import streamlit as st

from mlabel_core.charts.marks.item import STYLE
from mlabel_core.data.errors import InputError
from mlabel_core.inference.marks.merging import MergedMarks, merge
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import show_error
from mlabel_core.work.marks.review import FinalMarks, final_marks


def current_marks() -> tuple[MergedMarks, FinalMarks]:
    """Returns the merge and the marks after the decisions. If there is nothing to merge, says so and ends the page."""
    project = current_project()
    st.html(STYLE)
    try:
        with st.spinner("Merging the marks…"):
            merged = remembered("marks/merged", project.data, lambda: merge(project.data))
    except InputError as error:
        show_error(error)
        st.stop()
    return merged, remembered("marks/final", (merged, project.history), lambda: final_marks(project, merged))
