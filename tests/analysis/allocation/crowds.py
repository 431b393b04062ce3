"""Simulated crowds, to which votes can be added."""

import numpy as np
import pandas as pd

COLUMNS = ["item", "assessor", "label"]


class Crowd:
    """Assessors `a0`, `a1`… of these accuracies, on items `i0`, `i1`… of two classes."""

    def __init__(self, items, accuracies, seed=0):
        self.rng, self.accuracies = np.random.default_rng(seed), np.array(accuracies)
        self.truth = self.rng.integers(2, size=items)
        self.is_right = self.rng.random((items, len(accuracies))) < self.accuracies
        self.turns = self.rng.random(self.is_right.shape).argsort(axis=1)

    def votes(self, held):
        """The first so many votes of each item."""
        held = np.broadcast_to(held, len(self.truth))
        item, turn = np.nonzero(np.arange(len(self.accuracies)) < held[:, None])
        who = self.turns[item, turn]
        said = np.where(self.truth[item] == self.is_right[item, who], "yes", "no")
        return pd.DataFrame({"item": [f"i{at}" for at in item], "assessor": [f"a{at}" for at in who], "label": said})

    @property
    def ids(self):
        return [f"i{at}" for at in range(len(self.truth))]

    def accuracy(self, result):
        return np.mean((result.labels.reindex(self.ids) == "yes") == self.truth)


def with_item(votes, item, labels):
    rows = [(item, f"a{at}", label) for at, label in enumerate(labels)]
    return pd.concat([votes, pd.DataFrame(rows, columns=COLUMNS)], ignore_index=True)
