from dataclasses import replace

import numpy as np
import pytest

import mlabel_core as ml
from benchmarks.crowd_sets import scores
from mlabel_core.inference.dependence import dependent_pairs
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.inference.scoring import accuracy, reliability
from tests.inference.crowds import crowd


def right(data, method="auto", **settings):
    result = ml.fit(data, method, **settings)
    return accuracy(result.probabilities, result.data).value


@pytest.mark.parametrize(
    ("options", "chosen", "because"),
    [
        ({}, "em-assessors", "features predict"),
        ({"signal": 0}, "dawid-skene", "do not measurably predict"),
        ({"features": 0}, "dawid-skene", "no features"),
        ({"skills": [0.9]}, "em-assessors", "no item has two votes"),
        ({"skills": [0.9], "features": 0}, "dawid-skene", "no item has two votes"),
    ],
)
def test_auto_uses_what_the_data_supports_and_says_why(options, chosen, because):
    result = ml.fit(crowd(**options))
    assert (result.method, result.chosen) == ("auto", chosen)
    assert because in result.reason


def test_auto_finds_the_expert_and_gains_from_features():
    data = crowd(items=600, skills=[0.95, 0.5, 0.5, 0.5, 0.5])
    assert right(data) > right(data, "majority") + 0.15
    assert right(data, "em-assessors") > right(data, "dawid-skene")


def test_auto_serves_counts():
    voted = crowd(items=400)
    data = dataset_from_counts(voted.counts, voted.features, gold=voted.gold)
    assert right(data) > right(data, "majority") + 0.03


def test_calibration_gives_nothing_to_a_class_that_a_candidates_file_rules_out():
    voted = crowd(items=300, skills=[1.0, 0.1])
    data = replace(dataset_from_counts(voted.counts > 0, voted.features, gold=voted.gold), is_candidates=True)
    assert not ml.fit(data).probabilities[data.counts == 0].any()
    assert right(data) > 0.85


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_two_of_five_who_share_mistakes_fool_dawid_skene_but_not_auto(classes):
    skills = [0.7, 0.7, 0.75, 0.8, 0.75]
    crowds = [crowd(seed, items=600, classes=classes, skills=skills, features=0, copies=0.9) for seed in range(5)]
    mean = {method: np.mean([right(data, method) for data in crowds]) for method in ("majority", "dawid-skene", "auto")}
    assert mean["dawid-skene"] < mean["majority"] <= mean["auto"]
    (note,) = [note for note in ml.fit(crowds[0]).notes if note.code == "shared-mistakes"]
    assert note.message.startswith('"a0" and "a1" agree')


def test_independent_assessors_are_not_called_dependent():
    skills = np.linspace(0.5, 0.95, 12)
    assert not any(dependent_pairs(crowd(seed, items=400, skills=skills, features=0)) for seed in range(10))


def test_a_group_is_a_hint_but_not_a_verdict():
    def found(copies, groups):
        crowds = (crowd(seed, items=100, skills=[0.7] * 5, features=0, copies=copies) for seed in range(20))
        return sum(bool(dependent_pairs(replace(data, groups=groups))) for data in crowds)

    models = {"a0": "models", "a1": "models"}
    assert found(0.4, models) >= found(0.4, {}) + 4
    assert found(0.0, models) <= 3


def test_trusted_gold_anchors_an_assessor_whom_the_crowd_outvotes():
    data = crowd(items=400, classes=2, skills=[0.9, 0.2, 0.2], features=0)
    anchored = ml.fit(replace(data, trusted=np.where(np.arange(400) < 150, data.gold, -1)), "dawid-skene")
    score = accuracy(anchored.probabilities, anchored.data)
    assert right(data, "dawid-skene") < 0.3
    assert score.value > 0.85 and score.items == 250


@pytest.mark.parametrize("features", [0, 2])
def test_items_called_ninety_percent_sure_are_right_about_that_often(features):
    data = crowd(items=6000, skills=[0.55, 0.6, 0.65, 0.7, 0.75], features=features, signal=1.0)
    bands = reliability(ml.fit(data).probabilities, data).query("items > 150")
    assert len(bands) >= 4
    # It leans towards caution, since real assessors are never as independent as these.
    assert bands["confidence"].between(bands["accuracy"] - 0.07, bands["high"]).all()


def test_auto_meets_its_targets_on_the_real_crowd_sets(shared):
    scored = []
    for folder in sorted(path.parent for path in shared.glob("data/crowd/*/votes.csv")):
        items = folder / "items.csv"
        data = ml.read(
            folder / "votes.csv", items=items if items.exists() else None, gold=folder / "gold.csv", accept="all"
        )
        probabilities, known = ml.fit(data).probabilities, np.flatnonzero(data.gold >= 0)
        scored.append((accuracy(probabilities, data).value, -np.log(probabilities[known, data.gold[known]]).mean()))
        assert scored[-1][0] >= right(data, "majority") - 0.015, folder.name
    mean_accuracy, mean_loss = np.mean(scored, axis=0)
    assert mean_accuracy >= 0.867
    assert mean_loss <= 0.40


def test_auto_holds_on_the_hard_crowds_and_a_scale_costs_little(shared):
    scored = []
    for folder in sorted(path.parent for path in shared.glob("data/hard_crowds/*/votes.csv")):
        data = ml.read(folder / "votes.csv", gold=folder / "gold.csv", accept="all")
        scored.append(right(data))
        assert scored[-1] >= right(data, "majority") - 0.025, folder.name
        if len(data.classes) > 2:
            ordinal = scores(ml.fit(data, level="ordinal").probabilities, data)
            assert ordinal["accuracy"] > 100 * scored[-1] - 2 and ordinal["too sure"] < 12, folder.name
    assert np.mean(scored) >= 0.722


def test_auto_stays_near_majority_vote_on_few_items_with_equal_assessors_and_a_rare_class():
    golds = (np.random.default_rng(1).random((30, 30)) < 0.2).astype(int)
    crowds = [crowd(seed, items=30, classes=2, skills=[0.8] * 5, features=0, gold=golds[seed]) for seed in range(30)]
    assert np.mean([right(data) - right(data, "majority") for data in crowds]) > -0.02


@pytest.mark.parametrize("method", ["auto", "dawid-skene"])
def test_the_loop_converges_with_many_classes_and_few_votes_an_assessor(method):
    assert ml.fit(crowd(items=1500, classes=20, skills=[0.7] * 100, features=0, gaps=0.97), method).converged
