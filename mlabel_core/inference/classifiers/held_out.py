"""Two questions that held-out items settle without gold: which C, and whether the features predict the votes."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.maxent import Curvature, MaxEnt
from mlabel_core.inference.em import expectation_maximisation
from mlabel_core.inference.hyperpriors import STANDARD_ERRORS
from mlabel_core.inference.order import SAMPLE_CELLS, folds, shuffled
from mlabel_core.inference.votes.priors import FixedPrior, pinned_prior
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import single_threaded_blas

C_GRID = np.logspace(-3, 2, 11)
DEFAULT_C = 1.0
# Probability given to candidates also rewards overconfidence, so it may raise C only once, by this factor.
LOOSER_BY = 4
N_FOLDS = 5
MOST_ITEMS = 10_000
TRIAL_ITERATIONS, TRIAL_TOLERANCE = 12, 0.01


@dataclass(frozen=True)
class FeatureCheck:
    """How much better than the overall shares the features predict held-out items' votes, in nats an item."""

    C: float
    gain: float
    error: float
    explained: float
    items: int
    has_trusted: bool = False

    @property
    def proof(self) -> float:
        """Returns the standard errors by which the gain passes the test, or 0."""
        return max(self.gain / max(self.error, 1e-9) - STANDARD_ERRORS, 0.0)

    @property
    def surely_explained(self) -> float:
        """Returns the low end of `explained`, or 0."""
        return self.explained * self.proof * self.error / self.gain if self.helps else 0.0

    @property
    def helps(self) -> bool:
        """Returns whether the features predict held-out votes clearly better than the class shares do."""
        return self.proof > 0

    @property
    def target(self) -> str:
        """Returns the words for what the features were asked to predict."""
        return "held-out votes and trusted answers" if self.has_trusted else "held-out votes"

    @property
    def message(self) -> str:
        """Returns a plain sentence that gives the check's verdict."""
        if self.items < 2 * N_FOLDS:
            return "There are too few voted items to tell whether the features predict the votes."
        if self.helps:
            return f"The features predict {self.target}: they remove {self.explained:.0%} of the uncertainty."
        return f"The features do not predict {self.target} measurably better than the overall class shares do."


def out_of_fold(fold: Ints, predictions: Iterable[Floats]) -> Floats:
    """Returns each item's row of its own fold's predictions, which come from a model that never saw that fold."""
    tables = iter(predictions)
    held_out = next(tables).astype(float)
    for number, table in enumerate(tables, 1):
        np.copyto(held_out, table, where=(fold == number)[:, None])
    return held_out


def check_features(data: Dataset, *, curved: bool = False, report: Progress = silently) -> FeatureCheck:
    """Returns the best C and the features' gain, by cross-validating maximum entropy on the vote shares."""
    with single_threaded_blas():
        return kept_with(data, f"feature check, {curved=}", lambda: _check(data, curved, report))


def c_for_em(data: Dataset, *, curved: bool, report: Progress) -> float:
    """Returns the check's C, raised if EM then clearly gives held-out items' candidates more probability.

    Vote shares are blurred by wrong candidates, and call for smaller weights than the labels that EM ends with.
    """
    check = check_features(data, curved=curved, report=report)
    with single_threaded_blas():
        return kept_with(data, f"C for EM, {curved=}", lambda: _loosen(data, curved, check, report))


class _Trial:
    """A sample of the voted items with their vote shares, dealt into folds."""

    def __init__(self, data: Dataset, curved: bool, report: Progress) -> None:
        order = shuffled(data)
        sample = order[data.informed[order]][: min(MOST_ITEMS, SAMPLE_CELLS // len(data.classes))]
        self.shares, self.fold = np.asfortranarray(pinned_prior(data)[sample]), folds(data, N_FOLDS)[sample]
        self._design = Learner(data, "kernel" if curved else "maxent", len(data.classes), report, sample).design
        self._curvature = Curvature(self._design, self.fold != 0)
        self._starts: list[Floats | None] = [None] * N_FOLDS

    def predictions(self, C: float, iterations: int, report: Callable[[float], None]) -> Floats:
        """Returns each item's prediction after so many iterations of EM+Prior on the other folds."""

        def without(fold: int) -> Floats:
            report(fold / N_FOLDS)
            n_classes, start = self.shares.shape[1], self._starts[fold]
            model = MaxEnt(
                self._design, self.fold != fold, n_classes=n_classes, C=C, start=start, curvature=self._curvature
            )
            loop = expectation_maximisation(FixedPrior(self.shares), model, max_iter=iterations, tol=TRIAL_TOLERANCE)
            last = deque(loop, maxlen=1)[0]
            self._starts[fold] = model.weights if iterations == 1 else None
            return last.prediction

        return out_of_fold(self.fold, map(without, range(N_FOLDS)))

    def log(self, probabilities: Floats) -> Floats:
        """Returns the logarithms, floored, since a class that a fold never saw would otherwise decide a mean alone."""
        return np.log(np.maximum(probabilities, 0.1 / len(self.fold)))

    def losses(self, predictions: Floats) -> Floats:
        """Returns each item's cross-entropy from its vote shares to its prediction."""
        losses: Floats = -(self.shares * self.log(predictions)).sum(axis=1)
        return losses


def _check(data: Dataset, curved: bool, report: Progress) -> FeatureCheck:
    """Returns the feature check, from cross-validating ever larger values of C until the loss worsens."""
    report("Checking the features", 0)
    if (n_items := int(data.informed.sum())) < 2 * N_FOLDS:
        return FeatureCheck(DEFAULT_C, 0.0, 0.0, 0.0, n_items)

    trial = _Trial(data, curved, report)
    overall = np.stack([(trial.fold != fold) @ trial.shares + 1e-12 for fold in range(N_FOLDS)])
    baseline = trial.losses((overall / overall.sum(axis=1, keepdims=True))[trial.fold])
    gains: list[Floats] = []
    for C in C_GRID:
        held_out = trial.predictions(
            C, 1, lambda done: report("Checking the features", (len(gains) + done) / len(C_GRID))
        )
        gains.append(baseline - trial.losses(held_out))
        if len(gains) > 1 and gains[-1].mean() < gains[-2].mean():
            break

    # Between the grid's points, so that a small change in the votes makes a small change in C.
    peak = _peak([float(each.mean()) for each in gains])
    below = min(int(peak), len(gains) - 2)
    gain = gains[below] + (peak - below) * (gains[below + 1] - gains[below])
    C = float(f"{C_GRID[0] * (C_GRID[1] / C_GRID[0]) ** peak:.2g}")
    explained = float(gain.mean() / max(baseline.mean(), 1e-12))
    return FeatureCheck(C, float(gain.mean()), _standard_error(gain), explained, len(gain), bool(data.pinned.any()))


def _peak(values: list[float]) -> float:
    """Returns the position of the top of the parabola through the largest value and its neighbours."""
    best = int(np.argmax(values))
    if best in (0, len(values) - 1):
        return best
    before, top, after = values[best - 1 : best + 2]
    return best + (after - before) / (2 * (2 * top - before - after))


def _loosen(data: Dataset, curved: bool, check: FeatureCheck, report: Progress) -> float:
    """Returns the check's C, or LOOSER_BY times it if EM then clearly does better on held-out items."""
    # Held back from features that say little, EM would learn only the class shares and drift to the commonest.
    if not check.helps:
        return DEFAULT_C
    trial, looser = _Trial(data, curved, report), float(f"{check.C * LOOSER_BY:.2g}")

    def evidence(C: float, start: float) -> Floats:
        held_out = trial.predictions(C, TRIAL_ITERATIONS, lambda done: report("Choosing C", start + done / 2))
        return trial.log(((trial.shares > 0) * held_out).sum(axis=1))

    before = evidence(check.C, 0)
    gains = evidence(looser, 0.5) - before
    # A gain on a single item equals its standard error, and rounding must not decide that case.
    return looser if gains.mean() > _standard_error(gains) + 1e-9 else check.C


def _standard_error(values: Floats) -> float:
    """Returns the standard error of the values' mean."""
    return float(values.std(ddof=1) / np.sqrt(len(values)))
