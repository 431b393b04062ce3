"""Tells a column or file of settled answers from one more assessor's. Counting it as a vote would inflate agreement."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.computed import MOST_ASSESSORS, Dissent
from mlabel_core.reading.columns.headings import stem
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.support.arrays import Ints


@dataclass(frozen=True)
class Verdict:
    """A name among the assessors' that may stand for their settled answer, and why."""

    position: int
    name: str
    why: str
    left_out: bool = False
    is_sure: bool = False

    def note(self, shape: Shape) -> Note:
        return shape.note("settled-answer", f'did not count "{self.name}" as an assessor: {self.why}.')

    def doubt(self, file: str, options: Mapping[str, Any]) -> Doubt:
        return Doubt("settled-answer", f"{file}: {self.message}", options, self.other)

    def counted(self) -> "Verdict":
        return replace(self, left_out=False)

    @property
    def message(self) -> str:
        if self.left_out:
            return f'did not count "{self.name}" as an assessor: {self.why}, as a settled answer would.'
        return (
            f'counted "{self.name}" as an assessor, but {self.why}. If it is the settled answer, agreement is too high.'
        )

    @property
    def other(self) -> str:
        return f'Count "{self.name}" as an assessor' if self.left_out else f'Leave out "{self.name}"'


def sift(
    assessors: Sequence[str], votes: Callable[[], Ints], decided: Collection[str] = (), *, in_order: bool = True
) -> list[Verdict]:
    """`votes` gives shape (items, assessors). Where they are `in_order`, a settled answer would come last."""
    if not 2 < len(assessors) <= MOST_ASSESSORS:
        return []
    dissent, found = Dissent.of(votes()), []
    words, stems = [names.verdict_word(name) for name in assessors], [stem(name) for name in assessors]
    for position, (name, word) in enumerate(zip(assessors, words, strict=True)):
        chance, is_last = dissent.by_chance(position), in_order and position == len(assessors) - 1
        in_series = stems[position] is not None and stems.count(stems[position]) > 1
        follows = (
            f"it sides with the majority on all of the {dissent.chances[position]:,} occasions when someone differs"
        )
        if dissent.times[position]:
            follows = follows.replace("on all", "on nearly all")
        # After coder 1 and coder 2, a column with another kind of name is seldom a third.
        is_apart = is_last and _stands_apart(assessors) and not dissent.times[position]
        is_unlikely = chance < (0.35 if is_apart else 0.01 * (len(assessors) <= 5))
        if name in decided:
            continue
        if word and words.count(word) == 1:
            is_own = dissent.is_independent(position)
            found.append(Verdict(position, name, "its name says that it was settled on", True, not is_own))
        elif dissent.breaks_ties[position]:
            found.append(Verdict(position, name, "it has a label only where the others disagree"))
        elif is_last and not in_series and is_unlikely and not dissent.times[position]:
            found.append(Verdict(position, name, follows, left_out=True))
        elif (is_apart and dissent.times.any()) or (chance < _threshold(is_last, in_series) and len(assessors) <= 6):
            found.append(Verdict(position, name, follows))
    return found if len(assessors) - sum(each.left_out for each in found) > 1 else []


def _stands_apart(assessors: Sequence[str]) -> bool:
    """Whether the last name is of another kind than all the others."""
    *others, last = assessors
    if names.mentions_people(last):
        return False
    is_numbered = all(stem(name) is not None or (len(name) <= 3 and name.isupper()) for name in others)
    is_word = stem(last) is None and not (len(last) <= 3 and last.isupper()) and len(last) > 1
    return is_word and (is_numbered or (last.islower() and all(name.istitle() for name in others)))


def _threshold(is_last: bool, in_series: bool) -> float:
    """How unlikely it must be that an assessor dissents so seldom, to be worth a doubt."""
    return 1e-6 if in_series else 0.2 if is_last else 1e-4
