"""The paper's published errors, the choices behind a rerun, and the rerun's figures set beside the published ones.

It imports nothing heavy, since the command's help lists the data sets.
"""

import shlex
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import msgspec

from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import Settings
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.experiments.world import changed_options

RECORDED = SAMPLE_DATA / "paper" / "recorded.json"
FOLDS = 10
MAX_REPEATS = 100
# Without it, a nearly constant feature makes naive Bayes far worse than the paper's.
NAIVE_BAYES_SMOOTHING = 1e-2
# How far above a published error ours may be and still count as reproducing it, in points.
MARGIN = 2.0

CONDITIONS = {
    "clean": "Clean labels",
    "random-1": "1 random distractor",
    "random-2": "2 random distractors",
    "random-3": "3 random distractors",
    "naive-bayes": "Naive Bayes distractor",
}
DISTRACTORS = {"clean": 0, "random-1": 1, "random-2": 2, "random-3": 3, "naive-bayes": 1}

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
    """A data set and its column of the paper's tables, in percent.

    `random` has a row of errors for 1, 2… random distractors, and `naive_bayes` is the row for that distractor. A row
    follows CANDIDATE_MODELS.
    Where a set `differs` from the paper's, its `remark` is a warning to be read before the figures.
    """

    credit: str
    remark: str
    naive_bayes_error: float
    supervised_error: float
    random: Sequence[Sequence[float]]
    naive_bayes: Sequence[float]
    differs: bool = False

    def published(self, condition: str, model: str) -> float:
        """Returns the paper's test error, in percent, for a model trained under a condition, which names the
        distractors added to the labels, such as "random-2".
        """
        row = self.naive_bayes if condition == "naive-bayes" else self.random[DISTRACTORS[condition] - 1]
        return self.supervised_error if model == "supervised" else row[CANDIDATE_MODELS.index(model)]


_GLASS = PaperSet(
    "Glass Identification, by B. German",
    "We do not reproduce the paper's glass figures. It lists ten features where the file has nine measurements and a "
    "row number, and the rows are sorted by class, so the row number very likely leaked the answer. The figures here "
    "use the nine measurements alone.",
    16.6,
    9.7,
    random=[(24.9, 12.9, 12.4, 12.9), (44.9, 12.0, 12.5, 13.6), (34.6, 33.5, 12.4, 16.8)],
    naive_bayes=(27.7, 20.6, 16.7, 19.0),
    differs=True,
)
PAPER_SETS = {
    "iris": PaperSet(
        "Iris, by R. A. Fisher",
        "The paper lists 154 items and 14 features; the public file has 150 and 4.",
        13.3,
        5.7,
        random=[(18.5, 5.2, 5.2, 18.5)],
        naive_bayes=(18.5, 6.7, 5.2, 6.7),
    ),
    "wine": PaperSet(
        "Wine, by M. Forina and others",
        "With three classes, a second distractor would make every class a candidate, so there is only one.",
        8.0,
        3.7,
        random=[(10.0, 4.4, 3.7, 3.2)],
        naive_bayes=(15.7, 6.8, 5.0, 6.2),
    ),
    "ecoli": PaperSet(
        "Ecoli, by K. Nakai and P. Horton",
        "As in the paper, only the five largest classes are kept.",
        15.0,
        12.6,
        random=[(17.3, 13.6, 13.3, 13.3), (20.7, 14.9, 13.6, 13.9), (25.8, 18.3, 12.6, 13.9)],
        naive_bayes=(22.4, 14.6, 13.9, 15.3),
    ),
    "pendigits": PaperSet(
        "Pen-Based Recognition of Handwritten Digits, by E. Alpaydin and F. Alimoglu",
        "The paper used 2,000 of the 10,992 digits. So do we, but they are our own random sample.",
        22.3,
        9.0,
        random=[(14.2, 8.9, 8.7, 9.0), (15.4, 9.4, 9.0, 9.4), (17.6, 11.7, 10.0, 11.0)],
        naive_bayes=(17.2, 15.4, 13.4, 14.2),
    ),
    "glass": _GLASS,
    "glass-leak": replace(
        _GLASS,
        remark="Not a fair test: the file's row number is a tenth feature here, and the rows are sorted by class. "
        "It is shown only as the probable explanation of the paper's glass figures.",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """`prior_right` is the share of items whose noisy prior favours the true class: our assumption, not the paper's."""

    repeats: int = 5
    seed: int = 0
    C: float | Literal["auto"] = 1.0
    prior_right: float = 0.7

    def __post_init__(self) -> None:
        """Raises InputError if a choice is out of its range."""
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"repeats is {self.repeats}. Give a whole number from 1 to {MAX_REPEATS}.")
        if self.seed < 0:
            raise InputError(f"seed is {self.seed}. Give a whole number that is 0 or more.")
        if not 0 <= self.prior_right <= 1:
            raise InputError(f"prior-right is {self.prior_right}. Give a share from 0 to 1, such as 0.7.")
        Settings(C=self.C)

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
    """Returns a list of the pairs of names to run on a table with so many classes: a condition (which distractors are
    added to the labels) and a model, such as ("random-1", "em").

    Past the first distractor, at least one class must stay out of the candidates.
    """
    conditions = [name for name, count in DISTRACTORS.items() if 1 <= count <= max(1, n_classes - 2)]
    return [("clean", "supervised"), *product(conditions, CANDIDATE_MODELS)]


@dataclass(frozen=True)
class Cell:
    """One model's test error under one condition, in percent. Its fields are those of `mlabel paper --json`.

    Attributes:
        error, sd: the mean and the standard deviation of `errors`, which has a figure for each repeat.
        published: the paper's error, or None for a user's table.
    """

    dataset: str
    condition: str
    model: str
    error: float
    sd: float | None
    published: float | None
    errors: list[float]

    @property
    def measured(self) -> str:
        """Returns the error as text, with its standard deviation if there were several repeats: "4.8 ± 0.3"."""
        return f"{self.error:.1f}" if self.sd is None else f"{self.error:.1f} ± {self.sd:.1f}"

    def __str__(self) -> str:
        """Returns the measured error as text, with any published error in brackets: "4.8 ± 0.3 (5.2)"."""
        return self.measured if self.published is None else f"{self.measured} ({self.published:.1f})"


@dataclass(frozen=True)
class Outcome:
    """The experiments on one table.

    Attributes:
        size: the numbers of items, classes and features, in words.
        naive_bayes_error: the percentage of training items that naive Bayes got wrong.
        errors: by condition and then by model, the percentage of test items wrong in each repeat.
        notes, data_options: how a user's table was read, and the command's options that read it so. Both are empty
            for the paper's own sets.
    """

    dataset: str
    size: str
    protocol: Protocol
    naive_bayes_error: float
    errors: dict[str, dict[str, list[float]]]
    notes: Sequence[str] = ()
    data_options: Sequence[str] = ()

    @property
    def paper(self) -> PaperSet | None:
        """Returns the `PaperSet` that holds this data set's published errors, or None for a user's table."""
        return None if self.data_options else PAPER_SETS[self.dataset]

    @property
    def remark(self) -> str:
        """Returns sentences on how the data differs from the paper's, or on how a user's table was read."""
        return self.paper.remark if self.paper else " ".join(self.notes)

    def cell(self, condition: str, model: str) -> Cell:
        """Returns a `Cell`, which holds one model's measured and published test errors under one condition (kind of
        distractor).
        """
        errors = self.errors[condition][model]
        sd = statistics.stdev(errors) if len(errors) > 1 else None
        published = self.paper.published(condition, model) if self.paper else None
        return Cell(self.dataset, condition, model, statistics.fmean(errors), sd, published, errors)

    def cells(self, *models: str) -> list[Cell]:
        """Returns a list with a `Cell` of measured and published errors for each of these models, or by default all,
        under each condition (kind of distractor), in the order of the conditions.
        """
        run = [(condition, model) for condition, by_model in self.errors.items() for model in by_model]
        return [self.cell(condition, model) for condition, model in run if model in (models or MODELS)]

    def rows(self) -> list[list[str]]:
        """Returns the table of errors as a list of rows, each a list of texts: the headings, which name the models,
        then a row for each condition (kind of distractor).
        """
        rows = [["Trained on", *MODELS.values()]]
        for condition, by_model in self.errors.items():
            cells = [str(self.cell(condition, model)) if model in by_model else "" for model in MODELS]
            rows.append([CONDITIONS[condition], *cells])
        return rows

    def legend(self) -> str:
        """Returns the sentences that explain the figures in the table of errors."""
        spread = ", ± one standard deviation over the repeats" if self.protocol.repeats > 1 else ""
        return f"Test error in percent{spread}." + (" The published figure is in brackets." if self.paper else "")

    def findings(self) -> list[str]:
        """Returns a list of sentences on how often EM beats the naive model, and on how the errors compare with the
        paper's.
        """
        wins = [em.error < self.cell(em.condition, "naive").error for em in self.cells("em")]
        beats = f"EM beats the naive model in {_how_many(wins)} conditions with distractors."
        naive_bayes = f"Naive Bayes is wrong on {self.naive_bayes_error:.1f}% of the training items"
        if self.paper is None:
            return [beats, f"{naive_bayes}."]
        compared = self.cells("em", "prior-perfect")
        published = self.paper.naive_bayes_error
        worse = [cell.error - cell.published > MARGIN for cell in compared if cell.published is not None]
        which = f"{_how_many(worse).capitalize()} EM and perfect-prior errors {'is' if sum(worse) <= 1 else 'are'}"
        above = f"{which} more than {MARGIN:g} points above the published figure."
        easier = ", so our naive Bayes row is the easier one" if self.naive_bayes_error < published - MARGIN else ""
        return [beats, above, f"{naive_bayes}, against the paper's {published:g}%{easier}."]

    def command_line(self) -> str:
        """Returns the shell command that reruns these experiments."""
        data = self.data_options or ("--set", self.dataset)
        return shlex.join(["mlabel", "paper", *data, *changed_options(self.protocol, Protocol())])


def recorded() -> dict[str, Outcome]:
    """Returns a dictionary from each of the paper's data sets, by name, to an `Outcome`, which holds the test errors of
    the rerun that ships with mlabel.
    """
    return msgspec.json.decode(RECORDED.read_bytes(), type=dict[str, Outcome])


def _how_many(checks: Sequence[bool]) -> str:
    """Returns in words how many of the checks are true: "both", "all 8", "none of the 8" or "3 of the 8"."""
    if all(checks):
        return "both" if len(checks) == 2 else f"all {len(checks)}"
    return f"{sum(checks) or 'none'} of the {len(checks)}"
