"""From the description of a world to its votes, items and gold."""

import string
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.teaching.experiments.crowd import Assessor, Tables, numbered, simulate_crowd, varied_crowd
from mlabel_core.teaching.experiments.world import World

EXPERT_SKILL = 0.97


def scatter_items(world: World, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Returns a pair: each simulated item's true class, and its features as an array of items × features."""
    truth = rng.permutation(np.arange(world.items) % world.classes)
    points = rng.normal(0, 0.08 + 0.5 * world.overlap, (world.items, max(world.features, 2)))
    if world.shape == "blobs" and world.features > 2:
        points += rng.normal(0, (2 * world.features) ** -0.5, (world.classes, world.features))[truth]
    else:
        points[:, :2] += _SKELETONS[world.shape](truth, world.classes, rng.random(world.items))
    return truth, points[:, : world.features].round(3, out=points[:, : world.features])


def _polar(radius: Floats | float, turns: Floats) -> Floats:
    """Returns an array of points (x, y) at this radius and these angles, given in whole turns."""
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])


def _blobs(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns the point (x, y) at the centre of each item's class, with the centres on a circle."""
    # The first class is at the bottom left, as on the probability triangle.
    return _polar(0.5 / np.sin(np.pi / n_classes), 0.75 + (truth - 0.5) / n_classes)


def _stripes(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's point (x, y) along its class's stripe, before noise."""
    across, length = truth - (n_classes - 1) / 2, (along - 0.5) * n_classes
    return np.column_stack([0.8 * across + 0.6 * length, 0.8 * length - 0.6 * across])


def _moons(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's point (x, y) along its class's half moon, before noise."""
    x, y = _polar(1.5, along / 2).T
    return np.column_stack([x + 2.0 * truth, (y - 0.4) * (1 - 2 * (truth % 2))])


def _rings(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's point (x, y) along its class's ring, before noise."""
    return _polar(truth + 0.5, along)


_SKELETONS = {"blobs": _blobs, "stripes": _stripes, "moons": _moons, "rings": _rings}


def random_distractors(truth: Ints, n_classes: int, count: int, rng: np.random.Generator) -> Ints:
    """Returns an array with a row of `count` different wrong classes for each item, in a random order."""
    steps = np.tile(np.arange(1, n_classes, dtype=np.min_scalar_type(n_classes)), (len(truth), 1))
    return np.asarray((truth[:, None] + rng.permuted(steps, axis=1, out=steps)[:, :count]) % n_classes)


def simulate(world: World) -> Tables:
    """Returns the tables of votes, items and gold for a simulated world."""
    # Separate streams, so that changing the crowd leaves the items where they are.
    for_items, for_crowd, for_distractors = np.random.default_rng(world.seed).spawn(3)
    truth, points = scatter_items(world, for_items)
    features = pd.DataFrame(points, columns=numbered("x", world.features), copy=False)

    crowd = varied_crowd(world.assessors, world.skill, for_crowd, spread=0.1)
    if world.expert:
        crowd[0] = Assessor("sim-expert", EXPERT_SKILL)
    letters = string.ascii_uppercase
    classes = list(letters[: world.classes]) if world.classes <= len(letters) else numbered("class-", world.classes)
    tables = simulate_crowd(
        truth, features, classes, crowd, for_crowd, votes_per_item=world.votes_per_item, unvoted=world.unvoted
    )
    if not world.distractors:
        return tables
    return replace(tables, votes=_with_distractors(tables.votes, truth, world, for_distractors))


def _with_distractors(votes: pd.DataFrame, truth: Ints, world: World, rng: np.random.Generator) -> pd.DataFrame:
    """Returns the table of votes with one added for each distractor, cast as "distractor-1" and so on.

    On a misled item, the first assessor's vote goes to the first distractor.
    """
    # Each array has a row for each voted item, to which the distractors add columns.
    panel = world.votes_per_item or world.assessors
    item, assessor, label = (
        votes[column].cat.codes.to_numpy(np.int32, copy=True).reshape(-1, panel) for column in votes
    )
    wrong = random_distractors(truth[item[:, 0]], world.classes, world.distractors, rng)
    label[:, 0] = np.where(rng.random(len(label)) < 1 - world.misled, label[:, 0], wrong[:, 0])
    row, number = np.indices(wrong.shape)
    codes = np.c_[item, item[row, 0]], np.c_[assessor, world.assessors + number], np.c_[label, wrong]
    votes["assessor"] = votes["assessor"].cat.add_categories(numbered("distractor-", world.distractors))
    columns = zip(votes.dtypes.items(), codes, strict=True)
    return pd.DataFrame({name: pd.Categorical.from_codes(each.ravel(), dtype=dtype) for (name, dtype), each in columns})
