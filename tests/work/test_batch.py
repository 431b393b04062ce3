from dataclasses import replace

import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.reading.options import ReadOptions
from mlabel_core.ui.review.deciding import colours_of
from mlabel_core.work.log import Entry
from mlabel_core.work.opening import difference, options_with, read_again, with_batch
from mlabel_core.work.project import Project
from mlabel_core.work.record import record_of, restore
from mlabel_core.work.review.labels import final_labels
from mlabel_core.work.review.queue import class_keys, draw_order, still_to_draw
from mlabel_core.work.voting.starting import unvoted_project
from tests.work.helpers import VOTES, after, label, project_of, trusted, upload

HEADER = "item,assessor,label\n"


def counts(project, item):
    return project.data.counts[project.data.items.get_loc(item)].tolist()


def warnings(project, text):
    return difference(project, with_batch(project, [upload(text, "more.csv")]))[1]


def test_decisions_stay_a_repeat_counts_once_and_a_changed_answer_replaces_the_old():
    project = after(project_of(), label("c", "fox"), Entry("refit"))
    batch = with_batch(project, [upload(HEADER + "a,ann,cat\nb,ann,dog\nc,dee,ant\ng,dee,cat\n", "week 2.csv")])
    assert [counts(batch, item) for item in "abcg"] == [[0, 3, 0, 0], [0, 0, 3, 0], [1, 1, 1, 1], [0, 1, 0, 0]]
    assert trusted(batch.data) == {"c": "fox"}
    summary, warned, _ = difference(project, batch)
    assert summary == "This batch has 2 new votes and 1 new item. 1 earlier answer will be replaced."
    assert warned == ['It adds 1 new class: "ant".']


def test_a_batch_of_corrections_says_how_many_it_replaces_and_names_no_flag():
    project = project_of(HEADER + "".join(f"i{n},ann,cat\ni{n},bob,dog\n" for n in range(60)), None)
    corrections = "".join(f"i{n},ann,{'fox' if n < 40 else 'cat'}\n" for n in range(50))
    summary, warned, notes = difference(project, with_batch(project, [upload(HEADER + corrections, "corrected.csv")]))
    assert "40 earlier answers will be replaced" in summary and '"fox"' in warned[0]
    assert not any("--" in note.message or "40" in note.message for note in notes)


def test_an_excluded_assessor_stays_out_however_a_larger_batch_spells_them():
    project = project_of(VOTES.replace("cy", "rater7")).with_assessors(excluded=frozenset(["rater7"]))
    grown = with_batch(project, [upload(HEADER + "".join(f"n{n},Rater7,cat\n" for n in range(30)), "more.csv")])
    for each in (grown, restore(record_of(grown))):
        assert list(each.data.assessors) == ["ann", "bob"] and len(each.data.votes) == len(project.data.votes)
        assert len(each.present_excluded) == 1


def test_a_decision_and_its_note_stay_however_a_larger_batch_spells_the_item():
    project = project_of(HEADER + "img1001,ann,cat\nimg1002,ann,dog\nimg1002,bob,dog\n", None)
    project = after(project, label("img1001", "dog"), Entry("note", "img1001", "blurred"))
    grown = with_batch(project, [upload(HEADER + "".join(f"IMG1001,r{n},cat\n" for n in range(9)), "more.csv")])
    for each in (grown, restore(record_of(grown))):
        row = final_labels(each, ml.fit(each.data, "majority")).iloc[0]
        assert (row["label"], row["source"], row["note"]) == ("dog", "reviewer", "blurred")


def test_a_new_class_leaves_the_others_their_keys():
    grown = with_batch(project_of(), [upload(HEADER + "g,ann,ant\n", "more.csv")])
    grown = restore(record_of(with_batch(grown, [upload(HEADER + "h,ann,aardvark\ni,ann,2\n", "yet more.csv")])))
    keys = {grown.as_read.classes[position]: key for position, key in class_keys(grown).items()}
    assert [keys[name] for name in ("cat", "dog", "fox", "ant")] == list("1234") and len(set(keys.values())) == 6


def test_undo_in_the_audit_returns_to_its_item_after_a_batch():
    project = replace(project_of(), seed=1)
    drawn = still_to_draw(draw_order(project.as_read, 1), project)[0]
    project = after(project, answer := label(project.as_read.items[drawn], "cat", audit=True))
    grown = with_batch(project, [upload(HEADER + "".join(f"n{n},ann,cat\n" for n in range(300)), "more.csv")])
    order = draw_order(grown.as_read, 1)
    assert order[0] != drawn and still_to_draw(order, after(grown, answer.undoing()))[0] == drawn


def test_a_decision_keeps_its_class_when_another_spelling_becomes_the_commonest():
    project = after(project_of(), label("c", "fox"), Entry("refit"))
    batch = with_batch(project, [upload(HEADER + "".join(f"n{item},ann,Fox\n" for item in range(9)), "more.csv")])
    assert trusted(batch.data) == {"c": "fox"}


@pytest.mark.parametrize(
    ("votes", "options"), [(VOTES, {"repeats": "all"}), ("item,cat,dog\na,2,1\nb,0,3\n", {"layout": "counts"})]
)
def test_the_same_file_again_adds_nothing_even_where_every_row_counts(votes, options):
    project = project_of(votes, None, **options)
    with pytest.raises(ml.InputError, match="already holds"):
        with_batch(project, [upload(votes, "votes (1).csv")])


def test_a_row_of_counts_that_comes_again_counts_once():
    grown = with_batch(project_of("item,cat,dog\na,2,1\nb,0,3\n", None), [upload("item,cat,dog\nb,0,3\nc,3,0\n")])
    assert grown.data.counts.tolist() == [[2, 1], [0, 3], [3, 0]]


def test_a_batch_without_ids_adds_items_and_leaves_the_decided_ones_alone():
    project = after(project_of("ann,bob,cy\ncat,dog,cat\ndog,dog,dog\n", None), label("1", "dog"), Entry("refit"))
    grown = with_batch(project, [upload("ann,bob,cy\ncat,cat,cat\ncat,dog,dog\n", "more.csv")])
    assert grown.data.counts.tolist() == [[2, 1], [0, 3], [3, 0], [1, 2]] and trusted(grown.data) == {"1": "dog"}


def test_two_assessors_files_may_be_alike():
    labels = "item,label\na,cat\nb,dog\n"
    project = Project.read([upload(labels, "ann.csv"), upload("item,label\na,dog\nb,dog\n", "bob.csv")], ReadOptions())
    assert counts(with_batch(project, [upload(labels, "cy.csv")]), "a") == [2, 1]


def test_changed_content_in_an_items_file_is_warned_of():
    project = after(project_of(), label("c", "fox"))
    items = "item,text\na,the story of animal a\nb,another story\nc,yet another\nd,\n"
    changed, decided = warnings(project, items)
    assert '2 items has changed: "b" and "c"' in changed and '"c"' in decided and '"b"' not in decided


@pytest.mark.parametrize("assessor", ["ann", "cy"])
def test_changed_content_beside_the_votes_is_warned_of(assessor):
    rows = [f"{item},{name},{said},the story of {item}\n" for item, said in ("ax", "by") for name in ("ann", "bob")]
    project = project_of("item,assessor,label,text\n" + "".join(rows), None)
    more = f"item,assessor,label,text\na,{assessor},x,the story of a\nb,{assessor},y,something else entirely\n"
    (warning,) = warnings(project, more)
    assert '1 item has changed: "b"' in warning


def test_a_number_that_is_only_spelled_differently_is_no_change():
    project = project_of(items="item,weight\na,1.0\nb,2.5\nc,\n")
    (warning,) = warnings(project, "item,weight\na,1\nb,2.6\nc,7\n")
    assert '1 item has changed: "b"' in warning


def test_content_that_changes_on_every_item_is_warned_of():
    project = project_of("item,assessor,label,weight\na,ann,cat,1\nb,ann,dog,2\n", None)
    found = warnings(project, "item,assessor,label,weight\na,bob,cat,5\nb,bob,dog,6\n")
    assert any("content of 2 items has changed" in warning for warning in found)


@pytest.mark.parametrize(("file", "cause"), [(upload("", "empty.csv"), "empty.csv"), (upload("", "a.mlabel"), "saved")])
def test_a_bad_batch_is_refused(file, cause):
    with pytest.raises(ml.InputError, match=cause):
        with_batch(project_of(), [file])


def test_a_batchs_new_class_recolours_no_other():
    def colours(project):
        return dict(zip(project.data.classes, colours_of(project.data, project.fit_settings()), strict=True))

    project = project_of()
    grown = restore(record_of(with_batch(project, [upload(HEADER + "a,dee,ant\n", "more.csv")])))
    assert colours(grown).items() > colours(project).items() and len(set(colours(grown).values())) == 4


def test_a_batch_of_the_same_name_can_be_a_new_round_and_a_later_batch_joins_that_round():
    second = with_batch(project_of(), [upload(HEADER + "b,ann,dog\nc,ann,dog\n")], is_round=True)
    grown = restore(record_of(with_batch(second, [upload(HEADER + "b,bob,cat\n", "late.csv")])))
    assert {name: len(each.votes) for name, each in grown.data.rounds.items()} == {"1": 14, "2": 3}
    assert counts(grown, "b") == [1, 2, 0]


def test_a_batch_is_read_by_the_saved_mapping_and_a_merge_can_still_be_undone():
    roles = {"p": "assessor", "q": "item", "r": "label"}
    chosen = project_of(VOTES.replace("item,assessor,label", "q,p,r"), None, columns=roles, rename={"fox": "dog"})
    project = Project.read(chosen.uploads, ReadOptions(mapping=chosen.reading.mapping))
    grown = with_batch(restore(record_of(project)), [upload("q,p,r\ng,ann,fox\n", "more.csv")])
    assert counts(grown, "g") == [0, 1] and not grown.doubts
    assert counts(read_again(grown, grown.uploads, options_with(grown, rename={}, no_vote=())), "g") == [0, 0, 1]


def test_work_that_started_with_no_votes_keeps_its_questions_and_cast_votes_through_a_batch_and_a_merge():
    classes = {"topic": ["arts", "sport", "n/a"], "tone": ["good", "bad"]}
    project = unvoted_project(pd.DataFrame({"text": ["one", "two"]}, index=["a", "b"]), classes, "Stories")
    assert {name: sorted(classes[name]) for name in classes} == {
        q: list(d.classes) for q, d in project.datasets.items()
    }
    cast = Entry("name", value="Dee", author="phone"), Entry("vote", "a", "arts", question="topic", author="phone")
    project = restore(record_of(replace(project, ballots=cast)))
    grown = with_batch(project, [upload("item,assessor,question,label\nb,ann,tone,good\nb,ann,topic,sport\n")]).on(
        "topic"
    )
    merged = read_again(grown, grown.uploads, options_with(grown, rename={"arts": "culture"}, no_vote=()))
    assert [len(merged.datasets[name].votes) for name in classes] == [2, 1] and "culture" in merged.data.classes


@pytest.mark.parametrize("is_round", [False, True])
def test_a_batch_that_names_its_round_keeps_that_name(is_round):
    header = "item,assessor,round,label\n"
    project = project_of(header + "a,ann,1,cat\na,bob,1,dog\na,ann,2,cat\na,bob,2,cat\n", None)
    grown = with_batch(project, [upload(header + "a,ann,5,dog\na,bob,5,dog\n", "more.csv")], is_round=is_round)
    assert list(grown.data.rounds) == ["1", "2", "5"] and "2 new votes" in difference(project, grown)[0]
