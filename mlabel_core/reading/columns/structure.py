"""How a table's columns depend on one another. Nothing here decides a role."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlabel_core.reading.cells import Factor, as_text, encode, lookup, text_of
from mlabel_core.reading.columns.profile import GAPS, Profile, spelling
from mlabel_core.support.arrays import Floats, Ints

# Stands where a column's name would, for the file that each row came from.
FILE = "\0file"

_ROWS_FOR_KEYS = 30_000
_ROWS_FOR_VALUES = 2_000


@dataclass(frozen=True)
class Clashes:
    """Pairs of rows that agree on two sets of columns: how many do, and how many would if the sets were unrelated.

    `share` is the share of rows that repeat an earlier one.
    """

    observed: float
    expected: float
    share: float


@dataclass(frozen=True, eq=False)
class Structure:
    """`file` numbers the file of each row, where the frame is several files' rows. Costly answers are remembered."""

    frame: pd.DataFrame
    file: Ints | None = None
    _numbers: dict[tuple[str, int], Floats] = field(default_factory=dict)
    _groups: dict[Hashable, Ints] = field(default_factory=dict)
    _spellings: dict[str, list[str]] = field(default_factory=dict)
    _encoded: dict[str, Factor] = field(default_factory=dict)
    _profiles: dict[str, Profile] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.frame)

    def profile(self, column: str) -> Profile:
        if column not in self._profiles:
            self._profiles[column] = Profile.of(self.frame[column])
        return self._profiles[column]

    def coded(self, column: str) -> Factor:
        if column not in self._encoded:
            self._encoded[column] = encode(self.frame[column])
        return self._encoded[column]

    def codes(self, column: str) -> Ints:
        if column == FILE:
            return np.zeros(self.size, np.intp) if self.file is None else self.file
        return self.coded(column).codes

    def distinct(self, column: str) -> int:
        return int(self.codes(FILE)[-1]) + 1 if column == FILE else len(self.coded(column).values)

    def fill(self, column: str) -> float:
        """The share of its cells that are not empty."""
        return int(self.frame[column].count()) / self.size if self.profile(column).has_gaps else 1.0

    def groups(self, columns: Sequence[str], rows: slice = slice(None)) -> Ints:
        """A number for each combination of these columns' cells; -1 where all are empty."""
        columns = sorted(column for column in columns if column != FILE or self.file is not None) or [FILE]
        codes = self.codes(columns[-1])[rows]
        if len(columns) == 1:
            return codes
        if (known := self._groups.get((*columns, len(codes)))) is not None:
            return known
        first = self.groups(columns[:-1], rows)
        groups = pd.factorize((first + 1) * (int(codes.max()) + 2) + codes + 1)[0]
        groups[(first < 0) & (codes < 0)] = -1
        if len(codes) <= _ROWS_FOR_VALUES:
            self._groups[(*columns, len(codes))] = groups
        return groups

    def repetition(self, *columns: str) -> float:
        """Rows for each distinct value."""
        groups = self.groups(columns)
        distinct = self.distinct(columns[0]) if len(columns) == 1 else np.count_nonzero(np.bincount(groups + 1)[1:])
        return float(np.count_nonzero(groups >= 0) / max(distinct, 1))

    def clashes(self, one: Sequence[str], other: Sequence[str]) -> Clashes:
        """A column of items and one of assessors clash far less often than chance would have it."""
        rows = slice(_ROWS_FOR_KEYS)
        left, right = self.groups(one, rows), self.groups(other, rows)
        known = (left >= 0) & (right >= 0)
        left, right, size = left[known], right[known], int(known.sum())
        if size < 2:
            return Clashes(0, 0, 0)
        both = np.unique(left * (int(right.max()) + 1) + right, return_inverse=True)[1]
        expected = _pairs(left) * _pairs(right) / (size * (size - 1) / 2)
        return Clashes(_pairs(both), expected, 1 - (int(both.max()) + 1) / size)

    def variation(self, column: str, within: Sequence[str], *, gaps_count: bool = False) -> tuple[int, int]:
        """Of the groups of rows that agree on `within`: how many differ on `column`, and how many could."""
        groups = self.groups(within)
        rows = np.flatnonzero(groups >= 0)
        if (step := self.size // _ROWS_FOR_KEYS) > 1 and groups.max() > 10 * step:
            rows = rows[groups[rows] % step == 0]
        rows = rows[:: max(1, len(rows) // (3 * _ROWS_FOR_KEYS))]
        codes, groups = self.classes([column], rows)[:, 0] + gaps_count, groups[rows]
        codes, groups = codes[codes >= 0], groups[codes >= 0]
        last = np.zeros(int(groups.max(initial=0)) + 1, codes.dtype)
        last[groups] = codes
        return len(np.unique(groups[codes != last[groups]])), int((np.bincount(groups) > 1).sum())

    def varies(self, column: str, within: Sequence[str]) -> bool:
        return self.variation(column, within)[0] > 0

    def classes(self, columns: Sequence[str], rows: Ints | slice = slice(_ROWS_FOR_VALUES)) -> Ints:
        """Shape (rows, columns): a number for each spelling that they share, and -1 for a gap."""
        numbers: dict[str, int] = {}
        found = []
        for column in columns:
            is_whole = self.size <= _ROWS_FOR_VALUES
            coded = self.coded(column).take(rows) if is_whole else encode(self.frame[column].iloc[rows])
            if len(coded.values) > _ROWS_FOR_VALUES and len(columns) == 1:
                return coded.codes[:, None]
            if not is_whole or column not in self._spellings:
                self._spellings[column] = [spelling(text_of(value) or "") for value in coded.values.tolist()]
            texts = self._spellings[column]
            table = [-1 if text in _NO_VALUE else numbers.setdefault(text, len(numbers)) for text in texts]
            found.append(lookup(np.array(table, np.intp), coded.codes))
        return np.column_stack(found)

    def numbers(self, columns: Sequence[str], rows: int = _ROWS_FOR_VALUES) -> Floats:
        """Shape (first rows, columns), with NaN for a cell that is no number."""
        for column in columns:
            if (column, rows) not in self._numbers:
                texts = self.frame[column].iloc[:rows].astype("str").str.replace(",", ".")
                values = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
                self._numbers[column, rows] = np.where(np.abs(values) < 1e100, values, np.nan)
        return np.column_stack([self._numbers[column, rows] for column in columns])

    def alike(self, columns: Sequence[str]) -> list[list[str]]:
        """The columns that draw on the same classes, the largest group first."""
        groups: list[tuple[Profile, list[str]]] = []
        for column in sorted(columns, key=lambda column: -self.profile(column).size):
            profile, members = self.profile(column), [column]
            for group in [group for group in groups[:50] if profile.is_like(group[0])]:
                groups.remove(group)
                profile = Profile(profile.seen + group[0].seen, profile.has_gaps)
                members = group[1] + members
            groups.insert(0, (profile, members))
        order = {column: position for position, column in enumerate(columns)}
        ordered = [sorted(members, key=order.__getitem__) for _, members in groups]
        return sorted(ordered, key=lambda members: (-len(members), order[members[0]]))

    def profiles_by(self, column: str, within: str) -> list[Profile]:
        """The column's profile in the rows of each value of `within`."""
        rows = slice(None, None, max(1, self.size // _ROWS_FOR_VALUES) | 1)
        cells, groups = self.classes([column], rows)[:, 0], self.codes(within)[rows]
        seen: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for group, cell in zip(groups[cells >= 0].tolist(), cells[cells >= 0].tolist(), strict=True):
            seen[group][f"c{cell}"] += 1
        return [Profile(each) for each in seen.values()]

    def on_one_scale(self, columns: Sequence[str]) -> bool:
        """Whether numeric columns rise and fall together, as ratings do and measurements of different things do not."""
        if len(columns) < 2 or self.size < 5:
            return False
        values = pd.DataFrame(self.numbers(columns[:20]))
        return bool(values.var(axis=1).mean() < 0.6 * values.var().median())

    def is_running(self, column: str, within: str) -> bool:
        """Whether it just counts the rows of each value of `within`."""
        steps = pd.Series(self.numbers([column])[:, 0]).groupby(self.codes(within)[:_ROWS_FOR_VALUES]).diff()
        return bool(steps.count() and (steps.dropna() == 1).mean() > 0.9)

    def is_ordered(self, column: str) -> bool:
        """Whether it runs in blocks or in a cycle, as a study's design does and answers do not."""
        codes = self.classes([column])[:, 0]
        levels = len(np.unique(codes))
        if len(codes) < 12 or levels < 2 or (codes < 0).any() or np.bincount(codes).max() > 0.75 * len(codes):
            return False
        if np.count_nonzero(np.diff(codes)) == levels - 1:
            return True
        periods = range(levels, min(len(codes) // 3, 24) + 1)
        return any((codes[period:] == codes[:-period]).all() for period in periods)

    def holds_ticks(self, column: str) -> bool:
        """Whether its cells are combinations of a few classes."""
        cells = as_text(pd.Index(self.frame[column].dropna().iloc[:300], tupleize_cols=False)).dropna().tolist()
        parts = [part.strip() for cell in cells for part in re.split(r"[|;,\n]", cell)]
        return len(parts) > 1.2 * len(cells) > 0 and len(set(parts)) < 0.35 * len(parts)


_NO_VALUE = GAPS - {"none", "unknown"} | {""}


def _pairs(groups: Ints) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def stacked(frames: Sequence[pd.DataFrame]) -> Structure:
    """Several files' rows as one table."""
    return Structure(pd.concat(frames, ignore_index=True), np.repeat(np.arange(len(frames)), [*map(len, frames)]))
