import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import read_again, with_batch, with_reading_of
from mlabel_core.work.record import pack, record_of, unpack
from mlabel_core.work.store import NoSuchWork, Store, StoreError
from mlabel_core.work.work import Work
from tests.work.helpers import VOTES, label, project_of, trusted, upload


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data")


def saved(store, project=None):
    work = Work(project or project_of(), store)
    work.edit(lambda same: same, needs_saving=True)
    return work


def padded(megabytes):
    """A project whose files take up this much room. It is only ever stored, not read again."""
    project = project_of()
    return replace(project, uploads=(*project.uploads, Upload("padding", bytes(int(megabytes * 1e6)))))


@contextmanager
def full_disk():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_the_upload_its_reading_the_choices_and_the_decisions_come_back(store):
    work = saved(store, project_of(rename={"fox": "vixen"}))
    work.edit(
        lambda project: project.with_assessors(
            excluded=frozenset({"cy"}), groups={"ann": "staff"}, judges=frozenset({"bob"})
        )
    )
    work.edit(lambda project: project.choosing(settings={"C": 2.5}))
    work.record(label("d", "vixen"), Entry("refit"), label("c", "cat", audit=True), Entry("note", "c", "né\n'\"\0"))
    again = Work.open(store, work.key).project
    assert record_of(again) == record_of(work.project)
    assert list(again.data.assessors) == ["ann", "bob"] and again.data.groups == {"ann": "staff"}
    assert again.data.judges == {"bob"}
    assert trusted(again.data) == {"d": "vixen"} and again.log.notes == {"c": "né\n'\"\0"}


def test_nothing_is_stored_before_an_upload_or_a_decision(store):
    work = Work(project_of(), store)
    work.edit(lambda project: project.choosing(settings={"method": "em"}))
    work.record(Entry("skip", "a"))
    assert work.key is None and store.listing() == [] and not store.path.parent.exists()
    work.record(label("b", "cat"))
    again = Work.open(store, work.key).project
    assert (again.chosen.settings, again.log.skipped, again.log.labels) == ({"method": "em"}, ["a"], {"b": "cat"})


def test_keys_are_long_and_only_a_whole_one_opens_the_work(store):
    key = saved(store).key
    assert len(bytes.fromhex(key)) == 16 and saved(store).key != key
    for wrong in (key[:-1], "%", "", "' OR 1=1 --"):
        with pytest.raises(NoSuchWork):
            Work.open(store, wrong)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_other_accounts_cannot_read_the_store(store):
    saved(store)
    assert store.path.stat().st_mode & 0o077 == 0


def test_two_stale_tabs_lose_nothing_of_each_others(store):
    first = saved(store)
    second, reading = Work.open(store, first.key), first.project.as_read
    first.record(label("a", "cat"))
    second.record(label("b", "dog"))
    first.edit(lambda project: project.with_assessors(excluded=frozenset({"cy"})))
    second.edit(lambda project: project.choosing(settings={"method": "em"}))
    for project in (first.latest(), second.latest()):
        assert project.log.labels == {"a": "cat", "b": "dog"}
        assert (project.assessors.excluded, project.chosen.settings) == ({"cy"}, {"method": "em"})
    assert first.project.as_read is reading


def test_a_batch_added_in_one_tab_reaches_the_other(store):
    first = saved(store)
    second = Work.open(store, first.key)
    first.edit(lambda project: with_batch(project, [upload("item,assessor,label\ng,ann,cat\n", "more.csv")]))
    second.record(label("a", "cat"))
    assert "g" in second.latest().data.items and first.latest().log.labels == {"a": "cat"}


def test_files_that_are_swapped_or_removed_stay_so(store):
    first = saved(store)
    second = Work.open(store, first.key)
    corrected = read_again(first.project, [upload(VOTES.replace("fox", "owl"))], first.project.options)
    first.record(label("a", "cat"))
    first.edit(lambda project: with_reading_of(project, corrected))
    for project in (second.latest(), Work.open(store, first.key).project):
        assert list(project.data.classes) == ["cat", "dog", "owl"] and len(project.uploads) == 1
        assert project.log.labels == {"a": "cat"}


def test_tabs_that_write_at_once_lose_no_decision(store):
    key = saved(store).key

    def decide(tab):
        work = Work.open(store, key)
        for number in range(15):
            work.latest()
            work.record(label(f"{tab}-{number}", "cat"))
        return work.problem

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(decide, range(4))) == [None] * 4
    assert len(Work.open(store, key).project.log.labels) == 60


def test_deleting_wipes_that_work_alone_and_another_tab_does_not_bring_it_back(store):
    kept, doomed = saved(store), saved(store, project_of(items="item,text\na,a very private remark\n"))
    other_tab = Work.open(store, doomed.key)
    doomed.delete()
    other_tab.record(label("a", "cat"))
    other_tab.record(label("b", "cat"))
    assert [work.key for work in store.listing()] == [kept.key]
    assert b"very private" not in store.path.read_bytes()
    assert other_tab.key is None and "deleted" in other_tab.problem
    other_tab.save()
    assert Work.open(store, other_tab.key).project.log.labels == {"a": "cat", "b": "cat"}


def test_a_full_disk_gives_a_warning_the_download_works_and_saving_catches_up(store):
    work = saved(store)
    with full_disk():
        work.record(label("a", "cat"))
        download = pack(record_of(work.latest()))
    assert not work.is_saved and "disk" in work.problem
    assert [entry.item for entry in unpack(Upload("work.mlabel", download)).entries] == ["a"]
    work.record(label("b", "dog"))
    assert work.is_saved and Work.open(store, work.key).project.log.labels == {"a": "cat", "b": "dog"}


def test_a_folder_that_cannot_be_made_gives_a_warning(tmp_path):
    (tmp_path / "file").touch()
    work = saved(Store(tmp_path / "file" / "data"))
    work.record(label("a", "cat"))
    assert work.key is None and "data folder" in work.problem and work.project.log.labels == {"a": "cat"}


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs modes that bind this account")
def test_a_read_only_folder_still_opens_its_work_and_warns_on_a_decision(store):
    key = saved(store).key
    store.path.chmod(0o400)
    store.path.parent.chmod(0o500)
    work = Work.open(store, key)
    work.record(label("a", "cat"))
    store.path.parent.chmod(0o700)
    assert "readonly" in work.problem and work.latest().log.labels == {"a": "cat"}


def test_reaching_the_limit_deletes_nothing_and_leaves_room_for_decisions(store, monkeypatch):
    monkeypatch.setenv("MLABEL_STORE_MB", "1")
    first, large = saved(store), saved(store, padded(0.8))
    refused = saved(store, padded(0.2))
    assert refused.key is None and "limit of 1 MB" in refused.problem
    assert {work.key for work in store.listing()} == {first.key, large.key}
    first.record(label("a", "cat"))
    assert first.is_saved and store.path.stat().st_size <= 1e6
    large.delete()
    refused.save()
    assert refused.is_saved


def test_a_newer_or_damaged_store_is_refused_and_left_as_it_is(store):
    key = saved(store).key
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 4")
    for content, cause in ((store.path.read_bytes(), "newer version"), (b"junk" * 2000, "not a database")):
        store.path.write_bytes(content)
        with pytest.raises(StoreError, match=cause):
            Work.open(store, key)
        assert cause in saved(store).problem and store.path.read_bytes() == content


@pytest.mark.parametrize(("choice", "value"), [("name", '?cut"'), ("options", "[1"), ("excluded", "7"), ("seed", None)])
def test_damaged_work_is_named_and_holds_up_no_other(store, choice, value):
    damaged, sound = (store.create(record_of(project_of())) for _ in range(2))
    with closing(sqlite3.connect(store.path, isolation_level=None)) as database:
        database.execute("UPDATE choice SET value = ? WHERE key = ? AND name = ?", (value, damaged, choice))
    assert len(store.listing()) == 2
    with pytest.raises(InputError, match="damaged"):
        Work.open(store, damaged)
    store.delete(damaged)
    assert store.load(sound)[0].uploads == project_of().uploads


def test_a_file_past_sqlites_limit_for_a_value_is_kept_in_parts(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def limited(*arguments, **options):
        database = connect(*arguments, **options)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 50_000)
        return database

    monkeypatch.setattr("sqlite3.connect", limited)
    monkeypatch.setattr("mlabel_core.work.store.PART_BYTES", 20_000)
    record = record_of(project_of())
    uploads = (Upload("large.zip", bytes(range(251)) * 400), Upload("empty.csv", b""), *record.uploads)
    store = Store(tmp_path)
    assert store.load(store.create(replace(record, uploads=uploads)))[0].uploads == uploads
