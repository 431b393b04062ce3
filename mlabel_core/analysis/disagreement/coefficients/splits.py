"""Agreement within each value of one of the items' columns, such as a batch or a language."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import FEW_ITEMS, Agreement, ScaledVotes
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted, listed, natural_key

MOST_PARTS = 40
GOLD = "gold class"
_BANDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    column: str
    parts: dict[str, Agreement]
    note: str

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Part": name,
                "Items": found.paired_items,
                "Alpha": found.krippendorff_alpha.spelled(),
                "Percent agreement": found.percent_agreement.spelled(percent=True),
            }
            for name, found in self.parts.items()
        )


def split_columns(data: Dataset) -> list[str]:
    return list(_columns(data))


def likely_column(data: Dataset) -> str | None:
    """The first column that looks like a batch or a language: a few values, each with a good number of items."""
    most = min(12, len(data.items) // 10)
    wordy = data.content.select_dtypes(exclude="float")
    return next((str(name) for name, column in wordy.items() if 2 <= column.nunique() <= most), None)


def split_by(scaled: ScaledVotes, column: str) -> Split:
    """A column of many numbers is cut into bands, and of many other values the commonest are measured."""
    columns = _columns(scaled.data)
    wanted = [name for name in columns if name.strip().casefold() == column.strip().casefold()]
    if not wanted:
        known = f"Choose from {listed(list(columns), most=20)}." if columns else "Add one to the file, or use --items."
        raise InputError(f"The items have no column {listed([column])} to split by. {known}")
    column = column if column in columns else wanted[0]
    text = columns[column].astype("str").str.strip().replace("", None)
    names, notes = sorted(text.dropna().unique(), key=natural_key) if text.nunique() <= MOST_PARTS else None, []
    if names is None:
        numbers = pd.to_numeric(text, errors="coerce")
        if np.isfinite(numbers).sum() == text.count():
            bands = numbers.groupby(pd.qcut(numbers, _BANDS, labels=False, duplicates="drop"))
            titles = [f"{low:g} to {high:g}" for low, high in zip(bands.min(), bands.max(), strict=True)]
            text, names = bands.ngroup().map(dict(enumerate(titles))), titles
            notes.append(f"Its numbers are cut into {counted(len(titles), 'band')}.")
        else:
            names = sorted(text.value_counts().index[:MOST_PARTS], key=natural_key)
            notes.append(f"These are the commonest {MOST_PARTS} of its {text.nunique():,} values.")
    if column == GOLD:
        place = {str(name): rank for rank, name in enumerate(scaled.data.classes[scaled.class_order])}
        names.sort(key=lambda name: place.get(name, len(place)))
    parts = {name: scaled.measure(np.flatnonzero(text == name)) for name in names}
    if text.isna().any():
        parts["(empty)"] = scaled.measure(np.flatnonzero(text.isna()))
    if any(0 < found.paired_items < FEW_ITEMS for found in parts.values()):
        notes.append(f"The intervals of parts with fewer than {FEW_ITEMS} items are rough.")
    reasons = {found.krippendorff_alpha.reason for found in parts.values()}
    notes.extend(f"Where alpha is undefined: {reason}" for reason in sorted(filter(None, reasons)))
    if column == GOLD:
        notes.append("Within one class alpha is near 0 by its nature, so compare percent agreement.")
    return Split(column, parts, " ".join(notes))


def _columns(data: Dataset) -> dict[str, "pd.Series[str]"]:
    columns = {str(name): column for name, column in data.content.items()}
    if data.has_gold:
        columns.setdefault(GOLD, pd.Series(data.classes[data.gold]).where(data.gold != UNKNOWN))
    return columns
