"""A folder of real crowd sets, each a folder with votes.csv, gold.csv and perhaps items.csv."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import mlabel_core as ml
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.scoring import accuracy
from mlabel_core.support.arrays import Floats

USUAL_FOLDER = Path(__file__).parents[2] / "shared" / "data" / "crowd"
# The votes that every item keeps, and the share of items that keep one more.
DESIGNS = {"one": (1, 0.0), "one+2%": (1, 0.02), "one+15%": (1, 0.15), "two": (2, 0.0)}


def read_sets(folder: Path) -> dict[str, Dataset]:
    found = sorted(path.parent for path in folder.glob("*/votes.csv"))
    if not found:
        raise SystemExit(f"Skipped: there is no */votes.csv in {folder}. Name a folder of crowd sets.")
    return {
        each.name: ml.read(
            each / "votes.csv",
            items=each / "items.csv" if (each / "items.csv").exists() else None,
            gold=each / "gold.csv",
            accept="all",
        )
        for each in found
    }


def thinned(data: Dataset, design: str, seed: int) -> Dataset:
    """The data with a random few of each item's votes."""
    random, (each, share) = np.random.default_rng(seed), DESIGNS[design]
    turn = pd.Series(random.random(len(data.votes))).groupby(data.votes.item).rank().to_numpy()
    votes = data.votes.where(turn <= (each + (random.random(len(data.items)) < share))[data.votes.item])
    if data.assessors is None or votes.assessor is None:
        return replace(data, votes=votes)
    left, assessor = np.unique(votes.assessor, return_inverse=True)
    return replace(data, votes=replace(votes, assessor=assessor), assessors=data.assessors[left])


def scores(probabilities: Floats, data: Dataset) -> dict[str, float]:
    """Accuracy in percent with ties split evenly, log loss clipped at 1e-6, and mean confidence less accuracy."""
    known, score = np.flatnonzero(data.gold != UNKNOWN), accuracy(probabilities, data)
    loss = -np.log(probabilities[known, data.gold[known]].clip(1e-6)).mean()
    right, confidence = 100 * score.value if score else np.nan, 100 * probabilities[known].max(axis=1).mean()
    return {"accuracy": right, "log loss": float(loss), "too sure": float(confidence - right)}
