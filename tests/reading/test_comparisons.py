import io

import pandas as pd
import pytest

from mlabel_core.data.errors import InputError
from mlabel_core.reading.comparisons import comparison_roles, comparisons_datasets
from tests.reading.exports.made import mapped
from tests.reading.files import read


def table(text):
    return pd.read_csv(io.StringIO(text.replace(";", "\n")), dtype=str, keep_default_na=False)


def questions(text, *beside):
    votes = table(text)
    others = [mapped(table(cells), role, "", {}) for role, cells in beside]
    found = comparisons_datasets([mapped(votes, "votes", "comparisons", comparison_roles(votes, {})), *others])
    return {data.question: data for data in found}


def said(data):
    """Returns each vote as "winner>loser" or "first=second"."""
    pairs = data.content.iloc[data.votes.item]
    forms = [("{0}>{1}", "{1}>{0}", "{0}={1}")[choice] for choice in data.votes.choice]
    return [form.format(*pair) for form, *pair in zip(forms, pairs["first"], pairs["second"], strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        "left,right,winner;x,y,left;y,x,left;z,x,tie",
        "Left,Right,Winner;x,y,LEFT; Y ,X,Left;z,x,Draw",
        "model_a,model_b,winner;x,y,model_a;y,x,model_a;z,x,tie (bothbad)",
        "model_a,model_b,winner_model_a,winner_model_b,winner_tie;x,y,1,0,0;y,x,1,0,0;z,x,0,0,1",
        "option 1,option 2,choice;x,y,1;y,x,1.0;z,x,both",
        "system_a,system_b,preferred;x,y,A;y,x,a;z,x,equal",
        "left,right,label;x,y,x;y,x,y;z,x,tie",
        "text1,text2,label;x,y,left;y,x,left;z,x,tie",
    ],
)
def test_pairs_in_their_usual_spellings(text):
    data = questions(text)[""]
    assert said(data) == ["x>y", "y>x", "x=z"]
    assert data.items.tolist() == ["x vs y", "x vs z"]
    assert data.votes.side.tolist() == [1, -1, -1]


@pytest.mark.parametrize(
    ("text", "votes", "screens"),
    [
        ("winner,loser;x,y;y,x", ["x>y", "y>x"], None),
        ("ranking;x > y = z;z>x", ["x>y", "x>z", "y=z", "z>x"], [0, 0, 0, 1]),
        ("rater,option,rank;a,x,2;a,y,1;b,x,1;b,y,2;b,z,3", ["y>x", "x>y", "x>z", "y>z"], [0, 1, 1, 1]),
        ("Item1,Item2,Item3,Item4,BestItem,WorstItem;w,x,y,z,x,y", ["x>w", "w>y", "x>y", "x>z", "z>y"], [0] * 5),
    ],
)
def test_forms_without_sides(text, votes, screens):
    data = questions(text)[""]
    assert said(data) == votes
    assert not data.votes.side.any()
    assert (data.votes.screen if screens is None else data.votes.screen.tolist()) == screens


def test_usual_headings_count_beside_stated_ones():
    stated = {"old": "left", "new": "right", "pick": "winner"}
    assert comparison_roles(table("old,new,pick,rater;x,y,left,p"), stated) == stated | {"rater": "assessor"}


def test_options_named_like_sides():
    assert said(questions("left,right,winner;2,1,1;3,1,3")[""]) == ["1>2", "3>1"]
    assert said(questions("left,right,winner;2,1,1;3,4,2")[""]) == ["2>1", "4>3"]


@pytest.mark.parametrize(
    "text",
    [
        "item,assessor,label;1,a,left;1,b,right",
        "item,model_a,model_b;1,cat,dog;2,cat,cat",
        "item,model_a,model_b,label;1,cat,dog,cat;2,cat,cat,cat",
        "item,assessor,a,b,label;1,p,0.5,0.7,a;2,p,0.1,0.2,b",
        "item1,item2,assessor,label;x,y,p,1;x,z,p,2",
        "left,right,assessor,label;x,y,p,same;x,z,p,different",
        "item,assessor,text1,text2,label;1,p,w,x,left;1,q,w,x,right;2,p,y,z,left",
        "option,rank;x,1;y,2",
    ],
)
def test_other_tables_are_left_alone(text):
    assert not comparison_roles(table(text), {})


def test_texts_follow_their_options_and_other_columns_stay():
    text = "question_id,prompt,model_a,model_b,response_a,response_b,winner,judge,area;"
    data = questions(text + "1,Why?,y,x,No,Because,model_b,u,art;1,Why?,x,y,Because,No,tie,v,art")[""]
    shown = {"first": "x", "second": "y", "prompt": "Why?", "first text": "Because", "second text": "No", "area": "art"}
    assert data.content.to_dict("records") == [shown]
    assert data.comparisons.lengths.tolist() == [[7, 2]]
    assert data.without(["u"]).votes.side.tolist() == [1]


def test_criteria_are_questions_and_prompts_are_not():
    text = "left,right,winner,question;x,y,left,{};x,y,right,{}"
    assert list(questions(text.format("fluency", "accuracy"))) == ["accuracy", "fluency"]
    assert questions(text.format("What is 1?", "Who is it?"))[""].comparisons.prompt.tolist() == [1, 2]


@pytest.mark.parametrize(("ids", "items"), [("1122", 2), ("1234", 1), ("1111", 1)])
def test_an_id_is_a_prompt_unless_it_numbers_the_rows(ids, items):
    assert len(questions(";".join(["id,left,right,winner", *(f"{each},x,y,left" for each in ids)]))[""].items) == items


def test_a_count_stands_for_that_many_votes():
    assert said(questions("left,right,winner,count;x,y,left,2;x,y,right,0;y,x,left,1")[""]) == ["x>y", "x>y", "y>x"]


def test_a_table_beside_the_votes_describes_the_assessors_or_the_options():
    votes, teams = "left,right,winner,rater;x,y,left,p", "rater,team;p,red"
    assert questions(votes, ("assessors", teams))[""].assessor_facts["team"].to_dict() == {"p": "red"}
    with pytest.raises(InputError, match="names a compared option"):
        questions(votes, ("items", teams))


def test_features_and_gold_join_by_option():
    beside = ("items", "option,size;Y,2;new,3"), ("gold", "option,score;x,1;other,5")
    found = questions("left,right,winner;x,y,left", *beside)[""].comparisons
    assert found.features["size"].dropna().to_dict() == {"new": 3, "y": 2}
    assert pd.Series(found.gold, found.options).dropna().to_dict() == {"x": 1}


def test_rows_that_compare_nothing_are_noted():
    data = questions("left,right,winner;x,y,left;x,x,left;x,y,;,y,right")[""]
    assert said(data) == ["x>y"]
    assert "Skipped 3 rows" in data.notes[0].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right,winner;x,y,left;x,y,z", 'votes.csv, the winner of "x" and "y" is "z"'),
        ("left,right,winner;x,y,1;x,y,0", 'is "0"'),
        ("left,right,winner;x,y,", "no row"),
        ("rater,option,rank;a,x,1;a,y,top", '"top" is not a number'),
        ("rater,option,rank;a,x,1;a,y,2;a,X,1", '"X" twice'),
    ],
)
def test_bad_input_is_named(text, message):
    with pytest.raises(InputError, match=message):
        questions(text)


def test_one_criterion_can_be_picked_and_an_assessor_left_out():
    text = "left,right,winner,rater,criterion / x,y,left,Ann,style / x,y,right,bob,style / x,y,left,bob,fluency"
    data = read(text, question="Style", without="ann")
    assert (data.question, said(data), list(data.assessors)) == ("style", ["y>x"], ["bob"])
    with pytest.raises(InputError, match='has no question "tone"'):
        read(text, question="tone")
