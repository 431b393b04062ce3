"""What a fit came to in a few numbers, and how the other methods' labels differ from it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.charts.playback.items import tally
from mlabel_core.charts.playback.rated import mean_ratings, on_scale, scale_in
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.fitting import run
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score, accuracy, top_classes, wilson
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.inference.votes.priors import prior_from_counts
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.progress import Progress, as_part, silently
from mlabel_core.support.wording import counted

# A label less probable than this counts as unsure.
SURE = 0.8


@dataclass(frozen=True)
class LabelChanges:
    """Numbers of items. `settled` had votes that tied and `filled` had none, and each now has one label."""

    overturned: int
    settled: int
    filled: int
    unsure: int
    tied: int
    accuracy: Score | None
    majority_accuracy: Score | None


def summarise(result: Result) -> LabelChanges:
    """Returns a fit's numbers of overturned, unsure and tied items, and its accuracy beside the majority's."""
    data = result.data
    voted, decided = data.votes_per_item > 0, ~result.is_tied
    votes_tie = top_classes(data.counts).sum(axis=1) > 1
    return LabelChanges(
        overturned=int(result.overturned.sum()),
        settled=int(np.sum(voted & votes_tie & decided)),
        filled=int(np.sum(~voted & decided)),
        unsure=int(np.sum(result.probabilities.max(axis=1) < SURE - 1e-9)),
        tied=int(result.is_tied.sum()),
        accuracy=accuracy(result.probabilities, data),
        majority_accuracy=majority_accuracy(data),
    )


def typical_scores(result: Result) -> tuple[str, str] | None:
    """Returns, as text, the scores' mean distance from the mean ratings and their intervals' median half-width. It is
    None unless the fit is on a scale.
    """
    scale, scores = scale_in(result), result.scores
    if scale is None or scores is None:
        return None
    moved = (scores["score"] - mean_ratings(result.data.counts, scale)).abs().mean()
    reach = (scores["score_high"] - scores["score_low"]).median() / 2
    return None if np.isnan(moved) else (on_scale(moved, scale), on_scale(reach, scale))


def confidence_verdict(bands: pd.DataFrame) -> str:
    """Returns a sentence on whether the labels are too sure or too cautious, from a table by `reliability`."""
    items = int(bands["items"].sum())
    sure, right = (float(np.average(bands[column], weights=bands["items"])) for column in ("confidence", "accuracy"))
    low, high = wilson(right * items, items)
    verdict = "too sure" if sure > high + 1e-9 else "too cautious" if sure < low else "a gap within chance"
    return (
        f"On {counted(items, 'gold item')} the labels are {sure:.1%} sure on average and {right:.1%} right: {verdict}."
    )


def shares_right(data: Dataset, truth: Floats | Bools) -> Floats:
    """Returns the share of each assessor's votes that are right by `truth`, an array of items × classes."""
    votes = data.single_votes
    assessor = np.zeros(len(votes), int) if votes.assessor is None else votes.assessor
    n_assessors = 1 if data.assessors is None else len(data.assessors)
    right, cast = (
        np.bincount(assessor, weights, n_assessors)
        for weights in (truth[votes.item, votes.choice], truth.sum(axis=1)[votes.item])
    )
    return right / np.maximum(cast, 1e-12)


def majority_accuracy(data: Dataset) -> Score | None:
    """Returns the accuracy of majority vote on the gold, or None without gold."""
    return accuracy(prior_from_counts(data.counts), data) if data.has_gold else None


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
        """Returns a table of methods × methods, with the number of items on which the two differ."""
        columns = {
            one: [int(np.sum(mine != theirs)) for theirs in self.labels.values()] for one, mine in self.labels.items()
        }
        return pd.DataFrame(columns, index=list(self.labels))

    @property
    def contested(self) -> Ints:
        """Returns the items on which any two methods differ, the most evenly split first."""
        labels = np.stack(list(self.labels.values()))
        largest_camp = np.max([(labels == one).sum(axis=0) for one in labels], axis=0)
        return np.argsort(largest_camp, kind="stable")[: np.sum(largest_camp < len(labels))]

    def table(self, items: Ints) -> pd.DataFrame:
        """Returns a table of these items, with their votes, any gold and each method's label."""
        data = self.data
        names = np.array([*map(str, data.classes), "(tie)"])
        columns = {"Item": data.items[items].astype(str), "Votes": [tally(data, item) for item in items.tolist()]}
        gold = {"Gold": np.where(data.gold[items] == UNKNOWN, "", names[data.gold[items]])} if data.has_gold else {}
        verdicts = {METHODS[method].title: names[labels[items]] for method, labels in self.labels.items()}
        return pd.DataFrame({**columns, **gold, **verdicts})


def supported_methods(data: Dataset) -> list[str]:
    """Returns the methods that this data can feed, except naive, whose labels are only the tied candidates."""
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
    """Returns every supported method's labels and accuracy. If it is stopped, it has the finished methods'."""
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
