import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

import mlabel_core as ml
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.judging.marking import likely_judges
from mlabel_core.charts import judges as charts
from tests.analysis.judging.panels import biased_judge, graded, long_table, panel, read


def test_mistakes_match_scikit_learns_confusion():
    human, said = biased_judge(np.random.default_rng(0), 400, 0.6, 0.95, 0.6)
    found = ml.judge(read(graded(human, said, range(300))), "llm")
    mistakes, expected = found.judges["llm"].mistakes, confusion_matrix(human[:300], said[:300])
    np.testing.assert_allclose(mistakes.confusion.toarray(), expected)
    recall = expected.diagonal() / expected.sum(axis=1)
    np.testing.assert_allclose([mistakes.sensitivity.value, mistakes.specificity.value], [recall, recall[::-1]])
    lean = mistakes.leniency(1)
    assert 0 < lean.low < lean.value == pytest.approx(said[:300].mean() - human[:300].mean())
    extra = (said[:300].sum() - human[:300].sum()) / 3
    assert f'says "pass" on {extra:.0f} more items in 100' in found.mistakes_sentence(found.judges["llm"])


def test_dissents_are_where_the_people_agree_the_best_attested_first():
    answers = {
        "llm": {"lone": "x", "split": "x", "three": "x", "agreed": "y"},
        "ana": {"lone": "y", "split": "y", "three": "y", "agreed": "y"},
        "ben": {"split": "z", "three": "y", "agreed": "y"},
        "chi": {"three": "y"},
    }
    assert ml.judge(read(answers), "llm").to_json()["judges"]["llm"]["mistakes"]["dissents"] == ["three", "lone"]


def test_a_judge_and_its_copy_are_one_voice():
    answers = panel(np.random.default_rng(0), ["a", "b", "c"], items=400, people=5, presence=1)
    found = ml.judge(read({**answers, "copy": answers["llm"]}), ["llm", "copy", "p0"])
    assert (found.voices.independent, found.voices.pairs) == (pytest.approx(2, abs=0.05), [("llm", "copy")])
    assert "about 2.0 independent voices" in found.panel_sentences
    assert ml.judge(read(answers), ["llm", "p0", "p1"]).voices.independent == 3


def test_names_are_found_in_any_case_and_joined_by_commas():
    data = read(panel(np.random.default_rng(0), ["a", "b"]))
    assert set(ml.judge(data, " LLM, p0").judges) == {"llm", "p0"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, 'Name the assessors that are judges.*"llm"'),
        ({"judges": ["gpt"]}, 'no assessor "gpt".*"llm", "p0"'),
        ({"judges": "llm", "epsilon": 10}, "Epsilon must be"),
        ({"judges": "llm", "epsilon": float("nan")}, "Epsilon must be"),
        ({"judges": "llm", "level": "ordinal"}, "order of the classes"),
        ({"judges": "llm", "by": "system"}, 'no column "system"'),
    ],
)
def test_bad_arguments_name_the_remedy(arguments, message):
    with pytest.raises(ml.InputError, match=message):
        ml.judge(read(panel(np.random.default_rng(0), ["a", "b"])), **arguments)


def test_counts_have_no_judges():
    with pytest.raises(ml.InputError, match="does not say who"):
        ml.judge(ml.read(pd.DataFrame({"a": [1, 2], "b": [2, 1]}), layout="counts"), "llm")


@pytest.mark.parametrize(
    ("names", "likely"),
    [
        (["Ana", "GPT-4o", "claude-3-5", "llm_judge", "my-judge"], ["claude-3-5", "GPT-4o", "llm_judge", "my-judge"]),
        (["Claude", "Gemma", "Abbot", "Wilma", "judge 1", "Judge B", "judgement"], []),
        (["head judge", "line judge"], []),
    ],
)
def test_models_are_suggested_by_name(names, likely):
    assert likely_judges(read({name: {1: "a", 2: "b"} for name in names})) == likely


def test_a_model_left_among_the_people_is_pointed_out():
    answers = panel(np.random.default_rng(0), ["a", "b"])
    (note,) = ml.judge(read({**answers, "gpt-4o": answers["p0"]}), "llm").notes
    assert note.code == "unmarked-models"
    assert '"gpt-4o"' in note.message


def test_a_repeated_vote_never_backs_its_own_assessor():
    table = long_table(panel(np.random.default_rng(0), ["a", "b"]))
    once, twice = (ml.judge(ml.read(each, repeats="all"), "llm") for each in (table, pd.concat([table, table])))
    assert once.judges["llm"].advantage == twice.judges["llm"].advantage
    assert [note.code for note in twice.notes] == ["votes-left-out"]


@given(
    st.integers(0, 999),
    st.integers(1, 4),
    st.sampled_from([3, 8, 60]),
    st.integers(0, 3),
    st.sampled_from(["nominal", "interval"]),
)
def test_any_small_panel_gives_strict_json_ordered_intervals_and_tables(seed, n_classes, items, people, level):
    answers = panel(np.random.default_rng(seed), list("1234")[:n_classes], items=items, people=people)
    answers["llm"][0] = "1"
    found = ml.judge(read(answers), "llm", level=level)
    llm = found.judges["llm"]
    json.dumps(found.to_json(), allow_nan=False)
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in (llm.shares or {}).values())
    assert len(found.ranking_table()) == 1
    if mistakes := llm.mistakes:
        assert mistakes.confusion.sum() == pytest.approx(mistakes.items)
        assert len(mistakes.dissents_table(100)) == len(mistakes.dissents)
        assert len(charts.confusion_figure(mistakes).layout.xaxis.tickvals) == len(mistakes.classes_table())


def test_agreement_is_given_for_the_people_alone_and_with_each_judge(shared):
    votes = pd.read_csv(shared / "data/judges/mtbench/votes.csv", dtype=str)
    is_person = votes["assessor"].str.startswith("human_")
    found = Summary.of(replace(ml.read(votes), judges=frozenset(votes["assessor"][~is_person]))).judges
    one = ml.agreement(ml.read(votes[is_person | (votes["assessor"] == "gpt-4o")]))
    assert found.people.krippendorff_alpha.value == pytest.approx(0.52, abs=0.005)
    assert found.with_each["gpt-4o"].krippendorff_alpha.value == pytest.approx(one.krippendorff_alpha.value)
    assert len(found.table()) == 7


def test_judges_that_are_all_but_independent_are_not_said_to_count_as_fewer():
    found = ml.judge(read(panel(np.random.default_rng(0), ["a", "b"])), ["llm", "p0"])
    found.voices.independent, found.voices.pairs = 1.97, [("llm", "p0")]
    assert "voices" not in found.panel_sentences


def test_judges_named_by_numbers_are_told_from_the_people():
    answers = panel(np.random.default_rng(0), ["a", "b", "c"], items=200, people=4, presence=1)
    table = long_table({**answers, "copy": answers["llm"]})
    numbers = {name: number for number, name in enumerate(table["assessor"].unique())}
    named = ml.judge(ml.read(table), ["llm", "copy"])
    numbered = ml.read(table.assign(assessor=table["assessor"].map(numbers)))
    found = ml.judge(numbered, [numbers["llm"], numbers["copy"]])
    assert found.alpha.value == pytest.approx(named.alpha.value)
    assert found.judges[str(numbers["llm"])].alpha.value == pytest.approx(named.judges["llm"].alpha.value)
    assert found.voices.independent == pytest.approx(named.voices.independent)
