import math
import re

import pytest

from mlabel_core.teaching.bayes.figures import typed_number
from mlabel_core.teaching.bayes.practice import Problem, question


def posterior(prior, first, second):
    return 100 * prior * first / (prior * first + (100 - prior) * second)


# Each solves its question from the numbers in the text alone.
SOLVERS = {
    1: lambda bus, late_bus, walk, late_walk: 100 * late_bus / (late_bus + late_walk),
    2: posterior,
    3: posterior,
    4: lambda one, against, ratio: posterior(100 / (one + against), ratio**2, 1),
    5: lambda miss, alarm: 100 / (1 + miss / alarm),
    6: lambda days, warm, normal, low, high, in_warm, in_normal, today: 100 * in_warm / (in_warm + in_normal),
    7: lambda features, bins, clients: math.pow(bins, features) - clients,
    8: lambda one, against, cash, agenda: posterior(100 / (one + against), cash, agenda),
    9: lambda dog, cat, predicted: posterior(100 * dog / (dog + cat), predicted, 1 - predicted),
    10: lambda prior_yes, prior_no, yes, no: 100 * (prior_yes + yes) / (prior_yes + prior_no + yes + no),
}


@pytest.mark.parametrize("step", SOLVERS)
def test_every_answer_follows_from_its_question(step):
    questions = [question(step, seed) for seed in range(60)]
    assert len({asked.text for asked in questions}) >= 10
    for asked in questions:
        solved = SOLVERS[step](*map(float, re.findall(r"\d+(?:\.\d+)?", asked.text)))
        assert asked.answer == pytest.approx(solved)
        assert asked.accepts(round(solved, 1))
        assert not asked.accepts(solved + 0.2)
        assert asked.accepts(float(re.search(r"\*\*([\d.,]+)", " ".join(asked.working))[1].replace(",", "")))


def test_a_fraction_is_told_from_a_wrong_answer():
    asked = question(3, 1)
    assert asked.is_close(100 * asked.answer / 100)
    assert not asked.is_close(100 * asked.answer / 10)


def test_an_answer_must_be_right_to_one_decimal_place():
    asked = Problem("", 400 / 7, ())
    assert [asked.accepts(attempt) for attempt in (57.1, 57.14, 57.5, 57)] == [True, True, False, False]


@pytest.mark.parametrize(
    ("typed", "percentage", "whole"),
    [("4,6", 4.6, None), (" 4.6 %", 4.6, None), ("15,625", 15.625, 15625), ("15 625", None, 15625), ("no", None, None)],
)
def test_numbers_are_read_as_people_type_them(typed, percentage, whole):
    assert (typed_number(typed, is_percentage=True), typed_number(typed, is_percentage=False)) == (percentage, whole)
