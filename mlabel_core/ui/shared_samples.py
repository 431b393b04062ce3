"""All that visitors share: the shipped samples as read, and their fits. A class opens the same link all at once."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

from mlabel_core.dataset import Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.playback.recording import Recording
from mlabel_core.progress import Progress, Stopped
from mlabel_core.project.project import Project
from mlabel_core.samples import SAMPLES

MOST_FITS = 16
_reading = {slug: threading.Lock() for slug in SAMPLES}
_shared_data: set[Dataset] = set()


@dataclass
class _SharedFit:
    turn: threading.Lock = field(default_factory=threading.Lock)
    result: Result | None = None


def sample_project(slug: str) -> Project:
    """A project of the visitor's own, on the shared data."""
    with _reading[slug]:
        shared = _read(slug)
    read = shared.uploads, shared.options, shared.reading, shared.outline, shared.name, shared.question
    return Project(*read, slug, judges=SAMPLES[slug].judges)


def is_shared(data: Dataset) -> bool:
    """Whether this is a sample as shipped. A visitor's own reading, exclusions or decisions make another Dataset."""
    return data in _shared_data


def fit_once(data: Dataset, settings: Settings, fit: Callable[[], Result], report: Progress) -> Result:
    """The first visitor fits and the others wait. A fit that its visitor stops is theirs alone."""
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


@lru_cache(maxsize=MOST_FITS)
def shared_recording(fits: tuple[Result, ...]) -> Recording:
    return Recording(fits)


@cache
def _read(slug: str) -> Project:
    sample = SAMPLES[slug]
    project = Project.read(sample.uploads(), sample.options, name=sample.title)
    _shared_data.update(project.datasets.values())
    return project


@lru_cache(maxsize=MOST_FITS)
def _shared_fit(data: Dataset, settings: Settings) -> _SharedFit:
    return _SharedFit()
