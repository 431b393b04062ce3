"""Simulated assessors: seeded, and vectorised over votes so that ten million take seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.reading.options import FileRole
from mlabel_core.support.arrays import Ints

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
        """Returns a dictionary of the three tables, keyed by the role of their files."""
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
    ids, labels = pd.Index(numbered(item_prefix, len(truth))), pd.Index(classes)
    n_voted = max(1, round(len(ids) * (1 - unvoted)))
    voted = np.arange(n_voted) if n_voted == len(ids) else np.sort(rng.choice(len(ids), n_voted, replace=False))
    panels = _deal_panels(n_voted, len(crowd), votes_per_item or len(crowd), rng)
    item, voter = np.repeat(voted, panels.shape[1]), panels.ravel()
    choice = _cast_votes(truth[item], voter, crowd, len(classes), rng)

    named, names = pd.Categorical.from_codes, pd.Index([assessor.name for assessor in crowd])
    votes = pd.DataFrame({"item": named(item, ids), "assessor": named(voter, names), "label": named(choice, labels)})
    items = pd.concat([pd.DataFrame({"item": ids}), features.reset_index(drop=True)], axis=1)
    return Tables(votes, items, gold=pd.DataFrame({"item": ids, "label": named(truth, labels)}))


def _deal_panels(n_items: int, n_assessors: int, size: int, rng: np.random.Generator) -> Ints:
    """Returns an array with a row of `size` different assessors' positions for each item, dealt like shuffled cards."""
    hands = n_assessors // size
    decks = rng.permuted(np.tile(np.arange(n_assessors, dtype=np.int32), (-(-n_items // hands), 1)), axis=1)
    return np.sort(decks[:, : hands * size].reshape(-1, size)[:n_items], axis=1)


def _cast_votes(truth: Ints, voter: Ints, crowd: Sequence[Assessor], n_classes: int, rng: np.random.Generator) -> Ints:
    """Returns the position of the class that each simulated vote names, given its true class and who casts it."""
    is_right = rng.random(len(truth)) < np.array([assessor.skill for assessor in crowd])[voter]
    choice = np.where(is_right, truth, (truth + rng.integers(1, n_classes, len(truth))) % n_classes)
    if any(assessor.habit for assessor in crowd):
        mistaken, called = np.array([assessor.habit or (-1, -1) for assessor in crowd])[voter].T
        choice = np.where((truth == mistaken) & (rng.random(len(truth)) < HABIT_STRENGTH), called, choice)
    return choice
