from dataclasses import replace

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import mlabel_core as ml
from mlabel_core.work.export import table_bytes
from mlabel_core.work.log import Entry
from mlabel_core.work.voting.ballots import Ballots, with_ballots

FILE = pd.DataFrame({"item": [*"abca"], "assessor": ["ann"] * 3 + ["bob"], "label": ["cat", "dog", "cat", "cat"]})
DATA = ml.read(FILE)
JOINING = [Entry("name", value=name.upper(), author=name) for name in "xyz"]


def rows(data):
    votes = data.votes
    return sorted(zip(data.items[votes.item], data.assessors[votes.assessor], data.classes[votes.choice], strict=True))


def cast(data, *entries):
    return with_ballots({"q": data}, [*JOINING, *entries], lambda _: {})["q"]


def vote(author, item, value):
    return Entry("vote", item, value, question="q", author=author)


@given(st.lists(st.tuples(*map(st.sampled_from, ("xyz", "abc", ["cat", "dog", ""])))), st.sampled_from("xyw"))
def test_the_latest_vote_of_each_voter_who_is_left_counts(taps, removed):
    latest = {(item, author.upper()): value for author, item, value in taps if author != removed}
    expected = sorted([*rows(DATA), *((*pair, value) for pair, value in latest.items() if value)])
    joined = cast(DATA, *(vote(*tap) for tap in taps), Entry("remove", value=removed))
    assert rows(joined) == expected
    assert set(joined.assessors) == {name for _, name, _ in expected}


def test_downloaded_votes_that_come_back_as_a_file_count_once():
    taps = vote("x", "a", "dog"), vote("y", "b", "cat")
    again = ml.read(pd.concat([FILE, Ballots([*JOINING, *taps]).table()[list(FILE)]], ignore_index=True))
    assert rows(cast(again, *taps)) == rows(cast(DATA, *taps))


def test_a_vote_on_an_item_or_class_that_is_gone_is_left_out():
    assert cast(DATA, vote("x", "gone", "cat"), vote("x", "a", "fox")) is DATA


def test_cast_votes_join_the_last_round_and_add_to_counts():
    in_rounds = cast(replace(DATA, rounds={"1": DATA, "2": DATA}), vote("x", "a", "dog"))
    assert [(len(each.votes), len(each.assessors)) for each in in_rounds.rounds.values()] == [(4, 3), (5, 3)]
    counts = ml.read(pd.DataFrame({"item": [*"ab"], "cat": [2, 0], "dog": [1, 3]}), layout="counts")
    assert cast(counts, vote("x", "a", "dog")).counts.tolist() == [[2, 2], [0, 3]]


def test_a_nickname_is_no_formula_in_the_download():
    table = Ballots([Entry("name", value="=1+1", author="x"), vote("x", "a", "cat")]).table()
    assert b",=1+1" not in table_bytes(table, "csv")
