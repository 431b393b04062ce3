"""What keeps one process quick and small under a whole class."""

import gc
import threading
from functools import cache

from mlabel_core.threads import single_threaded_blas

COLLECTION_SECONDS = 10
_collection_pending = threading.Lock()


def keep_house() -> None:
    """Called on every run of a page."""
    _limit_blas()
    # Streamlit's own collection after every run, which config.toml turns off, takes longer than most pages do.
    if _collection_pending.acquire(blocking=False):
        timer = threading.Timer(COLLECTION_SECONDS, _collect)
        timer.daemon = True
        timer.start()


def _collect() -> None:
    _collection_pending.release()
    gc.collect()


@cache
def _limit_blas() -> None:
    """The limit is the process's, so one visitor's fit would otherwise lift it in the middle of another's."""
    single_threaded_blas()
