"""The regression form as a scikit-learn regressor."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from mlabel_core.data.errors import InputError
from mlabel_core.inference.regression.candidates import Candidates, has_several, read_candidates
from mlabel_core.inference.regression.gaussian import GaussianRegression, best_attempt
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Floats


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

    def __init__(
        self, regressor: Any = None, *, cv: int | str | None = "auto", max_iter: int = 100, tol: float = 1e-4
    ) -> None:
        self.regressor = regressor
        self.cv = cv
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any, priors: Any = None) -> Self:
        """Returns the fitted estimator. `priors` has the shape of `y`, and by default the candidates are equal."""
        settings, regressor = Settings(max_iter=self.max_iter, tol=self.tol), self._regressor()
        if not (isinstance(regressor, BaseEstimator) and is_regressor(regressor)):
            raise InputError(f"{regressor!r:.60} is not a scikit-learn regressor. Give one, such as Ridge().")
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        candidates = _candidates(y, priors)
        check_consistent_length(X, candidates.values)
        if not (given := candidates.given).any():
            raise InputError("No item has a candidate. Give y a list of numbers for each item.")
        rows = X if given.all() else _safe_indexing(indexable(X)[0], np.flatnonzero(given))
        learned = Candidates(candidates.values[given], candidates.prior[given])
        model = partial(GaussianRegression, rows, learned, regressor, self._folds() if given.sum() > 1 else None)
        attempt = best_attempt(model, learned, max_iter=settings.max_iter, tol=settings.tol)

        self.regressor_, self.noise_ = attempt.model.fitted, attempt.model.noise
        self.n_iter_, self.converged_ = attempt.last.number, attempt.converged
        self.posteriors_ = np.zeros(candidates.prior.shape)
        self.posteriors_[given] = attempt.last.posterior
        self.transduction_ = np.where(given, candidates.at(self.posteriors_.argmax(axis=1)), self.predict(X))
        return self

    def predict(self, X: Any) -> Floats:
        """Returns a number for each item, from the features alone."""
        check_is_fitted(self)
        return np.asarray(self.regressor_.predict(X)).reshape(-1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns R² against each item's nearest candidate, so that a grid search can run on candidates alone."""
        candidates, predicted = _candidates(y, None), self.predict(X)
        distances = np.where(candidates.prior > 0, np.abs(candidates.values - predicted[:, None]), np.inf)
        nearest, given = candidates.at(distances.argmin(axis=1)), candidates.given
        weights = None if sample_weight is None else np.asarray(sample_weight)[given]
        return float(r2_score(nearest[given], predicted[given], sample_weight=weights))

    @property
    def n_features_in_(self) -> int:
        """Returns the number of features that the regressor was fitted to."""
        return int(self.regressor_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """Returns the names of the features that the regressor was fitted to."""
        return self.regressor_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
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


def _candidates(y: Any, priors: Any) -> Candidates:
    """Returns the candidates in `y`. One number an item is first validated as scikit-learn requires."""
    if not has_several(y):
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
    return read_candidates(y, priors)
