from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import ttest_1samp
from statsmodels.stats.multitest import multipletests

import mlabel_core as ml
from tests.analysis.judging.panels import panel, read

MODELS = ["gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03"]


@pytest.mark.parametrize(
    ("name", "level", "epsilon", "winning_rates", "advantages"),
    [
        ("cebab_aspects", "nominal", 0.1, [0.7, 0.9, 0.9, 0.6, 0.5, 0.1], [0.91, 0.94, 0.93, 0.89, 0.90, 0.81]),
        ("cebab_stars", "interval", 0.1, [0.6, 0.8, 0.9, 0.6, 0.9, 0.5], [0.82, 0.87, 0.90, 0.85, 0.89, 0.83]),
        ("mtbench", "nominal", 0.2, [0] * 6, [0.72, 0.76, 0.77, 0.69, 0.74, 0.68]),
    ],
)
def test_the_published_results_are_reproduced(shared, name, level, epsilon, winning_rates, advantages):
    found = ml.judge(ml.read(shared / f"data/judges/{name}/votes.csv"), MODELS, epsilon=epsilon, level=level).judges
    assert [found[model].winning_rate for model in MODELS] == winning_rates
    assert [round(found[model].advantage, 2) for model in MODELS] == advantages
    assert [found[model].passed for model in MODELS] == [rate >= 0.5 for rate in winning_rates]
    assert [each.advantage for each in found.values()] == sorted((e.advantage for e in found.values()), reverse=True)


def test_four_questions_average_to_the_published_advantage(shared):
    found = ml.judge(
        ml.read_questions(shared / "data/judges/summeval/votes.csv"), "gpt-4o", level="interval", epsilon=0.2
    )
    assert len(found) == 4
    assert round(np.mean([each.judges["gpt-4o"].advantage for each in found.values()]), 2) == 0.48


def test_the_people_are_measured_without_the_judges(shared):
    assert round(ml.judge(ml.read(shared / "data/judges/mtbench/votes.csv"), MODELS).alpha.value, 2) == 0.52


def by_definition(answers, score, epsilon):
    said, people = answers["llm"], {name: own for name, own in answers.items() if name != "llm"}
    p_values, advantages = [], []
    for name, own in people.items():
        rest = {item: [each[item] for other, each in people.items() if other != name and item in each] for item in own}
        scores = [(score(own[i], rest[i]), score(said[i], rest[i])) for i in own if rest[i] and i in said]
        if len(scores) >= 30:
            leads = [(mine >= its) - (its >= mine) for mine, its in scores]
            p_values.append(ttest_1samp(leads, epsilon, alternative="less").pvalue)
            advantages.append(np.mean([its >= mine for mine, its in scores]))
    beaten, corrected, *_ = multipletests(p_values, 0.05, "fdr_by")
    return beaten.mean(), np.mean(advantages), corrected


def matching(answer, others):
    return others.count(answer)


def closeness(answer, others):
    return -sum((Fraction(answer) - Fraction(other)) ** 2 for other in others)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("classes", "level", "score"),
    [
        (["a", "b", "c"], "nominal", matching),
        (["1", "2", "4", "5"], "ordinal", closeness),
        (["-0.1", "0.1", "0.2", "0.3", "0.7"], "interval", closeness),
    ],
)
def test_random_panels_match_the_definition(seed, classes, level, score):
    rng = np.random.default_rng(seed)
    answers = panel(rng, classes, people=2 + seed, judge_skill=rng.uniform(0.6, 0.9))
    answers["visitor"] = dict.fromkeys(range(12), classes[0])
    found = ml.judge(read(answers), "llm", level=level, epsilon=0.15).judges["llm"]
    winning_rate, advantage, p_values = by_definition(answers, score, 0.15)
    assert (found.winning_rate, found.advantage) == pytest.approx((winning_rate, advantage))
    assert sorted(found.test.p_values(0.15)) == pytest.approx(sorted(p_values))
    assert "people-skipped" in [note.code for note in found.notes]


def test_words_in_an_order_score_as_their_steps():
    words, numbers = (panel(np.random.default_rng(0), classes) for classes in (["low", "mid", "high"], ["1", "2", "3"]))
    by_word = ml.judge(read(words), "llm", level="ordinal", order=["low", "mid", "high"]).judges["llm"]
    by_number = ml.judge(read(numbers), "llm", level="interval").judges["llm"]
    assert (by_word.advantage, by_word.rate.mean) == (by_number.advantage, by_number.rate.mean)


def test_the_verdict_turns_at_the_least_epsilon():
    found = ml.judge(read(panel(np.random.default_rng(1), ["a", "b", "c"])), "llm")
    least = found.judges["llm"].test.least_epsilon
    assert found.choosing(least).judges["llm"].verdict.startswith("Yes")
    assert found.choosing(least - 0.01).judges["llm"].verdict.startswith("No")


def test_a_judge_that_always_ties_passes_only_with_an_allowance():
    same = {item: "ab"[item % 2] for item in range(40)}
    data = read(dict.fromkeys(["llm", "ana", "ben", "chi"], same))
    assert [ml.judge(data, "llm", epsilon=epsilon).judges["llm"].passed for epsilon in (0, 0.1)] == [False, True]


def test_a_pass_that_a_constant_answer_would_earn_is_flagged():
    labels = {item: "fail" if item % 50 == 0 else "pass" for item in range(500)}
    found = ml.judge(read({"llm": dict.fromkeys(labels, "pass"), "a": labels, "b": labels, "c": labels}), "llm")
    assert found.judges["llm"].passed
    assert [note.code for note in found.judges["llm"].notes] == ["easy-pass"]


@pytest.mark.parametrize(
    ("people", "needed"),
    [
        ({}, "no person has voted"),
        ({"ana": range(60)}, "there is only one"),
        ({"ana": range(40), "ben": range(40, 80)}, "No item has answers from the judge and two people"),
        ({"ana": range(40), "ben": range(18, 80)}, "at least 8 more"),
    ],
)
def test_too_little_data_says_what_more_is_needed(people, needed):
    answers = {name: {item: "ab"[item % 2] for item in items} for name, items in {"llm": range(80), **people}.items()}
    found = ml.judge(read(answers), "llm").to_json()["judges"]["llm"]
    assert (found["winning_rate"], found["advantage"], found["passed"]) == (None, None, None)
    assert needed in found["reason"]
    assert (found["shares"] is None) == (not people) == bool(found["shares_reason"])


def test_a_judge_with_other_words_for_the_classes_gets_no_verdict():
    answers = panel(np.random.default_rng(0), ["good", "bad"])
    answers["llm"] = {item: {"good": "pass", "bad": "fail"}[label] for item, label in answers["llm"].items()}
    found = ml.judge(read(answers, accept="other-classes"), "llm").judges["llm"]
    assert found.passed is None
    assert "another spelling" in found.reason
