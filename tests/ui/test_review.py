"""The Review page and the visitor's state, without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.work.opening import with_batch
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.work.helpers import SHEET, TICKS, label, project_of, upload


def script():
    import runpy

    import streamlit as st

    from mlabel_core.data.errors import InputError
    from mlabel_core.support.paths import APP_ROOT
    from mlabel_core.ui import navigation, state

    try:
        st.session_state.pop("action", lambda state: None)(state)
    except InputError as error:
        st.session_state["refusal"] = str(error)
    st.session_state["project"] = state.current_project()
    with navigation.activity.running():
        runpy.run_path(str(APP_ROOT / "pages" / "review.py"))


def review(project=None, **address):
    app = AppTest.from_function(script, default_timeout=60)
    app.query_params.update(address | ({"work": Store().create(record_of(project))} if project else {}))
    return ran(app)


def ran(app):
    app = app.run()
    assert not app.exception, app.exception[0].value
    return app


def do(app, action):
    app.session_state["action"] = action
    return ran(app)


def click(app, label):
    return ran(next(button for button in app.button if button.label.startswith(label)).click())


def text(app):
    return " ".join(element.value for element in [*app.caption, *app.markdown, *app.warning, *app.success])


@pytest.mark.parametrize("slug", [slug for slug in SAMPLES if slug not in ("spans", "boxes")])
def test_every_view_draws_on_every_sample(slug):
    app = click(review(sample=slug), "Unusable")
    for view in ("audit", "decisions", "export"):
        app.query_params["view"] = view
        app = ran(app)
    assert "1 decided in review" in text(app)


def test_one_class_and_one_assessor_can_be_reviewed_to_the_end():
    app = click(click(review(project_of("item,assessor,label\na,ann,cat\nb,ann,cat\n", None)), "cat"), "cat")
    assert "Every item is decided" in text(app)
    assert "1 to go" in text(click(app, "Undo"))


def test_any_of_very_many_classes_can_be_chosen():
    rows = "".join(f"i{item},{name},class {item % 40}\n" for item in range(200) for name in ("ann", "bob"))
    app = review(project_of("item,assessor,label\n" + rows, None), item="i7")
    app = ran(app.selectbox[-1].set_value(0))
    assert app.session_state["project"].log.labels == {"i7": "class 0"}


def test_a_filter_narrows_the_queue():
    app = review(project_of())
    assert "4 to go" in text(ran(app.selectbox(key="review-filter-Assessor").set_value("Voted on by cy")))


def test_a_cut_off_says_how_many_items_it_keeps():
    app = do(review(project_of(), view="export"), lambda state: state.update_project(settings={"method": "majority"}))
    assert "Keeps 4 of 6 items" in text(ran(app.slider[0].set_value(0.6)))


def test_no_save_stores_nothing_and_keeps_a_way_back(monkeypatch):
    monkeypatch.setenv("MLABEL_NO_SAVE", "1")
    app = click(do(review(), lambda state: state.open_uploads(project_of().uploads)), "fox")
    assert "saves nothing" in text(app) and "two minutes" in text(app) and "work" not in app.query_params
    assert list(Store().path.parent.iterdir()) == []
    app = click(do(app, lambda state: state.open_sample("pets")), "Back to")
    assert list(app.session_state["project"].log.labels.values()) == ["fox"]


@pytest.mark.parametrize(
    "action",
    [
        lambda state: state.open_uploads([upload("PK, but no more", "work.mlabel")]),
        lambda state: state.open_uploads([upload("")]),
        lambda state: state.change_reading(with_batch(state.current_project(), [upload("")])),
    ],
)
def test_a_refused_file_changes_nothing(action):
    app = review(project_of())
    before, address = app.session_state["project"], dict(app.query_params)
    app = do(app, action)
    assert app.session_state["refusal"] and app.session_state["project"] is before
    assert dict(app.query_params) == address and len(Store().listing()) == 1


def test_visitors_share_a_samples_data_but_not_their_decisions():
    first, second = click(review(sample="pets"), "cat"), review(sample="pets")
    mine, theirs = (app.session_state["project"] for app in (first, second))
    assert mine.as_read is theirs.as_read and mine.log.decisions and not theirs.log.decisions


@pytest.mark.parametrize(("level", "wanted"), [("ordinal", "fox dog cat"), ("nominal", "cat dog fox")])
def test_the_keys_follow_the_order_of_an_ordered_level(level, wanted):
    app = review(project_of().choosing(level=level, order=("fox", "gone", "dog")))
    keys = {each.proto.shortcut: each.label for each in app.button if (each.key or "").startswith("class-")}
    assert list(keys.items()) == list(zip("123", wanted.split(), strict=True))


def test_the_queue_stays_on_an_item_until_its_contested_questions_are_decided():
    app = click(review(project_of(SHEET, None), item="a"), "arts")
    app = click(app, "good")
    logs = app.session_state["project"].logs
    assert (logs["topic"].labels, logs["tone"].labels) == ({"a": "arts"}, {"a": "good"})
    assert "item" not in app.query_params
    assert click(app, "Undo").session_state["project"].logs["tone"].labels == {}


def test_taking_back_every_decision_can_be_undone():
    app = review(project_of().plus(label("a", "dog"), label("b", "cat"), label("c", "fox")), view="decisions")
    app.session_state["decisions-3"] = {"selection": {"rows": [0, 1, 2], "columns": [], "cells": []}}
    app = ran(app)
    app.session_state["decisions-3"] = {"selection": {"rows": [0, 1, 2], "columns": [], "cells": []}}
    app = click(app, "Take back")
    assert app.session_state["project"].log.labels == {}
    assert click(app, "Undo").session_state["project"].log.labels == {"a": "dog", "b": "cat", "c": "fox"}


def test_the_audit_hides_a_column_of_predictions():
    items = "item,text,prediction\n" + "".join(f"{item},the story of animal {item},fox\n" for item in "abcdef")
    app = review(project_of(items=items), view="audit")
    shown = " ".join(element.proto.body for element in app.get("html"))
    assert "the story of animal" in shown and "prediction" not in shown


def test_names_that_share_a_long_beginning_are_told_apart():
    start = "a very long beginning that all of these names have in common, " * 2
    rows = "".join(f"{start}{n}.jpg,{who},{start}{(n + len(who)) % 3}\n" for n in range(4) for who in ("ann", "cy"))
    project = project_of("item,assessor,label\n" + rows.replace(", ", " "), None)
    decided = project.plus(*(label(item, project.as_read.classes[0]) for item in project.as_read.items[:3]))
    app = review(decided)
    assert len({button.label for button in app.button if str(button.key).startswith("class-")}) == 3
    shown = review(decided, view="decisions").dataframe[0].value["item"]
    assert all(len(pair) < 50 for pair in app.selectbox(key="review-filter-Confused pair").options)
    assert shown.nunique() == 3 and shown.str.len().max() < 60


def test_the_audit_says_what_a_correction_in_the_queue_would_change_and_why_it_does_not():
    slipped = project_of().plus(label("a", "dog", audit=True), label("f", "dog", audit=True))
    assert "in the queue. With" not in text(review(slipped, view="audit"))
    app = review(slipped.plus(label("a", "cat")), view="audit")
    assert app.metric[0].value == "50%" and "would be **100%**" in text(app) and "blind" in text(app)


def test_ticks_are_reviewed_by_their_contested_classes():
    app = click(review(project_of(TICKS, None, ticks="each")), "no")
    decided = {name: log.labels for name, log in app.session_state["project"].logs.items() if log.labels}
    assert decided == {"dog": {"a": "no"}}
    assert "Every contested question is decided" in text(click(app, "yes"))


def test_the_switch_names_the_question_that_the_keys_answer():
    def questions(app):
        asked = next(each.value for each in app.markdown if each.value in ("**topic**", "**tone**"))
        return app.selectbox(key="question-switch").value, asked.strip("*")

    app = review(project_of(SHEET, None), item="a")
    assert questions(app) == ("topic", "topic")
    assert questions(click(app, "arts")) == ("tone", "tone")
    assert questions(click(app, "good")) == ("topic", "topic")
    app.query_params["order"] = "questions"
    assert questions(ran(app)) == ("tone", "tone")
    assert questions(ran(app.selectbox(key="question-switch").set_value("topic"))) == ("topic", "topic")


def test_the_export_says_that_a_judges_votes_count_and_that_later_votes_are_left_out():
    votes = "id,rater,label,timestamp\n" + "".join(
        f"s{n},{who},{'ab'[n % 2]},2025-03-{n + 1:02} 09:00\n" for n in range(9) for who in ("Ana", "Ben", "gpt")
    )
    project = project_of(votes, None)
    plain = text(review(project, view="export"))
    chosen = project.with_assessors(judges=frozenset({"gpt"}), cutoffs={"Ben": float(project.data.votes.time.max())})
    for phrase in ("the judges' votes count", "the later votes of 1 assessor left out"):
        assert phrase not in plain
        assert phrase in text(review(chosen, view="export"))
