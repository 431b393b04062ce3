"""One summary of a dataset's disagreement, which the page, the command and the report all render."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mlabel_core.analysis.disagreement import citation, findings
from mlabel_core.analysis.disagreement.assessors.exclusion import Exclusion, excluded_from, exclusion_effect
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS, LEAST_REPORTED, grouping_by, groupings
from mlabel_core.analysis.disagreement.groups.perspectives import Cause, Perspectives, find_cause
from mlabel_core.analysis.disagreement.items import ItemAgreement
from mlabel_core.analysis.judging.panel import PanelAgreement, agreement_with_judges
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.drift import Drift, find_drift
from mlabel_core.analysis.rounds.sample_size import SampleSize
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.rounds import CUT_OFF
from mlabel_core.support.memo import cached_property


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
        """Returns the votes that the coefficients rest on: those of the people alone, if two people voted."""
        data = self.data
        if data.assessors is None or not 0 < data.assessors.isin(list(data.judges)).sum() <= len(data.assessors) - 2:
            return self.everyone
        before = data.before_exclusion and replace(data.before_exclusion.without(data.judges), before_exclusion=None)
        return self.everyone.with_data(replace(data.without(data.judges), before_exclusion=before))

    @property
    def leaves_out_judges(self) -> bool:
        """Returns whether some judge's votes are left out of the coefficients."""
        return self.scaled is not self.everyone

    @cached_property
    def agreement(self) -> Agreement:
        """Returns the coefficients of agreement."""
        return self.scaled.measure()

    @cached_property
    def judges(self) -> PanelAgreement | None:
        """Returns the agreement of the people alone and with each judge, or None without judges."""
        return agreement_with_judges(self.everyone)

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns the notes on the reading, on the level and on the coefficients."""
        refused = [Note("level-refused", f"Alpha stays nominal. {self.level_refusal}")] if self.level_refusal else []
        return *self.data.notes, *refused, *self.agreement.notes

    @cached_property
    def classes(self) -> ClassAgreement:
        """Returns the people's confusions between classes."""
        return ClassAgreement(self.scaled.banded)

    @cached_property
    def items(self) -> ItemAgreement:
        """Returns how contested each item is among the people."""
        return ItemAgreement(self.scaled)

    @cached_property
    def assessors(self) -> AssessorAgreement | None:
        """Returns each assessor's record, or None if the data does not say who voted. Flags allow for every group."""
        if (found := self.perspectives) is None:
            return None
        every = replace(found, columns=(), least_members=1) if self.compare or self.least_members > 1 else found
        return AssessorAgreement(self.scaled.banded.data, found.panel, lambda: every.sides)

    @cached_property
    def perspectives(self) -> Perspectives | None:
        """Returns the groups and camps among the assessors, or None if the data does not say who voted."""
        return Perspectives.of(self.scaled, self.compare, self.least_members)

    @property
    def comparisons(self) -> dict[str, GroupComparison]:
        """Returns a comparison of groups for each fact about the assessors, the most significant first."""
        return self.perspectives.comparisons if self.perspectives else {}

    @property
    def comparison(self) -> GroupComparison | None:
        """Returns the most significant comparison of groups, or None without groups."""
        return next(iter(self.comparisons.values()), None)

    @property
    def dividing(self) -> GroupComparison | None:
        """Returns the comparison of the groups or camps that differ, or None if none do."""
        difference = self.perspectives and self.perspectives.difference
        return difference.comparison if difference else None

    @property
    def camps(self) -> GroupComparison | None:
        """Returns the camps found in the votes, or None if there are none or given groups show the same."""
        return self.dividing if self.dividing and self.dividing.grouping.column == CAMPS else None

    @cached_property
    def cause(self) -> Cause | None:
        """Returns what lies behind the disagreement, or None if there is too little or nobody is named."""
        if self.perspectives is None or self.assessors is None or self.items.disputed < 10:
            return None
        return find_cause(self.perspectives, self.assessors, self.classes)

    @property
    def is_divided(self) -> bool:
        """Returns whether the cause of the disagreement is a difference between groups or camps."""
        return bool(self.cause and self.dividing)

    @cached_property
    def exclusion(self) -> Exclusion | None:
        """Returns the people's figures before and after the exclusion, or None if nobody is excluded."""
        return exclusion_effect(self.scaled, names) if (names := excluded_from(self.data)) else None

    @cached_property
    def rounds(self) -> Rounds | None:
        """Returns the people's agreement round by round, or None unless two rounds have votes."""
        return rounds if len((rounds := Rounds(self.scaled)).scaled) > 1 else None

    @cached_property
    def drift(self) -> list[Drift]:
        """Returns the people whose votes change over time."""
        return find_drift(self.scaled.banded.data)

    @cached_property
    def sample_size(self) -> SampleSize | None:
        """Returns the plans for coding more items, or None if alpha has no interval."""
        alpha = self.agreement.krippendorff_alpha
        return None if alpha.low is None else SampleSize(self.scaled, alpha)

    @cached_property
    def findings(self) -> list[findings.Finding]:
        """Returns the findings, with the one that the user should act on first at the front."""
        if self.data.comparisons is not None:
            from mlabel_core.analysis.ranking import findings as of_rankings
            from mlabel_core.analysis.ranking import leaderboard

            return [findings.Finding("ranking", *each) for each in of_rankings.findings(leaderboard.rank(self.data))]
        found = (
            findings.overall_finding(self.agreement, self.scaled, self.leaves_out_judges),
            findings.class_finding(self.classes),
            findings.assessor_finding(self.assessors, self.scaled.banded, self.is_divided),
            findings.rounds_finding(self.rounds),
            findings.drift_finding(self.drift),
            findings.item_finding(self.items),
            findings.cause_finding(self.cause, self.is_divided),
        )
        return findings.ranked([each for each in found if each], self.agreement, self.cause)

    @cached_property
    def paradox(self) -> str:
        """Returns why raw agreement is high while alpha is low, or "" where it is not."""
        return findings.paradox(self.agreement, self.classes)

    @cached_property
    def methods_sentence(self) -> str:
        """Returns a sentence for a paper's methods, or "" if there is no agreement to report."""
        sentence = citation.methods_sentence(self.scaled, self.agreement)
        return " ".join([sentence, *self.sentences_on_time]) if sentence else ""

    @property
    def sentences_on_time(self) -> list[str]:
        """Returns what a paper's methods must add about rounds, and about votes that were left out for drift."""
        cut = [note.message for note in self.data.notes if note.code == CUT_OFF]
        return [*cut, self.rounds.methods_sentence] if self.rounds else cut

    @cached_property
    def fingerprint(self) -> str:
        """Returns the SHA-256 of the votes."""
        return citation.fingerprint(self.data)
