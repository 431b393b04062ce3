"""How often each 95% interval covers the truth: `python -m benchmarks.coverage [TRIALS [PART OF A DESIGN'S NAME]]`.

Every crowd is simulated. An assessor gives the item's true answer at a fixed rate, and otherwise draws one by the
classes' shares. A trial in which a figure is undefined has no interval, and is not counted.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import mlabel_core as ml
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.support.arrays import Floats, Ints

SHARES = {
    "two even classes": [0.5, 0.5],
    "a 10% class": [0.9, 0.1],
    "a 3% class": [0.97, 0.03],
    "three classes, one of 3%": [0.6, 0.37, 0.03],
    "stars, mostly five": [0.06, 0.01, 0.01, 0.07, 0.85],
    "stars, bell-shaped": [0.05, 0.25, 0.4, 0.25, 0.05],
}
ITEMS, ASSESSORS, ALPHAS = (10, 30, 100), (2, 5), (0.15, 0.5, 0.9)

Trial = Iterator[tuple[str, Any, Any, Any]]


def dataset(table: Ints, classes: list[str], gold: Ints | None = None) -> Dataset:
    """Returns the votes of an item × assessor table of class positions, in which UNKNOWN is a gap."""
    item, assessor = np.nonzero(table != UNKNOWN)
    items, names = pd.RangeIndex(len(table)), pd.Index([f"a{number}" for number in range(table.shape[1])])
    votes, empty = Votes(item, assessor, table[item, assessor], np.ones(len(item))), pd.DataFrame(index=items)
    gold = np.full(len(table), UNKNOWN) if gold is None else gold
    return Dataset(items, pd.Index(classes), names, votes, empty, empty, gold)


def crowd(rng: np.random.Generator, shares: Floats, items: int, assessors: int, alpha: float) -> tuple[Ints, Ints]:
    """Returns a full table of votes whose true alpha and kappas are all `alpha`, and the items' true classes."""
    truth, guess = (rng.choice(len(shares), (items, columns), p=shares) for columns in (1, assessors))
    return np.where(rng.random(guess.shape) < alpha**0.5, truth, guess), truth[:, 0]


def agreement_trial(rng: np.random.Generator, shares: Floats, items: int, assessors: int, alpha: float) -> Trial:
    """Yields each figure of one crowd's disagreement, as its name, its true value and its interval's two ends."""
    table, gold = crowd(rng, shares, items, assessors, alpha)
    n, steps = len(shares), [str(step + 1) for step in range(len(shares))]
    data = dataset(table, steps, gold)
    summary = Summary.of(data, "interval", steps) if n > 3 else Summary.of(data)
    match, average = 1 - (1 - alpha) * (1 - shares @ shares), assessors * alpha / (1 + (assessors - 1) * alpha)
    truths = {"percent_agreement": match, "icc_average": average, "icc_consistency_average": average}
    offered = len(summary.scaled.voted_classes)  # AC1 and the free-marginal kappa take these for all that there are.
    for key, power, size in (("gwet_ac1", 0, offered), ("ac2_linear", 1, n), ("ac2_quadratic", 2, n)):
        apart = np.abs(np.subtract.outer(range(n), range(n)) / (n - 1)) ** power * (1 - np.eye(n))
        chance = ((1 - apart).sum() / n if power else 1) * (1 - shares @ shares) / max(size - 1, 1)
        truths[key] = 1 - (1 - alpha) * (shares @ apart @ shares) / (1 - chance)
    truths["bp_kappa"] = 1 - (1 - match) / (1 - 1 / max(offered, 2))
    for key, found in summary.agreement.coefficients.items():
        yield key, truths.get(key, alpha), found.low, found.high
    if n > 3:
        ordinal = Summary.of(data, "ordinal", steps).agreement.krippendorff_alpha
        yield "ordinal alpha", alpha, ordinal.low, ordinal.high
    assert summary.assessors is not None
    rare, right = int(shares.argmin()), alpha**0.5 + (1 - alpha**0.5) * shares @ shares
    for name, truth, each, position in (
        ("a class's agreement", alpha + (1 - alpha) * shares[rare], summary.classes.confirmed, rare),
        ("an assessor's agreement", match, summary.assessors.agreement, 0),
        ("an assessor's accuracy", right, summary.assessors.accuracy, 0),
    ):
        yield name, truth, each.low[position], each.high[position]


def raters_trial(rng: np.random.Generator, items: int, assessors: int, alpha: float) -> Trial:
    """Yields the ICCs of normal ratings, of which half the error is the leniency of assessors drawn afresh."""
    error = (1 - alpha) / 2
    ratings = rng.normal(0, alpha**0.5, (items, 1)) + rng.normal(0, error**0.5, assessors)
    values, table = np.unique(ratings + rng.normal(0, error**0.5, ratings.shape), return_inverse=True)
    found = Summary.of(dataset(table, [f"{value:.9f}" for value in values]), "interval").agreement.coefficients
    for key, truth in (("icc_single", alpha), ("icc_consistency", alpha / (alpha + error))):
        yield key, truth, found[key].low, found[key].high


def judge_trial(rng: np.random.Generator, shares: Floats, labelled: int, alpha: float) -> Trial:
    """Yields the figures of a judge who answered 300 items, of which a person labelled some at random."""
    table, truth = crowd(rng, shares, 300, 1, alpha)
    person = np.where(rng.permutation(300) < labelled, truth, UNKNOWN)
    steps, rare = [str(step + 1) for step in range(len(shares))], int(shares.argmin())
    data = dataset(np.column_stack([table, person]), steps)
    judge = ml.judge(data, "a0", level="interval" if len(shares) > 3 else "nominal").judges["a0"]
    assert judge.mistakes is not None
    for name, value, found in (
        ("a judge's true share", shares[rare], (judge.shares or {}).get(steps[rare])),
        ("a judge's true mean", shares @ np.arange(1, len(shares) + 1), judge.rate.mean and judge.rate.mean.corrected),
        ("a judge's leniency", 0, judge.mistakes.rating_leniency or judge.mistakes.leniency(rare)),
    ):
        yield name, value, found and found.low, found and found.high
    finds = judge.mistakes.sensitivity
    yield "a judge's sensitivity", alpha**0.5 + (1 - alpha**0.5) * shares[rare], finds.low[rare], finds.high[rare]


def designs(rng: np.random.Generator) -> Iterator[tuple[str, Any]]:
    """Yields each design's description, with a function that runs one trial of it."""
    for items, alpha in product(ITEMS, ALPHAS):
        for assessors in ASSESSORS:
            about = f"{items} items, {assessors} assessors, alpha {alpha}"
            yield f"normal ratings, {about}", partial(raters_trial, rng, items, assessors, alpha)
            for name, shares in SHARES.items():
                yield f"{name}, {about}", partial(agreement_trial, rng, np.array(shares), items, assessors, alpha)
        for name, shares in SHARES.items():
            yield f"{name}, {items} labels, alpha {alpha}", partial(judge_trial, rng, np.array(shares), items, alpha)


def main(trials: int, wanted: str) -> None:
    """Prints each figure's lowest and median coverage over the designs in which it is defined 30 times or more."""
    covered: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for design, trial in designs(np.random.default_rng(0)):
        for name, truth, low, high in (figure for _ in range(trials if wanted in design else 0) for figure in trial()):
            if low is not None and not np.isnan(low):
                covered[name, design].append(low - 1e-9 <= truth <= high + 1e-9)
    rows = [(*key, np.mean(hits)) for key, hits in covered.items() if len(hits) >= 30]
    for name, each in pd.DataFrame(rows, columns=["figure", "design", "covers"]).groupby("figure", sort=False):
        worst = each.sort_values("covers").iloc[0]
        print(f"{name!s:25} median {each['covers'].median():6.1%}, lowest {worst['covers']:6.1%}: {worst['design']}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400, " ".join(sys.argv[2:]))
