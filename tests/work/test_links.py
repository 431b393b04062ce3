"""What the pages share: the address, the method and the labels that leave them."""

import io
import json
from dataclasses import replace

import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from mlabel_core.cli import main
from mlabel_core.support.paths import APP_ROOT, SAMPLE_DATA
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.ui.test_review import click, do, ran, review, text
from tests.work.helpers import SHEET, label, project_of


def script(path):
    import runpy

    import streamlit as st

    from mlabel_core.ui.fitting import current_settings

    runpy.run_path(path)
    st.session_state["settings"] = current_settings()


def landing(**address):
    app = AppTest.from_function(script, args=(str(APP_ROOT / "app.py"),), default_timeout=60)
    app.query_params.update(address)
    return ran(app)


@pytest.fixture
def downloaded(monkeypatch):
    """Gives the name and the table of the labels that the last page to run offers."""
    offered, button = {}, st.download_button

    def watching(title, data, file_name, *others, **options):
        offered[title] = file_name, data
        return button(title, data, file_name, *others, **options)

    def download():
        name, make = offered["Download labels"]
        return name, pd.read_csv(io.BytesIO(make()), index_col="item")

    monkeypatch.setattr(st, "download_button", watching)
    return download


def test_review_and_the_command_give_the_same_labels_after_a_visit_to_the_demonstration(downloaded, tmp_path):
    key = Store().create(record_of(review().session_state["project"]))
    assert landing(work=key).session_state["settings"].method == "em-prior"
    assert downloaded()[0] == "labels-em-prior.csv"
    review(work=key, view="export")
    name, on_page = downloaded()

    files = [SAMPLE_DATA / "birds" / "votes.csv", "--items", SAMPLE_DATA / "birds" / "items.csv"]
    outcome = CliRunner().invoke(main, ["fit", *map(str, files), "--json", "--out", str(tmp_path / "out.csv")])
    written = pd.read_csv(tmp_path / "out.csv", index_col="item")
    pd.testing.assert_frame_equal(on_page[written.columns], written)
    assert "auto" in name and set(on_page["method"]) == {json.loads(outcome.stdout)["method"]}


def test_a_chosen_method_holds_on_every_page(downloaded):
    key = Store().create(record_of(project_of()))
    ran(landing(work=key).selectbox(key="controls-method").set_value("majority"))
    review(work=key, view="export")
    assert "majority" in downloaded()[0]


def test_the_landing_pages_download_has_a_decision_that_was_not_refitted(downloaded):
    landing(work=Store().create(record_of(project_of().plus(label("a", "fox")))))
    assert downloaded()[1].loc["a", ["label", "confidence", "p_fox"]].tolist() == ["fox", 1, 1]


def test_a_link_shows_the_run_that_was_copied_and_writes_nothing():
    key = Store().create(record_of(project_of().choosing(settings={"method": "em-prior"})))
    owner = landing(work=key)
    link = dict(owner.query_params)
    ran(owner.slider(key="controls-smoothing").set_value(1.0))
    saved = Store().load(key)

    assert landing(**link).session_state["settings"].smoothing == 0
    guest = landing(work=key, method="majority")
    assert guest.session_state["settings"].method == "majority"
    assert Store().load(key) == saved
    assert click(guest, "Use the saved settings").session_state["settings"].method == "em-prior"
    assert landing(work=key).session_state["settings"].smoothing == 1


def test_merging_a_samples_classes_outlasts_a_reload():
    def merge(state):
        state.reread(replace(state.current_project().options, rename={"dog": "cat"}))

    address = do(review(sample="pets"), merge).query_params
    assert list(review(**address).session_state["project"].data.classes) == ["cat"]


def test_the_question_is_in_the_address_and_stays_behind_with_its_work():
    app = review(project_of(SHEET, None))
    app = ran(app.selectbox(key="question-switch").set_value("tone"))
    assert review(**app.query_params).session_state["project"].question == "tone"
    assert "no question" in text(review(**app.query_params | {"question": "pitch"}))
    app = do(app, lambda state: state.open_sample("pets"))
    assert "question" not in app.query_params and "no question" not in text(app)
    assert "question-switch" not in [box.key for box in app.selectbox]


def test_an_id_stays_behind_with_its_work():
    app = do(review(project_of(), item="c"), lambda state: state.open_sample("pets"))
    assert "item" not in app.query_params and "no item" not in text(app)


def test_a_fits_warning_stands_wherever_its_labels_do():
    rows = [(n, who, "abc"[n // 20], "xy"[n % 2]) for n in range(60) for who in ("ann", "bob")]
    votes = "item,assessor,kind,side\n" + "".join(f"i{n},{who},{kind},{side}\n" for n, who, kind, side in rows)
    items = "item,position,size\n" + "".join(f"i{n},{n},{n * 7 % 11 / 3}\n" for n in range(60))
    project = project_of(votes, items, columns={"position": "number", "kind": "label", "side": "label"})
    key = Store().create(record_of(project.on("kind").choosing(settings={"method": "em-prior"})))
    pages = (
        landing(work=key, question="kind"),
        review(work=key, question="kind"),
        review(work=key, question="kind", view="export", export="question"),
        review(work=key, question="side", view="export"),
    )
    assert all(any("position" in warning.value for warning in page.warning) for page in pages)


def test_every_page_of_a_link_shows_its_question_and_writes_nothing():
    key = Store().create(record_of(project_of(SHEET, None).on("tone").choosing(settings={"method": "majority"})))
    saved = Store().load(key)
    for page in ("convergence", "data", "disagreement", "judges", "review"):
        app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=60)
        app.query_params.update(work=key, question="tone", method="em", level="ordinal")
        app = ran(app if page == "convergence" else app.switch_page(f"pages/{page}.py"))
        assert app.selectbox(key="question-switch").value == "tone", page
    assert Store().load(key) == saved
