import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score

import mlabel_core as ml
from tests.analysis.disagreement.tables import GAP, from_table, with_gaps
from tests.analysis.disagreement.test_coefficients import check, from_codes, from_counts, published

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")

STEPS = [str(step) for step in range(1, 8)]


def rated(rng, items, assessors):
    exact = rng.normal(3, 1.2, (items, 1)) + rng.normal(0, 0.6, assessors) + rng.normal(0, 0.8, (items, assessors))
    return np.clip(exact.round(), 0, 6).astype(int)


def pingouins(table):
    pingouin = pytest.importorskip("pingouin")
    long = pd.DataFrame([(i, a, vote) for (i, a), vote in np.ndenumerate(table)], columns=["i", "a", "vote"])
    rows = pingouin.intraclass_corr(long, "i", "a", "vote")
    return [(row.iloc[1], *row.iloc[-1]) for _, row in rows.iterrows()]


def same(found, expected, contains=True):
    assert found.value == pytest.approx(expected[0], abs=1e-9)
    if contains:  # pingouin rounds its intervals, and does not stop them at −1.
        assert found.low <= max(expected[1], -1) + 0.0051 and found.high >= expected[2] - 0.0051


@pytest.mark.parametrize(("items", "assessors"), [(8, 2), (15, 3), (40, 7), (120, 4)])
def test_the_iccs_are_pingouins(items, assessors):
    table = rated(np.random.default_rng(items), items, assessors)
    expected, found = pingouins(table), ml.agreement(from_table(table, STEPS), "interval")
    same(found.icc_single, expected[1], contains=False)
    same(found.icc_average, expected[4], contains=False)
    same(found.icc_consistency, expected[2])
    same(found.icc_consistency_average, expected[5])
    assert not [note for note in found.notes if note.code.startswith("icc")]

    counts = pd.DataFrame([np.bincount(row, minlength=7) for row in table], columns=STEPS)
    nameless = ml.agreement(from_counts(counts), "interval")
    same(nameless.icc_single, expected[0])
    same(nameless.icc_average, expected[3])
    assert "icc-one-way" in [note.code for note in nameless.notes]


def test_summevals_experts(shared):
    votes = pd.read_csv(shared / "data/judges/summeval/votes.csv").query("assessor != 'gpt-4o'")
    found = ml.agreement(ml.read(votes[["item", "assessor"]].assign(label=votes["coherence"])), "interval")
    assert (found.icc_single.value, found.icc_average.value) == pytest.approx((0.57272, 0.80084), abs=6e-6)


def test_with_gaps_the_icc_is_centred_and_its_interval_covers():
    rng, truth, found = np.random.default_rng(0), 1 / (1 + 0.36 + 0.64), []
    for _ in range(200):
        exact = rng.normal(0, 1, (80, 1)) + rng.normal(0, 0.6, 12) + rng.normal(0, 0.8, (80, 12))
        table = with_gaps(rng, np.clip((5 * exact).round() + 40, 0, 80).astype(int), 0.7)
        found.append(ml.agreement(from_table(table, list(range(81))), "interval"))
    covered = np.mean([each.icc_single.low < truth < each.icc_single.high for each in found])
    print(f"\nICC with 70% gaps: covers {covered:.1%}")
    assert np.mean([each.icc_single.value for each in found]) == pytest.approx(truth, abs=0.02)
    assert 0.91 <= covered <= 0.99
    assert "icc-gaps" in [note.code for note in found[0].notes]


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_two_assessors_get_cohens_weighted_kappa(weights, level):
    rng = np.random.default_rng(1)
    table = with_gaps(rng, rated(rng, 80, 2), 0.1)
    table[table == 2] = 3  # A step that nobody chose keeps its place.
    both = table[(table != GAP).all(axis=1)].T
    for order in (None, [step for step in STEPS if step != "3"]):
        found = getattr(ml.agreement(from_table(table, STEPS), level, order), f"kappa_{weights}")
        assert found.value == pytest.approx(cohen_kappa_score(*both, weights=weights, labels=range(7)))


@pytest.mark.parametrize(
    ("key", "value", "error"),
    [
        ("conger_kappa", 0.762817, 0.149168),
        ("bp_kappa", 0.772727, 0.144717),
        ("kappa_linear", 0.817945, 0.148504),
        ("kappa_quadratic", 0.864935, 0.146034),
        ("ac2_linear", 0.858739, 0.117329),
        ("ac2_quadratic", 0.914001, 0.103962),
    ],
)
def test_irrcacs_values_on_krippendorffs_example(shared, key, value, error):
    found = ml.agreement(from_codes(published(shared, "krippendorff2011.csv")), "ordinal")
    check(getattr(found, key), value, error, 6)


def test_for_two_assessors_congers_kappa_is_cohens():
    found = ml.agreement(from_table(rated(np.random.default_rng(2), 60, 2), STEPS))
    assert found.conger_kappa.to_json() == pytest.approx(found.cohen_kappa.to_json())
    assert found.icc_single is None and found.kappa_linear is None


@settings(max_examples=150)
@given(arrays(int, st.tuples(st.integers(1, 4), st.integers(1, 4)), elements=st.integers(GAP, 2), fill=st.nothing()))
def test_any_small_table_gives_a_value_or_a_reason(table):
    table[0, 0] = max(table[0, 0], 0)
    found = ml.agreement(from_table(table, STEPS), "interval")
    json.dumps(found.to_json(), allow_nan=False)
    for each in found.coefficients.values():
        assert each.reason if each.value is None else each.value <= 1
        assert each.low is None or each.low <= each.value <= each.high


@pytest.mark.parametrize(("name", "power"), [("linear", 1), ("quadratic", 2)])
def test_ac2_counts_the_steps_of_the_order_that_nobody_chose(name, power):
    table = rated(np.random.default_rng(3), 50, 3).clip(2, 4)
    counts, weights = np.eye(7)[table].sum(axis=1), 1 - np.abs(np.subtract.outer(range(7), range(7)) / 6) ** power
    observed, shares = (counts * (counts @ weights - 1)).sum(axis=1).mean() / 6, counts.mean(axis=0) / 3
    chance = weights.sum() / 42 * shares @ (1 - shares)
    found = ml.agreement(from_table(table, STEPS), "ordinal", STEPS)
    assert getattr(found, f"ac2_{name}").value == pytest.approx((observed - chance) / (1 - chance))
    assert "icc-needs-interval" in [note.code for note in found.notes]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("level", ["interval", "ratio"])
def test_raters_who_always_agree_have_an_icc_of_one(seed, level):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 6, 25) * [1, 0.1, 0.37][seed % 3]
    rows = [(item, who, rating) for item, rating in enumerate(truth) for who in ("ann", "bob", "cy")]
    found = ml.agreement(ml.read(pd.DataFrame(rows, columns=["item", "assessor", "label"])), level=level)
    assert found.icc_single.value == pytest.approx(1)
