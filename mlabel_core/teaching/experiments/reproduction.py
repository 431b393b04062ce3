"""The paper's experiments, on the same loop as every other fit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product, takewhile

import numpy as np
from joblib import Parallel, delayed, parallel_config

from mlabel_core.inference.fitting import dataset_from_counts, run
from mlabel_core.inference.folds import folds
from mlabel_core.inference.scoring import accuracy
from mlabel_core.inference.settings import Settings
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.progress import Progress, Stopped, silently
from mlabel_core.teaching.experiments.labelled import Labelled
from mlabel_core.teaching.experiments.paper import DISTRACTORS, FOLDS, NAIVE_BAYES_SMOOTHING, Outcome, Protocol, trials
from mlabel_core.teaching.experiments.simulation import random_distractors

# The method that stands for each of the paper's models.
_METHODS = {"supervised": "naive", "naive": "naive", "em": "em", "prior-perfect": "em-prior", "prior-noisy": "em-prior"}


def reproduce(
    tables: Sequence[Labelled], protocol: Protocol, *, jobs: int | None = None, on_progress: Progress = silently
) -> list[Outcome]:
    """Returns a list with an `Outcome` for each table, which holds the test errors of the paper's experiments on it.
    The folds run in `jobs` processes.

    If it is stopped, it keeps the repeats that are whole, and leaves out a table that has none.
    """
    tasks = list(product(tables, range(protocol.repeats), range(FOLDS)))
    is_stopped = False
    # The workers are shared by every visitor, so a stop only withholds further folds and never ends a process.
    wanted = takewhile(lambda _: not is_stopped, tasks)
    done: dict[Labelled, list[tuple[list[float], float]]] = {table: [] for table in tables}
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=20):
        parallel = Parallel(jobs or -1, return_as="generator", batch_size=1, pre_dispatch="n_jobs", max_nbytes=None)
        results = parallel(delayed(run_fold)(table, protocol, repeat, fold) for table, repeat, fold in wanted)
        for position, errors in enumerate(results):
            table, repeat, fold = tasks[position]
            done[table].append(errors)
            stage = f"{table.name}: repeat {repeat + 1} of {protocol.repeats}, fold {fold + 1} of {FOLDS}"
            try:
                on_progress(stage, (position + 1) / len(tasks))
            except Stopped:
                is_stopped = True
    return [_outcome(table, protocol, by_fold) for table, by_fold in done.items() if len(by_fold) >= FOLDS]


def deal_folds(truth: Ints, rng: np.random.Generator) -> Ints:
    """Returns an array of each item's fold number. Every class is spread evenly, however small it is."""
    return folds(np.lexsort([rng.random(len(truth)), truth]), FOLDS)


def run_fold(table: Labelled, protocol: Protocol, repeat: int, fold: int) -> tuple[list[float], float]:
    """Returns a pair for one fold: a list of the number of test items wrong for each condition and model in `trials`,
    and the share of training items that naive Bayes gets wrong.

    Scaling, the distractors and C see the fold's training items alone.
    """
    from sklearn.naive_bayes import GaussianNB

    is_test = deal_folds(table.truth, np.random.default_rng([protocol.seed, repeat])) == fold
    train = replace(table, features=table.features[~is_test], truth=table.truth[~is_test])
    no_votes = np.zeros((is_test.sum(), table.n_classes))
    test = dataset_from_counts(no_votes, table.features[is_test], gold=table.truth[is_test])
    clean = dataset_from_counts(np.eye(table.n_classes)[train.truth], train.features)
    naive_bayes = Settings(method="naive", classifier=GaussianNB(var_smoothing=NAIVE_BAYES_SMOOTHING), C=protocol.C)
    predicted = run(clean, naive_bayes, history_bytes=0).history[-1].prediction.argmax(axis=1)

    wrong = []
    for condition, model in trials(table.n_classes):
        # The models of one condition draw from the same stream, and so meet the same distractors.
        rng = np.random.default_rng([protocol.seed, repeat, fold, 1 + list(DISTRACTORS).index(condition)])
        data = dataset_from_counts(training_counts(train, predicted, condition, model, protocol, rng), train.features)
        result = run(data, Settings(method=_METHODS[model], C=protocol.C), history_bytes=0)
        score = accuracy(result.predict(test.features).to_numpy(), test)
        wrong.append((1 - score.value) * score.items if score else 0.0)
    return wrong, float(np.mean(predicted != train.truth))


def training_counts(
    train: Labelled, predicted: Ints, condition: str, model: str, protocol: Protocol, rng: np.random.Generator
) -> Floats:
    """Returns an array of counts, items × classes, for a model to learn from: 1 for a candidate, and 2 if the prior
    favours it.

    `predicted` holds naive Bayes's classes. Under the condition "naive-bayes" they are the distractors wherever they
    are wrong.
    """
    truth = train.truth
    counts = np.eye(train.n_classes)[truth]
    distractors = random_distractors(truth, train.n_classes, DISTRACTORS[condition], rng)
    if condition == "naive-bayes":
        distractors[:, 0] = np.where(predicted != truth, predicted, distractors[:, 0])
    np.put_along_axis(counts, distractors, 1, axis=1)
    if _METHODS[model] == "em-prior":
        is_right = rng.random(len(truth)) < (protocol.prior_right if model == "prior-noisy" else 1)
        counts[np.arange(len(truth)), np.where(is_right, truth, distractors[:, 0])] = 2
    return counts


def _outcome(table: Labelled, protocol: Protocol, by_fold: list[tuple[list[float], float]]) -> Outcome:
    """Returns an `Outcome`, which holds a table's test errors summed over the folds of each repeat of the
    cross-validation. Only the repeats that are whole are used.
    """
    as_run = replace(protocol, repeats=len(by_fold) // FOLDS)
    wrong, naive_bayes = zip(*by_fold[: as_run.repeats * FOLDS], strict=True)
    percent = 100 * np.reshape(wrong, (as_run.repeats, FOLDS, -1)).sum(axis=1) / len(table.truth)
    errors: dict[str, dict[str, list[float]]] = {}
    for (condition, model), by_repeat in zip(trials(table.n_classes), percent.round(3).T.tolist(), strict=True):
        errors.setdefault(condition, {})[model] = by_repeat
    naive_bayes_error = round(100 * float(np.mean(naive_bayes)), 3)
    return Outcome(table.name, table.describe(), as_run, naive_bayes_error, errors, table.notes, table.data_options)
