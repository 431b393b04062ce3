"""Real crowd sets cut down to one or two votes an item: `python -m benchmarks.thin [FOLDER]`."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.accuracy import METHODS, answer
from benchmarks.crowd_sets import DESIGNS, USUAL_FOLDER, read_sets, scores, thinned


@click.command()
@click.argument("folder", type=Path, default=USUAL_FOLDER)
@click.option("--method", "methods", type=click.Choice(METHODS), multiple=True)
@click.option("--seeds", default=3)
def main(folder: Path, methods: tuple[str, ...], seeds: int) -> None:
    rows = {}
    for name, full in read_sets(folder).items():
        for design, seed in ((design, seed) for design in DESIGNS for seed in range(seeds)):
            data = thinned(full, design, seed)
            majority = scores(data.counts / np.maximum(data.votes_per_item, 1)[:, None], data)["accuracy"]
            for method in methods or ("majority", "auto", "DawidSkene", "CROWDLAB"):
                if (probabilities := answer(replace(data), method)) is not None:
                    got = scores(probabilities, data)
                    kind = "features" if data.has_features else "none"
                    rows[method, design, kind, name, seed] = got | {"gain": got["accuracy"] - majority}
    table = pd.DataFrame(rows).T.rename_axis(["method", "design", "features", "set", "seed"])
    by_set = table.groupby(["method", "design", "features", "set"], sort=False).mean()
    print(f"Gain over majority vote\n{by_set['gain'].unstack('design').round(1).to_string()}\n")
    print(f"Means\n{by_set.groupby(['method', 'design', 'features']).mean().round(2).to_string()}\n")
    overall = by_set.groupby("method").agg({"gain": ["mean", "min"], "log loss": "mean", "too sure": ["mean", "max"]})
    print(f"Over all sets and designs\n{overall.round(2).to_string()}")


if __name__ == "__main__":
    main()
