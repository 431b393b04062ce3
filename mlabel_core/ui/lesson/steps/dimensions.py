"""Step 7: the curse of dimensionality, and the way out."""

import streamlit as st

from mlabel_core.teaching.bayes.dimensions import CLIENT_COUNTS, FEATURES, NEW_CLIENTS, ClientTable
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.ui import url
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.pictures import cells_picture

MOST_BINS = 10
MOST_CELLS_DRAWN = 1300

DIMENSIONS = url.number(parts.SCOPE, "dimensions", 4, 1, len(FEATURES))
BINS = url.number(parts.SCOPE, "bins", 5, 2, MOST_BINS)
CLIENTS = url.choice(parts.SCOPE, "clients", CLIENT_COUNTS, 200)


def show() -> None:
    st.markdown(
        "Is a new client a **risk** or **safe**? A bank cuts each feature, such as income, into ranges, or bins. Its "
        "table has a **cell** for every combination of bins, and it looks at the past clients in the new one's cell. "
        "Every feature multiplies the number of cells, and an empty cell has no answer."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        table = ClientTable(
            st.slider("Features, or dimensions (d)", 1, len(FEATURES), **DIMENSIONS.widget()),
            st.slider("Bins for each feature", 2, MOST_BINS, **BINS.widget()),
            st.select_slider("Simulated clients", CLIENT_COUNTS, format_func="{:,}".format, **CLIENTS.widget()),
        )
        st.caption(f"Features: {', '.join(FEATURES[: table.dimensions])}.")
    with picture:
        _cells(table)
        st.markdown(
            "As a rule of thumb, a table needs 20 clients for one feature and 400 for two. This one needs "
            f"**{table.rule_of_thumb:,}**, and has {table.clients:,}. That is the **curse of dimensionality**. Speech "
            "and handwriting have hundreds of features, so recognising them had to wait for very much data."
        )
        _models(table)


def _cells(table: ClientTable) -> None:
    power = " × ".join([str(table.bins)] * table.dimensions)
    cells = f"{power} = {table.cells:,}" if table.dimensions > 1 else power
    parts.answer(f"The table has {cells} cells, and ", f"{percent(table.empty_cells / table.cells)} are empty", ".")
    drawn = max(count for count in range(1, table.dimensions + 1) if table.bins**count <= MOST_CELLS_DRAWN)
    cells_picture(*table.slice(drawn), f"A table of {table.cells:,} cells; {table.empty_cells:,} are empty.")
    slices = table.bins ** (table.dimensions - drawn)
    st.caption("A square is a cell." + (f" This is one of the table's {slices:,} slices." if slices > 1 else ""))


def _models(table: ClientTable) -> None:
    models = (
        ("Table of counts\nassumes nothing", f"{table.cells:,}\nbinsᵈ", table.table_accuracy),
        ("Gaussian\nassumes a bell shape", f"{table.gaussian_numbers}\nd(d + 3)/2", table.gaussian_accuracy),
        ("Naive Bayes\nassumes independence", f"{table.naive_numbers}\nbins × d", table.naive_accuracy),
    )
    parts.numbers(
        ["Model", "Numbers to learn\nfor each class", f"Right\non {NEW_CLIENTS:,} new clients"],
        [(name, size, f"{accuracy:.0%}") for name, size, accuracy in models],
        marked=len(models) - 1,
    )
    st.markdown(
        "The way out is to assume something. **Naive Bayes** takes the features to be independent once you know the "
        "class (*conditional independence*), so it learns one small table for each and multiplies. These simulated "
        "clients meet both assumptions; real ones only come close."
    )
    parts.formula(
        r"P(\text{income}, \text{debt} \mid \text{risk}) = "
        r"{P(\text{income} \mid \text{risk}) \times P(\text{debt} \mid \text{risk})}"
    )
