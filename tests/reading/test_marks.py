import json
import zipfile

import pandas as pd
import pytest

import mlabel_core as ml
from mlabel_core.reading.marks import holds_marks

SPANS = "item,assessor,start,end,label\n1,a,0,5,X\n1,a,6,9,Y\n1,b,0,5,X\n2,a,,,\n2,b,1,4,Y\n"
# Its last word is at 13 to 18 in code points, 14 to 19 in a browser, and 12 to 17 with one character for a line end.
TEXT = " 🙂 Hi,\r\nfrom Paris"


@pytest.fixture
def read(tmp_path):
    def from_files(files, **options):
        for name, content in files.items():
            if name.endswith(".zip"):
                with zipfile.ZipFile(tmp_path / name, "w") as archive:
                    for path, text in content.items():
                        archive.writestr(path, text)
            else:
                (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return ml.read(*(tmp_path / name for name in files), **options)

    return from_files


def rows(data):
    table = data.marks.to_frame(data).drop(columns="item").round(3)
    return sorted(
        [data.assessors[who], *row] for who, row in zip(data.marks.assessor, table.to_numpy().tolist(), strict=True)
    )


def lines(*records):
    return "\n".join(map(json.dumps, records))


def task(data, **results):
    return {
        "id": 1,
        "data": data,
        "annotations": [{"completed_by": who, "result": each} for who, each in results.items()],
    }


def test_a_table_keeps_who_marked_nothing_and_has_no_votes(read):
    data = read({"votes.csv": SPANS})
    assert (len(data.marks), len(data.marks.seen), len(data.votes)) == (4, 4, 0)


def test_a_table_as_a_spreadsheet_saves_it_reads_the_same(read):
    untidy = (
        SPANS.replace(",", ";")
        .replace("item;assessor;start;end", "Doc ID;Annotator;Start;End")
        .replace("b;1;4;Y", "B;1,0;4;y")
    )
    assert rows(read({"a.csv": untidy})) == rows(read({"b.csv": SPANS}))


@pytest.mark.parametrize(
    "columns",
    [
        {"start": [3, 3, 8, 8], "end": [5, 5, 9, 9]},
        {"start": [1.7e9 + n for n in range(4)], "end": [1.8e9] * 4},
        {"start_time": ["10:00:01", "10:02:00", "10:04:00", "10:06:00"], "end_time": ["11:00:00"] * 4},
    ],
)
def test_votes_with_facts_about_items_or_working_times_are_not_marks(columns):
    assert not holds_marks(pd.DataFrame({"item": [1, 1, 2, 2], "assessor": [*"abab"], "label": [*"xyxx"], **columns}))


def test_rounds_of_marks_are_not_pooled(read):
    with pytest.raises(ml.InputError, match="cannot be pooled"):
        read({"votes.csv": "item,assessor,round,start,end,label\n1,a,1,0,5,X\n1,a,2,0,4,X\n1,b,1,0,5,X\n"})


def test_separate_installs_match_by_text_and_take_the_files_names(read):
    span = [{"type": "labels", "value": {"start": 0, "end": 3, "labels": ["PER"]}}]
    data = read({f"{who}.json": [task({"text": "Ann ran"}, admin=span) | {"id": at}] for at, who in enumerate("ab", 1)})
    assert (len(data.items), list(data.assessors)) == (1, ["a", "b"])


def test_both_answers_about_unmarked_items_are_offered(read):
    files = {"votes.csv": SPANS.replace("2,a,,,\n", "")}
    assert [len(read(files, reading=number).marks.seen) for number in (1, 2)] == [3, 4]


def test_a_broken_row_is_named(read):
    with pytest.raises(ml.InputError, match=r"votes\.csv, row 7"):
        read({"votes.csv": SPANS + "3,a,4,,X\n"})


def test_empty_marks_and_spans_past_the_text_get_notes(read):
    data = read({"votes.csv": SPANS + "2,b,2,2,X\n", "items.csv": "item,text\n1,short\n2,long enough\n"})
    assert {"empty-marks", "outside-text"} <= {note.code for note in data.notes}


def test_leading_spaces_and_line_ends_in_a_table_of_texts_count(read):
    assert read({"votes.csv": SPANS, "items.csv": f'item,text\n1,"{TEXT}"\n2,long enough\n'}).marks.texts[0] == TEXT


@pytest.mark.parametrize("start", [13, 14, 12])
def test_label_studio_offsets_follow_the_quoted_words(read, start):
    span = [{"type": "labels", "value": {"start": start, "end": start + 5, "text": "Paris", "labels": ["LOC"]}}]
    data = read({"export.json": [task({"text": TEXT}, a=span, b=[])]})
    assert rows(data) == [["a", 13, 18, "LOC"]]
    assert len(data.marks.seen) == 2


def test_label_studio_csv(read):
    span = json.dumps([{"start": 0, "end": 3, "text": "Ann", "labels": ["PER"]}])
    table = pd.DataFrame(
        {"id": 7, "annotator": [1, 2], "annotation_id": [1, 2], "text": "Ann ran", "label": [span, ""]}
    )
    data = read({"export.csv": table.to_csv(index=False)})
    assert (rows(data), len(data.marks.seen), data.marks.texts) == ([["1", 0, 3, "PER"]], 2, ("Ann ran",))


def test_label_studio_boxes_are_in_per_cent_and_turn_about_their_corner(read):
    def result(rotation):
        value = {"x": 50, "y": 10, "width": 20, "height": 10, "rotation": rotation, "rectanglelabels": ["car"]}
        return [{"type": "rectanglelabels", "original_width": 200, "original_height": 100, "value": value}]

    data = read({"export.json": [task({"image": "/data/upload/1/a.jpg"}, a=result(0), b=result(90))]})
    assert rows(data) == [["a", 100, 10, 40, 10, "car"], ["b", 90, 10, 10, 40, "car"]]


def test_label_studio_audio_gives_stretches_of_time(read):
    span = [{"type": "labels", "original_length": 9, "value": {"start": 1, "end": 2.5, "labels": ["speech"]}}]
    assert read({"export.json": [task({"audio": "a.wav"}, a=span, b=span)]}).marks.kind == "time"


def test_doccano_counts_as_a_browser_and_cannot_say_who_saw_a_text(read):
    def member(*labels):
        return lines(*({"id": at, "text": TEXT, "label": each, "Comments": []} for at, each in enumerate(labels, 1)))

    files = {"export.zip": {"a.jsonl": member([[14, 19, "LOC"]], [[14, 19, "LOC"]]), "b.jsonl": member([], [])}}
    with pytest.raises(ml.InputError, match="Did that assessor see it"):
        read(files)
    assert rows(read(files, empty="no")) == [["a", 13, 18, "LOC"]] * 2
    assert [len(read(files, empty=empty).marks.seen) for empty in ("no", "no-vote")] == [4, 2]


def test_prodigy_skips_ignored_answers(read):
    shared = {
        "_input_hash": 5,
        "text": TEXT,
        "_view_id": "ner_manual",
        "spans": [{"start": 13, "end": 18, "label": "LOC"}],
    }
    answers = {"a": "accept", "b": "accept", "c": "ignore"}
    data = read(
        {"out.jsonl": lines(*(shared | {"_annotator_id": who, "answer": each} for who, each in answers.items()))}
    )
    assert rows(data) == [["a", 13, 18, "LOC"], ["b", 13, 18, "LOC"]]


def test_brat_has_a_folder_for_each_assessor(read):
    files = {
        "all/a/d.ann": "T1\tLOC 12 17\tParis\r\nR1\tIn Arg1:T1 Arg2:T1\r\n",
        "all/b/d.ann": "T1\tLOC 8 12;13 18\tfrom Paris\n",
    }
    data = read({"brat.zip": files | {"all/a/d.txt": TEXT, "all/b/d.txt": TEXT}})
    assert rows(data) == [["a", 13, 18, "LOC"], ["b", 8, 18, "LOC"]]


def test_conll_schemes_agree(read):
    def tagged(tags):
        words = zip(["New", "York", "Ann", "Bo", "ran"], tags.split(), strict=True)
        return "-DOCSTART- -X- O\n\n" + "".join(f"{word} NN {tag}\n" for word, tag in words)

    schemes = {"a.conll": "B-L I-L B-P B-P O", "b.txt": "I-L I-L I-P B-P O", "c.conll": "B-L L-L U-P U-P O"}
    data = read({name: tagged(tags) for name, tags in schemes.items()})
    assert rows(data) == [[who, *span] for who in "abc" for span in ([0, 8, "L"], [9, 12, "P"], [13, 15, "P"])]


def test_coco_and_cvat_match_by_name_and_cvat_turns_about_the_centre(read):
    coco = {
        "images": [{"id": 4, "file_name": "a.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 9, "name": "car"}],
        "annotations": [{"id": 1, "image_id": 4, "category_id": 9, "bbox": [10, 20, 40, 10]}],
    }
    box = '<box label="car" xtl="10" ytl="20" xbr="50" ybr="30" rotation="90"/>'
    cvat = f'<annotations><image id="0" name="a.jpg" width="200" height="100">{box}</image></annotations>'
    data = read({"a.json": coco, "b.zip": {"annotations.xml": cvat}})
    assert rows(data) == [["a", 10, 20, 40, 10, "car"], ["b", 25, 5, 10, 40, "car"]]
    assert data.marks.sizes.tolist() == [[200, 100]]


def test_a_damaged_export_is_refused(read):
    with pytest.raises(ml.InputError, match="incomplete or damaged"):
        read({"a.json": {"images": [], "categories": [], "annotations": [{"bbox": [1]}]}})


def test_an_annotation_that_is_no_object_is_refused(read):
    with pytest.raises(ml.InputError, match="incomplete or damaged"):
        read({"a.json": {"images": [], "categories": [], "annotations": [True]}})


def test_a_task_skipped_in_an_old_label_studio_export_was_not_seen(read):
    span = [{"type": "labels", "value": {"start": 0, "end": 3, "labels": ["PER"]}}]
    done = task({"text": "Ann ran"}, a=span, b=span)["annotations"]
    skipped = {"completed_by": "c", "skipped": True, "result": []}
    data = read({"export.json": [{"id": 1, "data": {"text": "Ann ran"}, "completions": [*done, skipped]}]})
    assert list(data.assessors) == ["a", "b"]


def test_usual_headings_count_beside_stated_ones(read):
    files = {"votes.csv": SPANS.replace("item,", "doc,").replace("start,end", "from,to")}
    data = read(files, columns={"doc": "item", "from": "start", "to": "end"})
    assert rows(data) == rows(read({"usual.csv": SPANS}))


def test_options_name_assessors_and_classes_in_any_spelling(read):
    data = read({"a.csv": SPANS}, without="B", rename={"x": "Z"}, no_vote="y")
    assert (list(data.assessors), list(data.classes), len(data.marks)) == (["a"], ["Z"], 1)
