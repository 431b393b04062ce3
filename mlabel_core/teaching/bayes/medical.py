"""A test that is sometimes wrong, taken once or several times."""

import math
import random
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import Enum

from mlabel_core.support.ledger import LedgerLine
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.bayes.table import BayesTable, either, log_odds

HEALTH = ("ill", "healthy")


@dataclass(frozen=True)
class Population:
    """Whole people, by their health and their result."""

    ill_positive: int
    ill_negative: int
    healthy_positive: int
    healthy_negative: int

    def with_result(self, positive: bool) -> tuple[int, int]:
        """Returns how many ill and how many healthy people got this result."""
        return (self.ill_positive, self.healthy_positive) if positive else (self.ill_negative, self.healthy_negative)

    def first(self, people: int) -> "Population":
        """Returns the first so many people in a queue of this crowd, whose order is random but always the same."""
        queue = [group for group, size in enumerate(astuple(self)) for _ in range(size)]
        random.Random(0).shuffle(queue)
        return Population(*map(queue[:people].count, range(4)))


class Reasoning(Enum):
    """The reasoning behind a guess at P(ill | result). Its value names it."""

    RIGHT = "about right"
    REVERSED = "reversed the conditional"
    IGNORED_THE_TEST = "ignored the test"
    NOT_NORMALISED = "forgot to divide"
    FRACTION = "right as a fraction"
    TOO_HIGH = "too high"
    TOO_LOW = "too low"


@dataclass(frozen=True)
class MedicalTest:
    """A test for a disease, with the share of people who have the disease."""

    prevalence: float = 0.002
    sensitivity: float = 0.97
    false_positive_rate: float = 0.04

    def question(self, positive: bool = True) -> str:
        """Returns the problem in words, for someone with this result."""
        return (
            f"{percent(self.prevalence)} of people have a disease. A test is positive for {percent(self.sensitivity)} "
            f"of the ill, and for {percent(self.false_positive_rate)} of the healthy. You test "
            f"{'positive' if positive else 'negative'}. What is the chance that you are ill?"
        )

    def likelihood(self, positive: bool) -> tuple[float, float]:
        """Returns the chance of this result for the ill and for the healthy."""
        if positive:
            return self.sensitivity, self.false_positive_rate
        return 1 - self.sensitivity, 1 - self.false_positive_rate

    def table(self, positive: bool = True) -> BayesTable:
        """Returns the table of ill against healthy, given this result."""
        return either(HEALTH, self.prevalence, self.likelihood(positive))

    def crowd(self, size: int) -> Population:
        """Returns so many people by their health and their result, rounded to whole people."""
        ill = round(size * self.prevalence)
        found, alarmed = round(ill * self.sensitivity), round((size - ill) * self.false_positive_rate)
        return Population(found, ill - found, alarmed, size - ill - alarmed)

    def rounds(self, size: int) -> bool:
        """Returns whether a crowd of this size would need fractions of a person."""
        return any(abs(size * part - round(size * part)) > 1e-6 for part in (self.prevalence, *self.table().product))

    def diagnose(self, guess: float, positive: bool = True) -> Reasoning | None:
        """Returns the reasoning that a guess at P(ill | result) is nearest to, or None where there is no answer."""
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
        """Returns a table for each result, whose prior is the posterior before it, up to the first impossible one.

        With probability `repeats`, a later test measures nothing and just repeats the first result.
        """
        tables: list[BayesTable] = []
        prior: tuple[float, ...] | None = (self.prevalence, 1 - self.prevalence)
        for positive in results:
            if prior is None:
                break
            copies = repeats if tables else 0.0
            likelihood = tuple(
                copies * (positive == results[0]) + (1 - copies) * fresh for fresh in self.likelihood(positive)
            )
            tables.append(BayesTable(HEALTH, prior, likelihood))
            prior = tables[-1].posterior
        return tables

    def ledger(self, tables: Sequence[BayesTable], names: Sequence[str]) -> list[LedgerLine]:
        """Returns the prior odds, then each table's likelihood ratio under its name."""
        ratios = (LedgerLine(name, log_odds(*table.likelihood)) for name, table in zip(names, tables, strict=False))
        return [LedgerLine("Prior", log_odds(self.prevalence, 1 - self.prevalence)), *ratios]
