"""Simulated comparisons whose true scores are known."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from mlabel_core.analysis.ranking.leaderboard import rank
from mlabel_core.data.dataset import Dataset
from mlabel_core.reading.comparisons import comparison_roles, comparisons_datasets
from tests.reading.exports.made import mapped


def simulate(
    seed: int = 0,
    options: int = 12,
    votes: int = 3000,
    assessors: int = 20,
    *,
    bias: float = 0.5,
    ties: float = 0.0,
    guessers: int = 0,
    prompts: int = 0,
    suit: float = 0.0,
) -> tuple[Any, pd.DataFrame]:
    """Returns the true scores by option, and the votes. `suit` is the spread of an option's score over prompts."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=options)
    left, who = random.integers(options, size=votes), random.integers(assessors, size=votes)
    right = (left + random.integers(1, options, size=votes)) % options
    prompt = random.integers(max(prompts, 1), size=votes)
    merit = scores[:, None] + random.normal(0, suit, (options, max(prompts, 1)))
    lead = (merit[left, prompt] - merit[right, prompt]) * (who >= guessers) + np.log(bias / (1 - bias))
    winner = np.where(random.random(votes) < expit(lead), "left", "right")
    winner = np.where(random.random(votes) < ties / (ties + 2 * np.cosh(lead / 2)), "tie", winner)
    names = np.array([f"option {number}" for number in range(options)])
    table = pd.DataFrame({"left": names[left], "right": names[right], "winner": winner, "assessor": who})
    truth = _over_all_prompts(scores, suit) if suit else scores
    return pd.Series(truth - truth.mean(), names), table.assign(prompt=prompt) if prompts else table


def _over_all_prompts(scores: Any, suit: float) -> Any:
    """Returns the scores that endless votes on endless prompts would give, which lie closer together than `scores`."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    wins = (expit((scores[:, None] - scores)[..., None] + np.sqrt(2) * suit * nodes) @ weights / weights.sum()).mean(1)
    for _ in range(200):
        scores = scores + 2 * (wins - expit(scores[:, None] - scores).mean(axis=1))
    return scores


def dataset(table: pd.DataFrame, options: pd.DataFrame | None = None) -> Dataset:
    table = table.astype(str)
    tables = [mapped(table, "votes", "comparisons", comparison_roles(table, {}))]
    if options is not None:
        tables.append(mapped(options.astype(str), "items", "", {}))
    return comparisons_datasets(tables)[0]


def leaderboard(table: pd.DataFrame, options: pd.DataFrame | None = None) -> pd.DataFrame:
    return rank(dataset(table, options)).to_frame().set_index("option")


def coverage(runs: int, **design: Any) -> float:
    """Returns the share of the intervals that hold the true score."""
    held = []
    for seed in range(runs):
        truth, table = simulate(seed, **design)
        found = leaderboard(table).loc[truth.index]
        held.append(truth.between(found["score_low"], found["score_high"]).mean())
    return float(np.mean(held))
