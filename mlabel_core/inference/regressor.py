"""The paper's regression form: each item has several candidate numbers, and one of them is right.

A regressor with Gaussian noise is the part of the loop that a classifier usually is. EM finds a local maximum, and
distractors that lie to one side make false ones, so the loop is given several starts.
"""

from collections.abc import Iterator, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from mlabel_core.data.errors import InputError
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import Iteration, Predictions, expectation_maximisation
from mlabel_core.inference.settings import Settings
from mlabel_core.inference.votes.priors import FixedPrior
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import counted

MOST_CELLS = 100_000_000
# As shares of the candidates' deviation and variance. A perfect fit would otherwise divide by 0.
LEAST_NOISE = 1e-9
LEAST_VARIANCE_SHARE = 1e-6
TRIAL_ITERATIONS = 12
# Out of fold, or with a regressor that draws random numbers, the posteriors never settle.
ITERATIONS_WITHOUT_GAIN = 4


class Candidates(NamedTuple):
    """Both have shape (items, most candidates on an item). An empty place has the value NaN and the prior 0."""

    values: Floats
    prior: Floats


class GaussianRegression:
    """p(y|x) = N(y; f(x), σ²), where the loop's classes are an item's candidates. Every item must have one.

    Σ_y q(i,y) (y − f(x_i))² is least where the squared distance to the posterior mean is, so the regressor gets one
    row an item and needs no sample weights. With `folds`, an item's f comes from a regressor that never saw it.

    Attributes:
        fitted, noise: the last M-step's f and σ.
    """

    def __init__(self, X: Any, candidates: Candidates, regressor: Any, folds: int | None = None) -> None:
        self._X, self._prior, self._regressor = X, candidates.prior, regressor
        self._folds = KFold(min(folds, len(self._prior)), shuffle=True, random_state=0) if folds else None
        self._values = np.nan_to_num(candidates.values)
        self._least_noise = LEAST_NOISE * (self._values[self._prior > 0].std() or 1.0)

    def iterations(self, start: Floats, *, max_iter: int, tol: float) -> Iterator[Iteration]:
        """Returns an iterator that runs EM from this first posterior, and gives each `Iteration`."""
        return expectation_maximisation(FixedPrior(start, self._prior), self, max_iter=max_iter, tol=tol)

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds each candidate number's Gaussian density, rescaled to sum to 1 within
        its item, after refitting the regressor to the posterior means.
        """
        means = (posterior * self._values).sum(axis=1)
        self.fitted = clone(self._regressor).fit(self._X, means)
        if self._folds:
            predicted = cross_val_predict(self._regressor, self._X, means, cv=self._folds)
        else:
            predicted = self.fitted.predict(self._X)
        squares = np.where(self._prior > 0, self._values - np.reshape(predicted, (-1, 1)), 0) ** 2
        self.noise = max(float(np.sqrt((posterior * squares).sum() / len(squares))), self._least_noise)

        # Far candidates' densities would underflow, so each item's are rescaled, and the objective gets the scales.
        densities = np.where(self._prior > 0, -squares / (2 * self.noise**2), -np.inf)
        log_scales = softmax_in_place(densities) - np.log(self.noise * np.sqrt(2 * np.pi))
        return Predictions(densities, -float(log_scales.sum()), self.fitted.predict)


class _Run:
    """The loop from one start. It makes its first few iterations at once, and can be taken up again."""

    def __init__(self, model: GaussianRegression, start: Floats, settings: Settings) -> None:
        self.model, self._loop = model, model.iterations(start, max_iter=settings.max_iter, tol=settings.tol)
        self.last = next(self._loop)
        self.best = -np.inf
        self._best_at = 0
        self.converged = False
        self.advance(TRIAL_ITERATIONS)

    def advance(self, iterations: int | None = None) -> None:
        """Runs so many more iterations or, by default, until the posteriors settle or the objective stops rising."""
        loop = islice(self._loop, iterations)
        while not self.converged and (last := next(loop, None)):
            if last.objective is not None and last.objective > self.best:
                self.best, self._best_at = last.objective, last.number
            self.last = last
            self.converged = last.converged or last.number - self._best_at >= ITERATIONS_WITHOUT_GAIN

    def merit(self, candidates: Candidates) -> float:
        """Returns the number by which EM runs from different starts are compared: this run's best objective so far,
        plus the log likelihood of the rejected candidates under one Gaussian.

        The objective alone would prefer a line through a dense heap of distractors, which has more candidates near it.
        """
        is_candidate = candidates.prior > 0
        values = candidates.values[is_candidate]
        rejected = (1 - self.last.posterior[is_candidate]).clip(0)
        if rejected.sum() < 0.5 or not values.var():
            return self.best
        variance = np.cov(values, aweights=rejected, ddof=0)
        return float(self.best - rejected.sum() / 2 * np.log(variance / values.var() + LEAST_VARIANCE_SHARE))


def _starts(candidates: Candidates) -> Iterator[Floats]:
    """Yields the arrays, items × candidates, from which to start EM: the prior, and then all the weight on each item's
    lowest, highest and most unusual candidate.
    """
    yield candidates.prior
    if (candidates.prior.max(axis=1) < 1).any():
        values = np.where(candidates.prior > 0, candidates.values, np.nan)
        for merit in (-values, values, np.abs(values - np.nanmedian(values))):
            yield (np.nanargmax(merit, axis=1)[:, None] == np.arange(values.shape[1])).astype(float)


@dataclass(eq=False, repr=False)
class MultipleLabelRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Learns from items whose one true number is known only to be among some candidates.

    This is the regression form of Jin and Ghahramani, "Learning with Multiple Labels" (NIPS 2002). The E-step weighs
    each candidate by its prior and by a Gaussian around the prediction, and the M-step refits the regressor and the
    Gaussian's width. `X` goes to the regressor as it is. `y` has, for each item, one of:

    - a list, tuple or set of candidate numbers, which may be empty; or a row of a table, with NaN in empty places;
    - a dict of {number: prior};
    - one number.

    Args:
        regressor: any scikit-learn regressor or pipeline; None is `LinearRegression`.
        cv: in so many folds, each item's candidates are weighed by a regressor that never saw them. A regressor that
            can memorise its items needs that. "auto" is 5, or None for scikit-learn's linear models.
        max_iter, tol: the loop stops when no posterior moves by more than `tol`, or the objective stops rising.

    Attributes:
        regressor_: the fitted regressor.
        noise_: the standard deviation of the true numbers around the prediction.
        posteriors_: shape (items, most candidates), in the order of each item's candidates; a set's are sorted.
        transduction_: shape (items,), each training item's likeliest candidate, or its prediction if it has none.
        n_iter_, converged_: how the loop ended.
    """

    regressor: Any = None
    _: KW_ONLY
    cv: int | str | None = "auto"
    max_iter: int = 100
    tol: float = 1e-4

    def fit(self, X: Any, y: Any, priors: Any = None) -> Self:
        """Returns this estimator, fitted. `priors` has the shape of `y`, and by default the candidates are equal."""
        settings, regressor = Settings(max_iter=self.max_iter, tol=self.tol), self._regressor()
        if not (isinstance(regressor, BaseEstimator) and is_regressor(regressor)):
            raise InputError(f"{regressor!r:.60} is not a scikit-learn regressor. Give one, such as Ridge().")
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        values, prior = read_candidates(_validated(y), priors)
        check_consistent_length(X, values)
        if not (given := prior.any(axis=1)).any():
            raise InputError("No item has a candidate. Give y a list of numbers for each item.")
        rows = X if given.all() else _safe_indexing(indexable(X)[0], np.flatnonzero(given))
        learned = Candidates(values[given], prior[given])
        folds = self._folds() if given.sum() > 1 else None
        runs = (_Run(GaussianRegression(rows, learned, regressor, folds), each, settings) for each in _starts(learned))
        best = max(runs, key=lambda run: run.merit(learned))
        best.advance()

        self.regressor_, self.noise_ = best.model.fitted, best.model.noise
        self.n_iter_, self.converged_ = best.last.number, best.converged
        self.posteriors_ = np.zeros(prior.shape)
        self.posteriors_[given] = best.last.posterior
        likeliest = values[np.arange(len(values)), self.posteriors_.argmax(axis=1)]
        self.transduction_ = np.where(given, likeliest, self.predict(X))
        return self

    def predict(self, X: Any) -> Floats:
        """Returns an array with a predicted number for each item, from the features alone."""
        check_is_fitted(self)
        return np.asarray(self.regressor_.predict(X)).reshape(-1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns R² against each item's nearest candidate, so that a grid search can run on candidates alone."""
        values, prior = read_candidates(_validated(y))
        predicted = self.predict(X)
        distances = np.where(prior > 0, np.abs(values - predicted[:, None]), np.inf)
        nearest, given = values[np.arange(len(values)), distances.argmin(axis=1)], prior.any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[given]
        return float(r2_score(nearest[given], predicted[given], sample_weight=weights))

    @property
    def n_features_in_(self) -> int:
        """Returns the number of features that the regressor was fitted to."""
        return int(self.regressor_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """Returns an array of the names of the features that the regressor was fitted to."""
        return self.regressor_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        """Returns scikit-learn's tags, which say that this takes whatever input its regressor takes."""
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._regressor()).input_tags
        return tags

    def _regressor(self) -> Any:
        """Returns the user's regressor, or by default a linear regression."""
        return LinearRegression() if self.regressor is None else self.regressor

    def _folds(self) -> int | None:
        """Returns the number of folds that `cv` stands for, or None for no cross-fitting."""
        if self.cv == "auto":
            last = getattr(self._regressor(), "_final_estimator", self._regressor())
            return None if type(last).__module__.startswith("sklearn.linear_model") else 5
        if self.cv is None or (isinstance(self.cv, int) and self.cv >= 2):
            return self.cv
        raise InputError(f'cv is {self.cv!r}. Give a number of folds that is 2 or more, "auto" or None.')


def read_candidates(y: Any, priors: Any = None) -> Candidates:
    """Returns a `Candidates`, a named tuple of two arrays of items × candidates: the numbers and their priors. `y` has
    a number, some numbers or a {number: prior} for each item.
    """
    entries = _entries(y)
    if priors is not None and any(isinstance(entry, Set | Mapping) for entry in entries):
        raise InputError("priors cannot be matched to a set or a dict in y. Give each item's candidates as a list.")
    values = _table(entries, "y")
    if any(isinstance(entry, Mapping) for entry in entries):
        priors = [list(each.values()) if isinstance(each, Mapping) else [1] * len(_listed(each)) for each in entries]
    weights = np.where(np.isnan(values), 0.0, 1.0) if priors is None else _table(_entries(priors), "priors")
    if len(weights) != len(values):
        raise InputError(f"y has {counted(len(values), 'item')} and priors {len(weights):,}. Give both the same shape.")
    width = max(values.shape[1], weights.shape[1])
    values, weights = (pd.DataFrame(table).reindex(columns=range(width)).to_numpy() for table in (values, weights))
    is_given = ~np.isnan(values)
    totals = np.nansum(weights, axis=1, keepdims=True)
    for is_wrong, fault, remedy in (
        (np.isinf(values), "y has an infinite number", "Remove it."),
        (is_given & np.isnan(weights), "A candidate has no prior", "Give priors the shape of y."),
        (~is_given & (weights > 0), "A prior has no candidate", "Give priors the shape of y."),
        ((weights < 0) | np.isinf(weights), "A prior is negative or infinite", "Give numbers that are 0 or more."),
        (is_given & (totals == 0), "Every prior is 0", "Give one candidate a prior above 0."),
    ):
        if len(items := np.flatnonzero(is_wrong.any(axis=1))):
            others = f" and {counted(len(items) - 1, 'other')}" if len(items) > 1 else ""
            raise InputError(f"{fault} on item {items[0]}{others}, counting from 0. {remedy}")
    return Candidates(values, np.nan_to_num(weights) / np.where(totals, totals, 1))


def _validated(y: Any) -> Any:
    """Returns `y` as it is if it lists candidates, or else as an array of numbers that scikit-learn has checked."""
    entries = _entries(y)
    if isinstance(entries, np.ndarray) and entries.dtype != object:
        has_several = entries.ndim > 1 and entries.shape[1] > 1
    else:
        has_several = any(map(pd.api.types.is_list_like, entries))
    return y if has_several else check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")


def _entries(table: Any) -> Any:
    """Returns the user's table as a list or array with one entry for each item."""
    if isinstance(table, pd.DataFrame):
        return table.to_numpy(na_value=np.nan)
    return table if isinstance(table, list | tuple) else np.atleast_1d(np.asarray(table))


def _listed(entry: Any) -> list[Any]:
    """Returns one item's entry as a list of numbers. A set comes out sorted."""
    if isinstance(entry, Set):
        return sorted(entry)
    return list(entry) if pd.api.types.is_list_like(entry) else [entry]


def _table(entries: Any, name: str) -> Floats:
    """Returns the entries as a float array with a row for each item, padded with NaN."""
    if isinstance(entries, np.ndarray) and entries.dtype.kind in "fiub" and entries.ndim <= 2:
        return entries.astype(float).reshape(len(entries), -1)
    rows = [_listed(entry) for entry in entries]
    width = max([1, *map(len, rows)])
    if len(rows) * width > MOST_CELLS:
        raise InputError(
            f"One of {name}'s {len(rows):,} items has {width:,} candidates, but the limit is {MOST_CELLS:,} items × "
            "most candidates on an item. Keep fewer of its candidates."
        )
    table = np.full((len(rows), width), np.nan)
    for item, row in enumerate(rows):
        try:
            table[item, : len(row)] = row
        except (TypeError, ValueError):
            raise InputError(f"Item {item} of {name} is {row!r:.60}. Give it a list of numbers.") from None
    return table
