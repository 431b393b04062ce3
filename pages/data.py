import streamlit as st

from mlabel_core.ui.banner import data_banner
from mlabel_core.ui.data.asking import ask
from mlabel_core.ui.data.attempt import carry_out, is_waiting
from mlabel_core.ui.data.current import offer_features, show_current
from mlabel_core.ui.data.sources import show_sources
from mlabel_core.ui.navigation import enter

enter()

heading = st.container(gap="small")
heading.title("Bring your data")
asking = st.container()
sources, result = st.columns([1, 2.6], gap="medium")

# The reading comes first, since all else on the page shows its outcome.
with result:
    waiting = carry_out()
    is_settled = not is_waiting()
    with (st if is_settled else asking).container(border=bool(waiting), gap="small"):
        if waiting:
            ask(waiting)
        elif not is_settled:
            st.info("This work waits for its owner to say how its files are read.")
    pictures = st.container()
    if is_settled:
        show_current()
with sources:
    show_sources()
if is_settled:
    with heading:
        data_banner()
    # Last, since it may take minutes.
    with pictures:
        offer_features()
else:
    heading.space("xxsmall")
