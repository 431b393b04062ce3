import random

import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.reading.options import CHOICES, DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from mlabel_core.reading.summary import sentence
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.data.controls import _MENUS
from mlabel_core.ui.navigation import TITLES

_draw = random.Random(0)
TRUTH = [_draw.choice("123") for _ in range(24)]


def vote(item):
    return TRUTH[item] if _draw.random() < 0.8 else _draw.choice("123")


@pytest.fixture(autouse=True)
def _same_votes_in_any_order():
    _draw.seed(1)


def lines(header, row):
    return f"{header}\n" + "".join(f"{row(item)}\n" for item in range(24))


SHEET = lines("id,rater_A,rater_B", lambda n: f"s{n},{vote(n)},{vote(n)}")
LONG = lines("id,rater,label", lambda n: "\n".join(f"s{n},{who},{vote(n)}" for who in ("Ana", "Ben", "Chi")))
REPEATED = LONG + lines("", lambda n: f"s{n},Ana,{'231'[int(TRUTH[n]) - 1]}\ns{n},Ben,{vote(n)}")


def opened(**files):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=90).switch_page("pages/data.py").run()
    return upload(app, **files) if files else app


def upload(app, **files):
    box = next(box for box in app.file_uploader if box.label.startswith("Your votes"))
    box.set_value(
        [(name if "." in name else f"{name}.csv", text.encode(), "text/csv") for name, text in files.items()]
    ).run()
    assert not app.exception
    return app


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def tab(app, name):
    app.session_state["data-details"] = name
    return app.run()


def project(app):
    return app.session_state["visit"].access.work.project


def read(options=DEFAULT_OPTIONS, **files):
    return read_files([Upload(f"{name}.csv", text.encode()) for name, text in files.items()], options)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (SHEET, {}, "24 items, each coded by rater_A and rater_B as 1, 2 or 3."),
        (
            SHEET + "x,1,\ny,,\n",
            {},
            "25 items, each coded by 1 or 2 of rater_A and rater_B as 1, 2 or 3. 1 more item has no vote.",
        ),
        ("item,no,yes\na,1,2\nb,5,1\n", {"layout": "counts"}, "2 items, each coded 3 to 6 times as no or yes."),
        (REPEATED, {"repeats": "all"}, "24 items, each coded 5 times by Ana, Ben and Chi as 1, 2 or 3."),
        (
            lines("id,tone_A,tone_B,topic_A,topic_B", lambda n: f"s{n},{vote(n)},{vote(n)},t{vote(n)},t{vote(n)}"),
            {},
            "24 items, each coded by A and B on 2 questions: tone and topic.",
        ),
    ],
)
def test_one_sentence_says_what_was_read(text, options, said):
    assert sentence(read(ReadOptions(**options), votes=text).questions) == said


@pytest.mark.parametrize(
    ("text", "arrived"),
    [
        (lines("id,length,colour", lambda n: f"s{n},{n * 1.37:.2f},{'rgb'[n % 3]}"), lambda data: data.has_features),
        (lines("id,gold", lambda n: f"s{n},{TRUTH[n]}"), lambda data: data.has_gold),
        (lines("id,label", lambda n: f"s{n},{TRUTH[n]}"), lambda data: data.has_gold),
        ("rater,team\nAna,day\nBen,day\nChi,night\n", lambda data: data.assessor_facts["team"]["Chi"] == "night"),
    ],
    ids=["features", "gold", "labels", "assessors"],
)
def test_a_later_file_is_offered_to_the_work(text, arrived):
    app = upload(opened(votes=LONG), more=text)
    press(app, "Add to this work")
    if text.startswith("id,label"):  # It may be gold, or one more assessor's.
        press(app, "Use reading 1")
    assert arrived(project(app).as_read)
    assert (project(app).name, len(project(app).as_read.votes)) == ("votes.csv", 72)


def test_other_votes_start_new_work_and_a_lone_file_can():
    app = upload(opened(votes=LONG), second=SHEET)
    assert project(app).name == "second.csv"
    press(upload(app, third=lines("id,label", lambda n: f"s{n},{TRUTH[n]}")), "Start new work with it")
    assert project(app).name == "third.csv"


def test_the_preview_shows_a_number_as_it_was_settled():
    app = opened(votes=lines("id;rater_1;rater_2;size", lambda n: f"s{n};{vote(n)};{vote(n)};1,{100 + n}"))
    next(button for button in app.button if (button.key or "").startswith("data-choice-comma")).click().run()
    assert tab(app, "Items").dataframe[0].value["size"][0] == "1.1"


def test_no_sample_is_shown_while_an_upload_waits_for_an_answer():
    ticks = ["cat;dog", "cat", "dog;fox", "fox"]
    app = opened(votes=lines("id,rater,label", lambda n: f"s{n},Ana,{ticks[n % 4]}\ns{n},Ben,{ticks[n % 4][:3]}"))
    assert not figures(app)
    for page in ("disagreement", "judges", "review"):
        app.switch_page(f"pages/{page}.py").run()
        assert not figures(app)
        assert not app.get("download_button")
        assert all(button.label.startswith("Cancel") for button in app.button)
    app.switch_page("pages/data.py").run()
    next(button for button in app.button if (button.key or "").startswith("data-choice-each")).click().run()
    assert list(project(app).datasets) == ["cat", "dog", "fox"]


def test_a_merge_belongs_to_its_question_and_a_question_can_be_left_out():
    header = "id,x_rater1,x_rater2,y_rater1,y_rater2"
    app = opened(votes=lines(header, lambda n: f"s{n},{vote(n)},{vote(n)},{vote(23 - n)},{vote(23 - n)}"))
    tab(app, "Classes").multiselect[0].set_value(["1", "2"])
    app.session_state["data-details"] = "Classes"
    press(app, "Rename or merge")
    assert {name: len(data.classes) for name, data in project(app).datasets.items()} == {"x": 2, "y": 3}
    tab(app, "Questions").multiselect[0].set_value(["x"])
    app.session_state["data-details"] = "Questions"
    press(app, "Apply")
    assert {name: len(data.classes) for name, data in project(app).datasets.items()} == {"y": 3}


def figures(app):
    assert not app.exception
    kinds = [each.type for each in app.main]
    return {"metric", "dataframe", "plotly_chart"} & {*kinds[kinds.index("title") :]}


def test_no_page_gives_a_figure_until_a_reading_is_chosen():
    app, offers = opened(votes=REPEATED), read(votes=REPEATED).readings
    for page in [*sorted(TITLES.keys() - {"paper", "bayes", "data"}), "data"]:
        assert not figures(app.switch_page(f"pages/{page}.py").run())
    press(app, f"Use reading {[offer.votes for offer in offers].index(120) + 1}")
    assert (len(project(app).as_read.votes), project(app).doubts) == (120, ())
    assert figures(app)


def test_cancelling_a_question_returns_to_the_work_as_it_was():
    app = upload(opened(first=SHEET), second=REPEATED.replace("s", "other"))
    press(app, "Cancel")
    assert (project(app).name, bool(figures(app))) == ("first.csv", True)


@pytest.mark.parametrize("is_together", [True, False])
def test_a_saved_mapping_answers_the_question(is_together):
    offer = next(offer for offer in read(votes=REPEATED).readings if offer.votes == 120)
    mapping = {"mapping.json": offer.mapping.to_bytes().decode()}
    app = opened(later=REPEATED, **mapping) if is_together else upload(opened(later=REPEATED), **mapping)
    assert ([each.name for each in project(app).uploads], len(project(app).as_read.votes)) == (["later.csv"], 120)


def test_a_damaged_mapping_is_refused():
    app = opened(votes=LONG, **{"mapping.json": '{"version": 1, "tables": [{"name": 3}]}'})
    assert "not a mapping" in app.error[0].value


def test_saved_work_shows_its_table_and_a_file_can_be_removed():
    first = upload(opened(votes=LONG), key=lines("id,gold", lambda n: f"s{n},{TRUTH[n]}"))
    press(first, "Add to this work")
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=90).switch_page("pages/data.py")
    app.query_params["work"] = first.session_state["visit"].access.key
    assert "Your table" in [each.label for each in app.run().tabs]
    next(menu for menu in tab(app, "Files and mapping").selectbox if menu.label == "File").set_value(1)
    tab(app, "Files and mapping")
    app.session_state["data-details"] = "Files and mapping"
    press(app, "Remove it")
    assert not project(app).as_read.has_gold


def test_the_options_form_can_show_any_value_that_saved_work_may_hold():
    assert {name: tuple(titles) for name, (_, titles) in _MENUS.items()} == {name: CHOICES[name] for name in _MENUS}


def test_the_options_open_on_a_mapping_that_joins_repeats_as_ticks():
    mapping = read(ReadOptions(repeats="ticks", ticks="each"), votes=REPEATED).mapping.to_bytes().decode()
    app = tab(opened(votes=REPEATED, **{"mapping.json": mapping}), "Options")
    assert not app.exception
    assert "ticks" in [menu.value for menu in app.selectbox if menu.label == "An assessor's repeated votes"]
