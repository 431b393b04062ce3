"""Fitting many questions, of which one that cannot be fitted must not hold up the rest."""

from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.support.progress import Progress


def fit_or_refusal(data: Dataset, settings: Settings, *, on_progress: Progress | None = None) -> Result | InputError:
    """Returns the fit, or the error that says why the data cannot be fitted."""
    try:
        return run(data, settings, on_progress=on_progress, history_bytes=0)
    except InputError as refusal:
        return refusal.with_traceback(None)
