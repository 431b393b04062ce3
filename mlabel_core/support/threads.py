"""Work on large arrays, shared among the cores. numpy, scipy and pyarrow free the interpreter while they compute."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

N_THREADS = min(os.cpu_count() or 1, 8)


def in_threads(work: Callable[[T], R], parts: Sequence[T]) -> list[R]:
    """Returns a list of the results of calling `work` on each part, in several threads. It is in the parts' order, so
    that the results' sum does not depend on the number of threads.

    The calling thread takes parts too, so it never queues behind another visitor's long fit.
    """
    waiting, results = enumerate(list(parts)), dict[int, R]()

    def take_parts() -> None:
        for position, part in waiting:
            results[position] = work(part)

    helpers = [_pool(os.getpid()).submit(take_parts) for _ in range(min(len(parts), N_THREADS) - 1)]
    take_parts()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[position] for position in range(len(parts))]


def single_threaded_blas() -> Any:
    """Immediately limits matrix products to one thread, and returns a context manager that lifts the limit on exit."""
    return _blas().limit(limits=1, user_api="blas")


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Returns this process's pool of threads. A forked child needs its own, since it inherits no threads."""
    return ThreadPoolExecutor(N_THREADS, thread_name_prefix="mlabel")


@cache
def _blas() -> Any:
    """Returns the controller of the linear algebra libraries' threads."""
    return ThreadpoolController()
