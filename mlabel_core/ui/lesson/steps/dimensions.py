"""Step 7: the curse of dimensionality, and the way out."""

import streamlit as st

from mlabel_core.teaching.bayes.dimensions import CLIENT_COUNTS, FEATURES, NEW_CLIENTS, ClientTable
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.ui.lesson import parts

MOST_CELLS_DRAWN = 1300
MODELS = {
    "Table of counts\nassumes nothing": "binsᵈ",
    "Gaussian\nassumes a bell shape": "d(d + 3)/2",
    "Naive Bayes\nassumes independence": "bins × d",
}


def show() -> None:
    """Shows step 7, on why a table of counts fails as features are added."""
    st.markdown(
        "Is a new client a **risk** or **safe**? A bank cuts each feature, such as income, into ranges, or bins. Its "
        "table has a **cell** for every combination of bins, and it looks at the past clients in the new one's cell. "
        "Every feature multiplies the number of cells, and an empty cell has no answer."
    )
    controls, picture = parts.controls_and_picture()
    with controls:
        table = ClientTable(
            parts.slider("Features, or dimensions (d)", "dimensions", 4, 1, len(FEATURES)),
            parts.slider("Bins for each feature", "bins", 5, 2, 10),
            parts.stops_slider("Simulated clients", "clients", 200, CLIENT_COUNTS),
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
    """Says how many of the table's cells are empty, and draws the table or one slice of it."""
    power = " × ".join([str(table.bins)] * table.dimensions)
    cells = f"{power} = {table.cells:,}" if table.dimensions > 1 else power
    parts.answer(f"The table has {cells} cells, and ", f"{percent(table.empty_cells / table.cells)} are empty", ".")
    drawn = max(count for count in range(1, table.dimensions + 1) if table.bins**count <= MOST_CELLS_DRAWN)
    parts.cells_picture(*table.slice(drawn), f"A table of {table.cells:,} cells; {table.empty_cells:,} are empty.")
    slices = table.bins ** (table.dimensions - drawn)
    st.caption("A square is a cell." + (f" This is one of the table's {slices:,} slices." if slices > 1 else ""))


def _models(table: ClientTable) -> None:
    """Shows the size and accuracy of the table, a Gaussian and naive Bayes, and why the last two do better."""
    models = zip(MODELS.items(), table.models(), strict=True)
    rows = [(name, f"{size:,}\n{formula}", f"{accuracy:.0%}") for (name, formula), (size, accuracy) in models]
    headings = ["Model", "Numbers to learn\nfor each class", f"Right\non {NEW_CLIENTS:,} new clients"]
    parts.numbers(headings, rows, marked=len(rows) - 1)
    st.markdown(
        "The way out is to assume something. **Naive Bayes** takes the features to be independent once you know the "
        "class (*conditional independence*), so it learns one small table for each and multiplies. These simulated "
        "clients meet both assumptions; real ones only come close."
    )
    parts.formula(
        r"P(\text{income}, \text{debt} \mid \text{risk}) = "
        r"{P(\text{income} \mid \text{risk}) \times P(\text{debt} \mid \text{risk})}"
    )
