import math
import re
import subprocess
import sys
from functools import cache
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.lesson.outline import STEPS

GUIDE = (APP_ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
LESSON = "from mlabel_core.ui.lesson.outline import show_lesson; show_lesson()"


@pytest.fixture(autouse=True)
def _no_page_list(monkeypatch):
    """Step 9's link needs the whole app, and the browser test follows it."""
    monkeypatch.setattr("streamlit.page_link", lambda *args, **options: None)


@cache
def parameters():
    """Returns the name of every parameter that some step reads."""
    return {name for step in STEPS for _, name in opened(f"step={step}&assessors=yes").session_state["url/held"]}


def opened(query):
    app = AppTest.from_string(LESSON, default_timeout=90)
    app.query_params.update(parse_qsl(query))
    return app.run()


def words(app):
    assert not app.exception
    shown = [element.value for kind in ("markdown", "caption", "latex", "info", "warning") for element in app.get(kind)]
    shown += [element.proto.body for element in app.get("html") if "<style" not in element.proto.body]
    return re.sub(r"<[^>]+>", "", " ".join(shown))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("step=1&rain-cloudy=0&rain-clear=0&dry-cloudy=0&dry-clear=0", "The diary is empty"),
        ("step=1&rain-cloudy=0&dry-cloudy=0", "No morning was cloudy"),
        ("step=1&rain-cloudy=0&rain-clear=0", "P(cloudy | rain) is undefined"),
        ("step=2&cloudy-if-rain=0&cloudy-if-dry=0&lines=4", "has no posterior"),
        ("step=2&rain=1", "it is 100%"),
        ("step=2&given=cloud", "Rain: 42.9% of cloudy days"),
        ("step=2&given=cloud&cloudy-if-rain=0&cloudy-if-dry=0", "Rain: 20% of days"),
        ("step=3", "In 1,000 people, about 2 ill"),
        ("step=3", "= 0.04186"),
        ("step=8&corpus=own", "too few to tell"),
        ("step=9", "finished the main route"),
        ("step=3&view=table", "0.04186"),
        ("step=3&view=tree", "3,992"),
        ("step=3&prevalence=0", "being ill is 0%"),
        ("step=3&prevalence=0.0137&view=odds", "1.37% of people"),
        ("step=3&prevalence=0&false-positive=0&view=odds", "nobody can test positive"),
        ("step=3&prevalence=1&sensitivity=1&result=negative&view=table", "nobody can test negative"),
        ("step=4&results=none", "being ill is 0.2%"),
        ("step=4&results=pnp", "After 2 positives and 1 negative, your"),
        ("step=4&results=pnp&repeats=1", "Test 2 cannot give that result"),
        ("step=4&false-positive=0", "being ill is 100%"),
        ("step=5&ill=0&miss-cost=20", "there is no boundary"),
        ("step=5&ill=1", "there is no boundary"),
        ("step=6&model=bins&temperature=-10", "bins have no answer"),
        ("step=7&dimensions=10&bins=10&clients=20", "10,000,000,000 cells"),
        ("step=7&dimensions=6", "one of the table's 25 slices"),
        ("step=7&dimensions=1&bins=2", "0% are empty"),
        ("step=8&example=zero&smoothing=0", "A count of zero"),
        ("step=8&example=repeat", "Independence is broken"),
        ("step=8&threshold=1", "It blocks 0 of"),
        ("step=8&corpus=own&smoothing=0", "Every class is ruled out"),
        ("step=10&votes=none&prior-share=0.05", "Before any vote, expect 5%"),
        ("step=9&half-step=0", "66.7% dog"),
        ("step=9&half-step=999&case=tiny-dog", "Confidently wrong"),
        ("step=9&assessors=yes&accuracy=1&copying=1&pet=d", "Dawid-Skene"),
    ],
)
def test_an_edge_gets_an_answer_or_an_explanation(query, expected):
    shown = words(opened(query))
    assert expected in shown
    assert not re.search(r"\b(nan|inf|None)\b", shown)


@pytest.mark.parametrize("step", STEPS)
def test_a_bad_value_falls_back_to_the_default(step):
    usual = words(opened(f"step={step}"))
    for bad in ("nan", "-99", "1e400"):
        assert words(opened("&".join([*(f"{name}={bad}" for name in parameters()), f"step={step}"]))) == usual


@pytest.mark.parametrize("step", [4, 5, 6, 8, 9, 10])
def test_every_chart_is_described_for_a_screen_reader(step):
    charts = opened(f"step={step}&assessors=yes").get("plotly_chart")
    assert charts
    assert all(chart.proto.alt for chart in charts)


def test_a_bad_step_opens_the_main_route():
    assert "Bayes' theorem" in opened("step=12").title[0].value


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("", "no words to judge"),
        ("zxqj vvkkq", "knows none of these words"),
        ("free money " * 50_000, "over 99.999999%"),
    ],
    ids=["empty", "unknown", "100,000 words"],
)
def test_odd_messages(message, expected):
    assert expected in words(opened("step=8").text_area[0].set_value(message).run())


def test_every_word_is_listed_with_the_running_log_odds():
    app = opened("step=8&example=zero&smoothing=0")
    app.session_state["bayes-working"] = True
    listed = app.run().dataframe[0].value.set_index("Word")
    assert len(listed) == 11
    assert listed.loc["Prior", "Push"] == f"−{math.log(3264 / 1416):.2f}"
    assert listed.loc["stupid", "Push"] == listed.loc["questions", "Running log odds"] == "−∞"


def test_bad_examples_keep_the_filter_that_was_trained():
    app = opened("step=8&corpus=own")
    app.text_area(key="bayes-own-typed").set_value("no class here").run()
    assert "Line 1" in app.error[0].value
    assert "Trained on 9 texts" in words(app)


@pytest.mark.parametrize("corpus", ["mail", "own"])
def test_a_removed_word_counts_again_in_the_next_message(corpus):
    app = opened(f"step=8&corpus={corpus}")
    whole = words(app.text_area[-1].set_value("cold rain today").run())
    app.text_area[-1].set_value("cold wind").run()
    app.pills[0].set_value(["cold"]).run()
    assert words(app.text_area[-1].set_value("cold rain today").run()) == whole


def test_a_guess_may_have_a_decimal_comma_and_ends_with_its_question():
    app = opened("step=3")
    assert "Well judged" in app.text_input[0].set_value("4,6").run().success[0].value
    app.select_slider[0].set_value(0.2).run()
    assert (len(app.success), len(app.info), app.text_input[0].value) == (0, 0, "")


def test_the_guide_lists_every_parameter():
    listed = re.findall(r"^\| (?:all|[\d, ]+) \| (`[^/|]+)\|", GUIDE, re.M)
    assert parameters() == set(re.findall(r"[a-z-]+", " ".join(listed)))


@pytest.mark.parametrize(("query", "answer"), re.findall(r"^\|.*`/bayes\?([^`]+)`.*\|([^|]*\*\*[^|]*)\|$", GUIDE, re.M))
def test_the_guides_answers_are_what_its_links_show(query, answer):
    app = opened(query)
    shown = words(app.toggle[0].set_value(True).run() if "practice" in query else app)
    assert [figure for figure in re.findall(r"\*\*(.+?)\*\*", answer) if figure not in shown] == []


def test_the_main_route_needs_neither_scikit_learn_nor_a_project():
    script = f"""
import sys, streamlit
from streamlit.testing.v1 import AppTest
streamlit.page_link = lambda *args, **options: None
for step in "23489":
    app = AppTest.from_string({LESSON!r}, default_timeout=90)
    app.query_params["step"] = step
    assert not app.run().exception
print(sorted({{"sklearn", "mlabel_core.ui.state"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"
