"""Opinions as the library, the command and the export give them."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.opinion.estimate import estimate_opinions
from mlabel_core.analysis.opinion.result import DIVISIONS, Opinions
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError


def opinions(data: Dataset | Mapping[str, Dataset]) -> pd.DataFrame:
    """Returns how people would divide on each item if many more were asked: soft labels, and not the posterior.

    `data` is what `read` or `read_questions` returns. The table has a row per item: `item`, `votes`, `entropy` in
    bits, then `p_<class>` for each class. With several questions, each has these columns after `<question>_`.
    """
    questions = data if isinstance(data, Mapping) else {"": data}
    if not questions or not all(isinstance(each, Dataset) for each in questions.values()):
        raise InputError(f"Opinions need a Dataset, not a {type(data).__name__}. Pass it through read first.")
    estimates = {name: estimate_opinions(each) for name, each in questions.items()}
    for note in dict.fromkeys(note for estimate in estimates.values() for note in estimate.notes):
        warnings.warn(note.message, stacklevel=2)
    return opinions_table(estimates)


def opinions_table(estimates: Mapping[str, Opinions]) -> pd.DataFrame:
    """Returns one table of all questions' opinions, with a row for each item."""
    if len(estimates) == 1:
        return next(iter(estimates.values())).table()
    tables = [estimate.table().set_index("item").add_prefix(f"{name}_") for name, estimate in estimates.items()]
    return pd.concat(tables, axis=1).reset_index()


def division_counts(estimate: Opinions) -> dict[str, int]:
    """Returns how many items people divide on, agree on, or have voted on too little to say."""
    return dict(zip(DIVISIONS, np.bincount(estimate.division, minlength=len(DIVISIONS)).tolist(), strict=True))


def as_json(estimate: Opinions) -> dict[str, Any]:
    """Returns one question's opinions as the command prints them."""
    classes, divisions = [str(name) for name in estimate.classes], list(DIVISIONS)
    ends = np.stack([estimate.shares, *estimate.interval()], axis=2).tolist()
    rows = zip(estimate.items, estimate.table()["votes"], estimate.entropy, estimate.division, ends, strict=True)
    return {
        "items": len(estimate.items),
        "classes": classes,
        "method": estimate.model.describe(),
        **asdict(estimate.model),
        "division": division_counts(estimate),
        "opinions": {
            str(item): {
                "votes": votes,
                "entropy": entropy,
                "division": divisions[division],
                "shares": {
                    name: {"value": value, "low": low, "high": high}
                    for name, (value, low, high) in zip(classes, shares, strict=True)
                },
            }
            for item, votes, entropy, division, shares in rows
        },
    }
