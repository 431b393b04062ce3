"""Work as plain values, which the store holds, and the work file that holds the same values in a zip.

The votes are kept as a snapshot of their reading, so that work opens the same whatever the reader does later. A
snapshot is a zip, compressed as a whole by Zstandard, which is many times quicker than the zip's own method. Its
`reading.json` holds the Reading's dataclasses, whose fields are therefore part of the format, with a member's name in
place of each array, index or table. Arrays are NumPy files and tables are Arrow files, and nothing in either is run.
"""

import io
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import IO, Annotated, Any, get_origin
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.formats.sheet import refusing
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.pictures import pictures_from_pixels, pictures_in_cells
from mlabel_core.reading.result import Reading
from mlabel_core.reading.sources import pictures_in
from mlabel_core.support.progress import Progress
from mlabel_core.teaching.samples import SAMPLES, sample_uploads
from mlabel_core.work.choices import AssessorChoices, Choices
from mlabel_core.work.log import ACTIONS, Entry, Log, places_of
from mlabel_core.work.migration import EarlierReading, with_question
from mlabel_core.work.project import Project

VERSION = 3
SUFFIX = ".mlabel"
MOST_UNPACKED_BYTES = 2_000_000_000
MOST_MANIFEST_BYTES = 200_000_000

_CHUNK_BYTES = 2**22
_MANIFEST = "mlabel-work.json"
_SNAPSHOT = "reading.zip.zst"
_JSON = "reading.json"
# A zip names its first member at its 30th byte.
HEAD_BYTES = 30 + len(_MANIFEST)
# Each question's choices have a name of their own, so that tabs on different questions never overwrite each other.
_QUESTION = "question/"
_EXTRA = "extra/"
# What the libraries raise on bytes that are cut off or changed. msgspec's and Arrow's own errors are ValueErrors.
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, LookupError, OverflowError, TypeError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Record:
    """A piece of work as plain values.

    Attributes:
        choices: JSON values by name, each of which is replaced as a whole.
        entries, ballots: what the reviewers and the voters have done. Both only ever grow.
        snapshot: the votes as they were read. It is empty in work of versions 1 and 2.
    """

    uploads: tuple[Upload, ...] = ()
    choices: Mapping[str, Any] = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()
    ballots: tuple[Entry, ...] = ()
    snapshot: bytes = field(default=b"", repr=False)


class _WorkChoices(msgspec.Struct):
    """The stored choices that are neither one question's nor about the assessors, under their names in Project."""

    name: str
    sample: str | None
    options: dict[str, Any]
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
    moved: Mapping[str, str] = {}


def record_of(project: Project, *, with_snapshot: bool = True) -> Record:
    """Returns a `Record`, which holds as plain values all that `restore` needs to give this project back."""
    whole = _WorkChoices(project.name, project.sample, project.options.to_json(), project.seed, project.moved)
    choices = msgspec.structs.asdict(whole) | vars(project.assessors)
    choices |= {_QUESTION + name: chosen for name, chosen in project.choices.items()}
    choices |= {_EXTRA + name: value for name, value in project.extras.items()}
    plain = msgspec.json.decode(msgspec.json.encode(choices, order="deterministic"))
    snapshot = _snapshot_of(project.reading) if with_snapshot else b""
    return Record(project.uploads, plain, project.history.entries, project.ballots, snapshot)


def restore(record: Record, *, reading: Reading | None = None, on_progress: Progress | None = None) -> Project:
    """Returns the `Project` that a stored `Record` describes. A `reading` that is given must be that of the record's
    snapshot, its copy of the votes as they were read.

    Only work of versions 1 and 2 has its files read again. Raises InputError if the record is damaged.
    """
    stored = with_question(record.choices)
    history = Log(record.entries)
    with refusing(_DAMAGE, "It is damaged", "Open another copy of it if you have one.", cause=False):
        whole = msgspec.convert(stored, _WorkChoices)
        assessors = msgspec.convert(stored, AssessorChoices)
        options = ReadOptions.from_json(whole.options)
        choices = {name: _checked(chosen) for name, chosen in _under(_QUESTION, stored).items()}
        places_of(record.entries)  # Only checked here, so that no page meets a damaged one.
        if record.snapshot:
            reading = reading or _reading_from(record.snapshot, record.uploads)
        else:
            earlier = msgspec.convert(stored, EarlierReading)
    if reading is None:
        reading, options = earlier.read_again(record.uploads, options, history, on_progress)
    # A later release may ship other data under the same slug, which must not take the credit for this data.
    sample = whole.sample if whole.sample in SAMPLES and sample_uploads(whole.sample) == record.uploads else None
    project = Project.of(reading, record.uploads, options, None if record.snapshot else whole.name)
    project = replace(project, name=whole.name, sample=sample, seed=whole.seed, moved=whole.moved, assessors=assessors)
    project = replace(project, choices=choices, extras=_under(_EXTRA, stored), history=history, ballots=record.ballots)
    return project if record.snapshot else earlier.carried_over(project)


def _under(prefix: str, choices: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the stored choices whose names have this prefix, keyed by the rest of the name."""
    return {name.removeprefix(prefix): value for name, value in choices.items() if name.startswith(prefix)}


def _checked(stored: Any) -> Choices:
    """Returns one question's `Choices` from their JSON. Raises an error unless a fit can use them."""
    chosen = msgspec.convert(stored, Choices)
    settings: Mapping[str, Any] = chosen.settings
    Settings(**{**settings, "level": chosen.level})
    msgspec.convert(settings.get("classifier", ""), str)  # The library alone may be given a classifier of its own.
    return chosen


# The work file


class _Versioned(msgspec.Struct):
    """The one field that the manifest of every version has."""

    version: Annotated[int, msgspec.Meta(ge=1)]


class _File(msgspec.Struct):
    """An upload's name and role."""

    name: str
    role: FileRole


class _Manifest(_Versioned):
    """The content of mlabel-work.json."""

    uploads: Annotated[list[_File], msgspec.Meta(min_length=1)]
    choices: Mapping[str, Any]
    log: tuple[Entry, ...]
    ballots: tuple[Entry, ...] = ()


def is_work_file(name: str, head: bytes) -> bool:
    """Returns whether a file of this name, which starts with these bytes, is saved work, even renamed or damaged."""
    is_signed = head.startswith(b"PK") and head[:HEAD_BYTES].endswith(_MANIFEST.encode())
    return is_signed or name.lower().endswith(SUFFIX)


def pack(record: Record) -> bytes:
    """Returns the bytes of a work file that holds the record."""
    files = [_File(upload.name, upload.role) for upload in record.uploads]
    manifest = _Manifest(VERSION, files, record.choices, record.entries, record.ballots)
    members = {f"uploads/{number}": upload.content for number, upload in enumerate(record.uploads)}
    stream = io.BytesIO()
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in {_MANIFEST: msgspec.json.encode(manifest), _SNAPSHOT: record.snapshot, **members}.items():
            is_compressed = name == _SNAPSHOT or content.startswith(b"PK")
            archive.writestr(name, content, ZIP_STORED if is_compressed else None)
    return stream.getvalue()


def unpack(file: Upload) -> Record:
    """Returns a `Record` of the uploads, choices and decisions in a file of saved work. Raises InputError if the file
    is damaged, too large or too new.
    """
    fault = "It is damaged, or was not saved by mlabel"
    remedy = "Download it again, or use a copy."
    with refusing(_DAMAGE, fault, remedy, cause=False), ZipFile(io.BytesIO(file.content)) as archive:
        _check_size("It", sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES)
        _check_size("Its list of decisions", archive.getinfo(_MANIFEST).file_size, MOST_MANIFEST_BYTES)
        text = _member(archive, _MANIFEST)
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise InputError(f"It {from_newer_version(version)}. Upgrade mlabel to open it.")
        manifest = msgspec.json.decode(text, type=_Manifest)
        if len({entry.id for entry in manifest.log if entry.action in ACTIONS}) < len(manifest.log):
            raise ValueError("An entry is repeated, or has an unknown action.")
        files = enumerate(manifest.uploads)
        uploads = tuple(Upload(file.name, _member(archive, f"uploads/{n}"), file.role) for n, file in files)
        snapshot = _member(archive, _SNAPSHOT) if version >= 3 else b""
        return Record(uploads, manifest.choices, manifest.log, manifest.ballots, snapshot)


def from_newer_version(version: int) -> str:
    """Returns a phrase which says that a work file or a store has a newer format than this mlabel reads."""
    return f"comes from a newer version of mlabel (format {version}; this one reads up to {VERSION})"


# The snapshot


class _Snapshot(msgspec.Struct):
    """A reading without its pictures, and each picture's name, size and cells by item. The uploads hold their bytes."""

    reading: Reading
    pictures: dict[str, tuple[str, int, tuple[str, ...]]]


def _snapshot_of(reading: Reading) -> bytes:
    """Returns the bytes of a compressed zip that holds the votes as they were read, for every question. What the
    questions share is written once.
    """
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

    with ZipFile(stream, "w") as archive:
        described = _Snapshot(reading.changing(partial(_with_pictures, {})), pictures)
        archive.writestr(ZipInfo(_JSON), msgspec.json.encode(described, enc_hook=put))
    return bytes(pa.compress(stream.getbuffer(), "zstd", asbytes=True))


def _reading_from(snapshot: bytes, uploads: Sequence[Upload]) -> Reading:
    """Returns the `Reading`, with a Dataset for each question, from the bytes that `_snapshot_of` wrote. Its pictures
    are looked for in the uploads when one is shown.
    """
    packed = pa.input_stream(pa.py_buffer(snapshot), compression="zstd")
    unpacked = io.BytesIO()
    while unpacked.write(packed.read(_CHUNK_BYTES)):
        _check_size("Its votes", unpacked.tell(), MOST_UNPACKED_BYTES)
    with ZipFile(unpacked) as archive:
        _check_size("Its votes", sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES)

        @cache
        def get(kind: Any, name: Any) -> Any:
            """Returns the array, index or table that has this name in the zip. An id stands for itself."""
            if kind is Hashable:
                return name
            content = _member(archive, name)
            if (get_origin(kind) or kind) is np.ndarray:
                return np.load(io.BytesIO(content), allow_pickle=False)
            table = pa.ipc.open_file(content).read_all()
            table.validate(full=True)
            return table.to_pandas().index if kind is pd.Index else table.to_pandas()

        stored = msgspec.json.decode(_member(archive, _JSON), type=_Snapshot, dec_hook=get)
    for data in stored.reading.questions.values():
        _check_positions(data)
    return stored.reading.changing(partial(_with_pictures, _pictures_of(stored, uploads)))


def _check_size(what: str, size: int, most: int) -> None:
    """Raises InputError if something would unpack to more than `most` bytes."""
    if size > most:
        raise InputError(f"{what} would unpack to {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} MB.")


def _member(archive: ZipFile, name: str) -> bytes:
    """Returns the bytes of a zip's member, and never more than the size that the zip states for it."""
    member = archive.getinfo(name)
    # Only these methods unpack no more than is asked for, should a member lie about its size.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile(name)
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


def _with_pictures(pictures: Mapping[Hashable, Picture], data: Dataset) -> Dataset:
    """Returns the Dataset with these pictures, in each of its rounds too."""
    rounds = {name: _with_pictures(pictures, each) for name, each in data.rounds.items()}
    return replace(data, pictures=pictures, rounds=rounds)


def _pictures_of(stored: _Snapshot, uploads: Sequence[Upload]) -> dict[Hashable, Picture]:
    """Returns a dict of each item's `Picture` by the item's id. Its bytes are looked for only once it is shown."""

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
