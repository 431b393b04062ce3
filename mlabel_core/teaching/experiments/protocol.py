"""The choices behind a rerun of the paper's experiments. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import Settings
from mlabel_core.teaching.experiments.published import CANDIDATE_MODELS, RANDOM_DISTRACTORS

FOLDS = 10
MAX_REPEATS = 100
# Without it, a nearly constant feature makes naive Bayes far worse than the paper's.
NAIVE_BAYES_SMOOTHING = 1e-2

_METHODS = {"supervised": "naive", "naive": "naive", "em": "em", "prior-perfect": "em-prior", "prior-noisy": "em-prior"}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """`prior_right` is the share of items whose noisy prior favours the true class: our assumption, not the paper's."""

    repeats: int = 5
    seed: int = 0
    C: float | Literal["auto"] = 1.0
    prior_right: float = 0.7

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"repeats is {self.repeats}. Give a whole number from 1 to {MAX_REPEATS}.")
        if self.seed < 0:
            raise InputError(f"seed is {self.seed}. Give a whole number that is 0 or more.")
        if not 0 <= self.prior_right <= 1:
            raise InputError(f"prior-right is {self.prior_right}. Give a share from 0 to 1, such as 0.7.")
        Settings(C=self.C)

    def settings(self, model: str) -> Settings:
        return Settings(method=_METHODS[model], C=self.C)

    def describe(self) -> str:
        repeats = "once" if self.repeats == 1 else f"{self.repeats} times"
        penalty = "C chosen within each fold" if self.C == "auto" else f"C = {self.C:g}"
        return (
            f"{FOLDS}-fold cross-validation, run {repeats} from seed {self.seed}, with {penalty}. The noisy prior "
            f"favours the true class on {self.prior_right:.0%} of items, which is our assumption. Naive Bayes is "
            f"Gaussian, on standardised features, with var_smoothing = {NAIVE_BAYES_SMOOTHING:g}."
        )


def trials(n_classes: int) -> list[tuple[str, str]]:
    """Each condition and model. Past the first, distractors stop before they would make every class a candidate."""
    conditions = [name for name, count in RANDOM_DISTRACTORS.items() if count <= max(1, n_classes - 2)]
    pairs = [(condition, model) for condition in (*conditions, "naive-bayes") for model in CANDIDATE_MODELS]
    return [("clean", "supervised"), *pairs]
