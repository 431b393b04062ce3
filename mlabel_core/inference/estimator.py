"""EM+Prior as a scikit-learn classifier."""

import warnings
from collections.abc import Set
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from mlabel_core.data.errors import InputError
from mlabel_core.inference.classifiers.held_out import check_features
from mlabel_core.inference.fitting import dataset_from_counts, fit
from mlabel_core.inference.methods import has_every_candidate
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.votes.priors import prior_from_counts
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import listed

_METHODS = ("naive", "em", "em-prior", "soft")
_FEWEST_TO_TELL, _MOST_CODES, _LEAST_KAPPA = 10, 100, 0.15


@dataclass(kw_only=True, eq=False, repr=False)
class MultipleLabelClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns from items whose one true class is known only to be among some candidates.

    This is EM+Prior from Jin and Ghahramani, "Learning with Multiple Labels" (NIPS 2002). `X` holds numbers, with
    gaps if need be; a sparse `X` is made dense. `y` is one of:

    - a label for each item;
    - a set, list or tuple of candidates for each item, where a repeat is a second vote and an empty one no vote;
    - a DataFrame of priors or counts, with a column for each class;
    - a DataFrame of votes in words, with a column for each assessor.

    A missing value among votes is no vote.

    The parameters are those of `mlabel_core.fit`; `method` is "em-prior", "em", "naive" or "soft". "soft" is for
    opinions: it learns each item's shares themselves, and does not pick one class as true.

    Attributes:
        classes_: shape (classes,), sorted.
        posteriors_: shape (items, classes), for the training items.
        transduction_: shape (items,), the training items' labels.
        C_: the C that was used, or None if the classifier has none.
        n_iter_, converged_: how the loop ended.
    """

    method: str = "em-prior"
    classifier: Any = "maxent"
    C: float | str = "auto"
    prior: str = "shares"
    smoothing: float = 0.0
    sharpness: float = 1.0
    max_iter: int = 100
    tol: float = 1e-4

    def fit(self, X: Any, y: Any) -> Self:
        """Returns this estimator, fitted to the features and the labels, candidates or counts."""
        if self.method not in _METHODS:
            raise InputError(f"method is {self.method!r}. Choose one of {', '.join(_METHODS)}.")
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        features = self._features(X, reset=True)
        counts = _counts(y)
        check_consistent_length(features, counts)
        self.classes_ = counts.columns.to_numpy()
        data = dataset_from_counts(counts.to_numpy(), features, classes=counts.columns)
        if self.method in ("naive", "em") and has_every_candidate(data):
            raise InputError(
                f'"{self.method}" sees only which classes are candidates, and nearly every item has them all, so it '
                'has next to nothing to learn from. Choose "soft" to learn the shares, or "em-prior".'
            )
        settings = self.get_params(deep=False)
        if self.method == "soft":
            # The first M-step of EM+Prior fits the classifier to the shares, which the E-step would then sharpen.
            C = check_features(data, self.classifier).C if self.C == "auto" else self.C
            settings |= {"method": "em-prior", "prior": "shares", "max_iter": 1, "C": C}
        result = fit(data, **settings)
        self._predict = result.history[-1].predict
        self.posteriors_ = result.history[-1].prior if self.method == "soft" else result.probabilities
        self.transduction_ = self.classes_[top_classes(self.posteriors_).argmax(axis=1)]
        self.C_, self.n_iter_, self.converged_ = result.C, result.iterations, result.converged or self.method == "soft"
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Returns p(y|x) from the features alone, with shape (items, classes)."""
        check_is_fitted(self)
        return self._predict(self._features(X, reset=False))

    def predict(self, X: Any) -> Any:
        """Returns an array of each item's most probable class, from the features alone."""
        positions = self.predict_proba(X).argmax(axis=1)
        return self.classes_[positions]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the share of items whose predicted class is among their most voted: for plain labels, the accuracy.

        For "soft" it returns minus the mean cross-entropy from the items' shares to the predictions.
        Items without votes are left out. A grid search can therefore run on candidate sets or priors alone.
        """
        counts = _counts(y)
        most = counts.max(axis=1).to_numpy()
        predicted = pd.DataFrame(self.predict_proba(X), columns=self.classes_)
        if self.method == "soft":
            logs = np.log(predicted.reindex(columns=counts.columns, fill_value=0).to_numpy().clip(1e-15))
            merit = (prior_from_counts(counts.to_numpy()) * logs).sum(axis=1)
        else:
            given = counts.reindex(columns=self.classes_, fill_value=0).to_numpy()
            merit = given[np.arange(len(given)), predicted.to_numpy().argmax(axis=1)] == most
        weights = np.ones(len(merit)) if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(merit, weights=weights * (most > 0)))

    def __sklearn_tags__(self) -> Any:
        """Returns scikit-learn's tags, which say that `X` may have gaps and be sparse."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _features(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Returns `X`, validated as scikit-learn requires, as a dense DataFrame of floats."""
        numbers = validate_data(self, X, reset=reset, dtype=float, accept_sparse="csr", ensure_all_finite="allow-nan")
        return pd.DataFrame(numbers if isinstance(numbers, np.ndarray) else numbers.toarray())


def _counts(y: Any) -> pd.DataFrame:
    """Returns any form of `y` as a table of counts, with a row for each item and a column for each sorted class."""
    if isinstance(y, pd.DataFrame) and y.shape[1] > 1:
        try:
            counts = y.sort_index(axis=1).astype(float).fillna(0)
        except ValueError:
            return _counts(y.to_numpy().tolist())
        if not (np.isfinite(counts).all(axis=None) and (counts >= 0).all(axis=None)):
            raise InputError("y has a negative or infinite prior. Give each class a number that is 0 or more.")
        if _agree_like_assessors(counts.to_numpy()):
            warnings.warn(
                f"y's columns ({listed(y.columns.tolist())}) are taken as classes with counts, but they agree as "
                "assessors do. If each holds an assessor's class codes, give y.to_numpy().tolist().",
                stacklevel=3,
            )
        return counts

    is_sequence = isinstance(y, list | tuple | pd.Series) or (isinstance(y, np.ndarray) and y.dtype == object)
    # Words come this way too, since NumPy would make a gap among them the text "nan".
    if is_sequence and any(isinstance(entry, Set | list | tuple | np.ndarray | str) for entry in y):
        votes = pd.Series(list(y), dtype=object).explode().dropna()
        labels = np.array(votes.tolist())
        items = votes.index.to_numpy()
        n_items = len(y)
    else:
        labels = column_or_1d(y, warn=True)
        items, n_items = np.arange(len(labels)), len(labels)
    check_classification_targets(labels)
    classes, positions = np.unique(labels, return_inverse=True)
    table = np.zeros((n_items, len(classes)))
    np.add.at(table, (items, positions), 1)
    return pd.DataFrame(table, columns=classes)


def _agree_like_assessors(table: Floats) -> bool:
    """Returns whether neighbouring columns hold equal numbers as often as assessors' class codes would."""
    if len(table) < _FEWEST_TO_TELL or (table % 1).any() or np.ptp(table.sum(axis=1)) == 0:
        return False
    first, second = table[:, :-1], table[:, 1:]
    by_chance = sum((first == code).mean() * (second == code).mean() for code in np.unique(table)[:_MOST_CODES])
    return bool((first == second).mean() - by_chance > _LEAST_KAPPA * (1 - by_chance))
