"""Chooses the model of opinions by how well it predicts held-out votes, and applies it."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.opinion.dirichlet import USUAL_CONCENTRATION, Mixture, fit_mixture
from mlabel_core.analysis.opinion.result import OpinionModel, Opinions, opinions_table
from mlabel_core.data.dataset import Dataset, Note, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.scales import MOST_STEPS, rounded_to_steps
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.held_out import check_features, standard_error
from mlabel_core.inference.folds import N_FOLDS, folds, out_of_fold, shuffled
from mlabel_core.inference.hyperpriors import STANDARD_ERRORS
from mlabel_core.inference.leaks import as_seen, padded, visible_classes
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import single_threaded_blas
from mlabel_core.support.wording import counted, listed

# The fewest items on which models are compared, and the fewest votes beyond an item's first, which alone show how far
# people divide.
LEAST_ITEMS = 20
LEAST_REPEATS = 20
# A mixture has a parameter for each pair of classes.
MOST_MIXED_CLASSES = 100
# The prior's few parameters are learned from a sample of the items, which these bound.
MOST_ITEMS, MOST_CELLS, MOST_VOTES = 20_000, 300_000, 200_000
# Pseudo-votes that hold an assessor with few votes near a weight of 1.
SHRINKAGE = 5.0


def opinions(data: Dataset | Mapping[str, Dataset]) -> pd.DataFrame:
    """Returns a table of how people would divide on each item if many more were asked: soft labels, not the posterior.

    `data` is what `read` or `read_questions` returns. The table has a row per item: `item`, `votes`, `entropy` in
    bits, then `p_<class>` for each class. With several questions, each has these columns after `<question>_`.
    """
    questions = data if isinstance(data, Mapping) else {"": data}
    if not questions or not all(isinstance(each, Dataset) for each in questions.values()):
        raise InputError(f"Opinions need a Dataset, not a {type(data).__name__}. Pass it through read first.")
    estimates = {name: estimate_opinions(each) for name, each in questions.items()}
    for note in dict.fromkeys(note for estimate in estimates.values() for note in estimate.notes):
        warnings.warn(note.message, stacklevel=2)
    return opinions_table(estimates)


def estimate_opinions(data: Dataset, report: Progress = silently) -> Opinions:
    """Returns the Opinions of one question, from people's votes alone: gold, decisions and judges play no part."""
    refuse_marks(data, "Estimating opinions")
    with single_threaded_blas():
        return kept_with(data, "opinions", lambda: _estimate(data, report))


def _estimate(given: Dataset, report: Progress) -> Opinions:
    """Returns the Opinions under the model that best predicts held-out votes, with notes on what was left out."""
    # Continuous ratings are rounded to steps, since few people would give the very same number.
    if len(given.classes) > MOST_STEPS and (rounded := rounded_to_steps(given, ScaledVotes(given).level, None)):
        given = rounded.data
    people = replace(given.without(given.judges), trusted=None) if given.judges or given.pinned.any() else given
    data = as_seen(people)
    visible = visible_classes(people)
    if not len(data.single_votes):
        raise InputError(
            f"{given.name} has no person's vote for a single class, so it says nothing of how people would divide."
        )
    report("Estimating opinions", 0)
    trial = _HeldOutVotes(data, report)
    notes = []
    if not trial.shows_division:
        few = "Too few items have a second vote to show how far people divide. The shares lean on an assumption"
        notes.append(Note("few-repeats", f"{few}: that the prior is worth about {USUAL_CONCENTRATION:g} votes."))
    if judges := listed(sorted(given.judges, key=str)):
        notes.append(Note("judges-left-out", f"Left out the votes of {judges}, since opinions are people's."))
    if several := data.votes.weight.sum() - data.single_votes.weight.sum():
        notes.append(Note("sets-left-out", f"Left out {counted(several, 'vote')} for several classes at once."))
    model = trial.best_model()
    concentration = trial.fit(OpinionModel()).concentration
    counts, shares = padded(trial.counts, visible), padded(trial.shares(model), visible)
    return Opinions(given.items, given.classes, counts, shares, concentration, model, tuple(notes))


class _HeldOutVotes:
    """The votes for single classes, with a sample of their items dealt into folds on which models are compared."""

    def __init__(self, data: Dataset, report: Progress) -> None:
        self._data = data
        self._votes = data.single_votes
        self._report = report
        self.counts = self._count(self._votes, len(data.items))
        totals, order = self.counts.sum(axis=1), shuffled(data)
        order = order[np.argsort(totals[order] == 0, kind="stable")]
        self._fold = folds(order)
        self._voted = totals > 0
        entries = np.bincount(self._votes.item, minlength=len(totals))[order].cumsum()
        size = min(self._voted.sum(), MOST_ITEMS, MOST_CELLS // len(data.classes), np.sum(entries <= MOST_VOTES) + 1)
        self._sample: Ints = order[:size]
        self.shows_division = bool(np.maximum(totals[self._sample] - 1, 0).sum() >= LEAST_REPEATS)
        self._fits: dict[tuple[OpinionModel, int | None], Mixture] = {}
        self._scores: dict[OpinionModel, Floats] = {}

    def best_model(self) -> OpinionModel:
        """Returns the OpinionModel that is the plain Dirichlet-multinomial with each addition that proves better."""
        best = OpinionModel()
        mixture = OpinionModel(is_mixture=True)
        data = self._data
        if len(self._sample) < LEAST_ITEMS or len(data.classes) < 2:
            return best
        if len(data.classes) <= MOST_MIXED_CLASSES:
            # The mixture holds the plain model as a special case, so it has the benefit of the doubt.
            if self.shows_division and not self._beats(best, mixture, margin=1):
                best = mixture
            if data.has_features and (check := check_features(data, report=self._report)).helps:
                self._log_prediction = self._predict(self.fit(mixture).responsibilities(self.counts), check.C)
                if self._beats(with_features := replace(mixture, uses_features=True), best):
                    best = with_features
        self._report("Estimating opinions", 0.8)
        with_leanings = replace(best, uses_leanings=True)
        can_lean = self.shows_division and data.assessors is not None
        return with_leanings if can_lean and self._beats(with_leanings, best) else best

    def fit(self, model: OpinionModel, without_fold: int | None = None) -> Mixture:
        """Returns the Mixture that is the model's prior, fitted once to the sample or to all but one of its folds."""
        key = replace(model, uses_leanings=False), without_fold
        if key not in self._fits:
            items = self._sample[self._fold[self._sample] != without_fold]
            self._fits[key] = fit_mixture(self.counts[items], self._predicted(model, items), by_class=model.is_mixture)
        return self._fits[key]

    def shares(self, model: OpinionModel) -> Floats:
        """Returns the estimated shares of opinion under this model, as an array of items × classes."""
        mixture, counts = self.fit(model), self.counts
        if model.uses_leanings:
            counts = self._count(self._votes, len(counts), self._against_leanings(self._voted))
        blocks = np.array_split(np.arange(len(counts)), 1 + len(counts) // MOST_ITEMS)
        return np.vstack([mixture.shares(counts[items], self._predicted(model, items)) for items in blocks])

    def _beats(self, model: OpinionModel, other: OpinionModel, margin: float = STANDARD_ERRORS) -> bool:
        """Returns whether the model predicts held-out votes better than the other, by `margin` standard errors."""
        for each in {model, other} - self._scores.keys():
            self._scores[each] = np.concatenate([self._score(each, fold) for fold in range(N_FOLDS)])
        gains = self._scores[model] - self._scores[other]
        return bool(gains.mean() > max(margin * standard_error(gains), 1e-9))

    def _score(self, model: OpinionModel, fold: int) -> Floats:
        """Returns, for each sampled item in the fold, the mean log chance that the model gives one of its votes.

        Each vote is predicted from its item's other votes and from the other folds.
        """
        items = self._sample[self._fold[self._sample] == fold]
        position = np.full(len(self.counts), -1)
        position[items] = np.arange(len(items))
        on_items = position[self._votes.item] >= 0
        votes = replace(self._votes, item=position[self._votes.item]).where(on_items)
        weights = self._against_leanings(self._fold != fold)[on_items] if model.uses_leanings else 1.0
        counts = self._count(votes, len(items), weights)
        one_vote = weights * np.minimum(votes.weight, 1)
        chance = self.fit(model, fold).left_out_chance(counts, self._predicted(model, items), votes, one_vote)
        scores: Floats = np.bincount(votes.item, votes.weight * np.log(chance)) / self.counts[items].sum(axis=1)
        return scores

    def _predict(self, targets: Floats, C: float) -> Floats:
        """Returns the log predictions, items × classes, of a classifier that learned the other folds' `targets`."""
        learner = Learner(self._data, "maxent", targets.shape[1], self._report)

        def without(fold: int) -> Floats:
            """Returns every item's prediction from a classifier that never saw this fold."""
            self._report("Learning from the features", fold / N_FOLDS)
            return learner.classifier(self._voted & (self._fold != fold), C).refit(targets).probabilities

        return np.log(np.maximum(out_of_fold(self._fold, without), 0.1 / len(targets)))

    def _predicted(self, model: OpinionModel, items: Ints) -> Floats | None:
        """Returns these items' log predictions from their features, or None if the model uses no features."""
        return self._log_prediction[items] if model.uses_features else None

    def _against_leanings(self, learn_from: Bools) -> Floats:
        """Returns each vote's inverse-propensity weight, learned from the items in `learn_from`.

        Someone who chooses a class twice as often as their items' counts suggest gives half a vote for it.
        """
        votes = self._votes
        counts = self.counts
        assert votes.assessor is not None
        learned, n_assessors = votes.weight * learn_from[votes.item], int(votes.assessor.max()) + 1
        chose = sparse.coo_array((learned, (votes.assessor, votes.choice)), (n_assessors, counts.shape[1])).toarray()
        per_vote = learned / counts.sum(axis=1)[votes.item]
        expected = sparse.csr_array((per_vote, (votes.assessor, votes.item)), (n_assessors, len(counts))) @ counts
        weights: Floats = ((expected + SHRINKAGE) / (chose + SHRINKAGE))[votes.assessor, votes.choice]
        return weights

    def _count(self, votes: Votes, n_items: int, weights: Floats | float = 1.0) -> Floats:
        """Returns the counts of these votes, items × classes, with each vote multiplied by its weight."""
        shape = n_items, len(self._data.classes)
        return sparse.coo_array((votes.weight * weights, (votes.item, votes.choice)), shape).toarray()
