"""The simulated data on which speed is measured: by default a million votes, on 200,000 items with 32 features."""

import numpy as np
import pandas as pd

from mlabel_core.reading.options import Upload
from mlabel_core.teaching.experiments.simulation import Tables, numbered, simulate_crowd, varied_crowd
from mlabel_core.work.export import table_bytes

ITEMS, ASSESSORS, CLASSES, FEATURES, VOTES_PER_ITEM = 200_000, 500, 5, 32, 5
VOCABULARY = 5_000


def simulated(items: int = ITEMS, assessors: int = ASSESSORS, classes: int = CLASSES, words: int = 0) -> Tables:
    """Ids and labels are plain text columns, as `read_csv` would give them. `words` replaces the numbers by a text."""
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=items)
    if words:
        drawn = rng.zipf(1.3, (items, words)) + truth[:, None] * rng.integers(2, size=(items, words))
        texts = np.array(numbered("w", VOCABULARY))[drawn % VOCABULARY]
        features = pd.DataFrame({"text": [" ".join(row) for row in texts]})
    else:
        values = rng.normal(scale=0.3, size=(classes, FEATURES))[truth] + rng.normal(size=(items, FEATURES))
        features = pd.DataFrame(values, columns=numbered("x", FEATURES))
    crowd = varied_crowd(assessors, 0.7, rng)
    tables = simulate_crowd(truth, features, numbered("c", classes), crowd, rng, votes_per_item=VOTES_PER_ITEM)
    return Tables(tables.votes.astype(str), tables.items, tables.gold.astype(str))


def as_files(tables: Tables, format: str) -> list[Upload]:
    """The votes and the items, with no more digits in a CSV than people save."""
    items = tables.items.round(3) if format == "csv" else tables.items
    return [
        Upload(f"votes.{format}", table_bytes(tables.votes, format)),
        Upload(f"items.{format}", table_bytes(items, format), "items"),
    ]
