"""Where a judge and the people differ, on the items that both answered. Each item counts once."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Estimate, Shares, bounded_mean, proportions
from mlabel_core.analysis.judging.votes import HumanLabels
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False)
class Dissents:
    """Items whose human labels all name one class, and the judge another. Those with the most labels come first."""

    items: Ints
    label: Ints
    people: Ints
    said: Ints


@dataclass(frozen=True, eq=False)
class Mistakes:
    """`confusion` has shape (the people's class, the judge's), and adds up to the number of items.

    `rating_leniency` is the judge's mean rating less the people's, at an ordered level, and `mean_distance` how far
    its rating is from theirs on an average item.
    """

    items: int
    confusion: sparse.csr_array
    dissents: Dissents
    rating_leniency: Estimate | None
    mean_distance: float
    _squared_gaps: Floats

    @property
    def matches(self) -> float:
        """How often the judge's answer is a person's."""
        return float(self.confusion.diagonal().sum() / self.items)

    @cached_property
    def labelled(self) -> Floats:
        return np.asarray(self.confusion.sum(axis=1))

    @cached_property
    def said(self) -> Floats:
        return np.asarray(self.confusion.sum(axis=0))

    @cached_property
    def sensitivity(self) -> Shares:
        """For each class, how often the judge names it where a person does."""
        return proportions(self.confusion.diagonal(), self.labelled)

    @cached_property
    def specificity(self) -> Shares:
        """For each class, how often the judge does not name it where a person does not."""
        others = np.maximum(self.items - self.labelled, 0).round(9)
        return proportions(np.clip(others - self.said + self.confusion.diagonal(), 0, others), others)

    def leniency(self, position: int) -> Estimate:
        """The judge's share of a class less the people's."""
        gap = (self.said[position] - self.labelled[position]) / self.items
        return bounded_mean(
            gap, max(self._squared_gaps[position] / self.items - gap**2, 0) / self.items, self.items, (-1, 1)
        )

    def to_json(self, data: Dataset, classes: Mapping[str, int]) -> dict[str, Any]:
        names, cells = [str(name) for name in data.classes], self.confusion.tocoo()
        confusion: dict[str, dict[str, float]] = {}
        for row, column, items in zip(cells.row, cells.col, cells.data.tolist(), strict=True) if classes else ():
            confusion.setdefault(names[row], {})[names[column]] = items
        return {
            "items": self.items,
            "matches": self.matches,
            "confusion": confusion,
            "sensitivity": self.sensitivity.to_json(classes),
            "specificity": self.specificity.to_json(classes),
            "leniency": {name: asdict(self.leniency(at)) for name, at in classes.items()},
            "rating_leniency": self.rating_leniency and asdict(self.rating_leniency),
            "dissents": [str(item) for item in data.items[self.dissents.items]] if classes else [],
        }


def find_mistakes(labels: HumanLabels, said: Ints, ratings: Floats | None) -> Mistakes | None:
    """None unless the judge and the people share two items or more."""
    items = labels.among(np.flatnonzero(said != UNKNOWN))
    if len(items) < 2:
        return None
    shares, n_classes = labels.shares(items), labels.counts.shape[1]
    judged = said[items][shares.row]
    confusion = sparse.csr_array((shares.data, (shares.col, judged)), shape=(n_classes, n_classes))
    squares = np.bincount(shares.col, shares.data**2, n_classes)
    squared_gaps = np.bincount(said[items], minlength=n_classes) - 2 * confusion.diagonal() + squares

    against = np.flatnonzero((shares.data == 1) & (shares.col != judged))
    people = labels.per_item[items[shares.row[against]]].astype(int)
    order = np.argsort(-people, kind="stable")
    against = against[order]
    dissents = Dissents(items[shares.row[against]], shares.col[against], people[order], judged[against])
    leniency, distance = (None, 0.0) if ratings is None else _rating_gaps(labels, said, items, ratings)
    return Mistakes(len(items), confusion, dissents, leniency, distance, squared_gaps)


def _rating_gaps(labels: HumanLabels, said: Ints, items: Ints, ratings: Floats) -> tuple[Estimate | None, float]:
    """Returns the mean of the judge's rating less the people's on these items, and the mean size of that gap."""
    items, means = labels.mean_ratings(items[np.isfinite(ratings[said[items]])], ratings)
    gaps = ratings[said[items]] - means
    if len(gaps) < 2 or not (span := np.nanmax(ratings) - np.nanmin(ratings)):
        return None, 0
    found = bounded_mean(gaps.mean() / span, np.var(gaps / span) / len(gaps), len(gaps), (-1, 1))
    return Estimate(*(float(span * each) for each in astuple(found))), float(np.abs(gaps).mean())
