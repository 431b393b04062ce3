"""Times each step of the Bayes lesson in Chromium, from a key press on a control to the new answer and picture.

Run it from the project's root: python -m benchmarks.lesson [--repeats N]
"""

import argparse
import statistics
import tempfile

from playwright.sync_api import Page

from benchmarks.measuring import print_heading, print_row
from benchmarks.visitors import harness

TARGET_SECONDS = 0.4

SLIDE, PRESS = ("ArrowRight", "ArrowLeft"), ("Enter",)
CONTROLS = {
    1: ("spinbutton", "Rain, cloudy", ("ArrowUp", "ArrowDown")),
    2: ("slider", "days with rain", SLIDE),
    3: ("slider", "Prevalence", SLIDE),
    4: ("slider", "Retests", SLIDE),
    5: ("slider", "Cost of missing", SLIDE),
    6: ("slider", "temperature", SLIDE),
    7: ("slider", "Features", SLIDE),
    8: ("slider", "Smoothing", SLIDE),
    9: ("button", "Take an", PRESS),
}
MOST_REPEATS = 15

# Waits for the next key press, then until the answer and any plot have both changed and been painted.
STOPWATCH = """() => {
    const paint = () => new Promise(requestAnimationFrame);
    const answer = () => document.querySelector(".answer")?.textContent;
    const plot = () => document.querySelector(".js-plotly-plot .main-svg")?.textContent
        + [...document.querySelectorAll(".js-plotly-plot :is(.cartesianlayer, .shapelayer) path")]
            .map((path) => path.getAttribute("d") + path.getAttribute("transform"));
    const hasPlot = () => Boolean(document.querySelector(".js-plotly-plot .cartesianlayer path"));
    const [oldAnswer, oldPlot, hadPlot] = [answer(), plot(), hasPlot()];
    window.seconds = new Promise((resolve) => addEventListener("keydown", async (event) => {
        while ([oldAnswer, undefined].includes(answer()) || (hadPlot && (!hasPlot() || plot() === oldPlot))) {
            await paint();
        }
        await paint();
        resolve((performance.now() - event.timeStamp) / 1000);
    }, {once: true, capture: true}));
}"""


def time_step(page: Page, step: int, repeats: int) -> list[float]:
    role, name, keys = CONTROLS[step]
    control = page.locator(f"role={role}[name=/{name}/]")
    control.wait_for()
    harness.settle(page)
    timings = []
    for turn in range(repeats):
        control.focus()
        page.evaluate(STOPWATCH)
        page.keyboard.press(keys[turn % len(keys)])
        timings.append(float(page.evaluate("window.seconds")))
        harness.settle(page)
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    # Step 9 runs out of half-steps after that.
    parser.add_argument("--repeats", type=int, default=7, choices=range(1, MOST_REPEATS + 1), metavar="N")
    repeats = parser.parse_args().repeats
    print(f"Seconds from key press to paint; the target is about {TARGET_SECONDS}.")
    print_heading("Step", "Median", "Slowest")
    with tempfile.TemporaryDirectory() as folder, harness.Server(folder) as server, harness.chromium() as browser:
        page = harness.new_page(browser, height=1000)
        for step in CONTROLS:
            page.goto(f"{server.url}/bayes?step={step}")
            timings = time_step(page, step, repeats)
            print_row(step, f"{statistics.median(timings):.2f}", f"{max(timings):.2f}")


if __name__ == "__main__":
    main()
