"""A reading as bytes, so that saved work opens with the votes as they were read, whatever the reader does later.

The bytes are a zip, compressed as a whole by Zstandard, which is many times quicker than the zip's own method.
`reading.json` holds the Reading's dataclasses, with a part's name in place of each array, index or table. Arrays are
NumPy files and tables are Arrow files, and nothing in either is ever run.
"""

import io
import zipfile
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import IO, Any, get_origin

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable
from mlabel_core.reading.options import Upload
from mlabel_core.reading.pictures.files import pictures_from_pixels, pictures_in_cells
from mlabel_core.reading.result import Reading
from mlabel_core.reading.sources import pictures_in

MOST_UNPACKED_BYTES = 2_000_000_000
_CHUNK_BYTES = 2**22
_JSON = "reading.json"


class _Snapshot(msgspec.Struct):
    """A reading without its pictures, and each picture's name, size and cells by item. The uploads hold their bytes."""

    reading: Reading
    pictures: dict[str, tuple[str, int, tuple[str, ...]]]


def snapshot_of(reading: Reading) -> bytes:
    """Returns the reading as bytes. What its questions share is written once."""
    pictures = {str(item): (each.name, each.size, each.cells) for item, each in reading.first.pictures.items()}
    stream = io.BytesIO()
    parts: dict[int, str] = {}

    def put(value: Any) -> Any:
        """Writes an array, an index or a table into the zip, and returns the name that stands for it in the JSON."""
        if isinstance(value, np.generic):
            return value.item()
        if id(value) not in parts:
            parts[id(value)] = f"{len(parts)}.{'npy' if isinstance(value, np.ndarray) else 'arrow'}"
            with archive.open(parts[id(value)], "w", force_zip64=True) as part:
                _write(value, part)
        return parts[id(value)]

    with zipfile.ZipFile(stream, "w") as archive:
        described = msgspec.json.encode(_Snapshot(_with_pictures(reading, {}), pictures), enc_hook=put)
        archive.writestr(zipfile.ZipInfo(_JSON), described)
    return bytes(pa.compress(stream.getbuffer(), "zstd", asbytes=True))


def reading_from(snapshot: bytes, uploads: Sequence[Upload]) -> Reading:
    """Returns the `Reading` in a snapshot's bytes. Its pictures are looked for in the uploads when one is shown."""
    packed, unpacked = pa.input_stream(pa.py_buffer(snapshot), compression="zstd"), io.BytesIO()
    while unpacked.write(packed.read(_CHUNK_BYTES)):
        check_unpacked_size("Its votes", unpacked.tell(), MOST_UNPACKED_BYTES)
    with zipfile.ZipFile(unpacked) as archive:
        check_unpacked_size("Its votes", sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES)

        @cache
        def get(kind: Any, name: Any) -> Any:
            """Returns the array, index or table that has this name in the zip. An id stands for itself."""
            if kind is Hashable:
                return name
            content = member_of(archive, name)
            if (get_origin(kind) or kind) is np.ndarray:
                return np.load(io.BytesIO(content), allow_pickle=False)
            table = pa.ipc.open_file(content).read_all()
            table.validate(full=True)
            return table.to_pandas().index if kind is pd.Index else table.to_pandas()

        stored = msgspec.json.decode(member_of(archive, _JSON), type=_Snapshot, dec_hook=get)
    for data in stored.reading.questions.values():
        _check_positions(data)
    return _with_pictures(stored.reading, _pictures_of(stored, uploads))


def check_unpacked_size(what: str, size: int, most: int) -> None:
    """Raises InputError if something would unpack to more than `most` bytes."""
    if size > most:
        raise InputError(f"{what} would unpack to {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} MB.")


def member_of(archive: zipfile.ZipFile, name: str) -> bytes:
    """Returns the bytes of a zip's member, and never more than the size that the zip states for it."""
    member = archive.getinfo(name)
    # Only these methods unpack no more than is asked for, should a member lie about its size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(name)
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _write(value: Any, part: IO[bytes]) -> None:
    """Writes an array as a NumPy file, or an index or a table as an Arrow file."""
    if isinstance(value, np.ndarray):
        np.save(part, value, allow_pickle=False)
        return
    table = pa.Table.from_pandas(pd.DataFrame(index=value) if isinstance(value, pd.Index) else value, None, True)
    with pa.ipc.new_file(part, table.schema) as writer:
        writer.write_table(table)


def _check_positions(data: Dataset) -> None:
    """Raises ValueError if a vote or the gold points past the data's items, assessors or classes."""
    votes, choices = data.votes, len(data.classes) + len(data.votes.class_sets)
    bounded = [(votes.item, len(data.items)), (votes.choice, choices), (data.gold - UNKNOWN, len(data.classes) + 1)]
    if votes.assessor is not None and data.assessors is not None:
        bounded.append((votes.assessor, len(data.assessors)))
    is_aligned = len(data.items) == len(data.gold) == len(data.features) == len(data.content)
    if not is_aligned or any(((positions < 0) | (positions >= end)).any() for positions, end in bounded):
        raise ValueError(_JSON)


def _with_pictures(reading: Reading, pictures: Mapping[Hashable, Picture]) -> Reading:
    """Returns the reading with these pictures in every question and round."""

    def given(datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
        return {name: replace(data, pictures=pictures, rounds=given(data.rounds)) for name, data in datasets.items()}

    return replace(reading, questions=given(reading.questions))


def _pictures_of(stored: _Snapshot, uploads: Sequence[Upload]) -> dict[Hashable, Picture]:
    """Returns each item's picture by the item's id. Its bytes are looked for only once a picture is shown."""

    @cache
    def found() -> dict[tuple[str, int], Picture]:
        """Returns every picture in the uploads or drawn from the items' cells, keyed by its name and size."""
        data = stored.reading.first
        drawn = pictures_in_cells(data.content) | pictures_from_pixels(data.features)
        return {(picture.name, picture.size): picture for picture in (*drawn.values(), *pictures_in(uploads))}

    def read(name: str, size: int) -> bytes:
        """Returns the bytes of the picture that has this name and size. Raises Unreadable if there is none."""
        if (name, size) not in found():
            raise Unreadable("is no longer among the work's files")
        return found()[name, size].read()

    described = stored.pictures.items()
    return {item: Picture(name, size, partial(read, name, size), cells) for item, (name, size, cells) in described}
