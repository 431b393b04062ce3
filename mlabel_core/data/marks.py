"""Spans and boxes, as one kind of thing: a class and an extent in one or two dimensions."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from mlabel_core.data.dataset import Dataset

Kind = Literal["text", "time", "box"]

SPAN = ["start", "end"]
BOX = ["x", "y", "width", "height"]
# The field that carries an item's id through formats whose own ids are numbers.
OWN_ID = "mlabel_item"
PAIRS_PER_BLOCK, MOST_PAIRS = 100_000, 50_000_000
# Two marks have the same extent from this IoU up. Nobody can repeat a box or a stretch of time exactly.
SAME_IOU = {"text": 1.0, "time": 0.5, "box": 0.5}
# Two marks may be of the same thing from this IoU up. Boxes of neighbouring things often touch.
OVERLAP_IOU = {"text": 0.0, "time": 0.25, "box": 0.25}


@dataclass(frozen=True, eq=False)
class Marks:
    """One entry for each mark, as positions in the dataset's `items`, `assessors` and `classes`.

    A Dataset that has marks has no votes, so no figure about votes can be computed from it by mistake.

    Attributes:
        kind: spans of "text", counted in Unicode code points; stretches of "time"; or a "box" on a picture.
        extent: shape (marks, 2), the start and the excluded end, or (marks, 4), the left, top, right and bottom.
        seen: shape (pairs, 2), each item with each assessor who saw it, whether or not they marked anything. Sorted.
        texts: each item's text exactly as it was marked, "" where it is unknown. Empty unless the kind is "text".
        sizes: shape (items, 2), each picture's width and height, NaN where unknown. None unless the kind is "box".
        gold: the known true marks, as those of one assessor at position 0. Its `seen` lists the items that it covers.
    """

    kind: Kind
    item: Ints
    assessor: Ints
    label: Ints
    extent: Floats
    seen: Ints
    texts: tuple[str, ...] = ()
    sizes: Floats | None = None
    gold: "Marks | None" = None

    def __len__(self) -> int:
        """Returns the number of marks."""
        return len(self.item)

    @property
    def noun(self) -> str:
        """Returns the word for one of these marks: "box" or "span"."""
        return "box" if self.kind == "box" else "span"

    @property
    def plural(self) -> str:
        """Returns the word for several of these marks: "boxes" or "spans"."""
        return "boxes" if self.kind == "box" else "spans"

    def where(self, keep: Bools | Ints) -> "Marks":
        """Returns new `Marks` with only those that a mask or an array of positions picks. Who saw which item stays."""
        return replace(
            self, item=self.item[keep], assessor=self.assessor[keep], label=self.label[keep], extent=self.extent[keep]
        )

    def of_assessors(self, stays: Bools) -> "Marks":
        """Returns new `Marks` by only the assessors for whom `stays` is true, with those assessors numbered afresh."""
        position = np.cumsum(stays) - 1
        kept, seen = self.where(stays[self.assessor]), self.seen[stays[self.seen[:, 1]]]
        return replace(kept, assessor=position[kept.assessor], seen=np.c_[seen[:, 0], position[seen[:, 1]]])

    def to_frame(self, data: "Dataset") -> pd.DataFrame:
        """Returns a table with a row for each mark, in the user's names: its item, extent and label."""
        if self.kind == "box":
            numbers = np.c_[self.extent[:, :2], (self.extent[:, 2:] - self.extent[:, :2]).round(6)]
        else:
            numbers = self.extent.astype(int if self.kind == "text" else float)
        extent = dict(zip(BOX if self.kind == "box" else SPAN, numbers.T, strict=True))
        return pd.DataFrame({"item": data.items[self.item], **extent, "label": data.classes[self.label]})


def marks_of(data: "Dataset") -> Marks:
    """Returns the `Marks`, which hold all the spans or boxes, of a Dataset that is known to have them."""
    assert data.marks is not None
    return data.marks


def refuse_marks(data: "Dataset", analysis: str) -> None:
    """Raises an InputError if the data holds marks, for which this analysis of whole items' votes makes no sense."""
    if data.marks is not None:
        raise InputError(
            f"{analysis} makes no sense for {data.marks.plural}: it needs a class for each whole item. "
            f"mlabel can measure the agreement on {data.marks.plural}, merge them and review them."
        )


def area(extent: Floats) -> Floats:
    """Returns each span's length or each box's area, which is 0 where an end lies before its start."""
    low, high = np.split(extent, 2, axis=-1)
    product: Floats = (high - low).clip(0).prod(axis=-1)
    return product


def iou(first: Floats, second: Floats) -> Floats:
    """Returns an array of the intersection over union of spans or boxes, from two arrays of their coordinates that
    broadcast against each other.
    """
    half = first.shape[-1] // 2
    low, high = np.maximum(first[..., :half], second[..., :half]), np.minimum(first[..., half:], second[..., half:])
    shared = (high - low).clip(0).prod(axis=-1)
    ratio: Floats = shared / np.maximum(area(first) + area(second) - shared, 1e-300)
    return ratio


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Returns every position in these ranges, as two arrays: which range the position is in, and the position."""
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (starts - np.cumsum(lengths) + lengths)[which]


def overlapping(item: Ints, extent: Floats) -> tuple[Ints, Ints, Floats]:
    """Returns three arrays with an entry for each pair of extents that overlap in one item: two positions and the IoU.

    A sweep from left to right compares only extents that overlap along the first axis, a block at a time.
    """
    # Complex numbers sort by their real part and then their imaginary part: by item, and then by start.
    starts, ends = item + 1j * extent[:, 0], item + 1j * extent[:, extent.shape[1] // 2]
    order = np.argsort(starts, kind="stable")
    after = np.arange(1, len(order) + 1)
    lengths = (np.searchsorted(starts[order], ends[order]) - after).clip(0)
    if lengths.sum() > MOST_PAIRS:
        raise InputError(f"More than {MOST_PAIRS:,} pairs of marks lie side by side. Use fewer items or assessors.")
    found = []
    for block in np.array_split(after - 1, 1 + lengths.sum() // PAIRS_PER_BLOCK):
        which, other = ranges(after[block], lengths[block])
        first, second = order[block[which]], order[other]
        overlap = iou(extent[first], extent[second])
        found.append((first[overlap > 0], second[overlap > 0], overlap[overlap > 0]))
    first, second, overlap = map(np.concatenate, zip(*found, strict=True))
    return first, second, overlap
