"""The expected gain from more votes: how much likelier they make it that an item's label is right.

An item is a contest between its label and the rival classes, at log odds L. Votes whose log likelihood ratios have
variance I in all, their information, move L by a normal step of that variance. With s = √I, they remove this share of
the chance that the label is wrong:

    Φ(s/2 − L/s) − exp(L) · Φ(−s/2 − L/s)

Votes on one item are correlated, so n of them carry only n / design effect times the information of one. The gain a
vote, at the best number of further votes, is the knowledge gradient KG(*) of Frazier and Powell (2010).
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import expit, logit, ndtr

from mlabel_core.analysis.allocation.assessors import MOST_COMPETENCE, Assessors
from mlabel_core.inference.result import Result
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.support.arrays import Bools, Floats, Ints

# The calibration's correlation also covers what is unknown about the assessors, which new votes lessen. With this much
# of it, forecasts for real crowds are as often too high as too low. None of those crowds votes independently.
LASTING_CORRELATION, LEAST_CORRELATION = 0.7, 0.1
# Beforehand, the share of items that have no answer for people to find, and on which a vote is the toss of a coin.
AMBIGUOUS_SHARE = 0.1
# One vote often cannot change a label that several could.
LOOKAHEAD = (1, 2, 3, 5, 8)
MOST_LOG_ODDS = 30.0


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
        """Returns how sure each fit is of each item. `is_open`, of questions × items, is false where no vote could
        matter.
        """
        beliefs = cls(*map(np.array, zip(*(_question(each, assessors) for each in results), strict=True)))
        return replace(beliefs, error=beliefs.error * is_open)

    def __getitem__(self, items: Ints) -> "Beliefs":
        return Beliefs(*(getattr(self, field.name)[:, items] for field in fields(self)))

    def gain(self, more: Ints | int) -> Floats:
        """Returns, for each item, the fall in the chance of a wrong label that so many more votes should bring."""
        step = np.sqrt(self._added(more))
        distance = self.log_odds / step
        removed = ndtr(step / 2 - distance) - np.exp(self.log_odds) * ndtr(-step / 2 - distance)
        gain: Floats = (self.error * removed.clip(0)).mean(axis=0) * np.greater(more, 0)
        return gain

    def knowledge_gradient(self, bought: int, room: Ints) -> Floats:
        """Returns each item's best gain for each vote after the first `bought`, up to `room` in all."""
        before = self.gain(bought) if bought else 0
        runs = (np.minimum(run, room - bought) for run in LOOKAHEAD)
        best: Floats = np.max([(self.gain(bought + run) - before) / run for run in runs], axis=0)
        return best

    def simulated(self, more: Ints, rng: np.random.Generator) -> "Beliefs":
        """Returns the beliefs after one random draw of so many more votes on each item."""
        added = self._added(more)
        side = np.where(rng.random(added.shape) < expit(self.log_odds), 1, -1)
        log_odds = np.abs(rng.normal(self.log_odds + side * added / 2, np.sqrt(added))).clip(max=MOST_LOG_ODDS)
        error = self.error * expit(-log_odds) / expit(-self.log_odds)
        return replace(self, error=error, log_odds=log_odds, votes=self.votes + more)

    def _added(self, more: Ints | int) -> Floats:
        """Returns the information that so many more votes add to each item, allowing for their correlation."""
        before, after = (n / (1 + self.correlation * (n - 1)) for n in (self.votes, self.votes + more))
        return np.maximum(self.information * (after - before), 1e-12)


def _question(result: Result, assessors: Assessors | None) -> list[Floats]:
    """Returns the arrays of `Beliefs` for one question's fit, in the order of its fields."""
    data, crowd = result.data, Crowd.of(result.data)
    # No vote mends the items on which the whole crowd is wrong, for which the calibration mixes in a flat share.
    flat = result.calibration.flat_share / len(data.classes) if result.calibration else 0
    rivals = (result.probabilities - flat).clip(0)
    label = np.arange(len(rivals)), rivals.argmax(axis=1)
    confidence, rivals[label] = rivals[label], 0
    error = rivals.sum(axis=1)
    typical_rival = np.maximum(np.einsum("ik,ik->i", rivals, rivals), 1e-300) / np.maximum(error, 1e-150)
    log_odds = np.log(confidence / typical_rival).clip(0, MOST_LOG_ODDS)
    correlation = max(
        LASTING_CORRELATION * result.calibration.correlation if result.calibration else 0, LEAST_CORRELATION
    )
    constants = (np.full(len(error), value) for value in (_information(crowd, assessors), correlation))
    return [error * _answerable(data.counts, crowd), log_odds, data.votes_per_item, *constants]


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
