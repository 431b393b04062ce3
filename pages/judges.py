import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.ui.banner import data_banner
from mlabel_core.ui.judges import choices, views
from mlabel_core.ui.judges.views import show_answers, show_cautions
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.state import current_project
from mlabel_core.ui.widgets import literal, show_error

enter()

with st.container(gap="small"):
    st.title("Can a model stand in for the people?")
    data_banner()
project = current_project()

try:
    with st.spinner("Comparing the judges with the people…"):
        found = choices.current_assessment()
except InputError as error:
    show_error(error)
    choices.offer_ratings(project)
    st.stop()
if found is None:
    choices.introduce(project)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    judge, focus = choices.pick_judge(found), choices.pick_focus(found)
    with st.popover("Mark judges", icon=":material/smart_toy:"):
        choices.choose_judges(project)
    choices.offer_ratings(project)
show_cautions(note for note in found.notes if note.code != "doubts")  # The banner shows those.
choices.suggest(project)
show_answers(found, judge, focus)
st.caption(literal(found.panel_sentences))

view = st.segmented_control(
    "View",
    choices.VIEWS,
    format_func=choices.VIEWS.__getitem__,
    required=True,
    label_visibility="collapsed",
    width="stretch",
    **choices.view.widget(),
)
with st.container(key=f"view-{view}"):
    if view == "rate":
        views.show_rate(found, judge, focus)
    elif view == "mistakes":
        views.show_mistakes(found, judge, focus)
    else:
        views.show_test(found, judge)
