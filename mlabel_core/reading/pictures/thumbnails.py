"""From a picture's file to pixels, and to what a page shows. A browser never gets the user's own bytes."""

import base64
import io
import struct
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mlabel_core.data.picture import Picture, Unreadable

if TYPE_CHECKING:
    import PIL.Image

MOST_PIXELS = 50_000_000

# Pillow knows many more, and hands some of them to other programs.
_FORMATS = {"JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "PPM"}
_DAMAGE = (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, struct.error)

# Threads cannot each catch Pillow's warnings of size and damage, for which a picture gets its own note here.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")
# Up to this side, JPEG's blocks would show once the picture is enlarged.
_LOSSLESS_SIDE = 96
# Below this side, each pixel is drawn as a square.
_SMOOTH_SIDE = 32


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
