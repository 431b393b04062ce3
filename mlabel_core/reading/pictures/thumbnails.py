"""A picture as a page or report shows it. A browser never gets the user's own bytes."""

import base64
import io
from dataclasses import dataclass

from mlabel_core.data.picture import Picture, Unreadable

# Up to this side, JPEG's blocks would show once the picture is enlarged.
_LOSSLESS_SIDE = 96
# Below this side, each pixel is drawn as a square.
_SMOOTH_SIDE = 32


@dataclass(frozen=True)
class Thumbnail:
    """`source` is a `data:` address. Where there is none, `problem` is a sentence that says why."""

    source: str = ""
    problem: str = ""
    is_blocky: bool = False


def thumbnail(picture: Picture | None, side: int) -> Thumbnail:
    if picture is None:
        return Thumbnail(problem="No picture matches this item.")
    from mlabel_core.reading.pictures.decoding import decode  # Pillow is slow to import, and most data has no pictures.

    try:
        image = decode(picture, side)
    except Unreadable as error:
        return Thumbnail(problem=f"This picture {error}.")
    kind, stream = "png" if max(image.size) <= _LOSSLESS_SIDE else "jpeg", io.BytesIO()
    image.save(stream, kind, quality=85)
    source = f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
    return Thumbnail(source, is_blocky=max(image.size) < _SMOOTH_SIDE)
