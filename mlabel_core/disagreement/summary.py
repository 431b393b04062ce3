"""One summary of a dataset's disagreement, which the page, the command and the report all render."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mlabel_core.dataset import Dataset, Note
from mlabel_core.disagreement import citation, findings
from mlabel_core.disagreement.assessors.exclusion import Exclusion, excluded_from, exclusion_effect
from mlabel_core.disagreement.assessors.records import AssessorAgreement
from mlabel_core.disagreement.classes import ClassAgreement
from mlabel_core.disagreement.coefficients.overall import Agreement, Gauge
from mlabel_core.disagreement.findings import Finding
from mlabel_core.disagreement.groups.comparison import GroupAgreement, group_agreement
from mlabel_core.disagreement.items import ItemAgreement
from mlabel_core.memo import cached_property


@dataclass(frozen=True, eq=False)
class Summary:
    """Each part is computed when first asked for, and once."""

    gauge: Gauge
    assessors: AssessorAgreement | None

    @classmethod
    def of(cls, data: Dataset) -> "Summary":
        return cls(Gauge(data), AssessorAgreement.of(data))

    def at_level(self, level: str, order: Sequence[object] | None = None) -> "Summary":
        """Shares with this summary all that the level does not affect."""
        if level == self.gauge.scale.level and order == self.gauge.order:
            return self
        if everyone := self.data.before_exclusion:
            Gauge(everyone, level, order)  # Refuses now a scale that the excluded votes do not fit.
        return replace(self, gauge=Gauge(self.data, level, order))

    @property
    def data(self) -> Dataset:
        return self.gauge.data

    @cached_property
    def agreement(self) -> Agreement:
        return self.gauge.measure()

    @property
    def notes(self) -> tuple[Note, ...]:
        return *self.data.notes, *self.agreement.notes

    @cached_property
    def classes(self) -> ClassAgreement:
        return ClassAgreement(self.data, self.gauge.tally, self.gauge.class_order)

    @cached_property
    def items(self) -> ItemAgreement:
        return ItemAgreement(self.gauge)

    @cached_property
    def groups(self) -> list[GroupAgreement]:
        return group_agreement(self.data)

    @cached_property
    def exclusion(self) -> Exclusion | None:
        return exclusion_effect(self.gauge)

    @cached_property
    def findings(self) -> list[Finding]:
        found = (
            findings.overall_finding(self.agreement, self.data.classes),
            findings.class_finding(self.classes),
            findings.assessor_finding(self.assessors),
            findings.item_finding(self.items, self.agreement.paired_items),
        )
        return [finding for finding in found if finding]

    @cached_property
    def paradox(self) -> str:
        return findings.paradox(self.agreement, self.classes)

    @property
    def people(self) -> int | None:
        """The number of assessors, if it is known."""
        return len(self.assessors.names) if self.assessors and not self.assessors.may_not_be_people else None

    @property
    def excluded(self) -> list[str]:
        return excluded_from(self.data)

    @cached_property
    def methods_sentence(self) -> str:
        """Empty while there is a doubt."""
        if self.data.doubts:
            return ""
        return citation.methods_sentence(self.data, self.agreement, len(self.excluded), self.people)

    @cached_property
    def fingerprint(self) -> str:
        return citation.fingerprint(self.data)
