"""What a Dataset of comparisons holds beside its votes: the options, and the two that each item compares.

An item is a pair of options on one prompt, in whichever order the pair was shown, and the classes are `OUTCOMES`.
Agreement, judges and review therefore work on comparisons as on any other votes. What differs from one vote to the next
is kept in `Votes.side` and `Votes.screen`, so that it follows the votes through every selection.
"""

from dataclasses import dataclass

import pandas as pd

from mlabel_core.support.arrays import Floats, Ints

OUTCOMES = ("first", "second", "tie")
FIRST, SECOND, TIE = range(3)
# The columns of `Dataset.content` that hold the two options' texts, where the files give them.
TEXTS = ("first text", "second text")

# The values of `Votes.side`: where the pair's first option was shown.
ON_LEFT, ON_RIGHT, NO_SIDE = 1, -1, 0


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The options, and the pair that each of the Dataset's items stands for.

    Attributes:
        options: every option's name, compared or not.
        first: shape (items,), the position in `options` of each pair's first option.
        second: shape (items,), the position of its second option.
        prompt: shape (items,), a number from 0 for the prompt that both options answer; None without prompts.
        lengths: shape (items, 2), the characters in each option's text, NaN where unknown; None without texts.
        features: indexed by `options`, with dtypes as in `Dataset.features`; None without features.
        gold: shape (options,), a known true score or NaN. It only scores the ranking; None without gold.
    """

    options: pd.Index
    first: Ints
    second: Ints
    prompt: Ints | None = None
    lengths: Floats | None = None
    features: pd.DataFrame | None = None
    gold: Floats | None = None
