"""The landing page for spans and boxes: the player follows one disputed mark."""

import streamlit as st

from mlabel_core.analysis.marks import f1_against_gold
from mlabel_core.charts.marks.figures import course_figure
from mlabel_core.charts.marks.item import item_html, spelled_extent
from mlabel_core.data.marks import marks_of
from mlabel_core.ui.marks import current_marks
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import chart, literal, show_notes


def marks_convergence() -> None:
    """Draws the outcome of the merge, and one disputed mark beside the course of its posterior."""
    merged, _ = current_marks()
    data, best, gold = merged.data, merged.best, marks_of(merged.data).gold
    kept, said = best.where(merged.kept), f"**{merged.describe()}.**"
    if gold is not None:
        score = remembered("marks/gold", merged, lambda: f1_against_gold(kept, gold))
        said += f" F1 against the gold: {score.spelled()}."
    st.markdown(said)
    show_notes(merged.notes)
    places = {at: spelled_extent(best, best.item[at], best.extent[at]) for at in merged.courses}
    names = {at: f"{data.items[best.item[at]]}: {place}" for at, place in places.items()}
    cluster = st.selectbox(f"Follow a disputed {best.noun}", names, format_func=names.__getitem__, width=480)
    left, right = st.columns([3, 2], gap="medium")
    with left.container(border=True):
        st.html(item_html(data, best.item[cluster], kept, focus=best.extent[cluster]))
    with right:
        chart(course_figure(merged, cluster))
        verdict = f"Kept as **{literal(data.classes[best.label[cluster]])}**" if merged.kept[cluster] else "Dropped"
        st.markdown(f"{verdict}. {merged.spelled_confidence(cluster)}")
    mean = "" if best.kind == "text" else " The merged extent is a weighted mean of the candidates."
    st.caption(
        f"Overlapping {best.plural} are a set of candidates, of which at most one is right. The bars give the chance "
        "of each class and of each extent, and start as the share of the assessors behind each. EM then learns who "
        "misses things, who marks what is not there and whose extents are exact, and weighs each assessor by that."
        f"{mean} The final chance is more cautious than the bars, since assessors share mistakes."
    )
    st.page_link(page("review"), label=f"Review and export the merged {best.plural}", icon=":material/arrow_forward:")
