"""One summary of a dataset's disagreement, which the page, the command and the report all render."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement import citation
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement, count_people
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.coefficients.splits import split_by
from mlabel_core.analysis.disagreement.findings import Finding, explain_paradox, find_cause, ranked_findings
from mlabel_core.analysis.disagreement.groups.comparison import LEAST_REPORTED, AssessorGroups, grouping_by, groupings
from mlabel_core.analysis.disagreement.items import ItemAgreement
from mlabel_core.analysis.judging.marking import marked_judges
from mlabel_core.analysis.judging.votes import PanelAgreement
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.drift import Drift, find_drift
from mlabel_core.analysis.rounds.sample_size import SampleSize
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.rounds import CUT_OFF
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted

if TYPE_CHECKING:
    from mlabel_core.analysis.marks import MarkAgreement


@dataclass(frozen=True, eq=False)
class Summary:
    """One question's disagreement. Each part is computed when first asked for, and once.

    Every figure is about the people alone, if two people voted. Only `judges` and the fingerprint count the judges.

    Attributes:
        everyone: the votes of all who are not excluded, judges too.
        compare: the facts about assessors to compare by; by default, all.
        least_members: smaller groups of assessors are left out.
        level_refusal: why the level that the user chose could not be had, if it could not.
    """

    everyone: ScaledVotes
    compare: tuple[str, ...] = ()
    least_members: int = 1
    level_refusal: str = ""

    # Each of these functions takes the summary, and says what it returns.
    cause = cached_property(find_cause)
    paradox = cached_property(explain_paradox)
    methods_sentence = cached_property(citation.methods_sentence)
    fingerprint = cached_property(citation.fingerprint)

    @classmethod
    def of(cls, data: Dataset, level: str = "nominal", order: Sequence[object] | None = None) -> "Summary":
        """Returns the summary at this level. It refuses a level that the votes, excluded or not, do not fit."""
        if data.before_exclusion and level != "nominal":
            ScaledVotes(data.before_exclusion, level, order)
        return cls(ScaledVotes(data, level, order))

    def comparing(self, columns: Sequence[str]) -> "Summary":
        """Returns the summary with only these facts compared. It refuses a fact that divides nobody."""
        names = dict.fromkeys(grouping_by(self.scaled.data, column).column for column in columns)
        return replace(self, compare=tuple(names)) if names else self

    def for_sharing(self) -> "Summary":
        """Returns the summary without the groups that are small enough to give away a fact about a person."""
        has_small = any(each.sizes.min() < LEAST_REPORTED for each in groupings(self.scaled.data).values())
        return replace(self, least_members=LEAST_REPORTED) if has_small else self

    @property
    def data(self) -> Dataset:
        """Returns the dataset, with the judges' votes."""
        return self.everyone.data

    @cached_property
    def scaled(self) -> ScaledVotes:
        """Returns the ScaledVotes that the coefficients rest on: the people's alone, if two people voted."""
        data = self.data
        if data.assessors is None or not 0 < data.assessors.isin(list(data.judges)).sum() <= len(data.assessors) - 2:
            return self.everyone
        before = data.before_exclusion and replace(data.before_exclusion.without(data.judges), before_exclusion=None)
        return self.everyone.with_data(replace(data.without(data.judges), before_exclusion=before))

    @property
    def leaves_out_judges(self) -> bool:
        """Returns whether some judge's votes are left out of the coefficients."""
        return self.scaled is not self.everyone

    @property
    def n_people(self) -> int | None:
        """Returns the number of assessors whom the coefficients rest on, or None if they are unnamed."""
        return count_people(self.scaled.data)

    @cached_property
    def agreement(self) -> Agreement:
        """Returns the Agreement of the people: alpha and the other coefficients, with their intervals."""
        return self.scaled.measure()

    @cached_property
    def judges(self) -> PanelAgreement | None:
        """Returns the agreement of the people alone and with each judge, or None without judges."""
        return PanelAgreement(self.everyone) if marked_judges(self.data) else None

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of the notes on the reading, on the level and on the coefficients."""
        refused = [Note("level-refused", f"Alpha stays nominal. {self.level_refusal}")] if self.level_refusal else []
        return *self.data.notes, *refused, *self.agreement.notes

    @cached_property
    def classes(self) -> ClassAgreement:
        """Returns the ClassAgreement, which says which classes the people confuse with which."""
        return ClassAgreement(self.scaled.banded)

    @cached_property
    def items(self) -> ItemAgreement:
        """Returns the ItemAgreement, which says how contested each item is among the people."""
        return ItemAgreement(self.scaled)

    @cached_property
    def assessors(self) -> AssessorAgreement | None:
        """Returns the AssessorAgreement with every assessor's record, or None if no assessor is named.

        Its flags allow for every group, even one that is not compared or is hidden.
        """
        if self.groups.panel is None:
            return None
        every = AssessorGroups(self.scaled) if self.compare or self.least_members > 1 else self.groups
        return AssessorAgreement(self.scaled.banded.data, self.groups.panel, every.sides)

    @cached_property
    def groups(self) -> AssessorGroups:
        """Returns the AssessorGroups, which holds the comparisons of the groups and camps among the assessors."""
        return AssessorGroups(self.scaled, self.compare, self.least_members)

    @property
    def is_divided(self) -> bool:
        """Returns whether the cause of the disagreement is a difference between groups or camps."""
        return bool(self.cause and self.groups.dividing)

    @cached_property
    def exclusion(self) -> "Exclusion | None":
        """Returns the people's figures before and after the exclusion, or None if nobody is excluded."""
        return Exclusion(self, names) if (names := citation.excluded_from(self.data)) else None

    @cached_property
    def rounds(self) -> Rounds | None:
        """Returns the people's agreement round by round, or None unless two rounds have votes."""
        return Rounds(self.scaled) if len(self.scaled.rounds) > 1 else None

    @cached_property
    def drift(self) -> list[Drift]:
        """Returns a list with the drift of each person whose votes change over time."""
        return find_drift(self.scaled.banded.data)

    @cached_property
    def sample_size(self) -> SampleSize | None:
        """Returns the SampleSize, which plans how many more items to code, or None if alpha has no interval."""
        alpha = self.agreement.krippendorff_alpha
        return None if alpha.low is None else SampleSize(self.scaled, alpha)

    @cached_property
    def findings(self) -> list[Finding]:
        """Returns a list of the findings, with the one that the user should act on first at the front."""
        if self.data.comparisons is None:
            return ranked_findings(self)
        from mlabel_core.analysis.ranking import findings, leaderboard

        return [Finding("ranking", *each) for each in findings.findings(leaderboard.rank(self.data))]

    @property
    def sentences_on_time(self) -> list[str]:
        """Returns a list of the sentences that a paper's methods need on rounds, and on votes left out for drift."""
        cut = [note.message for note in self.data.notes if note.code == CUT_OFF]
        return [*cut, self.rounds.methods_sentence] if self.rounds else cut


class Exclusion:
    """Who is excluded, by their `names`, a `table` of figures before and after, and the `consequence` in words."""

    def __init__(self, summary: Summary, names: list[str]) -> None:
        """Measures the votes with and without the assessors of these names."""
        kept = summary.scaled
        self.names = names
        whole = ScaledVotes(kept.data.before_exclusion or kept.data, kept.level, kept.order)
        before, after = _figures(whole, whole.measure()), _figures(kept, summary.agreement)
        rows = zip(after, before.values(), after.values(), strict=True)
        self.table = pd.DataFrame(rows, columns=["Figure", "With everyone", "Without them"])
        moved = np.sum((abs(whole.tally.leaders - kept.tally.leaders).sum(axis=1) > 0) & (kept.tally.size > 0))
        self.consequence = f"The most voted class changes, or a tie is made or broken, on {counted(moved, 'item')}."
        if emptied := np.sum((whole.data.votes_per_item > 0) & (kept.data.votes_per_item == 0)):
            self.consequence += f" No vote is left on {counted(emptied, 'item')}."


def _figures(scaled: ScaledVotes, found: Agreement) -> dict[str, str]:
    """Returns alpha, percent agreement, majority vote's accuracy on any gold and the votes, as text by their titles."""
    figures = {reading.title: reading.value for reading in found.readings[:2]}
    if scaled.data.has_gold:
        gold = scaled.data.gold
        leaders = scaled.tally.leaders
        accuracy = "undefined"
        if len(scored := np.flatnonzero((gold != UNKNOWN) & (scaled.tally.size > 0))):
            accuracy = f"{np.mean(leaders[scored, gold[scored]] / leaders.sum(axis=1)[scored]):.1%}"  # Ties share.
        figures["Majority vote on gold"] = accuracy
    return figures | {"Votes": f"{scaled.data.votes.weight.sum():,.0f}"}


def agreement(
    data: Dataset,
    level: str = "nominal",
    order: Sequence[object] | None = None,
    *,
    compare: str | None = None,
    by: str | None = None,
) -> "Agreement | MarkAgreement":
    """Returns Krippendorff's alpha, percent agreement, the kappas, AC1 and on a scale the ICCs, with 95% intervals.

    Assessors who are marked as judges are left out, if two people remain.

    Args:
        data: what `read` returns.
        level: the level of measurement: "nominal", "ordinal", "interval" or "ratio".
        order: the classes from lowest to highest. Labels that are numbers need none. At the interval level, other
            labels are one step apart. Votes for a class that is left out do not count towards alpha.
        compare: a fact about the assessors, whose groups are then set side by side in the result's `comparison`.
        by: a column about the items, or "round", within each of whose values the result's `split` measures again.
    """
    if not isinstance(data, Dataset):
        is_several = isinstance(data, Mapping)
        remedy = "For several questions, call reliability()" if is_several else "Pass it through read() first"
        raise InputError(f"agreement needs a Dataset, not a {type(data).__name__}. {remedy}.")
    if data.marks is not None:
        from mlabel_core.analysis.marks import MarkAgreement

        if by or compare:
            refuse_marks(data, "Splitting the agreement")
        return MarkAgreement(data)
    summary = Summary.of(data, level, order).comparing([] if compare is None else [compare])
    comparison = next(iter(summary.groups.comparisons.values()), None) if compare else None
    split = None if by is None else split_by(summary.scaled, by)
    return replace(summary.agreement, comparison=comparison, split=split, summary=summary)
