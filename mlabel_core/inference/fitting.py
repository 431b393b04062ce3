"""The ways into the loop: run it to the end, or watch it an iteration at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Names, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.scales import MOST_STEPS, rounded_to_steps
from mlabel_core.inference.classifiers.held_out import check_features
from mlabel_core.inference.em import Iteration
from mlabel_core.inference.leaks import as_seen, padded, visible_classes
from mlabel_core.inference.methods import Method, method_for
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.support.progress import Progress, Stopped, silently

MOST_CELLS = 100_000_000
MOST_CLASSES = 2_000
# The memory for iterations to play back. The library's is enough for a notebook to play some thousands of items.
HISTORY_BYTES = 128 * 2**20
LIBRARY_HISTORY_BYTES = 16 * 2**20


def fit(data: Dataset, method: str = "auto", **settings: Any) -> Result:
    """Returns a `Result`, which holds each item's label and class probabilities, from running a method to the end.

    Spans and boxes give a `MergedMarks` instead, which holds the one merged set of marks.

    Args:
        method: "auto", "majority", "naive", "em", "em-prior", "dawid-skene" or "em-assessors".
        settings: `prior`, `C`, `smoothing`, `sharpness`, `shrinkage`, `classifier`, `max_iter`, `tol`,
            `trust_gold`, `level` and `order`.
    """
    if isinstance(data, Dataset) and data.marks is not None:
        from mlabel_core.inference.marks import merge

        return cast(Result, merge(data, method=method, **settings))
    return run(data, Settings.checked(method=method, **settings), history_bytes=LIBRARY_HISTORY_BYTES)


def iterate(data: Dataset, method: str = "auto", **settings: Any) -> Iterator[Iteration]:
    """Yields an `Iteration`, with its prior, prediction and posterior, for the start and then for each round of EM as
    it is computed. Takes the arguments of `fit`.
    """
    data, chosen, _ = _prepared(data, Settings.checked(method=method, **settings))
    parts = method_for(as_seen(data), chosen, silently)
    return (_over_all_classes(each, parts, visible_classes(data)) for each in parts.iterations())


def run(
    data: Dataset, settings: Settings, *, on_progress: Progress | None = None, history_bytes: int = HISTORY_BYTES
) -> Result:
    """Returns a `Result`, with each item's label and probabilities, from a fit that reports its progress. A fit that is
    stopped returns what it has.

    The result keeps the first and last iterations, and as many between as fit into `history_bytes`.
    """
    report = on_progress or silently
    stopped = False
    data, settings, remainders = _prepared(data, settings)
    try:
        method = method_for(as_seen(data), settings, report)
    except Stopped:
        method = method_for(as_seen(data), replace(settings, method="majority"), silently)
        stopped = True

    history = []
    objective = []
    changes = []
    try:
        for last in method.iterations():
            history.append(last)
            if len(history) > max(history_bytes // (3 * last.posterior.nbytes), 2):
                del history[least_telling([kept.number for kept in history])]
            if last.objective is not None and last.change is not None:
                objective.append(last.objective)
                changes.append(last.change)
            if not last.converged:
                report(f"Iteration {last.number + 1}", _share_done(changes, settings))
    except Stopped:
        stopped = True

    calibration, probabilities = method.calibrate(last)
    scores = method.scores(last.posterior)
    visible = visible_classes(data)
    return Result(
        data=data,
        settings=settings,
        chosen=method.chosen,
        reason=method.reason,
        C=method.C,
        uses_features=method.encode is not None,
        history=tuple(_over_all_classes(each, method, visible) for each in history),
        objective=objective,
        changes=changes,
        stopped=stopped,
        calibration=calibration,
        probabilities=padded(probabilities, visible),
        scores=None if scores is None else scores.add(remainders, axis=0),
        raters=method.raters(),
        _method_notes=tuple(method.notes()),
        _check=method.check,
    )


def opening_method(data: Dataset) -> str:
    """Returns the name of the method to show first for this data: "em-prior" where the features help and the data is
    not too large, and otherwise "auto".
    """
    is_small = len(data.classes) <= MOST_STEPS and len(data.items) * len(data.classes) <= MOST_CELLS
    return "em-prior" if is_small and as_seen(data).has_features and check_features(as_seen(data)).helps else "auto"


def least_telling(numbers: Sequence[int]) -> int:
    """Returns the position of the iteration to drop from these, so that the rest spread evenly over log time."""
    times = np.log1p(numbers)
    return 1 + int(np.argmin(times[2:] - times[:-2]))


def dataset_from_counts(
    counts: Floats | Ints,
    features: Floats | pd.DataFrame | None = None,
    *,
    classes: Sequence[Any] | Names | None = None,
    gold: Ints | None = None,
) -> Dataset:
    """Returns a Dataset without assessors, from an array of items × classes whose counts may be fractional.

    `gold` holds class positions. The features count as named by the user.
    """
    items = pd.RangeIndex(len(counts), name="item")
    item, choice = np.nonzero(counts)
    table = pd.DataFrame(index=items) if features is None else pd.DataFrame(features).set_axis(items)
    names = pd.Index(range(counts.shape[1]) if classes is None else classes)
    votes = Votes(item, None, choice, counts[item, choice].astype(float))
    gold = np.full(len(items), UNKNOWN) if gold is None else np.asarray(gold)
    return Dataset(items, names, None, votes, table, table, gold, is_counts=True, named_features=frozenset(table))


def _prepared(data: Dataset, settings: Settings) -> tuple[Dataset, Settings, Floats | float]:
    """Returns three things: the `Dataset` to fit, its `Settings`, and an array by item of what rounding the ratings to
    steps took away, or 0.0 if none were rounded.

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
    if rounded:
        data, settings = rounded.data, replace(settings, order=settings.order and rounded.order)
    n_items, n_classes = len(data.items), len(data.classes)
    if n_classes > MOST_CLASSES or n_items * n_classes > MOST_CELLS:
        raise InputError(
            f"{data.name} has {n_items:,} items and {n_classes:,} classes, but a fit takes at most {MOST_CLASSES:,} "
            f"classes and {MOST_CELLS:,} items × classes. Merge classes, give numbers a level, or split the items."
        )
    return data, settings, rounded.remainders if rounded else 0.0


def _over_all_classes(state: Iteration, method: Method, visible: Bools) -> Iteration:
    """Returns a copy of the `Iteration` as users get it: its arrays have a column for every class, even one hidden from
    the fit, and its `predict` takes raw features.
    """
    prior, prediction, posterior = (padded(each, visible) for each in (state.prior, state.prediction, state.posterior))
    predict = partial(_predict, state.predict, method.encode, visible)
    return replace(state, prior=prior, prediction=prediction, posterior=posterior, predict=predict)


def _predict(
    predict: Callable[[Any], Floats], encode: Callable[[pd.DataFrame], Any] | None, visible: Bools, features: Any
) -> Floats:
    """Returns p(y|x), items × classes, for a table of raw features, which it encodes first."""
    return padded(predict(encode(features) if encode else features), visible)


def _share_done(changes: list[float], settings: Settings) -> float:
    """Returns about how much of the loop is done, from 0 to 1. EM's moves shrink geometrically."""
    by_count = len(changes) / settings.max_iter
    if not changes or not 0 < settings.tol < 1:
        return by_count
    return float(np.clip(np.log(min(changes)) / np.log(settings.tol), by_count, 1))
