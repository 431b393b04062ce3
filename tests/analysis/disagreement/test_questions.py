import io
from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from nltk.metrics import jaccard_distance, masi_distance
from nltk.metrics.agreement import AnnotationTask

from mlabel_core.analysis.disagreement import reliability
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.report.reliability import FORMATS, reliability_bytes
from tests.analysis.disagreement.tables import GAP, from_table, honest, with_gaps

NASTY = r"=a|b_c & 5% \input{x} ![x](y) <b>"


def alpha_of(table, level="nominal"):
    return krippendorff.alpha(np.where(table == GAP, np.nan, table).T, level_of_measurement=level)


def coded(gaps=0.0, **fields):
    rng = np.random.default_rng(0)
    tables = {
        name: with_gaps(rng, honest(rng, rng.integers(3, size=80), [accuracy, accuracy, 0.6], 3), gaps)
        for name, accuracy in (("tone", 0.95), (NASTY, 0.6), ("strength", 0.8))
    }
    summaries = {name: Summary.of(from_table(table, ["1", "2", "3"], **fields)) for name, table in tables.items()}
    return tables, Reliability(summaries | {"strength": Summary.of(summaries["strength"].data, "interval")})


def ticks(rng, items, classes, rate=0.3):
    """Shape (items, assessors, classes), with whole answers missing."""
    table = ((rng.random((items, 1, classes)) < rate) ^ (rng.random((items, 4, classes)) < rate / 3)).astype(int)
    table[rng.random((items, 4)) < 0.2] = GAP
    return table


def yes_or_no(table):
    return [from_table(table[..., k], ["no", "yes"]) for k in range(table.shape[2])]


def test_each_row_is_its_question_alone():
    tables, found = coded(gaps=0.1)
    frame = found.to_frame().set_index("question")
    for name, table in tables.items():
        row, paired = frame.loc[name], [set(votes) - {GAP} for votes in table if (votes != GAP).sum() > 1]
        assert row["krippendorff_alpha"] == pytest.approx(alpha_of(table, row["level"]))
        assert row["alpha_without_a2"] == pytest.approx(alpha_of(table[:, :2], row["level"]))
        assert row["all_agree"] == pytest.approx(np.mean([len(votes) == 1 for votes in paired]))
        assert (row["items"], row["assessors"], row["classes"]) == (len(paired), 3, 3)
    assert frame["icc_single"].notna().tolist() == [False, False, True]
    assert next(iter(found.weakest_first)) == NASTY
    assert "Holsti" not in found.methods_sentence


def test_on_a_full_table_percent_agreement_is_holstis():
    tables, found = coded()
    holsti = np.mean([np.mean(tables["tone"][:, a] == tables["tone"][:, b]) for a, b in ((0, 1), (0, 2), (1, 2))])
    assert found.summaries["tone"].agreement.percent_agreement.value == pytest.approx(holsti)
    assert all(text in found.methods_sentence for text in [*tables, "Holsti", "3 assessors coded 80 items"])


def test_names_stay_text_in_every_export():
    _, found = coded()
    files = {format: reliability_bytes(found, format) for format in FORMATS}
    assert pd.read_csv(io.BytesIO(files["csv"]))["question"][1] == f"'{NASTY}"
    sheet = pd.read_excel(io.BytesIO(files["xlsx"]), engine="openpyxl")
    assert sheet["question"][1] == NASTY
    assert sheet["krippendorff_alpha"].tolist() == pytest.approx(
        [found.weakest_first[name].value for name in found.summaries]
    )
    assert rb"| =a\|b\_c \& 5% \\input{x} !\[x\](y) \<b\> | nominal | 80 |" in files["md"]
    assert rb"=a\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} !{[}x{]}(y) \textless{}b" in files["tex"]
    assert rb"\input" not in files["tex"] and files["tex"].isascii()


@pytest.mark.parametrize(("name", "distance"), [("jaccard", jaccard_distance), ("masi", masi_distance)])
@pytest.mark.parametrize("classes", [2, 5, 12])
def test_alpha_over_sets_is_nltks(name, distance, classes):
    table = ticks(np.random.default_rng(classes), 40, classes)
    answers = [
        (a, i, frozenset(np.flatnonzero(table[i, a]))) for i, a in zip(*np.nonzero(table[..., 0] != GAP), strict=True)
    ]
    # nltk divides by zero on two empty sets.
    expected = AnnotationTask(answers, distance=lambda a, b: distance(a, b) if a or b else 0).alpha()
    questions = yes_or_no(table)
    assert getattr(reliability.SetAgreement(questions), name).value == pytest.approx(expected)
    shuffled = questions[1].votes
    shuffled = replace(
        shuffled, item=shuffled.item[::-1], assessor=shuffled.assessor[::-1], choice=shuffled.choice[::-1]
    )
    questions[1] = replace(questions[1], votes=shuffled)
    assert getattr(reliability.SetAgreement(questions), name).value == pytest.approx(expected)


def test_many_distinct_sets_get_nearly_the_exact_alpha(monkeypatch):
    questions = yes_or_no(ticks(np.random.default_rng(0), 1100, 100, rate=0.05))
    sampled = reliability.SetAgreement(questions)
    monkeypatch.setattr(reliability, "MOST_SETS_COMPARED", 10**6)
    exact = reliability.SetAgreement(questions)
    assert sampled.is_sampled and not exact.is_sampled
    assert sampled.masi.value == pytest.approx(exact.masi.value, abs=1e-4)


def test_a_hundred_ticks_make_a_short_sentence():
    questions = yes_or_no(ticks(np.random.default_rng(0), 60, 100, rate=0.05))
    summaries = {f"topic {k}": Summary.of(data) for k, data in enumerate(questions)}
    found = Reliability(summaries, {"topics": {name: name for name in summaries}})
    assert "on 1 variable" in found.methods_sentence and "MASI" in found.methods_sentence
    assert len(found.methods_sentence) < 500
    assert pd.read_csv(io.BytesIO(reliability_bytes(found, "csv")))["level"].iloc[-1] == "sets (MASI)"
