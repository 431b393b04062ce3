"""Files as people save them, bad ones, and the limits."""

import gzip
import json
from contextlib import suppress

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from mlabel_core.cli import main
from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.options import ReadOptions
from mlabel_core.work.export import FORMATS, table_bytes
from tests.reading.files import file, lines, notes, read, read_sources, read_uploads, votes, workbook, zipped

CLEAN = "item,assessor,label\nt1,Zoë,café\nt1,bob,thé\nt2,Zoë,thé\nt2,bob,thé\n"
VOTES = ["t1 Zoë café", "t1 bob thé", "t2 Zoë thé", "t2 bob thé"]
ROWS = [line.split(",") for line in CLEAN.splitlines()]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
WHOLE = {
    "csv": file(CLEAN),
    "gzip": file(gzip.compress(CLEAN.encode(), mtime=0)),
    "zip": zipped(file(CLEAN), file("Read me", "README.md"), file(b"\0\5\1", "__MACOSX/._votes.csv")),
    "xlsx": workbook(Sheet=[["Our study"], [], *([None, *row] for row in ROWS)]),
    "parquet": file(FRAME.to_parquet()),
    "json": file(FRAME.to_dict("records"), "votes.json"),
    "json by column": file(FRAME.to_dict("list"), "votes.json"),
    "jsonl": lines(FRAME.to_dict("records")),
}


@pytest.mark.parametrize(
    "saved",
    [
        *WHOLE.values(),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ", " ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",,\n", "\n\n", "\n,,\n")),
        *(
            top + CLEAN
            for top in ("Our study\n\n", "Exported,2025-01-02\nBy,Ann\n", "# a, b\n", "sep=,\n", "Who,,What\n")
        ),
        CLEAN + "Total,,4",
        CLEAN + CLEAN,
        f"```csv\n{CLEAN}```",
        CLEAN.replace("item,assessor,label", " ITEM ,Assessor,Label"),
    ],
)
def test_a_file_as_people_save_it(saved):
    assert votes(read(saved)) == VOTES


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [("cp1251", ["Вопрос", "Жалоба", "Похвала"]), ("shift_jis", ["質問", "苦情", "称賛"])],
)
def test_a_national_encoding_is_found_and_noted(encoding, classes):
    table = "item,assessor,label\n" + "".join(f"{n},{who},{classes[n % 3]}\n" for n in range(20) for who in "ab")
    data = read(table.encode(encoding))
    assert (set(data.classes), "name another encoding" in notes(data)) == (set(classes), True)


def test_a_named_encoding_is_obeyed_or_refused():
    assert votes(read(CLEAN.encode("cp850"), encoding="cp850")) == VOTES
    with pytest.raises(InputError, match='not text in an encoding named "utf-8"'):
        read(CLEAN.encode("cp1252"), encoding="utf-8")


def test_excel_numbers_and_merged_ids():
    rows = [["item", "rater", "label"], [101, "a", 1], [None, "b", "1"], [102, "a", 2.0]]
    book = workbook(lambda book: book["S"].merge_cells("A2:A3"), S=rows)
    assert votes(read(book)) == ["101 a 1", "101 b 1", "102 a 2"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([b""], "votes.csv is empty"),
        ([bytes(range(256)) * 4], "binary file"),
        (["item,assessor,label"], "header but no rows"),
        (["item,assessor / 1,a / 1,b"], "no label column.*--column"),
        (["item,assessor,comment / 1,a,nice / 1,b,not sure"], "no label column"),
        (["name,age,city / Ann,31,Paris / Bob,45,Rome"], "no label column"),
        (["item,assessor,label / 1,a, / 1,b,"], "no votes"),
        (["item,text,r1,r2 / 1,hi,a,a / 2,well, hello,b,b"], "row 3: 5 cells, but the header has 4"),
        (['item,text,r1,r2 / 1,"hi, you,a,a / 2,so,b,b'], "row 2: a quotation mark"),
        ([CLEAN[:-7].encode()], "cut short"),
        ([b'[{"item": 1,\n"label": }]'], "line 2.*not valid JSON"),
        ([CLEAN, file("item,x / u1,1", "more.csv", "items")], 'share no item id.*"u1".*"t1"'),
        ([CLEAN, file("item,x / t1,1 / t2,-inf", "more.csv", "items")], 'more.csv, column "x".*infinite.*"t2"'),
        ([CLEAN, file("item,label / t1,0 / t2,1", "key.csv", "gold")], "shares no class"),
        ([b'[{"label": ' + b"[" * 101 + b"]" * 101 + b"}]"], "levels of nesting"),
        ([b"[" * 200_000], "levels of nesting"),
        ([zipped(zipped(zipped(zipped(file(CLEAN)))))], "archives inside"),
        (["," * 30_000], "20,000 columns"),
        ([workbook(lambda book: book["S"].cell(1_000_000, 16_000, "x"), S=ROWS)], "cells in a table"),
    ],
)
def test_bad_input_names_its_cause(files, message):
    with pytest.raises(InputError, match=message):
        read(*files)


@pytest.mark.parametrize(
    ("limit", "kind", "message"),
    [
        ("FILE_BYTES", "csv", "bytes in a file"),
        *(("UNPACKED_BYTES", kind, "unpacked") for kind in ("gzip", "zip", "xlsx", "parquet")),
        ("CLASSES", "csv", "classes"),
        ("ITEMS_BY_CLASSES", "csv", "items × classes"),
    ],
)
def test_each_limit_refuses(monkeypatch, limit, kind, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=f"limit of 1 .*{message}"):
        read(WHOLE[kind])


def test_a_bad_setting_and_a_missing_file_are_named():
    with pytest.raises(InputError, match=r'"tall" is not known as layout.*"wide"'):
        ReadOptions(layout="tall")
    with pytest.raises(InputError, match=r"Cannot read nowhere\.csv"):
        read_sources("nowhere.csv")


def test_options_survive_json():
    options = ReadOptions(layout="wide", columns={"a": "item"}, no_vote=("skip",), class_separator="/")
    assert ReadOptions.from_json(json.loads(json.dumps(options.to_json()))) == options


def test_progress_rises_and_can_stop_the_reading():
    shares = []
    read_uploads([WHOLE["csv"], WHOLE["json"]], on_progress=lambda text, done: shares.append(done))
    assert len(shares) > 3
    assert shares == sorted(shares)

    def stop(text, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_uploads([WHOLE["csv"]], on_progress=stop)


@pytest.mark.parametrize("kind", ["gzip", "zip", "xlsx", "parquet", "json"])
@given(share=st.floats(0.05, 0.99))
def test_a_truncated_file_is_refused(kind, share):
    whole = WHOLE[kind]
    with pytest.raises(InputError):
        read(file(whole.content[: int(share * len(whole.content))], whole.name))


@pytest.mark.parametrize("kind", WHOLE)
@given(changes=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_corrupted_file_is_read_or_refused_but_never_crashes(kind, changes):
    content = bytearray(WHOLE[kind].content)
    for share, byte in changes:
        content[int(share * len(content))] = byte
    with suppress(InputError):
        assert len(read(file(bytes(content), WHOLE[kind].name)).votes) > 0


@pytest.mark.parametrize("format", FORMATS)
def test_our_own_exports_read_back(format):
    texts = ["=1+1", "'=x", "-5", "+a", "@b", "'quoted", "007", "None", "a,b;c"]
    table = pd.DataFrame({"item": texts, "label": texts[::-1], "confidence": 1.0, "tied": False, "p_unchosen": 0.0})
    data = read(file(table_bytes(table, format), f"labels.{format}"))
    assert (list(data.items), list(data.classes)) == (texts, sorted([*texts, "unchosen"]))


def test_inspect(tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text("item,rater,label,gold\n1,a,x,x\n1,b,Y,x\n2,c,,\n")
    printed = json.loads(CliRunner().invoke(main, ["inspect", str(path), "--json", "--rename", "Y=z"]).stdout)
    expected = {"items": 1, "assessors": 2, "votes": 2, "classes": ["x", "z"], "counts": {"1": {"x": 1, "z": 1}}}
    assert printed.items() >= (expected | {"gold": {"1": "x"}}).items()
    assert {"code": "skipped", "message": "votes.csv: skipped 1 row with an empty label."} in printed["notes"]
    assert "Classes:  x (1), Y (1)" in CliRunner().invoke(main, ["inspect", str(path)]).stdout
    refused = CliRunner().invoke(main, ["inspect", str(path), "--json", "--sheet", "May"])
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert 'no sheet "May"' in refused.stderr


WIDE = pd.DataFrame({"item": ["t1", "t2", "t3"], "rater_1": ["x", "y", "y"], "rater_2": ["x", "x", "y"]})
WIDE_VOTES = ["t1 rater_1 x", "t1 rater_2 x", "t2 rater_1 y", "t2 rater_2 x", "t3 rater_1 y", "t3 rater_2 y"]


@pytest.mark.parametrize(
    "saved",
    [
        *(file(WIDE.to_json(orient=way).encode(), "a.json") for way in ("columns", "index", "split", "table")),
        *(file(WIDE.set_index("item").to_json(orient=way).encode(), "a.json") for way in ("columns", "index")),
        file(WIDE.to_csv().encode()),
        file(WIDE.to_csv(index_label=False).encode()),  # As R writes row names.
        file("| item | rater_1 | rater_2 | / |---|---|---| / | t1 | x | x | / | t2 | y | x | / | t3 | y | y |"),
        workbook(Empty=[], Votes=[list(WIDE), *WIDE.to_numpy().tolist()]),
        lines({"item": item, "labels": votes} for item, votes in WIDE.set_index("item").to_dict("index").items()),
    ],
)
def test_a_wide_table_as_programs_save_it(saved):
    data = read(saved)
    assert (votes(data), data.doubts) == (WIDE_VOTES, ())


def test_a_damaged_file_in_a_zip_stops_nothing_once_it_is_left_out():
    archive = zipped(file(CLEAN), file(b'[{"a": ', "log.json"))
    with pytest.raises(InputError, match=r"log\.json.*not valid JSON"):
        read(archive)
    assert votes(read(archive, files={"log.json": {"role": "ignore"}})) == VOTES


def test_files_that_seem_to_differ_in_encoding_are_asked_about():
    def coder(who, encoding, classes):
        table = "item,assessor,label\n" + "".join(f"{n},{who},{classes[n % 3]}\n" for n in range(20))
        return file(table.encode(encoding), f"{who}.csv")

    data = read(
        coder("a", "cp1251", ["Вопрос", "Жалоба", "Похвала"]), coder("b", "shift_jis", ["質問", "苦情", "称賛"])
    )
    assert "encoding" in [doubt.code for doubt in data.doubts]
