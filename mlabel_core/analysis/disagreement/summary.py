"""One summary of a dataset's disagreement, which the page, the command and the report all render."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement, count_people
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.coefficients.splits import split_by
from mlabel_core.analysis.disagreement.findings import Finding, explain_paradox, find_cause, ranked_findings
from mlabel_core.analysis.disagreement.groups.comparison import LEAST_REPORTED, AssessorGroups, grouping_by, groupings
from mlabel_core.analysis.disagreement.intervals import span
from mlabel_core.analysis.disagreement.items import ItemAgreement
from mlabel_core.analysis.judging.marking import assessor_names, marked_judges
from mlabel_core.analysis.judging.votes import PanelAgreement
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.drift import Drift, find_drift
from mlabel_core.analysis.rounds.sample_size import SampleSize
from mlabel_core.data.dataset import UNKNOWN, Dataset, Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.rounds import CUT_OFF
from mlabel_core.support.arrays import Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, joined

if TYPE_CHECKING:
    from mlabel_core.analysis.marks import MarkAgreement


@dataclass(eq=False)
class Summary:
    """One question's disagreement. Each part is computed when first asked for, and once.

    Every figure is about the people alone, if two people voted. Only `judges` and the fingerprint count the judges.

    Attributes:
        everyone: the votes of all who are not excluded, judges too.
        compare: the facts about assessors to compare by; by default, all.
        least_members: smaller groups of assessors are left out.
        level_refusal: why the level that the user chose could not be had, if it could not.
        data: the dataset, with the judges' votes.
        scaled: the votes that the coefficients rest on, which are the people's alone if it `leaves_out_judges`.
        n_people: the number of assessors who gave those, or None if they are unnamed.
    """

    everyone: ScaledVotes
    compare: tuple[str, ...] = ()
    least_members: int = 1
    level_refusal: str = ""

    # Each of these functions takes the summary, and says what it returns.
    cause = cached_property(find_cause)
    paradox = cached_property(explain_paradox)

    def __post_init__(self) -> None:
        """Parts the people's votes from the judges', if two people voted."""
        self.data = data = self.everyone.data
        self.leaves_out_judges = bool(data.judges) and 0 < len(marked_judges(data)) <= len(assessor_names(data)) - 2
        self.scaled = self.everyone
        if self.leaves_out_judges:
            whole = data.before_exclusion and replace(data.before_exclusion.without(data.judges), before_exclusion=None)
            self.scaled = self.everyone.with_data(replace(data.without(data.judges), before_exclusion=whole))
        self.n_people = count_people(self.scaled.data)

    @classmethod
    def of(cls, data: Dataset, level: str = "nominal", order: Sequence[object] | None = None) -> "Summary":
        """Returns a `Summary` of one question's disagreement at this level of measurement. It raises InputError for a
        level that the votes, excluded or not, do not fit.
        """
        if data.before_exclusion and level != "nominal":
            ScaledVotes(data.before_exclusion, level, order)
        return cls(ScaledVotes(data, level, order))

    def comparing(self, columns: Sequence[str]) -> "Summary":
        """Returns a `Summary` that compares groups of assessors by only these facts about them, such as their language.
        It raises InputError for a fact that divides nobody.
        """
        names = dict.fromkeys(grouping_by(self.scaled.data, column).column for column in columns)
        return replace(self, compare=tuple(names)) if names else self

    def for_sharing(self) -> "Summary":
        """Returns a `Summary` that hides groups of fewer than three assessors, which could give away a fact about a
        person.
        """
        has_small = any(each.hidden for each in groupings(self.scaled.data, LEAST_REPORTED).values())
        return replace(self, least_members=LEAST_REPORTED) if has_small else self

    @cached_property
    def agreement(self) -> Agreement:
        """Returns an `Agreement`, which holds alpha and the other coefficients with their intervals. Judges are left
        out if two people voted.
        """
        return self.scaled.measure()

    @cached_property
    def judges(self) -> PanelAgreement | None:
        """Returns a `PanelAgreement`, which sets the agreement of the people alone beside that with each judge, or None
        if no assessor is marked as a judge.
        """
        return PanelAgreement(self.everyone) if marked_judges(self.data) else None

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of `Note`s, the caveats on how the files were read, on a refused level of measurement and on
        the coefficients.
        """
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
        """Returns an `AssessorAgreement`, which holds each assessor's agreement with the others, accuracy on gold and
        any flag for careless or copied votes. It is None without single-class votes from named assessors.

        Its flags allow for every group, even one that is not compared or is hidden.
        """
        if self.groups.panel is None:
            return None
        every = AssessorGroups(self.scaled) if self.compare or self.least_members > 1 else self.groups
        sides = every.dividing.grouping.group if every.dividing else None
        return AssessorAgreement(self.scaled.banded.data, self.groups.panel, sides)

    @cached_property
    def groups(self) -> AssessorGroups:
        """Returns the AssessorGroups, which holds the comparisons of the groups and camps among the assessors."""
        return AssessorGroups(self.scaled, self.compare, self.least_members)

    @property
    def is_divided(self) -> bool:
        """Returns whether the cause of the disagreement is a difference between groups of assessors, whether given or
        found in the votes.
        """
        return bool(self.cause and self.groups.dividing)

    @cached_property
    def exclusion(self) -> "Exclusion | None":
        """Returns an `Exclusion`, which holds the excluded assessors' names and a table of the agreement with and
        without them, or None if nobody is excluded.
        """
        return Exclusion(self) if _excluded_from(self.data) else None

    @cached_property
    def rounds(self) -> Rounds | None:
        """Returns a `Rounds`, which holds the people's agreement in each round and the change in alpha, or None unless
        two rounds have votes.
        """
        return Rounds(self.scaled) if len(self.scaled.rounds) > 1 else None

    @cached_property
    def drift(self) -> list[Drift]:
        """Returns a list with a `Drift` for each person whose votes change over time, which says from when and how."""
        return find_drift(self.scaled.banded.data)

    @cached_property
    def sample_size(self) -> SampleSize | None:
        """Returns the SampleSize, which plans how many more items to code, or None if alpha has no interval."""
        alpha = self.agreement.krippendorff_alpha
        return None if alpha.low is None else SampleSize(self.scaled, alpha)

    @cached_property
    def findings(self) -> list[Finding]:
        """Returns a list of `Finding`s about the disagreement, each a headline with detail and advice. The one that the
        user should act on first is at the front.
        """
        if self.data.comparisons is None:
            return ranked_findings(self)
        from mlabel_core.analysis.ranking import findings, leaderboard

        return [Finding("ranking", *each) for each in findings.findings(leaderboard.rank(self.data))]

    @property
    def sentences_on_time(self) -> list[str]:
        """Returns a list of the sentences that a paper's methods need on rounds, and on votes left out for drift."""
        cut = [note.message for note in self.data.notes if note.code == CUT_OFF]
        return [*cut, self.rounds.methods_sentence] if self.rounds else cut

    @cached_property
    def methods_sentence(self) -> str:
        """Returns a paragraph on one question's assessors, items and agreement, for a paper's methods section, or "" if
        there is no agreement to report.
        """
        data, found = self.scaled.data, self.agreement
        if not found.paired_items:
            return ""
        sizes = data.votes_per_item[data.votes_per_item > 0]
        each = f"{span(np.unique(sizes), ',.0f')} {'vote' if sizes.max() == 1 else 'votes'}"
        who, left_out = assessor_phrases([self])
        icc, model = 2, "two-way random effects, absolute agreement"
        if any(note.code == "icc-one-way" for note in found.notes):
            icc, model = 1, "one-way random effects"
        figures = {
            f"Krippendorff's alpha ({found.level})": found.krippendorff_alpha,
            "Cohen's kappa": found.cohen_kappa,
            f"ICC({icc},1) ({model})": found.icc_single,
            f"ICC({icc},k)": found.icc_average,
        }
        results = [f"{name} was {figure.spelled(interval='95% CI ')}" for name, figure in figures.items() if figure]
        if not self.scaled.is_continuous:
            results.append(
                f"pairwise agreement was {found.percent_agreement.spelled(percent=True, interval='95% CI ')}"
            )
        compared = "single-class votes" if data.votes.class_sets else "votes"
        basis = f"On the {counted(found.paired_items, 'item')} with at least two {compared}, "
        design = f"{who} labelled {counted(len(sizes), 'item')} with {each} per item{left_out}."
        outcome = f"{basis if found.paired_items < len(sizes) else ''}{joined(results)}."
        return " ".join([design, outcome, *self.sentences_on_time])

    @cached_property
    def fingerprint(self) -> str:
        """Returns the hexadecimal SHA-256 of who voted for what on which item, whatever the file's order or format."""
        data, votes = self.data, self.data.votes
        digest = hashlib.sha256(b"mlabel votes 1")
        choices = [data.choice_name(choice) for choice in range(data.membership.shape[0])]
        named: list[tuple[Names | list[str], Ints]] = [(data.items, votes.item), (choices, votes.choice)]
        if data.assessors is not None and votes.assessor is not None:
            named.append((data.assessors, votes.assessor))
        columns = [votes.weight]
        for names, positions in named:
            used = np.flatnonzero(np.bincount(positions))
            spelled = np.array([str(name) for name in list(names)], dtype=object)[used]
            order = np.argsort(spelled, kind="stable")
            rank = np.zeros(len(names))
            rank[used[order]] = np.arange(len(used))
            digest.update(json.dumps(spelled[order].tolist()).encode())
            columns.append(rank[positions])
        digest.update(np.column_stack(columns)[np.lexsort(columns)].astype("<f8").tobytes())
        return digest.hexdigest()


def assessor_phrases(summaries: Collection[Summary]) -> tuple[str, str]:
    """Returns two phrases for a paper's methods: a subject such as "A total of 4 assessors", and a clause such as ",
    after 1 assessor was excluded" or "".
    """
    named = [names for each in summaries if each.n_people and (names := each.scaled.data.assessors) is not None]
    total = f"A total of {counted(len({name for names in named for name in names}), 'assessor')}"
    n = len({name for each in summaries for name in _excluded_from(each.scaled.data)})
    left_out = f", after {n:,} {'assessor was' if n == 1 else 'assessors were'} excluded" if n else ""
    return total if len(named) == len(summaries) else "Assessors", left_out


def _excluded_from(data: Dataset) -> list[str]:
    """Returns a list of the names of the assessors whose votes were left out of this dataset."""
    kept = set(assessor_names(data))
    return [name for name in assessor_names(data.before_exclusion or data) if name not in kept]


class Exclusion:
    """Who is excluded, by their `names`, a `table` of figures before and after, and the `consequence` in words."""

    def __init__(self, summary: Summary) -> None:
        """Measures the votes with and without the summary's excluded assessors."""
        kept = summary.scaled
        self.names = _excluded_from(summary.data)
        whole = ScaledVotes(kept.data.before_exclusion or kept.data, kept.level, kept.order)
        before, after = _figures(whole, whole.measure()), _figures(kept, summary.agreement)
        rows = zip(after, before.values(), after.values(), strict=True)
        self.table = pd.DataFrame(rows, columns=["Figure", "With everyone", "Without them"])
        moved = np.sum((abs(whole.tally.leaders - kept.tally.leaders).sum(axis=1) > 0) & (kept.tally.size > 0))
        self.consequence = f"The most voted class changes, or a tie is made or broken, on {counted(moved, 'item')}."
        if emptied := np.sum((whole.data.votes_per_item > 0) & (kept.data.votes_per_item == 0)):
            self.consequence += f" No vote is left on {counted(emptied, 'item')}."


def _figures(scaled: ScaledVotes, found: Agreement) -> dict[str, str]:
    """Returns a dict of alpha, percent agreement, majority vote's accuracy on any gold and the number of votes, each
    as text under its title.
    """
    figures = {reading.title: reading.value for reading in found.readings[:2]}
    gold, leaders = scaled.data.gold, scaled.tally.leaders
    if scaled.data.has_gold:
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
    """Returns an `Agreement`, which holds Krippendorff's alpha, percent agreement, the kappas, AC1 and on a scale the
    ICCs, with 95% intervals. For spans or boxes it returns a `MarkAgreement`, which holds the F1 between assessors.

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
    found = copy(summary.agreement)  # The summary's own would make a cycle, which frees large data late.
    found.comparison = next(iter(summary.groups.comparisons.values()), None) if compare else None
    found.split = None if by is None else split_by(summary.scaled, by)
    found.summary = summary
    return found
