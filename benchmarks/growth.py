"""How a fit's time grows with the classes, the assessors and the text: `python -m benchmarks.growth`."""

import time

import mlabel_core as ml
from benchmarks.base_case import simulated
from benchmarks.measuring import print_heading, print_row
from mlabel_core.teaching.experiments.simulation import Tables

CASES: dict[str, dict[str, int]] = {
    "The base case": {},
    **{f"{count} classes": {"classes": count} for count in (2, 20, 50)},
    **{f"{count:,} assessors": {"assessors": count} for count in (50, 5_000, 50_000)},
    **{
        f"{items:,} texts of {words} words": {"items": items, "words": words}
        for items, words in ((20_000, 20), (20_000, 200), (200_000, 20))
    },
}


def measure(tables: Tables, method: str) -> str:
    """The number of iterations depends on the data, so the time for one is given too."""
    started = time.perf_counter()
    data = ml.read(tables.votes, items=tables.items if method == "em-prior" else None)
    first, *_, last = ticks = [time.perf_counter() for _ in ml.iterate(data, method, C=1)]
    iterations = len(ticks) - 1
    return f"{last - started:.2f} s: {iterations} × {1000 * (last - first) / iterations:.0f} ms"


def main() -> None:
    print_heading("Data", "EM+Prior, C=1", "Dawid-Skene")
    for title, case in CASES.items():
        tables = simulated(**case)
        print_row(title, measure(tables, "em-prior"), measure(tables, "dawid-skene"))


if __name__ == "__main__":
    main()
