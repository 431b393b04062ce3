"""Small tables of marks, and simulated assessors who mark things of known extent."""

import io

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.reading.marks import marks_dataset
from mlabel_core.reading.options import ReadOptions
from tests.reading.exports.made import mapped


def dataset(votes: pd.DataFrame | str, **others: pd.DataFrame | str) -> Dataset:
    """Returns the Dataset of tables given as DataFrames or CSV text. `others` are the gold and the items."""
    tables = []
    for role, table in {"votes": votes, **others}.items():
        frame = pd.read_csv(io.StringIO(table)) if isinstance(table, str) else table
        tables.append(mapped(frame, role, "marks", {}))
    return marks_dataset(tables, ReadOptions())


def simulate(
    kind: str, recalls: list[float], *, items: int = 150, things: int = 4, false: float = 0.3, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the votes and the gold. Each assessor has a recall, and about `false` stray marks an item."""
    rng, votes, gold = np.random.default_rng(seed), [], []

    def row(cell, error, label):
        if kind == "box":
            extent = np.array([cell % 40 * 50, cell // 40 * 50, 30, 30]) + rng.normal(0, 10 * error, 4)
            return dict(zip(("x", "y", "width", "height"), extent, strict=True), label=label)
        if kind == "time":
            return {
                "start": cell * 5.5 + rng.normal(0, error),
                "end": cell * 5.5 + 3 + rng.normal(0, error),
                "label": label,
            }
        return {"start": cell * 20, "end": cell * 20 + 8 + (rng.random() < error) * rng.integers(1, 6), "label": label}

    for item in range(items):
        cells, labels = rng.permutation(4 * things), rng.choice(list("abc"), things)
        gold += [{"item": item, **row(cell, 0, label)} for cell, label in zip(cells, labels, strict=False)]
        for who, recall in enumerate(recalls):
            said = np.where(rng.random(things) < 0.1, rng.choice(list("abc"), things), labels)
            made = [row(cell, 0.2, label) for cell, label in zip(cells, said, strict=False) if rng.random() < recall]
            made += [row(cell, 0.2, rng.choice(list("abc"))) for cell in rng.choice(cells[things:], rng.poisson(false))]
            votes += [{"item": item, "assessor": f"sim-{who}", **mark} for mark in made or [{}]]
    return pd.DataFrame(votes), pd.DataFrame(gold)
