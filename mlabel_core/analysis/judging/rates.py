"""Each class's share as the people would have labelled all of a judge's items."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.intervals import number
from mlabel_core.analysis.judging.mistakes import MOST_CLASSES
from mlabel_core.analysis.judging.ppi import Correction, correct_mean, correct_shares
from mlabel_core.analysis.judging.votes import HumanLabels, JudgedVotes, imbalance, in_parts
from mlabel_core.data.dataset import UNKNOWN, Note
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, roughly

LEAST_LABELS = 5
ENOUGH_AUDITED = 30
NOT_RANDOM = "not-random"
RATE_EXPLAINED = (
    "The judge saw every item, but may be biased. The people saw only some, so their figure is rough. The items that "
    "both saw show the judge's bias, which is then taken out of its figure for all. This is prediction-powered "
    "inference, PPI++ (Angelopoulos, Duchi and Zrnic 2023)."
)


class Rate:
    """One judge's true rate on some of its items, estimated from some human `labels`.

    Attributes:
        items, labelled: the numbers of those items, and of the ones that the estimate has a human label for.
        shares: by class, empty where `reason` says why.
        mean: the mean rating, at an ordered level.
        notes: warnings that the labelled items may not be a random sample.
    """

    def __init__(self, votes: JudgedVotes, judge: str, items: Ints, labels: HumanLabels) -> None:
        """Estimates the shares and the mean rating on these items, or sets the reason why it cannot."""
        self.votes = votes
        self.judge = judge
        self.said = votes.judges[judge]
        self.labels = labels
        # The audit draws only undecided items, so those decided in the queue are added as they stand.
        decided = votes.queue.among(items) if labels is votes.audit else items[:0]
        pool = np.setdiff1d(items, decided, assume_unique=True) if len(decided) else items
        self.items = len(items)
        self.labelled = len(labels.among(pool))
        self.shares: dict[str, Correction] = {}
        self.mean: Correction | None = None
        self.notes: list[Note] = []
        self.reason: str | None = None
        if votes.data.comparisons is not None:
            self.reason = "Comparisons have no rate: which option of a pair comes first is arbitrary."
        elif self.labelled < LEAST_LABELS:
            source = "" if labels is votes.human else " from the audit"
            self.reason = (
                f"Only {self.labelled:,} of the judge's {counted(self.items, 'item')} "
                f"{'has' if self.labelled == 1 else 'have'} a human label{source}. Label 50 or more, drawn at random: "
                "the audit on the Review page draws them."
            )
        else:
            self.mean = self._mean(pool, decided)
            self.notes = self._notes(pool)
            self.shares = self._shares(pool, decided) if votes.classes else {}
            self.reason = None if votes.classes else "The ratings are continuous, so only their mean is estimated."

    def _shares(self, pool: Ints, decided: Ints) -> dict[str, Correction]:
        """Returns a dictionary from each class's name to the estimates of its share. The items in `pool` are estimated,
        and the `decided` ones known.
        """
        labelled = self.labels.among(pool)
        known = self.votes.queue.shares(decided).sum(axis=0) / self.items
        found = correct_shares(self.labels.shares(labelled), self.said[labelled], self.said[pool])
        raw = np.bincount(self.said[np.append(pool, decided)], minlength=len(found)) / self.items
        weight = len(decided) / self.items
        return {name: found[at].with_known(weight, known[at], raw[at]) for name, at in self.votes.classes.items()}

    def _mean(self, pool: Ints, decided: Ints) -> Correction | None:
        """Returns the estimates of the mean rating, or None at the nominal level or with too few rated items."""
        if (ratings := self.votes.ratings) is None:
            return None
        said = ratings[self.said]
        pool, decided = (items[np.isfinite(said[items])] for items in (pool, decided))
        labelled, means = self.labels.mean_ratings(pool, ratings)
        low, high = pd.Series(ratings).agg(["min", "max"])
        if len(labelled) < LEAST_LABELS or low == high:
            return None
        found = correct_mean(means, said[labelled], said[pool], (low, high))
        decided, known = self.votes.queue.mean_ratings(decided, ratings)
        items = np.append(pool, decided)
        return found.with_known(len(decided) / len(items), known.sum() / len(items), said[items].mean())

    def _notes(self, items: Ints) -> list[Note]:
        """Returns a list with one warning if the labelled items do not look like a random sample of these items, and
        otherwise an empty list.
        """
        votes = self.votes
        labelled = self.labels.per_item[items] > 0
        if labelled.all() or self.labels is votes.audit:
            return []
        answers = in_parts(pd.Series(votes.data.classes[self.said]).where(self.said != UNKNOWN))
        if difference := imbalance([(f"{listed([self.judge])} says", answers), *votes.traits], items, labelled):
            message = (
                f"The labelled items do not look like a random sample: {difference}. The rate may be off by more than "
                f"its interval. Audit {ENOUGH_AUDITED} or more items on the Review page, which draws them at random."
            )
            return [Note(NOT_RANDOM, message)]
        ranks = votes.id_ranks[items]
        between = (ranks >= ranks[labelled].min()) & (ranks <= ranks[labelled].max())
        if between.sum() == labelled.sum() < len(items) - LEAST_LABELS:
            message = "The labelled items have consecutive ids. They are a fair sample only if the items were shuffled."
            return [Note("consecutive-items", message)]
        return []

    def by(self, column: str) -> dict[str, "Rate"]:
        """Returns a dictionary from each value of an items' column to the judge's Rate on the items with that value."""
        values = in_parts(self.votes.data.content.rename(columns=str)[column])
        answered = self.said != UNKNOWN
        names = [*enumerate(values.categories), (UNKNOWN, "(empty)")]
        parts = {name: np.flatnonzero(answered & (values.codes == code)) for code, name in names}
        return {name: Rate(self.votes, self.judge, items, self.labels) for name, items in parts.items() if len(items)}

    @property
    def looks_random(self) -> bool:
        """Returns whether the labelled items passed the check that they look like the rest."""
        return all(note.code != NOT_RANDOM for note in self.notes)

    def of(self, name: str | None) -> Correction | None:
        """Returns the estimates of the named class's share or, given None, of the mean rating. It is None if that
        figure was not estimated.
        """
        return self.mean if name is None else self.shares.get(name)

    def sentence(self, focus: str | None) -> str:
        """Returns a sentence with the true share of the class `focus`, or the mean rating, beside the judge's own."""
        if (found := self.of(focus)) is None:
            return f"The true rate cannot be estimated. {self.reason or 'Too few of the labels are ratings.'}"
        items, figures = counted(self.items, "item"), (*astuple(found.corrected), found.raw)
        value, low, high, raw = (number(each, percent=focus is not None) for each in figures)
        label = f"label {value} of the {items} {listed([focus])}"
        claim = f"rate the {items} {value} on average" if focus is None else label
        doubt = "" if self.looks_random else ", but only if the labelled items are a fair sample"
        return f"People would {claim} (95% interval {low} to {high}), where {listed([self.judge])} says {raw}{doubt}."

    def precision(self, focus: str | None) -> str:
        """Returns sentences on what the rate rests on and what would halve its interval, or "" without a rate."""
        if (found := self.of(focus)) is None:
            return ""
        more = f"About {roughly(found.to_halve)} more labelled items would halve the interval"
        if not (left := self.items - self.labelled):
            return f"Every item has a human label, so the judge adds nothing here. {more}, if they are new items."
        rests = f"It rests on {counted(self.labelled, 'item')} with a human label, from {self.labels.source}."
        too_few = f"which is for all items like these. That takes new items too: only {left:,} are left"
        return f"{rests} {more}, {too_few if found.to_halve > left else 'if drawn at random'}."

    def table(self) -> pd.DataFrame:
        """Returns a table of text with the three estimates, in a row for each common class and for any mean rating."""
        commonest = sorted(self.shares, key=lambda name: -self.shares[name].corrected.value)[:MOST_CLASSES]
        rows = [{"Class": name, **each.cells(percent=True)} for name, each in self.shares.items() if name in commonest]
        return pd.DataFrame(rows + ([{"Class": "Mean rating", **self.mean.cells(percent=False)}] if self.mean else []))

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary of the shares, the mean and what they rest on, as the command prints them."""
        return {
            "shares": {name: found.to_json() for name, found in self.shares.items()} or None,
            "shares_reason": self.reason,
            "mean": self.mean and self.mean.to_json(),
            "items": self.items,
            "labelled_items": self.labelled,
            "labels_from": self.labels.source,
            "looks_random": self.looks_random,
        }


def true_rate(votes: JudgedVotes, judge: str, *, audit_only: bool) -> Rate:
    """Returns a Rate: each class's share of all a judge's items, as the people would have labelled them. A large enough
    audit replaces human labels that look picked.
    """
    said = votes.judges[judge]
    human = votes.human
    audit = votes.audit
    items = np.flatnonzero(said != UNKNOWN)
    rate = Rate(votes, judge, items, audit if audit_only else human)
    if audit_only or len(audit.among(items)) < ENOUGH_AUDITED or rate.labelled == rate.items:
        return rate
    # The labels were also picked if the judge matches the audit clearly more or less often than it matches the others.
    labelled = human.among(items)
    matches = pd.Categorical(human.counts[labelled, said[labelled]] >= human.per_item[labelled] / 2)
    if rate.looks_random and not imbalance([("", matches)], np.arange(len(labelled)), audit.per_item[labelled] > 0):
        return rate
    rate = Rate(votes, judge, items, audit)
    message = "The people's items do not look like a random sample, so only the audit is used."
    rate.notes = [Note("audit-alone", message)]
    return rate
