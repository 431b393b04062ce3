"""An item's picture, which is read only when it is needed. A browser gets a thumbnail, never the user's own bytes."""

import base64
import io
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import PIL.Image

SUFFIXES = ("jpg", "jpeg", "jfif", "png", "gif", "webp", "bmp", "tif", "tiff", "avif", "heic", "pgm", "ppm", "svg")
MOST_BYTES = 100_000_000
MOST_PIXELS = 50_000_000

# Pillow knows many more, and hands some of them to other programs.
_FORMATS = {"JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "PPM"}
_DAMAGE = (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, struct.error)
# Up to this side, JPEG's blocks would show once the picture is enlarged.
_LOSSLESS_SIDE = 96
# Below this side, each pixel is drawn as a square.
_SMOOTH_SIDE = 32

# Threads cannot each catch Pillow's warnings of size and damage, for which a picture gets its own note here.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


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


def decode(picture: Picture, side: int) -> "PIL.Image.Image":
    """Returns a Pillow image of the picture: upright, in RGB on white, without metadata and at most `side` each way.

    Raises Unreadable for a picture that is damaged, too large or of another format.
    """
    from PIL import Image, ImageOps, UnidentifiedImageError  # Pillow is slow to import, and most data has no pictures.

    too_large = f"has more than the limit of {MOST_PIXELS / 1e6:,.0f} million pixels"
    Image.init()
    try:
        image = Image.open(io.BytesIO(picture.content()), formats=[kind for kind in Image.ID if kind in _FORMATS])
        image.draft(None, (side, side))  # A JPEG can be decoded at an eighth of its size.
        if image.width * image.height > MOST_PIXELS:
            raise Unreadable(too_large)
        ImageOps.exif_transpose(image, in_place=True)
        shown: Image.Image = image
        if image.mode.startswith(("I", "F")):  # Scans have 16 or 32 bits, which Pillow would clip to white.
            grey = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
            shown = Image.fromarray(((grey - grey.min()) / (np.ptp(grey) or 1) * 255).astype(np.uint8))
        shown = shown.convert("RGBA" if image.has_transparency_data else "RGB")
    except Image.DecompressionBombError as error:
        raise Unreadable(too_large) from error
    except UnidentifiedImageError as error:
        raise Unreadable("is damaged, or is not JPEG, PNG, GIF, WebP, BMP or TIFF") from error
    except _DAMAGE as error:
        raise Unreadable("is damaged") from error
    shown.thumbnail((side, side), Image.Resampling.LANCZOS)
    page = Image.new("RGB", shown.size, "white")
    page.paste(shown, mask=shown if shown.mode == "RGBA" else None)
    return page


@dataclass(frozen=True)
class Thumbnail:
    """`source` is a `data:` address. Where there is none, `problem` is a sentence that says why."""

    source: str = ""
    problem: str = ""
    is_blocky: bool = False


def thumbnail(picture: Picture | None, side: int) -> Thumbnail:
    """Returns a Thumbnail with the picture as a `data:` address, or else with the reason why it cannot be shown."""
    if picture is None:
        return Thumbnail(problem="No picture matches this item.")
    try:
        image = decode(picture, side)
    except Unreadable as error:
        return Thumbnail(problem=f"This picture {error}.")
    kind, stream = "png" if max(image.size) <= _LOSSLESS_SIDE else "jpeg", io.BytesIO()
    image.save(stream, kind, quality=85)
    source = f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
    return Thumbnail(source, is_blocky=max(image.size) < _SMOOTH_SIDE)
