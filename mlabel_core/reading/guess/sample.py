"""A sample of the rows of tables made from one template, and how those columns depend on one another."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.names import class_key
from mlabel_core.data.tally import NOMINAL, Squared, Tally, alpha_and_terms
from mlabel_core.reading.cells import combined, encode, lookup, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import MISSING, NUMBER, Profile
from mlabel_core.reading.table import Table, title_of
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.threads import in_threads

# Stands where a column's name would, for the table that each row came from and for the row's place in that table.
TABLE, ROW = "\0table", "\0position"

# Krippendorff's alpha below which votes are as good as unrelated, and that from which they are clearly related.
CHANCE, RELATED = 0.08, 0.25
# So many questions, or columns of one question, are compared with each other.
MOST_COMPARED = 24
_MOST_ROWS = 4_000
_MOST_CELLS = 200_000
_MOST_CLASSES = 200
_FEWEST_VOTES = 16
_GROUPS_COMPARED = 10
_NO_VALUE = MISSING | {""}


@dataclass(frozen=True, eq=False)
class Stated:
    """What the user or a tool has said about a table. With `is_complete`, no id, assessor or answer is to be added."""

    layout: str = "auto"
    roles: dict[str, str] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    is_complete: bool = False


class Sample:
    """Several tables' rows as one table.

    Attributes:
        renames: for each table, the name that all the tables share for each of its columns.
        stated: what is stated about the tables, under those names.
        roles: of the columns whose role is stated or follows from a usual name.
        whole: all of the rows, of which `size` are sampled.
        is_aligned: there are several tables, all with the same number of rows.
        is_by_person: each table's title is a person's name.
    """

    def __init__(self, renames: dict[Table, dict[str, str]], stated: dict[Table, Stated]) -> None:
        self.renames = renames
        self.tables = list(renames)
        self.name = title_of(self.tables)
        self.export = self.tables[0].export
        self.roles = {new.get(c, c): role for table, new in renames.items() for c, role in stated[table].roles.items()}
        asked = {new.get(c, c): name for table, new in renames.items() for c, name in stated[table].questions.items()}
        self.stated = replace(stated[self.tables[0]], roles=dict(self.roles), questions=asked)
        frames = [table.frame.rename(columns=new) if new else table.frame for table, new in renames.items()]
        self.whole = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        self.columns: list[str] = self.whole.columns.tolist()
        rows = self._sampled_rows()
        sizes = [len(frame) for frame in frames]
        self.size = len(rows)
        self.is_aligned = len(sizes) > 1 and len(set(sizes)) == 1
        self.titles = [table.origin.owner for table in self.tables]
        self.is_by_person = len(set(self.titles)) > 1 and min(map(names.person_strength, self.titles)) == 1
        self._frame = self.whole if self.size == len(self.whole) else self.whole.take(rows)
        self.cells = dict(zip(self.columns, self._frame.to_numpy(object, na_value=None).T, strict=True))  # type: ignore[arg-type]
        table = np.searchsorted(np.cumsum(sizes), rows, side="right")
        self._codes: dict[str, Ints] = {TABLE: table, ROW: rows - np.cumsum([0, *sizes])[table]}
        self._numbers = dict[str, Floats]()
        self._profiles = dict[str, Profile]()
        self._classes = dict[str, int]()

    def doubt(self, code: str, message: str, **other: Any) -> Doubt:
        """Returns a `Doubt` that starts with the tables' name. The options `other` give the other reading, if any."""
        return Doubt(code, f"{self.name}: {message}", {name: value for name, value in other.items() if value})

    def having(self, role: str) -> list[str]:
        """Returns the columns that have this role already."""
        return [column for column in self.columns if self.roles.get(column) == role]

    @cached_property
    def free(self) -> list[str]:
        """Returns the columns that have no role yet."""
        return [column for column in self.columns if column not in self.roles]

    def free_but(self, *taken: Collection[str]) -> list[str]:
        """Returns a list of the columns that have no role yet and are in none of the `taken` collections."""
        used = set().union(*taken)
        return [column for column in self.free if column not in used]

    @cached_property
    def assessor_columns(self) -> list[str]:
        """Returns the columns with no role yet that have a usual name for the assessor, and hold several names."""
        return [c for c in self.named("assessor") if names.rank(c, "assessor") in (0, 1) and self.distinct(c) > 1]

    @cached_property
    def class_columns(self) -> list[str]:
        """Returns the columns with no role yet that hold classes, unless their headings say otherwise."""
        named = [c for c in self.free if not (names.is_never_answer(c) or self.is_unheaded(c))]
        is_id = self.size > 2 and self.profile(self.columns[0]).size == self.size == self.distinct(self.columns[0])
        return [c for c in named if self.holds_classes(c) and not (is_id and c == self.columns[0])]

    def is_unheaded(self, column: str) -> bool:
        """Returns whether a column lacks the heading that the others have, as one of row numbers does."""
        return self.export.has_header and bool(re.fullmatch(r"(column|Unnamed:) \d+", column))

    def has_own_classes(self, column: str, within: str) -> bool:
        """Returns whether a column's classes in some group of rows are all different from those in the first group."""
        label, groups = self.codes(column), self.codes(within)
        return differs_from_first(set(label[groups == code].tolist()) - {-1} for code in np.unique(groups)[:60])

    def named(self, *kinds: str) -> list[str]:
        """Returns the filled columns with no role yet that have a usual name of these kinds, the likeliest first."""
        return [column for kind in kinds for column in names.find_all(self.free, kind) if self.is_filled(column)]

    def beside(self, answers: Sequence[str], columns: Sequence[str], most: int) -> list[str]:
        """Returns, in the table's order, the `most` columns that stand nearest to the answers or to the table's end."""
        place = {column: position for position, column in enumerate(self.columns)}
        ends = place[answers[0]], place[answers[-1]], len(place)
        nearest = set(sorted(columns, key=lambda column: min(abs(place[column] - end) for end in ends))[:most])
        return [column for column in columns if column in nearest]

    def is_filled(self, column: str) -> bool:
        """Returns whether a column has anything in it."""
        return bool(self.profile(column).size or pd.notna(self.cells[column]).any())

    def heading(self, column: str) -> str:
        """Returns a column's heading as it is in the file, or the wording that a tool gives it."""
        return self.export.wording.get(column) or str(self.export.headings.get(column, column)).strip()

    def profile(self, column: str, rows: Ints | None = None) -> Profile:
        """Returns a `Profile`, which counts a column's values, for the whole sample or for some of its rows."""
        most = min(500, max(40, 20_000 // len(self.columns)))
        if rows is not None:
            return Profile.of(self.cells[column][rows], most)
        if column not in self._profiles:
            profile = Profile.of(self.cells[column], most)
            if profile.size < 5 and self.size < len(self.whole):  # Its few cells may all lie outside the sample.
                profile = Profile(Profile.of(self.whole[column].dropna(), most).seen, has_gaps=True)
            self._profiles[column] = profile
        return self._profiles[column]

    def codes(self, column: str) -> Ints:
        """Returns an array with a number for each cell's value, or -1 for a gap. Columns of classes share numbers."""
        if column not in self._codes:
            coded = encode(self._frame[column])
            self._codes[column] = coded.codes
            if len(coded.values) <= _MOST_CLASSES and names.rank(column, "item") not in (0, 1, 2, 3):
                keys = [class_key(text_of(value) or "") for value in coded.values.tolist()]
                shared = [-1 if key in _NO_VALUE else self._classes.setdefault(key, len(self._classes)) for key in keys]
                self._codes[column] = lookup(np.array(shared, np.intp), self._codes[column])
        return self._codes[column]

    def by_table(self, values: Sequence[object]) -> str:
        """Returns the name of a made-up column that holds one of these values in each table's rows."""
        self._codes[name := f"\0{values}"] = pd.factorize(np.array(values, object))[0][self._codes[TABLE]]
        return name

    def numbers(self, columns: Sequence[str]) -> Floats:
        """Returns these columns' cells as an array of numbers, rows × columns, with NaN for a cell that is none."""
        for column in set(columns) - self._numbers.keys():
            codes, values = pd.factorize(self.cells[column].astype(str))
            numbers = np.array([float(text.replace(",", ".")) if NUMBER.fullmatch(text) else np.nan for text in values])
            self._numbers[column] = np.where(np.abs(numbers) < 1e100, numbers, np.nan)[codes]
        return np.column_stack([self._numbers[column] for column in columns])

    def groups(self, columns: Sequence[str]) -> Ints:
        """Returns an array with a number for each row, which is the same for rows that agree in these columns.

        With no columns, every row has its own number.
        """
        codes = [self.codes(column) for column in columns] or [np.arange(self.size)]
        return combined(codes) if codes[1:] else codes[0]

    def distinct(self, *columns: str) -> int:
        """Returns the number of different combinations of these columns' cells."""
        return int(np.count_nonzero(np.bincount(self.groups(columns) + 1)[1:]))

    def fill(self, column: str) -> float:
        """Returns the share of a column's cells that are not empty."""
        return float((self.codes(column) >= 0).mean())

    def repeats(self, columns: Sequence[str]) -> float:
        """Returns the share of rows that repeat an earlier row of their table in all of these columns."""
        groups = self.groups(columns)
        known = (groups * len(self.tables) + self.codes(TABLE))[groups >= 0]
        return 1 - len(np.unique(known)) / len(known) if len(known) else 0.0

    def variation(self, column: str, within: Sequence[str], *, gaps_count: bool = False, unknown: float = 0.0) -> float:
        """Returns the share of the groups of rows that agree on `within` in which a column's cells differ.

        Only groups with two or more filled cells count, and it is `unknown` if there are none.
        """
        codes, groups = self.codes(column) + int(gaps_count), self.groups(within)
        known = (codes >= 0) & (groups >= 0)
        codes, groups = codes[known], groups[known]
        last = np.zeros(int(groups.max(initial=0)) + 1, codes.dtype)
        last[groups] = codes
        several = int((np.bincount(groups) > 1).sum())
        return len(np.unique(groups[codes != last[groups]])) / several if several else unknown

    def overlap(self, item: Sequence[str], who: Sequence[str]) -> float:
        """Returns the share of rows whose item has rows of two or more assessors."""
        items = self.groups(item) + 1
        firsts = np.unique(self.groups([*item, *who]), return_index=True)[1] if who else np.arange(self.size)
        people = np.bincount(items[firsts], minlength=int(items.max()) + 1)
        return float(((people[items] > 1) & (items > 0)).mean())

    def follows_from(self, column: str, answers: Sequence[str]) -> bool:
        """Returns whether a column could be worked out from each row's votes, whoever gave which, as a tally can."""
        votes, own = np.sort([self.codes(answer) for answer in answers], axis=0), self.codes(column) + 1
        groups, shares = combined(list(votes + 1)), np.bincount(own) / len(own)
        # So many rows would differ from an earlier row with the same votes, if the column were unrelated to them.
        expected = (self.size - len(np.unique(groups))) * (1 - shares @ shares)
        is_split = np.count_nonzero((votes[0] != votes[-1]) & (votes[0] >= 0)) > 2
        return bool(is_split and expected >= 4 and len(np.unique(combined([groups, own]))) == len(np.unique(groups)))

    def counts_rows(self, column: str) -> bool:
        """Returns whether a column merely numbers the rows."""
        is_possible = self.size > 2 and self.profile(column).is_numeric
        return is_possible and (np.diff(self.numbers([column])[:, 0]) == 1).mean() > 0.8

    def holds_classes(self, column: str) -> bool:
        """Returns whether a column's cells are classes, or combinations of a few classes."""
        profile = self.profile(column)
        is_sparse = profile.has_gaps and self.size > max(12, 2 * profile.size)
        are_remarks = is_sparse and profile.variety > 0.8 and profile.words >= 2 and not profile.is_numeric
        if are_remarks or profile.is_numeric or profile.is_class_like:
            return profile.is_class_like and not are_remarks
        cells = [text_of(cell) or "" for cell in self.cells[column][:300] if cell is not None]
        parts = [part.strip() for cell in cells for part in re.split(r"[|;,\n]", cell)]
        return len(parts) > 1.2 * len(cells) > 0 and len(set(parts)) < 0.35 * len(parts)

    def alpha(self, columns: Sequence[str], item: Ints | None = None) -> float | None:
        """Returns Krippendorff's alpha for the cells of these columns, or None if there are too few to tell.

        Numbers count as classes or as ratings, whichever agrees more. `item` is each cell's, and by default its row.
        """
        item = np.tile(np.arange(self.size), len(columns)) if item is None else item
        profiles = [self.profile(column) for column in columns]
        label = np.concatenate([self.codes(column) for column in columns]) + int(all(p.is_mark for p in profiles))
        found = [quick_alpha(item[label >= 0], label[label >= 0])]
        if all(each.is_numeric for each in profiles):
            values = self.numbers(columns).ravel(order="F")
            found.append(quick_alpha(item[np.isfinite(values)], values[np.isfinite(values)], is_interval=True))
        return max((each for each in found if each is not None), default=None)

    def is_related(self, columns: Sequence[str], item: Ints | None = None) -> bool:
        """Returns whether these columns' cells clearly agree on each item, by a Krippendorff's alpha above RELATED."""
        return (self.alpha(columns[:MOST_COMPARED], item) or 0) > RELATED

    def is_like_any(self, column: str, others: Iterable[str]) -> bool:
        """Returns whether a column draws on the same classes as any of these others."""
        return any(self.profile(column).is_like(self.profile(other)) for other in others)

    def alike(self, columns: Sequence[str]) -> list[list[str]]:
        """Returns a list of groups of these columns, the largest first. A group's columns draw on the same classes."""
        groups: list[tuple[Profile, list[str]]] = []
        for column in sorted(columns, key=lambda column: -self.profile(column).size):
            profile, members = self.profile(column), [column]
            for group in [group for group in groups[:30] if profile.is_like(group[0])]:
                groups.remove(group)
                profile, members = Profile(profile.seen + group[0].seen, profile.has_gaps), group[1] + members
            groups.insert(0, (profile, members))
        order = {column: position for position, column in enumerate(columns)}
        ordered = [sorted(members, key=order.__getitem__) for _, members in groups]
        return sorted(ordered, key=lambda members: (-len(members), order[members[0]]))

    def _sampled_rows(self) -> Ints:
        """Returns the positions of the rows to sample: all of some items' rows if ids can be seen, or else blocks."""
        size, most = len(self.whole), max(200, min(_MOST_ROWS, _MOST_CELLS // len(self.columns)))
        if size <= 1.5 * most:
            return np.arange(size)
        ids = self.having("item") or [c for c in self.columns if names.id_strength(c) >= 0.5][:3] or self.columns[:3]
        if len(self.tables) == 1:  # These are needed later in any case, and side by side they take less time.
            usual = [names.find(self.columns, kind) for kind in ("assessor", "label")]
            coded = in_threads(self.tables[0].coded, [*ids, *filter(None, usual)])[: len(ids)]
        else:
            coded = [encode(self.whole[column]) for column in ids]
        step = size // most | 1
        for each in sorted(coded, key=lambda each: -len(each.values)):
            if 10 * step <= len(each.values) < 0.9 * size:
                return np.flatnonzero(np.append(np.arange(len(each.values)) % step == 0, False)[each.codes])[: 3 * most]
        return np.flatnonzero(np.resize(np.arange(50 * step) < 50, size))


def sample_by_template(stated: dict[Table, Stated]) -> list[Sample]:
    """Returns a list with a Sample of each set of tables that were made from one template, give or take a column."""
    words = {table: set(names.words(table.origin.owner).split()) for table in stated}
    shared = set.intersection(*words.values()) if words else set()
    times = Counter(column for table in stated for column in table.export.columns)
    groups: list[dict[Table, dict[str, str]]] = []
    for table in stated:
        own = {c: _without(c, words[table] - shared) if times[c] == 1 else c for c in table.export.columns}
        own = own if len(set(own.values())) == len(own) else {column: column for column in own}
        for group in groups[-_GROUPS_COMPARED:]:
            if common := _common_names(table, own, *next(iter(group.items())), stated):
                group[table] = common
                break
        else:
            groups.append({table: own})
    return [Sample(group if len(group) > 1 else {table: {} for table in group}, stated) for group in groups]


def is_renamed(sample: Sample) -> bool:
    """Returns whether a sample joins columns that its tables head differently, and that so may hold different things.

    Headings that are usual for a label, or are people's names, do not count.
    """
    pairs = [(old, new) for own in sample.renames.values() for old, new in own.items() if old != new]
    headings = [name for old, new in pairs if names.key(new) not in names.key(old) for name in (old, new)]
    return not all(names.says(name, "label") or names.person_strength(name) for name in headings)


def _without(column: str, words: set[str]) -> str:
    """Returns a heading without its owner's name: "tone" for "tone_anna" in Anna's file."""
    if names.voter_question(column) == "" or column.startswith("column "):
        return column
    parts = [part for part in re.split(r"([\W_]+)", column) if part.casefold() not in words]
    return "".join(parts).strip(" _-.:") or column


def _common_names(
    table: Table, own: dict[str, str], other: Table, theirs: dict[str, str], stated: dict[Table, Stated]
) -> dict[str, str] | None:
    """Returns a dict from each of this table's columns to the other table's name for it, or None if they are unlike."""
    kinds = {(stated[t].layout, t.export.tool, t.typed, t.export.has_header) for t in (table, other)}
    back, by_key = {name: c for c, name in theirs.items()}, {names.key(name): name for name in theirs.values()}
    common = {column: name if name in back else by_key.get(names.key(name), name) for column, name in own.items()}
    clash = any(stated[table].roles.get(c) != stated[other].roles.get(back[n]) for c, n in common.items() if n in back)
    extra = [table.frame[column] for column, name in common.items() if name not in back]
    lacking = [other.frame[column] for name, column in back.items() if name not in set(common.values())]
    is_fixed = bool(extra or lacking) and (bool(table.export.tool) or not table.export.has_header)
    if len(kinds) > 1 or clash or is_fixed or len(set(common.values())) < len(common) or table.frame.index.name:
        return None
    added = [str(cells.name) for cells in (*extra, *lacking) if 2 * cells.count() > len(cells)]
    if len(extra) == len(lacking) == 1 < len(common) <= 4 and not names.find(added, "gold"):
        one, two = Profile.of(extra[0]), Profile.of(lacking[0])
        if one.is_class_like and one.is_like(two):  # Each has headed the answers in their own way.
            return common | {str(extra[0].name): theirs[str(lacking[0].name)]}
    added = [c for c in added if not (names.says(c, "remark", "bookkeeping", "time") or c.startswith("column "))]
    is_decisive = any(names.says(c, "assessor", "gold", "candidates") or names.rank(c, "label") == 0 for c in added)
    shared = len(common) - len(extra)
    return common if (shared > 1 or not (extra or lacking)) and not is_decisive and 3 * len(added) <= shared else None


def differs_from_first(classes: Iterable[set[Any]]) -> bool:
    """Returns whether some set of several classes has none of the several classes of the first set."""
    first, *others = classes
    return len(first) > 1 and any(len(each) > 1 and each.isdisjoint(first) for each in others)


def quick_alpha(item: Ints, label: Ints | Floats, *, is_interval: bool = False) -> float | None:
    """Returns Krippendorff's alpha for these votes, or None if they are too few or all the same."""
    is_paired = (item >= 0) & (np.bincount(item + 1, minlength=1)[item + 1] > 1)
    (rows, items) = pd.factorize(item[is_paired])
    (choice, values) = pd.factorize(label[is_paired])
    if len(rows) < _FEWEST_VOTES or len(items) < 3 or len(values) < 2:
        return None
    distance = Squared([values / np.abs(values).max()]) if is_interval else NOMINAL
    return alpha_and_terms(Tally.of(rows, choice, None, (len(items), len(values))), distance)[0]
