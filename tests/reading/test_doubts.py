"""Readings that may be wrong, what the user is shown, and what is kept with saved work."""

import json

import numpy as np
import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.data.errors import InputError
from mlabel_core.reading import ReadingWarning, read_files
from mlabel_core.reading.doubts import chance
from mlabel_core.reading.options import ReadOptions
from tests.reading import sheets
from tests.reading.files import file, gold, notes, read, reading_of, votes


def coded(coders=("Ann", "Bob"), items=40, right=0.7, classes=("low", "mid", "high")):
    rng = np.random.default_rng(0)
    classes = list(classes)
    truth = rng.choice(classes, items)
    said = {who: np.where(rng.random(items) < right, truth, rng.choice(classes, items)) for who in coders}
    return pd.DataFrame({"id": [f"t{n}" for n in range(items)], **said})


def saved(table, name="votes.csv", role="votes"):
    return file(table.to_csv(index=False).encode(), name, role)


def as_long(table):
    return table.melt("id", var_name="coder", value_name="label")


def settled_on(table):
    return table["Ann"].where(np.arange(len(table)) % 2 == 0, table["Bob"])


def other_reading(uploads, code):
    """The reading with its doubt, and the one that the doubt offers."""
    reading = reading_of(*uploads)
    (doubt,) = (each for each in reading.doubts if each.code == code)
    other = read_files(uploads, ReadOptions().updated(doubt.options))
    assert code not in [each.code for each in other.doubts]
    return reading.first, other.first


@pytest.mark.parametrize("seed", [*range(48), 10311, 10631])
def test_a_generated_sheet_is_never_misread_silently(seed):
    assert sheets.outcome(sheets.case(seed)) not in ("misread silently", "refused")


@pytest.mark.parametrize(
    ("seed", "code"),
    [(seed, "counted-columns") for seed in (10014, 10142, 10446)]
    + [(seed, "figure-as-id") for seed in (10057, 10100, 10449, 10498)],
)
def test_numbers_in_the_wrong_role_raise_a_doubt_that_offers_the_right_reading(seed, code):
    case = sheets.case(seed)
    [doubt] = read_files(case.uploads).doubts
    assert doubt.code == code
    assert sheets.outcome(case, **doubt.options) == "right"


def test_a_settled_answer_is_left_out_whatever_it_is_called():
    table = coded()
    assert not reading_of(saved(table.assign(code_final=settled_on(table)))).doubts
    taken, other = other_reading([saved(table.assign(sovittu=settled_on(table)))], "settled-answer")
    assert (list(taken.assessors), list(other.assessors)) == (["Ann", "Bob"], ["Ann", "Bob", "sovittu"])


def test_a_settled_answer_among_the_named_assessors_is_doubted():
    table = as_long(coded().assign(consensus=settled_on))
    taken, other = other_reading([saved(table)], "settled-answer")
    assert (len(taken.assessors), list(other.assessors)) == (3, ["Ann", "Bob"])


def test_many_repeats_are_doubted_and_a_batch_of_corrections_is_not():
    first, second = as_long(coded()), as_long(coded(right=0.1))
    taken, other = other_reading([saved(pd.concat([first, second]))], "many-repeats")
    assert (len(taken.votes), len(other.votes)) == (80, 160)
    assert not reading_of(saved(first), saved(second[:30], "corrections.csv")).doubts


def test_files_that_repeat_each_other_may_be_questions():
    uploads = [saved(as_long(coded()), "tone.csv"), saved(as_long(coded(right=0.2)), "clarity.csv")]
    assert other_reading(uploads, "many-repeats")[1].question == "tone"


def test_a_mark_or_nothing():
    table = coded(classes=("1", ""))
    taken, other = other_reading([saved(table)], "empty-cells")
    assert (list(taken.classes), len(taken.votes), list(other.classes)) == (["0", "1"], 80, ["1"])


def test_an_assessor_who_never_made_the_mark_said_no():
    files = file("id,label / 1,x / 2, / 3,x", "ann.csv"), file("id,label / 1, / 2, / 3,", "bob.csv")
    assert votes(read(*files)) == ["1 ann x", "1 bob no", "2 ann no", "2 bob no", "3 ann x", "3 bob no"]


def test_an_assessor_with_other_classes():
    table = as_long(coded(("Ann", "Bob", "Cy")).replace({"Cy": {"low": "L", "mid": "M", "high": "H"}}))
    assert list(other_reading([saved(table)], "other-classes")[1].classes) == ["high", "low", "mid"]


def test_a_figure_among_words():
    table = as_long(coded())
    table.loc[30, "label"] = "70%"
    assert list(other_reading([saved(table)], "odd-classes")[1].classes) == ["high", "low", "mid"]


def test_chance_agreement_is_doubted_but_never_changes_the_reading():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {who: rng.choice(["x", "y"], 30, p=[p, 1 - p]) for who, p in zip("ABCD", [0.1, 0.9] * 2, strict=True)}
    )
    taken, other = other_reading([saved(table)], "chance-agreement")
    assert (taken.layout, other.layout) == ("wide", "survey")
    assert not reading_of(saved(table.add_prefix("rater_"))).doubts


@pytest.mark.parametrize(("level", "measure"), [("nominal", chance._nominal), ("interval", chance._interval)])
def test_the_quick_alpha_is_krippendorff_s(level, measure):
    data = read(saved(coded("ABC", classes="123").mask(np.eye(40, 4, 1, dtype=bool))))
    expected = ml.agreement(data, level=level).krippendorff_alpha.value
    assert measure(data.votes.item, data.votes.choice) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "code"),
    [
        ("item,rater_1,rater_2 / 1,a,b", "one-item"),
        ("item,rater_1,rater_2 / 1,ok,ok / 2,ok,ok", "one-class"),
        ("item,label / 1,a / 2,b", "one-assessor"),
    ],
)
def test_a_doubt_warns_is_refused_when_strict_and_can_be_accepted(table, code, tmp_path):
    (path := tmp_path / "votes.csv").write_bytes(file(table).content)
    with pytest.warns(ReadingWarning):
        assert [doubt.code for doubt in ml.read(path).doubts] == [code]
    with pytest.raises(InputError, match=f"--accept {code}"):
        ml.read(path, strict=True)
    assert not ml.read(path, strict=True, accept=code).doubts


@pytest.mark.parametrize("order", [1, -1])
def test_differing_gold_is_not_used_in_any_order(order):
    truth = file("id,label / " + " / ".join(["t0,low", "t0,high", "t1,mid", "t1,mid"][::order]), "people.csv", "gold")
    taken, other = other_reading([saved(coded()), truth], "gold-differs")
    assert (gold(taken), gold(other)) == ({"t1": "mid"}, {})
    assert list(other.assessors) == ["Ann", "Bob", "people 1", "people 2"]


def test_missing_numbers_and_spreadsheet_errors_are_no_votes():
    data = read("item,rater_1,rater_2 / 1,1,NA / 2,#N/A,2 / 3,2,2")
    assert (list(data.classes), len(data.votes)) == (["1", "2"], 4)
    assert '"#N/A" and "NA" as no vote' in notes(data)


DRESSED = (
    b"My study,,\n"
    + saved(coded(items=20, classes="01")).content.replace(b"Bob\n", b"Bob\n,type 0 or 1 here,type 0 or 1 here\n")
    + b"Kappa,0.61,\n"
)


def test_the_view_shows_the_file_s_own_rows():
    (view,) = reading_of(file(DRESSED)).tables
    assert [(column.name, column.role) for column in view.columns] == [
        ("id", "item"),
        ("Ann", "label"),
        ("Bob", "label"),
    ]
    assert [(row.number, row.kind) for row in view.rows if row.kind != "data"] == [
        (1, "skipped"), (2, "header"), (3, "skipped"), (24, "skipped"),
    ]  # fmt: skip
    assert (view.size, view.rows[-1].cells, len(read(file(DRESSED), rows="all").items)) == (
        20,
        ("Kappa", "0.61", ""),
        21,
    )


def test_a_skipped_row_keeps_its_number():
    rows = "Ann,Bob / type low or mid or high,type low or mid or high / " + " / ".join(["low,low / mid,high"] * 9)
    assert read(rows).items[0] == "2"


@pytest.mark.parametrize("for_one_file", [True, False])
def test_roles_leave_the_gold_file_alone(for_one_file):
    uploads = file("id,rater,final,label / 1,a,x,y / 1,b,x,y / 2,a,y,y"), file("id,label / 1,x", "truth.csv")
    chosen = {"columns": {"final": "label", "label": "ignore"}}
    data = read(*uploads, **({"files": {"votes.csv": chosen}} if for_one_file else chosen))
    assert (votes(data), gold(data)) == (["1 a x", "1 b x", "2 a y"], {"1": "x"})


@pytest.mark.parametrize("seed", range(16))
def test_the_shown_roles_and_the_settled_record_each_give_the_same_reading(seed):
    uploads = sheets.case(seed).uploads
    reading = read_files(uploads)
    shown = {
        view.name: {"role": view.role, "layout": view.layout, "columns": {c.name: c.role for c in view.columns}}
        for view in reading.tables
    }
    settled = json.loads(json.dumps(reading.settled))
    for again in (read_files(uploads, ReadOptions(files=shown)), read_files(uploads, settled=settled)):
        assert [*map(votes, again.questions.values())] == [*map(votes, reading.questions.values())]


def test_a_settled_reading_outlives_a_change_of_mind():
    uploads = [saved(coded("ABC"))]
    earlier = read_files(uploads).settled
    earlier["tables"][0]["votes"].pop()
    assert list(read_files(uploads, settled=earlier).first.assessors) == ["A", "B"]
    earlier["tables"][0]["votes"] = [["gone"]]
    assert list(read_files(uploads, settled=earlier).first.assessors) == ["A", "B", "C"]


def test_spellings_stay_when_larger_batches_have_others():
    uploads, settled = [file("item,rater,label / img1,rater7,cat / img1,bob,dog")], None
    for batch in range(3):
        reading = read_files(uploads, settled=settled)
        assert (reading.first.items[0], reading.first.assessors[0], reading.first.classes[0]) == (
            "img1",
            "rater7",
            "cat",
        )
        more = " / ".join(f"IMG1,c{batch}{n},Cat / b{batch}{n},Rater7,Cat" for n in range(5))
        uploads, settled = [*uploads, file(f"item,rater,label / {more}", f"{batch}.csv")], reading.settled


def test_an_index_that_starts_again_does_not_merge_items():
    table = coded().drop(columns="id")
    assert len(ml.read(pd.concat([table[:20], table[20:].reset_index(drop=True)])).items) == 40
