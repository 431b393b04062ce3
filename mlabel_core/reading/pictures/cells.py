"""Pictures that a table holds itself: as `data:` addresses, or as a column for each pixel."""

import base64
import io
import math
import re
import zlib
from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd

from mlabel_core.data.picture import Picture
from mlabel_core.support.arrays import Floats

_INLINE = r"data:image/[\w.+-]+(?:;[\w=.-]+)*;base64,"
_PIXEL = re.compile(r"pixel[ _]?\d+(?:_\d+)?", re.IGNORECASE)
_LEAST_SIDE = 8
_SAMPLE = 1000


def pictures_in_cells(content: pd.DataFrame) -> dict[Hashable, Picture]:
    """From the first column of `data:` addresses, which may be the items' ids."""
    for name, cells in (*content.items(), ("item", content.index.to_series())):
        if isinstance(cells.dtype, pd.StringDtype) and cells.iloc[:_SAMPLE].str.startswith("data:image/").any():
            texts = cells[cells.str.match(_INLINE, na=False)]
            return {item: _inline(str(name), text) for item, text in texts.items()}
    return {}


def pictures_from_pixels(features: pd.DataFrame) -> dict[Hashable, Picture]:
    """Grey squares, from columns named as scikit-learn's digits (pixel_0_0) or MNIST (pixel0) name them."""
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
    return Picture(f"{column} {zlib.crc32(address.encode()):08x}", len(address), partial(_decoded, address), (column,))


def _decoded(address: str) -> bytes:
    return base64.b64decode(address.partition(",")[2])


def _drawn(ink: Floats) -> bytes:
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(np.rint(255 * (1 - ink)).astype(np.uint8)).save(stream, "PNG")
    return stream.getvalue()
