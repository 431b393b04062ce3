"""Tables with one true class a row, on which the paper's experiments run."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.inference.leaks import leaking_columns
from mlabel_core.reading import table_features
from mlabel_core.reading.columns import names
from mlabel_core.support.arrays import Ints
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.support.wording import counted, listed
from mlabel_core.teaching.experiments.class_column import (
    describe_classes,
    likely_class_columns,
    named_class_column,
    read_classes,
)
from mlabel_core.teaching.experiments.protocol import FOLDS

LEAST_ROWS = 2 * FOLDS
MOST_ROWS = 100_000
MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Labelled:
    """A table whose `truth` is each row's class position, from the column `label`. The `leaks` give that away."""

    name: str
    features: pd.DataFrame
    truth: Ints
    n_classes: int
    notes: tuple[str, ...] = ()
    label: str = "label"
    is_paper_set: bool = False
    leaks: tuple[str, ...] = ()

    def describe(self) -> str:
        """Returns the numbers of items, classes and features in words."""
        items, features = self.features.shape
        return f"{counted(items, 'item')}, {self.n_classes} classes, {counted(features, 'feature')}"


def paper_set(name: str) -> Labelled:
    """Returns one of the paper's data sets, by its name in PAPER_SETS."""
    if name in ("iris", "wine"):
        from sklearn import datasets

        features, labels = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    else:
        features = pd.read_csv(SAMPLE_DATA / "paper" / f"{name.removesuffix('-leak')}.csv")
        labels = features.pop("label")
        if name == "glass":
            del features["row"]
    truth, classes = pd.factorize(labels, sort=True)
    return Labelled(name, features.astype(float), truth, len(classes), is_paper_set=True)


def own_labelled(table: pd.DataFrame, name: str, label: str | None = None, keep: Sequence[str] = ()) -> Labelled:
    """Returns a user's table, as `read_table` gives it, without the rows that have no class.

    A column that gives the class away is no feature, unless `keep` names it.
    """
    columns = list(table.columns)
    column = (
        named_class_column(table) if label is None else label if label in columns else names.spelled(columns, label)
    )
    if column is None:
        example = "".join(f", such as {listed([likely])}," for likely in likely_class_columns(table)[:1])
        raise InputError(
            f'{name} has no column "{label or "label"}". Its columns are {listed(columns, most=12)}. '
            f"Name the one that holds the class{example} with --label."
        )
    read = read_classes(table[column])
    table, labels = table[read.labels.notna()].reset_index(drop=True), read.labels.dropna()
    if not LEAST_ROWS <= len(table) <= MOST_ROWS:
        raise InputError(
            f'{name} has {counted(len(table), "row")} with a class in "{column}". '
            f"Give a table with {LEAST_ROWS} to {MOST_ROWS:,} such rows."
        )
    truth, classes = pd.factorize(labels, sort=True)
    if not 2 <= (n_classes := len(classes)) <= min(MOST_CLASSES, len(labels) // 2):
        raise InputError(
            f'Column "{column}" of {name} has {counted(n_classes, "different value")} in '
            f"{len(labels):,} rows. Choose a column with 2 to {MOST_CLASSES} classes that recur."
        )
    notes = [f'The classes in "{column}" are {describe_classes(labels)}.', *read.notes]
    features = table_features(table.drop(columns=column), name=name)
    if unknown := [each for each in keep if each not in features.columns]:
        raise InputError(f"{name} has no feature {listed(unknown)}. Choose from {listed(list(features), most=12)}.")
    leaks = {str(each): fault for each, fault in leaking_columns(features, truth).items()}
    features = features.drop(columns=[each for each in leaks if each not in keep])
    notes.append(f"The features are {listed(list(features), most=20)}.")
    for each, fault in leaks.items():
        outcome = "You kept it, so the errors are flattered" if each in keep else "It is left out"
        notes.append(f"{listed([each])} {fault}. {outcome}.")
    if features.columns.empty:
        raise InputError(f'{name} has nothing to learn from beside "{column}". Add columns of features.')
    if unused := [each for each in columns if each not in (column, *features.columns, *leaks)]:
        notes.append(f"Not used as features: {listed(unused)}.")
    if n_classes == 2:
        notes.append(
            "With two classes, one distractor makes both of them candidates. Naive and EM then have nothing to learn "
            "from, and only the priors can help."
        )
    return Labelled(name, features, truth, n_classes, tuple(notes), column, leaks=tuple(leaks))
