from dataclasses import replace

import numpy as np
import pytest

import mlabel_core as ml
from benchmarks.crowd_sets import scores, thinned
from tests.inference.crowds import crowd

FIRST = np.arange(1000) < 80


def fooled(seed):
    """A crowd that agrees well, and is wrong together on a quarter of the items."""
    data = crowd(seed, items=1000, skills=[0.9] * 3, features=0)
    return replace(data, gold=(data.gold + (np.random.default_rng(seed).random(1000) < 0.25)) % 3)


def trusting(data, given):
    return ml.fit(replace(data, gold=np.where(given, data.gold, -1)), trust_gold=True)


def too_sure(result, data, given):
    return scores(result.probabilities, replace(data, gold=np.where(given, -1, data.gold)))["too sure"]


@pytest.mark.parametrize("seed", range(3))
def test_random_answers_take_back_most_of_the_overconfidence(seed):
    data = fooled(seed)
    unaided = too_sure(ml.fit(data), data, FIRST)
    assert unaided > 12
    assert abs(too_sure(trusting(data, FIRST), data, FIRST)) < unaided / 2


def test_they_also_raise_confidence_in_good_lone_votes():
    data = thinned(crowd(items=1000, skills=[0.97] * 3, features=0), "one", 0)
    result = trusting(data, FIRST)
    assert too_sure(ml.fit(data), data, FIRST) < -15 < -8 < too_sure(result, data, FIRST)
    assert not result.notes


def test_the_audits_answers_calibrate_and_the_queues_do_not():
    data = fooled(0)
    decided = replace(data, trusted=np.where(FIRST, data.gold, -1))
    assert ml.fit(decided).calibration.known_answers == 0
    assert ml.fit(replace(decided, audited=FIRST)).calibration.known_answers == 80


def test_easy_control_questions_are_not_taken_for_a_random_sample():
    data = crowd(items=1000, features=0)
    unanimous = data.counts.max(axis=1) == 4
    result = trusting(data, unanimous & (unanimous.cumsum() <= 50))
    assert result.calibration.known_answers == 0
    assert ["easier" in note.message for note in result.notes if note.code == "answers-not-random"] == [True]


def test_known_answers_move_weight_to_the_confusion_matrices_where_only_those_are_right():
    data = crowd(items=1000, skills=[0.8] * 3, features=0)
    mixed_up = np.where(data.votes.assessor == 0, (data.votes.choice + 1) % 3, data.votes.choice)
    data = replace(data, votes=replace(data.votes, choice=mixed_up))
    before, after = (each.calibration.model_weights[0] for each in (ml.fit(data), trusting(data, FIRST)))
    assert before < 0.65 and after > 0.8
