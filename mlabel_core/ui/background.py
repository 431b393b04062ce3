"""Long work in a visitor's own thread, so that it outlives reruns and page changes and can be stopped."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import streamlit as st

from mlabel_core.ui.widgets import literal

T = TypeVar("T")

# Work that ends sooner than this shows no progress bar.
QUIET_SECONDS = 0.8
_POLL_SECONDS = 0.2


@dataclass
class Watch:
    """What the work and the page share. The work must not touch Streamlit."""

    text: str
    fraction: float = 0.0
    stop: threading.Event = field(default_factory=threading.Event)

    def report(self, text: str, fraction: float) -> None:
        self.text, self.fraction = text, min(max(fraction, 0.0), 1.0)


class _Job(Generic[T]):
    def __init__(self, key: object, work: Callable[[Watch], T], watch: Watch) -> None:
        self.key, self.watch = key, watch
        self.outcome: Future[T] = Future()
        # Unlike an executor's thread, a daemon does not hold up Ctrl+C.
        threading.Thread(target=_carry_out, args=(work, watch, self.outcome), daemon=True).start()
        # A visitor who has left takes their work with them.
        weakref.finalize(self, watch.stop.set)


def _carry_out(work: Callable[[Watch], T], watch: Watch, outcome: Future[T]) -> None:
    try:
        outcome.set_result(work(watch))
    except Exception as error:  # noqa: BLE001  The page raises it again.
        outcome.set_exception(error)


def in_background(slot: str, key: object, work: Callable[[Watch], T], *, text: str, stoppable: bool = True) -> T:
    """What `work` returns or raises, kept until this visitor asks the same slot for another key."""
    job: _Job[T] | None = st.session_state.get(_store(slot))
    if job is None or job.key != key:
        discard(slot)
        job = st.session_state[_store(slot)] = _Job(key, work, Watch(text))
        wait([job.outcome], QUIET_SECONDS)

    # Always placed, so that what follows keeps its position on the page.
    place = st.empty()
    if not job.outcome.done():
        row = place.container(horizontal=True, vertical_alignment="bottom", border=True)
        bar = row.empty()
        if stoppable:
            row.button("Stop", icon=":material/stop:", key=f"stop-{slot}", on_click=job.watch.stop.set)
        while not job.outcome.done():
            # Each redraw is also Streamlit's chance to act on a click.
            bar.progress(job.watch.fraction, "Stopping…" if job.watch.stop.is_set() else literal(job.watch.text))
            wait([job.outcome], _POLL_SECONDS)
        place.empty()
    return job.outcome.result()


def discard(slot: str) -> None:
    """Stops the slot's work and forgets it."""
    job = st.session_state.pop(_store(slot), None)
    if job is not None:
        job.watch.stop.set()


def _store(slot: str) -> str:
    return f"background/{slot}"
