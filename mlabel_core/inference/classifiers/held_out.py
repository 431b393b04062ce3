"""What is learned on some folds of the items and used on the others.

Held-out items settle two questions without gold: which C, and whether the features predict the votes. And in `auto`,
an item's prediction comes from the other folds, so that it owes nothing to the item's own votes.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.blocks import blockwise, by_column, softmax, softmax_in_place
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.classifiers.maxent import Curvature, MaxEnt, Minimiser, Point
from mlabel_core.inference.em import (
    LEAST_PREDICTION,
    Classifier,
    Iteration,
    Predictions,
    VoteModel,
    expectation_maximisation,
)
from mlabel_core.inference.folds import N_FOLDS, SAMPLE_CELLS, folds, out_of_fold, shuffled
from mlabel_core.inference.hyperpriors import MOST_SLOPE_DEVIATION, STANDARD_ERRORS
from mlabel_core.inference.votes.priors import FixedPrior, pinned_prior
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import single_threaded_blas

C_GRID = np.logspace(-3, 2, 11)
DEFAULT_C = 1.0
# Probability given to candidates also rewards overconfidence, so it may raise C only once, by this factor.
LOOSER_BY = 4
MOST_ITEMS = 10_000
TRIAL_ITERATIONS, TRIAL_TOLERANCE = 12, 0.01
# With so many items a weight, half of them teach a classifier all that it can learn.
ITEMS_PER_WEIGHT_FOR_TWO_FOLDS = 1000
# The folds learn in these iterations only. Later, each would mostly learn back what it had told the others.
LEARNING_ITERATIONS = (1, 2, 4, 8)
LEAST_PROBABILITY = 1e-4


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
        """Returns the features' gain in predicting held-out votes, in standard errors beyond the two that show that
        they help, or 0 if it falls short.
        """
        return max(self.gain / max(self.error, 1e-9) - STANDARD_ERRORS, 0.0)

    @property
    def surely_explained(self) -> float:
        """Returns a lower bound on the share of the uncertainty about a vote that the features remove, or 0 if they do
        not help.
        """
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
    """Returns a `FeatureCheck`, which says how much better the features predict held-out items' vote shares than the
    overall class shares do, and with which inverse penalty C.

    Maximum entropy stands in for every `classifier` but "kernel".
    """
    report("Checking the features", 0)
    if (n_items := int(data.informed.sum())) < 2 * N_FOLDS:
        return FeatureCheck(DEFAULT_C, 0.0, 0.0, 0.0, n_items)
    kind = "kernel" if classifier == "kernel" else "maxent"
    with single_threaded_blas():
        return kept_with(data, f"feature check by {kind}", lambda: _CrossValidation(data, kind, report).check())


def c_for_em(data: Dataset, classifier: str, report: Progress) -> float:
    """Returns the classifier's inverse penalty C for EM: the one that best predicts held-out votes, raised if EM then
    clearly gives held-out items' candidates more probability. It is DEFAULT_C if the features do not help.

    Vote shares are blurred by wrong candidates, and call for smaller weights than the labels that EM ends with.
    """
    check = check_features(data, classifier, report)
    kind = "kernel" if classifier == "kernel" else "maxent"
    # Held back from features that say little, EM would learn only the class shares and drift to the commonest.
    if not check.helps:
        return DEFAULT_C
    with single_threaded_blas():
        return kept_with(data, f"C for EM by {kind}", lambda: _CrossValidation(data, kind, report).loosened(check.C))


def trial_run(votes: VoteModel, classifier: Classifier, max_iter: int = TRIAL_ITERATIONS) -> Iteration:
    """Returns the last `Iteration`, which holds the posterior, of a short EM run with a loose tolerance."""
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
        self._design = Learner(data, kind, len(data.classes), report, sample).design
        self._report = report
        self._curvature = Curvature(self._design, self._fold != 0)
        self._starts: dict[int, Floats] = {}
        self._target = "held-out votes and trusted answers" if data.pinned.any() else "held-out votes"

    def check(self) -> FeatureCheck:
        """Returns a `FeatureCheck` of how well the features predict held-out votes, from trying ever larger values of
        the inverse penalty C until the held-out cross-entropy worsens.
        """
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
        """Returns the inverse penalty to use: LOOSER_BY times C if EM then clearly gives held-out items' candidates
        more probability, and otherwise C.
        """
        looser = float(f"{C * LOOSER_BY:.2g}")
        evidence = []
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
            model = MaxEnt(self._design, self._fold != fold, self._shares.shape[1], C, self._curvature)
            model.weights = self._starts.get(fold, model.weights)
            last = trial_run(FixedPrior(self._shares), model, iterations)
            if iterations == 1:  # The fit for one C is then a good start for the next.
                self._starts[fold] = model.weights
            return last.prediction

        return out_of_fold(self._fold, without)

    def _log(self, probabilities: Floats) -> Floats:
        """Returns the probabilities' logarithms, floored, lest a class that a fold never saw decide a mean alone."""
        return np.log(np.maximum(probabilities, 0.1 / len(self._fold)))


class CrossFitted(Minimiser):
    """p(y|x) ∝ exp(β·s(y,x) + b_y), where s is the log odds from a classifier that never saw the item's fold.

    The slope β and the offsets b are refitted in every M-step (Platt scaling). Noisy votes flatten s, and β undoes
    that. Its prior is normal, and as wide as the `proof` that the features help. The offsets' prior is `pseudo_items`
    with no features. `heights` place the classes on a scale, if they are on one.
    """

    def __init__(
        self, learner: Learner, C: float | None, pseudo_items: Floats, proof: float, heights: Floats | None
    ) -> None:
        informed = learner.data.informed
        n_folds = 2 if informed.sum() > ITEMS_PER_WEIGHT_FOR_TWO_FOLDS * learner.design.width else N_FOLDS
        self._fold = folds(shuffled(learner.data), n_folds)
        self._learn_from = informed.astype(float)
        self._training = [informed & (self._fold != fold) for fold in range(n_folds)]
        curvature = None if C is None else Curvature(learner.design, self._training[0])
        self._models: list[Classifier] = []
        for items in self._training:
            model = learner.classifier(items, C, curvature)
            self._models.append(model if heights is None else Ordered(model, heights, items, informed & ~items))
        spread = min(proof, MOST_SLOPE_DEVIATION)
        self._pseudo_items = pseudo_items
        self._precision = 1 / spread**2
        self._iteration = 0
        self.weights = np.append(min(spread, 1), np.log(pseudo_items))

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds each item's class probabilities from a classifier that never saw its
        fold. Their Platt scaling, a slope and offsets, is refitted to these soft labels.
        """
        self._iteration += 1
        if self._iteration in LEARNING_ITERATIONS:
            fitted = [model.refit(posterior) for model in self._models]
            totals = [items @ posterior + 1e-12 for items in self._training]
            self._scores = out_of_fold(self._fold, lambda fold: _log_odds(fitted[fold].probabilities, totals[fold]))
            self._folds = list(zip((each.predict for each in fitted), totals, strict=True))
            self._restart()
        target = np.sum(blockwise(_statistics)(posterior, self._scores, self._learn_from), axis=0)
        target[1:] += self._pseudo_items
        probabilities = self.minimise(target, share=0.01, least=1e-16 * len(posterior))
        penalty = self._precision * self.weights[0] ** 2 / 2
        return Predictions(probabilities, penalty, partial(_predict, self._folds, self.weights))

    def _curved(self, weights: Floats) -> Point:
        """Returns a `Point`, a named tuple of the penalised log partition function's value, its gradient and the items'
        class probabilities, at this slope and these offsets.
        """
        probabilities = by_column(*self._scores.shape)

        @blockwise
        def sums(shares: Floats, scores: Floats, learn_from: Floats) -> Floats:
            """Fills in a block's `shares`, and returns its log partition function followed by the gradient."""
            np.add(weights[0] * scores, weights[1:], out=shares)
            value = learn_from @ softmax_in_place(shares)
            np.maximum(shares, LEAST_PREDICTION, out=shares)
            return np.append(value, _statistics(shares, scores, learn_from))

        total = np.sum(sums(probabilities, self._scores, self._learn_from), axis=0)
        plain = weights[None, 1:].copy()
        n_pseudo = self._pseudo_items.sum()
        value = total[0] + n_pseudo * softmax_in_place(plain)[0] + self._precision * weights[0] ** 2 / 2
        return Point(value, total[1:] + np.append(self._precision * weights[0], n_pseudo * plain), probabilities)

    def _inverse_curvature(self, probabilities: Floats) -> Callable[[Floats], Floats]:
        """Returns a function that divides a gradient by the diagonal of the Hessian at these probabilities."""
        shares, scores = probabilities, self._scores
        spread = ((shares * scores**2).sum(axis=1) - (shares * scores).sum(axis=1) ** 2) @ self._learn_from
        sizes = np.append(spread + self._precision, self._learn_from @ (shares * (1 - shares)) + self._pseudo_items)
        return lambda slope: slope / sizes


def _statistics(shares: Floats, scores: Floats, learn_from: Floats) -> Floats:
    """Returns an array of the sufficient statistics of Platt scaling, summed over the items that are learned from: the
    total of shares × scores for the slope, and then each class's total share for its offset.
    """
    return np.append((learn_from @ (shares * scores)).sum(), learn_from @ shares)


def _log_odds(probabilities: Floats, totals: Floats) -> Floats:
    """Returns the predictions' log odds, items × classes, against the class totals that their classifier learned."""
    odds: Floats = (probabilities + LEAST_PROBABILITY) / (totals / totals.sum() + LEAST_PROBABILITY)
    return np.log(odds)


def _predict(fitted: Sequence[tuple[Callable[[Design], Floats], Floats]], weights: Floats, design: Design) -> Floats:
    """Returns p(y|x) for new items, items × classes, from the mean log odds of all the folds' classifiers."""
    scores = np.mean([_log_odds(predict(design), totals) for predict, totals in fitted], axis=0)
    return softmax(weights[0] * scores + weights[1:])


@dataclass(frozen=True, eq=False)
class Ordered:
    """p(y|x) ∝ p(y) · N(h_y | ĥ(x), residual variance) / N(h_y), where a classifier of the two ends predicts ĥ.

    `heights` has shape (classes,), and runs from 0 to 1. The residuals are those of the `held_out` items.
    """

    two_ends: Classifier
    heights: Floats
    learn_from: Bools
    held_out: Bools

    def refit(self, posterior: Floats) -> Predictions:
        """Returns a `Predictions`, which holds each item's probability for each step of the rating scale, around the
        place on the scale that its features predict.
        """
        height, totals = posterior @ self.heights, self.learn_from @ posterior + 1e-12
        ends = self.two_ends.refit(np.column_stack([1 - height, height]))
        squares = (posterior * (self.heights - ends.probabilities[:, 1:]) ** 2).sum(axis=1)
        residual = (self.held_out @ squares + squares.mean()) / (self.held_out.sum() + 1)
        on_steps = partial(_on_steps, self.heights, totals / totals.sum(), residual + 1e-6)
        return Predictions(on_steps(ends.probabilities), ends.penalty, partial(_predict_steps, on_steps, ends.predict))


def _on_steps(heights: Floats, shares: Floats, residual: float, ends: Floats) -> Floats:
    """Returns p(y|x), items × steps of the rating scale: the steps' overall shares, reweighted towards each item's
    predicted place on the scale.
    """
    squares = (heights - shares @ heights) ** 2
    variance = max(float(shares @ squares), residual)
    return softmax(np.log(shares) + (squares / variance - (heights - ends[:, 1:]) ** 2 / residual) / 2)


def _predict_steps(on_steps: Callable[[Floats], Floats], ends: Callable[[Design], Floats], design: Design) -> Floats:
    """Returns p(y|x) for new items, with a column for each step of the scale."""
    return on_steps(ends(design))
