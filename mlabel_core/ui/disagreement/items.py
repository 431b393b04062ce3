"""The Items view, with its table, grid and opinions, and the Classes view, with the items behind any confusion."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import streamlit as st

from mlabel_core.analysis.disagreement.items import NEED_A_FIT, ORDERS, Grid, item_texts, text_column
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.opinion.estimate import CONSENSUS, DIVISIONS, Opinions
from mlabel_core.charts.disagreement import figures
from mlabel_core.charts.disagreement.opinions import division_figure, side_by_side_figure, triangle_figure
from mlabel_core.charts.theme import class_colours
from mlabel_core.data.errors import InputError
from mlabel_core.data.tally import largest
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import abridged, counted, listed, shortened, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.cautions import fit_notes
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.fitting import method_title, opinions_of, result_or_refusal
from mlabel_core.ui.navigation import TITLES, page
from mlabel_core.ui.pictures.showing import gallery
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import chart, literal, show_notes
from mlabel_core.work.review.labels import final_labels

MOST_ROWS = 2000
_MOST_SHARES, _MOST_CLASSES_BESIDE = 6, 15
_ITEM = "opinion-item"
_OPENING = "disagreement-opening"
_FORMS = {"gallery": "Gallery", "table": "Table", "grid": "Items × assessors", "opinions": "Opinions"}


def show_items(summary: Summary) -> None:
    """Draws the Items view: the search, the order, and the matching items in the chosen form."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = url.tied("item-search", choices.picks().get("item-search", ""), partial(choices.pick, "item-search"))
        search = st.text_input("Search", placeholder="An id, some text or a class", icon=":material/search:", **typed)
        orders = choices.picked("item-order", [*ORDERS], "contested")
        order = st.selectbox("Order", format_func=ORDERS.__getitem__, width=230, **orders)
        has_classes = not summary.scaled.is_continuous
        has_names = summary.data.assessors is not None
        is_offered = {"gallery": summary.data.pictures, "grid": has_names and has_classes, "opinions": has_classes}
        form = choices.switch("item-form", {name: _FORMS[name] for name in _FORMS if is_offered.get(name, True)})

    def draw(result: Result | None, name: str) -> None:
        """Draws the matching items in the chosen form. `name` keeps apart the widgets of two drawings in one run."""
        key = summary, search, order, result
        found = remembered("disagreement-found", key, lambda: summary.items.find(search, str(order), result))
        if form == "grid":
            _show_grid(summary, found, name)
        elif form == "gallery":
            _show_item_gallery(summary, found, name, f"{counted(len(found), 'item')}.", size=27)
        elif form == "opinions":
            _show_opinions(summary, found, result)
        else:
            method = f" Label, prior and posterior are by {method_title(result)}." if result else ""
            _show_item_table(summary, found, result, name, f"{counted(len(found), 'item')}.{method}", rows=12)

    if form in ("gallery", "grid") and order not in NEED_A_FIT:
        draw(None, "votes")
        return
    # The votes are worth reading while a long fit runs.
    progress = st.container()
    body = st.empty()
    project = current_project()
    fitted = project.data, project.chosen.settings, project.ordering.scale
    waited: set[bool] = remembered("disagreement-waited", fitted, set)
    if not waited and form != "opinions":
        with body.container():
            draw(None, "votes")
    with progress:
        outcome = result_or_refusal()
    waited.add(True)
    with body.container():
        draw(outcome if isinstance(outcome, Result) else None, "fitted")
    if isinstance(outcome, Result):  # Without the note that groups differ, which the findings already give.
        fit_notes(remembered("disagreement-notes", outcome, lambda: replace(outcome, more_notes=tuple)))
    else:
        progress.info(f"There are no priors or posteriors. {literal(outcome)}")


def _show_item_table(
    summary: Summary, found: Ints, result: Result | None, name: str, caption: str, *, rows: int, narrow: bool = False
) -> None:
    """Draws these items as a table whose rows open their item. `caption` is Markdown."""
    if not len(found):
        st.caption(caption)
        return
    shown = found[:MOST_ROWS]
    project = current_project()
    cut = f" The first {MOST_ROWS:,} are listed." if len(found) > MOST_ROWS else ""
    st.caption(f"{caption}{cut} Click a row to follow that item in “{TITLES['convergence']}”.")
    final = final_labels(project, result) if result and project.log.decisions else None
    table = summary.items.table(shown, result, final).drop(columns=["Contested"] if narrow else [])
    # A click leaves the page, so long texts must be readable where they stand.
    is_wordy = "Text" in table and table["Text"].str.len().median() > (35 if narrow else 55)
    columns = {
        "Text": st.column_config.TextColumn(text_column(summary.data), width=230 if narrow else 340),
        "Votes": st.column_config.TextColumn(width=(170 if narrow else 250) if is_wordy else None),
        "Contested": _bar("0 is unanimous. The more evenly and widely the votes are split, the higher.", "orange"),
        "Prior": _bar("The label's probability from the votes alone. Some methods weigh who gave them.", "gray"),
        "Posterior": _bar("The label's probability in the end.", "blue"),
    }
    row_height, rows = (80, rows // 2 + 1) if is_wordy else (35, rows)
    clicks = choices.clicks(f"items-{name}", lambda row: _ask_to_open(summary, int(shown[row])))
    choices.show_table(table, most_rows=rows, row_height=row_height, column_config=columns, **clicks)


def _show_item_gallery(summary: Summary, found: Ints, name: str, caption: str, *, size: int) -> None:
    """Draws these items' pictures, `size` to a page, with ids that open their item. `caption` is Markdown."""
    st.caption(f"{caption} Click an id to follow that item in “{TITLES['convergence']}”." if len(found) else caption)
    gallery(summary.data, found, name, partial(_ask_to_open, summary), size=size)


def open_item_if_asked() -> None:
    """Turns to the first page at the item that was clicked, if any. A callback cannot do that itself."""
    if (item := st.session_state.pop(_OPENING, None)) is not None:
        st.switch_page(page("convergence"), query_params={"item": item})


def _ask_to_open(summary: Summary, position: int) -> None:
    """Stores the item at this position for `open_item_if_asked` to open."""
    st.session_state[_OPENING] = str(summary.data.items[position])


def _bar(meaning: str, colour: Literal["orange", "gray", "blue"], spelling: str = "%.2f") -> Any:
    """Returns Streamlit's configuration of a table column that draws numbers from 0 to 1 as bars."""
    return st.column_config.ProgressColumn(help=meaning, format=spelling, min_value=0, max_value=1, color=colour)


def _show_grid(summary: Summary, found: Ints, name: str) -> None:
    """Draws who voted for what on the first of these items."""
    grid = Grid(summary.scaled, found)
    if not len(grid.choice):
        st.caption("No votes to show.")
        return
    hidden = f" {counted(n, 'assessor')} with fewer votes on them did not fit." if (n := grid.hidden_assessors) else ""
    shown = f"The first {len(grid.items):,} of {counted(len(found), 'item')}."
    st.caption(f"{shown}{hidden} Click a vote to follow its item.")
    with st.container(width=min(330 + 110 * len(grid.assessors), 1500)):
        choices.clickable_chart(figures.grid_figure(grid), f"grid-{name}", partial(_ask_to_open, summary))


def show_classes(summary: Summary) -> None:
    """Draws the Classes view: the matrix of confusions, the items behind a cell, and each class's agreement."""
    classes = summary.classes
    if not len(classes.compared):
        st.info("No item has two votes that each name one class, so there are no confusions to show.")
        return
    options = classes.compared.tolist()
    opening = (classes.pairs[0].first, classes.pairs[0].second) if classes.pairs else (options[0], options[0])
    first, second = map(choices.picked, ("first-class", "second-class"), (options, options), opening)
    cell = st.session_state["first-class"], st.session_state["second-class"]

    is_wide = len(classes.drawn) > _MOST_CLASSES_BESIDE
    matrix, behind = (st.container(), st.container()) if is_wide else st.columns([5, 6], gap="large")
    hint = f"{figures.confusion_caption(classes)} Click a cell for its items."
    with choices.section(matrix, "Which classes get confused", hint):
        choices.clickable_chart(figures.confusion_figure(classes, cell), "class-matrix", _choose_cell)
    with choices.section(behind.container(key="cell-items"), "The items behind it"):
        names = told_apart(classes.data.classes, 32)
        with st.container(horizontal=True):
            st.selectbox("One vote for", format_func=names.__getitem__, **first)
            st.selectbox("Another for", format_func=names.__getitem__, **second)
        found = classes.items_with(*cell)
        votes = "two votes for" if cell[0] == cell[1] else "votes for both"
        pair = listed([names[position] for position in dict.fromkeys(cell)])
        caption = f"{counted(len(found), 'item')} with {votes} {literal(pair)}."
        if summary.data.pictures:
            _show_item_gallery(summary, found, "cell", caption, size=18 if is_wide else 10)
        else:
            _show_item_table(summary, found, None, "cell", caption, rows=7, narrow=not is_wide)

    left, right = st.columns([5, 6], gap="large")
    with choices.section(left, "Agreement per class", figures.CONFIRMED_EXPLAINED):
        chart(figures.class_agreement_figure(classes))
    if len(pairs := classes.pairs) > 1:
        clicks = choices.clicks("pairs", lambda row: _choose_cell(pairs[row].first, pairs[row].second))
        with choices.section(right, "The most confused pairs", "Click a row for its items."):
            share = {"Share of disagreement": _bar("", "orange", "percent")}
            choices.show_table(classes.pairs_table(), column_config=share, **clicks)


def _choose_cell(first: int, second: int) -> None:
    """Makes these two classes the chosen cell of the matrix, and scrolls to its items."""
    choices.pick("first-class", first)
    choices.pick("second-class", second)
    choices.reveal("cell-items")


def _show_opinions(summary: Summary, found: Ints, result: Result | None) -> None:
    """Draws how people would divide on the items at these positions, and on one of them in detail."""
    opinions = opinions_of({"": summary.data})[""]
    if isinstance(opinions, InputError):
        st.info(literal(opinions))
        return
    by_division = {key: found[opinions.division[found] == place] for place, key in enumerate(DIVISIONS)}
    titles = {key: f"{DIVISIONS[key]}: {len(items):,}" for key, items in by_division.items()}
    division = choices.switch("opinion-division", {"all": f"All: {len(found):,}"} | titles, st.pills)
    items = by_division.get(division, found)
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
        st.caption(f"Beyond a dotted line, {CONSENSUS:.0%} would choose one class. Larger marks hold more items.")
    with one:
        _show_one_item(summary, opinions, chosen, result)
    _show_shares(summary, opinions, items)
    show_notes(opinions.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(opinions.model.describe(), width="content")
        st.page_link(page("review"), label="Export the opinions", query_params={"view": "export", "export": "opinions"})


def _show_one_item(summary: Summary, opinions: Opinions, item: int, result: Result | None) -> None:
    """Draws one item's votes, opinions and posterior side by side, with what each means."""
    verdict = list(DIVISIONS.values())[opinions.division[item]]
    name = literal(abridged(str(opinions.items[item]), 60))
    st.markdown(f"Item **{name}** · {counted(opinions.votes[item], 'vote')} · {verdict}")
    for text in item_texts(summary.data, np.array([item])).get("Text", ()):
        st.caption(literal(shortened(text, 280)))
    posterior = None if result is None else result.probabilities[item]
    colours = class_colours(summary.data.classes, summary.data.origin.later_classes)
    figure = side_by_side_figure(opinions, item, current_project().ordering.class_order, posterior, colours)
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


def _show_shares(summary: Summary, opinions: Opinions, items: Ints) -> None:
    """Draws a table of these items with each common class's share of opinion."""
    shown = items[:MOST_ROWS]
    table = summary.items.table(shown).filter(["Item", "Text", "Votes"])
    table["Finding"] = np.array(list(DIVISIONS.values()))[opinions.division[shown]]
    classes = largest(np.array(current_project().ordering.class_order), opinions.counts.sum(axis=0), _MOST_SHARES)
    shares = {f"% {opinions.classes[position]}": 100 * opinions.shares[shown, position] for position in classes}
    bar = st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100, color="gray")
    clicks = choices.clicks("opinion-rows", lambda row: choices.pick(_ITEM, int(shown[row])))
    choices.show_table(table.assign(**shares), column_config=dict.fromkeys(shares, bar), **clicks)
    if len(items) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} are listed.")
