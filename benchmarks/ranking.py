"""The speed of `rank` beside evalica's bootstrap, and the coverage of its intervals.

python -m benchmarks.ranking [speed] [coverage] [--resamples N]
"""

import argparse

import evalica

from benchmarks.measuring import print_heading, print_row, timed
from mlabel_core.analysis.ranking.leaderboard import rank
from tests.analysis.ranking.simulation import coverage, dataset, simulate

DESIGNS: dict[str, dict[str, float]] = {
    "Equal assessors": {},
    "Ties, and the left wins 60%": {"ties": 1.0, "bias": 0.6},
    "A quarter of the assessors guess": {"guessers": 5},
    "Five votes an assessor": {"assessors": 600},
    "30 votes an option": {"options": 100, "votes": 1500},
    "13 prompts that suit no option": {"prompts": 13},
    "13 prompts that suit some options": {"prompts": 13, "suit": 0.5},
    "50 prompts that suit some options": {"prompts": 50, "suit": 0.5},
}


def speed(resamples: int) -> None:
    """Both start from a table in memory. evalica's time is scaled to 100 resamples."""
    table = simulate(options=200, votes=1_000_000, assessors=1000)[1]
    winners = table["winner"].map({"left": evalica.Winner.X, "right": evalica.Winner.Y})
    reading, data = timed(lambda: dataset(table))
    ours, _ = timed(lambda: rank(data).to_frame())
    pairs = evalica.bradley_terry, table["left"], table["right"], winners
    theirs, _ = timed(lambda: evalica.bootstrap(*pairs, n_resamples=resamples, bootstrap_method="percentile"))
    theirs *= 100 / resamples
    print_heading("A million comparisons of 200 options", "Seconds", "Times as fast as evalica")
    print_row("evalica, 100 resamples", f"{theirs:.1f}", 1)
    print_row("rank, with intervals", f"{ours:.2f}", f"{theirs / ours:.0f}")
    print_row("The same, with making the Dataset", f"{ours + reading:.2f}", f"{theirs / (ours + reading):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "coverage"])
    parser.add_argument("--resamples", type=int, default=100)
    arguments = parser.parse_args()
    if "speed" in arguments.parts:
        speed(arguments.resamples)
    if "coverage" in arguments.parts:
        print_heading("Simulated votes, 40 runs", "95% intervals that hold the true score")
        for name, design in DESIGNS.items():
            print_row(name, f"{coverage(40, **design):.1%}")
