"""The items' own columns that would tell an assessor what others, or a model, have answered."""

import re

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.names import class_key

_ANSWER_NAME = re.compile(r"majority|consensus|predict|confidence|probabilit|(^|[\W_])(pred|probs?|gold)([\W_]|$)")
# A column is an answer if this share of its filled cells name a class, and it follows the votes with this kappa.
LEAST_CLASS_SHARE, LEAST_KAPPA = 0.8, 0.2
_SAMPLE = 5_000


def revealing_columns(data: Dataset) -> list[str]:
    """Returns the columns of `data.content` that are named as an answer, or that hold classes and follow the votes."""
    voted = np.flatnonzero(data.votes_per_item)
    voted = voted[:: max(len(voted) // _SAMPLE, 1)]
    shares = data.counts[voted] / data.counts[voted].sum(axis=1, keepdims=True)
    positions = {class_key(name): position for position, name in enumerate(data.classes)}

    def follows_votes(cells: "pd.Series[str]") -> bool:
        codes, values = pd.factorize(cells.astype("str").where(cells != ""))
        said = np.array([*(positions.get(class_key(value), -1) for value in values), -1])[codes]
        rows = np.flatnonzero(said >= 0)
        if len(rows) <= LEAST_CLASS_SHARE * np.count_nonzero(codes >= 0):
            return False
        chance = shares[rows].mean(axis=0)[said[rows]].mean()
        return bool(shares[rows, said[rows]].mean() - chance > LEAST_KAPPA * (1 - chance))

    return [
        str(name)
        for name, cells in data.content.iloc[voted].items()
        if _ANSWER_NAME.search(str(name).casefold()) or (cells.dtype.kind != "f" and follows_votes(cells))
    ]
