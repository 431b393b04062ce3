"""What the reviewer is shown of one item."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result

MOST_CLASSES = 6
_WORTH_SHOWING = 0.005
_LEAST_EMBEDDING = 32


@dataclass(frozen=True)
class Support:
    """One class's posterior and votes. `voters` is empty where the data does not say who voted."""

    position: int
    probability: float
    votes: float
    voters: tuple[str, ...]


def content_of(data: Dataset, item: int) -> dict[str, str]:
    """Returns the item's cells by column, without empty cells or its picture's. An embedding counts as one cell."""
    cells, drawn = data.content.iloc[item : item + 1].to_numpy(object)[0], set(data.picture_columns)
    texts = {
        str(name): text
        for name, cell in zip(data.content.columns, cells, strict=True)
        if str(name) not in drawn and pd.isna(cell) is not True and (text := str(cell).strip())
    }
    stems = {name: found[1] for name in texts if (found := re.fullmatch(r"(\D+?)_?\d+", name))}
    sizes = {stem: size for stem, size in Counter(stems.values()).items() if size >= _LEAST_EMBEDDING}
    kept = {name: text for name, text in texts.items() if stems.get(name) not in sizes}
    return kept | {stem: f"{size:,} columns" for stem, size in sizes.items()}


def voters_for(data: Dataset, item: int) -> defaultdict[int, list[str]]:
    """Returns who voted for each class on this item, keyed by the class's position."""
    votes, voters = data.votes, defaultdict(list)
    if data.assessors is not None and votes.assessor is not None:
        for vote in np.flatnonzero(votes.item == item):
            choice, name = int(votes.choice[vote]), str(data.assessors[votes.assessor[vote]])
            members = [choice] if choice < len(data.classes) else votes.class_sets[choice - len(data.classes)]
            for position in members:
                voters[position].append(name if len(members) == 1 else f"{name} (one of {len(members)})")
    return voters


def support_for(result: Result, item: int) -> list[Support]:
    """Returns the posterior and the votes of each class that has a vote or is likely, with the item's label first."""
    data, voters = result.data, voters_for(result.data, item)
    probabilities, counts = result.probabilities[item], data.counts[item]
    order = np.lexsort((-probabilities, np.arange(len(counts)) != result.label_positions[item]))
    return [
        Support(int(position), float(probabilities[position]), float(counts[position]), tuple(voters[position]))
        for rank, position in enumerate(order)
        if counts[position] > 0 or rank == 0 or (rank < MOST_CLASSES and probabilities[position] >= _WORTH_SHOWING)
    ]
