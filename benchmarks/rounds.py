"""Checks rounds, drift and the planned number of items on simulated coders: python -m benchmarks.rounds"""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.rounds.drift import find_drift
from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.support.arrays import Floats, Ints

SHARES = (0.5, 0.3, 0.2)


def coded(rng: np.random.Generator, truth: Ints, coders: int, skill: float | Floats) -> Ints:
    """Returns items × coders answers. Each knows the class with the probability `skill`, and otherwise guesses."""
    shape = len(truth), coders
    return np.where(rng.random(shape) < np.reshape(skill, (-1, 1)), truth[:, None], rng.choice(3, shape, p=SHARES))


def dataset(answers: Ints) -> Dataset:
    """Returns the answers as votes cast in the order of the items. UNKNOWN is no vote."""
    item, who = np.nonzero(answers != UNKNOWN)
    votes = Votes(item, who, answers[item, who], np.ones(len(item)), time=item.astype(float))
    empty = pd.DataFrame(index=pd.RangeIndex(len(answers)))
    people = pd.RangeIndex(answers.shape[1])
    return Dataset(empty.index, pd.RangeIndex(3), people, votes, empty, empty, np.full(len(answers), UNKNOWN))


def change_coverage(items: int, same_items: bool, runs: int) -> float:
    """Returns how often the interval holds the true change. A fifth of the items are hard, in both rounds."""
    rng, skills, held = np.random.default_rng(0), ((0.85, 0.3), (0.97, 0.4)), 0
    before, after = (0.8 * easy**2 + 0.2 * hard**2 for easy, hard in skills)
    for _ in range(runs):
        truth, is_hard = rng.choice(3, 2 * items, p=SHARES), rng.random(2 * items) < 0.2
        first, last = (coded(rng, truth, 2, np.where(is_hard, hard, easy)) for easy, hard in skills)
        first[items:] = last[slice(items, None) if same_items else slice(items)] = UNKNOWN
        rounds = Summary.of(replace(dataset(last), rounds={"1": dataset(first), "2": dataset(last)})).rounds
        assert rounds is not None
        held += (rounds.change.low or 0) <= after - before <= (rounds.change.high or 0)
    return held / runs


def drift_rates(runs: int, coders: int = 4) -> dict[str, float]:
    """Returns how often drift is reported among coders of 150 items, or for a planted one how often only they are."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        truth = rng.choice(3, 150, p=SHARES)
        steady, one_answer, guessing = (coded(rng, truth, coders, 0.75) for _ in range(3))
        one_answer[105:, 0], guessing[105:, 0] = rng.integers(3), rng.choice(3, 45, p=SHARES)
        harder = coded(rng, truth, coders, np.repeat([0.85, 0.55], [105, 45]))
        cases = {"steady": steady, "sorted by class": steady[np.argsort(truth)], "harder items": harder}
        planted = {"one answer": one_answer, "guessing": guessing}
        named = {
            name: [each.assessor for each in find_drift(dataset(case))] for name, case in (cases | planted).items()
        }
        found.append({name: who == ["0"] if name in planted else bool(who) for name, who in named.items()})
    return {str(name): rate for name, rate in pd.DataFrame(found).mean().items()}


def planned_margin(items: int, coders: int, margin: float, runs: int) -> list[float]:
    """Returns the margin that each simulated study has, once the items that its pilot planned have two votes."""
    rng, margins = np.random.default_rng(0), []
    for _ in range(runs):
        pilot = coded(rng, rng.choice(3, items, p=SHARES), coders, 0.85)
        plan = Summary.of(dataset(pilot)).sample_size
        assert plan is not None
        more = coded(rng, rng.choice(3, plan.for_margin(margin), p=SHARES), coders, 0.85)
        more[:, 2:] = UNKNOWN
        whole = Summary.of(dataset(np.vstack([pilot, more]))).sample_size
        assert whole is not None
        margins.append(whole.margin)
    return margins


if __name__ == "__main__":
    for size in (20, 50, 200):
        same, new = (change_coverage(size, same_items, 1000) for same_items in (True, False))
        print(f"{size} items: the change is covered in {same:.1%} with the same items, and {new:.1%} with new ones")
    for people in (4, 2):
        print(f"{people} coders:", {name: f"{rate:.1%}" for name, rate in drift_rates(400, people).items()})
    for size, people in ((30, 2), (50, 2), (100, 2), (50, 5)):
        ratios = np.array(planned_margin(size, people, 0.05, 300)) / 0.05
        within = np.mean(abs(ratios - 1) <= 0.15)
        print(f"Pilot of {size} items by {people}: {np.median(ratios):.2f} of the margin; within 15% in {within:.0%}")
