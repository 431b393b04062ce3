"""Every way in which a question's assessors might be divided, and what lies behind their disagreement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import fdtrc

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.intraclass import RatingDesign
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison, GroupDifference
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS, OWN, Grouping, grouping_by, groupings
from mlabel_core.analysis.disagreement.groups.permutation import AssessorPairs, PermutationTest, holm
from mlabel_core.analysis.disagreement.groups.views import BinaryVotes, Camps, find_camps
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Perspectives:
    """The groups and camps among a question's assessors.

    `columns` are the facts to compare by, or else all are. Groups of fewer than `least_members` are left out.
    """

    scaled: ScaledVotes
    panel: VotePanel
    columns: Sequence[str] = ()
    least_members: int = 1

    @classmethod
    def of(cls, scaled: ScaledVotes, columns: Sequence[str] = (), least_members: int = 1) -> "Perspectives | None":
        """Returns the groups and camps in these votes, or None without named assessors or single-class votes."""
        panel = VotePanel.of(scaled.banded.data)
        return None if panel is None else cls(scaled, panel, columns, least_members)

    @cached_property
    def answers(self) -> BinaryVotes:
        """Returns the votes as answers to a few yes-or-no questions."""
        scaled = self.scaled.banded
        steps = scaled.likely_scale if scaled.level == "nominal" else scaled.scale.classes
        return kept_with(self.scaled, "binary votes", lambda: BinaryVotes.of(self.panel, steps))

    @cached_property
    def comparisons(self) -> dict[str, GroupComparison]:
        """Returns a comparison for each grouping by its name, the most significant first."""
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
        votes, scale = self.scaled.on_scale(self.scaled.data.single_votes), self.scaled.scale
        pairs = kept_with(self.scaled, "pairs", lambda: AssessorPairs(votes, scale, len(grouping.group)))
        slot = f"test of {grouping.column}, less {grouping.hidden}"
        return kept_with(self.scaled, slot, lambda: pairs.test(grouping.group))

    @cached_property
    def camps(self) -> Camps:
        """Returns the result of the search for two camps among the people, without the judges."""
        data = self.scaled.data
        assert data.assessors is not None
        people = np.flatnonzero(~data.assessors.isin(list(data.judges)))
        return kept_with(self.scaled, "camps", lambda: find_camps(self.answers.by(people)))

    @cached_property
    def camp_comparison(self) -> GroupComparison | None:
        """Returns the comparison of the two camps, or None if no camps were found."""
        return GroupComparison(self.scaled, self.answers, self.camps.grouping) if self.camps.grouping else None

    @cached_property
    def difference(self) -> GroupDifference | None:
        """Returns the clearest difference between groups, or None. Different views come first, given groups before
        camps.
        """
        given = [each.difference for each in self.comparisons.values() if each.difference]
        if views := [difference for difference in given if difference.kind == "views"]:
            return views[0]
        if (camps := self.camp_comparison) and (pair := camps.furthest_apart):
            return GroupDifference("views", camps, pair, camps.leaning(pair))
        return next(iter(given), None)

    @property
    def sides(self) -> Ints | None:
        """Returns each assessor's group in the grouping that shows a difference, or None if no grouping does."""
        return None if self.difference is None else self.difference.comparison.grouping.group


def perspective_notes(data: Dataset) -> tuple[Note, ...]:
    """Returns a fit's warning that groups see the items differently, or no note. It names no group."""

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


# The shares of all disagreement that a cause must account for.
_LEAST_CARELESSNESS, _LEAST_STRICTNESS = 0.05, 0.12


@dataclass(frozen=True)
class Cause:
    """What lies behind the disagreement. The `kind` is "unknown" where the votes are too few to tell."""

    kind: Literal["noise", "careless", "strictness", "views", "classes", "unknown"]
    headline: str
    detail: str


def find_cause(perspectives: Perspectives, assessors: AssessorAgreement, classes: ClassAgreement) -> Cause | None:
    """Returns what best explains the disagreement, or None if the assessors may not be people."""
    if assessors.may_not_be_people:
        return None
    if perspectives.difference:
        return _between_groups(perspectives.difference)
    careless = [who for who, flag in assessors.flags.items() if flag.partner is None]
    by_carelessness = 1 - _disagreement(assessors.panel.without(careless)) / max(_disagreement(assessors.panel), 1e-9)
    answers = perspectives.answers
    by_strictness = _strictness(answers.by(np.setdiff1d(np.arange(answers.n_assessors), careless)))
    is_graded = answers.is_ordered or answers.yes.shape[1] == 1
    habit = "strictness" if is_graded else "the classes that they favour"
    leaning = f"Differences in {habit} account for {by_strictness:.0%} of the"
    camps = "No camps show beyond chance."
    if perspectives.camps.views is None:
        camps = "There are too few assessors, or shared items, to look for camps."
    if by_carelessness >= max(_LEAST_CARELESSNESS, by_strictness / 2):
        few = "One careless assessor adds" if len(careless) == 1 else f"{len(careless):,} careless assessors add"
        detail = f"Without those flagged as careless, two votes differ {by_carelessness:.0%} less often."
        rest = f" {leaning} rest." if by_strictness >= _LEAST_STRICTNESS else ""
        return Cause("careless", f"{few} to the disagreement", f"{detail}{rest} {camps}")
    if by_strictness >= _LEAST_STRICTNESS:
        detail = f"{leaning} disagreement. {camps}"
        return Cause("strictness", f"The assessors differ in {habit}", detail)
    little = f"Careless assessors and differences in {habit} explain little of it."
    if classes.has_dominant_pair and not classes.scaled.is_banded:
        return Cause("classes", "Much of the disagreement is between two classes", f"{little} {camps}")
    if (views := perspectives.camps.views) is None:
        detail = "Telling noise from different views needs groups, or six assessors who share many items."
    elif views.hints_at_a_difference:
        detail = f"{little} There is a hint of two camps, too slight to be sure of."
    elif assessors.strongest_leaning(perspectives.scaled.banded.ratings):
        detail = f"Some assessors lean one way, which explains little of it. {camps}"
    else:
        return Cause("noise", "The disagreement looks like scattered noise", f"{little} {camps}")
    return Cause("unknown", "The disagreement has no clear cause", detail)


def _who(difference: GroupDifference) -> str:
    """Returns the subject of a sentence about two differing groups, such as 'The groups "a" and "b"'."""
    grouping = difference.comparison.grouping
    if grouping.column == CAMPS:
        return f"Two camps, of {grouping.sizes[0]:,} and {counted(grouping.sizes[1], 'assessor')},"
    return f"The groups {listed([difference.pair.first, difference.pair.second])}"


def _between_groups(difference: GroupDifference) -> Cause:
    """Returns the cause of disagreement that a difference between two groups makes, in words."""
    comparison, pair = difference.comparison, difference.pair
    names = pair.first, pair.second
    one, other = (comparison.within[name].beyond_chance.value for name in names)
    parts = [
        f"Agreement within each is {one:z.2f} and {other:z.2f} (alpha), and between them "
        f"{pair.beyond_chance.value:z.2f} (xRR)."
    ]
    if difference.position is not None:
        shares = (f"{comparison.shares[name].value[difference.position]:.0%}" for name in names)
        name = listed([comparison.scaled.banded.data.classes[difference.position]])
        parts.append(f"They choose {name} in {' and '.join(shares)} of their votes.")
    caveat = ["They are too few to show that this holds for other people like them."] if comparison.has_too_few else []
    if difference.kind == "views":
        parts.append("Strictness and noise do not explain the gap, so one true class per item may be the wrong model.")
        return Cause("views", f"{_who(difference)} see particular items differently", " ".join(parts + caveat))
    parts.append("Beyond that, no clear difference shows in how they see particular items.")
    return Cause("strictness", f"{_who(difference)} differ in strictness", " ".join(parts + caveat))


def _disagreement(panel: VotePanel) -> float:
    """Returns how often another vote on the same item differs from a vote, averaged over the votes."""
    met = panel.others > 0
    return float(1 - (panel.allies[met] / panel.others[met]).mean()) if met.any() else 0


def _strictness(answers: BinaryVotes) -> float:
    """Returns the share of the variance within items that is due to assessors' strictness, or 0 if it is in doubt."""
    columns = [answers.yes.sum(axis=1)] if answers.is_ordered else answers.yes.T
    size, volume = np.bincount(answers.item)[answers.item], np.bincount(answers.assessor).clip(1)
    gaps = [column - answers.by_item(column)[answers.item] / size for column in columns]
    # The assessors' mean gaps from their items' means nearly always show that the exact analysis would find little.
    rough = sum(np.bincount(answers.assessor, gap) ** 2 @ (1 / volume) for gap in gaps)
    is_smooth = rough <= 0.04 * np.square(gaps).sum()
    if is_smooth or not (design := RatingDesign(answers.item, answers.assessor)).is_crossed:
        return 0
    terms = [design.terms(column)[1:] for column in columns]
    between, noise = np.sum([[term.mean_square for term in pair] for pair in terms], axis=0)
    assessors, left = terms[0]
    if between < 1e-12 or fdtrc(assessors.freedom, left.freedom, between / max(noise, 1e-12)) > 0.001:
        return 0
    own = (between - noise) / assessors.multiplier
    return float(own / (own + noise))
