"""Two-dimensional data with a simulated crowd, on the player."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from mlabel_core.charts.paper import survival_figure
from mlabel_core.charts.player.playground import CERTAIN, SURE, scoreboard, survival, world_data, world_uploads
from mlabel_core.charts.player.recording import run_title
from mlabel_core.teaching.experiments.scenes import REGRESSION, SCENES, STORIES, command_line
from mlabel_core.ui import navigation, url
from mlabel_core.ui.background import in_background
from mlabel_core.ui.fitting import fitted
from mlabel_core.ui.paper.controls import Staging, restore, stage
from mlabel_core.ui.paper.regression import show_regression, stage_line
from mlabel_core.ui.player import show_player
from mlabel_core.ui.state import open_uploads, remembered, update_project
from mlabel_core.ui.widgets import chart

# No scene means that the page shows the reproduction.
SCENE = url.choice("paper", "scene", STORIES, "")
_SIDEBAR_PIXELS = 284


def open_scene(slug: str) -> None:
    """Switches to this scene, and drops the visitor's changes to the one before."""
    if SCENE.value:
        restore(SCENE.value)
    SCENE.set(slug)


def show_playground() -> None:
    """Draws the row of scenes and the chosen scene."""
    st.set_page_config(initial_sidebar_state=_SIDEBAR_PIXELS)
    slug = SCENE.value
    st.pills(
        "Scene",
        STORIES,
        format_func=lambda each: STORIES[each].name,
        required=True,
        label_visibility="collapsed",
        **url.tied("scene", slug, open_scene),
    )
    if slug == REGRESSION:
        line, is_changed = stage_line()
        _show_caption(slug, is_changed)
        show_regression(line)
    else:
        staging = stage(slug)
        _show_caption(slug, staging.is_changed)
        _show_scene(slug, staging)


def _show_caption(slug: str, is_changed: bool) -> None:
    """Draws what to watch for in a scene, or the button that restores it if it was changed."""
    caption = st.container(horizontal=True, vertical_alignment="center")
    if is_changed:
        caption.markdown("**Your own variation.** The scene's caption may no longer hold.", width="content")
        caption.button("Restore the scene", icon=":material/undo:", on_click=restore, args=(slug,))
    else:
        caption.markdown(f"**{STORIES[slug].title}.** {STORIES[slug].watch}")


def _show_scene(slug: str, staging: Staging) -> None:
    """Draws a scene's player, its scoreboard and the ways to take its data elsewhere."""
    data = remembered("playground", staging.world, partial(world_data, staging.world))
    results = [fitted(data, settings, slot=f"playground-{at}") for at, settings in enumerate(staging.runs)]
    show_player(results, key="playground-player", triangle=staging.triangle, wide=staging.wide)
    _show_scoreboard(remembered("scoreboard", (results, staging.wide), lambda: scoreboard(results, wide=staging.wide)))
    st.caption("Change the methods, items and crowd in the sidebar (» on a phone). The address keeps your choices.")
    if staging.world.distractors and (SCENES[slug].world.misled or staging.world.misled):
        _show_survival(staging)
    _offer_elsewhere(slug, staging)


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


def _show_survival(staging: Staging) -> None:
    """Draws the share of labels right as more and more items are misled."""
    st.subheader("How much misleading does it survive?")
    world, settings = replace(staging.world, misled=0.0), staging.runs[-1]
    curve = in_background(
        "survival",
        (world, settings),
        lambda _: survival(world, settings),
        text="Refitting with more and more items misled…",
        stoppable=False,
    )
    figure = survival_figure(curve, method=run_title(settings), misled=staging.world.misled)
    chart(figure, alt="The share of labels right against the share of items misled")


def _offer_elsewhere(slug: str, staging: Staging) -> None:
    """Draws the buttons that open the scene's data on other pages, and the command that writes it."""
    st.subheader("Take this data with you")
    row = st.container(horizontal=True, vertical_alignment="center")
    row.markdown("Make it the current data, in place of what is open now, and go to", width="content")
    for name in ("convergence", "data", "disagreement", "review"):
        if row.button(navigation.TITLES[name], key=f"send-{name}"):
            settings = staging.runs[-1]
            open_uploads(world_uploads(staging.world), name=f"Scene: {SCENES[slug].name}")
            update_project(settings={"method": settings.method, "classifier": settings.classifier, "C": settings.C})
            st.switch_page(navigation.page(name))
    st.markdown("Or write it to files:")
    st.code(command_line(slug, staging.world), language=None, wrap_lines=True)
