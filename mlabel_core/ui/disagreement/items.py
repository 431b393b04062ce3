"""The Items view, with its table and its grid of votes, and the Classes view, with the items behind any confusion."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import streamlit as st

from mlabel_core.analysis.disagreement.items import NEED_A_FIT, ORDERS, text_column
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.charts.disagreement.classes import class_agreement_figure, confusion_figure, grid_figure
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.cautions import fit_notes
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.opinions import show_opinions
from mlabel_core.ui.fitting import method_title, result_or_refusal
from mlabel_core.ui.navigation import TITLES, page
from mlabel_core.ui.pictures.showing import gallery
from mlabel_core.ui.state import current_project, remembered
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.work.review.labels import final_labels

MOST_ROWS = 2000

_FORMS = {"gallery": "Gallery", "table": "Table", "grid": "Items × assessors", "opinions": "Opinions"}
_OPENING = "disagreement-opening"


def show_items(summary: Summary) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = url.tied("item-search", choices.picks().get("item-search", ""), partial(choices.pick, "item-search"))
        search = st.text_input("Search", placeholder="An id, some text or a class", icon=":material/search:", **typed)
        order = st.selectbox(
            "Order", format_func=ORDERS.__getitem__, width=230, **choices.picked("item-order", [*ORDERS], "contested")
        )
        is_offered = {"gallery": bool(summary.data.pictures), "grid": summary.data.assessors is not None}
        is_offered |= dict.fromkeys(("grid", "opinions"), False) if summary.scaled.is_continuous else {}
        forms = [name for name in _FORMS if is_offered.get(name, True)]
        shape = choices.picked("item-form", forms, forms[0])
        form = st.segmented_control(
            "Show", format_func=_FORMS.__getitem__, required=True, label_visibility="collapsed", **shape
        )

    def draw(result: Result | None, name: str) -> None:
        key = summary, search, order, result
        found = remembered("disagreement-found", key, lambda: summary.items.find(search, str(order), result))
        if form == "grid":
            _show_grid(summary, found, name)
        elif form == "gallery":
            show_item_gallery(summary, found, name, f"{counted(len(found), 'item')}.", size=27)
        elif form == "opinions":
            show_opinions(summary, found, result)
        else:
            method = f" Label, prior and posterior are by {method_title(result)}." if result else ""
            show_item_table(summary, found, result, name, f"{counted(len(found), 'item')}.{method}", rows=12)

    if form in ("gallery", "grid") and order not in NEED_A_FIT:
        draw(None, "votes")
        return
    # The votes are worth reading while a long fit runs.
    progress, body = st.container(), st.empty()
    project = current_project()
    waited: set[bool] = remembered("disagreement-waited", (project.data, project.settings, project.scale), set)
    if not waited and form != "opinions":
        with body.container():
            draw(None, "votes")
    with progress:
        outcome = result_or_refusal()
        waited.add(True)
        if isinstance(outcome, InputError):
            st.info(f"There are no priors or posteriors. {literal(outcome)}")
    with body.container():
        draw(None if isinstance(outcome, InputError) else outcome, "fitted")
    if not isinstance(outcome, InputError):
        # The findings already say where groups differ.
        fit_notes(remembered("disagreement-notes", outcome, lambda: replace(outcome, more_notes=tuple)))


def show_item_table(
    summary: Summary, found: Ints, result: Result | None, name: str, caption: str, *, rows: int, narrow: bool = False
) -> None:
    """`caption` is Markdown. A click on a row opens its item. A `narrow` table has half the page."""
    if not len(found):
        st.caption(caption)
        return
    shown = found[:MOST_ROWS]
    cut = f" The first {MOST_ROWS:,} are listed." if len(found) > MOST_ROWS else ""
    st.caption(f"{caption}{cut} Click a row to follow that item in “{TITLES['convergence']}”.")
    project = current_project()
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
    row_height = 80 if is_wordy else 35
    choices.show_table(
        table,
        row_height=row_height,
        column_config=columns,
        height=row_height * min(len(table), rows // 2 + 1 if is_wordy else rows) + 38,
        **choices.clickable_rows(f"items-{name}", lambda row: _ask_to_open(summary, shown[row])),
    )


def show_item_gallery(summary: Summary, found: Ints, name: str, caption: str, *, size: int) -> None:
    """`caption` is Markdown."""
    st.caption(f"{caption} Click an id to follow that item in “{TITLES['convergence']}”." if len(found) else caption)
    gallery(summary.data, found, name, lambda position: _ask_to_open(summary, position), size=size)


def open_item_if_asked() -> None:
    """A callback cannot change the page, so it leaves word for the script."""
    if (item := st.session_state.pop(_OPENING, None)) is not None:
        st.switch_page(page("convergence"), query_params={"item": item})


def _ask_to_open(summary: Summary, position: int) -> None:
    st.session_state[_OPENING] = str(summary.data.items[position])


def _bar(meaning: str, colour: Literal["orange", "gray", "blue"]) -> Any:
    return st.column_config.ProgressColumn(
        help=meaning, format="%.2f", min_value=0, max_value=1, color=colour, width=110
    )


def _show_grid(summary: Summary, found: Ints, name: str) -> None:
    grid, assessors = summary.items.grid(found), summary.items.data.assessors
    if grid is None or assessors is None or not len(grid.choice):
        st.caption("No votes to show.")
        return
    hidden = f" {counted(n, 'assessor')} with fewer votes on them did not fit." if (n := grid.hidden_assessors) else ""
    st.caption(
        f"The first {len(grid.items):,} of {counted(len(found), 'item')}.{hidden} Click a vote to follow its item."
    )
    figure = grid_figure(grid, summary.items.data)
    with st.container(width=min(330 + 110 * len(grid.assessors), 1500)):
        choices.clickable_chart(figure, f"grid-{name}", lambda position: _ask_to_open(summary, position))


_MOST_CLASSES_BESIDE = 15


def show_classes(summary: Summary) -> None:
    classes = summary.classes
    if not len(classes.compared):
        st.info("No item has two votes that each name one class, so there are no confusions to show.")
        return
    options = classes.compared.tolist()
    opening = (classes.pairs[0].first, classes.pairs[0].second) if classes.pairs else (options[0], options[0])
    first, second = (
        choices.picked(key, options, default)
        for key, default in zip(("first-class", "second-class"), opening, strict=True)
    )
    cell = st.session_state["first-class"], st.session_state["second-class"]

    is_wide = len(classes.drawn) > _MOST_CLASSES_BESIDE
    matrix, behind = (st.container(), st.container()) if is_wide else st.columns([5, 6], gap="large")
    with matrix:
        st.subheader("Which classes get confused")
        st.caption("Blue is agreement and orange confusion. Click a cell for its items.")
        choices.clickable_chart(confusion_figure(classes, cell), "class-matrix", _choose_cell)
        if len(classes.drawn) < len(options):
            st.caption(f"These are the {len(classes.drawn)} most voted of {len(options):,} classes.")
    with behind, st.container(key="cell-items"):
        st.subheader("The items behind it")
        names = told_apart(classes.data.classes, 32)
        with st.container(horizontal=True):
            st.selectbox("One vote for", format_func=names.__getitem__, **first)
            st.selectbox("Another for", format_func=names.__getitem__, **second)
        found = classes.items_with(*cell)
        votes = "two votes for" if cell[0] == cell[1] else "votes for both"
        pair = listed([names[position] for position in dict.fromkeys(cell)])
        caption = f"{counted(len(found), 'item')} with {votes} {literal(pair)}."
        if summary.data.pictures:
            show_item_gallery(summary, found, "cell", caption, size=18 if is_wide else 10)
        else:
            show_item_table(summary, found, None, "cell", caption, rows=7, narrow=not is_wide)

    left, right = st.columns([5, 6], gap="large")
    with left:
        st.subheader("Agreement per class")
        st.caption("How often another vote on the same item names this class too, with a 95% interval.")
        chart(class_agreement_figure(classes))
    if len(classes.pairs) > 1:
        with right:
            st.subheader("The most confused pairs")
            st.caption("Click a row for its items.")
            share = st.column_config.ProgressColumn(
                format="percent", min_value=0, max_value=1, step=0.001, color="orange"
            )
            choices.show_table(
                classes.pairs_table(),
                column_config={"Share of disagreement": share},
                **choices.clickable_rows(
                    "pairs", lambda row: _choose_cell(classes.pairs[row].first, classes.pairs[row].second)
                ),
            )


def _choose_cell(first: int, second: int) -> None:
    choices.pick("first-class", first)
    choices.pick("second-class", second)
    choices.reveal("cell-items")
