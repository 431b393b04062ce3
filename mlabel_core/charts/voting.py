"""What the presenter's screen draws while votes and guesses come in. It is drawn in HTML, which never flickers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mlabel_core.charts.theme import class_colours
from mlabel_core.data.dataset import Dataset
from mlabel_core.reading.pictures.thumbnails import Thumbnail, thumbnail
from mlabel_core.support.wording import shortened
from mlabel_core.teaching.bayes.medical import Guess, MedicalTest
from mlabel_core.work.review.evidence import content_of

# In percent. They are finest where the answer and two of the usual mistakes lie.
GUESS_EDGES = (0, 1, 3, 7, 15, 30, 50, 70, 90, 100)
_USUAL_MISTAKES = (Guess.REVERSED, Guess.IGNORED_THE_TEST, Guess.NOT_NORMALISED)


@dataclass(frozen=True)
class Tile:
    """One item, with the name, colour, count and π of each class that has a vote, the commonest first."""

    picture: Thumbnail | None
    text: str
    shares: list[tuple[str, str, float, float]]


def vote_tiles(data: Dataset, rows: Sequence[int], columns: Collection[str]) -> list[Tile]:
    """Returns a tile for each of these items, showing what its voters saw."""
    colours, tiles = class_colours(data.classes, data.origin.later_classes), []
    for row in rows:
        counts, picture = data.counts[row], data.pictures.get(data.items[row])
        voted = sorted(np.flatnonzero(counts).tolist(), key=lambda at: -counts[at])
        shares = [(str(data.classes[at]), colours[at], counts[at], counts[at] / counts.sum()) for at in voted]
        texts = [text for name, text in content_of(data, row).items() if name in columns] if columns else []
        shown = thumbnail(picture, 128) if picture else None
        tiles.append(Tile(shown, shortened(" · ".join(texts) or str(data.items[row]), 90), shares))
    return tiles


def guess_bars(guesses: Sequence[float], test: MedicalTest, positive: bool) -> list[tuple[str, int, list[str]]]:
    """Returns a histogram of guesses in percent: each bar's range, its count, and the usual mistakes that are in it."""
    bars = np.digitize(guesses, GUESS_EDGES[1:-1]).tolist()
    made = {(bar, test.diagnose(guess / 100, positive)) for bar, guess in zip(bars, guesses, strict=True)}
    return [
        (f"{low}–{high}%", bars.count(bar), [slip.value for slip in _USUAL_MISTAKES if (bar, slip) in made])
        for bar, (low, high) in enumerate(pairwise(GUESS_EDGES))
    ]
