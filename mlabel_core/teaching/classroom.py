"""The ready exercises on which a class votes, and how the class, each student and EM did on them."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score, accuracy
from mlabel_core.support.paths import SAMPLE_DATA

_DIGITS = ("3", "8", "9")
# The noise's standard deviation, on pixels that run from 0 to 16.
_SMUDGE = 2.5


@dataclass(frozen=True)
class Exercise:
    """Items with known answers, of which each student gets `per_voter`.

    Attributes:
        positive: the class for which a student is treated as a medical test.
        table: returns the items by id, with their true class in the column `gold`.
    """

    title: str
    question: str
    classes: tuple[str, ...]
    positive: str
    per_voter: int
    table: Callable[[], pd.DataFrame]
    credit: str


def _smudged_digits() -> pd.DataFrame:
    """Returns a table of the pixels and gold of three digits that look alike, with enough noise to split people."""
    pixels = pd.read_csv(SAMPLE_DATA / "digits" / "items.csv", index_col="item")
    gold = pd.read_csv(SAMPLE_DATA / "digits" / "gold.csv", index_col="item", dtype=str)["label"]
    pixels = pixels[gold.isin(_DIGITS)]
    noisy = pixels + np.random.default_rng(0).normal(0, _SMUDGE, pixels.shape)
    return noisy.clip(0, 16).round().astype(int).assign(gold=gold)


def _messages() -> pd.DataFrame:
    """Returns a table of short messages and their gold, in pairs that look alike: one spam and one real."""
    return pd.read_csv(Path(__file__).with_name("classroom_messages.csv"), index_col="item")


EXERCISES = {
    "digits": Exercise(
        "Smudged digits",
        "Which digit is this?",
        _DIGITS,
        "8",
        30,
        _smudged_digits,
        "Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak (UCI, CC BY 4.0), with noise added.",
    ),
    "messages": Exercise(
        "Spam or real mail",
        "Is this spam?",
        ("real mail", "spam"),
        "spam",
        16,
        _messages,
        "The messages are model-written, and their answers model-labelled.",
    ),
}


def simulated_choices(dice: random.Random, truths: Iterable[str], classes: Sequence[str]) -> list[str]:
    """Returns a list of one simulated voter's class for each item. The voter is right 55% to 90% of the time."""
    skill = dice.uniform(0.55, 0.9)
    return [truth if dice.random() < skill else dice.choice(sorted({*classes} - {truth})) for truth in truths]


def as_presented(data: Dataset, *, with_gold: bool) -> Dataset:
    """Returns a Dataset of only the items that have votes and gold, without assessors, so that nobody is named."""
    cast = data.single_votes.where(data.gold[data.single_votes.item] != UNKNOWN)
    rows, item = np.unique(cast.item, return_inverse=True)
    votes = Votes(item, None, cast.choice, cast.weight)
    gold = data.gold[rows] if with_gold else np.full(len(rows), UNKNOWN)
    kept = data.items[rows], data.classes, None, votes, data.features.iloc[rows], data.content.iloc[rows], gold
    return replace(Dataset(*kept), origin=data.origin, pictures=data.pictures)


def class_scores(result: Result) -> dict[str, Score | None]:
    """Returns a dictionary from title to `Score` (an accuracy with its interval) for the average person, the majority
    and the fit.

    Every item must have votes and gold.
    """
    data = result.data
    right = data.counts[np.arange(len(data.items)), data.gold]
    # Votes by one person or on one item are not independent, so their share gets no interval.
    return {
        "The average person": Score(float(right.sum() / data.counts.sum()), 0, 1, int(data.counts.sum())),
        "The majority": accuracy(data.counts, data),
        "EM+Prior": accuracy(result.probabilities, data),
    }


def own_result(exercise: Exercise, votes: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Returns a dictionary for a student's phone, with how many of their votes were right and their confusion matrix.

    Each vote is a pair of the true class and the chosen one.
    `confusion` has a row for each true class. If the student has both a sensitivity and a false-positive rate,
    `as_test` states them, and `link` opens the lesson's medical test with them.
    """
    classes, positive = exercise.classes, exercise.positive
    confusion = [[votes.count((truth, chosen)) for chosen in classes] for truth in classes]
    result = {"right": int(np.trace(confusion)), "voted": len(votes), "classes": classes, "confusion": confusion}
    found = [said == positive for truth, said in votes if truth == positive]
    alarms = [said == positive for truth, said in votes if truth != positive]
    if not found or not alarms:
        return result
    rates = {"sensitivity": sum(found) / len(found), "false-positive": sum(alarms) / len(alarms)}
    sentence = (
        f"You are a test for “{positive}”. You caught {sum(found)} of the {len(found)} that were “{positive}”, so your "
        f"sensitivity is {rates['sensitivity']:.0%}. You also said “{positive}” for {sum(alarms)} of the {len(alarms)} "
        f"others, so your false-positive rate is {rates['false-positive']:.0%}."
    )
    query = urlencode({"step": 3, "answer": "yes", **{name: round(rate, 2) for name, rate in rates.items()}})
    return result | {"as_test": sentence, "link": f"bayes?{query}"}
