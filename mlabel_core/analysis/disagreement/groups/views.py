"""Whether two groups, or two camps found in the votes, see the items differently, strictness and noise apart.

If both follow one truth, their correlation with each other is the geometric mean of their correlations with themselves,
however noisy either is. The ratio of the two is Spearman's correction for attenuation, and falls below 1 only if the
groups see different things. It is exact for Pearson's correlation if items have true classes, and for the tetrachoric
one if assessors put thresholds on a common scale, so both must show a difference.

Any crowd can be cut into two camps that seem to differ. So the cut is made on three quarters of the items and judged
on the rest, for each quarter in turn.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel, shared_products
from mlabel_core.analysis.disagreement.groups.groupings import CAMP_NAMES, CAMPS, Grouping
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.data.tally import ratio
from mlabel_core.inference.dependence import rank_one_loadings
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

FOLDS = 4
LEAST_VOTES = 20

_PRIOR_VOTES = 5
_MOST_PAIRED = 200
_MOST_CUTS, _MOST_THRESHOLDS = 8, 5
_MOST_VOTES = 100_000
_BLOCKS = 40
_COPIES = 0.95
_HINT = 2.0
_ANGLES = np.linspace(-1, 1, 97) * (np.pi / 2 - 0.01)


@dataclass(frozen=True, eq=False)
class BinaryVotes:
    """Votes as yes or no to a few cuts: "this class or another?", or on a scale "above this step?".

    `yes` has shape (votes, cuts). Items are numbered from 0, and assessors keep their positions.
    """

    item: Ints
    assessor: Ints
    yes: Floats
    n_assessors: int
    is_ordered: bool

    @classmethod
    def of(cls, panel: VotePanel, scale: Ints | None) -> "BinaryVotes":
        """Returns the binary votes on the items that have two, or a sample. `scale` holds classes, lowest first."""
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
    def fold(self) -> Ints:
        """Returns each vote's fold, shape (votes,). All the votes on an item are in one fold."""
        return self.item % FOLDS

    @cached_property
    def centred(self) -> Floats:
        """Returns each vote's answers less its assessor's mean answers, so that strictness drops out."""
        volume = np.bincount(self.assessor)[self.assessor, None]
        sums = np.transpose([np.bincount(self.assessor, cut)[self.assessor] for cut in self.yes.T])
        return np.asarray(self.yes - (sums + _PRIOR_VOTES * self.yes.mean(axis=0)) / (volume + _PRIOR_VOTES))

    @cached_property
    def n_items(self) -> int:
        """Returns the number of items."""
        return int(self.item.max(initial=-1)) + 1

    @cached_property
    def busiest(self) -> Ints:
        """Returns the positions of the 200 busiest assessors who have 20 votes, rising."""
        volume = np.bincount(self.assessor, minlength=self.n_assessors)
        return np.sort(np.argsort(-volume, kind="stable")[: min(_MOST_PAIRED, (volume >= LEAST_VOTES).sum())])

    @cached_property
    def pair_sums(self) -> Floats:
        """Returns, for each two of the busiest, the sum of products of their centred answers and their shared items.

        The shape is (FOLDS, 2, busiest, busiest), with zeros on the diagonal.
        """
        n, row = len(self.busiest), pd.Index(self.busiest).get_indexer(pd.Index(self.assessor))
        sums = np.zeros((FOLDS, 2, n, n))
        for fold in range(FOLDS):
            kept = (row >= 0) & (self.fold == fold)
            rows, items = row[kept], self.item[kept] // FOLDS
            sums[fold, 0] = sum(shared_products(rows, items, n, cut) for cut in self.centred[kept].T)
            sums[fold, 1] = shared_products(rows, items, n)
        return sums

    def by_item(self, values: Floats | Bools) -> Floats:
        """Returns each item's sum of these values, of which there is one for each vote."""
        return np.bincount(self.item, values, self.n_items).astype(float, copy=False)

    def by(self, assessors: Ints) -> "BinaryVotes":
        """Returns just the votes of these assessors."""
        kept = np.isin(self.assessor, assessors)
        return replace(self, item=self.item[kept], assessor=self.assessor[kept], yes=self.yes[kept])


@dataclass(frozen=True)
class ViewTest:
    """How two sides compare on the items that both voted on. Each `z` is in standard errors over items.

    Attributes:
        correlation: of what the two sides see in the items; 1 if they follow one truth.
        z: of its shortfall from 1.
        consistency: each side's Pearson correlation with itself.
        consistency_z: of the lower of those.
        predicts_better: whether a view for each side predicts held-out votes better than one truth for all.
    """

    correlation: float
    z: float
    consistency: tuple[float, float]
    consistency_z: float
    predicts_better: bool

    @property
    def both_are_consistent(self) -> bool:
        """Returns whether each side agrees with itself beyond chance. A side that guesses has no view."""
        return self.consistency_z > 2.5 and min(self.consistency) > 0.1

    @property
    def hints_at_a_difference(self) -> bool:
        """Returns whether the sides' views differ at the lenient threshold of two standard errors."""
        return self.differ(z=_HINT, most_alike=0.9)

    def differ(self, *, z: float, most_alike: float) -> bool:
        """Returns whether the sides' correlation is below `most_alike`, and short of 1 by more than `z` standard
        errors.
        """
        is_ring_of_copies = max(self.consistency) > _COPIES > min(self.consistency) + 0.1
        is_clear = self.z > z and self.correlation < most_alike and self.predicts_better
        return is_clear and self.both_are_consistent and not is_ring_of_copies


def compare_views(answers: BinaryVotes, sides: Ints) -> ViewTest | None:
    """Returns the test of whether two sides see the items alike, or None if they share too few items.

    `sides` has shape (FOLDS, assessors), and holds 0, 1 or anything else for neither, for each fold of the items.
    """
    side = sides[answers.fold, answers.assessor]
    size = np.array([answers.by_item(side == each) for each in (0, 1)])
    shared = size.all(axis=0)
    if (size[:, shared] > 1).sum(axis=1).min() < _BLOCKS / 2:
        return None
    weight = 1 / size[:, shared].sum(axis=0)

    def samples(by_item: Floats) -> Floats:
        """Sums the last axis, first over all the shared items and then without each block of them: the jackknife."""
        parts = np.array_split(by_item[..., shared] * weight, min(_BLOCKS, len(weight)), axis=-1)
        blocks = np.array([part.sum(axis=-1) for part in parts])
        return np.asarray(blocks.sum(axis=0) - np.concatenate([0 * blocks[:1], blocks]))

    ones = np.ones((len(side), 1))
    pairs = samples(_pair_sums(answers, side, ones, ones))
    one, other, both = (
        ratio(samples(_pair_sums(answers, side, *ends)), pairs, otherwise=0)
        for ends in ((answers.yes, ones), (ones, answers.yes), (answers.yes, answers.yes))
    )
    scales = np.sqrt(np.maximum(one * (1 - one) * other * (1 - other), 0))
    if not (cut_weight := scales[0].min(axis=0)).any():
        return None
    pearson = ratio(both - one * other, scales, otherwise=0) @ cut_weight / cut_weight.sum()
    tetrachoric = _tetrachoric(one, other, both) @ cut_weight / cut_weight.sum()
    consistency, consistency_z = (float(pearson[0, 0]), float(pearson[0, 1])), min(_z(pearson[:, 0]), _z(pearson[:, 1]))
    correlation, z = _disattenuated(tetrachoric)
    if z <= _HINT:  # Both must show a difference, and the other takes far longer.
        return ViewTest(correlation, z, consistency, consistency_z, predicts_better=False)

    def covariances(sides: Ints) -> tuple[Floats, Floats]:
        """Pairs' covariances as seen, and as their two loadings would have them, which come from the other folds."""
        loading = np.zeros((len(side), 1))
        for fold in range(FOLDS):
            held_out = answers.fold == fold
            loading[held_out, 0] = _side_loadings(answers, sides[fold], fold)[answers.assessor[held_out]]
        seen, expected = (_pair_sums(answers, side, each, each) for each in (loading * answers.centred, loading**2))
        return samples(seen.sum(axis=1)), samples(expected.sum(axis=1))

    # Where people work in batches, skill alone can make the pairs within a side differ from those between sides.
    seen, expected = covariances(sides)
    pooled_seen, pooled_expected = (each[0].sum() for each in covariances(np.where(np.isin(sides, (0, 1)), 0, -1)))
    explained = ratio(np.maximum(seen[0], 0) ** 2, expected[0], otherwise=0).sum()
    predicts_better = bool(explained * pooled_expected > pooled_seen**2)

    other_correlation, other_z = _disattenuated(ratio(seen, expected, otherwise=0))
    return ViewTest(max(correlation, other_correlation), min(z, other_z), consistency, consistency_z, predicts_better)


def _disattenuated(found: Floats) -> tuple[float, float]:
    """Returns the correlation between two sides, corrected for their noise, and the z of its shortfall from 1.

    `found` has shape (jackknife samples, 3): the correlation within each side, and that between them.
    """
    ceiling = np.sqrt(np.maximum(found[:, :2], 0).prod(axis=1))
    return float(ratio(found[:1, 2], ceiling[:1], otherwise=1).clip(-1, 1)[0]), _z(ceiling - found[:, 2])


def _pair_sums(answers: BinaryVotes, side: Ints, first: Floats, second: Floats) -> Floats:
    """Returns each item's sum of one vote's `first` times another's `second`, within each side and between the two.

    The shape is (3, cuts, items).
    """

    def totals(values: Floats) -> Floats:
        return np.array([[answers.by_item(column * (side == each)) for column in values.T] for each in (0, 1)])

    one, other = totals(first), totals(second)
    return np.array([*(one * other - totals(first * second)), one[0] * other[1]])


def loadings(products: Floats, met: Floats, prior_votes: float = 0) -> tuple[Floats, float]:
    """Returns how strongly each assessor follows their common view, and how strongly a typical one does.

    `products` and `met` are as in `BinaryVotes.pair_sums`. Each loading is drawn to the typical by `prior_votes` pairs.
    """
    typical = float(np.sqrt(max(products.sum(), 1e-9) / max(met.sum(), 1)))
    pairs, weight = np.nonzero(met), prior_votes * typical**2 + 1e-12
    prior: dict[str, Any] = {"prior_mean": typical, "prior_weight": weight, "start": np.full(len(met), typical)}
    return rank_one_loadings(pairs[0], pairs[1], products[pairs] / met[pairs], met[pairs], **prior), typical


def _side_loadings(answers: BinaryVotes, side_of: Ints, held_out: int) -> Floats:
    """Returns each assessor's loading on their own side's view, shape (assessors,), from all folds but `held_out`."""
    sums, found = answers.pair_sums.sum(axis=0) - answers.pair_sums[held_out], np.ones(answers.n_assessors)
    for side in (0, 1):
        among = np.flatnonzero(side_of[answers.busiest] == side)
        products, met = sums[:, among[:, None], among]
        own, found[side_of == side] = loadings(products, met, _PRIOR_VOTES * max(len(among) - 1, 1) ** 0.5)
        found[answers.busiest[among]] = own
    return np.maximum(found, 1e-3)


def _z(samples: Floats) -> float:
    """Returns the first of these values over its jackknife standard error, which the rest give."""
    return float(samples[0] / max(samples[1:].std() * np.sqrt(len(samples) - 2), 1e-3))


def _tetrachoric(one: Floats, other: Floats, both: Floats) -> Floats:
    """Returns the correlation of two normal variables that pass their thresholds this often, alone and together.

    Their covariance as yes or no is an integral over the correlation's arcsine (Sheppard), here summed and inverted.
    """
    h, k = (ndtri(np.clip(share, 1e-6, 1 - 1e-6))[..., None] for share in (one, other))
    middles = (_ANGLES[1:] + _ANGLES[:-1]) / 2
    density = np.exp(-(h**2 + k**2 - 2 * h * k * np.sin(middles)) / (2 * np.cos(middles) ** 2)) / (2 * np.pi)
    steps = density * np.diff(_ANGLES)
    wanted = (both - one * other + steps[..., : len(middles) // 2].sum(axis=-1))[..., None]
    passed = np.clip((wanted - (np.cumsum(steps, axis=-1) - steps)) / np.maximum(steps, 1e-12), 0, 1)
    return np.asarray(np.sin(_ANGLES[0] + passed @ np.diff(_ANGLES)))


LEAST_MEMBERS = 3

_SWEEPS = 3
_SURE = 3.0
_MOST_ALIKE = 0.85


@dataclass(frozen=True, eq=False)
class Camps:
    """The result of a search for camps. `grouping` is None unless they are beyond chance, and
    `views` if votes are few.
    """

    views: ViewTest | None = None
    grouping: Grouping | None = None


def find_camps(answers: BinaryVotes) -> Camps:
    """Returns the two camps among the busiest assessors, the larger first, if they hold on held-out items."""
    if len(busiest := answers.busiest) < 2 * LEAST_MEMBERS:
        return Camps()
    products, met = total = answers.pair_sums.sum(axis=0)
    camp = _split(products, met)
    sides = np.full((FOLDS, answers.n_assessors), UNKNOWN)
    for fold in range(FOLDS):
        cut = _split(*total - answers.pair_sums[fold])
        sides[fold, busiest] = cut if np.mean(cut == camp) >= 0.5 else 1 - cut
    views = compare_views(answers, sides)
    sizes = np.bincount(camp, minlength=2)
    # Two who share their mistakes are no camp, though a third can always be put with them.
    is_a_pair = np.bincount(_improved(camp, products, met, LEAST_MEMBERS - 1)).min() < LEAST_MEMBERS
    if views is None or is_a_pair or not views.differ(z=_SURE, most_alike=_MOST_ALIKE):
        return Camps(views)
    group = np.full(answers.n_assessors, UNKNOWN)
    group[busiest] = camp != (camp[0] if sizes[0] == sizes[1] else sizes.argmax())
    return Camps(views, Grouping(CAMPS, CAMP_NAMES, group))


def _split(products: Floats, met: Floats) -> Ints:
    """Returns a camp, 0 or 1, for each assessor, by the strongest pattern that one common truth leaves unexplained."""
    loading = loadings(products, met)[0]
    left = (products - np.outer(loading, loading) * met) / np.sqrt(np.maximum(met, 1))
    pattern = np.linalg.eigh(left)[1][:, -1]
    return _improved(_two_means(pattern), products, met, LEAST_MEMBERS)


def _improved(camp: Ints, products: Floats, met: Floats, least: int) -> Ints:
    """Returns the camps after moving each assessor to the one that they follow more closely. Each keeps `least`
    members.
    """
    camp, tables = camp.copy(), np.array([products, met])
    with_each = tables @ np.eye(2)[camp]  # Shape (2, assessors, camps).
    own = np.eye(2)[camp]
    for _ in range(_SWEEPS):
        for who in np.flatnonzero(_preferred(with_each, own) != camp):
            if np.count_nonzero(camp == camp[who]) > least and _preferred(with_each, own)[who] != camp[who]:
                with_each += tables[:, :, who, None] * (1 - 2 * own[who])
                camp[who], own[who] = 1 - camp[who], 1 - own[who]
    return camp


def _preferred(with_each: Floats, own: Floats) -> Ints:
    """Returns for each assessor the camp whose other members they covary with most, allowing for
    those members' noise.
    """
    among = (with_each * own).sum(axis=1, keepdims=True) - 2 * with_each * own
    is_known = (with_each[1] > 0).all(axis=1) & (among > 1e-9).all(axis=(0, 2))
    closeness = ratio(with_each[0], with_each[1] * np.sqrt(ratio(np.abs(among[0]), among[1])), otherwise=0)
    return np.asarray(np.where(is_known, closeness.argmax(axis=1), own.argmax(axis=1)))


def _two_means(values: Floats) -> Ints:
    """Returns 0 or 1 for each value: the cut into low and high that explains the most variance, with three a side."""
    order = np.argsort(values, kind="stable")
    lower = np.arange(1, len(values))
    explained = np.cumsum(values[order] - values.mean())[:-1] ** 2 / (lower * (len(values) - lower))
    allowed = (lower >= LEAST_MEMBERS) & (len(values) - lower >= LEAST_MEMBERS)
    return (np.argsort(order) > np.argmax(np.where(allowed, explained, -1))).astype(np.intp)
