"""Columns for each question and each assessor or, in a survey, for each question and each item."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.headings import Halves, crossings, like_names, recurring
from mlabel_core.reading.layouts.plan import VoteColumn
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.reading.result import UNNAMED


@dataclass(frozen=True)
class Grid:
    """`weight` is the evidence that this half of the headings, and not the other, names the questions."""

    votes: tuple[VoteColumn, ...]
    weight: float
    is_named: bool

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(vote.question for vote in self.votes))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(vote.name for vote in self.votes))


def grids(
    shape: Shape, columns: Sequence[str], is_usual: Callable[[str], bool], *, of_items: bool = False
) -> list[Grid]:
    """Each way round, the likelier first. `is_usual` knows a usual name for what is crossed with the questions."""
    found = [grid for halves in _cuts(shape, columns) for grid in _both_ways(shape, halves, is_usual, of_items)]
    found.sort(key=lambda grid: -grid.weight)
    turned = [grid for grid in found if _partition(grid) != _partition(found[0])]
    return [*found[:1], *turned[:1]]


def _partition(grid: Grid) -> list[int]:
    questions = grid.questions
    return [questions.index(vote.question) for vote in grid.votes]


def _cuts(shape: Shape, columns: Sequence[str]) -> list[Halves]:
    stated = {column: shape.levels[column] for column in columns if column in shape.levels}
    if all(len({pair[side] for pair in stated.values()}) > 1 for side in (0, 1)) and (cut := recurring(stated)):
        return [cut]
    found = crossings({column: shape.wording.get(column, shape.heading(column)) for column in columns})
    inner = recurring({column: pair for column in columns if (pair := names.cut_at_voter(column))})
    return [inner] if len(inner) > max(map(len, found), default=0) else found


def _both_ways(shape: Shape, halves: Halves, is_usual: Callable[[str], bool], of_items: bool) -> Iterator[Grid]:
    sides = [list(dict.fromkeys(pair[side] for pair in halves.values())) for side in (0, 1)]
    looks = [like_names(side, is_usual) for side in sides]
    unlike = [_unlikeness(shape, halves, side, of_items) for side in (0, 1)]
    for who, what in ((1, 0), (0, 1)):
        # A question's columns draw on the same classes in much the same shares, and an assessor's do not.
        weight = looks[who] - looks[what] + max(-4.0, min(4.0, 12 * (unlike[who] - unlike[what])))
        weight += 0.3 * (len(sides[who]) < len(sides[what])) + 0.1 * who
        weight += 0.5 * (fmean(map(len, sides[who])) < fmean(map(len, sides[what])))
        weight += 20 * any(names.spelled(sides[what], name) for name in shape.asked)
        weight -= 3 * sum(names.mentions_people(name) for name in sides[what]) // len(sides[what])
        titles = _less_shared_role(sides[what])
        votes = (VoteColumn(c, titles[pair[what]] or UNNAMED, pair[who] or "1") for c, pair in halves.items())
        yield Grid(tuple(votes), weight, is_named=2 * sum(map(is_usual, sides[who])) >= len(sides[who]))


def _unlikeness(shape: Shape, halves: Halves, side: int, of_items: bool) -> float:
    """How far apart the classes are of columns that share this half of their heading."""
    members = defaultdict(list)
    for column, pair in halves.items():
        if shape.profile(column).size:
            members[pair[side]].append(shape.profile(column))
    # Items differ in their shares of the classes, and a column or two of each question may not be votes at all.
    pairs = [list(pairwise(each[:12])) for each in members.values() if len(each) > 1]
    if of_items:
        is_apart = (one.is_numeric != other.is_numeric for each in pairs for one, other in each)
        return fmean(is_apart) if pairs else 0.0
    distances = [sorted(one.distance(other) for one, other in each) for each in pairs]
    return fmean(fmean(each[: max(1, len(each) - 1)]) for each in distances) if distances else 0.0


def _less_shared_role(titles: Sequence[str]) -> dict[str, str]:
    """'tone' for 'tone_coder', where every title has that word."""
    word = r"[^\W\d_]+"
    for pattern in (rf"(?P<rest>.+?)[\W_]+(?P<role>{word})", rf"(?P<role>{word})[\W_]+(?P<rest>.+)"):
        found = [match for title in titles if (match := re.fullmatch(pattern, title))]
        if len(found) == len(titles) and all(names.mentions_people(match["role"]) for match in found):
            return {match.string: match["rest"] for match in found}
    return {title: title for title in titles}
