"""`auto` where evidence is scarce: it falls back on the votes, and says what it assumes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import mlabel_core as ml
from benchmarks.crowd_sets import scores, thinned
from mlabel_core.data.dataset import Votes
from mlabel_core.inference.votes.priors import crowd_of
from tests.inference.crowds import crowd, marketplace


def gain(result):
    data = result.data
    return (
        scores(result.probabilities, data)["accuracy"]
        - scores(ml.fit(data, "majority").probabilities, data)["accuracy"]
    )


def codes(result):
    return [note.code for note in result.notes]


def with_classes_reversed(data):
    last = len(data.classes) - 1
    votes = replace(data.votes, choice=last - data.votes.choice)
    return replace(data, classes=data.classes[::-1], votes=votes, gold=last - data.gold)


def test_auto_is_never_clearly_worse_than_majority_vote_without_a_warning():
    results = [ml.fit(marketplace(seed)) for seed in range(120)]
    gains = np.array([gain(result) for result in results])
    chance = np.array([100 / np.sqrt(len(result.data.items)) for result in results])
    warned = np.array([bool({"no-agreement", "one-class-grew"} & set(codes(result))) for result in results])
    assert gains.mean() > 2
    assert (gains > -chance)[~warned].all()
    assert warned.mean() < 0.1


@pytest.mark.parametrize("name", ["dog", "rte", "temporal_order"])
def test_real_crowds_do_not_collapse_with_a_second_vote_on_a_few_items(shared, name):
    folder = shared / "data" / "crowd" / name
    full = ml.read(folder / "votes.csv", gold=folder / "gold.csv", accept="all")
    assert min(gain(ml.fit(thinned(full, design, seed))) for design in ("one+2%", "one+15%") for seed in range(5)) > -2


@pytest.mark.parametrize("method", ["auto", "em-prior", "em-assessors"])
def test_renaming_the_classes_changes_nothing(method):
    features, truth = load_wine(return_X_y=True)
    voted = thinned(crowd(5, items=178, skills=[0.6] * 8, gold=truth), "two", 0)
    data = replace(voted, features=pd.DataFrame(features, index=voted.items))
    first, second = ml.fit(data, method), ml.fit(with_classes_reversed(data), method)
    assert first.C == second.C
    np.testing.assert_allclose(second.posteriors[data.classes], first.posteriors, atol=0.01)


@pytest.mark.parametrize("design", ["one", "one+2%", "one+15%", "two"])
@pytest.mark.parametrize("features", [0, 2])
def test_one_more_vote_causes_no_jump_in_confidence_elsewhere(design, features):
    data = thinned(crowd(1, items=300, skills=[0.75] * 6, features=features), design, 0)
    votes, before = data.votes, ml.fit(data).confidence
    newcomer = min(set(range(6)) - set(votes.assessor[votes.item == 0]))
    compared = np.isin(votes.assessor, [newcomer, *votes.assessor[votes.item == 0]])
    by_others = ~np.isin(np.arange(1, len(data.items)), votes.item[compared])
    for choice in range(3):
        more = Votes(
            *map(np.append, (votes.item, votes.assessor, votes.choice, votes.weight), (0, newcomer, choice, 1))
        )
        moved = (ml.fit(replace(data, votes=more)).confidence - before).abs()[1:]
        # An early pair of votes is evidence about its two assessors, and tips their items that are nearly tied.
        assert moved.mean() < 0.03 and moved[by_others].max() < 0.1 and moved.max() < 0.15


def test_lone_votes_are_kept_at_the_accuracy_that_is_assumed():
    result = ml.fit(thinned(crowd(items=300, classes=2, features=0), "one", 0))
    assert not result.overturned.any()
    assert 0.7 < result.confidence.mean() < 0.85
    (note,) = result.notes
    assert note.code == "assumed-accuracy" and "80%" in note.message and "known answers" in note.message


def test_features_correct_lone_votes():
    result = ml.fit(thinned(crowd(items=500, signal=2.0), "one", 0))
    assert gain(result) > 12
    assert abs(scores(result.probabilities, result.data)["too sure"]) < 10


@pytest.mark.parametrize("skill", [0.6, 0.8, 0.95])
def test_agreement_gives_the_crowds_accuracy(skill):
    assert crowd_of(crowd(items=3000, skills=[skill] * 2, features=0)).accuracy == pytest.approx(skill, abs=0.02)


def test_many_assessors_with_few_votes_each_do_not_overturn_unanimous_items():
    data = crowd(items=400, classes=6, skills=[0.4] * 600, features=0, gaps=0.99)
    result = ml.fit(data)
    unanimous = (data.counts.max(axis=1) == data.votes_per_item) & (data.votes_per_item > 1)
    assert unanimous.any() and not result.overturned[unanimous].any()
    assert gain(result) > -2


@pytest.mark.parametrize(
    ("classes", "skills", "gaps"), [(6, [0.4] * 6, 0), (2, [0.62] * 600, 0.99), (2, [0.65] * 5, 0)]
)
def test_auto_keeps_up_where_assessors_are_alike_and_majority_vote_is_the_best_rule(classes, skills, gaps):
    crowds = (crowd(seed, items=400, classes=classes, skills=skills, gaps=gaps, features=0) for seed in range(5))
    assert np.mean([gain(ml.fit(data)) for data in crowds]) > -1.5


@pytest.mark.parametrize("others", [1, 2, 3])
@pytest.mark.parametrize("copies", [0.7, 1.0])
def test_with_one_assessor_copying_another_auto_still_matches_majority_vote(others, copies):
    crowds = (crowd(seed, items=400, skills=[0.7] * (2 + others), features=0, copies=copies) for seed in range(5))
    assert np.mean([gain(ml.fit(data)) for data in crowds]) > -1.5
