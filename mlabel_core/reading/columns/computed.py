"""Columns and assessors that were worked out from the votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import bdtr

from mlabel_core.reading.columns.structure import Structure
from mlabel_core.support.arrays import Bools, Floats, Ints

MOST_ASSESSORS = 12


def compared_by(table: Structure, column: str, voters: Sequence[str]) -> list[str]:
    """The voters of which `column` says whether they agree, or gives a count, sum, mean or difference."""
    if not 2 <= len(voters) <= MOST_ASSESSORS or table.size < 8:
        return []
    own, votes = table.classes([column])[:, 0], table.classes(voters)
    if table.profile(column).is_numeric and _is_tally(table.numbers([column])[:, 0], votes):
        return list(voters)
    is_numeric = all(table.profile(each).is_numeric for each in (column, *voters))
    everyone = tuple(range(len(voters)))
    for chosen in dict.fromkeys([everyone, *(everyone[n:] for n in everyone[:-1]), *combinations(everyone, 2)]):
        part, named = votes[:, chosen], [voters[n] for n in chosen]
        full = (part >= 0).all(axis=1)
        if _tells_apart(own[full], (part[full] == part[full, :1]).all(axis=1)):
            return named
        if is_numeric and _is_arithmetic(table.numbers([column])[full, 0], table.numbers(named)[full]):
            return named
    return []


def picks_a_vote(table: Structure, column: str, voters: Sequence[str]) -> bool:
    """Whether it always holds one of its row's votes, as a settled answer does."""
    cells = table.classes([column, *voters])
    cells = cells[cells[:, 0] >= 0]
    is_enough = len(cells) >= (12 if table.profile(column).is_numeric else 3) and np.ptp(cells[:, 0]) > 0
    return bool(is_enough and (cells[:, 1:] == cells[:, :1]).any(axis=1).all())


def _tells_apart(cells: Ints, agreed: Bools) -> bool:
    """One value, or a gap, wherever they agree and another wherever they do not."""
    if min(agreed.sum(), (~agreed).sum()) < 2 or len(cells) < 8:
        return False
    same, differing = np.unique(cells[agreed]), np.unique(cells[~agreed])
    return len(same) == len(differing) == 1 and bool(same[0] != differing[0])


def _is_tally(cells: Floats, votes: Ints) -> bool:
    """The number or share of votes for one class."""
    cast = np.maximum((votes >= 0).sum(axis=1), 1)
    tallies = ((votes == each).sum(axis=1) for each in np.unique(votes[votes >= 0])[:MOST_ASSESSORS])
    return any(
        len(np.unique(tally)) > 1 and (np.array_equal(cells, tally) or np.allclose(cells, tally / cast, 0, 0.0051))
        for tally in tallies
        if ((tally > 0) & (tally < cast)).sum() >= 2
    )


def _is_arithmetic(cells: Floats, votes: Floats) -> bool:
    if len(cells) < 8 or np.isnan(votes).any() or (cells == votes[:, 0]).mean() > 0.85:
        return False
    results = votes.sum(axis=1), votes.mean(axis=1), np.ptp(votes, axis=1), votes[:, 0] - votes[:, -1]
    spreads = votes.std(axis=1), votes.std(axis=1, ddof=1)
    return any(np.ptp(each) and np.allclose(np.abs(cells), np.abs(each), 0, 0.051) for each in (*results, *spreads))


@dataclass(frozen=True)
class Dissent:
    """How often each assessor differs from an item's majority. A settled answer never does.

    `breaks_ties` marks those who vote only where the others disagree.
    """

    times: Ints
    chances: Ints
    breaks_ties: Bools

    @classmethod
    def of(cls, votes: Ints) -> "Dissent":
        """`votes` has shape (items, assessors), with -1 for none."""
        voted = votes >= 0
        support = ((votes[:, :, None] == votes[:, None, :]) & voted[:, None, :]).sum(axis=2)
        voters, largest = voted.sum(axis=1, keepdims=True), support.max(axis=1, keepdims=True)
        against = voted & (2 * largest > voters) & (support < largest)
        others_agree = (largest - (voted & (support == largest)) >= voters - voted) | (largest == voters)
        could = voters - voted >= 2
        at_ties, at_others = ((voted & could & each).sum(axis=0) for each in (~others_agree, others_agree))
        passed_over = (~voted & could & others_agree).sum(axis=0)
        breaks_ties = (at_ties >= 3) & (at_others == 0) & (passed_over >= 5)
        return cls(against.sum(axis=0), against.sum(axis=1) @ voted, breaks_ties)

    def by_chance(self, assessor: int) -> float:
        """The probability that one more assessor like the others would dissent so seldom. 1 unless next to never."""
        times, others = int(self.times[assessor]), np.delete(self.times, assessor)
        # One careless assessor must not make all the careful ones look too good.
        chances = min(int(self.chances[assessor]), round(times + np.median(others) * len(others)))
        return float(bdtr(times, chances, 1 / len(self.times))) if chances and times <= 0.1 * others.min() else 1.0

    def is_independent(self, assessor: int) -> bool:
        """Whether they dissent about as often as anyone."""
        return bool(self.times[assessor] >= max(3, 0.7 * self.chances[assessor] / len(self.times)))
