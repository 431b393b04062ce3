"""How far apart two classes are, at each of Krippendorff's levels of measurement."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Names
from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import check_level
from mlabel_core.data.names import class_key
from mlabel_core.data.tally import NOMINAL, Distance, Squared, Tally
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import listed

# A number, then perhaps a gloss ("1 - poor", "5 (best)") or a unit ("3 stars"). "1,000" could be one or a thousand.
_NUMBER = re.compile(
    r"(?P<number>[-+]?(?:[0-9]+(?:\.[0-9]+|,(?![0-9]{3}\b)[0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?)"
    r"(?:\s*[-–:=(.)_]\s*[^\W\d].*|\s*(?P<unit>[^\W\d]+?|%)s?)?"
)
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_QUADRATURE_STEP = 0.3
# A scale with more distinct numbers than 0 to 100 has is taken as continuous.
MOST_STEPS = 101


@dataclass(frozen=True, eq=False)
class Scale:
    """The positions of the classes that count, lowest first, and the number that each stands for.

    `unvoted` holds the numbers of the steps that an order lists and nobody chose.
    """

    level: str
    classes: Ints
    values: Floats
    unvoted: tuple[float, ...] = ()

    @property
    def steps(self) -> Floats:
        """Returns a rising array of the number that each step of the scale stands for, whether voted for or not."""
        return np.sort(np.append(self.values, self.unvoted))

    def cut(self, tally: Tally) -> Tally:
        """Returns a `Tally` of votes by item and class, with just a column for each of the scale's classes, lowest
        first.
        """
        return tally if self.level == "nominal" else Tally(tally.counts[:, self.classes])

    def distance(self, tally: Tally) -> Distance:
        """Returns the `Distance`, an object that sums how far apart votes are, that alpha uses at this level.

        The tally, already cut to the scale, gives ordinal classes their ranks.
        """
        if self.level == "nominal":
            return NOMINAL
        has_length = tally.size.any() and np.ptp(self.values) > 0  # On a scale of one point, nothing is apart.
        return Squared([*self._axes(tally.class_totals / tally.size.sum())] if has_length else [])

    def _axes(self, shares: Floats) -> Iterator[Floats]:
        """Yields coordinates of the classes whose squared differences add up to the level's squared distance.

        Distances in this form need no class × class table, so thousands of distinct values cost no more than five.
        """
        if self.level == "ordinal":
            yield np.cumsum(shares) - shares / 2
        elif self.level == "interval":
            yield self.values / np.abs(self.values).max()
        else:
            # ((a − b) / (a + b))² = 2 ∫ (at·exp(−at) − bt·exp(−bt))² d(log t), and the trapezoid rule is exact to
            # about twelve digits on so smooth a curve. That leaves 0 only half its distance, hence one axis more.
            positive = self.values > 0
            logs = np.log(self.values, out=np.full(len(positive), -np.inf), where=positive)
            yield np.sqrt(0.5) * ~positive
            for shift in np.arange(-logs.max() - 16, -logs[positive].min() + 4, _QUADRATURE_STEP):
                yield np.sqrt(2 * _QUADRATURE_STEP) * np.exp(logs + shift - np.exp(np.minimum(logs + shift, 50)))


def scale_for(classes: Names, voted: Ints, level: str, order: Sequence[object] | None = None) -> Scale:
    """Returns a `Scale`, which holds the voted classes from lowest to highest and the number that each stands for. They
    are placed by `order`, which may leave some out, or else by their numbers.
    """
    check_level(level, order)
    if level == "nominal":
        return Scale(level, np.arange(len(classes)), np.arange(len(classes), dtype=float))
    # The folded names in the order, which is a list or a text with commas.
    steps = [] if order is None else [*map(class_key, order.split(",") if isinstance(order, str) else order)]
    if order is not None:
        ranks = _ranks(classes, voted, steps)
        voted = voted[ranks >= 0]
        ranks = ranks[ranks >= 0]
    names = list(classes[voted])
    values = numbers_in(names)
    step_values = numbers_in(steps)
    if level == "ratio" and (values is None or (values < 0).any()):
        unfit = [name for name in names if not _parsed([name])[0][0] >= 0] or names
        raise InputError(f'The ratio level needs numbers of 0 or more, not {listed(unfit)}. Try "ordinal".')
    if order is not None and (values is None or (level == "ordinal" and (np.diff(values[ranks.argsort()]) <= 0).any())):
        values = ranks
        step_values = np.arange(len(steps), dtype=float)
    if values is None:
        words = [name for name in names if numbers_in([name]) is None] or names
        raise InputError(
            f"The {level} level needs to know the order of the classes, and {listed(words)} cannot be read as "
            "numbers. List the classes from lowest to highest, as in --order low,medium,high."
        )
    rising = np.argsort(values, kind="stable")
    unvoted = () if step_values is None else tuple(np.setdiff1d(step_values, values))
    return Scale(level, voted[rising], values[rising], unvoted)


def is_spelled(classes: Names, scale: Scale) -> bool:
    """Returns whether the scale's values are the numbers that its classes spell, and not just their ranks."""
    spelled = numbers_in(list(classes[scale.classes]))
    return spelled is not None and bool((spelled == scale.values).all())


def voted_classes(data: Dataset) -> Ints:
    """Returns the positions of the classes that have a vote, alone or in a set, without building `data.counts`."""
    return np.flatnonzero(np.bincount(data.votes.choice, data.votes.weight, data.membership.shape[0]) @ data.membership)


class Rounded(NamedTuple):
    """Continuous ratings in steps. `order` lists the steps, and `remainders` is each item's mean rounding error."""

    data: Dataset
    order: tuple[object, ...]
    remainders: Floats


def rounded_to_steps(data: Dataset, level: str, order: Sequence[object] | None) -> Rounded | None:
    """Returns a `Rounded`, which holds the Dataset with its ratings rounded to at most MOST_STEPS values, or None if
    the ratings need no rounding.
    """
    if level == "nominal" or len(voted := voted_classes(data)) <= MOST_STEPS:
        return None
    scale = scale_for(data.classes, voted, level, order)
    if not is_spelled(data.classes, scale) or len(np.unique(scale.values)) <= MOST_STEPS:
        return None
    exact = _parsed(list(data.classes))[0]
    exact[np.setdiff1d(voted, scale.classes)] = np.nan

    finest = int(np.log10(np.ptp(np.quantile(np.unique(scale.values), [0.25, 0.75])))) - 3
    widths = (digit * 10.0**power for power in count(finest) for digit in (1, 2, 5))
    width = next(each for each in widths if len(np.unique(np.round(scale.values / each))) <= MOST_STEPS)
    steps, step = np.unique(np.round(exact / width) * width + 0.0, return_inverse=True)
    texts = np.array([f"{each:.12g}" for each in steps], object)[step]
    names = np.where(np.isnan(exact), data.classes.astype(str), texts) if np.isnan(exact).any() else texts.astype(float)
    position, classes = pd.factorize(names, sort=True)

    remainder, votes = np.nan_to_num(exact - steps[step]), data.single_votes
    totals = np.bincount(votes.item, votes.weight * remainder[votes.choice], len(data.items))
    remainders: Floats = totals / np.maximum(data.votes_per_item, 1)
    if data.trusted is not None:
        remainders = np.where(data.pinned, remainder[data.trusted], remainders)
    return Rounded(relabelled(data, pd.Index(classes), position), tuple(pd.unique(names[scale.classes])), remainders)


def relabelled(data: Dataset, classes: Names, position: Ints) -> Dataset:
    """Returns the Dataset with new classes. `position` is each old class's place among them, or UNKNOWN."""
    moved, sets = np.append(position, UNKNOWN), data.votes.class_sets
    choice = np.append(position, len(classes) + np.arange(len(sets)))[data.votes.choice]
    sets = tuple(tuple(np.unique(position[list(members)]).tolist()) for members in sets)
    hidden = set(range(len(classes))) - set(np.delete(position, list(data.gold_only)).tolist())
    return replace(
        data,
        classes=classes,
        votes=replace(data.votes, choice=choice, class_sets=sets),
        gold=moved[data.gold],
        gold_only=tuple(sorted(hidden)),
        trusted=None if data.trusted is None else moved[data.trusted],
    )


def numeric_order(classes: Names) -> list[str]:
    """Returns the names of the classes that are numbers, rising; an empty list unless they are at least half of all."""
    values, units = _parsed(list(classes))
    rising = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    return [str(name) for name in classes[rising]] if 2 * len(rising) >= len(classes) and len(units) < 2 else []


def numbers_in(names: Sequence[object]) -> Floats | None:
    """Returns an array of the numbers that these labels spell; None unless all spell one, in the same unit."""
    values, units = _parsed(names)
    return values if len(units) < 2 and not np.isnan(values).any() else None


def _parsed(names: Sequence[object]) -> tuple[Floats, set[str]]:
    """Returns a pair: an array of the number that each label spells, or NaN, and the set of units that they name."""
    values, units = np.full(len(names), np.nan), set()
    for place, name in enumerate(names):
        if isinstance(name, float) or _PLAIN.fullmatch(str(name)):
            values[place] = name
        elif found := _NUMBER.fullmatch(class_key(name).replace("−", "-")):
            values[place] = float(found["number"].replace(",", "."))
            units.add(found["unit"])
    return np.where(np.isfinite(values), values, np.nan), units - {None}


def _ranks(classes: Names, voted: Ints, steps: list[str]) -> Floats:
    """Returns an array of each voted class's position in `steps`, the user's order of the classes, or -1 if it is not
    there. The order may hold steps that nobody chose.
    """
    place = {step: rank for rank, step in enumerate(steps)}
    names = classes[voted]
    if twice := sorted({step for rank, step in enumerate(steps) if place[step] != rank}):
        raise InputError(f"The order names {listed(twice)} more than once. List each class once, lowest first.")
    ranks = np.array([place.get(class_key(name), -1) for name in names], dtype=float)
    if unplaced := list(names[ranks < 0]):
        known = set(map(class_key, classes))
        if unknown := [step for step in steps if step not in known]:
            raise InputError(
                f"The order names {listed(unknown)}, which no vote does, and leaves out {listed(unplaced)}. "
                "Check its spelling."
            )
        if len(steps) < 2:
            raise InputError(f"The order needs at least two classes. Add some of {listed(unplaced)}, lowest first.")
    return ranks
