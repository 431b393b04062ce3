"""L-BFGS for a convex function whose linear term changes between calls, as an M-step's does."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlabel_core.support.arrays import Floats

MEMORY, MOST_REMEMBERED = 12, 1_000_000
MOST_STEPS = 400
MOST_HALVINGS = 30
SUFFICIENT_FALL = 1e-4


@dataclass(frozen=True)
class Point:
    """The curved part of the function at `weights`: its value, its gradient, and the probabilities behind them."""

    weights: Floats
    value: float
    gradient: Floats
    probabilities: Floats


class Minimiser(ABC):
    """Minimises curved(w) − target·w for one target after another.

    The curvature does not depend on the target, so the last point and all that was learned about the curvature carry
    over, and a small change of target takes one or two evaluations. scipy's L-BFGS would start afresh each time.

    A subclass supplies the function, and calls `_start_at` before `minimise`.
    """

    @abstractmethod
    def _curved(self, weights: Floats) -> Point:
        """Returns the curved part of the function at these weights."""

    @abstractmethod
    def _inverse_curvature(self, point: Point) -> Callable[[Floats], Floats]:
        """Returns a function that multiplies by an approximate inverse Hessian at this point."""

    def _start_at(self, weights: Floats) -> None:
        """Sets the current point to these weights, with no memory of earlier steps."""
        self._point = self._curved(weights)
        self._pairs = deque[tuple[Floats, Floats, float]](maxlen=min(MEMORY, 3 + MOST_REMEMBERED // weights.size))
        self._refresh()

    def minimise(self, target: Floats, enough: Callable[[float], float]) -> Point:
        """Returns the first point whose Newton decrement is at most `enough(the first decrement)`."""
        goal = None
        for _ in range(MOST_STEPS):
            slope = self._point.gradient - target
            direction = -self._solve(slope)
            decrement = -float(np.vdot(slope, direction))
            goal = enough(decrement) if goal is None else goal
            if decrement <= goal or not self._step(target, direction, decrement):
                break
        return self._point

    def _refresh(self) -> None:
        """Recomputes the preconditioner at the current point, and forgets the earlier steps."""
        self._precondition = self._inverse_curvature(self._point)
        self._anchor = self._point.weights
        self._scale = 1.0
        self._pairs.clear()

    def _step(self, target: Floats, direction: Floats, decrement: float) -> bool:
        """Moves along the direction by a backtracking line search, and returns whether it could."""
        before, length = self._point, 1.0
        for _ in range(MOST_HALVINGS):
            move = length * direction
            after = self._curved(before.weights + move)
            fall = before.value - after.value + float(np.vdot(target, move))
            gradient_change = after.gradient - before.gradient
            curvature = float(np.vdot(move, gradient_change))
            # A fall lost in the value's rounding still shows in the gradients, by the trapezium rule.
            if abs(fall) < 8 * np.finfo(after.probabilities.dtype).eps * (abs(before.value) + abs(after.value)):
                fall = length * decrement - curvature / 2
            if fall >= SUFFICIENT_FALL * length * decrement:
                break
            length /= 2
        else:
            return False

        self._point = after
        if np.linalg.norm(after.weights - self._anchor) > 0.3 * np.linalg.norm(after.weights):
            self._refresh()
        elif curvature > 0:
            self._pairs.append((move, gradient_change, curvature))
            self._scale = curvature / float(np.vdot(gradient_change, self._precondition(gradient_change)))
        return curvature > 0

    def _solve(self, slope: Floats) -> Floats:
        """Returns the slope times the inverse Hessian, by the two-loop recursion."""
        vector, shares = slope.copy(), []
        for move, gradient_change, curvature in reversed(self._pairs):
            shares.append(np.vdot(move, vector) / curvature)
            vector -= shares[-1] * gradient_change
        vector = self._scale * self._precondition(vector)
        for (move, gradient_change, curvature), share in zip(self._pairs, reversed(shares), strict=True):
            vector += (share - np.vdot(gradient_change, vector) / curvature) * move
        return vector
