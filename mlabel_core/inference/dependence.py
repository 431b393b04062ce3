"""Assessors who share their mistakes, by copying or for any other reason. The fit and the pages both ask here.

For independent assessors, chance-corrected agreement is a product of two skills: A(a,b) = r(a)·r(b). A pair that
agrees well beyond that behaves as if, some share of the time, one repeated the other.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference import hyperpriors
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with

MOST_ASSESSORS = 1_000
LEAST_OVERLAP = 20
ROUNDS = 60


@dataclass(frozen=True)
class DependentPair:
    """Two assessors' positions, and how they agree on the `items` that they share.

    `expected` is the share on which independent assessors as good would match, and `dependence` the share of the
    time that the two act as one.
    """

    first: int
    second: int
    items: int
    matches: int
    expected: float
    dependence: float


def dependent_pairs(data: Dataset) -> tuple[DependentPair, ...]:
    """Returns the pairs who agree more than their skills explain, the most dependent first."""
    return kept_with(data, "dependent pairs", lambda: _find(data))


def independent_weights(data: Dataset) -> Floats:
    """Returns each vote's weight over 1 + its dependence on the item's other votes, so a copy adds nothing."""
    votes, pairs = data.votes, dependent_pairs(data)
    if not pairs or votes.assessor is None or data.assessors is None:
        return votes.weight
    cells = [pair.first for pair in pairs], [pair.second for pair in pairs]
    between = sparse.csr_array(([pair.dependence for pair in pairs], cells), (len(data.assessors),) * 2)
    present = sparse.csr_array((votes.weight, (votes.item, votes.assessor)), (len(data.items), len(data.assessors)))
    # Copies, since scipy cannot index by an array that was unpickled.
    weights: Floats = votes.weight / (1 + (present @ (between + between.T))[votes.item.copy(), votes.assessor.copy()])
    return weights


def rank_one_loadings(
    first: Ints,
    second: Ints,
    observed: Floats,
    weight: Floats,
    start: Floats,
    *,
    prior_mean: Floats | float = 0.0,
    prior_weight: Floats | float = 1e-12,
    rounds: int = 20,
) -> Floats:
    """Returns a loading r for each assessor, so that r[first] · r[second] fits `observed` by weighted least squares.

    Every pair is listed in both orders. `start` has shape (assessors,), and each loading is drawn towards its prior.
    """
    loading = start
    for _ in range(rounds):
        partner = loading[second]
        pull = np.bincount(first, weight * observed * partner, len(start)) + prior_weight * prior_mean
        # Half a step, since both members of a pair move at once.
        loading = (loading + pull / (np.bincount(first, weight * partner**2, len(start)) + prior_weight)) / 2
    return loading


def _find(data: Dataset) -> tuple[DependentPair, ...]:
    """Returns the pairs among the busiest assessors who agree significantly more than their skills explain."""
    assessor = data.single_votes.assessor
    if data.assessors is None or assessor is None:
        return ()
    volume = np.bincount(assessor, minlength=len(data.assessors))
    crowded = np.sort(volume)[-MOST_ASSESSORS] + 1 if len(volume) > MOST_ASSESSORS else 0
    studied = np.flatnonzero(volume >= max(LEAST_OVERLAP, crowded))
    if len(studied) < 3 or not len((pairs := _pairs(data, assessor, studied)).first):
        return ()

    group = pd.factorize(pd.Series([data.groups.get(name) for name in data.assessors]))[0]
    judged = data.assessors.isin(list(data.judges))
    grouped = (group[pairs.first] == group[pairs.second]) & (group[pairs.first] >= 0)
    grouped |= judged[pairs.first] & judged[pairs.second]
    skill = _skills(pairs, grouped)
    explained = skill[pairs.first] * skill[pairs.second]
    expected = pairs.chance + (1 - pairs.chance) * explained
    excess = pairs.beyond_chance - explained
    among_all = -NormalDist().inv_cdf(hyperpriors.FALSE_ALARM / (len(excess) / 2))
    needed = np.where(grouped, hyperpriors.STANDARD_ERRORS_IN_A_GROUP, among_all)
    # It fades in over one standard error, so that no single vote switches it on.
    proof = ((excess - hyperpriors.LEAST_DEPENDENCE * (1 - explained)) / pairs.error(expected) - needed).clip(0, 1)
    dependence = np.minimum(excess / (1 - explained), 1) * proof * (pairs.shared >= LEAST_OVERLAP)
    found = np.flatnonzero((dependence > 0) & (pairs.first < pairs.second))
    return tuple(
        DependentPair(
            int(pairs.first[at]),
            int(pairs.second[at]),
            round(pairs.shared[at]),
            round(pairs.shared[at] * pairs.agreed[at]),
            float(expected[at]),
            float(dependence[at]),
        )
        for at in found[np.argsort(-dependence[found], kind="stable")]
    )


@dataclass(frozen=True)
class _Pairs:
    """Pairs with votes in common, each in both orders: how many, the share that agree, and the share chance gives."""

    first: Ints
    second: Ints
    shared: Floats
    agreed: Floats
    chance: Floats

    @property
    def beyond_chance(self) -> Floats:
        """Returns each pair's agreement, corrected for chance."""
        return (self.agreed - self.chance) / (1 - self.chance)

    def error(self, agreed: Floats | float) -> Floats:
        """Returns the standard error of `beyond_chance`, if this share truly agree."""
        share = np.clip(agreed, 0.05, 0.95)
        error: Floats = np.sqrt(share * (1 - share) / self.shared) / (1 - self.chance)
        return error


def _pairs(data: Dataset, assessor: Ints, studied: Ints) -> _Pairs:
    """Returns the overlap, agreement and chance agreement of every pair of the studied assessors."""
    votes, n_classes = data.single_votes, len(data.classes)

    def by_assessor(column: Ints) -> sparse.csr_array:
        return sparse.csr_array(sparse.csr_array((votes.weight, (assessor, column)))[studied])

    voted = by_assessor(votes.item)
    said = by_assessor(pd.factorize(votes.item.astype(np.int64) * n_classes + votes.choice)[0])
    shared, agreed = (voted @ voted.T).toarray(), (said @ said.T).toarray()
    np.fill_diagonal(shared, 0)
    class_shares = by_assessor(votes.choice).toarray() + 1 / n_classes
    class_shares /= class_shares.sum(axis=1, keepdims=True)
    chance = class_shares @ class_shares.T
    pair = np.nonzero(shared * (chance < 0.99))
    return _Pairs(studied[pair[0]], studied[pair[1]], shared[pair], agreed[pair] / shared[pair], chance[pair])


def _skills(pairs: _Pairs, grouped: Bools) -> Floats:
    """Returns each assessor's skill, by the likelier of two fits: from typical skills, and from the highest."""
    typical = np.quantile(pairs.beyond_chance, 0.5, weights=pairs.shared, method="inverted_cdf")
    best = np.zeros(pairs.first.max() + 1)
    np.maximum.at(best, pairs.first, pairs.beyond_chance - pairs.error(0.5))
    fits = [_fitted(np.sqrt(start.clip(0.01)), pairs, grouped) for start in (np.full_like(best, typical), best)]
    return min(fits, key=lambda fit: fit[0])[1]


def _fitted(skill: Floats, pairs: _Pairs, grouped: Bools) -> tuple[float, Floats]:
    """Returns the loss and the skills, by reweighted least squares in which only too much agreement is an outlier.

    The skills have a Cauchy prior, since a few may be far from the rest. Its centre is their median, but no less than
    usual: two who agree among guessers are likelier to be good than to be copying.
    """
    first, second, observed = pairs.first, pairs.second, pairs.beyond_chance
    error = np.hypot(pairs.error(float(np.average(pairs.agreed, weights=pairs.shared))), hyperpriors.MODEL_ERROR)
    trust, paired = np.where(grouped, 0.1, 1.0) / error**2, np.unique(first)
    for _ in range(ROUNDS):
        partner, typical = skill[second], max(float(np.median(skill[paired])), hyperpriors.COMPETENCE.mean)
        residual, spread = observed - skill[first] * partner, hyperpriors.SKILL_SPREAD**2 + (skill - typical) ** 2
        damping = 1 + (np.maximum(residual, 0) / (hyperpriors.OUTLIER * error)) ** 2
        fitted = rank_one_loadings(
            first, second, observed, trust / damping**2, skill, prior_mean=typical, prior_weight=2 / spread, rounds=1
        )
        move = np.clip(fitted, -0.99, 0.99) - skill
        skill = skill + move
        if np.abs(move).max() < 1e-3:
            break
    return float(trust @ (residual**2 / damping) / 4 + np.log(spread[paired]).sum()), skill
