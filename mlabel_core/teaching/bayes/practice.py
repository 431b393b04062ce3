"""A practice question for each step. The same seed always gives the same question, so a link can hand one out."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from mlabel_core.teaching.bayes.figures import decimal, percent
from mlabel_core.teaching.bayes.medical import HEALTH, MedicalTest
from mlabel_core.teaching.bayes.table import either

T = TypeVar("T")

# Fixed, so that a link keeps its question when a step is added.
_SEED_STRIDE = 9


@dataclass(frozen=True)
class Problem:
    """`answer` is a percentage, or else a whole number. `working` is the worked answer, a line at a time."""

    text: str
    answer: float
    working: tuple[str, ...]
    is_percentage: bool = True

    def accepts(self, attempt: float) -> bool:
        """Returns whether an attempt is right: a percentage to one decimal place, or a whole number exactly."""
        return abs(attempt - self.answer) <= (0.051 if self.is_percentage else 0)

    def is_close(self, attempt: float) -> bool:
        """Returns whether an attempt at a percentage is near enough to the answer for rounding along the way to explain
        the gap. It is False where the answer is a whole number.
        """
        rounding = max(0.15, 0.015 * min(self.answer, 100 - self.answer))
        return self.is_percentage and abs(attempt - self.answer) <= rounding


class _Dice(random.Random):
    """Random choices that a seed fixes for good."""

    def pick(self, options: Sequence[T]) -> T:
        """Returns one of the options at random. It uses only `random()`, which is the same in every Python."""
        return options[int(self.random() * len(options))]


def question(step: int, seed: int) -> Problem:
    """Returns a `Problem`, which holds the practice question and worked answer for this step of the Bayes lesson, with
    the numbers that the seed draws.
    """
    writers = (_buses, _machines, _screening, _two_tests, _costs, _bins, _cells, _words, _e_step, _share)
    return writers[step - 1](_Dice(seed * _SEED_STRIDE + step))


def _by_table(text: str, names: tuple[str, str], prior: float, likelihood: tuple[float, float], *first: str) -> Problem:
    """Returns a `Problem` that asks this text, and whose worked answer finds the posterior of the first of two
    hypotheses.
    """
    table = either(names, prior, likelihood)
    rows = zip(names, table.prior, likelihood, table.product, strict=True)
    ours, theirs, evidence = (decimal(value) for value in (*table.product, table.evidence))
    answer = table.product[0] / table.evidence
    working = (
        *first,
        *(f"Prior × likelihood for {name}: {decimal(p)} × {decimal(q)} = {decimal(pq)}." for name, p, q, pq in rows),
        f"Add them for the evidence: {ours} + {theirs} = {evidence}.",
        f"Divide: {ours} ÷ {evidence} = **{percent(answer)}**.",
    )
    return Problem(text, 100 * answer, working)


def _by_odds(text: str, ours: int, theirs: int, *first: str, last: str = "As a chance:") -> Problem:
    """Returns a `Problem` that asks this text, and whose worked answer ends by turning the odds ours : theirs into a
    chance.
    """
    chance = ours / (ours + theirs)
    return Problem(text, 100 * chance, (*first, f"{last} {ours} ÷ ({ours} + {theirs}) = **{percent(chance)}**."))


def _buses(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 1, on the chance that a late pupil took the bus."""
    late_bus, bus, late_walk, walk = (dice.pick(span) for span in (range(6, 16), (30, 40, 50), range(2, 6), (50, 60)))
    text = (
        f"Of {bus} pupils who take the bus, {late_bus} are late. Of {walk} who walk, {late_walk} are late. "
        "What is P(bus | late)?"
    )
    late = late_bus + late_walk
    given = f"“Given late” keeps only the late pupils: {late_bus} + {late_walk} = {late}."
    answer = f"Of those, {late_bus} took the bus: {late_bus} ÷ {late} = **{percent(late_bus / late)}**."
    reverse = f"P(late | bus) is another question: {late_bus} ÷ {bus} = {percent(late_bus / bus)}."
    return Problem(text, 100 * late_bus / late, (given, answer, reverse))


def _machines(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 2, on which oven burnt a loaf."""
    old, faulty_old, faulty_new = dice.pick((0.1, 0.2, 0.3, 0.4)), dice.pick((0.1, 0.2, 0.3)), dice.pick((0.02, 0.05))
    text = (
        f"An old oven bakes {percent(old)} of a bakery's loaves and burns {percent(faulty_old)} of them. A new oven "
        f"bakes the rest and burns {percent(faulty_new)}. What is the chance that a burnt loaf is from the old oven?"
    )
    return _by_table(text, ("the old oven", "the new oven"), old, (faulty_old, faulty_new))


def _screening(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 3, on being ill after a positive test."""
    ill, found, alarm = dice.pick((0.005, 0.01, 0.02, 0.05)), dice.pick((0.8, 0.9, 0.95)), dice.pick((0.02, 0.05, 0.1))
    return _by_table(MedicalTest(ill, found, alarm).question(), HEALTH, ill, (found, alarm))


def _two_tests(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 4, on being ill after two positive tests."""
    against, ratio = dice.pick((50, 150, 200, 500)), dice.pick((4, 5, 10, 20))
    text = (
        f"The odds that a patient is ill are 1 : {against}. Two independent tests are positive, and each has a "
        f"likelihood ratio of {ratio}. What is now the chance that the patient is ill?"
    )
    first = f"The first test multiplies the odds by {ratio}, giving {ratio} : {against}."
    return _by_odds(text, ratio**2, against, first, f"So does the second, giving {ratio**2} : {against}.")


def _costs(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 5, on the chance of a fault above which a repair
    pays.
    """
    miss, alarm = dice.pick((40, 60, 90, 150, 190)), dice.pick((5, 10, 20))
    text = (
        f"Missing a fault costs {miss}, and a needless repair costs {alarm}. Above what chance of a fault should you "
        "repair?"
    )
    first = f"With a chance p of a fault, doing nothing costs {miss} × p on average, and repairing {alarm} × (1 − p)."
    return _by_odds(text, alarm, miss, first, last="They are equal at p =")


def _bins(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 6, on the posterior in one bin of temperatures."""
    warm, in_warm, in_normal = dice.pick((20, 25, 40)), dice.pick(range(4, 11)), dice.pick(range(2, 13))
    text = (
        f"Of 100 days, {warm} were warm and {100 - warm} normal. The bin from 18 to 20 °C holds {in_warm} of the warm "
        f"days and {in_normal} of the normal ones. What is P(warm | 19 °C)?"
    )
    first = f"The likelihoods are {in_warm} ÷ {warm} and {in_normal} ÷ {100 - warm}."
    return _by_table(text, ("warm", "normal"), warm / 100, (in_warm / warm, in_normal / (100 - warm)), first)


def _cells(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 7, on how many of a table's cells must be empty."""
    bins, features, clients = dice.pick((4, 5, 10)), dice.pick((5, 6)), dice.pick((200, 500, 800))
    text = (
        f"A table has {features} features with {bins} bins each, and you have {clients} clients. At least how many "
        "cells are empty?"
    )
    cells = bins**features
    first = f"There are {' × '.join([str(bins)] * features)} = {cells:,} cells."
    last = f"At best each client fills a new one: {cells:,} − {clients} = **{cells - clients:,}**."
    return Problem(text, cells - clients, (first, last), is_percentage=False)


def _words(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 8, on the chance that two words are spam."""
    against, cash, agenda = dice.pick((2, 3, 4)), dice.pick((6, 8, 12, 20)), dice.pick((2, 3, 5))
    text = (
        f"The prior odds of spam are 1 : {against}. “cash” is {cash} times as likely in spam as in real mail, and "
        f"“agenda” {agenda} times as likely in real mail as in spam. What is P(spam) for the message “cash agenda”?"
    )
    first = f"“cash” multiplies the spam side by {cash}, giving {cash} : {against}."
    second = f"“agenda” multiplies the other side by {agenda}, giving {cash} : {against * agenda}."
    return _by_odds(text, cash, against * agenda, first, second)


def _e_step(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 9, on one pet's posterior after an E-step."""
    dog, cat, predicted = dice.pick((2, 3, 4)), 1, dice.pick((0.1, 0.15, 0.3, 0.4, 0.7))
    text = (
        f"A pet has {dog} votes for dog and {cat} for cat. From its size, the classifier gives dog {predicted:g}. "
        "After the E-step, what is the chance that it is a dog?"
    )
    first = f"The votes give π = {dog}/{dog + cat} for dog and {cat}/{dog + cat} for cat."
    return _by_table(text, ("dog", "cat"), dog / (dog + cat), (predicted, 1 - predicted), first)


def _share(dice: _Dice) -> Problem:
    """Returns a `Problem`, the question and answer for lesson step 10, on the expected share who would say yes."""
    prior_yes, prior_no, yes, no = (dice.pick(span) for span in ((1, 2), (2, 3, 4), range(3, 8), range(3)))
    text = (
        f"Your prior counts as {prior_yes} imagined yes and {prior_no} no. Then the real votes come in: {yes} for "
        f"yes and {no} for no. What share of people do you now expect to say yes?"
    )
    first = f"Add the real votes to the imagined ones: {prior_yes + yes} for yes and {prior_no + no} for no."
    return _by_odds(text, prior_yes + yes, prior_no + no, first, last="Divide:")
