"""Finds two camps among assessors from their votes alone.

Any crowd can be cut in two so that the halves seem to differ. So the cut is made on three quarters of the items and
judged on the rest, for each quarter in turn.
"""

from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.disagreement.groups.groupings import CAMP_NAMES, CAMPS, Grouping
from mlabel_core.analysis.disagreement.groups.views import FOLDS, BinaryVotes, ViewTest, compare_views, loadings
from mlabel_core.analysis.disagreement.tally import ratio
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.support.arrays import Floats, Ints

LEAST_MEMBERS = 3

_SWEEPS = 3
_SURE = 3.0
_MOST_ALIKE = 0.85


@dataclass(frozen=True, eq=False)
class Camps:
    """`grouping` is None unless the camps are beyond chance. `views` is None if the votes are too few to tell."""

    views: ViewTest | None = None
    grouping: Grouping | None = None


def find_camps(answers: BinaryVotes) -> Camps:
    """Among the busiest assessors. The larger camp comes first."""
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
    """0 or 1 for each assessor: a cut through the strongest pattern that one common truth leaves, then improved."""
    loading = loadings(products, met)[0]
    left = (products - np.outer(loading, loading) * met) / np.sqrt(np.maximum(met, 1))
    pattern = np.linalg.eigh(left)[1][:, -1]
    return _improved(_two_means(pattern), products, met, LEAST_MEMBERS)


def _improved(camp: Ints, products: Floats, met: Floats, least: int) -> Ints:
    """Moves each to the camp whose view they follow more closely, while theirs has more than `least` members."""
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
    """Each one's camp, by their covariance with its other members, over the root of those members' with each other."""
    among = (with_each * own).sum(axis=1, keepdims=True) - 2 * with_each * own
    is_known = (with_each[1] > 0).all(axis=1) & (among > 1e-9).all(axis=(0, 2))
    closeness = ratio(with_each[0], with_each[1] * np.sqrt(ratio(np.abs(among[0]), among[1])), otherwise=0)
    return np.asarray(np.where(is_known, closeness.argmax(axis=1), own.argmax(axis=1)))


def _two_means(values: Floats) -> Ints:
    order = np.argsort(values, kind="stable")
    lower = np.arange(1, len(values))
    explained = np.cumsum(values[order] - values.mean())[:-1] ** 2 / (lower * (len(values) - lower))
    allowed = (lower >= LEAST_MEMBERS) & (len(values) - lower >= LEAST_MEMBERS)
    return (np.argsort(order) > np.argmax(np.where(allowed, explained, -1))).astype(np.intp)
