"""The iterations that a fit keeps for playing back, within a memory budget."""

from collections.abc import Sequence

import numpy as np

from mlabel_core.inference.em import Iteration

HISTORY_BYTES = 128 * 2**20
# Enough for a notebook to play a fit of some thousands of items.
LIBRARY_HISTORY_BYTES = 16 * 2**20


class History:
    """Keeps every iteration's summary, the first and last iterations, and as many between as the budget allows."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self.kept: list[Iteration] = []
        self.objective: list[float] = []
        self.changes: list[float] = []

    def add(self, iteration: Iteration) -> None:
        """Keeps the iteration, and drops an earlier one if the budget is spent."""
        self.kept.append(iteration)
        if iteration.objective is not None and iteration.change is not None:
            self.objective.append(iteration.objective)
            self.changes.append(iteration.change)
        if len(self.kept) > max(self._budget // (3 * iteration.posterior.nbytes), 2):
            del self.kept[least_telling([kept.number for kept in self.kept])]


def least_telling(numbers: Sequence[int]) -> int:
    """Returns the position of the iteration to drop, so that the rest spread evenly over log time."""
    times = np.log1p(numbers)
    return 1 + int(np.argmin(times[2:] - times[:-2]))
