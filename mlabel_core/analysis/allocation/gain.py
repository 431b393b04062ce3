"""The expected gain from more votes, the round of votes that gains most, and a forecast of several rounds.

An item is a contest between its label and the rival classes, at log odds L. Votes whose log likelihood ratios have
variance I in all, their information, move L by a normal step of that variance. With s = √I, they remove this share of
the chance that the label is wrong:

    Φ(s/2 − L/s) − exp(L) · Φ(−s/2 − L/s)

Votes on one item are correlated, so n of them carry only n / design effect times the information of one. The gain a
vote, at the best number of further votes, is the knowledge gradient KG(*) of Frazier and Powell (2010).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from mlabel_core.analysis.allocation.assessors import MOST_COMPETENCE, Assessors
from mlabel_core.inference.result import Result
from mlabel_core.inference.votes.priors import Crowd, crowd_of
from mlabel_core.support.arrays import Bools, Floats, Ints

# The calibration's correlation also covers what is unknown about the assessors, which new votes lessen. With this much
# of it, forecasts for real crowds are as often too high as too low. None of those crowds votes independently.
LASTING_CORRELATION, LEAST_CORRELATION = 0.7, 0.1
# Beforehand, the share of items that have no answer for people to find, and on which a vote is the toss of a coin.
AMBIGUOUS_SHARE = 0.1
# One vote often cannot change a label that several could.
LOOKAHEAD = (1, 2, 3, 5, 8)
MOST_LOG_ODDS = 30.0
# A vote with less than a chance in a million of putting a label right is not asked for.
LEAST_WORTH = 1e-6
# The forecast simulates so many items and rounds. Given the room, it reaches so many more votes an item, so that a
# round is a tenth of a vote an item.
SAMPLE = 3000
ROUNDS = 30
VOTES_AN_ITEM = 3

ASSUMPTIONS = (
    "The fit's confidence is right: labels with a confidence of 80% are right 80% of the time. Mistakes that the "
    "whole crowd shares go unseen.",
    "New votes are as good as those so far, and come from people who have not yet voted on the item.",
    "Votes on one item are correlated, so each adds less than the one before.",
    "Each small round is chosen afresh, once the votes of the last are in.",
)


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Arrays of shape (questions, items). A vote answers every question, so its gain is their mean.

    Attributes:
        error: the chance that the label is wrong and that the item has an answer for votes to find.
        information: that of a first vote.
    """

    error: Floats
    log_odds: Floats
    votes: Floats
    information: Floats
    correlation: Floats

    @classmethod
    def of(cls, results: Sequence[Result], assessors: Assessors | None, is_open: Bools) -> "Beliefs":
        """Returns a `Beliefs`, whose arrays of questions × items say how sure each question's fit is of each label.

        `is_open`, of shape (questions, items), is false where no vote could matter.
        """
        error, *others = np.stack([_question(each, assessors) for each in results], axis=1)
        return cls(error * is_open, *others)

    def __getitem__(self, items: Ints) -> "Beliefs":
        """Returns the Beliefs, such as each label's chance of being wrong, about these items alone."""
        return Beliefs(*(array[:, items] for array in vars(self).values()))

    def gain(self, more: Ints | int) -> Floats:
        """Returns, for each item, the fall in the chance of a wrong label that so many more votes should bring."""
        step = np.sqrt(self._added(more))
        distance = self.log_odds / step
        removed = ndtr(step / 2 - distance) - np.exp(self.log_odds) * ndtr(-step / 2 - distance)
        gain: Floats = (self.error * removed.clip(0)).mean(axis=0) * np.greater(more, 0)
        return gain

    def knowledge_gradient(self, bought: int, room: Ints) -> Floats:
        """Returns an array of each item's best gain per vote, for votes after the first `bought` and up to `room` in
        all. The gain is the expected fall in the chance of a wrong label.
        """
        before = self.gain(bought) if bought else 0
        runs = (np.minimum(run, room - bought) for run in LOOKAHEAD)
        best: Floats = np.max([(self.gain(bought + run) - before) / run for run in runs], axis=0)
        return best

    def simulated(self, more: Ints, rng: np.random.Generator) -> "Beliefs":
        """Returns a new `Beliefs`, with each label's chance of being wrong after one random draw of so many more votes
        on each item.
        """
        added = self._added(more)
        side = np.where(rng.random(added.shape) < expit(self.log_odds), 1, -1)
        log_odds = np.abs(rng.normal(self.log_odds + side * added / 2, np.sqrt(added))).clip(max=MOST_LOG_ODDS)
        error = self.error * expit(-log_odds) / expit(-self.log_odds)
        return replace(self, error=error, log_odds=log_odds, votes=self.votes + more)

    def _added(self, more: Ints | int) -> Floats:
        """Returns an array, questions × items, of the information that so many more votes add, allowing for their
        correlation. Information is the variance of their log likelihood ratio.
        """
        before, after = (n / (1 + self.correlation * (n - 1)) for n in (self.votes, self.votes + more))
        return np.maximum(self.information * (after - before), 1e-12)


def _question(result: Result, assessors: Assessors | None) -> list[Floats]:
    """Returns a list of five arrays by item for one question's fit: the chance of a wrong label, the label's log odds,
    the number of votes, a vote's information and the votes' correlation.
    """
    crowd = crowd_of(result.data)
    calibration = result.calibration
    # No vote mends the items on which the whole crowd is wrong, for which the calibration mixes in a flat share.
    rivals = (result.probabilities - (calibration.flat_share / len(crowd.shares) if calibration else 0)).clip(0)
    label = np.arange(len(rivals)), rivals.argmax(axis=1)
    confidence, rivals[label] = rivals[label], 0
    error = rivals.sum(axis=1)
    typical_rival = np.maximum(np.einsum("ik,ik->i", rivals, rivals), 1e-300) / np.maximum(error, 1e-150)
    log_odds = np.log(confidence / typical_rival).clip(0, MOST_LOG_ODDS)
    correlation = max(LASTING_CORRELATION * calibration.correlation if calibration else 0, LEAST_CORRELATION)
    constants = (np.full(len(error), value) for value in (_information(crowd, assessors), correlation))
    return [error * _answerable(result.data.counts, crowd), log_odds, result.data.votes_per_item, *constants]


def _information(crowd: Crowd, assessors: Assessors | None) -> float:
    """Returns the information in a typical vote, as eight times the Bhattacharyya distance between two classes."""
    everyone = assessors.spread(crowd.competence) if assessors else np.array([crowd.competence])
    levels, level = np.unique(everyone.round(3), return_inverse=True)
    competence = levels[:, None]
    guessed = (1 - competence) * crowd.shares
    overlap = 1 - competence + 2 * (np.sqrt(guessed * (competence + guessed)) - guessed)
    distance = -np.log(np.average(overlap, axis=1, weights=crowd.shares * (1 - crowd.shares) + 1e-12) + 1e-3)
    return 8 * max(float(np.average(distance[level], weights=assessors.shares if assessors else None)), 0)


def _answerable(counts: Floats, crowd: Crowd) -> Floats:
    """Returns, for each item, the chance that it has an answer for votes to find, relative to a typical item."""
    second, first = np.sort(counts, axis=1)[:, -2:].T if counts.shape[1] > 1 else (0, counts[:, 0])
    competence = min(crowd.competence / np.sqrt(1 - AMBIGUOUS_SHARE), MOST_COMPETENCE)
    towards, against = np.log1p(competence), np.log1p(-competence)
    evidence = np.logaddexp(first * towards + second * against, first * against + second * towards) - np.log(2)
    chance: Floats = np.minimum(expit(evidence - logit(AMBIGUOUS_SHARE)) / (1 - AMBIGUOUS_SHARE), 1)
    return chance


class Round(NamedTuple):
    """Arrays of shape (votes,), the worthiest first. `earlier` counts the round's earlier votes on the same item."""

    item: Ints
    earlier: Ints
    worth: Floats

    def per_item(self, n_items: int) -> Ints:
        """Returns an array by item of how many votes this round of buying gives to each."""
        return np.bincount(self.item, minlength=n_items)


def spend(beliefs: Beliefs, budget: int, room: Ints, learning: Floats | None = None) -> Round:
    """Returns a `Round`, whose arrays list the votes worth buying, up to `budget`, each with its item and its worth.

    Each item may get `room` votes, and `learning` is what its first vote adds by checking the assessors. An item's kth
    vote counts for 1/k of its gain, since it could wait a round and might then not be needed. Of items that are worth
    the same, the first are taken.
    """
    bought = Round(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    items, ceiling, earlier = np.flatnonzero(room > 0), np.full(len(room), np.inf), 0
    while len(items):
        worth = np.minimum(beliefs[items].knowledge_gradient(earlier, room[items]) / (earlier + 1), ceiling[items])
        ceiling[items] = worth
        if learning is not None and not earlier:
            worth = worth + learning[items]
        item, worth = np.append(bought.item, items), np.append(bought.worth, worth)
        best = np.argsort(-worth, kind="stable")[: min(budget, np.count_nonzero(worth >= LEAST_WORTH))]
        bought = Round(item[best], np.append(bought.earlier, np.full(len(items), earlier))[best], worth[best])
        items, earlier = bought.item[bought.earlier == earlier], earlier + 1
        items = items[room[items] > earlier]
    return bought


class Forecast:
    """The expected share of right labels after so many more `votes`, spent `in_rounds`, `at_once` or `evenly`.

    It is simulated on a sample of the items. It starts from `accuracy`, which a gain of 1 on every item would raise
    by `per_item`.
    """

    def __init__(self, beliefs: Beliefs, room: Ints, accuracy: float, budget: int, per_item: float) -> None:
        by_error = np.argsort(beliefs.error.sum(axis=0), kind="stable")
        n_items = len(room)
        sample = by_error[((np.arange(SAMPLE) + 0.5) * n_items / SAMPLE).astype(int)]
        horizon = min(max(VOTES_AN_ITEM, 1.25 * budget / n_items), room.mean() or 1)
        size = int(np.ceil(horizon * SAMPLE / ROUNDS))
        bought = np.arange(ROUNDS + 1) * size
        beliefs = beliefs[sample]
        room = room[sample]

        # All the votes chosen in one round.
        votes = spend(beliefs, ROUNDS * size, room)
        of_vote = beliefs[votes.item]
        at_once = np.cumsum(np.append(0, of_vote.gain(votes.earlier + 1) - of_vote.gain(votes.earlier)))
        at_once = at_once[np.minimum(bought, len(votes.item))]

        # Equally many for all items.
        each = np.unique(np.linspace(0, np.ceil(bought[-1] / SAMPLE), ROUNDS).astype(int))
        evenly = np.interp(bought, each * SAMPLE, [beliefs.gain(np.minimum(more, room)).sum() for more in each])

        # In small rounds, each chosen after a random draw of the last one's votes.
        rng = np.random.default_rng(0)
        in_rounds = np.zeros(ROUNDS + 1)
        for done in range(ROUNDS):
            more = spend(beliefs, size, room).per_item(SAMPLE)
            in_rounds[done + 1] = in_rounds[done] + beliefs.gain(more).sum()
            beliefs, room = beliefs.simulated(more, rng), room - more

        self.votes: Floats = bought * n_items / SAMPLE
        curves = (np.minimum(accuracy + per_item * gains / SAMPLE, 1) for gains in (in_rounds, at_once, evenly))
        self.in_rounds, self.at_once, self.evenly = curves

    def __repr__(self) -> str:
        """Returns text that lists the numbers of votes and the three curves."""
        return f"Forecast({', '.join(f'{name}={values!r}' for name, values in vars(self).items())})"

    @property
    def now(self) -> float:
        """Returns the expected share of right labels before any more votes."""
        return float(self.in_rounds[0])

    @property
    def reach(self) -> float:
        """Returns the expected rise in the share of right labels from all the forecast's votes, if they are bought a
        few at a time and chosen afresh each time.
        """
        return float(self.in_rounds[-1] - self.now)

    def votes_for(self, share: float) -> float:
        """Returns how many votes, bought a few at a time, bring this share of the forecast's whole rise in the share of
        right labels.
        """
        last = int(np.argmax(self.in_rounds >= self.now + share * self.reach))
        return float(np.interp(self.now + share * self.reach, self.in_rounds[: last + 1], self.votes[: last + 1]))
