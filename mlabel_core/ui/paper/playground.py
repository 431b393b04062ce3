"""Simulated scenes on the player: two-dimensional data with a crowd, and candidate numbers around a line."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from mlabel_core.charts.paper import survival_figure
from mlabel_core.charts.player.playground import SURE, scoreboard, survival, world_data, world_uploads
from mlabel_core.charts.player.recording import run_title
from mlabel_core.charts.player.regression import regression_player
from mlabel_core.inference.settings import Settings
from mlabel_core.teaching.experiments.regression import run_regression
from mlabel_core.teaching.experiments.world import REGRESSION, SCENES, STORIES, Line, World, command_line
from mlabel_core.ui import navigation, url
from mlabel_core.ui.background import in_background
from mlabel_core.ui.fitting import fitted
from mlabel_core.ui.paper.controls import line_controls, scene_controls
from mlabel_core.ui.player import play, show_player
from mlabel_core.ui.state import open_uploads, remembered, update_project
from mlabel_core.ui.widgets import chart

# No scene means that the page shows the reproduction.
SCENE = url.choice("paper", "scene", STORIES, "")
MOST_RUNS = 4
_SIDEBAR_PIXELS = 284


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
    run = remembered("regression", line, lambda: run_regression(line))
    play(regression_player(run).to_json(repr(line)), key="playground-player")
    st.markdown(
        f"On new items, EM's line is off by **{run.states[-1].error:.2f}** and the naive average's by "
        f"**{run.naive.error:.2f}**. A line fitted to the true numbers alone is off by {run.supervised_error:.2f}."
    )
    st.caption("Change the items and distractors in the sidebar (» on a phone). The address keeps your choices.")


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
    _show_scoreboard(scoreboard(results))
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
        "classifier_sure": share("Classifier sure", help="The mean probability of its top class. Low is a blur."),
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
