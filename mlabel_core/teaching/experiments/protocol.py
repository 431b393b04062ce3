"""The paper's data sets and published errors, and the choices behind a rerun. It imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import Settings

CONDITIONS = {
    "clean": "Clean labels",
    "random-1": "1 random distractor",
    "random-2": "2 random distractors",
    "random-3": "3 random distractors",
    "naive-bayes": "Naive Bayes distractor",
}
RANDOM_DISTRACTORS = {"random-1": 1, "random-2": 2, "random-3": 3}

MODELS = {
    "supervised": "Supervised",
    "naive": "Naive",
    "em": "EM",
    "prior-perfect": "Perfect prior",
    "prior-noisy": "Noisy prior",
}
CANDIDATE_MODELS = ("naive", "em", "prior-perfect", "prior-noisy")


@dataclass(frozen=True)
class PaperSet:
    """A data set and its column of the paper's tables, in percent. `errors` follow CANDIDATE_MODELS.

    Where a set `differs` from the paper's, its `remark` is a warning to be read before the figures.
    """

    credit: str
    remark: str
    naive_bayes_error: float
    supervised_error: float
    errors: dict[str, tuple[float, float, float, float]]
    differs: bool = False

    def published(self, condition: str, model: str) -> float:
        """Returns the paper's test error, in percent, for a model under a condition."""
        return self.supervised_error if model == "supervised" else self.errors[condition][CANDIDATE_MODELS.index(model)]


_GLASS_CREDIT = "Glass Identification, by B. German"
_GLASS_ERRORS = {
    "random-1": (24.9, 12.9, 12.4, 12.9),
    "random-2": (44.9, 12.0, 12.5, 13.6),
    "random-3": (34.6, 33.5, 12.4, 16.8),
    "naive-bayes": (27.7, 20.6, 16.7, 19.0),
}

PAPER_SETS = {
    "iris": PaperSet(
        "Iris, by R. A. Fisher",
        "The paper lists 154 items and 14 features; the public file has 150 and 4.",
        13.3,
        5.7,
        {"random-1": (18.5, 5.2, 5.2, 18.5), "naive-bayes": (18.5, 6.7, 5.2, 6.7)},
    ),
    "wine": PaperSet(
        "Wine, by M. Forina and others",
        "With three classes, a second distractor would make every class a candidate, so there is only one.",
        8.0,
        3.7,
        {"random-1": (10.0, 4.4, 3.7, 3.2), "naive-bayes": (15.7, 6.8, 5.0, 6.2)},
    ),
    "ecoli": PaperSet(
        "Ecoli, by K. Nakai and P. Horton",
        "As in the paper, only the five largest classes are kept.",
        15.0,
        12.6,
        {
            "random-1": (17.3, 13.6, 13.3, 13.3),
            "random-2": (20.7, 14.9, 13.6, 13.9),
            "random-3": (25.8, 18.3, 12.6, 13.9),
            "naive-bayes": (22.4, 14.6, 13.9, 15.3),
        },
    ),
    "pendigits": PaperSet(
        "Pen-Based Recognition of Handwritten Digits, by E. Alpaydin and F. Alimoglu",
        "The paper used 2,000 of the 10,992 digits. So do we, but they are our own random sample.",
        22.3,
        9.0,
        {
            "random-1": (14.2, 8.9, 8.7, 9.0),
            "random-2": (15.4, 9.4, 9.0, 9.4),
            "random-3": (17.6, 11.7, 10.0, 11.0),
            "naive-bayes": (17.2, 15.4, 13.4, 14.2),
        },
    ),
    "glass": PaperSet(
        _GLASS_CREDIT,
        "We do not reproduce the paper's glass figures. It lists ten features where the file has nine measurements "
        "and a row number, and the rows are sorted by class, so the row number very likely leaked the answer. "
        "The figures here use the nine measurements alone.",
        16.6,
        9.7,
        _GLASS_ERRORS,
        differs=True,
    ),
    "glass-leak": PaperSet(
        _GLASS_CREDIT,
        "Not a fair test: the file's row number is a tenth feature here, and the rows are sorted by class. "
        "It is shown only as the probable explanation of the paper's glass figures.",
        16.6,
        9.7,
        _GLASS_ERRORS,
        differs=True,
    ),
}
QUICK_SETS = ("iris", "wine")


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
        """Returns the settings of the fit that stands for one of the paper's models."""
        return Settings(method=_METHODS[model], C=self.C)

    def describe(self) -> str:
        """Returns sentences that state the cross-validation and its assumptions."""
        repeats = "once" if self.repeats == 1 else f"{self.repeats} times"
        penalty = "C chosen within each fold" if self.C == "auto" else f"C = {self.C:g}"
        return (
            f"{FOLDS}-fold cross-validation, run {repeats} from seed {self.seed}, with {penalty}. The noisy prior "
            f"favours the true class on {self.prior_right:.0%} of items, which is our assumption. Naive Bayes is "
            f"Gaussian, on standardised features, with var_smoothing = {NAIVE_BAYES_SMOOTHING:g}."
        )


def trials(n_classes: int) -> list[tuple[str, str]]:
    """Returns each pair of a condition and a model to run. Distractors stop before all classes would be candidates."""
    conditions = [name for name, count in RANDOM_DISTRACTORS.items() if count <= max(1, n_classes - 2)]
    pairs = [(condition, model) for condition in (*conditions, "naive-bayes") for model in CANDIDATE_MODELS]
    return [("clean", "supervised"), *pairs]
