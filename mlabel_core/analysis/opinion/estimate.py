"""Chooses the model of opinions by how well it predicts held-out votes, and applies it."""

from dataclasses import dataclass, replace

import numpy as np

from mlabel_core.analysis.opinion.dirichlet import USUAL_CONCENTRATION, Mixture, fit_mixture
from mlabel_core.analysis.opinion.leanings import vote_weights, weighted_counts
from mlabel_core.analysis.opinion.predictions import log_predictions
from mlabel_core.analysis.opinion.result import Model, Opinions
from mlabel_core.data.dataset import Dataset, Note, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.inference.gold_only import narrowed, visible_classes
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


def estimate_opinions(data: Dataset, report: Progress = silently) -> Opinions:
    """From people's votes alone: gold, decisions and judges play no part. It lasts as long as the dataset."""
    with single_threaded_blas():
        return kept_with(data, "opinions", lambda: _estimate(data, report))


def _estimate(given: Dataset, report: Progress) -> Opinions:
    people = replace(given.without(given.judges), trusted=None) if given.judges or given.pinned.any() else given
    data = narrowed(people)
    if not len(data.single_votes):
        raise InputError(
            f"{given.name} has no person's vote for a single class, so it says nothing of how people would divide."
        )
    report("Estimating opinions", 0)
    trial = _Trial(data)
    single = trial.fit(Model())
    model = trial.best_model(report)
    shares, counts = np.zeros((2, len(data.items), len(given.classes)))
    visible = visible_classes(people)
    shares[:, visible], counts[:, visible] = trial.shares(model), trial.counts
    notes = _notes(given, data, trial.shows_division)
    return Opinions(given.items, given.classes, counts, shares, single.concentration, model, notes)


class _Trial:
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

    def best_model(self, report: Progress) -> Model:
        """Keeps each addition to the plain Dirichlet-multinomial that held-out votes bear out."""
        if len(self._sample) < LEAST_ITEMS or self.counts.shape[1] < 2:
            return Model()
        best = self._scored(Model())
        if self.counts.shape[1] <= MOST_MIXED_CLASSES:
            if self.shows_division:
                # The mixture holds the plain model as a special case, so it has the benefit of the doubt.
                best = self._scored(Model(is_mixture=True)).or_better(best, margin=1)
            if self._data.has_features:
                targets = self.fit(Model(is_mixture=True)).responsibilities(self.counts)
                self._log_prediction = log_predictions(self._data, targets, self._voted, self._folds, report)
            if self._log_prediction is not None:
                best = best.or_better(self._scored(Model(is_mixture=True, uses_features=True)))
        report("Estimating opinions", 0.8)
        if self._votes.assessor is not None and self.shows_division:
            best = best.or_better(self._scored(replace(best.model, uses_leanings=True)))
        return best.model

    def fit(self, model: Model, items: Ints | None = None) -> Mixture:
        items = self._sample if items is None else items
        return fit_mixture(self.counts[items], self._predicted(model, items), by_class=model.is_mixture)

    def shares(self, model: Model) -> Floats:
        mixture, counts = self.fit(model), self.counts
        if model.uses_leanings:
            counts = weighted_counts(self._votes, vote_weights(self._votes, counts, self._voted), counts.shape)
        blocks = np.array_split(np.arange(len(counts)), 1 + len(counts) // _BLOCK_ITEMS)
        return np.vstack([mixture.shares(counts[items], self._predicted(model, items)) for items in blocks])

    def _predicted(self, model: Model, items: Ints) -> Floats | None:
        return self._log_prediction[items] if model.uses_features and self._log_prediction is not None else None

    def _scored(self, model: Model) -> "_Scored":
        """Each vote is predicted from its item's other votes, by a model fitted to the other folds."""
        scores = []
        for fold in range(N_FOLDS):
            inside = self._folds[self._sample] == fold
            items, mixture = self._sample[inside], self.fit(model, self._sample[~inside])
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

    model: Model
    scores: Floats

    def or_better(self, other: "_Scored", margin: float = STANDARD_ERRORS) -> "_Scored":
        gains = other.scores - self.scores
        return other if gains.mean() > max(margin * gains.std(ddof=1) / np.sqrt(len(gains)), 1e-9) else self


def _notes(given: Dataset, data: Dataset, shows_division: bool) -> tuple[Note, ...]:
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
