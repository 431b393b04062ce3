"""The landing page's title row, with its few words of jargon explained."""

import streamlit as st

from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.banner import banner_line
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project, current_visit, current_work

_WORDS = """\
Several assessors voted on each item, and they did not always agree. EM works out which class each item really has.

- The **prior** π is what an item's votes say. As plain shares, two votes against one give 2/3 and 1/3.
- The **prediction** is what a classifier says from the item's features.
- The **posterior** is both together: prior × prediction, rescaled. Its top class is the item's **label**.
- EM takes turns. The **M-step** fits the classifier to the posteriors, and the **E-step** updates the posteriors \
from the classifier, until they stop moving.
- An item is **overturned** if its label is not its most voted class.
- On a scale, an item's **score** is its estimated rating, and an assessor's **leniency** is how much higher than the \
others they rate.
- **Gold** is a known true class. It only keeps score, unless you choose to trust it.

Click an item to follow it. ← and →, or a presenter's clicker, step through the run.
"""


def title_row() -> None:
    """Draws the title, the data's name and the ways on. Only a sample's name is short enough to stand beside them."""
    project = current_project()
    data, is_sample = project.as_read, project.sample is not None and not current_work().needs_saving
    change = "votes become labels" if data.comparisons is None else "votes become a ranking"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"Watch {change}" if data.marks is None else f"Watch {data.marks.plural} merge", width="content")
        if is_short := is_sample and not project.has_several and not current_visit().earlier:
            banner_line()
        else:
            st.space("stretch")
        if data.comparisons is None and data.marks is None:
            _reading_guide()
        if is_sample:
            st.page_link(page("data"), label="Use your own data", icon=":material/upload:")
        st.page_link(page("vote"), label="Class vote", icon=":material/groups:", query_params={"exercise": "digits"})
    with st.container():
        if not is_short:
            banner_line()


def _reading_guide() -> None:
    """Draws the popover that explains the page's words."""
    with st.popover("How to read this", icon=":material/help:", type="tertiary"), st.container(width=560):
        if sample := SAMPLES.get(current_project().sample or ""):
            st.markdown(f"**{sample.title}.** {sample.description}")
        st.markdown(_WORDS)
        st.page_link(
            page("bayes"), label="New to priors and posteriors? Take the Bayes lesson", icon=":material/school:"
        )
