"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each person is left out in turn. On each of their items that the judge and another person answered, both are scored
against the remaining people, and each wins if it scores at least as well as the other. The judge beats the person if a
one-sided t-test finds that the person's wins less the judge's average below ε, after Benjamini and Yekutieli's
correction for testing several people. It passes if it beats half of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note, Votes
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.wording import counted, listed, roughly

LEAST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5
# The strictest of the allowances that the test's authors suggest.
DEFAULT_EPSILON = 0.1
EPSILON_STEPS = tuple(step / 100 for step in range(31))

TEST_EXPLAINED = (
    "Each person is left out in turn. On each of their items, who is closer to the remaining people: that person or "
    "the judge? The judge beats a person if it clearly keeps up with them, given an allowance for being cheaper. "
    "Beating half of the people passes. This is the alternative annotator test (Calderon, Reichart and Dror 2025)."
)
EPSILON_EXPLAINED = (
    "A judge is cheaper and quicker than a person, so it gets a head start, ε. At 0.1 a person may be ahead of the "
    "judge by up to 10 items in 100, and still count as beaten. Choose it before "
    "you see the verdict: 0.1 for crowd workers, 0.15 for skilled people and 0.2 for experts, who cost the most."
)


@dataclass(frozen=True, eq=False)
class AltTest:
    """The test of one judge. For each person tested it holds their position, their items and each side's share of wins.

    `skipped` holds the numbers of items of those who have some, but too few.
    """

    people: Ints
    items: Floats
    judge_wins: Floats
    person_wins: Floats
    skipped: Ints

    @property
    def advantage(self) -> float:
        """Returns the judge's share of wins, averaged over the people."""
        return float(self.judge_wins.mean())

    @property
    def lead(self) -> Floats:
        """Returns each person's share of wins less the judge's."""
        return self.person_wins - self.judge_wins

    @property
    def error(self) -> Floats:
        """Returns the standard error of each person's lead over the judge."""
        decisive = 2 - self.person_wins - self.judge_wins
        return np.sqrt(np.maximum(decisive - self.lead**2, 0) / (self.items - 1))

    def p_values(self, epsilon: float) -> Floats:
        """Returns each person's p-value for a lead below `epsilon`, with Benjamini and Yekutieli's correction."""
        gap, error = self.lead - epsilon, self.error
        t = np.divide(gap, error, out=np.where(gap < 0, -np.inf, np.inf), where=error > 0)
        # Written out, since importing scipy.stats for it would double the command's time.
        p = stdtr(self.items - 1, t)
        order, rank = np.argsort(p), np.arange(1, len(p) + 1)
        stepped = np.minimum.accumulate((p[order] * len(p) * (1 / rank).sum() / rank)[::-1])[::-1]
        return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])

    def beaten(self, epsilon: float) -> Bools:
        """Returns for each person whether the judge beats them at this allowance."""
        return self.p_values(epsilon) <= FALSE_DISCOVERY_RATE

    def winning_rate(self, epsilon: float) -> float:
        """Returns the share of the people whom the judge beats at this allowance."""
        return float(self.beaten(epsilon).mean())

    def passes(self, epsilon: float) -> bool:
        """Returns whether the judge beats at least half of the people at this allowance."""
        return self.winning_rate(epsilon) >= PASS_MARK

    @property
    def least_epsilon(self) -> float | None:
        """Returns the smallest allowance from 0 to 0.3 at which the judge passes, or None if it never does."""
        return next(filter(self.passes, EPSILON_STEPS), None)

    @property
    def turning_point(self) -> str:
        """Returns a sentence that says from which allowance the judge passes."""
        if (least := self.least_epsilon) is None:
            return f"It fails at every allowance up to ε = {EPSILON_STEPS[-1]:g}."
        return f"It passes at an allowance of ε = {least:g} or more." if least else "It passes even with no allowance."

    def why_untested(self, n_people: int) -> str | None:
        """Returns what the test lacks and how to get it, or None if at least one person was tested."""
        design = "Have three people label the same 50 to 100 of the judge's items."
        if len(self.people):
            return None
        if n_people < 2:
            there_are = "there is only one" if n_people else "no person has voted"
            return f"The test needs at least two people who labelled the same items, and {there_are}. {design}"
        if not (most := int(self.skipped.max(initial=0))):
            return f"No item has answers from the judge and two people. {design}"
        return (
            f"A person needs {LEAST_ITEMS} items that the judge and another person also answered, and the most that "
            f"anyone has is {most}. Have the same people label at least {LEAST_ITEMS - most} more; 50 to 100 in all "
            "is better."
        )

    def notes(self, epsilon: float, commonest: str, baseline: "AltTest") -> Iterator[Note]:
        """Yields the warnings about the verdict. `baseline` is the test of always answering the class `commonest`."""
        if not self.passes(epsilon):
            if growth := next((k for k in (2, 3, 5, 10) if replace(self, items=self.items * k).passes(epsilon)), None):
                yield Note(
                    "more-items",
                    f"More labels could change this: at the same scores, it would pass with {growth} times as many "
                    f"items labelled by each person, about {roughly(growth * self.items.mean())} each.",
                )
        elif len(baseline.people) and baseline.passes(epsilon):
            yield Note(
                "easy-pass",
                f"Always answering {listed([commonest])} would pass too, so this pass says little. See how often the "
                "judge finds the rarer classes.",
            )
        tested, skipped = (counted(len(each), "person", "people") for each in (self.people, self.skipped))
        if len(self.people) < 3:
            yield Note("few-people", f"The verdict rests on only {tested}. With three or more it would be firmer.")
        if len(self.skipped):
            yield Note("people-skipped", f"The test skips {skipped} with fewer than {LEAST_ITEMS} items to compare.")

    def to_json(self, data: Dataset, epsilon: float) -> dict[str, dict[str, float]]:
        """R, by each person's name, their items, both sides' wins, the p-value and whether they are beaten."""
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
    """Returns the test of a judge who `said` these classes. `ratings` gives each class's number, or NaN to leave it
    out.
    """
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
    """Returns for each vote how many more of the item's other people match the judge than match that vote."""
    cell = votes.item.astype(np.int64) * (votes.choice.max(initial=0) + 1) + votes.choice
    _, where, alike = np.unique(cell, return_inverse=True, return_counts=True)
    same = votes.choice == judge
    margin: Floats = (np.bincount(votes.item, same)[votes.item] - same) - (alike[where] - 1)
    return margin


def _rating_margin(votes: Votes, judge: Floats, ratings: Floats) -> Floats:
    """Returns for each vote how much nearer the judge's rating is to the other people's mean than that vote is."""
    own = ratings[votes.choice]
    others = (np.bincount(votes.item, own)[votes.item] - own) / (np.bincount(votes.item)[votes.item] - 1)
    margin = np.abs(own - others) - np.abs(judge - others)
    # Rounding must not break a tie, such as that of 0.1 and 0.3 around 0.2.
    return np.where(np.abs(margin) <= 1e-12 * (np.abs(own) + np.abs(judge)), 0, margin)
