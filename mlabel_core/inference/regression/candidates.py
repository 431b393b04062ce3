"""Each item's candidate numbers and their priors, from any of the forms in which users have them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.wording import counted

MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Candidates:
    """Both have shape (items, most candidates on an item). An empty place has the value NaN and the prior 0."""

    values: Floats
    prior: Floats

    @property
    def given(self) -> Bools:
        """Returns a mask of the items that have a candidate."""
        given: Bools = self.prior.sum(axis=1) > 0
        return given

    def at(self, places: Any) -> Floats:
        """Returns the number in one given place of each item."""
        numbers: Floats = self.values[np.arange(len(self.values)), places]
        return numbers


def read_candidates(y: Any, priors: Any = None) -> Candidates:
    """Returns the candidates in `y`: a number, some numbers or a {number: prior} for each item."""
    entries = _entries(y)
    if priors is not None and any(isinstance(entry, Set | Mapping) for entry in entries):
        raise InputError("priors cannot be matched to a set or a dict in y. Give each item's candidates as a list.")
    values = _table(entries, "y")
    if priors is None and any(isinstance(entry, Mapping) for entry in entries):
        priors = [list(each.values()) if isinstance(each, Mapping) else [1] * len(_listed(each)) for each in entries]
    is_given = ~np.isnan(values)
    weights = is_given.astype(float) if priors is None else _table(_entries(priors), "priors")
    if len(weights) != len(values):
        raise InputError(f"y has {counted(len(values), 'item')} and priors {len(weights):,}. Give both the same shape.")
    width = max(values.shape[1], weights.shape[1])
    values, weights = (_widened(table, width) for table in (values, weights))
    is_given = ~np.isnan(values)
    _refuse(np.isinf(values), "y has an infinite number", "Remove it.")
    _refuse(is_given & np.isnan(weights), "A candidate has no prior", "Give priors the shape of y.")
    _refuse(~is_given & (weights > 0), "A prior has no candidate", "Give priors the shape of y.")
    _refuse((weights < 0) | np.isinf(weights), "A prior is negative or infinite", "Give numbers that are 0 or more.")
    weights = np.where(is_given, weights, 0)
    totals = weights.sum(axis=1, keepdims=True)
    _refuse(is_given & (totals == 0), "Every prior is 0", "Give one candidate a prior above 0.")
    return Candidates(values, weights / np.where(totals, totals, 1))


def has_several(y: Any) -> bool:
    """Returns whether `y` gives candidates, and not just a number for each item."""
    entries = _entries(y)
    if isinstance(entries, np.ndarray) and entries.dtype != object:
        return entries.ndim > 1 and entries.shape[1] > 1
    return any(map(pd.api.types.is_list_like, entries))


def _entries(table: Any) -> Any:
    """Returns the user's table as a list or array with one entry for each item."""
    if isinstance(table, pd.DataFrame):
        return table.to_numpy(na_value=np.nan)
    return table if isinstance(table, list | tuple) else np.atleast_1d(np.asarray(table))


def _listed(entry: Any) -> list[Any]:
    """Returns one item's entry as a list of numbers. A set comes out sorted."""
    if isinstance(entry, Set):
        return sorted(entry)
    return list(entry) if pd.api.types.is_list_like(entry) else [entry]


def _table(entries: Any, name: str) -> Floats:
    """Returns the entries as a float array with a row for each item, padded with NaN."""
    if isinstance(entries, np.ndarray) and entries.dtype.kind in "fiub" and entries.ndim <= 2:
        return entries.astype(float).reshape(len(entries), -1)
    rows = [_listed(entry) for entry in entries]
    width = max([1, *map(len, rows)])
    if len(rows) * width > MOST_CELLS:
        raise InputError(
            f"One of {name}'s {len(rows):,} items has {width:,} candidates, but the limit is {MOST_CELLS:,} items × "
            "most candidates on an item. Keep fewer of its candidates."
        )
    table = np.full((len(rows), width), np.nan)
    for item, row in enumerate(rows):
        try:
            table[item, : len(row)] = row
        except (TypeError, ValueError):
            raise InputError(f"Item {item} of {name} is {row!r:.60}. Give it a list of numbers.") from None
    return table


def _widened(table: Floats, width: int) -> Floats:
    """Returns the table padded with columns of NaN to this width."""
    return np.pad(table, ((0, 0), (0, width - table.shape[1])), constant_values=np.nan)


def _refuse(is_wrong: Bools, fault: str, remedy: str) -> None:
    """Raises an InputError that names the first item with a wrong cell, if there is one."""
    if len(items := np.flatnonzero(is_wrong.any(axis=1))):
        others = f" and {counted(len(items) - 1, 'other')}" * (len(items) > 1)
        raise InputError(f"{fault} on item {items[0]}{others}, counting from 0. {remedy}")
