"""The fits that serve every page and download: the shown question's, and on request the others'."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.charts.playback.recording import playable_history_bytes
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.fitting import opening_method
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.support.progress import Progress, Stopped, as_part
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.navigation import current_page
from mlabel_core.ui.shared_samples import fit_once, is_shared
from mlabel_core.ui.state import current_data, current_project, remembered
from mlabel_core.ui.widgets import show_error
from mlabel_core.work.choices import Setting
from mlabel_core.work.project import Project
from mlabel_core.work.review.fits import fit_or_refusal

_CURRENT = "current"


def current_settings() -> Settings:
    """Returns the fit's settings. With no method chosen it is Auto, or on the landing page the opening method."""
    with _ending_on_refusal():
        return _settings()


def current_result() -> Result:
    """Returns the fit of the shown question with the current settings."""
    return fitted(current_data(), current_settings(), slot=_CURRENT)


def result_or_refusal() -> Result | InputError:
    """Returns the current fit, or the error that refused it, for a page that can carry on without one."""
    try:
        return _fit(current_data(), _settings(), _CURRENT)
    except InputError as error:
        return error


def fitted(data: Dataset, settings: Settings, *, slot: str) -> Result:
    """Returns a fit, kept until `slot` is given other data or settings. A refused fit ends the page."""
    with _ending_on_refusal():
        return _fit(data, settings, slot)


def results_of(project: Project, questions: Iterable[str]) -> dict[str, Result | InputError]:
    """Returns each question's fit, or why it has none. The visitor keeps the latest of each, without its iterations."""
    kept: dict[str, tuple[object, Result | InputError]] = remembered("question-fits", None, dict)
    wanted = {name: (project.on(name).data, project.on(name).fit_settings()) for name in questions}

    def work(report: Progress) -> dict[str, Result | InputError]:
        results = {}
        for done, (name, (data, settings)) in enumerate(wanted.items()):
            if (held := kept.get(name)) is None or held[0] != wanted[name]:
                result = fit_or_refusal(data, settings, on_progress=as_part(report, name, done, len(wanted)))
                if isinstance(result, Result) and result.stopped:
                    raise Stopped
                held = kept[name] = wanted[name], result
            results[name] = held[1]
        return results

    return in_background("fit-questions", wanted, work, text="Fitting the questions", stoppable=False)


def fit_again(slot: str = _CURRENT) -> None:
    """Forgets a stopped fit, so that the next run of the page starts it afresh."""
    discard(f"fit-{slot}")


def method_title(result: Result) -> str:
    """Returns the title of a fit's method, such as "EM+Prior" or "Auto (Dawid-Skene)"."""
    asked, chosen = METHODS[result.settings.method].title, METHODS[result.chosen].title
    return asked if asked == chosen else f"{asked} ({chosen})"


def opening_prior(project: Project) -> Setting:
    """Returns the prior for EM+Prior: the one chosen, or else shares on a sample and agreement on the user's votes.

    Smoothing and sharpness apply only to shares, so setting either asks for those.
    """
    settings = project.chosen.settings
    wants_shares = project.sample is not None or not settings.keys().isdisjoint({"smoothing", "sharpness"})
    return settings.get("prior", "shares" if wants_shares else "agreement")


def _settings() -> Settings:
    """Returns the current settings, and raises InputError if they cannot be used."""
    project = current_project()
    # The demonstration's method knows nothing of scales.
    if "method" in project.chosen.settings or current_page() != "convergence" or project.ordering.scale[0] != "nominal":
        return project.fit_settings()
    data = project.data
    method = in_background(
        "opening-method", data, lambda _: opening_method(data), text="Checking the features", stoppable=False
    )
    return project.fit_settings(method=method, prior=opening_prior(project))


def _fit(data: Dataset, settings: Settings, slot: str) -> Result:
    """Returns the fit, run in the background, and shared with other visitors if the data is a sample."""

    def work(report: Progress) -> Result:
        budget = playable_history_bytes(data)
        fit = partial(run, data, settings, on_progress=report, history_bytes=budget)
        return fit_once(data, settings, fit, report) if is_shared(data) else fit()

    return in_background(f"fit-{slot}", (data, settings), work, text=f"Fitting {METHODS[settings.method].title}")


@contextmanager
def _ending_on_refusal() -> Iterator[None]:
    """Shows any InputError that is raised inside it, and ends the page there."""
    try:
        yield
    except InputError as error:
        show_error(error)
        st.stop()
