"""The time and peak memory of whole commands: `python -m benchmarks.commands`.

It fails if ten times the votes take over 12 times as long or 4 GB, or the help takes over 0.3 s.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.base_case import ITEMS, VOTES_PER_ITEM, as_files, simulated
from benchmarks.measuring import print_heading, print_row, timed

MLABEL = str(Path(sys.executable).with_name("mlabel"))
FIT = "fit votes.{0} --items items.{0} --method em-prior --C 1 --out labels.{0}"
TEN_MILLION_VOTES = "--items 2000000 --votes-per-item 5 --assessors 1000 --classes 10 --features 32"
# A child's peak starts at its parent's size, so a small launcher stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(arguments: str, folder: str, remark: str = "") -> tuple[float, float]:
    """Seconds, and gigabytes in the largest process."""
    printed = subprocess.check_output([sys.executable, "-c", _LAUNCHER, MLABEL, *arguments.split()], cwd=folder)
    seconds, peak = map(float, printed.split())
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    print_row(f"mlabel {arguments}{remark}", f"{seconds:.1f} s", f"{gigabytes:.2f} GB")
    return seconds, gigabytes


def measure_fit(items: int, format: str, folder: str) -> tuple[float, float]:
    for file in as_files(simulated(items), format):
        Path(folder, file.name).write_bytes(file.content)
    return measure(FIT.format(format), folder, f", {items * VOTES_PER_ITEM:,} votes")


def main() -> None:
    print_heading("Command", "Time", "Peak memory")
    helped, _ = timed(lambda: subprocess.check_output([MLABEL, "--help"]), 7)
    print_row("mlabel --help", f"{helped:.2f} s", "")
    with tempfile.TemporaryDirectory() as folder:
        measure_fit(ITEMS, "csv", folder)
        base, _ = measure_fit(ITEMS, "parquet", folder)
        tenfold, gigabytes = measure_fit(10 * ITEMS, "parquet", folder)
        measure("paper", folder)
        measure(f"simulate {TEN_MILLION_VOTES} --format parquet --out simulated", folder)
    print(f"\nTen times the votes take {tenfold / base:.1f} times as long.")
    if tenfold > 12 * base or gigabytes >= 4 or helped > 0.3:
        raise SystemExit("Not as required.")


if __name__ == "__main__":
    main()
