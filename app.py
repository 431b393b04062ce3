import streamlit as st

from mlabel_core.ui.navigation import navigate
from mlabel_core.ui.server import lifespan

# Streamlit imports this file once to find the app, and then runs it as the script of every visit.
if __name__ == "app":
    app = st.App(__file__, lifespan=lifespan)
else:
    navigate()
