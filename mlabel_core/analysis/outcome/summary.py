"""What a fit came to in a few numbers, and how the other methods' labels differ from its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.analysis.outcome.items import mean_ratings, scale_in, spelled_rating, tally
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.fitting import run
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score, accuracy, top_classes, wilson
from mlabel_core.inference.settings import LEARN_ASSESSORS, LEARN_FEATURES, METHODS, Settings
from mlabel_core.inference.votes.priors import prior_from_counts
from mlabel_core.support.arrays import Ints
from mlabel_core.support.progress import Progress, as_part, silently
from mlabel_core.support.wording import counted

# A label less probable than this counts as unsure.
SURE = 0.8
TIE = -1


class Outcome:
    """A fit in numbers of items, with its accuracy beside the majority's.

    Attributes:
        settled, filled: the items whose votes tied, and those without votes, that now have one label.
        typical_scores: on a scale, as text, the scores' mean distance from the mean ratings and their intervals'
            median half-width; otherwise None.
    """

    def __init__(self, result: Result) -> None:
        data = result.data
        scores = result.scores
        voted, decided = data.votes_per_item > 0, ~result.is_tied
        votes_tie = top_classes(data.counts).sum(axis=1) > 1
        self.overturned = result.overturned.sum()
        self.tied = result.is_tied.sum()
        self.settled = (voted & votes_tie & decided).sum()
        self.filled = (~voted & decided).sum()
        self.unsure = np.sum(result.probabilities.max(axis=1) < SURE - 1e-9)
        self.accuracy = result.accuracy
        self.majority_accuracy = majority_accuracy(data)
        self.typical_scores: list[str] | None = None
        if (scale := scale_in(result)) and scores is not None:
            moved = (scores["score"] - mean_ratings(data.counts, scale)).abs().mean()
            reach = (scores["score_high"] - scores["score_low"]).median() / 2
            self.typical_scores = None if np.isnan(moved) else [spelled_rating(each, scale) for each in (moved, reach)]


def majority_accuracy(data: Dataset) -> Score | None:
    """Returns a `Score`, which holds majority vote's accuracy on the gold with its interval, or None without gold."""
    return accuracy(prior_from_counts(data.counts), data) if data.has_gold else None


def confidence_verdict(bands: pd.DataFrame) -> str:
    """Returns a sentence on whether the labels are too sure or too cautious, from a table of bands of confidence."""
    items = int(bands["items"].sum())
    sure, right = (float(np.average(bands[column], weights=bands["items"])) for column in ("confidence", "accuracy"))
    low, high = wilson(right * items, items)
    verdict = "too sure" if sure > high + 1e-9 else "too cautious" if sure < low else "a gap within chance"
    figures = f"{sure:.1%} sure on average and {right:.1%} right"
    return f"On {counted(items, 'gold item')} the labels are {figures}: {verdict}."


class MethodComparison:
    """The fits of every method that the data supports, except naive, whose labels are only the tied candidates.

    Attributes:
        labels: by method, a class position or TIE for each item.
        scores: by method, the accuracy on gold. It is empty without gold.
        stopped: whether the user cut the comparison short, so that it has only the finished methods.
    """

    def __init__(self, data: Dataset, settings: Settings, on_progress: Progress = silently) -> None:
        unfit = {"naive", *(() if data.has_features else LEARN_FEATURES)}
        unfit.update(LEARN_ASSESSORS if data.assessors is None else ())
        methods = [*(method for method in METHODS if method not in (*unfit, "auto")), "auto"]
        self.labels: dict[str, Ints] = {}
        self.scores: dict[str, Score] = {}
        for done, method in enumerate(methods):
            report = as_part(on_progress, METHODS[method].title, done, len(methods))
            result = run(data, replace(settings, method=method), on_progress=report, history_bytes=0)
            if result.stopped:
                break
            self.labels[method] = np.where(result.is_tied, TIE, result.label_positions)
            if result.accuracy:
                self.scores[method] = result.accuracy
        self.data = data
        self.stopped = len(self.labels) < len(methods)

    @property
    def differences(self) -> pd.DataFrame:
        """Returns a table of methods × methods, with the number of items on which each two differ."""
        counts = [[np.sum(one != other) for other in self.labels.values()] for one in self.labels.values()]
        return pd.DataFrame(counts, index=list(self.labels), columns=list(self.labels))

    @property
    def contested(self) -> Ints:
        """Returns an array of the positions of the items that any two methods label differently, the most evenly split
        first.
        """
        labels = np.stack(list(self.labels.values()))
        most_alike = np.max([(labels == one).sum(axis=0) for one in labels], axis=0)
        return np.argsort(most_alike, kind="stable")[: np.sum(most_alike < len(labels))]

    def table(self, items: Ints) -> pd.DataFrame:
        """Returns a table with a row for each of these items: its votes, any gold and each method's label."""
        data, names = self.data, np.array([*map(str, self.data.classes), "(tie)"])
        columns = {"Item": data.items[items].astype(str), "Votes": [tally(data, item) for item in items.tolist()]}
        gold = {"Gold": np.where(data.gold[items] == UNKNOWN, "", names[data.gold[items]])} if data.has_gold else {}
        verdicts = {METHODS[method].title: names[labels[items]] for method, labels in self.labels.items()}
        return pd.DataFrame({**columns, **gold, **verdicts})
