from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from statsmodels.stats.proportion import proportion_confint

import mlabel_core as ml
from mlabel_core.analysis.judging.rates import correct_mean, correct_shares
from mlabel_core.analysis.judging.votes import imbalance
from mlabel_core.data.dataset import UNKNOWN
from tests.analysis.judging.panels import biased_judge, graded, read


def corrected(human, said, n):
    labels = sparse.coo_array((np.ones(n), (np.arange(n), human[:n] * 1)), shape=(n, 2))
    return correct_shares(labels, said[:n] * 1, said * 1)[1]


def trials(n, share, sensitivity, specificity, repeats=1000):
    rng = np.random.default_rng(0)
    return [corrected(*biased_judge(rng, 3000, share, sensitivity, specificity), n) for _ in range(repeats)]


def width(estimate):
    return estimate.high - estimate.low


def coverage(found, truth):
    return np.mean([each.corrected.low <= truth <= each.corrected.high for each in found])


def test_large_samples_agree_with_ppi_python():
    ppi = pytest.importorskip("ppi_py")
    rng, n = np.random.default_rng(0), 5000
    for share, sensitivity, specificity in [(0.3, 0.95, 0.85), (0.9, 0.99, 0.4), (0.5, 0.5, 0.5), (0.4, 0.2, 0.3)]:
        human, said = biased_judge(rng, 50_000, share, sensitivity, specificity)
        expected = np.ravel(ppi.ppi_mean_ci(human[:n] * 1.0, said[:n] * 1.0, said[n:] * 1.0, alpha=0.05))
        assert astuple(corrected(human, said, n).corrected)[1:] == pytest.approx(expected, abs=0.001)
    human = rng.normal(3, 1, 50_000)
    for said in (human + rng.normal(0.5, 0.6, len(human)), human / 2):
        expected = np.ravel(ppi.ppi_mean_ci(human[:n], said[:n], said[n:], alpha=0.05))
        assert astuple(correct_mean(human[:n], said[:n], said, (-2, 8)).corrected)[1:] == pytest.approx(
            expected, abs=0.002
        )


@pytest.mark.parametrize(
    ("n", "share", "sensitivity", "specificity"),
    [
        (200, 0.3, 0.95, 0.85),
        (100, 0.9, 0.98, 0.4),
        (100, 0.5, 0.6, 0.6),
        (50, 0.05, 0.95, 0.85),
        (50, 0.05, 0.7, 0.95),
    ],
)
def test_intervals_cover_the_true_share(n, share, sensitivity, specificity):
    assert 0.92 <= coverage(trials(n, share, sensitivity, specificity), share) <= 0.98


def test_a_good_judge_narrows_the_interval_and_the_advice_halves_it():
    found = trials(200, 0.3, 0.95, 0.85, repeats=200)
    before = np.mean([width(each.corrected) for each in found])
    assert before <= 0.8 * np.mean([width(each.alone) for each in found])
    more = round(np.mean([each.to_halve for each in found]))
    after = np.mean([width(each.corrected) for each in trials(200 + more, 0.3, 0.95, 0.85, repeats=200)])
    assert after == pytest.approx(before / 2, rel=0.05)


def test_the_people_alone_get_wilsons_interval():
    human, said = biased_judge(np.random.default_rng(0), 500, 0.1, 0.9, 0.9)
    expected = proportion_confint(human[:60].sum(), 60, method="wilson")
    assert astuple(corrected(human, said, 60).alone)[1:] == pytest.approx(expected, abs=1e-4)


def test_an_item_counts_once_however_many_people_saw_it():
    answers = {"llm": dict.fromkeys(range(20), "pass"), "ana": dict.fromkeys(range(10), "pass")}
    answers |= {name: {0: "fail"} for name in ("ben", "chi", "dev")}
    assert ml.judge(read(answers), "llm").judges["llm"].shares["pass"].value == pytest.approx(9.25 / 10)


@pytest.fixture(scope="module")
def world():
    return biased_judge(np.random.default_rng(1), 2000, 0.7, 0.97, 0.6)


def test_labels_chosen_by_the_judges_answer_are_flagged_and_still_weighed_rightly(world):
    human, said = world
    picked = [*np.flatnonzero(said)[:150], *np.flatnonzero(~said)[:150]]
    found = ml.judge(read(graded(human, said, picked)), "llm")
    llm = found.judges["llm"]
    assert not llm.rate.looks_random
    assert "fair sample" in llm.rate.sentence(found.focus)
    assert llm.shares["pass"].low < human.mean() < llm.shares["pass"].high


@pytest.mark.parametrize("kind", ["category", "number", "length"])
def test_labels_chosen_by_a_column_are_flagged(world, kind):
    size = np.random.default_rng(0).permutation(2000)
    column = {
        "category": np.where(size < 500, "en", "de"),
        "number": size / 7,
        "length": ["x" * n for n in size // 9 + 1],
    }
    items = pd.DataFrame({"item": range(2000), "about": column[kind]})
    (note,) = ml.judge(read(graded(*world, np.flatnonzero(size < 200)), items=items), "llm").judges["llm"].rate.notes
    assert note.code == "not-random"
    assert '"about" is' in note.message


def test_random_samples_are_seldom_flagged():
    rng, items = np.random.default_rng(0), np.arange(1000)
    traits = [("", pd.Categorical(rng.integers(values, size=1000))) for values in (2, 3, 8)]
    assert sum(bool(imbalance(traits, items, rng.permutation(1000) < 80)) for _ in range(150)) <= 4


def test_the_first_rows_get_a_milder_note(world):
    rate = ml.judge(read(graded(*world, range(200))), "llm").judges["llm"].rate
    assert rate.looks_random
    assert [note.code for note in rate.notes] == ["consecutive-items"]


def decided(data, human, audited, picked=()):
    """As a reviewer who answers as `human` leaves it. The judge's votes come first, so an item's id is its position."""
    trusted = np.full(len(human), UNKNOWN)
    trusted[[*audited, *picked]] = human[[*audited, *picked]]
    return replace(data, trusted=trusted, audited=np.isin(np.arange(len(human)), audited))


def test_the_audit_or_the_gold_supplies_the_labels_where_no_person_voted(world):
    human, said = world
    drawn = np.random.default_rng(0).choice(2000, 100, replace=False)
    answers = graded(human, said, drawn)
    expected = ml.judge(read(answers), "llm").judges["llm"].shares
    gold = pd.DataFrame(answers.pop("ana").items(), columns=["item", "label"])
    for data, source in ((decided(read(answers), human, drawn), "the audit"), (read(answers, gold=gold), "the gold")):
        found = ml.judge(data, "llm").judges["llm"]
        assert (found.shares, found.rate.labels.source) == (expected, source)


def test_the_audit_takes_over_from_picked_items_and_the_queue_is_added_as_it_stands(world):
    human, said = world
    wrong = np.flatnonzero(human != said)
    drawn = np.random.default_rng(0).choice(np.flatnonzero(human == said), 200, replace=False)
    rate = ml.judge(decided(read(graded(human, said, wrong[:150])), human, drawn, wrong), "llm").judges["llm"].rate
    assert (rate.labels.source, rate.labelled, rate.notes[0].code) == ("the audit", 200, "audit-alone")
    assert rate.shares["pass"].corrected.value == pytest.approx(human.mean())
    assert rate.shares["pass"].raw == pytest.approx(said.mean())


def test_the_queue_is_added_to_an_audit_that_is_the_only_source_of_labels(world):
    human, said = world
    drawn = np.random.default_rng(0).choice(np.flatnonzero(human == said), 200, replace=False)
    data = decided(read({"llm": graded(human, said, [])["llm"]}), human, drawn, np.flatnonzero(human != said))
    assert ml.judge(data, "llm").judges["llm"].shares["pass"].value == pytest.approx(human.mean())


def test_each_part_is_estimated_from_its_own_items(world):
    human, said = world
    system = np.where(np.arange(2000) % 2, "new", "old")
    system[-3:] = "odd"
    data = read(graded(human, said, range(300)), items=pd.DataFrame({"item": range(2000), "System": system}))
    parts = ml.judge(data, "llm", by="system").judges["llm"].parts
    assert parts["new"].shares["pass"] == corrected(human[system == "new"], said[system == "new"], 150)
    assert (parts["odd"].shares, parts["odd"].items) == ({}, 3)
    assert "50 or more" in parts["odd"].reason


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_mean_rating_does_not_depend_on_the_unit(unit):
    rng = np.random.default_rng(0)
    said = rng.integers(1, 6, 200).astype(float)
    labels = np.clip(said[:40] + rng.integers(-1, 2, 40), 1, 5)
    plain = correct_mean(labels, said[:40], said, (1, 5))
    scaled = correct_mean(labels * unit, said[:40] * unit, said * unit, (unit, 5 * unit))
    assert np.array(astuple(scaled.corrected)) / unit == pytest.approx(astuple(plain.corrected))
    assert scaled.to_halve == plain.to_halve


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_judges_leniency_does_not_depend_on_the_unit(unit):
    def leniency(factor):
        ratings = np.random.default_rng(0).integers(1, 6, (30, 3)) * factor
        rows = [(item, who, ratings[item, at]) for item in range(30) for at, who in enumerate(["ann", "bob", "model"])]
        data = ml.read(pd.DataFrame(rows, columns=["item", "assessor", "label"]), accept="all")
        return np.array(astuple(ml.judge(data, ["model"], level="interval").judges["model"].mistakes.rating_leniency))

    assert leniency(unit) / unit == pytest.approx(leniency(1.0))
