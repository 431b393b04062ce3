"""Where pictures are found: in a zip, in a folder, or in a table's own cells.

Files are listed first, so a name in a table is never used as a path.
"""

import base64
import io
import math
import os
import re
import zipfile
import zlib
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import Picture, Unreadable, is_picture_name
from mlabel_core.support.arrays import Floats

_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_UTF_8 = 0x800
_INLINE = r"data:image/[\w.+-]+(?:;[\w=.-]+)*;base64,"
_PIXEL = re.compile(r"pixel[ _]?\d+(?:_\d+)?", re.IGNORECASE)
_LEAST_SIDE = 8
_SAMPLE = 1000


class Archive:
    """A zip, in memory or on disk. Threads may share it."""

    def __init__(self, source: bytes | Path) -> None:
        self._source = source
        self._zip = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, (self._source,)

    def pictures(self) -> list[Picture]:
        """Returns the zip's pictures, none of which is read yet."""
        members = ((_name_of(member), member) for member in self._zip.infolist())
        return [
            Picture(name, member.file_size, partial(self._read, member.filename))
            for name, member in members
            if _is_wanted(name)
        ]

    def names(self) -> list[str]:
        """Returns the paths of all the zip's members."""
        return self._zip.namelist()

    def _read(self, name: str) -> bytes:
        """Returns a member's bytes. Raises Unreadable for a locked or unusually compressed one."""
        member = self._zip.getinfo(name)
        # Only these methods unpack no more than is asked for, should a member lie about its size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise Unreadable("is locked, or zipped in an unusual way")
        with self._zip.open(member) as stream:
            return stream.read(member.file_size)


def pictures_in_folder(folder: Path) -> list[Picture]:
    """Returns the pictures in a folder and its subfolders. A link that leads out of it is not followed."""
    root, found = folder.resolve(), []
    for parent, _, names in os.walk(root, onerror=_refuse):
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(root).as_posix().encode(errors="replace").decode()
            if _is_wanted(name) and path.is_file() and (not path.is_symlink() or root in path.resolve().parents):
                found.append(Picture(name, path.stat().st_size, path.read_bytes))
    return sorted(found, key=lambda picture: picture.name)


def zipped(pictures: list[Picture]) -> bytes:
    """Returns a zip of the pictures."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for picture in pictures:
            archive.writestr(zipfile.ZipInfo(picture.name), picture.read())
    return stream.getvalue()


def _refuse(error: OSError) -> None:
    """Raises an InputError for a folder that cannot be listed."""
    raise InputError(f"Cannot list the pictures in {error.filename}: {error.strerror}. Check the path.")


def _is_wanted(name: str) -> bool:
    """Returns whether a path is a picture's, and not that of a hidden file."""
    return is_picture_name(name) and not _HIDDEN.search(name)


def _name_of(member: zipfile.ZipInfo) -> str:
    """Returns a member's path. macOS writes UTF-8 without saying so, and old Windows tools write backslashes."""
    name = member.filename.replace("\\", "/")
    if member.flag_bits & _UTF_8 or name.isascii():
        return name
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def pictures_in_cells(content: pd.DataFrame) -> dict[Hashable, Picture]:
    """Returns each item's picture from the first column of `data:` addresses, which may be the items' ids."""
    for name, cells in (*content.items(), ("item", content.index.to_series())):
        if isinstance(cells.dtype, pd.StringDtype) and cells.iloc[:_SAMPLE].str.startswith("data:image/").any():
            texts = cells[cells.str.match(_INLINE, na=False)]
            return {item: _inline(str(name), text) for item, text in texts.items()}
    return {}


def pictures_from_pixels(features: pd.DataFrame) -> dict[Hashable, Picture]:
    """Returns grey squares drawn from columns named as in scikit-learn's digits (pixel_0_0) or MNIST (pixel0)."""
    columns = tuple(name for name, kind in features.dtypes.items() if kind.kind == "f" and _PIXEL.fullmatch(str(name)))
    side = math.isqrt(len(columns))
    if side < _LEAST_SIDE or side * side != len(columns):
        return {}
    names = tuple(map(str, columns))
    ink = np.nan_to_num(features[list(columns)].to_numpy(np.float32)).reshape(-1, side, side)
    ink = (ink - ink.min()) / (np.ptp(ink) or 1)
    return {
        item: Picture(str(item), len(names), partial(_drawn, pixels), names)
        for item, pixels in zip(features.index, ink, strict=True)
    }


def _inline(column: str, address: str) -> Picture:
    """Returns the picture in a cell's `data:` address, named after its column and a checksum."""
    return Picture(f"{column} {zlib.crc32(address.encode()):08x}", len(address), partial(_decoded, address), (column,))


def _decoded(address: str) -> bytes:
    """Returns the bytes in a base64 `data:` address."""
    return base64.b64decode(address.partition(",")[2])


def _drawn(ink: Floats) -> bytes:
    """Returns a PNG of a square of ink, in which 0 is white and 1 is black."""
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(np.rint(255 * (1 - ink)).astype(np.uint8)).save(stream, "PNG")
    return stream.getvalue()
