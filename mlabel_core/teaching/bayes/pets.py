"""EM+Prior on six invented pets, run by the product's own loop and shown half a step at a time."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.inference.fitting import iterate
from mlabel_core.support.arrays import Floats
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.teaching.bayes.medical import MedicalTest
from mlabel_core.teaching.bayes.table import BayesTable, log_odds

SPECIES = ("cat", "dog")
CAT, DOG = range(2)
NAMES = ("A", "B", "C", "D", "E", "F")
ASSESSORS = ("Assessor 1", "Assessor 2", "Assessor 3")
KILOGRAMS = np.linspace(0.0, 21.0, 85)


@dataclass(frozen=True)
class Pet:
    """`votes` holds each assessor's class. EM is never told the truth."""

    kilograms: float
    votes: tuple[int, int, int]
    truth: int


_CATS = (Pet(3.5, (CAT, CAT, CAT), CAT), Pet(6.5, (CAT, CAT, CAT), CAT))
_DOGS = (Pet(13.0, (CAT, DOG, DOG), DOG), Pet(16.0, (DOG, DOG, DOG), DOG), Pet(19.0, (DOG, DOG, DOG), DOG))
# The cases differ only in pet C.
DISPUTED = 2
CASES = {
    "fluffy-cat": (*_CATS, Pet(5.0, (DOG, DOG, CAT), CAT), *_DOGS),
    "tiny-dog": (*_CATS, Pet(2.0, (DOG, DOG, CAT), DOG), *_DOGS),
}


@dataclass(frozen=True, eq=False)
class HalfStep:
    """Half-step 0 is the start, odd ones are M-steps and even ones E-steps. Arrays have shape (pets, species).

    An M-step changes the prediction and the curve; the posterior then waits for the E-step.
    `curve` is p(dog | weight) at each of KILOGRAMS.
    """

    number: int
    prior: Floats
    prediction: Floats
    posterior: Floats
    curve: Floats

    @property
    def iteration(self) -> int:
        """Returns the number of the EM iteration that this half-step belongs to."""
        return (self.number + 1) // 2

    @property
    def is_m_step(self) -> bool:
        """Returns whether this half-step is an M-step, which fits the classifier's curve of p(dog | weight)."""
        return self.number % 2 == 1

    def table(self, pet: int) -> BayesTable:
        """Returns the BayesTable by which the E-step multiplies this pet's prior and prediction."""
        return BayesTable(SPECIES, tuple(self.prior[pet].tolist()), tuple(self.prediction[pet].tolist()))


@cache
def half_steps(case: str) -> tuple[HalfStep, ...]:
    """Returns a tuple of `HalfStep`s, which hold the pets' priors, predictions and posteriors at the start and after
    every M-step and E-step of EM+Prior. `case` names a set of six invented pets in CASES.
    """
    steps: list[HalfStep] = []
    for iteration in iterate(dataset(case), "em-prior", C=10.0, tol=1e-3):
        curve = iteration.predict(pd.DataFrame({"kilograms": KILOGRAMS}))[:, DOG]
        after = HalfStep(2 * iteration.number, iteration.prior, iteration.prediction, iteration.posterior, curve)
        if steps:
            steps.append(replace(after, number=after.number - 1, posterior=steps[-1].posterior))
        steps.append(after)
    return tuple(steps)


@cache
def learned_accuracies(case: str) -> tuple[float, ...]:
    """Returns a tuple with, for each assessor, the share of their votes that Dawid-Skene judges to be right."""
    *_, last = iterate(dataset(case), "dawid-skene")
    votes = np.array([pet.votes for pet in CASES[case]])
    return tuple(np.take_along_axis(last.posterior, votes, axis=1).mean(axis=0).tolist())


def vote_ledger(pet: Pet, accuracy: float, copying: float) -> list[LedgerLine]:
    """Returns a list of `LedgerLine`s: a name and the log odds of dog against cat, for the prior and for each vote on
    this pet.

    With probability `copying`, the second assessor repeats the first.
    """
    # An assessor is a medical test for dogs.
    test = MedicalTest(0.5, accuracy, 1 - accuracy)
    lines = [LedgerLine("Prior", 0.0)]
    for assessor, vote, repeats in zip(ASSESSORS, pet.votes, (0.0, copying, 0.0), strict=True):
        likelihood = test.likelihood(vote == DOG, repeats=repeats, first=pet.votes[0] == DOG)
        lines.append(LedgerLine(f"{assessor}: {SPECIES[vote]}", log_odds(*likelihood)))
    return lines


def dataset(case: str) -> Dataset:
    """Returns a Dataset of the six invented pets that `case` names in CASES, with their votes and sizes and no gold."""
    pets = CASES[case]
    items = pd.Index(NAMES, name="item")
    item, assessor = np.indices((len(pets), len(ASSESSORS))).reshape(2, -1)
    choice = np.ravel([pet.votes for pet in pets])
    features = pd.DataFrame({"kilograms": [pet.kilograms for pet in pets]}, index=items)
    votes = Votes(item, assessor, choice, np.ones(len(choice)))
    no_gold = np.full(len(pets), UNKNOWN)
    return Dataset(items, pd.Index(SPECIES), pd.Index(ASSESSORS), votes, features, features, no_gold)
