import json
import random

import numpy as np
import pandas as pd
import pytest

from mlabel_core.work.store import Store, new_key
from mlabel_core.work.voting import poll
from mlabel_core.work.voting.poll import Poll, with_rules
from mlabel_core.work.voting.starting import exercise_project, items_project
from mlabel_core.work.work import Work
from tests.work.helpers import SHEET, project_of
from tests.work.voting.phones import Phone, work_on


def texts(n, **rules):
    return work_on(items_project([], "\n".join(f"text number {at}" for at in range(n)), "yes, no"), **rules)


def rule(work, **changes):
    work.edit(lambda project: with_rules(project, **changes))


def test_voters_at_once_give_every_item_its_number_of_votes_and_overlap_early():
    work, dice = texts(30, per_item=3), random.Random(0)
    phones = [Phone(work, f"voter {number}") for number in range(7)]
    for turn in range(400):
        if (phone := dice.choice(phones)).send()["hand"]:
            phone.vote("yes")
        if turn == 45:
            assert (work.project.data.votes_per_item == 1).sum() <= 7
    assert work.project.data.votes_per_item.tolist() == [3] * 30


def test_items_that_an_absent_voter_holds_go_to_another(monkeypatch):
    work = texts(3, per_item=1)
    gone, staying = Phone(work, "gone"), Phone(work, "staying")
    assert staying.hand == []
    monkeypatch.setattr(poll, "HOLD_SECONDS", 0)
    assert staying.send()["hand"] == gone.hand


def test_a_repeated_tap_counts_once_and_never_undoes_a_later_one():
    phone = Phone(work := texts(5), "Ann")
    first = phone.vote("yes")
    phone.vote("no", first["item"])
    assert phone.send(taps=[first, first])["heard"] == [first["id"]] * 2
    assert work.project.data.counts.sum(axis=0).tolist() == [1, 0]


def test_a_skipped_item_has_no_vote_and_goes_to_another_voter():
    ann = Phone(work := texts(1, per_item=1), "Ann")
    item = ann.vote("")["item"]
    assert (ann.hand, len(work.project.data.votes), Phone(work, "Bo").hand) == ([], 0, [item])


def test_a_restart_keeps_the_voter_their_place_and_a_tap_from_before_it():
    phone = Phone(work := work_on(exercise_project("digits"), Store()), "Ann")
    phone.vote("3")
    waiting, ahead = phone.tap("8"), phone.hand[1:]
    phone.work = Work.open(Store(), work.key)
    reply = phone.send(taps=[waiting])
    assert (reply["name"], reply["done"], reply["hand"][:2]) == ("Ann", 2, ahead)
    assert phone.cards[reply["hand"][2]]["picture"]["source"].startswith("data:image/png")
    assert Work.open(Store(), work.key).project.data.counts.sum(axis=0).tolist() == [1, 1, 0]


def test_a_voter_is_told_nothing_but_the_items_text():
    items = pd.DataFrame({"item": [f"secret-id-{n}" for n in range(12)]})
    items["text"] = [f"an open text about number {n}" for n in range(12)]
    items["gold"], items["predicted"], items["y"] = ["cat", "dog", "secret-class"] * 4, "secret-guess", ["k1", "k2"] * 6
    items["model_explanation"] = [f"a secret reason number {n}" for n in range(12)]
    votes = "item,assessor,label\n" + "".join(f"secret-id-{n},secret-name,{('cat', 'dog')[n % 2]}\n" for n in range(12))
    work = work_on(project_of(votes, items.to_csv(index=False), accept=("all",)), Store(), stage="open")
    work.set_link("review", new_key())
    Phone(work, "secret-voter").vote("dog")
    phone = Phone(work, "Ann")
    while phone.hand:
        phone.vote("cat")
    rule(work, stage="revealed")
    phone.send()
    told = json.dumps(phone.replies)
    assert [cell for card in phone.cards.values() for cell, _ in card["cells"]] == ["text"] * 12
    assert not [hidden for hidden in ("secret", work.key, work.links["review"], 'dog": ') if hidden in told]
    assert phone.reply["result"] is None


def test_what_a_voter_is_told_does_not_depend_on_the_gold_or_on_others_choices():
    project, told = exercise_project("messages"), []
    for choice in ("spam", "real mail"):
        project.reading.first.gold[:] = choice == "spam"
        Phone(work := work_on(project), "Bo").vote(choice)
        phone = Phone(work, "Ann")
        rule(work, stage="closed")
        phone.send()
        told.append(phone.replies)
    assert told[0] == told[1]


def test_several_questions_and_a_scale_in_its_order():
    project = project_of(SHEET, None).on("tone").choosing(level="ordinal", order=("good", "bad"))
    phone = Phone(work := work_on(project), "Dee")
    assert dict(phone.reply["questions"])["tone"] == ["good", "bad"]
    before = {name: len(data.votes) for name, data in work.project.datasets.items()}
    phone.send(taps=[phone.tap(classes[0], question=at) for at, (_, classes) in enumerate(phone.reply["questions"])])
    assert {name: len(data.votes) - 1 for name, data in work.project.datasets.items()} == before


def test_dealing_by_gain_starts_with_the_items_on_which_assessors_split():
    rows = [(item, who, "ab"[(item + (item < 4 and who > 1)) % 2]) for item in range(60) for who in range(4)]
    votes = "item,assessor,label\n" + "".join(f"i{item},rater_{who},{label}\n" for item, who, label in rows)
    work = work_on(project_of(votes, None), by_gain=True)
    Poll(work).follow_advice()
    assert {card["cells"][0][1] for card in Phone(work, "Ann").cards.values()} < {"i0", "i1", "i2", "i3"}


def test_a_closed_vote_takes_nothing_and_a_removed_voter_counts_for_nothing():
    ann, bo = (Phone(work, name) for work in [texts(5)] for name in ("Ann", "Bo"))
    work = ann.work
    ann.vote("yes"), bo.vote("no")
    Poll(work).remove(next(iter(Poll(work).ballots.names)))
    ann.vote("yes")
    assert "removed" in ann.reply["refusal"]
    rule(work, stage="closed")
    bo.vote("no")
    assert (list(work.project.data.assessors), len(work.project.data.votes), Poll(work).dealer.votes.sum()) == (
        ["Bo"],
        1,
        1,
    )
    assert (bo.hand, Phone(work, "Cy").reply["problem"]) == ([], "This vote is closed.")


@pytest.mark.parametrize(
    ("name", "problem"),
    [(" \u200b", "1 to 30"), ("x" * 31, "1 to 30"), ("ＡＮＮ", "taken"), ("dee  ", "taken"), ("Eve", "full")],
)
def test_a_nickname_is_refused_with_its_reason(name, problem, monkeypatch):
    monkeypatch.setattr(poll, "MOST_VOTERS", 1)
    Phone(work := work_on(project_of()), "Dee")
    assert problem in Phone(work, name).reply["problem"]
    assert len(work.project.ballots) == 1


def test_taps_beyond_the_rate_wait_and_are_not_lost(monkeypatch):
    monkeypatch.setattr(poll.time, "monotonic", lambda: now)
    now = 1000.0
    phone = Phone(texts(1), "Ann")
    taps = [phone.tap("yes") for _ in range(70)]
    heard = [len(phone.send(taps=taps)["heard"]), len(phone.send(taps=taps[50:])["heard"])]
    now += 1
    assert [*heard, len(phone.send(taps=taps[50:])["heard"])] == [50, 0, 10]


def test_a_tap_that_answers_nothing_is_dropped_and_a_bad_message_is_refused():
    phone = Phone(work := texts(2), "Ann")
    phone.send(taps=[phone.tap("maybe"), phone.tap("yes", "1"), phone.tap("yes") | {"question": "other"}])
    assert len(work.project.ballots) == 1
    bad = [b"", b"[]", b"\xff", b'{"secret": "short"}', b'{"secret": "%s", "name": "\\ud800"}' % phone.secret.encode()]
    *refused, good = Poll(work).replies([*bad, json.dumps({"secret": phone.secret}).encode()])
    assert ["Reload" in reply["refusal"] for reply in refused] == [True] * len(bad)
    assert good["name"] == "Ann"


def test_an_exercise_gives_everyone_their_number_and_then_their_own_result():
    work = work_on(exercise_project("messages"))
    Poll(work).simulate(12)
    phone, data = Phone(work, "Ann"), work.project.reading.first
    truths = dict(zip(data.content["text"], data.classes[data.gold], strict=True))
    while phone.hand:
        phone.vote("spam")
    spam = sum(truths[card["cells"][0][1]] == "spam" for card in phone.cards.values())
    assert np.bincount(work.project.data.votes.assessor).tolist() == [16] * 13
    assert list(work.project.data.assessors).count("Simulated 12") == 1
    assert phone.reply["result"] is None
    rule(work, stage="revealed")
    assert phone.send()["result"]["confusion"] == [[0, 16 - spam], [0, spam]]
