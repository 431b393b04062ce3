"""Agreement coefficients and their standard errors.

Each error is that of a mean over items of the item's first-order influence on the coefficient, as in Gwet's irrCAC. It
treats the items as a sample and the assessors as fixed.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from mlabel_core.arrays import Floats
from mlabel_core.disagreement.scales import Scale
from mlabel_core.disagreement.tally import Tally, ratio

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


def percent_agreement(tally: Tally) -> Coefficient:
    """The mean over items of the share of pairs of votes that agree."""
    shares = tally.paired.pair_agreement
    if not len(shares):
        return Coefficient(reason=NO_PAIRS)
    return _estimate(shares.mean(), shares - shares.mean(), floor=0)


def fleiss_kappa(tally: Tally) -> Coefficient:
    if reason := _undefined(tally, np.count_nonzero(tally.class_totals)):
        return Coefficient(reason=reason)
    return _beyond_chance(tally, tally.mean_shares)


def gwet_ac1(tally: Tally, n_classes: int) -> Coefficient:
    if reason := _undefined(tally, n_classes):
        return Coefficient(reason=reason)
    return _beyond_chance(tally, (1 - tally.mean_shares) / (n_classes - 1))


def cross_agreement(first: Tally, second: Tally) -> Coefficient:
    """How often a vote from one side matches a vote from the other on the same item."""
    _, _, agrees = _side_by_side(first, second)
    if not len(agrees):
        return Coefficient(reason=NO_SHARED_ITEMS)
    return _estimate(agrees.mean(), agrees - agrees.mean(), floor=0)


def cohen_kappa(first: Tally, second: Tally) -> Coefficient:
    """From each side's own votes on the same list of items."""
    one, other, agrees = _side_by_side(first, second)
    if not len(agrees):
        return Coefficient(reason=NO_SHARED_ITEMS)
    if np.count_nonzero(one.class_totals + other.class_totals) < 2:
        return Coefficient(reason=ONE_CLASS)
    by_chance = (one.total(other.class_totals) + other.total(one.class_totals)) / (2 * len(agrees))
    chance = by_chance.mean()
    value = (agrees.mean() - chance) / (1 - chance)
    return _estimate(value, (agrees - agrees.mean() - 2 * (1 - value) * (by_chance - chance)) / (1 - chance))


def krippendorff_alpha(tally: Tally, scale: Scale) -> Coefficient:
    """One less the mean distance between two votes on an item, over that between any two votes."""
    tally = _on_scale(tally, scale).paired
    if reason := _undefined(tally, len(np.unique(scale.values[tally.class_totals > 0]))):
        return Coefficient(reason=reason)
    size, n_votes = tally.size, tally.size.sum()
    shares = tally.class_totals / n_votes
    within, to_any = _distances(tally, scale, shares)
    within, between = within / (size - 1), tally.total(to_any)
    expected = between.sum() / n_votes
    share_left = within.sum() / n_votes / expected
    correction = (n_votes - 1) / n_votes
    influence = share_left * (2 * between - expected * size) - within
    if scale.level == "ordinal":
        influence += _through_ranks(tally, shares, share_left)
    elif scale.level == "nominal":
        # Gwet's published error for alpha counts the chance term once, not twice. Alone it is too small where one
        # class dominates, so the larger of the two errors is used.
        published = correction * (share_left * between - within)
        influence = max(influence, published, key=lambda each: float(each.std()))
    return _estimate(1 - share_left * correction, influence / (expected * size.mean()))


def spread(tally: Tally, scale: Scale) -> Floats:
    """Shape (items,): the mean squared distance between two of an item's votes, drawn with replacement."""
    tally = _on_scale(tally, scale)
    if not tally.size.any():
        return np.zeros(len(tally.size))
    within, _ = _distances(tally, scale, tally.class_totals / tally.size.sum())
    return ratio(within, tally.size**2, otherwise=0)


def _side_by_side(first: Tally, second: Tally) -> tuple[Tally, Tally, Floats]:
    """On the items that both sides voted on: each side's shares of votes, and how often they match."""
    shared = np.flatnonzero((first.size > 0) & (second.size > 0))
    one, other = (Tally((sparse.diags_array(1 / t.size[shared]) @ t.counts[shared]).tocsr()) for t in (first, second))
    return one, other, one.counts.multiply(other.counts).sum(axis=1)


def _on_scale(tally: Tally, scale: Scale) -> Tally:
    return tally if scale.level == "nominal" else Tally(tally.counts[:, scale.classes])


def _distances(tally: Tally, scale: Scale, shares: Floats) -> tuple[Floats, Floats]:
    """Squared distances: summed over each item's ordered pairs of votes, and from each class to the average vote."""
    if scale.level == "nominal":
        return tally.size * (tally.size - 1) - tally.agreeing_pairs, 1 - shares
    within, to_any = np.zeros(len(tally.size)), np.zeros(len(shares))
    for axis in scale.axes(shares):
        centred = axis - shares @ axis
        within += 2 * (tally.size * tally.total(centred**2) - tally.total(centred) ** 2)
        to_any += centred**2 + shares @ centred**2
    return np.maximum(within, 0), to_any


def _through_ranks(tally: Tally, shares: Floats, share_left: float) -> Floats:
    """Ordinal distances come from the votes' own ranks, so an item also moves alpha by moving them."""
    ranks = np.cumsum(shares) - shares / 2 - 0.5
    per_pair = 1 / (tally.size - 1)
    pull = ranks * (tally.counts.T @ (tally.size * per_pair)) - tally.counts.T @ (tally.total(ranks) * per_pair)
    by_rank = 4 * (share_left * shares * ranks - pull / tally.size.sum())
    by_share = by_rank.sum() - np.cumsum(by_rank) + by_rank / 2
    return tally.total(by_share - shares @ by_share)


def _beyond_chance(tally: Tally, chance_by_class: Floats) -> Coefficient:
    """Items with one vote inform the chance term alone."""
    voted = tally.size > 0
    paired = tally.size[voted] >= 2
    by_chance = tally.total(chance_by_class)[voted] / tally.size[voted]
    chance = by_chance.mean()
    own = paired * (tally.pair_agreement[voted] - chance) / (paired.mean() * (1 - chance))
    value = own.mean()
    return _estimate(value, own - value - 2 * (1 - value) * (by_chance - chance) / (1 - chance))


def _undefined(tally: Tally, n_classes: int | np.intp) -> str | None:
    if not (tally.size >= 2).any():
        return NO_PAIRS
    return ONE_CLASS if n_classes < 2 else None


def _estimate(value: float, influence: Floats, *, floor: float = -1) -> Coefficient:
    # Rounding takes off the float dust that would show an exact 0 as -0.00 or an exact 1 as 0.9999999999999999.
    value, n = round(float(value), 14) + 0.0, len(influence)
    if n < 2:
        return Coefficient(value)
    error = round(float(np.sqrt(np.square(influence).sum() / (n * (n - 1)))), 14)
    reach = float(stdtrit(n - 1, 0.975)) * error
    return Coefficient(value, max(value - reach, min(floor, value)), min(value + reach, 1.0), error)
