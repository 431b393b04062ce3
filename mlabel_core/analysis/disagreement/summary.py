"""One summary of a dataset's disagreement, which the page, the command and the report all render."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mlabel_core.analysis.disagreement import citation, findings
from mlabel_core.analysis.disagreement.assessors.exclusion import Exclusion, excluded_from, exclusion_effect
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.groups.cause import Cause, find_cause
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS, LEAST_REPORTED, grouping_by, groupings
from mlabel_core.analysis.disagreement.groups.perspectives import Perspectives
from mlabel_core.analysis.disagreement.items import ItemAgreement
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False)
class Summary:
    """Each part is computed when first asked for, and once.

    Attributes:
        records: the assessors' records, which no level affects; None where the data does not say who voted.
        compare: the facts about assessors to compare by; by default, all.
        least_members: smaller groups of assessors are left out.
    """

    scaled: ScaledVotes
    records: AssessorAgreement | None
    compare: tuple[str, ...] = ()
    least_members: int = 1

    @classmethod
    def of(cls, data: Dataset) -> "Summary":
        return cls(ScaledVotes(data), AssessorAgreement.of(data))

    def at_level(self, level: str, order: Sequence[object] | None = None) -> "Summary":
        """Shares with this summary all that the level does not affect."""
        if level == self.scaled.scale.level and order == self.scaled.order:
            return self
        if everyone := self.data.before_exclusion:
            ScaledVotes(everyone, level, order)  # Refuses now a scale that the excluded votes do not fit.
        return replace(self, scaled=ScaledVotes(self.data, level, order))

    def comparing(self, columns: Sequence[str]) -> "Summary":
        """Refuses a column that divides nobody."""
        names = dict.fromkeys(grouping_by(self.data, column).column for column in columns)
        return replace(self, compare=tuple(names)) if names else self

    def for_sharing(self) -> "Summary":
        """Without the groups that are small enough to give away a fact about a person."""
        has_small = any(each.sizes.min() < LEAST_REPORTED for each in groupings(self.data).values())
        return replace(self, least_members=LEAST_REPORTED) if has_small else self

    @property
    def data(self) -> Dataset:
        return self.scaled.data

    @property
    def among_people(self) -> "Summary":
        """What the coefficients and the methods sentence rest on: without the judges, if two people are left."""
        return self._without_judges or self

    @cached_property
    def _without_judges(self) -> "Summary | None":
        data = self.data
        if data.assessors is None or not 0 < data.assessors.isin(list(data.judges)).sum() <= len(data.assessors) - 2:
            return None
        everyone = data.before_exclusion and replace(data.before_exclusion.without(data.judges), before_exclusion=None)
        people = replace(data.without(data.judges), before_exclusion=everyone)
        return Summary.of(people).at_level(self.scaled.scale.level, self.scaled.order)

    @cached_property
    def agreement(self) -> Agreement:
        return self.scaled.measure()

    @property
    def notes(self) -> tuple[Note, ...]:
        return *self.data.notes, *self.among_people.agreement.notes

    @cached_property
    def classes(self) -> ClassAgreement:
        return ClassAgreement(self.data, self.scaled.tally, self.scaled.class_order)

    @cached_property
    def items(self) -> ItemAgreement:
        return ItemAgreement(self.scaled)

    @cached_property
    def assessors(self) -> AssessorAgreement | None:
        """The flags allow for every group, whichever are compared or shown."""
        if self.records is None or (found := self.perspectives) is None:
            return None
        every = replace(found, columns=(), least_members=1) if self.compare or self.least_members > 1 else found
        return replace(self.records, sides=lambda: every.sides)

    @cached_property
    def perspectives(self) -> Perspectives | None:
        if self.records is None:
            return None
        return Perspectives(self.scaled, self.records.panel, self.compare, self.least_members)

    @property
    def comparisons(self) -> dict[str, GroupComparison]:
        """The most significant first."""
        return self.perspectives.comparisons if self.perspectives else {}

    @property
    def comparison(self) -> GroupComparison | None:
        return next(iter(self.comparisons.values()), None)

    @property
    def dividing(self) -> GroupComparison | None:
        """The groups or camps that differ, if any do."""
        difference = self.perspectives and self.perspectives.difference
        return difference.comparison if difference else None

    @property
    def camps(self) -> GroupComparison | None:
        """Those found in the votes, unless a grouping that was given already shows different views."""
        return self.dividing if self.dividing and self.dividing.grouping.column == CAMPS else None

    @cached_property
    def cause(self) -> Cause | None:
        return find_cause(self.perspectives, self.assessors) if self.perspectives and self.assessors else None

    @property
    def is_divided(self) -> bool:
        """Whether the cause is a difference between groups or camps."""
        return bool(self.cause and self.dividing)

    @cached_property
    def exclusion(self) -> Exclusion | None:
        return exclusion_effect(self.scaled)

    @cached_property
    def findings(self) -> list[Finding]:
        """A difference between groups comes first, since it changes how the rest should be read."""
        cause = self.cause.finding if self.cause and self.cause.kind != "unknown" else None
        people = self.among_people
        found = (
            cause if self.is_divided else None,
            findings.overall_finding(people.agreement, self.scaled.likely_scale is not None, people is not self),
            findings.class_finding(self.classes),
            findings.assessor_finding(self.assessors, self.is_divided),
            findings.item_finding(self.items, self.agreement.paired_items),
            None if self.is_divided else cause,
        )
        return [finding for finding in found if finding]

    @cached_property
    def paradox(self) -> str:
        return findings.paradox(self.among_people.agreement, self.among_people.classes)

    @property
    def people(self) -> int | None:
        """The number of assessors, if it is known."""
        return len(self.records.names) if self.records and not self.records.may_not_be_people else None

    @property
    def excluded(self) -> list[str]:
        return excluded_from(self.data)

    @cached_property
    def methods_sentence(self) -> str:
        """Empty while there is a doubt."""
        if self.data.doubts:
            return ""
        each = self.among_people
        return citation.methods_sentence(each.data, each.agreement, len(each.excluded), each.people)

    @property
    def methods_or_why_not(self) -> str:
        return citation.AWAITS_DOUBTS if self.data.doubts else self.methods_sentence

    @cached_property
    def fingerprint(self) -> str:
        return citation.fingerprint(self.data)
