"""One visitor in Chromium uploads many votes, stops the reading and the fit, and then opens every page."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.base_case import VOTES_PER_ITEM, as_files, simulated
from benchmarks.measuring import print_heading, print_row, timed
from benchmarks.visitors import FINISHED, BrowserVisitor, PageFault, in_chromium, server_memory
from mlabel_core.ui.disagreement.choices import VIEWS

_STOPPED = "You stopped this fit"

# Clicks inside the page, since the button may be gone before a click from outside could land.
_STOP_UNLESS_FINISHED = f"""(shown) => {{
    const stop = document.querySelector('[data-testid="stMain"] [class*="st-key-stop-"] button');
    if (!stop || !document.querySelector('[data-testid="stProgress"]')) return ({FINISHED})(shown) && "finished";
    stop.click();
    return "stopped";
}}"""


def time_large_upload(url: str, process_id: int, items: int, folder: Path) -> None:
    files = as_files(simulated(items), "csv")
    for file in files:
        (folder / file.name).write_bytes(file.content)
    megabytes = sum(len(file.content) for file in files) / 1e6
    print(f"{VOTES_PER_ITEM * items:,} simulated votes on {items:,} items with 32 features: {megabytes:.0f} MB of CSV.")
    print_heading("Action", "Seconds", "Server's memory")

    def step(title: str, action: Callable[[], object]) -> None:
        print_row(title, f"{timed(action)[0]:.1f}", server_memory(process_id))

    banner = f"{items:,} items"
    read, fitted = ["How it was read", banner], ["Differ from the majority", banner]
    with in_chromium(url) as visitor:
        step("Open /data on a cold server", partial(visitor.open, "/data", shown=["How it was read"]))
        box = visitor.page.locator("input[type=file]").first
        box.set_input_files([folder / file.name for file in files])
        step("Upload, until progress shows", partial(_stop, visitor, read))
        step("Stop the reading", partial(visitor.finished, ["The reading was stopped", "Garden birds"]))
        step("Read again, to the end", partial(visitor.press, "Read again", shown=read))

        step("/, with its first fit", partial(visitor.go, "EM, live", shown=fitted))
        # With the usual classifier a fit ends before a click on Stop could land.
        _choose_classifier(visitor, "Gaussian naive Bayes")
        step("Choose a slow classifier, until progress shows", partial(_stop, visitor, [_STOPPED]))
        step("Stop the fit, and draw what it has", partial(visitor.finished, [_STOPPED, *fitted]))
        _choose_classifier(visitor, "Maximum entropy")
        visitor.page.get_by_text(_STOPPED).wait_for(state="detached")
        visitor.finished(fitted)
        step("Fit Auto", partial(visitor.press, "Use Auto", shown=["What Auto", *fitted]))

        step("/disagreement", partial(visitor.go, "Disagreement", shown=["Krippendorff", banner]))
        for view in list(VIEWS)[1:]:
            step(f"/disagreement?view={view}", partial(_choose_view, visitor, view))
        step("/review", partial(visitor.go, "Review", shown=["Queue", "Audit", banner]))
        step("/data", partial(visitor.go, "Data", shown=read))
        step("/ again", partial(visitor.go, "EM, live", shown=fitted))


def _stop(visitor: BrowserVisitor, finished: Sequence[str]) -> None:
    if visitor.page.wait_for_function(_STOP_UNLESS_FINISHED, arg=list(finished), polling=50).json_value() != "stopped":
        raise PageFault("the work ended without showing progress and a Stop button; it may need more --items")


def _choose_classifier(visitor: BrowserVisitor, title: str) -> None:
    settings = visitor.page.get_by_role("button", name="More settings")
    settings.click()
    visitor.page.get_by_role("combobox", name="Classifier").click()
    visitor.page.get_by_role("option", name=title).click()
    settings.click()


def _choose_view(visitor: BrowserVisitor, view: str) -> None:
    visitor.page.locator(".st-key-views").get_by_text(VIEWS[view], exact=True).click()
    visitor.page.locator(f".st-key-view-{view}").wait_for()
    visitor.finished([])
