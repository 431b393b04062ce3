"""Where pictures are found: in a zip, in a folder, or in a table's own cells.

Files are listed first, so a name in a table is never used as a path.
"""

import base64
import hashlib
import io
import math
import os
import re
import zipfile
import zlib
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable, is_picture_name
from mlabel_core.reading.cells import Cells, is_text
from mlabel_core.support.arrays import Floats

_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_LOCKED, _UTF_8 = 0x1, 0x800
_INLINE = r"data:image/[\w.+-]+(?:;[\w=.-]+)*;base64,"
_PIXEL = re.compile(r"pixel[ _]?\d+(?:_\d+)?", re.IGNORECASE)
_LEAST_SIDE = 8
_SIGNATURES = {
    "jpg": rb"\xff\xd8\xff", "png": rb"\x89PNG", "gif": rb"GIF8[79]a", "webp": rb"RIFF....WEBP",
    "bmp": rb"BM....\0\0\0\0", "tif": rb"II\*\0|MM\0\*", "avif": rb"....ftypavif",
}  # fmt: skip


class Archive(zipfile.ZipFile):
    """A zip of pictures, in memory or on disk. Threads may share it, and it can be pickled."""

    def __init__(self, source: bytes | Path, name: str) -> None:
        self._arguments = source, name
        try:
            super().__init__(io.BytesIO(source) if isinstance(source, bytes) else source)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise InputError(f"{name} is not a zip, or is damaged or cut short. Zip the pictures again.") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, self._arguments

    def pictures(self) -> list[Picture]:
        """Returns the pictures in the zip, without reading any yet."""
        files = [Picture(_path_in_zip(each), each.file_size, partial(self._bytes_of, each)) for each in self.infolist()]
        return [file for file in files if _is_wanted(file.name)]

    def _bytes_of(self, member: zipfile.ZipInfo) -> bytes:
        """Returns a member's bytes. Raises Unreadable for a locked or unusually compressed member."""
        # Only these methods unpack no more than is asked for, should a member lie about its size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & _LOCKED:
            raise Unreadable("is locked, or zipped in an unusual way")
        with self.open(member) as stream:
            return stream.read(member.file_size)


def pictures_in_folder(folder: Path) -> list[Picture]:
    """Returns the pictures in a folder and its subfolders, sorted by path. A link that leads out is not followed."""

    def refuse(error: OSError) -> None:
        """Raises an InputError for a folder that cannot be listed."""
        raise InputError(f"Cannot list the pictures in {error.filename}: {error.strerror}. Check the path.")

    root, found = folder.resolve(), []
    for parent, _, names in os.walk(root, onerror=refuse):
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(root).as_posix().encode(errors="replace").decode()
            if _is_wanted(name) and path.is_file() and (not path.is_symlink() or root in path.resolve().parents):
                found.append(Picture(name, path.stat().st_size, path.read_bytes))
    return sorted(found, key=lambda picture: picture.name)


def zipped(folder: Path) -> bytes:
    """Returns the bytes of a zip that holds the folder's pictures."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for picture in pictures_in_folder(folder):
            archive.writestr(zipfile.ZipInfo(picture.name), picture.read())
    return stream.getvalue()


def _is_wanted(name: str) -> bool:
    """Returns whether a path is that of a picture, and of no hidden file."""
    return is_picture_name(name) and not _HIDDEN.search(name)


def _path_in_zip(member: zipfile.ZipInfo) -> str:
    """Returns a zip member's path. macOS writes UTF-8 without saying so, and old Windows tools write backslashes."""
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):
        return name if member.flag_bits & _UTF_8 else name.encode("cp437").decode()
    return name


def suffix_of(content: bytes) -> str | None:
    """Returns the suffix of the picture format that a file's first bytes show, such as "png", or None."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content[:16], re.DOTALL)), None)


def pictures_in_bytes(frame: pd.DataFrame, digests: dict[str, str]) -> tuple[dict[str, Cells], list[Picture]]:
    """Returns each column of pictures' bytes, as Parquet holds them, turned into file names, and the pictures so named.

    `digests` collects the digest of the first picture that had each path.
    """
    named, pictures = {}, []

    def name_of(cell: Any) -> str | None:
        """Keeps the picture in a cell, and returns the file name that stands for the picture."""
        path = cell.get("path") if isinstance(cell, dict) else None
        if not (content := _bytes_in(cell)):
            return path if isinstance(path, str) else None
        # The same picture must get the same name in each of its votes, though paths may be missing or repeat.
        digest = hashlib.sha256(content).hexdigest()[:16]
        name = f"{digest}.{suffix_of(content) or 'jpg'}"
        if isinstance(path, str) and is_picture_name(path):
            name = path if digests.setdefault(path, digest) == digest else f"{digest}/{path}"
        pictures.append(Picture(name, len(content), partial(bytes, content)))
        return name

    for column, kind in zip(frame.columns, frame.dtypes, strict=True):
        if kind == "object" and any(suffix_of(_bytes_in(cell)) for cell in frame[column].iloc[:100]):
            named[column] = pd.Series(map(name_of, frame[column]), frame.index, "str")
    return named, pictures


def _bytes_in(cell: Any) -> bytes:
    """Returns the bytes in a cell, bare or under the key "bytes", and empty bytes for any other cell."""
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    return content if isinstance(content, bytes) else b""


def pictures_in_cells(content: pd.DataFrame) -> dict[Hashable, Picture]:
    """Returns each item's picture, by item id, from the first column of `data:` addresses, which may be the ids."""
    for name, cells in (*content.items(), ("item", content.index.to_series())):
        if is_text(cells) and cells.iloc[:1000].str.startswith("data:image/").any():
            return {item: _inline(str(name), text) for item, text in cells[cells.str.match(_INLINE, na=False)].items()}
    return {}


def _inline(column: str, address: str) -> Picture:
    """Returns the picture in a cell's `data:` address, named after its column and a checksum."""
    return Picture(f"{column} {zlib.crc32(address.encode()):08x}", len(address), partial(_decoded, address), (column,))


def _decoded(address: str) -> bytes:
    """Returns the bytes in a base64 `data:` address."""
    return base64.b64decode(address.partition(",")[2])


def pictures_from_pixels(features: pd.DataFrame) -> dict[Hashable, Picture]:
    """Returns each item's picture, by item id, drawn from features named like pixel_0_0 (digits) or pixel0 (MNIST)."""
    columns = [str(name) for name, kind in features.dtypes.items() if kind.kind == "f" and _PIXEL.fullmatch(str(name))]
    side, names = math.isqrt(len(columns)), tuple(columns)
    if side < _LEAST_SIDE or side * side != len(columns):
        return {}
    ink = np.nan_to_num(features[columns].to_numpy(np.float32)).reshape(-1, side, side)
    squares = zip(features.index, (ink - ink.min()) / (np.ptp(ink) or 1), strict=True)
    return {item: Picture(str(item), len(names), partial(_drawn, square), names) for item, square in squares}


def _drawn(ink: Floats) -> bytes:
    """Returns the bytes of a PNG that shows a square of ink, in which 0 is white and 1 is black."""
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(np.rint(255 * (1 - ink)).astype(np.uint8)).save(stream, "PNG")
    return stream.getvalue()
