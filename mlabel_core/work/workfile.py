"""The work file: a zip of the uploads as they came, and one JSON manifest of the choices and decisions."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from typing import Any, get_args

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import FileRole, Upload
from mlabel_core.work.format_1 import migrated
from mlabel_core.work.log import ACTIONS, Entry
from mlabel_core.work.record import Record, check_choices

FORMAT_VERSION = 2
SUFFIX = ".mlabel"
MOST_UNPACKED_BYTES = 2_000_000_000
MOST_MANIFEST_BYTES = 50_000_000

_MANIFEST = "mlabel-work.json"
_FIRST_NAME_AT = 30
HEAD_BYTES = _FIRST_NAME_AT + len(_MANIFEST)

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, OverflowError, RuntimeError)


def is_work_file(name: str, head: bytes) -> bool:
    """Whether a file of this name, which starts with these bytes, is saved work: it may be renamed or damaged."""
    signed = head.startswith(b"PK") and head[_FIRST_NAME_AT:HEAD_BYTES] == _MANIFEST.encode()
    return signed or name.lower().endswith(SUFFIX)


def pack(record: Record) -> bytes:
    manifest = {
        "version": FORMAT_VERSION,
        "uploads": [{"name": upload.name, "role": upload.role} for upload in record.uploads],
        "choices": record.choices,
        "log": [asdict(entry) for entry in record.entries],
    }
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest, ensure_ascii=False))
        for number, upload in enumerate(record.uploads):
            is_zip = upload.content.startswith(b"PK")
            archive.writestr(f"uploads/{number}", upload.content, zipfile.ZIP_STORED if is_zip else None)
    return stream.getvalue()


def unpack(file: Upload) -> Record:
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            _check_size(archive)
            return _record(archive)
    except InputError as error:
        raise InputError(f'Cannot open the saved work in "{file.name}". {error}') from error
    except _DAMAGE as error:
        raise InputError(
            f'"{file.name}" is damaged, or is not work saved by mlabel. Download it again, or use another copy.'
        ) from error


def _check_size(archive: zipfile.ZipFile) -> None:
    for what, size, most in (
        ("It", sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES),
        ("Its list of decisions", archive.getinfo(_MANIFEST).file_size, MOST_MANIFEST_BYTES),
    ):
        if size > most:
            raise InputError(f"{what} unpacks to {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} MB.")


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    # Only these methods unpack no more than is asked for, should a member lie about its size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(name)
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _record(archive: zipfile.ZipFile) -> Record:
    manifest = json.loads(_member(archive, _MANIFEST))
    if manifest["version"] > FORMAT_VERSION:
        raise InputError(
            f"It comes from a newer version of mlabel (format {manifest['version']}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade mlabel to open it."
        )
    json.dumps(manifest, ensure_ascii=False).encode()  # Half a surrogate pair is valid JSON, but not text.
    choices = migrated(manifest["choices"]) if manifest["version"] == 1 else manifest["choices"]
    check_choices(choices)
    entries = tuple(map(_entry, manifest["log"]))
    if manifest["version"] < 1 or not manifest["uploads"] or len({entry.id for entry in entries}) < len(entries):
        raise ValueError(_MANIFEST)
    uploads = (_upload(archive, number, described) for number, described in enumerate(manifest["uploads"]))
    return Record(tuple(uploads), choices, entries)


def _upload(archive: zipfile.ZipFile, number: int, described: dict[str, Any]) -> Upload:
    if not isinstance(described["name"], str) or described["role"] not in get_args(FileRole):
        raise ValueError(described)
    return Upload(described["name"], _member(archive, f"uploads/{number}"), described["role"])


def _entry(described: dict[str, Any]) -> Entry:
    entry = Entry(**described)
    texts = entry.item, entry.value, entry.time, entry.id, entry.question
    if entry.action not in ACTIONS or not isinstance(entry.audit, bool) or {*map(type, texts)} != {str}:
        raise ValueError(described)
    return entry
