"""Clouds of points whose classes lie about one unit from their neighbours."""

import numpy as np

from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.teaching.experiments.world import World


def scatter_items(world: World, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each item's true class, shape (items,), and its features, shape (items, features)."""
    truth = rng.permutation(np.arange(world.items) % world.classes)
    points = rng.normal(0, 0.08 + 0.5 * world.overlap, (world.items, max(world.features, 2)))
    if world.shape == "blobs" and world.features > 2:
        points += rng.normal(0, (2 * world.features) ** -0.5, (world.classes, world.features))[truth]
    else:
        points[:, :2] += _SKELETONS[world.shape](truth, world.classes, rng.random(world.items))
    return truth, points[:, : world.features].round(3, out=points[:, : world.features])


def _polar(radius: Floats | float, turns: Floats) -> Floats:
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])


def _blobs(truth: Ints, n_classes: int, along: Floats) -> Floats:
    # The first class is at the bottom left, as on the probability triangle.
    return _polar(0.5 / np.sin(np.pi / n_classes), 0.75 + (truth - 0.5) / n_classes)


def _stripes(truth: Ints, n_classes: int, along: Floats) -> Floats:
    across, length = truth - (n_classes - 1) / 2, (along - 0.5) * n_classes
    return np.column_stack([0.8 * across + 0.6 * length, 0.8 * length - 0.6 * across])


def _moons(truth: Ints, n_classes: int, along: Floats) -> Floats:
    x, y = _polar(1.5, along / 2).T
    return np.column_stack([x + 2.0 * truth, (y - 0.4) * (1 - 2 * (truth % 2))])


def _rings(truth: Ints, n_classes: int, along: Floats) -> Floats:
    return _polar(truth + 0.5, along)


_SKELETONS = {"blobs": _blobs, "stripes": _stripes, "moons": _moons, "rings": _rings}
