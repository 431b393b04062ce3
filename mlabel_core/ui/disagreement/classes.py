"""The Classes view: which are confused, and the items behind any cell."""

import streamlit as st

from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.charts.disagreement.classes import class_agreement_figure, confusion_figure
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui.disagreement import choices
from mlabel_core.ui.disagreement.items import show_item_gallery, show_item_table
from mlabel_core.ui.widgets import chart, literal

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
        names = [str(name) for name in summary.data.classes]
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
            st.dataframe(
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
