"""The classifier that the settings name, on the data's features."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from mlabel_core.inference.classifiers.bayesian import BayesianMaxEnt, check_size
from mlabel_core.inference.classifiers.curvature import Curvature
from mlabel_core.inference.classifiers.design import Design
from mlabel_core.inference.classifiers.features import Encoder
from mlabel_core.inference.classifiers.kernel import RadialBasis
from mlabel_core.inference.classifiers.maxent import MaxEnt
from mlabel_core.inference.classifiers.scikit_learn import Refitted, named_estimator
from mlabel_core.inference.em import Classifier
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.progress import Progress


class Learner:
    """Encodes the features once, and makes any number of classifiers on them. `order` gives a shuffle of the items."""

    def __init__(
        self, features: pd.DataFrame, kind: Any, n_classes: int, order: Callable[[], Ints], report: Progress
    ) -> None:
        encoder = Encoder(features, report, n_classes)
        self.encode: Callable[[pd.DataFrame], Design] = encoder
        self.design, self._kind, self._n_classes, self._order = encoder.take_design(), kind, n_classes, order
        if kind == "bayesian":
            check_size(len(self.design), self.design.width, n_classes)
        if kind == "kernel":
            self.encode = basis = RadialBasis(self.design, encoder, order())
            self.design = basis.expand(self.design)

    def classifier(self, learn_from: Bools, C: float | None, curvature: Curvature | None = None) -> Classifier:
        """C is None for scikit-learn's classifiers."""
        if C is not None and self._kind == "bayesian" and self._n_classes > 1:
            return BayesianMaxEnt(self.design, learn_from, n_classes=self._n_classes, C=C)
        if C is not None:
            return MaxEnt(self.design, learn_from, n_classes=self._n_classes, C=C, curvature=curvature)
        order = self._order()
        estimator = named_estimator(self._kind) if isinstance(self._kind, str) else self._kind
        return Refitted(self.design, order[learn_from[order]], estimator=estimator)

    def without_each_fold(self, learn_from: Bools, fold: Ints, C: float | None) -> list[Classifier]:
        curvature = None if C is None else Curvature(self.design, learn_from & (fold != 0))
        return [self.classifier(learn_from & (fold != held_out), C, curvature) for held_out in range(fold.max() + 1)]
