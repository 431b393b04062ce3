"""Which columns say what was judged.

An assessor sees an item once, so rows of the same item and the same assessor are far rarer than chance would make them.
That holds in any language, and for an id of several columns too.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.headings import like_names
from mlabel_core.reading.columns.structure import FILE, Clashes
from mlabel_core.reading.layouts.shape import Shape

# Rows for each item, above which a table has a row per vote and not just a few rows twice.
REPEATED = 1.25
_NAME_WEIGHTS = {0: 3.0, 1: 2.5, 2: 2.5, 3: 1.5, 4: 2.0, 5: 1.0}
_LEADING_COLUMNS = 12
_PARTS = 7


@dataclass(frozen=True)
class Key:
    """`name` and `fit` are the evidence from the columns' names and from their cells.

    `unsure` is a column that may be either a part of the item's id or the question.
    """

    item: tuple[str, ...]
    question: tuple[str, ...] = ()
    name: float = 0.0
    fit: float = 0.0
    unsure: str = ""

    @property
    def weight(self) -> float:
        return self.name + self.fit

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.item, *self.question

    def doubts(self, shape: Shape) -> tuple[Doubt, ...]:
        if not self.unsure:
            return ()
        roles = dict.fromkeys(self.columns, "item")
        if self.question:
            said = (
                f'took "{self.unsure}" as the question. It may be a part of the item\'s id, with one question in all.'
            )
            return (shape.doubt("question-or-item", said, "Make it a part of the id", columns=roles),)
        said = f'took "{self.unsure}" as a part of the item\'s id. It may name the question.'
        roles[self.unsure] = "question"
        return (shape.doubt("question-or-item", said, "Read a question for each of its values", columns=roles),)


def item_keys(shape: Shape, assessor: str | None) -> list[Key]:
    """The ways to name the item in a table with a row per vote, the likeliest first. `assessor` may be FILE."""
    if given := shape.having("item"):
        return [Key(tuple(given), _question(shape, given), 3.0, 3.0)]
    others = [column for column in shape.free if column != assessor and _may_name_items(shape, column)]
    usual = [column for column in names.find_all(others, "item") if name_weight(column) >= 2.5]
    if len(shape.free) <= 3 and len(usual) == len(others) == 1:
        return [Key(tuple(usual), _question(shape, usual), name_weight(usual[0]), 3.0)]
    named = [column for column in others if name_weight(column)]
    singles = list(dict.fromkeys([*named[:_LEADING_COLUMNS], *others[:_LEADING_COLUMNS]]))
    if any(shape.cells.repetition(column) >= REPEATED for column in usual if not names.spelled([column], "task")):
        singles = [column for column in singles if column in usual or not names.says(column, "question")]
    # A long table's texts are costly to compare, and a usual name that fits is not outweighed.
    keys = [_single(shape, column, assessor) for column in usual]
    if shape.size < 20_000 or not any(key.fit >= 3.5 for key in keys):
        keys += [
            _single(shape, column, assessor) for column in singles if column not in usual and _is_id(shape, column)
        ]
    if assessor:
        if not any(key.fit >= 3.5 and not shape.profile(key.item[0]).is_prose for key in keys):
            keys += _composites(shape, others, assessor)
        keys = [_less_own_numbering(shape, key, keys, assessor) for key in keys]
        keys = [replace(key, fit=key.fit - 2.5 * _is_coarse(shape, key, keys)) for key in keys]
    return sorted(keys, key=lambda key: -key.weight)


def row_key(shape: Shape, answers: Sequence[str]) -> Key:
    """What tells the rows apart in a table with a row per item. `answers` are the columns of votes."""
    item = [column for column in shape.row_id if column not in answers]
    if shape.having("item") or shape.has_index:
        return Key(tuple(item), _question(shape, item, answers), 2.0, 1.0)
    key = Key(tuple(item), _question(shape, item, answers), min(2.0, name_weight(item[0])) if item else 0.0)
    repeated = 1 - 1 / shape.cells.repetition(*key.columns, FILE) if item and shape.profile(item[0]).size else 1.0
    if repeated <= 0.02:
        return replace(key, fit=1.0)
    taken = {*answers, *(column for column in shape.free if names.rank(column, "assessor") in (0, 1))}
    others = [column for column in shape.free if column not in taken and _may_name_items(shape, column)]
    parts = _parts(shape, others)
    for columns in (each for size in (2, 3, 4) for each in combinations(parts, size) if set(item) <= set(each)):
        if evidence := _needs_each(shape, columns, FILE, least=2.0):
            return _sorted_out(shape, columns, answers, fit=min(3.3, 0.5 + math.log1p(evidence)))
    return replace(key, fit=1.0 - 4 * repeated) if item else key


def name_weight(column: str) -> float:
    rank = names.rank(column, "item")
    return _NAME_WEIGHTS[rank] if rank is not None else float(names.says(column, "text") or names.is_id(column))


def _may_name_items(shape: Shape, column: str) -> bool:
    return names.says(column, "item") or not names.says(column, "label", "time", "candidates", "count", "remark")


def _is_id(shape: Shape, column: str) -> bool:
    if name_weight(column):
        return True
    profile = shape.profile(column)
    is_first = column == shape.columns[0]
    return shape.cells.fill(column) >= 0.8 and not profile.is_time and (is_first or not profile.is_measured)


def _question(shape: Shape, item: Sequence[str], answers: Sequence[str] = ()) -> tuple[str, ...]:
    if shape.having("question") or shape.tool or not item:
        return tuple(shape.having("question"))
    named = [*shape.named("question"), *filter(None, [names.spelled(shape.free, "task", "variable")])]
    return tuple(c for c in named if c not in (*item, *answers) and shape.cells.varies(c, item))[:1]


def _single(shape: Shape, column: str, assessor: str | None) -> Key:
    key = Key((column,), _question(shape, [column]), name_weight(column))
    repeats, profile = shape.cells.repetition(column), shape.profile(column)
    fit = _fit(_clashes(shape, key.columns, assessor), repeats) if assessor else 2.0 * (repeats >= REPEATED)
    if not key.name and not profile.is_numeric:
        later = (other for other in shape.free[-6:] if other not in (column, assessor))
        fit -= 3.0 * any(shape.share_classes(column, other) for other in later)
    return replace(key, fit=fit - profile.is_prose - 0.05 * min(shape.columns.index(column), 10))


def _clashes(shape: Shape, columns: Sequence[str], assessor: str) -> Clashes:
    """A later file may correct an earlier one, so a named assessor's rows clash only within a file."""
    if (
        assessor == FILE
        or len(shape.owners) == 1
        or shape.cells.repetition(assessor, FILE) == shape.cells.repetition(assessor)
    ):
        return shape.cells.clashes(columns, [assessor])
    return shape.cells.clashes(columns, [assessor, FILE])


def _fit(clashes: Clashes, repeats: float) -> float:
    beyond_chance = min(3.5, 1.2 * math.log1p(clashes.expected)) * (clashes.observed <= 0.35 * clashes.expected)
    recurs = 1.0 if repeats >= REPEATED else 0.5 * (repeats > 1)
    return recurs * (clashes.share <= 0.2) + beyond_chance - 5 * clashes.share - 0.8 * (clashes.observed > 0)


def _parts(shape: Shape, others: Sequence[str]) -> list[str]:
    """The columns that may be a part of an id. The last column of all is left for the answer."""
    parts = (
        column
        for column in others[:_LEADING_COLUMNS]
        if column != shape.columns[-1] and shape.cells.fill(column) > 0.95 and _is_id(shape, column)
        if not shape.profile(column).is_prose and shape.cells.distinct(column) > 1
        if not names.spelled([column], "repeat", "repetition", "round", "attempt")
    )
    return [column for column in parts if shape.cells.repetition(column, FILE) > 1.1][:_PARTS]


def _composites(shape: Shape, others: Sequence[str], assessor: str) -> list[Key]:
    parts = _parts(shape, others)
    for size in (2, 3, 4):
        found = [
            _sorted_out(shape, columns, _last_classes(shape, [*columns, assessor]), fit=fit - 0.3 * (size - 1))
            for columns in combinations(parts, size)
            if _needs_each(shape, columns, assessor, least=2.0) and (repeats := shape.cells.repetition(*columns)) > 1.1
            if (fit := _fit(_clashes(shape, columns, assessor), repeats)) > 0
        ]
        if found:
            return found
    return []


def _last_classes(shape: Shape, taken: Sequence[str]) -> list[str]:
    """The column that is likeliest to hold the answers."""
    found = (column for column in reversed(shape.free) if column not in taken and shape.holds_classes(column))
    return shape.named("label")[:1] or [next(found, shape.columns[-1])]


def _needs_each(shape: Shape, columns: Sequence[str], assessor: str, *, least: float) -> float:
    """If these tell an assessor's rows apart, and none of them by chance: how many clashes chance would have left."""
    whole = shape.cells.clashes(columns, [assessor, FILE])
    if whole.share > 0.05:
        return 0.0
    spared = math.inf
    for column in columns:
        rest = [*(other for other in columns if other != column), assessor, FILE]
        clashes = shape.cells.clashes([column], rest)
        if (
            clashes.expected < least
            or clashes.observed > 0.15 * clashes.expected
            or shape.cells.repetition(*rest) < 1.2
        ):
            return 0.0
        spared = min(spared, clashes.expected)
    return spared


def _sorted_out(shape: Shape, columns: Sequence[str], answers: Sequence[str], *, fit: float) -> Key:
    """Tells a column that names the question from the parts of the item's id."""
    key = Key(tuple(columns), name=min(2.5, max(map(name_weight, columns))), fit=fit)
    texts = [c for c in shape.free[:_LEADING_COLUMNS] if shape.profile(c).words >= 4 and shape.cells.fill(c) > 0.9]
    for column in reversed(columns):
        rest, profile = tuple(other for other in columns if other != column), shape.profile(column)
        asked = replace(key, item=rest, question=(column,))
        if names.says(column, "question") and not names.is_numbered_item(next(iter(profile.seen), "")):
            return asked
        if name_weight(column) or len(profile.seen) > 60 or (column == columns[0] and len(profile.seen) > 12):
            continue
        if _has_own_classes(shape, column, answers[-1]):
            return asked
        if like_names(shape.values(column)) >= 2.5 and not profile.is_numeric and len(profile.seen) <= 12:
            key = replace(key, fit=key.fit - 1.0)
        own_texts = [text for text in texts if text not in columns and not shape.cells.varies(text, columns)]
        if any(shape.cells.varies(text, rest) for text in own_texts):
            continue
        is_worded = not any(re.search(r"\d", text) or len(text.encode()) < 3 for text in profile.seen)
        if is_worded and (
            column == columns[-1] or own_texts or (len(rest) == 1 and not shape.profile(rest[0]).is_numeric)
        ):
            return replace(asked, unsure=column)
        if is_worded and len(rest) == 1:
            key = replace(key, unsure=column)
    return key


def _has_own_classes(shape: Shape, column: str, answer: str) -> bool:
    """Whether its values divide the answers into sets that have little in common."""
    profiles = shape.cells.profiles_by(answer, column)[:12] if shape.profile(answer).is_class_like else []
    return any(
        len(one.seen) > 1 < len(other.seen) and min(one.size, other.size) >= 8 and not one.share_in(other)
        for one, other in combinations(profiles, 2)
    )


def _is_coarse(shape: Shape, key: Key, keys: Sequence[Key]) -> bool:
    """Whether another id divides its items further, and still has several rows for each."""
    finer = (
        other.item[0]
        for other in keys
        if len(other.item) == len(key.item) == 1 and other.name >= max(key.name, 1.0) and other.fit > key.fit - 2.0
    )
    return any(
        shape.cells.distinct(column) > 1.3 * shape.cells.distinct(key.item[0])
        and shape.cells.repetition(column) >= 1.5
        and not (shape.profile(column).words >= 3 or shape.cells.varies(key.item[0], [column]))
        for column in finer
    )


def _less_own_numbering(shape: Shape, key: Key, keys: Sequence[Key], assessor: str) -> Key:
    """Where two keys fit and pair the rows differently, the one that only counts each assessor's rows loses."""
    if len(key.item) > 1 or key.fit < 1.5 or shape.profile(key.item[0]).is_prose:
        return key
    (column,) = key.item
    for other in keys:
        own, theirs = shape.profile(column), shape.profile(other.item[0])
        if other is key or other.fit < key.fit - 2.0 or other.fit < 0.5 or len(other.item) > 1:
            continue
        if shape.cells.distinct(other.item[0]) < 0.6 * shape.cells.distinct(column):
            continue
        differing, groups = shape.cells.variation(other.item[0], key.item)
        is_content = theirs.is_address or theirs.words >= 3 or (own.is_numeric and not theirs.is_numeric)
        is_counter = shape.cells.is_running(column, assessor) and key.name <= max(other.name, 1.5)
        is_moved = shape.cells.varies(column, other.item)
        if is_moved and differing > 0.3 * groups and not own.is_address and (is_content or is_counter):
            return replace(key, fit=key.fit - 5.0)
    return key
