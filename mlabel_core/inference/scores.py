"""Posteriors over a scale, as scores in the scale's own units."""

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.scales import Scale, numbers_in, scale_for
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Floats


def scale_of(data: Dataset, settings: Settings) -> Scale | None:
    """Returns the scale that the settings ask for, or None at the nominal level. Steps in words count from 1."""
    if settings.level == "nominal":
        return None
    used = data.counts.any(axis=0) | np.isin(np.arange(len(data.classes)), () if data.trusted is None else data.trusted)
    scale = scale_for(data.classes, np.flatnonzero(used), settings.level, settings.order)
    spelled = numbers_in(list(data.classes[scale.classes]))
    return Scale(scale.level, scale.classes, scale.values + (spelled is None or (spelled != scale.values).any()))


def from_posterior(data: Dataset, scale: Scale, posterior: Floats) -> tuple[pd.DataFrame, None]:
    """Returns scores for a method that knows no scale: the posterior's mean, and its middle 95%."""
    shares = posterior[:, scale.classes] + 1e-300
    shares /= shares.sum(axis=1, keepdims=True)
    mean, below = shares @ scale.values, shares.cumsum(axis=1)
    low, high = (scale.values[(below >= share).argmax(axis=1)] for share in (0.025, 0.975))
    return score_table(data, scale, posterior, np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])), None


def score_table(data: Dataset, scale: Scale, posterior: Floats, columns: Floats) -> pd.DataFrame:
    """Returns the scores and intervals. A trusted item scores its class, and a label off the scale nothing."""
    label_value = pd.Series(scale.values, scale.classes).reindex(posterior.argmax(axis=1)).to_numpy()
    columns = np.where(data.pinned | np.isnan(label_value), label_value, columns)
    return pd.DataFrame(dict(zip(("score", "score_low", "score_high"), columns, strict=True)), index=data.items)
