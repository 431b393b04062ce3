"""This checkout beside an earlier one, in one run: `python -m benchmarks.beside FOLDER`.

The two take turns, so that a busy machine slows both alike. It fails if this one is more than a fifth slower.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.landing import DRAWN
from benchmarks.measuring import print_heading, print_row, timed
from benchmarks.visitors import LightVisitor, harness, in_chromium

MOST_RATIO = 1.2
FITTED = ["Differ from the majority"]


def _python(root: Path, *arguments: str) -> str:
    environment = {**os.environ, "PYTHONPATH": str(root)}
    return subprocess.check_output([sys.executable, *arguments], cwd=root, env=environment, text=True)


def time_help(root: Path) -> dict[str, float]:
    seconds, _ = timed(lambda: _python(root, "-c", "from mlabel_core.cli import main; main()", "--help"), 5)
    return {"mlabel --help": seconds}


def time_landing(root: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        server = harness.Server(folder, {"PYTHONPATH": str(root)}, root=root)
        with server, closing(LightVisitor(server.url)) as visitor:
            cold, _ = timed(lambda: visitor.open("/", shown=FITTED))
            warm, _ = timed(lambda: visitor.open("/", shown=FITTED), 9)
            with in_chromium(server.url) as browser:
                browser.page.goto(server.url, wait_until="commit")
                _, drawn_ms = browser.page.evaluate(DRAWN, "")
    return {
        "The landing page from a cold server": cold,
        "The same from a warm one": warm,
        "The same, drawn in a new Chromium": drawn_ms / 1000,
    }


def time_class(root: Path) -> dict[str, float]:
    """Each checkout takes its own tour, since the pages' words may differ."""
    printed = _python(root, "-m", "benchmarks.classroom")
    (median, slowest), *_ = re.findall(r"All \| all \| \d+ \| (\S+) \| (\S+)", printed)
    return {"A class of thirty, median answer": float(median), "The same, slowest answer": float(slowest)}


PARTS: dict[str, Callable[[Path], dict[str, float]]] = {"help": time_help, "landing": time_landing, "class": time_class}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier commit, as `git worktree add` makes")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # An installed copy has its bytecode, which a checkout may lack.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", folder)
        compare((options.earlier.resolve(), harness.ROOT), options.parts, options.turns)


def compare(roots: tuple[Path, Path], parts: list[str], n_turns: int) -> None:
    for root in roots:
        time_landing(root)
    ratios = []
    print_heading("Median of the turns", "Earlier, s", "Now, s", "Ratio")
    for part in parts:
        turns = [[PARTS[part](root) for root in roots] for _ in range(n_turns)]
        for name in turns[0][0]:
            earlier, now = (statistics.median(turn[side][name] for turn in turns) for side in range(2))
            ratios.append(now / earlier)
            print_row(name, f"{earlier:.3g}", f"{now:.3g}", f"{ratios[-1]:.2f}")
    if max(ratios) > MOST_RATIO:
        raise SystemExit("More than a fifth slower.")


if __name__ == "__main__":
    main()
