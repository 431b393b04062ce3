"""Work that was stored earlier opens whole, whatever the reader has learned since."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import mlabel_core as ml
from mlabel_core.data.errors import AmbiguousInput
from mlabel_core.reading import reader
from mlabel_core.work import reopening, store
from mlabel_core.work.log import Entry
from mlabel_core.work.record import record_of, restore
from mlabel_core.work.review.tables import listed_decisions
from mlabel_core.work.work import Work
from mlabel_core.work.workfile import pack
from tests.ui.test_review import click, review, text
from tests.work.helpers import label, project_of, trusted
from tests.work.test_workfile import FIXTURES, from_first_store, opened


def first_format(name):
    """The work, and the same once it has been saved in the present format."""
    project = opened((FIXTURES / f"format-1-{name}.mlabel").read_bytes())
    return project, opened(pack(record_of(project)))


def doubted(project):
    return " ".join(doubt.message for doubt in project.doubts if doubt.code == "reading-changed")


def version_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_old_work_keeps_its_question_with_its_scale_method_and_decisions():
    for project in first_format("question"):
        widened = project.reread(project.uploads, replace(project.options, question=None))
        assert list(project.datasets) == ["urgency"] and not project.doubts
        assert widened.on("topic").log.labels == {} and widened.on("topic").level == "nominal"
        for each in (project, widened.on("urgency")):
            assert each.log.labels == {"s0": "high", "s4": "mid"} and each.settings == {"method": "majority"}
            assert each.scale == ("ordinal", ["low", "mid", "high"])


def test_a_corrected_misreading_is_said_until_the_user_keeps_it():
    for project in first_format("consensus"):
        assert len(project.data.assessors) == 2 and project.log.labels == {"s0": "high"}
        assert '"code_final"' in doubted(project)
    kept = project.reread(project.uploads, project.options.updated({"accept": "reading-changed"}))
    assert not doubted(restore(record_of(kept)))


def test_questions_that_were_read_as_one_lose_no_decision():
    for project in first_format("pooled"):
        assert list(project.datasets) == ["tone", "topic"] and "2 questions" in doubted(project)
        # Only the topic has a class 4. Both have a class 2, so the user must say.
        assert {(line.item, line.question) for line in listed_decisions(project)} == {("s6", "topic"), ("s0", "")}
    app = click(review(project, question="tone"), "Count them as answers")
    assert app.session_state["project"].log.labels["s0"] == "2"
    with pytest.warns(UserWarning, match="earlier version|left out"):
        assert trusted(ml.read(FIXTURES / "format-1-pooled.mlabel")) == {"s6": "4"}


def test_a_question_and_items_that_are_now_named_otherwise_keep_their_decisions():
    for project in first_format("renamed"):
        assert (project.question, project.log.labels) == ("urgency", {"Photo 1": "high"})


def test_a_decision_on_a_numbered_row_stays_there_when_a_row_above_is_now_left_out():
    for project in first_format("rows"):
        (item,), _ = project.locate(project.log.labels)
        assert (item, len(project.data.items)) == (0, 18) and "instructions" in doubted(project)


def test_files_that_would_now_be_refused_open_as_they_did_with_a_warning():
    for project in first_format("formulas"):
        with pytest.raises(ml.InputError, match="formulas"):
            reader.read_files(project.uploads)
        assert (len(project.data.votes), project.log.labels) == (45, {"s0": "high"})
        assert [doubt.code for doubt in project.doubts] == ["formulas"]


def test_the_pages_say_that_old_work_has_no_record_of_its_reading():
    shutil.copy(FIXTURES / "format-1.sqlite3", store.Store().path)
    assert "earlier version of mlabel" in text(review(work=store.Store().listing()[0].key))


def test_an_old_store_is_migrated_by_its_first_write_and_not_by_reading(tmp_path):
    work = from_first_store(tmp_path)
    assert work.store.path.read_bytes() == (FIXTURES / "format-1.sqlite3").read_bytes()
    work.store.create(record_of(project_of()))
    assert version_of(work.store.path) == store.STORE_VERSION
    assert record_of(Work.open(work.store, work.key).project) == record_of(work.project)


def test_a_migration_that_fails_leaves_the_old_store_as_it_was(tmp_path, monkeypatch):
    def failing(*_):
        raise sqlite3.OperationalError("disk I/O error")

    work = from_first_store(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "_add", failing)
        work.record(Entry("label", "a", "dog"))
    assert work.problem and version_of(work.store.path) == 1
    assert Work.open(work.store, work.key).project.log.labels == {"c": "vixen", "f": "dog"}


def test_saved_work_keeps_its_layout_when_the_reader_would_guess_another(monkeypatch):
    project = project_of("item,ann,bob,cy\na,cat,cat,dog\nb,dog,dog,dog\nc,fox,cat,fox\nd,cat,cat,cat\n", None)
    guess = reader.assign_roles

    def as_surveys(tables, options):
        return guess([replace(table, plan=replace(table.plan, layout="survey")) for table in tables], options)

    monkeypatch.setattr(reader, "assign_roles", as_surveys)
    assert list(reader.read_files(project.uploads).first.items) == ["ann", "bob", "cy"]
    kept = restore(record_of(project))
    assert list(kept.data.items) == list("abcd") and not doubted(kept)


@pytest.mark.parametrize("later", ["counts otherwise", "refuses"])
def test_a_later_reader_that_departs_from_the_record_is_noticed(later, monkeypatch):
    def read_files(uploads, options, **others):
        if later == "counts otherwise":
            options = replace(options, no_vote=("dog",))
        elif options.dates == "auto":
            raise AmbiguousInput("Which comes first?", option="dates", choices={"day-first": "The day"})
        return reader.read_files(uploads, options, **others)

    record = record_of(project_of().plus(label("c", "fox")))
    monkeypatch.setattr(reopening, "read_files", read_files)
    project = restore(record)
    assert project.log.labels == {"c": "fox"} and ("14 votes" in doubted(project) or "Which comes" in doubted(project))


@pytest.mark.parametrize("kind", ["file", "store"])
def test_the_second_format_opens(kind):
    saved = store.Store()
    shutil.copy(FIXTURES / "format-2.sqlite3", saved.path)
    content = (FIXTURES / "format-2.mlabel").read_bytes()
    project = opened(content) if kind == "file" else Work.open(saved, saved.listing()[0].key).project
    topic, urgency = project.by_question.values()
    assert (project.name, project.seed, project.doubts, project.judges) == ("Stories", 7, (), {"bob"})
    assert (list(topic.data.classes), list(topic.data.assessors)) == (["culture", "sport"], ["ann", "bob"])
    assert (trusted(topic.data), topic.log.audit) == ({"s5": "sport"}, {"s5": "sport"})
    assert trusted(urgency.data) == {"s0": "high"} and urgency.log.notes == {"s0": "très sûr"}
    assert urgency.scale == ("ordinal", ["low", "mid", "high"]) and urgency.settings == {"method": "majority"}
    assert list(topic.data.items[topic.unusable()]) == ["s9"] and topic.data.groups == {"ann": "staff"}
