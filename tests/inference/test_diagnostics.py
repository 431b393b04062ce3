import numpy as np
import pytest

import mlabel_core as ml
from mlabel_core.inference.dependence import dependent_pairs
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.inference.result import degeneracy
from mlabel_core.inference.settings import METHODS
from tests.inference.crowds import crowd


def codes(data, method="auto", **settings):
    return {note.code for note in ml.fit(data, method, **settings).notes}


@pytest.mark.parametrize("method", METHODS)
def test_a_sound_fit_has_no_warning(method):
    assert not codes(crowd(items=300, skills=[0.8] * 3), method) - {"not-converged"}


def test_a_method_that_drifts_to_the_commonest_class_warns():
    data = crowd(items=300, skills=[0.5] * 5, features=0, gold=np.arange(300) % 4 % 3)
    assert "one-class-grew" in codes(data, "em")


def test_labels_that_nobody_chose_warn():
    data = crowd(items=300, classes=4, skills=[0.95] * 3, features=0)
    assert [note.code for note in degeneracy(data, np.roll(data.counts, 1, axis=1))] == ["unvoted-labels"]


def test_votes_that_agree_by_chance_warn():
    assert "no-agreement" in codes(crowd(items=300, skills=[1 / 3] * 4, features=0))


def test_anonymous_counts_are_checked_too():
    assert "no-agreement" in codes(dataset_from_counts(crowd(items=300, skills=[1 / 3] * 6).counts))


@pytest.mark.parametrize("skills", [[0.95, 0.95, 1 / 3], [0.92, 0.92, 1 / 3, 1 / 3], [0.98] * 7 + [1 / 3, 0.1, 1 / 3]])
def test_good_assessors_among_guessers_are_not_called_dependent(skills):
    assert not any(dependent_pairs(crowd(seed, items=300, skills=skills, features=0)) for seed in range(5))
