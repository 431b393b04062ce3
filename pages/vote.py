import streamlit as st

from mlabel_core.ui.navigation import enter

enter()
# Each face is imported on demand, so that a phone does not wait for the presenter's charts.
if "key" in st.query_params:
    from mlabel_core.ui.vote.phone import show_phone

    show_phone(st.query_params["key"])
else:
    from mlabel_core.ui.vote.presenter import show_presenter

    show_presenter()
