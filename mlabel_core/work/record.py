"""Work as plain values, which the store holds, and the work file that holds the same values in a zip.

The votes are kept as a snapshot of their reading, so that work opens the same whatever the reader does later.
"""

import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import LEVELS
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.result import Reading
from mlabel_core.support.progress import Progress
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.work.choices import AssessorChoices, Choices
from mlabel_core.work.log import ACTIONS, Entry, Log
from mlabel_core.work.migration import EarlierReading, with_question
from mlabel_core.work.project import Project
from mlabel_core.work.snapshot import MOST_UNPACKED_BYTES, check_unpacked_size, member_of, reading_from, snapshot_of

VERSION = 3
SUFFIX = ".mlabel"
MOST_MANIFEST_BYTES = 200_000_000

_MANIFEST, _SNAPSHOT = "mlabel-work.json", "reading.zip.zst"
# A zip names its first member at its 30th byte.
HEAD_BYTES = 30 + len(_MANIFEST)
# Each question's choices have a name of their own, so that tabs on different questions never overwrite each other.
_QUESTION, _EXTRA = "question/", "extra/"
# What the libraries raise on bytes that are cut off or changed. msgspec's and Arrow's own errors are ValueErrors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, TypeError, ValueError, RuntimeError)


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
    """Returns a `Record` of all that must be stored for `restore` to give this project back."""
    whole = _WorkChoices(project.name, project.sample, project.options.to_json(), project.seed, project.moved)
    choices = msgspec.structs.asdict(whole) | vars(project.assessors)
    choices |= {_QUESTION + name: chosen for name, chosen in project.choices.items()}
    choices |= {_EXTRA + name: value for name, value in project.extras.items()}
    plain = msgspec.json.decode(msgspec.json.encode(choices, order="deterministic"))
    snapshot = snapshot_of(project.reading) if with_snapshot else b""
    return Record(project.uploads, plain, project.history.entries, project.ballots, snapshot)


def restore(record: Record, *, reading: Reading | None = None, on_progress: Progress | None = None) -> Project:
    """Returns the project that a record describes. A `reading` that is given must be that of the record's snapshot.

    Only work of versions 1 and 2 has its files read again. Raises InputError if the record is damaged.
    """
    stored, history = with_question(record.choices), Log(record.entries)
    try:
        whole, assessors = msgspec.convert(stored, _WorkChoices), msgspec.convert(stored, AssessorChoices)
        options = ReadOptions.from_json(whole.options)
        choices = {name: _checked(chosen) for name, chosen in _under(_QUESTION, stored).items()}
        if record.snapshot:
            reading = reading or reading_from(record.snapshot, record.uploads)
        else:
            earlier = msgspec.convert(stored, EarlierReading)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("It is damaged. Open another copy of it if you have one.") from error
    if reading is None:
        reading, options = earlier.read_again(record.uploads, options, history, on_progress)
    # A later release may ship other data under the same slug, which must not take the credit for this data.
    sample = whole.sample if whole.sample in SAMPLES and SAMPLES[whole.sample].uploads() == record.uploads else None
    project = Project.of(reading, record.uploads, options, None if record.snapshot else whole.name)
    project = replace(project, name=whole.name, sample=sample, seed=whole.seed, moved=whole.moved, assessors=assessors)
    project = replace(project, choices=choices, extras=_under(_EXTRA, stored), history=history, ballots=record.ballots)
    return project if record.snapshot else earlier.carried_over(project).with_present_spellings()


def _under(prefix: str, choices: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the stored choices whose names have this prefix, keyed by the rest of the name."""
    return {name.removeprefix(prefix): value for name, value in choices.items() if name.startswith(prefix)}


def _checked(stored: Any) -> Choices:
    """Returns one question's `Choices` from their JSON. Raises TypeError or ValueError unless a fit can use them."""
    chosen = msgspec.convert(stored, Choices)
    settings: Mapping[str, Any] = chosen.settings
    Settings(**settings)
    if chosen.level not in LEVELS or not isinstance(settings.get("classifier", ""), str):
        raise ValueError(stored)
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
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in {_MANIFEST: msgspec.json.encode(manifest), _SNAPSHOT: record.snapshot, **members}.items():
            is_compressed = name == _SNAPSHOT or content.startswith(b"PK")
            archive.writestr(name, content, zipfile.ZIP_STORED if is_compressed else None)
    return stream.getvalue()


def unpack(file: Upload) -> Record:
    """Returns the `Record` in a work file. Raises InputError if the file is damaged, too large or too new."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            check_unpacked_size("It", sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES)
            check_unpacked_size("Its list of decisions", archive.getinfo(_MANIFEST).file_size, MOST_MANIFEST_BYTES)
            text = member_of(archive, _MANIFEST)
            if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
                raise InputError(f"It {from_newer_version(version)}")
            manifest = msgspec.json.decode(text, type=_Manifest)
            if len({entry.id for entry in manifest.log if entry.action in ACTIONS}) < len(manifest.log):
                raise ValueError("An entry is repeated, or has an unknown action.")
            files = enumerate(manifest.uploads)
            uploads = tuple(Upload(file.name, member_of(archive, f"uploads/{n}"), file.role) for n, file in files)
            snapshot = member_of(archive, _SNAPSHOT) if version >= 3 else b""
            return Record(uploads, manifest.choices, manifest.log, manifest.ballots, snapshot)
    except InputError:
        raise
    except (*_DAMAGE, OverflowError) as error:
        raise InputError("It is damaged, or was not saved by mlabel. Download it again, or use a copy.") from error


def from_newer_version(version: int) -> str:
    """Returns the words, less their subject, that refuse a work file or a store of this newer format."""
    return f"comes from a newer version of mlabel (format {version}; this one reads up to {VERSION}). Upgrade mlabel."
