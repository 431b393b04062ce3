"""Stopwatches, and the Markdown tables in which the benchmarks answer."""

import statistics
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The median time and the last answer."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), answer


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
