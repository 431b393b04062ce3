"""A belief about the share of people who would say yes: the beta distribution, updated a vote at a time."""

import random
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, betaln

from mlabel_core.support.arrays import Floats


@dataclass(frozen=True)
class Belief:
    """`yes` and `no` are the prior's pseudo-counts plus the votes."""

    yes: float
    no: float

    @classmethod
    def prior(cls, share: float, votes: float) -> "Belief":
        """Returns the belief that expects this share, and is as firm as so many votes would make it."""
        return cls(share * votes, (1 - share) * votes)

    def after(self, votes: str) -> "Belief":
        """Returns the belief after these votes, each of which is a "y" or an "n"."""
        return Belief(self.yes + votes.count("y"), self.no + votes.count("n"))

    @property
    def mean(self) -> float:
        """Returns the expected share of people who would say yes."""
        return self.yes / (self.yes + self.no)

    @property
    def interval(self) -> tuple[float, float]:
        """Returns the 95% credible interval."""
        return float(betaincinv(self.yes, self.no, 0.025)), float(betaincinv(self.yes, self.no, 0.975))

    @property
    def chance_of_majority(self) -> float:
        """Returns the chance that more than half of all people would say yes."""
        return float(betainc(self.no, self.yes, 0.5))

    def density(self, shares: Floats) -> Floats:
        """Returns the belief's probability density at each of these shares."""
        logs = (self.yes - 1) * np.log(shares) + (self.no - 1) * np.log1p(-shares) - betaln(self.yes, self.no)
        return np.asarray(np.exp(logs))


def simulated_votes(true_share: float, people: int) -> str:
    """Returns a "y" or an "n" from each of so many simulated people, who are the same for every learner."""
    draw = random.Random(1).random
    return "".join("y" if draw() < true_share else "n" for _ in range(people))
