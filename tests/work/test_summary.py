"""The page, the report, the commands and the downloads give the same figures for the same saved work."""

import io
import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.report.page import report_html
from mlabel_core.report.reliability import reliability_bytes
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.record import pack, record_of
from mlabel_core.work.store import Store
from mlabel_core.work.summary import WorkSummary
from tests.cli.test_agreement import mlabel, words_of

STEPS, PEOPLE = ["low", "mid", "high"], ["Ana", "Ben", "Chi", "Dev"]


@pytest.fixture(scope="module")
def table():
    """Places in STEPS, items × assessors. Dev is careless, and the judge is too high."""
    rng = np.random.default_rng(0)
    exact = rng.normal(1, 0.8, (150, 1)) + rng.normal([0, 0, 0, 0, 0.7], [0.4, 0.4, 0.4, 2, 0.6], (150, 5))
    return pd.DataFrame(exact.round().clip(0, 2).astype(int), columns=[*PEOPLE, "llm"])


@pytest.fixture(scope="module")
def project(table):
    """With a judge, an exclusion, a level, a merge, decisions and every choice of the Judges page."""
    votes = table.map(STEPS.__getitem__).rename_axis("item").reset_index().melt("item", None, "assessor", "label")
    votes.loc[(votes["label"] == "mid") & (votes["assessor"] == "Ben"), "label"] = "medium"
    upload = Upload(
        "votes.csv", votes.assign(batch=np.where(votes["item"] % 2, "new", "old")).to_csv(index=False).encode()
    )
    read = Project.read([upload], ReadOptions(rename={"medium": "mid"}))
    chosen = read.choosing(
        level="ordinal", order=tuple(STEPS), audit_only=True, rate_of="low", epsilon=0.2, split="batch"
    )
    audit = [Entry("label", str(item), STEPS[item % 2], audit=True) for item in range(40)]
    return chosen.with_assessors(judges=frozenset({"llm"}), excluded=frozenset({"Dev"})).plus(*audit)


@pytest.fixture
def work_file(project, tmp_path):
    (tmp_path / "work.mlabel").write_bytes(pack(record_of(project)))
    return tmp_path / "work.mlabel"


def page(name, project, **parameters):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page(f"pages/{name}.py")
    app.query_params.update(work=Store().create(record_of(project)), **parameters)
    assert not app.run().exception
    return app


def reports(project, work_file):
    """The text of the page's download and of the command's file."""
    work, out = WorkSummary(project), work_file.with_suffix(".html")
    mlabel("report", work_file, "--method", "majority", "--out", out)
    return [words_of(report_html(work, InputError("No fit."))), words_of(out.read_text("utf-8"))]


def test_every_output_gives_the_peoples_alpha(table, project, work_file):
    before, after = (krippendorff.alpha(table[who].T, level_of_measurement="ordinal") for who in (PEOPLE, PEOPLE[:3]))
    found = json.loads(mlabel("agreement", work_file, "--json"))
    saved = pd.read_csv(io.BytesIO(reliability_bytes(WorkSummary(project).table, "csv")))
    assert [found["krippendorff_alpha"]["value"], saved["krippendorff_alpha"][0]] == pytest.approx([after] * 2)
    assert page("disagreement", project).metric[0].value == f"{after:.3f}"
    panel = page("disagreement", project, view="assessors").dataframe[0].value
    assert panel.iloc[0, 1:].tolist() == [f"{before:.3f}", f"{after:.3f}"]
    for text in reports(project, work_file):
        assert f"{before:.3f} {after:.3f}" in " ".join(text.split())
        assert all(finding["headline"] in text for finding in found["findings"])


def test_ties_confusions_and_records_leave_the_judge_out(table, project):
    summary, people = WorkSummary(project).disagreement, table[PEOPLE[:3]]
    assert summary.items.tied == (people.nunique(axis=1) == 3).sum()
    matches = (people[["Ben", "Chi"]].eq(people["Ana"], axis=0)).to_numpy().mean()
    assert summary.assessors.agreement.value[0] == pytest.approx(matches)
    pair = summary.classes.pairs[0]
    first, second = (STEPS.index(name) for name in summary.data.classes[[pair.first, pair.second]])
    assert pair.items == ((people == first).any(axis=1) & (people == second).any(axis=1)).sum()


def test_every_output_gives_the_chosen_class_from_the_audit_alone(project, work_file):
    found = json.loads(mlabel("judge", work_file, "--json"))
    judge = found["judges"]["llm"]
    assert (judge["labels_from"], found["epsilon"], judge["split"]["column"]) == ("the audit", 0.2, "batch")
    assert judge["shares"]["low"]["people"]["value"] == 0.5 and '"low"' in judge["rate"]
    assert page("judges", project).metric[1].value == f"{judge['shares']['low']['value']:.1%}"
    assert all(judge["rate"] in text and judge["verdict"] in text for text in reports(project, work_file))


def test_the_choices_made_on_the_judges_page_are_saved(project):
    app = page("judges", project.choosing(audit_only=False, rate_of=None), view="rate")
    app.selectbox(key="rate_of").set_value("low").run()
    shown = app.toggle(key="audit_only").set_value(True).run().metric[1].value
    later = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page("pages/judges.py")
    later.query_params["work"] = app.query_params["work"]
    assert later.run().metric[1].value == shown == page("judges", project).metric[1].value


def test_an_excluded_judge_can_be_brought_back_on_its_page(project):
    app = page("judges", project.with_assessors(excluded=frozenset({"llm"})))
    assert not app.metric and not any("mlabel calls no model" in each.value for each in app.markdown)
    assert next(each for each in app.button if each.label == "Bring back").click().run().metric
