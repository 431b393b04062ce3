import json
import random

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from mlabel_core.cli import main
from mlabel_core.reading import read_files
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.reading.sentence import sentence
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.data.roles import guessed_again, with_roles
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


SHEET = lines("id,A,B", lambda n: f"s{n},{vote(n)},{vote(n)}")
LONG = lines("id,rater,label", lambda n: "\n".join(f"s{n},{who},{vote(n)}" for who in ("Ana", "Ben", "Chi")))
REPEATED = LONG + lines("", lambda n: f"s{n},Ana,{'231'[int(TRUTH[n]) - 1]}\ns{n},Ben,{vote(n)}")


def opened(**files):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=90).switch_page("pages/data.py").run()
    return upload(app, **files) if files else app


def upload(app, **files):
    box = next(box for box in app.file_uploader if box.label.startswith("Your votes"))
    box.set_value([(f"{name}.csv", text.encode(), "text/csv") for name, text in files.items()]).run()
    assert not app.exception
    return app


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def tab(app, name):
    app.session_state["data-details"] = name
    return app.run()


def project(app):
    return app.session_state["visit"].work.project


def read(options=DEFAULT_OPTIONS, **files):
    return read_files([Upload(f"{name}.csv", text.encode()) for name, text in files.items()], options)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (SHEET, {}, "24 items, each coded by A and B as 1, 2 or 3."),
        (SHEET + "x,1,\ny,,\n", {}, "25 items, each coded by 1 or 2 of A and B as 1, 2 or 3. 1 more item has no vote."),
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


def test_a_role_changes_in_one_file_and_can_be_guessed_again():
    files = {
        "votes": lines("id,rater,final,label", lambda n: f"s{n},Ana,{vote(n)},1\ns{n},Ben,{vote(n)},2"),
        "gold": lines("id,label", lambda n: f"s{n},{TRUTH[n]}"),
    }
    tables = read(**files).tables
    options = with_roles(DEFAULT_OPTIONS, tables, tables[0], {"final": "label", "label": "ignore"})
    data = read(options, **files).one()
    assert data.classes[data.gold].tolist() == TRUTH
    assert guessed_again(options, tables, tables[0]) == DEFAULT_OPTIONS


def test_leaving_out_a_column_changes_nothing_else():
    counts = lines("photo,fox,hare,deer,owl", lambda n: f"p{n},{n % 5},{4 - n % 5},{n % 2 * 2},{2 - n % 2 * 2}")
    tables = read(votes=counts).tables
    data = read(with_roles(DEFAULT_OPTIONS, tables, tables[0], {"owl": "ignore"}), votes=counts).one()
    assert (data.layout, data.classes.tolist()) == ("counts", ["deer", "fox", "hare"])

    coders = {who: lines("id,code,page", lambda n: f"s{n},{vote(n)},{n * 7}") for who in ("Ana", "Ben", "Chi")}
    before = read(**coders)
    after = read(with_roles(DEFAULT_OPTIONS, before.tables, before.tables[1], {"page": "ignore"}), **coders)
    assert sentence(after.questions) == sentence(before.questions)


def test_a_second_column_joins_the_items_id():
    text = lines("doc,part,rater,label", lambda n: f"d{n // 4},{n % 4},Ana,{vote(n)}\nd{n // 4},{n % 4},Ben,{vote(n)}")
    options = ReadOptions(columns={"doc": "item", "part": "ignore"})
    before = read(options, votes=text)
    after = read(with_roles(options, before.tables, before.tables[0], {"part": "item"}), votes=text)
    assert (len(before.first.items), len(after.first.items)) == (6, 24)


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
    assert arrived(project(app).as_read)
    assert (project(app).name, len(project(app).as_read.votes)) == ("votes.csv", 72)


def test_other_votes_start_new_work_and_a_lone_file_can():
    app = upload(opened(votes=LONG), second=SHEET)
    assert project(app).name == "second.csv"
    press(upload(app, third=lines("id,label", lambda n: f"s{n},{TRUTH[n]}")), "Start new work with it")
    assert project(app).name == "third.csv"


def test_numbered_items_survive_choosing_the_survey_layout():
    rows = [",".join([who, *map(vote, range(8))]) for who in ("Ana", "Ben", "Chi", "Dee")]
    app = opened(survey="\n".join(["who," + ",".join(f"{n:03}" for n in range(1, 9)), *rows]))
    for layout in ("wide", "survey"):
        next(menu for menu in app.selectbox if menu.label == "Layout").set_value(layout).run()
    assert project(app).as_read.items.tolist() == [f"{n:03}" for n in range(1, 9)]


def test_the_preview_shows_a_number_as_it_was_settled():
    app = opened(votes=lines("id;A;B;size", lambda n: f"s{n};{vote(n)};{vote(n)};1,{100 + n}"))
    app.radio[0 if app.radio[0].label.startswith("Choose") else 1].set_value("comma").run()
    assert tab(app, "Items").dataframe[0].value["size"][0] == "1.1"


def test_ticks_are_asked_about_and_the_answer_can_be_changed():
    ticks = ["cat;dog", "cat", "dog;fox", "fox"]
    app = opened(votes=lines("id,rater,label", lambda n: f"s{n},Ana,{ticks[n % 4]}\ns{n},Ben,{ticks[n % 4][:3]}"))
    next(radio for radio in app.radio if radio.label.startswith("Choose")).set_value("each").run()
    assert list(project(app).datasets) == ["cat", "dog", "fox"]
    app.segmented_control[0].set_value("candidates").run()
    assert project(app).as_read.classes.tolist() == ["cat", "dog", "fox"]


def test_a_merge_belongs_to_its_question_and_a_question_can_be_left_out():
    app = opened(votes=lines("id,x_A,x_B,y_A,y_B", lambda n: f"s{n},{vote(n)},{vote(n)},{vote(n)},{vote(n)}"))
    tab(app, "Classes").multiselect[0].set_value(["1", "2"])
    app.session_state["data-details"] = "Classes"
    press(app, "Rename or merge")
    assert {name: len(data.classes) for name, data in project(app).datasets.items()} == {"x": 2, "y": 3}
    tab(app, "Questions").multiselect[0].set_value(["x"])
    app.session_state["data-details"] = "Questions"
    press(app, "Apply")
    assert {name: len(data.classes) for name, data in project(app).datasets.items()} == {"y": 3}


@pytest.mark.parametrize(("button", "votes"), [("Count every vote", 120), ("Keep this reading", 72)])
def test_a_doubt_stands_first_on_every_page_until_it_is_settled(button, votes):
    app = opened(votes=REPEATED)
    for page in sorted(TITLES.keys() - {"paper", "bayes"}) if votes == 120 else ():
        kinds = [
            "doubt" if element.type == "button" and element.label == button else element.type
            for element in app.switch_page(f"pages/{page}.py").run().main
        ]
        assert not {"metric", "dataframe", "plotly_chart"} & {*kinds[kinds.index("title") : kinds.index("doubt")]}
    press(app, button)
    assert (len(project(app).as_read.votes), project(app).doubts) == (votes, ())


def test_the_terminal_gives_a_doubt_first_with_options_that_settle_it(tmp_path):
    (file := tmp_path / "votes.csv").write_text(REPEATED)

    def run(*arguments):
        return CliRunner().invoke(main, [arguments[0], str(file), *arguments[1:]])

    for command in ("inspect", "agreement", "fit", "opinions"):
        assert run(command).stdout.startswith("Doubt: ")
    (doubt,) = json.loads(run("inspect", "--json").stdout)["doubts"]
    refused = run("inspect", "--strict", "--json")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert " ".join(doubt["options"]) in refused.stderr
    other = json.loads(run("inspect", "--strict", "--json", *doubt["options"]).stdout)
    assert (other["votes"], other["doubts"]) == (120, [])
    assert run("inspect", "--strict", "--accept", doubt["code"]).exit_code == 0
