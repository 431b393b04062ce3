"""Bytes to tables: headers, workbooks' formulas, quotation marks, SPSS and Stata."""

import io

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from mlabel_core.data.errors import InputError
from mlabel_core.reading.formats import read_sheets
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.progress import silently
from tests.reading.files import file, notes, read, votes, workbook, zipped


def sheet(upload, **options):
    (only,) = read_sheets(upload, ReadOptions(**options), silently)
    return only


def test_a_sheet_keeps_the_rows_that_it_skips():
    read = sheet(file("Our study,, /  / id,ann,bob / 1,x,y / 2,x,x / 3,y,y / Total,3,3"))
    assert (read.header_rows, read.frame.index.tolist()) == ((3,), [4, 5, 6])
    assert read.cells["id"].to_dict() == {1: "Our study", 3: "id", 4: "1", 5: "2", 6: "3", 7: "Total"}


BODY = " / t1,x,x,p,q / t2,y,x,q,q / t3,y,y,p,p"


@pytest.mark.parametrize(
    "header",
    [
        "id,tone,,topic, / ,A,B,A,B",
        ",tone,,topic, / id,A,B,A,B",
        "id,tone,tone,topic,topic / id,A,B,A,B",
        ",tone,tone,topic,topic / ,A,B,A,B / id,,,,",
        "Round 2,,,, / id,tone,,topic, / ,A,B,A,B",
    ],
)
def test_a_header_of_two_rows(header):
    read = sheet(file(header + BODY))
    assert (list(read.frame), len(read.frame)) == (["id", "tone A", "tone B", "topic A", "topic B"], 3)
    assert read.levels["topic B"] == ("topic", "B")


def test_one_heading_over_all_the_assessors():
    assert list(sheet(file("id,Coder,, / ,Ann,Bob,Cy / 1,x,y,x / 2,y,y,y")).frame) == ["id", "Ann", "Bob", "Cy"]


@pytest.mark.parametrize("separator", ["\t", ";"])
def test_quotation_marks_in_a_file_without_quoting_are_text(separator):
    table = 'id,text,r1,r2 / 1,"Best ever,x,x / 2,Fine,x,y / 3,Short by 4",y,y'.replace(",", separator)
    assert sheet(file(table)).frame["text"].tolist() == ['"Best ever', "Fine", 'Short by 4"']


def test_rows_swallowed_by_stray_quotation_marks_raise_a_doubt():
    table = 'id,text,r1,r2 / 0,"So, so",x,x / 1,"Best ever,x,x / 2,Fine,x,y / 3,Short by 4",y,y'
    assert "row 3 has whole rows" in sheet(file(table)).doubts[0].message
    assert not sheet(file('id,text,r1,r2 / 1,"Dear all, / one, two, three, four / Bye",x,x / 2,Fine,x,y')).doubts


def coded(heading, cell):
    return [["id", "rater_1", "rater_2", heading], *([n, "x", "y", cell] for n in (1, 2))]


def saved_with_zeros(rows):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        tab = book.add_worksheet()
        for number, row in enumerate(rows):
            tab.write_row(number, 0, row)
    return file(stream.getvalue(), "book.xlsx")


@pytest.mark.parametrize("save", [lambda rows: workbook(S=rows), saved_with_zeros])
def test_formulas_that_never_ran(save):
    votes_lost = save(coded("rater_3", '=IF(A2>1,"x","y")'))
    with pytest.raises(InputError, match=r"2 formulas.*cell D2.*save it"):
        read(votes_lost)
    figures = read(save([*coded("gleich", "=IF(B2=C2,1,0)"), [None, "=COUNTA(B2:B3)", "=COUNTA(C2:C3)"]]))
    assert (len(figures.votes), "4 formulas" in notes(figures)) == (4, True)


def open_document(text):
    kinds = {"#N/A": 'office:string-value="" calcext:value-type="error"'}
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(cell.format(kinds.get(each, ""), each) for each in row.split(",")) for row in text.split(" / "))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return zipped(
        file(b"application/vnd.oasis.opendocument.spreadsheet", "mimetype"),
        file(b"<manifest:manifest/>", "META-INF/manifest.xml"),
        file(f'<table:table table:name="S">{table}</table:table>'.encode(), "content.xml"),
    )


@pytest.mark.parametrize("save", [lambda text: workbook(S=text), open_document, file])
def test_a_spreadsheets_errors_are_noted(save):
    data = read(save("id,rater_1,rater_2 / 1,x,#N/A / 2,y,y"))
    assert votes(data) == ["1 rater_1 x", "2 rater_1 y", "2 rater_2 y"]
    assert '"#N/A" as no vote' in notes(data)


CODES = pd.DataFrame({"id": [101.0, 102.0], "rater_1": [1.0, 3.0], "rater_2": [2.0, None]})


def statistics_file(tmp_path, suffix, frame, labels, **options):
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_dta
    write(frame, tmp_path / "saved", variable_value_labels=dict.fromkeys(["rater_1", "rater_2"], labels), **options)
    return file((tmp_path / "saved").read_bytes(), f"codes.{suffix}")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_are_the_classes(tmp_path, suffix):
    saved = statistics_file(tmp_path, suffix, CODES, {1: "none", 2: "mild", 3: "grave"})
    assert votes(read(saved)) == ["101 rater_1 none", "101 rater_2 mild", "102 rater_1 grave"]
    with pytest.raises(InputError, match="damaged"):
        read(file(saved.content[:200], saved.name))


def test_a_code_declared_missing_is_no_vote(tmp_path):
    labels = {1: "none", 2: "mild", 3: "not seen"}
    saved = statistics_file(tmp_path, "sav", CODES, labels, missing_ranges={"rater_1": [3]})
    assert votes(read(saved)) == ["101 rater_1 none", "101 rater_2 mild"]


def test_a_scale_labelled_only_at_its_ends_stays_numbers(tmp_path):
    assert list(read(statistics_file(tmp_path, "sav", CODES, {1: "poor", 3: "good"})).classes) == ["1", "2", "3"]


def test_codes_that_share_a_label_stay_apart(tmp_path):
    saved = statistics_file(tmp_path, "sav", CODES, {1: "poor", 2: "-", 3: "-"})
    assert list(read(saved).classes) == ["1", "2", "3"]


def test_labels_on_one_raters_variable_do_not_part_the_classes(tmp_path):
    pyreadstat.write_sav(CODES, tmp_path / "saved", variable_value_labels={"rater_1": {1: "a", 2: "b", 3: "c"}})
    assert list(read(file((tmp_path / "saved").read_bytes(), "codes.sav")).classes) == ["1", "2", "3"]


def test_a_four_byte_number_is_as_stata_shows_it():
    stream = io.BytesIO()
    pd.DataFrame({"rating": [0.1, None]}, dtype="float32").to_stata(stream, write_index=False)
    assert sheet(file(stream.getvalue(), "scores.dta")).frame["rating"].dropna().tolist() == ["0.1"]


def test_a_faulty_sheet_stops_only_a_reading_that_uses_it():
    def far_corner(book):
        book["Plan"].cell(1_000_000, 16_000, "x")

    book = workbook(far_corner, Votes="id,rater_1,rater_2 / 1,x,y", Plan="a,b / 1,2")
    with pytest.raises(InputError, match=r'sheet "Plan".*cells in a table'):
        sheet(book)
    for options in ({"sheet": "Votes"}, {"files": {'book.xlsx, sheet "Plan"': {"role": "ignore"}}}):
        assert sheet(book, **options).origin.sheet == "Votes"
    sound, faulty = read_sheets(workbook(A=coded("x", 1), B=coded("rater_3", "=B2")), ReadOptions(), silently)
    assert (sound.fault, "2 formulas" in faulty.fault) == (None, True)


def test_a_mapping_decides_the_encoding_the_separator_and_the_header():
    source = {"encoding": "cp850", "separator": "|", "header_rows": [2]}
    mapping = {"version": 1, "tables": [{"name": "votes.csv", "role": "votes", "source": source}]}
    read = sheet(file("a,b|c,d\né|1\né|2\n".encode("cp850")), mapping=mapping)
    assert (read.frame.to_dict("list"), read.header_rows) == ({"é": ["é"], "1": ["2"]}, (2,))


@pytest.mark.parametrize("save", [file, lambda text: workbook(S=text)])
def test_a_text_that_spans_point_into_keeps_its_spaces(save):
    assert sheet(save("item,text,start,end / 1,  Oslo,2,6")).frame["text"].tolist() == ["  Oslo"]
