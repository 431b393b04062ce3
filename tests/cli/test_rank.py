import json

import pandas as pd
import pytest
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.support.paths import SAMPLE_DATA
from tests.analysis.ranking.simulation import simulate

LLMFAO = [SAMPLE_DATA / "llmfao" / name for name in ("votes.csv", "judges.csv")]


def mlabel(*arguments, code=0):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout if code == 0 else result.output


def test_the_file_holds_the_librarys_ranking(tmp_path):
    table = simulate(votes=500)[1]
    table.to_csv(tmp_path / "votes.csv", sep=";", index=False)
    assert "could be first" in mlabel("rank", tmp_path / "votes.csv", "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written)[:7] == ["option", "score", "score_low", "score_high", "rank", "rank_low", "rank_high"]
    pd.testing.assert_frame_equal(written, ml.rank(ml.read(table)).to_frame(), check_dtype=False)


def test_the_sample_shows_which_model_leans_left():
    found = json.loads(mlabel("rank", *LLMFAO, "--judge", "gpt3", "gpt4", "--json"))
    assert (found["comparisons"], len(found["options"]), found["doubts"]) == (8931, 59, [])
    assert 0.5 < found["position_bias"]["low"] < found["position_bias"]["high"] < 0.6
    assert found["judges"]["gpt3"]["position_bias"]["low"] > 0.65


def test_label_studios_pairwise_is_ranked(tmp_path):
    def annotation(who, side):
        return {"completed_by": who, "result": [{"from_name": "pw", "type": "pairwise", "value": {"selected": side}}]}

    pairs = [("red", "blue", "left"), ("green", "red", "right"), ("blue", "green", "left"), ("blue", "red", "right")]
    tasks = [
        {"id": number, "data": {"text1": left, "text2": right}, "annotations": [annotation(n, side) for n in (1, 2)]}
        for number, (left, right, side) in enumerate(pairs, 1)
    ]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    found = json.loads(mlabel("rank", tmp_path / "export.json", "--json"))
    assert [(row["option"], row["comparisons"]) for row in found["options"]] == [("red", 6), ("blue", 6), ("green", 4)]


def test_each_criterion_is_ranked(tmp_path):
    (tmp_path / "v.csv").write_text("left,right,winner,criterion\nx,y,x,taste\nx,y,y,price\n")
    mlabel("rank", tmp_path / "v.csv", "--out", tmp_path / "out.csv")
    best = pd.read_csv(tmp_path / "out.csv").query("rank == 1")
    assert best.set_index("question")["option"].to_dict() == {"price": "y", "taste": "x"}


def test_the_report_keeps_names_as_text(tmp_path):
    simulate(votes=200)[1].replace("option 1", "<b>bold</b>").to_csv(tmp_path / "votes.csv", index=False)
    mlabel("report", tmp_path / "votes.csv", "--out", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert "Who beats whom" in html
    assert "&lt;b&gt;bold" in html
    assert "<b>bold" not in html


@pytest.mark.parametrize("command", ["agreement", "fit"])
def test_other_commands_take_the_pairs_as_items(command):
    assert "2,139" in mlabel(command, LLMFAO[0])


def test_other_data_is_refused():
    assert "holds no comparisons" in mlabel("rank", SAMPLE_DATA / "pets" / "votes.csv", code=2)


def test_excluding_everyone_is_refused_as_in_the_other_commands(tmp_path):
    votes = tmp_path / "pairs.csv"
    votes.write_text("assessor,left,right,winner\nann,a,b,a\nbo,a,b,b\nann,b,c,b\nbo,a,c,a\n")
    refused = CliRunner().invoke(main, ["rank", str(votes), "--accept", "all", "--exclude", "ann,bo"])
    assert refused.exit_code == 2
    assert "exclude every assessor" in refused.stderr
