"""Shapes in which research projects publish their annotations, with made-up votes."""

import numpy as np
import pandas as pd
import pytest

from tests.reading.exports.made import by_question, csv
from tests.reading.files import notes, read, votes

CLASSES = np.array(["calm", "tense", "upset"])


def coded(items=24, people=("ann", "bob", "cy"), skill=0.75, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=items)
    given = {who: np.where(random.random(items) < skill, truth, random.integers(3, size=items)) for who in people}
    return pd.DataFrame({who: CLASSES[own] for who, own in given.items()})


@pytest.mark.parametrize("name", ["label_maj", "Mehrheit", "mayoría", "итог", "最终标签", "결론"])
def test_a_settled_answer_in_other_words(name):
    sheet = coded(10)
    data = read(csv(sheet.assign(**{name: sheet.mode(axis=1)[0]}).rename_axis("id").reset_index()))
    assert list(data.assessors) == ["ann", "bob", "cy"]


def test_tallies_of_the_votes_are_not_features():
    sheet = coded(people=("rater_1", "rater_2", "rater_3"))
    tallies = {"k_calm": (sheet == "calm").sum(axis=1), "part_tense": (sheet == "tense").mean(axis=1).round(2)}
    data = read(csv(sheet.assign(**tallies, width=np.linspace(1, 2, 24) ** 2)))
    assert (len(data.assessors), list(data.features)) == (3, ["width"])


def test_na_is_a_gap_where_r_left_it_unquoted():
    data = read('"id","rater_1","rater_2" / 1,"x",NA / 2,"y","y"')
    assert (votes(data), "NA" in notes(data)) == (["1 rater_1 x", "2 rater_1 y", "2 rater_2 y"], True)
    assert "NA" in read('"id","rater_1","rater_2" / 1,"x","NA" / 2,"y","y"').classes


def test_lists_of_assessors_under_a_longer_name():
    data = read(csv([{"id": "p", "annotations": [["x"], ["y"]], "n_raters": 2, "anon_raters": ["a7", "a9"]}]))
    assert votes(data) == ["p a7 x", "p a9 y"]


def test_the_last_items_of_a_sorted_table_are_not_totals():
    table = coded(12, "abcde").rename_axis("id").stack().rename_axis(["id", "rater"]).reset_index(name="label")
    assert len(read(csv(table.assign(page=table["id"] + 1))).votes) == 60


def test_a_table_of_results_raises_a_doubt():
    pairs = "rater1,rater2,kappa / ann,bob,0.61 / ann,cy,0.52 / bob,cy,0.7 / cy,dee,0.66 / bob,ann,0.4"
    assert "results" in [doubt.code for doubt in read(pairs).doubts]


def test_a_column_after_numbered_coders_that_never_dissents():
    sheet = coded(20, ("Juez 1", "Juez 2"), skill=0.6)
    settled = np.where(np.arange(20) % 2, sheet["Juez 1"], sheet["Juez 2"])
    data = read(csv(sheet.assign(Salida=settled).rename_axis("id").reset_index()))
    assert (list(data.assessors), [doubt.code for doubt in data.doubts]) == (["Juez 1", "Juez 2"], ["settled-answer"])


@pytest.mark.parametrize("people", ["xy", ["MB", "JK"]])
def test_no_variable_or_coder_is_lost_to_its_name(people):
    variables = ["fear", "joy", "trust"]
    parts = [coded(people=people, seed=seed).add_prefix(f"{name}.") for seed, name in enumerate(variables)]
    found = by_question(csv(pd.concat(parts, axis=1).rename_axis("id").reset_index()))
    assert {name: len(cast) for name, cast in found.items()} == dict.fromkeys(variables, 48)


def test_a_decision_and_a_spread_are_not_features():
    sheet = coded(people=("rater_1", "rater_2"), skill=0.6)
    decided = np.where(np.arange(24) % 2, sheet["rater_1"], sheet["rater_2"])
    assert list(read(csv(sheet.assign(Decision=decided, room=list("ab") * 12))).features) == ["room"]
    ratings = coded(people=("rater_1", "rater_2", "rater_3")).map(CLASSES.tolist().index)
    assert not read(csv(ratings.assign(s=ratings.std(axis=1).round(2)))).has_features


@pytest.mark.parametrize("again", ["", ".1"])
def test_numbered_variables_that_come_once_for_each_coder(again):
    variables = ["q1a", "q1b", "q2", "q3"]
    parts = [coded(people=(name, "again"), seed=seed) for seed, name in enumerate(variables)]
    sheet = pd.concat(parts, axis=1).set_axis([name + end for name in variables for end in ("", again)], axis=1)
    found = by_question(csv(sheet.rename_axis("study").reset_index()))
    assert {name: len(cast) for name, cast in found.items()} == dict.fromkeys(variables, 48)


def test_counts_with_no_header():
    data = read(" / ".join(f"{yes},{4 - yes}" for yes in [4, 0, 1, 4, 3, 0, 0, 2, 4, 1]))
    assert (data.assessors, data.counts.sum(axis=1).tolist()) == (None, [4] * 10)
