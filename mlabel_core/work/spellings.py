"""Finds the items, assessors and classes that saved work names, when a later reading spells them differently."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Names
from mlabel_core.support.arrays import Ints


def positions_in(present: Names, wanted: Iterable[str], renamed: Mapping[str, str] | None = None) -> Ints:
    """Each name's position, or UNKNOWN: as it is spelled, else in another case, else by its new name in `renamed`."""
    names = np.array(list(wanted), dtype=object)
    if not len(names):
        return np.zeros(0, np.intp)
    texts = present if isinstance(present.dtype, pd.StringDtype) else present.map(str)
    positions: Ints = texts.get_indexer(pd.Index(names, dtype="str"))
    if (missing := positions == UNKNOWN).any():
        found = _by_folded_name(texts)
        found = {_folded(old): found.get(_folded(new), UNKNOWN) for old, new in (renamed or {}).items()} | found
        positions[missing] = [found.get(_folded(name), UNKNOWN) for name in names[missing]]
    return positions


def respelled(present: Names, wanted: Iterable[str]) -> dict[str, str]:
    """The present spelling of each name that has another."""
    names = list(wanted)
    positions = positions_in(present, names)
    spellings = map(str, present[positions[positions != UNKNOWN]].tolist())
    known = (name for name, position in zip(names, positions, strict=True) if position != UNKNOWN)
    return {old: new for old, new in zip(known, spellings, strict=True) if old != new}


def parted_from(present: Names, wanted: Iterable[str], questions: Iterable[str]) -> dict[str, str]:
    """The present id of each one that is gone and held a question's name, as "Photo 1 - quality" held "quality"."""
    names = list(wanted)
    gone = [name for name, position in zip(names, positions_in(present, names), strict=True) if position == UNKNOWN]
    asked = "|".join(map(re.escape, questions))
    pattern = re.compile(rf"^({asked})[\W_]+|[\W_]+({asked})\W*$", re.IGNORECASE)
    positions = positions_in(present, (pattern.sub("", name) for name in gone))
    return {name: str(present[at]) for name, at in zip(gone, positions, strict=True) if at != UNKNOWN}


def _by_folded_name(names: Names) -> dict[str, int]:
    """Names that the reading keeps apart, such as "aB" and "Ab", are found only as they are spelled."""
    found: dict[str, int] = {}
    for position, key in enumerate(map(_folded, names.tolist())):
        found[key] = UNKNOWN if key in found else position
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
