"""Tables in which a row is one view of one item: a vote, an item's candidates, or a row of one assessor's file."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import numpy as np

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.headings import like_names
from mlabel_core.reading.columns.structure import FILE, Structure
from mlabel_core.reading.layouts.keys import REPEATED, Key, item_keys, name_weight, row_key
from mlabel_core.reading.layouts.plan import Plan, VoteColumn
from mlabel_core.reading.layouts.questions import AnswerColumns, answer_columns, unnamed_answers
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.reading.layouts.verdicts import sift
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import listed

_ASSESSORS_TRIED = 8


def candidates(shape: Shape, forced: bool) -> Iterator[Plan]:
    columns = [c for c in names.find_all(shape.columns, "candidates") if shape.given.get(c, "label") == "label"]
    if forced:
        free = [column for column in shape.free if column not in shape.row_id]
        columns = shape.having("label") or columns or shape.named("label") or unnamed_answers(shape, free)[-1:]
    elif shape.named("assessor") or shape.voters or shape.having("label") not in ([], columns):
        return
    if columns:
        yield Plan(
            "candidates", shape.roles(item=shape.row_id, label=columns[:1]), (VoteColumn(columns[0]),), weight=15
        )


def long(shape: Shape, forced: bool) -> Iterator[Plan]:
    plans = [plan for assessor in _assessors(shape) for plan in _by_assessor(shape, assessor, forced)]
    yield from plans
    has_voters = shape.voters or len(shape.having("label")) > 1
    if not plans and (forced or (shape.named("label") and not has_voters)):
        yield from _anonymous(shape, forced)


def per_assessor(shape: Shape, forced: bool) -> Iterator[Plan]:
    """Several files with the same columns are one long table, whose assessor is the file."""
    several = len(shape.owners) > 1
    keys = [key for key in item_keys(shape, FILE) if key.fit > 0.5][:2] if several else []
    if not keys or keys[0].weight < 2.5:
        answers = shape.having("label") or names.find_all(shape.free, "label") or shape.free[-1:]
        own = row_key(shape, answers)
        keys = [replace(own, item=own.item or tuple(shape.named("text")[:1]), fit=min(own.fit, 0.0)), *keys[:1]]
    for key in keys:
        rows = _by_position(shape) if several and not key.item else shape
        found = answer_columns(rows, key if rows is shape else Key((_ROW,)), FILE)
        if not found.columns:
            continue
        key = _beside(shape, key, found)
        is_named = forced or any(names.says(column, "label") or column in shape.given for column in found.columns)
        plan = replace(
            _plan(shape, "per-assessor", key, None, found),
            weight=_per_assessor_weight(shape, key, found, in_order=rows is not shape) if several else is_named - 9.0,
            guessed=not is_named,
            description="each file is one assessor's"
            + _with_item(key)
            + (", and each column a question" * (len(found.columns) > 1)),
        )
        yield (
            _less_verdicts(rows, plan, key.columns or (_ROW,))
            if len(shape.owners) > 2 and (key.item or rows is not shape)
            else plan
        )


_ROW = "\0row"


def _by_position(shape: Shape) -> Shape:
    """With each row's place in its file as an id, if the files are equally long."""
    sizes = np.bincount(shape.cells.codes(FILE))
    if np.ptp(sizes):
        return shape
    frame = shape.cells.frame.assign(**{_ROW: np.tile(np.arange(sizes[0]), len(sizes))})
    return replace(shape, cells=Structure(frame, shape.cells.file), given={**shape.given, _ROW: "item"})


def _per_assessor_weight(shape: Shape, key: Key, found: AnswerColumns, *, in_order: bool) -> float:
    weight = 1.5 + min(key.name, 2.0) + key.fit + 0.2 * key.name
    if len(found.columns) == 1:
        return weight
    sizes: list[int] = np.bincount(shape.cells.codes(FILE)).tolist()
    weight += 1.5 * (in_order and sizes[0] >= 8) - 4.0 * shape.files_are_questions(found.columns)
    # A later export, or a batch of corrections, repeats an earlier file's items too.
    return weight - 4.0 * bool(shape.voters) - 5.0 * (not found.differ) - 2.0 * (max(sizes[1:]) < 0.5 * sizes[0])


def _less_verdicts(shape: Shape, plan: Plan, item: tuple[str, ...]) -> Plan:
    items, files = shape.cells.groups(item), shape.cells.codes(FILE)
    rows = np.flatnonzero((items >= 0) & (items < 2000))

    def by_file(column: str) -> Ints:
        votes = np.full((int(items[rows].max(initial=0)) + 1, len(shape.owners)), -1)
        votes[items[rows], files[rows]] = shape.cells.classes([column], rows)[:, 0]
        return votes

    verdicts = sift(
        list(shape.owners.values()),
        lambda: np.vstack([by_file(vote.column) for vote in plan.votes[:20]]),
        shape.decided,
    )
    doubts = [
        each.doubt(
            shape.name, {"files": {list(shape.owners)[each.position]: {"role": "votes" if each.left_out else "ignore"}}}
        )
        for each in verdicts
        if not each.is_sure
    ]
    return replace(
        plan,
        left_out=tuple(each.position for each in verdicts if each.left_out),
        notes=(*plan.notes, *(each.note(shape) for each in verdicts if each.is_sure)),
        doubts=(*plan.doubts, *doubts),
    )


def _assessors(shape: Shape) -> list[str]:
    named = shape.named("assessor")
    if shape.having("assessor") or (named and names.rank(named[0], "assessor") == 0 and not shape.voters):
        return named[:1]
    if shape.tool:
        return named[:1]
    unnamed = [
        column
        for column in [*names.find_all(shape.free, "person"), *shape.free[:-1][:_ASSESSORS_TRIED]]
        if name_weight(column) < 2.5
        if not names.says(column, "label", "bookkeeping", "count", "time", "text", "question")
        if not (names.is_feature(column) or any(column in columns for columns in shape.voters.values()))
    ]
    return list(dict.fromkeys([*named[:2], *(column for column in unnamed if _may_name_people(shape, column))]))


def _may_name_people(shape: Shape, column: str) -> bool:
    profile = shape.profile(column)
    if not profile.size or profile.is_time or profile.is_measured or profile.words >= 4:
        return False
    return shape.cells.fill(column) > 0.8 and shape.cells.repetition(column) >= REPEATED


def _by_assessor(shape: Shape, assessor: str, forced: bool) -> Iterator[Plan]:
    is_named = assessor in shape.named("assessor")
    for key in item_keys(shape, assessor)[:2]:
        if not is_named and (key.fit < 0.7 or shape.cells.repetition(*key.item) < REPEATED):
            continue
        found = answer_columns(shape, key, assessor)
        key = _beside(shape, key, found)
        if not found.columns or (not forced and _is_a_voter(shape, assessor, key, found)):
            continue
        weight = _assessor_weight(shape, assessor, key, found) + min(key.name, 2.0) + key.fit + 0.2 * key.name
        unnamed = {
            "item": [c for c in key.item if c not in shape.named("item")],
            "assessor": [assessor] * (not is_named),
        }
        if len(found.columns) == 1 and found.columns[0] not in shape.named("label"):
            unnamed["label"] = list(found.columns)
        guesses = ", ".join(f"{listed(columns)} as the {role}" for role, columns in unnamed.items() if columns)
        plan = _plan(shape, "long", key, assessor, found)
        note = shape.note("guessed-role", f"took {guesses}, going by the cells (--column NAME=ROLE).")
        yield replace(
            plan,
            weight=weight,
            guessed=bool(guesses) and not shape.tool,
            notes=(*plan.notes, *[note] * bool(guesses)),
            description=f'"{assessor}" names the assessors' + _with_item(key),
        )


def _is_a_voter(shape: Shape, assessor: str, key: Key, found: AnswerColumns) -> bool:
    """Columns named "expert" or "model" are as often assessors in a wide table."""
    if shape.having("assessor") or (
        names.rank(assessor, "assessor") == 0 and shape.named("label") and not shape.voters
    ):
        return False
    is_alike = any(shape.share_classes(assessor, column) for column in (*found.columns[:20], *key.item))
    if shape.cells.repetition(*key.item) < REPEATED:
        return is_alike or bool(shape.voters)
    # Codes for assessors and for classes overlap, but many rows with no pair twice do not come by chance.
    is_proven = names.says(assessor, "assessor") or (shape.profile(assessor).is_numeric and key.fit >= 2)
    return is_alike and not is_proven


def _assessor_weight(shape: Shape, assessor: str, key: Key, found: AnswerColumns) -> float:
    rank = 0 if shape.having("assessor") else names.rank(assessor, "assessor")
    has_voters = len(found.columns) > 1 and any(set(found.columns) & set(each) for each in shape.voters.values())
    weight = -4.0 * has_voters
    if rank in (0, 1):
        return weight + 5.0
    cells, profile = shape.cells, shape.profile(assessor)
    if rank or names.says(assessor, "person"):
        weight += 2.5
    elif not profile.is_numeric:
        weight += 1.2 + 0.6 * min(like_names(shape.values(assessor)), 3.5)
    else:
        weight += 1.0 if len(profile.seen) <= 4 else -0.5
    weight -= 10.0 * _unlikeness(shape, assessor, found.columns)
    if len(found.columns) > 1 and len(cells.alike(found.columns[:20])[0]) >= max(2, len(found.columns[:20]) - 1):
        # The columns may as well be the assessors.
        across = like_names([shape.heading(column) for column in found.columns[:20]])
        weight -= 1.2 * max(0.0, across - 0.5) + 1.5 * (across > max(0.5, like_names(shape.values(assessor))))
    # There are usually more items than assessors, and they come first.
    items = cells.size / cells.repetition(*key.item)
    weight += float(np.clip(0.6 * math.log2(items / cells.distinct(assessor)), -1.5, 1.0))
    weight += 0.3 if shape.columns.index(key.item[0]) < shape.columns.index(assessor) else -0.3
    # A text belongs to an item, so it stays the same over the item's rows.
    for text in [c for c in shape.free[:12] if c not in key.item and shape.profile(c).words >= 4][:2]:
        if cells.fill(text) > 0.9 and not names.says(text, "remark"):
            weight += -2.0 if cells.varies(text, key.item) else 1.5
    if len(shape.owners) > 1:
        weight -= 9.0 * cells.clashes(key.columns, [assessor]).share + 3.0 * cells.varies(
            assessor, [FILE]
        ) * _is_in_each_file(shape, key)
    return weight - 2.0 * (not found.differ)


def _is_in_each_file(shape: Shape, key: Key) -> bool:
    """Whether an item has one row in a file, so that the files tell its votes apart."""
    return shape.cells.repetition(*key.columns, FILE) < 1.1 < shape.cells.repetition(*key.columns)


def _unlikeness(shape: Shape, assessor: str, answers: Sequence[str]) -> float:
    """Assessors draw on the same classes, and the values of a column that names the question need not."""
    shares = [
        max(one.lacks(other) for one, other in combinations(profiles, 2))
        for column in answers[:4]
        if not shape.profile(column).is_numeric or len(shape.profile(column).seen) <= 12
        if 1 < len(profiles := shape.cells.profiles_by(column, assessor)) <= 12
    ]
    return max(0.0, min(fmean(shares), 0.7) - 0.15) if shares else 0.0


def _anonymous(shape: Shape, forced: bool) -> Iterator[Plan]:
    for key in item_keys(shape, None)[:1]:
        if not forced and shape.cells.repetition(*key.item, FILE) < REPEATED:
            return
        if not (forced or key.name) and shape.profile(key.item[0]).is_numeric and key.item[0] != _only_number(shape):
            return
        count = shape.named("count")[:1]
        if (found := answer_columns(shape, key, None, count)).columns:
            plan = _plan(shape, "long", key, None, found)
            guess = shape.note("guessed-role", f"took {listed(key.item)} as the item (--column NAME=ROLE).")
            guessed = key.item[0] not in shape.named("item") and not shape.tool
            yield replace(
                plan,
                roles=plan.roles | dict.fromkeys(count, "count"),  # type: ignore[operator]
                weight=2.0 + min(key.name, 2.0) - 1.5 * guessed,
                guessed=guessed,
                notes=(guess,) * guessed,
                description="each row is a vote by someone unnamed" + _with_item(key),
            )


def _only_number(shape: Shape) -> str | None:
    """Among other measurements, a number that recurs is one more of them and no id."""
    numbers = [c for c in shape.free if shape.profile(c).is_numeric and not names.says(c, "label", "count", "time")]
    return numbers[0] if 0 < len(numbers) <= 2 and not shape.profile(numbers[0]).is_measured else None


def _plan(shape: Shape, layout: str, key: Key, assessor: str | None, found: AnswerColumns) -> Plan:
    roles = shape.roles(
        time=[column for column in shape.named("time")[:1] if column not in found.columns],
        about_assessor=found.about_assessor,
        item=key.item,
        assessor=[assessor],
        question=key.question,
        label=found.columns,
    )
    titles = {column: name for name, columns in shape.questions.items() for column in columns}
    is_plain = key.question and len(found.columns) == 1
    votes = tuple(VoteColumn(column, "" if is_plain else titles.get(column, column)) for column in found.columns)
    chosen = {column: role for column, role in roles.items() if role in ("item", "assessor", "question")}
    return Plan(
        layout,
        roles,
        votes,
        default=None if key.question or not found.default else titles.get(found.default, found.default),
        doubts=(*found.doubts, *key.doubts(shape)),
        choices={"layout": layout, "columns": chosen},
    )


def _beside(shape: Shape, key: Key, found: AnswerColumns) -> Key:
    """Where the answers have a column for each question, the key's column for that is a part of the item's id."""
    if key.question and len(found.columns) > 1 and not shape.having("question"):
        return replace(key, item=key.columns, question=(), unsure="")
    return key


def _with_item(key: Key) -> str:
    return f", with {listed(key.item)} as the item" if key.item else ""
