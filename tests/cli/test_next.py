import json

import pandas as pd
import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import with_batch
from mlabel_core.work.project import Project
from mlabel_core.work.record import pack, record_of
from tests.analysis.allocation.crowds import Crowd


def run(*arguments, code=0):
    ran = CliRunner().invoke(main, ["next", *map(str, arguments)])
    assert ran.exit_code == code, ran.output
    return json.loads(ran.stdout) if "--json" in arguments else ran.output


@pytest.fixture
def votes(tmp_path):
    table = Crowd(60, [0.8] * 6).votes(2)
    table.assign(text="a sentence about item " + table["item"]).to_csv(tmp_path / "votes.csv", index=False)
    return tmp_path / "votes.csv"


def project_of(votes):
    return Project.read([Upload(votes.name, votes.read_bytes())], ReadOptions())


def test_the_file_has_the_items_own_columns_and_json_is_the_librarys(votes, tmp_path):
    assert "small rounds" in run(votes, "--budget", 40, "--max-votes", 3, "--out", tmp_path / "next.csv")
    table = pd.read_csv(tmp_path / "next.csv")
    assert list(table) == ["item", "text", "votes", "suggested_assessors", "expected_gain", "mlabel_id"]
    assert (table["text"] == "a sentence about item " + table["item"]).all()
    assert list(table["votes"]) == [1] * 40
    assert run(votes, "--budget", 9, "--json") == {**ml.next_votes(ml.read(votes), 9).to_json(), "doubts": []}


def test_it_will_not_overwrite_the_votes(votes):
    assert "overwrite" in run(votes, "--budget", 5, "--out", votes, code=2)


def test_decided_and_unusable_items_get_no_votes(votes, tmp_path):
    first, second = (each["item"] for each in run(votes, "--budget", 2, "--json")["items"])
    work = project_of(votes).choosing(settings={"method": "majority"})
    (tmp_path / "work.mlabel").write_bytes(
        pack(record_of(work.plus(Entry("label", first, "no"), Entry("unusable", second))))
    )
    listed = {each["item"] for each in run(tmp_path / "work.mlabel", "--budget", 300, "--json")["items"]}
    assert len(listed) > 20
    assert not listed & {first, second}


def test_the_list_comes_back_as_a_batch_on_the_same_items(votes, tmp_path):
    run(votes, "--budget", 10, "--max-votes", 3, "--out", tmp_path / "next.csv")
    table = pd.read_csv(tmp_path / "next.csv")
    filled = table.assign(assessor=table["suggested_assessors"], label="yes").to_csv(index=False).encode()
    data = with_batch(project_of(votes), [Upload("round 2.csv", filled)]).as_read
    assert set(data.items[data.votes_per_item == 3]) == set(table["item"])
    assert (len(data.items), list(data.content)) == (60, ["text"])


@pytest.mark.parametrize("sample", ["birds", "headlines", "diagnoses"])
def test_the_view_lists_the_budget(sample):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page("pages/review.py")
    app.query_params.update(sample=sample, view="next")
    app.run().number_input(key="review-budget").set_value(7).run()
    assert not app.exception
    assert app.dataframe[0].value["votes"].sum() == 7


def answered(tasks, who, label="yes"):
    result = [{"from_name": "label", "type": "choices", "value": {"choices": [label]}}]
    given = [{"completed_by": who, "result": result}]
    return [{"id": 900 + number, "data": data, "annotations": given} for number, data in enumerate(tasks)]


@pytest.mark.parametrize("spell", ["{:03}".format, "1.{}".format, "-v{}".format, "{}e3".format])
def test_ids_survive_a_tool_that_guesses_types(spell, tmp_path):
    table = Crowd(60, [0.8] * 6).votes(2)
    table["item"] = pd.Series(pd.factorize(table["item"])[0], table.index).map(spell)
    table.to_csv(tmp_path / "votes.csv", index=False)
    chosen = run(tmp_path / "votes.csv", "--budget", 30, "--max-votes", 3, "--out", tmp_path / "next.csv", "--json")
    tasks = pd.read_csv(tmp_path / "next.csv").fillna("").to_dict("records")
    (tmp_path / "second.json").write_text(json.dumps(answered(tasks, "new")))
    data = ml.read(tmp_path / "votes.csv", tmp_path / "second.json")
    assert len(data.items) == 60
    assert set(data.items[data.votes_per_item == 3]) == {each["item"] for each in chosen["items"]}


def test_label_studios_tasks_keep_their_data_less_what_gives_the_answer_away(tmp_path):
    data = [
        {"item": f"SKU{n % 7}", "turns": [{"text": f"@shop {n}"}], "page": {"size": n, "prediction": "yes"}}
        for n in range(30)
    ]
    first = answered(data, "a")
    for task, other in zip(first, answered(data[:15], "b") + answered(data[15:], "b", "no"), strict=True):
        task["annotations"] = task["annotations"] + other["annotations"]
    (tmp_path / "first.json").write_text(json.dumps(first))
    run(tmp_path / "first.json", "--budget", 10, "--max-votes", 3, "--out", tmp_path / "next.json")
    tasks = [task["data"] for task in json.loads((tmp_path / "next.json").read_text())]
    assert len(tasks) == 10
    for task in tasks:
        n = int(task["mlabel_id"].removeprefix("id:")) - 900
        assert {key: task[key] for key in data[n]} == data[n] | {"page": {"size": n}}
    (tmp_path / "second.json").write_text(json.dumps(answered(tasks, "c")))
    both = ml.read(tmp_path / "first.json", tmp_path / "second.json")
    assert sorted(both.votes_per_item) == [2] * 20 + [3] * 10


def test_a_column_that_follows_the_votes_is_withheld_whatever_its_name():
    table = Crowd(200, [0.9] * 6).votes(2)
    items = table.groupby("item", as_index=False).agg(earlier=("label", "first"))
    items["is_reply"] = [1, 0] * 100
    table["label"], items["earlier"] = ((each == "yes").astype(int) for each in (table["label"], items["earlier"]))
    advice = ml.next_votes(ml.read(table, items=items, columns={"earlier": "content", "is_reply": "content"}), 20)
    assert "is_reply" in advice.table
    assert "earlier" not in advice.table
    assert any('"earlier"' in note.message for note in advice.notes)
