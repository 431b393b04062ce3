"""What the pages show for spans and boxes."""

from pathlib import Path

import streamlit as st

from mlabel_core.charts import marks as charts
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.marks.merging import MergedMarks, merge
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import show_error
from mlabel_core.work.marks.review import FinalMarks, final_marks

STYLE = Path(charts.__file__).with_name("item.css")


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


def choose_item(data: Dataset, positions: list[int], label: str, *, optional: bool = False) -> int | None:
    """Returns the position of the item that the user picks among these. At first that is the first, or else none."""
    names = dict(zip(positions, map(str, data.items[positions].tolist()), strict=True))
    first = None if optional else 0
    return st.selectbox(label, names, first, names.__getitem__, placeholder="All, the most doubtful first", width=340)
