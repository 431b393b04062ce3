"""EM+Prior with π from shares and from agreement, on the sets with features: `python -m benchmarks.priors [FOLDER]`."""

from pathlib import Path

import click
import pandas as pd

import mlabel_core as ml
from benchmarks.crowd_sets import USUAL_FOLDER, read_sets, scores, thinned
from mlabel_core.inference.settings import PRIORS


@click.command()
@click.argument("folder", type=Path, default=USUAL_FOLDER)
def main(folder: Path) -> None:
    rows = {}
    for name, full in read_sets(folder).items():
        if not full.has_features:
            continue
        for design, data in (("all", full), ("one+15%", thinned(full, "one+15%", 0))):
            majority = scores(ml.fit(data, "majority").probabilities, data)["accuracy"]
            for prior in PRIORS:
                got = scores(ml.fit(data, "em-prior", prior=prior).probabilities, data)
                rows[design, prior, name] = got | {"gain": got["accuracy"] - majority}
    table = pd.DataFrame(rows).T.sort_index()
    print(table.round(2).to_string(), table.groupby(level=[0, 1]).mean().round(2).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
