"""Groups of assessors: their figures, the permutation test, camps, and what is said to cause the disagreement."""

import json
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import mlabel_core as ml
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.report.page import report_html, work_on
from mlabel_core.teaching.samples import SAMPLE_DATA
from tests.analysis.disagreement.opinions import crowd
from tests.analysis.disagreement.tables import from_table, honest
from tests.cli.test_agreement import mlabel, words_of


def with_facts(data, **facts):
    return replace(data, assessor_facts=pd.DataFrame(facts, index=data.assessors))


def compared(summary):
    return next(iter(summary.groups.comparisons.values()))


def told(seed, **design):
    data, camp = crowd(np.random.default_rng(seed), **design)
    return Summary.of(with_facts(data, group=camp))


def test_brexit_gives_the_published_figures_and_leads_with_its_groups(shared):
    folder = shared / "data/opinions/brexit"
    data = ml.read(folder / "votes.csv")
    data = replace(data, assessor_facts=pd.read_csv(folder / "assessors.csv", index_col=0))
    found = ml.agreement(data, compare="group").to_json()
    groups, (between,) = found["comparison"]["groups"], found["comparison"]["between"]
    alphas = [each["krippendorff_alpha"]["value"] for each in (found, groups["target"], groups["control"])]
    assert [*alphas, between["value"]] == pytest.approx([0.3475, 0.4337, 0.5816, 0.2380], abs=5e-5)
    assert (found["comparison"]["p"], found["comparison"]["too_few_assessors"]) == (0.1, True)
    summary = Summary.of(data)
    assert summary.findings[0].view == "groups" and '"control" and "target"' in summary.findings[0].headline
    assert not summary.assessors.flags
    assert "perspectives" in [note.code for note in ml.fit(data).notes]


def test_the_p_is_the_share_of_all_divisions_that_divide_as_much():
    rng = np.random.default_rng(0)
    table = honest(rng, rng.integers(3, size=60), rng.uniform(0.5, 0.9, 7), 3)

    def gap(members):
        matches = {True: [], False: []}
        for a, b in combinations(range(7), 2):
            matches[(a in members) == (b in members)].append(np.mean(table[:, a] == table[:, b]))
        return np.mean(matches[True]) - np.mean(matches[False])

    expected = np.mean([gap(members) >= gap((0, 1, 2)) - 1e-12 for members in combinations(range(7), 3)])
    found = ml.agreement(with_facts(from_table(table), team=list("aaabbbb")), compare="Team ").comparison
    assert found.p == pytest.approx(expected)


def test_screening_several_facts_corrects_each_p():
    rng = np.random.default_rng(0)
    data, camp = crowd(rng, shift=1.5)
    found = Summary.of(
        with_facts(data, hand=rng.permutation(camp), camp=camp, age=rng.integers(20, 70, 24))
    ).groups.comparisons
    assert next(iter(found)) == "camp" and len(found["age"].within) == 3
    corrected = multipletests([each.test.p for each in found.values()], method="holm")[1]
    assert [each.p for each in found.values()] == pytest.approx(corrected)


def test_personal_strictness_alone_is_seldom_called_a_difference_between_groups():
    alarms = sum(compared(told(seed, items=80)).is_significant for seed in range(150))
    assert 2 <= alarms <= 14  # 5% of 150, within the 99% range of the binomial.


def test_two_camps_are_found_with_the_table_and_mostly_without_it():
    summaries = [told(seed, shift=1.5) for seed in range(20)]
    assert sum(compared(each).is_significant and each.cause.kind == "views" for each in summaries) >= 18
    camps = [each.groups.camps for each in summaries]
    placed = [np.mean(found.grouping.group == np.repeat([0, 1], 12)) for found in camps if found]
    assert len(placed) >= 16 and np.mean(np.maximum(placed, 1 - np.array(placed))) > 0.95


@pytest.mark.parametrize(
    ("design", "kind"), [({"strictness": 0}, "noise"), ({"stricter": 1}, "strictness"), ({"steps": 5}, "strictness")]
)
def test_the_cause_is_named_and_no_camps_are_invented(design, kind):
    summaries = [told(seed, **design) for seed in range(10)]
    assert Counter(each.cause.kind for each in summaries)[kind] >= 9
    assert not any(each.groups.camps for each in summaries)


def test_careless_assessors_are_not_a_camp():
    rng = np.random.default_rng(0)
    data = from_table(honest(rng, rng.integers(2, size=300), [0.9] * 8 + [0.5] * 3, 2))
    summary = Summary.of(with_facts(data, team=["a"] * 8 + ["b"] * 3))
    assert (summary.cause.kind, set(summary.assessors.flags)) == ("careless", {8, 9, 10})
    assert "perspectives" not in [note.code for note in ml.fit(data).notes]


@pytest.mark.parametrize("minority", [2, 3, 4])
@pytest.mark.parametrize("is_told", [True, False])
def test_a_minority_with_a_view_of_its_own_is_not_flagged_as_careless(minority, is_told):
    rng = np.random.default_rng(minority)
    views = [honest(rng, rng.integers(2, size=300), [0.88] * size, 2) for size in (10, minority)]
    data = from_table(np.hstack(views))
    summary = Summary.of(with_facts(data, team=["a"] * 10 + ["b"] * minority) if is_told else data)
    for each in (summary, summary.for_sharing()):
        assert {flag.kind for flag in each.assessors.flags.values()} <= ({"copy"} if minority == 2 else set())


@pytest.mark.parametrize("seed", range(4))
def test_two_who_share_their_mistakes_are_no_camp_and_nor_are_judges(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=600)
    people, fooled = honest(rng, truth, [0.93] * 6, 2), honest(rng, truth, [0.8], 2)[:, 0]
    table = np.hstack([people, honest(rng, fooled, [0.95] * 3, 2)])
    assert Summary.of(from_table(table)).groups.camps.members["camp 2"] == ["a6", "a7", "a8"]
    assert Summary.of(from_table(table[:, :8])).groups.camps is None
    marked = Summary.of(from_table(table, judges=frozenset({"a6", "a7", "a8"})))
    assert marked.groups.camps is None
    assert marked.methods_sentence == Summary.of(from_table(people)).methods_sentence


def test_a_report_leaves_out_small_groups_and_who_is_in_which():
    data, camp = crowd(np.random.default_rng(0), shift=1.5)
    faith = np.where(camp, "Northern", "Southern").astype(object)
    faith[:2] = "Rare"
    data = replace(with_facts(data, faith=faith), groups={"a5": "Lonely"})
    summary = Summary.of(data)
    assert "Rare" in summary.groups.comparisons["faith"].within
    report = report_html(work_on(data, "nominal", None), ml.fit(data))
    body = report[: report.index("<script>")]
    assert "Rare" not in body and "Lonely" not in body and "Who voted for what" not in body
    assert "Within Northern" in words_of(report) and "fewer than 3" in words_of(report)
    assert "Northern" not in body[body.index('id="assessors"') : body.index('id="groups"')]


def test_each_camp_gets_the_labels_of_its_own_votes(tmp_path):
    votes = SAMPLE_DATA / "camps/votes.csv"
    members = json.loads(mlabel("agreement", votes, "--json"))["camps"]["members"]
    mlabel("fit", votes, "--method", "majority", "--per-group", "camps", "--out", tmp_path / "labels.csv")
    labels, frame = pd.read_csv(tmp_path / "labels.csv", index_col="item"), pd.read_csv(votes)
    for camp, names in members.items():
        counts = pd.crosstab(*frame[frame["assessor"].isin(names)][["item", "label"]].T.to_numpy())
        own = labels[f"label_{camp}"].dropna()
        assert set(own.index) == set(counts.index)
        assert all(counts.loc[item, label] == counts.loc[item].max() for item, label in own.items())
    assert "--assessors" in mlabel("fit", votes, "--per-group", "age", "--out", tmp_path / "other.csv", status=2)
