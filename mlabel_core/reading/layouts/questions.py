"""Which columns hold answers, in a table where each row is one assessor's view of one item.

An answer can differ between the rows of an item. A fact about the item cannot, and a fact about the assessor is the
same in all of their rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.structure import FILE
from mlabel_core.reading.layouts.keys import REPEATED, Key
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.support.wording import listed

# With more items than this, assessors do not agree on every one by luck.
_FEW_ITEMS = 200


@dataclass(frozen=True)
class AnswerColumns:
    """`differ`: some item's rows differ on one of them."""

    columns: tuple[str, ...]
    default: str | None = None
    about_assessor: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    differ: bool = True


def answer_columns(shape: Shape, key: Key, assessor: str | None, taken: Sequence[str] = ()) -> AnswerColumns:
    free = [column for column in shape.free if column not in (*key.columns, assessor, *taken)]
    named = shape.labels_among(free) or names.find_all(free, "candidates")
    given = shape.having("label") or [column for columns in shape.questions.values() for column in columns]
    if not given and len(free) == 1 == len(named):
        return AnswerColumns(tuple(named), named[0])
    free = [column for column in free if column not in given]
    by_row = bool(key.item) and (assessor != FILE or len(shape.owners) > 1)
    varying = [column for column in free if by_row and _varies(shape, column, key, beside_label=bool(given or named))]
    personal = [
        c for c in free if c in varying or (assessor != FILE and names.is_personal(c) and shape.profile(c).size)
    ]
    about = tuple(c for c in personal if assessor and c not in named and _is_about_assessor(shape, c, assessor))
    if given:
        return AnswerColumns(tuple(given), given[0] if len(given) == 1 else None, about)
    asked = [column for name in shape.asked if (column := names.spelled(free, name))]
    usual = [column for column in named if names.rank(column, "label") == 0 and not shape.tool]
    found = _questions(shape, [column for column in varying if column not in about], key, usual)
    differ = bool(found)
    found = [column for column in free if column in {*found, *_best_named(usual), *asked}]
    found = found or _with_nothing_to_go_by(shape, free, named, key, assessor)
    agreed, doubts = _agreed_on(shape, [c for c in free if c not in varying], found, key) if differ else ([], ())
    columns = [column for column in free if column in {*found, *agreed}]
    default = _main(shape, found, named, per_file=assessor == FILE)
    if taken or (key.question and default in named):
        columns = [default] if default else columns[:1]
    return AnswerColumns(tuple(columns), default, tuple(c for c in about if c not in columns), doubts, differ)


def unnamed_answers(shape: Shape, free: Sequence[str]) -> list[str]:
    return [column for column in free if shape.may_answer(column) and shape.profile(column).is_class_like]


def _varies(shape: Shape, column: str, key: Key, *, beside_label: bool) -> bool:
    profile = shape.profile(column)
    if (
        not profile.size
        or profile.is_time
        or profile.is_address
        or (profile.is_prose and not shape.holds_classes(column))
    ):
        return False
    if names.says(column, "text") and profile.words >= 2:
        return False
    # A later batch may correct a fact, so a difference within one file counts for more than one between files.
    by_file = len(shape.owners) > 1 and shape.cells.repetition(*key.columns, FILE) >= REPEATED
    differing, groups = shape.cells.variation(column, [*key.columns, *[FILE] * by_file], gaps_count=profile.is_mark)
    # A fact about the items may be mistyped in a row or two.
    return differing > groups * (0.02 if beside_label else 0.005)


def _is_about_assessor(shape: Shape, column: str, assessor: str) -> bool:
    differing, assessors = shape.cells.variation(column, [assessor], gaps_count=shape.profile(column).is_mark)
    return not differing and (shape.cells.repetition(assessor) >= 4 or assessors >= 5)


def _questions(shape: Shape, varying: list[str], key: Key, usual: list[str]) -> list[str]:
    possible = [
        column
        for column in varying
        if names.rank(column, "bookkeeping") != 0 and not names.says(column, "time", "gold", "private")
        if names.says(column, "label") or not (names.is_id(column) or _counts_rows(shape, column))
    ]
    classes = [column for column in possible if shape.holds_classes(column) and not _is_fine(shape, column)]
    numbers = [column for column in possible if column not in classes and shape.profile(column).is_numeric]
    ratings = [column for column in numbers if names.says(column, "label") or _follows_item(shape, column, key)]
    if not (classes or usual or ratings):
        ratings = [column for column in numbers if shape.may_answer(column)]
    return classes + ratings


def _counts_rows(shape: Shape, column: str) -> bool:
    return shape.profile(column).is_numeric and shape.size > 5 and shape.cells.is_running(column, FILE)


def _is_fine(shape: Shape, column: str) -> bool:
    """Numbers that may as well be a duration as a rating."""
    profile = shape.profile(column)
    return profile.is_numeric and len(profile.seen) > 12


def _follows_item(shape: Shape, column: str, key: Key) -> bool:
    """Whether most of a number's variance lies between the items, as a rating's does and a duration's does not."""
    frame = shape.cells.frame.iloc[:20_000]
    values = pd.Series(shape.cells.numbers([column], len(frame))[:, 0])
    within = values.groupby(shape.cells.groups(key.columns, slice(len(frame)))).var().mean()
    return bool(within < 0.7 * values.var()) and shape.may_answer(column)


def _with_nothing_to_go_by(
    shape: Shape, free: list[str], named: list[str], key: Key, assessor: str | None
) -> list[str]:
    """Where no item's rows differ, the names and the kinds of cell must do."""
    unnamed = [column for column in unnamed_answers(shape, free) if column not in named]
    twins = [column for column in unnamed if f"{column}_gold" in shape.columns]
    words = [column for column in unnamed if not shape.profile(column).is_numeric]
    unnamed, words = ([column for column in each if not shape.is_remark(column)] for each in (unnamed, words))
    found = twins or _best_named(named) or words or unnamed or unnamed_answers(shape, free)
    if found or not key.item or assessor in (None, FILE):
        return found
    # Free text, which is refused by name later.
    last = [column for column in free if not names.says(column, "time", "bookkeeping")][-1:]
    last = [column for column in last if shape.cells.varies(column, key.item)]
    return [column for column in last if shape.profile(column).is_prose or not names.says(column, "remark")]


def _agreed_on(shape: Shape, constant: list[str], found: list[str], key: Key) -> tuple[list[str], tuple[Doubt, ...]]:
    """Columns that are the same in all of an item's rows, and yet questions: everyone agreed on every item."""
    if (
        not constant
        or shape.tool
        or any(names.rank(c, "label") == 0 or (len(found) == 1 and names.says(c, "label")) for c in found)
    ):
        return [], ()
    if shape.cells.variation(found[0], key.columns)[1] > _FEW_ITEMS:
        return [], ()
    place = shape.columns.index
    first, last = place(found[0]), place(found[-1])
    agreed, unsure = [], []
    for column in constant:
        if place(column) < first - 1 or not shape.may_answer(column) or names.verdict_word(column):
            continue
        profile, is_among = shape.profile(column), first < place(column) < last
        if not shape.holds_classes(column) or len(profile.seen) > 12:
            continue
        if not (is_among and len(found) > 3) and _repeats_a_question(shape, column, found):
            continue
        is_alike = any(profile.share_in(shape.profile(other)) > 0.9 for other in found)
        if is_among or (is_alike and place(column) > first):
            agreed.append(column)
        elif len(found) > 1 and len(profile.seen) > 1 and (place(column) > last or is_alike):
            unsure.append(column)
    if not unsure:
        return agreed, ()
    doubt = shape.doubt(
        "agreed-column",
        f"took {listed(unsure)} as a fact about the items, since an item's rows never differ on it. It may be a "
        "question on which everyone agreed.",
        "Read it as a question",
        columns=dict.fromkeys([*found, *agreed, *unsure], "label"),
    )
    return agreed, (doubt,)


def _repeats_a_question(shape: Shape, column: str, found: list[str]) -> bool:
    """Whether it is the settled answer to one of the questions."""
    for question in found:
        own, theirs = shape.cells.classes([column, question]).T
        chance = np.bincount(own + 1).max() / len(own)
        if chance < 0.9 and (own == theirs).mean() > (1 + chance) / 2:
            return True
    return False


def _main(shape: Shape, found: list[str], named: list[str], *, per_file: bool) -> str | None:
    """The one question that the names single out, as `label` beside `certainty`."""
    tests: list[Callable[[str], bool]] = [
        lambda column: names.rank(column, "label") == 0 and not shape.tool,
        lambda column: (column in named or shape.may_answer(column)) and shape.profile(column).is_class_like,
        lambda column: per_file and column in _best_named(named),
        lambda column: per_file and not named and shape.may_answer(column) and not shape.profile(column).is_numeric,
        lambda column: True,
    ]
    return next((passing[0] for test in tests if len(passing := list(filter(test, found))) == 1), None)


def _best_named(named: list[str]) -> list[str]:
    best = [column for column in named if names.rank(column, "label") == names.rank(named[0], "label")]
    return [column for column in best if not names.is_id(column)] or best
