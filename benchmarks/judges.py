"""The corrected rate's intervals on simulated judges: coverage, width, and distance from ppi-python's.

Run it as `python -m benchmarks.judges`.
"""

from importlib import import_module

import numpy as np
from scipy import sparse

from mlabel_core.analysis.judging.rates import correct_shares

TRIALS = 2000
JUDGES = [(0.95, 0.85), (0.7, 0.95), (0.99, 0.6), (0.8, 0.8), (0.6, 0.6), (0.9, 0.98)]
SIZES = [(50, 3000, 0.05), (50, 3000, 0.3), (200, 3000, 0.05), (200, 3000, 0.3), (2000, 20_000, 0.3)]


def trial(rng: np.random.Generator, n: int, items: int, share: float, judge: tuple[float, float]) -> list[float]:
    human = rng.random(items) < share
    said = (rng.random(items) < np.where(human, judge[0], 1 - judge[1])).astype(int)
    labels = sparse.coo_array((np.ones(n), (np.arange(n), human[:n].astype(int))), shape=(n, 2))
    found = correct_shares(labels, said[:n], said)[1]
    ends = np.array([found.corrected.low, found.corrected.high])
    peer = np.ravel(import_module("ppi_py").ppi_mean_ci(human[:n] * 1.0, said[:n] * 1.0, said[n:] * 1.0, alpha=0.05))
    widths = [ends[1] - ends[0], found.alone.high - found.alone.low]
    return [ends[0] <= share <= ends[1], peer[0] <= share <= peer[1], *widths, np.abs(ends - peer).max()]


def main() -> None:
    rng = np.random.default_rng(0)
    print("labels  items  share  sensitivity  specificity  covers  ppi-python  width / people's  ends differ by")
    for n, items, share in SIZES:
        for judge in JUDGES:
            covers, peer, width, alone, apart = np.mean([trial(rng, n, items, share, judge) for _ in range(TRIALS)], 0)
            print(
                f"{n:6} {items:6} {share:6.0%} {judge[0]:12.2f} {judge[1]:12.2f} {covers:7.1%} {peer:11.1%} "
                f"{width / alone:17.2f} {apart:15.4f}"
            )


if __name__ == "__main__":
    main()
