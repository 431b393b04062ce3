"""When a reading is certain, and what is offered when it is not."""

import numpy as np
import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.data.errors import InputError
from mlabel_core.reading.guess.sample import quick_alpha
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.reader import read_files
from tests.reading import sheets
from tests.reading.files import file, gold, notes, read, reading_of, votes, workbook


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


def two_readings(uploads, code):
    """Returns the first reading, which has this doubt, and the second one offered, which is then certain."""
    reading = reading_of(*uploads)
    assert code in [doubt.code for doubt in reading.doubts]
    other = read_files(uploads, ReadOptions(mapping=reading.readings[1].mapping))
    assert not other.doubts
    return reading.first, other.first


@pytest.mark.parametrize("seed", range(48))
def test_a_generated_sheet_is_never_misread_silently(seed):
    assert sheets.outcome(sheets.case(seed)) in ("right", "first", "offered")


def test_the_oracle_notices_votes_that_are_credited_to_the_wrong_assessor():
    case = sheets.case(2)
    reading = read_files(case.uploads)
    assert sheets.is_right(reading, case)
    for data in reading.questions.values():
        data.votes.assessor[:] = (data.votes.assessor + 1) % len(data.assessors)
    assert not sheets.is_right(reading, case)


@pytest.mark.parametrize(
    ("table", "note"),
    [
        ("item,rater_1,rater_2 / 1,ok,ok / 2,ok,ok", "one-class"),
        ("item,label / 1,a / 2,b", "one-assessor"),
        ("item,rater,label / 1,ann,a / 2,bob,b", "no-overlap"),
    ],
)
def test_a_plain_fact_about_a_tidy_table_is_a_note(table, note):
    reading = reading_of(table)
    assert not reading.doubts and note in [each.code for each in reading.first.notes]


def test_columns_of_codes_under_unknown_names_give_no_figure_until_a_reading_is_chosen():
    table = coded(("clarity", "fluency", "depth"), right=0.85, classes="123")
    with pytest.raises(InputError, match=r"(?s)reading=1: .*assessor's answers.*accept=\['two-readings'\]"):
        ml.read(table)
    for choice in ({"reading": 1}, {"accept": "all"}, {"accept": "two-readings"}, {"layout": "wide"}):
        assert list(ml.read(table, strict=True, **choice).assessors) == ["clarity", "fluency", "depth"]
    with pytest.raises(InputError, match="no reading 9"):
        ml.read(table, reading=9)


def test_a_settled_answer_is_set_aside_with_a_note_or_else_a_doubt():
    table = coded()
    named = reading_of(saved(table.assign(code_final=settled_on(table))))
    assert not named.doubts and 'Set aside "code_final"' in notes(named.first)
    taken, other = two_readings([saved(table.assign(sovittu=settled_on(table)))], "settled-answer")
    assert (list(taken.assessors), list(other.assessors)) == (["Ann", "Bob"], ["Ann", "Bob", "sovittu"])


def test_a_settled_answer_among_the_named_assessors_is_doubted():
    taken, other = two_readings([saved(as_long(coded().assign(consensus=settled_on)))], "settled-answer")
    assert (len(taken.assessors), list(other.assessors)) == (3, ["Ann", "Bob"])
    assert 'Did not count "consensus"' in notes(other)


def test_a_sheet_of_settled_answers_is_left_out_with_a_note():
    table = coded().assign(final=settled_on)
    book = {who: [["id", "label"], *table[["id", who]].to_numpy().tolist()] for who in ("Ann", "Bob", "final")}
    reading = reading_of(workbook(**book))
    assert (reading.doubts, list(reading.first.assessors)) == ((), ["Ann", "Bob"])
    assert 'sheet "final": left it out' in notes(reading.first)


def test_many_repeats_are_doubted_and_a_batch_of_corrections_is_not():
    first, second = as_long(coded()), as_long(coded(right=0.1))
    taken, other = two_readings([saved(pd.concat([first, second]))], "many-repeats")
    assert (len(taken.votes), len(other.votes)) == (80, 160)
    assert reading_of(saved(pd.concat([first, second]))).readings[0].dropped == 80
    assert not reading_of(saved(first), saved(second[:30], "corrections.csv")).doubts


def test_files_that_repeat_each_other_may_be_questions():
    uploads = [saved(as_long(coded()), "tone.csv"), saved(as_long(coded(right=0.2)), "clarity.csv")]
    assert two_readings(uploads, "many-repeats")[1].question == "tone"


def test_a_mark_or_nothing():
    taken, other = two_readings([saved(coded(classes=("1", "")))], "empty-cells")
    assert (list(taken.classes), len(taken.votes), list(other.classes)) == (["0", "1"], 80, ["1"])


def test_an_assessor_who_never_made_the_mark_said_no():
    files = file("id,label / 1,x / 2, / 3,x", "ann.csv"), file("id,label / 1, / 2, / 3,", "bob.csv")
    assert votes(read(*files)) == ["1 ann x", "1 bob no", "2 ann no", "2 bob no", "3 ann x", "3 bob no"]


def test_a_judge_with_other_words_is_an_assessor_whose_classes_may_be_renamed():
    table = coded(("human_1", "human_2", "llm_judge"), classes=("pass", "fail"))
    table = table.replace({"llm_judge": {"pass": "true", "fail": "false"}})
    taken, other = two_readings([saved(table)], "other-classes")
    assert (len(taken.assessors), taken.has_features, list(other.classes)) == (3, False, ["fail", "pass"])


def test_a_figure_among_words():
    table = as_long(coded())
    table.loc[30, "label"] = "70%"
    assert list(two_readings([saved(table)], "odd-classes")[1].classes) == ["high", "low", "mid"]


def test_a_column_that_could_be_one_more_assessor_is_asked_about():
    reading = reading_of(saved(coded(("rater_1", "rater_2", "Tuuli"))))
    assert reading.doubts
    assert {offer.assessors for offer in reading.readings} >= {2, 3}


def test_low_agreement_under_usual_names_is_no_doubt():
    assert not reading_of(saved(coded(("rater_1", "rater_2"), right=0))).doubts


@pytest.mark.parametrize("level", ["nominal", "interval"])
def test_the_quick_alpha_is_krippendorff_s(level):
    data = read(saved(coded("ABC", classes="123").mask(np.eye(40, 4, 1, dtype=bool))))
    expected = ml.agreement(data, level=level).krippendorff_alpha.value
    assert quick_alpha(data.votes.item, data.votes.choice, is_interval=level == "interval") == pytest.approx(expected)


@pytest.mark.parametrize("order", [1, -1])
def test_differing_gold_is_not_used_in_any_order(order):
    truth = file("id,label / " + " / ".join(["t0,low", "t0,high", "t1,mid", "t1,mid"][::order]), "people.csv", "gold")
    taken, other = two_readings([saved(coded()), truth], "gold-differs")
    assert (gold(taken), gold(other)) == ({"t1": "mid"}, {})
    assert list(other.assessors) == ["Ann", "Bob", "people 1", "people 2"]


@pytest.mark.parametrize("error", ["#N/A", "#SPILL!", "#ERROR!", "Err:502"])
def test_missing_numbers_and_spreadsheet_errors_are_no_votes(error):
    data = read(f"item,rater_1,rater_2 / 1,1,NA / 2,{error},2 / 3,2,2")
    assert (list(data.classes), len(data.votes)) == (["1", "2"], 4)
    assert all(f'"{text}"' in notes(data) for text in (error, "NA"))


DRESSED = (
    b"My study,,\n"
    + saved(coded(items=20, classes="01")).content.replace(b"Bob\n", b"Bob\n,type 0 or 1 here,type 0 or 1 here\n")
    + b"Kappa,0.61,\n"
)


def test_the_view_shows_the_file_s_own_rows():
    (view,) = reading_of(file(DRESSED)).tables
    assert [(each.name, each.role) for each in view.columns] == [("id", "item"), ("Ann", "label"), ("Bob", "label")]
    skipped = [(row.number, row.kind) for row in view.rows if row.kind != "data"]
    assert skipped == [(1, "skipped"), (2, "header"), (3, "skipped"), (24, "skipped")]
    assert (view.size, view.rows[-1].cells) == (20, ("Kappa", "0.61", ""))
    assert len(read(file(DRESSED), rows="all").items) == 21


def test_the_view_of_a_tool_s_export_has_each_cell_under_its_own_column():
    export = "HITId,WorkerId,AssignmentStatus,Input.text,Answer.topic / H,A,Submitted,The parcel never came,post"
    (view,) = reading_of(export).tables
    cells = {column.role: cell for column, cell in zip(view.columns, view.rows[-1].cells, strict=True)}
    assert (cells["assessor"], cells["label"], "Submitted" in cells.values()) == ("A", "post", False)


def test_a_skipped_row_keeps_its_number():
    rows = "Ann,Bob / type low or mid or high,type low or mid or high / " + " / ".join(["low,low / mid,high"] * 9)
    assert read(rows).items[0] == "2"


@pytest.mark.parametrize("for_one_file", [True, False])
def test_roles_leave_the_gold_file_alone(for_one_file):
    uploads = file("id,rater,final,label / 1,a,x,y / 1,b,x,y / 2,a,y,y"), file("id,label / 1,x", "truth.csv")
    chosen = {"columns": {"final": "label", "label": "ignore"}}
    data = read(*uploads, **({"files": {"votes.csv": chosen}} if for_one_file else chosen))
    assert (votes(data), gold(data)) == (["1 a x", "1 b x", "2 a y"], {"1": "x"})


def test_spellings_stay_when_larger_batches_have_others():
    uploads = [file("item,rater,label / img1,rater7,cat / img1,bob,dog")]
    for batch in range(3):
        data = read_files(uploads).first
        assert (data.items[0], data.assessors[0], data.classes[0]) == ("img1", "rater7", "cat")
        more = " / ".join(f"IMG1,c{batch}{n},Cat / b{batch}{n},Rater7,Cat" for n in range(5))
        uploads = [*uploads, file(f"item,rater,label / {more}", f"{batch}.csv")]


def test_an_index_that_starts_again_does_not_merge_items():
    table = coded().drop(columns="id")
    assert len(ml.read(pd.concat([table[:20], table[20:].reset_index(drop=True)])).items) == 40


def test_fine_ratings_under_first_names_are_all_assessors():
    truth = np.random.default_rng(0).integers(50, size=90)
    noise = np.random.default_rng(1).integers(-3, 4, size=(3, 90))
    table = pd.DataFrame(dict(zip(("Ana", "Ben", "Chi"), (truth + noise).clip(0, 49), strict=True)))
    reading = reading_of(saved(table.rename_axis("item").reset_index()))
    assert (list(reading.first.assessors), reading.doubts) == (["Ana", "Ben", "Chi"], ())


def test_agreement_alone_does_not_make_a_reading_certain():
    assert reading_of(saved(coded(("first look", "shown", "second look"), right=0.9))).doubts


def test_a_grid_of_headings_is_not_pooled_though_its_questions_agree():
    table = coded(("x_rater1", "x_rater2", "y_rater1", "y_rater2"), right=0.9, classes="123")
    assert {name: len(data.assessors) for name, data in reading_of(saved(table)).questions.items()} == {"x": 2, "y": 2}


def test_a_shared_word_for_people_does_not_make_questions_assessors():
    table = coded(("human_taste", "human_smell", "human_looks"), right=0.8, classes="12345")
    table = table.assign(subject_id=np.arange(40) // 10, id=np.arange(40) % 10)
    assert reading_of(saved(table)).doubts


def test_coders_files_are_joined_by_an_id_of_any_name_before_their_order():
    table = coded(right=1).rename(columns={"id": "thing"})
    own = [table[["thing", who]].rename(columns={who: "label"}) for who in ("Ann", "Bob")]
    data = read(saved(own[0][:30], "ann.csv"), saved(own[1][:9:-1], "bob.csv"))
    assert (len(data.items), int((data.counts == 2).sum())) == (40, 20)


def after_many_columns(table, number=90):
    """Returns the table with this many columns of facts about the items between its id and its other columns."""
    rng, item = np.random.default_rng(1), pd.factorize(table.iloc[:, 0])[0]
    names = [f"fact {a}{b}z" for a in "abcdefghij" for b in "abcdefghij"][:number]
    facts = {name: rng.choice([f"{name} {n}" for n in range(3)], item.max() + 1)[item] for name in names}
    return pd.concat([table.iloc[:, :1], pd.DataFrame(facts, table.index), table.iloc[:, 1:]], axis=1)


def test_a_possible_assessor_after_many_columns_is_asked_about():
    reading = reading_of(saved(after_many_columns(coded(("rater_1", "rater_2", "Tuuli")))))
    assert reading.doubts and 3 in {offer.assessors for offer in reading.readings}


def test_pairs_of_a_name_and_an_answer_after_many_columns_are_found():
    table = coded(("label 1", "label 2")).assign(**{"coder 1": ["ann", "bob"] * 20, "coder 2": ["cy", "ann"] * 20})
    assert sorted(read(saved(after_many_columns(table))).assessors) == ["ann", "bob", "cy"]


def test_a_tally_of_the_votes_after_many_columns_is_no_feature():
    table = coded(("rater_1", "rater_2", "rater_3"), items=80, classes="ab")
    data = read(saved(after_many_columns(table.assign(summa=(table == "a").sum(axis=1)))))
    assert "summa" in data.content and "summa" not in data.features


def test_a_row_of_sums_under_votes_after_many_columns_is_skipped():
    table = coded(("rater_1", "rater_2"), classes="01")
    sums = pd.DataFrame({"id": ["Yhteensä"], "rater_1": ["21"], "rater_2": ["19"]})
    assert list(read(saved(pd.concat([after_many_columns(table), sums]))).classes) == ["0", "1"]


def test_a_settled_answer_that_comes_after_a_crowd_is_doubted():
    table = coded(items=80)
    crowd = as_long(table).assign(coder=[f"w{n}" for n in range(80)] + [f"w{(n + 1) % 80}" for n in range(80)])
    settled = pd.DataFrame({"id": table["id"], "coder": "consensus", "label": settled_on(table)})
    assert [doubt.code for doubt in reading_of(saved(pd.concat([crowd, settled]))).doubts] == ["settled-answer"]


def test_an_odd_class_in_a_late_question_is_doubted():
    table = as_long(coded())
    table = table.drop(columns="label").assign(**{f"v{n}": table["label"] for n in range(70)})
    table.loc[30, "v69"] = "70%"
    assert "odd-classes" in [doubt.code for doubt in reading_of(saved(table)).doubts]


def test_questions_in_rows_after_many_columns_are_not_pooled_unasked():
    table = pd.concat([coded().assign(kigezo="tone"), coded(classes="123").assign(kigezo="topic")]).sort_index()
    table = after_many_columns(table[["id", "kigezo", "Ann", "Bob"]].reset_index(drop=True))
    table.insert(90, "kitu", table.pop("id"))
    assert reading_of(saved(table)).doubts


def test_very_many_questions_under_an_id_are_not_pooled_unasked():
    index = pd.MultiIndex.from_product([range(20), ["ann", "bob"], range(70)], names=["item", "coder", "question_id"])
    table = index.to_frame(index=False).assign(label=np.random.default_rng(0).choice(["a", "b"], len(index)))
    reading = reading_of(saved(table))
    assert reading.doubts and 20 in {offer.items for offer in reading.readings}
