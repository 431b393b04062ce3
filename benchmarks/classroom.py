"""A class on one loopback server, while one more visitor keeps it busy with long fits. It fails on an error or a leak.

Each visitor takes the lesson's main route with numbers and a message of their own, opens a sample, and explores a
small table of their own. Most are light clients, since thirty browsers on the server's cores would mostly measure the
browsers. With --million, one visitor in Chromium uploads a million votes instead.

Run it from the project's root: python -m benchmarks.classroom [--browsers 30] [--million]
"""

import argparse
import random
import re
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from playwright.sync_api import TimeoutError as BrowserTimeout
from websockets.exceptions import ConnectionClosed

from benchmarks.base_case import ITEMS, as_files, simulated
from benchmarks.large_upload import time_large_upload
from benchmarks.measuring import print_heading, print_row
from benchmarks.visitors import BrowserVisitor, LightVisitor, PageFault, harness, in_chromium, server_memory
from mlabel_core.reading.options import DEFAULT_OPTIONS
from mlabel_core.teaching.bayes.figures import percent
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.work.project import Project
from mlabel_core.work.store import Store
from mlabel_core.work.work import Work

Visitor = BrowserVisitor | LightVisitor
Timings = list[tuple[str, float]]

MOST_VISITORS = 200
MOST_LONG_FITS = 500
PRIVATE_WORD = re.compile("pupil[a-z]{2}")


def private_word(seat: int) -> str:
    return "pupil" + "".join(ascii_lowercase[letter] for letter in divmod(seat, len(ascii_lowercase)))


def tour(visitor: Visitor, seat: int) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each action with its part of the tour. What it must show follows from this visitor's own numbers and word."""
    word, prevalence = private_word(seat), (seat + 1) / 1000
    once, twice = (percent(1 / (1 + (1 - prevalence) / prevalence * (0.04 / 0.97) ** tests)) for tests in (1, 2))
    yield "Opening the lesson", partial(visitor.open, f"/bayes?step=3&prevalence={prevalence}", shown=[once])
    yield "Lesson", partial(visitor.press, "Next", shown=["Take the test again", twice])
    yield "Lesson", partial(visitor.press, "Next", shown=["The chance of spam"])
    write = partial(visitor.write, "Type or paste a message", f"Free tickets for {word}", button="Check")
    yield "Lesson", partial(write, shown=["Unknown to the filter", word])
    yield "Lesson", partial(visitor.press, "Next", shown=["E-step 1"])
    yield "Lesson", partial(visitor.press, "Take an M-step", shown=["M-step 2"])

    labelled = [(slug, each) for slug, each in SAMPLES.items() if slug not in ("llmfao", "spans", "boxes")]
    slug, sample = labelled[seat % len(labelled)]
    fitted, measured = "Differ from the majority", "Krippendorff"
    yield "Samples", partial(visitor.open, f"/?sample={slug}", shown=[fitted, sample.title])
    yield "Samples", partial(visitor.go, "Disagreement", shown=[measured, sample.title])
    yield "Samples", partial(visitor.go, "Data", shown=["How it was read", sample.title])

    paste = partial(visitor.write, "Cells copied from a spreadsheet, CSV or JSON", own_table(seat), button="Read")
    own = ["Pasted data", f"{20 + seat} items"]
    yield "Own data", partial(paste, shown=own)
    yield "Own data", partial(visitor.go, "Disagreement", shown=[measured, word, *own])
    yield "Own data", partial(visitor.go, "EM, live", shown=[fitted, *own])


def own_table(seat: int) -> str:
    rng, classes = random.Random(seat), [f"{private_word(seat)} {kind}" for kind in ("cat", "dog")]
    rows = (
        [f"photo {item}", *(classes[(item + (rng.random() < 0.2)) % 2] for _ in range(3))] for item in range(20 + seat)
    )
    return "\n".join(["item,Ana,Ben,Chi", *map(",".join, rows)])


def attend(url: str, seat: int, *, has_browser: bool, think: float) -> Timings:
    rng, timings = random.Random(seat), []
    with in_chromium(url) if has_browser else closing(LightVisitor(url)) as visitor:
        for number, (part, action) in enumerate(tour(visitor, seat), 1):
            time.sleep(think * rng.uniform(0.2, 1.8))
            start = time.perf_counter()
            try:
                text = action()
                if others := set(PRIVATE_WORD.findall(text)) - {private_word(seat)}:
                    raise PageFault(f"the page leaks {sorted(others)}")
            except (PageFault, TimeoutError, BrowserTimeout) as fault:
                raise PageFault(f"visitor {seat}, action {number}: {fault}") from None
            timings.append((f"{part} | {'Chromium' if has_browser else 'light'}", time.perf_counter() - start))
    return timings


def saved_large_work(items: int, words: int, folder: Path) -> str:
    """The address of work that the server will find among its own."""
    work = Work(Project.read(as_files(simulated(items, words=words), "parquet"), DEFAULT_OPTIONS), Store(folder))
    work.edit(lambda same: same, needs_saving=True)
    return f"work={work.key}"


def keep_fitting(visitor: LightVisitor, query: str, dismissed: threading.Event) -> int:
    """One fit after another, until the visitor's connection is closed. Returns how many were begun."""
    for begun in range(1, MOST_LONG_FITS + 1):
        with suppress(ConnectionClosed):
            visitor.change(f"{query}&method=auto&shrinkage={5 + begun % 2}", shown=["Differ from the majority"])
        if dismissed.is_set():
            break
    return begun


def hold_class(url: str, process_id: int, options: argparse.Namespace, folder: Path) -> None:
    attend(url, MOST_VISITORS, has_browser=False, think=0)
    print(f"Server's memory after a first visitor: {server_memory(process_id)}.", flush=True)
    timings: Timings = []
    fitter, dismissed = LightVisitor(url), threading.Event()
    with ThreadPoolExecutor(options.visitors + 1) as pool:
        if options.fit_items:
            query = saved_large_work(options.fit_items, options.fit_words, folder)
            fitter.open(f"/?{query}&method=majority", shown=["Differ from the majority"])
            fits = pool.submit(keep_fitting, fitter, query, dismissed)
            print(f"With the long fit's {options.fit_items:,} items: {server_memory(process_id)}.", flush=True)
        try:
            for number in range(1, options.classes + 1):
                start = time.perf_counter()
                visits = [
                    pool.submit(attend, url, seat, has_browser=seat < options.browsers, think=options.think)
                    for seat in range(options.visitors)
                ]
                timings += [timing for visit in visits for timing in visit.result()]
                seconds = time.perf_counter() - start
                print(f"After class {number}, which took {seconds:.0f} s: {server_memory(process_id)}.", flush=True)
        finally:
            dismissed.set()
            fitter.close()
        if options.fit_items:
            print(f"Long fits begun meanwhile, back to back: {fits.result()}.")
    print(f"{options.visitors} visitors met no error and saw nothing of each other's.")
    print_timings(timings)


def print_timings(timings: Timings) -> None:
    rows = defaultdict(list)
    for row, seconds in timings:
        rows[row].append(seconds)
    rows["All | all"] = [seconds for _, seconds in timings]
    print_heading("Part", "Visitor", "Responses", "Median, s", "Slowest, s")
    for row, values in rows.items():
        print_row(row, len(values), f"{statistics.median(values):.2f}", f"{max(values):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, MOST_VISITORS + 1), metavar="N")
    parser.add_argument("--browsers", type=int, default=1, help="how many of the visitors use Chromium")
    parser.add_argument("--think", type=float, default=4, help="mean seconds before each action")
    parser.add_argument("--classes", type=int, default=1, help="classes in a row, to see the memory level off")
    parser.add_argument("--fit-items", type=int, default=ITEMS, help="size of the long fit; 0 for none")
    parser.add_argument("--fit-words", type=int, default=0, help="give its items a text of so many words")
    parser.add_argument("--million", action="store_true", help="time the large upload instead")
    parser.add_argument("--items", type=int, default=ITEMS, help="size of the large upload, at 5 votes each")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, harness.Server(folder) as server:
        try:
            if options.million:
                time_large_upload(server.url, server.process.pid, options.items, Path(folder))
            else:
                hold_class(server.url, server.process.pid, options, Path(folder))
        except PageFault as fault:
            raise SystemExit(f"Failed: {fault}.\n{server.log.read_text()}") from None
        if "Traceback" in (log := server.log.read_text()):
            raise SystemExit(f"The server logged an error.\n{log}")


if __name__ == "__main__":
    main()
