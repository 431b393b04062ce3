"""Tables with one true class a row: the paper's data sets, and a user's own table with its column of classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.inference.leaks import leaking_columns
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS
from mlabel_core.reading.reader import labelled_columns, table_features
from mlabel_core.support.arrays import Ints
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.support.wording import counted, listed, natural_key, tallied
from mlabel_core.teaching.experiments.paper import FOLDS

LEAST_ROWS = 2 * FOLDS
MOST_ROWS = 100_000
MOST_CLASSES = 100

# These two are answers as often as they are gaps.
_NO_CLASS = (GAPS - {"none", "unknown"}) | {""}


@dataclass(frozen=True, eq=False)
class Labelled:
    """A table on which the paper's experiments can run. The last three fields are empty for the paper's own sets.

    Attributes:
        truth: each row's class position.
        notes, data_options: how the table was read, and the command's options that read it so.
        leaks: the columns that give the class away, whether or not they were kept as features.
    """

    name: str
    features: pd.DataFrame
    truth: Ints
    n_classes: int
    notes: Sequence[str] = ()
    data_options: Sequence[str] = ()
    leaks: Sequence[str] = ()

    def describe(self) -> str:
        """Returns the numbers of items, classes and features in words."""
        items, features = self.features.shape
        return f"{counted(items, 'item')}, {self.n_classes} classes, {counted(features, 'feature')}"


def paper_set(name: str) -> Labelled:
    """Returns a `Labelled`, which holds the features and true classes of one of the paper's data sets, by its name in
    PAPER_SETS.
    """
    if name in ("iris", "wine"):
        from sklearn import datasets

        features, labels = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    else:
        features = pd.read_csv(SAMPLE_DATA / "paper" / f"{name.removesuffix('-leak')}.csv")
        labels = features.pop("label")
        if name == "glass":
            del features["row"]
    truth, classes = pd.factorize(labels, sort=True)
    return Labelled(name, features.astype(float), truth, len(classes))


def own_labelled(table: pd.DataFrame, name: str, label: str | None = None, keep: Sequence[str] = ()) -> Labelled:
    """Returns a `Labelled`, which holds the features and true classes of a user's table, without the rows that have no
    class.

    `table` is as `read_table` gives it. A column that gives the class away is no feature, unless `keep` names it.
    """
    columns = list(table.columns)
    column = label if label in columns else names.spelled(columns, label) if label else named_class_column(table)
    if column is None:
        example = "".join(f", such as {listed([likely])}," for likely in labelled_columns(table)[1][:1])
        raise InputError(
            f'{name} has no column "{label or "label"}". Its columns are {listed(columns, most=12)}. '
            f"Name the one that holds the class{example} with --label."
        )
    labels, tidied = read_classes(table[column])
    table = table[labels.notna()].reset_index(drop=True)
    if not LEAST_ROWS <= len(table) <= MOST_ROWS:
        found = f'{name} has {counted(len(table), "row")} with a class in "{column}"'
        raise InputError(f"{found}. Give a table with {LEAST_ROWS} to {MOST_ROWS:,} such rows.")
    truth, classes = pd.factorize(labels.dropna(), sort=True)
    if not 2 <= len(classes) <= min(MOST_CLASSES, len(table) // 2):
        found = f'Column "{column}" of {name} has {counted(len(classes), "different value")} in {len(table):,} rows'
        raise InputError(f"{found}. Choose a column with 2 to {MOST_CLASSES} classes that recur.")

    features = table_features(table.drop(columns=column), name=name)
    if unknown := [each for each in keep if each not in features]:
        raise InputError(f"{name} has no feature {listed(unknown)}. Choose from {listed(list(features), most=12)}.")
    leaks = {str(each): fault for each, fault in leaking_columns(features, truth).items()}
    features = features.drop(columns=[each for each in leaks if each not in keep])
    if features.columns.empty:
        raise InputError(f'{name} has nothing to learn from beside "{column}". Add columns of features.')

    notes = [f'The classes in "{column}" are {describe_classes(labels)}.', *tidied]
    notes.append(f"The features are {listed(list(features), most=20)}.")
    for each, fault in leaks.items():
        outcome = "You kept it, so the errors are flattered" if each in keep else "It is left out"
        notes.append(f"{listed([each])} {fault}. {outcome}.")
    if unused := [each for each in columns if each not in (column, *features, *leaks)]:
        notes.append(f"Not used as features: {listed(unused)}.")
    if len(classes) == 2:
        notes.append(
            "With two classes, one distractor makes both of them candidates. Naive and EM then have nothing to learn "
            "from, and only the priors can help."
        )
    options = ["--data", name] if column == "label" else ["--data", name, "--label", column]
    options += [word for each in leaks if each in keep for word in ("--keep", each)]
    return Labelled(name, features, truth, len(classes), tuple(notes), options, list(leaks))


def named_class_column(table: pd.DataFrame) -> str | None:
    """Returns the name of the column whose heading says that it holds the class, or None if no heading does."""
    columns = list(table.columns)
    return names.spelled(columns, "label", "labels", "class", "target") or names.find(columns, "gold")


def read_classes(cells: "pd.Series[str]") -> tuple["pd.Series[str]", list[str]]:
    """Returns a pair: a Series of each row's class under its commonest spelling, and a list of sentences on merged
    spellings and gaps.

    The class is missing where the cell is empty or holds a mark for a gap, such as "NA".
    """
    cells = cells.fillna("").str.strip()
    written = [str(text) for text in cells.value_counts().index]
    gaps = [text for text in written if text.casefold() in _NO_CLASS]
    if {"+", "-"} <= set(written):
        gaps.remove("-")
    commonest = {class_key(text): text for text in reversed(written) if text not in gaps}
    labels = cells.map({text: commonest[class_key(text)] for text in written if text not in gaps}).astype("str")
    notes = []
    if merged := len(written) - len(gaps) - len(commonest):
        notes.append(f"Merged {counted(merged, 'other spelling')} of the classes.")
    if gaps:
        marked = f", taking {listed(marks)} as none" if (marks := sorted(filter(None, gaps))) else ""
        notes.append(f"Left out {counted(labels.isna().sum(), 'row')} without a class{marked}.")
    return labels, notes


def describe_classes(labels: "pd.Series[str]") -> str:
    """Returns the classes with their numbers of rows as text, such as "ham ×4, spam ×2"."""
    sizes = labels.value_counts()
    return tallied([(name, sizes[name]) for name in sorted(sizes.index, key=natural_key)], most=12)
