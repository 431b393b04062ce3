"""Many questions: how the reading grows with them, and how long a switch of question takes in Chromium.

python -m benchmarks.questions [--questions 50] [--items 2000]
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect

from benchmarks.measuring import print_heading, print_row
from benchmarks.visitors import harness
from mlabel_core.reading.options import DEFAULT_OPTIONS, Upload
from mlabel_core.work.project import Project
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store

CLASSES = np.array(["cat", "dog", "fox", "owl"])
CODERS = ("ann", "bob", "cy")
PAGES = {"Review": "review?", "Disagreement": "disagreement?view=overall&", "Data": "data?", "EM, live": "?"}
SWITCHES = 7


def coding_sheet(questions: int, items: int, *, texts: bool = False) -> list[Upload]:
    """Three simulated coders, each right four times in five. A text is twenty random words."""
    rng = np.random.default_rng(0)
    truth = rng.integers(len(CLASSES), size=(items, questions)).repeat(len(CODERS), axis=0)
    given = np.where(rng.random(truth.shape) < 0.75, truth, rng.integers(len(CLASSES), size=truth.shape))
    ids = np.array([f"item-{number}" for number in range(items)])
    votes = pd.DataFrame(CLASSES[given], columns=[f"variable {number + 1}" for number in range(questions)])
    tables = {"votes": votes.assign(item=ids.repeat(len(CODERS)), coder=CODERS * items)}
    if texts:
        words = [" ".join(f"word{number}" for number in row) for row in rng.zipf(1.3, (items, 20)) % 3000]
        tables["items"] = pd.DataFrame({"item": ids, "text": words})
    return [Upload(f"{name}.csv", table.to_csv(index=False).encode()) for name, table in tables.items()]


def measure_reading(most: int, items: int) -> None:
    print_heading("Questions", "CPU seconds to read", "For each question")
    Project.read(coding_sheet(2, 100), DEFAULT_OPTIONS)
    for questions in (most // 5, most // 2, most, 2 * most):
        uploads, started = coding_sheet(questions, items), time.process_time()
        found = len(Project.read(uploads, DEFAULT_OPTIONS).datasets)
        seconds = time.process_time() - started
        print_row(found, f"{seconds:.2f}", f"{seconds / found:.3f}")


def cpu_seconds(server: Any) -> float:
    """On Linux."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def switch(page: Page, server: Any, question: str) -> tuple[float, float]:
    """The seconds from the choice until the page has run to its end, and those of the server's processor."""
    page.get_by_role("combobox", name="Question").first.fill(question)
    option = page.get_by_role("option", name=f"Question: {question}", exact=True)
    option.wait_for()
    started, used = time.perf_counter(), cpu_seconds(server)
    option.click()
    page.wait_for_url(f"**question={question.replace(' ', '+')}*")
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    spent = time.perf_counter() - started, cpu_seconds(server) - used
    harness.settle(page)
    return spent


def measure_switches(questions: int, items: int, folder: Path) -> None:
    print_heading("Switch to a question not yet shown", "Median seconds", "Slowest", "Server's CPU, median")
    with harness.Server(folder) as server, harness.chromium() as browser:
        for texts in (False, True):
            project = Project.read(coding_sheet(questions, items, texts=texts), DEFAULT_OPTIONS)
            key = Store(folder).create(record_of(project))
            for title, address in PAGES.items():
                page = harness.new_page(browser)
                page.goto(f"{server.url}/{address}work={key}")
                harness.settle(page)
                waits, used = zip(
                    *(switch(page, server, name) for name in [*project.datasets][-SWITCHES:]), strict=True
                )
                figures = statistics.median(waits), max(waits), statistics.median(used)
                print_row(title + ", items with texts" * texts, *(f"{seconds:.2f}" for seconds in figures))
                page.context.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--items", type=int, default=2000)
    given = parser.parse_args()
    measure_reading(given.questions, given.items)
    with tempfile.TemporaryDirectory() as folder:
        measure_switches(given.questions, given.items, Path(folder))


if __name__ == "__main__":
    main()
