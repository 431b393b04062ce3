"""Which columns of a wide table are assessors'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.computed import MOST_ASSESSORS, compared_by
from mlabel_core.reading.columns.headings import is_series, like_names, shared_words
from mlabel_core.reading.layouts.plan import VoteColumn
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.reading.layouts.verdicts import sift
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True)
class Voters:
    """`made` are the columns that were worked out from the votes."""

    votes: tuple[VoteColumn, ...]
    weight: float
    guessed: bool = False
    made: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    doubts: tuple[Doubt, ...] = ()


def as_questions(shape: Shape, groups: Sequence[list[str]]) -> tuple[VoteColumn, ...]:
    """Each group of columns as a question, named by the words that its headings share."""
    titles = [shared_words([shape.heading(column) for column in columns]) or columns[0] for columns in groups]
    if len(set(titles)) < len(titles):
        titles = [columns[0] for columns in groups]
    return tuple(VoteColumn(column, title) for title, columns in zip(titles, groups, strict=True) for column in columns)


def by_name(shape: Shape, free: Sequence[str]) -> Voters | None:
    possible = _possible(shape, free)
    if len(shape.voters) > 1:
        return Voters(tuple(VoteColumn(c, q or each[0]) for q, each in shape.voters.items() for c in each), 5.0)
    if not shape.voters:
        is_lone = len(possible) == 1 and names.voter_question(possible[0]) == ""
        return Voters((VoteColumn(possible[0]),), 1.0) if is_lone else None
    (voters,) = shape.voters.values()
    voters = [column for column in voters if not shape.profile(column).is_prose] or voters
    # Beside rater_1 and rater_2, a column of the same words is an assessor too. One of the same numbers may not be.
    others = [column for column in possible if column not in voters and shape.profile(column).is_class_like]
    worded = [column for column in others if not shape.profile(column).is_numeric or names.says(column, "assessor")]
    groups = shape.cells.alike([*voters[:50], *worded]) if worded else []
    alike = {column for group in groups if set(group) & set(voters) for column in group}
    joining = [column for column in worded if column in alike and not names.says(column, "label")]
    note = shape.note("guessed-role", f"took {listed(joining)} as votes too, going by the cells (--column NAME=ROLE).")
    columns, made, _ = _less_computed(shape, voters + joining, free)
    notes = (note,) * bool(set(joining) & set(columns))
    return Voters(tuple(map(VoteColumn, columns)), 5.0, made=made, notes=notes)


def by_cells(shape: Shape, free: Sequence[str], forced: bool) -> Voters | None:
    possible = _possible(shape, free)
    filled = [column for column in possible if shape.profile(column).size]
    groups = [group for group in shape.cells.alike([c for c in filled if shape.holds_classes(c)]) if len(group) > 1]
    numbers = [column for column in filled if shape.profile(column).is_numeric]
    worded = [group for group in groups if not shape.profile(group[0]).is_numeric]
    # Beside columns that agree, one called "score" or "category" is more likely a feature than the only label.
    labels = [column for column in shape.named("label") if names.rank(column, "label") == 0 or not groups]
    if labels and not forced and not any(set(labels) & set(group) for group in groups):
        return None
    if not shape.has_header and (groups or forced) and not any(shape.profile(c).is_prose for c in filled):
        return Voters(tuple(map(VoteColumn, possible)), 2.5, guessed=True, notes=(_guess(shape, possible),))
    if len(worded) > 1:
        return Voters(as_questions(shape, worded), 2.5, guessed=True)
    if numbers and not worded and (ratings := _ratings(shape, numbers)):
        voters = ratings
    elif len(groups) > 1 and not worded and len(groups[0]) == len(groups[1]):
        return Voters(as_questions(shape, groups), 1.5, guessed=True)
    elif groups:
        voters = max(groups, key=lambda group: len(group) + 100 * (group in worded))
    elif forced or (len(filled) > 1 and shape.size < 4 and not numbers and shape.named("item")):
        voters = [column for column in filled if not shape.profile(column).is_prose]
    else:
        return None
    if not voters:
        return None
    voters, made, compared = _less_computed(shape, voters, free)
    voters, doubts = _less_facts(shape, voters, compared)
    classes = {text for column in voters[:20] for text in shape.profile(column).seen}
    # Variables often share numbers or yes and no, but seldom a longer list of words.
    weight = 1.5 if shape.profile(voters[0]).is_numeric else 2.5 + (len(classes) > 2)
    weight += max(0.0, min(2.5, like_names([shape.heading(column) for column in voters[:20]])) - 1.0) * shape.has_header
    votes = tuple(map(VoteColumn, voters))
    return Voters(votes, weight, guessed=True, made=made, notes=(_guess(shape, voters),), doubts=doubts)


def less_verdicts(shape: Shape, found: Voters) -> Voters:
    """Less the settled answer, which stands beside the assessors' and draws on the same classes."""
    named = {column for columns in shape.voters.values() for column in columns}
    people = [vote for vote in found.votes if vote.column in named or names.rank(vote.column, "label") not in (0, 1)]
    votes = people if len(people) > 1 and not people[0].question else list(found.votes)
    assessors = list(dict.fromkeys(vote.name or vote.column for vote in votes))
    if votes[0].question and not votes[0].name:
        return found

    def matrix() -> Ints:
        parts = []
        for question in list(dict.fromkeys(vote.question for vote in votes))[:20]:
            own = [vote for vote in votes if vote.question == question]
            cells = shape.cells.classes([vote.column for vote in own])
            parts.append(np.full((len(cells), len(assessors)), -1))
            parts[-1][:, [assessors.index(vote.name or vote.column) for vote in own]] = cells
        return np.vstack(parts)

    verdicts = sift(assessors, matrix, shape.decided)
    left_out = {each.name for each in verdicts if each.left_out}
    kept = [vote for vote in votes if (vote.name or vote.column) not in left_out]
    everyone = {"columns": {vote.column: "label" for vote in votes}}
    doubts = (
        each.doubt(shape.name, everyone if each.left_out else {"without": [each.name]})
        for each in verdicts
        if not each.is_sure
    )
    notes = [
        _guess(shape, [vote.column for vote in kept]) if "--layout survey" in n.message else n for n in found.notes
    ]
    return replace(
        found,
        votes=tuple(kept),
        made=(*found.made, *(vote.column for vote in votes if vote not in kept)),
        notes=(*notes, *(each.note(shape) for each in verdicts if each.is_sure)),
        doubts=(*found.doubts, *doubts),
    )


def _possible(shape: Shape, free: Sequence[str]) -> list[str]:
    return [column for column in free if shape.may_answer(column) and not names.says(column, "total")]


def _guess(shape: Shape, voters: Sequence[str]) -> Note:
    found = f"took {counted(len(voters), 'column')} as assessors, going by the cells: {listed(voters)}"
    return shape.note(
        "guessed-role", f"{found}. If each row is an assessor, choose the survey layout (--layout survey)."
    )


def _ratings(shape: Shape, numbers: list[str]) -> list[str]:
    """The longest run of numeric columns that are on one scale, and not all small codes."""
    for left_out in range(min(len(numbers) - 2, 4) + 1):
        for start in reversed(range(left_out + 1)):
            run = numbers[start : len(numbers) - left_out + start]
            is_fine = not all(len(shape.profile(column).seen) <= 7 for column in run[:20])
            if (not left_out or is_fine) and shape.cells.on_one_scale(run) and _cover_each_other(shape, run, left_out):
                return run
    return []


def _cover_each_other(shape: Shape, run: list[str], left_out: int) -> bool:
    values = shape.cells.numbers(run[:20])
    spreads = np.nanstd(values[:, ~np.isnan(values).all(axis=0)], axis=0)
    return not left_out or bool(spreads.min() > 0.4 * spreads.max())


def _less_computed(
    shape: Shape, voters: list[str], free: Sequence[str]
) -> tuple[list[str], tuple[str, ...], list[str]]:
    """The voters, the columns after them that compare or add up their votes, and the voters whom those compare."""
    place, made, compared = shape.columns.index, [], []
    if len(voters) > MOST_ASSESSORS + 3:
        return voters, (), []
    later = [c for c in free if place(c) > place(voters[min(1, len(voters) - 1)])][: len(voters) + 6]
    for column in later:
        before = [voter for voter in voters if place(voter) < place(column) and voter not in made]
        if names.voter_question(column) is not None or is_series([column, *before[-1:]]):
            continue
        if (shape.profile(column).is_class_like or shape.profile(column).is_numeric) and (
            sources := compared_by(shape.cells, column, before)
        ):
            made.append(column)
            compared += sources
    return [column for column in voters if column not in made], tuple(made), compared


def _less_facts(shape: Shape, voters: list[str], compared: list[str]) -> tuple[list[str], tuple[Doubt, ...]]:
    """Less the facts about the items that happen to use the same codes.

    Only how a column is named, placed or ordered counts against it. That it follows the others only ever keeps it in.
    """
    if not 2 < len(voters) <= 40 or is_series(voters):
        return voters, ()
    place = {column: number for number, column in enumerate(shape.columns)}
    runs = [[c for _, c in run] for _, run in groupby(enumerate(voters), lambda each: place[each[1]] - each[0])]
    families = [run for size in range(len(voters) - 1, 1, -1) if is_series(run := voters[-size:]) or shared_words(run)]
    main = compared or [*families, max(reversed(runs), key=len)][0]
    suspects = [column for column in voters if column not in main or shape.cells.is_ordered(column)]
    rest = [column for column in voters if column not in suspects]
    if len(rest) < 2:
        return voters, ()
    facts = [column for column in suspects if not _follows(shape, column, rest)]
    unsure = [column for column in facts if not (compared or shape.cells.is_ordered(column))]
    doubt = shape.doubt(
        "fact-or-assessor",
        f"took {listed(unsure)} as a fact about the items: it uses the assessors' codes, but stands apart from them.",
        "Count it as an assessor",
        columns=dict.fromkeys([column for column in voters if column not in facts or column in unsure], "label"),
    )
    return [column for column in voters if column not in facts], (doubt,) * bool(unsure)


def _follows(shape: Shape, column: str, others: list[str]) -> bool:
    """Whether it matches the others clearly more often than chance, or there are too few rows to say."""
    cells = shape.cells.classes([column, *others[:12]])
    own, rest = np.broadcast_arrays(cells[:, :1], cells[:, 1:])
    both = (own >= 0) & (rest >= 0)
    if both.any(axis=1).sum() < 10:
        return True
    size = int(cells.max()) + 1
    chance = np.bincount(own[both], minlength=size) @ np.bincount(rest[both], minlength=size) / both.sum() ** 2
    return bool((own == rest)[both].mean() - chance > 0.3 * (1 - chance))
