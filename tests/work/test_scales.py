"""A level of measurement reaches the fit, and its scores reach every output."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.work.log import Entry
from mlabel_core.work.record import pack, record_of
from mlabel_core.work.review.labels import final_labels
from mlabel_core.work.store import Store
from tests.ui.test_review import click, ran, review, text
from tests.work.helpers import label, project_of
from tests.work.test_links import landing
from tests.work.test_questions import fit

WORDS = ("low", "medium", "high")

SCORES = ("score", "score_low", "score_high")


def ratings(steps):
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.uniform(0, len(steps) - 1, 40), 3)
    given = np.clip(truth + rng.normal(0, 0.5, len(truth)), 0, len(steps) - 1).round().astype(int)
    items = [f"i{row // 3}" for row in range(len(truth))]
    return pd.DataFrame({"item": items, "assessor": ["ann", "bob", "cy"] * 40, "label": np.take(steps, given)})


def as_csv(steps):
    return ratings(steps).to_csv(index=False)


@pytest.mark.parametrize(
    ("steps", "level", "order"), [(("1", "2", "3", "4", "5"), "interval", None), (WORDS, "ordinal", WORDS)]
)
def test_the_command_writes_the_librarys_scores_from_flags_or_saved_work(steps, level, order, tmp_path):
    flags = ["--level", level, *(["--order", ",".join(order)] if order else [])]
    expected = ml.fit(ml.read(ratings(steps)), level=level, order=order).scores
    work = pack(record_of(project_of(as_csv(steps), None).choosing(level=level, order=order)))
    for summary, table in (fit(tmp_path, "votes.csv", as_csv(steps).encode(), *flags), fit(tmp_path, "w.mlabel", work)):
        assert summary["level"] == level
        np.testing.assert_allclose(table[list(SCORES)], expected)
    assert "score" not in fit(tmp_path, "w.mlabel", work, "--level", "nominal")[1]


def test_the_command_offers_a_scale_and_refuses_one_without_an_order(tmp_path):
    (file := tmp_path / "votes.csv").write_text(as_csv(WORDS))
    assert "--level ordinal --order low,medium,high" in CliRunner().invoke(main, ["fit", str(file)]).output
    refused = CliRunner().invoke(main, ["fit", str(file), "--level", "ordinal"])
    assert refused.exit_code == 2 and "--order" in refused.output


def test_only_the_question_with_a_level_has_scores_in_the_sheet(tmp_path):
    votes = ratings(WORDS).rename(columns={"label": "urgency"}).assign(kind=ratings(("cat", "dog"))["label"])
    flags = "--level", "urgency=ordinal", "--order", "urgency=low,medium,high", "--reading", "1"
    _, sheet = fit(tmp_path, "votes.csv", votes.to_csv(index=False).encode(), *flags)
    assert list(sheet.filter(like="score")) == [f"urgency_{name}" for name in SCORES]
    alone = ml.fit(ml.read(ratings(WORDS)), level="ordinal", order=WORDS).scores
    np.testing.assert_allclose(sheet.filter(like="score"), alone)


def test_a_decision_scores_its_class_before_and_after_a_refit():
    project = project_of(as_csv(WORDS), None).choosing(level="ordinal", order=WORDS)
    project = project.plus(label("i0", "high"), Entry("unusable", "i1"))
    for each in (project, project.plus(Entry("refit"))):
        scores = final_labels(each, ml.fit(each.data, level="ordinal", order=WORDS))[list(SCORES)]
        assert scores.iloc[0].tolist() == [3, 3, 3] and scores.iloc[1].isna().all()


def test_a_level_that_the_classes_cannot_have_leaves_the_fit_nominal():
    project = project_of(as_csv(WORDS), None)
    assert project.choosing(level="ordinal").fit_settings().level == "nominal"
    assert project.choosing(level="ratio", order=WORDS).fit_settings().level == "nominal"


def test_the_offer_on_review_sets_the_level_for_every_page():
    assert "like a scale" not in text(review(project_of()))
    key = Store().create(record_of(project_of(as_csv(WORDS), None)))
    link = dict(landing(work=key).query_params)
    app = click(review(work=key), "Treat as a scale")
    assert "95% interval" in text(app) and "like a scale" not in text(app)
    assert set(SCORES) <= set(review(work=key, view="export").dataframe[0].value)
    settings = landing(work=key).session_state["settings"]
    assert (settings.method, settings.level, settings.order) == ("auto", "ordinal", WORDS)
    assert landing(**link).session_state["settings"].level == "nominal"


def test_a_decision_keeps_its_own_number_where_the_fit_rounds_the_ratings():
    rng = np.random.default_rng(0)
    given = (np.repeat(rng.uniform(0, 100, 80), 3) + rng.normal(0, 4, 240)).round(3)
    votes = pd.DataFrame({"item": np.repeat(range(80), 3), "assessor": ["ann", "bob", "cy"] * 80, "label": given})
    project = project_of(votes.to_csv(index=False), None, layout="long").choosing(level="interval")
    app = ran(next(each for each in review(project, item="0").button if each.proto.shortcut == "1").click())
    project = app.session_state["project"]
    result = ml.fit(project.data, level="interval")
    row = final_labels(project, result).iloc[0]
    assert len(result.data.classes) < len(project.data.classes) and float(row["label"]) in given[:3]
    assert row["score"] == float(row["label"])
    assert abs(float(row.filter(like="p_").astype(float).idxmax()[2:]) - row["score"]) <= 1
