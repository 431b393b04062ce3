"""Simulated assessors who put a personal threshold on what they see in an item."""

import numpy as np

from tests.analysis.disagreement.tables import from_table, with_gaps


def crowd(
    rng, *, sizes=(12, 12), shift=0.0, stricter=0.0, strictness=0.5, noise=0.7, items=150, gaps=0.6, steps=2, **fields
):
    """The second camp sees each item moved by `shift` times the items' own spread, and all of them by `stricter`."""
    camp = np.repeat([0, 1], sizes)
    seen = rng.normal(size=(items, 1)) + camp * (shift * rng.normal(size=(items, 1)) + stricter)
    seen = seen + rng.normal(0, strictness, len(camp)) + noise * rng.normal(size=seen.shape)
    table = with_gaps(rng, np.digitize(seen, np.arange(1, steps) - steps / 2), gaps)
    return from_table(table, [str(step) for step in range(steps)], **fields), camp
