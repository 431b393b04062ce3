"""Pictures: how quickly Review moves through 20,000 of them, or what features from them add on CIFAR-10N.

python -m benchmarks.pictures [--pictures 20000]
python -m benchmarks.pictures --accuracy    (needs mlabel[embed], and downloads its model)
"""

import argparse
import io
import os
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import mlabel_core as ml
from benchmarks.measuring import print_heading, print_row, timed
from benchmarks.visitors import BrowserVisitor, harness, in_chromium, server_memory

CIFAR = Path(__file__).parents[2] / "shared" / "data" / "pictures" / "cifar10n"
SEEDS = range(5)
PRESSES = 21

_CLASSES, _ASSESSORS, _FEATURES, _SCENES = 5, 30, 384, 97
_PICTURE = "document.querySelector('.picture.large img')"


def simulate(count: int, folder: Path) -> list[Path]:
    """Three simulated votes on each of so many JPEGs of 640 × 480, and as many features as `--embed` would give."""
    random = np.random.default_rng(0)
    scenes = []
    for _ in range(_SCENES):
        stream = io.BytesIO()
        Image.fromarray(random.integers(256, size=(12, 16, 3), dtype=np.uint8)).resize((640, 480)).save(stream, "JPEG")
        scenes.append(stream.getvalue())
    names = [f"photo-{number:05}" for number in range(count)]
    with zipfile.ZipFile(folder / "pictures.zip", "w") as archive:
        for number, name in enumerate(names):
            archive.writestr(f"photos/{name}.jpg", scenes[number % _SCENES] + name.encode())
    truth = random.integers(_CLASSES, size=count)
    said = np.where(random.random((count, 3)) < 0.75, truth[:, None], random.integers(_CLASSES, size=(count, 3)))
    who = (random.integers(_ASSESSORS, size=(count, 1)) + np.arange(3) * 7) % _ASSESSORS
    votes = {"item": np.repeat(names, 3), "assessor": who.ravel(), "label": np.array([*"abcde"])[said.ravel()]}
    pd.DataFrame(votes).to_csv(folder / "votes.csv", index=False)
    pd.DataFrame({"item": names}).to_csv(folder / "items.csv", index=False)
    features = 0.1 * random.normal(size=(_CLASSES, _FEATURES))[truth] + random.normal(size=(count, _FEATURES))
    np.save(folder / "features.npy", features.astype(np.float32))
    return [folder / name for name in ("votes.csv", "items.csv", "features.npy", "pictures.zip")]


def next_item(visitor: BrowserVisitor) -> float:
    """Seconds from a key until the next item's picture is decoded in the browser."""
    before = visitor.page.evaluate(f"{_PICTURE}.alt")
    started = time.perf_counter()
    visitor.page.keyboard.press("1")
    visitor.page.wait_for_function(f"old => {_PICTURE}?.naturalWidth && {_PICTURE}.alt != old", arg=before, polling=5)
    seconds = time.perf_counter() - started
    visitor.finished([])
    return seconds


def cpu_seconds(process_id: int) -> float:
    """NaN but on Linux."""
    stat = Path(f"/proc/{process_id}/stat")
    return sum(map(int, stat.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK") if stat.exists() else np.nan


def measure_review(count: int, folder: Path) -> None:
    files = simulate(count, folder)
    print(f"{count:,} simulated pictures in a zip of {files[-1].stat().st_size / 1e6:,.0f} MB.")
    print_heading("Action", "Seconds", "Server's memory")
    with harness.Server(folder) as server, in_chromium(server.url) as visitor:

        def step(title: str, action: Callable[[], object]) -> None:
            print_row(title, f"{timed(action)[0]:.1f}", server_memory(server.process.pid))

        visitor.open("/data", shown=["Bring your data"])
        visitor.page.locator("input[type=file]").first.set_input_files(files)
        step("Upload, read and save", partial(visitor.finished, [f"Found pictures for {count:,}"]))
        step("Review, with its first fit", partial(visitor.go, "Review", shown=["Queue", "Item photo-"]))
        before = cpu_seconds(server.process.pid)
        seconds = [next_item(visitor) for _ in range(PRESSES)]
        cpu = (cpu_seconds(server.process.pid) - before) / PRESSES
        spread = f"{statistics.median(seconds):.2f}, at most {max(seconds):.2f}; {cpu:.2f} of the server's CPU"
        print_row(f"The next item, median of {PRESSES}", spread, server_memory(server.process.pid))
        visitor.go("Disagreement", shown=["Krippendorff"])
        visitor.page.locator(".st-key-views").get_by_text("Items", exact=True).click()
        step("The gallery", partial(visitor.finished, ["Click an id"]))


def measure_accuracy() -> None:
    votes, gold = pd.read_csv(CIFAR / "votes.csv"), pd.read_csv(CIFAR / "gold.csv", index_col="item")["label"]

    def right(each: int, seed: int, embed: bool) -> float:
        kept = votes.sample(frac=1, random_state=seed).groupby("item").head(each)
        data = ml.read(kept, items=CIFAR / "items.csv", pictures=CIFAR / "pictures.zip", embed=embed)
        return float((ml.fit(data).labels.reindex(gold.index) == gold).mean())

    print_heading("Votes an item", "Auto", "Auto with --embed", "Its worst draw")
    for each in (1, 2, 3):
        without, with_them = ([right(each, seed, embed) for seed in SEEDS] for embed in (False, True))
        print_row(each, *(f"{share:.1%}" for share in (np.mean(without), np.mean(with_them), min(with_them))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pictures", type=int, default=20_000)
    parser.add_argument("--accuracy", action="store_true")
    options = parser.parse_args()
    if options.accuracy and not CIFAR.is_dir():
        raise SystemExit(f"Skipped: it needs CIFAR-10N in {CIFAR}.")
    with tempfile.TemporaryDirectory() as folder:
        measure_accuracy() if options.accuracy else measure_review(options.pictures, Path(folder))


if __name__ == "__main__":
    main()
