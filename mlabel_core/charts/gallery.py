"""Items as thumbnails with their votes, for a page or the report to draw."""

from dataclasses import dataclass
from functools import partial

from mlabel_core.analysis.outcome.items import tally
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.picture import Thumbnail, thumbnail
from mlabel_core.support.arrays import Ints
from mlabel_core.support.threads import in_threads
from mlabel_core.support.wording import told_apart

# Twice a tile's size on the page, for dense screens.
_SIDE = 256


@dataclass(frozen=True)
class Tile:
    """One item in a gallery: its position in the data, its short name, its counts in words and its picture."""

    position: int
    name: str
    votes: str
    shown: Thumbnail


def tiles(data: Dataset, items: Ints) -> list[Tile]:
    """Returns a list with a Tile for each of these items, holding its thumbnail, short name and counts."""
    ids = data.items[items]
    drawn = in_threads(partial(thumbnail, side=_SIDE), [data.pictures.get(item) for item in ids])
    return [
        Tile(item, name, tally(data, item).replace(" ×", "\xa0×"), shown)
        for item, name, shown in zip(items.tolist(), told_apart(ids, 16), drawn, strict=True)
    ]
