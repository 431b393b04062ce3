from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.inference.marks import merge
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.teaching.samples import sample_uploads
from mlabel_core.work.log import Entry
from mlabel_core.work.marks import FinalMarks, candidates, decision, marks_bytes
from mlabel_core.work.opening import open_project
from mlabel_core.work.record import record_of, restore

HEADER = "item,assessor,start,end,label\n"
VOTES = "1,a,10,15,X\n1,b,10,15,X\n1,c,10,19,Y\n1,a,30,35,X\n1,b,30,35,X\n1,c,30,35,X\n"


def opened(*batches, text="x" * 50):
    uploads = [Upload(f"batch{at}.csv", (HEADER + each).encode()) for at, each in enumerate(batches)]
    return open_project([*uploads, Upload("items.csv", f"item,text\n1,{text}\n".encode(), "items")], ReadOptions())


def final(project):
    return FinalMarks(project, merge(project.data))


def spans(project):
    return final(project).to_frame()[["start", "end", "label"]].to_numpy().tolist()


def test_decisions_keep_their_places_when_a_batch_realigns_the_marks():
    project = opened(VOTES)
    merged = merge(project.data)
    assert candidates(merged, 0).tolist() == [[10, 15], [10, 19]]
    project = project.plus(
        decision(merged, 0, np.array([10, 19.0]), 1), decision(merged, 1, np.array([30, 35.0]), None)
    )
    assert spans(project) == [[10, 19, "Y"]]

    batch = "".join(f"1,{who},0,4,X\n1,{who},9,15,X\n1,{who},30,36,X\n" for who in "defghij")
    later = replace(opened(VOTES, batch), history=project.history)
    assert spans(later) == [[0, 4, "X"], [10, 19, "Y"]]
    assert (final(later).decided, len(final(later).queue)) == (2, 1)
    assert spans(later.plus(later.history.entries[-1].undoing()))[-1] == [30, 36, "X"]


@pytest.mark.parametrize(
    ("sample", "format"),
    [
        ("spans", "csv"),
        ("spans", "json"),
        ("spans", "spans.jsonl"),
        ("boxes", "csv"),
        ("boxes", "json"),
        ("boxes", "coco.json"),
    ],
)
def test_a_merged_file_reads_back_the_same(sample, format, tmp_path):
    ours, path = final(open_project(sample_uploads(sample), ReadOptions())), tmp_path / f"merged.{format}"
    path.write_bytes(marks_bytes(ours, format))
    data = ml.read(path)
    pd.testing.assert_frame_equal(data.marks.to_frame(data), ours.to_frame().drop(columns="confidence"), atol=1e-5)


def test_conll_tags_are_valid_where_spans_touch_nest_or_cut_a_word():
    votes = "".join(f"1,{who},0,8,A B\n1,{who},4,8,C\n1,{who},9,12,A B\n" for who in "ab")
    written = marks_bytes(final(opened(votes, text="New York Ann's 猫")), "conll").decode()
    assert written == "New\tB-A_B\nYork\tI-A_B\nAnn\tB-A_B\n's\tO\n猫\tO\n\n"


def test_a_format_for_another_kind_is_refused():
    with pytest.raises(ml.InputError, match="COCO cannot hold these spans"):
        marks_bytes(final(opened(VOTES)), "coco.json")


@pytest.mark.parametrize("extent", ["", "[[10, 15]]", '[[10, 15], "X", "wide"]'])
def test_work_with_a_damaged_decision_on_a_mark_is_refused(extent):
    record = record_of(opened(VOTES).plus(Entry("mark", "1", "X", extent=extent)))
    with pytest.raises(ml.InputError, match="damaged"):
        restore(record)
