"""What the presenter's screen draws while votes and guesses come in. It is drawn in HTML, which never flickers."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mlabel_core.charts.theme import class_colours
from mlabel_core.data.dataset import Dataset
from mlabel_core.teaching.bayes.medical import MedicalTest, Reasoning

# In percent. They are finest where the answer and two of the usual mistakes lie.
GUESS_EDGES = (0, 1, 3, 7, 15, 30, 50, 70, 90, 100)
_USUAL_MISTAKES = {
    Reasoning.REVERSED: "reversed the conditional",
    Reasoning.IGNORED_THE_TEST: "ignored the test",
    Reasoning.NOT_NORMALISED: "forgot to divide",
}


def vote_shares(data: Dataset, row: int) -> list[tuple[str, str, float, float]]:
    """Returns a list with a tuple of name, colour, count and share of the votes for each class with a vote on this
    item, the commonest first.
    """
    colours, counts = class_colours(data.classes, data.origin.later_classes), data.counts[row]
    voted = sorted(np.flatnonzero(counts).tolist(), key=lambda at: -counts[at])
    return [(str(data.classes[at]), colours[at], counts[at], counts[at] / counts.sum()) for at in voted]


def guess_bars(guesses: Sequence[float], test: MedicalTest, positive: bool) -> list[tuple[str, int, list[str]]]:
    """Returns a histogram of students' guesses, in percent, at the chance of being ill. It is a list with a triple for
    each bar: its range as text, its count, and the names of the usual mistakes made in it.
    """
    # 0.046 for 4.6% is the right answer, written as a fraction.
    guesses = [100 * each if test.diagnose(each / 100, positive) is Reasoning.FRACTION else each for each in guesses]
    bars = np.digitize(guesses, GUESS_EDGES[1:-1]).tolist()
    made = {(bar, test.diagnose(guess / 100, positive)) for bar, guess in zip(bars, guesses, strict=True)}
    return [
        (f"{low}–{high}%", bars.count(bar), [name for slip, name in _USUAL_MISTAKES.items() if (bar, slip) in made])
        for bar, (low, high) in enumerate(pairwise(GUESS_EDGES))
    ]
