"""How many more wrong labels the first tenth of the review queue holds than a random tenth, on real crowds.

    python -m benchmarks.review_lift [--method auto] [--data ../shared/data/crowd]

Each folder holds votes.csv, gold.csv and perhaps items.csv. Only items with gold are counted; the fit never sees it.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import mlabel_core as ml
from benchmarks.crowd_sets import USUAL_FOLDER, read_sets
from benchmarks.measuring import print_heading, print_row
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.work.review.queue import by_doubt

HEAD_SHARE = 0.1


@dataclass(frozen=True)
class Lift:
    items: int
    wrong_overall: float
    wrong_at_head: float

    @property
    def times(self) -> float:
        return self.wrong_at_head / self.wrong_overall


def measure(data: Dataset, method: str = "auto") -> Lift:
    result = ml.fit(data, method=method)
    order = by_doubt(result)
    order = order[data.gold[order] != UNKNOWN]
    wrong = result.label_positions[order] != data.gold[order]
    return Lift(len(order), float(wrong.mean()), float(wrong[: round(HEAD_SHARE * len(order))].mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--data", type=Path, default=USUAL_FOLDER)
    arguments = parser.parse_args()
    sets, lifts = read_sets(arguments.data), []
    print_heading("Set", "Items with gold", "Wrong overall", "Wrong in the first 10%", "Lift")
    for name, data in sets.items():
        lift = measure(data, arguments.method)
        lifts.append(lift.times)
        print_row(
            name, f"{lift.items:,}", f"{lift.wrong_overall:.1%}", f"{lift.wrong_at_head:.1%}", f"{lift.times:.1f}"
        )
    print_row("**Mean**", "", "", "", f"**{mean(lifts):.2f}**")


if __name__ == "__main__":
    main()
