"""The landing page's settings, address and messages, without a browser."""

import re
import threading

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.reading.options import Upload
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.support.progress import Stopped
from mlabel_core.ui import background
from tests.charts.odd_data import CASES


def script(uploads, path):
    import runpy

    import streamlit as st

    from mlabel_core.ui.fitting import current_settings
    from mlabel_core.ui.state import open_uploads

    if uploads and not st.session_state.get("uploaded"):
        st.session_state["uploaded"] = True
        open_uploads(uploads)
    runpy.run_path(path)
    st.session_state["settings"] = current_settings()


def visit(case=None, **query):
    app = AppTest.from_function(script, args=(CASES.get(case), str(APP_ROOT / "app.py")), default_timeout=120)
    app.query_params.update(query)
    app.run()
    assert not app.exception
    return app


def words(app):
    text = " ".join(element.value for kind in (app.markdown, app.warning, app.error) for element in kind)
    return text.replace("\\", "").replace("\u2060", "")


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()


def test_it_opens_fitted_on_em_prior_following_an_overturned_item():
    app = visit()
    assert app.session_state["settings"].method == "em-prior"
    assert "(overturned)" in app.selectbox(key="controls-item").options[0]
    assert app.metric[0].label == "Converged"
    assert "For labels that you will use, choose Auto" in words(app)
    click(app, "Use Auto")
    assert app.session_state["settings"].method == "auto"


def test_a_link_sets_the_projects_settings_and_a_widget_sets_the_link():
    app = visit(
        sample="wine", method="EM-Prior", C="0.25", smoothing="3.5", classifier="kernel", tol="0.005", max_iter="7"
    )
    settings = app.session_state["settings"]
    assert (settings.method, settings.C, settings.smoothing, settings.classifier) == ("em-prior", 0.25, 3.5, "kernel")
    assert (settings.tol, settings.max_iter) == (0.005, 7)
    app.slider(key="controls-smoothing").set_value(0.0).run()
    app.selectbox(key="controls-method").set_value("majority").run()
    assert app.slider(key="controls-smoothing").value == app.session_state["settings"].smoothing == 0
    assert "smoothing" not in app.query_params
    assert "majority" in app.query_params["method"]

    app.query_params.clear()  # As after a visit to another page.
    app.run()
    assert "0.25" in app.query_params["C"]


@pytest.mark.parametrize(
    ("query", "remedy"),
    [
        ({"method": "best"}, "one of auto, majority"),
        ({"smoothing": "nan"}, "a number from 0 to 1,000"),
        ({"C": "0"}, "a number above 0"),
        ({"max_iter": "2.5"}, "a whole number"),
        ({"trust_gold": "yes"}, "no gold to trust"),
    ],
)
def test_a_bad_setting_in_a_link_gets_one_message(query, remedy):
    app = visit("no features or gold", **query)
    assert len(app.warning) == 1
    assert remedy in words(app)
    assert app.metric


def test_a_link_follows_an_item_or_says_that_there_is_none():
    assert visit("ties", item="c-item 7").selectbox(key="controls-item").value == "c-item 7"
    assert "No item has the id" in visit("ties", item="nobody").toast[0].value


@pytest.mark.parametrize(("case", "why"), [("useless features", "features do not"), ("no features", "no features")])
def test_other_data_opens_on_auto_says_why_and_offers_em_prior(case, why):
    app = visit(case)
    assert app.session_state["settings"].method == "auto"
    assert why in words(app)
    click(app, "Try EM+Prior")
    assert app.session_state["settings"].method == "em-prior"
    assert ":material/warning:" in words(app)


@pytest.mark.parametrize("steps", [5, 50])
def test_on_a_scale_the_summary_is_of_scores(steps, monkeypatch):
    rows = [f"essay {n},{n % steps},{(n + n % 3) % steps},{max(n % steps - n % 2, 0)}" for n in range(100)]
    monkeypatch.setitem(CASES, "ratings", [Upload("ratings.csv", "\n".join(["item,Ana,Ben,Chi", *rows]).encode())])
    app = visit("ratings", level="interval")
    figures = {metric.label: metric.value for metric in app.metric}
    assert float(figures["Scores move by"]) < float(figures["Typical 95% interval"].strip("± ")) < steps / 2
    assert ("Differ from the majority" in figures) == (", and overturned" in words(app)) == (steps == 5)


def open_sections(app):
    for section in ("objective", "calibration", "comparison"):
        app.session_state[f"section-{section}"] = True
    app.run()
    assert not app.exception


@pytest.mark.parametrize(
    ("method", "live"),
    [
        ("majority", set()),
        ("em", {"classifier", "C", "tol", "max_iter"}),
        ("em-prior", {"smoothing", "sharpness", "classifier", "C", "tol", "max_iter"}),
        ("auto", {"shrinkage", "classifier", "C", "tol", "max_iter"}),
        ("dawid-skene", {"shrinkage", "tol", "max_iter"}),
    ],
)
def test_settings_that_the_method_ignores_are_greyed_out(method, live):
    app = visit("gaps", method=method)
    enabled = {widget.key for widget in (*app.slider, *app.selectbox, *app.number_input) if not widget.disabled}
    assert enabled == {f"controls-{name}" for name in {"method", "item", *live}}


def test_smoothing_is_greyed_out_until_the_prior_comes_from_shares():
    app = visit("gaps")
    assert app.slider(key="controls-smoothing").disabled
    app.query_params["prior"] = "shares"
    assert not app.run().slider(key="controls-smoothing").disabled


def test_auto_on_an_upload_does_not_complain_of_the_prior_that_the_page_chose():
    app = visit("gaps")
    for method in ("auto", "em-prior", "auto"):
        app.selectbox(key="controls-method").set_value(method).run()
    assert app.session_state["settings"].prior == "agreement"
    assert "ignores the setting" not in words(app)


def test_the_accuracy_above_the_player_is_the_prior_of_a_single_vote(monkeypatch):
    rows = [f"item {n},Ana,{('cat', 'dog', 'fox')[n % 3]},{n % 3 + n % 7 / 10}" for n in range(90)]
    monkeypatch.setitem(CASES, "single", [Upload("one.csv", "\n".join(["item,assessor,label,size", *rows]).encode())])
    app = visit("single", method="em-prior", prior="agreement")
    stated = int(re.search(r"right about (\d+)%", words(app))[1])
    shown = re.findall(r'title="\w+: (0\.\d+)"', "".join(html.proto.body for html in app.get("html")))
    assert round(100 * max(map(float, shown))) == stated


def test_trusted_gold_is_left_out_of_accuracy_and_says_when_nothing_is_left():
    app = visit("gaps")
    assert len(app.metric) == 4
    app.toggle(key="controls-trust_gold").set_value(True).run()
    assert len(app.metric) == 3
    assert "60 items are pinned" in words(app)
    assert "nothing left to work out" in words(app)
    open_sections(app)
    assert "1 iteration, so there is no curve" in words(app)
    assert "the methods cannot differ" in words(app)
    assert "Turn off Trust gold" in app.caption[-1].value
    click(app, "Stop trusting gold")
    assert len(app.metric) == 4


@pytest.mark.parametrize("case", ["one class", "one item", "counts only", "candidates", "unvoted items", "ties"])
def test_every_section_opens_on_unusual_data(case):
    app = visit(case)
    open_sections(app)
    assert "90% sure" in words(app)
    assert "Every method that this data supports" in words(app)


def test_work_is_kept_for_its_key_and_stopped_when_superseded(monkeypatch):
    monkeypatch.setattr(background.st, "session_state", {})
    reports = []

    def work(report):
        reports.append(report)
        return threading.current_thread()

    first = background.in_background("slot", 1, work, text="")
    assert first is not threading.current_thread()
    assert background.in_background("slot", 1, work, text="") is first
    background.in_background("slot", 2, work, text="")
    superseded, current = reports
    current("Going on", 0.5)
    with pytest.raises(Stopped):
        superseded("Going on", 0.5)


def test_a_users_thin_votes_open_on_the_prior_from_agreement_and_no_label_is_certain(monkeypatch):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=300)
    said = np.where(rng.random(300) < 0.8, truth, rng.integers(3, size=300))
    table = pd.DataFrame({"item": range(300), "assessor": rng.choice(["Ana", "Ben"], 300), "label": said})
    items = pd.DataFrame({"item": range(300), "size": rng.normal(3 * truth), "weight": rng.normal(truth)})
    files = {"votes": table.replace({"label": dict(enumerate("abc"))}), "items": items}
    uploads = [Upload(f"{role}.csv", each.to_csv(index=False).encode(), role) for role, each in files.items()]
    monkeypatch.setitem(CASES, "thin", uploads)
    app = visit("thin")
    assert (app.session_state["settings"].method, app.session_state["settings"].prior) == ("em-prior", "agreement")
    assert "π assumes a vote to be right" in words(app)
    assert "overturned the majority on" in words(app)

    for method in ("majority", "em-prior"):
        app.selectbox(key="controls-method").set_value(method).run()
    assert app.session_state["settings"].prior == "agreement"
    app.session_state["controls-prior"] = "shares"
    app.query_params["prior"] = "shares"
    assert app.run().session_state["settings"].prior == "shares"
    assert visit().session_state["settings"].prior == "shares"
