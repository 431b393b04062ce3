"""The figures behind the four views, against plain loops over the same votes."""

import re
from collections import Counter
from dataclasses import replace
from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix
from statsmodels.stats.proportion import proportion_confint

import mlabel_core as ml
from mlabel_core.analysis.disagreement.assessors.panel import Pairwise
from mlabel_core.analysis.disagreement.assessors.records import AssessorProfile
from mlabel_core.analysis.disagreement.coefficients.splits import likely_column, split_by
from mlabel_core.analysis.disagreement.items import Grid, item_texts
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.charts.disagreement.figures import confusion_figure, grid_figure
from mlabel_core.data.dataset import UNKNOWN
from tests.analysis.disagreement.crowds import crowd_with_bad_assessors
from tests.analysis.disagreement.tables import GAP, from_table, honest, with_gaps

seeds = st.integers(0, 2**32 - 1)


def crowd(seed, items=40, assessors=6):
    rng = np.random.default_rng(seed)
    truth = np.arange(items) % 4
    return with_gaps(rng, honest(rng, truth, rng.uniform(0.4, 0.9, assessors), 4), 0.3), truth


def finding_on(view, summary):
    return next(finding for finding in summary.findings if finding.view == view)


def alpha_of(table):
    return krippendorff.alpha(np.where(table == GAP, np.nan, table).T, level_of_measurement="nominal")


@given(seeds)
def test_class_matrix_and_the_items_behind_each_cell(seed):
    table, _ = crowd(seed)
    expected, behind = np.zeros((4, 4)), {cell: set() for cell in np.ndindex(4, 4)}
    for item, row in enumerate(table):
        for cell in permutations(row[row != GAP], 2):
            expected[cell] += 1 / ((row != GAP).sum() - 1)
            behind[cell].add(item)
    classes = Summary.of(from_table(table)).classes
    shares, items = classes.matrix()
    assert shares == pytest.approx(expected / expected.sum(axis=1, keepdims=True))
    assert classes.confirmed.value == pytest.approx(shares.diagonal())
    for cell, found in behind.items():
        assert set(classes.items_with(*cell)) == found
        assert items[cell] == len(found)
    confused, top = np.triu(expected, 1), classes.pairs[0]
    assert top.share == pytest.approx(confused.max() / confused.sum())
    assert confused[top.first, top.second] == pytest.approx(confused.max())


@given(seeds)
def test_an_assessors_own_vote_is_left_out(seed):
    table, truth = crowd(seed)
    assessors = Summary.of(from_table(table, gold=truth)).assessors
    for who, own in enumerate(table.T):
        others = [row[row != GAP] for row in np.delete(table, who, axis=1)[own != GAP]]
        votes = own[own != GAP]
        shares = [np.mean(rest == vote) for vote, rest in zip(votes, others, strict=True) if len(rest)]
        assert assessors.agreement.value[who] == pytest.approx(np.mean(shares))
        right = (own == truth).sum()
        interval = proportion_confint(right, len(votes), method="beta")
        assert (assessors.accuracy.low[who], assessors.accuracy.high[who]) == pytest.approx(interval, abs=1e-4)
        profile = AssessorProfile(assessors, who, np.arange(4), against_gold=True)
        assert (profile.confusion == confusion_matrix(truth[own != GAP], votes, labels=range(4))).all()
        assert profile.habits.value == pytest.approx(np.bincount(votes, minlength=4) / len(votes))
        usual = np.mean([np.bincount(rest, minlength=4) / len(rest) for rest in others if len(rest)], axis=0)
        assert profile.usual == pytest.approx(usual)


@given(seeds)
def test_the_verdict_is_the_others_weighted_vote(seed):
    table, _ = crowd(seed)
    panel = Summary.of(from_table(table)).assessors.panel
    for item, who, verdict in zip(panel.item, panel.assessor, panel.verdict, strict=True):
        others = (table[item] != GAP) & (np.arange(6) != who)
        support = np.bincount(table[item, others], panel.trust[others], 4)
        best = np.flatnonzero(support >= support.max() - 1e-9)
        assert verdict == (best[0] if len(best) == 1 else UNKNOWN)


def test_assessors_and_classes_intervals_cover_the_truth():
    covered = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        summary = Summary.of(from_table(with_gaps(rng, honest(rng, rng.integers(2, size=80), [0.8] * 6, 2), 0.3)))
        shares = summary.assessors.agreement, summary.classes.confirmed
        covered.append([each.low[0] <= 0.8**2 + 0.2**2 <= each.high[0] for each in shares])
    assert all(0.93 <= share <= 0.995 for share in np.mean(covered, axis=0))


def test_repeated_votes_are_not_agreement_with_others():
    data = from_table([[0, 0, 1]] * 3)
    twice = replace(data.votes, assessor=np.array([0, 0, 1] * 3))
    assessors = Summary.of(replace(data, votes=twice, assessors=data.assessors[:2])).assessors
    assert assessors.volume.tolist() == [6, 3]
    assert assessors.agreement.value.tolist() == [0, 0]


def test_the_pairwise_matrix_puts_camps_together_and_marks_little_overlap():
    rng = np.random.default_rng(0)
    table = np.empty((100, 8), int)
    for camp in (0, 1):
        table[:, camp::2] = honest(rng, rng.integers(3, size=100), [0.9] * 4, 3)
    table[9:, 7] = GAP
    pairs = Pairwise(Summary.of(from_table(table)).assessors.panel)
    assert np.count_nonzero(np.diff(pairs.assessors % 2)) == 1
    for (row, one), (column, other) in permutations(enumerate(pairs.assessors), 2):
        both = table[(table[:, [one, other]] != GAP).all(axis=1)]
        assert pairs.agreement[row, column] == pytest.approx(np.mean(both[:, one] == both[:, other]))
        assert pairs.is_reliable[row, column] == (7 not in (one, other))


def test_agreement_within_and_between_groups():
    table, _ = crowd(0)
    (found,) = Summary.of(from_table(table, groups={"a0": "models", "a1": "models"})).groups.comparisons.values()
    (models, rest), (between,) = found.within.values(), found.between
    assert models.beyond_chance.value == pytest.approx(alpha_of(table[:, :2]))
    assert rest.beyond_chance.value == pytest.approx(alpha_of(table[:, 2:]))
    pairs = [[a == b for a in row[:2] for b in row[2:] if GAP not in (a, b)] for row in table]
    assert between.title == "Between models and everyone else"
    assert between.percent.value == pytest.approx(np.mean([np.mean(each) for each in pairs if each]))


def test_a_split_measures_each_part_alone():
    table, _ = crowd(0, items=120)
    content = {"Batch": ["10", "2", None] * 40, "length": np.arange(120.0), "text": [f"t{n}" for n in range(120)]}
    summary = Summary.of(from_table(table, content=content))
    assert likely_column(summary.data) == "Batch"
    parts = split_by(summary.scaled, "batch").parts
    assert list(parts) == ["2", "10", "(empty)"]
    assert parts["2"].krippendorff_alpha.value == pytest.approx(alpha_of(table[1::3]))
    bands = split_by(summary.scaled, "length").parts
    assert bands["24 to 47"].krippendorff_alpha.value == pytest.approx(alpha_of(table[24:48]))
    assert "commonest 40 of its 120" in split_by(summary.scaled, "text").note
    with pytest.raises(ml.InputError, match=r'"language".*"Batch"'):
        split_by(summary.scaled, "language")


def test_exclusion_says_what_changes():
    table = np.array([[0, 0, 1], [1, 1, 0], [0, 1, 1], [GAP, GAP, 0]])
    everyone = from_table(table, gold=[0, 1, 0, UNKNOWN])
    effect = Summary.of(everyone.without(["a2"])).exclusion
    assert [row[2:] for row in effect.table.itertuples()] == [
        (f"{alpha_of(table):.3f}", f"{alpha_of(table[:, :2]):.3f}"),
        ("33.3%", "66.7%"),
        ("66.7%", "83.3%"),
        ("10", "6"),
    ]
    assert effect.consequence.endswith("on 1 item. No vote is left on 1 item.")


class TestItems:
    table = np.array([[0, 0, 0, 0], [0, 0, 0, 1], [0, 2, GAP, GAP], [0, 0, 1, 1], [0, 1, 2, 2]])
    data = from_table(table, list("125"), content={"size": ["1.5"] * 5, "text": ["A (cat)", "dog", None, "CAT", "eel"]})

    def test_the_most_contested_come_first_and_more_votes_break_a_tie(self):
        assert Summary.of(self.data).items.find().tolist() == [4, 3, 2, 1, 0]

    def test_on_a_scale_a_far_miss_is_more_contested(self):
        assert Summary.of(self.data, "interval").items.find()[0] == 2

    @pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
    def test_ratings_that_are_all_zero_are_not_contested(self, level):
        assert Summary.of(from_table([[0, 0]] * 3, ["0"]), level).items.contested.tolist() == [0, 0, 0]

    @pytest.mark.parametrize(("search", "found"), [("cat", [3, 0]), ("(c", [0]), ("i1", [1]), ("5", [4, 2])])
    def test_search(self, search, found):
        data = replace(self.data, content=self.data.content[["text"]])
        assert Summary.of(data).items.find(search).tolist() == found

    def test_a_row_has_the_text_votes_prior_and_posterior(self):
        result = ml.fit(self.data, method="em-prior")
        row = Summary.of(self.data).items.table(np.array([1]), result).iloc[0]
        assert (row["Text"], row["Votes"], row["Label"], row["Prior"]) == ("dog", "1 ×3, 2 ×1", "1", 0.75)
        assert row["Posterior"] == result.posteriors.loc["i1", "1"]

    def test_the_grid_holds_each_vote_in_its_place(self):
        grid = Grid(Summary.of(self.data).scaled, np.array([4, 2]))
        assert len(grid.choice) == 6
        assert (self.table[grid.items[grid.row], grid.assessors[grid.column]] == grid.choice).all()


class TestFindings:
    def headlines(self, table):
        return {finding.view: finding.headline for finding in Summary.of(from_table(table)).findings[::-1]}

    def test_they_name_the_confused_pair_and_the_assessor(self):
        rng = np.random.default_rng(0)
        table = honest(rng, rng.integers(4, size=300), [0.9] * 5, 4)
        table = np.where((table == 3) & (rng.random(table.shape) < 0.3), 1, table)
        table[:, 4] = rng.integers(4, size=300)
        headlines = self.headlines(table)
        assert f"{alpha_of(table):.2f}" in headlines["overall"]
        assert headlines["classes"] == '"c1" and "c3" are confused most'
        assert headlines["assessors"] == '"a4" seems to be voting at random'
        tops = [[n for _, n in Counter(row).most_common(2)] for row in table.tolist()]
        assert headlines["items"].startswith(f"{sum(len(top) == 2 and top[0] == top[1] for top in tops)} items")

    def test_of_two_assessors_one_may_lean(self):
        assert self.headlines([[0, 0], [1, 1], [0, 1]] * 20)["assessors"] in (
            '"a1" leans towards "c1"',
            '"a0" leans towards "c0"',
        )
        assert "alike" in self.headlines([[0, 0], [1, 0], [0, 1]] * 20)["assessors"]

    def test_numbered_ratings_are_not_judged_as_people(self):
        data = crowd_with_bad_assessors(0, 3, 200)
        summary = Summary.of(replace(data, assessors=data.assessors.str.replace("a", "Rating_")))
        assert finding_on("assessors", summary).headline == "The columns may not be people"
        assert summary.assessors.flags == {}
        assert summary.methods_sentence.startswith("Assessors labelled 200 items with 30 votes per item.")

    def test_high_raw_agreement_with_a_low_alpha_is_explained(self):
        skewed = Summary.of(from_table([[0, 0, 0, 0]] * 9 + [[0, 0, 0, 1]], ["ok", "bad"]))
        assert 'Votes match 95% of the time, yet alpha is 0.00. Both are right: 98% of the votes are for "ok"' in (
            skewed.paradox
        )
        assert Summary.of(from_table([[0, 0], [1, 1]] * 9 + [[0, 1]])).paradox == ""


class TestFindingsThatCouldMislead:
    def test_nobody_is_at_the_low_end_where_all_match(self):
        finding = finding_on("assessors", Summary.of(from_table([[0] * 4, [1] * 4] * 20)))
        assert finding.detail == "Each matches the others 100% of the time."

    def test_a_class_with_about_half_of_the_votes_is_not_blamed(self):
        summary = Summary.of(from_table([[0, 0]] * 41 + [[1, 1]] * 35 + [[0, 1]] * 24))
        assert "50% of the time" in summary.paradox
        assert "c0" not in summary.paradox and "53%" not in summary.paradox

    def test_votes_that_never_overlap_are_not_said_to_show_whom_to_trust(self):
        table = np.where(np.arange(90)[:, None] % 3 == np.arange(3), np.arange(90)[:, None] % 2, GAP)
        assert "overlapping" not in ml.fit(from_table(table)).reason

    def test_a_stray_class_that_lifts_ac1_is_noted(self):
        rng = np.random.default_rng(0)
        table = honest(rng, rng.integers(2, size=1000), [0.85] * 3, 2)
        plain = ml.agreement(from_table(table))
        table[:2, 0] = 2
        lifted = ml.agreement(from_table(table))
        (note,) = lifted.notes
        assert plain.notes == () and '"c2", with 2 of 3,000 votes' in note.message
        before, after = map(float, re.search(r"from ([.0-9]+) to (0.[0-9]+)", note.message).groups())
        assert (before, after) == pytest.approx((plain.gwet_ac1.value, lifted.gwet_ac1.value), abs=0.01)

    def test_classes_and_items_that_share_a_long_beginning_are_told_apart(self):
        long = "a complaint about the delivery of a parcel that was ordered online and paid for, of kind {}, as defined"
        data = from_table([[0, 0], [1, 1], [0, 1]] * 9, [long.format(k) + " in the third codebook" for k in "AB"])
        summary = Summary.of(replace(data, items=data.items.map(lambda name: long.format(name) + " elsewhere")))
        assert all(
            "A, as defined" in text and "B, as defined" in text
            for text in (finding_on("classes", summary).headline, finding_on("classes", summary).detail)
        )
        grid = grid_figure(Grid(summary.scaled, np.arange(27)))
        assert len(set(confusion_figure(summary.classes).layout.yaxis.ticktext)) == 2
        assert (len(set(grid.layout.yaxis.ticktext)), len({trace.name for trace in grid.data})) == (27, 2)


def test_an_order_arranges_the_classes_and_leaves_their_figures_and_colours():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=80)
    data = from_table(honest(rng, truth, [0.7] * 4, 4), ["high", "low", "medium", "eh"], gold=truth)
    plain = Summary.of(data)
    ordered = Summary.of(data, "ordinal", ["low", "medium", "high"])
    wanted = ["low", "medium", "high", "eh"]

    assert list(confusion_figure(ordered.classes).layout.yaxis.ticktext) == wanted
    moved = [plain.classes.drawn.tolist().index(position) for position in ordered.classes.drawn]
    assert ordered.classes.matrix()[0] == pytest.approx(plain.classes.matrix()[0][moved][:, moved])
    pairs = ordered.classes.pairs_table()
    assert (pairs["Class"].map(wanted.index) < pairs["Confused with"].map(wanted.index)).all()
    assert pairs["Items"].tolist() == [len(plain.classes.items_with(p.first, p.second)) for p in ordered.classes.pairs]
    assert list(split_by(ordered.scaled, "gold class").parts) == wanted

    before, after = (
        {trace.name: trace.marker.color for trace in grid_figure(Grid(each.scaled, np.arange(30))).data}
        for each in (plain, ordered)
    )
    assert (list(after), after) == (wanted, before)


def test_the_weakest_assessor_is_held_against_the_rest_and_not_a_second_overall_figure():
    rng = np.random.default_rng(0)
    table = with_gaps(rng, honest(rng, rng.integers(3, size=400), [0.7, 0.9, 0.9, 0.9, 0.9], 3), 0.3)
    summary = Summary.of(from_table(table))
    shares = summary.assessors.agreement
    assert summary.findings[0].headline == '"a0" agrees least'
    rest = np.average(shares.value[1:], weights=shares.count[1:])
    assert f"{shares.value[0]:.0%} of the time. The rest average {rest:.0%}." in finding_on("assessors", summary).detail


def test_an_items_text_is_the_column_of_that_name_however_few_its_letters():
    votes = pd.DataFrame({"item": [*"aabb"], "assessor": ["ann", "bob"] * 2, "label": [*"xxyx"]})
    items = pd.DataFrame({"item": [*"ab"], "system": ["system A", "system B"], "Text": ["2 + 2 = 5", "3 + 3 = 6"]})
    assert item_texts(ml.read(votes, items=items), np.arange(2)) == {"Text": ["2 + 2 = 5", "3 + 3 = 6"]}
