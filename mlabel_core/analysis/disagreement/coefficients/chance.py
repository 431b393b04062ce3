"""Percent agreement, the coefficients that correct it for chance (alpha, the kappas, AC1, xRR), and their distances.

No distance needs a class × class table, so thousands of distinct values are cheap.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Coefficient, estimate, proportions
from mlabel_core.analysis.disagreement.tally import Tally, ratio
from mlabel_core.data.dataset import Votes
from mlabel_core.data.scales import Scale
from mlabel_core.support.arrays import Floats

NO_PAIRS = "No item has two votes, so agreement cannot be measured."
ONE_CLASS = "Every vote compared names the same class, so chance alone would give perfect agreement."
NO_SHARED_ITEMS = "The two never voted on the same item."


class Distance(Protocol):
    """How far apart two votes are, summed in the two ways that the coefficients need."""

    def within(self, tally: Tally) -> Floats:
        """Returns each item's sum of distances over the ordered pairs of its votes, shape (items,)."""

    def to(self, shares: Floats) -> Floats:
        """Returns each class's mean distance to a vote drawn with these shares, shape (classes,)."""


class Nominal:
    """The distance that is 1 between any two different classes."""

    def within(self, tally: Tally) -> Floats:
        """Returns each item's number of ordered pairs of votes that differ."""
        return tally.size * (tally.size - 1) - tally.agreeing_pairs

    def to(self, shares: Floats) -> Floats:
        """Returns each class's chance of differing from a vote drawn with these shares."""
        return 1 - shares


NOMINAL = Nominal()


@dataclass(frozen=True, eq=False)
class Squared:
    """The squared distance between classes that have a coordinate on each of `axes`."""

    axes: list[Floats]

    def within(self, tally: Tally) -> Floats:
        """Returns each item's sum of squared distances over the ordered pairs of its votes."""
        total = np.zeros(len(tally.size))
        for axis in self.axes:
            centred = axis - axis.mean()
            total += 2 * (tally.size * tally.total(centred**2) - tally.total(centred) ** 2)
        return np.maximum(total, 0)

    def to(self, shares: Floats) -> Floats:
        """Returns each class's mean squared distance to a vote drawn with these shares."""
        total = np.zeros(len(shares))
        for axis in self.axes:
            centred = axis - shares @ axis
            total += centred**2 + shares @ centred**2
        return total


@dataclass(frozen=True, eq=False)
class Absolute:
    """|a − b|, for rising `values`. Each value is added once for every lower vote, and taken off for every higher."""

    values: Floats

    def within(self, tally: Tally) -> Floats:
        """Returns each item's sum of absolute differences over the ordered pairs of its votes."""
        counts = tally.counts.sorted_indices()
        row = np.repeat(np.arange(len(tally.size)), np.diff(counts.indptr))
        lower = np.cumsum(counts.data) - counts.data - (np.cumsum(tally.size) - tally.size)[row]
        higher = tally.size[row] - lower - counts.data
        return 2.0 * np.bincount(row, counts.data * self.values[counts.indices] * (lower - higher), len(tally.size))

    def to(self, shares: Floats) -> Floats:
        """Returns each class's mean absolute difference from a vote drawn with these shares."""
        sums = np.cumsum(shares * self.values)
        return np.asarray(self.values * (2 * np.cumsum(shares) - 1) + sums[-1] - 2 * sums)


def on_scale(tally: Tally, scale: Scale) -> Tally:
    """Returns the tally with just a column for each of the scale's classes, lowest first."""
    return tally if scale.level == "nominal" else Tally(tally.counts[:, scale.classes])


def distance_on(scale: Scale, tally: Tally) -> Distance:
    """Returns alpha's distance at the scale's level. The tally is on the scale, and gives the
    ordinal level its ranks.
    """
    return NOMINAL if scale.level == "nominal" else Squared([*scale.axes(tally.class_totals / tally.size.sum())])


def kappa_weights(scale: Scale) -> dict[str, tuple[Distance, float]]:
    """Returns the linear and the quadratic distance by name, each with its mean between two steps drawn at random.

    Both are 1 between the ends of the scale, whose steps count whether or not anyone chose them.
    """
    steps, values = ((each - scale.steps[0]) / np.ptp(scale.steps) for each in (scale.steps, scale.values))
    even = np.full(len(steps), 1 / len(steps))
    return {
        "linear": (Absolute(values), even @ Absolute(steps).to(even)),
        "quadratic": (Squared([values]), 2 * steps.var()),
    }


def percent_agreement(tally: Tally) -> Coefficient:
    """Returns the share of an item's pairs of votes that agree, averaged over the items."""
    shares = tally.paired.pair_agreement
    if not len(shares):
        return Coefficient(reason=NO_PAIRS)
    return estimate(shares.mean(), shares - shares.mean(), floor=0)


def unanimity(tally: Tally) -> Coefficient:
    """Returns the share of the items with two votes or more on which all the votes agree."""
    agrees = tally.paired.pair_agreement
    if not len(agrees):
        return Coefficient(reason=NO_PAIRS)
    return proportions(np.array([np.count_nonzero(agrees > 1 - 1e-9)]), np.array([len(agrees)])).at([0])[0]


def fleiss_kappa(tally: Tally, distance: Distance = NOMINAL) -> Coefficient:
    """Returns Fleiss's kappa, which is weighted if a distance is given."""
    if reason := _undefined(tally, np.count_nonzero(tally.class_totals)):
        return Coefficient(reason=reason)
    return _beyond_chance(tally, _mean_by_item(tally, 1 - distance.to(tally.mean_shares)), distance)


def gwet_ac(tally: Tally, n_classes: int, distance: Distance = NOMINAL, at_random: float | None = None) -> Coefficient:
    """Returns Gwet's AC1, or AC2 for a distance whose mean between two of the `n_classes` steps is `at_random`."""
    if reason := _undefined(tally, n_classes):
        return Coefficient(reason=reason)
    guessed = 1 if at_random is None else n_classes * (1 - at_random)
    by_chance = _mean_by_item(tally, guessed * (1 - tally.mean_shares) / (n_classes - 1))
    return _beyond_chance(tally, by_chance, distance, follows_shares=False)


def brennan_prediger_kappa(tally: Tally, n_classes: int) -> Coefficient:
    """Returns Brennan and Prediger's kappa, for which chance is picking one of `n_classes` at random."""
    if reason := _undefined(tally, n_classes):
        return Coefficient(reason=reason)
    return _beyond_chance(tally, np.full(len(tally.size), 1 / n_classes), follows_shares=False)


def conger_kappa(tally: Tally, votes: Votes) -> Coefficient:
    """Returns Conger's kappa, whose chance term is Cohen's averaged over pairs of assessors.
    `votes` are the tally's.
    """
    if reason := _undefined(tally, np.count_nonzero(tally.class_totals)):
        return Coefficient(reason=reason)
    assert votes.assessor is not None
    # A cell is an assessor's votes for one class. Where there could be more cells than votes, only those in use count.
    n_classes = tally.counts.shape[1]
    cell = votes.assessor.astype(np.int64, copy=False) * n_classes + votes.choice
    is_small = (last := cell.max()) < len(cell)
    cells, cell = (np.arange(last + 1), cell) if is_small else np.unique(cell, return_inverse=True)
    (who, choice), given = np.divmod(cells, n_classes), np.bincount(cell, votes.weight)
    volume = np.bincount(who, given)
    if not (pairs := (n := np.count_nonzero(volume)) * (n - 1)):
        return Coefficient(reason="Only one assessor has voted.")
    shares = ratio(given, volume[who], otherwise=0)
    others = np.bincount(choice, shares)[choice] - shares
    usual = np.bincount(who, shares * others)
    moved = np.bincount(votes.item, votes.weight * ratio(others - usual[who], volume[who])[cell], len(tally.size))
    return _beyond_chance(tally, (usual.sum() + np.count_nonzero(tally.size) * moved) / pairs)


def cross_agreement(first: Tally, second: Tally) -> Coefficient:
    """Returns how often a vote from one side matches a vote from the other on the same item."""
    agrees = 1 - cross_distance(*side_by_side(first, second), NOMINAL)
    if not len(agrees):
        return Coefficient(reason=NO_SHARED_ITEMS)
    return estimate(agrees.mean(), agrees - agrees.mean(), floor=0)


def cohen_kappa(first: Tally, second: Tally, distance: Distance = NOMINAL) -> Coefficient:
    """Returns Cohen's kappa between two assessors' tallies. Repeated votes on an item share the weight of one."""
    one, other = (Tally((sparse.diags_array(1 / t.size) @ t.counts).tocsr()) for t in side_by_side(first, second))
    return cross_reliability(one, other, distance)


def cross_reliability(first: Tally, second: Tally, distance: Distance = NOMINAL) -> Coefficient:
    """Returns xRR (Wong, Paritosh and Aroyo 2021): Cohen's kappa between two groups, on their shared items."""
    one, other = side_by_side(first, second)
    if not len(one.size):
        return Coefficient(reason=NO_SHARED_ITEMS)
    to_one, to_other = (distance.to(side.class_totals / side.size.sum()) for side in (one, other))
    expected = one.class_totals @ to_other / one.size.sum()
    if expected < 1e-14:
        return Coefficient(reason=ONE_CLASS)
    weight, apart = one.size + other.size, cross_distance(one, other, distance)
    observed = weight @ apart / weight.sum()
    on_expected = sum(
        (side.total(to) - expected * side.size) / side.size.mean() for side, to in ((one, to_other), (other, to_one))
    )
    on_observed = weight * (apart - observed) / weight.mean()
    influence = (observed / expected * on_expected - on_observed) / expected
    totals = one.class_totals + other.class_totals
    extremes = extreme_items(totals / totals.sum(), (to_one + to_other) / 2)
    return estimate(1 - observed / expected, influence, expected=1 + on_expected / expected, **extremes)


def krippendorff_alpha(tally: Tally, scale: Scale) -> Coefficient:
    """Returns alpha: one less the mean distance between two votes on an item, over that between any two votes."""
    return alpha_with_influence(tally, scale)[0]


def alpha_with_influence(tally: Tally, scale: Scale) -> tuple[Coefficient, Floats]:
    """Returns alpha and each item's influence value, shape (items,), which is NaN for items that alpha leaves out.

    To first order, alpha's error is the mean of the influence values of the items that it rests on.
    """
    tally, influence = on_scale(tally, scale), np.full(len(tally.size), np.nan)
    paired = tally.paired
    if reason := _undefined(paired, len(np.unique(scale.values[paired.class_totals > 0]))):
        return Coefficient(reason=reason), influence
    alpha, influence[tally.size >= 2] = alpha_with(paired, distance_on(scale, paired), scale.level)
    return alpha, influence


def alpha_with(paired: Tally, distance: Distance, level: str = "") -> tuple[Coefficient, Floats]:
    """Returns alpha for any distance, and each item's influence on it. Each item has two votes, and
    some votes differ.
    """
    size, n_votes = paired.size, paired.size.sum()
    shares = paired.class_totals / n_votes
    apart = distance.to(shares)
    within, between = distance.within(paired) / (size - 1), paired.total(apart)
    expected = between.sum() / n_votes
    share_left = within.sum() / n_votes / expected
    correction = (n_votes - 1) / n_votes
    on_expected = 2 * between - expected * size
    influence = share_left * on_expected - within
    if level == "ordinal":
        influence += _through_ranks(paired, shares, share_left)
    elif level == "nominal":
        # Gwet's published error for alpha counts the chance term once, not twice. Alone it is too small where one
        # class dominates, so the larger of the two errors is used.
        published = correction * (share_left * between - within)
        influence = max(influence, published, key=lambda each: float(each @ each))
    unit = expected * size.mean()
    influence, extremes = influence / unit, extreme_items(shares, apart)
    return estimate(1 - share_left * correction, influence, expected=on_expected / unit, **extremes), influence


def extreme_items(shares: Floats, apart: Floats) -> dict[str, Any]:
    """Returns `estimate`'s `match` and `miss`, from each class's share of the votes and its mean distance to a vote.

    The match is a unanimous item, whose class is drawn by its part in the expected disagreement, so a rare class is
    likely. The miss is as far apart as two differing votes are by chance.
    """
    part = 2 * apart / (shares @ apart) - 1
    return {"match": float(shares @ part**2), "miss": 1 / max(1 - float(shares @ shares), 1e-12)}


def spread(tally: Tally, scale: Scale) -> Floats:
    """Returns each item's mean squared distance between two of its votes, drawn with replacement."""
    tally = on_scale(tally, scale)
    if not tally.size.any():
        return np.zeros(len(tally.size))
    return ratio(distance_on(scale, tally).within(tally), tally.size**2, otherwise=0)


def side_by_side(first: Tally, second: Tally) -> tuple[Tally, Tally]:
    """Returns both sides' tallies, cut down to the items that both voted on."""
    shared = np.flatnonzero((first.size > 0) & (second.size > 0))
    return first.rows(shared), second.rows(shared)


def cross_distance(one: Tally, other: Tally, distance: Distance) -> Floats:
    """Returns each item's mean distance between a vote from one side and a vote from the other."""
    across = distance.within(Tally(one.counts + other.counts)) - distance.within(one) - distance.within(other)
    return ratio(across, 2 * one.size * other.size)


def _through_ranks(tally: Tally, shares: Floats, share_left: float) -> Floats:
    """Returns the part of each item's influence on ordinal alpha that comes from its moving the classes' ranks."""
    ranks = np.cumsum(shares) - shares / 2 - 0.5
    per_pair = 1 / (tally.size - 1)
    pull = ranks * (tally.counts.T @ (tally.size * per_pair)) - tally.counts.T @ (tally.total(ranks) * per_pair)
    by_rank = 4 * (share_left * shares * ranks - pull / tally.size.sum())
    by_share = by_rank.sum() - np.cumsum(by_rank) + by_rank / 2
    return tally.total(by_share - shares @ by_share)


def _mean_by_item(tally: Tally, by_class: Floats) -> Floats:
    """Returns the mean over each item's votes of a number that depends on the class."""
    return ratio(tally.total(by_class), tally.size)


def _beyond_chance(
    tally: Tally, by_chance: Floats, distance: Distance = NOMINAL, *, follows_shares: bool = True
) -> Coefficient:
    """Returns (agreement − chance) / (1 − chance). Items with one vote inform the chance term alone.

    `by_chance` has shape (items,), and averages to the chance term. If that `follows_shares`, it is the agreement of
    votes drawn by the classes' shares, and a rare class weighs heavily in it.
    """
    agreement = tally.pair_agreement
    if distance is not NOMINAL:
        agreement = 1 - ratio(distance.within(tally), tally.size * (tally.size - 1), otherwise=1)
    voted = slice(None) if tally.paired is tally else tally.size > 0
    paired, by_chance, agreement = tally.size[voted] >= 2, by_chance[voted], agreement[voted]
    chance = by_chance.mean()
    if chance > 1 - 1e-14:
        return Coefficient(reason=ONE_CLASS)
    own = paired * (agreement - chance) / (paired.mean() * (1 - chance))
    value = own.mean()
    moved, shares = 2 * (by_chance - chance) / (1 - chance), tally.mean_shares
    influence = own - value - (1 - value) * moved
    if follows_shares:
        return estimate(value, influence, expected=1 - moved, **extreme_items(shares, distance.to(shares)))
    return estimate(value, influence, miss=1 / (1 - chance), floor=-chance / (1 - chance))


def _undefined(tally: Tally, n_classes: int | np.intp) -> str | None:
    """Returns why a coefficient cannot be computed from this tally, or None if it can."""
    if not (tally.size >= 2).any():
        return NO_PAIRS
    return ONE_CLASS if n_classes < 2 else None
