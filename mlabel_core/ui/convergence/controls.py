"""The widgets that set the fit and choose the followed item, and those settings in the page's address."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from mlabel_core.charts.playback.items import find_item, telling_item
from mlabel_core.charts.playback.rated import shown_overturned
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import (
    CLASSIFIERS,
    HAVE_C,
    HAVE_NO_E_STEP,
    LEARN_ASSESSORS,
    LEARN_FEATURES,
    METHODS,
    PRIORS,
    Settings,
)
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
_DEFAULT = Settings()
_WRITTEN = "convergence/written"
# Says that the settings which a link leaves out are the defaults, and not whatever the saved work has by then.
_REST, _REST_IS_DEFAULT = "rest", "default"


def _number(name: str, low: float, high: float) -> tuple[url.Parameter[Any], str]:
    """Returns the address's parameter for a numeric setting, and a phrase that says what it accepts."""
    default = getattr(_DEFAULT, name)
    kind = "a whole number" if isinstance(default, int) else "a number"
    return url.number(SCOPE, name, default, low, high), f"{kind} from {low:,g} to {high:,g}"


def _penalty(text: str) -> Setting:
    """Returns the C that a link's text gives: "auto" or a number. Anything else raises ValueError."""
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
    chosen = {} if is_whole else dict(current_project().chosen.settings)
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
    if _spelled_out(chosen) != _spelled_out(current_project().chosen.settings):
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
    """Returns the value of every setting that a link can hold, with the defaults filled in."""
    return {parameter.name: settings.get(parameter.name, parameter.default) for parameter, _ in _PARAMETERS}


def ignore_link(cause: str) -> None:
    """Draws a warning that part of the link was ignored, and why."""
    st.warning(literal(f"Part of this link was ignored: {cause}"), icon=":material/link_off:")


def choose(name: str, value: Setting) -> None:
    """Saves one setting of the fit. EM+Prior is saved with its prior, so that other pages and the command use it."""
    project = current_project()
    settings = {**project.chosen.settings, name: value}
    if value == "em-prior" and opening_prior(project) != _DEFAULT.prior:
        settings["prior"] = opening_prior(project)
    update_project(settings=settings)


def bound(name: str, value: Setting) -> dict[str, Any]:
    """Returns the arguments that tie a widget to the fit's setting of this name."""
    return url.tied(f"controls-{name}", value, lambda chosen: choose(name, chosen))


MOST_LISTED_ITEMS = 2_000
_PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
_TOLERANCES = (1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2)
_ITEM = url.Parameter(SCOPE, "item", "", str, names_data=True)


def method_control(settings: Settings) -> None:
    """Draws the menu of methods."""
    st.selectbox(
        "Method",
        METHODS,
        format_func=lambda slug: METHODS[slug].title + (" (recommended)" if slug == "auto" else ""),
        help="\n".join(f"- **{method.title}**: {method.summary}" for method in METHODS.values()),
        **bound("method", settings.method),
    )


def smoothing_control(settings: Settings) -> None:
    """Draws the slider for smoothing."""
    st.slider(
        "Smoothing" if _uses_shares(settings) else "Smoothing (π from shares)",
        help="Votes added to every class before the counts become the prior π. Above 0, a class that nobody chose "
        "can still win. It applies to EM+Prior with π from shares, which More settings offers.",
        disabled=not _uses_shares(settings),
        **_from_zero("smoothing", settings.smoothing, most=2.0, step=0.05),
    )


def more_controls(settings: Settings, data: Dataset) -> None:
    """Draws the popover with the fit's other settings, greying out those that the method ignores."""
    has_classifier = data.has_features and _may_use(settings, *LEARN_FEATURES)
    is_ratings = settings.method == "auto" and settings.level != "nominal"
    iterates = settings.method not in HAVE_NO_E_STEP
    with st.popover("More settings", width="stretch"):
        st.segmented_control(
            "Take the prior π from",
            PRIORS,
            format_func=str.capitalize,
            required=True,
            help="Shares are the counts, rescaled. Agreement also allows for how often this crowd errs.",
            disabled=settings.method != "em-prior",
            **bound("prior", settings.prior),
        )
        left, right = st.container(width=560).columns(2)
        left.selectbox(
            "Classifier",
            CLASSIFIERS,
            format_func=lambda slug: CLASSIFIERS[slug].title,
            help="\n".join(f"- **{kind.title}**: {kind.summary}" for kind in CLASSIFIERS.values()),
            disabled=not has_classifier,
            **bound("classifier", settings.classifier),
        )
        right.selectbox(
            "Penalty, as C",
            ["auto", *_with(_PENALTIES, settings.C)],
            format_func=lambda value: "Chosen on held-out items" if value == "auto" else f"{value:g}",
            help="A smaller C holds the classifier's weights back more, as in scikit-learn's LogisticRegression.",
            disabled=not has_classifier or settings.classifier not in HAVE_C,
            **bound("C", settings.C),
        )
        left.slider(
            "Sharpness",
            help="The power to which EM+Prior raises the counts. At 0 every candidate is equal; above 1 the majority "
            "weighs more.",
            disabled=not _uses_shares(settings),
            **_from_zero("sharpness", settings.sharpness, most=4.0, step=0.25),
        )
        right.slider(
            "Shrinkage",
            help="Pulls what is learned about each assessor towards their overall accuracy and usual answers, by "
            "this many votes. 0 is Dawid and Skene's own model.",
            disabled=data.assessors is None or is_ratings or not _may_use(settings, *LEARN_ASSESSORS),
            **_from_zero("shrinkage", settings.shrinkage, most=30.0, step=1.0),
        )
        left.selectbox(
            "Tolerance",
            _with(_TOLERANCES, settings.tol),
            format_func=lambda value: np.format_float_positional(value, trim="-"),
            help="The loop stops when no posterior moves by more than this.",
            disabled=not iterates,
            **bound("tol", settings.tol),
        )
        right.number_input(
            "Most iterations",
            1,
            MOST_ITERATIONS,
            step=10,
            disabled=not iterates,
            **bound("max_iter", settings.max_iter),
        )
        st.toggle(
            "Trust gold",
            help="Pins each item that has gold to its gold class, which also anchors what is learned about the "
            "assessors. Pinned items are left out of every accuracy figure.",
            disabled=not data.has_gold,
            **bound("trust_gold", settings.trust_gold),
        )


def item_control(result: Result) -> int:
    """Draws the menu of items to follow, and returns the followed item's position."""
    data, is_asked = result.data, _ITEM.name in st.query_params
    name = _ITEM.value
    item = remembered("followed", (data, name), lambda: find_item(data, name)) if name else None
    if name and item is None:
        _ITEM.set("")
        if is_asked:
            st.toast(
                literal(f'No item has the id "{shortened(name, 60)}". The Data page lists the ids.'), duration="long"
            )
    if item is None:
        item = remembered("telling", result, lambda: telling_item(result))

    marked = shown_overturned(result)
    listed = [item, *np.argsort(~marked, kind="stable")[:MOST_LISTED_ITEMS].tolist()]
    overturned = dict(zip(data.items[listed].astype(str), marked[listed].tolist(), strict=True))
    titles = dict(zip(overturned, told_apart(overturned, 24), strict=True))
    st.selectbox(
        "Follow an item",
        overturned,
        format_func=lambda id: titles.get(id, id) + " (overturned)" * overturned.get(id, False),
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


def _from_zero(name: str, value: float, *, most: float, step: float) -> dict[str, Any]:
    """Returns the arguments of a setting's slider, which reaches past `most` if a link gave a larger value."""
    return {"min_value": 0.0, "max_value": max(most, value), "step": step, "format": "%g", **bound(name, float(value))}


def _uses_shares(settings: Settings) -> bool:
    """Returns whether the fit is EM+Prior with π from shares, to which smoothing and sharpness apply."""
    return settings.method == "em-prior" and settings.prior == "shares"


def _may_use(settings: Settings, *methods: str) -> bool:
    """Returns whether a setting of these methods can change the fit. Auto builds on them."""
    return settings.method in ("auto", *methods)


def _with(options: Sequence[float], value: Any) -> list[float]:
    """Returns the options in order with this value among them, since a link may give one that is not on offer."""
    return sorted({*options, value} - {"auto"})
