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


def area_picture(table: BayesTable, headings: Sequence[str], *labels: Sequence[str], is_given: bool = False) -> None:
    """Draws all days, with a column for rain and for dry that is as wide as its prior and as cloudy as its likelihood.

    `labels` are those of the two cloudy parts, then of the two clear ones. If cloud `is_given`, the clear days fade and
    the cloudy ones grow to fill the picture.
    """
    paints = [(colour, translucent(colour, 0.13), ink) for colour, ink in ((BLUE, "#fff"), (ORANGE, "#000"))]
    columns = zip(table.prior, table.likelihood, table.posterior or table.prior, paints, *labels, strict=True)
    which = "Only the cloudy days" if is_given else "All days, with the cloudy ones shaded"
    _draw("area", f"{which}. {'. '.join(headings)}.", headings=headings, columns=columns, is_given=is_given)


def people_picture(crowd: Crowd, positive: bool) -> None:
    """Draws everyone, sorted by result. Those with the other result fade, since they no longer matter."""
    blocks = []
    for result in (True, False):
        ill, healthy = crowd.with_result(result)
        title = f"{'Positive' if result else 'Negative'}: {counted(ill + healthy, 'person', 'people')}"
        look = "faded" if result != positive else "large" if ill + healthy <= MOST_DRAWN_LARGE else ""
        blocks.append((title, ill, healthy, look))
    _draw("people", " ".join(f"{title}, of whom {ill:,} ill." for title, ill, *_ in blocks), blocks=blocks)


def tree_picture(crowd: Crowd, positive: bool) -> None:
    """Draws the crowd split by health and then by result."""
    _draw("tree", "", crowd=crowd, positive=positive)


def cells_picture(risky: Ints, safe: Ints, description: str) -> None:
    """Draws each cell of a table with the class of most of its clients. Both arrays have shape (rows, columns)."""
    marks = np.select([risky > safe, safe > risky, risky > 0], ["diamond", "dot", "ring"], "")
    rows, columns = risky.shape
    _draw("cells", description, marks=marks.ravel().tolist(), columns=columns, width=columns * min(56, 360 / rows))


def _draw(name: str, description: str, **values: Any) -> None:
    st.html(rendered(f"lesson/templates/{name}.html", description=description, diamond=ORANGE, dot=BLUE, **values))
