import json
from dataclasses import replace

import evalica
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from mlabel_core.analysis.ranking import findings
from mlabel_core.analysis.ranking.leaderboard import rank
from mlabel_core.data.errors import InputError
from mlabel_core.inference import ranking as fitting
from tests.analysis.ranking.simulation import coverage, dataset, leaderboard, simulate

WINNERS = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}


def rows(*votes):
    return pd.DataFrame([vote.split() for vote in votes], columns=["left", "right", "winner"])


def centred_log(strengths):
    return np.log(strengths) - np.log(strengths).mean()


def test_equal_assessors_get_evalicas_scores():
    table = simulate(votes=6000)[1]
    theirs = evalica.bradley_terry(table["left"], table["right"], table["winner"].map(WINNERS)).scores
    assert (leaderboard(table)["score"] - centred_log(theirs)).abs().max() < 0.02


def test_ties_get_the_scores_of_evalicas_model_with_ties():
    table = simulate(votes=6000, ties=1.0)[1]
    theirs = evalica.newman(table["left"], table["right"], table["winner"].map(WINNERS)).scores
    assert (leaderboard(table)["score"] - centred_log(theirs)).abs().max() < 0.03


def test_ties_that_fall_at_random_do_not_shrink_the_scores():
    table = simulate(votes=15_000)[1]
    is_tie = np.random.default_rng(1).random(len(table)) < 0.3
    with_ties = leaderboard(table.assign(winner=table["winner"].mask(is_tie, "tie")))
    assert (with_ties["score"] - leaderboard(table[~is_tie])["score"]).abs().max() < 0.03


def test_intervals_are_those_of_a_logistic_regression():
    table = simulate(options=5, votes=4000)[1].drop(columns="assessor")
    design = pd.get_dummies(table["left"], dtype=float) - pd.get_dummies(table["right"], dtype=float)
    fitted = sm.Logit(table["winner"] == "left", design.iloc[:, 1:].assign(lean=1.0)).fit(disp=0)
    centring = (np.eye(5) - 1 / 5)[:, 1:]
    errors = np.sqrt(np.diag(centring @ fitted.cov_params().to_numpy()[:4, :4] @ centring.T))
    found = leaderboard(table).loc[design.columns]
    np.testing.assert_allclose(found["score_high"] - found["score"], 1.96 * errors, rtol=0.01)


@pytest.mark.parametrize("design", [{}, {"ties": 1.0, "bias": 0.6}, {"guessers": 5}, {"prompts": 30, "suit": 0.7}])
def test_intervals_cover(design):
    assert 0.91 <= coverage(25, **design) <= 0.99


def test_rankings_of_several_options_cover_as_whole_screens():
    held = []
    for seed in range(25):
        random = np.random.default_rng(seed)
        truth = pd.Series(random.normal(size=26), list("abcdefghijklmnopqrstuvwxyz"))
        orders = np.argsort(-truth.to_numpy() - random.gumbel(size=(200, 26)), axis=1)
        shown = [order[np.isin(order, random.choice(26, 6, replace=False))] for order in orders]
        found = leaderboard(pd.DataFrame({"ranking": [">".join(truth.index[each]) for each in shown]}))
        held.append((truth - truth.mean()).loc[found.index].between(found["score_low"], found["score_high"]).mean())
    assert 0.91 <= np.mean(held) <= 0.99


def test_many_options_get_nearly_the_dense_answer(monkeypatch):
    table = simulate(options=60, prompts=40)[1]
    dense = leaderboard(table)
    monkeypatch.setattr(fitting, "MOST_DENSE", 10)
    sparse = leaderboard(table).loc[dense.index]
    np.testing.assert_allclose(sparse["score"], dense["score"], atol=1e-3)
    np.testing.assert_allclose(sparse["score_high"] - sparse["score"], dense["score_high"] - dense["score"], rtol=0.05)


def test_rank_ranges_hold_the_true_ranks():
    runs = [simulate(seed, options=30) for seed in range(6)]
    found = pd.concat([leaderboard(table).assign(true=truth.rank(ascending=False)) for truth, table in runs])
    assert found["true"].between(found["rank_low"], found["rank_high"]).mean() >= 0.95
    assert found["rank"].between(found["rank_low"], found["rank_high"]).all()
    assert (found["rank_high"] - found["rank_low"]).median() < 12


@pytest.mark.parametrize("bias", [0.35, 0.5, 0.7])
def test_a_planted_position_bias_is_recovered(bias):
    found = rank(dataset(simulate(votes=6000, bias=bias, ties=0.5)[1])).position_bias
    assert found.value == pytest.approx(bias, abs=0.03)


def test_an_option_that_always_stands_left_keeps_its_lead():
    ranking = rank(dataset(rows(*["old new left"] * 70, *["old new right"] * 30)))
    assert ranking.position_bias.value is None
    assert ranking.to_frame()["score"].tolist() == pytest.approx(np.log(7 / 3) * np.array([0.5, -0.5]), abs=0.01)
    assert findings.headline(ranking) == '"old" is first, by more than chance.'


def test_an_unbeaten_option_is_finite_and_first():
    found = leaderboard(rows(*["a b left", "b c left", "a c left", "c b left", "b c left"] * 10))
    assert found.index.tolist() == ["a", "b", "c"]
    assert np.isfinite(found[["score", "score_low", "score_high"]]).all(axis=None)


def test_unconnected_options_are_ranked_apart():
    found = leaderboard(rows("a b left", "b c left", "a c left", "x y right"))
    assert found["group"].tolist() == [1, 1, 1, 2, 2]
    assert found["rank"].to_dict() == {"a": 1, "b": 2, "c": 3, "y": 1, "x": 2}
    np.testing.assert_allclose(found.groupby("group")["score"].mean(), 0, atol=1e-9)


def test_an_excluded_assessors_pairs_connect_nothing():
    data = dataset(rows("a b left", "c d left", "b c left", "d e left").assign(assessor=list("ppqq")))
    found = rank(data.without(["q"]))
    assert [row["group"] for row in found.to_json()["options"]] == [1, 1, 2, 2, None]


def test_features_that_say_nothing_score_nothing():
    truth, table = simulate(votes=300)
    options = pd.DataFrame({"option": [*truth.index, "new"], "note": [f"word{n}" for n in range(13)]})
    assert np.isnan(leaderboard(table, options)["score"]["new"])


def test_features_score_an_option_that_nobody_compared():
    truth, table = simulate(options=40, votes=6000)
    unseen = truth.index[:8]
    table = table[~table["left"].isin(unseen) & ~table["right"].isin(unseen)]
    noise = np.random.default_rng(1).normal(size=(2, 40))
    useful, useless = (
        leaderboard(table, pd.DataFrame({"option": truth.index, "size": size})).loc[unseen]
        for size in (truth.to_numpy() + 0.1 * noise[0], noise[1])
    )
    assert (useful["score"] - truth[unseen]).abs().max() < 0.4
    assert truth[unseen].between(useless["score_low"], useless["score_high"]).sum() >= 7
    assert (useful["comparisons"] == 0).all()


def test_careless_assessors_are_flagged_and_do_not_move_the_scores():
    truth, table = simulate(votes=5000, guessers=2)
    who, winner = table["assessor"], table["winner"]
    table["winner"] = winner.mask(who == 2, "left").mask(who == 3, winner.map({"left": "right", "right": "left"}))
    ranking = rank(dataset(table))
    assert ranking.assessors.query("flag != ''").set_index("assessor")["flag"].to_dict() == {
        "0": "votes at random",
        "1": "votes at random",
        "2": "always picks the left",
        "3": "votes against the others",
    }
    assert (ranking.to_frame().set_index("option")["score"] - truth).abs().max() < 0.25


@pytest.mark.parametrize("minority", [3, 4, 5])
def test_a_camp_of_another_taste_is_not_discounted(minority):
    table = simulate(options=2, votes=1000, assessors=10)[1]
    favourite = np.where((table["assessor"] < minority) ^ (table.index % 10 == 0), "option 0", "option 1")
    found = leaderboard(table.assign(winner=favourite))
    share = (favourite == "option 1").mean()
    assert 2 * found["score"]["option 1"] == pytest.approx(np.log(share / (1 - share)), abs=0.05)
    assert found["rank_low"].tolist() == [1, 1]


def test_a_judge_that_always_picks_the_left_is_said_to():
    table = simulate(assessors=3)[1]
    table["winner"] = table["winner"].mask(table["assessor"] == 0, "left")
    assert rank(replace(dataset(table), judges=frozenset({"0"}))).judges["0"].position_bias.value > 0.99


def test_cycles_are_told_from_chance():
    game = ["rock paper right", "paper scissors right", "scissors rock right", "paper rock left", "rock paper left"]
    circular = rank(dataset(rows(*game * 30))).cycles
    assert (circular.observed, circular.beyond_chance) == (1, True)
    chance = rank(dataset(simulate(options=20, prompts=10, suit=0.7)[1])).cycles
    assert not chance.beyond_chance
    assert chance.observed == pytest.approx(chance.expected, rel=0.5)


def test_the_longer_text_is_followed_to_either_side():
    table = rows(*["a b left", "b a right", "b a right", "a b right"] * 50)
    texts = {"a": "a long answer", "b": "short"}
    found = rank(dataset(table.assign(response_a=table["left"].map(texts), response_b=table["right"].map(texts))))
    assert found.length_bias.value == pytest.approx(0.75, abs=0.005)


def test_judges_are_ranked_apart_from_the_people():
    table = simulate(assessors=4, guessers=1)[1]
    ranking = rank(replace(dataset(table), judges=frozenset({"0", "1"})))
    pd.testing.assert_frame_equal(ranking.to_frame(), rank(dataset(table[table["assessor"] > 1])).to_frame())
    judges = json.loads(json.dumps(ranking.to_json(), allow_nan=False))["judges"]
    assert abs(judges["0"]["kendall_tau"]) < 0.5 < 0.7 < judges["1"]["kendall_tau"]


def test_the_order_of_the_rows_changes_nothing():
    table = simulate(guessers=3, prompts=8, ties=0.5)[1]
    pd.testing.assert_frame_equal(leaderboard(table), leaderboard(table.sample(frac=1, random_state=0)))


@pytest.mark.parametrize("votes", [["a b tie"], ["a b left"], ["a b tie", "b a tie", "c d tie"]])
def test_the_least_data_gives_a_whole_answer(votes):
    ranking = rank(dataset(rows(*votes)))
    assert json.loads(json.dumps(ranking.to_json(), allow_nan=False))["comparisons"] == len(votes)
    assert findings.headline(ranking).startswith("Any of 2 options")


def test_other_data_is_refused():
    with pytest.raises(InputError, match="holds no comparisons"):
        rank(replace(dataset(rows("a b left")), comparisons=None))


def test_readability_follows_the_reading_levels(shared):
    votes, gold = (pd.read_csv(shared / f"data/pairs/readability/{name}.csv", dtype=str) for name in ("votes", "gold"))
    assert leaderboard(votes)["score"].corr(gold.set_index("option")["score"].astype(float), "kendall") >= 0.33
