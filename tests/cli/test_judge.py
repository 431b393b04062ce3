import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.work.log import Entry
from mlabel_core.work.record import pack, record_of
from tests.analysis.judging.panels import biased_judge, graded, label_studio_export, long_table, panel, project_of


def run(*arguments, code=0):
    ran = CliRunner().invoke(main, ["judge", *map(str, arguments)])
    assert ran.exit_code == code, ran.output
    return json.loads(ran.stdout) if "--json" in arguments else ran.output


def written(table, folder):
    table.to_csv(folder / "votes.csv", index=False)
    return folder / "votes.csv"


@pytest.fixture
def votes(tmp_path):
    return written(long_table(panel(np.random.default_rng(0), ["fail", "pass"], judge_skill=0.9)), tmp_path)


def test_json_is_the_librarys_result(votes):
    found, expected = (
        run(votes, "--judge", "llm", "--epsilon", 0.2, "--json"),
        ml.judge(ml.read(votes), "llm", epsilon=0.2),
    )
    assert found == {**expected.to_json(), "doubts": []}
    assert found["judges"]["llm"]["shares"]["pass"].keys() >= {"value", "low", "high"}


def test_several_judges_can_be_named_in_each_usual_way(votes):
    ways = [(votes, "--judge", "llm", "p0"), ("--judge", "llm", "p0", votes), (votes, "--judge", "llm", "--judge=p0")]
    for way in [*ways, (votes, "--judge", "LLM,p0")]:
        assert set(run(*way, "--json")["judges"]) == {"llm", "p0"}


def test_the_text_gives_a_verdict_and_a_rate(votes):
    text = run(votes, "--judge", "llm", "--exclude", "p3")
    assert 'Yes, "llm" may replace a person' in text
    assert "People would label" in text
    assert '"p3"' not in text


def test_no_judge_is_a_refusal_that_suggests_one(votes):
    assert 'Choose from "llm"' in run(votes, code=2)


def test_each_question_has_its_own_level_and_one_may_lack_the_judge(tmp_path):
    table = long_table(panel(np.random.default_rng(0), ["1", "2", "3", "4"])).rename(columns={"label": "fluency"})
    table["tone"] = np.random.default_rng(1).choice(["calm", "rude"], len(table))
    table["topic"] = table["tone"].map({"calm": "sport", "rude": "news"}).where(table["assessor"] != "llm")
    found = run(written(table, tmp_path), "--judge", "llm", "--level", "fluency=interval", "--reading", 1, "--json")[
        "questions"
    ]
    assert (found["fluency"]["level"], found["tone"]["level"]) == ("interval", "nominal")
    assert found["topic"] == {"judges": {}, "reason": "No judge answered this question."}


def test_saved_work_brings_its_judges_and_its_audit(tmp_path):
    human, said = biased_judge(np.random.default_rng(0), 500, 0.7, 0.95, 0.6)
    answers = graded(human, said, range(0, 500, 10))
    audit = [Entry("label", str(item), str(label), audit=True) for item, label in answers["ana"].items()]
    project = project_of({"llm": answers["llm"]})
    (tmp_path / "work.mlabel").write_bytes(
        pack(record_of(project.with_assessors(judges=frozenset({"llm"})).plus(*audit)))
    )
    found = run(tmp_path / "work.mlabel", "--json")["judges"]["llm"]
    assert (found["labels_from"], found["labelled_items"]) == ("the audit", 50)
    assert found["shares"] == ml.judge(ml.read(long_table(answers)), "llm").to_json()["judges"]["llm"]["shares"]


def test_a_sheet_with_a_column_for_the_judge_and_few_human_labels(tmp_path):
    human, said = biased_judge(np.random.default_rng(0), 600, 0.7, 0.95, 0.6)
    answers = graded(human, said, np.random.default_rng(1).choice(600, 60, replace=False))
    sheet = pd.DataFrame({"llm_judge": answers["llm"], "human": answers["ana"]}).rename_axis("id").reset_index()
    found = run(written(sheet, tmp_path), "--judge", "llm_judge", "--json")["judges"]["llm_judge"]
    assert (found["items"], found["labelled_items"], found["passed"]) == (600, 60, None)


def test_an_exports_predictions_are_offered_and_read_once_named(tmp_path):
    answers, export = panel(np.random.default_rng(0), ["fail", "pass"]), tmp_path / "export.json"
    export.write_bytes(label_studio_export(answers, "llm"))
    assert 'Choose from "v2"' in run(export, code=2)
    expected = ml.judge(ml.read(long_table(answers)), "llm").judges["llm"].advantage
    assert run(export, "--judge", "v2", "--json")["judges"]["v2"]["advantage"] == pytest.approx(expected)
    with pytest.raises(ml.InputError, match='predictions="votes"'):
        ml.judge(ml.read(export), "v2")


def test_differing_gold_scores_nothing_until_it_is_read_as_votes(tmp_path):
    table = long_table(panel(np.random.default_rng(0), ["fail", "pass"], presence=1))
    votes, gold, matches = written(table[table["assessor"] == "llm"], tmp_path), tmp_path / "gold.csv", set()
    for step in (1, -1):
        table[table["assessor"] != "llm"][::step].to_csv(gold, index=False)
        found = run(votes, "--gold", gold, "--reading", 1, "--judge", "llm", "--json")
        matches.add(found["judges"]["llm"]["mistakes"]["matches"])
    assert len(matches) == 1
    settled = run(votes, "--gold", gold, "--reading", 2, "--judge", "llm", "--json")["judges"]["llm"]
    assert settled["advantage"] == pytest.approx(ml.judge(ml.read(table), "llm").judges["llm"].advantage)
