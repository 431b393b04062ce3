"""One item's picture, and a gallery of many. Only those on screen are decoded."""

import math
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from mlabel_core.charts.gallery import tiles
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.picture import thumbnail
from mlabel_core.support.arrays import Ints
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import literal, rendered

_TEMPLATE = "pictures/picture.html"
_STYLE = Path(__file__).with_name("style.css")
# Twice the size on the page, for dense screens.
_LARGE_SIDE = 1200
_TILE_WIDTH = 112


def large_picture(data: Dataset, item: int) -> None:
    """Shows an item's picture large, if the data has pictures."""
    if not data.pictures:
        return
    picture = data.pictures.get(data.items[item])
    shown = remembered("large-picture", picture, lambda: thumbnail(picture, _LARGE_SIDE))
    st.html(_STYLE)
    st.html(rendered(_TEMPLATE, shown=shown, kind="large", item=data.items[item], caption=""))


def gallery(data: Dataset, items: Ints, name: str, on_pick: Callable[[int], None], *, size: int) -> None:
    """Shows these items' pictures and votes, `size` to a page. A click calls `on_pick` with the item's position."""
    st.html(_STYLE)
    row, pages = st.container(horizontal=True, gap="small"), math.ceil(len(items) / size)
    # Other items start at their first page.
    page = st.pagination(pages, key=f"gallery-{name}-{zlib.crc32(items.tobytes())}") if pages > 1 else 1
    items = items[(page - 1) * size : page * size]
    for place, tile in enumerate(remembered("gallery", (data, items.tolist()), lambda: tiles(data, items))):
        with row.container(width=_TILE_WIDTH, gap=None, key=f"tile-{name}-{place}"):
            st.html(rendered(_TEMPLATE, shown=tile.shown, kind="tile", item=tile.name, caption=tile.votes))
            pick = partial(on_pick, tile.position)
            st.button(literal(tile.name), key=f"pick-{name}-{place}", type="tertiary", on_click=pick)
