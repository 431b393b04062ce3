"""Large arrays, cut into blocks that fit the processor's cache and go to threads."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from mlabel_core.support.arrays import Floats
from mlabel_core.support.threads import in_threads

R = TypeVar("R")

CELLS_PER_BLOCK = 250_000
MIN_ITEMS_PER_BLOCK = 4_000
FEW_CLASSES = 30


def by_column(n_rows: int, n_columns: int, dtype: Any = float) -> Floats:
    """Returns an uninitialised array of this shape, stored by column if it has few, for a far faster softmax."""
    return np.empty((n_rows, n_columns), dtype, order="F" if n_columns <= FEW_CLASSES else "C")


def item_blocks(n_items: int, cells_per_item: int, least_items: int = 0) -> list[slice]:
    """Returns a list of slices that cut the items into blocks, which are equal so that the threads end together."""
    n_blocks = -(-n_items // max(CELLS_PER_BLOCK // cells_per_item, MIN_ITEMS_PER_BLOCK, least_items))
    return [slice(n_items * block // n_blocks, n_items * (block + 1) // n_blocks) for block in range(n_blocks)]


def blockwise(work: Callable[..., R]) -> Callable[..., list[R]]:
    """Returns a function that runs `work` on each block of its arrays' rows, and lists the results."""

    @wraps(work)
    def on_blocks(*arrays: Any) -> list[R]:
        """Returns a list with the result of `work` on each block of the arrays' rows."""
        return in_threads(lambda items: work(*(array[items] for array in arrays)), item_blocks(*arrays[0].shape))

    return on_blocks


class BlockedMatrix:
    """A sparse matrix with a row an item, for products with tables that have a column a class."""

    def __init__(self, matrix: sparse.csr_array, n_classes: int) -> None:
        self._n_items = matrix.shape[0]
        # Each block returns a whole table of sums, so it holds at least as many items as that has rows.
        cuts = item_blocks(self._n_items, n_classes, least_items=matrix.shape[1])
        self._blocks = list(zip(cuts, in_threads(matrix.__getitem__, cuts), strict=True))
        self._transposed = [(items, block.T) for items, block in self._blocks]

    def times(self, table: Floats) -> Floats:
        """Returns the product `matrix @ table`, with a row for each item."""
        product = by_column(self._n_items, table.shape[1])
        in_threads(lambda block: np.copyto(product[block[0]], block[1] @ table), self._blocks)
        return product

    def sums(self, shares: Floats) -> Floats:
        """Returns the product `matrix.T @ shares`: the items' shares, summed for each column of the matrix."""
        parts = in_threads(lambda block: block[1] @ _by_row(shares[block[0]]), self._transposed)
        total: Floats = np.sum(parts, axis=0)
        return total


def softmax_in_place(scores: Floats) -> Floats:
    """Turns each row of log weights into probabilities, in place, and returns the logarithm of each row's total."""
    # Any shift near the top avoids overflow. The top itself would scatter zeros, on which exp takes a slow branch.
    shift = scores.max(axis=1, keepdims=True) + 1
    scores -= shift
    np.exp(scores, out=scores)
    total = scores.sum(axis=1, keepdims=True)
    scores /= total
    log_total: Floats = (np.log(total) + shift)[:, 0]
    return log_total


def softmax(scores: Floats) -> Floats:
    """Returns the probabilities that each row of log weights stands for, written over the array that is given."""
    softmax_in_place(scores)
    return scores


def _by_row(array: Floats) -> Floats:
    """Returns the array with each row together in memory, as scipy wants. Stacking is quicker than scipy's own copy."""
    return array if array.flags.c_contiguous else np.column_stack(list(array.T))
