"""Chooses the model of opinions by how well it predicts held-out votes, and applies it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.opinion.dirichlet import USUAL_CONCENTRATION, Mixture, fit_mixture
from mlabel_core.analysis.opinion.result import OpinionModel, Opinions
from mlabel_core.data.dataset import Dataset, Note, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.scales import MOST_STEPS, rounded_to_steps
from mlabel_core.inference.classifiers.features import Encoder
from mlabel_core.inference.classifiers.held_out import check_features, out_of_fold
from mlabel_core.inference.classifiers.maxent import MaxEnt
from mlabel_core.inference.gold_only import narrowed, visible_classes
from mlabel_core.inference.leaks import without_leaks
from mlabel_core.inference.order import shuffled
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import single_threaded_blas
from mlabel_core.support.wording import counted, listed

N_FOLDS = 5
STANDARD_ERRORS = 2.0
LEAST_ITEMS = 20
# Only votes beyond an item's first show how far people divide.
LEAST_REPEATS = 20
# A mixture has a parameter for each pair of classes.
MOST_MIXED_CLASSES = 100
# The prior's few parameters are learned from a sample of the items, which these bound.
MOST_ITEMS, MOST_CELLS, MOST_VOTES = 20_000, 300_000, 200_000
_BLOCK_ITEMS = 20_000
# Pseudo-votes that hold an assessor with few votes near a weight of 1.
SHRINKAGE = 5.0


def estimate_opinions(data: Dataset, report: Progress = silently) -> Opinions:
    """Returns each item's shares of opinion, from people's votes alone: gold, decisions and judges play no part."""
    refuse_marks(data, "Estimating opinions")
    with single_threaded_blas():
        return kept_with(data, "opinions", lambda: _estimate(_in_steps(data), report))


def _in_steps(data: Dataset) -> Dataset:
    """Returns the data with continuous ratings rounded to steps, since few people would give the very same number."""
    rounded = rounded_to_steps(data, ScaledVotes(data).level, None) if len(data.classes) > MOST_STEPS else None
    return rounded.data if rounded else data


def _estimate(given: Dataset, report: Progress) -> Opinions:
    """Returns the opinions under the model that best predicts held-out votes."""
    people = replace(given.without(given.judges), trusted=None) if given.judges or given.pinned.any() else given
    data = narrowed(without_leaks(people))
    if not len(data.single_votes):
        raise InputError(
            f"{given.name} has no person's vote for a single class, so it says nothing of how people would divide."
        )
    report("Estimating opinions", 0)
    trial = _HeldOutVotes(data)
    single = trial.fit(OpinionModel())
    model = trial.best_model(report)
    shares, counts = np.zeros((2, len(data.items), len(given.classes)))
    visible = visible_classes(people)
    shares[:, visible], counts[:, visible] = trial.shares(model), trial.counts
    notes = _notes(given, data, trial.shows_division)
    return Opinions(given.items, given.classes, counts, shares, single.concentration, model, notes)


class _HeldOutVotes:
    """The votes, with a sample of their items dealt into folds on which models are compared."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._votes = data, data.single_votes
        self.counts = weighted_counts(self._votes, np.ones(len(self._votes)), (len(data.items), len(data.classes)))
        totals, order = self.counts.sum(axis=1), shuffled(data)
        order = order[np.argsort(totals[order] == 0, kind="stable")]
        self._folds: Ints = np.argsort(order) % N_FOLDS
        self._voted: Bools = totals > 0
        entries = np.bincount(self._votes.item, minlength=len(totals))[order].cumsum()
        size = min(self._voted.sum(), MOST_ITEMS, MOST_CELLS // len(data.classes), np.sum(entries <= MOST_VOTES) + 1)
        self._sample: Ints = order[:size]
        self.shows_division = bool(np.maximum(totals[self._sample] - 1, 0).sum() >= LEAST_REPEATS)
        self._log_prediction: Floats | None = None
        self._fits: dict[tuple[OpinionModel, int | None], Mixture] = {}

    def best_model(self, report: Progress) -> OpinionModel:
        """Returns the plain Dirichlet-multinomial with each addition that held-out votes bear out."""
        if len(self._sample) < LEAST_ITEMS or self.counts.shape[1] < 2:
            return OpinionModel()
        best = self._scored(OpinionModel())
        if self.counts.shape[1] <= MOST_MIXED_CLASSES:
            if self.shows_division:
                # The mixture holds the plain model as a special case, so it has the benefit of the doubt.
                best = self._scored(OpinionModel(is_mixture=True)).or_better(best, margin=1)
            if self._data.has_features:
                targets = self.fit(OpinionModel(is_mixture=True)).responsibilities(self.counts)
                self._log_prediction = log_predictions(self._data, targets, self._voted, self._folds, report)
            if self._log_prediction is not None:
                best = best.or_better(self._scored(OpinionModel(is_mixture=True, uses_features=True)))
        report("Estimating opinions", 0.8)
        if self._votes.assessor is not None and self.shows_division:
            best = best.or_better(self._scored(replace(best.model, uses_leanings=True)))
        return best.model

    def fit(self, model: OpinionModel, without_fold: int | None = None) -> Mixture:
        """Returns the model's prior, fitted once to the sample or to all but one of its folds."""
        key = replace(model, uses_leanings=False), without_fold
        if key not in self._fits:
            items = self._sample[self._folds[self._sample] != without_fold]
            self._fits[key] = fit_mixture(self.counts[items], self._predicted(model, items), by_class=model.is_mixture)
        return self._fits[key]

    def shares(self, model: OpinionModel) -> Floats:
        """Returns every item's estimated shares of opinion under this model."""
        mixture, counts = self.fit(model), self.counts
        if model.uses_leanings:
            counts = weighted_counts(self._votes, vote_weights(self._votes, counts, self._voted), counts.shape)
        blocks = np.array_split(np.arange(len(counts)), 1 + len(counts) // _BLOCK_ITEMS)
        return np.vstack([mixture.shares(counts[items], self._predicted(model, items)) for items in blocks])

    def _predicted(self, model: OpinionModel, items: Ints) -> Floats | None:
        """Returns these items' log predictions from their features, or None if the model uses no features."""
        return self._log_prediction[items] if model.uses_features and self._log_prediction is not None else None

    def _scored(self, model: OpinionModel) -> "_Scored":
        """Returns the model with its scores, predicting each vote from its item's other votes and the other folds."""
        scores = []
        for fold in range(N_FOLDS):
            inside = self._folds[self._sample] == fold
            items, mixture = self._sample[inside], self.fit(model, fold)
            position = np.full(len(self.counts), -1)
            position[items] = np.arange(len(items))
            on_items = position[self._votes.item] >= 0
            votes: Votes = replace(self._votes, item=position[self._votes.item]).where(on_items)
            weights: Floats = np.ones(len(votes))
            if model.uses_leanings:
                weights = vote_weights(self._votes, self.counts, self._folds != fold)[on_items]
            counts = weighted_counts(votes, weights, (len(items), self.counts.shape[1]))
            one_vote = weights * np.minimum(votes.weight, 1)
            chance = mixture.left_out_chance(counts, self._predicted(model, items), votes, one_vote)
            scores.append(np.bincount(votes.item, votes.weight * np.log(chance)) / self.counts[items].sum(axis=1))
        return _Scored(model, np.concatenate(scores))


@dataclass(frozen=True)
class _Scored:
    """`scores` holds each item's mean log chance of a held-out vote."""

    model: OpinionModel
    scores: Floats

    def or_better(self, other: "_Scored", margin: float = STANDARD_ERRORS) -> "_Scored":
        """Returns `other` if its scores are higher by `margin` standard errors, and otherwise this model."""
        gains = other.scores - self.scores
        return other if gains.mean() > max(margin * gains.std(ddof=1) / np.sqrt(len(gains)), 1e-9) else self


def vote_weights(votes: Votes, counts: Floats, learn_from: Bools) -> Floats:
    """Returns each vote's inverse-propensity weight, learned from the items in `learn_from`.

    Someone who chooses a class twice as often as their items' counts suggest gives half a vote for it.
    """
    if votes.assessor is None:
        return np.ones(len(votes))
    learned, n_assessors = votes.weight * learn_from[votes.item], int(votes.assessor.max()) + 1
    chose = sparse.coo_array((learned, (votes.assessor, votes.choice)), shape=(n_assessors, counts.shape[1])).toarray()
    per_vote = learned / counts.sum(axis=1)[votes.item]
    expected = sparse.csr_array((per_vote, (votes.assessor, votes.item)), shape=(n_assessors, len(counts))) @ counts
    weights: Floats = ((expected + SHRINKAGE) / (chose + SHRINKAGE))[votes.assessor, votes.choice]
    return weights


def weighted_counts(votes: Votes, weights: Floats, shape: tuple[int, ...]) -> Floats:
    """Returns the counts of items × classes, with each vote multiplied by its weight."""
    cells = votes.item.astype(np.int64) * shape[1] + votes.choice
    return np.bincount(cells, votes.weight * weights, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)


def log_predictions(data: Dataset, targets: Floats, voted: Bools, folds: Ints, report: Progress) -> Floats | None:
    """Returns each item's log prediction from the other folds' `targets`, or None if the features predict nothing."""
    if not data.has_features or not (check := check_features(data, report=report)).helps:
        return None
    design = Encoder(data.features, report).take_design()

    def predict(fold: int) -> Floats:
        report("Learning from the features", fold / N_FOLDS)
        return (
            MaxEnt(design, voted & (folds != fold), n_classes=targets.shape[1], C=check.C).refit(targets).probabilities
        )

    predicted = out_of_fold(folds, map(predict, range(N_FOLDS)))
    return np.log(np.maximum(predicted, 0.1 / len(predicted)))


def _notes(given: Dataset, data: Dataset, shows_division: bool) -> tuple[Note, ...]:
    """Returns the notes on votes that were left out, and on having too few repeated votes."""
    notes = []
    if not shows_division:
        notes.append(
            Note(
                "few-repeats",
                "Too few items have a second vote to show how far people divide. The shares lean on an assumption: "
                f"that the prior is worth about {USUAL_CONCENTRATION:g} votes.",
            )
        )
    if given.judges:
        judges = listed(sorted(given.judges, key=str))
        notes.append(Note("judges-left-out", f"Left out the votes of {judges}, since opinions are people's."))
    if several := data.votes.weight.sum() - data.single_votes.weight.sum():
        notes.append(Note("sets-left-out", f"Left out {counted(several, 'vote')} for several classes at once."))
    return tuple(notes)
