"""A pair on show in Review, with its two options side by side."""

import streamlit as st

from mlabel_core.data.comparisons import OUTCOMES, TEXTS
from mlabel_core.data.dataset import Dataset
from mlabel_core.support.wording import shortened

_MOST_CHARACTERS = 20_000


def comparison_card(data: Dataset, item: int) -> None:
    """Shows the prompt, and each option's name and text under the class that chooses it."""
    cells = data.content.iloc[item]
    if prompt := cells.get("prompt"):
        st.text(f"Prompt: {shortened(prompt, _MOST_CHARACTERS)}")
    for column, outcome, text in zip(st.columns(2, gap="xsmall"), OUTCOMES, TEXTS, strict=False):
        with column.container(border=True, gap="xxsmall", height=260 if text in cells else "stretch"):
            st.caption(outcome)
            st.text(shortened(f"{cells[outcome]}\n\n{cells.get(text, '')}".strip(), _MOST_CHARACTERS))
