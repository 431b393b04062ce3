"""Agreement within each value of one of the items' columns, such as a batch or a language."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.intervals import span
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name
from mlabel_core.support.wording import counted, listed, natural_key

MOST_PARTS = 40
GOLD, ROUND = "gold class", "round"


@dataclass(frozen=True, eq=False)
class Split:
    """The agreement on the items that have each value of `column`, with a `note` on how to read it."""

    column: str
    parts: dict[str, Agreement]
    note: str = ""

    def table(self, heading: str = "Part") -> pd.DataFrame:
        """Returns a table of text with a row for each value of the column that splits the items: the value under
        `heading`, and its number of items, alpha and percent agreement.
        """
        rows = [
            (name, each.paired_items, each.krippendorff_alpha.spelled(), each.percent_agreement.spelled(percent=True))
            for name, each in self.parts.items()
        ]
        return pd.DataFrame(rows, columns=[heading, "Items", "Alpha", "Percent agreement"])

    def to_json(self) -> dict[str, Any]:
        """Returns a dict with the name of the `column` that splits the items and, under `parts`, the agreement
        coefficients for each of its values.
        """
        return {"column": self.column, "parts": {name: part.to_json() for name, part in self.parts.items()}}


def categories(column: "pd.Series[Any]", most: int = MOST_PARTS, bands: int = 5) -> "pd.Categorical[Any]":
    """Returns a column as a pandas Categorical, with its categories in natural order. Empty cells are missing.

    More than `most` numbers are cut into bands of equal size. Of more than `most` texts, only the commonest are kept.
    """
    text = column.astype("str").str.strip().replace("", None)
    if text.nunique() > most and np.isfinite(numbers := pd.to_numeric(text, errors="coerce")).sum() == text.count():
        band = numbers.groupby(np.ceil(numbers.rank(pct=True) * bands))
        titles = [span(ends, ".12g") for ends in zip(band.min(), band.max(), strict=True)]
        text, names = band.ngroup().map(dict(enumerate(titles))), list(dict.fromkeys(titles))
    else:
        names = sorted(text.value_counts().index[:most], key=natural_key)
    return pd.Categorical(text.where(text.isin(names)), pd.Index(names, dtype="str"))


def split_columns(data: Dataset) -> list[str]:
    """Returns a list of the names of the columns that the items can be split by, the gold class among them."""
    added = [name for name, exists in ((GOLD, data.has_gold), (ROUND, data.rounds)) if exists]
    return list(dict.fromkeys([*map(str, data.content.columns), *added]))


def find_column(wanted: str, names: list[str]) -> str:
    """Returns the column name among `names` that the user means by `wanted`, and raises InputError if there is none."""
    if (name := find_name(wanted, names)) is None:
        known = f"Choose from {listed(names, most=20)}." if names else "Add one to the file, or use --items."
        raise InputError(f"The items have no column {listed([wanted])} to split by. {known}")
    return name


def likely_column(data: Dataset) -> str | None:
    """Returns the name of the first column that looks like a batch, with few values and many items each, or None."""
    most = min(12, len(data.items) // 10)
    # Among many columns, whole numbers are measurements such as pixels.
    wordy = data.content.select_dtypes(exclude="float" if data.content.shape[1] <= 20 else "number")
    return next((str(name) for name, column in wordy.items() if 2 <= column.nunique() <= most), None)


def split_by(scaled: ScaledVotes, column: str) -> Split:
    """Returns a `Split`, which holds an `Agreement` for the items with each value of a column, or in each band if the
    column has many numbers.
    """
    data, notes = scaled.data, []
    column, content = find_column(column, split_columns(data)), data.content.rename(columns=str)
    if column == ROUND and data.rounds:
        return Split(column, {name: each.measure() for name, each in scaled.rounds.items()})
    values = content[column] if column in content else pd.Series(data.classes[data.gold]).where(data.gold != UNKNOWN)
    text, part = values.astype("str").str.strip().replace("", None), categories(values)
    names = list(part.categories)
    if text.nunique() > MOST_PARTS == len(names):
        notes.append(f"These are the commonest {MOST_PARTS} of its {text.nunique():,} values.")
    elif text.nunique() > MOST_PARTS:
        notes.append(f"Its numbers are cut into {counted(len(names), 'band')}.")
    if column == GOLD:
        place = {str(name): rank for rank, name in enumerate(data.classes[scaled.class_order])}
        names.sort(key=lambda name: place.get(name, len(place)))
        notes.append("Within one class alpha is near 0 by its nature, so compare percent agreement.")
    parts = {name: Agreement(scaled, np.flatnonzero(part == name)) for name in names}
    if text.isna().any():
        parts["(empty)"] = Agreement(scaled, np.flatnonzero(text.isna()))
    reasons = {found.krippendorff_alpha.reason for found in parts.values()}
    notes.extend(f"Where alpha is undefined: {reason}" for reason in sorted(filter(None, reasons)))
    return Split(column, parts, " ".join(notes))
