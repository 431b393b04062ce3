"""How well a few votes an item predict the others. Run it as `python -m benchmarks.opinions`; it needs ../shared."""

from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

import mlabel_core as ml
from mlabel_core.analysis.opinion.estimate import estimate_opinions
from mlabel_core.support.arrays import Floats

DATA = Path(__file__).parents[2] / "shared" / "data"


def read(folder: Path) -> ml.Dataset:
    items = folder / "items.csv"
    return ml.read(folder / "votes.csv", items=items if items.exists() else None)


def split(data: ml.Dataset, kept: int, seed: int | None) -> tuple[ml.Dataset, Floats]:
    """So many of each item's votes, the first or a random few, and the counts of the rest."""
    votes = data.votes
    order = np.arange(len(votes)) if seed is None else np.random.default_rng(seed).permutation(len(votes))
    turn = np.empty(len(votes), int)
    turn[order] = pd.Series(order).groupby(votes.item[order]).cumcount()
    return replace(data, votes=votes.where(turn < kept)), replace(data, votes=votes.where(turn >= kept)).counts


def cross_entropy(shares: Floats, rest: Floats) -> float:
    return float(-(rest * np.log(np.where(rest > 0, shares, 1))).sum() / rest.sum())


def total_variation(shares: Floats, rest: Floats) -> float:
    return float(np.abs(shares - rest / rest.sum(axis=1, keepdims=True)).sum(axis=1).mean() / 2)


def plus_half(data: ml.Dataset) -> Floats:
    shares: Floats = (data.counts + 0.5) / (data.counts + 0.5).sum(axis=1, keepdims=True)
    return shares


def main() -> None:
    print("dices350, five votes an item: total variation from the other 118, and how many 95% intervals hold all 123")
    dices = read(DATA / "opinions" / "dices350")
    draws = {}
    for seed in (None, *range(20)):
        few, rest = split(dices, 5, seed)
        opinions, whole = estimate_opinions(few), dices.counts / 123
        low, high = opinions.interval()
        draws[seed] = {
            "opinions": total_variation(opinions.shares, rest),
            "raw shares": total_variation(few.counts / 5, rest),
            "held": np.mean((low <= whole) & (whole <= high)),
        }
    first, table = draws.pop(None), pd.DataFrame(draws.values()).agg(["mean", "min", "max"])
    print(pd.concat([pd.DataFrame(first, index=["first five"]), table.add_suffix(" of 20 draws", axis=0)]).round(4))
    print("Three random votes an item (two where there are only three): cross-entropy of the rest, in nats")
    for folder in sorted(path.parent for path in DATA.glob("*/*/votes.csv") if path.parts[-3] in ("crowd", "opinions")):
        data = read(folder)
        few, rest = split(data, 3 if data.votes_per_item.max() > 3 else 2, 0)
        start = process_time()
        opinions = estimate_opinions(few)
        print(
            f"  {folder.name:19} {cross_entropy(opinions.shares, rest):.4f}  adding a half "
            f"{cross_entropy(plus_half(few), rest):.4f}  {process_time() - start:4.1f} s  {opinions.model}"
        )


if __name__ == "__main__":
    main()
