import html
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mlabel_core as ml
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.cli import main
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.report.page import report_html, work_on
from mlabel_core.teaching.samples import SAMPLE_DATA
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.summary import WorkSummary
from tests.analysis.disagreement.tables import GAP, from_table, honest

NAMES = ["![x](y)", "</script>", "<!--", "Zoë"]
CLASSES = ["low", "<b>mid</b>", "high, very"]


@pytest.fixture
def votes(tmp_path):
    rng = np.random.default_rng(0)
    table = honest(rng, rng.integers(3, size=90), [0.9, 0.9, 0.9, 1 / 3], 3)
    rows = [(f"i{i}", NAMES[a], CLASSES[vote], f"week {i % 2}") for (i, a), vote in np.ndenumerate(table)]
    path = tmp_path / "votes.csv"
    pd.DataFrame(rows, columns=["item", "assessor", "label", "batch"]).to_csv(path, index=False)
    return path


def mlabel(*arguments, status=0):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.stderr if status else outcome.stdout


def words_of(report):
    return html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]+>", " ", report, flags=re.S))


def test_the_json_holds_the_librarys_values(votes):
    found = json.loads(
        mlabel("agreement", votes, "--level", "ordinal", "--order", 'low, <b>mid</b>,"high, very"', "--json")
    )
    expected = ml.agreement(ml.read(votes), level="ordinal", order=CLASSES)
    for key, coefficient in expected.coefficients.items():
        assert [found[key][part] for part in ("value", "low", "high")] == [
            coefficient.value,
            coefficient.low,
            coefficient.high,
        ]
    assert "cohen_kappa" not in found
    assert [(flag["assessor"], flag["kind"]) for flag in found["flags"]] == [("Zoë", "random")]


def test_excluding_and_splitting(votes):
    found = json.loads(mlabel("agreement", votes, "--exclude", "Zoë", "--exclude", "<!--", "--by", "batch", "--json"))
    frame = pd.read_csv(votes).query("assessor in @NAMES[:2] and batch == 'week 1'")
    expected = ml.agreement(ml.read(frame)).cohen_kappa.value
    assert found["split"]["parts"]["week 1"]["cohen_kappa"]["value"] == pytest.approx(expected)
    assert "after 2 assessors were excluded" in found["methods_sentence"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--level", "ordinal"], "--order"),
        (["--by", "language"], '"batch"'),
        (["--exclude", "Zoe"], '"Zoë"'),
        ([f"--exclude={name}" for name in NAMES], "every assessor"),
    ],
)
def test_a_refusal_names_the_remedy_and_writes_nothing(votes, tmp_path, options, words):
    assert words in mlabel("report", votes, *options, "--out", tmp_path / "report.html", status=2)
    assert list(tmp_path.iterdir()) == [votes]


def test_the_report_does_not_overwrite_the_votes(votes):
    assert "overwrite" in mlabel("report", votes, "--out", votes, status=2)
    assert ".html" in mlabel("report", votes, "--out", votes.with_suffix(".pdf"), status=2)


def test_the_command_and_the_report_say_the_same(votes, tmp_path):
    out = tmp_path / "report.html"
    mlabel("report", votes, "--method", "dawid-skene", "--shrinkage", "2", "--out", out)
    report, printed = words_of(out.read_text(encoding="utf-8")), mlabel("agreement", votes)
    summary = Summary.of(ml.read(votes))
    said = [part for finding in summary.findings for part in (finding.headline, finding.detail)]
    for text in [*said, summary.methods_sentence, *(reading.value for reading in summary.agreement.readings)]:
        assert text in report and text in printed
    for text in [*NAMES, *CLASSES, summary.fingerprint, "Dawid-Skene", "shrinkage = 2"]:
        assert text in report


@pytest.mark.parametrize("level", [[], ["--level", "interval"]])
def test_ratings_with_decimals_are_numbers_in_every_command(tmp_path, level):
    rng = np.random.default_rng(0)
    ratings = (rng.normal(50, 15, (700, 1)) + rng.normal([0, 0, 0, 0, -9], 5, (700, 5))).round(3)
    frame = pd.DataFrame(ratings, columns=["llm", "Ana", "Ben", "Chi", "Dev"]).rename_axis("item").reset_index()
    frame.melt("item", var_name="assessor", value_name="label").to_csv(votes := tmp_path / "votes.csv", index=False)
    found = json.loads(mlabel("agreement", votes, *level, "--json"))
    expected = 1 - ratings.var(axis=1, ddof=1).mean() / ratings.var(ddof=1)
    assert found["krippendorff_alpha"]["value"] == pytest.approx(expected)
    headlines = [finding["headline"] for finding in found["findings"]]
    assert '"Dev" rates lower than the others' in headlines and not any("confused" in each for each in headlines)
    judge = json.loads(mlabel("judge", votes, *level, "--judge", "llm", "--json"))["judges"]["llm"]
    assert judge["shares"] is None and judge["mean"]["value"] == pytest.approx(ratings[:, 1:].mean())
    mlabel("report", votes, *level, "--judge", "llm", "--out", tmp_path / "r.html")
    assert judge["rate"] in words_of((tmp_path / "r.html").read_text(encoding="utf-8"))


def test_the_fingerprint_ignores_the_order_of_rows_but_no_vote(votes):
    frame = pd.read_csv(votes)
    changed = frame.copy()
    changed.loc[[0, 1], "label"] = ["low", "high, very"]
    traded = changed.copy()
    traded.loc[[0, 1], "label"] = ["high, very", "low"]
    sources = votes, frame.sample(frac=1, random_state=0), changed, traded
    prints = [Summary.of(ml.read(source)).fingerprint for source in sources]
    assert prints[0] == prints[1]
    assert prints[2] != prints[3]


def test_several_questions_give_the_table_in_json_a_file_and_the_report(tmp_path):
    sheet, options = SAMPLE_DATA / "headlines/votes.csv", ["--level", "importance=interval", "--exclude", "sim-3"]
    found = json.loads(mlabel("agreement", sheet, *options, "--out", tmp_path / "table.csv", "--json"))
    saved = pd.read_csv(tmp_path / "table.csv", index_col="question")
    questions = {name: data.without(["sim-3"]) for name, data in ml.read_questions(sheet).items()}
    table = ml.reliability(questions, {"importance": "interval"})
    assert list(found["questions"]) == list(saved.index) == list(questions)
    for name, summary in table.summaries.items():
        alone = ml.agreement(questions[name], summary.agreement.level).krippendorff_alpha.value
        in_json = found["questions"][name]["krippendorff_alpha"]["value"]
        assert [table.weakest_first[name].value, in_json, saved.loc[name, "krippendorff_alpha"]] == pytest.approx(
            [alone] * 3
        )
    assert "icc_single" in found["questions"]["importance"] and "icc_single" not in found["questions"]["tone"]
    mlabel("report", sheet, *options, "--out", tmp_path / "report.html")
    for text in (words_of((tmp_path / "report.html").read_text("utf-8")), mlabel("agreement", sheet, *options)):
        assert "Holsti" in text and text.index(table.finding.headline) < text.index(table.methods_sentence)
    assert ".tex" in mlabel("agreement", sheet, "--out", tmp_path / "table.pdf", status=2)


def test_ticks_get_alpha_over_whole_sets(tmp_path):
    answers = ["a;b", "a", "b;c", "c", "a;b;c", "a", "b", "b"]
    rows = [
        (f"i{item}", who, answers[(item + (who == "Bo" and item % 4 == 0)) % 8])
        for item in range(24)
        for who in ("Al", "Bo")
    ]
    pd.DataFrame(rows, columns=["item", "assessor", "label"]).to_csv(tmp_path / "ticks.csv", index=False)
    (whole,) = json.loads(mlabel("agreement", tmp_path / "ticks.csv", "--ticks", "each", "--json"))["reliability"][
        "sets"
    ].values()
    assert (whole["classes"], whole["exact"]["value"]) == (3, 0.75)
    assert 0 < whole["masi"]["value"] < whole["jaccard"]["value"] < 1


@pytest.mark.parametrize(("command", "out"), [("agreement", "table.csv"), ("report", "report.html")])
def test_a_doubtful_reading_gives_no_figure_and_no_file(tmp_path, command, out):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.array(["no", "yes"])[honest(rng, np.arange(90) % 2, [0.8] * 3, 2)], columns=[*"ABC"])
    long = frame.assign(D=frame["A"].map({"no": "fail", "yes": "pass"})).rename_axis("item").reset_index()
    long.melt("item", var_name="assessor", value_name="label").to_csv(sheet := tmp_path / "votes.csv", index=False)
    assert "not certain" in mlabel(command, sheet, "--out", tmp_path / out, status=2)
    assert list(tmp_path.iterdir()) == [sheet]


def test_the_report_shows_a_decision_that_was_never_refitted(votes):
    project = Project.read([Upload("votes.csv", votes.read_bytes())], ReadOptions())
    summary, result = Summary.of(project.data), ml.fit(project.data)
    item = project.data.items[summary.items.find()[0]]
    other = next(name for name in CLASSES if name != result.labels[item])
    decided = project.plus(Entry("label", item, other))
    assert f"{other} (decided)" in words_of(report_html(WorkSummary(decided), result))


@settings(max_examples=15)
@given(
    arrays(int, st.tuples(st.integers(1, 5), st.integers(1, 4)), elements=st.integers(GAP, 3), fill=st.nothing()),
    st.sampled_from(["nominal", "ordinal", "ratio"]),
    st.sampled_from(["named", "nameless", "grouped"]),
)
def test_any_small_table_gives_a_report_without_nan(table, level, assessors):
    table[0, 0] = max(table[0, 0], 0)
    data = from_table(
        table,
        ["0", "1", "2"],
        gold=np.arange(len(table)) % 4 - 1,
        groups={"a0": "one"} if assessors == "grouped" else {},
    )
    data = replace(data, votes=replace(data.votes, class_sets=((0, 1),)))
    if assessors == "nameless":
        data = replace(data, assessors=None, votes=replace(data.votes, assessor=None))
    report = words_of(report_html(work_on(data, level, None), ml.InputError("No fit was asked for.")))
    assert "Fingerprint" in report
    assert not re.search(r"\b(nan|None(?! is)|inf)\b", report)


def test_a_main_questions_figures_also_stand_at_the_top(votes):
    frame = pd.read_csv(votes).drop(columns="batch")
    frame.assign(certainty=np.random.default_rng(0).choice(["sure", "unsure"], len(frame))).to_csv(votes, index=False)
    found = json.loads(mlabel("agreement", votes, "--accept", "all", "--json"))
    assert found["krippendorff_alpha"] == found["questions"]["label"]["krippendorff_alpha"]
