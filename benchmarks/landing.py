"""Times the landing page in Chromium, on a warm server: first drawing, a changed setting and playback.

Run it from the project's root: python -m benchmarks.landing [--sample SLUG] [--method M] [--repeats N]
"""

import argparse
import os
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import print_heading, print_row
from benchmarks.visitors import harness, in_chromium

UNWATCHED_SECONDS = 8
# Resolves once the player has drawn a run other than the one given, and the browser has painted it.
DRAWN = """async (before) => {
    const paint = () => new Promise(requestAnimationFrame);
    while ((document.querySelector(".player")?.dataset.run ?? before) === before) await paint();
    await paint();
    return [document.querySelector(".player").dataset.run, performance.now()];
}"""

# Plays from the start, and counts the half-steps drawn and the browser's paints until the end.
PLAYED = """async () => {
    const player = document.querySelector(".player");
    const steps = new Set();
    let paints = 0;
    const start = performance.now();
    player.querySelector(".play").click();
    for (; player.classList.contains("playing"); paints++) {
        await new Promise(requestAnimationFrame);
        steps.add(player.dataset.step);
    }
    const seconds = (performance.now() - start) / 1000;
    return [steps.size / seconds, paints / seconds];
}"""


def unwatched_visit(address: str) -> float:
    """Seconds until a new browser has drawn the page. Playwright joins only afterwards, to ask.

    With its debugger attached, V8 parses plotly's source again for the positions in a stack trace.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, sync_playwright() as playwright:
        options = ["--headless", "--window-size=1280,720", "--remote-debugging-port=0"]
        options += ["--no-sandbox"] * (os.geteuid() == 0)
        program = harness.chromium_path() or playwright.chromium.executable_path
        command = [program, *harness.CHROMIUM_OPTIONS, *options, f"--user-data-dir={profile}", address]
        # In a group of its own, since the program may be a script that starts the browser.
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                time.sleep(UNWATCHED_SECONDS)
                port = Path(profile, "DevToolsActivePort").read_text().split()[0]
                page = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].pages[0]
                drawn = page.wait_for_function("performance.getEntriesByName('player-drawn')[0]?.startTime")
                return float(drawn.json_value()) / 1000
            finally:
                os.killpg(process.pid, signal.SIGTERM)


def visit(page: Page, address: str, number: int) -> dict[str, float]:
    """One new visitor, with an empty browser cache."""
    page.goto(address, wait_until="commit")
    _, drawn_ms = page.evaluate(DRAWN, "")
    harness.settle(page)
    _, paints = page.evaluate(PLAYED)
    page.get_by_role("button", name="Fast").click()
    steps, _ = page.evaluate(PLAYED)

    # The server shares a sample's fits, so each visitor's setting must be one that nobody has had.
    page.goto(f"{address}&method=em-prior&shrinkage={6 + number}", wait_until="commit")
    run, _ = page.evaluate(DRAWN, "")
    harness.settle(page)
    page.get_by_role("slider", name="Smoothing", disabled=False).first.focus()
    start = time.perf_counter()
    page.keyboard.press("ArrowRight")
    page.evaluate(DRAWN, run)
    redrawn = time.perf_counter() - start

    page.goto(address, wait_until="commit")
    _, again_ms = page.evaluate(DRAWN, "")
    return {
        "The same with Playwright attached": drawn_ms / 1000,
        "The same with the browser's cache filled": again_ms / 1000,
        "Changed setting redrawn, seconds (at most 1)": redrawn,
        "Half-steps a second with Fast (at least 10)": steps,
        "Paints a second at reading pace": paints,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample")
    parser.add_argument("--method")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    query = urlencode({name: value for name in ("sample", "method") if (value := getattr(options, name))})

    visits = []
    with tempfile.TemporaryDirectory() as folder, harness.Server(folder) as server:
        address = f"{server.url}/?{query}"
        for number in range(1 + options.repeats):
            first = {"Page drawn with an empty cache, seconds (at most 2)": unwatched_visit(address)}
            with in_chromium(server.url) as visitor:
                visits.append(first | visit(visitor.page, address, number))
    warm = visits[1:]
    print_heading("Measure", "Median", "Lowest", "Highest")
    for name in warm[0]:
        values = [each[name] for each in warm]
        print_row(name, *(f"{summary(values):.2f}" for summary in (statistics.median, min, max)))


if __name__ == "__main__":
    main()
