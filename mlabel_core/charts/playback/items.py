"""Which items are plotted, which one is followed, and what was said about it."""

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import tallied, told_apart

# At most this share of a sample goes to overturned items, so that the others still show what the data looks like.
OVERTURNED_SHARE = 0.6
_POOL = 2_000


def plotted_items(overturned: Bools, most: int) -> Ints:
    """Returns the positions of every item or of a seeded sample, in which overturned items come first in line."""
    shuffled = np.random.default_rng(0).permutation(len(overturned))
    marked, others = shuffled[overturned[shuffled]], shuffled[~overturned[shuffled]]
    marked = marked[: max(round(most * OVERTURNED_SHARE), most - len(others))]
    return np.sort(np.concatenate([marked, others[: most - len(marked)]]))


def telling_item(result: Result) -> int:
    """Returns the position of the item most worth following: an overturned one that gains ground slowly, if any."""
    items, labels = np.arange(len(result.data.items)), result.label_positions
    start, first, last = (
        result.history[at].posterior[items, labels] for at in (0, min(1, len(result.history) - 1), -1)
    )
    interest = (last - start) + (last - first)
    contested = (result.data.counts > 0).sum(axis=1) > 1
    return int(np.argmax(interest + 5 * contested + 10 * result.overturned))


def find_item(data: Dataset, name: str) -> int | None:
    """Returns the position of the item whose id reads as `name`, in another letter case if need be, or None."""
    ids = data.items.astype(str)
    matches = np.flatnonzero(ids == name)
    if not len(matches):
        matches = np.flatnonzero(ids.str.casefold() == name.strip().casefold())
    return int(matches[0]) if len(matches) else None


def class_names(data: Dataset, length: int) -> list[str]:
    """Returns the classes' names, cut to about `length` and never alike."""
    return kept_with(data, f"class names of {length}", lambda: told_apart(data.classes, length))


def item_names(data: Dataset, items: Ints, length: int) -> list[str]:
    """Returns these items' ids, cut to about `length`, and never alike."""
    return told_apart(data.items[items], length)


def tally(data: Dataset, item: int, *, most: int = 4) -> str:
    """Returns the item's counts in words, the most voted class first."""
    counts = data.counts[item]
    voted = [position for position in np.argsort(-counts, kind="stable")[: most + 1] if counts[position] > 0]
    return tallied([(class_names(data, 20)[at], counts[at]) for at in voted], most=most) or "none"


def varied_items(data: Dataset, first: int, *, most: int = 5) -> list[int]:
    """Returns the position `first`, then those of items whose votes split in other ways, from unanimous to divided."""
    pool = np.r_[first, np.arange(min(len(data.items), _POOL))]
    _, at = np.unique(-np.sort(-data.counts[pool], axis=1)[:, :4], axis=0, return_index=True)
    others = pool[at[at > 0]]
    others = others[np.argsort(-data.counts[others].max(axis=1) / np.maximum(data.counts[others].sum(axis=1), 1e-9))]
    spread = np.unique(np.linspace(0, len(others) - 1, min(most - 1, len(others))).round().astype(int))
    return [first, *others[spread].tolist()]


def ballots(data: Dataset, item: int) -> list[tuple[str | None, int, float]]:
    """Returns an item's votes as (assessor, choice, weight)."""
    votes = data.votes.where(data.votes.item == item)
    names = (
        [None] * len(votes)
        if data.assessors is None or votes.assessor is None
        else data.assessors[votes.assessor].astype(str)
    )
    return list(zip(names, votes.choice.tolist(), votes.weight.tolist(), strict=True))
