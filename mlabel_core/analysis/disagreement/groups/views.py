"""Whether two groups, or two camps found in the votes, see the items differently, strictness and noise apart.

If both follow one truth, their correlation with each other is the geometric mean of their correlations with themselves,
however noisy either is. The ratio of the two is Spearman's correction for attenuation, and falls below 1 only if the
groups see different things. It is exact for Pearson's correlation if items have true classes, and for the tetrachoric
one if assessors put thresholds on a common scale, so both must show a difference.

Any crowd can be cut into two camps that seem to differ. So the cut is made on three quarters of the items and judged
on the rest, for each quarter in turn.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel, shared_products
from mlabel_core.analysis.disagreement.coefficients.intraclass import RatingDesign
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.data.tally import largest, ratio
from mlabel_core.inference.dependence import rank_one_loadings
from mlabel_core.inference.folds import out_of_fold
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

FOLDS = 4
# A camp needs so many members, with so many votes each.
LEAST_MEMBERS = 3
LEAST_VOTES = 20

_MOST_VOTES = 100_000
_MOST_PAIRED = 200
_MOST_CUTS, _MOST_THRESHOLDS = 8, 5
_PRIOR_VOTES = 5
_BLOCKS = 40
_SWEEPS = 3
_COPIES = 0.95
# The standard errors that hint at different views, and those that prove camps which were searched for.
HINT = 2.0
_SURE = 3.0
_ANGLES = np.linspace(-1, 1, 97) * (np.pi / 2 - 0.01)


@dataclass(frozen=True, eq=False)
class BinaryVotes:
    """Votes as yes or no to a few cuts: "this class or another?", or on a scale "above this step?".

    `yes` has shape (votes, cuts). Items are numbered from 0 in a random order, and an item's fold is its number
    modulo FOLDS. Assessors keep their positions.
    """

    item: Ints
    assessor: Ints
    yes: Floats
    n_assessors: int
    is_ordered: bool

    @classmethod
    def of(cls, panel: VotePanel, scale: Ints | None) -> "BinaryVotes":
        """Returns a `BinaryVotes`, which recodes each vote as yes or no to a few questions such as "this class?" or
        "above this step?".

        It covers the items with two votes or more, or a sample of them if they are many. `scale` holds classes, lowest
        first.
        """
        kept = np.ones(len(panel.item), bool) if scale is None else np.isin(panel.choice, scale)
        size = np.bincount(panel.item[kept], minlength=panel.shape[0])
        size[size < 2] = 0
        shuffled = np.random.default_rng(0).permutation(len(size))
        size[shuffled[np.cumsum(size[shuffled]) > _MOST_VOTES]] = 0
        kept &= size[panel.item] > 0
        number = np.empty(len(size), np.intp)
        number[shuffled] = np.cumsum(size[shuffled] > 0) - 1
        choice = panel.choice[kept]
        totals = np.bincount(choice, minlength=panel.shape[2])
        if scale is None:
            voted = np.count_nonzero(totals)
            yes = choice[:, None] == np.argsort(-totals, kind="stable")[: min(voted, _MOST_CUTS) if voted > 2 else 1]
        else:
            step = np.zeros(len(totals), np.intp)
            step[scale] = np.arange(len(scale))
            quantiles = (np.arange(_MOST_THRESHOLDS) + 0.5) / _MOST_THRESHOLDS * len(choice)
            thresholds = np.searchsorted(np.cumsum(totals[scale]), quantiles)
            yes = step[choice, None] > np.unique(np.minimum(thresholds, max(len(scale) - 2, 0)))
        return cls(number[panel.item[kept]], panel.assessor[kept], yes.astype(float), panel.shape[1], scale is not None)

    @cached_property
    def centred(self) -> Floats:
        """Returns an array shaped like `yes`: each vote's answers, 1 for yes and 0 for no, less its assessor's mean
        answers, so that strictness drops out.
        """
        volume = np.bincount(self.assessor)[self.assessor, None]
        sums = np.transpose([np.bincount(self.assessor, cut)[self.assessor] for cut in self.yes.T])
        return np.asarray(self.yes - (sums + _PRIOR_VOTES * self.yes.mean(axis=0)) / (volume + _PRIOR_VOTES))

    @cached_property
    def busiest(self) -> Ints:
        """Returns a rising array of the positions of the 200 busiest assessors among those with 20 votes or more."""
        volume = np.bincount(self.assessor, minlength=self.n_assessors)
        return largest(np.flatnonzero(volume >= LEAST_VOTES), volume, _MOST_PAIRED)

    @cached_property
    def pair_sums(self) -> Floats:
        """Returns an array with two sums for each two of the busiest assessors: the products of their centred answers,
        and the items that they share.

        The shape is (FOLDS, 2, busiest, busiest), with zeros on the diagonal.
        """
        n, row = len(self.busiest), pd.Index(self.busiest).get_indexer(pd.Index(self.assessor))
        sums = np.zeros((FOLDS, 2, n, n))
        for fold in range(FOLDS):
            kept = (row >= 0) & (self.item % FOLDS == fold)
            rows, items = row[kept], self.item[kept] // FOLDS
            sums[fold, 0] = sum(shared_products(rows, items, n, cut) for cut in self.centred[kept].T)
            sums[fold, 1] = shared_products(rows, items, n)
        return sums

    def by_item(self, values: Floats | Bools) -> Floats:
        """Returns an array of each item's sum of these values, of which there is one for each vote."""
        return np.bincount(self.item, values).astype(float, copy=False)

    def by(self, assessors: Ints) -> "BinaryVotes":
        """Returns the BinaryVotes of just the assessors at these positions."""
        kept = np.isin(self.assessor, assessors)
        return replace(self, item=self.item[kept], assessor=self.assessor[kept], yes=self.yes[kept])

    def strictness(self) -> float:
        """Returns the share of the variance within items that is due to assessors' strictness, or 0 if in doubt."""
        columns = [self.yes.sum(axis=1)] if self.is_ordered else self.yes.T
        size, volume = np.bincount(self.item)[self.item], np.bincount(self.assessor).clip(1)
        gaps = [column - self.by_item(column)[self.item] / size for column in columns]
        # The assessors' mean gaps from their items' means nearly always show that the exact analysis would find little.
        rough = sum(np.bincount(self.assessor, gap) ** 2 @ (1 / volume) for gap in gaps)
        if rough <= 0.04 * np.square(gaps).sum() or not (design := RatingDesign(self.item, self.assessor)).is_crossed:
            return 0
        terms = [design.terms(column, design.leniencies(column))[1:] for column in columns]
        between, noise = np.sum([[term.mean_square for term in pair] for pair in terms], axis=0)
        assessors, left = terms[0]
        if between < 1e-12 or fdtrc(assessors.freedom, left.freedom, between / max(noise, 1e-12)) > 0.001:
            return 0
        own = (between - noise) / assessors.multiplier
        return float(own / (own + noise))


@dataclass(frozen=True)
class ViewTest:
    """How two sides compare on the items that both voted on.

    Attributes:
        correlation: of what the two sides see in the items; 1 if they follow one truth.
        z: its shortfall from 1, in standard errors over items.
        are_consistent: whether each side agrees with itself beyond chance. A side that guesses has no view.
        may_be_views: whether a view for each side predicts held-out votes better than one truth for all, and neither
            side is a ring of copies.
    """

    correlation: float
    z: float
    are_consistent: bool
    may_be_views: bool

    def differ(self, z: float = HINT, most_alike: float = 0.9) -> bool:
        """Returns whether two groups of assessors see the items differently: each has a consistent view, and the views'
        correlation is below `most_alike` and more than `z` standard errors short of 1.
        """
        return self.z > z and self.correlation < most_alike and self.are_consistent and self.may_be_views


def compare_views(answers: BinaryVotes, sides: Ints) -> ViewTest | None:
    """Returns a `ViewTest`, with the correlation between what two groups of assessors see in the items, or None if they
    share too few items.

    `sides` has shape (FOLDS, assessors), and holds 0, 1 or anything else for neither, for each fold of the items.
    """
    fold = answers.item % FOLDS
    side = sides[fold, answers.assessor]
    size = np.array([answers.by_item(side == each) for each in (0, 1)])
    shared = size.all(axis=0)
    if (size[:, shared] > 1).sum(axis=1).min() < _BLOCKS / 2:
        return None
    weight = 1 / size[:, shared].sum(axis=0)

    def samples(by_item: Floats) -> Floats:
        """Returns an array of sums of the last axis: over all the shared items, then without each block of them
        (jackknife).
        """
        parts = np.array_split(by_item[..., shared] * weight, min(_BLOCKS, len(weight)), axis=-1)
        blocks = np.array([part.sum(axis=-1) for part in parts])
        return np.asarray(blocks.sum(axis=0) - np.concatenate([0 * blocks[:1], blocks]))

    ones = np.ones((len(side), 1))
    pairs = samples(_pair_sums(answers, side, ones, ones))
    ends = (answers.yes, ones), (ones, answers.yes), (answers.yes, answers.yes)
    one, other, both = (ratio(samples(_pair_sums(answers, side, *each)), pairs, otherwise=0) for each in ends)
    scales = np.sqrt(np.maximum(one * (1 - one) * other * (1 - other), 0))
    if not (cut_weight := scales[0].min(axis=0)).any():
        return None
    pearson = ratio(both - one * other, scales, otherwise=0) @ cut_weight / cut_weight.sum()
    tetrachoric = _tetrachoric(one, other, both) @ cut_weight / cut_weight.sum()
    lower, higher = sorted(pearson[0, :2])  # Each side's correlation with itself.
    are_consistent = bool(lower > 0.1 and min(_z(pearson[:, 0]), _z(pearson[:, 1])) > 2.5)
    correlation, z = _disattenuated(tetrachoric)
    if z <= HINT or higher > _COPIES > lower + 0.1:  # Both must show a difference, and the other takes far longer.
        return ViewTest(correlation, z, are_consistent, may_be_views=False)

    def covariances(sides: Ints) -> tuple[Floats, Floats]:
        """Returns a pair of jackknife samples: covariances as seen, and as loadings from other folds predict them."""
        loading = out_of_fold(fold, lambda k: _side_loadings(answers, sides[k], k)[answers.assessor, None])
        seen, expected = (_pair_sums(answers, side, each, each) for each in (loading * answers.centred, loading**2))
        return samples(seen.sum(axis=1)), samples(expected.sum(axis=1))

    # Where people work in batches, skill alone can make the pairs within a side differ from those between sides.
    seen, expected = covariances(sides)
    pooled_seen, pooled_expected = (each[0].sum() for each in covariances(np.where(np.isin(sides, (0, 1)), 0, -1)))
    explained = ratio(np.maximum(seen[0], 0) ** 2, expected[0], otherwise=0).sum()
    predicts_better = bool(explained * pooled_expected > pooled_seen**2)
    other_correlation, other_z = _disattenuated(ratio(seen, expected, otherwise=0))
    return ViewTest(max(correlation, other_correlation), min(z, other_z), are_consistent, predicts_better)


def _disattenuated(found: Floats) -> tuple[float, float]:
    """Returns two numbers: the correlation between two groups of assessors, corrected for noise, and the z of its
    shortfall from 1.

    `found` has shape (jackknife samples, 3): the correlation within each group, and that between them.
    """
    ceiling = np.sqrt(np.maximum(found[:, :2], 0).prod(axis=1))
    return float(ratio(found[:1, 2], ceiling[:1], otherwise=1).clip(-1, 1)[0]), _z(ceiling - found[:, 2])


def _pair_sums(answers: BinaryVotes, side: Ints, first: Floats, second: Floats) -> Floats:
    """Returns an array of each item's sum, over pairs of its votes, of one vote's `first` times the other's `second`.

    The shape is (3, cuts, items). The three are for pairs within each of two groups of assessors, and between them. A
    cut is one of the yes-or-no questions that a vote is recoded as.
    """

    def totals(values: Floats) -> Floats:
        """Returns an array of each item's sum of these values on each side, shape (2, cuts, items)."""
        return np.array([[answers.by_item(column * (side == each)) for column in values.T] for each in (0, 1)])

    one, other = totals(first), totals(second)
    return np.array([*(one * other - totals(first * second)), one[0] * other[1]])


def _loadings(products: Floats, met: Floats, prior_votes: float = 0) -> tuple[Floats, float]:
    """Returns a pair: an array of each assessor's factor loading, which is how strongly they follow the common view,
    and a typical assessor's loading.

    `products` and `met` are as in `BinaryVotes.pair_sums`. Each loading is drawn to the typical by `prior_votes` pairs.
    """
    typical = float(np.sqrt(max(products.sum(), 1e-9) / max(met.sum(), 1)))
    first, second = np.nonzero(met)
    start = np.full(len(met), typical)
    shared = met[first, second]
    prior_weight = prior_votes * typical**2 + 1e-12
    observed = products[first, second] / shared
    return rank_one_loadings(first, second, observed, shared, start, typical, prior_weight), typical


def _side_loadings(answers: BinaryVotes, side_of: Ints, held_out: int) -> Floats:
    """Returns an array of each assessor's factor loading, which is how strongly they follow their own group's view,
    from all folds of the items but `held_out`.
    """
    sums, found = answers.pair_sums.sum(axis=0) - answers.pair_sums[held_out], np.ones(answers.n_assessors)
    for side in (0, 1):
        among = np.flatnonzero(side_of[answers.busiest] == side)
        products, met = sums[:, among[:, None], among]
        own, found[side_of == side] = _loadings(products, met, _PRIOR_VOTES * max(len(among) - 1, 1) ** 0.5)
        found[answers.busiest[among]] = own
    return np.maximum(found, 1e-3)


def _z(samples: Floats) -> float:
    """Returns the first of these values over its jackknife standard error, which the rest give."""
    return float(samples[0] / max(samples[1:].std() * np.sqrt(len(samples) - 2), 1e-3))


def _tetrachoric(one: Floats, other: Floats, both: Floats) -> Floats:
    """Returns an array of the correlation of two normal variables that pass their thresholds this often, alone and
    together.

    Their covariance as yes or no is an integral over the correlation's arcsine (Sheppard), here summed and inverted.
    """
    h, k = (ndtri(np.clip(share, 1e-6, 1 - 1e-6))[..., None] for share in (one, other))
    middles = (_ANGLES[1:] + _ANGLES[:-1]) / 2
    density = np.exp(-(h**2 + k**2 - 2 * h * k * np.sin(middles)) / (2 * np.cos(middles) ** 2)) / (2 * np.pi)
    steps = density * np.diff(_ANGLES)
    wanted = (both - one * other + steps[..., : len(middles) // 2].sum(axis=-1))[..., None]
    passed = np.clip((wanted - (np.cumsum(steps, axis=-1) - steps)) / np.maximum(steps, 1e-12), 0, 1)
    return np.asarray(np.sin(_ANGLES[0] + passed @ np.diff(_ANGLES)))


def find_camps(answers: BinaryVotes) -> tuple[Ints | None, ViewTest | None]:
    """Returns a pair from the search for two camps of assessors who vote differently: an array of each assessor's camp,
    and a `ViewTest` on held-out items of the best division of the busiest assessors.

    A camp is 0 for the larger, 1 or UNKNOWN. The camps are None unless they hold, and so is the test if votes are few.
    """
    if len(busiest := answers.busiest) < 2 * LEAST_MEMBERS:
        return None, None
    products, met = total = answers.pair_sums.sum(axis=0)
    camp = _split(products, met)
    sides = np.full((FOLDS, answers.n_assessors), UNKNOWN)
    cuts = (_split(*total - held_out) for held_out in answers.pair_sums)
    sides[:, busiest] = [cut if np.mean(cut == camp) >= 0.5 else 1 - cut for cut in cuts]
    views = compare_views(answers, sides)
    # Two who share their mistakes are no camp, though a third can always be put with them.
    is_a_pair = np.bincount(_improved(camp, products, met, LEAST_MEMBERS - 1)).min() < LEAST_MEMBERS
    if views is None or is_a_pair or not views.differ(_SURE, most_alike=0.85):
        return None, views
    group = np.full(answers.n_assessors, UNKNOWN)
    sizes = np.bincount(camp, minlength=2)
    group[busiest] = camp != (camp[0] if sizes[0] == sizes[1] else sizes.argmax())
    return group, views


def _split(products: Floats, met: Floats) -> Ints:
    """Returns an array of 0 or 1 for each assessor, which divides them into two camps by the strongest pattern in their
    votes that one common truth leaves unexplained.
    """
    loading = _loadings(products, met)[0]
    left = (products - np.outer(loading, loading) * met) / np.sqrt(np.maximum(met, 1))
    return _improved(_two_means(np.linalg.eigh(left)[1][:, -1]), products, met, LEAST_MEMBERS)


def _improved(camp: Ints, products: Floats, met: Floats, least: int) -> Ints:
    """Returns an array of each assessor's camp, 0 or 1, after moving assessors to the camp whose votes they follow more
    closely. Each camp keeps at least `least` members.
    """
    camp, own, tables = camp.copy(), np.eye(2)[camp], np.array([products, met])
    with_each = tables @ own  # Shape (2, assessors, camps).
    for _ in range(_SWEEPS):
        for who in np.flatnonzero(_preferred(with_each, own) != camp):
            if np.count_nonzero(camp == camp[who]) > least and _preferred(with_each, own)[who] != camp[who]:
                with_each += tables[:, :, who, None] * (1 - 2 * own[who])
                camp[who], own[who] = 1 - camp[who], 1 - own[who]
    return camp


def _preferred(with_each: Floats, own: Floats) -> Ints:
    """Returns an array that gives for each assessor the camp, 0 or 1, whose other members' votes covary most with
    theirs, allowing for those members' noise.
    """
    among = (with_each * own).sum(axis=1, keepdims=True) - 2 * with_each * own
    is_known = (with_each[1] > 0).all(axis=1) & (among > 1e-9).all(axis=(0, 2))
    closeness = ratio(with_each[0], with_each[1] * np.sqrt(ratio(np.abs(among[0]), among[1])), otherwise=0)
    return np.asarray(np.where(is_known, closeness.argmax(axis=1), own.argmax(axis=1)))


def _two_means(values: Floats) -> Ints:
    """Returns an array of 0 for each low value and 1 for each high one, by the cut that explains the most variance and
    leaves at least three on each side.
    """
    order = np.argsort(values, kind="stable")
    lower = np.arange(1, len(values))
    explained = np.cumsum(values[order] - values.mean())[:-1] ** 2 / (lower * (len(values) - lower))
    allowed = (lower >= LEAST_MEMBERS) & (len(values) - lower >= LEAST_MEMBERS)
    return (np.argsort(order) > np.argmax(np.where(allowed, explained, -1))).astype(np.intp)
