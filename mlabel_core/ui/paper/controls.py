"""The playground's controls. Each lives in the address under `scope`, with the scene's own value as its default."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlabel_core.inference.settings import METHODS
from mlabel_core.teaching.experiments.world import BOUNDARIES, PLAYED_METHODS, SHAPES, Line, Scene, World
from mlabel_core.ui import url

LAST_SEED = 999_999


def scene_controls(scope: str, scene: Scene) -> Scene:
    """Draws the controls of the fits, the items and the crowd, and returns the scene as the visitor has set it up."""
    # The controls of the fits come first, yet one of them depends on the world.
    fits = st.container()
    world = _world_controls(scope, scene.world)
    chosen, key = url.Parameter(scope, "methods", ",".join(scene.methods), _in_order), "played-methods"
    st.session_state[key] = methods = chosen.value.split(",")
    fits.pills(
        "Methods, side by side",
        PLAYED_METHODS,
        selection_mode="multi",
        format_func=lambda method: METHODS[method].title,
        key=key,
        on_change=lambda: chosen.set(_in_order(",".join(st.session_state[key] or methods))),
        help="\n\n".join(f"**{METHODS[method].title}.** {METHODS[method].summary}" for method in PLAYED_METHODS),
    )
    tie = url.choice(scope, "boundary", BOUNDARIES, scene.boundary).widget()
    boundary = fits.segmented_control("Boundary", BOUNDARIES, format_func=str.capitalize, required=True, **tie)
    hint = "Adds a fit that averages over every straight boundary that suits the votes, and widens the map."
    tie = url.choice(scope, "bayesian", (False, True), scene.bayesian).widget()
    bayesian = fits.toggle("Bayesian beside it", help=hint, **tie)
    hint = "For three classes. A corner is certainty of one class, and the centre is no idea."
    tie = url.choice(scope, "triangle", (False, True), scene.triangle).widget()
    triangle = fits.toggle("Probability triangle", disabled=world.classes != 3, help=hint, **tie)
    return replace(scene, world=world, methods=tuple(methods), boundary=boundary, bayesian=bayesian, triangle=triangle)


def _in_order(text: str) -> str:
    """Returns a text of methods' names joined by commas, in their usual order. Raises ValueError for an unknown one."""
    methods = set(text.lower().split(","))
    return ",".join(sorted(methods, key=PLAYED_METHODS.index))


def _world_controls(scope: str, usual: World) -> World:
    """Draws the controls of the items and the crowd, and returns the World that they describe."""
    ranged = partial(url.ranged, scope)
    share_slider = partial(st.slider, step=0.05, format="percent")
    st.subheader("Items")
    tie = url.choice(scope, "shape", SHAPES, usual.shape).widget()
    chosen: dict[str, Any] = {"shape": st.selectbox("Shape", SHAPES, format_func=str.capitalize, **tie)}
    chosen["overlap"] = share_slider("Overlap", **ranged("overlap", usual.overlap, 0.0, 1.0))
    chosen["classes"] = st.slider("Classes", **ranged("classes", usual.classes, 2, 6))
    chosen["items"] = st.slider("Items", step=6, **ranged("items", usual.items, 6, 900))

    st.subheader("Simulated crowd")
    hint = "Each votes on every voted item."
    chosen["assessors"] = st.slider("Assessors", help=hint, **ranged("assessors", usual.assessors, 1, 9))
    hint = "Their mean chance of voting for the true class."
    chosen["skill"] = share_slider("Skill", help=hint, **ranged("skill", usual.skill, 0.0, 1.0))
    tie = url.choice(scope, "expert", (False, True), usual.expert).widget()
    chosen["expert"] = st.toggle("One of them is an expert", **tie)

    distractors = url.number(scope, "distractors", usual.distractors, 0, 3)
    distractors.set(min(distractors.value, chosen["classes"] - 1))
    hint = "Wrong classes that get one extra vote each. Fewer than the classes."
    chosen["distractors"] = st.slider("Distractors", 0, 3, help=hint, **distractors.widget())
    misled = url.number(scope, "misled", usual.misled, 0.0, 1.0)
    misled.set(misled.value if distractors.value else 0.0)
    hint = "On these, one assessor's vote goes to a distractor instead. It needs a distractor."
    chosen["misled"] = share_slider(
        "Misled items", 0.0, 1.0, disabled=not distractors.value, help=hint, **misled.widget()
    )
    chosen["unvoted"] = share_slider("Unvoted items", **ranged("unvoted", usual.unvoted, 0.0, 0.95))
    hint = "Another seed draws other items and votes."
    chosen["seed"] = st.number_input("Seed", help=hint, **ranged("seed", usual.seed, 0, LAST_SEED))
    return replace(usual, **chosen)


def line_controls(scope: str) -> Line:
    """Draws the controls of the regression scene, and returns the Line that they describe."""
    ranged = partial(url.ranged, scope)
    st.subheader("Simulated items")
    items = st.slider("Items", step=10, **ranged("items", Line.items, 10, 300))
    hint = "How far the true numbers lie from their line, as a standard deviation."
    noise = st.slider("Noise", step=0.1, format="%g", help=hint, **ranged("noise", Line.noise, 0.1, 2.0))
    hint = "Wrong numbers on each item, drawn evenly from the whole range."
    distractors = st.slider("Distractors", help=hint, **ranged("distractors", Line.distractors, 0, 5))
    seed = st.number_input("Seed", help="Another seed draws other items.", **ranged("seed", Line.seed, 0, LAST_SEED))
    return Line(items, noise, distractors, seed)
