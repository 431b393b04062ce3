"""How the classes look in the player: each its own colour and symbol, or one sequence along a scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlabel_core.charts.playback.items import class_names
from mlabel_core.charts.playback.rated import scale_in
from mlabel_core.charts.theme import class_symbols, colours_along, plain
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints


@dataclass(frozen=True)
class Look:
    """`colours` and `symbols` have an entry a class. `order` lists the class positions, those of a `scale` first."""

    data: Dataset
    colours: list[str]
    symbols: list[str]
    order: list[int]
    scale: list[int]

    def names(self, length: int) -> list[str]:
        """Escaped for plotly."""
        return [plain(name) for name in class_names(self.data, length)]

    @property
    def palette(self) -> list[str]:
        return list(dict.fromkeys(self.colours))

    @property
    def bands(self) -> Ints:
        """Each class's place in the palette."""
        palette = self.palette
        return np.array([palette.index(colour) for colour in self.colours])

    def shades(self, palest: list[str]) -> list[list[Any]]:
        """A colour scale with a band for each colour. From 0 to their number, n + 0.99 is colour n in full."""
        palette = self.palette
        stops = [
            [(band + reach) / len(palette), shade]
            for band, pair in enumerate(zip(palest, palette, strict=True))
            for reach, shade in zip((0, 0.99), pair, strict=True)
        ]
        return [*stops, [1, palette[-1]]]


def look_of(result: Result) -> Look:
    data, ordered = result.data, scale_in(result)
    scale: list[int] = ordered.classes.tolist() if ordered else []
    colours, symbols = (
        colours_along(list(data.classes), scale, data.origin.later_classes),
        class_symbols(data.classes, data.origin.later_classes),
    )
    if scale:
        symbols = ["circle" if position in scale else "square" for position in range(len(colours))]
    return Look(data, colours, symbols, data.order_with(scale), scale)
