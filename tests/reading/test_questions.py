"""Several questions in one upload, tick-all-that-apply, and facts about the assessors."""

import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading.result import ReadingWarning
from tests.reading.files import file, gold, notes, reading_of, votes, workbook

ITEMS = [f"t{n}" for n in range(12)]
TONE = {"Ann": ["calm", "angry", "calm", "sad"] * 3, "Bob": ["calm", "angry", "sad", "sad"] * 3}
TOPIC = {"Ann": list("112233112233"), "Bob": list("112233112231")}
ANSWERS = {"tone": TONE, "topic": TOPIC}
LONG = pd.DataFrame(
    [(item, who, TONE[who][n], TOPIC[who][n]) for n, item in enumerate(ITEMS) for who in TONE],
    columns=["item", "coder", "tone", "topic"],
)


def saved(table, name="votes.csv", role="votes"):
    return file(table.to_csv(index=False).encode(), name, role)


def expected(question):
    return sorted(
        f"{i} {who} {said}" for who, own in ANSWERS[question].items() for i, said in zip(ITEMS, own, strict=True)
    )


def wide(form):
    columns = {form.format(q=q, p=who): own for q, each in ANSWERS.items() for who, own in each.items()}
    return [saved(pd.DataFrame({"id": ITEMS, **columns}))]


def rows(table):
    return [table.columns.tolist(), *table.to_numpy().tolist()]


BY_CODER = {who: own.drop(columns="coder") for who, own in LONG.groupby("coder")}
BY_QUESTION = {name: pd.DataFrame({"id": ITEMS, **own}) for name, own in ANSWERS.items()}
SHAPES = {
    "a column per question": [saved(LONG)],
    "a question column": [saved(LONG.melt(["item", "coder"], var_name="question", value_name="answer"))],
    "a file per coder": [saved(own, f"{who}.csv") for who, own in BY_CODER.items()],
    "the coder's name in each heading": [
        saved(own.set_index("item").add_suffix(f"_{who}").reset_index(), f"{who}.csv") for who, own in BY_CODER.items()
    ],
    "a sheet per coder": [workbook(**{who: rows(own) for who, own in BY_CODER.items()})],
    "a sheet per question": [workbook(**{name: rows(own) for name, own in BY_QUESTION.items()})],
    "a file per question": [saved(own, f"{name}.csv") for name, own in BY_QUESTION.items()],
    **{form: wide(form) for form in ("{q}_{p}", "{p}.{q}", "{q}{p}", "{q} ({p})")},
    "two rows of headings": [
        file(b"id,tone,,topic,\n,Ann,Bob,Ann,Bob\n" + wide("{q}{p}")[0].content.split(b"\n", 1)[1])
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_same_questions_in_any_shape(shape):
    reading = reading_of(*SHAPES[shape])
    assert {name: votes(data) for name, data in reading.questions.items()} == {q: expected(q) for q in ANSWERS}
    assert (reading.doubts, reading.first.has_features) == ((), False)
    assert votes(reading_of(*SHAPES[shape], question="Topic").one()) == expected("topic")


def test_read_keeps_the_question_that_the_names_single_out():
    table = LONG.set_axis(["item", "coder", "label", "certainty"], axis=1)
    with pytest.warns(ReadingWarning, match='left out "certainty"'):
        assert votes(ml.read(table)) == expected("tone")
    assert list(ml.read_questions(table)) == ["label", "certainty"]


def test_a_question_is_not_dropped_for_its_name():
    assert list(reading_of(saved(LONG.set_axis(["item", "coder", "Rating", "target"], axis=1))).questions) == [
        "Rating",
        "target",
    ]


def test_an_unknown_question_is_refused_with_the_choices():
    with pytest.raises(AmbiguousInput, match=r'no question "mood".*"tone" and "topic"'):
        reading_of(saved(LONG), question="mood")


def test_merges_and_gold_belong_to_one_question():
    truth = saved(pd.DataFrame({"item": ["t0"], "tone": ["sad"], "topic": ["3"]}), "truth.csv", "gold")
    read = reading_of(saved(LONG), truth, per_question={"topic": {"rename": {"3": "2"}}}).questions
    assert [(list(data.classes), gold(data)) for data in read.values()] == [
        (["angry", "calm", "sad"], {"t0": "sad"}),
        (["1", "2"], {"t0": "2"}),
    ]


def test_gold_that_names_no_question_goes_by_its_classes():
    read = reading_of(saved(LONG), file("item,label / t1,2", "truth.csv", "gold")).questions
    assert [gold(data) for data in read.values()] == [{}, {"t1": "2"}]


TICKS = "item,coder,labels / a,ann,cat;dog / a,bob,cat / b,ann, / b,bob,dog / c,ann,dog;cat"


def test_each_class_is_a_question_and_no_tick_is_a_no():
    reading = reading_of(TICKS, file("item,label / a,cat;dog / b,dog", "truth.csv", "gold"), ticks="each")
    cat, dog = reading.questions.values()
    assert votes(cat) == ["a ann yes", "a bob yes", "b ann no", "b bob no", "c ann yes"]
    assert votes(dog) == ["a ann yes", "a bob no", "b ann no", "b bob yes", "c ann yes"]
    assert (gold(cat), reading.ticked) == ({"a": "yes", "b": "no"}, {"label": {"cat": "cat", "dog": "dog"}})
    assert votes(reading_of(TICKS, ticks="each", question="dog").one()) == votes(dog)


def test_ticks_beside_another_question_are_named_after_theirs():
    table = saved(LONG.assign(topic=["a;b", "b", "a", "a;c"] * 6))
    assert list(reading_of(table, ticks="each").questions) == ["tone", "topic: a", "topic: b", "topic: c"]
    assert list(reading_of(table, ticks="each", question=("tone", "topic: c")).questions) == ["tone", "topic: c"]
    with pytest.raises(AmbiguousInput, match="--ticks each"):
        reading_of(table)


def test_ticks_in_a_lesser_question_do_not_stop_the_main_one():
    reading = reading_of(saved(LONG.rename(columns={"tone": "label"}).assign(topic=["a;b", "b", "a", "a;c"] * 6)))
    assert (list(reading.questions), reading.doubts[0].options) == (["label"], {"ticks": "each"})


def test_a_combination_is_one_class_in_any_order():
    assert list(reading_of(TICKS, ticks="whole").one().classes) == ["cat", "cat;dog", "dog"]


PEOPLE = "coder,team,age / ANN,north,31 / Bob,south,45 / Cy,south,50"


@pytest.mark.parametrize("role", ["assessors", "votes"])
@pytest.mark.parametrize("shape", ["a column per question", "{q}_{p}", "a file per coder"])
def test_a_table_of_assessors_is_joined_by_name(shape, role):
    data = reading_of(*SHAPES[shape], file(PEOPLE, "people.csv", role)).first
    assert data.assessor_facts.to_dict("index") == {
        "Ann": {"team": "north", "age": "31"},
        "Bob": {"team": "south", "age": "45"},
    }
    assert (votes(data), data.has_features) == (expected("tone"), False)


def test_a_table_of_strangers_is_refused():
    with pytest.raises(InputError, match="names none of the assessors"):
        reading_of(saved(LONG), file("coder,team / Zed,north", "people.csv", "assessors"))


def test_a_column_that_is_constant_for_each_assessor_is_about_them():
    reading = reading_of(saved(LONG.assign(team=["north", "south"] * 12)))
    assert (list(reading.questions), reading.first.has_features) == (["tone", "topic"], False)
    assert reading.first.assessor_facts["team"].to_dict() == {"Ann": "north", "Bob": "south"}
    assert "facts about the assessors" in notes(reading.first)


def test_a_fact_about_assessors_who_never_meet_is_no_feature():
    table = pd.DataFrame(
        {"item": range(24), "coder": list("abc") * 8, "coder_sex": list("ffm") * 8, "label": list("xy") * 12}
    )
    data = reading_of(saved(table)).one()
    assert (data.assessor_facts["coder_sex"].tolist(), data.has_features) == (list("ffm"), False)


def test_a_survey_s_side_questions_are_about_the_respondents():
    data = reading_of("rater,age,img 1,img 2,img 3 / a,20,x,y,x / b,31,x,y,y / c,25,x,x,y").one()
    assert (len(data.items), data.assessor_facts["age"].tolist()) == (3, ["20", "31", "25"])


@pytest.mark.parametrize(("number", "shape"), [(60, "wide"), (210, "wide"), (70, "ids last"), (410, "ids last")])
def test_a_long_codebook_keeps_every_question(number, shape):
    codebook = {f"v{n}": LONG.tone if n % 2 else LONG.topic.map("topic {}".format) for n in range(number)}
    table = pd.DataFrame(codebook).assign(item=LONG.item, coder=LONG.coder)
    if shape == "wide":
        table = table.pivot(index="item", columns="coder")
        table = table.set_axis([f"{question}_{who}" for question, who in table], axis=1).reset_index()
    questions = ml.read_questions(table)
    assert list(questions) == list(codebook)
    assert votes(questions[f"v{number - 1}"]) == expected("tone")
