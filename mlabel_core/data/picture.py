"""A picture that is known by name, and is read only when it is needed."""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass

SUFFIXES = ("jpg", "jpeg", "jfif", "png", "gif", "webp", "bmp", "tif", "tiff", "avif", "heic", "pgm", "ppm", "svg")
MOST_BYTES = 100_000_000


class Unreadable(Exception):
    """A picture that cannot be shown. The message completes "This picture …"."""


@dataclass(frozen=True, eq=False, slots=True)
class Picture:
    """One item's picture.

    Attributes:
        name: its path in the zip or folder.
        size: of its file, in bytes.
        read: gives its file, unchecked.
        cells: the columns of the item's content that spell it out, and so need not be shown beside it.
    """

    name: str
    size: int
    read: Callable[[], bytes]
    cells: tuple[str, ...] = ()

    def content(self) -> bytes:
        """Returns the bytes of the picture's file. Raises Unreadable if it is too large, damaged or gone."""
        if self.size > MOST_BYTES:
            raise Unreadable(f"is larger than the limit of {MOST_BYTES / 1e6:,.0f} MB")
        try:
            return self.read()
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise Unreadable("is damaged, or its file is gone") from error

    @property
    def key(self) -> str:
        """Returns the text under which the picture's embedding is saved: its size and name, since names may recur."""
        return f"{self.size} {self.name}"


def is_picture_name(name: str) -> bool:
    """Returns whether a file's name ends in the suffix of a picture."""
    _, dot, suffix = name.rpartition(".")
    return bool(dot) and suffix.lower() in SUFFIXES
