"""The classifier that the settings name, which may be any of scikit-learn's, on the data's features."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.classifiers.bayesian import BayesianMaxEnt, check_size
from mlabel_core.inference.classifiers.features import Design, Encoder, RadialBasis
from mlabel_core.inference.classifiers.maxent import Curvature, MaxEnt
from mlabel_core.inference.em import LEAST_PREDICTION, Classifier, Predictions, Prevalence
from mlabel_core.inference.order import shuffled
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress

# A design of so few items is kept with the data, so that the feature check and every fit count the words once.
MOST_KEPT_ITEMS = 10_000
# A classifier that cannot take sparse rows gets only the commonest words.
MOST_DENSE_COLUMNS = 300
LEAST_WEIGHT = 1e-8


class Learner:
    """Encodes the features once, and makes any number of classifiers on them.

    `items` are the positions of those that the design has a row for, and by default all.
    """

    def __init__(self, data: Dataset, kind: Any, n_classes: int, report: Progress, items: Ints | None = None) -> None:
        def encoded(features: pd.DataFrame) -> tuple[Encoder, Design]:
            return (encoder := Encoder(features, report, n_classes)), encoder.take_design()

        if len(data.items) <= MOST_KEPT_ITEMS:
            encoder, design = kept_with(data, f"design for {n_classes} classes", lambda: encoded(data.features))
            self.design = design if items is None else design[items]
        else:
            encoder, self.design = encoded(data.features if items is None else data.features.iloc[items])
        self.encode: Callable[[pd.DataFrame], Design] = encoder
        self._data, self._kind, self._n_classes = data, kind, n_classes
        if kind == "bayesian":
            check_size(len(self.design), self.design.width, n_classes)
        if kind == "kernel":
            self.encode = basis = RadialBasis(
                self.design, encoder, shuffled(data) if items is None else np.arange(len(items))
            )
            self.design = basis.expand(self.design)

    def classifier(self, learn_from: Bools, C: float | None, curvature: Curvature | None = None) -> Classifier:
        """Returns a classifier that learns from these items. C is None for scikit-learn's classifiers."""
        if C is not None and self._kind == "bayesian" and self._n_classes > 1:
            return BayesianMaxEnt(self.design, learn_from, n_classes=self._n_classes, C=C)
        if C is not None:
            return MaxEnt(self.design, learn_from, n_classes=self._n_classes, C=C, curvature=curvature)
        order = shuffled(self._data)
        estimator = named_estimator(self._kind) if isinstance(self._kind, str) else self._kind
        return Refitted(self.design, order[learn_from[order]], estimator=estimator)

    def without_each_fold(self, learn_from: Bools, fold: Ints, C: float | None) -> list[Classifier]:
        """Returns a classifier for each fold, which learns from the other folds."""
        curvature = None if C is None else Curvature(self.design, learn_from & (fold != 0))
        return [self.classifier(learn_from & (fold != held_out), C, curvature) for held_out in range(fold.max() + 1)]


def named_estimator(name: str) -> Any:
    """Returns the scikit-learn classifier that "naive-bayes" or "forest" stands for."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.naive_bayes import GaussianNB

    if name == "naive-bayes":
        return GaussianNB(var_smoothing=1e-2)
    # Splits drawn without looking at the labels stay put between iterations, so that the loop can settle.
    return ExtraTreesClassifier(40, max_features=1, min_samples_leaf=12, random_state=0)


def weight_argument(estimator: Any) -> str | None:
    """Returns the name under which the estimator's `fit` takes sample weights, if it does."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


class Refitted:
    """Fits a fresh copy of a scikit-learn classifier to a weighted row for each of an item's candidates.

    One that takes no weights gets each item's top class. `learn_from` lists the items in the order to present them.
    """

    def __init__(self, design: Design, learn_from: Ints, *, estimator: Any) -> None:
        from sklearn.utils import get_tags

        if not (hasattr(estimator, "get_params") and hasattr(estimator, "predict_proba")):
            raise InputError(
                f"{type(estimator).__name__} is not a scikit-learn classifier with predict_proba. "
                "Choose one that is, or wrap it in CalibratedClassifierCV."
            )
        self._estimator, self._design, self._learn_from = estimator, design, learn_from
        self._columns: Ints | None = None
        rows = design.rows()
        if isinstance(rows, sparse.csr_array) and not get_tags(estimator).input_tags.sparse:
            filled = np.bincount(rows.indices, minlength=rows.shape[1])
            self._columns = np.argsort(-filled, kind="stable")[:MOST_DENSE_COLUMNS]
        self._rows = _rows(design, self._columns)
        # Estimators refuse rows with no columns, and naive Bayes divides by their spread.
        self._is_constant = not (self._rows.shape[1] and abs(self._rows).max())

    def refit(self, posterior: Floats) -> Predictions:
        """Returns the predictions of a fresh copy of the estimator, fitted to these soft labels."""
        from sklearn.base import clone

        soft = posterior[self._learn_from]
        if argument := weight_argument(self._estimator):
            items, classes = np.nonzero(soft)
            weights = {argument: np.maximum(soft[items, classes], LEAST_WEIGHT)}
        else:
            items, classes, weights = np.arange(len(soft)), soft.argmax(axis=1), {}
        if len(np.unique(classes)) < 2 or self._is_constant:
            return Prevalence(np.isin(np.arange(len(posterior)), self._learn_from)).refit(posterior)
        fitted = clone(self._estimator).fit(self._rows[self._learn_from[items]], classes, **weights)
        predict = partial(_predict, fitted, posterior.shape[1], self._columns)
        return Predictions(predict(self._design), 0.0, predict)


def _rows(design: Design, columns: Ints | None) -> Any:
    """Returns the design as scikit-learn takes it: whole, or only these columns and dense."""
    rows: Any = design.rows()
    if isinstance(rows, sparse.csr_array):
        # scikit-learn's trees refuse 64-bit indices.
        rows = sparse.csr_array((rows.data, *sparse.safely_cast_index_arrays(rows)), shape=rows.shape)
    return rows if columns is None else rows[:, columns].toarray()


def _predict(fitted: Any, n_classes: int, columns: Ints | None, design: Design) -> Floats:
    """Returns a fitted estimator's probabilities, with a column also for classes that it never saw."""
    probabilities = np.full((len(design), n_classes), LEAST_PREDICTION)
    probabilities[:, fitted.classes_] = np.maximum(fitted.predict_proba(_rows(design, columns)), LEAST_PREDICTION)
    return probabilities
