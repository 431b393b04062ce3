"""The kinds of evidence for a reading, their weights, and the search for the columns that name an item.

The weights only put the readings in order. Whether the first is certain never depends on its score.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.sample import TABLE, Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.arrays import Floats, Ints

# Each kind of evidence has a strength from 0 to 1, and a reading's score is the weighted sum.
WEIGHTS = {
    "assessor_names": 5.0,  # A heading, or the assessors' own names, say that they are people.
    "usual_table": 12.0,  # The item, the assessor and the label all stand under their usual names.
    "item_names": 1.0,  # The id's heading is a usual one.
    "item_headings": 5.0,  # The answer columns are headed as items are, like "photo 1".
    "label_name": 1.5,  # An answer column has a usual heading.
    "totals": 11.0,  # Numbers add up, or are headed, as counts of votes do.
    "exclusion": 6.0,  # What one column of numbers has, the others lack.
    "agreement": 4.0,  # An item's votes are more alike than chance would make them. More agreement adds nothing.
    "coverage": 3.0,  # The share of the columns of classes that the reading explains.
    "full_design": 1.0,  # The share of the pairs of an item and an assessor that have a vote.
    "more_items": 1.0,  # There are more items than assessors.
    "survey": -2.0,  # Columns are more often assessors than items.
    "id_parts": -0.6,  # For each column of the id after the first.
    "no_overlap": -4.0,  # The share of the votes that are alone on their item.
    "repeats": -10.0,  # The share of the votes that repeat an item and an assessor.
    "mixed_items": -3.0,  # The share of the items whose rows have different texts.
    "unlike_classes": -5.0,  # The assessors of one question use different classes.
    "misplaced_people": -4.0,  # Names of people are taken for something else.
}
# Two readings whose scores are closer than this are both worth asking about.
CLOSE = 1.0
# Krippendorff's alpha below which votes are as good as unrelated, and that from which they are clearly related.
CHANCE, RELATED = 0.08, 0.25

_ID_COLUMNS, _MOST_QUESTIONS, _MOST_COLUMNS, _FEWEST_VOTES = 9, 12, 40, 16


@dataclass(eq=False)
class Candidate:
    """One reading of a sample.

    Attributes:
        roles: of the columns that are not answers, as far as the layout settles them.
        is_usual: it stands under usual names that the cells bear out, or is stated.
        owners: each table's assessor, where the files' names say who voted.
        alphas: Krippendorff's alpha for each question that has enough votes to tell.
    """

    layout: str
    roles: dict[str, str]
    answers: Sequence[Answer]
    evidence: dict[str, float]
    is_usual: bool = False
    owners: Sequence[str] = ()
    main: str = ""
    doubts: list[Doubt] = field(default_factory=list)
    alphas: dict[str, float] = field(default_factory=dict)

    def having(self, *roles: str) -> list[str]:
        return [column for column, role in self.roles.items() if role in roles]

    @property
    def columns(self) -> list[str]:
        return [answer.column for answer in self.answers]

    @property
    def score(self) -> float:
        return weighed(self.evidence)

    @property
    def alpha(self) -> float | None:
        return fmean(self.alphas.values()) if self.alphas else None


@dataclass(frozen=True)
class Key:
    """The columns that name an item. With `is_usual`, their names or the lack of any rival put that beyond doubt."""

    columns: tuple[str, ...]
    evidence: dict[str, float]
    is_usual: bool = True


def weighed(evidence: dict[str, float]) -> float:
    return sum(WEIGHTS[kind] * strength for kind, strength in evidence.items())


def find_key(sample: Sample, who: Sequence[str], taken: Sequence[str], *, per_row: bool = False) -> Key:
    """Returns the columns that best name an item, given those that name the assessor and those that are `taken`.

    With `per_row`, a row holds all of an item's votes, so no two rows should share an id.
    """
    apart = [*who, *sample.having("round"), *sample.having("question")]
    pool = (
        [c for c in sample.free if c not in {*who, *taken}] if len(sample.free) - len(taken) < 60 else sample.free[:12]
    )
    pool = sorted((c for c in pool if c not in taken and _may_name_item(sample, c)), key=lambda c: -_id_name(c))[
        :_ID_COLUMNS
    ]
    witnesses = [] if per_row else [c for c in pool if _is_witness(sample, c, who)]

    def key(columns: Sequence[str]) -> Key:
        mixed = [sample.variation([each], columns) or 0.0 for each in witnesses if each not in columns]
        evidence = {
            "item_names": max(map(_id_name, columns), default=0.0),
            "id_parts": max(len(columns) - 1, 0),
            "repeats": float((sample.groups(columns) < 0).mean()) / 2,
            "no_overlap": 0.0 if per_row else 1 - sample.overlap(columns, who),
            "mixed_items": min(mixed, default=0.0),
        }
        evidence["repeats"] += sample.repeats([*columns, *apart]) if columns and (who or per_row) else 0.0
        return Key(tuple(sorted(columns, key=sample.columns.index)), evidence)

    if sample.having("item") or sample.stated.is_complete:
        return key(sample.having("item"))
    if not (who or per_row):  # With nobody named, only a usual name or many different values tell an id.
        pool = [c for c in pool if _id_name(c) or sample.distinct(c) > max(12, sample.size / 12)]
    tried: list[Key] = []
    for parts in (1, 2, 3, 4):
        tried += map(key, combinations(pool[: _ID_COLUMNS - parts + 1], parts))
        best = max(tried, key=lambda each: weighed(each.evidence), default=None)
        if best is None or (
            best.evidence["repeats"] < 0.02 and best.evidence["no_overlap"] + best.evidence["mixed_items"] < 0.5
        ):
            break
    if best is None or (best.evidence["repeats"] > 0.02 and per_row and not best.evidence["item_names"] >= 0.7):
        return Key((), key(()).evidence, is_usual=per_row)
    is_named = all(_id_name(column) > 0 for column in best.columns)
    is_alone = len(best.columns) == 1 and not any(_rivals(sample, best, other) for other in tried)
    if per_row:  # Any id that tells the rows apart gives the same votes, unless a usual one says otherwise.
        is_alone = not best.evidence["repeats"] and not any(
            _id_name(c) >= 0.7 and sample.repeats([c]) > 0.3 for c in pool
        )
        is_alone &= len(best.columns) == 1
    return Key(best.columns, best.evidence, (is_named or is_alone) and best.evidence["mixed_items"] < 0.02)


def _rivals(sample: Sample, best: Key, other: Key) -> bool:
    """Returns whether another id is nearly as good or better named, and groups the rows into different items."""
    is_close = weighed(other.evidence) > weighed(best.evidence) - CLOSE or other.evidence["item_names"] >= 0.7
    return is_close and sample.distinct(*best.columns, *other.columns) > min(
        sample.distinct(*k.columns) for k in (best, other)
    )


def _id_name(column: str) -> float:
    """Returns how usual a heading is for an item's id, from 0 to 1."""
    if (rank := names.rank(column, "item")) is not None:
        return (1.0, 0.95, 0.9, 0.8, 0.6, 0.5)[rank]
    return 0.7 if names.is_id(column) and not names.mentions_people(column) else 0.3 * names.says(column, "text")


def _may_name_item(sample: Sample, column: str) -> bool:
    profile = sample.profile(column)
    if _id_name(column):
        return sample.is_filled(column) and (
            sample.distinct(column) > 1 or names.rank(column, "item") == 0 or sample.size < 6
        )
    is_other = (
        names.rank(column, "label") == 0 or names.says(column, "time", "derived", "repetition") or profile.is_measured
    )
    return not is_other and sample.fill(column) > 0.9 and sample.distinct(column) > 1


def _is_witness(sample: Sample, column: str, who: Sequence[str]) -> bool:
    """Returns whether a column describes the item so closely that an item's rows must agree on it."""
    profile = sample.profile(column)
    is_varied = len(profile.seen) > 12 and not profile.is_numeric and not profile.is_time
    return bool(who) and is_varied and sample.repeats([column, *who]) < 0.2 and sample.overlap([column], who) > 0.5


def measure(sample: Sample, candidate: Candidate, possible: Sequence[str]) -> Candidate:
    """Returns the candidate with the evidence of its votes added. The `possible` columns could hold answers."""
    by_question = defaultdict(list)
    for answer in candidate.answers:
        by_question[answer.question].append(answer.column)
    used = {*candidate.columns, *candidate.roles, *(answer.assessor_column for answer in candidate.answers)}
    unlike = []
    for question, columns in list(by_question.items())[:_MOST_QUESTIONS]:
        if candidate.layout in ("counts", "cross-table", "candidates"):
            break
        found = [alpha for alpha in _alphas(sample, candidate, columns[:_MOST_COLUMNS]) if alpha is not None]
        candidate.alphas |= {question: fmean(found)} if found else {}
        profiles = [profile for column in columns[:_MOST_COLUMNS] if (profile := sample.profile(column)).size]
        if candidate.layout == "wide":
            unlike += [not one.is_like(other) for one, other in pairwise(profiles)]
    related = [min(1.0, max(0.0, alpha / (2 * RELATED))) for alpha in candidate.alphas.values()]
    is_person = [names.person_strength(question) for question in by_question if question]
    unused_people = [
        c for c in sample.named("assessor") if names.rank(c, "assessor") in (0, 1) and sample.distinct(c) > 1
    ]
    is_used = any(
        candidate.roles.get(c) == "assessor" or c in {each.assessor_column for each in candidate.answers}
        for c in unused_people
    )
    unused_voters = [
        c for c in sample.free[:200] if c not in used and names.person_strength(c) == 1 and c not in unused_people
    ]
    is_used &= candidate.layout != "wide" or not any(
        sample.profile(c).is_numeric or c in possible for c in unused_voters
    )
    is_used |= not unused_people and (candidate.layout != "wide" or not unused_voters)
    candidate.evidence |= {
        "agreement": fmean(related)
        if related
        else 0.0
        if candidate.evidence.get("no_overlap") == 1 or "totals" in candidate.evidence
        else 0.4,
        "coverage": fmean(column in used for column in possible) if possible else 1.0,
        "unlike_classes": fmean(unlike) if unlike else 0.0,
        "misplaced_people": max(fmean(is_person) if len(is_person) > 1 else 0.0, not is_used),
    }
    return candidate


def _alphas(sample: Sample, candidate: Candidate, columns: Sequence[str]) -> Iterator[float | None]:
    """Yields the agreement in these answer columns, for each question that a further column may name."""
    by_row = sample.groups(candidate.having("item"))
    if candidate.layout == "per-assessor" and not candidate.having("item"):
        by_row = pd.Series(by_row).groupby(sample.codes(TABLE)).cumcount().to_numpy()
    item = (
        np.repeat(np.arange(len(columns)), sample.size)
        if candidate.layout == "survey"
        else np.tile(by_row, len(columns))
    )
    asked = np.tile(
        sample.groups(candidate.having("question") or [TABLE]) * bool(candidate.having("question")), len(columns)
    )
    for question in np.unique(asked)[:_MOST_QUESTIONS]:
        yield agreement(sample, columns, np.where(asked == question, item, -1))


def agreement(sample: Sample, columns: Sequence[str], item: Ints | None = None) -> float | None:
    """Returns Krippendorff's alpha for the cells of these columns, or None if there are too few to tell.

    Numbers count as classes or as ratings, whichever agrees more. `item` is each cell's, and by default its row.
    """
    item = np.tile(np.arange(sample.size), len(columns)) if item is None else item
    marks = [sample.profile(column).is_mark for column in columns]
    label = np.concatenate([sample.codes(column) for column in columns]) + all(marks)
    found = [alpha(item[label >= 0], label[label >= 0])]
    if all(sample.profile(column).is_numeric for column in columns):
        values = sample.numbers(columns).ravel(order="F")
        found.append(alpha(item[np.isfinite(values)], values[np.isfinite(values)], is_interval=True))
    return max((each for each in found if each is not None), default=None)


def alpha(item: Ints, label: Ints | Floats, *, is_interval: bool = False) -> float | None:
    """Returns Krippendorff's alpha, or None if the votes are too few or all the same."""
    is_paired = (item >= 0) & (np.bincount(item + 1, minlength=1)[item + 1] > 1)
    item, label = pd.factorize(item[is_paired])[0], label[is_paired]
    if len(item) < _FEWEST_VOTES or item.max() < 2 or not np.ptp(label):
        return None
    sizes, total = np.bincount(item), len(item)
    if is_interval:
        squares = np.bincount(item, (label - (np.bincount(item, label) / sizes)[item]) ** 2)
        return float(1 - (squares * sizes / (sizes - 1)).sum() / total / label.var(ddof=1))
    choice = pd.factorize(label)[0]
    cells, times = np.unique(item * total + choice, return_counts=True)
    observed = ((sizes**2 - np.bincount(cells // total, times**2)) / (sizes - 1)).sum()
    return float(1 - observed * (total - 1) / (total**2 - (np.bincount(choice).astype(float) ** 2).sum()))
