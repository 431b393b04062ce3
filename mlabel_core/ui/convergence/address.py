"""The fit's settings in the landing page's address. The project holds them, so that every page uses the same."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mlabel_core.inference.settings import CLASSIFIERS, METHODS, PRIORS, Settings
from mlabel_core.support.wording import shortened
from mlabel_core.ui import url
from mlabel_core.ui.fitting import opening_prior
from mlabel_core.ui.scale import current_level
from mlabel_core.ui.state import current_data, current_project, current_work, follow_link, update_project
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Setting

SCOPE = "convergence"
MOST_ITERATIONS = 10_000
_DEFAULT = Settings()
_WRITTEN = "convergence/written"
# Says that the settings which a link leaves out are the defaults, and not whatever the saved work has by then.
_REST, _REST_IS_DEFAULT = "rest", "default"


def _number(name: str, low: float, high: float) -> tuple[url.Parameter[Any], str]:
    default = getattr(_DEFAULT, name)
    kind = "a whole number" if isinstance(default, int) else "a number"
    return url.number(SCOPE, name, default, low, high), f"{kind} from {low:,g} to {high:,g}"


def _penalty(text: str) -> Setting:
    return "auto" if text.casefold() == "auto" else url.number(SCOPE, "C", 1.0, 1e-9, 1e9).parse(text)


# Each with what it accepts. No method or prior is the default, since the opening ones depend on the data.
_PARAMETERS: list[tuple[url.Parameter[Any], str]] = [
    (url.choice(SCOPE, "method", METHODS, ""), f"one of {', '.join(METHODS)}"),
    (url.choice(SCOPE, "prior", PRIORS, ""), f"one of {', '.join(PRIORS)}"),
    (url.choice(SCOPE, "classifier", CLASSIFIERS, _DEFAULT.classifier), f"one of {', '.join(CLASSIFIERS)}"),
    (url.Parameter(SCOPE, "C", _DEFAULT.C, _penalty), "a number above 0, or auto"),
    (url.choice(SCOPE, "trust_gold", (True, False), False), "yes or no"),
    _number("smoothing", 0, 1000),
    _number("sharpness", 0, 100),
    _number("shrinkage", 0, 1000),
    _number("tol", 0, 1),
    _number("max_iter", 1, MOST_ITERATIONS),
]


def follow_address() -> None:
    """Shows the settings that a link gives, and keeps those that are shown in the address."""
    names = [_REST, *(parameter.name for parameter, _ in _PARAMETERS)]
    given = {name: st.query_params[name] for name in names if name in st.query_params}
    # What this page wrote itself may belong to a question or to work that has since been left.
    is_new = given != st.session_state.get(_WRITTEN)
    given = given if is_new else {}
    is_whole = is_new and (given.get(_REST) == _REST_IS_DEFAULT or url.went_back())
    chosen = {} if is_whole else dict(current_project().settings)
    for parameter, accepted in _PARAMETERS:
        if (text := given.get(parameter.name)) is None:
            continue
        try:
            chosen[parameter.name] = parameter.parse(text)
        except ValueError:
            ignore_link(f'{parameter.name} cannot be "{shortened(text, 40)}". Give {accepted}.')
    if chosen.get("trust_gold") and not current_data().has_gold:
        del chosen["trust_gold"]
        ignore_link("this data has no gold to trust. Add a gold column or file on the Data page.")
    if _spelled_out(chosen) != _spelled_out(current_project().settings):
        follow_link(settings=chosen)
    current_level(address_is_whole=is_whole)
    for parameter, _ in _PARAMETERS:
        parameter.set(chosen.get(parameter.name, parameter.default))
    if current_work().key is None:
        st.query_params.pop(_REST, None)
    elif st.query_params.get(_REST) != _REST_IS_DEFAULT:
        st.query_params[_REST] = _REST_IS_DEFAULT
    st.session_state[_WRITTEN] = {name: st.query_params[name] for name in names if name in st.query_params}


def _spelled_out(settings: Mapping[str, Setting]) -> dict[str, Any]:
    return {parameter.name: settings.get(parameter.name, parameter.default) for parameter, _ in _PARAMETERS}


def ignore_link(cause: str) -> None:
    st.warning(literal(f"Part of this link was ignored: {cause}"), icon=":material/link_off:")


def choose(name: str, value: Setting) -> None:
    """Saves one setting of the fit. EM+Prior is saved with its prior, so that other pages and the command use it."""
    project = current_project()
    settings = {**project.settings, name: value}
    if value == "em-prior" and opening_prior(project) != _DEFAULT.prior:
        settings["prior"] = opening_prior(project)
    update_project(settings=settings)


def bound(name: str, value: Setting) -> dict[str, Any]:
    """Returns the arguments that tie a widget to the fit's setting of this name."""
    return url.tied(f"controls-{name}", value, lambda chosen: choose(name, chosen))
