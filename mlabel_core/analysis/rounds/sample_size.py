"""How many more items need two votes, for alpha to have a given margin or to be shown above a threshold.

Alpha weighs items by their votes. With N votes so far, a standard error e, and n more items of two votes that each
have the variance v, its variance is

    (N² e² + 4 n v) / (N + 2 n)²
"""

import math
from typing import Any

import numpy as np

from mlabel_core.analysis.disagreement.coefficients.chance import alpha_with_influence
from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, ScaledVotes
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.errors import InputError
from mlabel_core.data.tally import Tally
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import roughly

MARGINS, USUAL_MARGIN = (0.15, 0.1, 0.05, 0.03, 0.02), 0.05
# The normal quantiles of a 95% interval, and of four chances in five.
_Z, _Z_POWER = 1.96, 0.84
_DRAWS = 4000


class SampleSize:
    """Plans from a pilot whose `alpha` is known to ± `margin`. They assume that further votes are like the pilot's."""

    def __init__(self, pilot: ScaledVotes, alpha: Coefficient) -> None:
        """Keeps the pilot's votes and its alpha, which must have an interval."""
        self.pilot = pilot
        self.alpha = alpha
        self.margin = ((alpha.high or 0) - (alpha.low or 0)) / 2

    def for_margin(self, margin: float) -> int:
        """Returns how many more items, with two votes each, would make alpha's 95% interval ± `margin`."""
        if not 0 < margin < 1:
            raise InputError(f"The margin is {margin!r}. Give a number between 0 and 1, such as 0.05.")
        if self.margin <= margin:
            return 0
        votes, wanted, v = float(self.pilot.tally.paired.size.sum()), (margin / _Z) ** 2, self._variance_of_an_item
        # The variance above, set equal to the wanted one, is a quadratic in all the votes, N + 2 n.
        constant = (votes * self.margin / _Z) ** 2 - 2 * v * votes
        total = (v + math.sqrt(max(v**2 + wanted * constant, 0))) / wanted
        return max(math.ceil((total - votes) / 2), 1)

    def to_show_above(self, threshold: float) -> int | None:
        """Returns how many more items would lift alpha's interval above `threshold` in four studies of five.

        It is 0 if the interval lies above already, and None if alpha itself, from the votes so far, does not.
        """
        if (self.alpha.low or 0) >= threshold:
            return 0
        lead = (self.alpha.value or 0) - threshold
        return max(self.for_margin(lead * _Z / (_Z + _Z_POWER)), 1) if lead > 0 else None

    def sentences(self, margin: float = USUAL_MARGIN) -> str:
        """Returns sentences on how many more items would give alpha this margin, or show it above 0.667 or 0.8."""
        now = f"Alpha is known to ± {self.margin:.2f}" if self.margin >= 0.005 else "Alpha is known to within 0.01"
        more = self.for_margin(margin)
        parts = [f"{now}. For ± {margin:g}, have about {roughly(more)} more items coded twice." if more else f"{now}."]
        for threshold in (TENTATIVE, RELIABLE):
            if needed := self.to_show_above(threshold):
                parts.append(f"If it stays as it is, about {roughly(needed)} more should show it above {threshold}.")
        return " ".join(parts)

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary with the number of further items needed for each usual margin and threshold."""
        return {
            "for_margin": {f"{margin:g}": self.for_margin(margin) for margin in MARGINS},
            "to_show_above": {f"{threshold:g}": self.to_show_above(threshold) for threshold in (TENTATIVE, RELIABLE)},
        }

    @cached_property
    def _variance_of_an_item(self) -> float:
        """Returns the variance that one more item with two votes adds to alpha, from pairs drawn from the votes so far.

        About one pair of unrelated votes is mixed in for as many pairs as there are items so far, so that votes without
        a disagreement still give some variance.
        """
        counts, rng = self.pilot.tally.paired.counts, np.random.default_rng(0)
        ends, size = np.cumsum(counts.data), self.pilot.tally.paired.size
        item = np.arange(_DRAWS) * len(size) // _DRAWS
        first = np.floor(rng.random(_DRAWS) * size[item])
        second = (first + 1 + np.floor(rng.random(_DRAWS) * (size[item] - 1))) % size[item]
        places = (np.cumsum(size) - size)[item] + np.array([first, second])
        unrelated = rng.random(_DRAWS) < 1 / (len(size) + 1)
        places[1, unrelated] = rng.random(unrelated.sum()) * ends[-1]
        chosen = counts.indices[np.searchsorted(ends, places.ravel(), side="right").clip(max=len(ends) - 1)]
        pairs = Tally.of(np.tile(np.arange(_DRAWS), 2), chosen, None, (_DRAWS, counts.shape[1]))
        influence = alpha_with_influence(pairs, self.pilot.scale)[1]
        return float(np.nanvar(influence)) if np.isfinite(influence).any() else 1.0
