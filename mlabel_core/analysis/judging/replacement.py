"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each person is left out in turn. On each of their items that the judge and another person answered, both are scored
against the remaining people, and each wins if it scores at least as well as the other. The judge beats the person if a
one-sided t-test finds that the person's wins less the judge's average below ε, after Benjamini and Yekutieli's
correction for testing several people. It passes if it beats half of them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr
from scipy.stats import false_discovery_control

from mlabel_core.analysis.judging.epsilon import STEPS
from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.support.arrays import Bools, Floats, Ints

LEAST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5


@dataclass(frozen=True, eq=False)
class AltTest:
    """Arrays of shape (people tested,): their positions among the assessors, their items and each side's wins.

    `skipped` holds the numbers of items of those who have some, but too few.
    """

    people: Ints
    items: Floats
    judge_wins: Floats
    person_wins: Floats
    skipped: Ints

    @property
    def advantage(self) -> float:
        return float(self.judge_wins.mean())

    @property
    def lead(self) -> Floats:
        """The person's wins less the judge's, as a share of the items."""
        return self.person_wins - self.judge_wins

    @property
    def error(self) -> Floats:
        """The lead's standard error. Its square on an item is 1, except where both win."""
        decisive = 2 - self.person_wins - self.judge_wins
        return np.sqrt(np.maximum(decisive - self.lead**2, 0) / (self.items - 1))

    def p_values(self, epsilon: float) -> Floats:
        """Corrected for the number of people."""
        gap, error = self.lead - epsilon, self.error
        t = np.divide(gap, error, out=np.where(gap < 0, -np.inf, np.inf), where=error > 0)
        return np.atleast_1d(false_discovery_control(stdtr(self.items - 1, t), method="by"))

    def beaten(self, epsilon: float) -> Bools:
        return self.p_values(epsilon) <= FALSE_DISCOVERY_RATE

    def winning_rate(self, epsilon: float) -> float:
        return float(self.beaten(epsilon).mean())

    def passes(self, epsilon: float) -> bool:
        return self.winning_rate(epsilon) >= PASS_MARK

    @property
    def least_epsilon(self) -> float | None:
        """The smallest of the usual steps at which the judge passes."""
        return next(filter(self.passes, STEPS), None)

    def growth_to_pass(self, epsilon: float) -> int | None:
        """How many times the items it would take to pass, if the shares of wins stayed as they are."""
        return next((k for k in (2, 3, 5, 10) if replace(self, items=self.items * k).passes(epsilon)), None)

    def to_json(self, data: Dataset, epsilon: float) -> dict[str, dict[str, float]]:
        assert data.assessors is not None
        columns = {
            "items": self.items.astype(int),
            "judge_wins": self.judge_wins,
            "person_wins": self.person_wins,
            "p": self.p_values(epsilon),
            "beaten": self.beaten(epsilon),
        }
        return {
            str(name): {key: values[row].item() for key, values in columns.items()}
            for row, name in enumerate(data.assessors[self.people])
        }


def alt_test(people: Votes, said: Ints, ratings: Floats | None = None) -> AltTest:
    """`said` is the judge's class for each item. `ratings` gives each class's number, or NaN to leave its votes out."""
    usable = said[people.item] != UNKNOWN
    if ratings is not None:
        usable &= np.isfinite(ratings[people.choice] + ratings[said[people.item]])
    votes = people.where(usable)
    votes = votes.where(np.bincount(votes.item)[votes.item] > 1)
    assert votes.assessor is not None
    judge = said[votes.item]
    margin = _match_margin(votes, judge) if ratings is None else _rating_margin(votes, ratings[judge], ratings)
    items = np.bincount(votes.assessor)
    tested = np.flatnonzero(items >= LEAST_ITEMS)
    judge_wins, person_wins = (
        np.bincount(votes.assessor, wins)[tested] / items[tested] for wins in (margin >= 0, margin <= 0)
    )
    return AltTest(
        tested, items[tested].astype(float), judge_wins, person_wins, items[(items > 0) & (items < LEAST_ITEMS)]
    )


def _match_margin(votes: Votes, judge: Ints) -> Floats:
    """For each vote, how many more of the item's other people match the judge than match this vote."""
    cell = votes.item.astype(np.int64) * (votes.choice.max(initial=0) + 1) + votes.choice
    _, where, alike = np.unique(cell, return_inverse=True, return_counts=True)
    same = votes.choice == judge
    margin: Floats = (np.bincount(votes.item, same)[votes.item] - same) - (alike[where] - 1)
    return margin


def _rating_margin(votes: Votes, judge: Floats, ratings: Floats) -> Floats:
    """Whoever is nearer to the others' mean has the smaller root mean squared difference from them."""
    own = ratings[votes.choice]
    others = (np.bincount(votes.item, own)[votes.item] - own) / (np.bincount(votes.item)[votes.item] - 1)
    margin = np.abs(own - others) - np.abs(judge - others)
    # Rounding must not break a tie, such as that of 0.1 and 0.3 around 0.2.
    return np.where(np.abs(margin) <= 1e-12 * (np.abs(own) + np.abs(judge)), 0, margin)
