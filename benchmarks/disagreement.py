"""Times each view of the disagreement page in Chromium, on a warm server.

Run it from the project's root: python -m benchmarks.disagreement [FILE...] [--repeats N]

The default files are the adult_content crowd in ../shared. A new visitor uploads them and opens the views in turn, so
Overall includes computing the summary, and Items the fit. The first visitor only warms the server.
"""

import argparse
import re
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.crowd_sets import USUAL_FOLDER
from benchmarks.visitors import harness

ADULT_CONTENT = USUAL_FOLDER / "adult_content"

# Resolves once the script has ended and the view's charts and tables are painted.
DRAWN = """async (view) => {
    const paint = () => new Promise(requestAnimationFrame);
    const isDrawn = (root) => root
        && document.querySelector('[data-test-script-state="notRunning"]')
        && root.querySelector('[data-testid="stMetric"], [data-testid="stDataFrame"] canvas')
        && !root.querySelector('[data-testid="stSkeleton"]')
        && [...root.querySelectorAll('[data-testid="stPlotlyChart"]')].every((chart) => chart.querySelector(".xtick"));
    while (!isDrawn(document.querySelector(`.st-key-view-${view}`))) await paint();
    await paint();
}"""


def visit(page: Page, address: str, files: list[Path]) -> dict[str, float]:
    page.goto(f"{address}/data")
    harness.settle(page)
    page.locator("input[type=file]").first.set_input_files(files)
    page.wait_for_url(re.compile("work="))
    harness.settle(page)
    seconds = {}
    for view in ("Overall", "Classes", "Assessors", "Items"):
        if view == "Overall":
            link = page.get_by_test_id("stTopNavLink").filter(has_text="Disagreement").last
        else:
            link = page.locator(".st-key-views").get_by_text(view, exact=True)
        start = time.perf_counter()
        link.click()
        page.evaluate(DRAWN, view.lower())
        seconds[view] = time.perf_counter() - start
        harness.settle(page)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=[ADULT_CONTENT / "votes.csv", ADULT_CONTENT / "gold.csv"]
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if missing := [str(file) for file in options.files if not file.is_file()]:
        parser.error(f"cannot find {', '.join(missing)}: name a file of votes")
    visits = []
    with tempfile.TemporaryDirectory() as folder, harness.Server(folder) as server, harness.chromium() as browser:
        for _ in range(1 + options.repeats):
            page = harness.new_page(browser)
            visits.append(visit(page, server.url, options.files))
            page.context.close()
    for view in visits[0]:
        seconds = [each[view] for each in visits[1:]]
        print(f"{view:<10} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
