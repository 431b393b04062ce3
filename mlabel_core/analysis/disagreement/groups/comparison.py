"""Groups and camps of assessors: the ways to divide them, agreement within and between groups, and how they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel
from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.coefficients.splits import categories
from mlabel_core.analysis.disagreement.groups import views
from mlabel_core.analysis.disagreement.groups.permutation import AssessorPairs, PermutationTest, holm
from mlabel_core.analysis.disagreement.intervals import Shares, clustered_shares
from mlabel_core.analysis.disagreement.items import item_texts, spelled_votes
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name, folded, plain_number
from mlabel_core.data.tally import Tally, largest, ratio
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.wording import counted, listed, natural_key, told_apart

OWN, CAMPS = "your groups", "camps found in the votes"
UNGROUPED = "everyone else"
CAMP_NAMES = ("camp 1", "camp 2")
MOST_GROUPS = 12
LEAST_REPORTED = 3
SIGNIFICANT = 0.05
DIFFERENCES = {"views": "see particular items differently", "strictness": "differ in strictness"}
MOST_CLASSES_SHOWN = 12
MOST_ITEMS_LISTED = 10

_MOST_NUMBERS, _BANDS = 5, 3


@dataclass(frozen=True, eq=False)
class Grouping:
    """A division of the assessors. `group` holds each one's position in `names`, or UNKNOWN.

    `hidden` counts the groups that were too small to report.
    """

    column: str
    names: tuple[str, ...]
    group: Ints
    hidden: int = 0

    @classmethod
    def of(cls, column: str, values: "pd.Series[str]", least_members: int) -> "Grouping":
        """Returns the Grouping that gives each assessor the group in `values`. Only the 12 largest groups are kept, and
        of those only the ones with `least_members`.
        """
        sizes = values.value_counts().head(MOST_GROUPS)
        names = sorted(sizes.index[sizes >= least_members], key=lambda name: (name == UNGROUPED, natural_key(name)))
        group = pd.Index(names, dtype="str").get_indexer(pd.Index(values))
        return cls(column, tuple(names), group, len(sizes) - len(names))

    @property
    def sizes(self) -> Ints:
        """Returns an array of each group's number of assessors."""
        return np.bincount(self.group[self.group != UNKNOWN], minlength=len(self.names))

    @property
    def is_from_votes(self) -> bool:
        """Returns whether the groups are camps, which means that they were found from how the assessors vote. That
        holds too once the user has adopted them.
        """
        return self.column in (CAMPS, OWN) and set(CAMP_NAMES) <= set(self.names)

    @property
    def left_out(self) -> str:
        """Returns a sentence that counts the groups hidden for privacy, or "" if none is."""
        groups = counted(self.hidden, "group")
        return f"This leaves out {groups} of fewer than {LEAST_REPORTED}, for privacy." if self.hidden else ""


def groupings(data: Dataset, least_members: int = 1) -> dict[str, Grouping]:
    """Returns a dict with a `Grouping` for every way to divide the assessors, by name: the user's own groups, then each
    fact about them, such as their language, that divides them.

    A fact that is the same for all, or like a name differs for most, divides nobody. Groups with fewer than
    `least_members` are hidden.
    """
    if data.assessors is None:
        return {}
    found = {}
    if data.assessors.isin(list(data.groups)).any():
        found[OWN] = pd.Series([data.groups.get(name, UNGROUPED) for name in data.assessors])
    for column, values in _facts(data).items():
        if 2 <= values.nunique() <= max(2, values.count() * 2 / 3):
            found.setdefault(column, values)
    return {column: Grouping.of(column, values, least_members) for column, values in found.items()}


def grouping_by(data: Dataset, column: str) -> Grouping:
    """Returns a `Grouping`, which puts each assessor in a group by the named fact about them, such as their language.
    It raises InputError if the fact is missing or divides nobody.
    """
    found = groupings(data)
    if (name := find_name(column, list(found))) is not None:
        return found[name]
    if data.assessors is None:
        raise InputError(f"{data.name} does not say who gave each vote, so there are no groups to compare.")
    if (name := find_name(column, list(facts := _facts(data)))) is not None:
        n = facts[name].nunique()
        cause = "names none of the assessors" if not n else "has one value" if n == 1 else "differs for nearly everyone"
        raise InputError(f"The column {listed([name])} {cause}, so it does not divide them into groups.")
    known = f"Choose from {listed(list(found), most=20)}." if found else "Give a table of them with --assessors FILE."
    raise InputError(f"There is no fact {listed([column])} about the assessors to compare by. {known}")


def _facts(data: Dataset) -> dict[str, "pd.Series[str]"]:
    """Returns a dict from the name of each fact about the assessors, such as language, to a Series of each assessor's
    group by that fact.
    """
    if data.assessor_facts is None or data.assessors is None:
        return {}
    facts = data.assessor_facts.reindex(data.assessors).reset_index(drop=True)
    return {str(column): _as_groups(values) for column, values in facts.items()}


def _as_groups(values: "pd.Series[str]") -> "pd.Series[str]":
    """Returns a Series of each assessor's group. Spellings of one name are joined, and many numbers are banded."""
    text = values.astype("str").str.strip().replace("", None)
    if np.isfinite(pd.to_numeric(text, errors="coerce")).sum() == text.count():
        numbers = text.map(plain_number, na_action="ignore").fillna(text)
        return pd.Series(categories(numbers, _MOST_NUMBERS, _BANDS)).astype("str")
    return text.groupby(text.map(folded, na_action="ignore")).transform(lambda alike: alike.value_counts().index[0])


class GroupAgreement:
    """The agreement between two groups, or within one if `first` and `second` are the same.

    Attributes:
        title: its name in a table, such as "Within north" or "Between north and south".
        items: the number of items that it rests on.
        beyond_chance: alpha within a group, or xRR between two.
    """

    def __init__(self, scaled: ScaledVotes, tallies: dict[str, Tally], first: str, second: str) -> None:
        """Measures the groups of these names, whose votes are in `tallies`."""
        self.first = first
        self.second = second
        one, other = tallies[first], tallies[second]
        scale = scaled.scale
        if first == second:
            self.title = f"Within {first}"
            self.items = len(one.paired.size)
            self.percent = chance.percent_agreement(one)
            self.beyond_chance = chance.krippendorff_alpha(one, scale)
        else:
            self.title = f"Between {first} and {second}"
            self.items = int(np.count_nonzero(one.size * other.size))
            self.percent = chance.cross_agreement(one, other)
            self.beyond_chance = chance.cross_reliability(scale.cut(one), scale.cut(other), scaled.distance)


@dataclass(eq=False)
class GroupComparison:
    """One grouping's figures. `p` is the `test`'s, corrected for the `screened` groupings tested together.

    Attributes:
        title: the heading, such as "By language".
        has_too_few: whether the assessors are so few that no result of the test could have been significant.
    """

    scaled: ScaledVotes
    answers: views.BinaryVotes
    grouping: Grouping
    test: PermutationTest | None = None
    p: float | None = None
    screened: int = 1

    def __post_init__(self) -> None:
        """Names the comparison, and holds its test against the level of significance."""
        column = self.grouping.column
        self.title = column.capitalize() if column in (CAMPS, OWN) else f"By {column}"
        self.has_too_few = self.test is not None and self.screened / self.test.arrangements > SIGNIFICANT
        self.is_significant = self.p is not None and self.p <= SIGNIFICANT

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """Returns a dict from each group's name to a `Tally`, the item × class counts of its votes.

        Continuous ratings are in bands.
        """
        return self._tallies_of(self.scaled.banded.data)

    def _tallies_of(self, data: Dataset) -> dict[str, Tally]:
        """Returns a dict from each group's name to a `Tally`, the item × class counts of its votes in this dataset."""
        votes = data.single_votes
        group = self.grouping.group[votes.assessor]
        return {name: Tally.of_votes(votes.where(group == at), data) for at, name in enumerate(self.grouping.names)}

    @cached_property
    def _exact(self) -> dict[str, Tally]:
        """Returns a dict from each group's name to a `Tally`, the item × class counts of its votes, with continuous
        ratings not cut into bands.
        """
        return self._tallies_of(self.scaled.data) if self.scaled.is_continuous else self.tallies

    @cached_property
    def within(self) -> dict[str, GroupAgreement]:
        """Returns a dict from each group's name to a `GroupAgreement`, with percent agreement and alpha among its
        members.
        """
        return {name: GroupAgreement(self.scaled, self._exact, name, name) for name in self.tallies}

    @cached_property
    def between(self) -> list[GroupAgreement]:
        """Returns a list with a `GroupAgreement` for each two groups, with percent agreement and xRR between them."""
        return [GroupAgreement(self.scaled, self._exact, one, other) for one, other in combinations(self.tallies, 2)]

    @cached_property
    def furthest_apart(self) -> GroupAgreement | None:
        """Returns the `GroupAgreement` of the two groups whose agreement with each other falls most surely short of the
        agreement within each, or None if no two can be compared.
        """
        gaps = {}
        for pair in self.between:
            figures = pair.beyond_chance, self.within[pair.first].beyond_chance, self.within[pair.second].beyond_chance
            values = np.array([(each.value, each.error) for each in figures], dtype=float)
            if np.isfinite(values).all():
                gaps[pair] = (values[1:, 0].mean() - values[0, 0]) / (np.linalg.norm(values[:, 1]) + 1e-9)
        return max(gaps, key=gaps.__getitem__, default=None)

    @cached_property
    def shares(self) -> dict[str, Shares]:
        """Returns a dict from each group's name to a `Shares`, which holds each class's share of the group's votes with
        its interval.
        """
        return {name: clustered_shares(tally) for name, tally in self.tallies.items()}

    @cached_property
    def dividing(self) -> Ints:
        """Returns an array of the positions of the items that divide the groups, by falling sum of squares between
        groups.
        """
        tallies = [self.scaled.scale.cut(each) for each in self._exact.values()]
        if len(tallies) < 2:
            return np.array([], np.intp)
        pooled = Tally(sum((tally.counts for tally in tallies[1:]), tallies[0].counts))
        total, *within = (
            ratio(self.scaled.distance.within(side), side.size, otherwise=0) for side in (pooled, *tallies)
        )
        between = (total - sum(within)).round(10)
        return np.argsort(-between, kind="stable")[: np.count_nonzero(between > 0)]

    @cached_property
    def difference(self) -> Literal["views", "strictness"] | None:
        """Returns "views" or "strictness", for how the two groups furthest apart differ, or None if that is in doubt.

        Groups see particular items differently, or only choose a class more or less readily. Both the test and the
        votes must bear that out.
        """
        grouping = self.grouping
        if grouping.column == CAMPS:  # The search has tested them.
            return "views" if self.furthest_apart else None
        # Where no p could be small, the widest of all divisions may still be clear for these particular people.
        is_widest = self.test is not None and self.has_too_few and self.test.rank == 1
        if not (self.is_significant or is_widest) or (pair := self.furthest_apart) is None:
            return None
        ends = [grouping.names.index(name) for name in (pair.first, pair.second)]
        side = np.select([grouping.group == end for end in ends], [0, 1], UNKNOWN)
        if (found := views.compare_views(self.answers, np.tile(side, (views.FOLDS, 1)))) is None:
            return None
        # A grouping that was given, and has passed its own test, needs less proof than camps that were searched for.
        if found.differ(views.HINT + 1 if is_widest else views.HINT):
            return "views"
        is_enough = self.is_significant or grouping.sizes[ends].min() > 2
        return "strictness" if is_enough and found.are_consistent and self.leaning(pair) is not None else None

    def leaning(self, pair: GroupAgreement) -> int | None:
        """Returns the position of the class whose shares differ most between two groups, or None if it is unclear."""
        one, other = chance.side_by_side(self.tallies[pair.first], self.tallies[pair.second])
        gaps = one.counts.multiply(1 / one.size[:, None]) - other.counts.multiply(1 / other.size[:, None])
        total, squares = np.abs(gaps.sum(axis=0)), gaps.power(2).sum(axis=0)
        position = int(np.lexsort((self.scaled.banded.tally.class_totals, -total.round(6)))[0])
        variance = squares[position] - total[position] ** 2 / len(one.size)
        return position if total[position] > 3 * np.sqrt(max(variance, 1)) else None

    @property
    def verdict(self) -> str:
        """Returns text that says whether and how the groups of assessors differ, with the permutation test's p, or why
        there is no test.
        """
        if self.grouping.is_from_votes:
            return "These groups were chosen for how they vote, so they get no p: such a test could hardly fail."
        if self.test is None or self.p is None:
            return "There is no test: it needs two groups that share items, and two members of one who do."
        corrected = f", corrected for {counted(self.screened, 'comparison')}" if self.screened > 1 else ""
        p = f"p = {self.p:.2g}{corrected}"
        if self.has_too_few:
            rank = self.test.rank
            place = "none divides them more than this" if rank == 1 else f"{rank:,} divide them at least this much"
            ways = f"Of the {self.test.arrangements:,} ways to group these assessors, {place}"
            return f"{ways} ({p}). There are too few assessors for any p to be below {SIGNIFICANT}."
        if self.difference:
            return (
                f"The groups {DIFFERENCES[self.difference]}: agreement is higher within them than between them ({p})."
            )
        if self.is_significant:
            higher = f"Agreement is a little higher within the groups ({p})"
            caveat = "which chance or unequal skill can bring about"
            return f"No difference in views or strictness shows. {higher}, {caveat}."
        return f"The groups differ no more than assessors grouped at random might ({p})."

    @property
    def members(self) -> dict[str, list[str]]:
        """Returns a dict from each group's name to a sorted list of its assessors' names."""
        names, group = np.asarray(self.scaled.data.assessors), self.grouping.group
        return {name: sorted(map(str, names[group == at]), key=natural_key) for at, name in enumerate(self.tallies)}

    def table(self) -> pd.DataFrame:
        """Returns a table of text with the agreement within each group and between each two."""
        found = [*self.within.values(), *self.between]
        rows = [(a.title, a.items, a.percent.spelled(percent=True), a.beyond_chance.spelled()) for a in found]
        return pd.DataFrame(rows, columns=["Compared", "Items", "Percent agreement", "Beyond chance"])

    def shares_table(self) -> pd.DataFrame:
        """Returns a table of text with each group's share of votes for each of the 12 most voted classes."""
        order, totals = self.scaled.banded.class_order, self.scaled.banded.tally.class_totals
        classes = largest(order[totals[order] > 0], totals, MOST_CLASSES_SHOWN)
        columns = {self._heading(name): [*map(shares.spelled, classes)] for name, shares in self.shares.items()}
        return pd.DataFrame({"Class": self.scaled.banded.data.classes[classes].astype("str"), **columns})

    def items_table(self, most: int = MOST_ITEMS_LISTED) -> pd.DataFrame:
        """Returns a table of the items that divide the groups most, with each group's votes on them."""
        data = self.scaled.data
        items = self.dividing[:most]
        names = told_apart(self.scaled.banded.data.classes, 24)
        votes = {self._heading(name): spelled_votes(each.rows(items), names, 4) for name, each in self.tallies.items()}
        return pd.DataFrame({"Item": data.items[items].astype("str"), **item_texts(data, items), **votes})

    def _heading(self, name: str) -> str:
        """Returns a column heading for the group of this name, such as "north (4 assessors)"."""
        return f"{name} ({counted(self.grouping.sizes[self.grouping.names.index(name)], 'assessor')})"

    def to_json(self) -> dict[str, Any]:
        """Returns the dict of the groups' figures, the test and the dividing items that the command prints."""
        data = self.scaled.banded.data
        groups = {}
        classes = {str(data.classes[at]): at for at in self.scaled.banded.class_order.tolist()}
        for (name, own), size in zip(self.within.items(), self.grouping.sizes.tolist(), strict=True):
            figures = {"krippendorff_alpha": own.beyond_chance.to_json(), "percent_agreement": own.percent.to_json()}
            groups[name] = {"assessors": size, **figures, "shares": self.shares[name].to_json(classes)}
        return {
            "column": self.grouping.column,
            "groups": groups,
            "between": [{"groups": [a.first, a.second], **a.beyond_chance.to_json()} for a in self.between],
            "p": self.p,
            "too_few_assessors": self.has_too_few,
            "verdict": self.verdict,
            "dividing_items": [str(name) for name in data.items[self.dividing[:MOST_ITEMS_LISTED]]],
        }


class AssessorGroups:
    """The groups and camps among a question's assessors. Without named assessors or single-class votes there are none.

    `columns` are the facts to compare by, or else all are. Groups of fewer than `least_members` are left out. What
    depends on neither is kept with the votes, for all who ask about them.
    """

    def __init__(self, scaled: ScaledVotes, columns: Sequence[str] = (), least_members: int = 1) -> None:
        """Keeps the choice of facts to compare by, and builds the panel of votes."""
        self.scaled = scaled
        self.columns = columns
        self.least_members = least_members
        has_votes = scaled.data.assessors is not None and len(scaled.banded.data.single_votes) > 0
        self.panel = kept_with(scaled, "panel", lambda: VotePanel.of(scaled.banded.data)) if has_votes else None

    @property
    def answers(self) -> views.BinaryVotes:
        """Returns a `BinaryVotes`, which recodes each vote as yes or no to a few questions such as "this class?" or
        "above this step?". It needs single-class votes from named assessors.
        """
        panel = self.panel
        assert panel is not None
        return kept_with(self.scaled, "binary votes", lambda: views.BinaryVotes.of(panel, self.scaled.banded.steps))

    @cached_property
    def comparisons(self) -> dict[str, GroupComparison]:
        """Returns a dict with a `GroupComparison` for the user's own groups and for each fact that divides the
        assessors, by name, the most significant first.
        """
        offered = groupings(self.scaled.data, self.least_members)
        kept = {column: offered[column] for column in self.columns or offered if self.panel}
        tests = {column: test for column, each in kept.items() if not each.is_from_votes and (test := self._test(each))}
        p = dict(zip(tests, holm([test.p for test in tests.values()]), strict=True))
        return {
            name: GroupComparison(self.scaled, self.answers, kept[name], tests.get(name), p.get(name), len(tests))
            for name in sorted(kept, key=lambda name: tests[name].p if name in tests else 2)
        }

    def _test(self, grouping: Grouping) -> PermutationTest | None:
        """Returns a `PermutationTest`, with the p for agreement being higher within these groups than between them. It
        is None unless assessors share items both within a group and between two. It is run only once.
        """
        scaled = self.scaled
        votes = scaled.on_scale(scaled.data.single_votes)
        pairs = kept_with(scaled, "pairs", lambda: AssessorPairs(votes, scaled.scale, len(grouping.group)))
        return kept_with(scaled, f"test of {grouping.column}, {grouping.hidden}", lambda: pairs.test(grouping.group))

    @property
    def camp_search(self) -> tuple[Ints | None, views.ViewTest | None]:
        """Returns a pair from the search for two camps of people who vote differently, judges left out. First is an
        array of each assessor's camp, or None if no camps hold. Second is the `ViewTest` of the best division, or None
        if votes are few.
        """
        if self.panel is None or (names := self.scaled.data.assessors) is None:
            return None, None
        people = np.flatnonzero(~names.isin(list(self.scaled.data.judges)))
        return kept_with(self.scaled, "camps", lambda: views.find_camps(self.answers.by(people)))

    @cached_property
    def camps(self) -> GroupComparison | None:
        """Returns a `GroupComparison` of the two camps into which the assessors fall by how they vote, or None if no
        camps were found.
        """
        camp = self.camp_search[0]
        return None if camp is None else GroupComparison(self.scaled, self.answers, Grouping(CAMPS, CAMP_NAMES, camp))

    @cached_property
    def dividing(self) -> GroupComparison | None:
        """Returns the `GroupComparison` whose groups of assessors differ most clearly, or None if none do.

        Different views come before strictness, and given groups before camps found in the votes.
        """
        given = [each for each in self.comparisons.values() if each.difference]
        if by_views := [each for each in given if each.difference == "views"]:
            return by_views[0]
        return self.camps if self.camps and self.camps.difference else next(iter(given), None)

    @property
    def reported(self) -> list[GroupComparison]:
        """Returns a list of the `GroupComparison`s to print: those of the given groups, then that of any camps found in
        the votes, unless given groups already differ in views.
        """
        given = list(self.comparisons.values())
        return [*given, self.dividing] if self.dividing and self.dividing not in given else given


def grouping_or_camps(data: Dataset, column: str) -> Grouping:
    """Returns a `Grouping`, which puts each assessor in a group by the named fact about them or, for "camps", in one of
    two camps by how they vote. It raises InputError if that divides nobody.
    """
    if column != "camps" or column in groupings(data) or data.assessors is None:
        return grouping_by(data, column)
    if (camps := AssessorGroups(ScaledVotes(data)).camps) is None:
        raise InputError("The assessors fall into no camps beyond chance. Name a fact about them instead.")
    return camps.grouping
