"""The page's few words of jargon, explained."""

import streamlit as st

from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project

_WORDS = """\
Several assessors voted on each item, and they did not always agree. EM works out which class each item really has.

- The **prior** π is what an item's votes say. Two votes against one give 2/3 and 1/3.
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


def reading_guide() -> None:
    with st.popover("How to read this", icon=":material/help:", type="tertiary"), st.container(width=560):
        if sample := SAMPLES.get(current_project().sample or ""):
            st.markdown(f"**{sample.title}.** {sample.description}")
        st.markdown(_WORDS)
        st.page_link(
            page("bayes"), label="New to priors and posteriors? Take the Bayes lesson", icon=":material/school:"
        )
