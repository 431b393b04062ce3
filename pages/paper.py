import streamlit as st

from mlabel_core.teaching.experiments.world import SCENES
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.paper.playground import SCENE, open_scene, show_playground
from mlabel_core.ui.paper.reproduction import show_reproduction

enter()

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Learning with multiple labels", width="content")
st.session_state["paper-view"] = "Playground" if SCENE.value else "Reproduction"
heading.segmented_control(
    "View",
    ["Reproduction", "Playground"],
    required=True,
    label_visibility="collapsed",
    key="paper-view",
    on_change=lambda: open_scene("" if SCENE.value else next(iter(SCENES))),
)

if SCENE.value:
    show_playground()
else:
    show_reproduction()
