from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.support.paths import SAMPLE_DATA
from tests.analysis.allocation.crowds import Crowd, with_item

MIXED = [0.95, 0.9, 0.9, 0.85, 0.8, 0.8, 0.75, 0.7, 0.7, 0.5]


def suggestions(advice):
    return advice.table.set_index("item")["suggested_assessors"].str.findall(r"[^ |]+").explode().dropna()


def codes(advice):
    return {note.code for note in advice.notes}


def test_rounds_beat_the_same_votes_spread_evenly_and_the_forecast_is_near():
    crowd, held = Crowd(1200, MIXED), np.full(1200, 2)
    start = ml.read(crowd.votes(held))
    for _ in range(4):
        advice = ml.next_votes(ml.read(crowd.votes(held)), 300, max_votes=10)
        held = held + advice.votes.reindex(crowd.ids, fill_value=0).to_numpy()
    before, bought, even = (crowd.accuracy(ml.fit(ml.read(crowd.votes(each)))) for each in (2, held, 3))
    assert held.sum() == 3600
    assert bought > even + 0.01
    forecast = ml.next_votes(start, 300, max_votes=10).forecast
    assert np.interp(1200, forecast.votes, forecast.in_rounds) - forecast.now == pytest.approx(
        bought - before, abs=0.04
    )
    assert (forecast.in_rounds >= forecast.at_once - 0.002).all()
    assert (forecast.at_once >= forecast.evenly - 0.002).all()


@pytest.mark.parametrize("accuracy", [0.7, 0.8, 0.9])
@pytest.mark.parametrize("usual", [3, 20])
def test_an_even_split_of_twenty_is_worth_less_than_thin_items(accuracy, usual):
    votes = with_item(Crowd(150, [accuracy] * 24).votes(usual), "split", ["yes", "no"] * 10)
    votes = with_item(with_item(votes, "pair", ["yes", "no"]), "lone", ["yes"])
    gain = ml.next_votes(ml.read(votes), 1000).table.set_index("item")["expected_gain"]
    assert gain.get("split", 0) < min(gain["lone"], gain["pair"]) / 2


def test_the_reliable_are_suggested_and_never_one_who_voted_or_a_judge():
    votes = Crowd(400, MIXED).votes(4)
    asked = suggestions(ml.next_votes(replace(ml.read(votes), judges=frozenset({"a1"})), 100))
    assert len(asked) >= 95
    assert not set(asked.items()) & set(zip(votes["item"], votes["assessor"], strict=True))
    assert len(set(asked.items())) == len(asked)
    assert not {"a1", "a9"} & set(asked)
    assert asked.value_counts().max() <= 25
    assert asked.isin(["a0", "a2", "a3"]).mean() > 0.5


def test_where_everyone_has_voted_a_new_assessor_is_asked_for():
    advice = ml.next_votes(ml.read(Crowd(80, [0.8] * 3).votes(3)), 10)
    assert advice.votes.sum() == 10
    assert suggestions(advice).empty
    assert "new-assessors" in codes(advice)


@pytest.mark.parametrize(("held", "learns"), [(1, True), (3, False)])
def test_unvoted_items_compete_and_little_overlap_earns_checks_on_everyone(held, learns):
    votes = Crowd(500, [0.8] * 5).votes(held)
    items = pd.DataFrame({"item": [f"i{at}" for at in range(1000)], "file": "a.png"})
    advice = ml.next_votes(ml.read(votes, items=items), 100)
    checked = votes[votes["item"].isin(advice.votes.index)]
    assert advice.votes.drop(checked["item"]).sum() >= 50
    assert checked["assessor"].nunique() == 5 * learns
    assert ("learning" in codes(advice)) == learns


def test_the_order_of_the_rows_changes_nothing():
    votes = Crowd(200, MIXED).votes(1)
    one, other = (ml.next_votes(ml.read(each), 30).table for each in (votes, votes.sample(frac=1, random_state=1)))
    pd.testing.assert_frame_equal(one, other)


def test_gold_only_checks_the_forecast():
    crowd = Crowd(200, MIXED)
    wrong = pd.DataFrame({"item": crowd.ids, "label": np.where(crowd.truth, "no", "yes")})
    plain, golden = (ml.next_votes(ml.read(crowd.votes(2), gold=gold), 30) for gold in (None, wrong))
    pd.testing.assert_frame_equal(plain.table, golden.table)
    assert "forecast-off" in codes(golden)


def test_settled_labels_are_done():
    advice = ml.next_votes(ml.read(Crowd(100, [1.0] * 8).votes(8)), 50)
    assert advice.is_done
    assert "done" in advice.outlook


@pytest.mark.filterwarnings("ignore:.*every vote is for")
def test_one_class_or_no_room_leaves_the_budget():
    votes = Crowd(30, MIXED).votes(2)
    for advice in (
        ml.next_votes(ml.read(votes.assign(label="yes"), layout="long"), 5),
        ml.next_votes(ml.read(votes), 5, 2),
    ):
        assert advice.table.empty
        assert "budget-left" in codes(advice)


def test_counts_have_nobody_to_suggest():
    counts = pd.DataFrame({"item": list("abcd"), "cat": [5, 1, 0, 4], "dog": [0, 1, 5, 1]})
    advice = ml.next_votes(ml.read(counts, layout="counts"), 1)
    assert advice.votes.to_dict() == {"b": 1}
    assert "suggested_assessors" not in advice.table


def test_a_vote_serves_every_question_that_applies():
    votes = Crowd(60, [1.0] * 4).votes(2).rename(columns={"label": "spam"})
    votes["tone"] = np.where(votes["spam"] == "yes", "rude", "calm")
    votes.loc[0, "spam"], votes.loc[2, "tone"] = {"yes": "no", "no": "yes"}[votes["spam"][1]], "odd"
    votes.loc[votes.index >= 100, "tone"] = None
    questions = ml.read_questions(votes, question=["spam", "tone"])
    assert set(ml.next_votes(questions, 2).votes.index) == {"i0", "i1"}


@pytest.mark.parametrize(
    "bad", [{"budget": -1}, {"budget": 2.5}, {"budget": 10**9}, {"max_votes": 0}, {"method": "em"}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(ml.InputError):
        ml.next_votes(ml.read(Crowd(10, MIXED).votes(2)), **{"budget": 5} | bad)


def test_lone_votes_are_never_done():
    votes = Crowd(300, [1.0] * 3).votes(1).assign(label=["yes"] + ["no"] * 299)
    assert not ml.next_votes(ml.read(votes), 20).is_done


def test_nobody_is_suggested_where_the_assessors_fall_into_sides():
    advice = ml.next_votes(ml.read(SAMPLE_DATA / "camps" / "votes.csv"), 40)
    assert {"perspectives", "nobody-suggested"} <= codes(advice) and "new-assessors" not in codes(advice)
    assert len(advice.table) and suggestions(advice).empty


def test_a_class_that_only_the_gold_names_changes_no_advice():
    votes, gold = Crowd(200, MIXED).votes(2), pd.DataFrame({"item": ["i0"], "label": ["a rarity"]})
    plain, golden = (ml.next_votes(ml.read(votes, gold=each, accept="all"), 60) for each in (None, gold))
    pd.testing.assert_frame_equal(plain.table, golden.table)
    assert golden.expected_accuracy == pytest.approx(plain.expected_accuracy)
