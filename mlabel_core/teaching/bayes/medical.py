"""A test that is sometimes wrong, taken once or several times."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from mlabel_core.support.ledger import LedgerLine
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.table import BayesTable, either, log_odds

HEALTH = ("ill", "healthy")


class Reasoning(Enum):
    """The reasoning behind a guess at P(ill | result). Its value is what the learner is told."""

    RIGHT = "Well judged. Most people are far off."
    REVERSED = "You reversed the conditional: that is how often the test is right, not how often you are ill."
    IGNORED_THE_TEST = "You ignored the test. That is the prior: the chance before any result."
    NOT_NORMALISED = "That is prior × likelihood. You forgot to divide by the share of people with this result."
    FRACTION = "You are right as a fraction. Multiply it by 100 for the percentage."
    TOO_HIGH = "Too high. Below, count how many of the people with this result are healthy."
    TOO_LOW = "Too low. Below, count how many of the people with this result are ill."


@dataclass(frozen=True)
class MedicalTest:
    """A test for a disease, with the share of people who have the disease."""

    prevalence: float = 0.002
    sensitivity: float = 0.97
    false_positive_rate: float = 0.04

    def question(self, positive: bool = True) -> str:
        """Returns the text that states the test's rates and asks for the chance of being ill after this result."""
        return (
            f"{percent(self.prevalence)} of people have a disease. A test is positive for {percent(self.sensitivity)} "
            f"of the ill, and for {percent(self.false_positive_rate)} of the healthy. You test "
            f"{'positive' if positive else 'negative'}. What is the chance that you are ill?"
        )

    def likelihood(self, positive: bool, *, repeats: float = 0.0, first: bool = True) -> tuple[float, float]:
        """Returns a pair: the chance of this result for the ill, and for the healthy.

        With probability `repeats`, the test measures nothing and just repeats the `first` result.
        """
        ill, healthy = (rate if positive else 1 - rate for rate in (self.sensitivity, self.false_positive_rate))
        repeated = repeats if positive == first else 0.0
        return repeated + (1 - repeats) * ill, repeated + (1 - repeats) * healthy

    def table(self, positive: bool = True) -> BayesTable:
        """Returns the BayesTable of ill against healthy, given this result."""
        return either(HEALTH, self.prevalence, self.likelihood(positive))

    def crowd(self, size: int, tested: int | None = None) -> dict[bool, tuple[int, int]]:
        """Returns a dictionary from each result (True for positive) to how many ill and healthy people get it.

        The crowd has `size` whole people. If only so many are `tested`, they are the first in a queue whose order is
        random but always the same.
        """
        ill = round(size * self.prevalence)
        found, alarmed = round(ill * self.sensitivity), round((size - ill) * self.false_positive_rate)
        groups = [found, ill - found, alarmed, size - ill - alarmed]
        if tested is not None:
            queue = [group for group, people in enumerate(groups) for _ in range(people)]
            random.Random(0).shuffle(queue)
            groups = [queue[:tested].count(group) for group in range(4)]
        return {True: (groups[0], groups[2]), False: (groups[1], groups[3])}

    def rounds(self, size: int) -> bool:
        """Returns whether splitting so many people by health and test result needs rounding to whole people."""
        return any(abs(size * part - round(size * part)) > 1e-6 for part in (self.prevalence, *self.table().product))

    def diagnose(self, guess: float, positive: bool = True) -> Reasoning | None:
        """Returns the member of the enum `Reasoning` that best explains a learner's guess at P(ill | result), such as
        RIGHT or IGNORED_THE_TEST, or None if the result is impossible.
        """
        table = self.table(positive)
        answer = table.first_posterior
        if answer is None:
            return None
        near = 0.1 * min(answer, 1 - answer) + 1e-9
        if abs(guess - answer) <= near:
            return Reasoning.RIGHT
        slips = [
            (table.likelihood[0], Reasoning.REVERSED),
            (1 - table.likelihood[1], Reasoning.REVERSED),
            (self.prevalence, Reasoning.IGNORED_THE_TEST),
            (table.product[0], Reasoning.NOT_NORMALISED),
        ]
        nearest, slip = min(slips, key=lambda pair: abs(pair[0] - guess))
        if math.isclose(guess, nearest, rel_tol=0.08):
            return slip
        if abs(100 * guess - answer) <= near:
            return Reasoning.FRACTION
        return Reasoning.TOO_HIGH if guess > answer else Reasoning.TOO_LOW

    def retest(self, results: Sequence[bool], repeats: float = 0.0) -> list[BayesTable]:
        """Returns a list with a BayesTable for each result, up to the first impossible one.

        Each table's prior is the posterior before it. With probability `repeats`, a retest repeats the first result.
        """
        tables = [self.table(positive) for positive in results[:1]]
        for positive in results[1:]:
            if prior := tables[-1].posterior:
                tables.append(BayesTable(HEALTH, prior, self.likelihood(positive, repeats=repeats, first=results[0])))
        return tables

    def ledger(self, tables: Sequence[BayesTable], names: Sequence[str]) -> list[LedgerLine]:
        """Returns a list of `LedgerLine`s, each a name and log odds of ill against healthy: the prior's, then the
        logarithm of each test's likelihood ratio.
        """
        ratios = (LedgerLine(name, log_odds(*table.likelihood)) for name, table in zip(names, tables, strict=False))
        return [LedgerLine("Prior", log_odds(self.prevalence, 1 - self.prevalence)), *ratios]
