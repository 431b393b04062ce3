"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each person is left out in turn. On each of their items that the judge and another person answered, both are scored
against the remaining people, and each wins if it scores at least as well as the other. The judge beats the person if a
one-sided t-test finds that the person's wins less the judge's average below ε, after Benjamini and Yekutieli's
correction for testing several people. It passes if it beats half of them.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr

from mlabel_core.analysis.judging.votes import JudgedVotes
from mlabel_core.data.dataset import UNKNOWN, Note
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property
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


class AltTest:
    """The test of a judge that `said` these classes.

    Attributes:
        people: the names of the people tested.
        items, judge_wins, person_wins: for each of them, the number of items and each side's share of wins.
        skipped: the numbers of items of the people who have some, but too few.
    """

    def __init__(self, judged: JudgedVotes, said: Ints) -> None:
        """Scores the judge and each person against the other people, on the items that allow it."""
        self.judged = judged
        self.said = said
        ratings = judged.ratings
        votes = judged.people.where(said[judged.people.item] != UNKNOWN)
        if ratings is not None:
            votes = votes.where(np.isfinite(ratings[votes.choice] + ratings[said[votes.item]]))
        votes = votes.where(votes.others > 0)
        # For each vote, how much closer the judge is to the item's other people than that vote is.
        if ratings is None:
            margin = votes.others_mean(votes.choice == said[votes.item]) - votes.matched
        else:
            own, judge = ratings[votes.choice], ratings[said[votes.item]]
            others = votes.others_mean(own)
            margin = np.abs(own - others) - np.abs(judge - others)
            # Rounding must not break a tie, such as that of 0.1 and 0.3 around 0.2.
            margin[np.abs(margin) <= 1e-12 * (np.abs(own) + np.abs(judge))] = 0
        items = votes.volume
        tested = np.flatnonzero(items >= LEAST_ITEMS)
        self.people = judged.assessors[tested]
        self.items = items[tested]
        self.judge_wins = np.bincount(votes.assessor, margin >= 0)[tested] / self.items
        self.person_wins = np.bincount(votes.assessor, margin <= 0)[tested] / self.items
        self.skipped = items[(items > 0) & (items < LEAST_ITEMS)]

    def p_values(self, epsilon: float, growth: int = 1) -> Floats:
        """Returns an array of each person's p-value for leading the judge by less than `epsilon`, with Benjamini and
        Yekutieli's correction. With `growth`, they are the p-values of the same scores on that many times the items.
        """
        lead = self.person_wins - self.judge_wins
        decisive = 2 - self.person_wins - self.judge_wins
        freedom = growth * self.items - 1
        error = np.sqrt(np.maximum(decisive - lead**2, 0) / freedom)
        t = np.divide(lead - epsilon, error, out=np.where(lead < epsilon, -np.inf, np.inf), where=error > 0)
        # Written out, since importing scipy.stats for it would double the command's time.
        p = stdtr(freedom, t)
        order, rank = np.argsort(p), np.arange(1, len(p) + 1)
        stepped = np.minimum.accumulate((p[order] * len(p) * (1 / rank).sum() / rank)[::-1])[::-1]
        return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])

    def winning_rate(self, epsilon: float, growth: int = 1) -> float:
        """Returns the share of the people whom the judge beats, given the head start `epsilon` for being cheaper."""
        return float(np.mean(self.p_values(epsilon, growth) <= FALSE_DISCOVERY_RATE))

    def passes(self, epsilon: float, growth: int = 1) -> bool:
        """Returns whether the judge beats at least half of the people, given the head start `epsilon` for being
        cheaper.
        """
        return self.winning_rate(epsilon, growth) >= PASS_MARK

    @property
    def least_epsilon(self) -> float | None:
        """Returns the smallest head start ε, from 0 to 0.3, with which the judge beats at least half of the people, or
        None if it never does.
        """
        return next(filter(self.passes, EPSILON_STEPS), None)

    @property
    def turning_point(self) -> str:
        """Returns a sentence that gives the smallest head start ε with which the judge may replace a person."""
        if (least := self.least_epsilon) is None:
            return f"It fails at every allowance up to ε = {EPSILON_STEPS[-1]:g}."
        return f"It passes at an allowance of ε = {least:g} or more." if least else "It passes even with no allowance."

    def verdict(self, name: str, epsilon: float) -> str:
        """Returns a sentence that says whether the judge of this name may replace a person, and how many it beats."""
        tested = len(self.people)
        beaten = round(tested * self.winning_rate(epsilon))
        count = f"{beaten:,} of {counted(tested, 'person', 'people')}"
        if self.passes(epsilon):
            return f"Yes, {name} may replace a person here: allowing for its lower cost, it beats {count}."
        return (
            f"No, {name} has not shown that it may replace a person here: even allowing for its lower cost, it "
            f"beats {'only ' if beaten else ''}{count}, and it needs to beat {math.ceil(PASS_MARK * tested):,}."
        )

    @property
    def why_untested(self) -> str | None:
        """Returns sentences on which labels are lacking to test the judge against a person, and how to get them, or
        None if at least one person was tested.
        """
        design = "Have three people label the same 50 to 100 of the judge's items."
        if len(self.people):
            return None
        if len(names := self.judged.people_names) < 2:
            there_are = "there is only one" if names else "no person has voted"
            return f"The test needs at least two people who labelled the same items, and {there_are}. {design}"
        if not (most := int(self.skipped.max(initial=0))):
            return f"No item has answers from the judge and two people. {design}"
        return (
            f"A person needs {LEAST_ITEMS} items that the judge and another person also answered, and the most that "
            f"anyone has is {most}. Have the same people label at least {LEAST_ITEMS - most} more; 50 to 100 in all "
            "is better."
        )

    @cached_property
    def baseline(self) -> tuple[str, "AltTest"]:
        """Returns a pair: the name of the people's commonest class, and the `AltTest` of whether a judge that always
        answers it may replace a person.
        """
        commonest = int(np.bincount(self.judged.people.choice).argmax())
        said = np.where(self.said == UNKNOWN, UNKNOWN, commonest)
        return str(self.judged.data.classes[commonest]), AltTest(self.judged, said)

    def notes(self, epsilon: float) -> Iterator[Note]:
        """Yields a `Note` for each warning about the verdict on whether the judge may replace a person, given the head
        start `epsilon`.
        """
        commonest, baseline = self.baseline
        if not self.passes(epsilon):
            if growth := next((times for times in (2, 3, 5, 10) if self.passes(epsilon, times)), None):
                each = roughly(growth * self.items.mean())
                more = f"it would pass with {growth} times as many items labelled by each person, about {each} each"
                yield Note("more-items", f"More labels could change this: at the same scores, {more}.")
        elif len(baseline.people) and baseline.passes(epsilon):
            message = f"Always answering {listed([commonest])} would pass too, so this pass says little."
            yield Note("easy-pass", f"{message} See how often the judge finds the rarer classes.")
        tested, skipped = (counted(len(each), "person", "people") for each in (self.people, self.skipped))
        if len(self.people) < 3:
            yield Note("few-people", f"The verdict rests on only {tested}. With three or more it would be firmer.")
        if len(self.skipped):
            yield Note("people-skipped", f"The test skips {skipped} with fewer than {LEAST_ITEMS} items to compare.")

    def results(self, epsilon: float) -> pd.DataFrame:
        """Returns a table with a row for each person, by name: `items`, both sides' wins, `p` and whether `beaten`."""
        p = self.p_values(epsilon)
        wins = {"judge_wins": self.judge_wins, "person_wins": self.person_wins}
        return pd.DataFrame({"items": self.items, **wins, "p": p, "beaten": p <= FALSE_DISCOVERY_RATE}, self.people)

    def table(self, epsilon: float) -> pd.DataFrame:
        """Returns a DataFrame for display, with a row for each person whom the judge was tested against: the number of
        items, each side's share of wins, the p-value and whether the person was beaten.
        """
        rows = []
        for name, items, judge, person, p, beaten in self.results(epsilon).itertuples():
            spelled = f"{p:.3f}" if p >= 0.001 else "< 0.001"
            rows.append((name, items, f"{judge:.0%}", f"{person:.0%}", spelled, "yes" if beaten else "no"))
        return pd.DataFrame(rows, columns=["Person", "Items", "Judge wins", "Person wins", "p", "Beaten"])
