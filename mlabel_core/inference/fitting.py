"""The ways into the loop: run it to the end, or watch it an iteration at a time."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.scales import MOST_STEPS, rounded_to_steps
from mlabel_core.inference.auto.planning import plan_auto
from mlabel_core.inference.classifiers.held_out import check_features
from mlabel_core.inference.em import Iteration, expectation_maximisation
from mlabel_core.inference.gold_only import narrowed, padded, visible_classes, widened
from mlabel_core.inference.history import HISTORY_BYTES, LIBRARY_HISTORY_BYTES, History
from mlabel_core.inference.leaks import without_leaks
from mlabel_core.inference.methods import Plan, plan_named
from mlabel_core.inference.result import Result
from mlabel_core.inference.scores import from_posterior, scale_of
from mlabel_core.inference.settings import LEARN_ASSESSORS, METHODS, Settings
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, Stopped, silently
from mlabel_core.support.wording import listed

MOST_CELLS = 100_000_000
MOST_CLASSES = 2_000


def fit(data: Dataset, method: str = "auto", **settings: Any) -> Result:
    """Returns the result of running a method to the end. Spans and boxes give merged marks.

    Args:
        method: "auto", "majority", "naive", "em", "em-prior", "dawid-skene" or "em-assessors".
        settings: `prior`, `C`, `smoothing`, `sharpness`, `shrinkage`, `classifier`, `max_iter`, `tol`,
            `trust_gold`, `level` and `order`.
    """
    if isinstance(data, Dataset) and data.marks is not None:
        from mlabel_core.inference.marks.merging import merge

        return cast(Result, merge(data, method=method, **settings))
    return run(data, _settings(method, settings), history_bytes=LIBRARY_HISTORY_BYTES)


def iterate(data: Dataset, method: str = "auto", **settings: Any) -> Iterator[Iteration]:
    """Yields iteration 0 and then each iteration as it is computed. Takes the arguments of `fit`."""
    chosen = _settings(method, settings)
    data, chosen, _ = _prepared(data, chosen)
    return (widened(each, data) for each in _iterations(_plan(as_seen(data), chosen, silently), chosen))


def run(
    data: Dataset,
    settings: Settings,
    *,
    on_progress: Progress | None = None,
    history_bytes: int = HISTORY_BYTES,
) -> Result:
    """Returns the result of a fit that reports progress and keeps a history. If stopped, it returns what it has."""
    report = on_progress or silently
    data, settings, remainders = _prepared(data, settings)
    seen, history, stopped = as_seen(data), History(history_bytes), False
    try:
        plan = _plan(seen, settings, report)
    except Stopped:
        plan, stopped = _plan(seen, replace(settings, method="majority"), silently), True
    try:
        for iteration in _iterations(plan, settings):
            history.add(iteration)
            if not iteration.converged:
                report(f"Iteration {iteration.number + 1}", _share_done(history.changes, settings))
    except Stopped:
        stopped = True
    calibration, final = plan.calibrate(history.kept[-1])
    scores, raters = plan.rate(history.kept[-1].posterior) if plan.rate else (None, None)
    return Result(
        **vars(plan.choice),
        data=data,
        settings=settings,
        history=tuple(widened(each, data) for each in history.kept),
        objective=history.objective,
        changes=history.changes,
        stopped=stopped,
        calibration=calibration,
        probabilities=padded(final, visible_classes(data)),
        scores=None if scores is None else scores.add(remainders, axis=0),
        raters=raters,
        _seen=seen,
    )


def opening_method(data: Dataset) -> str:
    """Returns the method that shows this data best: EM+Prior where the features help."""
    is_small = len(data.classes) <= MOST_STEPS and len(data.items) * len(data.classes) <= MOST_CELLS
    return "em-prior" if is_small and as_seen(data).has_features and check_features(as_seen(data)).helps else "auto"


def as_seen(data: Dataset) -> Dataset:
    """Returns the data without the features that leak and the classes that only the gold names."""
    return narrowed(without_leaks(data))


def _settings(method: str, given: dict[str, Any]) -> Settings:
    """Returns the Settings for these keyword arguments, or raises an InputError for an unknown one."""
    known = [field.name for field in fields(Settings)]
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"There is no setting {listed(unknown)}. The settings are {', '.join(known)}.")
    return Settings(method=method, **given)


def _plan(data: Dataset, settings: Settings, report: Progress) -> Plan:
    """Returns the vote model, classifier and last steps that the settings call for on this data."""
    scale, is_auto = scale_of(data, settings), settings.method == "auto"
    if scale and is_auto and len(set(scale.values)) > 1 and not data.is_candidates:
        # Imported here, since it alone needs scipy.special, which is slow to load.
        from mlabel_core.inference.auto.rating import plan_ratings

        return plan_ratings(data, settings, scale, report)
    plan = (plan_auto if is_auto else plan_named)(data, settings, report)
    if scale is None:
        return plan
    message = (
        f"{METHODS[plan.choice.chosen].title} treats the steps of the scale as unrelated classes, so each score and "
        "its interval only summarise the posterior. Auto knows which steps are near."
    )
    choice = replace(plan.choice, method_notes=(*plan.choice.method_notes, Note("scale-not-modelled", message)))
    return replace(plan, choice=choice, rate=partial(from_posterior, data, scale))


def _iterations(plan: Plan, settings: Settings) -> Iterator[Iteration]:
    """Yields the loop's iterations for a plan, each able to predict from a table of raw features."""
    # The objective never falls for the paper's methods and the 1979 model, so those take plain steps.
    hasten = plan.choice.chosen in ("auto", *LEARN_ASSESSORS) and settings.shrinkage > 0
    has_e_step = plan.choice.chosen != "naive"
    for iteration in expectation_maximisation(
        plan.votes, plan.classifier, max_iter=settings.max_iter, tol=settings.tol, has_e_step=has_e_step, hasten=hasten
    ):
        yield replace(iteration, predict=partial(_on_features, iteration.predict, plan.encode))


def _on_features(
    predict: Callable[[Any], Floats], encode: Callable[[pd.DataFrame], Any] | None, features: pd.DataFrame
) -> Floats:
    """Returns the prediction for a table of raw features, which it encodes first."""
    return predict(encode(features) if encode else features)


def _prepared(data: Dataset, settings: Settings) -> tuple[Dataset, Settings, Floats | float]:
    """Returns the data and settings to fit, and what rounding to steps took from each item's ratings.

    This is the only place where gold can reach a fit.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"A fit needs a Dataset, not a {type(data).__name__}. Pass it through mlabel_core.read first.")
    refuse_marks(data, "A method for whole items")
    if not len(data.votes):
        raise InputError(f"{data.name} has no votes to fit. Include at least one assessor.")
    if settings.trust_gold:
        if not data.has_gold:
            raise InputError(f"{data.name} has no gold to trust. Add a gold column or file, or do not ask to trust it.")
        trusted = data.gold if data.trusted is None else np.where(data.pinned, data.trusted, data.gold)
        data = replace(data, trusted=trusted)
    scale = settings.level, settings.order
    rounded = kept_with(data, f"rounded to {scale}", lambda: rounded_to_steps(data, *scale))
    _check_size(rounded.data if rounded else data)
    if rounded is None:
        return data, settings, 0.0
    return rounded.data, replace(settings, order=settings.order and rounded.order), rounded.remainders


def _check_size(data: Dataset) -> None:
    """Raises an InputError if the data has too many classes, or items × classes, to fit."""
    n_items, n_classes = len(data.items), len(data.classes)
    if n_classes > MOST_CLASSES or n_items * n_classes > MOST_CELLS:
        raise InputError(
            f"{data.name} has {n_items:,} items and {n_classes:,} classes, but a fit takes at most {MOST_CLASSES:,} "
            f"classes and {MOST_CELLS:,} items × classes. Merge classes, give numbers a level, or split the items."
        )


def _share_done(changes: list[float], settings: Settings) -> float:
    """Returns about how much of the loop is done, from 0 to 1. EM's moves shrink geometrically."""
    by_count = len(changes) / settings.max_iter
    if not changes or not 0 < settings.tol < 1:
        return by_count
    return float(np.clip(np.log(min(changes)) / np.log(settings.tol), by_count, 1))
