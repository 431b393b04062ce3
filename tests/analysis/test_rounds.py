"""Rounds, drift and the number of items to code, on simulated coders."""

import json
from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mlabel_core as ml
from benchmarks.rounds import SHARES, change_coverage, coded, dataset, drift_rates, planned_margin
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.rounds.drift import find_drift
from mlabel_core.cli import main
from mlabel_core.data.rounds import until

NAMES = np.array(["anger", "fear", "joy"])


def oracle(*coders):
    return krippendorff.alpha(np.array(coders, float), level_of_measurement="nominal")


def table(answers, **columns):
    item, who = np.indices(answers.shape).reshape(2, -1)
    coders = np.array(["Ana", "Ben", "Chi", "Dev"])[who]
    return pd.DataFrame({"item": [f"i{n}" for n in item], "coder": coders, "label": NAMES[answers.ravel()], **columns})


@pytest.fixture
def study(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 80, p=SHARES)
    rounds = [coded(rng, truth, 2, skill) for skill in (0.6, 0.75, 0.97)]
    tables = (table(answers, round=number) for number, answers in enumerate(rounds, 1))
    pd.concat(tables).to_csv(tmp_path / "votes.csv", index=False)
    return rounds, tmp_path / "votes.csv"


def printed(path):
    return json.loads(CliRunner().invoke(main, ["agreement", str(path), "--json"], catch_exceptions=False).stdout)


def test_each_round_the_change_and_self_agreement_match_an_independent_alpha(study):
    rounds, path = study
    found, alphas = printed(path), [oracle(*each.T) for each in rounds]
    assert [each["krippendorff_alpha"]["value"] for each in found["rounds"].values()] == pytest.approx(alphas)
    assert found["krippendorff_alpha"]["value"] == pytest.approx(alphas[-1])
    assert 0 < found["change"]["low"] < found["change"]["value"] == pytest.approx(alphas[-1] - alphas[0])
    assert found["self_agreement"]["Ben"]["value"] == pytest.approx(oracle(*(each[:, 1] for each in rounds)))
    assert "latest vote" in found["methods_sentence"]
    assert "By round" in found["methods_sentence"]
    assert any("Alpha rose" in finding["headline"] for finding in found["findings"])


def test_a_rise_is_not_put_down_to_the_rounds_alone_when_a_poor_coder_left():
    rng = np.random.default_rng(0)
    answers = np.column_stack([coded(rng, rng.choice(3, 80, p=SHARES), 2, 0.95), rng.choice(3, 80)])
    first, last = table(answers, round=1), table(answers, round=2)
    changed, same = (
        Summary.of(ml.read(pd.concat([first, each]))).rounds for each in (last.query("coder != 'Chi'"), last)
    )
    assert changed.headline.startswith("Alpha rose")
    assert all("change of assessors" in text for text in (changed.headline, changed.methods_sentence))
    assert "change of assessors" not in same.headline + same.methods_sentence


def test_the_library_splits_by_round_although_items_recur(study):
    found = ml.agreement(ml.read(study[1]), by="round")
    assert [part.paired_items for part in found.split.parts.values()] == [80] * 3
    assert found.summary.rounds.change.value == pytest.approx(oracle(*study[0][-1].T) - oracle(*study[0][0].T))


def test_it_says_which_confusions_went_away():
    first, last = (np.repeat([[0, 0], [1, 1], [2, 2]], 10, axis=0) for _ in range(2))
    first[:3, 1], first[10:12, 1], last[10:11, 1] = 1, 2, 2
    data = replace(dataset(last), rounds={"pilot": dataset(first), "main": dataset(last)})
    assert 'No longer confused: "0" and "1". Still confused: "1" and "2".' in Summary.of(data).rounds.detail


@pytest.mark.parametrize("same_items", [True, False])
def test_the_interval_of_the_change_covers(same_items):
    assert 0.9 <= change_coverage(60, same_items, runs=150) <= 0.995


def test_steady_coders_seldom_drift_and_one_who_gives_a_single_answer_is_named():
    rates = drift_rates(runs=60)
    assert rates["steady"] <= 0.05
    assert rates["harder items"] <= 0.1
    assert rates["one answer"] >= 0.9


def test_drift_is_reported_with_its_time_and_those_votes_can_be_left_out(tmp_path):
    rng = np.random.default_rng(1)
    answers = coded(rng, rng.choice(3, 95, p=SHARES), 3, 0.8)
    answers[64:, 1] = 2
    times = pd.date_range("2026-03-02 09:00", periods=95, freq="min")
    table(answers, timestamp=times.repeat(3)).to_csv(tmp_path / "votes.csv", index=False)
    (drift,) = printed(tmp_path / "votes.csv")["drift"]
    assert drift["assessor"] == "Ben"
    assert '"joy"' in drift["message"]
    assert abs(pd.Timestamp(drift["from"]) - times[64]) <= pd.Timedelta(minutes=3)
    data = ml.read(tmp_path / "votes.csv")
    cut = until(data, {"Ben": find_drift(data)[0].start})
    assert len(cut.votes) == 285 - (times >= drift["from"]).sum()
    assert not find_drift(cut)


def test_data_without_rounds_or_times_gains_only_the_number_of_items(tmp_path):
    rng = np.random.default_rng(2)
    table(coded(rng, rng.choice(3, 40, p=SHARES), 2, 0.9)).to_csv(tmp_path / "votes.csv", index=False)
    found = printed(tmp_path / "votes.csv")
    assert not {"rounds", "change", "self_agreement", "drift"} & set(found)
    assert found["more_items"]["for_margin"]["0.05"] > found["more_items"]["for_margin"]["0.1"] > 0


@pytest.mark.parametrize("pilot_coders", [2, 5])
def test_the_planned_items_give_the_promised_margin(pilot_coders):
    assert np.median(planned_margin(50, pilot_coders, 0.05, runs=30)) == pytest.approx(0.05, rel=0.15)
