import streamlit as st
from starlette.middleware import Middleware

from mlabel_core.ui.navigation import navigate
from mlabel_core.ui.server import lifespan
from mlabel_core.ui.vote.phone import VoteLinks

# Streamlit imports this file once to find the app, and then runs it as the script of every visit.
if __name__ == "app":
    app = st.App(__file__, lifespan=lifespan, middleware=[Middleware(VoteLinks)])
else:
    navigate()
