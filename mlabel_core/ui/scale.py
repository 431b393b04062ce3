"""A question's level of measurement: its place in the address, and the offer to treat its classes as a scale."""

import streamlit as st

from mlabel_core.data.levels import LEVELS
from mlabel_core.support.wording import listed
from mlabel_core.ui import url
from mlabel_core.ui.state import current_project, follow_link, update_project
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Project

_level = url.choice("scale", "level", LEVELS, "nominal")
_WRITTEN = "scale/written"


def current_level(*, address_is_whole: bool = False) -> str:
    """The question's own, which the address shows. A link may show another, and a whole address always does."""
    is_given = _level.name in st.query_params
    asked = _level.value if is_given else _level.default
    if (is_given or address_is_whole or url.went_back()) and asked != st.session_state.get(_WRITTEN):
        follow_link(level=asked)
    level = st.session_state[_WRITTEN] = current_project().level
    _level.set(level)
    return level


def offer_scale(project: Project) -> None:
    if not (steps := project.likely_scale):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption(
            f"These classes look like a scale, from {literal(listed(steps[:1]))} to {literal(listed(steps[-1:]))}.",
            width="content",
        )
        st.button(
            "Treat as a scale",
            key="treat-as-scale",
            icon=":material/linear_scale:",
            size="small",
            help="Sets the level to ordinal. Auto then knows which classes are near, allows for harsh and lenient "
            "assessors, and gives each item a score. The Disagreement page changes the level and the order.",
            on_click=update_project,
            kwargs={"level": "ordinal", "order": steps},
        )
