"""The one current method on the current data, which serves every page and download."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st

from mlabel_core.dataset import Dataset
from mlabel_core.errors import InputError
from mlabel_core.inference.fitting import opening_method, run
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.playback.steps import playable_history_bytes
from mlabel_core.ui.background import Watch, discard, in_background
from mlabel_core.ui.shared_samples import fit_once, is_shared
from mlabel_core.ui.state import current_data, current_project
from mlabel_core.ui.widgets import show_error

_CURRENT = "current"


def current_settings() -> Settings:
    """What the user has set, on the method that suits the data if they have chosen none."""
    with _ending_on_refusal():
        return _settings()


def current_result() -> Result:
    return fitted(current_data(), current_settings(), slot=_CURRENT)


def result_or_refusal() -> Result | InputError:
    """`current_result` for a page that can carry on without a fit."""
    try:
        return _fit(current_data(), _settings(), _CURRENT)
    except InputError as error:
        return error


def fitted(data: Dataset, settings: Settings, *, slot: str) -> Result:
    """A fit that this visitor keeps until `slot` is given other data or settings. A refused fit ends the page."""
    with _ending_on_refusal():
        return _fit(data, settings, slot)


def fit_again(slot: str = _CURRENT) -> None:
    """Forgets a stopped fit, so that the next run of the page starts it afresh."""
    discard(f"fit-{slot}")


def method_title(result: Result) -> str:
    """'EM+Prior', or 'Auto (Dawid-Skene)'."""
    asked, chosen = METHODS[result.settings.method].title, METHODS[result.chosen].title
    return asked if asked == chosen else f"{asked} ({chosen})"


def _settings() -> Settings:
    chosen: dict[str, Any] = dict(current_project().settings)
    if "method" not in chosen:
        data = current_data()
        chosen["method"] = in_background(
            "opening-method", data, lambda _: opening_method(data), text="Checking the features", stoppable=False
        )
    return Settings(**chosen)


def _fit(data: Dataset, settings: Settings, slot: str) -> Result:
    def work(watch: Watch) -> Result:
        budget = playable_history_bytes(data)
        fit = partial(run, data, settings, on_progress=watch.report, stop=watch.stop, history_bytes=budget)
        return fit_once(data, settings, fit, watch.stop) if is_shared(data) else fit()

    return in_background(f"fit-{slot}", (data, settings), work, text=f"Fitting {METHODS[settings.method].title}")


@contextmanager
def _ending_on_refusal() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        show_error(error)
        st.stop()
