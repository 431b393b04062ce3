"""Long work in a visitor's own thread, so that it outlives reruns and page changes and can be stopped."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from mlabel_core.support.progress import Progress, Stopped
from mlabel_core.ui.widgets import literal

T = TypeVar("T")

# Work that ends sooner than this shows no progress bar.
QUIET_SECONDS = 0.8
_POLL_SECONDS = 0.2


@dataclass
class _Status:
    """What the work and the page share."""

    stage: str
    done: float = 0.0
    is_stopped: bool = False

    def report(self, stage: str, done: float) -> None:
        """Records the work's progress, and raises Stopped if the visitor has stopped it."""
        if self.is_stopped:
            raise Stopped
        self.stage, self.done = stage, min(max(done, 0.0), 1.0)

    def stop(self) -> None:
        """Marks the work as stopped, which it learns at its next report."""
        self.is_stopped = True


class _Job(Generic[T]):
    def __init__(self, key: object, work: Callable[[Progress], T], status: _Status) -> None:
        self.key, self.status = key, status
        self.outcome: Future[T] = Future()
        # Unlike an executor's thread, a daemon does not hold up Ctrl+C.
        threading.Thread(target=_carry_out, args=(work, status, self.outcome), daemon=True).start()
        # A visitor who has left takes their work with them.
        weakref.finalize(self, status.stop)


def _carry_out(work: Callable[[Progress], T], status: _Status, outcome: Future[T]) -> None:
    """Runs the work, and sets its result or its error on `outcome`."""
    try:
        outcome.set_result(work(status.report))
    except Exception as error:  # noqa: BLE001  The page raises it again.
        outcome.set_exception(error)


def in_background(slot: str, key: object, work: Callable[[Progress], T], *, text: str, stoppable: bool = True) -> T:
    """Returns the result of `work`, run in a thread and kept until this visitor asks the slot for another key.

    The work must not touch Streamlit. Its report raises `Stopped` once the visitor has pressed Stop or moved on.
    """
    job: _Job[T] | None = st.session_state.get(_store(slot))
    if job is None or job.key != key:
        discard(slot)
        job = st.session_state[_store(slot)] = _Job(key, work, _Status(text))
        wait([job.outcome], QUIET_SECONDS)

    # Always placed, so that what follows keeps its position on the page.
    place, status = st.empty(), job.status
    if not job.outcome.done():
        row = place.container(horizontal=True, vertical_alignment="bottom", border=True)
        bar = row.empty()
        if stoppable:
            row.button("Stop", icon=":material/stop:", key=f"stop-{slot}", on_click=status.stop)
        while not job.outcome.done():
            # Each redraw is also Streamlit's chance to act on a click.
            bar.progress(status.done, "Stopping…" if status.is_stopped else literal(status.stage))
            wait([job.outcome], _POLL_SECONDS)
        place.empty()
    return job.outcome.result()


def discard(slot: str) -> None:
    """Stops the slot's work and forgets it."""
    job = st.session_state.pop(_store(slot), None)
    if job is not None:
        job.status.stop()


def _store(slot: str) -> str:
    """Returns the session state's key for a slot's work."""
    return f"background/{slot}"
