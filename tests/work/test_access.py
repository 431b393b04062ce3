"""Several people on one work: what each link allows, and that nobody's decision is lost."""

import gc
import weakref
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest

import mlabel_core as ml
from mlabel_core.work import work as work_module
from mlabel_core.work.log import Entry
from mlabel_core.work.record import pack, record_of
from mlabel_core.work.review.labels import coding_sheet, decisions_table, final_labels
from mlabel_core.work.store import NoSuchWork, Store
from mlabel_core.work.work import ROLES, Access, Forbidden, Work
from tests.work.helpers import SHEET, answer, label, project_of
from tests.work.voting.phones import Phone

# Each action, with the least role that may take it.
ACTIONS = {
    "see": ("look", lambda access: access.latest()),
    "decide": ("review", lambda access: access.decide(label("a", "cat"), access.work.project)),
    "note": ("review", lambda access: access.record(Entry("note", "a", "blurred"))),
    "exclude": ("edit", lambda access: access.edit(lambda project: project.with_assessors(excluded=frozenset({"cy"})))),
    "share": ("edit", lambda access: access.share("review")),
    "revoke": ("edit", lambda access: access.revoke("look")),
    "delete": ("owner", lambda access: access.delete()),
}


def owner_of(project=None, *, store=Store):
    owner = Access(Work(project or project_of(), store and store(), "ann's browser"), "ann's browser")
    owner.edit(lambda same: same, needs_saving=True)
    return owner


def visitor(owner, role, browser="bob's browser"):
    if role == "owner":
        return owner
    return Access.open(owner.key if role == "edit" else owner.share(role), owner.work.store, browser)


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("role", ROLES)
def test_each_link_allows_what_its_role_does_and_no_more(role, action):
    (least, act), owner = ACTIONS[action], owner_of()
    access = visitor(owner, role)
    before = Store().load(owner.key)
    if ROLES.index(role) >= ROLES.index(least):
        act(access)
    else:
        with pytest.raises(Forbidden):
            act(access)
        assert Store().load(owner.key) == before


@pytest.mark.parametrize("role", ["vote", "look", "review"])
def test_a_link_is_shown_no_other_key_and_the_work_file_holds_none(role):
    owner = owner_of()
    keys = {owner.key, *map(owner.share, ("vote", "look", "review"))}
    access = visitor(owner, role)
    assert len(keys) == 4 and (access.key, access.links) == (owner.links[role], {})
    with zipfile.ZipFile(BytesIO(pack(record_of(owner.latest())))) as file:
        assert not any(key.encode() in file.read("mlabel-work.json") for key in keys)


@pytest.mark.parametrize("store", [Store, None])
def test_a_revoked_link_ends_for_those_who_have_it_open_and_leaves_the_others(store):
    owner = owner_of(store=store)
    reviewer, onlooker = visitor(owner, "review"), visitor(owner, "look")
    owner.revoke("review")
    with pytest.raises(Forbidden, match="revoked"):
        reviewer.record(label("a", "cat"))
    assert owner.share("review") != reviewer.link and reviewer.role is None and onlooker.role == "look"
    with pytest.raises(NoSuchWork):
        Access.open(reviewer.link, owner.work.store, "bob's browser")


def test_links_and_the_maker_outlast_a_restart_and_end_with_the_work():
    owner = owner_of()
    key, link = owner.key, owner.share("review")
    del owner
    gc.collect()
    reviewer, again = Access.open(link, Store(), "ann's browser"), Access.open(key, Store(), "ann's browser")
    assert (reviewer.role, again.role) == ("review", "owner")
    again.delete()
    assert reviewer.role is None and link.encode() not in Store().path.read_bytes()


def test_a_link_revoked_by_another_process_ends_here_too():
    owner = owner_of()
    reviewer = visitor(owner, "review")
    Work.open(Store(), owner.key).set_link("review", None)
    with pytest.raises(Forbidden):
        reviewer.decide(label("a", "cat"), owner.work.project)


def test_without_a_store_a_link_does_not_keep_the_work_in_memory():
    owner = owner_of(store=None)
    link, data = owner.share("vote"), weakref.ref(owner.work.project.as_read)
    assert Access.open(link, None, "a phone").work is owner.work
    del owner
    gc.collect()
    assert data() is None
    with pytest.raises(NoSuchWork):
        Access.open(link, None, "a phone")


@pytest.mark.parametrize("step", [answer("a", "tone", "bad"), Entry("unusable", "a")])
def test_a_decision_replaces_a_colleagues_only_once_it_has_been_seen(step):
    ann = owner_of(project_of(SHEET, None))
    bob, shown = visitor(ann, "review"), ann.latest()
    assert ann.decide(answer("a", "tone", "good"), shown) is None
    assert bob.decide(answer("a", "topic", "sport"), shown) is None
    assert bob.decide(step, shown).value == "good" and bob.latest().logs["tone"].labels == {"a": "good"}
    assert bob.decide(step, bob.latest()) is None and bob.latest().logs["tone"].decisions["a"].id == step.id


def test_undo_takes_back_only_ones_own_steps():
    ann = owner_of()
    bob = visitor(ann, "review")
    ann.record(label("a", "cat"))
    bob.record(label("b", "dog"))
    log = ann.latest().log
    with pytest.raises(Forbidden, match="your own"):
        ann.record(log.last_step(bob.browser, audit=False).undoing())
    ann.record(log.last_step(ann.browser, audit=False).undoing())
    assert ann.latest().log.labels == {"b": "dog"}


def test_people_who_work_at_once_get_different_items_and_keep_every_decision():
    rows = "".join(f"i{n},ann,cat\ni{n},bob,dog\n" for n in range(40))
    owner = owner_of(project_of("item,assessor,label\n" + rows, None))

    def review(browser):
        access, met = visitor(owner, "review", browser), []
        for _ in range(10):
            with access.work.lock:
                shown = access.latest()
                item = access.unclaimed(item for item in shown.as_read.items if item not in shown.log.decisions)
            met.append(access.decide(label(item, "cat"), shown))
        return met

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(review, "wxyz")) == [[None] * 10] * 4
    assert len(Work.open(Store(), owner.key).project.log.labels) == 40


def test_an_idle_reviewer_and_an_onlooker_keep_no_item_from_the_others(monkeypatch):
    ann = owner_of()
    bob = visitor(ann, "review")
    assert [each.unclaimed("ab") for each in (visitor(ann, "look", "cy's"), ann, bob)] == ["a", "a", "b"]
    monkeypatch.setattr(work_module, "CLAIM_SECONDS", -1)
    assert bob.unclaimed("ab") == "a"


def test_a_name_is_asked_and_exported_only_once_a_second_browser_has_joined():
    ann = owner_of(project_of(SHEET, None))
    ann.record(answer("a", "tone", "good"))
    results = {name: ml.fit(data, "majority") for name, data in ann.latest().datasets.items()}
    assert not ann.needs_name and "decided_by" not in coding_sheet(ann.latest(), results)
    bob = visitor(ann, "review")
    bob.record(answer("a", "topic", "sport"), answer("b", "tone", "bad"))
    assert ann.needs_name and bob.needs_name
    bob.record(Entry("name", value="Bob"))
    project = Work.open(Store(), ann.key).project
    assert ann.needs_name and not bob.needs_name
    assert final_labels(project.on("tone"), results["tone"])["decided_by"].tolist() == ["reviewer 1", "Bob", "", ""]
    assert coding_sheet(project, results)["decided_by"].tolist() == ["Bob | reviewer 1", "Bob", "", ""]
    assert decisions_table(project)["decided by"].tolist() == ["Bob", "Bob", "reviewer 1"]


def test_a_ballot_that_is_sent_twice_counts_once_and_is_an_ordinary_vote_after_a_restart():
    owner = owner_of()
    phone = Phone(owner.work, "Dee")
    item = phone.hand[0]
    tap, before = phone.vote("cat"), owner.work.project.reading.first.counts
    phone.work = Work.open(Store(), owner.key)
    assert phone.send(taps=[tap])["heard"] == [tap["id"]]
    project = Work.open(Store(), owner.key).project
    assert len(project.ballots) == len(phone.work.project.ballots) == 2 and "Dee" in project.data.assessors
    added = project.data.counts - before
    assert added.sum() == added["abcdef".index(phone.cards[item]["cells"][0][1][-1]), 0] == 1


def test_another_extent_for_a_mark_that_a_colleague_has_decided_is_not_taken_unseen():
    ann = owner_of()
    bob, shown = visitor(ann, "review"), ann.latest()
    ann.decide(Entry("mark", "a", "cat", extent='[[4, 9], "cat", [4, 9]]'), shown)
    assert bob.decide(Entry("mark", "a", "dog", extent='[[12, 20], "dog", [12, 20]]'), shown) is None
    assert bob.decide(Entry("mark", "a", "cat", extent='[[4, 9], "cat", [0, 9]]'), shown).author == ann.browser
