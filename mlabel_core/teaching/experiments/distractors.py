"""The paper's ways of hiding an item's true class among wrong ones."""

import numpy as np

from mlabel_core.support.arrays import Floats, Ints


def random_distractors(truth: Ints, n_classes: int, count: int, rng: np.random.Generator) -> Ints:
    """Shape (items, count): different wrong classes for each item, in a random order."""
    steps = np.tile(np.arange(1, n_classes, dtype=np.min_scalar_type(n_classes)), (len(truth), 1))
    wrong: Ints = (truth[:, None] + rng.permuted(steps, axis=1, out=steps)[:, :count]) % n_classes
    return wrong


def mistaken_distractor(truth: Ints, predicted: Ints, n_classes: int, rng: np.random.Generator) -> Ints:
    """Shape (items, 1): a classifier's prediction where it is wrong, and a random wrong class where it is right."""
    return np.where((predicted != truth)[:, None], predicted[:, None], random_distractors(truth, n_classes, 1, rng))


def candidate_counts(truth: Ints, distractors: Ints, n_classes: int, *, doubled: Ints | None = None) -> Floats:
    """Shape (items, classes): 1 for the true class and for each distractor, but 2 for each item's `doubled` class."""
    counts = np.zeros((len(truth), n_classes))
    np.put_along_axis(counts, np.column_stack([truth, distractors]), 1, axis=1)
    if doubled is not None:
        counts[np.arange(len(truth)), doubled] = 2
    return counts


def noisy_favourite(truth: Ints, distractors: Ints, rate: float, rng: np.random.Generator) -> Ints:
    """The true class for a share `rate` of the items, and one of the distractors for the rest."""
    return np.where(rng.random(len(truth)) < rate, truth, distractors[:, 0])
