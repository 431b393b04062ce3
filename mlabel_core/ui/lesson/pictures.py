"""Pictures of counts, in HTML: they redraw faster than a plot, and their text reflows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from mlabel_core.charts.theme import PALETTE, translucent
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted
from mlabel_core.teaching.bayes.medical import Crowd
from mlabel_core.teaching.bayes.table import BayesTable
from mlabel_core.ui.templating import rendered

BLUE, ORANGE = PALETTE[:2]
MOST_DRAWN_LARGE = 250


def area_picture(
    table: BayesTable, *, headings: Sequence[str], seen: Sequence[str], unseen: Sequence[str], description: str
) -> None:
    """A column for each of two hypotheses, as wide as its prior and shaded as high as its likelihood."""
    columns = [
        (prior, [(1 - likelihood, translucent(colour, 0.13), "inherit", above), (likelihood, colour, ink, below)])
        for prior, likelihood, colour, ink, above, below in zip(
            table.prior, table.likelihood, (BLUE, ORANGE), ("#fff", "#000"), unseen, seen, strict=True
        )
    ]
    _draw("area", description, headings=headings, columns=columns)


def people_picture(crowd: Crowd, positive: bool) -> None:
    """Everyone, sorted by result. Those with the other result fade, since they no longer matter."""
    blocks = []
    for result in (True, False):
        ill, healthy = crowd.with_result(result)
        title = f"{'Positive' if result else 'Negative'}: {counted(ill + healthy, 'person', 'people')}"
        look = "faded" if result != positive else "large" if ill + healthy <= MOST_DRAWN_LARGE else ""
        blocks.append((title, ill, healthy, look))
    _draw("people", " ".join(f"{title}, of whom {ill:,} ill." for title, ill, *_ in blocks), blocks=blocks)


def tree_picture(crowd: Crowd, positive: bool) -> None:
    """The crowd split by health and then by result."""
    description = (
        f"Of {crowd.size:,} people, {crowd.ill:,} are ill and {crowd.ill_positive:,} of those test positive; "
        f"{crowd.healthy:,} are healthy and {crowd.healthy_positive:,} of those test positive."
    )
    _draw("tree", description, crowd=crowd, positive=positive)


def cells_picture(risky: Ints, safe: Ints, description: str) -> None:
    """A table's cells, each marked with the class of most of its clients. Both arrays have shape (rows, columns)."""
    marks = np.select([risky > safe, safe > risky, risky > 0], ["diamond", "dot", "ring"], "")
    rows, columns = risky.shape
    _draw("cells", description, marks=marks.ravel().tolist(), columns=columns, width=columns * min(56, 360 / rows))


def _draw(name: str, description: str, **values: Any) -> None:
    st.html(rendered(f"lesson/templates/{name}.html", description=description, diamond=ORANGE, dot=BLUE, **values))
