"""Forms and surveys in their less common shapes."""

import json

import pytest

from tests.reading.exports.made import csv
from tests.reading.files import notes, read, votes, workbook

ANSWERS = [["cat", "dog", "cat"], ["cat", "cat", "dog"]]
COUNTS = [[2, 0], [1, 1], [1, 1]]
PHOTOS = ["Photo 1", "Photo 2", "Photo 3"]


@pytest.mark.parametrize(
    "own",
    [
        ["ID", "Start time", "Completion time", "Email", "Name"],
        ["Id", "Startzeit", "Fertigstellungszeit", "E-Mail", "Name"],
    ],
)
@pytest.mark.parametrize("addresses", [["anonymous"] * 2, ["a@example.org", "b@example.org"]])
def test_microsoft_forms(own, addresses):
    rows = [[n, "2025-01-02 09:00", "2025-01-02 09:05", addresses[n], None, 1, *ANSWERS[n], n] for n in (0, 1)]
    data = read(workbook(S=[[*own, "Total points", *PHOTOS, "Points - Photo 3"], *rows]))
    assert (list(data.items), data.counts.tolist(), len(data.assessors)) == (PHOTOS, COUNTS, 2)


def test_a_microsoft_form_that_asks_for_one_item():
    rows = [[n, "2025-01-02 09:00", "2025-01-02 09:05", f"{who}@x.org", who, "p", "cat"] for n, who in enumerate("ab")]
    form = workbook(S=[["ID", "Start time", "Completion time", "Email", "Name", "Item", "Label"], *rows])
    assert votes(read(form)) == ["p a@x.org cat", "p b@x.org cat"]


FORM = [["Timestamp", *PHOTOS], *(["1/2/2025 9:00:00", *answers] for answers in ANSWERS)]
FIGURES = [["cat", 2, 1, 1], ["% cat", "100%", "50%", "50%"], [None, 2, 2, 2]]


@pytest.mark.parametrize("rows", [FIGURES + FORM, FORM + FIGURES, FORM[:1] + FIGURES + FORM[1:]])
def test_figures_around_a_google_form(rows):
    data = read(csv(rows, header=False))
    assert (data.counts.tolist(), data.doubts) == (COUNTS, ())


def test_a_response_typed_into_a_google_form_is_offered():
    form = csv([*FORM, [None, "cat", "dog", "dog"]], header=False)
    (doubt,) = [each for each in read(form).doubts if each.code == "untimed-rows"]
    assert (len(read(form).votes), len(read(form, **doubt.options).votes)) == (6, 9)


def qualtrics(questions, answers, own=("Start Date", "Response Type", "Response ID"), preview="Survey Preview"):
    names = ["StartDate", "Status", "ResponseId", *questions]
    imports = [json.dumps({"ImportId": name.replace("Q", "QID")}) for name in names]
    rows = [["2025-01-02", "IP Address", f"R_{n}", *each] for n, each in enumerate(answers)]
    rows.append(["2025-01-02", preview, "R_9", *answers[0]])
    return csv([names, [*own, *questions.values()], imports, *rows], header=False)


def test_qualtrics_in_another_language():
    own = ("Startdatum", "Antworttyp", "Antwort-ID")
    export = qualtrics({f"Q{n}": f"Bild {n}" for n in (1, 2, 3)}, ANSWERS, own, "Umfragevorschau")
    assert read(export).counts.tolist() == COUNTS


@pytest.mark.parametrize(
    "items",
    [
        {f"Q3_{n}": f"How warm is each? - Reply number {n}" for n in range(1, 8)},
        {f"{n}_Q3": f"Reply number {n} - How warm is it?" for n in range(1, 8)},
        {
            f"Q{n + 2}": f"{word} was the reply"
            for n, word in enumerate(["Yes", "No", "Later", "Sorry", "Fine", "Sure", "Never"], 1)
        },
    ],
)
def test_qualtrics_codes_that_are_not_about_items(items):
    questions = {"Q1": "What is your age band?", **items, "Q20": "Please select Warm for this question"}
    data = read(qualtrics(questions, [[1 + (row * n) % 3 for n in range(1, 10)] for row in range(6)]))
    assert list(data.items) == list(items)
    assert "attention check" in notes(data)


def test_a_mechanical_turk_survey():
    rows = [
        {"HITId": "H", "WorkerId": who, "Answer.comments": "{}"} | {f"Answer.q{n}": x for n, x in enumerate(answers)}
        for who, answers in zip("AB", ANSWERS, strict=True)
    ]
    data = read(csv(rows))
    assert (list(data.assessors), data.counts.tolist()) == (["A", "B"], COUNTS)


def test_a_log_of_a_few_coders_votes_is_no_form():
    log = [
        {"timestamp": f"2025-01-02 10:{n:02}", "coder": "ab"[n % 2], "trial": n // 2, "look": "x"} for n in range(20)
    ]
    assert not read(csv(log), accept="all").origin.tool
