"""Groups of assessors side by side: agreement within and between them, their class shares, and what divides them."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.chance import distance_on, on_scale
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS, LEAST_REPORTED, OWN, Grouping
from mlabel_core.analysis.disagreement.groups.permutation import PermutationTest
from mlabel_core.analysis.disagreement.groups.views import FOLDS, BinaryVotes, compare_views
from mlabel_core.analysis.disagreement.intervals import Coefficient, Shares, clustered_shares
from mlabel_core.analysis.disagreement.items import item_texts
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.tally import NOMINAL, Distance, Tally, ratio
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, natural_key, tallied, told_apart

SIGNIFICANT = 0.05
# A grouping that was given, and has passed its own test, needs less proof than camps that were searched for.
_SURE, _MOST_ALIKE = 2.0, 0.9
MOST_CLASSES_SHOWN = 12
MOST_ITEMS_LISTED = 10
GROUPS_EXPLAINED = (
    "Brackets hold 95% intervals, which treat the items as a sample and these assessors as fixed. Beyond chance is "
    "alpha within a group, and between two it is xRR, Cohen's kappa for groups. A figure is undefined where no item "
    "has two such votes, or all name one class."
)


@dataclass(frozen=True)
class GroupAgreement:
    """Within one group if `first` and `second` are the same."""

    first: str
    second: str
    items: int
    percent: Coefficient
    beyond_chance: Coefficient

    @property
    def title(self) -> str:
        """Returns the row's name in a table, such as "Within north" or "Between north and south"."""
        return f"Within {self.first}" if self.first == self.second else f"Between {self.first} and {self.second}"


@dataclass(frozen=True, eq=False)
class GroupDifference:
    """Two groups that differ: in what they see in particular items, or only in how readily they choose a class.

    `position` is the class whose shares differ most, if any differ clearly.
    """

    kind: Literal["views", "strictness"]
    comparison: "GroupComparison"
    pair: GroupAgreement
    position: int | None


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """One grouping's figures. `p` is the `test`'s, corrected for the `screened` groupings tested together."""

    scaled: ScaledVotes
    answers: BinaryVotes
    grouping: Grouping
    test: PermutationTest | None = None
    p: float | None = None
    screened: int = 1

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """Returns each group's votes as an item × class table, by the group's name. Continuous ratings are in bands."""
        return self._tallies_of(self.scaled.banded.data)

    def _tallies_of(self, data: Dataset) -> dict[str, Tally]:
        """Returns each group's votes in this dataset as an item × class table, by the group's name."""
        votes = data.single_votes
        group = self.grouping.group[votes.assessor]
        return {name: Tally.of_votes(votes.where(group == at), data) for at, name in enumerate(self.grouping.names)}

    @cached_property
    def _exact(self) -> dict[str, Tally]:
        """Returns each group's votes, with continuous ratings as they are and not in bands."""
        return self._tallies_of(self.scaled.data) if self.scaled.is_continuous else self.tallies

    @cached_property
    def within(self) -> dict[str, GroupAgreement]:
        """Returns the agreement within each group, by the group's name."""
        return {name: self._agreement(name, name) for name in self.tallies}

    @cached_property
    def between(self) -> list[GroupAgreement]:
        """Returns the agreement between each two groups."""
        return [self._agreement(first, second) for first, second in combinations(self.tallies, 2)]

    def _agreement(self, first: str, second: str) -> GroupAgreement:
        """Returns the agreement between two groups, or within one if both names are the same."""
        one, other = self._exact[first], self._exact[second]
        if first == second:
            alpha = chance.krippendorff_alpha(one, self.scaled.scale)
            return GroupAgreement(first, first, len(one.paired.size), chance.percent_agreement(one), alpha)
        xrr = chance.cross_reliability(self._on_scale[first], self._on_scale[second], self._distance)
        shared = int(np.count_nonzero(one.size * other.size))
        return GroupAgreement(first, second, shared, chance.cross_agreement(one, other), xrr)

    @property
    def agreements(self) -> list[GroupAgreement]:
        """Returns the agreement within each group, followed by that between each two."""
        return [*self.within.values(), *self.between]

    @cached_property
    def furthest_apart(self) -> GroupAgreement | None:
        """Returns the two groups whose agreement with each other falls most surely short of that within, or None."""
        gaps = {}
        for pair in self.between:
            figures = pair.beyond_chance, self.within[pair.first].beyond_chance, self.within[pair.second].beyond_chance
            values = np.array([(each.value, each.error) for each in figures], dtype=float)
            if np.isfinite(values).all():
                gaps[pair] = (values[1:, 0].mean() - values[0, 0]) / (np.linalg.norm(values[:, 1]) + 1e-9)
        return max(gaps, key=gaps.__getitem__, default=None)

    @cached_property
    def shares(self) -> dict[str, Shares]:
        """Returns each group's share of votes for every class, by the group's name."""
        return {name: clustered_shares(tally) for name, tally in self.tallies.items()}

    @cached_property
    def shown_classes(self) -> Ints:
        """Returns the positions of the 12 most voted classes, in display order."""
        order, totals = self.scaled.banded.class_order, self.scaled.banded.tally.class_totals
        order = order[totals[order] > 0]
        return order[np.sort(np.argsort(-totals[order], kind="stable")[:MOST_CLASSES_SHOWN])]

    @cached_property
    def dividing(self) -> Ints:
        """Returns the positions of the items on which the groups differ, the largest sum of squares between groups
        first.
        """

        def squares(tally: Tally) -> Floats:
            return ratio(self._distance.within(tally), tally.size, otherwise=0)

        if len(tallies := list(self._on_scale.values())) < 2:
            return np.array([], np.intp)
        pooled = Tally(sum((tally.counts for tally in tallies[1:]), tallies[0].counts))
        between = (squares(pooled) - sum(map(squares, tallies))).round(10)
        return np.argsort(-between, kind="stable")[: np.count_nonzero(between > 0)]

    @property
    def has_too_few(self) -> bool:
        """Returns whether the assessors are so few that no result of the test could have been significant."""
        return self.test is not None and self.test.least * self.screened > SIGNIFICANT

    @property
    def is_significant(self) -> bool:
        """Returns whether the corrected p is 0.05 or less."""
        return self.p is not None and self.p <= SIGNIFICANT

    @cached_property
    def difference(self) -> GroupDifference | None:
        """Returns how the two groups furthest apart differ, or None unless the test and the votes bear that out."""
        test, grouping = self.test, self.grouping
        # Where no p could be small, the widest of all divisions may still be clear for these particular people.
        is_widest = test is not None and self.has_too_few and test.p == test.least
        if not (self.is_significant or is_widest) or (pair := self.furthest_apart) is None:
            return None
        ends = [grouping.names.index(name) for name in (pair.first, pair.second)]
        side = np.select([grouping.group == end for end in ends], [0, 1], UNKNOWN)
        if (views := compare_views(self.answers, np.tile(side, (FOLDS, 1)))) is None:
            return None
        position, is_enough = self.leaning(pair), self.is_significant or grouping.sizes[ends].min() > 2
        if views.differ(z=_SURE + is_widest, most_alike=_MOST_ALIKE):
            return GroupDifference("views", self, pair, position)
        is_stricter = position is not None and views.both_are_consistent and is_enough
        return GroupDifference("strictness", self, pair, position) if is_stricter else None

    def leaning(self, pair: GroupAgreement) -> int | None:
        """Returns the position of the class whose shares differ most between two groups, or None if none differs
        clearly.
        """
        one, other = chance.side_by_side(self.tallies[pair.first], self.tallies[pair.second])
        shares = [side.counts.multiply(1 / side.size[:, None]).tocsr() for side in (one, other)]
        gaps = shares[0] - shares[1]
        total, squares = np.abs(gaps.sum(axis=0)), gaps.power(2).sum(axis=0)
        position = int(np.lexsort((self.scaled.banded.tally.class_totals, -total.round(6)))[0])
        variance = squares[position] - total[position] ** 2 / len(one.size)
        return position if total[position] > 3 * np.sqrt(max(variance, 1)) else None

    @property
    def verdict(self) -> str:
        """Returns the test's result in words."""
        if self.grouping.is_from_votes:
            return "These groups were chosen for how they vote, so they get no p: such a test could hardly fail."
        if self.test is None or self.p is None:
            return "There is no test: it needs two groups that share items, and two members of one who do."
        corrected = f", corrected for {counted(self.screened, 'comparison')}" if self.screened > 1 else ""
        p = f"p = {self.p:.2g}{corrected}"
        if self.has_too_few:
            rank = round(self.test.p * self.test.arrangements)
            place = "none divides them more than this" if rank == 1 else f"{rank:,} divide them at least this much"
            ways = f"Of the {self.test.arrangements:,} ways to group these assessors, {place}"
            return f"{ways} ({p}). There are too few assessors for any p to be below {SIGNIFICANT}."
        if self.difference:
            way = "see particular items differently" if self.difference.kind == "views" else "differ in strictness"
            return f"The groups {way}: agreement is higher within them than between them ({p})."
        if self.is_significant:
            return (
                f"No difference in views or strictness shows. Agreement is a little higher within the groups ({p}), "
                "which chance or unequal skill can bring about."
            )
        return f"The groups differ no more than assessors grouped at random might ({p})."

    @property
    def left_out(self) -> str:
        """Returns a sentence that counts the groups hidden for privacy, or "" if none is."""
        groups = counted(self.grouping.hidden, "group")
        return f"This leaves out {groups} of fewer than {LEAST_REPORTED}, for privacy." if self.grouping.hidden else ""

    @property
    def title(self) -> str:
        """Returns the comparison's heading, such as "By language"."""
        column = self.grouping.column
        return column.capitalize() if column in (CAMPS, OWN) else f"By {column}"

    @property
    def members(self) -> dict[str, list[str]]:
        """Returns the names of each group's assessors, by the group's name."""
        names, group = self.scaled.data.assessors, self.grouping.group
        assert names is not None
        members = (sorted(map(str, names[group == at]), key=natural_key) for at in range(len(self.tallies)))
        return dict(zip(self.tallies, members, strict=True))

    def table(self) -> pd.DataFrame:
        """Returns a table of text with the agreement within each group and between each two."""
        rows = [(a.title, a.items, a.percent.spelled(percent=True), a.beyond_chance.spelled()) for a in self.agreements]
        return pd.DataFrame(rows, columns=["Compared", "Items", "Percent agreement", "Beyond chance"])

    def shares_table(self) -> pd.DataFrame:
        """Returns a table of text with a row for each common class, and each group's share of votes for it."""
        classes = self.shown_classes
        columns = {
            heading: [s.spelled(at) for at in classes]
            for heading, s in zip(self._headings, self.shares.values(), strict=True)
        }
        return pd.DataFrame({"Class": self.scaled.banded.data.classes[classes].astype("str"), **columns})

    def items_table(self, most: int = MOST_ITEMS_LISTED) -> pd.DataFrame:
        """Returns a table of the items that divide the groups most, with each group's votes on them."""
        data, items = self.scaled.banded.data, self.dividing[:most]

        names = told_apart(data.classes, 24)

        def spelled(counts: Floats) -> str:
            ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            return tallied([(names[at], counts[at]) for at in ranked], most=4)

        columns = {
            heading: [spelled(counts) for counts in tally.counts[items].toarray()]
            for heading, tally in zip(self._headings, self.tallies.values(), strict=True)
        }
        return pd.DataFrame({"Item": data.items[items].astype("str"), **item_texts(data, items), **columns})

    def to_json(self) -> dict[str, Any]:
        """Returns the comparison as the command prints it."""
        data = self.scaled.banded.data
        classes = {str(data.classes[at]): at for at in self.scaled.banded.class_order.tolist()}

        return {
            "column": self.grouping.column,
            "groups": {
                name: {
                    "assessors": int(size),
                    "krippendorff_alpha": found.beyond_chance.to_json(),
                    "percent_agreement": found.percent.to_json(),
                    "shares": self.shares[name].to_json(classes),
                }
                for (name, found), size in zip(self.within.items(), self.grouping.sizes, strict=True)
            },
            "between": [{"groups": [a.first, a.second], **a.beyond_chance.to_json()} for a in self.between],
            "p": self.p,
            "uncorrected_p": self.test and self.test.p,
            "least_p": self.test and self.test.least,
            "too_few_assessors": self.has_too_few,
            "verdict": self.verdict,
            "dividing_items": [str(name) for name in data.items[self.dividing[:MOST_ITEMS_LISTED]]],
        }

    @property
    def _headings(self) -> list[str]:
        """Returns a column heading for each group, with its number of assessors."""
        sizes = self.grouping.sizes
        return [f"{name} ({counted(size, 'assessor')})" for name, size in zip(self.tallies, sizes, strict=True)]

    @cached_property
    def _on_scale(self) -> dict[str, Tally]:
        """Returns each group's tally with just the scale's classes, by the group's name."""
        return {name: on_scale(tally, self.scaled.scale) for name, tally in self._exact.items()}

    @cached_property
    def _distance(self) -> Distance:
        """Returns alpha's distance between two votes at the question's level."""
        scale = self.scaled.scale
        return NOMINAL if len(np.unique(scale.values)) < 2 else distance_on(scale, on_scale(self.scaled.tally, scale))
