"""What one server does for all its visitors: it fits the samples beforehand, and frees what departed visitors leave."""

import asyncio
import gc
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mlabel_core.support.threads import single_threaded_blas
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui import internals
from mlabel_core.ui.navigation import activity
from mlabel_core.ui.shared_samples import prepare_sample

COLLECTION_SECONDS = 5
IDLE_SECONDS = 2
PATIENCE_SECONDS = 8
TURN_SECONDS = 0.0005
OBJECTS_PER_COLLECTION = 50_000


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Sets the process up before its first connection, and keeps it tidy until the server stops."""
    internals.forbid_address_lookups()
    internals.refuse_foreign_names()
    # The limit is the process's, so one visitor's fit would otherwise lift it in the middle of another's.
    single_threaded_blas()
    # A page gives up the interpreter hundreds of times. Behind someone who counts words, each would cost it 5 ms.
    sys.setswitchinterval(TURN_SECONDS)
    # Python's own collections, after every 700 objects, would take a tenth of the first page's time.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    gc.freeze()
    threading.Thread(target=_prepare_samples, daemon=True).start()
    collecting = asyncio.create_task(_collect_garbage())
    yield
    collecting.cancel()


async def _collect_garbage() -> None:
    """Stands in for Streamlit's collection after every run, which takes longer than most pages and is turned off."""
    collected_after = 0.0
    while True:
        await asyncio.sleep(COLLECTION_SECONDS)
        if internals.drop_expired_sessions() or activity.last_run > collected_after:
            collected_after = activity.last_run
            gc.collect()


def _prepare_samples() -> None:
    """Fits every sample: a fit of one second takes ten while it shares the interpreter with thirty pages.

    It gives way to pages at first, but not for ever, since one visitor's long fit can keep a server busy.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    for slug in SAMPLES:
        prepare_sample(slug)
        time.sleep(IDLE_SECONDS / 4)
        while not activity.is_idle_for(IDLE_SECONDS) and time.monotonic() < deadline:
            time.sleep(IDLE_SECONDS / 4)
