"""Replays buying votes on real crowds: what the advice gains, and how far its forecast is from that.

Every item starts with two of its real votes, and each of eight rounds buys a quarter of a vote an item. Run it as
`python -m benchmarks.next_votes [SEEDS]`.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import mlabel_core as ml
from benchmarks.crowd_sets import USUAL_FOLDER
from mlabel_core.analysis.allocation.advice import Advice
from mlabel_core.inference.scoring import accuracy

SETS = ("dog", "income94", "medical_cause", "rte", "temporal_order", "weather_amt")
START, ROUNDS, MOST = 2, 8, 10


def replay(data: ml.Dataset, seed: int) -> dict[str, float]:
    shuffled = pd.Series(data.votes.item).sample(frac=1, random_state=seed)
    turn, n = shuffled.groupby(shuffled).cumcount().sort_index().to_numpy(), len(data.items)

    def fit(held: np.ndarray) -> ml.Result:
        votes = data.votes.where(turn < held[data.votes.item])
        assert votes.assessor is not None and data.assessors is not None
        present, assessor = np.unique(votes.assessor, return_inverse=True)
        return ml.fit(replace(data, votes=replace(votes, assessor=assessor), assessors=data.assessors[present]))

    def right(held: np.ndarray) -> float:
        score = accuracy(fit(held).probabilities, data)
        assert score
        return 100 * score.value

    def bought(held: np.ndarray, budget: int) -> np.ndarray:
        return np.array(Advice({"": fit(held)}, budget, MOST).votes.reindex(data.items, fill_value=0) + held)

    start = held = np.full(n, START)
    for _ in range(ROUNDS):
        held = bought(held, n // 4)
    forecast, spent = Advice({"": fit(start)}, n // 4, MOST).forecast, ROUNDS * (n // 4)
    row = {"start": right(start), "start, forecast": 100 * forecast.now}
    ways = {"in_rounds": held, "at_once": bought(start, spent), "evenly": start + 2}
    for way, end in ways.items():
        row[way] = right(end) - row["start"]
        row[f"{way}, forecast"] = 100 * (np.interp(spent, forecast.votes, getattr(forecast, way)) - forecast.now)
    return row | {"six each": right(start + 4) - row["start"]}


def main(seeds: int = 3) -> None:
    rows = {}
    for name in SETS:
        votes = pd.read_csv(USUAL_FOLDER / name / "votes.csv", dtype=str).drop_duplicates(["item", "assessor"])
        data = ml.read(votes, gold=pd.read_csv(USUAL_FOLDER / name / "gold.csv", dtype=str))
        rows[name] = pd.DataFrame(replay(data, seed) for seed in range(seeds)).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print("Accuracy in per cent at the start, and the points gained by two more votes an item.")
    print(table.round(1).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
