"""How many independent assessors the judges are worth together, since models often make the same mistakes."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.judging.marking import marked_judges
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.dependence import dependent_pairs, independent_weights


@dataclass(frozen=True)
class EffectiveJudges:
    """`pairs` are the judges found to share mistakes, the closest first."""

    judges: int
    independent: float
    pairs: list[tuple[str, str]]


def effective_judges(data: Dataset) -> EffectiveJudges | None:
    """None with a single judge."""
    names = marked_judges(data)
    if len(names) < 2 or data.assessors is None or data.votes.assessor is None:
        return None
    is_judge = data.assessors.astype("str").isin(names)
    pairs = [
        (str(data.assessors[pair.first]), str(data.assessors[pair.second]))
        for pair in dependent_pairs(data)
        if is_judge[pair.first] and is_judge[pair.second]
    ]
    if not pairs:
        return EffectiveJudges(len(names), len(names), [])
    assessor = data.votes.assessor
    kept = np.bincount(assessor, independent_weights(data)) / np.bincount(assessor, data.votes.weight)
    return EffectiveJudges(len(names), float(kept[is_judge].sum()), pairs)
