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
from mlabel_core.cli import main
from mlabel_core.disagreement.summary import Summary
from mlabel_core.report import report_html
from tests.disagreement.tables import GAP, from_table, honest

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
    assert ".html" in mlabel("report", votes, "--out", votes, status=2)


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


def test_too_many_classes_to_fit_still_get_their_agreement(tmp_path):
    ratings = np.arange(1100).repeat(2) + np.tile([0.25, 0.5], 1100)
    frame = pd.DataFrame({"item": np.arange(1100).repeat(2), "assessor": ["a", "b"] * 1100, "label": ratings})
    frame.to_csv(tmp_path / "votes.csv", index=False)
    assert "no labels" in mlabel("report", tmp_path / "votes.csv", "--level", "interval", "--out", tmp_path / "r.html")
    assert "interval alpha 1.00" in words_of((tmp_path / "r.html").read_text(encoding="utf-8"))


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
    report = words_of(report_html(Summary.of(data).at_level(level), ml.InputError("No fit was asked for.")))
    assert "Fingerprint" in report
    assert not re.search(r"\b(nan|None(?! is)|inf)\b", report)
