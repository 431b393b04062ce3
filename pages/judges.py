import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.ui.banner import data_banner
from mlabel_core.ui.judges import views
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.ranking import show_judge_ranking
from mlabel_core.ui.scale import current_summary
from mlabel_core.ui.state import current_project
from mlabel_core.ui.widgets import literal

enter()

with st.container(gap="small"):
    st.title("Can a model stand in for the people?")
    data_banner()

try:
    refuse_marks(current_project().as_read, "Comparing judges")
except InputError as refusal:
    st.info(literal(refusal))
    st.stop()

with st.spinner("Comparing the judges with the people…"):
    work = current_summary()
    project = work.project
    found = work.assessment
some_are_excluded = views.offer_excluded_judges(project)
if found is None:
    if not some_are_excluded:
        views.introduce(project)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    judge = views.pick_judge(found)
    with st.popover("Mark judges", icon=":material/smart_toy:"):
        views.choose_judges(project)
    views.offer_ratings(project)
views.show_cautions(found.notes)
views.suggest(project)
if project.data.comparisons is not None:
    show_judge_ranking(judge.name)
views.show_answers(found, judge)
st.caption(literal(found.panel_sentences))

view = views.choose_view(found)
with st.container(key=f"view-{view}"):
    if view == "rate":
        views.show_rate(found, judge)
    elif view == "mistakes":
        views.show_mistakes(found, judge)
    else:
        views.show_test(found, judge)
