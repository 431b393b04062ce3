"""Traits of the items: to split a rate by, and to check that the labelled items look like the rest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.splits import MOST_PARTS, categories
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.wording import listed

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
    """Returns a column as a trait. Many numbers are cut into bands, and so are the lengths of many texts."""
    found, unit = categories(column, bands=_BANDS), ""
    if len(found.categories) == MOST_PARTS < column.nunique():
        found, unit = categories(column.astype("str").str.len(), _BANDS, _BANDS), " characters"
    return Trait(f"{listed([name])} is", [value + unit for value in found.categories], found.codes.astype(int))


def column_traits(data: Dataset) -> list[Trait]:
    return [column_trait(str(name), column) for name, column in data.content.iloc[:, :MOST_COLUMNS_CHECKED].items()]


def imbalance(traits: Iterable[Trait], items: Ints, labelled: Bools) -> str:
    """The clearest way in which the `labelled` ones of these items differ from the rest, if chance is unlikely to."""
    from scipy.stats import hypergeom  # Slow to import, and only a sample of the items needs it.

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
