from functools import partial

import streamlit as st

from mlabel_core.ui.banner import banner_warnings
from mlabel_core.ui.cautions import fit_notes
from mlabel_core.ui.convergence import STYLE, controls
from mlabel_core.ui.convergence.sections import detail_sections, headline, priors_section, summary_section, title_row
from mlabel_core.ui.fitting import current_result, current_settings
from mlabel_core.ui.marks import marks_convergence
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.player import load_plotly, show_player
from mlabel_core.ui.ranking import show_ranking
from mlabel_core.ui.scale import offer_scale
from mlabel_core.ui.state import current_data, current_project

enter()
st.html(STYLE)
load_plotly("player")

with st.container(key="stage"):
    title_row()
    with st.container(gap="xsmall"):
        banner_warnings()
    if current_data().comparisons is not None:
        show_ranking()
        st.stop()
    if current_data().marks is not None:
        marks_convergence()
        st.stop()
    lede = st.container()
    # Messages and progress come and go in here, so that the player keeps its place on the page.
    with st.container(gap="xsmall"):
        controls.follow_address()
        settings = current_settings()

    method, smoothing, item, more, download = st.columns([1.1, 1.1, 1.2, 0.8, 0.9], vertical_alignment="bottom")
    with method:
        controls.method_control(settings)
    with smoothing:
        controls.smoothing_control(settings)
    with more:
        controls.more_controls(settings, current_data())

    result = current_result()
    with item:
        followed = controls.item_control(result)
    with download:
        controls.download_control(result)
    with lede:
        said = headline(result)
        fit_notes(result, only_grave=True)
    show_player([result], key="player", follow=followed, on_pick=partial(controls.follow, result.data), has_plotly=True)

offer_scale(current_project())
summary_section(result, said)
priors_section(result, followed)
detail_sections(result)
