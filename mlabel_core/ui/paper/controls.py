"""The playground's controls. Each lives in the address, with the scene's own value as its default."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.teaching.experiments.scenes import BOUNDARIES, PLAYED_METHODS, SCENES, runs
from mlabel_core.teaching.experiments.world import SHAPES, World
from mlabel_core.ui import url
from mlabel_core.ui.paper import regression

MOST_RUNS = 4

_RANGES: dict[str, tuple[Any, Any]] = {
    "overlap": (0.0, 1.0),
    "classes": (2, 6),
    "items": (6, 900),
    "assessors": (1, 9),
    "skill": (0.0, 1.0),
    "distractors": (0, 3),
    "misled": (0.0, 1.0),
    "unvoted": (0.0, 0.95),
    "seed": (0, 999_999),
}


@dataclass(frozen=True)
class Staging:
    """A scene as the visitor has set it up."""

    world: World
    runs: list[Settings]
    triangle: bool
    wide: bool
    is_changed: bool


def stage(slug: str) -> Staging:
    """Draws the controls in the sidebar."""
    scene, parameters = SCENES[slug], _parameters(slug)
    with st.sidebar:
        methods, boundary, bayesian, triangle = _method_controls(parameters)
        world = _world_controls(scene.world, parameters)
    played = runs(methods, boundary, bayesian)
    if len(played) > MOST_RUNS:
        st.caption(f"Only the first {MOST_RUNS} of the {len(played)} fits are played.")
    usual = runs(scene.methods, scene.boundary, scene.bayesian)
    is_changed = replace(world, seed=scene.world.seed) != scene.world or played != usual
    return Staging(world, played[:MOST_RUNS], triangle, bayesian, is_changed)


def restore(slug: str) -> None:
    """Puts the scene back as it was, which also clears its values from the address."""
    for parameter in (_parameters(slug) if slug in SCENES else regression.PARAMETERS).values():
        parameter.set(parameter.default)


def _parameters(slug: str) -> dict[str, url.Parameter[Any]]:
    """Returns the address's parameters for a scene's controls, by name."""
    scene, scope = SCENES[slug], f"scene-{slug}"
    parameters: list[url.Parameter[Any]] = [
        *(url.number(scope, name, getattr(scene.world, name), *limits) for name, limits in _RANGES.items()),
        url.choice(scope, "shape", SHAPES, scene.world.shape),
        url.choice(scope, "expert", (False, True), scene.world.expert),
        url.choice(scope, "boundary", BOUNDARIES, scene.boundary),
        url.choice(scope, "bayesian", (False, True), scene.bayesian),
        url.choice(scope, "triangle", (False, True), scene.triangle),
        url.Parameter(scope, "methods", ",".join(scene.methods), lambda text: _in_order(text.lower().split(","))),
    ]
    return {parameter.name: parameter for parameter in parameters}


def _in_order(methods: list[str]) -> str:
    """Returns these methods joined by commas in their usual order, and raises ValueError for an unknown one."""
    if not set(methods) <= set(PLAYED_METHODS):
        raise ValueError(methods)
    return ",".join(method for method in PLAYED_METHODS if method in methods)


def _method_controls(parameters: dict[str, url.Parameter[Any]]) -> tuple[list[str], str, bool, bool]:
    """Draws the controls of the fits, and returns the methods, the boundary, and the Bayesian and triangle switches."""
    chosen, key = parameters["methods"], "played-methods"
    st.session_state[key] = methods = chosen.value.split(",")
    st.pills(
        "Methods, side by side",
        PLAYED_METHODS,
        selection_mode="multi",
        format_func=lambda method: METHODS[method].title,
        key=key,
        on_change=lambda: chosen.set(_in_order(st.session_state[key] or methods)),
        help="\n\n".join(f"**{METHODS[method].title}.** {METHODS[method].summary}" for method in PLAYED_METHODS),
    )
    boundary = st.segmented_control(
        "Boundary", BOUNDARIES, format_func=str.capitalize, required=True, **parameters["boundary"].widget()
    )
    bayesian = st.toggle(
        "Bayesian beside it",
        help="Adds a fit that averages over every straight boundary that suits the votes, and widens the map.",
        **parameters["bayesian"].widget(),
    )
    triangle = st.toggle(
        "Probability triangle",
        disabled=parameters["classes"].value != 3,
        help="For three classes. A corner is certainty of one class, and the centre is no idea.",
        **parameters["triangle"].widget(),
    )
    return methods, boundary, bayesian, triangle


def _world_controls(base: World, parameters: dict[str, url.Parameter[Any]]) -> World:
    """Draws the controls of the items and the crowd, and returns the world that they describe."""

    def slider(name: str, label: str, **options: Any) -> None:
        low, high = _RANGES[name]
        if isinstance(low, float):
            options |= {"step": 0.05, "format": "percent"}
        st.slider(label, low, high, **options, **parameters[name].widget())

    distractors, misled = parameters["distractors"], parameters["misled"]
    distractors.set(min(distractors.value, parameters["classes"].value - 1))
    if not distractors.value:
        misled.set(0.0)

    st.subheader("Items")
    st.selectbox("Shape", SHAPES, format_func=str.capitalize, **parameters["shape"].widget())
    slider("overlap", "Overlap")
    slider("classes", "Classes")
    slider("items", "Items", step=6)
    st.subheader("Simulated crowd")
    slider("assessors", "Assessors", help="Each votes on every voted item.")
    slider("skill", "Skill", help="Their mean chance of voting for the true class.")
    st.toggle("One of them is an expert", **parameters["expert"].widget())
    slider("distractors", "Distractors", help="Wrong classes that get one extra vote each. Fewer than the classes.")
    slider(
        "misled",
        "Misled items",
        disabled=not distractors.value,
        help="On these, one assessor's vote goes to a distractor instead. It needs a distractor.",
    )
    slider("unvoted", "Unvoted items")
    st.number_input(
        "Seed", *_RANGES["seed"], help="Another seed draws other items and votes.", **parameters["seed"].widget()
    )
    return replace(base, **{name: parameters[name].value for name in (*_RANGES, "shape", "expert")})
