"""Assessors who share their mistakes, by copying or for any other reason. The fit and the pages both ask here.

For independent assessors, chance-corrected agreement is a product of two skills: A(a,b) = r(a)·r(b). A pair that
agrees well beyond that behaves as if, some share of the time, one repeated the other.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset, Names
from mlabel_core.inference import hyperpriors
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import kept_with

MOST_ASSESSORS = 1_000
LEAST_OVERLAP = 20
ROUNDS = 60


class DependentPair(NamedTuple):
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
    """Returns a tuple with a `DependentPair` for each two assessors who agree more than their skills explain, the most
    dependent first. Each holds their positions, their matches and how often they act as one.
    """

    def find() -> tuple[DependentPair, ...]:
        """Returns the dependent pairs among the busiest assessors, or none if fewer than three have enough votes."""
        if data.assessors is None or (assessor := data.single_votes.assessor) is None:
            return ()
        volume = np.bincount(assessor, minlength=len(data.assessors))
        crowded = np.sort(volume)[-MOST_ASSESSORS] + 1 if len(volume) > MOST_ASSESSORS else 0
        studied = np.flatnonzero(volume >= max(LEAST_OVERLAP, crowded))
        return _Pairs(data, data.assessors, assessor, studied).dependent() if len(studied) >= 3 else ()

    return kept_with(data, "dependent pairs", find)


def independent_weights(data: Dataset) -> Floats:
    """Returns an array of each vote's weight divided by 1 + its dependence on the item's other votes, so that a copied
    vote adds nothing.
    """
    votes, pairs = data.votes, dependent_pairs(data)
    if not pairs or votes.assessor is None or data.assessors is None:
        return votes.weight
    cells = [pair.first for pair in pairs], [pair.second for pair in pairs]
    between = sparse.csr_array(([pair.dependence for pair in pairs], cells), (len(data.assessors),) * 2)
    present = sparse.csr_array((votes.weight, (votes.item, votes.assessor)), (len(data.items), len(data.assessors)))
    # Copies, since scipy cannot index by an array that was unpickled.
    return votes.weight / (1 + (present @ (between + between.T))[votes.item.copy(), votes.assessor.copy()])


def rank_one_loadings(
    first: Ints,
    second: Ints,
    observed: Floats,
    weight: Floats,
    start: Floats,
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


class _Pairs:
    """The pairs of `studied` assessors who have votes in common, each in both orders. Arrays have shape (pairs,).

    Attributes:
        shared, agreed, chance: the number of votes in common, the share that agree, and the share that chance gives.
        grouped: whether the two are both judges, or in one of the user's groups.
    """

    def __init__(self, data: Dataset, names: Names, assessor: Ints, studied: Ints) -> None:
        votes, n_classes = data.single_votes, len(data.classes)
        item_and_class = pd.factorize(votes.item.astype(np.int64) * n_classes + votes.choice)[0]
        columns = votes.item, item_and_class, votes.choice
        voted, said, by_class = (sparse.csr_array((votes.weight, (assessor, each)))[studied] for each in columns)
        shared, agreed = (voted @ voted.T).toarray(), (said @ said.T).toarray()
        np.fill_diagonal(shared, 0)
        class_shares = by_class.toarray() + 1 / n_classes
        class_shares /= class_shares.sum(axis=1, keepdims=True)
        chance = class_shares @ class_shares.T
        pair = np.nonzero(shared * (chance < 0.99))
        self.first, self.second = studied[pair[0]], studied[pair[1]]
        self.shared = shared[pair]
        self.agreed = agreed[pair] / shared[pair]
        self.chance = chance[pair]
        self.beyond_chance = (self.agreed - self.chance) / (1 - self.chance)

        group = pd.factorize(pd.Series([data.groups.get(name) for name in names]))[0]
        is_judge = names.isin(list(data.judges))
        in_one_group = (group[self.first] == group[self.second]) & (group[self.first] >= 0)
        self.grouped = in_one_group | (is_judge[self.first] & is_judge[self.second])

    def dependent(self) -> tuple[DependentPair, ...]:
        """Returns a tuple with a `DependentPair` for each two assessors who agree significantly more than their skills
        explain, the most dependent first.
        """
        if not len(self.first):
            return ()
        skill = self._skills()
        explained = skill[self.first] * skill[self.second]
        expected = self.chance + (1 - self.chance) * explained
        excess = self.beyond_chance - explained
        among_all = -NormalDist().inv_cdf(hyperpriors.FALSE_ALARM / (len(excess) / 2))
        needed = np.where(self.grouped, hyperpriors.STANDARD_ERRORS_IN_A_GROUP, among_all)
        # It fades in over one standard error, so that no single vote switches it on.
        proof = ((excess - hyperpriors.LEAST_DEPENDENCE * (1 - explained)) / self._error(expected) - needed).clip(0, 1)
        dependence = np.minimum(excess / (1 - explained), 1) * proof
        found = np.flatnonzero((dependence > 0) & (self.shared >= LEAST_OVERLAP) & (self.first < self.second))
        found = found[np.argsort(-dependence[found], kind="stable")]
        items, matches = np.rint([self.shared, self.shared * self.agreed]).astype(int)
        columns = self.first, self.second, items, matches, expected, dependence
        return tuple(DependentPair(*(column[at].item() for column in columns)) for at in found)

    def _error(self, agreed: Floats | float) -> Floats:
        """Returns an array of the standard error of each pair of assessors' chance-corrected agreement, if they truly
        agree on this share of their votes.
        """
        share = np.clip(agreed, 0.05, 0.95)
        error: Floats = np.sqrt(share * (1 - share) / self.shared) / (1 - self.chance)
        return error

    def _skills(self) -> Floats:
        """Returns an array of each assessor's skill, such that two skills multiply to the pair's chance-corrected
        agreement. It is the likelier of two fits: from typical skills, and from the highest.
        """
        typical = np.quantile(self.beyond_chance, 0.5, weights=self.shared, method="inverted_cdf")
        best = np.zeros(self.first.max() + 1)
        np.maximum.at(best, self.first, self.beyond_chance - self._error(0.5))
        fits = [self._fit_skills(np.sqrt(start.clip(0.01))) for start in (np.full_like(best, typical), best)]
        return min(fits, key=lambda fit: fit[0])[1]

    def _fit_skills(self, skill: Floats) -> tuple[float, Floats]:
        """Returns a pair, the loss and each assessor's skill, by reweighted least squares from this start.

        Only too much agreement is an outlier. The skills have a Cauchy prior, since a few may be far from the rest.
        Its centre is their median, but no less than usual: two who agree among guessers are likelier to be good than
        to be copying.
        """
        first, second, observed = self.first, self.second, self.beyond_chance
        error = np.hypot(self._error(float(np.average(self.agreed, weights=self.shared))), hyperpriors.MODEL_ERROR)
        trust, paired = np.where(self.grouped, 0.1, 1.0) / error**2, np.unique(first)
        for _ in range(ROUNDS):
            typical = max(float(np.median(skill[paired])), hyperpriors.COMPETENCE.mean)
            residual = observed - skill[first] * skill[second]
            spread = hyperpriors.SKILL_SPREAD**2 + (skill - typical) ** 2
            damping = 1 + (np.maximum(residual, 0) / (hyperpriors.OUTLIER * error)) ** 2
            weight = trust / damping**2
            pull = 2 / spread
            fitted = rank_one_loadings(first, second, observed, weight, skill, typical, pull, rounds=1)
            before = skill
            skill = fitted.clip(-0.99, 0.99)
            if np.abs(skill - before).max() < 1e-3:
                break
        return float(trust @ (residual**2 / damping) / 4 + np.log(spread[paired]).sum()), skill
