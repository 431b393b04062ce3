"""What a user may choose about a fit. Imports nothing heavy, since the command's help lists these."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, Self

from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import check_level
from mlabel_core.support.wording import listed


class Described(NamedTuple):
    """How pages name an option, and a sentence on what it does."""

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
# The methods that use each setting. Every method uses the other settings.
USED_BY = {
    "prior": ("em-prior",),
    "smoothing": ("em-prior",),
    "sharpness": ("em-prior",),
    "shrinkage": ("auto", *LEARN_ASSESSORS),
    "classifier": ("auto", *LEARN_FEATURES),
    "C": ("auto", *LEARN_FEATURES),
}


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
        """Raises an InputError that names the first setting with a bad value."""
        for name, known in (("method", METHODS), ("classifier", CLASSIFIERS), ("prior", PRIORS)):
            value = getattr(self, name)
            if (isinstance(value, str) or name != "classifier") and value not in known:
                raise InputError(f'There is no {name} "{value}". Choose one of {", ".join(known)}.')
        check_level(self.level, self.order)
        if self.order is not None:
            steps = self.order.split(",") if isinstance(self.order, str) else self.order
            object.__setattr__(self, "order", tuple(steps))  # A tuple, so that settings stay hashable.
        if self.C != "auto" and not (isinstance(self.C, Real) and 0 < self.C < math.inf):
            raise InputError(f'C is {self.C!r}. Give a number above 0, such as 1, or "auto".')
        for name in ("smoothing", "sharpness", "shrinkage", "tol"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise InputError(f"{name} is {value!r}. Give a finite number that is 0 or more.")
        if not (isinstance(self.max_iter, Integral) and self.max_iter >= 1):
            raise InputError(f"max_iter is {self.max_iter!r}. Give a whole number that is 1 or more.")

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Returns the Settings for a user's keyword arguments, or raises an InputError that names an unknown one."""
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"There is no setting {listed(unknown)}. The settings are {', '.join(known)}.")
        return cls(**given)

    def unused(self) -> Iterator[str]:
        """Yields a sentence for each setting that was changed from its default and that the method ignores."""
        for name, methods in USED_BY.items():
            if self.method not in methods and getattr(self, name) != getattr(Settings, name):
                users = ", ".join(METHODS[each].title for each in methods)
                yield f"{METHODS[self.method].title} ignores the setting {name}, which is for {users}."
        if self.method == "em-prior" and self.prior == "agreement" and (self.smoothing or self.sharpness != 1):
            yield "The prior from agreement ignores smoothing and sharpness, which are for shares."
