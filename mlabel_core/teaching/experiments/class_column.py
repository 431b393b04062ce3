"""The column of a user's own table that holds each row's class: which it is, and what it says."""

from dataclasses import dataclass

import pandas as pd

from mlabel_core.data.names import class_key
from mlabel_core.reading import labelled_columns
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS
from mlabel_core.support.wording import counted, listed, natural_key, tallied

# These two are answers as often as they are gaps.
_NO_CLASS = (GAPS - {"none", "unknown"}) | {""}
_MOST_LISTED = 12


@dataclass(frozen=True, eq=False)
class Classes:
    """`labels` holds each row's class under its commonest spelling, and is missing where the row has none."""

    labels: "pd.Series[str]"
    notes: tuple[str, ...]


def read_classes(cells: "pd.Series[str]") -> Classes:
    """Returns each row's class under its commonest spelling, with notes on merged spellings and gaps."""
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
    return Classes(labels, tuple(notes))


def describe_classes(labels: "pd.Series[str]") -> str:
    """Returns the classes with their counts as text, such as "ham ×4, spam ×2"."""
    counts = sorted(
        ((str(name), n) for name, n in labels.value_counts().items()), key=lambda each: natural_key(each[0])
    )
    return tallied(counts, most=_MOST_LISTED)


def named_class_column(table: pd.DataFrame) -> str | None:
    """Returns the column whose name says that it holds the class, or None."""
    columns = list(table.columns)
    return names.spelled(columns, "label", "labels", "class", "target") or names.find(columns, "gold")


def likely_class_columns(table: pd.DataFrame) -> list[str]:
    """Returns the columns whose values recur as classes do, the likeliest first."""
    return labelled_columns(table)[1]
