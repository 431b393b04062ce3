"""Work on several questions: what belongs to one, what to all, and the sheet that comes of it."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.reading.options import Upload
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import read_again
from mlabel_core.work.record import pack, record_of, restore, unpack
from mlabel_core.work.review.labels import coding_sheet
from mlabel_core.work.review.queue import contested_questions, open_questions
from mlabel_core.work.store import Store
from mlabel_core.work.work import Work
from tests.work.helpers import SHEET, TICKS, answer, project_of, trusted


@pytest.fixture(scope="module")
def project():
    return project_of(SHEET, None)


def sheet_of(project, **options):
    results = {name: ml.fit(each.data, "majority") for name, each in project.by_question.items()}
    return coding_sheet(project, results, **options).set_index("item")


def fit(folder, name, content, *flags):
    (folder / name).write_bytes(content)
    out = folder / "out.csv"
    outcome = CliRunner().invoke(main, ["fit", str(folder / name), "--json", "--out", str(out), *flags])
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout), pd.read_csv(out, index_col="item")


def test_choices_and_decisions_belong_to_a_question_and_exclusions_to_the_work(project, tmp_path):
    tone = project.on("tone").choosing(level="ordinal", order=("bad", "good"), settings={"method": "majority"})
    work = replace(tone, extras={"epsilon": 0.1}).with_assessors(excluded=frozenset(["cy"]), groups={"ann": "staff"})
    record = record_of(work.plus(answer("a", "tone", "good"), Entry("refit")))
    store = Store(tmp_path)
    for kept in (restore(unpack(Upload("work.mlabel", pack(record)))), Work.open(store, store.create(record)).project):
        tone, topic = kept.on("tone"), kept.on("topic")
        assert tone.ordering.scale == ("ordinal", ["bad", "good"]) and tone.fit_settings().method == "majority"
        assert topic.ordering.scale == ("nominal", None) and topic.fit_settings().method == "auto"
        assert (trusted(tone.data), trusted(topic.data)) == ({"a": "good"}, {})
        assert list(tone.data.assessors) == list(topic.data.assessors) == ["ann", "bob"]
        assert tone.data.groups == topic.data.groups == {"ann": "staff"} and kept.extras == {"epsilon": 0.1}


def test_two_tabs_on_different_questions_keep_each_others_choices(project, tmp_path):
    store = Store(tmp_path)
    key = store.create(record_of(project))
    one, other = Work.open(store, key), Work.open(store, key)
    one.edit(lambda project: project.on("tone").choosing(settings={"method": "majority"}))
    other.edit(lambda project: project.on("topic").choosing(settings={"method": "dawid-skene"}))
    kept = Work.open(store, key).project
    assert [kept.on(name).chosen.settings["method"] for name in ("tone", "topic")] == ["majority", "dawid-skene"]


def test_decisions_outlast_a_reading_of_one_question_alone(project):
    decided = project.plus(answer("a", "tone", "good"), answer("a", "topic", "sport"))
    narrowed = restore(record_of(read_again(decided, decided.uploads, replace(decided.options, question="topic"))))
    assert not narrowed.has_several and narrowed.log.labels == {"a": "sport"}
    assert read_again(narrowed, decided.uploads, decided.options).on("tone").log.labels == {"a": "good"}


def test_an_items_contested_questions_stay_open_until_each_is_decided(project):
    assert [contested_questions(project, item) for item in range(3)] == [["topic", "tone"], ["tone"], []]
    assert open_questions(project.plus(answer("a", "topic", "sport")), 0) == ["tone"]
    assert open_questions(project.plus(Entry("unusable", "a")), 0) == []


def test_the_sheet_has_a_row_per_item_and_a_column_per_question(project):
    sheet = sheet_of(project.plus(answer("a", "topic", "sport"), Entry("unusable", "c")))
    assert sheet[["topic", "tone"]].fillna("").values.tolist() == [
        ["sport", "bad"],
        ["sport", "bad"],
        ["", ""],
        ["arts", ""],
    ]
    assert sheet.loc["a", ["topic_confidence", "tone_confidence"]].tolist() == pytest.approx([1, 2 / 3])
    assert sheet.loc["a", "decided_questions"] == "topic" and set(sheet["method"]) == {"majority"}
    assert (sheet.loc["b", "tied_questions"], sheet.loc["d", "unvoted_questions"]) == ("tone", "tone")


def test_a_cut_off_empties_unsure_answers_and_keeps_the_row(project):
    sheet = sheet_of(project.plus(answer("a", "topic", "sport")), cut_off=0.9)
    assert sheet.loc["a", ["topic", "tone"]].fillna("").tolist() == ["sport", ""]


def test_each_items_ticks_are_exported_as_a_set(tmp_path):
    project = project_of(TICKS, None, ticks="each")
    assert sheet_of(project)["label"].tolist() == ["cat | dog", "fox"]
    assert sheet_of(project.plus(answer("b", "dog", "yes")))["label"].tolist() == ["cat | dog", "dog | fox"]
    _, table = fit(tmp_path, "votes.csv", TICKS.encode(), "--ticks", "each", "--method", "majority")
    assert table["label"].tolist() == ["cat | dog", "fox"] and table["dog"].tolist() == ["yes", "no"]


def test_the_command_fits_every_question_as_it_would_each_alone(tmp_path):
    together, sheet = fit(tmp_path, "votes.csv", SHEET.encode())
    assert list(together["questions"]) == ["topic", "tone"]
    for name, summary in together["questions"].items():
        alone, labels = fit(tmp_path, "votes.csv", SHEET.encode(), "--question", name)
        assert "questions" not in alone and alone["objective"] == summary["objective"]
        voted = sheet[name].dropna().index
        assert sheet.loc[voted, name].tolist() == labels.loc[voted, "label"].tolist()
        assert sheet.loc[voted, f"{name}_confidence"].tolist() == labels.loc[voted, "confidence"].tolist()


def test_the_command_gives_saved_work_each_questions_method_and_decisions(project, tmp_path):
    work = project.on("tone").choosing(settings={"method": "majority"}).plus(answer("a", "topic", "arts"))
    summary, sheet = fit(tmp_path, "work.mlabel", pack(record_of(work)))
    assert {name: each["method"] for name, each in summary["questions"].items()} == {
        "topic": "auto",
        "tone": "majority",
    }
    assert sheet.loc["a", ["topic", "tone"]].tolist() == ["arts", "bad"]


def test_deciding_one_question_of_an_unusable_item_opens_its_other_questions_again():
    project = project_of(SHEET, None).plus(Entry("unusable", "a"), answer("a", "topic", "sport"))
    results = {name: ml.fit(data, "majority") for name, data in project.datasets.items()}
    row = coding_sheet(project, results).iloc[0]
    assert row[["topic", "tone", "decided_questions", "unusable"]].tolist() == ["sport", "bad", "topic", False]
    assert open_questions(project, 0) == ["tone"] and project.history.decision_count == 1
