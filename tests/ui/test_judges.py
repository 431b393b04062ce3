import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.judges.views import VIEWS
from mlabel_core.work.project import Project
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.analysis.judging.panels import label_studio_export, panel, project_of


def checked(app):
    assert not app.exception
    return app


def opened(**parameters):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page("pages/judges.py")
    app.query_params.update(parameters)
    return checked(app.run())


def saved(answers):
    return Store().create(record_of(project_of(answers)))


def headlines(app):
    return [metric.value.split()[-1] for metric in app.metric]


@pytest.mark.parametrize("sample", ["birds", "diagnoses"])
def test_data_without_a_judge_is_offered_the_sample(sample):
    app = opened(sample=sample)
    assert not app.metric
    checked(next(each for each in app.button if "simulated" in each.label).click().run())
    assert headlines(app)[0] == "Yes"


@pytest.mark.parametrize("view", VIEWS)
def test_a_link_names_the_view_and_the_judge(view):
    app = opened(sample="judges", view=view, judge="sim-judge-lenient")
    assert headlines(app)[0] == "No"
    assert len(app.dataframe) == 2


def test_a_larger_allowance_turns_the_verdict():
    app = opened(sample="judges", judge="sim-judge-lenient")
    assert headlines(checked(app.slider[0].set_value(0.25).run()))[0] == "Yes"


def test_a_marked_judge_and_ratings_are_saved_with_the_work():
    key = saved(panel(np.random.default_rng(0), list("12345")))
    app = checked(opened(work=key).button(key="judges-suggested").click().run())
    checked(app.toggle(key="judges-ratings").set_value(True).run())
    for view in VIEWS:
        assert 1 < float(headlines(opened(work=key, view=view))[1]) < 5


def test_a_judge_with_no_people_is_told_what_is_needed():
    key = saved({"llm": {item: "ab"[item % 2] for item in range(40)}})
    opened(work=key).button(key="judges-suggested").click().run()
    for view in VIEWS:
        assert headlines(opened(work=key, view=view)) == ["yet"] * 3


def test_one_click_reads_an_exports_predictions_and_marks_their_model():
    export = Upload(
        "export.json", label_studio_export(panel(np.random.default_rng(0), ["a", "b"], judge_skill=1), "llm")
    )
    key = Store().create(record_of(Project.read([export], ReadOptions())))
    assert headlines(checked(opened(work=key).button(key="judges-suggested").click().run()))[0] == "Yes"
    assert headlines(opened(work=key))[0] == "Yes"
