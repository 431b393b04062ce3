"""The widgets that set the fit and choose the followed item, and those settings in the page's address."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import streamlit as st

from mlabel_core.analysis.outcome.items import find_item, shown_overturned, telling_item
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import CLASSIFIERS, HAVE_C, HAVE_NO_E_STEP, METHODS, PRIORS, USED_BY, Settings
from mlabel_core.support.wording import shortened, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.fitting import method_title, opening_prior
from mlabel_core.ui.review.saved_work import slug
from mlabel_core.ui.scale import current_level
from mlabel_core.ui.state import (
    current_data,
    current_project,
    current_work,
    follow_link,
    latest_decisions,
    remembered,
    update_project,
)
from mlabel_core.ui.widgets import literal
from mlabel_core.work.choices import Setting
from mlabel_core.work.export import table_bytes
from mlabel_core.work.review.labels import plain_labels

SCOPE = "convergence"
MOST_ITERATIONS = 10_000
MOST_LISTED_ITEMS = 2_000
_PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
_TOLERANCES = (1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2)
_ITEM = url.Parameter(SCOPE, "item", "", str, names_data=True)
_WRITTEN = "convergence/written"
# Says that the settings which a link leaves out are the defaults, and not whatever the saved work has by then.
_REST, _REST_IS_DEFAULT = "rest", "default"

_HELP = {
    "method": "\n".join(f"- **{method.title}**: {method.summary}" for method in METHODS.values()),
    "classifier": "\n".join(f"- **{kind.title}**: {kind.summary}" for kind in CLASSIFIERS.values()),
    "prior": "Shares are the counts, rescaled. Agreement also allows for how often this crowd errs.",
    "C": "A smaller C holds the classifier's weights back more, as in scikit-learn's LogisticRegression.",
    "smoothing": "Votes added to every class before the counts become the prior π. Above 0, a class that nobody chose "
    "can still win. It applies to EM+Prior with π from shares, which More settings offers.",
    "sharpness": "The power to which EM+Prior raises the counts. At 0 every candidate is equal; above 1 the majority "
    "weighs more.",
    "shrinkage": "Pulls what is learned about each assessor towards their overall accuracy and usual answers, by this "
    "many votes. 0 is Dawid and Skene's own model.",
    "tol": "The loop stops when no posterior moves by more than this.",
    "trust_gold": "Pins each item that has gold to its gold class, which also anchors what is learned about the "
    "assessors. Pinned items are left out of every accuracy figure.",
}


def _penalty(text: str) -> Setting:
    """Returns the classifier's inverse penalty strength C, parsed from a URL parameter's text: "auto" or a number.
    Anything else raises ValueError.
    """
    return "auto" if text.casefold() == "auto" else url.number(SCOPE, "C", 1.0, 1e-9, 1e9).parse(text)


# No method or prior is the default, since the opening ones depend on the data.
_PARAMETERS: list[url.Parameter[Any]] = [
    url.choice(SCOPE, "method", METHODS, ""),
    url.choice(SCOPE, "prior", PRIORS, ""),
    url.choice(SCOPE, "classifier", CLASSIFIERS, Settings.classifier),
    url.Parameter(SCOPE, "C", Settings.C, _penalty, accepts="a number above 0, or auto"),
    url.choice(SCOPE, "trust_gold", (True, False), False),
    url.number(SCOPE, "smoothing", Settings.smoothing, 0, 1000),
    url.number(SCOPE, "sharpness", Settings.sharpness, 0, 100),
    url.number(SCOPE, "shrinkage", Settings.shrinkage, 0, 1000),
    url.number(SCOPE, "tol", Settings.tol, 0, 1),
    url.number(SCOPE, "max_iter", Settings.max_iter, 1, MOST_ITERATIONS),
]


def follow_address() -> None:
    """Applies the fit's settings that a link gives, warns of bad ones, and writes the current ones to the address."""
    names = [_REST, *(parameter.name for parameter in _PARAMETERS)]
    given = {name: st.query_params[name] for name in names if name in st.query_params}
    # What this page wrote itself may belong to a question or to work that has since been left.
    is_new = given != st.session_state.get(_WRITTEN)
    given = given if is_new else {}
    is_whole = is_new and (given.get(_REST) == _REST_IS_DEFAULT or url.went_back())
    chosen = {} if is_whole else dict(current_project().chosen.settings)
    for parameter in _PARAMETERS:
        if (text := given.get(parameter.name)) is None:
            continue
        try:
            chosen[parameter.name] = parameter.parse(text)
        except ValueError:
            _ignore_link(f'{parameter.name} cannot be "{shortened(text, 40)}". Give {parameter.accepts}.')
    if chosen.get("trust_gold") and not current_data().has_gold:
        del chosen["trust_gold"]
        _ignore_link("this data has no gold to trust. Add a gold column or file on the Data page.")
    if _spelled_out(chosen) != _spelled_out(current_project().chosen.settings):
        follow_link(settings=chosen)
    current_level(address_is_whole=is_whole)
    for parameter in _PARAMETERS:
        parameter.set(chosen.get(parameter.name, parameter.default))
    if current_work().key is None:
        st.query_params.pop(_REST, None)
    elif st.query_params.get(_REST) != _REST_IS_DEFAULT:
        st.query_params[_REST] = _REST_IS_DEFAULT
    st.session_state[_WRITTEN] = {name: st.query_params[name] for name in names if name in st.query_params}


def _spelled_out(settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Returns a dict of the value of every fit setting that a URL can hold, by name, with the defaults filled in."""
    return {parameter.name: settings.get(parameter.name, parameter.default) for parameter in _PARAMETERS}


def _ignore_link(cause: str) -> None:
    """Draws a warning that part of the link was ignored, and why."""
    st.warning(literal(f"Part of this link was ignored: {cause}"), icon=":material/link_off:")


def choose(name: str, value: Setting) -> None:
    """Saves one setting of the fit. EM+Prior is saved with its prior, so that other pages and the command use it."""
    project = current_project()
    settings = {**project.chosen.settings, name: value}
    if value == "em-prior" and opening_prior(project) != Settings.prior:
        settings["prior"] = opening_prior(project)
    update_project(settings=settings)


def _bound(name: str, value: Setting, applies: bool = True) -> dict[str, Any]:
    """Returns the keyword arguments that tie a widget to a setting, explain it, and grey it out unless it applies."""
    tied = url.tied(f"controls-{name}", value, lambda chosen: choose(name, chosen))
    return {"help": _HELP.get(name), "disabled": not applies, **tied}


def _slider(name: str, value: float, *, most: float, step: float, applies: bool = True) -> None:
    """Draws a setting's slider from 0, which reaches past `most` if a link gave a larger value."""
    st.slider(name.capitalize(), 0.0, max(most, value), step=step, format="%g", **_bound(name, float(value), applies))


def _menu(label: str, name: str, value: Setting, titles: Mapping[Any, str], applies: bool = True) -> None:
    """Draws a setting's menu, which has a title for each value on offer."""
    st.selectbox(label, titles, format_func=titles.__getitem__, **_bound(name, value, applies))


def _uses_shares(settings: Settings) -> bool:
    """Returns whether the method is EM+Prior with its prior π taken from each item's vote shares, which is when the
    smoothing and sharpness settings apply.
    """
    return settings.method == "em-prior" and settings.prior == "shares"


def method_control(settings: Settings) -> None:
    """Draws the menu of methods."""
    titles = {name: method.title for name, method in METHODS.items()} | {"auto": "Auto (recommended)"}
    _menu("Method", "method", settings.method, titles)


def smoothing_control(settings: Settings) -> None:
    """Draws the slider for smoothing, greyed out if the fit ignores it."""
    _slider("smoothing", settings.smoothing, most=2.0, step=0.05, applies=_uses_shares(settings))


def more_controls(settings: Settings, data: Dataset) -> None:
    """Draws the popover with the fit's other settings, greying out those that the method ignores."""
    method = settings.method
    iterates = method not in HAVE_NO_E_STEP
    has_classifier = data.has_features and method in USED_BY["classifier"]
    learns_confusions = method in USED_BY["shrinkage"] and (method != "auto" or settings.level == "nominal")
    kinds = {name: kind.title for name, kind in CLASSIFIERS.items()}
    # A link may give a number that is not on offer.
    penalties: dict[Setting, str] = {"auto": "Chosen on held-out items"}
    penalties |= {each: f"{each:g}" for each in sorted({*_PENALTIES, settings.C} - {"auto"})}
    tolerances = {each: np.format_float_positional(each, trim="-") for each in sorted({*_TOLERANCES, settings.tol})}
    with st.popover("More settings", width="stretch"):
        prior = _bound("prior", settings.prior, method == "em-prior")
        st.segmented_control("Take the prior π from", PRIORS, format_func=str.capitalize, required=True, **prior)
        left, right = st.container(width=560).columns(2)
        with left:
            _menu("Classifier", "classifier", settings.classifier, kinds, has_classifier)
            _slider("sharpness", settings.sharpness, most=4.0, step=0.25, applies=_uses_shares(settings))
            _menu("Tolerance", "tol", settings.tol, tolerances, iterates)
        with right:
            _menu("Penalty, as C", "C", settings.C, penalties, has_classifier and settings.classifier in HAVE_C)
            shrinks = learns_confusions and data.assessors is not None
            _slider("shrinkage", settings.shrinkage, most=30.0, step=1.0, applies=shrinks)
            limit = _bound("max_iter", settings.max_iter, iterates)
            st.number_input("Most iterations", 1, MOST_ITERATIONS, step=10, **limit)
        st.toggle("Trust gold", **_bound("trust_gold", settings.trust_gold, data.has_gold))


def item_control(result: Result) -> int:
    """Draws the menu that picks one item to follow through the fit, and returns that item's index in `data.items`."""
    data = result.data
    is_asked = _ITEM.name in st.query_params
    name = _ITEM.value
    item = remembered("followed", (data, name), lambda: find_item(data, name)) if name else None
    if item is None:
        item = telling_item(result)
        _ITEM.set("")
        if name and is_asked:
            message = f'No item has the id "{shortened(name, 60)}". The Data page lists the ids.'
            st.toast(literal(message), duration="long")

    marked = shown_overturned(result)
    listed = [item, *np.argsort(~marked, kind="stable")[:MOST_LISTED_ITEMS].tolist()]
    overturned = dict(zip(data.items[listed].astype(str), marked[listed].tolist(), strict=True))
    titles = dict(zip(overturned, told_apart(overturned, 24), strict=True))
    st.selectbox(
        "Follow an item",
        overturned,
        format_func=lambda id: f"{titles[id]} (overturned)" if overturned.get(id) else titles.get(id, id),
        accept_new_options=len(data.items) > MOST_LISTED_ITEMS or list(titles) != list(titles.values()),
        help="Type an id, or click an item in the player. Overturned items end up against their majority.",
        **url.tied("controls-item", next(iter(overturned)), lambda id: _ITEM.set(id or "")),
    )
    return item


def follow(data: Dataset, item: int) -> None:
    """Puts this item in the page's address as the one to follow."""
    _ITEM.set(str(data.items[item]))


def download_control(result: Result) -> None:
    """Draws the button that downloads this fit's labels, with the latest decisions."""
    project, with_latest = current_project(), latest_decisions()
    name = "-".join(["labels", *([slug(project.question)] if project.has_several else []), result.method]) + ".csv"
    decisions = ", with your decisions" if project.log.decisions else ""
    st.download_button(
        "Download labels",
        lambda: table_bytes(plain_labels(with_latest(project), result), "csv"),
        name,
        "text/csv",
        help=f"{literal(name)}: every item's label and posteriors from {method_title(result)}{decisions}.",
        icon=":material/download:",
        on_click="ignore",
        width="stretch",
    )
