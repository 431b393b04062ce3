"""Each class's share as the people would have labelled all the items that a judge answered."""

from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.intervals import Estimate, number
from mlabel_core.analysis.judging import sampling
from mlabel_core.analysis.judging.ppi import Correction, correct_mean, correct_shares
from mlabel_core.analysis.judging.sampling import Trait
from mlabel_core.analysis.judging.votes import HumanLabels, JudgedVotes
from mlabel_core.data.dataset import UNKNOWN, Note
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed, roughly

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
    """`shares` is by class, and empty where `reason` says why. `mean` is the mean rating, at an ordered level."""

    items: int
    labelled: int
    source: str
    shares: dict[str, Correction] = field(default_factory=dict)
    mean: Correction | None = None
    reason: str | None = None
    notes: tuple[Note, ...] = ()

    @property
    def looks_random(self) -> bool:
        return all(note.code != NOT_RANDOM for note in self.notes)

    def of(self, name: str | None) -> Correction | None:
        """A class's share or, given no class, the mean rating."""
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
        doubt = (
            "" if self.looks_random else ", but only if the labelled items are a fair sample, which they seem not to be"
        )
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
    return {**asdict(found.corrected), "raw": found.raw, "people": asdict(found.alone), "to_halve": found.to_halve}


@dataclass(frozen=True, eq=False)
class Rates:
    """`order` holds the positions of the classes to report, and `ratings` each class's number at an ordered level."""

    votes: JudgedVotes
    order: list[int]
    ratings: Floats | None = None
    audit_only: bool = False

    def overall(self, judge: str) -> Rate:
        return self._choose(judge)[1]

    def by(self, judge: str, column: str) -> dict[str, Rate]:
        """Within each value of a column, from the labelled items that have that value."""
        data, answered = self.votes.data, self._answered(judge)
        trait = sampling.column_trait(column, data.content.rename(columns=str)[column])
        labels, codes = self._choose(judge)[0], trait.codes[answered]
        parts = {name: answered[codes == code] for code, name in [*enumerate(trait.values), (UNKNOWN, "(empty)")]}
        return {name: self._rate(judge, items, labels) for name, items in parts.items() if len(items)}

    def _choose(self, judge: str) -> tuple[HumanLabels, Rate]:
        """The audit is random by design, so it takes over from labels that do not look so."""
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
        """Items picked because the judge got them wrong can look like the rest in all but that."""
        said, human = self.votes.judges[judge], self.votes.human
        labelled = human.among(items)
        if len(labelled) == len(items):
            return False
        matches = human.counts[labelled, said[labelled]] >= human.per_item[labelled] / 2
        trait = Trait("the judge", ["differs", "matches"], matches.astype(int))
        return bool(sampling.imbalance([trait], np.arange(len(labelled)), self.votes.audit.per_item[labelled] > 0))

    def _answered(self, judge: str) -> Ints:
        return np.flatnonzero(self.votes.judges[judge] != UNKNOWN)

    def _rate(self, judge: str, items: Ints, labels: HumanLabels) -> Rate:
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
        if (ratings := self.ratings) is None:
            return None
        pool, decided = (items[np.isfinite(ratings[said[items]])] for items in (pool, decided))
        labelled, means = labels.mean_ratings(pool, ratings)
        if len(labelled) < LEAST_LABELS or (ends := (np.nanmin(ratings), np.nanmax(ratings)))[0] == ends[1]:
            return None
        found = correct_mean(means, ratings[said[labelled]], ratings[said[pool]], ends)
        decided, known = self.votes.queue.mean_ratings(decided, ratings)
        items = np.concatenate([pool, decided])
        return _with_known(found, len(decided) / len(items), known.sum() / len(items), ratings[said[items]].mean())

    def _notes(self, judge: str, items: Ints, labels: HumanLabels) -> tuple[Note, ...]:
        labelled = labels.per_item[items] > 0
        if labelled.all() or labels is self.votes.audit:
            return ()
        said, names = self.votes.judges[judge], self.votes.data.classes
        answers = sampling.column_trait(judge, pd.Series(names[said]).where(said != UNKNOWN))
        traits = [replace(answers, subject=f"{listed([judge])} says"), *self._traits]
        if difference := sampling.imbalance(traits, items, labelled):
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
        said = np.array(list(self.votes.judges.values()))
        highest = said.max(axis=0)
        differ = ((said != highest) & (said != UNKNOWN)).any(axis=0)
        judges = [Trait("the judges", ["agree", "differ"], differ.astype(int))] if len(said) > 1 and self.order else []
        return judges + sampling.column_traits(self.votes.data)

    @cached_property
    def _id_ranks(self) -> Ints:
        """Shorter ids first, so that 2 comes before 10."""
        ids = pd.Series(self.votes.data.items.astype("str"))
        return np.argsort(np.lexsort((ids.rank().to_numpy(), ids.str.len().to_numpy())))


def _with_known(found: Correction, weight: float, known: float, raw: float) -> Correction:
    """An estimate for some of the items, with the rest, `weight` of all, known to add `known`."""

    def whole(part: Estimate) -> Estimate:
        return Estimate(*(float(known + (1 - weight) * end) for end in (part.value, part.low, part.high)))

    return Correction(float(raw), whole(found.alone), whole(found.corrected), found.to_halve)
