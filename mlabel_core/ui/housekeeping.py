"""What keeps one process quick and small under a whole class."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from streamlit import runtime

from mlabel_core.support.threads import single_threaded_blas

COLLECTION_SECONDS = 10
IDLE_SECONDS = 2
PATIENCE_SECONDS = 6
TURN_SECONDS = 0.0005
OBJECTS_PER_COLLECTION = 50_000
_collection_pending = threading.Lock()
_running: set[int] = set()
_last_run = 0.0


@contextmanager
def keeping_house() -> Iterator[None]:
    """Surrounds every run of a page."""
    global _last_run
    _running.add(threading.get_ident())
    _open_house()
    # Streamlit's own collection after every run, which config.toml turns off, takes longer than most pages do.
    if _collection_pending.acquire(blocking=False):
        timer = threading.Timer(COLLECTION_SECONDS, _collect)
        timer.daemon = True
        timer.start()
    try:
        yield
    finally:
        _last_run = time.monotonic()
        _running.discard(threading.get_ident())


def _is_idle() -> bool:
    """Whether this is a server, and no page has run for a while."""
    return runtime.exists() and not _running and time.monotonic() - _last_run > IDLE_SECONDS


def _collect() -> None:
    _collection_pending.release()
    if _is_idle():
        _collect_all()
    else:
        gc.collect()


def _collect_all() -> None:
    """A collection halts every page, mostly to look through the libraries. Busy ones skip what an idle one has left."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


@cache
def _open_house() -> None:
    # The limit is the process's, so one visitor's fit would otherwise lift it in the middle of another's.
    single_threaded_blas()
    # A page gives up the interpreter hundreds of times. Behind someone who counts words, each would cost it 5 ms.
    sys.setswitchinterval(TURN_SECONDS)
    # Python's own collections, after every 700 objects, would take a tenth of the first page's time.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    threading.Thread(target=_prepare_samples, daemon=True).start()


def _prepare_samples() -> None:
    """A fit of one second takes ten while it shares the interpreter with thirty pages, so it is done beforehand.

    It gives way to pages at first, but not for ever: one visitor's long fit can keep a server from being idle.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    _wait_until_idle(deadline)
    if not runtime.exists():
        return
    from mlabel_core.teaching.samples import SAMPLES
    from mlabel_core.ui.shared_samples import prepare_sample

    for slug in SAMPLES:
        prepare_sample(slug)
        _wait_until_idle(deadline)
    _collect_all()


def _wait_until_idle(deadline: float) -> None:
    while not _is_idle() and time.monotonic() < deadline:
        time.sleep(IDLE_SECONDS / 4)
