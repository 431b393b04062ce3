"""Every way in which a question's assessors might be divided, and the one division that the votes bear out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlabel_core.analysis.disagreement.assessors.panel import Panel
from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.groups.camps import Camps, find_camps
from mlabel_core.analysis.disagreement.groups.comparison import GroupAgreement, GroupComparison
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS, OWN, grouping_by, groupings
from mlabel_core.analysis.disagreement.groups.permutation import AssessorPairs, holm
from mlabel_core.analysis.disagreement.groups.views import FOLDS, BinaryVotes, compare_views
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.wording import listed

# A grouping that was given, and has passed its own test, needs less proof than camps that were searched for.
_SURE, _MOST_ALIKE = 2.0, 0.9


@dataclass(frozen=True, eq=False)
class GroupDifference:
    """Two groups that differ: in what they see in particular items, or only in how readily they choose a class.

    `position` is the class whose shares differ most, if any differ clearly.
    """

    kind: Literal["views", "strictness"]
    comparison: GroupComparison
    pair: GroupAgreement
    position: int | None


@dataclass(frozen=True, eq=False)
class Perspectives:
    """`columns` are the facts to compare by, or else all are. Groups of fewer than `least_members` are left out."""

    scaled: ScaledVotes
    panel: Panel
    columns: Sequence[str] = ()
    least_members: int = 1

    @cached_property
    def answers(self) -> BinaryVotes:
        scale = self.scaled.scale
        return BinaryVotes.of(self.panel, self.scaled.likely_scale if scale.level == "nominal" else scale.classes)

    @cached_property
    def comparisons(self) -> dict[str, GroupComparison]:
        """The most significant first."""
        data = self.scaled.data
        chosen = {(g := grouping_by(data, column)).column: g for column in self.columns} or groupings(data)
        if not chosen:
            return {}
        kept = {column: grouping.of_at_least(self.least_members) for column, grouping in chosen.items()}
        pairs = AssessorPairs.of(self.scaled.votes_on_scale, self.scaled.scale)
        tests = {
            column: test for column, each in kept.items() if not each.is_from_votes and (test := pairs.test(each.group))
        }
        p = dict(zip(tests, holm([test.p for test in tests.values()]), strict=True))
        return {
            column: GroupComparison(self.scaled, kept[column], tests.get(column), p.get(column), max(len(tests), 1))
            for column in sorted(kept, key=lambda column: tests[column].p if column in tests else 2)
        }

    @cached_property
    def camps(self) -> Camps:
        """Among the people. Judges who share their mistakes say nothing about people's views."""
        data = self.scaled.data
        if data.assessors is None or not data.judges:
            return find_camps(self.answers)
        return find_camps(self.answers.by(np.flatnonzero(~data.assessors.isin(list(data.judges)))))

    @cached_property
    def camp_comparison(self) -> GroupComparison | None:
        return GroupComparison(self.scaled, self.camps.grouping) if self.camps.grouping else None

    @cached_property
    def difference(self) -> GroupDifference | None:
        """Groups that were given come before camps, and different views before strictness."""
        given = [difference for each in self.comparisons.values() if (difference := self._difference_in(each))]
        if views := [difference for difference in given if difference.kind == "views"]:
            return views[0]
        if (camps := self.camp_comparison) and (pair := camps.furthest_apart):
            return GroupDifference("views", camps, pair, _leaning(camps, pair))
        return next(iter(given), None)

    @property
    def sides(self) -> Ints | None:
        """Shape (assessors,): each one's group in the divide, or UNKNOWN."""
        return None if self.difference is None else self.difference.comparison.grouping.group

    def _difference_in(self, comparison: GroupComparison) -> GroupDifference | None:
        test, grouping = comparison.test, comparison.grouping
        # Where no p could be small, the widest of all divisions may still be clear for these particular people.
        is_widest = test is not None and comparison.has_too_few and test.p == test.least
        if not (comparison.is_significant or is_widest) or (pair := comparison.furthest_apart) is None:
            return None
        ends = [grouping.names.index(name) for name in (pair.first, pair.second)]
        side = np.select([grouping.group == end for end in ends], [0, 1], UNKNOWN)
        views, position = compare_views(self.answers, np.tile(side, (FOLDS, 1))), _leaning(comparison, pair)
        if views is None:
            return None
        if views.differ(z=_SURE + is_widest, most_alike=_MOST_ALIKE):
            return GroupDifference("views", comparison, pair, position)
        is_enough = comparison.is_significant or grouping.sizes[ends].min() > 2
        if position is not None and views.both_are_consistent and is_enough:
            return GroupDifference("strictness", comparison, pair, position)
        return None


def perspective_notes(data: Dataset) -> tuple[Note, ...]:
    """The warning for a fit, which takes every item to have one true class. It names no group, however small."""

    def find() -> tuple[Note, ...]:
        difference = (panel := Panel.of(data)) and Perspectives(ScaledVotes(data), panel).difference
        if not difference or difference.kind != "views":
            return ()
        column = difference.comparison.grouping.column
        who = {CAMPS: "Two camps of assessors", OWN: "Your groups of assessors"}
        message = (
            f"{who.get(column, f'Assessors who differ in {listed([column])}')} see particular items differently, so "
            "one true class per item may be the wrong model, and these labels can favour one side. Consider labels "
            "for each group, or shares of opinion."
        )
        return (Note("perspectives", message),)

    return kept_with(data, "perspective notes", find)


def _leaning(comparison: GroupComparison, pair: GroupAgreement) -> int | None:
    """The class whose shares differ most on the items that both groups voted on; of two classes, the rarer."""
    one, other = chance.side_by_side(comparison.tallies[pair.first], comparison.tallies[pair.second])
    gaps = one.counts.multiply(1 / one.size[:, None]).tocsr() - other.counts.multiply(1 / other.size[:, None]).tocsr()
    total, squares = np.abs(gaps.sum(axis=0)), gaps.power(2).sum(axis=0)
    position = int(np.lexsort((comparison.scaled.tally.class_totals, -total.round(6)))[0])
    variance = squares[position] - total[position] ** 2 / len(one.size)
    return position if total[position] > 3 * np.sqrt(max(variance, 1)) else None
