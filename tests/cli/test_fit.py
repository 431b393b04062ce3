import json
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from mlabel_core.cli import main

VOTES = "item,assessor,label\n007,ann,cat\n007,bo,cat\n007,cy,dog\n7,ann,dog\n7,bo,cat\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text(VOTES)
    (tmp_path / "items.csv").write_text("item,size\n007,1.5\n7,2.5\nunvoted,\n")
    (tmp_path / "gold.csv").write_text("item,label\n007,dog\n7,dog\n")
    return tmp_path


def mlabel(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_labels_have_a_row_an_item_with_ties_and_posteriors():
    mlabel("fit", "votes.csv", "--items", "items.csv", "--method", "majority", "--out", "labels.csv")
    table = pd.read_csv("labels.csv", dtype={"item": str})
    assert list(table.columns) == ["item", "label", "confidence", "tied", "p_cat", "p_dog"]
    assert table[["item", "label", "tied"]].to_numpy().tolist() == [
        ["007", "cat", False],
        ["7", "cat", True],
        ["unvoted", "cat", True],
    ]
    assert table["p_cat"].tolist() == pytest.approx([2 / 3, 0.5, 0.5])


def test_json_says_what_was_asked_and_what_was_run():
    summary = json.loads(mlabel("fit", "votes.csv", "--json").stdout)
    assert (summary["method"], summary["chosen"], summary["accuracy"]) == ("auto", "dawid-skene", None)
    assert len(summary["objective"]) == summary["iterations"] > 0
    assert all(set(note) == {"code", "message"} for note in summary["notes"])


def test_gold_only_scores_unless_it_is_trusted():
    scored = mlabel("fit", "votes.csv", "--gold", "gold.csv", "--method", "majority")
    assert "Accuracy on 2 items with gold: 25.0%" in scored.stdout
    trusted = mlabel("fit", "votes.csv", "--gold", "gold.csv", "--trust-gold", "--out", "labels.csv")
    assert "Accuracy" not in trusted.stdout
    assert pd.read_csv("labels.csv")["p_dog"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--C", "-1"], "above 0"),
        (["--C", "large"], "above 0"),
        (["--smoothing", "nan"], "smoothing"),
        (["--method", "best"], "em-prior"),
        (["--trust-gold"], "no gold"),
        (["--items", "absent.csv"], "absent.csv"),
        (["--out", "labels.doc"], ".csv"),
        (["--out", "nowhere/labels.csv"], "nowhere"),
        (["--out", "votes.csv"], "overwrite"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_keeps_what_was_there(folder, arguments, cause):
    (folder / "labels.csv").write_text("earlier")
    refused = mlabel("fit", "votes.csv", "--json", "--out", "labels.csv", *arguments)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert cause in refused.stderr
    assert [(folder / name).read_text() for name in ("labels.csv", "votes.csv")] == ["earlier", VOTES]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from mlabel_core.cli import main; main(['--help'], standalone_mode=False)", "numpy"),
        ("import mlabel_core as ml; data = ml.read('votes.csv'); ml.fit(data); ml.agreement(data)", "streamlit"),
    ],
)
def test_help_and_the_library_leave_heavy_imports_out(code, absent):
    subprocess.run([sys.executable, "-c", f"{code}; import sys; assert {absent!r} not in sys.modules"], check=True)


@pytest.mark.parametrize("flag", [[], ["votes.csv", "--items"], ["votes.csv", "--gold"]])
def test_a_report_spares_its_inputs(folder, flag):
    (folder / "export").write_bytes(held := (folder / "votes.csv").read_bytes())
    refused = mlabel("report", *flag, "export", "--out", str(folder / "export"))
    assert (refused.exit_code, (folder / "export").read_bytes()) == (2, held)
    assert "overwrite" in refused.stderr
