"""All that visitors share: the shipped samples as read, and their fits. A class opens the same link all at once."""

import threading
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial

from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.charts.player.layout import player_json
from mlabel_core.charts.player.recording import Recording, playable_history_bytes
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.fitting import opening_method
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.support.progress import Progress, Stopped, silently
from mlabel_core.teaching.samples import SAMPLES, sample_uploads
from mlabel_core.work.project import Project

MOST_FITS = len(SAMPLES) + 16
_reading = {slug: threading.Lock() for slug in SAMPLES}
_shared_data: set[Dataset] = set()


@dataclass
class _SharedFit:
    """The result of one fit of a sample, once there is one, and the lock that whoever runs the fit holds."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    result: Result | None = None


def sample_project(slug: str) -> Project:
    """Returns a new `Project` for one visitor on the built-in sample of this name. All visitors share its Datasets."""
    with _reading[slug]:
        shared = _read(slug)
    own = Project.of(shared.reading, shared.uploads, shared.options, None)
    return replace(own, sample=slug).with_assessors(judges=SAMPLES[slug].judges)


def is_shared(data: Dataset) -> bool:
    """Returns whether the Dataset is a sample as shipped, without a visitor's reading, exclusions or decisions."""
    return data in _shared_data


def playable_fit(data: Dataset, settings: Settings, report: Progress = silently) -> Result:
    """Returns the `Result` of fitting the data, with the history of iterations that the fit's animation needs.

    A built-in sample's fit is shared, unless it was stopped: the first visitor runs it while the others wait.
    """
    fit = partial(run, data, settings, on_progress=report, history_bytes=playable_history_bytes(data))
    if not is_shared(data):
        return fit()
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
    if project.data.marks is None:
        result = playable_fit(project.data, project.fit_settings(method=opening_method(project.data)))
        player_json(shared_recording((result,)))
        result.notes  # noqa: B018


@lru_cache(maxsize=MOST_FITS)
def shared_recording(fits: tuple[Result, ...]) -> Recording:
    """Returns a `Recording`, the data from which these fits are animated. It is cached, so all visitors share it."""
    return Recording(fits)


@cache
def _read(slug: str) -> Project:
    """Returns the `Project` read from the files of the built-in sample of this name, cached for all visitors."""
    sample = SAMPLES[slug]
    project = Project.read(sample_uploads(slug), sample.options, name=sample.title)
    # Marked here, or each visitor's marks would make a Dataset of their own.
    marked = project.reading.changing(lambda data: replace(data, judges=sample.judges))
    _shared_data.update(marked.questions.values())
    return replace(project, reading=marked)


@lru_cache(maxsize=MOST_FITS)
def _shared_fit(data: Dataset, settings: Settings) -> _SharedFit:
    """Returns the `_SharedFit` that all visitors use for this data and these settings. It holds a lock, and the fit's
    `Result` once someone has run it.
    """
    return _SharedFit()
