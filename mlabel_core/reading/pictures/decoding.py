"""From a picture's file to pixels."""

import io
import struct
import warnings

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from mlabel_core.data.picture import Picture, Unreadable

MOST_PIXELS = 50_000_000

# Pillow knows many more, and hands some of them to other programs.
_FORMATS = {"JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "PPM"}
_DAMAGE = (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, struct.error)

# Threads cannot each catch Pillow's warnings of size and damage, for which a picture gets its own note here.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


def decode(picture: Picture, side: int) -> Image.Image:
    """Upright, in RGB on white, with no metadata, and shrunk to fit a square of this side. Raises Unreadable."""
    too_large = f"has more than the limit of {MOST_PIXELS / 1e6:,.0f} million pixels"
    Image.init()
    try:
        image = Image.open(io.BytesIO(picture.content()), formats=[kind for kind in Image.ID if kind in _FORMATS])
        image.draft(None, (side, side))  # A JPEG can be decoded at an eighth of its size.
        if image.width * image.height > MOST_PIXELS:
            raise Unreadable(too_large)
        ImageOps.exif_transpose(image, in_place=True)
        shown = _in_8_bits(image).convert("RGBA" if image.has_transparency_data else "RGB")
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


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Scans and micrographs have 16 or 32 bits, which Pillow would clip to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    grey = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    return Image.fromarray(((grey - grey.min()) / (np.ptp(grey) or 1) * 255).astype(np.uint8))
