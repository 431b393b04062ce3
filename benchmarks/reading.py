"""How often generated coding sheets are read right, and how long many questions, classes and votes take.

python -m benchmarks.reading [--sheets N] [--first-seed S]
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.measuring import print_heading, print_row
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from tests.reading.sheets import OUTCOMES, case, outcome

_ITEMS, _CODERS = 2_000, ("Anna", "Ben", "Chloe")


def score_sheets(seeds: range) -> None:
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each in map(case, seeds):
        tallies[each.layout][outcome(each)] += 1
    print_heading("Layout", *(name.capitalize() for name in OUTCOMES))
    for layout, tally in [*sorted(tallies.items()), ("all", sum(tallies.values(), Counter[str]()))]:
        print_row(layout, *(tally[name] for name in OUTCOMES))


def time_questions() -> None:
    shapes = {"a row per vote": _long, "a column per question and coder": _wide, "a file per coder": _files}
    print_heading(f"CPU seconds for {_ITEMS:,} items and 3 coders", "10 questions", "50", "100")
    for title, shape in shapes.items():
        print_row(title, *(_seconds(shape(_votes(number)), number) for number in (10, 50, 100)))
    print_row("tick-all-that-apply classes", *(_seconds(_ticks(n), n, ticks="each") for n in (10, 50, 100)))


def _seconds(uploads: list[Upload], questions: int, ticks: str = "ask") -> str:
    def read() -> None:
        if len(read_files(uploads, ReadOptions.from_json({"ticks": ticks})).questions) != questions:
            raise SystemExit(f"The {questions} questions were misread.")

    return f"{min(_cpu(read) for _ in range(2)):.2f}"


def _cpu(job: Callable[[], None]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def _votes(questions: int) -> pd.DataFrame:
    """A row per item and coder, and a column of codes per question."""
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.integers(4, size=(_ITEMS, questions)), len(_CODERS), axis=0)
    votes = np.where(rng.random(truth.shape) < 0.75, truth, rng.integers(4, size=truth.shape))
    index = pd.MultiIndex.from_product([range(1, _ITEMS + 1), _CODERS], names=["item", "coder"])
    return pd.DataFrame(votes, index, [f"v{number + 1}" for number in range(questions)])


def _upload(table: pd.DataFrame, name: str = "votes") -> Upload:
    return Upload(f"{name}.csv", table.to_csv().encode())


def _long(votes: pd.DataFrame) -> list[Upload]:
    return [_upload(votes)]


def _wide(votes: pd.DataFrame) -> list[Upload]:
    return [_upload(pd.concat([own.add_suffix(f"_{coder}") for coder, own in _by_coder(votes).items()], axis=1))]


def _files(votes: pd.DataFrame) -> list[Upload]:
    return [_upload(own, coder) for coder, own in _by_coder(votes).items()]


def _by_coder(votes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(coder): own.droplevel("coder") for coder, own in votes.groupby(level="coder")}


def _ticks(classes: int) -> list[Upload]:
    rng, index = np.random.default_rng(0), _votes(1).index
    ticked = (rng.choice(classes, rng.integers(1, 5), replace=False) for _ in index)
    return [_upload(pd.DataFrame({"labels": [";".join(f"tag {n}" for n in each) for each in ticked]}, index))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sheets", type=int, default=800)
    parser.add_argument("--first-seed", type=int, default=20_000)
    given = parser.parse_args()
    time_questions()
    score_sheets(range(given.first_seed, given.first_seed + given.sheets))
