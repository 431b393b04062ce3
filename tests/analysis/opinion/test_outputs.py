import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.support.paths import APP_ROOT, SAMPLE_DATA

CAMPS = SAMPLE_DATA / "camps" / "votes.csv"


def run(*arguments):
    return CliRunner().invoke(main, ["opinions", *map(str, arguments)])


def opened(page, **query):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=90)
    app.query_params.update(query)
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


def test_the_command_writes_the_librarys_table_and_its_json_has_intervals(tmp_path):
    printed = json.loads(run(CAMPS, "--out", tmp_path / "o.csv", "--json").stdout)
    table = pd.read_csv(tmp_path / "o.csv")
    pd.testing.assert_frame_equal(table, ml.opinions(ml.read(CAMPS)), check_dtype=False, atol=1e-5)
    np.testing.assert_allclose(table.filter(like="p_").sum(axis=1), 1, atol=1e-5)
    share = printed["opinions"][table["item"][0]]["shares"]["rude"]
    assert share["low"] < share["value"] == pytest.approx(table["p_rude"][0], abs=1e-5)
    assert sum(printed["division"].values()) == 150


def test_several_questions_share_one_table(tmp_path):
    assert run(SAMPLE_DATA / "headlines" / "votes.csv", "--out", tmp_path / "o.csv").exit_code == 0
    assert {"item", "topic_votes", "tone_entropy", "importance_p_3"} <= set(pd.read_csv(tmp_path / "o.csv"))


def test_the_votes_are_not_overwritten(tmp_path):
    (votes := tmp_path / "votes.csv").write_bytes(CAMPS.read_bytes())
    assert run(votes, "--out", votes).exit_code == 2
    assert votes.read_bytes() == CAMPS.read_bytes()


@pytest.mark.parametrize(("sample", "is_triangle"), [("dices350", True), ("diagnoses", False)])
def test_the_items_view_sets_opinions_beside_the_posterior(sample, is_triangle):
    app = opened("disagreement", sample=sample, view="items")
    app.segmented_control(key="item-form").set_value("opinions").run()
    every_item, one_item = (chart.proto.spec for chart in app.get("plotly_chart"))
    assert ("all say" in every_item) == is_triangle
    assert [note["text"] for note in json.loads(one_item)["layout"]["annotations"]] == [
        "Votes",
        "Opinions",
        "Posterior",
    ]
    app.pills(key="opinion-division").set_value("divided").run()
    assert set(app.dataframe[0].value["Finding"]) == {"People divide"}


def test_the_export_is_the_librarys_table():
    preview = opened("review", sample="camps", view="export", export="opinions").dataframe[0].value
    np.testing.assert_allclose(preview["p_rude"], ml.opinions(ml.read(CAMPS))["p_rude"][:100])
