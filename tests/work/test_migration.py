"""Work that was stored earlier opens whole, whatever the reader has learned since."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

import mlabel_core as ml
from mlabel_core.work import migration, store
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import read_again
from mlabel_core.work.record import VERSION, pack, record_of
from mlabel_core.work.review.labels import listed_decisions
from mlabel_core.work.work import Work
from tests.ui.test_review import click, review, text
from tests.work.helpers import trusted
from tests.work.test_workfile import FIXTURES, from_first_store, opened


def first_format(name):
    """Returns the work, and the same once it has been saved in the present format."""
    project = opened((FIXTURES / f"format-1-{name}.mlabel").read_bytes())
    return project, opened(pack(record_of(project)))


def noted(project):
    return " ".join(note.message for note in project.as_read.notes if note.code == migration.EARLIER_VERSION)


def version_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_old_work_keeps_its_question_with_its_scale_method_and_decisions():
    for project in first_format("question"):
        widened = read_again(project, project.uploads, replace(project.options, question=None))
        assert list(project.datasets) == ["urgency"] and not project.doubts
        assert widened.on("topic").log.labels == {} and widened.on("topic").chosen.level == "nominal"
        for each in (project, widened.on("urgency")):
            assert each.log.labels == {"s0": "high", "s4": "mid"} and each.chosen.settings == {"method": "majority"}
            assert each.ordering.scale == ("ordinal", ["low", "mid", "high"])


def test_a_corrected_misreading_is_said_until_the_user_has_the_files_read_again():
    for project in first_format("consensus"):
        assert len(project.data.assessors) == 2 and project.log.labels == {"s0": "high"}
        assert "2 assessors" in noted(project) and not project.doubts
    assert not noted(read_again(project, project.uploads, project.options))


def test_questions_that_were_read_as_one_lose_no_decision():
    for project in first_format("pooled"):
        assert list(project.datasets) == ["tone", "topic"]
        # Only the topic has a class 4. Both have a class 2, so the user must say.
        assert set(listed_decisions(project)) == {("s6", "topic"), ("s0", "")}
    app = click(review(project, question="tone"), "Count them as answers")
    assert app.session_state["project"].log.labels["s0"] == "2"
    with pytest.warns(UserWarning, match="earlier version|left out"):
        assert trusted(ml.read(FIXTURES / "format-1-pooled.mlabel")) == {"s6": "4"}


def test_a_question_and_items_that_are_now_named_otherwise_keep_their_decisions():
    for project in first_format("renamed"):
        assert (project.question, project.log.labels) == ("urgency", {"Photo 1": "high"})


def test_a_decision_on_a_numbered_row_stays_there_when_a_row_above_is_now_left_out():
    for project in first_format("rows"):
        (item,) = (project.decisions.classes >= 0).nonzero()[0]
        assert (item, len(project.data.items)) == (0, 18) and "18 items" in noted(project)


def test_files_that_would_now_be_refused_open_as_they_did():
    for project in first_format("formulas"):
        assert (len(project.data.votes), project.log.labels) == (45, {"s0": "high"})


def test_the_pages_say_that_old_work_has_no_record_of_its_reading():
    shutil.copy(FIXTURES / "format-1.sqlite3", store.Store().path)
    assert "earlier version of mlabel" in text(review(work=store.Store().listing()[0].key))


def test_old_work_is_migrated_once(tmp_path, monkeypatch):
    work = from_first_store(tmp_path)
    assert version_of(work.store.path) == VERSION
    monkeypatch.delattr(migration, "read_files")
    again = Work.open(work.store, work.key).project
    assert record_of(again) == record_of(work.project) and again.log.labels == {"c": "vixen", "f": "dog"}


def test_work_whose_migration_cannot_be_stored_opens_and_stays_as_it_was(tmp_path, monkeypatch):
    def failing(*_):
        raise sqlite3.OperationalError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "_add", failing)
        work = from_first_store(tmp_path)
        work.record(Entry("label", "a", "dog"))
    assert work.problem and work.project.log.labels["a"] == "dog"
    assert Work.open(work.store, work.key).project.log.labels == {"c": "vixen", "f": "dog"}


def test_a_reader_that_departs_from_the_second_formats_record_is_noticed(monkeypatch):
    read_files = migration.read_files

    def without_sport(uploads, options, **others):
        return read_files(uploads, replace(options, no_vote=("sport",)), **others)

    monkeypatch.setattr(migration, "read_files", without_sport)
    project = opened((FIXTURES / "format-2.mlabel").read_bytes())
    assert "read its files in another way" in noted(project) and project.on("urgency").log.labels == {"s0": "high"}


@pytest.mark.parametrize("kind", ["file", "store"])
def test_the_second_format_opens(kind):
    saved = store.Store()
    shutil.copy(FIXTURES / "format-2.sqlite3", saved.path)
    content = (FIXTURES / "format-2.mlabel").read_bytes()
    project = opened(content) if kind == "file" else Work.open(saved, saved.listing()[0].key).project
    topic, urgency = project.by_question.values()
    assert (project.name, project.seed, noted(project), project.assessors.judges) == ("Stories", 7, "", {"bob"})
    assert (list(topic.data.classes), list(topic.data.assessors)) == (["culture", "sport"], ["ann", "bob"])
    assert (trusted(topic.data), topic.log.audit) == ({"s5": "sport"}, {"s5": "sport"})
    assert trusted(urgency.data) == {"s0": "high"} and urgency.log.notes == {"s0": "très sûr"}
    assert urgency.ordering.scale == ("ordinal", ["low", "mid", "high"]) and urgency.chosen.settings == {
        "method": "majority"
    }
    assert list(topic.data.items[topic.decisions.is_unusable]) == ["s9"] and topic.data.groups == {"ann": "staff"}


@pytest.mark.parametrize("kind", ["file", "store"])
def test_the_third_format_opens(kind):
    saved = store.Store()
    shutil.copy(FIXTURES / "format-3.sqlite3", saved.path)
    work = Work.open(saved, saved.listing()[0].key)
    assert (work.maker, set(work.links)) == ("first browser", {"review", "vote"})
    project = opened((FIXTURES / "format-3.mlabel").read_bytes()) if kind == "file" else work.project
    topic, tone = project.on("topic"), project.on("tone")
    assert (project.name, project.seed, project.assessors.judges, project.assessors.cutoffs) == (
        "Stories",
        7,
        {"bob"},
        {"ann": 2e9},
    )
    assert (list(topic.data.assessors), topic.data.counts.tolist()) == (["ann", "bob", "Dee"], [[2, 0], [0, 2], [1, 2]])
    assert list(topic.data.rounds) == ["1", "2"] and topic.data.rounds["1"].counts[0].tolist() == [1, 1]
    assert tone.data.votes.time.min() == datetime(2026, 3, 2, 10, tzinfo=UTC).timestamp()
    assert (topic.log.labels, tone.log.labels, tone.log.notes) == ({"a": "arts"}, {"b": "bad"}, {"b": "très sûr"})
    assert list(project.history.authors.values()) == ["Ann", "reviewer 2"]
    assert (tone.ordering.scale, tone.chosen.epsilon) == (("ordinal", ["bad", "good"]), 0.2)
    assert project.reading.mapping.tables[0].columns["round"] == "round"


def test_the_third_format_holds_marks_and_comparisons():
    spans, pairs = (opened((FIXTURES / f"format-3-{name}.mlabel").read_bytes()) for name in ("marks", "comparisons"))
    assert (spans.data.marks.extent.tolist(), spans.data.marks.texts) == ([[0, 3], [0, 7]], ("red fox runs",))
    assert [entry.value for entry in spans.log.marks.values()] == ["animal"]
    assert list(pairs.data.comparisons.options) == ["x", "y", "z"] and pairs.data.votes.side.tolist() == [1, -1, 1]
