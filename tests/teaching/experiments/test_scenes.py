"""Each scene does what its caption says, whatever the seed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlabel_core.charts.player.playground import scoreboard, survival, world_data
from mlabel_core.charts.player.recording import Recording
from mlabel_core.inference.fitting import run
from mlabel_core.teaching.experiments.regression import RegressionRun
from mlabel_core.teaching.experiments.world import SCENES, STORIES, Line

every_seed = pytest.mark.parametrize("seed", range(5))


def play(slug, seed):
    scene = SCENES[slug]
    data = world_data(replace(scene.world, seed=seed))
    return data, *(run(data, settings) for settings in scene.runs)


def is_right(result):
    return (result.label_positions == result.data.gold) & ~result.is_tied


def votes_for_truth(data):
    return data.counts[np.arange(len(data.items)), data.gold]


@pytest.mark.parametrize("scene", STORIES.values(), ids=STORIES)
def test_a_caption_is_two_sentences(scene):
    assert scene.watch.count(".") == 2


@every_seed
def test_em_recovers_the_truth_from_two_candidates_where_naive_blurs(seed):
    data, naive, em = play("candidates", seed)
    assert (np.sort(data.counts) == [0, 1, 1]).all()
    assert (votes_for_truth(data) == 1).all()
    assert naive.is_tied.all()
    assert naive.history[-1].prediction.max(axis=1).mean() < 0.55
    sureness = [iteration.posterior.max(axis=1).mean() for iteration in em.history]
    assert (np.diff(sureness) > 0).all()
    assert sureness[-1] > 0.9
    assert is_right(em).mean() > 0.95


@every_seed
def test_features_overturn_two_votes_against_one(seed):
    data, result = play("overturned", seed)
    outvoted = (votes_for_truth(data) == 1) & (data.counts.max(axis=1) == 2)
    assert outvoted.mean() > 0.08
    assert is_right(result)[outvoted].mean() > 0.8
    assert (data.counts[result.overturned].max(axis=1) == 2).all()
    assert is_right(result)[result.overturned].mean() > 0.85


@every_seed
def test_em_survives_a_misleading_prior_until_every_item_is_misled(seed):
    data, result = play("misleading", seed)
    assert (np.sort(data.counts) == [0, 1, 2]).all()
    assert np.mean(votes_for_truth(data) == 1) == pytest.approx(0.6, abs=0.07)
    assert is_right(result).mean() > 0.9
    curve = survival(replace(SCENES["misleading"].world, seed=seed), result.settings, [0.8, 1.0])
    assert curve.loc[0.8, "start"] < 30 < 85 < curve.loc[0.8, "end"]
    assert curve.loc[1.0, "end"] < 60


@every_seed
def test_unvoted_items_are_filled_in(seed):
    data, result = play("few-votes", seed)
    unvoted = data.votes_per_item == 0
    assert unvoted.mean() == pytest.approx(0.9)
    np.testing.assert_allclose(result.history[0].posterior[unvoted], 1 / 3)
    assert is_right(result)[unvoted].mean() > 0.9
    assert result.confidence[unvoted].mean() > 0.75


@every_seed
def test_the_expert_is_found_among_careless_assessors(seed):
    data, counting, weighing = play("expert", seed)
    agrees = data.votes.choice == data.gold[data.votes.item]
    skills = np.sort(np.bincount(data.votes.assessor, agrees) / np.bincount(data.votes.assessor))
    assert len(skills) == 5
    assert skills[:4].mean() < 0.5
    assert skills[4] > 0.92
    assert np.mean(counting.history[-1].prediction.argmax(axis=1) == data.gold) < 0.87
    assert is_right(weighing).mean() > max(0.93, is_right(counting).mean() + 0.03)


@every_seed
def test_a_straight_boundary_fails_confidently_on_rings_and_a_curved_one_mends_it(seed):
    data, straight, curved = play("rings", seed)
    assert (data.counts.argmax(axis=1) == data.gold).all()
    wrong = ~is_right(straight)
    assert np.sum(straight.overturned & wrong) >= 36
    assert straight.confidence[wrong].mean() > 0.8
    assert is_right(curved).mean() > 0.98


@every_seed
def test_far_from_few_items_only_the_bayesian_map_is_unsure(seed):
    data, *results = play("bayesian", seed)
    assert len(data.items) == 12
    across, up = np.meshgrid(*np.linspace(*Recording(results, wide=True).plane.ranges.T, 50).T)
    grid = pd.DataFrame(np.column_stack([across.ravel(), up.ravel()]), columns=data.features.columns)
    point, bayesian = (100 * np.mean(each.history[-1].predict(grid).max(axis=1) >= 0.99) for each in results)
    assert scoreboard(results, wide=True)["map_certain"].tolist() == pytest.approx([point, bayesian])
    assert point > 50
    assert bayesian < 0.6 * point


@every_seed
def test_the_line_finds_the_true_numbers_and_the_naive_average_misses_them(seed):
    played = RegressionRun(Line(seed=seed))
    assert played.values.shape[1] == 3
    assert played.states[-1].error < 1.1 * played.supervised_error < played.naive.error / 2.5
    assert played.found(0) == pytest.approx(1 / 3)
    assert played.found() > 0.75


def test_the_scoreboard_counts_what_its_headings_say():
    data, straight, curved = play("rings", 0)
    first, second = scoreboard([straight, curved]).to_dict("records")
    wrong = straight.labels.to_numpy() != data.classes[data.gold]
    assert (first["method"], second["method"]) == ("EM+Prior", "EM+Prior, curved boundary")
    assert first["labels_right"] == pytest.approx(100 * (1 - wrong.mean()))
    assert (first["overturned"], first["rightly_overturned"]) == (wrong.sum(), 0)
    assert first["sure_but_wrong"] == (straight.confidence[wrong] >= 0.9).sum() > 0
