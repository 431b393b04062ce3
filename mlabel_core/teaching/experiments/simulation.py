"""Simulated items and assessors: seeded, and vectorised over votes so that ten million take seconds."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.reading.options import FileRole
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.teaching.experiments.world import World

EXPERT_SKILL = 0.97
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
        """Returns a dictionary of the three DataFrames, keyed by their files' roles: "votes", "items" and "gold"."""
        return {"votes": self.votes, "items": self.items, "gold": self.gold}


def simulate(world: World) -> Tables:
    """Returns a `Tables`, which holds DataFrames of votes, items and gold for the simulated labelling job that `world`
    describes.
    """
    # Separate streams, so that changing the crowd leaves the items where they are.
    for_items, for_crowd, for_distractors = np.random.default_rng(world.seed).spawn(3)
    truth, points = _scatter_items(world, for_items)
    features = pd.DataFrame(points, columns=numbered("x", world.features), copy=False)

    crowd = varied_crowd(world.assessors, world.skill, for_crowd, spread=0.1)
    if world.expert:
        crowd[0] = Assessor("sim-expert", EXPERT_SKILL)
    letters = string.ascii_uppercase
    classes = list(letters[: world.classes]) if world.classes <= len(letters) else numbered("class-", world.classes)
    panel = world.votes_per_item
    tables = simulate_crowd(truth, features, classes, crowd, for_crowd, votes_per_item=panel, unvoted=world.unvoted)
    if not world.distractors:
        return tables
    return replace(tables, votes=_with_distractors(tables.votes, truth, world, for_distractors))


def numbered(prefix: str, count: int) -> list[str]:
    """Returns a list of `count` names with this prefix, padded so that they sort in the order of their numbers."""
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def varied_crowd(size: int, skill: float, rng: np.random.Generator, *, spread: float = 0.15) -> list[Assessor]:
    """Returns a list of simulated `Assessor`s, in a random order, whose chances of voting for the true class are spaced
    evenly around `skill`.
    """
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
    """Returns a `Tables`, which holds DataFrames of votes, items and gold for a simulated crowd. `truth` holds
    positions in `classes`.

    Each item goes to `votes_per_item` different assessors (by default to all), except the share left `unvoted`.
    """
    ids = pd.Index(numbered(item_prefix, len(truth)))
    labels = pd.Index(classes)
    n_voted = max(1, round(len(ids) * (1 - unvoted)))
    voted = np.arange(n_voted) if n_voted == len(ids) else np.sort(rng.choice(len(ids), n_voted, replace=False))
    panels = _deal_panels(n_voted, len(crowd), votes_per_item or len(crowd), rng)
    item = np.repeat(voted, panels.shape[1])
    voter = panels.ravel()
    choice = _cast_votes(truth[item], voter, crowd, len(classes), rng)

    named = pd.Categorical.from_codes
    names = pd.Index([assessor.name for assessor in crowd])
    votes = pd.DataFrame({"item": named(item, ids), "assessor": named(voter, names), "label": named(choice, labels)})
    items = pd.concat([pd.DataFrame({"item": ids}), features.reset_index(drop=True)], axis=1)
    return Tables(votes, items, gold=pd.DataFrame({"item": ids, "label": named(truth, labels)}))


def _deal_panels(n_items: int, n_assessors: int, size: int, rng: np.random.Generator) -> Ints:
    """Returns an array with a row of `size` different assessors' positions for each item, dealt like shuffled cards."""
    hands = n_assessors // size
    decks = rng.permuted(np.tile(np.arange(n_assessors, dtype=np.int32), (-(-n_items // hands), 1)), axis=1)
    return np.sort(decks[:, : hands * size].reshape(-1, size)[:n_items], axis=1)


def _cast_votes(truth: Ints, voter: Ints, crowd: Sequence[Assessor], n_classes: int, rng: np.random.Generator) -> Ints:
    """Returns an array with the position of the class that each simulated vote names, given its item's true class and
    who casts it.
    """
    is_right = rng.random(len(truth)) < np.array([assessor.skill for assessor in crowd])[voter]
    choice = np.where(is_right, truth, (truth + rng.integers(1, n_classes, len(truth))) % n_classes)
    if any(assessor.habit for assessor in crowd):
        mistaken, called = np.array([assessor.habit or (-1, -1) for assessor in crowd])[voter].T
        choice = np.where((truth == mistaken) & (rng.random(len(truth)) < HABIT_STRENGTH), called, choice)
    return choice


def random_distractors(truth: Ints, n_classes: int, count: int, rng: np.random.Generator) -> Ints:
    """Returns an array with a row of `count` different wrong classes for each item, in a random order."""
    steps = np.tile(np.arange(1, n_classes, dtype=np.min_scalar_type(n_classes)), (len(truth), 1))
    return np.asarray((truth[:, None] + rng.permuted(steps, axis=1, out=steps)[:, :count]) % n_classes)


def _with_distractors(votes: pd.DataFrame, truth: Ints, world: World, rng: np.random.Generator) -> pd.DataFrame:
    """Returns the table of votes with one added for each of an item's distractors (random wrong classes), cast as
    "distractor-1" and so on.

    On the share `world.misled` of the items, the first assessor's vote goes to the first distractor.
    """
    # Each array has a row for each voted item, to which the distractors add columns.
    panel = world.votes_per_item or world.assessors
    item, assessor, label = (np.array(votes[column].cat.codes, np.int32).reshape(-1, panel) for column in votes)
    wrong = random_distractors(truth[item[:, 0]], world.classes, world.distractors, rng)
    label[:, 0] = np.where(rng.random(len(label)) < 1 - world.misled, label[:, 0], wrong[:, 0])
    row, number = np.indices(wrong.shape)
    codes = np.c_[item, item[row, 0]], np.c_[assessor, world.assessors + number], np.c_[label, wrong]
    votes["assessor"] = votes["assessor"].cat.add_categories(numbered("distractor-", world.distractors))
    columns = zip(votes.dtypes.items(), codes, strict=True)
    return pd.DataFrame({name: pd.Categorical.from_codes(each.ravel(), dtype=dtype) for (name, dtype), each in columns})


def _scatter_items(world: World, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Returns a pair: each simulated item's true class, and its features as an array of items × features."""
    truth = rng.permutation(np.arange(world.items) % world.classes)
    points = rng.normal(0, 0.08 + 0.5 * world.overlap, (world.items, max(world.features, 2)))
    if world.shape == "blobs" and world.features > 2:
        points += rng.normal(0, (2 * world.features) ** -0.5, (world.classes, world.features))[truth]
    else:
        points[:, :2] += _skeleton(world, truth, rng.random(world.items))
    return truth, points[:, : world.features].round(3, out=points[:, : world.features])


def _skeleton(world: World, truth: Ints, along: Floats) -> Floats:
    """Returns an array of each item's point (x, y) before noise: its class's centre, or a place `along` a stripe, moon
    or ring.
    """
    if world.shape == "stripes":
        across, length = truth - (world.classes - 1) / 2, (along - 0.5) * world.classes
        return np.column_stack([0.8 * across + 0.6 * length, 0.8 * length - 0.6 * across])
    if world.shape == "moons":
        x, y = _polar(1.5, along / 2).T
        return np.column_stack([x + 2.0 * truth, (y - 0.4) * (1 - 2 * (truth % 2))])
    if world.shape == "rings":
        return _polar(truth + 0.5, along)
    # The blobs lie on a circle, with the first class at the bottom left, as on the probability triangle.
    return _polar(0.5 / np.sin(np.pi / world.classes), 0.75 + (truth - 0.5) / world.classes)


def _polar(radius: Floats | float, turns: Floats) -> Floats:
    """Returns an array of points (x, y) at this radius and these angles, given in whole turns."""
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])
