"""Our methods beside crowd-kit's and cleanlab's on real crowd sets: `python -m benchmarks.accuracy [FOLDER]`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import mlabel_core as ml
from benchmarks import peers
from benchmarks.crowd_sets import USUAL_FOLDER, read_sets, scores
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.classifiers.features import encoded
from mlabel_core.inference.fitting import dataset_from_counts
from mlabel_core.inference.scoring import reliability
from mlabel_core.support.arrays import Floats

OURS = ("majority", "em-prior", "dawid-skene", "em-assessors", "auto")
CROWD_KIT: dict[str, dict[str, Any]] = {
    "DawidSkene": {"n_iter": 100},
    "OneCoinDawidSkene": {"n_iter": 100},
    "GLAD": {"n_iter": 10},
    "MACE": {"n_restarts": 1},
}
METHODS = (*OURS, *CROWD_KIT, "CROWDLAB")


def answer(data: Dataset, method: str) -> Floats | None:
    """None where a peer cannot use this data."""
    if method in OURS:
        return ml.fit(data, method).probabilities
    said = data.votes
    if data.assessors is None or said.assessor is None:
        return None
    if method == "CROWDLAB" and not (data.has_features and data.votes_per_item.max() > 1):
        return None
    votes = pd.DataFrame(
        {"item": data.items[said.item], "assessor": data.assessors[said.assessor], "label": data.classes[said.choice]}
    )
    if method == "CROWDLAB":
        table = peers.crowdlab(votes, data.items, encoded(data.features)[1].rows())
    else:
        table = peers.crowd_kit(method, votes, **CROWD_KIT[method])
    return table.reindex(index=data.items, columns=data.classes, fill_value=0).to_numpy()


def on_new_items(folder: Path, data: Dataset) -> dict[str, float]:
    """Accuracy of the classifier alone, on items that nobody voted on."""
    new = pd.read_csv(folder / "new_items.csv", index_col="item")
    truth = pd.read_csv(folder / "new_gold.csv", index_col="item", dtype=str)["label"].reindex(new.index)
    majority = np.eye(len(data.classes))[ml.fit(data, "majority").label_positions]
    fits = {"majority labels": ml.fit(dataset_from_counts(majority, data.features, classes=data.classes), "naive")}
    fits |= {method: ml.fit(data, method) for method in ("em-prior", "em-assessors", "auto")}
    return {name: 100 * (fit.predict(new).idxmax(axis=1) == truth).mean() for name, fit in fits.items()}


@click.command()
@click.argument("folder", type=Path, default=USUAL_FOLDER)
@click.option("--method", "methods", type=click.Choice(METHODS), multiple=True, default=METHODS)
def main(folder: Path, methods: tuple[str, ...]) -> None:
    rows, bands = {}, []
    for name, data in read_sets(folder).items():
        for method in methods:
            started = time.perf_counter()
            # A copy forgets what earlier fits worked out, so that each is timed whole.
            if (probabilities := answer(replace(data), method)) is not None:
                rows[name, method] = scores(probabilities, data) | {"seconds": time.perf_counter() - started}
                click.echo(f"{name}, {method}: {pd.Series(rows[name, method]).round(3).to_dict()}", err=True)
                if method == "auto":
                    bands.append(reliability(probabilities, data))
        if "auto" in methods and (folder / name / "new_items.csv").exists():
            print(f"{name}, unvoted items:\n{pd.Series(on_new_items(folder / name, data)).round(1).to_string()}\n")

    for measure, values in pd.DataFrame(rows).T.items():
        table = values.unstack(sort=False)
        table.loc["mean"] = table.mean(skipna=False)
        print(f"{measure}\n{table.round(2).to_string()}\n")
    if bands:
        print(f"Calibration of auto\n{_pooled(bands).round(3).to_string()}")


def _pooled(bands: list[pd.DataFrame]) -> pd.DataFrame:
    """Every set counts equally, so that the largest does not decide."""
    table = pd.concat([band.assign(weight=band["items"] / band["items"].sum()) for band in bands])
    band = pd.cut(table["confidence"], [0, 0.6, 0.7, 0.8, 0.9, 0.95, 1])
    sums = table[["confidence", "accuracy"]].mul(table["weight"], axis=0).groupby(band).sum()
    return sums.div(table["weight"].groupby(band).sum(), axis=0).assign(items=table["items"].groupby(band).sum())


if __name__ == "__main__":
    main()
