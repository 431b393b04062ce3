"""A coefficient with its interval.

Each standard error is that of a mean over items of the item's first-order influence on the coefficient, as in Gwet's
irrCAC. It treats the items as a sample and the assessors as fixed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from mlabel_core.support.arrays import Floats

NO_PAIRS = "No item has two votes, so agreement cannot be measured."
ONE_CLASS = "Every vote compared names the same class, so chance alone would give perfect agreement."
NO_SHARED_ITEMS = "The two never voted on the same item."


@dataclass(frozen=True)
class Coefficient:
    """A value with its 95% interval and standard error, or the reason why there is none. One item gives no interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    error: float | None = None
    reason: str | None = None

    def spelled(self, *, percent: bool = False, interval: str = "") -> str:
        """'0.52 (0.48 to 0.56)'."""
        if self.value is None:
            return "undefined"
        spell = ("{:z.1%}" if percent else "{:z.2f}").format
        return spell(self.value) + ("" if self.low is None else f" ({interval}{spell(self.low)} to {spell(self.high)})")

    def to_json(self) -> dict[str, float | str | None]:
        numbers = {"value": self.value, "low": self.low, "high": self.high, "error": self.error}
        return {**numbers, **({"reason": self.reason} if self.reason else {})}


def estimate(value: float, influence: Floats, *, floor: float = -1) -> Coefficient:
    """`influence` has shape (items,)."""
    # Rounding takes off the float dust that would show an exact 0 as -0.00 or an exact 1 as 0.9999999999999999.
    value, n = round(float(value), 14) + 0.0, len(influence)
    if n < 2:
        return Coefficient(value)
    error = round(float(np.sqrt(np.square(influence).sum() / (n * (n - 1)))), 14)
    reach = float(stdtrit(n - 1, 0.975)) * error
    return Coefficient(value, max(value - reach, min(floor, value)), min(value + reach, 1.0), error)
