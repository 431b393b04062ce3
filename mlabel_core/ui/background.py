"""Long work in a visitor's own thread, so that it outlives reruns and page changes and can be stopped."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from mlabel_core.support.memo import Memo
from mlabel_core.support.progress import Progress, Stopped
from mlabel_core.ui.widgets import literal

T = TypeVar("T")

# Work that ends sooner than this shows no progress bar.
QUIET_SECONDS = 0.8
_POLL_SECONDS = 0.2


class _Job(Generic[T]):
    """Work that runs on a thread, with the progress and the outcome that it shares with the page."""

    def __init__(self, work: Callable[[Progress], T], stage: str) -> None:
        self.stage = stage
        self.done = 0.0
        self.stopped = threading.Event()  # The work learns of it at its next report.
        self.started = time.monotonic()
        self.outcome: Future[T] = Future()
        # Unlike an executor's thread, a daemon does not hold up Ctrl+C.
        threading.Thread(target=self._carry_out, args=(work,), daemon=True).start()

    def _carry_out(self, work: Callable[[Progress], T]) -> None:
        """Runs the work, and sets its result or its error on `outcome`."""
        try:
            self.outcome.set_result(work(self._report))
        except Exception as error:  # noqa: BLE001  The page raises it again.
            self.outcome.set_exception(error)

    def _report(self, stage: str, done: float) -> None:
        """Records the work's progress, and raises Stopped if the visitor has stopped it."""
        if self.stopped.is_set():
            raise Stopped
        self.stage, self.done = stage, min(max(done, 0.0), 1.0)


@dataclass
class _Wanted(Generic[T]):
    """Only the visitor's slot holds this, so the job stops once the slot has another, or the visitor has left."""

    job: _Job[T]

    def __del__(self) -> None:
        self.job.stopped.set()


def in_background(slot: str, key: object, work: Callable[[Progress], T], *, text: str, stoppable: bool = True) -> T:
    """Runs `work` in a thread while the page shows a progress bar, and returns its result. The result is cached for
    this visitor under the name `slot`, until that is asked for with another `key`.

    The work must not touch Streamlit. Its progress callback raises `Stopped` once the visitor has pressed Stop or moved
    on.
    """
    job = _jobs().get(slot, key, lambda: _Wanted(_Job(work, text))).job
    wait([job.outcome], job.started + QUIET_SECONDS - time.monotonic())
    # Always placed, so that what follows keeps its position on the page.
    place = st.empty()
    if not job.outcome.done():
        row = place.container(horizontal=True, vertical_alignment="bottom", border=True)
        bar = row.empty()
        if stoppable:
            row.button("Stop", icon=":material/stop:", key=f"stop-{slot}", on_click=job.stopped.set)
        while not job.outcome.done():
            # Each redraw is also Streamlit's chance to act on a click.
            bar.progress(job.done, "Stopping…" if job.stopped.is_set() else literal(job.stage))
            wait([job.outcome], _POLL_SECONDS)
        place.empty()
    return job.outcome.result()


def discard(slot: str) -> None:
    """Stops the slot's work and forgets it."""
    _jobs().forget(slot)


def _jobs() -> Memo:
    """Returns the `Memo` that caches this visitor's background jobs. Unlike the values that `remembered` caches, they
    are kept when the visitor opens other data.
    """
    jobs: Memo = st.session_state.setdefault("jobs", Memo())
    return jobs
