"""The Items view's opinions: items on which people divide, apart from those that only have few votes."""

import numpy as np
import pandas as pd
import streamlit as st

from mlabel_core.analysis.disagreement.items import text_column
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.opinion.result import CONSENSUS, DIVISIONS, Opinions
from mlabel_core.charts.disagreement.opinions import division_figure, side_by_side_figure, triangle_figure
from mlabel_core.charts.theme import class_colours
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import abridged, counted, shortened
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.fitting import method_title
from mlabel_core.ui.navigation import page
from mlabel_core.ui.opinions import opinions_of
from mlabel_core.ui.state import current_project
from mlabel_core.ui.widgets import chart, literal, show_notes

MOST_ROWS, MOST_SHARES = 2000, 6
_ITEM = "opinion-item"


def show_opinions(summary: Summary, found: Ints, result: Result | None) -> None:
    """`found` holds the positions of the items that match the search, in the chosen order."""
    opinions = opinions_of({"": summary.data})[""]
    if isinstance(opinions, InputError):
        st.info(literal(opinions))
        return
    items = _filtered(opinions, found)
    if not len(items):
        st.caption("No item matches.")
        return
    picked = choices.picks().get(_ITEM, -1)
    chosen = picked if picked in items else int(items[0])
    everything, one = st.columns(2, border=True)
    with everything:
        st.markdown("**How people would divide** on each item. Click one to see it.")
        draw = triangle_figure if len(opinions.classes) == 3 else division_figure
        choices.clickable_chart(draw(opinions, items, chosen), "opinions", lambda item: choices.pick(_ITEM, int(item)))
        st.caption(
            f"Beyond a dotted line, {CONSENSUS:.0%} of people would choose one class. Larger marks hold more items."
        )
    with one:
        _one_item(summary, opinions, chosen, result)
    _table(summary, opinions, items)
    show_notes(opinions.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(opinions.model.describe(), width="content")
        st.page_link(page("review"), label="Export the opinions", query_params={"view": "export", "export": "opinions"})


def _filtered(opinions: Opinions, found: Ints) -> Ints:
    sizes = dict(zip(DIVISIONS, np.bincount(opinions.division[found], minlength=len(DIVISIONS)), strict=True))
    titles = {"all": f"All: {len(found):,}"} | {key: f"{DIVISIONS[key]}: {size:,}" for key, size in sizes.items()}
    division = st.pills(
        "Which items",
        format_func=titles.__getitem__,
        required=True,
        label_visibility="collapsed",
        **choices.picked("opinion-division", list(titles), "all"),
    )
    return found if division not in DIVISIONS else found[opinions.division[found] == list(DIVISIONS).index(division)]


def _one_item(summary: Summary, opinions: Opinions, item: int, result: Result | None) -> None:
    verdict = list(DIVISIONS.values())[opinions.division[item]]
    name = literal(abridged(str(opinions.items[item]), 60))
    st.markdown(f"Item **{name}** · {counted(opinions.votes[item], 'vote')} · {verdict}")
    if text_column(summary.data) is not None:
        st.caption(literal(shortened(summary.items.table(np.array([item]))["Text"][0], 280)))
    posterior = None if result is None else result.probabilities[item]
    colours = class_colours(summary.data.classes, summary.data.origin.later_classes)
    figure = side_by_side_figure(opinions, item, current_project().class_order, posterior, colours)
    chart(figure, alt="The item's votes, opinions and posterior, side by side")
    st.markdown(
        "**Opinions** are how people would divide if many more were asked. More votes narrow the 95% intervals, "
        "but a real split stays."
    )
    if result is not None:
        st.markdown(
            f"The **posterior**, by {method_title(result)}, assumes that one class is true and says how sure we are "
            "which. It is no share of people, and can be near 100% even where they divide."
        )
    st.page_link(page("bayes"), label="The lesson on this", icon=":material/school:", query_params={"step": "10"})


def _table(summary: Summary, opinions: Opinions, items: Ints) -> None:
    shown = items[:MOST_ROWS]
    table = summary.items.table(shown).filter(["Item", "Text", "Votes"])
    table["Finding"] = np.array(list(DIVISIONS.values()))[opinions.division[shown]]
    commonest = np.argsort(-opinions.counts.sum(axis=0))[:MOST_SHARES]
    classes = [position for position in current_project().class_order if position in commonest]
    shares = pd.DataFrame(
        100 * opinions.shares[shown][:, classes], columns=[f"% {opinions.classes[c]}" for c in classes]
    )
    bar = st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100, color="gray")
    choices.show_table(
        table.join(shares),
        column_config=dict.fromkeys(shares.columns, bar),
        height=35 * min(len(shown), 8) + 38,
        **choices.clickable_rows("opinion-rows", lambda row: choices.pick(_ITEM, int(shown[row]))),
    )
    if len(items) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} are listed.")
