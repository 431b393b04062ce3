"""A question's saved choices in the address and in widgets, and the offer to treat its classes as a scale."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mlabel_core.analysis.judging.replacement import DEFAULT_EPSILON, EPSILON_STEPS
from mlabel_core.data.levels import LEVELS
from mlabel_core.support.wording import listed
from mlabel_core.ui import url
from mlabel_core.ui.state import current_project, current_visit, follow_link, update_project
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Project
from mlabel_core.work.summary import WorkSummary

# By the field of `Choices` that each shows.
_PARAMETERS: dict[str, url.Parameter[Any]] = {
    "level": url.choice("chosen", "level", LEVELS, "nominal"),
    "epsilon": url.number("chosen", "epsilon", DEFAULT_EPSILON, 0.0, EPSILON_STEPS[-1]),
    "audit_only": url.choice("chosen", "audit-only", (False, True), False),
    "rate_of": url.Parameter("chosen", "class", None, str),
    "split": url.Parameter("chosen", "by", None, str),
}


def current_level(*, address_is_whole: bool = False) -> str:
    """Returns the shown question's level of measurement, such as "ordinal", and writes it into the page's URL.

    A link may give another level. If `address_is_whole` is true, a URL that names no level means "nominal".
    """
    _follow_address(["level"], address_is_whole)
    return current_project().chosen.level


def current_summary() -> WorkSummary:
    """Returns a `WorkSummary`, which computes each statistic of the shown question when first asked. It uses the
    question's saved choices, or those that a link gives.
    """
    _follow_address(list(_PARAMETERS), False)
    return WorkSummary(current_project(), memo=current_visit().memo)


def _follow_address(fields: list[str], address_is_whole: bool) -> None:
    """Takes in the choices that the address has changed, and then writes the present ones to it."""
    written, asked = st.session_state.setdefault("chosen/written", {}), {}
    for name in fields:
        parameter = _PARAMETERS[name]
        is_given = parameter.name in st.query_params
        value = parameter.value if is_given else parameter.default
        if (is_given or address_is_whole or url.went_back()) and value != written.get(name, ...):
            asked[name] = value
    if asked:
        follow_link(**asked)
    chosen = current_project().chosen
    for name in fields:
        written[name] = getattr(chosen, name)
        _PARAMETERS[name].set(written[name])


def saving_widget(field: str, value: object) -> dict[str, Any]:
    """Returns the keyword arguments of a widget that shows `value`, and saves a change as this field of `Choices`."""
    return url.tied(field, value, lambda chosen: update_project(**{field: chosen}))


def offer_scale(project: Project) -> None:
    """Draws a button that sets the level to ordinal, if the classes look like a scale."""
    if steps := project.ordering.likely_scale(project.undecided):
        lowest = literal(listed(steps[:1]))
        highest = literal(listed(steps[-1:]))
        offer_scales(f"These classes look like a scale, from {lowest} to {highest}.", {project.question: steps})


def offer_scales(caption: str, orders: Mapping[str, list[str]]) -> None:
    """Draws a caption in Markdown, and a button that makes each of these questions ordinal, in its given order."""

    def treat() -> None:
        """Saves the ordinal level and the order for each of the questions."""
        for question, order in orders.items():
            update_project(question=question, level="ordinal", order=order)

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.caption(caption, width="content")
        hint = "Sets the level to ordinal. Auto then knows which classes are near, and gives each item a score."
        st.button("Treat as a scale", "treat-as-scale", hint, treat, icon=":material/linear_scale:", size="small")
