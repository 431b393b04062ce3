"""Each class's share as the people would have labelled all of a judge's items, and whether their sample looks fair."""

from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.splits import MOST_PARTS, categories
from mlabel_core.analysis.disagreement.intervals import Estimate, number
from mlabel_core.analysis.judging.ppi import Correction, correct_mean, correct_shares
from mlabel_core.analysis.judging.votes import HumanLabels, JudgedVotes
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed, roughly

MOST_COLUMNS_CHECKED = 20
# About the chance of a warning on a sample that is random, however many traits are checked.
FALSE_ALARM = 0.01
_BANDS = 4


@dataclass(frozen=True, eq=False)
class Trait:
    """A property of the items. `codes` holds each item's position in `values`, or UNKNOWN.

    `subject` goes before a value in a sentence.
    """

    subject: str
    values: list[str]
    codes: Ints


def column_trait(name: str, column: "pd.Series[str]") -> Trait:
    """Returns a column as a trait. Many numbers are cut into bands, and so are the lengths of many texts."""
    found, unit = categories(column, bands=_BANDS), ""
    if len(found.categories) == MOST_PARTS < column.nunique():
        found, unit = categories(column.astype("str").str.len(), _BANDS, _BANDS), " characters long"
    return Trait(f"{listed([name])} is", [value + unit for value in found.categories], found.codes.astype(int))


def column_traits(data: Dataset) -> list[Trait]:
    """Returns a trait for each of the items' first 20 columns."""
    return [column_trait(str(name), column) for name, column in data.content.iloc[:, :MOST_COLUMNS_CHECKED].items()]


def imbalance(traits: Iterable[Trait], items: Ints, labelled: Bools) -> str:
    """Returns a clause on the clearest way in which the `labelled` items differ from the rest, or
    "" if chance could.
    """
    from scipy.stats import hypergeom  # Slow to import, and only a sample of the items needs it.

    found = []
    for trait in traits:
        codes = trait.codes[items]
        known = codes != UNKNOWN
        inside, outside = (
            np.bincount(codes[known & side], minlength=len(trait.values)) for side in (labelled, ~labelled)
        )
        if not (inside.any() and outside.any()):
            continue
        present = np.flatnonzero(inside + outside)
        draw = hypergeom(known.sum(), (inside + outside)[present], inside.sum())
        p = 2 * np.minimum(draw.cdf(inside[present]), draw.sf(inside[present] - 1))
        at = present[p.argmin()]
        found.append((p.min() * max(len(p) - 1, 1), trait, at, inside[at] / inside.sum(), outside[at] / outside.sum()))
    if not found:
        return ""
    p, trait, at, here, elsewhere = min(found, key=lambda test: test[0])
    if p * len(found) >= FALSE_ALARM:
        return ""
    return f"{trait.subject} {listed([trait.values[at]])} on {here:.0%} of them, but on {elsewhere:.0%} of the rest"


LEAST_LABELS = 5
ENOUGH_AUDITED = 30
NOT_RANDOM = "not-random"
RATE_EXPLAINED = (
    "The judge saw every item, but may be biased. The people saw only some, so their figure is rough. The items that "
    "both saw show the judge's bias, which is then taken out of its figure for all. This is prediction-powered "
    "inference, PPI++ (Angelopoulos, Duchi and Zrnic 2023)."
)


@dataclass(frozen=True, eq=False)
class Rate:
    """One judge's true `shares` by class, empty where `reason` says why, and at an ordered level the `mean` rating."""

    items: int
    labelled: int
    source: str
    shares: dict[str, Correction] = field(default_factory=dict)
    mean: Correction | None = None
    reason: str | None = None
    notes: tuple[Note, ...] = ()

    @property
    def looks_random(self) -> bool:
        """Returns whether the labelled items passed the check that they look like the rest."""
        return all(note.code != NOT_RANDOM for note in self.notes)

    def of(self, name: str | None) -> Correction | None:
        """Returns the share of the class of this name or, given None, the mean rating. It is None if it was not
        estimated.
        """
        return self.mean if name is None else self.shares.get(name)

    def sentence(self, judge: str, focus: str | None) -> str:
        """Returns a sentence with the true share of the class `focus`, or the mean rating, beside the judge's own."""
        if (found := self.of(focus)) is None:
            return f"The true rate cannot be estimated. {self.reason or 'Too few of the labels are ratings.'}"
        items, figures = counted(self.items, "item"), (*astuple(found.corrected), found.raw)
        value, low, high, raw = (number(each, percent=focus is not None) for each in figures)
        claim = (
            f"rate the {items} {value} on average"
            if focus is None
            else f"label {value} of the {items} {listed([focus])}"
        )
        doubt = "" if self.looks_random else ", but only if the labelled items are a fair sample"
        return f"People would {claim} (95% interval {low} to {high}), where {listed([judge])} says {raw}{doubt}."

    def precision(self, focus: str | None) -> str:
        """Returns sentences on what the rate rests on and what would halve its interval, or "" without a rate."""
        if (found := self.of(focus)) is None:
            return ""
        more = f"About {roughly(found.to_halve)} more labelled items would halve the interval"
        if self.labelled == self.items:
            return f"Every item has a human label, so the judge adds nothing here. {more}, if they are new items."
        rests = f"It rests on {counted(self.labelled, 'item')} with a human label, from {self.source}."
        if found.to_halve > (left := self.items - self.labelled):
            return (
                f"{rests} {more}, which is for all items like these. That takes new items too: only {left:,} are left."
            )
        return f"{rests} {more}, if drawn at random."

    def to_json(self) -> dict[str, Any]:
        """Returns the shares, the mean and what they rest on, as the command prints them."""
        return {
            "shares": {name: _as_json(found) for name, found in self.shares.items()} or None,
            "shares_reason": self.reason,
            "mean": self.mean and _as_json(self.mean),
            "items": self.items,
            "labelled_items": self.labelled,
            "labels_from": self.source,
            "looks_random": self.looks_random,
        }


def _as_json(found: Correction) -> dict[str, Any]:
    """Returns a corrected estimate with the judge's `raw` one, the `people`'s alone and the labels `to_halve` it."""
    return {**asdict(found.corrected), "raw": found.raw, "people": asdict(found.alone), "to_halve": found.to_halve}


@dataclass(frozen=True, eq=False)
class Rates:
    """Estimates the judges' true rates. `order` holds the classes to report, and `ratings` each class's number."""

    votes: JudgedVotes
    order: list[int]
    ratings: Floats | None = None
    audit_only: bool = False

    def overall(self, judge: str) -> Rate:
        """Returns the true rate over all the items that this judge answered."""
        return self._choose(judge)[1]

    def by(self, judge: str, column: str) -> dict[str, Rate]:
        """Returns the judge's true rate within each value of a column, from the labelled items that have that value."""
        data, answered = self.votes.data, self._answered(judge)
        trait = column_trait(column, data.content.rename(columns=str)[column])
        labels, codes = self._choose(judge)[0], trait.codes[answered]
        parts = {name: answered[codes == code] for code, name in [*enumerate(trait.values), (UNKNOWN, "(empty)")]}
        return {name: self._rate(judge, items, labels) for name, items in parts.items() if len(items)}

    def _choose(self, judge: str) -> tuple[HumanLabels, Rate]:
        """Returns the human labels to rest a judge's rate on, and that rate. The audit replaces labels that look
        picked.
        """
        audit, items = self.votes.audit, self._answered(judge)
        labels = audit if self.audit_only else self.votes.human
        rate = self._rate(judge, items, labels)
        if labels is audit or len(audit.among(items)) < ENOUGH_AUDITED:
            return labels, rate
        if rate.looks_random and not self._audit_differs(judge, items):
            return labels, rate
        rate = self._rate(judge, items, audit)
        note = Note("audit-alone", "The people's items do not look like a random sample, so only the audit is used.")
        return audit, replace(rate, notes=(note, *rate.notes))

    def _audit_differs(self, judge: str, items: Ints) -> bool:
        """Returns whether the judge matches the audit clearly more or less often than it matches the other labels."""
        said, human = self.votes.judges[judge], self.votes.human
        labelled = human.among(items)
        if len(labelled) == len(items):
            return False
        matches = human.counts[labelled, said[labelled]] >= human.per_item[labelled] / 2
        trait = Trait("the judge", ["differs", "matches"], matches.astype(int))
        return bool(imbalance([trait], np.arange(len(labelled)), self.votes.audit.per_item[labelled] > 0))

    def _answered(self, judge: str) -> Ints:
        """Returns the positions of the items that this judge answered."""
        return np.flatnonzero(self.votes.judges[judge] != UNKNOWN)

    def _rate(self, judge: str, items: Ints, labels: HumanLabels) -> Rate:
        """Returns a judge's true rate on these items from these labels, or a rate whose `reason` says why there is
        none.
        """
        said, queue = self.votes.judges[judge], self.votes.queue
        # The audit draws only undecided items, so those decided in the queue are added as they stand.
        decided = queue.among(items) if labels is self.votes.audit else items[:0]
        pool = np.setdiff1d(items, decided, assume_unique=True) if len(decided) else items
        labelled = labels.among(pool)
        rate = Rate(len(items), len(labelled), labels.source)
        if self.votes.data.comparisons is not None:
            return replace(rate, reason="Comparisons have no rate: which option of a pair comes first is arbitrary.")
        if len(labelled) < LEAST_LABELS:
            reason = (
                f"Only {len(labelled):,} of the judge's {counted(len(items), 'item')} "
                f"{'has' if len(labelled) == 1 else 'have'} a human label"
                f"{' from the audit' if self.audit_only else ''}. Label "
                "50 or more, drawn at random: the audit on the Review page draws them."
            )
            return replace(rate, reason=reason)
        rate = replace(rate, mean=self._mean(said, pool, decided, labels), notes=self._notes(judge, pool, labels))
        if not self.order:
            return replace(rate, reason="The ratings are continuous, so only their mean is estimated.")
        shares, known = labels.shares(labelled), queue.shares(decided)
        found, weight = correct_shares(shares, said[labelled], said[pool]), len(decided) / len(items)
        if weight:
            raw = np.bincount(said[items], minlength=len(found)) / len(items)
            sums = np.bincount(known.col, known.data, len(found)) / len(items)
            found = [_with_known(each, weight, sums[k], raw[k]) for k, each in enumerate(found)]
        names = self.votes.data.classes
        return replace(rate, shares={str(names[k]): found[k] for k in self.order})

    def _mean(self, said: Ints, pool: Ints, decided: Ints, labels: HumanLabels) -> Correction | None:
        """Returns the mean rating three ways, or None at the nominal level or with too few labels that are ratings."""
        if (ratings := self.ratings) is None:
            return None
        pool, decided = (items[np.isfinite(ratings[said[items]])] for items in (pool, decided))
        labelled, means = labels.mean_ratings(pool, ratings)
        if len(labelled) < LEAST_LABELS or (ends := (np.nanmin(ratings), np.nanmax(ratings)))[0] == ends[1]:
            return None
        found = correct_mean(means, ratings[said[labelled]], ratings[said[pool]], (float(ends[0]), float(ends[1])))
        decided, known = self.votes.queue.mean_ratings(decided, ratings)
        items = np.concatenate([pool, decided])
        return _with_known(found, len(decided) / len(items), known.sum() / len(items), ratings[said[items]].mean())

    def _notes(self, judge: str, items: Ints, labels: HumanLabels) -> tuple[Note, ...]:
        """Returns a warning if the labelled ones of these items do not look like a random sample, or else no note."""
        labelled = labels.per_item[items] > 0
        if labelled.all() or labels is self.votes.audit:
            return ()
        said, names = self.votes.judges[judge], self.votes.data.classes
        answers = column_trait(judge, pd.Series(names[said]).where(said != UNKNOWN))
        traits = [replace(answers, subject=f"{listed([judge])} says"), *self._traits]
        if difference := imbalance(traits, items, labelled):
            message = (
                f"The labelled items do not look like a random sample: {difference}. The rate may be off by more than "
                f"its interval. Audit {ENOUGH_AUDITED} or more items on the Review page, which draws them at random."
            )
            return (Note(NOT_RANDOM, message),)
        ranks = self._id_ranks[items]
        between = (ranks >= ranks[labelled].min()) & (ranks <= ranks[labelled].max())
        if between.sum() == labelled.sum() < len(items) - LEAST_LABELS:
            message = "The labelled items have consecutive ids. They are a fair sample only if the items were shuffled."
            return (Note("consecutive-items", message),)
        return ()

    @cached_property
    def _traits(self) -> list[Trait]:
        """Returns the traits on which a sample is checked: whether the judges agree, and the items' columns."""
        said = np.array(list(self.votes.judges.values()))
        highest = said.max(axis=0)
        differ = ((said != highest) & (said != UNKNOWN)).any(axis=0)
        judges = [Trait("the judges", ["agree", "differ"], differ.astype(int))] if len(said) > 1 and self.order else []
        return judges + column_traits(self.votes.data)

    @cached_property
    def _id_ranks(self) -> Ints:
        """Returns each item's rank by its id, with shorter ids first so that 2 comes before 10."""
        ids = pd.Series(self.votes.data.items.astype("str"))
        return np.argsort(np.lexsort((ids.rank().to_numpy(), ids.str.len().to_numpy())))


def _with_known(found: Correction, weight: float, known: float, raw: float) -> Correction:
    """Returns an estimate for all the items, given one for some. The rest, `weight` of all, are
    known to add `known`.
    """

    def whole(part: Estimate) -> Estimate:
        return Estimate(*(float(known + (1 - weight) * end) for end in (part.value, part.low, part.high)))

    return Correction(float(raw), whole(found.alone), whole(found.corrected), found.to_halve)
