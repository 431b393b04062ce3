"""Prediction-powered inference with a tuned weight: PPI++ (Angelopoulos, Duchi and Zrnic 2023).

The estimate is the human labels' mean, plus λ times the judge's mean on the unlabelled items less its mean on the
labelled ones. λ follows the slope of the labels on the judge's answers, so a useless judge changes nothing. For a
class's share, that comes to weighing the labels by how often the judge names the class:

    share = q · (the people's share where it does) + (1 − q) · (their share where it does not)

The normal interval is too short for a rare class. This one is Wilson's, for the number of labels that would be as
precise alone, with half a pseudo-count each way in the variances. On large samples the two are the same.
"""

from dataclasses import asdict, astuple, dataclass

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Estimate, bounded_mean, number
from mlabel_core.inference.scoring import wilson_bounds
from mlabel_core.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Correction:
    """One quantity three ways. `to_halve` is how many more labelled items would halve the corrected interval."""

    raw: float
    alone: Estimate
    corrected: Estimate
    to_halve: int

    def with_known(self, weight: float, known: float, raw: float) -> "Correction":
        """Returns a new Correction that also covers some items with known labels. Those items are `weight` of all, and
        add `known` to each estimate.
        """
        parts = (self.alone, self.corrected)
        alone, corrected = (Estimate(*(float(known + (1 - weight) * end) for end in astuple(each))) for each in parts)
        return Correction(float(raw), alone, corrected, self.to_halve)

    def cells(self, *, percent: bool) -> dict[str, str]:
        """Returns a dictionary from heading to text, for the corrected estimate, the people's and the judge's."""
        corrected, alone = (each.spelled(percent=percent) for each in (self.corrected, self.alone))
        return {"Corrected": corrected, "People alone": alone, "Judge alone": number(self.raw, percent=percent)}

    def to_json(self) -> dict[str, object]:
        """Returns a dictionary of the corrected estimate, with the judge's `raw` one, the `people`'s and `to_halve`."""
        return {**asdict(self.corrected), "raw": self.raw, "people": asdict(self.alone), "to_halve": self.to_halve}


def correct_shares(labels: sparse.coo_array, said: Ints, said_on_all: Ints) -> list[Correction]:
    """Returns a Correction for each class: its share by the judge alone, by the people alone and corrected.

    `labels` is (labelled items, classes), and `said` holds the judge's classes for those items.
    """
    (n, n_classes), total = labels.shape, len(said_on_all)
    raw = np.bincount(said_on_all, minlength=n_classes) / total
    named, is_named = np.bincount(said, minlength=n_classes), said[labels.row] == labels.col

    whole = _Stratum(np.full(n_classes, n), labels.col, labels.data)
    yes = _Stratum(named, labels.col[is_named], labels.data[is_named])
    no = _Stratum(n - named, labels.col[~is_named], labels.data[~is_named])
    helps = (named > 0) & (named < n) & (yes.mean > no.mean) & (n < total)

    value = np.where(helps, raw * yes.mean + (1 - raw) * no.mean, whole.mean)
    smoothed = np.where(helps, raw * yes.smoothed + (1 - raw) * no.smoothed, whole.smoothed)
    from_labels = np.where(helps, raw**2 * yes.variance + (1 - raw) ** 2 * no.variance, whole.variance)
    from_judge = np.where(helps, (yes.mean - no.mean) ** 2 * raw * (1 - raw) / total, 0)
    alone = _wilson(whole.mean, whole.smoothed, whole.variance)
    corrected = _wilson(value, smoothed, from_labels + from_judge)
    return [
        Correction(float(raw[k]), alone[k], corrected[k], _to_halve(from_labels[k], from_judge[k], n, total))
        for k in range(n_classes)
    ]


def correct_mean(labels: Floats, said: Floats, said_on_all: Floats, ends: tuple[float, float]) -> Correction:
    """Returns a Correction that holds the mean rating by the judge alone, by the people alone and corrected.

    `said` holds the judge's ratings of the labelled items, and `ends` are those of the scale.
    """
    n = len(labels)
    total = len(said_on_all)
    best = max(np.mean((said - said.mean()) * (labels - ends[0])) / said.var(), 0) if np.ptp(said) and n < total else 0
    slope = min(best, total / max(total - n, 1))  # λ is at most 1.
    value = labels.mean() + slope * (said_on_all.mean() - said.mean())
    from_labels = np.var(labels - slope * said) / (n - 2 if slope else n - 1)
    from_judge = slope * (2 * best - slope) * said_on_all.var() / total
    alone = bounded_mean(labels.mean(), labels.var() / (n - 1), n, ends)
    # Labels that are all alike have no variance, but their interval still has a width.
    more = _to_halve(from_labels + ((ends[1] - ends[0]) / 2 / n) ** 2, from_judge, n, total)
    return Correction(float(said_on_all.mean()), alone, bounded_mean(value, from_labels + from_judge, n, ends), more)


class _Stratum:
    """Each class's mean share on some of the labelled items, and that mean's variance."""

    def __init__(self, size: Ints, classes: Ints, shares: Floats) -> None:
        sums, squares = (np.bincount(classes, shares**power, len(size)) for power in (1, 2))
        self.mean = sums / np.maximum(size, 1)
        self.smoothed = (sums + 0.5) / (size + 1)
        self.variance = ((squares + 0.5) / (size + 1) - self.smoothed**2) / np.maximum(size, 1)


def _wilson(value: Floats, smoothed: Floats, variance: Floats) -> list[Estimate]:
    """Returns an Estimate for each share, with Wilson's interval for the number of trials that has this variance."""
    value, trials = np.clip(value, 0, 1), smoothed * (1 - smoothed) / variance
    low, high = wilson_bounds(value * trials, trials)
    rows = np.column_stack([value, np.minimum(low, value), np.maximum(high, value)])
    return [Estimate(*row) for row in rows.tolist()]


def _to_halve(from_labels: float, from_judge: float, n: int, total: int) -> int:
    """Returns how many more labelled items would halve an interval whose variance has these two parts.

    Labels shrink only their own part until every item has one. After that it takes new items.
    """
    target = (from_labels + from_judge) / 4
    if from_labels * n / total + from_judge < target:
        return round(from_labels * n / (target - from_judge)) - n
    return round((from_labels * n + from_judge * total) / target) - n if target else 0
