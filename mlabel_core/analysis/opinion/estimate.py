"""Each item's opinions, with how sure they are, under the model that best predicts held-out votes."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import betainc, betaincinv, entr

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.opinion.dirichlet import USUAL_CONCENTRATION, Mixture, fit_mixture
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
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import single_threaded_blas
from mlabel_core.support.wording import counted, listed

# People agree on an item if at least this share of them would choose one class.
CONSENSUS = 0.75
# An item is called divided or agreed when that is this probable, or its top share is known to within this much.
SURE, CLOSE = 0.9, 0.1

DIVISIONS = {"divided": "People divide", "open": "Too few votes to say", "agreed": "People agree"}
DIVIDED, OPEN, AGREED = range(3)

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


@dataclass(frozen=True)
class OpinionModel:
    """Which additions to the plain Dirichlet-multinomial are used."""

    is_mixture: bool = False
    uses_features: bool = False
    uses_leanings: bool = False

    def describe(self) -> str:
        """Returns a sentence that names the model and what it uses."""
        name = "a mixture of Dirichlet-multinomials" if self.is_mixture else "a Dirichlet-multinomial"
        uses = {"the items' features": self.uses_features, "the assessors' leanings": self.uses_leanings}
        extras = [words for words, is_used in uses.items() if is_used]
        used = f", with {' and '.join(extras)}, which help to predict held-out votes" if extras else ""
        return f"Estimated by {name} fitted to the votes{used}."


class Opinions:
    """One question's opinions, from people's votes alone: gold, decisions and judges play no part.

    Intervals come from a Dirichlet around `shares` that is worth `concentration` votes more than the item's own. A
    mixture's would be too narrow, since a few votes an item cannot show how tight its components are.

    Attributes:
        counts, shares: shape (items, classes), the votes that were used and the estimated opinions.
        votes, entropy: each item's number of votes, and the entropy of its shares in bits.
        concentration: that of the plain Dirichlet-multinomial.
    """

    def __init__(self, given: Dataset, report: Progress) -> None:
        # Continuous ratings are rounded to steps, since few people would give the very same number.
        if len(given.classes) > MOST_STEPS and (rounded := rounded_to_steps(given, ScaledVotes(given).level, None)):
            given = rounded.data
        people = replace(given.without(given.judges), trusted=None) if given.judges or given.pinned.any() else given
        if not len(people.single_votes):
            raise InputError(
                f"{given.name} has no person's vote for a single class, so it says nothing of how people would divide."
            )
        report("Estimating opinions", 0)
        trial = _HeldOutVotes(as_seen(people), report)
        self.items = given.items
        self.classes = given.classes
        self.model = trial.best_model()
        self.concentration = trial.fit(OpinionModel()).concentration
        self.counts = padded(trial.counts, visible_classes(people))
        self.shares = padded(trial.shares(self.model), visible_classes(people))
        self.votes: Floats = self.counts.sum(axis=1)
        self.entropy: Floats = entr(self.shares).sum(axis=1) / np.log(2)

        self.notes: tuple[Note, ...] = ()
        if not trial.shows_division:
            few = "Too few items have a second vote to show how far people divide. The shares lean on an assumption"
            self.notes += (Note("few-repeats", f"{few}: that the prior is worth about {USUAL_CONCENTRATION:g} votes."),)
        if judges := listed(sorted(given.judges, key=str)):
            self.notes += (Note("judges-left-out", f"Left out the votes of {judges}, since opinions are people's."),)
        if several := people.votes.weight.sum() - people.single_votes.weight.sum():
            self.notes += (Note("sets-left-out", f"Left out {counted(several, 'vote')} for several classes at once."),)

    def interval(self, items: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Returns the low and the high ends, each items × classes, of these items' shares' 95% credible intervals.

        An interval is widened if need be to hold the estimate.
        """
        shares = self.shares[items]
        beta = self._beta(items)
        return np.minimum(betaincinv(*beta, 0.025), shares), np.maximum(betaincinv(*beta, 0.975), shares)

    @cached_property
    def division(self) -> Ints:
        """Returns an array with an integer code for each item: DIVIDED if no class would get 75% of people's votes,
        AGREED if one would, and OPEN if the votes are too few to say. One vote or none cannot show that people divide.
        """
        top = self.shares.max(axis=1)
        chosen, others = self._beta(slice(None))
        chance = 1 - betainc(others, chosen, 1 - CONSENSUS).sum(axis=1)  # That no class would have the share CONSENSUS.
        is_close = 1.96 * np.sqrt(top * (1 - top) / (self.votes + self.concentration + 1)) <= CLOSE
        is_known = (is_close | (np.maximum(chance, 1 - chance) >= SURE)) & (self.votes > 1)
        return np.where(is_known, np.where(chance > 0.5, DIVIDED, AGREED), OPEN)

    def table(self) -> pd.DataFrame:
        """Returns a table with a row per item: `item`, `votes`, `entropy`, then `p_<class>` for each class."""
        votes = self.votes.astype(np.int64) if (self.votes % 1 == 0).all() else self.votes
        shares = {f"p_{name}": self.shares[:, position] for position, name in enumerate(self.classes)}
        return pd.DataFrame({"item": self.items, "votes": votes, "entropy": self.entropy} | shares)

    def division_counts(self) -> dict[str, int]:
        """Returns a dict of the numbers of items on which people are "divided", are "agreed", or have voted too little
        to say, which is "open".
        """
        return dict(zip(DIVISIONS, np.bincount(self.division, minlength=len(DIVISIONS)).tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the model and of each item's shares with their intervals, as the command prints it."""
        classes = [str(name) for name in self.classes]
        divisions = list(DIVISIONS)
        by_item = {}
        ends = np.stack([self.shares, *self.interval()], axis=2).tolist()
        rows = zip(self.items, self.table()["votes"], self.entropy, self.division, ends, strict=True)
        for item, votes, entropy, division, of_classes in rows:
            estimates = ({"value": value, "low": low, "high": high} for value, low, high in of_classes)
            shares = dict(zip(classes, estimates, strict=True))
            by_item[str(item)] = {"votes": votes, "entropy": entropy, "division": divisions[division], "shares": shares}
        return {
            "items": len(self.items),
            "classes": classes,
            "method": self.model.describe(),
            **asdict(self.model),
            "division": self.division_counts(),
            "opinions": by_item,
        }

    def _beta(self, items: Ints | slice) -> tuple[Floats, Floats]:
        """Returns the two parameters, each items × classes, of the beta distributions of these items' shares."""
        shares = self.shares[items]
        worth = self.votes[items, None] + self.concentration
        return np.maximum(shares * worth, 1e-12), np.maximum((1 - shares) * worth, 1e-12)


def opinions_table(estimates: Mapping[str, Opinions]) -> pd.DataFrame:
    """Returns one DataFrame with a row for each item and, for every question, its votes, its entropy and the share of
    people who would choose each class.
    """
    if len(estimates) == 1:
        return next(iter(estimates.values())).table()
    tables = [estimate.table().set_index("item").add_prefix(f"{name}_") for name, estimate in estimates.items()]
    return pd.concat(tables, axis=1).reset_index()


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
    """Returns an `Opinions`, which holds the share of people who would choose each class on each item of one question.
    It is estimated once for a Dataset.
    """
    refuse_marks(data, "Estimating opinions")
    with single_threaded_blas():
        return kept_with(data, "opinions", lambda: Opinions(data, report))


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
        """Returns an `OpinionModel`, whose flags say which additions to the plain Dirichlet-multinomial predict
        held-out votes better: a mixture, the features and the assessors' leanings.
        """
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
        """Returns the `Mixture` of Dirichlets that is this model's prior on an item's class shares, fitted once to the
        sampled items or to all but one of their folds.
        """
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
        """Returns an array, items × classes, of these items' log predictions from their features, or None if the model
        uses no features.
        """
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
