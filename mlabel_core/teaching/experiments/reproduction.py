"""The paper's experiments, on the same loop as every other fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product, takewhile

import numpy as np
from joblib import Parallel, delayed, parallel_config

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.arrays import dataset_from_counts
from mlabel_core.inference.fitting import run
from mlabel_core.inference.scoring import accuracy
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.progress import Progress, Stopped, silently
from mlabel_core.teaching.experiments.labelled import Labelled
from mlabel_core.teaching.experiments.outcome import Cell, Outcome
from mlabel_core.teaching.experiments.protocol import (
    CONDITIONS,
    FOLDS,
    NAIVE_BAYES_SMOOTHING,
    RANDOM_DISTRACTORS,
    Protocol,
    trials,
)
from mlabel_core.teaching.experiments.simulation import (
    candidate_counts,
    mistaken_distractor,
    noisy_favourite,
    random_distractors,
)

_IDLE_WORKER_SECONDS = 20


@dataclass(frozen=True)
class FoldErrors:
    """Test items wrong for each of `trials`, and naive Bayes's share of training items wrong."""

    wrong: list[float]
    naive_bayes: float


def reproduce(
    tables: Sequence[Labelled],
    protocol: Protocol,
    *,
    jobs: int | None = None,
    on_progress: Progress = silently,
) -> list[Outcome]:
    """Returns each table's outcome, running the folds in `jobs` processes. If stopped, it keeps the whole repeats."""
    tasks = list(product(tables, range(protocol.repeats), range(FOLDS)))
    is_stopped = False

    def report(stage: str, share: float) -> None:
        nonlocal is_stopped
        try:
            on_progress(stage, share)
        except Stopped:
            is_stopped = True

    # The workers are shared by every visitor, so a stop only withholds further folds and never ends a process.
    wanted = takewhile(lambda _: not is_stopped, tasks)
    done: dict[Labelled, list[FoldErrors]] = {table: [] for table in tables}
    report("Starting", 0)
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=_IDLE_WORKER_SECONDS):
        parallel = Parallel(jobs or -1, return_as="generator", batch_size=1, pre_dispatch="n_jobs", max_nbytes=None)
        results = parallel(delayed(run_fold)(table, protocol, repeat, fold) for table, repeat, fold in wanted)
        for position, errors in enumerate(results):
            table, repeat, fold = tasks[position]
            done[table].append(errors)
            stage = f"{table.name}: repeat {repeat + 1} of {protocol.repeats}, fold {fold + 1} of {FOLDS}"
            report(stage, (position + 1) / len(tasks))
    return [_outcome(table, protocol, folds) for table, folds in done.items() if len(folds) >= FOLDS]


def deal_folds(truth: Ints, rng: np.random.Generator) -> Ints:
    """Returns each item's fold. Every class is spread evenly, however small it is."""
    folds = np.empty(len(truth), int)
    folds[np.lexsort([rng.random(len(truth)), truth])] = np.arange(len(truth)) % FOLDS
    return folds


def run_fold(table: Labelled, protocol: Protocol, repeat: int, fold: int) -> FoldErrors:
    """Returns every model's test errors on one fold. Scaling, the distractors and C see the training items alone."""
    is_test = deal_folds(table.truth, np.random.default_rng([protocol.seed, repeat])) == fold
    train = replace(table, features=table.features[~is_test], truth=table.truth[~is_test])
    test = dataset_from_counts(
        np.zeros((is_test.sum(), table.n_classes)), table.features[is_test], gold=table.truth[is_test]
    )
    predicted = _naive_bayes_predictions(train, protocol)

    wrong = []
    for condition, model in trials(table.n_classes):
        # The models of one condition draw from the same stream, and so meet the same distractors.
        rng = np.random.default_rng([protocol.seed, repeat, fold, 1 + list(CONDITIONS).index(condition)])
        counts = training_counts(train, predicted, condition, model, protocol, rng)
        result = run(dataset_from_counts(counts, train.features), protocol.settings(model), history_bytes=0)
        wrong.append(_wrong(result.predict(test.features).to_numpy(), test))
    return FoldErrors(wrong, float(np.mean(predicted != train.truth)))


def training_counts(
    train: Labelled, predicted: Ints, condition: str, model: str, protocol: Protocol, rng: np.random.Generator
) -> Floats:
    """Returns what a model is told about the training items, as counts of shape (items, classes)."""
    truth, n_classes = train.truth, train.n_classes
    if condition == "naive-bayes":
        distractors = mistaken_distractor(truth, predicted, n_classes, rng)
    else:
        distractors = random_distractors(truth, n_classes, RANDOM_DISTRACTORS.get(condition, 0), rng)
    doubled = truth if model == "prior-perfect" else None
    if model == "prior-noisy":
        doubled = noisy_favourite(truth, distractors, protocol.prior_right, rng)
    return candidate_counts(truth, distractors, n_classes, doubled=doubled)


def _naive_bayes_predictions(train: Labelled, protocol: Protocol) -> Ints:
    """Returns the class that Gaussian naive Bayes predicts for each of its own training items."""
    from sklearn.naive_bayes import GaussianNB

    settings = replace(protocol.settings("supervised"), classifier=GaussianNB(var_smoothing=NAIVE_BAYES_SMOOTHING))
    clean = dataset_from_counts(np.eye(train.n_classes)[train.truth], train.features)
    predicted: Ints = run(clean, settings, history_bytes=0).history[-1].prediction.argmax(axis=1)
    return predicted


def _wrong(probabilities: Floats, test: Dataset) -> float:
    """Returns the number of test items that these probabilities get wrong."""
    score = accuracy(probabilities, test)
    return (1 - score.value) * score.items if score else 0.0


def _outcome(table: Labelled, protocol: Protocol, folds: list[FoldErrors]) -> Outcome:
    """Returns a table's outcome from the errors of its folds, using only the repeats that are whole."""
    repeats = len(folds) // FOLDS
    whole = folds[: repeats * FOLDS]
    wrong = np.reshape([fold.wrong for fold in whole], (repeats, FOLDS, -1)).sum(axis=1)
    percent = (100 * wrong / len(table.truth)).round(3)
    cells = [Cell(*trial, errors) for trial, errors in zip(trials(table.n_classes), percent.T.tolist(), strict=True)]
    naive_bayes = round(100 * float(np.mean([fold.naive_bayes for fold in whole])), 3)
    kept = [name for name in table.leaks if name in table.features]
    as_run = replace(protocol, repeats=repeats)
    return Outcome(
        table.name, table.is_paper_set, table.describe(), as_run, naive_bayes, cells, table.notes, table.label, kept
    )
