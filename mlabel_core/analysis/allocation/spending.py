"""One round's votes, each spent where it is worth the most."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.allocation.gain import Beliefs
from mlabel_core.support.arrays import Floats, Ints

# A vote with less than a chance in a million of putting a label right is not asked for.
LEAST_WORTH = 1e-6


@dataclass(frozen=True, eq=False)
class Round:
    """Arrays of shape (votes,), the worthiest first. `earlier` counts the round's earlier votes on the same item."""

    item: Ints
    earlier: Ints
    worth: Floats

    def per_item(self, n_items: int) -> Ints:
        return np.bincount(self.item, minlength=n_items)


def spend(beliefs: Beliefs, budget: int, room: Ints, learning: Floats | None = None) -> Round:
    """`room` is the most that each item may get, and `learning` what its first vote adds by checking the assessors.

    An item's kth vote counts for 1/k of its gain, since it could wait a round and might then not be needed. Of items
    that are worth the same, the first are taken.
    """
    bought = Round(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    items, ceiling, earlier = np.flatnonzero(room > 0), np.full(len(room), np.inf), 0
    while len(items):
        worth = np.minimum(beliefs[items].knowledge_gradient(earlier, room[items]) / (earlier + 1), ceiling[items])
        ceiling[items] = worth
        if learning is not None and not earlier:
            worth = worth + learning[items]
        item, worth = np.append(bought.item, items), np.append(bought.worth, worth)
        best = np.argsort(-worth, kind="stable")[: min(budget, np.count_nonzero(worth >= LEAST_WORTH))]
        bought = Round(item[best], np.append(bought.earlier, np.full(len(items), earlier))[best], worth[best])
        items, earlier = bought.item[bought.earlier == earlier], earlier + 1
        items = items[room[items] > earlier]
    return bought
