"""The kinds of evidence for a reading, and their weights.

The weights only put the readings in order. A high score never makes a reading certain.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.arrays import Floats, Ints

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
# Krippendorff's alpha below which votes are as good as unrelated, and that from which they are clearly related.
CHANCE, RELATED = 0.08, 0.25
# So many questions, or columns of one question, are compared with each other.
MOST_COMPARED = 24
_FEWEST_VOTES = 16


@dataclass(eq=False)
class Candidate:
    """One reading of a sample.

    Attributes:
        item: the columns that name the item, which may be the sample's made-up column of row numbers.
        roles: of the other columns that are not answers, as far as the layout settles them.
        is_usual: it stands under usual names that the cells bear out, or is stated.
        owners: each table's assessor, where the files' names say who voted.
        alphas: Krippendorff's alpha for each question that has enough votes to tell.
    """

    sample: Sample
    layout: str
    item: Sequence[str]
    answers: Sequence[Answer]
    roles: dict[str, str]
    evidence: dict[str, float]
    is_usual: bool = False
    owners: Sequence[str] = ()
    doubts: list[Doubt] = field(default_factory=list)
    alphas: dict[str, float] = field(default_factory=dict)

    def having(self, *roles: str) -> list[str]:
        """Returns the columns to which the user, a usual name or this reading gives one of these roles."""
        return [column for column, role in (self.sample.roles | self.roles).items() if role in roles]

    def doubt(self, code: str, message: str, **other: Any) -> None:
        """Adds a doubt. The options `other` give the reading that would be right if the doubt is justified."""
        self.doubts.append(Doubt(code, f"{self.sample.name}: {message}", other))

    @property
    def columns(self) -> list[str]:
        """Returns the columns of answers."""
        return [answer.column for answer in self.answers]

    @property
    def used(self) -> set[str]:
        """Returns every column that this reading gives a part to."""
        return {*self.item, *self.columns, *self.roles, *(answer.assessor_column for answer in self.answers)}

    @property
    def questions(self) -> dict[str, list[str]]:
        """Returns each question's columns."""
        found = defaultdict(list)
        for answer in self.answers:
            found[answer.question].append(answer.column)
        return found

    @property
    def main(self) -> str:
        """Returns the one question among several that has a usual name for a label, or an empty text."""
        labels = [name for name in self.questions if names.rank(name, "label") == 0]
        return labels[0] if len(labels) == 1 < len(self.questions) else ""

    @property
    def score(self) -> float:
        """Returns the weighted sum of the evidence for this reading."""
        return weighed(self.evidence)

    def agrees(self, least: float, *, unknown: bool) -> bool:
        """Returns whether the questions' mean alpha exceeds `least`, or `unknown` if the votes are too few to tell."""
        return fmean(self.alphas.values()) > least if self.alphas else unknown


def weighed(evidence: dict[str, float]) -> float:
    """Returns the sum of each kind of evidence's strength times its weight."""
    return sum(WEIGHTS[kind] * strength for kind, strength in evidence.items())


def by_role(**columns: Iterable[str]) -> dict[str, str]:
    """Returns the role of each of these columns. A later role replaces an earlier one."""
    return {column: role.replace("_", "-") for role, own in columns.items() for column in own}


def mean(values: Iterable[float], default: float = 0.0) -> float:
    """Returns the mean of the values, or `default` if there are none."""
    return fmean(own) if (own := list(values)) else default


def measure(candidate: Candidate) -> Candidate:
    """Returns the candidate with the evidence of its votes and of the columns that it leaves over."""
    sample, used, unlike = candidate.sample, candidate.used, list[bool]()
    asked = sample.groups(candidate.having("question")) if candidate.having("question") else np.zeros(sample.size, int)
    for question, every in list(candidate.questions.items())[:MOST_COMPARED] if candidate.layout != "counts" else ():
        columns, shape = every[:MOST_COMPARED], (len(every[:MOST_COMPARED]), sample.size)
        by_row = np.broadcast_to(sample.groups(candidate.item), shape)
        item = np.indices(shape)[0] if candidate.layout == "survey" else by_row
        each = (agreement(sample, columns, np.where(asked == code, item, -1).ravel()) for code in np.unique(asked)[:8])
        if found := [alpha for alpha in each if alpha is not None]:
            candidate.alphas[question] = fmean(found)
        profiles = [profile for profile in map(sample.profile, columns) if profile.size > 3]
        unlike += [not one.is_like(other) for one, other in pairwise(profiles) if candidate.layout == "wide"]
    is_alone = candidate.layout == "counts" or candidate.evidence.get("no_overlap") == 1
    taken = [answer.item or answer.question for answer in candidate.answers[:MOST_COMPARED]]
    voters = [c for c in sample.possible if names.person_strength(c) == 1 and not names.says(c, "assessor")]
    voters = voters if candidate.layout == "wide" else []
    is_unheard = (
        bool(sample.people) and not candidate.having("assessor", "paired") and candidate.layout != "per-assessor"
    )
    is_unheard |= sample.is_by_person and not candidate.owners and not candidate.having("assessor")
    candidate.evidence |= {
        "agreement": mean(
            (np.clip(a / (2 * RELATED), 0, 1) for a in candidate.alphas.values()), 0 if is_alone else 0.4
        ),
        "coverage": mean((column in used for column in sample.possible), 1.0),
        "unlike_classes": mean(unlike),
        "misplaced_people": max(mean(map(names.person_strength, taken[1:])), is_unheard, not used.issuperset(voters)),
    }
    return candidate


def agreement(sample: Sample, columns: Sequence[str], item: Ints | None = None) -> float | None:
    """Returns Krippendorff's alpha for the cells of these columns, or None if there are too few to tell.

    Numbers count as classes or as ratings, whichever agrees more. `item` is each cell's, and by default its row.
    """
    item = np.tile(np.arange(sample.size), len(columns)) if item is None else item
    profiles = [sample.profile(column) for column in columns]
    label = np.concatenate([sample.codes(column) for column in columns]) + all(each.is_mark for each in profiles)
    found = [alpha(item[label >= 0], label[label >= 0])]
    if all(each.is_numeric for each in profiles):
        values = sample.numbers(columns).ravel(order="F")
        found.append(alpha(item[np.isfinite(values)], values[np.isfinite(values)], is_interval=True))
    return max((each for each in found if each is not None), default=None)


def is_related(sample: Sample, columns: Sequence[str], item: Ints | None = None) -> bool:
    """Returns whether the cells of these columns clearly agree on each item."""
    return (agreement(sample, columns[:MOST_COMPARED], item) or 0) > RELATED


def alpha(item: Ints, label: Ints | Floats, *, is_interval: bool = False) -> float | None:
    """Returns Krippendorff's alpha, or None if the votes are too few or all the same."""
    is_paired = (item >= 0) & (np.bincount(item + 1, minlength=1)[item + 1] > 1)
    item, label = pd.factorize(item[is_paired])[0], label[is_paired]
    if len(item) < _FEWEST_VOTES or item.max() < 2 or not np.ptp(label):
        return None
    sizes, total = np.bincount(item), len(item)
    if is_interval:
        label = label / np.abs(label).max()
        squares = np.bincount(item, (label - (np.bincount(item, label) / sizes)[item]) ** 2)
        return float(1 - (squares * sizes / (sizes - 1)).sum() / total / label.var(ddof=1))
    choice = pd.factorize(label)[0]
    cells, times = np.unique(item * total + choice, return_counts=True)
    observed = ((sizes**2 - np.bincount(cells // total, times**2)) / (sizes - 1)).sum()
    return float(1 - observed * (total - 1) / (total**2 - (np.bincount(choice).astype(float) ** 2).sum()))
