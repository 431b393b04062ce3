"""Every method that the data supports, fitted with the same settings, and where their labels part."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.charts.playback.items import tally
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.fitting import run
from mlabel_core.inference.scoring import Score, accuracy
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.support.arrays import Ints
from mlabel_core.support.progress import Progress, as_part, silently

TIE = -1


@dataclass(frozen=True)
class Comparison:
    """By method slug. `labels` holds a class position or TIE for each item; `scores` is empty without gold."""

    data: Dataset
    labels: dict[str, Ints]
    scores: dict[str, Score]
    stopped: bool

    @property
    def differences(self) -> pd.DataFrame:
        """Methods × methods: on how many items the two differ. A tie differs from a label."""
        columns = {
            one: [int(np.sum(mine != theirs)) for theirs in self.labels.values()] for one, mine in self.labels.items()
        }
        return pd.DataFrame(columns, index=list(self.labels))

    @property
    def contested(self) -> Ints:
        """The items on which any two methods differ, the most evenly split first."""
        labels = np.stack(list(self.labels.values()))
        largest_camp = np.max([(labels == one).sum(axis=0) for one in labels], axis=0)
        return np.argsort(largest_camp, kind="stable")[: np.sum(largest_camp < len(labels))]

    def table(self, items: Ints) -> pd.DataFrame:
        data = self.data
        names = np.array([*map(str, data.classes), "(tie)"])
        columns = {"Item": data.items[items].astype(str), "Votes": [tally(data, item) for item in items.tolist()]}
        gold = {"Gold": np.where(data.gold[items] == UNKNOWN, "", names[data.gold[items]])} if data.has_gold else {}
        verdicts = {METHODS[method].title: names[labels[items]] for method, labels in self.labels.items()}
        return pd.DataFrame({**columns, **gold, **verdicts})


def supported_methods(data: Dataset) -> list[str]:
    """Naive is left out: its labels are only the candidates, tied."""
    needs_met = {
        "majority": True,
        "em": data.has_features,
        "em-prior": data.has_features,
        "dawid-skene": data.assessors is not None,
        "em-assessors": data.has_features and data.assessors is not None,
        "auto": True,
    }
    return [method for method, met in needs_met.items() if met]


def compare(data: Dataset, settings: Settings, *, on_progress: Progress = silently) -> Comparison:
    """If it is stopped, it holds the methods that had finished."""
    methods = supported_methods(data)
    labels, scores = {}, {}
    for done, method in enumerate(methods):
        report = as_part(on_progress, METHODS[method].title, done, len(methods))
        result = run(data, replace(settings, method=method), on_progress=report, history_bytes=0)
        if result.stopped:
            break
        labels[method] = np.where(result.is_tied, TIE, result.label_positions)
        if score := accuracy(result.probabilities, result.data):
            scores[method] = score
    return Comparison(data, labels, scores, len(labels) < len(methods))
