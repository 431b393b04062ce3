"""The work file: a zip of the uploads as they came, the votes as they were read, and a JSON manifest of the rest."""

import io
import zipfile
from typing import Annotated, Any

import msgspec

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import FileRole, Upload
from mlabel_core.support.progress import Progress
from mlabel_core.work.log import ACTIONS, Entry
from mlabel_core.work.project import Project
from mlabel_core.work.record import DAMAGE, VERSION, Record, restore
from mlabel_core.work.snapshot import MOST_UNPACKED_BYTES, check_unpacked_size, member_of

SUFFIX = ".mlabel"
MOST_MANIFEST_BYTES = 200_000_000

_MANIFEST, _SNAPSHOT = "mlabel-work.json", "reading.zip.zst"
_FIRST_NAME_AT = 30
HEAD_BYTES = _FIRST_NAME_AT + len(_MANIFEST)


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
    choices: dict[str, Any]
    log: tuple[Entry, ...]
    ballots: tuple[Entry, ...] = ()


def is_work_file(name: str, head: bytes) -> bool:
    """Returns whether a file of this name, which starts with these bytes, is saved work, even renamed or damaged."""
    signed = head.startswith(b"PK") and head[_FIRST_NAME_AT:HEAD_BYTES] == _MANIFEST.encode()
    return signed or name.lower().endswith(SUFFIX)


def pack(record: Record) -> bytes:
    """Returns the content of a work file."""
    files = [_File(upload.name, upload.role) for upload in record.uploads]
    manifest = _Manifest(VERSION, files, dict(record.choices), record.entries, record.ballots)
    members = {f"uploads/{number}": upload.content for number, upload in enumerate(record.uploads)}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in {_MANIFEST: msgspec.json.encode(manifest), _SNAPSHOT: record.snapshot, **members}.items():
            is_compressed = name == _SNAPSHOT or content.startswith(b"PK")
            archive.writestr(name, content, zipfile.ZIP_STORED if is_compressed else None)
    return stream.getvalue()


def open_work_file(file: Upload, *, on_progress: Progress | None = None) -> Project:
    """Returns the project in a work file. Raises InputError if the file is damaged, too large or too new."""
    try:
        return restore(unpack(file), on_progress=on_progress)
    except InputError as error:
        raise InputError(f'Cannot open the saved work in "{file.name}". {error}') from error


def unpack(file: Upload) -> Record:
    """Returns the record that `pack` wrote."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            check_unpacked_size("It", sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES)
            manifest = _manifest(archive)
            files = enumerate(manifest.uploads)
            uploads = tuple(Upload(file.name, member_of(archive, f"uploads/{n}"), file.role) for n, file in files)
            snapshot = member_of(archive, _SNAPSHOT) if manifest.version >= 3 else b""
            return Record(uploads, manifest.choices, manifest.log, manifest.ballots, snapshot)
    except InputError:
        raise
    except (*DAMAGE, OverflowError) as error:
        raise InputError("It is damaged, or was not saved by mlabel. Download it again, or use a copy.") from error


def _manifest(archive: zipfile.ZipFile) -> _Manifest:
    """Returns the work file's validated manifest. Raises InputError if it is too large or too new."""
    check_unpacked_size("Its list of decisions", archive.getinfo(_MANIFEST).file_size, MOST_MANIFEST_BYTES)
    text = member_of(archive, _MANIFEST)
    if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
        raise InputError(
            f"It comes from a newer version of mlabel (format {version}; this one reads up to {VERSION}). Upgrade "
            "mlabel to open it."
        )
    manifest = msgspec.json.decode(text, type=_Manifest)
    if len({entry.id for entry in manifest.log if entry.action in ACTIONS}) < len(manifest.log):
        raise ValueError("An entry is repeated, or has an unknown action.")
    return manifest
