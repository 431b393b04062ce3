"""Traits of the items: to split a rate by, and to check that the labelled items look like the rest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.wording import listed, natural_key

MOST_PARTS = 40
MOST_COLUMNS_CHECKED = 20
# About the chance of a warning on a sample that is random, however many traits are checked.
FALSE_ALARM = 0.01
_BANDS = 4


@dataclass(frozen=True, eq=False)
class Trait:
    """`codes` has shape (items,): a position in `values`, or UNKNOWN. `subject` goes before a value in a sentence."""

    subject: str
    values: list[str]
    codes: Ints


def column_trait(name: str, column: "pd.Series[str]") -> Trait:
    """A column's values. Many numbers are cut into bands, and so are the lengths of many texts."""
    text, subject = column.astype("str").str.strip().replace("", None), f"{listed([name])} is"
    if text.nunique() <= MOST_PARTS:
        values = sorted(text.dropna().unique(), key=natural_key)
        return Trait(subject, values, pd.Index(values, dtype="str").get_indexer(pd.Index(text)))
    numbers, unit = pd.to_numeric(text, errors="coerce"), ""
    if np.isfinite(numbers).sum() < text.count():
        numbers, unit = text.str.len(), " characters"
    edges = np.unique(numbers.quantile(np.arange(1, _BANDS) / _BANDS))
    bands = numbers.groupby(np.where(numbers.isna(), np.nan, np.searchsorted(edges, numbers)))
    values = [f"{low:g} to {high:g}{unit}" for low, high in zip(bands.min(), bands.max(), strict=True)]
    return Trait(subject, values, bands.ngroup().fillna(UNKNOWN).to_numpy(int))


def column_traits(data: Dataset) -> list[Trait]:
    return [column_trait(str(name), column) for name, column in data.content.iloc[:, :MOST_COLUMNS_CHECKED].items()]


def split_columns(data: Dataset) -> list[str]:
    """Those with a few values, as the system under test has."""
    most = min(MOST_PARTS, len(data.items) // 10)
    return [str(name) for name, column in data.content.items() if 2 <= column.nunique() <= most]


def find_column(data: Dataset, wanted: str) -> str:
    names = [str(name) for name in data.content.columns]
    for name in [name for name in names if name == wanted] or names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    known = f"Choose from {listed(names, most=20)}." if names else "Add one to the file, or use --items."
    raise InputError(f"The items have no column {listed([wanted])} to split by. {known}")


def imbalance(traits: Iterable[Trait], items: Ints, labelled: Bools) -> str:
    """The clearest way in which the `labelled` ones of these items differ from the rest, if chance is unlikely to."""
    found = []
    for trait in traits:
        codes = trait.codes[items]
        known = codes != UNKNOWN
        inside, outside = (
            np.bincount(codes[known & side], minlength=len(trait.values)) for side in (labelled, ~labelled)
        )
        if not (inside.any() and outside.any()):
            continue
        present = np.flatnonzero(inside + outside)
        draw = hypergeom(known.sum(), (inside + outside)[present], inside.sum())
        p = 2 * np.minimum(draw.cdf(inside[present]), draw.sf(inside[present] - 1))
        at = present[p.argmin()]
        found.append((p.min() * max(len(p) - 1, 1), trait, at, inside[at] / inside.sum(), outside[at] / outside.sum()))
    if not found:
        return ""
    p, trait, at, here, elsewhere = min(found, key=lambda test: test[0])
    if p * len(found) >= FALSE_ALARM:
        return ""
    return f"{trait.subject} {listed([trait.values[at]])} on {here:.0%} of them, but on {elsewhere:.0%} of the rest"
