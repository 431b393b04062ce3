from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

import mlabel_core as ml
from benchmarks.crowd_sets import read_sets
from benchmarks.review_lift import measure
from mlabel_core.data.content import revealing_columns
from mlabel_core.reading.options import ReadOptions
from mlabel_core.work.log import Entry, Log
from mlabel_core.work.opening import read_again
from mlabel_core.work.review.labels import changed_by_decisions, exported_labels, final_labels, plain_labels
from mlabel_core.work.review.queue import (
    audit_accuracy,
    by_doubt,
    class_keys,
    classes_to_show,
    confused_pairs,
    draw_order,
    matching,
    still_to_draw,
    voters_for,
    waiting,
)
from tests.work.helpers import after, label, project_of, trusted


@pytest.fixture(scope="module")
def project():
    return project_of()


@pytest.fixture(scope="module")
def result(project):
    return ml.fit(project.data, method="majority")


def ids(project, positions):
    return "".join(project.data.items[positions])


def test_the_queue_runs_from_the_least_sure_label_to_the_best_supported(project, result):
    assert ids(project, by_doubt(result)) == "cdbefa"


def test_filters_by_class_confused_pair_and_assessor(project, result):
    cat, dog, fox, cy = 0, 1, 2, project.data.assessors.get_loc("cy")
    assert confused_pairs(project.data) == {(cat, dog): 2, (dog, fox): 2, (cat, fox): 1}
    assert ids(project, matching(result, dog, None, None)) == "bdf"
    assert ids(project, matching(result, None, (dog, fox), None)) == "cd"
    assert ids(project, matching(result, None, None, cy)) == "abce"
    assert ids(project, matching(result, dog, (cat, dog), cy)) == "b"


def test_decided_items_leave_the_queue_and_skipped_ones_go_last(project, result):
    skip, decision = Entry("skip", "c"), label("d", "fox")
    project = after(project, skip, decision, Entry("unusable", "b"), Entry("skip", "e"))
    assert ids(project, waiting(by_doubt(result), project)) == "face"
    assert ids(project, waiting(by_doubt(result), after(project, Entry("skip", "c")))) == "faec"
    assert ids(project, waiting(by_doubt(result), after(project, skip.undoing(), decision.undoing()))) == "cdfae"


def test_an_item_whose_decided_class_is_gone_returns_to_the_queue_and_can_be_skipped(project, result):
    stranded = after(project, label("c", "owl"))
    assert ids(project, waiting(by_doubt(result), stranded)) == "cdbefa"
    assert ids(project, waiting(by_doubt(result), after(stranded, Entry("skip", "c")))) == "dbefac"


@given(st.lists(st.tuples(st.sampled_from(["label", "unusable", "skip", "undo"]), *[st.sampled_from("abc")] * 2)))
def test_undo_behaves_like_a_stack_of_snapshots(steps):
    log, snapshots = Log(), [{}]
    for action, item, value in steps:
        if action != "undo":
            log = Log((*log.entries, Entry(action, item, value)))
            snapshots.append(snapshots[-1] | ({} if action == "skip" else {item: (action, value)}))
        elif last := log.last_step("", audit=False):
            log = Log((*log.entries, last.undoing()))
            snapshots.pop()
    assert {item: (entry.action, entry.value) for item, entry in log.decisions.items()} == snapshots[-1]


def test_decisions_reach_the_fit_only_on_request_and_leave_it_when_undone(project):
    decision = label("c", "fox")
    decided = after(project, decision)
    assert decided.data is project.as_read and decided.logs.awaiting_refit == 1
    refitted = after(decided, Entry("refit"))
    data = refitted.data
    assert trusted(data) == {"c": "fox"} and ml.fit(data, method="em-prior").posteriors.loc["c", "fox"] == 1
    assert after(refitted, label("d", "dog")).choosing(settings={"C": 1.0}).data is data
    assert trusted(after(refitted, decision.undoing()).data) == {}


def test_a_refit_counts_the_other_labels_that_decisions_changed():
    # Bob and Cy outvote Ann everywhere, and the reviewer sides with Ann on half of the items.
    said = {"ann": "xy", "bob": "yx", "cy": "yx"}
    rows = [f"i{item},{name},{votes[item % 2]}\n" for item in range(40) for name, votes in said.items()]
    project = project_of("item,assessor,label\n" + "".join(rows), items=None)
    before = ml.fit(project.data, method="dawid-skene").label_positions
    project = after(project, *(label(f"i{item}", "xy"[item % 2]) for item in range(30)), Entry("refit"))
    changed = changed_by_decisions(project, ml.fit(project.data, method="dawid-skene"), before)
    assert changed.to_numpy().tolist() == [[f"i{item}", "yx"[item % 2], "xy"[item % 2]] for item in range(30, 40)]


def test_decisions_follow_a_renamed_class_and_outlast_a_reading_without_theirs(project):
    project = after(project, label("c", "fox"), label("b", "cat"), Entry("refit"))
    renamed = read_again(project, project.uploads, ReadOptions(rename={"fox": "vixen"}))
    assert trusted(renamed.data) == {"c": "vixen", "b": "cat"}
    without = read_again(project, project.uploads, ReadOptions(no_vote=("fox",)))
    assert trusted(without.data) == {"b": "cat"} and without.stranded == 1
    assert trusted(read_again(without, project.uploads, ReadOptions()).data) == {"c": "fox", "b": "cat"}


def test_who_said_what(result):
    rows = [(at, result.data.counts[1, at], tuple(voters_for(result.data, 1)[at])) for at in classes_to_show(result, 1)]
    assert rows == [(1, 2, ("bob", "cy")), (0, 1, ("ann",))]


def test_the_audit_scores_only_its_own_decisions(project, result):
    audited = after(project, label("a", "cat", True), label("f", "dog", True), label("b", "cat", True))
    score = audit_accuracy(audited, result.label_positions, result)
    assert (score.value, score.items) == (2 / 3, 3)
    assert (score.low, score.high) == pytest.approx(proportion_confint(2, 3, method="wilson"))
    more = after(audited, label("c", "fox"), label("b", "dog"), Entry("unusable", "e", audit=True))
    assert audit_accuracy(more, result.label_positions, result) == score
    assert audit_accuracy(after(project, label("c", "fox")), result.label_positions, result) is None


def test_only_the_audits_answers_reach_the_fit_as_a_random_sample(project):
    decided = after(project, label("a", "cat", audit=True), label("c", "fox"), Entry("refit"))
    assert trusted(decided.data) == {"a": "cat", "c": "fox"}
    assert list(decided.data.items[decided.data.audited]) == ["a"]
    assert decided.undecided.trusted is None and after(project, label("c", "fox"), Entry("refit")).data.audited is None


def test_the_audit_hides_columns_that_give_the_answer_away_and_no_others(project):
    content = {
        "majority": ["cat", "dog", "cat", "dog", "fox", "dog"],
        "gpt4": ["Cat", "fox", "fox", "cat", "dog", "dog"],
        "modelPrediction": [0.0, 1, 2, 1, 2, 1],
        "p_dog": [0.1, 0.6, 0.3, 0.5, 0.2, 0.9],
        "prediction": [f"It will rain on day {day}" for day in range(6)],
        "weight": [3.0, 9, 4, 20, 6, 11],
        "colour": ["red", "red", "grey", "black", "red", "grey"],
    }
    data = replace(project.as_read, content=pd.DataFrame(content, index=project.as_read.items))
    shown = replace(project, reading=replace(project.reading, questions={project.question: data}))
    assert revealing_columns(shown.datasets.values()) == ["majority", "gpt4", "modelPrediction", "p_dog"]


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        ("0,1,2,unsure", "012A"),
        ("-1,0,1,2", "A012"),
        ("1 - poor,2 - fair,4 - good", "124"),
        ("cat,dog,fox", "123"),
        ("10,20,30", "123"),
    ],
)
def test_a_class_that_is_a_digit_has_that_key(classes, keys):
    rows = "".join(f"i{n},{who},{name}\n" for n, name in enumerate(classes.split(",")) for who in ("ann", "bob"))
    project = project_of("item,assessor,label\n" + rows, None)
    found = {project.as_read.classes[position]: key for position, key in class_keys(project).items()}
    assert found == dict(zip(classes.split(","), keys, strict=True))


def test_an_item_whose_only_voter_is_excluded_is_marked_in_every_export(project, result):
    without = project.with_assessors(excluded=frozenset(["cy"]))
    fit = ml.fit(without.data, "majority")
    assert final_labels(without, fit).set_index("item")["source"]["e"] == "no vote"
    assert plain_labels(without, fit).query("no_vote")["item"].tolist() == ["e"]
    assert "no_vote" not in plain_labels(project, result)


def test_the_audit_draws_skipped_items_but_not_decided_ones(project):
    order = draw_order(project.data, 1)
    first = project.data.items[order[0]]
    assert still_to_draw(order, after(project, Entry("skip", first)))[0] == order[0]
    assert still_to_draw(order, after(project, label(first, "cat")))[0] == order[1]


def test_the_audits_interval_covers_the_true_accuracy():
    # The wrong labels all come first in the file, which a draw that followed its order would betray.
    truth = {f"i{item:04}": "y" if item < 200 else "x" for item in range(1000)}
    project = project_of("item,assessor,label\ni0999,bob,y\n" + "".join(f"{item},ann,x\n" for item in truth), None)
    covered, result = [], ml.fit(project.data, "majority")
    for seed in range(300):
        drawn = project.data.items[draw_order(project.data, seed)[:60]]
        score = audit_accuracy(
            after(project, *(label(item, truth[item], True) for item in drawn)), np.zeros(1000, int), result
        )
        covered.append(score.low <= 0.8 <= score.high)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_the_export_says_where_each_label_came_from(project, result):
    project = after(project, label("c", "fox"), Entry("note", "c", "a red tail"), Entry("unusable", "d"))
    table = exported_labels(project, result).set_index("item")
    assert list(table) == [
        *["text", "label", "confidence", "tied", "source", "unusable", "note", "p_cat", "p_dog", "p_fox", "method"]
    ]
    assert list(table["source"]) == ["unanimous", "model", "reviewer", "reviewer", "model", "unanimous"]
    assert list(table.loc["c"])[:-1] == [
        "the story of animal c",
        "fox",
        1,
        False,
        "reviewer",
        False,
        "a red tail",
        0,
        0,
        1,
    ]
    assert table.loc["d", "unusable"] and table.loc["d", ["label", "confidence", "p_dog"]].isna().all()
    assert result.posteriors.loc["c", "fox"] == pytest.approx(1 / 3), "the export must not edit the fit"
    kept = {cut_off: "".join(exported_labels(project, result, cut_off)["item"]) for cut_off in (0, 0.6, 0.7, 1)}
    assert kept == {0: "abcdef", 0.6: "abcef", 0.7: "acef", 1: "acef"}


def test_a_users_column_that_clashes_with_ours_is_renamed(project):
    names = ["note", "input_note", "Source", "p_value", "p_cat", "price"]
    content = pd.DataFrame([names] * 6, index=project.data.items, columns=names)
    table = exported_labels(project, ml.fit(replace(project.data, content=content), method="majority"))
    renamed = ["input_input_note", "input_note", "input_Source", "input_p_value", "input_p_cat", "price"]
    assert table.iloc[0, 1:7].to_dict() == dict(zip(renamed, names, strict=True))


def test_the_head_of_the_queue_holds_three_times_its_share_of_wrong_labels(shared):
    lifts = [measure(data).times for data in read_sets(shared / "data" / "crowd").values()]
    assert len(lifts) >= 10 and np.mean(lifts) >= 3
