"""One way to read a sample: the search for its id, and the evidence for it.

The weights of the evidence only put the readings in order. A high score never makes a reading certain.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, pairwise, takewhile
from statistics import fmean
from typing import Any

import numpy as np

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.sample import CHANCE, MOST_COMPARED, RELATED, ROW, Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

# Each kind of evidence has a strength from 0 to 1, and a reading's score is the weighted sum.
WEIGHTS = {
    "usual_table": 12.0,  # The item, the assessor and the label all stand under their usual names.
    "totals": 11.0,  # Numbers add up, or are headed, as counts of votes do.
    "exclusion": 6.0,  # What one column of numbers has, the others lack.
    "assessor_names": 5.0,  # A heading, or the assessors' own names, say that they are people.
    "item_headings": 5.0,  # The answer columns are headed as items are, like "photo 1".
    "agreement": 4.0,  # An item's votes are more alike than chance would make them. Beyond that, more adds nothing.
    "coverage": 3.0,  # The share of the columns of classes that the reading explains.
    "label_name": 1.5,  # An answer column has a usual heading.
    "item_names": 1.0,  # The id's heading is a usual one.
    "full_design": 1.0,  # The share of the pairs of an item and an assessor that have a vote.
    "more_items": 1.0,  # There are more items than assessors.
    "id_parts": -0.6,  # For each column of the id after the first.
    "left_out": -1.5,  # A column that could hold answers is left out.
    "survey": -2.0,  # Columns are more often assessors than items.
    "mixed_items": -3.0,  # The share of the items whose rows have different texts.
    "pooled_questions": -3.0,  # Headings that cross two things are taken for one question's.
    "no_overlap": -4.0,  # The share of the votes that are alone on their item.
    "misplaced_people": -4.0,  # Names of people are taken for something else.
    "unlike_classes": -5.0,  # The assessors of one question use different classes.
    "repeats": -10.0,  # The share of the votes that repeat an item and an assessor.
}
# Two readings whose scores are closer than this are both worth asking about.
CLOSE = 1.0
_MOST_TRIED, _MOST_PARTS = 9, 4
# The share of rows that may break an id, as a few changed answers or mistyped texts do.
_FEW = 0.02
# From this strength, a heading is a usual one for an id.
_USUAL = 0.7


@dataclass(eq=False)
class Hypothesis:
    """One reading of a sample. It is built in steps: first the id, then the answers, then the rest of the evidence.

    Attributes:
        item: the columns that name the item, which may be the sample's made-up column of row numbers.
        evidence: the strength of each kind in WEIGHTS that has been measured.
        roles: of the other columns that are not answers, as far as the layout settles them.
        is_usual: it stands under usual names that the cells bear out, or is stated.
        owners: each table's assessor, where the files' names say who voted.
        alphas: Krippendorff's alpha for each question that has enough votes to tell.
        skip_rows: as in a table's mapping.
    """

    sample: Sample
    item: Sequence[str]
    evidence: dict[str, float]
    layout: str = ""
    answers: Sequence[Answer] = ()
    roles: dict[str, str] = field(default_factory=dict)
    is_usual: bool = False
    owners: Sequence[str] = ()
    doubts: list[Doubt] = field(default_factory=list)
    alphas: dict[str, float] = field(default_factory=dict)
    skip_rows: Sequence[dict[str, str]] = ()

    def having(self, *roles: str) -> list[str]:
        """Returns the columns to which the user, a usual name or this reading gives one of these roles."""
        return [column for column, role in (self.sample.roles | self.roles).items() if role in roles]

    def doubt(self, code: str, message: str, **other: Any) -> None:
        """Adds a doubt. The options `other` give the reading that would be right if the doubt is justified."""
        self.doubts.append(self.sample.doubt(code, message, **other))

    @property
    def columns(self) -> list[str]:
        """Returns the names of the columns of answers."""
        return [answer.column for answer in self.answers]

    @property
    def used(self) -> set[str]:
        """Returns the set of the columns to which this reading gives a role."""
        return {*self.item, *self.columns, *self.roles}

    @property
    def questions(self) -> dict[str, list[str]]:
        """Returns, for each question, a list of its answer columns."""
        found = defaultdict(list)
        for answer in self.answers:
            found[answer.question].append(answer.column)
        return found

    @property
    def main(self) -> str:
        """Returns the name of the one question among several that has a usual name for a label, or an empty text."""
        labels = [name for name in self.questions if names.rank(name, "label") == 0]
        return labels[0] if len(labels) == 1 < len(self.questions) else ""

    @property
    def score(self) -> float:
        """Returns the weighted sum of the evidence for this reading."""
        return sum(WEIGHTS[kind] * strength for kind, strength in self.evidence.items())

    def agrees(self, least: float = CHANCE, *, unknown: bool) -> bool:
        """Returns whether the questions' mean Krippendorff's alpha exceeds `least`.

        If the votes are too few to tell, it returns the argument `unknown`.
        """
        return fmean(self.alphas.values()) > least if self.alphas else unknown

    def set_answers(self, layout: str, answers: Sequence[Answer], roles: dict[str, str], **evidence: float) -> None:
        """Gives the reading its layout, answers and other roles, and adds this evidence and that of the votes."""
        self.layout = layout
        self.answers = answers
        self.roles = roles
        sample, used, unlike = self.sample, self.used, list[bool]()
        asked = sample.groups(self.having("question")) if self.having("question") else np.zeros(sample.size, int)
        for question, every in islice(self.questions.items(), 0 if layout == "counts" else MOST_COMPARED):
            columns = every[:MOST_COMPARED]
            place, row = np.indices((len(columns), sample.size))
            item = place if layout == "survey" else sample.groups(self.item)[row]
            alphas = (sample.alpha(columns, np.where(asked == n, item, -1).ravel()) for n in np.unique(asked)[:8])
            if found := [alpha for alpha in alphas if alpha is not None]:
                self.alphas[question] = fmean(found)
            profiles = [profile for profile in map(sample.profile, columns) if profile.size > 3]
            unlike += [not one.is_like(other) for one, other in pairwise(profiles) if layout == "wide"]
        if layout in ("wide", "survey"):
            evidence["full_design"] = mean(map(sample.fill, self.columns[:MOST_COMPARED]))
        unknown = 0.0 if layout == "counts" or self.evidence.get("no_overlap") == 1 else 0.4
        as_things = mean(names.person_strength(each.item or each.question) for each in answers[1:MOST_COMPARED])
        left_over = [c for c in sample.class_columns if c not in used]
        omits_voter = any(names.person_strength(c) == 1 and not names.says(c, "assessor") for c in left_over)
        omits_column = bool(sample.assessor_columns) and not self.having("paired")
        omits_names = (omits_column or sample.is_by_person) and not (self.owners or self.having("assessor"))
        self.evidence |= evidence | {
            "agreement": mean((np.clip(alpha / (2 * RELATED), 0, 1) for alpha in self.alphas.values()), unknown),
            "coverage": 1 - len(left_over) / max(len(sample.class_columns), 1),
            "unlike_classes": mean(unlike),
            "misplaced_people": max(as_things, omits_names, omits_voter and layout == "wide"),
        }


def by_role(**columns: Iterable[str]) -> dict[str, str]:
    """Returns a dict from each column to its role, given the columns of each role. A later role prevails."""
    return {column: role.replace("_", "-") for role, own in columns.items() for column in own}


def mean(values: Iterable[float], default: float = 0.0) -> float:
    """Returns the mean of the values, or `default` if there are none."""
    return fmean(own) if (own := list(values)) else default


def with_id(sample: Sample, who: Sequence[str], taken: Collection[str], *, per_row: bool = False) -> Hypothesis:
    """Returns a Hypothesis with no answers yet, but with the columns that best name an item and any doubt about them.

    `who` are the columns that name the assessor, and those that are `taken` are no id either. With `per_row`, a row
    holds all of an item's votes, so no two rows should share an id.
    """
    is_stated = bool(sample.having("item")) or sample.stated.is_complete
    pool = [] if is_stated else _id_pool(sample, [*who, *taken])
    descriptions = [column for column in pool if who and _describes_item(sample, column, who)]

    def known_by(columns: Sequence[str]) -> Hypothesis:
        """Returns a Hypothesis in which these columns are the id, with the evidence for that."""
        apart = [*columns, *who, *sample.having("round"), *sample.having("question")]
        repeats = sample.repeats(apart) if columns and (who or per_row) else 0.0
        evidence = {
            "item_names": max(map(names.id_strength, columns), default=0.0),
            "id_parts": max(len(columns) - 1, 0),
            "repeats": repeats + float((sample.groups(columns) < 0).mean()) / 2,
            "no_overlap": 0.0 if per_row else 1 - sample.overlap(columns, who),
            "mixed_items": min((sample.variation(c, columns) for c in descriptions if c not in columns), default=0),
        }
        return Hypothesis(sample, [column for column in (*sample.columns, ROW) if column in columns], evidence)

    by_order = [ROW] if who and who[0] not in sample.columns and sample.is_aligned else []
    if is_stated:
        return known_by(sample.having("item") or by_order)
    if not (who or per_row):  # With nobody named, only a usual name or many different values tell an id.
        pool = [c for c in pool if names.id_strength(c) or sample.distinct(c) > max(12, sample.size / 12)]
    tried, best = list[Hypothesis](), known_by(())
    for parts in range(1, min(len(pool), _MOST_PARTS) + 1):
        tried += map(known_by, combinations(pool[: _MOST_TRIED - parts + 1], parts))
        best = max(tried, key=_id_score)
        if best.evidence["repeats"] < _FEW and best.evidence["no_overlap"] + best.evidence["mixed_items"] < 0.5:
            break
    is_broken = best.evidence["repeats"] > (0 if per_row else _FEW)
    is_named = best.evidence["item_names"] >= _USUAL
    is_weak = not is_named and (len(best.item) != 1 or best.evidence["no_overlap"] > 0.9)
    second = None
    if by_order and (is_broken or is_weak) and _id_score(known_by(by_order)) > _id_score(best) + 0.01:
        best = known_by(by_order)
        is_sure = bool(descriptions) and not best.evidence["mixed_items"]
    elif not best.item or (per_row and is_broken and (len(best.item) > 1 or not is_named)):
        best = known_by(())
        is_sure = per_row or len(sample.tables) == 1
    else:
        second = max((each for each in tried if not per_row and _differ(best, each)), key=_id_score, default=None)
        has_parent = per_row and any(names.id_strength(c) >= _USUAL and sample.repeats([c]) > 0.3 for c in pool)
        is_sure = _is_sure_id(best, second, has_parent)
        best = _with_code_for_text(best, pool)
    if not is_sure:
        said = f"took {listed(best.item)} as the id" if set(best.item) - {ROW} else "matched the rows in order"
        other = by_role(item=second.item if second else ())
        best.doubt("item-id", f"{said}, but the headings do not say for sure.", columns=other)
    return best


def _id_pool(sample: Sample, taken: Collection[str]) -> list[str]:
    """Returns the few columns, not among those `taken`, that are worth trying as an id or a part of one, best first."""
    free = sample.free_but(taken)
    ranked = sorted(free, key=names.id_strength, reverse=True)
    pool = list(islice((column for column in ranked if _may_name_item(sample, column)), _MOST_TRIED))
    if len(pool) < _MOST_TRIED:
        return pool
    # Among many columns, an id of no usual name has the most values that recur, and a question stands by the answers.
    profiles = {column: sample.profile(column) for column in free}
    recurring = [column for column, own in profiles.items() if own.variety < 0.9 and not own.is_measured]
    varied = sorted(recurring, key=lambda column: -len(profiles[column].seen))[:2]
    nearest = sample.beside([c for c in sample.columns if c in taken] or sample.columns[-1:], recurring, 2)
    late = [column for column in dict.fromkeys([*varied, *nearest]) if column not in pool]
    late = [column for column in late if _may_name_item(sample, column)]
    return sorted([*late, *pool], key=names.id_strength, reverse=True)[:_MOST_TRIED]


def _with_code_for_text(best: Hypothesis, pool: Sequence[str]) -> Hypothesis:
    """Returns the hypothesis with an earlier column of codes as its id, where its id was only the items' text and the
    codes tell the same items apart. Otherwise it returns the hypothesis unchanged.
    """
    sample = best.sample
    if len(best.item) != 1 or not names.says(best.item[0], "text") or best.evidence["item_names"] >= _USUAL:
        return best
    for column in takewhile(lambda each: each != best.item[0], sample.columns):
        is_code = column in pool and sample.profile(column).words < 3 and sample.fill(column) == 1
        if is_code and not _differ(best, coded := replace(best, item=[column])):
            return coded
    return best


def _id_score(hypothesis: Hypothesis) -> float:
    """Returns a score for a hypothesis's choice of id columns, higher if likelier. Even a few repeated ids lower it."""
    return hypothesis.score - min(1.0, 200 * hypothesis.evidence["repeats"])


def _is_sure_id(best: Hypothesis, second: Hypothesis | None, has_parent: bool) -> bool:
    """Returns whether the best choice of id columns is beyond doubt, by its name or because no other choice comes
    close.

    `second` is the best choice that groups the rows into other items. `has_parent` says that a column with a usual name
    for an id repeats, so that several rows may be one item. An id of no usual name is then in doubt.
    """
    evidence = best.evidence
    if evidence["mixed_items"] >= (_FEW if evidence["repeats"] else 0.25):
        return False
    if len(best.item) > 1:
        return min(map(names.id_strength, best.item)) > _USUAL and not names.find(best.item, "question")
    if second is None:
        return evidence["item_names"] >= _USUAL or not has_parent
    if second.evidence["item_names"] >= _USUAL:  # An id that leaves each vote alone may only number the rows.
        is_alone = evidence["no_overlap"] > 0.9 and second.evidence["no_overlap"] < 0.5
        return evidence["item_names"] >= _USUAL and not is_alone
    return evidence["item_names"] >= _USUAL or _id_score(second) < _id_score(best) - CLOSE


def _differ(one: Hypothesis, other: Hypothesis) -> bool:
    """Returns whether two hypotheses' ids group the rows into different items."""
    distinct = one.sample.distinct
    return distinct(*one.item, *other.item) > min(distinct(*one.item), distinct(*other.item))


def _may_name_item(sample: Sample, column: str) -> bool:
    """Returns whether a column could be an id or a part of one."""
    if names.id_strength(column):
        may_be_constant = names.rank(column, "item") == 0 or sample.size < 6
        return sample.is_filled(column) and (may_be_constant or sample.distinct(column) > 1)
    is_other = names.rank(column, "label") == 0 or names.says(column, "time", "derived", "round")
    is_other = is_other or sample.profile(column).is_measured
    return not is_other and sample.fill(column) > 0.9 and sample.distinct(column) > 1


def _describes_item(sample: Sample, column: str, who: Sequence[str]) -> bool:
    """Returns whether a column describes the item so closely that an item's rows must agree on it."""
    profile = sample.profile(column)
    is_varied = len(profile.seen) > 12 and not profile.is_numeric and not profile.is_time
    return is_varied and sample.repeats([column, *who]) < 0.2 and sample.overlap([column], who) > 0.5
