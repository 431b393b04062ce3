"""How often groups and camps of assessors are found where they are and where they are not, and how long it takes.

Run it from the project's root: python -m benchmarks.groups [--runs N]
"""

import argparse
from collections import Counter
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

import mlabel_core as ml
from benchmarks.crowd_sets import USUAL_FOLDER
from benchmarks.measuring import print_heading, print_row, timed
from mlabel_core.analysis.disagreement.summary import Summary

# The tests have no annotations, so their simulation is kept out of the type check.
crowd = import_module("tests.analysis.disagreement.opinions").crowd

CROWDS: dict[str, dict[str, Any]] = {
    "Alike but for noise": {"strictness": 0},
    "Personal strictness only": {},
    "Personal strictness only, five steps": {"steps": 5},
    "One group stricter": {"stricter": 1},
    "Two camps of 12": {"shift": 1.5},
    "Two camps of 12, five steps": {"shift": 1.5, "steps": 5},
    "Camps of 18 and 6": {"shift": 1.5, "sizes": (18, 6)},
}


def with_groups(data: ml.Dataset, group: Any) -> ml.Dataset:
    return replace(data, assessor_facts=pd.DataFrame({"group": group}, index=data.assessors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    print_heading("Simulated crowd", "p ≤ 0.05", "Camps found without the table", "Anyone flagged", "Cause given")
    for title, design in CROWDS.items():
        counts: Counter[str] = Counter()
        causes: Counter[str] = Counter()
        for seed in range(runs):
            data, camp = crowd(np.random.default_rng(seed), **design)
            told, untold = Summary.of(with_groups(data, camp)), Summary.of(data)
            assert told.assessors and told.cause
            counts["p"] += told.groups.comparisons["group"].is_significant
            counts["camps"] += untold.groups.camps is not None
            counts["flagged"] += bool(told.assessors.flags)
            causes[told.cause.kind] += 1
        said = ", ".join(f"{kind} {n / runs:.0%}" for kind, n in causes.most_common())
        print_row(title, *(f"{counts[key] / runs:.1%}" for key in ("p", "camps", "flagged")), said)

    if (votes := USUAL_FOLDER / "adult_content" / "votes.csv").is_file():
        data = ml.read(votes)
        assert data.assessors is not None
        data = with_groups(data, np.random.default_rng(0).integers(2, size=len(data.assessors)))
        seconds, _ = timed(lambda: Summary.of(data).groups.comparisons["group"].to_json(), 3)
        print(f"\nComparing two groups on adult_content, with 1,000 permutations: {seconds:.2f} s")


if __name__ == "__main__":
    main()
