import streamlit as st

from mlabel_core.ui.banner import data_banner
from mlabel_core.ui.data.attempt import carry_out
from mlabel_core.ui.data.current import show_current
from mlabel_core.ui.data.problem import show_problem
from mlabel_core.ui.data.sources import show_sources
from mlabel_core.ui.navigation import enter
from mlabel_core.ui.pictures.features import offer_features

enter()

heading = st.container(gap="small")
heading.title("Bring your data")
sources, result = st.columns([1, 2.6], gap="medium")

# The reading comes first, since all else on the page shows its outcome.
with result:
    failed = carry_out()
    with st.container():
        if failed:
            show_problem(failed)
    pictures = st.container()
    show_current()
with heading:
    data_banner()
with sources:
    show_sources()
# Last, since it may take minutes.
with pictures:
    offer_features()
