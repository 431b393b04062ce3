"""The ratings model against the plain mean, on simulated and real ratings: `python -m benchmarks.ratings [FOLDER]`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import mlabel_core as ml
from benchmarks.crowd_sets import USUAL_FOLDER
from mlabel_core.support.arrays import Floats


def simulated(
    seed: int, *, items: int = 600, each: int = 3, top: int = 7, leniency: float = 0.8, even: bool = False
) -> tuple[pd.DataFrame, Floats]:
    """Ratings from 1 to `top` by 20 assessors, and the true scores. `leniency` is its deviation on a scale of 7."""
    random = np.random.default_rng(seed)
    truth = random.uniform(1, 7, items) if even else random.normal(4, 1.2, items).clip(1, 7)
    bias, noise = random.normal(0, leniency, 20), random.uniform(0.4, 1.0, 20)
    item, assessor = np.arange(items).repeat(each), random.random((items, 20)).argsort()[:, :each].ravel()
    stretch = (top - 1) / 6
    rating = 1 + stretch * (truth[item] + bias[assessor] + random.normal(0, noise[assessor]) - 1)
    votes = pd.DataFrame({"item": item, "assessor": assessor, "label": rating.round().clip(1, top).astype(int)})
    return votes, 1 + stretch * (truth - 1)


def against_truth(votes: pd.DataFrame, truth: Floats, items: pd.DataFrame | None = None) -> dict[str, float]:
    scores = ml.fit(ml.read(votes, items=items), level="interval").scores
    assert scores is not None
    score, low, high = scores.sort_index().to_numpy().T
    plain = votes.groupby("item")["label"].mean().to_numpy()
    return {
        "error ratio": _rms(score - truth) / _rms(plain - truth),
        "covered": np.mean((low <= truth) & (truth <= high)),
    }


def held_out(votes: pd.DataFrame, seed: int) -> dict[str, float]:
    """Root mean square errors in predicting one hidden rating of each item that has three or more."""
    votes = votes.sample(frac=1, random_state=seed, ignore_index=True)
    hidden = votes[votes.groupby("item")["label"].transform("size") >= 3].drop_duplicates("item")
    rest = votes.drop(hidden.index)
    result = ml.fit(ml.read(rest), level="interval")
    assert result.scores is not None and result.raters is not None
    score = hidden["item"].map(result.scores["score"])
    guesses = {
        "mean of the others": hidden["item"].map(rest.groupby("item")["label"].mean()),
        "score": score,
        "score + leniency": score + hidden["assessor"].map(result.raters["leniency"]).fillna(0),
    }
    return {name: _rms((guess - hidden["label"]).to_numpy()) for name, guess in guesses.items()}


def real_sets(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "sarcasm", pd.read_csv(folder / "opinions/sarcasm/votes.csv")
    experts = pd.read_csv(folder / "judges/summeval/votes.csv").query("assessor != 'gpt-4o'")
    for question in experts.columns[2:]:
        yield f"summeval, {question}", experts[["item", "assessor"]].assign(label=experts[question])


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


@click.command()
@click.argument("folder", type=Path, default=USUAL_FOLDER.parent)
@click.option("--seeds", default=10)
def main(folder: Path, seeds: int) -> None:
    designs: dict[str, dict[str, Any]] = {
        "1 to 7": {},
        "1 to 7, even scores": {"even": True},
        "1 to 7, alike in leniency": {"leniency": 0},
        "1 to 100": {"top": 100},
        "one rating an item": {"each": 1},
    }
    for name, design in designs.items():
        table = pd.DataFrame([against_truth(*simulated(seed, **design)) for seed in range(seeds)])
        print(f"{name}\n{table.agg(['mean', 'min', 'max']).round(3).to_string()}\n")
    if not folder.is_dir():
        raise SystemExit(f"Skipped the real ratings: there is no {folder}.")
    rows = {
        name: pd.DataFrame([held_out(votes, seed) for seed in range(3)]).mean() for name, votes in real_sets(folder)
    }
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
