from collections import Counter

import numpy as np
import pytest

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement
from tests.analysis.disagreement.crowds import BAD, SOURCE, crowd_with_bad_assessors
from tests.analysis.disagreement.tables import GAP, from_table, honest


def flags_of(table, classes=None):
    return {who: flag.kind for who, flag in assessors_of(from_table(table, classes)).flags.items()}


@pytest.mark.parametrize(
    ("n_classes", "n_items", "copied"),
    [(2, 200, 1), (4, 200, 0.9), (3, 600, 1), (2, 1200, 0.9), (4, 1200, 1), (10, 2000, 1), (2, 2000, 1)],
)
def test_each_bad_kind_is_flagged_and_few_of_the_honest(n_classes, n_items, copied):
    caught, wronged = Counter(), 0
    for seed in range(20):
        flags = assessors_of(crowd_with_bad_assessors(seed, n_classes, n_items, copied)).flags
        caught.update(kind for kind, who in BAD.items() if who in flags and flags[who].kind == kind)
        # The copier's source is honest, and is counted here although a copy is flagged on both sides.
        wronged += sum(who not in BAD.values() for who in flags)
    print(n_classes, n_items, copied, dict(caught), f"honest: {wronged} of {26 * 20}")
    assert all(caught[kind] >= 18 for kind in BAD), caught
    assert wronged / (26 * 20) < 0.05


def test_the_evidence_names_the_classes_and_the_partner():
    assessors = assessors_of(crowd_with_bad_assessors(0, 4, 200))
    evidence = {kind: assessors.flags[who].evidence for kind, who in BAD.items()}
    assert '"c0"' in evidence["constant"]
    assert '"c0"' in evidence["swap"] and '"c1"' in evidence["swap"]
    assert f'"a{SOURCE}" on 200 of 200' in evidence["copy"]
    assert sorted(assessors.suspects) == sorted(BAD.values())


@pytest.mark.parametrize("kind", ["random", "constant", "swap"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_one_bad_assessor_in_three_does_not_taint_the_others(kind, n_classes):
    rng = np.random.default_rng(0)
    table = honest(rng, rng.integers(n_classes, size=300), [0.85] * 3, n_classes)
    swapped = np.array([1, 0, 2, 3])[table[:, 2]]
    table[:, 2] = {"random": rng.integers(n_classes, size=300), "constant": 0, "swap": swapped}[kind]
    assert flags_of(table) == {2: kind}


def test_few_votes_are_never_grounds_for_a_flag():
    rng = np.random.default_rng(0)
    truth = np.arange(200) % 2
    table = honest(rng, truth, [0.98] * 10, 2)
    table[:, 6], table[:, 7], table[:, 8] = 0, 1 - truth, rng.integers(2, size=200)
    assert set(flags_of(table)) == {6, 7, 8}
    table[19:, 6:9] = GAP
    assert flags_of(table) == {}


def test_of_two_assessors_neither_is_blamed():
    truth = np.arange(200) % 2
    assert flags_of(np.column_stack([truth, 1 - truth])) == {}


@pytest.mark.parametrize("seed", range(5))
def test_a_dominant_class_does_not_make_everyone_constant(seed):
    rng = np.random.default_rng(seed)
    assert flags_of(honest(rng, (rng.random(600) < 0.01).astype(int), [0.98] * 6, 2)) == {}


@pytest.mark.parametrize("seed", range(5))
def test_two_experts_in_a_weak_crowd_are_not_copies(seed):
    rng = np.random.default_rng(seed)
    assert flags_of(honest(rng, rng.integers(3, size=400), [0.99, 0.99, *[0.6] * 4], 3)) == {}


def test_a_harsh_rater_is_not_random():
    rng = np.random.default_rng(0)
    table = honest(rng, rng.integers(8, size=300), [0.8] * 5, 8) + 1
    table[:, 0] -= 1
    assert flags_of(table) == {}


def test_measurements_that_seldom_match_exactly_flag_nobody():
    rng = np.random.default_rng(0)
    table = rng.integers(100, 3000, (500, 1)) + rng.integers(-80, 80, (500, 4))
    table[:, 1] = np.where(rng.random(500) < 0.02, table[:, 0], table[:, 1])
    assert flags_of(table[:, :3]) == flags_of(table) == {}


def assessors_of(data):
    return AssessorAgreement(data, VotePanel.of(data))
