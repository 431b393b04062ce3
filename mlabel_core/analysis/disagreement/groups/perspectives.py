"""Every way in which a question's assessors might be divided, and the one division that the votes bear out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.disagreement.assessors.panel import Panel
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.groups.camps import Camps, find_camps
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison, GroupDifference
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS, OWN, Grouping, grouping_by, groupings
from mlabel_core.analysis.disagreement.groups.permutation import AssessorPairs, PermutationTest, holm
from mlabel_core.analysis.disagreement.groups.views import BinaryVotes
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.wording import listed


@dataclass(frozen=True, eq=False)
class Perspectives:
    """`columns` are the facts to compare by, or else all are. Groups of fewer than `least_members` are left out."""

    scaled: ScaledVotes
    panel: Panel
    columns: Sequence[str] = ()
    least_members: int = 1

    @classmethod
    def of(cls, scaled: ScaledVotes, columns: Sequence[str] = (), least_members: int = 1) -> "Perspectives | None":
        """Returns the groups and camps in these votes, or None without named assessors or single-class votes."""
        return None if (panel := Panel.of(scaled.banded.data)) is None else cls(scaled, panel, columns, least_members)

    @cached_property
    def answers(self) -> BinaryVotes:
        """Returns the votes as answers to a few yes-or-no questions."""
        scaled = self.scaled.banded
        steps = scaled.likely_scale if scaled.level == "nominal" else scaled.scale.classes
        return kept_with(self.scaled, "binary votes", lambda: BinaryVotes.of(self.panel, steps))

    @cached_property
    def comparisons(self) -> dict[str, GroupComparison]:
        """The most significant first."""
        data = self.scaled.data
        chosen = {(g := grouping_by(data, column)).column: g for column in self.columns} or groupings(data)
        if not chosen:
            return {}
        kept = {column: grouping.of_at_least(self.least_members) for column, grouping in chosen.items()}
        tests = {column: test for column, each in kept.items() if not each.is_from_votes and (test := self._test(each))}
        p = dict(zip(tests, holm([test.p for test in tests.values()]), strict=True))
        return {
            column: GroupComparison(
                self.scaled, self.answers, kept[column], tests.get(column), p.get(column), max(len(tests), 1)
            )
            for column in sorted(kept, key=lambda column: tests[column].p if column in tests else 2)
        }

    def _test(self, grouping: Grouping) -> PermutationTest | None:
        """Returns the permutation test of a grouping. It is run once for the same votes and groups."""
        votes, scale = self.scaled.votes_on_scale, self.scaled.scale
        pairs = kept_with(self.scaled, "pairs", lambda: AssessorPairs(votes, scale, len(grouping.group)))
        return kept_with(
            self.scaled, f"test of {grouping.column}, less {grouping.hidden}", lambda: pairs.test(grouping.group)
        )

    @cached_property
    def camps(self) -> Camps:
        """Among the people. Judges who share their mistakes say nothing about people's views."""
        data = self.scaled.data
        assert data.assessors is not None
        people = np.flatnonzero(~data.assessors.isin(list(data.judges)))
        return kept_with(
            self.scaled, "camps", lambda: find_camps(self.answers.by(people) if data.judges else self.answers)
        )

    @cached_property
    def camp_comparison(self) -> GroupComparison | None:
        return GroupComparison(self.scaled, self.answers, self.camps.grouping) if self.camps.grouping else None

    @cached_property
    def difference(self) -> GroupDifference | None:
        """Groups that were given come before camps, and different views before strictness."""
        given = [each.difference for each in self.comparisons.values() if each.difference]
        if views := [difference for difference in given if difference.kind == "views"]:
            return views[0]
        if (camps := self.camp_comparison) and (pair := camps.furthest_apart):
            return GroupDifference("views", camps, pair, camps.leaning(pair))
        return next(iter(given), None)

    @property
    def sides(self) -> Ints | None:
        """Shape (assessors,): each one's group in the divide, or UNKNOWN."""
        return None if self.difference is None else self.difference.comparison.grouping.group


def perspective_notes(data: Dataset) -> tuple[Note, ...]:
    """The warning for a fit, which takes every item to have one true class. It names no group, however small."""

    def find() -> tuple[Note, ...]:
        difference = (found := Perspectives.of(ScaledVotes(data))) and found.difference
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
