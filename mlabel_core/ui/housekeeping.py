"""What keeps one process quick and small under a whole class."""

import gc
import sys
import threading
from functools import cache

from mlabel_core.threads import single_threaded_blas

COLLECTION_SECONDS = 10
TURN_SECONDS = 0.0005
_collection_pending = threading.Lock()


def keep_house() -> None:
    """Called on every run of a page."""
    _share_the_cores()
    # Streamlit's own collection after every run, which config.toml turns off, takes longer than most pages do.
    if _collection_pending.acquire(blocking=False):
        timer = threading.Timer(COLLECTION_SECONDS, _collect)
        timer.daemon = True
        timer.start()


def _collect() -> None:
    _collection_pending.release()
    gc.collect()


@cache
def _share_the_cores() -> None:
    # The limit is the process's, so one visitor's fit would otherwise lift it in the middle of another's.
    single_threaded_blas()
    # A page gives up the interpreter hundreds of times. Behind someone who counts words, each would cost it 5 ms.
    sys.setswitchinterval(TURN_SECONDS)
