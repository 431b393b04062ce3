"""Sets apart the pictures and arrays among an upload's files and cells."""

import hashlib
import os
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, is_picture_name
from mlabel_core.reading.attachments.pictures import with_pictures
from mlabel_core.reading.formats import holds_tables
from mlabel_core.reading.formats.columnar import read_parquet
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import Upload
from mlabel_core.reading.pictures.files import Archive, pictures_in_folder, zipped
from mlabel_core.reading.result import Reading
from mlabel_core.reading.sources import upload_from

_SAMPLE = 100
_SIGNATURES = {
    "jpg": rb"\xff\xd8\xff", "png": rb"\x89PNG", "gif": rb"GIF8[79]a", "webp": rb"RIFF....WEBP",
    "bmp": rb"BM....\0\0\0\0", "tif": rb"II\*\0|MM\0\*", "avif": rb"....ftypavif",
}  # fmt: skip


@dataclass
class Attachments:
    """`given` names the sources that hold only pictures, of which some must therefore match an item."""

    pictures: list[Picture] = field(default_factory=list)
    given: list[str] = field(default_factory=list)
    arrays: list[Upload] = field(default_factory=list)
    _digests: dict[str, str] = field(default_factory=dict)

    def take_pictures(self, source: Any) -> None:
        """Takes a source of pictures. A folder or a zip on disk is read where it lies, so it may be of any size."""
        if folder := _folder(source):
            self._add(str(source), pictures_in_folder(folder))
        elif isinstance(source, str | os.PathLike) and zipfile.is_zipfile(path := Path(source).expanduser()):
            self._add(path.name, _opened(path, path.name).pictures())
        else:
            self.take(source if isinstance(source, Upload) else upload_from(source, "pictures"))

    def take(self, upload: Upload) -> bool:
        """Takes whatever in the file is not a table, and returns whether that was all of it."""
        name, content = upload.name, upload.content
        if content.startswith(b"\x93NUMPY"):
            self.arrays.append(upload)
        elif is_picture_name(name) and _kind_of(content):
            self._add(name, [Picture(name, len(content), partial(bytes, content))])
        elif upload.role == "pictures":
            self._add(name, _opened(content, name).pictures())
        else:
            return content.startswith(b"PK\x03\x04") and self._take_from_zip(upload)
        return True

    def take_from(self, sheet: Sheet) -> Sheet:
        """Returns the sheet with a file's name in place of each picture's bytes, as Parquet holds them."""
        frame, named = sheet.frame, {}
        for column, kind in zip(frame.columns, frame.dtypes, strict=True):
            if kind == "object" and any(_kind_of(_bytes_in(cell)) for cell in frame[column].iloc[:_SAMPLE]):
                named[column] = pd.Series(map(self._take_cell, frame[column]), frame.index, "str")
        return replace(sheet, frame=frame.assign(**named)) if named else sheet

    def joined(self, reading: Reading) -> Reading:
        """Returns the reading with each item's picture."""
        return with_pictures(reading, self.pictures, self.given)

    def _add(self, name: str, pictures: list[Picture]) -> None:
        """Adds the pictures of a source that should hold only pictures, and refuses one that has none."""
        if not pictures:
            raise InputError(f"{name} holds no pictures. mlabel finds them by their suffix, such as .jpg or .png.")
        self.pictures += pictures
        self.given.append(name)

    def _take_from_zip(self, upload: Upload) -> bool:
        """Takes the pictures in a zip, and returns whether the zip has no table besides."""
        try:
            archive = _opened(upload.content, upload.name)
        except InputError:
            return False  # The reader of tables explains it.
        names = archive.names()
        if {"[Content_Types].xml", "mimetype"}.intersection(names):  # A workbook's logo is no item's.
            return False
        pictures = archive.pictures()
        if pictures and not holds_tables(names):
            self._add(upload.name, pictures)
            return True
        self.pictures += pictures
        return False

    def _take_cell(self, cell: Any) -> str | None:
        """Takes the picture in a cell's bytes, and returns the file name that stands for it."""
        path = cell.get("path") if isinstance(cell, dict) else None
        if not (content := _bytes_in(cell)):
            return path if isinstance(path, str) else None
        # The same picture must get the same name in each of its votes, though paths may be missing or repeat.
        digest = hashlib.sha256(content).hexdigest()[:16]
        if isinstance(path, str) and is_picture_name(path):
            name = path if self._digests.setdefault(path, digest) == digest else f"{digest}/{path}"
        else:
            name = f"{digest}.{_kind_of(content) or 'jpg'}"
        self.pictures.append(Picture(name, len(content), partial(bytes, content)))
        return name


def pictures_in(uploads: Sequence[Upload]) -> list[Picture]:
    """Returns every picture that these files hold, named as a reading names it."""
    found = Attachments()
    for upload in uploads:
        if upload.role != "embeddings" and not found.take(upload) and upload.content.startswith(b"PAR1"):
            found.take_from(read_parquet(Origin(upload.name), upload.content))
    return found.pictures


def pictures_upload(source: Any) -> Upload:
    """Returns a source of pictures as an upload. A folder becomes a zip, so that it can join saved work."""
    if folder := _folder(source):
        return Upload(f"{folder.resolve().name}.zip", zipped(pictures_in_folder(folder)), "pictures")
    return upload_from(source, "pictures")


def _folder(source: Any) -> Path | None:
    """Returns the source's path if the source is a folder on disk, and otherwise None."""
    is_folder = isinstance(source, str | os.PathLike) and os.path.isdir(Path(source).expanduser())  # noqa: PTH112
    return Path(source).expanduser() if is_folder else None


def _opened(source: bytes | Path, name: str) -> Archive:
    """Returns the zip in these bytes or at this path, and refuses a damaged one by name."""
    try:
        return Archive(source)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} is not a zip, or is damaged or cut short. Zip the pictures again.") from error


def _bytes_in(cell: Any) -> bytes:
    """Returns the bytes in a cell, bare or under the key "bytes", and empty bytes for any other cell."""
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    return content if isinstance(content, bytes) else b""


def _kind_of(content: bytes) -> str | None:
    """Returns the suffix of the picture format that the bytes start like, or None."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content[:16], re.DOTALL)), None)
