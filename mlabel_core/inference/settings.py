"""What a user may choose about a fit. Imports nothing heavy, since the command's help lists these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import LEVELS


@dataclass(frozen=True)
class Described:
    title: str
    summary: str


METHODS = {
    "auto": Described("Auto", "Weighs assessors and features as far as the data supports, then calibrates."),
    "majority": Described("Majority vote", "Each item takes its most voted class."),
    "naive": Described("Naive", "Trains the classifier once, treating every candidate as equally true."),
    "em": Described("EM", "Lets the features choose among each item's candidates, ignoring how many votes each got."),
    "em-prior": Described("EM+Prior", "Multiplies the prior from the vote counts by what the features predict."),
    "dawid-skene": Described("Dawid-Skene", "Learns each assessor's mistakes, and ignores the features."),
    "em-assessors": Described("EM+Assessors", "EM+Prior whose prior comes from who said what."),
}
PRIORS = {
    "shares": Described("Vote shares", "Each class's share of the item's votes. A class without a vote is ruled out."),
    "agreement": Described("Agreement", "How likely the item's votes are under each class, given how often votes err."),
}
LEARN_ASSESSORS = ("dawid-skene", "em-assessors")
LEARN_FEATURES = ("naive", "em", "em-prior", "em-assessors")
HAVE_NO_E_STEP = ("majority", "naive")

CLASSIFIERS = {
    "maxent": Described("Maximum entropy", "Multinomial logistic regression: straight boundaries."),
    "kernel": Described("Curved boundary", "Maximum entropy on radial basis functions of the features."),
    "bayesian": Described("Bayesian", "Maximum entropy averaged over the weights' posterior: less sure on few items."),
    "naive-bayes": Described("Gaussian naive Bayes", "One bell curve for each class and feature."),
    "forest": Described("Random forest", "Many decision trees: flexible, and slower."),
}
HAVE_C = ("maxent", "kernel", "bayesian")
# The Bayesian classifier's limits, on its weights and on items × weights.
MOST_BAYESIAN_WEIGHTS, MOST_BAYESIAN_PRODUCT = 2_000, 10_000_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `fit` and `iterate`; docs/method.md explains each.

    `classifier` is a key of CLASSIFIERS, or a scikit-learn classifier with `predict_proba` and sample weights.
    """

    method: str = "auto"
    C: float | Literal["auto"] = "auto"
    smoothing: float = 0.0
    sharpness: float = 1.0
    shrinkage: float = 5.0
    classifier: Any = "maxent"
    max_iter: int = 100
    tol: float = 1e-4
    trust_gold: bool = False
    prior: str = "shares"
    level: str = "nominal"
    order: Sequence[object] | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f'There is no method "{self.method}". Choose one of {", ".join(METHODS)}.')
        if isinstance(self.classifier, str) and self.classifier not in CLASSIFIERS:
            raise InputError(f'There is no classifier "{self.classifier}". Choose one of {", ".join(CLASSIFIERS)}.')
        if self.prior not in PRIORS:
            raise InputError(f'There is no prior "{self.prior}". Choose one of {", ".join(PRIORS)}.')
        if self.level not in LEVELS:
            raise InputError(f'There is no level "{self.level}". Choose one of {", ".join(LEVELS)}.')
        if self.order is not None:
            if self.level == "nominal":
                raise InputError('An order has no effect at the nominal level. Ask for the level "ordinal" as well.')
            # A tuple, so that settings stay hashable.
            object.__setattr__(
                self, "order", tuple(self.order.split(",") if isinstance(self.order, str) else self.order)
            )
        if self.C != "auto" and not (_is_finite(self.C) and self.C > 0):
            raise InputError(f'C is {self.C!r}. Give a number above 0, such as 1, or "auto".')
        for name in ("smoothing", "sharpness", "shrinkage", "tol"):
            value = getattr(self, name)
            if not (_is_finite(value) and value >= 0):
                raise InputError(f"{name} is {value!r}. Give a finite number that is 0 or more.")
        if not (_is_whole(self.max_iter) and self.max_iter >= 1):
            raise InputError(f"max_iter is {self.max_iter!r}. Give a whole number that is 1 or more.")


def _is_finite(value: object) -> bool:
    """Returns whether the value is a finite real number."""
    return isinstance(value, Real) and math.isfinite(value)


def _is_whole(value: object) -> bool:
    """Returns whether the value is an integer."""
    return isinstance(value, Integral)
