"""The intraclass correlations of absolute agreement and of consistency, for one rating and for an item's mean rating.

A rating is an item's effect plus an assessor's plus noise, all random. The variances come from the analysis of variance
by fitting constants (Henderson's third method), which uses every rating of a table with gaps and is the usual analysis
on a full one.

The intervals from normal theory are the F interval (McGraw and Wong 1996) and, for absolute agreement, the generalised
pivotal one (Tian and Cappelleri 2004), which holds with as few as two assessors. Ratings are seldom normal, so each is
widened to take in the interval from sampling the items, which assumes no distribution.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import fdtri

from mlabel_core.analysis.disagreement.coefficients.chance import NO_PAIRS, ONE_CLASS, alpha_with
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.tally import Squared, Tally, ratio
from mlabel_core.support.arrays import Floats, Ints

_DRAWS = 20_000


@dataclass(frozen=True)
class Intraclass:
    """The ICCs of `absolute` agreement and of `consistency`, each for one rating and for a mean of `ratings` ratings.

    Consistency is None, and the model is one-way, if the assessors' leniency could not be told from noise.
    """

    absolute: tuple[Coefficient, Coefficient]
    consistency: tuple[Coefficient, Coefficient] | None = None
    ratings: float = 0
    has_gaps: bool = False


@dataclass(frozen=True)
class Term:
    """A mean square, whose expectation is the noise's variance plus `multiplier` times the effect's."""

    mean_square: float
    freedom: float
    multiplier: float = 1


class RatingDesign:
    """Which item and assessor each rating belongs to, both numbered afresh from 0 with none unused.

    Attributes:
        cells: the sparse item × assessor table of the numbers of ratings.
        islands: the number of teams of assessors that share no item with each other.
        noise_freedom: the degrees of freedom that the items' and assessors' effects leave to the noise.
        is_crossed: whether the assessors meet often enough for their leniency to be told from noise.
    """

    def __init__(self, item: Ints, assessor: Ints) -> None:
        """Numbers the ratings' items and assessors afresh, and works out how well they are linked."""
        from scipy.sparse.csgraph import connected_components  # Slow to import, and only a scale needs it.

        self.item = _renumbered(item)
        self.assessor = _renumbered(assessor)
        ones = np.ones(len(item))
        self.cells = sparse.csr_array((ones, (self.item, self.assessor)))
        n_items = self.cells.shape[0]
        n_effects = sum(self.cells.shape)
        links = sparse.csr_array((ones, (self.item, n_items + self.assessor)), (n_effects, n_effects))
        self.islands = int(connected_components(links, directed=False)[0])
        self.noise_freedom = len(item) - n_effects + self.islands
        is_enough = self.noise_freedom >= max((len(item) - n_items) / 4, 1)
        self.is_crossed = is_enough and min(self.cells.shape) > self.islands

    def leniencies(self, ratings: Floats) -> Floats:
        """Returns an array that gives for each rating how much higher its assessor tends to rate, by least squares with
        item effects.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        cells, size, volume = self.cells, np.bincount(self.item), np.bincount(self.assessor)
        across = cells.T.tocsr()
        normal = LinearOperator((len(volume),) * 2, lambda x: volume * x - across @ (cells @ x / size), dtype=float)
        centred = _centred(ratings, self.item)
        wanted, scaling = np.bincount(self.assessor, centred), sparse.diags_array(1 / volume)
        # Where everyone agrees only rounding is left, and the solver must not chase that.
        tolerance = 1e-10 * np.linalg.norm(centred) + 1e-15 * np.abs(ratings).sum()
        effects, _ = cg(normal, wanted, rtol=1e-10, atol=tolerance, M=scaling, maxiter=2000)
        return np.asarray(effects[self.assessor])

    def terms(self, ratings: Floats, leniencies: Floats) -> tuple[Term, Term, Term]:
        """Returns three `Term`s of an analysis of variance, for the items, the assessors and the noise. Each holds a
        mean square and its degrees of freedom. The design must be crossed.
        """
        left = float(np.square(_centred(ratings - leniencies, self.item)).sum())
        squares = self.cells.power(2)

        def term(axis: int, other: Ints) -> Term:
            """Returns the mean square of the effects along this axis of `cells`, beyond those of the `other` factor."""
            freedom = self.cells.shape[axis] - self.islands
            gained = max(float(np.square(_centred(ratings, other)).sum()) - left, 0)
            spanned = len(ratings) - (squares.sum(axis=axis) / np.bincount(other)).sum()
            return Term(gained / freedom, freedom, spanned / freedom)

        return term(0, self.assessor), term(1, self.item), Term(left / self.noise_freedom, self.noise_freedom)


def intraclass(item: Ints, assessor: Ints | None, ratings: Floats, weight: Floats) -> Intraclass:
    """Returns an `Intraclass`, which holds the intraclass correlations of absolute agreement and of consistency, on the
    items that have two ratings or more. `weight` is above 1 only without named assessors.
    """
    kept = np.bincount(item, weight)[item] >= 2
    item, ratings, weight = _renumbered(item[kept]), ratings[kept], weight[kept]
    size = np.bincount(item, weight)
    if len(size) < 2 or ratings.min() == ratings.max():
        undefined = Coefficient(reason="Only one item has two ratings.") if len(np.unique(ratings)) > 1 else ONE_CLASS
        return Intraclass((undefined, undefined) if len(item) else (NO_PAIRS, NO_PAIRS))
    ratings = (ratings - ratings.min()) / np.ptp(ratings)
    k = float(1 / np.mean(1 / size))

    def single_and_average(bounds: Floats, values: Floats) -> tuple[Coefficient, Coefficient]:
        """Returns a pair: the ICC of one of these values, with its interval widened, and that of a mean of k."""
        bounds = _widened(bounds, item, values, weight)
        # Spearman and Brown's formula has a pole at −1 / (k − 1), and no meaning beneath it.
        averaged = np.maximum(ratio(k * bounds, 1 + (k - 1) * bounds - 1e-13, otherwise=-np.inf), [-np.inf, -1, -1])
        return _coefficient(bounds), _coefficient(averaged)

    if assessor is None or not (design := RatingDesign(item, assessor[kept])).is_crossed:
        one_way = single_and_average(_by_f_ratio(*_one_way_terms(item, ratings, weight)), ratings)
        return Intraclass(one_way, None, k, has_gaps=bool(size.min() < size.max()))
    step, leniencies = np.diff(np.unique(ratings)).min(), design.leniencies(ratings)
    items, assessors, noise = design.terms(ratings, leniencies)
    # In whole steps, so that ratings which matched still do where the leniencies hardly differ.
    adjusted = ratings - step * np.round((leniencies - leniencies.mean()) / step)
    absolute = single_and_average(_absolute(items, assessors, noise), ratings)
    consistency = single_and_average(_by_f_ratio(items, noise), adjusted)
    return Intraclass(absolute, consistency, k, has_gaps=bool(design.cells.nnz < np.prod(design.cells.shape)))


def _absolute(items: Term, assessors: Term, noise: Term) -> Floats:
    """Returns an array of three numbers: ICC(2,1) and its interval's two ends, from seeded draws of the variances."""
    rng = np.random.default_rng(0)
    terms = (items, assessors, noise)
    draws = (term.mean_square * np.append(1, term.freedom / rng.chisquare(term.freedom, _DRAWS)) for term in terms)
    rows, columns, error = draws
    of_items = (rows - error) / items.multiplier
    icc = ratio(of_items, of_items + (columns - error) / assessors.multiplier + error - 1e-18)
    return np.array([icc[0], *np.quantile(np.nan_to_num(icc[1:], nan=-1).clip(-1, 1), [0.025, 0.975])])


def _by_f_ratio(items: Term, noise: Term) -> Floats:
    """Returns an array of three numbers: an ICC, which is the items' share of the variance of items and noise, and its
    F interval's two ends.
    """
    rows = items.mean_square / np.array([1, *fdtri(items.freedom, noise.freedom, [0.975, 0.025])])
    return ratio(rows - noise.mean_square, rows + (items.multiplier - 1) * noise.mean_square - 1e-18)


def _widened(bounds: Floats, item: Ints, ratings: Floats, weight: Floats) -> Floats:
    """Returns an array of three numbers: the given ICC and its interval's two ends, widened to take in the interval
    from sampling the items.
    """
    values, step = np.unique(ratings.round(9), return_inverse=True)
    if not np.isfinite(bounds[0]) or len(values) < 2:
        return bounds
    alpha = alpha_with(Tally.of(item, step, weight, (item.max() + 1, len(values))), Squared([values]))[0]
    ends = np.array([alpha.low, alpha.high]) - alpha.value + bounds[0]
    return np.array([bounds[0], max(min(bounds[1], ends[0]), -1), min(max(bounds[2], ends[1]), 1)])


def _one_way_terms(item: Ints, ratings: Floats, weight: Floats) -> tuple[Term, Term]:
    """Returns two `Term`s of a one-way analysis of variance, between items and within them. Each holds a mean square
    and its degrees of freedom.
    """
    size, total = np.bincount(item, weight), weight.sum()
    means = np.bincount(item, weight * ratings) / size
    between, within = len(size) - 1, total - len(size)
    rows = size @ (means - size @ means / total) ** 2 / between
    error = weight @ (ratings - means[item]) ** 2 / within
    return Term(rows, between, (total - size @ size / total) / between), Term(error, within)


def _coefficient(bounds: Floats) -> Coefficient:
    """Returns a value and its two ends as a Coefficient, which is undefined if the value is not finite."""
    value, low, high = (round(float(each), 12) + 0.0 for each in bounds)
    if not np.isfinite(value):
        return Coefficient(reason="The items' mean ratings hardly differ.")
    return Coefficient(value, min(low, value), max(high, value)) if np.isfinite(bounds).all() else Coefficient(value)


def _renumbered(positions: Ints) -> Ints:
    """Returns an array with each position replaced by its dense rank from 0, so that [2, 7, 2] becomes [0, 1, 0]."""
    return (np.cumsum(np.bincount(positions) > 0) - 1)[positions]


def _centred(values: Floats, group: Ints) -> Floats:
    """Returns an array of each value less the mean of its group."""
    return values - (np.bincount(group, values) / np.bincount(group))[group]
