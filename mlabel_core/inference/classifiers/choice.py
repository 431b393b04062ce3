"""The classifier that the settings name, which may be any of scikit-learn's, on the data's features."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.classifiers.features import Design, RadialBasis, encoded
from mlabel_core.inference.classifiers.maxent import BayesianMaxEnt, Curvature, MaxEnt
from mlabel_core.inference.em import LEAST_PREDICTION, Classifier, Predictions, Prevalence
from mlabel_core.inference.folds import shuffled
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress

# A design of so few items is kept with the data, so that the feature check and every fit count the words once.
MOST_KEPT_ITEMS = 10_000
# A classifier that cannot take sparse rows gets only the commonest words.
MOST_DENSE_COLUMNS = 300
LEAST_WEIGHT = 1e-8


class Learner:
    """Encodes the features once, and makes any number of classifiers of one `kind` on them.

    `items` are the positions of those that the `design` has a row for, and by default all. `encode` gives the design
    of other items.
    """

    encode: Callable[[pd.DataFrame], Design]

    def __init__(self, data: Dataset, kind: Any, n_classes: int, report: Progress, items: Ints | None = None) -> None:
        self.data = data
        self._kind = kind
        self._n_classes = n_classes
        features = data.features
        if len(features) <= MOST_KEPT_ITEMS:
            self.encode, design = kept_with(data, f"design {n_classes}", lambda: encoded(features, n_classes, report))
            self.design = design if items is None else design[items]
        else:
            self.encode, self.design = encoded(features if items is None else features.iloc[items], n_classes, report)
        if kind == "kernel":
            basis = RadialBasis(self.design, self.encode, shuffled(data) if items is None else np.arange(len(items)))
            self.encode = basis
            self.design = basis.expand(self.design)

    def classifier(self, learn_from: Bools, C: float | None, curvature: Curvature | None = None) -> Classifier:
        """Returns a new, unfitted `Classifier`, whose `refit` learns from these items' features. C is None for
        scikit-learn's classifiers.
        """
        if C is None:
            order = shuffled(self.data)
            return Refitted(self.design, order[learn_from[order]], _estimator(self._kind))
        if self._kind == "bayesian" and self._n_classes > 1:
            return BayesianMaxEnt(self.design, learn_from, self._n_classes, C)
        return MaxEnt(self.design, learn_from, self._n_classes, C, curvature)


class Refitted:
    """Fits a fresh copy of a scikit-learn classifier to a weighted row for each of an item's candidates.

    One that takes no weights gets each item's top class. `learn_from` lists the items in the order to present them.
    """

    def __init__(self, design: Design, learn_from: Ints, estimator: Any) -> None:
        from sklearn.utils import get_tags

        self._estimator, self._design, self._learn_from = estimator, design, learn_from
        rows: Any = design.rows()
        self._columns: Ints | None = None
        if design.words is not None and not get_tags(estimator).input_tags.sparse:
            filled = np.bincount(rows.indices, minlength=rows.shape[1])
            self._columns = np.argsort(-filled, kind="stable")[:MOST_DENSE_COLUMNS]
            rows = design.rows(self._columns)
        # Estimators refuse rows with no columns, and naive Bayes divides by their spread.
        self._rows = rows
        self._is_constant = not (rows.shape[1] and abs(rows).max())

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds every item's class probabilities from a fresh copy of the scikit-learn
        estimator, fitted to these soft labels.
        """
        from sklearn.base import clone

        soft = posterior[self._learn_from]
        items, classes, weights = np.arange(len(soft)), soft.argmax(axis=1), {}
        if argument := weight_argument(self._estimator):
            items, classes = np.nonzero(soft)
            weights = {argument: np.maximum(soft[items, classes], LEAST_WEIGHT)}
        if len(np.unique(classes)) < 2 or self._is_constant:
            return Prevalence(np.isin(np.arange(len(posterior)), self._learn_from)).refit(posterior)
        fitted = clone(self._estimator).fit(self._rows[self._learn_from[items]], classes, **weights)
        predict = partial(_predict, fitted, posterior.shape[1], self._columns)
        return Predictions(predict(self._design), 0.0, predict)


def weight_argument(estimator: Any) -> str | None:
    """Returns the name under which the estimator's `fit` takes sample weights, or None if it takes none."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _estimator(kind: Any) -> Any:
    """Returns the scikit-learn classifier that "naive-bayes" or "forest" stands for, or the user's own, checked."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.naive_bayes import GaussianNB

    if kind == "naive-bayes":
        return GaussianNB(var_smoothing=1e-2)
    if kind == "forest":
        # Splits drawn without looking at the labels stay put between iterations, so that the loop can settle.
        return ExtraTreesClassifier(40, max_features=1, min_samples_leaf=12, random_state=0)
    if not (hasattr(kind, "get_params") and hasattr(kind, "predict_proba")):
        raise InputError(
            f"{type(kind).__name__} is not a scikit-learn classifier with predict_proba. "
            "Choose one that is, or wrap it in CalibratedClassifierCV."
        )
    return kind


def _predict(fitted: Any, n_classes: int, columns: Ints | None, design: Design) -> Floats:
    """Returns a fitted estimator's probabilities, items × classes, with a column also for classes that it never saw."""
    probabilities = np.full((len(design), n_classes), LEAST_PREDICTION)
    probabilities[:, fitted.classes_] = np.maximum(fitted.predict_proba(design.rows(columns)), LEAST_PREDICTION)
    return probabilities
