import json

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.teaching.samples import SAMPLE_DATA
from mlabel_core.ui.disagreement.choices import VIEWS
from mlabel_core.work.project import Project
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.analysis.disagreement.tables import honest
from tests.analysis.disagreement.test_findings import one_harsh_rater
from tests.work.helpers import project_of


def opened(**parameters):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page("pages/disagreement.py")
    app.query_params.update(parameters)
    return checked(app.run())


def checked(app):
    assert not app.exception
    return app


def button(app, label):
    return next(each for each in app.button if each.label == label)


@pytest.mark.parametrize("sample", ["pets", "diagnoses", "street"])
@pytest.mark.parametrize("view", VIEWS)
def test_each_view_opens_by_its_address(sample, view):
    app = opened(sample=sample, view=view)
    assert app.session_state["disagreement-view"] == view
    assert not app.error
    assert app.metric or app.dataframe or app.info


def test_several_questions_open_on_their_table_and_a_scale_is_offered():
    sheet = [Upload("sheet.csv", (SAMPLE_DATA / "headlines/votes.csv").read_bytes())]
    key = Store().create(record_of(Project.read(sheet, ReadOptions())))
    app = opened(work=key)
    before = app.dataframe[0].value.set_index("Question")
    assert list(before.index) == ["topic", "tone", "scope", "sourced", "importance"]
    assert before.columns[0] == "Alpha (95% CI)"  # So that it is in sight on a phone.
    checked(button(app, "Treat as a scale").click().run())
    after = app.dataframe[0].value.set_index("Question")
    assert list(after.index[after["Level"] == "ordinal"]) == ["tone", "importance"]
    one = opened(work=key, question="importance", view="overall")
    assert f"{float(one.metric[0].value):.2f}" == after.loc["importance", "Alpha (95% CI)"].split()[0]
    assert len(one.get("plotly_chart")) == 1


def test_on_a_scale_the_harsh_assessor_is_plotted_as_harsh():
    rng = np.random.default_rng(0)
    ratings = (rng.uniform(2, 6, (120, 1)) + rng.normal([-1, 0, 0, 0], [0.4, 0.4, 0.4, 1.2], (120, 4))).round()
    sheet = pd.DataFrame(ratings.clip(1, 7).astype(int), columns=[*"ABCD"]).to_csv(index_label="item").encode()
    project = Project.read([Upload("ratings.csv", sheet)], ReadOptions()).choosing(settings={"method": "majority"})
    app = opened(work=Store().create(record_of(project)), view="assessors", level="interval")
    checked(app.pills(key="assessor-part").set_value("raters").run())
    table = app.dataframe[0].value.set_index("Assessor")
    assert (table["Leniency"].idxmin(), table["Noise"].idxmax()) == ("A", "D")
    assert sorted(json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]["text"]) == [*"ABCD"]


def test_camps_can_be_adopted_and_each_gets_labels():
    app = opened(sample="camps")
    checked(button(app, "Compare groups").click().run())
    checked(button(app, "Adopt these camps as groups").click().run())
    assert [len(app.multiselect(key=f"group-{number}").value) for number in (0, 1)] == [12, 12]
    checked(button(app, "Labels for each group").click().run())
    assert [each.label for each in app.get("download_button")] == ["Download as CSV"]


def test_counts_get_all_that_needs_no_names():
    app = opened(sample="diagnoses")
    assert {metric.label: metric.value for metric in app.metric}["Fleiss's kappa"] == "0.430"
    assert "rough" in app.warning[0].value
    assert "does not say who" in opened(sample="diagnoses", view="assessors").info[0].value


def test_words_wait_for_the_users_order():
    app = opened(level="ordinal")
    nominal = app.metric[0].value
    assert "in order" in app.info[0].value
    order = app.multiselect(key="order")
    checked(order.set_value(order.options).run())
    assert "ordinal" in app.metric[0].label
    assert app.metric[0].value != nominal


def test_the_level_and_the_order_are_saved_with_the_work():
    key = Store().create(record_of(project_of()))
    app = opened(work=key)
    checked(app.selectbox(key="level").set_value("ordinal").run())
    checked(app.multiselect(key="order").set_value(["dog", "cat", "fox"]).run())
    later = opened(work=key)
    assert later.multiselect(key="order").value == ["dog", "cat", "fox"]
    assert (later.metric[0].label, later.metric[0].value) == (app.metric[0].label, app.metric[0].value)
    assert "ordinal" in later.metric[0].label
    checked(later.selectbox(key="level").set_value("nominal").run())
    assert opened(work=key).selectbox(key="level").value == "nominal"


@pytest.mark.parametrize(("view", "chart"), [("classes", 0), ("assessors", 1)])
def test_the_matrices_follow_the_order(view, chart):
    order = ("fox", "cat", "dog")
    app = opened(work=Store().create(record_of(project_of().choosing(level="ordinal", order=order))), view=view)
    assert json.loads(app.get("plotly_chart")[chart].proto.spec)["layout"]["xaxis"]["ticktext"] == [*order]


def test_an_exclusion_changes_the_findings_and_can_be_undone():
    app = opened(view="assessors")
    before = app.markdown[0].value
    for _ in range(2):
        checked(button(app, "Exclude").click().run())
    assert len(app.multiselect(key="excluded").value) == 2
    checked(button(app, "Undo the last change").click().run())
    assert len(app.multiselect(key="excluded").value) == 1
    assert app.markdown[0].value != before
    checked(button(app, "Bring everyone back").click().run())
    assert app.markdown[0].value == before


def test_the_last_assessor_cannot_be_excluded():
    app = opened(sample="pets", view="assessors")
    chooser = app.multiselect(key="excluded")
    checked(chooser.set_value(chooser.options).run())
    assert app.multiselect(key="excluded").value == []


def test_a_group_can_be_made_and_removed():
    app = opened(view="assessors")
    checked(app.pills(key="assessor-part").set_value("groups").run())
    app.text_input(key="new-group-name").set_value("models")
    members = app.multiselect(key="new-group-members")
    members.set_value(members.options[:2])
    checked(button(app, "Add the group").click().run())
    assert list(app.dataframe[0].value["Compared"]) == [
        "Within models",
        "Within everyone else",
        "Between models and everyone else",
    ]
    checked(app.multiselect(key="group-0").set_value([]).run())
    assert not app.dataframe


def saved(frame, **choices):
    upload = Upload("votes.csv", frame.to_csv(index_label="item").encode())
    return Store().create(record_of(Project.read([upload], ReadOptions(layout="wide")).choosing(**choices)))


def test_a_harsh_raters_finding_leads_to_their_use_of_the_scale():
    data = one_harsh_rater()
    sheet = pd.DataFrame(data.votes.choice.reshape(-1, 6) + 1, columns=[f"rater_{n}" for n in range(6)])
    app = opened(work=saved(sheet, level="ordinal"))
    assert "rates lower" in app.markdown[0].value and any("ICC" in each.value for each in app.caption)
    checked(app.button(key="finding-0").click().run())
    assert (app.selectbox(key="assessor").value, app.session_state["assessor-chart"]) == ("rater_5", "habits")


def test_names_with_a_long_shared_beginning_are_told_apart_in_menus_and_tables():
    long = "a complaint about the delivery of a parcel that was ordered online, of kind "
    table = honest(np.random.default_rng(0), np.arange(60) % 3, [0.7] * 3, 3)
    sheet = pd.DataFrame(table, columns=[f"rater_{n}" for n in range(3)]).map(lambda at: long + "ABC"[at])
    app = opened(work=saved(sheet.rename(index=lambda item: f"{long}{item}")), view="classes")
    for shown in (app.selectbox(key="first-class").options, app.dataframe[0].value["Item"].tolist()):
        assert len({name[:32] for name in shown}) == len(shown) > 1


def test_groups_that_differ_are_said_to_once_on_the_items_view():
    app = opened(sample="camps", view="items")
    assert sum("items differently" in each.value for each in (*app.markdown, *app.warning)) == 1


@pytest.mark.parametrize(("form", "charts"), [("opinions", 2), ("grid", 1)])
def test_the_items_have_other_forms(form, charts):
    app = opened(sample="birds", view="items")
    assert len(checked(app.button_group(key="item-form").set_value(form).run()).get("plotly_chart")) == charts


def test_continuous_ratings_open_in_every_view():
    rng = np.random.default_rng(0)
    ratings = (rng.normal(50, 15, (80, 1)) + rng.normal(0, 5, (80, 3))).round(2)
    key = saved(pd.DataFrame(ratings, columns=["rater_1", "rater_2", "rater_3"]))
    assert "interval" in opened(work=key).metric[0].label
    assert all(opened(work=key, view=view).dataframe for view in ("classes", "assessors", "items"))


def test_rounds_are_drawn_and_a_drifting_assessor_can_be_left_out_and_counted_again():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=240)
    answers = np.where(rng.random((240, 4)) < 0.9, truth[:, None], rng.integers(3, size=(240, 4)))
    answers[170:, 1] = 2
    item, who = np.indices(answers.shape).reshape(2, -1)
    votes = pd.DataFrame({"item": item, "assessor": np.array(["ann", "bo", "cy", "di"])[who], "round": 1 + item // 120})
    votes["label"] = np.array(["anger", "fear", "joy"])[answers.ravel()]
    votes["timestamp"] = pd.Timestamp("2026-03-02") + pd.to_timedelta(item, "min")
    project = Project.read([Upload("votes.csv", votes.to_csv(index=False).encode())], ReadOptions())
    app = opened(work=Store().create(record_of(project)))
    assert {"Round by round", "How many more items?"} <= {heading.value for heading in app.subheader}

    app.query_params["view"] = "assessors"
    checked(button(checked(app.run()), "Leave out their votes from then").click().run())
    assert any("bo" in each.value and "are left out from" in each.value for each in app.markdown)
    checked(button(app, "Count them again").click().run())
    assert button(app, "Leave out their votes from then")
