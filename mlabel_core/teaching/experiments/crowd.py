"""Simulated assessors: seeded, and vectorised over votes so that ten million take seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names
from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import FileRole
from mlabel_core.support.arrays import Floats, Ints

HABIT_STRENGTH = 0.8


@dataclass(frozen=True)
class Assessor:
    """Votes for the true class with probability `skill`, and otherwise for any other class.

    `habit` is a pair of class positions: this assessor calls most items of the first class the second.
    """

    name: str
    skill: float
    habit: tuple[int, int] | None = None


@dataclass(frozen=True)
class Tables:
    """One upload: `votes` (item, assessor, label), `items` (item, then the features) and `gold` (item, label)."""

    votes: pd.DataFrame
    items: pd.DataFrame
    gold: pd.DataFrame

    def by_role(self) -> dict[FileRole, pd.DataFrame]:
        """Returns the three tables by the role of their files."""
        return {"votes": self.votes, "items": self.items, "gold": self.gold}


def numbered(prefix: str, count: int) -> list[str]:
    """Returns `count` names with this prefix, padded so that they sort in the order of their numbers."""
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def varied_crowd(size: int, skill: float, rng: np.random.Generator, *, spread: float = 0.15) -> list[Assessor]:
    """Returns assessors whose skills are spaced evenly around `skill`, in a random order."""
    reach = min(spread, skill, 1 - skill) if size > 1 else 0
    skills = rng.permutation(np.linspace(skill - reach, skill + reach, size))
    return [Assessor(name, float(each)) for name, each in zip(numbered("sim-", size), skills, strict=True)]


def simulate_crowd(
    truth: Ints,
    features: pd.DataFrame,
    classes: Sequence[str],
    crowd: Sequence[Assessor],
    rng: np.random.Generator,
    *,
    votes_per_item: int | None = None,
    unvoted: float = 0.0,
    item_prefix: str = "item-",
) -> Tables:
    """Returns the tables of a simulated crowd's votes on items whose true classes are positions in `classes`.

    Each item goes to `votes_per_item` different assessors (by default to all), except the share left `unvoted`.
    """
    n_items = len(truth)
    n_voted = max(1, round(n_items * (1 - unvoted)))
    voted = np.arange(n_items) if n_voted == n_items else np.sort(rng.choice(n_items, n_voted, replace=False))
    panels = _deal_panels(n_voted, len(crowd), votes_per_item or len(crowd), rng)
    item, assessor = np.repeat(voted, panels.shape[1]), panels.ravel()
    choice = _cast_votes(truth[item], assessor, crowd, len(classes), rng)

    ids = pd.Index(numbered(item_prefix, n_items))
    votes = {
        "item": _named(item, ids),
        "assessor": _named(assessor, pd.Index([each.name for each in crowd])),
        "label": _named(choice, pd.Index(classes)),
    }
    return Tables(
        votes=pd.DataFrame(votes),
        items=pd.concat([pd.DataFrame({"item": ids}), features.reset_index(drop=True)], axis=1),
        gold=pd.DataFrame({"item": ids, "label": _named(truth, pd.Index(classes))}),
    )


def other_class(true_class: Ints, n_classes: int, rng: np.random.Generator) -> Ints:
    """Returns, for each entry, a random class other than the one given."""
    return (true_class + rng.integers(1, n_classes, len(true_class))) % n_classes


def _deal_panels(n_items: int, n_assessors: int, size: int, rng: np.random.Generator) -> Ints:
    """Returns `size` assessors for each item, dealt like shuffled cards so that none meets an item twice."""
    if size > n_assessors:
        raise InputError(
            f"{size:,} votes an item need at least {size:,} assessors, and there are {n_assessors:,}. "
            "Ask for more assessors or fewer votes an item."
        )
    hands = n_assessors // size
    decks = rng.permuted(np.tile(np.arange(n_assessors, dtype=np.int32), (-(-n_items // hands), 1)), axis=1)
    return np.sort(decks[:, : hands * size].reshape(-1, size)[:n_items], axis=1)


def _cast_votes(
    true_class: Ints, assessor: Ints, crowd: Sequence[Assessor], n_classes: int, rng: np.random.Generator
) -> Ints:
    """Returns the class that each simulated vote names, given the true class and who casts it."""
    skills: Floats = np.array([each.skill for each in crowd])
    is_right = rng.random(len(assessor)) < skills[assessor]
    choice = np.where(is_right, true_class, other_class(true_class, n_classes, rng))
    if any(each.habit for each in crowd):
        mistaken, called = np.array([each.habit or (-1, -1) for each in crowd])[assessor].T
        choice = np.where((true_class == mistaken) & (rng.random(len(assessor)) < HABIT_STRENGTH), called, choice)
    return choice


def _named(positions: Ints, names: Names) -> pd.Categorical:
    """Returns these positions as a categorical of their names."""
    return pd.Categorical.from_codes(positions, names)
