"""Simulated scenes on the player, with their controls: data with a crowd, and candidate numbers around a line."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlabel_core.charts.paper import survival_figure
from mlabel_core.charts.player.playground import CERTAIN, SURE, scoreboard, survival, world_data, world_uploads
from mlabel_core.charts.player.recording import run_title
from mlabel_core.charts.player.regression import regression_player
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.teaching.experiments.regression import RegressionRun
from mlabel_core.teaching.experiments.world import (
    BOUNDARIES,
    PLAYED_METHODS,
    REGRESSION,
    SCENES,
    SHAPES,
    STORIES,
    Line,
    Scene,
    World,
    command_line,
)
from mlabel_core.ui import navigation, url
from mlabel_core.ui.background import in_background
from mlabel_core.ui.fitting import fitted
from mlabel_core.ui.player import play, show_player
from mlabel_core.ui.state import open_uploads, remembered, update_project
from mlabel_core.ui.widgets import chart

# No scene means that the page shows the reproduction.
SCENE = url.choice("paper", "scene", STORIES, "")
MOST_RUNS = 4
_SIDEBAR_PIXELS = 284
_REGRESSOR_EXAMPLE = """import mlabel_core as ml

model = ml.MultipleLabelRegressor().fit(X, [[4.1, -2.6, 0.3], [1.2, 5.9], ...])
model.predict(new_X)"""


def open_scene(slug: str) -> None:
    """Switches to this scene, and drops the visitor's changes to the one before."""
    url.restore(f"scene-{SCENE.value}")
    SCENE.set(slug)


def show_playground() -> None:
    """Draws the row of scenes and the chosen scene."""
    st.set_page_config(initial_sidebar_state=_SIDEBAR_PIXELS)
    slug, names = SCENE.value, {slug: story.name for slug, story in STORIES.items()}
    tie = url.tied("scene", slug, open_scene)
    st.pills("Scene", names, format_func=names.__getitem__, required=True, label_visibility="collapsed", **tie)
    if slug == REGRESSION:
        _show_regression()
    else:
        _show_scene(slug)


def _show_caption(slug: str, *, is_changed: bool) -> None:
    """Draws what to watch for in a scene, or the button that restores it if it was changed."""
    caption = st.container(horizontal=True, vertical_alignment="center")
    if is_changed:
        caption.markdown("**Your own variation.** The scene's caption may no longer hold.", width="content")
        caption.button("Restore the scene", icon=":material/undo:", on_click=open_scene, args=(slug,))
    else:
        caption.markdown(f"**{STORIES[slug].title}.** {STORIES[slug].watch}")


def _show_regression() -> None:
    """Draws the regression scene's controls, its player, its outcome and the code to try."""
    with st.sidebar:
        line = line_controls(f"scene-{REGRESSION}")
    _show_caption(REGRESSION, is_changed=line != Line(seed=line.seed))
    run = remembered("regression", line, lambda: RegressionRun(line))
    play(regression_player(run).to_json(repr(line)), key="playground-player")
    st.markdown(
        f"On new items, EM's line is off by **{run.states[-1].error:.2f}** and the naive average's by "
        f"**{run.naive.error:.2f}**. A line fitted to the true numbers alone is off by {run.supervised_error:.2f}."
    )
    st.caption("Change the items and distractors in the sidebar (» on a phone). The address keeps your choices.")
    st.subheader("On your own numbers")
    st.markdown("Give each item a list of candidates. It takes priors too, and any scikit-learn regressor.")
    st.code(_REGRESSOR_EXAMPLE, wrap_lines=True)


def _show_scene(slug: str) -> None:
    """Draws a scene's controls, its player, its scoreboard and the ways to take its data elsewhere."""
    usual = SCENES[slug]
    with st.sidebar:
        scene = scene_controls(f"scene-{slug}", usual)
    world = scene.world
    runs = scene.runs[:MOST_RUNS]
    if len(scene.runs) > MOST_RUNS:
        st.caption(f"Only the first {MOST_RUNS} of the {len(scene.runs)} fits are played.")
    _show_caption(slug, is_changed=world != replace(usual.world, seed=world.seed) or scene.runs != usual.runs)
    data = remembered("playground", world, partial(world_data, world))
    results = [fitted(data, settings, slot=f"playground-{at}") for at, settings in enumerate(runs)]
    show_player(results, key="playground-player", triangle=scene.triangle, wide=scene.bayesian)
    _show_scoreboard(scoreboard(results, wide=scene.bayesian))
    st.caption("Change the methods, items and crowd in the sidebar (» on a phone). The address keeps your choices.")
    if world.distractors and (usual.world.misled or world.misled):
        _show_survival(replace(world, misled=0.0), runs[-1], misled=world.misled)
    _offer_elsewhere(slug, world, runs[-1])


def _show_scoreboard(table: pd.DataFrame) -> None:
    """Draws the table of how each method ended."""
    number = st.column_config.NumberColumn
    share = partial(number, format="%.0f%%")
    columns = {
        "method": st.column_config.TextColumn("At the end"),
        "labels_right": share("Labels right", help="The posterior's top class is the true one. Ties count in part."),
        "classifier_right": share(
            "Classifier right", help="From the features alone, on the items that it learned from."
        ),
        "classifier_confidence": share("Its confidence", help="The mean probability of its top class. Low is a blur."),
        "map_certain": share(
            "Certain of the map", help=f"The share of the map where it is {CERTAIN:.0%} sure or more."
        ),
        "overturned": number("Overturned", help="Items whose label is not their most voted class."),
        "rightly_overturned": number("Rightly overturned", help="Overturned items that now have their true class."),
        "sure_but_wrong": number("Sure but wrong", help=f"Wrong labels with a posterior of {SURE:.0%} or more."),
        "iterations": number("Iterations"),
    }
    st.dataframe(table, hide_index=True, column_config=columns, alt="How each method ended")


def _show_survival(world: World, settings: Settings, *, misled: float) -> None:
    """Draws the share of labels right as more and more of the world's items are misled, with a mark at `misled`."""
    st.subheader("How much misleading does it survive?")
    text = "Refitting with more and more items misled…"
    curve = in_background(
        "survival", (world, settings), lambda _: survival(world, settings), text=text, stoppable=False
    )
    figure = survival_figure(curve, method=run_title(settings), misled=misled)
    chart(figure, alt="The share of labels right against the share of items misled")


def _offer_elsewhere(slug: str, world: World, settings: Settings) -> None:
    """Draws the buttons that open the scene's data on other pages, and the command that writes it."""
    st.subheader("Take this data with you")
    row = st.container(horizontal=True, vertical_alignment="center")
    row.markdown("Make it the current data, in place of what is open now, and go to", width="content")
    for name in ("convergence", "data", "disagreement", "review"):
        if row.button(navigation.TITLES[name], key=f"send-{name}"):
            open_uploads(world_uploads(world), name=f"Scene: {SCENES[slug].name}")
            update_project(settings={"method": settings.method, "classifier": settings.classifier, "C": settings.C})
            st.switch_page(navigation.page(name))
    st.markdown("Or write it to files:")
    st.code(command_line(slug, world), language=None, wrap_lines=True)


LAST_SEED = 999_999


def scene_controls(scope: str, scene: Scene) -> Scene:
    """Draws the controls of the fits and of the simulated items and assessors, and returns a copy of the `Scene` that
    holds the visitor's settings for all of those.
    """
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
    """Draws the controls of the simulated items and assessors, and returns a `World` that holds their settings."""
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
    """Draws the controls of the simulated regression data, and returns a `Line` that holds their settings: the number
    of items, the noise, the number of wrong values on each item and the seed.
    """
    ranged = partial(url.ranged, scope)
    st.subheader("Simulated items")
    items = st.slider("Items", step=10, **ranged("items", Line.items, 10, 300))
    hint = "How far the true numbers lie from their line, as a standard deviation."
    noise = st.slider("Noise", step=0.1, format="%g", help=hint, **ranged("noise", Line.noise, 0.1, 2.0))
    hint = "Wrong numbers on each item, drawn evenly from the whole range."
    distractors = st.slider("Distractors", help=hint, **ranged("distractors", Line.distractors, 0, 5))
    seed = st.number_input("Seed", help="Another seed draws other items.", **ranged("seed", Line.seed, 0, LAST_SEED))
    return Line(items, noise, distractors, seed)
