"""What 50 random trusted answers do for `auto`'s confidence: `python -m benchmarks.known_answers [FOLDER]`."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

import mlabel_core as ml
from benchmarks.crowd_sets import DESIGNS, USUAL_FOLDER, read_sets, scores, thinned
from mlabel_core.data.dataset import UNKNOWN


@click.command()
@click.argument("folder", type=Path, default=USUAL_FOLDER)
@click.option("--answers", default=50)
@click.option("--seeds", default=5)
@click.option("--design", type=click.Choice(list(DESIGNS)), help="Thin the votes first.")
def main(folder: Path, answers: int, seeds: int, design: str | None) -> None:
    rows = {}
    for name, full in read_sets(folder).items():
        data = thinned(full, design, 0) if design else full
        unaided, known = ml.fit(data).probabilities, np.flatnonzero(data.gold != UNKNOWN)
        for seed in range(seeds):
            is_given = np.isin(np.arange(len(data.gold)), np.random.default_rng(seed).choice(known, answers, False))
            others = replace(data, gold=np.where(is_given, UNKNOWN, data.gold))
            aided = ml.fit(replace(data, gold=np.where(is_given, data.gold, UNKNOWN)), trust_gold=True).probabilities
            for given, probabilities in (("none", unaided), (str(answers), aided)):
                got = scores(probabilities, others)
                rows[given, name, seed] = got | {"absolute gap": abs(got["too sure"])}
    by_set = pd.DataFrame(rows).T.rename_axis(["answers", "set", "seed"]).groupby(["answers", "set"]).mean()
    print(by_set.round(2).to_string(), by_set.groupby("answers").mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
