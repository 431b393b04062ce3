"""Two questions that held-out items settle without gold: which C, and whether the features predict the votes."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlabel_core.arrays import Floats
from mlabel_core.dataset import Dataset
from mlabel_core.inference.curvature import Curvature
from mlabel_core.inference.features import Encoder
from mlabel_core.inference.folds import canonical_order
from mlabel_core.inference.kernel import RadialBasis
from mlabel_core.inference.loop import expectation_maximisation
from mlabel_core.inference.maxent import MaxEnt
from mlabel_core.inference.priors import FixedPrior, pin, prior_from_counts
from mlabel_core.memo import kept_with
from mlabel_core.progress import Progress, silently
from mlabel_core.threads import single_threaded_blas

C_GRID = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
DEFAULT_C = 1.0
# Probability given to candidates also rewards overconfidence, so it may raise C only this far.
LOOSER_C = (0.1, 1.0)
N_FOLDS = 5
MOST_ITEMS = 10_000
LEAST_ITEMS = 2 * N_FOLDS
STANDARD_ERRORS = 2.0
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
    def helps(self) -> bool:
        return self.gain > max(STANDARD_ERRORS * self.error, 1e-9)

    @property
    def target(self) -> str:
        """A pinned item's class stands in for its votes."""
        return "held-out votes and trusted answers" if self.has_trusted else "held-out votes"

    @property
    def message(self) -> str:
        if self.items < LEAST_ITEMS:
            return "There are too few voted items to tell whether the features predict the votes."
        if self.helps:
            return f"The features predict {self.target}: they remove {self.explained:.0%} of the uncertainty."
        return f"The features do not predict {self.target} measurably better than the overall class shares do."


class _Trial:
    """A sample of the voted items, dealt into folds, with their vote shares of shape (classes, items)."""

    def __init__(self, data: Dataset, curved: bool, report: Progress) -> None:
        order = canonical_order(data)
        sample = order[data.informed[order]][:MOST_ITEMS]
        trusted = None if data.trusted is None else data.trusted[sample]
        self.shares = pin(prior_from_counts(data.counts[sample]).T, trusted)
        self.folds = np.arange(len(sample)) % N_FOLDS
        self._encode = Encoder(data.features.iloc[sample], report)
        self._design = self._encode.take_design()
        if curved:
            self._design = RadialBasis(self._design, self._encode, np.arange(len(sample))).expand(self._design)
        self._curvature = Curvature(self._design, self.folds != 0)
        self._starts: list[Floats | None] = [None] * N_FOLDS

    def predictions(self, C: float, iterations: int, report: Callable[[float], None]) -> Floats:
        """Each item's prediction after so many iterations of EM+Prior on the other folds."""
        held_out = np.empty(self.shares.shape)
        for fold, start in enumerate(self._starts):
            report(fold / N_FOLDS)
            inside = self.folds == fold
            model = MaxEnt(
                self._design,
                self._encode,
                ~inside,
                n_classes=len(held_out),
                C=C,
                start=start,
                curvature=self._curvature,
            )
            loop = expectation_maximisation(FixedPrior(self.shares), model, max_iter=iterations, tol=TRIAL_TOLERANCE)
            held_out[:, inside] = deque(loop, maxlen=1)[0].prediction[inside].T
            self._starts[fold] = model.weights if iterations == 1 else None
        return held_out

    def floored(self, probabilities: Floats) -> Floats:
        """Their logarithm. A class that a fold never saw would otherwise decide a mean alone."""
        return np.log(np.maximum(probabilities, 0.1 / len(self.folds)))


def check_features(data: Dataset, *, curved: bool = False, report: Progress = silently) -> FeatureCheck:
    """Cross-validates maximum entropy on the vote shares, along C_GRID. The answer lasts as long as the dataset."""
    with single_threaded_blas():
        return kept_with(data, f"feature check, {curved=}", lambda: _check(data, curved, report))


def c_for_em(data: Dataset, *, curved: bool, report: Progress) -> float:
    """The check's C, raised for as long as EM then clearly gives held-out items' candidates more probability.

    Vote shares are blurred by wrong candidates, and call for smaller weights than the labels that EM ends with.
    """
    check = check_features(data, curved=curved, report=report)
    with single_threaded_blas():
        return kept_with(data, f"C for EM, {curved=}", lambda: _loosen(data, curved, check, report))


def _check(data: Dataset, curved: bool, report: Progress) -> FeatureCheck:
    report("Checking the features", 0)
    n_items = int(data.informed.sum())
    if n_items < LEAST_ITEMS:
        return FeatureCheck(DEFAULT_C, 0.0, 0.0, 0.0, n_items)

    trial = _Trial(data, curved, report)
    shares, folds = trial.shares, trial.folds
    overall = np.stack([shares[:, folds != fold].mean(axis=1) for fold in range(N_FOLDS)], axis=1)
    baseline = -(shares * trial.floored(overall[:, folds])).sum(axis=0)
    losses: list[Floats] = []
    for C in C_GRID:
        held_out = trial.predictions(
            C, 1, lambda done: report("Checking the features", (len(losses) + done) / len(C_GRID))
        )
        losses.append(-(shares * trial.floored(held_out)).sum(axis=0))
        if len(losses) > 1 and losses[-1].mean() > losses[-2].mean():
            break

    best = int(np.argmin([loss.mean() for loss in losses]))
    gains = baseline - losses[best]
    explained = gains.mean() / max(baseline.mean(), 1e-12)
    return FeatureCheck(
        C_GRID[best], float(gains.mean()), _standard_error(gains), float(explained), len(folds), bool(data.pinned.any())
    )


def _loosen(data: Dataset, curved: bool, check: FeatureCheck, report: Progress) -> float:
    # Held back from features that say little, EM would learn only the class shares and drift to the commonest.
    if not check.helps:
        return DEFAULT_C
    tried = [check.C, *(C for C in LOOSER_C if C > check.C)]
    if len(tried) < 2:
        return check.C
    trial = _Trial(data, curved, report)
    evidence: list[Floats] = []
    for C in tried:
        held_out = trial.predictions(
            C, TRIAL_ITERATIONS, lambda done: report("Choosing C", (len(evidence) + done) / len(tried))
        )
        evidence.append(trial.floored(((trial.shares > 0) * held_out).sum(axis=0)))
        if len(evidence) > 1 and (gains := evidence[-1] - evidence[-2]).mean() <= _standard_error(gains):
            return tried[len(evidence) - 2]
    return tried[-1]


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
