import json

import pandas as pd
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.report.page import FORMAT_VERSION
from mlabel_core.support.paths import SAMPLE_DATA

FILES = [str(SAMPLE_DATA / "spans" / f"{name}.csv") for name in ("votes", "items", "gold")]


def run(command, *arguments):
    return json.loads(CliRunner().invoke(main, [command, *FILES, *arguments, "--json"], catch_exceptions=False).stdout)


def test_fit_writes_the_librarys_marks_and_scores_them(tmp_path):
    found = run("fit", "--out", str(tmp_path / "merged.csv"))
    table = pd.read_csv(tmp_path / "merged.csv")
    assert list(table) == ["item", "start", "end", "label", "confidence"]
    assert len(table) == found["kept"] == len(ml.fit(ml.read(*FILES)).to_frame())
    assert found["f1"]["low"] > run("agreement")["f1"]["high"]


def test_agreement_gives_no_figure_about_votes():
    found = run("agreement", "--exclude", "sim-hasty")
    assert len(found["assessors"]) == 4
    assert not {"krippendorff_alpha", "percent_agreement"} & found.keys()


def test_the_report_keeps_names_and_texts_as_text(tmp_path):
    name = "</script><marquee>"
    votes = pd.DataFrame(
        {"item": name, "assessor": [name, name, "b"], "start": [0, 9, 0], "end": [9, 18, 5], "label": name}
    )
    ml.report(ml.read(votes, items=pd.DataFrame({"item": [name], "text": name})), tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;marquee&gt;" in html
    assert "<marquee>" not in html


def test_the_report_has_the_format_version_and_the_tables_of_every_report(tmp_path):
    votes = pd.DataFrame(
        {"item": 1, "assessor": [1001, 1001, 1002], "start": [0, 9, 0], "end": [5, 12, 5], "label": 2000}
    )
    ml.report(ml.read(votes), tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f'<meta name="mlabel-report-format" content="{FORMAT_VERSION}">' in html
    # A narrow screen names each figure by its cell's data-name. Names that are numbers are not formatted as figures.
    for column, cell in (("Class", "2000"), ("Marks", "3"), ("F1", "0.67"), ("Assessor", "1001")):
        assert f'data-name="{column}">{cell}</td>' in html
