"""Saved work holds the votes as they were read, and opens without the reader."""

import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mlabel_core as ml
from mlabel_core.reading.options import Upload
from mlabel_core.teaching.samples import SAMPLES, sample_uploads
from mlabel_core.work import project as project_module
from mlabel_core.work.project import Project
from mlabel_core.work.record import pack, record_of, restore, unpack
from tests.work.helpers import SHEET, project_of
from tests.work.test_workfile import FIXTURES


def assert_same(first, second):
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_column_type=False)
    elif isinstance(first, pd.Index):
        pd.testing.assert_index_equal(first, second)
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True)
    elif is_dataclass(first):
        for field in fields(first):
            if field.name != "read":
                assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, dict | tuple | list):
        assert len(first) == len(second) and (not isinstance(first, dict) or list(first) == list(second))
        for key in first if isinstance(first, dict) else range(len(first)):
            assert_same(first[key], second[key])
    else:
        assert first == second


@pytest.mark.parametrize("slug", SAMPLES)
def test_every_samples_reading_comes_back_whole_without_the_reader(slug, monkeypatch):
    project = Project.read(sample_uploads(slug), SAMPLES[slug].options)
    monkeypatch.delattr(project_module, "read_files")
    again = restore(unpack(Upload("work.mlabel", pack(record_of(project)))))
    assert_same(project.reading, again.reading)
    for item, picture in list(project.as_read.pictures.items())[:2]:
        assert again.as_read.pictures[item].content() == picture.content()


@pytest.mark.parametrize("name", ["format-3", "format-3-marks", "format-3-comparisons"])
def test_a_snapshot_is_written_with_exactly_the_fields_of_the_third_format(name):
    """The dataclasses' fields are the stored format, so renaming one would drop it from saved work."""

    def described(record):
        unpacked = pa.input_stream(pa.py_buffer(record.snapshot), compression="zstd").read()
        with zipfile.ZipFile(io.BytesIO(unpacked)) as archive:
            return json.loads(archive.read("reading.json"), object_hook=comparable)

    def comparable(values):
        if {"layout", "tool", "notes"} <= values.keys():
            values.pop("columns", None)  # The fixtures' origins have this field, which nothing reads.
        return {key: "part" if str(value).endswith((".npy", ".arrow")) else value for key, value in values.items()}

    stored = unpack(Upload("work.mlabel", (FIXTURES / f"{name}.mlabel").read_bytes()))
    assert described(record_of(restore(stored))) == described(stored)


def test_questions_share_their_items_and_one_is_picked_without_the_reader(monkeypatch):
    record = record_of(project_of(SHEET))
    monkeypatch.delattr(project_module, "read_files")
    topic, tone = restore(record).datasets.values()
    assert topic.items is tone.items and topic.content is tone.content
    data = ml.read(io.BytesIO(pack(record)), question="Tone", strict=True)
    assert list(data.classes) == ["bad", "good"]


def test_a_vote_for_an_item_that_is_not_there_is_called_damage():
    project = project_of()
    data = replace(project.as_read, votes=replace(project.as_read.votes, item=project.as_read.votes.item + 1))
    with pytest.raises(ml.InputError, match="damaged"):
        restore(record_of(replace(project, reading=replace(project.reading, questions={project.question: data}))))


def test_a_pickled_array_is_refused():
    record, stream, pickled = record_of(project_of()), io.BytesIO(), io.BytesIO()
    unpacked = pa.input_stream(pa.py_buffer(record.snapshot), compression="zstd").read()
    np.save(pickled, np.array([{}], dtype=object))
    with zipfile.ZipFile(io.BytesIO(unpacked)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, pickled.getvalue() if name.endswith(".npy") else old.read(name))
    with pytest.raises(ml.InputError, match="damaged"):
        restore(replace(record, snapshot=pa.compress(stream.getvalue(), "zstd", asbytes=True)))


def test_votes_that_unpack_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("mlabel_core.work.record.MOST_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(ml.InputError, match="the limit is 1 MB"):
        restore(replace(record_of(project_of()), snapshot=pa.compress(bytes(10**7), "zstd", asbytes=True)))
