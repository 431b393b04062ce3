"""The fits that serve every page and download: the shown question's, and on request the others'."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar

from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.analysis.opinion.estimate import Opinions, estimate_opinions
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.fitting import opening_method
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.support.arrays import Ints
from mlabel_core.support.progress import Progress, as_part
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.navigation import current_page
from mlabel_core.ui.shared_samples import playable_fit
from mlabel_core.ui.state import current_data, current_project, current_visit, remembered
from mlabel_core.ui.widgets import showing_errors
from mlabel_core.work.choices import Setting
from mlabel_core.work.project import Project

K = TypeVar("K")
T = TypeVar("T")


@showing_errors(ends_page=True)
def current_settings() -> Settings:
    """Returns the `Settings` with which to fit the shown question. If no method is chosen, the method is Auto, except
    that the landing page takes EM+Prior for small nominal data whose features predict the votes.
    """
    project = current_project()
    data = current_data()
    # The demonstration's method knows nothing of scales.
    if "method" in project.chosen.settings or current_page() != "convergence" or project.ordering.scale[0] != "nominal":
        return project.fit_settings()
    method = in_background(
        "opening-method", data, lambda _: opening_method(data), text="Checking the features", stoppable=False
    )
    return project.fit_settings(method=method, prior=opening_prior(project))


def current_result() -> Result:
    """Returns the `Result` of fitting the shown question with the current settings."""
    return fitted(current_data(), current_settings(), slot="current")


def result_or_refusal() -> Result | InputError:
    """Returns the `Result` of fitting the shown question, or the `InputError` that says why it cannot be fitted, for a
    page that can carry on without a fit.
    """
    try:
        return _fit(current_data(), current_project().fit_settings(), "current")
    except InputError as error:
        return error


@showing_errors(ends_page=True)
def fitted(data: Dataset, settings: Settings, *, slot: str) -> Result:
    """Returns the `Result` of fitting the data, cached under the name `slot` until that is given other data or
    settings. If the data cannot be fitted, it shows the reason and ends the page.
    """
    return _fit(data, settings, slot)


def _fit(data: Dataset, settings: Settings, slot: str) -> Result:
    """Returns a fit's `Result`, showing its progress while it runs in the background."""
    text = f"Fitting {METHODS[settings.method].title}"
    return in_background(f"fit-{slot}", (data, settings), partial(playable_fit, data, settings), text=text)


def results_of(project: Project, questions: Iterable[str]) -> dict[str, Result | InputError]:
    """Returns a dict from each question's name to the `Result` of its fit, or to the `InputError` that says why it
    cannot be fitted. Each question's latest is cached for this visitor.
    """
    wanted = {name: (project.on(name).data, project.on(name).fit_settings()) for name in questions}
    return _for_each("Fitting", wanted, lambda key, report: run(*key, on_progress=report, history_bytes=0))


def opinions_of(questions: Mapping[str, Dataset]) -> dict[str, Opinions | InputError]:
    """Returns a dict from each question's name to its `Opinions`, the estimated shares of people who would choose each
    class for each item, or to the `InputError` that says why it has none.
    """
    return _for_each("Estimating opinions", questions, estimate_opinions)


def _for_each(title: str, keys: Mapping[str, K], work: Callable[[K, Progress], T]) -> dict[str, T | InputError]:
    """Calls `work` in the background on each question's value in `keys`, and returns a dict from the question's name to
    the result, or to the `InputError` that was raised.

    Only the questions whose value has changed since the last job of this title are worked on again.
    """
    memo = current_visit().memo

    def outcome(name: str, report: Progress) -> T | InputError:
        """Returns one question's result or refusal. Raises Stopped if the visitor has moved on, so none is kept."""
        part = as_part(report, name, [*keys].index(name), len(keys)) if name else report
        try:
            result = work(keys[name], part)
        except InputError as refusal:
            return refusal.with_traceback(None)
        part(title, 1)
        return result

    def outcomes(report: Progress) -> dict[str, T | InputError]:
        """Returns each question's result or refusal by name."""
        return {name: memo.get(f"{title}/{name}", key, partial(outcome, name, report)) for name, key in keys.items()}

    return in_background(title, keys, outcomes, text=title, stoppable=False)


def fit_again() -> None:
    """Forgets a stopped fit, so that the next run of the page starts it afresh."""
    discard("fit-current")


def method_title(result: Result) -> str:
    """Returns the title of a fit's method, such as "EM+Prior" or "Auto (Dawid-Skene)"."""
    asked, chosen = METHODS[result.settings.method].title, METHODS[result.chosen].title
    return asked if asked == chosen else f"{asked} ({chosen})"


def opening_prior(project: Project) -> Setting:
    """Returns the name of the prior for EM+Prior to start with: the one that the user chose, or else "shares" for a
    built-in sample and "agreement" for other data.

    Smoothing and sharpness apply only to shares, so setting either asks for those.
    """
    settings = project.chosen.settings
    wants_shares = project.sample is not None or not settings.keys().isdisjoint({"smoothing", "sharpness"})
    return settings.get("prior", "shares" if wants_shares else "agreement")


def baseline_labels(project: Project, result: Result) -> Ints:
    """Returns an array of each item's label, as a position among the fit's classes, from a fit with the same settings
    but none of the reviewers' decisions.
    """
    data, settings = project.undecided, result.settings
    if project.data is data and result.stopped:
        return result.label_positions

    def labels() -> Ints:
        """Returns the labels of this fit if it has seen no decision, and else of a second fit."""
        if project.data is data:
            return result.label_positions
        return in_background("baseline", (data, settings), fit, text="Fitting without decisions", stoppable=False)

    def fit(report: Progress) -> Ints:
        """Returns the labels of a fit of the votes alone."""
        return run(data, settings, on_progress=report, history_bytes=0).label_positions

    return remembered("baseline", (data, settings), labels)
