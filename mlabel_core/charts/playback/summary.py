"""What a fit came to, in a few numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.charts.playback.rated import mean_ratings, on_scale, scale_in
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score, accuracy, top_classes, wilson
from mlabel_core.inference.votes.priors import prior_from_counts
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.wording import counted

# A label less probable than this counts as unsure.
SURE = 0.8


@dataclass(frozen=True)
class Summary:
    """Numbers of items. `settled` had votes that tied and `filled` had none, and each now has one label."""

    overturned: int
    settled: int
    filled: int
    unsure: int
    tied: int
    accuracy: Score | None
    majority_accuracy: Score | None


def summarise(result: Result) -> Summary:
    data = result.data
    voted, decided = data.votes_per_item > 0, ~result.is_tied
    votes_tie = top_classes(data.counts).sum(axis=1) > 1
    return Summary(
        overturned=int(result.overturned.sum()),
        settled=int(np.sum(voted & votes_tie & decided)),
        filled=int(np.sum(~voted & decided)),
        unsure=int(np.sum(result.probabilities.max(axis=1) < SURE - 1e-9)),
        tied=int(result.is_tied.sum()),
        accuracy=accuracy(result.probabilities, data),
        majority_accuracy=majority_accuracy(data),
    )


def typical_scores(result: Result) -> tuple[str, str] | None:
    """On a scale: the scores' mean distance from the plain mean of the ratings, and their intervals' median reach."""
    scale, scores = scale_in(result), result.scores
    if scale is None or scores is None:
        return None
    moved = (scores["score"] - mean_ratings(result.data.counts, scale)).abs().mean()
    reach = (scores["score_high"] - scores["score_low"]).median() / 2
    return None if np.isnan(moved) else (on_scale(moved, scale), on_scale(reach, scale))


def confidence_verdict(bands: pd.DataFrame) -> str:
    """A table from `reliability` in a sentence. It finds fault only if the mean confidence is outside the interval."""
    items = int(bands["items"].sum())
    sure, right = (float(np.average(bands[column], weights=bands["items"])) for column in ("confidence", "accuracy"))
    low, high = wilson(right * items, items)
    verdict = "too sure" if sure > high + 1e-9 else "too cautious" if sure < low else "a gap within chance"
    return (
        f"On {counted(items, 'gold item')} the labels are {sure:.1%} sure on average and {right:.1%} right: {verdict}."
    )


def shares_right(data: Dataset, truth: Floats | Bools) -> Floats:
    """Shape (assessors,): the share of each one's votes that are right. `truth` has shape (items, classes)."""
    votes = data.single_votes
    assessor = np.zeros(len(votes), int) if votes.assessor is None else votes.assessor
    n_assessors = 1 if data.assessors is None else len(data.assessors)
    right, cast = (
        np.bincount(assessor, weights, n_assessors)
        for weights in (truth[votes.item, votes.choice], truth.sum(axis=1)[votes.item])
    )
    return right / np.maximum(cast, 1e-12)


def majority_accuracy(data: Dataset) -> Score | None:
    return accuracy(prior_from_counts(data.counts), data) if data.has_gold else None
