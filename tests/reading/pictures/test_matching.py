import base64

import pandas as pd
import pytest

from mlabel_core.reading.pictures import match
from tests.reading.pictures.made import picture


def matched(cells, files, column="image"):
    content = pd.DataFrame({column: cells}, index=[f"item {n}" for n in range(len(cells))])
    found = match(content, [picture(name.encode(), name) for name in files]).pictures
    return [found[item].name if item in found else None for item in content.index]


@pytest.mark.parametrize(
    ("cell", "file"),
    [
        ("cat.jpg", "photos/cat.jpg"),
        ("CAT.JPG", "cat.jpg"),
        ("cat.png", "cat.jpg"),
        ("cat", "cat.jpg"),
        ("C:\\Users\\ana\\photos\\cat.jpg", "photos/cat.jpg"),
        ("https://example.org/a/my%20cat.jpg?token=1#top", "my cat.jpg"),
        ("s3://bucket/photos/cat.jpg", "cat.jpg"),
        ("https://example.org/get?file=cat.jpg", "cat.jpg"),
        ("caf\u00e9.jpg", "cafe\u0301.jpg"),
        ("/data/upload/3/0a1b2c3d-cat.jpg", "cat.jpg"),
        ("/data/upload/3/0a1b2c3d-my_cat_2.jpg", "my cat (2).jpg"),
        ("/data/upload/3/0a1b2c3d-cat.jpg", "images/0a1b2c3d-cat.jpg"),
        ("/data/upload/3/0a1b2c3d-20250101-cat.jpg", "20250101-cat.jpg"),
        ("my cat.jpg", "images/0a1b2c3d-my_cat.jpg"),
        ("/data/local-files/?d=photos%2Fcat.jpg", "cat.jpg"),
        ("/tasks/4/resolve/?fileuri=" + base64.b64encode(b"s3://bucket/cat.jpg").decode(), "cat.jpg"),
    ],
)
def test_a_name_as_tools_write_it_finds_its_file(cell, file):
    assert matched([cell], ["dog.jpg", file, "cats.jpg"]) == [file]


@pytest.mark.parametrize(
    ("cells", "files", "expected"),
    [
        (["x/cats/1.jpg", "x/dogs/1.jpg"], ["dogs/1.jpg", "cats/1.jpg"], ["cats/1.jpg", "dogs/1.jpg"]),
        (["1.jpg"], ["thumbs/1.jpg", "1.jpg"], ["1.jpg"]),
        (["1.jpg", "1.jpg"], ["all/1.jpg"], ["all/1.jpg", "all/1.jpg"]),
        (["1.jpg"], ["cats/1.jpg", "dogs/1.jpg"], [None]),
        (["train/1.jpg", "test/1.jpg"], ["1.jpg"], [None, None]),
        (["dogs/1.jpg", "dogs/2.jpg"], ["cats/1.jpg", "dogs/2.jpg"], [None, "dogs/2.jpg"]),
        (["20250102-cam.jpg"], ["20250101-cam.jpg"], [None]),
        (["a.png", "a.jpg"], ["a.jpg"], [None, "a.jpg"]),
    ],
)
def test_no_item_gets_anothers_picture(cells, files, expected):
    assert matched(cells, files) == expected


def test_ids_find_padded_names_but_a_column_of_file_names_comes_first():
    files = [picture(b"", f"{number:03}.jpg") for number in (1, 2, 3)]
    content = pd.DataFrame({"age": [3.0, 1.0, 2.0], "kind": ["002", "003", "001"]}, index=[1, 2, 3])
    assert match(content, files).pictures == dict(zip([1, 2, 3], files, strict=True))
    by_column = match(content.assign(shot=["002.jpg", "001.jpg", None]), files)
    assert (by_column.column, by_column.pictures) == ("shot", {1: files[1], 2: files[0]})


def test_a_second_column_of_pictures_is_named():
    content = pd.DataFrame({"left": ["a.jpg"], "address": ["https://example.org/a.jpg"], "right": ["b.jpg"]})
    assert match(content, [picture(b"", "a.jpg"), picture(b"", "b.jpg")]).other_columns == ["right"]
