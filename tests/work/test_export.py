import csv
import io
import json
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlabel_core as ml
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.work import export
from mlabel_core.work.export import table_bytes, write_atomically, write_table
from tests.work.helpers import project_of


def csv_rows(table):
    return list(csv.reader(io.StringIO(table_bytes(table, "csv").decode(), newline="")))


def json_rows(table):
    return [json.loads(line) for line in table_bytes(table, "jsonl").splitlines()]


def test_labels_have_a_row_per_item_and_a_tie_takes_its_first_class():
    rows = csv_rows(ml.fit(project_of().data, method="majority").to_frame())
    assert rows[0] == ["item", "label", "confidence", "tied", "p_cat", "p_dog", "p_fox"]
    assert [row[0] for row in rows[1:]] == list("abcdef")
    assert rows[4] == ["d", "dog", "0.5", "true", "0", "0.5", "0.5"]
    assert float(rows[2][2]) == pytest.approx(2 / 3, abs=1e-15)


def test_ties_stay_ties_and_near_ties_do_not_become_ties():
    data = dataset_from_counts(np.array([[1, 1 + 1e-9], [1, 1 + 1e-5]]), classes=["x", "y"])
    tie, near = csv_rows(ml.fit(data, method="majority").to_frame())[1:]
    assert (tie[1], tie[3]) == ("x", "true") and tie[4] == tie[5]
    assert (near[1], near[3]) == ("y", "false") and float(near[4]) < float(near[5])


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        *(
            (cell, f"'{cell}")
            for cell in ["=1+1", "+x", "-", "-1-1", "@a", "\tx", "\rx", "'=a", "''-1", "-1\n", "-inf"]
        ),
        *((cell, cell) for cell in ["-1", "+2.5", "-.5", "-1e-05", "'tis", "a=b", " =a", "007", 'say "hi", then']),
    ],
)
def test_csv_escapes_formulas_in_cells_and_headers(cell, written):
    assert csv_rows(pd.DataFrame({cell: [cell], "n": [-3]})) == [[written, "n"], [written, "-3"]]


def test_a_semicolon_cannot_start_a_formula_in_a_spreadsheet_that_splits_on_it():
    assert table_bytes(pd.DataFrame({"a": ["x;=1+1"]}), "csv") == b'a\n"x;=1+1"\n'


def test_excel_cells_are_text_and_never_formulas_links_or_markup():
    cells = ["=1+1", "{=1}", "http://127.0.0.1/", "007", "<r><t>a</t></r>", "a & b"]
    table = pd.DataFrame({"=head": cells, "id": [2**62 + 1] * 6, "p": [0.25, np.nan, np.inf, 0, 0, 0]})
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(table, "xlsx"))).active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (text, "s", None) for text in ["=head", *cells]
    ]
    assert sheet["B2"].value == str(2**62 + 1)
    assert [cell.value for cell in sheet["C"]][1:4] == [0.25, None, "inf"]


def test_a_large_workbook_holds_the_same_cells(monkeypatch):
    monkeypatch.setattr(export, "_EXCEL_CELLS_IN_MEMORY", 0)
    content = table_bytes(pd.DataFrame({"a": ["=1", "<r>x</r>"], "b": [True, False]}), "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert list(sheet.values) == [("a", "b"), ("=1", True), ("<r>x</r>", False)]


@pytest.mark.parametrize("table", [{"a": np.zeros(export.EXCEL_ROWS)}, {"a": ["x" * 32_768]}])
def test_what_excel_would_cut_short_is_refused_and_leaves_no_file(table, tmp_path):
    with pytest.raises(ml.InputError, match="Choose CSV or Parquet"):
        write_table(pd.DataFrame(table), tmp_path / "labels.xlsx")
    assert list(tmp_path.iterdir()) == []


@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False, allow_infinity=False)), min_size=1))
def test_parquet_and_json_lines_are_unaltered_and_csv_keeps_every_digit(rows):
    table = pd.DataFrame(rows, columns=['="text"', "number"])
    assert [(row['="text"'], float(row["number"])) for row in json_rows(table)] == rows
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(table_bytes(table, "parquet"))), table)
    assert [float(row[1]) for row in csv_rows(table)[1:]] == [number for _, number in rows]


def test_gaps_are_null_in_json_lines():
    table = pd.DataFrame({"text": ["a", None], "number": [np.inf, np.nan], "kind": pd.Categorical([None, "k"])})
    assert json_rows(table) == [
        {"text": "a", "number": None, "kind": None},
        {"text": None, "number": None, "kind": "k"},
    ]


@pytest.mark.parametrize("format", export.FORMATS)
def test_ids_and_classes_read_back_the_same(format, tmp_path):
    votes = pd.DataFrame(
        {"item": ["=a", "'-b", "007", "-1"], "assessor": ["ann", "ann", "bob", "bob"], "label": ["+", "@", "+", "-"]}
    )
    write_table(votes, tmp_path / f"votes.{format}")
    data = ml.read(tmp_path / f"votes.{format}")
    assert (list(data.items), list(data.classes)) == (list(votes["item"]), ["+", "-", "@"])


def test_unwritable_places_and_unknown_suffixes_are_named(tmp_path):
    with pytest.raises(ml.InputError, match=r"missing.*No such file"):
        write_atomically(tmp_path / "missing" / "labels.csv", b"")
    with pytest.raises(ml.InputError, match="directory"):
        write_atomically(tmp_path, b"")
    with pytest.raises(ml.InputError, match=r"\.csv, \.xlsx"):
        write_table(pd.DataFrame(), tmp_path / "labels.doc")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")
def test_replacing_a_file_keeps_its_link_and_its_privacy(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink() and real.read_bytes() == b"new" and real.stat().st_mode & 0o777 == 0o600
