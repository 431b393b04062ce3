"""From the description of a world to its votes, items and gold."""

import string
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.teaching.experiments.crowd import Assessor, Tables, numbered, simulate_crowd, varied_crowd
from mlabel_core.teaching.experiments.world import World


def scatter_items(world: World, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Returns each simulated item's true class, and its features as an array of items × features."""
    truth = rng.permutation(np.arange(world.items) % world.classes)
    points = rng.normal(0, 0.08 + 0.5 * world.overlap, (world.items, max(world.features, 2)))
    if world.shape == "blobs" and world.features > 2:
        points += rng.normal(0, (2 * world.features) ** -0.5, (world.classes, world.features))[truth]
    else:
        points[:, :2] += _SKELETONS[world.shape](truth, world.classes, rng.random(world.items))
    return truth, points[:, : world.features].round(3, out=points[:, : world.features])


def _polar(radius: Floats | float, turns: Floats) -> Floats:
    """Returns points at this radius and these angles, given in whole turns."""
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])


def _blobs(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's class centre, with the centres on a circle."""
    # The first class is at the bottom left, as on the probability triangle.
    return _polar(0.5 / np.sin(np.pi / n_classes), 0.75 + (truth - 0.5) / n_classes)


def _stripes(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's place along its class's stripe, before noise."""
    across, length = truth - (n_classes - 1) / 2, (along - 0.5) * n_classes
    return np.column_stack([0.8 * across + 0.6 * length, 0.8 * length - 0.6 * across])


def _moons(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's place along its class's half moon, before noise."""
    x, y = _polar(1.5, along / 2).T
    return np.column_stack([x + 2.0 * truth, (y - 0.4) * (1 - 2 * (truth % 2))])


def _rings(truth: Ints, n_classes: int, along: Floats) -> Floats:
    """Returns each item's place along its class's ring, before noise."""
    return _polar(truth + 0.5, along)


_SKELETONS = {"blobs": _blobs, "stripes": _stripes, "moons": _moons, "rings": _rings}


def random_distractors(truth: Ints, n_classes: int, count: int, rng: np.random.Generator) -> Ints:
    """Returns `count` different wrong classes for each item, in a random order."""
    steps = np.tile(np.arange(1, n_classes, dtype=np.min_scalar_type(n_classes)), (len(truth), 1))
    wrong: Ints = (truth[:, None] + rng.permuted(steps, axis=1, out=steps)[:, :count]) % n_classes
    return wrong


def mistaken_distractor(truth: Ints, predicted: Ints, n_classes: int, rng: np.random.Generator) -> Ints:
    """Returns one distractor for each item: the prediction where it is wrong, else a random wrong class."""
    return np.where((predicted != truth)[:, None], predicted[:, None], random_distractors(truth, n_classes, 1, rng))


def candidate_counts(truth: Ints, distractors: Ints, n_classes: int, *, doubled: Ints | None = None) -> Floats:
    """Returns counts of items × classes: 1 for the true class and each distractor, and 2 for `doubled`."""
    counts = np.zeros((len(truth), n_classes))
    np.put_along_axis(counts, np.column_stack([truth, distractors]), 1, axis=1)
    if doubled is not None:
        counts[np.arange(len(truth)), doubled] = 2
    return counts


def noisy_favourite(truth: Ints, distractors: Ints, rate: float, rng: np.random.Generator) -> Ints:
    """Returns the true class for a share `rate` of the items, and one of the distractors for the rest."""
    return np.where(rng.random(len(truth)) < rate, truth, distractors[:, 0])


EXPERT_SKILL = 0.97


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
    """Returns the votes with one added for each distractor, cast under the name "distractor-1" and so on."""
    item, assessor, label = (votes[column].cat.codes.to_numpy().astype(np.int64) for column in votes)
    voted, first_vote = np.unique(item, return_index=True)
    wrong = random_distractors(truth[voted], world.classes, world.distractors, rng)
    label[first_vote] = noisy_favourite(label[first_vote], wrong, 1 - world.misled, rng)

    codes = {
        "item": np.concatenate([item, np.repeat(voted, world.distractors)]),
        "assessor": np.concatenate([assessor, world.assessors + np.tile(np.arange(world.distractors), len(voted))]),
        "label": np.concatenate([label, wrong.ravel()]),
    }
    names = {column: votes[column].cat.categories for column in codes}
    names["assessor"] = names["assessor"].append(pd.Index(numbered("distractor-", world.distractors)))
    by_item = np.argsort(codes["item"], kind="stable")
    return pd.DataFrame({column: pd.Categorical.from_codes(codes[column][by_item], names[column]) for column in codes})
