from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

import mlabel_core as ml
from mlabel_core.charts.voting import guess_bars
from mlabel_core.teaching.bayes.medical import MedicalTest
from mlabel_core.teaching.classroom import EXERCISES, as_presented, class_scores, own_result


def test_the_scores_are_those_worked_by_hand():
    votes = {"a": "xxy", "b": "yyy", "c": "xy", "d": "yx"}
    rows = [(item, f"rater_{at}", label) for item, labels in votes.items() for at, label in enumerate(labels)]
    gold = pd.DataFrame({"item": [*"abcd"], "gold": [*"xxxx"]})
    data = ml.read(pd.DataFrame(rows, columns=["item", "assessor", "label"]), gold=gold)
    data = replace(data, votes=data.votes.where(data.votes.item != 3))
    blind, marked = (as_presented(data, with_gold=has) for has in (False, True))
    assert (list(blind.items), blind.assessors, blind.has_gold) == ([*"abc"], None, False)
    scores = class_scores(ml.fit(marked, "em-prior"))
    assert [score.value for score in scores.values()][:2] == pytest.approx([3 / 8, 1.5 / 3])


def test_a_student_is_a_test_with_a_sensitivity():
    truths, choices = "88883399", "88398393"
    result = own_result(EXERCISES["digits"], list(zip(truths, choices, strict=True)))
    assert result["confusion"] == confusion_matrix([*truths], [*choices]).tolist()
    assert (result["right"], result["link"]) == (4, "bayes?step=3&answer=yes&sensitivity=0.5&false-positive=0.25")
    assert "link" not in own_result(EXERCISES["digits"], [("3", "8")])


@pytest.mark.parametrize("exercise", EXERCISES.values())
def test_an_exercise_has_answers_of_its_classes(exercise):
    assert sorted(exercise.table()["gold"].unique()) == list(exercise.classes)


def test_the_histogram_of_guesses_names_the_usual_mistakes_and_not_the_answer():
    bars = guess_bars([0.2, 0.19, 4.6, 0.046, 50, 97, 100], MedicalTest(), positive=True)
    assert [bar for bar in bars if bar[1]] == [
        ("0–1%", 2, ["ignored the test", "forgot to divide"]),
        ("3–7%", 2, []),
        ("50–70%", 1, []),
        ("90–100%", 2, ["reversed the conditional"]),
    ]
