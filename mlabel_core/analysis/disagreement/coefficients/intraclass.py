"""The intraclass correlations of absolute agreement, for one rating and for an item's mean rating.

A rating is an item's effect plus an assessor's plus noise, all random. The variances come from the analysis of variance
by fitting constants (Henderson's third method), which uses every rating of a table with gaps and is the usual analysis
on a full one. The intervals are McGraw and Wong's (1996), with that method's multipliers for the table's two sizes.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import fdtri

from mlabel_core.analysis.disagreement.intervals import NO_PAIRS, ONE_CLASS, Coefficient
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True)
class Intraclass:
    """`average` is for the mean of `ratings` ratings. `is_two_way` unless assessors could not be told from noise."""

    single: Coefficient
    average: Coefficient
    ratings: float = 0
    is_two_way: bool = True
    has_gaps: bool = False


@dataclass(frozen=True)
class Term:
    """A mean square, whose expectation is the noise's variance plus `multiplier` times the effect's."""

    mean_square: float
    freedom: float
    multiplier: float = 1


@dataclass(frozen=True, eq=False)
class Design:
    """Which item and assessor each rating belongs to, both numbered from 0 with none unused."""

    item: Ints
    assessor: Ints

    @classmethod
    def of(cls, item: Ints, assessor: Ints) -> "Design":
        return cls(_renumbered(item), _renumbered(assessor))

    @cached_property
    def cells(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(self.item)), (self.item, self.assessor)))

    @cached_property
    def islands(self) -> int:
        """The number of teams that share no item with each other."""
        from scipy.sparse.csgraph import connected_components  # Slow to import, and only a scale needs it.

        n_items, size = self.cells.shape[0], sum(self.cells.shape)
        links = sparse.csr_array((np.ones(len(self.item)), (self.item, n_items + self.assessor)), (size, size))
        return int(connected_components(links, directed=False)[0])

    @cached_property
    def noise_freedom(self) -> int:
        return len(self.item) - sum(self.cells.shape) + self.islands

    def residuals(self, ratings: Floats) -> Floats:
        """What least squares leaves once each item and each assessor has an effect."""
        from scipy.sparse.linalg import LinearOperator, cg

        cells, size, volume = self.cells, np.bincount(self.item), np.bincount(self.assessor)
        across = cells.T.tocsr()
        normal = LinearOperator((len(volume),) * 2, lambda x: volume * x - across @ (cells @ x / size), dtype=float)
        centred = _centred(ratings, self.item)
        wanted, scaling = np.bincount(self.assessor, centred), sparse.diags_array(1 / volume)
        effects, _ = cg(normal, wanted, rtol=1e-10, atol=1e-10 * np.linalg.norm(centred), M=scaling, maxiter=2000)
        return centred - _centred(effects[self.assessor], self.item)

    def terms(self, ratings: Floats) -> tuple[Term, Term, Term]:
        """Items, assessors and noise. It needs some `noise_freedom`."""
        left = float(np.square(self.residuals(ratings)).sum())
        squares = self.cells.power(2)

        def term(axis: int, other: Ints) -> Term:
            freedom = self.cells.shape[axis] - self.islands
            gained = max(float(np.square(_centred(ratings, other)).sum()) - left, 0)
            spanned = len(ratings) - (squares.sum(axis=axis) / np.bincount(other)).sum()
            return Term(gained / freedom, freedom, spanned / freedom)

        return term(0, self.assessor), term(1, self.item), Term(left / self.noise_freedom, self.noise_freedom)

    @property
    def is_crossed(self) -> bool:
        """Whether assessors meet often enough for their effects to leave the noise a fair share of the freedom."""
        within_items = len(self.item) - self.cells.shape[0]
        return min(self.cells.shape) > self.islands and self.noise_freedom >= max(within_items / 4, 1)


def intraclass(item: Ints, assessor: Ints | None, ratings: Floats, weight: Floats) -> Intraclass:
    """From the items that have two ratings or more. `weight` is above 1 only where no assessor is named."""
    kept = np.bincount(item, weight)[item] >= 2
    if not kept.any():
        return _undefined(NO_PAIRS)
    item, ratings, weight = _renumbered(item[kept]), ratings[kept], weight[kept]
    size = np.bincount(item, weight)
    if ratings.min() == ratings.max():
        return _undefined(ONE_CLASS)
    if len(size) < 2:
        return _undefined("Only one item has two ratings.")
    ratings = (ratings - ratings.min()) / np.ptp(ratings)
    design = None if assessor is None else Design.of(item, assessor[kept])
    is_two_way = design is not None and design.is_crossed
    if design is not None and is_two_way:
        bounds, has_gaps = _two_way(*design.terms(ratings)), design.cells.nnz < np.prod(design.cells.shape)
    else:
        bounds, has_gaps = _one_way(item, ratings, weight), size.min() < size.max()
    if not np.isfinite(bounds[0]):
        return _undefined("The items and the assessors all have the same mean rating.")
    k = float(1 / np.mean(1 / size))
    # Spearman and Brown's formula has a pole at −1 / (k − 1), and no meaning beneath it.
    stretch = 1 + (k - 1) * bounds
    averaged = np.divide(k * bounds, stretch, out=np.full(3, np.nan), where=stretch > 1e-9)
    return Intraclass(_coefficient(bounds), _coefficient(averaged), k, is_two_way, bool(has_gaps))


def _two_way(items: Term, assessors: Term, noise: Term) -> Floats:
    """The value, then its low and high ends."""
    k, n = items.multiplier, assessors.multiplier
    rows, columns, error = items.mean_square, assessors.mean_square, noise.mean_square
    if columns + error < 1e-18:
        return np.ones(3)
    rest = k * columns + (k * n - k - n) * error
    if rest + n * rows < 1e-18:
        return np.full(3, np.nan)
    value = n * (rows - error) / (rest + n * rows)
    a, b = k * value * columns, (n * (1 - value) + k * value * (n - 1)) * error
    with np.errstate(all="ignore"):
        freedom = np.divide((a + b) ** 2, a**2 / assessors.freedom + b**2 / noise.freedom)
        scaled = rows / fdtri(items.freedom, freedom, [0.975, 0.025])
        return np.array([value, *(n * (scaled - error) / (rest + n * scaled))])


def _one_way(item: Ints, ratings: Floats, weight: Floats) -> Floats:
    size, total = np.bincount(item, weight), weight.sum()
    means = np.bincount(item, weight * ratings) / size
    between, within = len(size) - 1, total - len(size)
    rows = size @ (means - size @ means / total) ** 2 / between
    error = weight @ (ratings - means[item]) ** 2 / within
    k = (total - size @ size / total) / between
    scaled = rows / np.array([1, *fdtri(between, within, [0.975, 0.025])])
    return np.asarray((scaled - error) / (scaled + (k - 1) * error))


def _coefficient(bounds: Floats) -> Coefficient:
    value, low, high = (round(float(each), 12) + 0.0 for each in bounds)
    if np.isnan(value):
        return Coefficient(reason="The items' mean ratings hardly differ.")
    return Coefficient(value, min(low, value), max(high, value)) if np.isfinite(bounds).all() else Coefficient(value)


def _undefined(reason: str) -> Intraclass:
    return Intraclass(Coefficient(reason=reason), Coefficient(reason=reason))


def _renumbered(positions: Ints) -> Ints:
    return (np.cumsum(np.bincount(positions) > 0) - 1)[positions]


def _centred(values: Floats, group: Ints) -> Floats:
    return values - (np.bincount(group, values) / np.bincount(group))[group]
