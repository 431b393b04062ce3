"""All that visitors share: the shipped samples as read, and their fits. A class opens the same link all at once."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial

from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.charts.playback.items import telling_item
from mlabel_core.charts.playback.recording import Recording, playable_history_bytes
from mlabel_core.charts.player.wire import described
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.fitting import opening_method
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.support.progress import Progress, Stopped, silently
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.work.project import Project

MOST_FITS = len(SAMPLES) + 16
_reading = {slug: threading.Lock() for slug in SAMPLES}
_shared_data: set[Dataset] = set()


@dataclass
class _SharedFit:
    turn: threading.Lock = field(default_factory=threading.Lock)
    result: Result | None = None


def sample_project(slug: str) -> Project:
    """Returns a project of the visitor's own on a sample's shared data."""
    with _reading[slug]:
        shared = _read(slug)
    own = Project.of(shared.reading, shared.uploads, shared.options, None)
    return replace(own, sample=slug).with_assessors(judges=SAMPLES[slug].judges)


def is_shared(data: Dataset) -> bool:
    """Returns whether this is a sample as shipped, without a visitor's reading, exclusions or decisions."""
    return data in _shared_data


def fit_once(data: Dataset, settings: Settings, fit: Callable[[], Result], report: Progress) -> Result:
    """Returns a sample's fit, which the first visitor runs while the others wait. A stopped fit is not shared."""
    shared = _shared_fit(data, settings)
    while not shared.turn.acquire(timeout=0.1):
        try:
            report("Waiting for the same fit", 0)
        except Stopped:
            return fit()
    try:
        result = shared.result or fit()
        if not result.stopped:
            shared.result = result
        return result
    finally:
        shared.turn.release()


def prepare_sample(slug: str) -> None:
    """Does the slow part of what the first visitor to open this sample would wait for."""
    project = sample_project(slug)
    data = project.data
    if data.marks is not None:
        return
    settings = project.fit_settings(method=opening_method(data))
    fit = partial(run, data, settings, history_bytes=playable_history_bytes(data))
    result = fit_once(data, settings, fit, silently)
    described(shared_recording((result,)), telling_item(result))
    result.notes  # noqa: B018


@lru_cache(maxsize=MOST_FITS)
def shared_recording(fits: tuple[Result, ...]) -> Recording:
    """Returns the recording of these fits that all visitors share."""
    return Recording(fits)


@cache
def _read(slug: str) -> Project:
    """Returns a sample read as a project, once for all visitors."""
    sample = SAMPLES[slug]
    project = Project.read(sample.uploads(), sample.options, name=sample.title)
    # Marked here, or each visitor's marks would make a Dataset of their own.
    marked = {name: replace(data, judges=sample.judges) for name, data in project.datasets.items()}
    _shared_data.update(marked.values())
    return replace(project, reading=replace(project.reading, questions=marked))


@lru_cache(maxsize=MOST_FITS)
def _shared_fit(data: Dataset, settings: Settings) -> _SharedFit:
    """Returns the lock and the slot for the one fit of this data with these settings."""
    return _SharedFit()
