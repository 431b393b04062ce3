"""Whether classes look like the steps of a scale, so that the user can be offered an ordered level."""

import re

import numpy as np

from mlabel_core.data.dataset import Names
from mlabel_core.data.scales import numbers_in, numeric_order
from mlabel_core.data.tally import NOMINAL, Absolute, Tally
from mlabel_core.support.arrays import Ints

# Each runs from low to high about its middle step. Words that share a step are joined by "/".
_SCALES = (
    "disagree neutral agree",
    "dissatisfied/unsatisfied neutral satisfied",
    "negative neutral positive",
    "unlikely neutral likely",
    "unimportant neutral important",
    "worse same better",
    "easy medium hard/difficult",
    "low medium/mid/moderate high",
    "weak medium/moderate strong",
    "terrible/awful poor/bad fair/ok/okay/average/neutral good excellent/great",
    "never rarely/seldom sometimes/occasionally often/frequently always",
    "none mild moderate severe extreme",
)
_DEGREES = {"slightly": -0.4, "somewhat": -0.3, "": 0, "very": 0.3, "strongly": 0.3, "highly": 0.3, "extremely": 0.4}
_OFF_THE_SCALE = re.compile(r"unsure|unclear|not sure|n/?a|not applicable|(don.?t|do not) know|can.?t tell|other|skip")
_LEAST_DISAGREEMENTS = 20
_NEAR = 0.85


def likely_scale(classes: Names, tally: Tally) -> Ints | None:
    """Returns class positions from lowest to highest, or None unless names and votes suggest three steps or more.

    Numbers may be mere codes, as digits are. On a scale, two votes that differ are nearer than chance would have them.
    """
    voted = np.flatnonzero(tally.class_totals)
    names = [str(name) for name in classes[voted]]
    order = numeric_order(classes[voted]) or _worded_order(names)
    if len(order) < 3:
        return None
    position = dict(zip(names, voted, strict=True))
    steps = np.array([position[name] for name in order])
    paired = Tally(tally.counts[:, steps]).paired
    misses = NOMINAL.within(paired)
    if numbers_in(order) is None or np.count_nonzero(misses) < _LEAST_DISAGREEMENTS:
        return steps
    apart, shares = Absolute(np.arange(len(steps), dtype=float)), paired.class_totals / paired.size.sum()
    by_chance = shares @ apart.to(shares) / (1 - shares @ shares)
    # A miss is a step at the least, so only the distance beyond that says anything.
    return steps if apart.within(paired).sum() / misses.sum() - 1 <= _NEAR * (by_chance - 1) else None


def _worded_order(names: list[str]) -> list[str]:
    """Returns the names from lowest to highest if they are steps of a familiar worded scale, or else no names."""
    words = {name: " ".join(re.split(r"[\s_-]+", name.strip().casefold())) for name in names}
    words = {name: text for name, text in words.items() if not _OFF_THE_SCALE.fullmatch(text)}
    for scale in _SCALES:
        steps = scale.split()
        rank = {word: place - len(steps) // 2 for place, step in enumerate(steps) for word in step.split("/")}
        scores = {name: score for name, text in words.items() if (score := _score(text, rank)) is not None}
        if len(set(scores.values())) == len(words):
            return sorted(scores, key=scores.__getitem__)
    return []


def _score(text: str, rank: dict[str, int]) -> float | None:
    """Returns a phrase's place on a worded scale, as for "strongly agree", or None if it has no place there."""
    if text.startswith("neither"):
        return 0
    degree, _, word = text.rpartition(" ")
    if word not in rank or degree not in _DEGREES:
        return None
    return rank[word] + float(np.sign(rank[word])) * _DEGREES[degree]
