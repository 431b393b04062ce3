import base64
import io
import json
import pickle
import socket
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_digits

import mlabel_core as ml
from mlabel_core.cli import main
from mlabel_core.data.picture import decode
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.teaching.samples import sample_uploads
from mlabel_core.work.opening import with_batch
from mlabel_core.work.project import Project
from mlabel_core.work.record import pack, record_of, restore
from mlabel_core.work.store import Store
from tests.reading.files import read_uploads
from tests.reading.pictures.made import BLUE, GREEN, RED, colours, png, zip_of

COLOURS = {"p": RED, "q": GREEN, "r": BLUE}
FILES = {f"photos/{item}.png": png(colour) for item, colour in COLOURS.items()}
VOTES = pd.DataFrame({"item": list("ppqqrr"), "assessor": ["ann", "bob"] * 3, "label": list("xxyyxy")})
CSV = Upload("votes.csv", VOTES.to_csv(index=False).encode())
VECTORS = np.random.default_rng(0).normal(size=(3, 20)).round(4)


def note(data, code="pictures"):
    return " ".join(each.message for each in data.notes if each.code == code)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path / "photos"


def test_a_folder_a_zip_and_loose_files_give_the_same(folder, tmp_path):
    (tmp_path / "photos.zip").write_bytes(
        zipped := zip_of({**FILES, "__MACOSX/photos/._p.png": b"", "a.DS_Store": b""})
    )
    readings = [
        *(ml.read(VOTES, pictures=each) for each in (folder, tmp_path / "photos.zip", io.BytesIO(zipped))),
        read_uploads([Upload("photos.zip", zipped), CSV]),
        read_uploads([Upload("all.zip", zip_of({**FILES, CSV.name: CSV.content}))]),
        read_uploads([CSV, *(Upload(path.name, path.read_bytes()) for path in folder.iterdir())]),
    ]
    for data in readings:
        assert colours(data) == colours(pickle.loads(pickle.dumps(data))) == COLOURS
        assert [each.message for each in data.notes] == ["Found pictures for 3 of 3 items, by their ids."]


def test_the_command_says_how_many_matched(folder, tmp_path):
    (folder / "q.png").rename(folder / "stray.png")
    VOTES.to_csv(tmp_path / "votes.csv", index=False)
    ran = CliRunner().invoke(main, ["inspect", str(tmp_path / "votes.csv"), "--pictures", str(folder)])
    assert 'for 2 of 3 items, by their ids. There is none for "q". 1 picture went unused.' in ran.stdout


def test_a_label_studio_export_finds_the_files_that_were_uploaded():
    def task(number, item):
        control = {"from_name": "kind", "to_name": "image", "type": "choices"}
        answers = [
            {"completed_by": who, "result": [control | {"value": {"choices": [said]}}]}
            for who, said in ((1, "x"), (2, item))
        ]
        return {"id": number, "data": {"image": f"/data/upload/1/0a1b2c3{number}-{item}.png"}, "annotations": answers}

    export = Upload("export.json", json.dumps([task(*each) for each in enumerate(COLOURS)]).encode())
    data = read_uploads([export, Upload("photos.zip", zip_of(FILES))])
    assert list(colours(data).values()) == [RED, GREEN, BLUE] and not data.has_features


@pytest.mark.parametrize(
    "cell",
    [
        lambda content: content,
        lambda content: {"bytes": content, "path": None},
        lambda content: {"bytes": content, "path": "same.png"},
        lambda content: "data:image/png;base64," + base64.b64encode(content).decode(),
    ],
)
def test_pictures_inside_a_table(cell):
    table = VOTES.assign(image=[cell(png(COLOURS[item])) for item in VOTES.item])
    for data in (ml.read(table), read_uploads([Upload("votes.parquet", table.to_parquet())])):
        assert colours(data) == COLOURS and not data.has_features
    without_ids = read_uploads([Upload("votes.parquet", table.drop(columns="item").to_parquet())])
    assert list(colours(without_ids).values()) == [RED, GREEN, BLUE]


def test_no_name_reaches_beyond_the_folder_or_the_machine(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", pytest.fail)
    (outside := tmp_path / "outside.png").write_bytes(png(RED))
    (folder / "link.png").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    names = [
        "p.png",
        "../outside.png",
        str(outside),
        outside.as_uri(),
        "link.png",
        "up/outside.png",
        "https://example.org/a.png",
    ]
    items = pd.DataFrame({"item": list("pqrstuv"), "image": names})
    assert list(ml.read(VOTES, items=items, pictures=folder).pictures) == ["p"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (zip_of({"a.png": png(RED)}), 'named like "a.png", and the items like "p" and "q"'),
        (zip_of({"a/p.png": png(RED), "b/p.png": png(BLUE)}), "add each one's folder"),
        (zip_of({"a.txt": b"text"}), "holds no pictures"),
        (zip_of(FILES)[:-30], "damaged or cut short"),
    ],
)
def test_pictures_that_are_of_no_use_are_refused(content, said):
    with pytest.raises(ml.InputError, match=said):
        read_uploads([CSV, Upload("photos.zip", content, "pictures")])


def test_the_digits_are_drawn_from_their_pixels():
    data = read_uploads(sample_uploads("digits"))
    drawn = np.asarray(decode(data.pictures[data.items[7]], 8))[..., 0]
    np.testing.assert_allclose(16 * (1 - drawn / 255), load_digits().images[7], atol=0.05)


def test_pictures_are_saved_with_the_work_and_a_batch_adds_more(folder, tmp_path):
    first, *rest = FILES.items()
    project = Project.read([CSV, Upload("first.zip", zip_of(dict([first])))], ReadOptions())
    (tmp_path / "work.mlabel").write_bytes(pack(record_of(project)))
    assert colours(ml.read(tmp_path / "work.mlabel")) == {"p": RED}
    assert colours(ml.read(tmp_path / "work.mlabel", pictures=folder)) == COLOURS
    key = Store().create(record_of(with_batch(project, [Upload("more.zip", zip_of(dict(rest)))])))
    assert colours(restore(Store().load(key)[0]).data) == COLOURS


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return Upload("vectors.npy", stream.getvalue())


def table(name, frame):
    return Upload(name, frame.to_csv(index=False).encode())


@pytest.mark.parametrize(
    "files",
    [
        [CSV, table("items.csv", pd.DataFrame({"item": list("rpq")})), npy(VECTORS[[2, 0, 1]])],
        [table("wide.csv", VOTES.pivot(index="item", columns="assessor", values="label").reset_index()), npy(VECTORS)],
        [table("votes.csv", VOTES.assign(item=[2, 2, 0, 0, 1, 1])), npy(VECTORS[[1, 2, 0]])],
        [table("votes.csv", VOTES.assign(item=[3, 3, 1, 1, 2, 2])), npy(VECTORS[[1, 2, 0], None])],
        [CSV, table("items.csv", pd.DataFrame({"item": list("pqr"), "clip": VECTORS.tolist()}))],
        [CSV, table("items.csv", pd.DataFrame({"item": list("pqr"), "clip": list(VECTORS)}))],
        [table("votes.csv", VOTES.assign(clip=VECTORS.repeat(2, axis=0).tolist()))],
        [CSV, Upload("items.parquet", pd.DataFrame({"item": list("pqr"), "clip": list(VECTORS)}).to_parquet())],
        [Upload("votes.jsonl", VOTES.assign(clip=list(VECTORS.repeat(2, axis=0))).to_json(orient="records").encode())],
    ],
)
def test_embeddings_that_users_bring_reach_their_items(files):
    data = read_uploads(files)
    assert len(data.items) == 3 and list(data.classes) == ["x", "y"]
    np.testing.assert_allclose(data.features.to_numpy(float), VECTORS)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        (npy(VECTORS), "nothing says which of the 3 items"),
        (npy(np.array([{"a": 1}])), "Python objects"),
        (npy(np.zeros((3, 4, 4))), r"shape \(3, 4, 4\)"),
        (npy(np.full((3, 2), np.inf)), "infinite number in row 1"),
        (Upload("vectors.npy", npy(VECTORS).content[:-9]), "cut short"),
    ],
)
def test_embeddings_that_cannot_be_placed_are_refused(file, said):
    with pytest.raises(ml.InputError, match=said):
        read_uploads([CSV, file])


def test_arrays_that_numpy_shortened_in_a_csv_are_no_features():
    items = pd.DataFrame({"item": list("pqr"), "clip": list(np.random.default_rng(0).random((3, 1024)))})
    data = read_uploads([CSV, replace(table("items.csv", items), role="items")])
    assert not data.has_features and "Save Parquet" in note(data, "shortened-arrays")
