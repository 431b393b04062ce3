"""The step after the loop: it averages the models, and makes the posteriors as sure as they are right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import softmax, softmax_in_place
from mlabel_core.inference.em import LEAST_PRIOR, Iteration
from mlabel_core.inference.folds import SAMPLE_CELLS, shuffled
from mlabel_core.inference.votes.confusion import summing
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted

# More votes on an item soften it no further, so the least prior stays negligible once softened.
MOST_VOTES = 100


def design_effect(votes: Floats, correlation: float) -> Floats:
    """Returns Kish's design effect: n votes with this correlation are worth n / design effect independent ones."""
    return 1 + correlation * np.clip(votes - 1, 0, MOST_VOTES)


@dataclass(frozen=True)
class Calibration:
    """Tempers each posterior by its votes' design effect, times the `temperature` that `known_answers` called for.

    `correlation` is between the votes on one item, and is mostly assumed unless `is_measured`. `model_weights` are
    the shares of the final probabilities that come from the loop's model and from each one-coin model.
    """

    correlation: float = 0.0
    is_measured: bool = True
    feature_votes: float = 0.0
    temperature: float = 1.0
    known_answers: int = 0
    notes: tuple[Note, ...] = ()
    on_scale: bool = False
    model_weights: tuple[float, ...] = (1.0,)

    def __call__(self, posterior: Floats, votes: Floats) -> Floats:
        """Returns one model's calibrated posteriors, items × classes. A class that is ruled out stays at 0."""
        temperature = self.temperature * design_effect(votes + self.feature_votes, self.correlation)
        softened, possible = posterior ** (1 / temperature[:, None]), posterior > 0
        mixed: Floats = (1 - self.flat_share) * softened / softened.sum(axis=1, keepdims=True)
        mixed += self.flat_share * possible / possible.sum(axis=1, keepdims=True)
        return mixed

    def averaged(self, posteriors: Sequence[Floats], votes: Floats) -> Floats:
        """Returns the weighted mean of the models' calibrated posteriors, items × classes."""
        parts = (weight * self(each, votes) for weight, each in zip(self.model_weights, posteriors, strict=True))
        return sum(parts, np.zeros_like(posteriors[0]))

    def corrected(self, data: Dataset, models: Sequence[Iteration], trusts_gold: bool) -> tuple["Calibration", Floats]:
        """Returns a pair: a copy of this `Calibration` that known answers have corrected, and the final probabilities
        as an array of items × classes.

        `models` holds each model's last iteration. Every known answer weighs the models, and a random sample of them
        also sets the temperature. Decisions from the review queue are no such sample: they are where the fit was least
        sure.
        """
        votes = data.votes_per_item
        final = self
        if data.trusted is not None and data.pinned.any():
            unpinned, pinned = [_unpinned(data, each) for each in models], np.flatnonzero(data.pinned)
            final = self._stacked([each[pinned] for each in unpinned], votes[pinned], data.trusted[pinned])
            items, notes = _random_answers(data, final.averaged(unpinned, votes).max(axis=1), trusts_gold)
            final = replace(final, notes=notes, known_answers=len(items))
            if len(items):
                final = final._tempered([each[items] for each in unpinned], votes[items], data.trusted[items])
        probabilities = final.averaged([each.posterior for each in models], votes)
        probabilities[data.pinned] = models[0].posterior[data.pinned]
        return final, probabilities

    def _stacked(self, posteriors: list[Floats], votes: Floats, truth: Ints) -> "Calibration":
        """Returns a copy of the `Calibration` whose weights for averaging the models best predict these items' true
        classes.
        """
        right = np.array([self(each, votes)[np.arange(len(truth)), truth] for each in posteriors])
        weights = prior = np.array(self.model_weights)
        for _ in range(50):
            credit = weights * (right / (weights @ right)).sum(axis=1) + hyperpriors.PSEUDO_ANSWERS * prior
            weights = credit / credit.sum()
        return replace(self, model_weights=tuple(weights.tolist()))

    def _tempered(self, posteriors: list[Floats], votes: Floats, truth: Ints) -> "Calibration":
        """Returns a copy of the `Calibration` whose temperature is refitted to these items' true classes, as the
        posterior mean of its logarithm.
        """
        log_factors = np.linspace(-1.5, 2, 29)
        support = -((log_factors / hyperpriors.LOG_TEMPERATURE_DEVIATION) ** 2) / 2
        for at, factor in enumerate(np.exp(log_factors)):
            calibrated = replace(self, temperature=self.temperature * factor).averaged(posteriors, votes)
            support[at] += np.log(calibrated[np.arange(len(truth)), truth]).sum()
        return replace(self, temperature=self.temperature * float(np.exp(softmax(support[None])[0] @ log_factors)))

    @property
    def flat_share(self) -> float:
        """Returns the weight, from 0 to 1, of the uniform distribution that is mixed into every posterior, to allow for
        items on which the whole crowd is wrong.
        """
        return 0.01 + hyperpriors.MISLEADING_SHARE * self.correlation

    @property
    def message(self) -> str:
        """Returns a text of plain sentences that say what calibration did to the posteriors."""
        simpler = 1 - self.model_weights[0]
        averaging = (
            f"Simpler models, with one competence for each assessor, supply {simpler:.0%} of the final probabilities, "
            "and can tip a close label."
        )
        return f"{self._tempering()} {'No label changes.' if simpler < 0.005 else averaging}"

    def _tempering(self) -> str:
        """Returns the sentences that say how far the posteriors were softened, and why."""
        if self.known_answers:
            change = "softens" if self.temperature > 1 else "sharpens"
            return (
                f"Calibration {change} the posteriors to match {counted(self.known_answers, 'known answer')}, "
                f"with a temperature of {self.temperature:.2f} on top of the votes' own."
            )
        if self.on_scale:
            return "A label is the step nearest to an average assessor's rating, and its confidence the chance of that."
        if not self.is_measured:
            return (
                "With so few votes an item, calibration assumes that assessors err together, as real ones do. "
                "For independent ones it is too cautious."
            )
        if self.correlation < 0.05:
            return "The votes behave as if independent, so calibration barely softens the posteriors."
        worth = 5 / design_effect(np.array(5.0), self.correlation)
        return (
            f"Assessors tend to err on the same items, so five votes are worth about {worth:.1f} independent ones. "
            "Calibration softens the posteriors to match."
        )


def vote_correlation(
    data: Dataset, of_votes: Callable[[Ints], Floats], prediction: Floats, weights: Floats, prior_mean: float = np.inf
) -> tuple[float, bool]:
    """Returns a pair: the posterior mean of the correlation between an item's votes, and whether the votes rather than
    the prior decided that number.

    Each vote is predicted from the item's others. The prior is exponential, and by default flat.
    """
    correlations = np.linspace(0, hyperpriors.MOST_CORRELATION, 8)
    support = -correlations[None] / prior_mean
    telling = np.maximum(1 - hyperpriors.ABSORBED_VOTES / np.maximum(data.votes_per_item, 1), 0)
    cost = np.bincount(data.votes.item, minlength=len(telling)) * prediction.shape[1]
    if cost[telling > 0].sum() > SAMPLE_CELLS:
        order = shuffled(data)[telling[shuffled(data)] > 0]
        telling[order[np.searchsorted(np.cumsum(cost[order]), SAMPLE_CELLS) + 1 :]] = 0
    votes = np.flatnonzero(telling[data.votes.item])
    item, number = data.votes.item[votes], data.votes.weight[votes]

    log_weights = of_votes(votes)
    rates = np.asfortranarray(np.exp(log_weights / weights[votes, None]))
    by_item = summing(item, len(telling))
    rest = (by_item @ log_weights)[item] - log_weights / number[:, None]
    log_prediction, independent_votes = np.log(prediction[item]), (by_item @ weights[votes])[item]
    for at, correlation in enumerate(correlations):
        # Mistakes that everybody shares leave no trace between votes: about the square of the correlation shows.
        belief = np.divide(rest, design_effect(independent_votes, correlation**2)[:, None], order="F")
        belief += log_prediction
        support[0, at] += (number * telling[item]) @ np.log((softmax(belief) * rates).sum(axis=1))
    softmax_in_place(support)
    return float(support[0] @ correlations), bool(support.max() > 2 / len(correlations))


def _random_answers(data: Dataset, confidence: Floats, trusts_gold: bool) -> tuple[Ints, tuple[Note, ...]]:
    """Returns a pair: an array of the positions of the items whose known answers look like a random sample, and a tuple
    with a `Note` for the audit or the trusted gold if it does not.
    """
    audited = data.pinned & (False if data.audited is None else data.audited)
    gold = data.pinned & (data.trusted == data.gold) & ~audited & trusts_gold
    sample, notes = np.zeros(len(confidence), bool), []
    for name, answers in (("audited item", audited), ("item with trusted gold", gold)):
        # The queue takes the unsure items out of the rest, so those that it decided stay in the comparison.
        easier = _rank_test(confidence[answers], confidence[~answers & data.informed])
        if abs(easier) < -NormalDist().inv_cdf(hyperpriors.FALSE_ALARM / 2):
            sample |= answers
            continue
        which = counted(answers.sum(), name, name.replace("item", "items"))
        message = (
            f"The {which} are {'easier' if easier > 0 else 'harder'} than the rest, so they do not calibrate the "
            "other items' confidence. Answers to a random sample would, such as the audit's."
        )
        notes.append(Note("answers-not-random", message))
    return np.flatnonzero(sample)[:: 1 + int(sample.sum()) * len(data.classes) // SAMPLE_CELLS], tuple(notes)


def _unpinned(data: Dataset, last: Iteration) -> Floats:
    """Returns the posteriors, items × classes, in which each item that is fixed to a known answer has what its votes
    and features alone would give it.
    """
    posterior, pinned = last.posterior.copy(), data.pinned
    log_weights = np.log(last.prediction[pinned], dtype=float)
    if last._of_votes is not None:
        votes = np.flatnonzero(pinned[data.votes.item])
        np.add.at(log_weights, (np.cumsum(pinned) - 1)[data.votes.item[votes]], last._of_votes(votes))
    posterior[pinned] = np.maximum(softmax(log_weights), LEAST_PRIOR)
    return posterior


def _rank_test(sample: Floats, rest: Floats) -> float:
    """Returns Mann and Whitney's statistic in standard errors, above 0 where the sample's values are the higher."""
    if not len(sample) or not len(rest):
        return 0.0
    # Rounded, since leaving an item's own answer out moves its confidence a little, and would break every tie one way.
    sample, rest = sample.round(2), np.sort(rest.round(2))
    below = (np.searchsorted(rest, sample, "left") + np.searchsorted(rest, sample, "right")).mean() / 2 / len(rest)
    return float((below - 0.5) / np.sqrt((1 / len(sample) + 1 / len(rest)) / 12))
