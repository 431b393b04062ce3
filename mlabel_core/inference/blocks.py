"""Arrays over items, cut into blocks that fit the processor's cache and go to threads.

Inside this package they are class-major, shape (classes, items): a softmax is then twice as fast.
"""

import numpy as np

from mlabel_core.arrays import Floats

CELLS_PER_BLOCK = 80_000
MIN_ITEMS_PER_BLOCK = 4_000


def item_blocks(n_items: int, cells_per_item: int) -> list[slice]:
    return _cut(n_items, max(CELLS_PER_BLOCK // cells_per_item, MIN_ITEMS_PER_BLOCK))


def class_blocks(n_classes: int, cells_per_class: int) -> list[slice]:
    """For products with a sparse matrix, where every block of items would return a whole table of its own."""
    return _cut(n_classes, max(CELLS_PER_BLOCK // cells_per_class, 1))


def softmax_in_place(scores: Floats) -> Floats:
    """Turns each column of log weights into probabilities, and returns the logarithm of the column's total."""
    top = scores.max(axis=0)
    scores -= top
    np.exp(scores, out=scores)
    total = scores.sum(axis=0)
    scores /= total
    log_total: Floats = np.log(total) + top
    return log_total


def _cut(length: int, most: int) -> list[slice]:
    """Into equal parts, so that the threads end together."""
    parts = -(-length // most)
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]
