"""Percent agreement and the coefficients that correct it for chance (alpha, the kappas, AC1, xRR), with intervals."""

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Coefficient, estimate, proportions
from mlabel_core.data.dataset import Votes
from mlabel_core.data.scales import Scale
from mlabel_core.data.tally import NOMINAL, Absolute, Distance, Squared, Tally, alpha_and_terms, ratio
from mlabel_core.support.arrays import Floats

NO_PAIRS = Coefficient(reason="No item has two votes, so agreement cannot be measured.")
_ONE_CLASS = "Every vote compared names the same class, so chance alone would give perfect agreement."
ONE_CLASS = Coefficient(reason=_ONE_CLASS)
NO_SHARED_ITEMS = Coefficient(reason="The two never voted on the same item.")


def percent_agreement(tally: Tally) -> Coefficient:
    """Returns, as a Coefficient with its interval, the share of an item's pairs of votes that agree, averaged over the
    items.
    """
    shares = tally.paired.pair_agreement
    return estimate(shares.mean(), shares - shares.mean(), floor=0) if len(shares) else NO_PAIRS


def unanimity(tally: Tally) -> Coefficient:
    """Returns, as a Coefficient with its interval, the share of the items with two votes or more on which all the votes
    agree.
    """
    agrees = tally.paired.pair_agreement > 1 - 1e-9
    return proportions(agrees.sum(keepdims=True), np.array([len(agrees)])).at([0])[0] if len(agrees) else NO_PAIRS


def fleiss_kappa(tally: Tally, distance: Distance = NOMINAL) -> Coefficient:
    """Returns, as a Coefficient with its interval, Fleiss's kappa, which is weighted if a distance is given."""
    if undefined := why_undefined(tally, np.count_nonzero(tally.class_totals)):
        return undefined
    return _beyond_chance(tally, ratio(tally.total(1 - distance.to(tally.mean_shares)), tally.size), distance)


def gwet_ac(tally: Tally, n_classes: int, distance: Distance = NOMINAL, at_random: float | None = None) -> Coefficient:
    """Returns, as a Coefficient with its interval, Gwet's AC1, or AC2 for a distance whose mean between two of the
    `n_classes` steps is `at_random`.
    """
    if undefined := why_undefined(tally, n_classes):
        return undefined
    guessed = 1 if at_random is None else n_classes * (1 - at_random)
    by_chance = ratio(tally.total(guessed * (1 - tally.mean_shares) / (n_classes - 1)), tally.size)
    return _beyond_chance(tally, by_chance, distance, by_shares=False)


def brennan_prediger_kappa(tally: Tally, n_classes: int) -> Coefficient:
    """Returns, as a Coefficient with its interval, Brennan and Prediger's kappa, for which chance is picking one of
    `n_classes` at random.
    """
    undefined = why_undefined(tally, n_classes)
    return undefined or _beyond_chance(tally, np.full(len(tally.size), 1 / n_classes), by_shares=False)


def conger_kappa(tally: Tally, votes: Votes) -> Coefficient:
    """Returns, as a Coefficient with its interval, Conger's kappa of the tally's `votes`, whose chance term is Cohen's
    averaged over pairs of assessors.
    """
    if undefined := why_undefined(tally, np.count_nonzero(tally.class_totals)):
        return undefined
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


def weighted(tally: Tally, sides: list[Tally], scale: Scale) -> tuple[Coefficient, ...]:
    """Returns a tuple of four `Coefficient`s: kappa and Gwet's AC2 with linear weights, then both with quadratic ones.

    The kappas are Cohen's if `sides` has two assessors' tallies, and else Fleiss's. Both distances are 1 between the
    ends of the scale, whose steps count whether or not anyone chose them.
    """
    if len(np.unique(scale.steps)) < 2 or not len(scale.values):
        return (ONE_CLASS if len(tally.paired.size) else NO_PAIRS,) * 4
    tally, *sides = (scale.cut(each) for each in (tally, *sides))
    steps, values = ((each - scale.steps[0]) / np.ptp(scale.steps) for each in (scale.steps, scale.values))
    even = np.full(len(steps), 1 / len(steps))
    found = []
    for on_votes, on_steps in ((Absolute(values), Absolute(steps)), (Squared([values]), Squared([steps]))):
        found.append(cohen_kappa(sides[0], sides[1], on_votes) if sides else fleiss_kappa(tally, on_votes))
        found.append(gwet_ac(tally, len(steps), on_votes, at_random=even @ on_steps.to(even)))
    return tuple(found)


def cross_agreement(first: Tally, second: Tally) -> Coefficient:
    """Returns, as a Coefficient with its interval, how often a vote from one group of assessors matches a vote from
    another on the same item.
    """
    shares = 1 - _cross_distance(*side_by_side(first, second), NOMINAL)
    return estimate(shares.mean(), shares - shares.mean(), floor=0) if len(shares) else NO_SHARED_ITEMS


def cohen_kappa(first: Tally, second: Tally, distance: Distance = NOMINAL) -> Coefficient:
    """Returns, as a Coefficient with its interval, Cohen's kappa between two assessors' tallies.

    Repeated votes on an item share the weight of one.
    """
    one, other = (Tally((sparse.diags_array(1 / t.size) @ t.counts).tocsr()) for t in side_by_side(first, second))
    return cross_reliability(one, other, distance)


def cross_reliability(first: Tally, second: Tally, distance: Distance = NOMINAL) -> Coefficient:
    """Returns, as a Coefficient with its interval, xRR (Wong, Paritosh and Aroyo 2021): Cohen's kappa between two
    groups, on their shared items.
    """
    one, other = side_by_side(first, second)
    if not len(one.size):
        return NO_SHARED_ITEMS
    to_one, to_other = (distance.to(side.class_totals / side.size.sum()) for side in (one, other))
    expected = one.class_totals @ to_other / one.size.sum()
    if expected < 1e-14:
        return ONE_CLASS
    weight, apart = one.size + other.size, _cross_distance(one, other, distance)
    observed = weight @ apart / weight.sum()
    on_expected = (one.total(to_other) - expected * one.size) / one.size.mean()
    on_expected += (other.total(to_one) - expected * other.size) / other.size.mean()
    influence = (observed / expected * on_expected - weight * (apart - observed) / weight.mean()) / expected
    shares = (one.class_totals + other.class_totals) / weight.sum()
    return _estimate(1 - observed / expected, influence, 1 + on_expected / expected, shares, (to_one + to_other) / 2)


def krippendorff_alpha(tally: Tally, scale: Scale) -> Coefficient:
    """Returns, as a Coefficient with its interval, alpha: one less the mean distance between two votes on an item, over
    that between any two votes.
    """
    return alpha_with_influence(tally, scale)[0]


def alpha_with_influence(tally: Tally, scale: Scale) -> tuple[Coefficient, Floats]:
    """Returns a pair: Krippendorff's alpha as a `Coefficient` with its interval, and an array of each item's influence
    on it, with NaN for items that alpha leaves out.

    To first order, alpha's error is the mean of the influence values of the items that it rests on.
    """
    tally = scale.cut(tally)
    influence = np.full(len(tally.size), np.nan)
    paired = tally.paired
    if undefined := why_undefined(paired, len(np.unique(scale.values[paired.class_totals > 0]))):
        return undefined, influence
    alpha, influence[tally.size >= 2] = alpha_with(paired, scale.distance(paired), scale.level)
    return alpha, influence


def alpha_with(paired: Tally, distance: Distance, level: str = "") -> tuple[Coefficient, Floats]:
    """Returns a pair: Krippendorff's alpha for this distance between votes, as a `Coefficient` with its interval, and
    an array of each item's influence on alpha.

    Each item must have two votes, and some votes must differ.
    """
    value, within, apart = alpha_and_terms(paired, distance)
    n_votes = paired.size.sum()
    between = paired.total(apart)
    shares = paired.class_totals / n_votes
    expected = between.sum() / n_votes
    share_left = within.sum() / between.sum()
    on_expected = 2 * between - expected * paired.size
    influence = share_left * on_expected - within
    if level == "ordinal":
        influence += _through_ranks(paired, shares, share_left)
    elif level == "nominal":
        # Gwet's published error for alpha counts the chance term once, not twice. Alone it is too small where one
        # class dominates, so the larger of the two errors is used.
        published = (n_votes - 1) / n_votes * (share_left * between - within)
        influence = max(influence, published, key=lambda each: float(each @ each))
    unit = expected * paired.size.mean()
    return _estimate(value, influence / unit, on_expected / unit, shares, apart), influence / unit


def _estimate(value: float, influence: Floats, expected: Floats, shares: Floats, apart: Floats) -> Coefficient:
    """Returns a `Coefficient` that adds an error and interval to `value`, an agreement beyond chance, where chance goes
    by each class's share and mean distance to a vote.

    The high end adds a unanimous item, whose class is drawn by its part in the expected disagreement, so a rare class
    is likely. The low end adds an item whose votes are as far apart as two differing votes are by chance.
    """
    match = float(shares @ (2 * apart / (shares @ apart) - 1) ** 2)
    return estimate(value, influence, expected=expected, match=match, miss=1 / max(1 - float(shares @ shares), 1e-12))


def side_by_side(first: Tally, second: Tally) -> tuple[Tally, Tally]:
    """Returns a pair of `Tally`s, the item × class counts of two assessors or groups, each cut down to the items that
    both voted on.
    """
    shared = np.flatnonzero((first.size > 0) & (second.size > 0))
    return first.rows(shared), second.rows(shared)


def _cross_distance(one: Tally, other: Tally, distance: Distance) -> Floats:
    """Returns an array of each item's mean distance between a vote from one group and a vote from the other."""
    across = distance.within(Tally(one.counts + other.counts)) - distance.within(one) - distance.within(other)
    return ratio(across, 2 * one.size * other.size)


def _through_ranks(tally: Tally, shares: Floats, share_left: float) -> Floats:
    """Returns an array of the part of each item's influence on ordinal alpha that comes from its moving the classes'
    ranks.
    """
    ranks = np.cumsum(shares) - shares / 2 - 0.5
    per_pair = 1 / (tally.size - 1)
    pull = ranks * (tally.counts.T @ (tally.size * per_pair)) - tally.counts.T @ (tally.total(ranks) * per_pair)
    by_rank = 4 * (share_left * shares * ranks - pull / tally.size.sum())
    by_share = by_rank.sum() - np.cumsum(by_rank) + by_rank / 2
    return tally.total(by_share - shares @ by_share)


def _beyond_chance(tally: Tally, chances: Floats, distance: Distance = NOMINAL, by_shares: bool = True) -> Coefficient:
    """Returns, as a Coefficient with its interval, the coefficient (agreement − chance) / (1 − chance).

    Items with one vote inform the chance term alone.

    `chances` has shape (items,), and averages to the chance term. If that goes `by_shares`, it is the agreement of
    votes drawn by the classes' shares, and a rare class weighs heavily in it.
    """
    agreement = tally.pair_agreement
    if distance is not NOMINAL:
        agreement = 1 - ratio(distance.within(tally), tally.size * (tally.size - 1), otherwise=1)
    voted = slice(None) if tally.paired is tally else tally.size > 0
    paired = tally.size[voted] >= 2
    chances = chances[voted]
    chance = chances.mean()
    if chance > 1 - 1e-14:
        return ONE_CLASS
    own = paired * (agreement[voted] - chance) / (paired.mean() * (1 - chance))
    value = own.mean()
    moved = 2 * (chances - chance) / (1 - chance)
    influence = own - value - (1 - value) * moved
    if by_shares:
        return _estimate(value, influence, 1 - moved, tally.mean_shares, distance.to(tally.mean_shares))
    return estimate(value, influence, miss=1 / (1 - chance), floor=-chance / (1 - chance))


def why_undefined(tally: Tally, n_classes: int | np.intp) -> Coefficient | None:
    """Returns a `Coefficient` with no value and only a `reason`, if no item has two votes or there are fewer than two
    classes. Otherwise it returns None.
    """
    if not len(tally.paired.size):
        return NO_PAIRS
    return ONE_CLASS if n_classes < 2 else None
