"""Two questions that held-out items settle without gold: which C, and whether the features predict the votes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.maxent import Curvature, MaxEnt
from mlabel_core.inference.em import Classifier, Iteration, VoteModel, expectation_maximisation
from mlabel_core.inference.folds import N_FOLDS, SAMPLE_CELLS, folds, out_of_fold, shuffled
from mlabel_core.inference.hyperpriors import STANDARD_ERRORS
from mlabel_core.inference.votes.priors import FixedPrior, pinned_prior
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import single_threaded_blas

C_GRID = np.logspace(-3, 2, 11)
DEFAULT_C = 1.0
# Probability given to candidates also rewards overconfidence, so it may raise C only once, by this factor.
LOOSER_BY = 4
MOST_ITEMS = 10_000
TRIAL_ITERATIONS, TRIAL_TOLERANCE = 12, 0.01


@dataclass(frozen=True)
class FeatureCheck:
    """How much better than the overall shares the features predict held-out items' votes, with the best `C`.

    Attributes:
        gain, error: the fall in cross-entropy, in nats an item, and its standard error.
        explained: the gain as a share of the uncertainty about a vote.
        target: the words for what the features were asked to predict.
    """

    C: float
    gain: float
    error: float
    explained: float
    items: int
    target: str = "held-out votes"

    @property
    def proof(self) -> float:
        """Returns the number of standard errors by which the gain passes the test, or 0 if it fails."""
        return max(self.gain / max(self.error, 1e-9) - STANDARD_ERRORS, 0.0)

    @property
    def surely_explained(self) -> float:
        """Returns the share of the uncertainty that the features remove at the least, or 0 if they do not help."""
        return self.explained * self.proof * self.error / self.gain if self.helps else 0.0

    @property
    def helps(self) -> bool:
        """Returns whether the features predict held-out votes clearly better than the class shares do."""
        return self.proof > 0

    @property
    def message(self) -> str:
        """Returns a plain sentence that says whether the features predict the votes."""
        if self.items < 2 * N_FOLDS:
            return "There are too few voted items to tell whether the features predict the votes."
        if self.helps:
            return f"The features predict {self.target}: they remove {self.explained:.0%} of the uncertainty."
        return f"The features do not predict {self.target} measurably better than the overall class shares do."


def check_features(data: Dataset, classifier: object = "maxent", report: Progress = silently) -> FeatureCheck:
    """Returns the FeatureCheck, with the best C and the features' gain, from cross-validation on the vote shares.

    Maximum entropy stands in for every `classifier` but "kernel".
    """
    report("Checking the features", 0)
    if (n_items := int(data.informed.sum())) < 2 * N_FOLDS:
        return FeatureCheck(DEFAULT_C, 0.0, 0.0, 0.0, n_items)
    kind = "kernel" if classifier == "kernel" else "maxent"
    with single_threaded_blas():
        return kept_with(data, f"feature check by {kind}", lambda: _CrossValidation(data, kind, report).check())


def c_for_em(data: Dataset, classifier: str, report: Progress) -> float:
    """Returns the feature check's C, raised if EM then clearly gives held-out items' candidates more probability.

    Vote shares are blurred by wrong candidates, and call for smaller weights than the labels that EM ends with.
    """
    check, kind = check_features(data, classifier, report), "kernel" if classifier == "kernel" else "maxent"
    # Held back from features that say little, EM would learn only the class shares and drift to the commonest.
    if not check.helps:
        return DEFAULT_C
    with single_threaded_blas():
        return kept_with(data, f"C for EM by {kind}", lambda: _CrossValidation(data, kind, report).loosened(check.C))


def trial_run(votes: VoteModel, classifier: Classifier, max_iter: int = TRIAL_ITERATIONS) -> Iteration:
    """Returns the last Iteration of a short, coarse run of the loop."""
    return deque(expectation_maximisation(votes, classifier, max_iter=max_iter, tol=TRIAL_TOLERANCE), maxlen=1)[0]


def standard_error(values: Floats) -> float:
    """Returns the standard error of the values' mean."""
    return float(values.std(ddof=1) / np.sqrt(len(values)))


class _CrossValidation:
    """A sample of the voted items with their vote shares, dealt into folds."""

    def __init__(self, data: Dataset, kind: str, report: Progress) -> None:
        order = shuffled(data)
        sample = order[data.informed[order]][: min(MOST_ITEMS, SAMPLE_CELLS // len(data.classes))]
        self._shares, self._fold = np.asfortranarray(pinned_prior(data)[sample]), folds(order)[sample]
        self._design, self._report = Learner(data, kind, len(data.classes), report, sample).design, report
        self._curvature = Curvature(self._design, self._fold != 0)
        self._starts: list[Floats | None] = [None] * N_FOLDS
        self._target = "held-out votes and trusted answers" if data.pinned.any() else "held-out votes"

    def check(self) -> FeatureCheck:
        """Returns the FeatureCheck, from trying ever larger values of C until the held-out cross-entropy worsens."""
        overall = np.stack([(self._fold != fold) @ self._shares + 1e-12 for fold in range(N_FOLDS)])
        baseline = -(self._shares * self._log(overall / overall.sum(axis=1, keepdims=True))[self._fold]).sum(axis=1)
        gains: list[Floats] = []
        for done, C in enumerate(C_GRID):
            held_out = self._predictions(C, 1, "Checking the features", done, len(C_GRID))
            gains.append(baseline + (self._shares * self._log(held_out)).sum(axis=1))
            if done and gains[-1].mean() < gains[-2].mean():
                break

        # The top of a parabola through the last three, so that a small change in the votes makes a small change in C.
        means = np.mean(gains, axis=1)
        peak = float(means.argmax())
        if 0 < peak < len(means) - 1:
            before, top, after = means[int(peak) - 1 : int(peak) + 2]
            peak += (after - before) / (2 * (2 * top - before - after))
        below = min(int(peak), len(gains) - 2)
        gain = gains[below] + (peak - below) * (gains[below + 1] - gains[below])
        best = float(f"{C_GRID[0] * (C_GRID[1] / C_GRID[0]) ** peak:.2g}")
        explained = float(gain.mean() / max(baseline.mean(), 1e-12))
        return FeatureCheck(best, float(gain.mean()), standard_error(gain), explained, len(gain), self._target)

    def loosened(self, C: float) -> float:
        """Returns LOOSER_BY times C if EM then clearly gives held-out items' candidates more probability, else C."""
        looser, evidence = float(f"{C * LOOSER_BY:.2g}"), []
        for done, each in enumerate((C, looser)):
            held_out = self._predictions(each, TRIAL_ITERATIONS, "Choosing C", done, 2)
            evidence.append(self._log(((self._shares > 0) * held_out).sum(axis=1)))
        gains = evidence[1] - evidence[0]
        # A gain on a single item equals its standard error, and rounding must not decide that case.
        return looser if gains.mean() > standard_error(gains) + 1e-9 else C

    def _predictions(self, C: float, iterations: int, stage: str, done: int, n_trials: int) -> Floats:
        """Returns each sampled item's p(y|x) after so many iterations of EM+Prior on the other folds.

        The progress that it reports is that of a `stage` of `n_trials`, of which so many are `done`.
        """

        def without(fold: int) -> Floats:
            """Returns every sampled item's p(y|x) from a model that never saw this fold."""
            self._report(stage, (done + fold / N_FOLDS) / n_trials)
            n_classes, start = self._shares.shape[1], self._starts[fold]
            model = MaxEnt(self._design, self._fold != fold, n_classes, C, self._curvature, start)
            last = trial_run(FixedPrior(self._shares), model, iterations)
            self._starts[fold] = model.weights if iterations == 1 else None
            return last.prediction

        return out_of_fold(self._fold, without)

    def _log(self, probabilities: Floats) -> Floats:
        """Returns the probabilities' logarithms, floored, lest a class that a fold never saw decide a mean alone."""
        return np.log(np.maximum(probabilities, 0.1 / len(self._fold)))
