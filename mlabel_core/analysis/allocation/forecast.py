"""Spending a round of votes where they are worth most, and simulating such rounds to forecast the accuracy."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.allocation.gain import Beliefs
from mlabel_core.support.arrays import Floats, Ints

# A vote with less than a chance in a million of putting a label right is not asked for.
LEAST_WORTH = 1e-6


@dataclass(frozen=True, eq=False)
class Round:
    """Arrays of shape (votes,), the worthiest first. `earlier` counts the round's earlier votes on the same item."""

    item: Ints
    earlier: Ints
    worth: Floats

    def per_item(self, n_items: int) -> Ints:
        """Returns how many of the round's votes go to each item."""
        return np.bincount(self.item, minlength=n_items)


def spend(beliefs: Beliefs, budget: int, room: Ints, learning: Floats | None = None) -> Round:
    """Returns the round of up to `budget` votes that gains most. Each item may get `room` votes, and `learning` is what
    its first vote adds by checking the assessors.

    An item's kth vote counts for 1/k of its gain, since it could wait a round and might then not be needed. Of items
    that are worth the same, the first are taken.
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


SAMPLE, ROUNDS = 3000, 30
# Given the room, the forecast reaches this many more votes an item, so a round is a tenth of a vote an item.
VOTES_AN_ITEM = 3

ASSUMPTIONS = (
    "The fit's confidence is right: labels with a confidence of 80% are right 80% of the time. Mistakes that the "
    "whole crowd shares go unseen.",
    "New votes are as good as those so far, and come from people who have not yet voted on the item.",
    "Votes on one item are correlated, so each adds less than the one before.",
    "Each small round is chosen afresh, once the votes of the last are in.",
)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The expected share of labels that are right after so many more `votes`, spent in each of three ways."""

    votes: Floats
    in_rounds: Floats
    at_once: Floats
    evenly: Floats

    @property
    def now(self) -> float:
        """Returns the expected share of right labels before any more votes."""
        return float(self.in_rounds[0])

    @property
    def reach(self) -> float:
        """Returns the rise in the share of right labels from all the forecast's votes, bought in small rounds."""
        return float(self.in_rounds[-1] - self.now)

    def votes_for(self, share: float) -> float:
        """Returns how many votes, bought in small rounds, bring this share of `reach`."""
        last = int(np.argmax(self.in_rounds >= self.now + share * self.reach))
        return float(np.interp(self.now + share * self.reach, self.in_rounds[: last + 1], self.votes[: last + 1]))


def forecast(beliefs: Beliefs, room: Ints, accuracy: float, budget: int, per_item: float = 1.0) -> Forecast:
    """Returns the expected accuracy against votes bought, starting from `accuracy`. A gain of 1 on every item would
    raise the accuracy by `per_item`.
    """
    by_error = np.argsort(beliefs.error.sum(axis=0), kind="stable")
    sample = by_error[((np.arange(SAMPLE) + 0.5) * len(room) / SAMPLE).astype(int)]
    horizon = min(max(VOTES_AN_ITEM, 1.25 * budget / len(room)), room.mean() or 1)
    size = int(np.ceil(horizon * SAMPLE / ROUNDS))
    bought, drawn = np.arange(ROUNDS + 1) * size, (beliefs[sample], room[sample])
    gains = _in_rounds(*drawn, size), _at_once(*drawn, bought), _evenly(*drawn, bought)
    return Forecast(
        bought * len(room) / SAMPLE, *(np.minimum(accuracy + per_item * each / SAMPLE, 1) for each in gains)
    )


def _in_rounds(beliefs: Beliefs, room: Ints, size: int) -> Floats:
    """Returns the total expected gain after each of several simulated rounds of `size` votes."""
    rng, gains = np.random.default_rng(0), [0.0]
    for _ in range(ROUNDS):
        more = spend(beliefs, size, room).per_item(SAMPLE)
        gains.append(float(beliefs.gain(more).sum()))
        beliefs, room = beliefs.simulated(more, rng), room - more
    return np.cumsum(gains)


def _at_once(beliefs: Beliefs, room: Ints, bought: Ints) -> Floats:
    """Returns the total expected gain for each number of votes in `bought`, if all are chosen in one round."""
    votes = spend(beliefs, int(bought[-1]), room)
    of_vote = beliefs[votes.item]
    gains = np.cumsum(np.append(0, of_vote.gain(votes.earlier + 1) - of_vote.gain(votes.earlier)))
    return gains[np.minimum(bought, len(votes.item))]


def _evenly(beliefs: Beliefs, room: Ints, bought: Ints) -> Floats:
    """Returns the total expected gain for each number of votes in `bought`, if all items get equally many."""
    each = np.unique(np.linspace(0, np.ceil(bought[-1] / SAMPLE), ROUNDS).astype(int))
    gains = [beliefs.gain(np.minimum(more, room)).sum() for more in each]
    return np.array(np.interp(bought, each * SAMPLE, gains))
