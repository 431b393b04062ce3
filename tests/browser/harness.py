"""Starts the dashboard on loopback and drives it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 90_000
CHROMIUM_OPTIONS = [
    *(f"--disable-{name}" for name in ("background-networking", "component-update", "sync", "quic", "gpu")),
    # Blocked here, since Playwright's own blocking turns the browser's cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# A widget waits a moment before it asks for a run, so the page counts as quiet only after 300 ms without one. The
# ticks are counted too, since a busy browser can spend that long before it has even handled the click.
UNTIL_QUIET = """patience => new Promise((resolve, reject) => {
  const start = performance.now();
  let [busyAt, ticks] = [start, 0];
  const timer = setInterval(() => {
    const { testScriptState, testConnectionState } = document.querySelector('[data-testid="stApp"]')?.dataset ?? {};
    const now = performance.now();
    if (testScriptState !== "notRunning" || testConnectionState !== "CONNECTED") [busyAt, ticks] = [now, 0];
    const isQuiet = ++ticks > 10 && now - busyAt > 300;
    if (isQuiet || now - start > patience) clearInterval(timer), isQuiet ? resolve() : reject("still running");
  }, 20);
})"""

expect.set_options(timeout=PATIENCE_MS)


class Server:
    """A dashboard of its own, which keeps its address and its data folder when restarted."""

    def __init__(self, data_folder, environment=None, root=ROOT):
        self.root = root
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(data_folder) / "server.log"
        self.environment = {**os.environ, "MLABEL_DATA_DIR": str(data_folder), **(environment or {})}

    def command(self):
        options = ["--server.address=127.0.0.1", f"--server.port={self.port}", "--server.headless=true"]
        return [sys.executable, "-m", "streamlit", "run", str(self.root / "app.py"), *options]

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command(), env=self.environment, cwd=self.log.parent, stdout=log, stderr=log
            )
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while time.monotonic() < deadline and self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.1)
        self.kill()
        raise RuntimeError(f"The dashboard did not start:\n{self.log.read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def chromium_path():
    # The headless shell comes first: the full browser spends much of two cores on windows that nobody sees.
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    return os.environ.get("MLABEL_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_OPTIONS)
        yield browser
        browser.close()


def new_page(browser, *, width=1280, height=720, dark=False, **options):
    """A new visitor. Requests that would leave this machine are blocked, and listed in `page.outside_requests`."""
    context = browser.new_context(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light", **options
    )
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.outside_requests = []

    def watch(request):
        if request.url.startswith("http") and not request.url.startswith("http://127.0.0.1:"):
            page.outside_requests.append(request.url)

    context.on("request", watch)
    return page


def settle(page):
    """Waits until the page's script has run to its end, and checks that it raised nothing."""
    page.evaluate(UNTIL_QUIET, PATIENCE_MS)
    page.locator('[data-testid="stMain"] [data-testid="stElementContainer"]:visible').first.wait_for()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    assert page.get_by_test_id("stException").count() == 0, "the page raised an exception: see server.log"
