"""The pictures in a zip or a folder. They are listed first, so a name in a table is never used as a path."""

import io
import os
import re
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable, is_picture_name

_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_UTF_8 = 0x800


class Archive:
    """A zip, in memory or on disk. Threads may share it."""

    def __init__(self, source: bytes | Path) -> None:
        self._source = source
        self._zip = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, (self._source,)

    def pictures(self) -> list[Picture]:
        members = ((_name_of(member), member) for member in self._zip.infolist())
        return [
            Picture(name, member.file_size, partial(self._read, member.filename))
            for name, member in members
            if _is_wanted(name)
        ]

    def names(self) -> list[str]:
        return self._zip.namelist()

    def _read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        # Only these methods unpack no more than is asked for, should a member lie about its size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise Unreadable("is locked, or zipped in an unusual way")
        with self._zip.open(member) as stream:
            return stream.read(member.file_size)


def pictures_in_folder(folder: Path) -> list[Picture]:
    """Those of its subfolders too. A link that leads out of the folder is not followed."""
    root, found = folder.resolve(), []
    for parent, _, names in os.walk(root, onerror=_refuse):
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(root).as_posix().encode(errors="replace").decode()
            if _is_wanted(name) and path.is_file() and (not path.is_symlink() or root in path.resolve().parents):
                found.append(Picture(name, path.stat().st_size, path.read_bytes))
    return sorted(found, key=lambda picture: picture.name)


def zipped(pictures: list[Picture]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for picture in pictures:
            archive.writestr(zipfile.ZipInfo(picture.name), picture.read())
    return stream.getvalue()


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot list the pictures in {error.filename}: {error.strerror}. Check the path.")


def _is_wanted(name: str) -> bool:
    return is_picture_name(name) and not _HIDDEN.search(name)


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and old Windows tools part folders with backslashes."""
    name = member.filename.replace("\\", "/")
    if member.flag_bits & _UTF_8 or name.isascii():
        return name
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name
