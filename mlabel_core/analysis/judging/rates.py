"""Each class's share as the people would have labelled all of a judge's items.

This is prediction-powered inference with a tuned weight: PPI++ (Angelopoulos, Duchi and Zrnic 2023).

The estimate is the human labels' mean, plus λ times the judge's mean on the unlabelled items less its mean on the
labelled ones. λ follows the slope of the labels on the judge's answers, so a useless judge changes nothing. For a
class's share, that comes to weighing the labels by how often the judge names the class:

    share = q · (the people's share where it does) + (1 − q) · (their share where it does not)

The normal interval is too short for a rare class. This one is Wilson's, for the number of labels that would be as
precise alone, with half a pseudo-count each way in the variances. On large samples the two are the same.
"""

from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Estimate, bounded_mean, number
from mlabel_core.analysis.judging.mistakes import MOST_CLASSES
from mlabel_core.analysis.judging.votes import HumanLabels, JudgedVotes, imbalance, in_parts
from mlabel_core.data.dataset import UNKNOWN, Note
from mlabel_core.inference.scoring import wilson_bounds
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, listed, roughly

LEAST_LABELS = 5
ENOUGH_AUDITED = 30
NOT_RANDOM = "not-random"
RATE_EXPLAINED = (
    "The judge saw every item, but may be biased. The people saw only some, so their figure is rough. The items that "
    "both saw show the judge's bias, which is then taken out of its figure for all. This is prediction-powered "
    "inference, PPI++ (Angelopoulos, Duchi and Zrnic 2023)."
)


@dataclass(frozen=True)
class Correction:
    """One quantity three ways. `to_halve` is how many more labelled items would halve the corrected interval."""

    raw: float
    alone: Estimate
    corrected: Estimate
    to_halve: int

    def with_known(self, weight: float, known: float, raw: float) -> "Correction":
        """Returns a new `Correction`, whose estimates of a share or mean rating also cover some items with known
        labels. Those items are `weight` of all, and add `known` to each estimate.
        """
        parts = (self.alone, self.corrected)
        alone, corrected = (Estimate(*(float(known + (1 - weight) * end) for end in astuple(each))) for each in parts)
        return Correction(float(raw), alone, corrected, self.to_halve)

    def cells(self, *, percent: bool) -> dict[str, str]:
        """Returns a dictionary from heading to text, for the corrected estimate, the people's and the judge's."""
        corrected, alone = (each.spelled(percent=percent) for each in (self.corrected, self.alone))
        return {"Corrected": corrected, "People alone": alone, "Judge alone": number(self.raw, percent=percent)}

    def to_json(self) -> dict[str, object]:
        """Returns a dictionary of the corrected estimate, with the judge's `raw` one, the `people`'s and `to_halve`."""
        return {**asdict(self.corrected), "raw": self.raw, "people": asdict(self.alone), "to_halve": self.to_halve}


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
        """Returns a dictionary from each class's name to a `Correction`, which holds its share by the judge alone, by
        the people alone and corrected. The items in `pool` are estimated, and the `decided` ones known.
        """
        labelled = self.labels.among(pool)
        known = self.votes.queue.shares(decided).sum(axis=0) / self.items
        found = correct_shares(self.labels.shares(labelled), self.said[labelled], self.said[pool])
        raw = np.bincount(self.said[np.append(pool, decided)], minlength=len(found)) / self.items
        weight = len(decided) / self.items
        return {name: found[at].with_known(weight, known[at], raw[at]) for name, at in self.votes.classes.items()}

    def _mean(self, pool: Ints, decided: Ints) -> Correction | None:
        """Returns a `Correction`, which holds the mean rating by the judge alone, by the people alone and corrected. It
        is None at the nominal level or with too few rated items.
        """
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
        """Returns a list with one warning `Note` if the labelled items do not look like a random sample of these items,
        and otherwise an empty list.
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
        """Returns a dictionary from each value of an items' column to a `Rate`, which holds the classes' estimated
        shares among the judge's items with that value.
        """
        values = in_parts(self.votes.data.content.rename(columns=str)[column])
        answered = self.said != UNKNOWN
        names = [*enumerate(values.categories), (UNKNOWN, "(empty)")]
        parts = {name: np.flatnonzero(answered & (values.codes == code)) for code, name in names}
        return {name: Rate(self.votes, self.judge, items, self.labels) for name, items in parts.items() if len(items)}

    @property
    def looks_random(self) -> bool:
        """Returns whether the items that people labelled look like a random sample of the judge's items."""
        return all(note.code != NOT_RANDOM for note in self.notes)

    def of(self, name: str | None) -> Correction | None:
        """Returns a `Correction`, which holds the named class's share by the judge alone, by the people alone and
        corrected. Given None, it holds the mean rating. The result is None if that figure was not estimated.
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
        """Returns sentences on how many human labels the estimated share or mean rating rests on, and how many more
        would halve its interval, or "" if there is no estimate.
        """
        if (found := self.of(focus)) is None:
            return ""
        more = f"About {roughly(found.to_halve)} more labelled items would halve the interval"
        if not (left := self.items - self.labelled):
            return f"Every item has a human label, so the judge adds nothing here. {more}, if they are new items."
        rests = f"It rests on {counted(self.labelled, 'item')} with a human label, from {self.labels.source}."
        too_few = f"which is for all items like these. That takes new items too: only {left:,} are left"
        return f"{rests} {more}, {too_few if found.to_halve > left else 'if drawn at random'}."

    def table(self) -> pd.DataFrame:
        """Returns a DataFrame of text with the columns "Corrected", "People alone" and "Judge alone", in a row for each
        common class's share and for any mean rating.
        """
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
    """Returns a `Rate`, which holds each class's share of all a judge's items as the people would have labelled them. A
    large enough random audit replaces human labels that look picked.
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


def correct_shares(labels: sparse.coo_array, said: Ints, said_on_all: Ints) -> list[Correction]:
    """Returns a list of Corrections: each class's share by the judge alone, by the people alone and corrected.

    `labels` is (labelled items, classes), and `said` holds the judge's classes for those items.
    """
    (n, n_classes), total = labels.shape, len(said_on_all)
    raw = np.bincount(said_on_all, minlength=n_classes) / total
    named, is_named = np.bincount(said, minlength=n_classes), said[labels.row] == labels.col

    whole = _Stratum(np.full(n_classes, n), labels.col, labels.data)
    yes = _Stratum(named, labels.col[is_named], labels.data[is_named])
    no = _Stratum(n - named, labels.col[~is_named], labels.data[~is_named])
    helps = (named > 0) & (named < n) & (yes.mean > no.mean) & (n < total)

    value = np.where(helps, raw * yes.mean + (1 - raw) * no.mean, whole.mean)
    smoothed = np.where(helps, raw * yes.smoothed + (1 - raw) * no.smoothed, whole.smoothed)
    from_labels = np.where(helps, raw**2 * yes.variance + (1 - raw) ** 2 * no.variance, whole.variance)
    from_judge = np.where(helps, (yes.mean - no.mean) ** 2 * raw * (1 - raw) / total, 0)
    alone = _wilson(whole.mean, whole.smoothed, whole.variance)
    corrected = _wilson(value, smoothed, from_labels + from_judge)
    return [
        Correction(float(raw[k]), alone[k], corrected[k], _to_halve(from_labels[k], from_judge[k], n, total))
        for k in range(n_classes)
    ]


def correct_mean(labels: Floats, said: Floats, said_on_all: Floats, ends: tuple[float, float]) -> Correction:
    """Returns a Correction that holds the mean rating by the judge alone, by the people alone and corrected.

    `said` holds the judge's ratings of the labelled items, and `ends` are those of the scale.
    """
    n = len(labels)
    total = len(said_on_all)
    low, high = ends
    # On a scale from 0 to 1, the squares of huge or tiny ratings neither overflow nor vanish.
    labels, said, said_on_all = ((each - low) / (high - low) for each in (labels, said, said_on_all))
    best = max(np.mean((said - said.mean()) * labels) / said.var(), 0) if np.ptp(said) and n < total else 0
    slope = min(best, total / max(total - n, 1))  # λ is at most 1.
    value = labels.mean() + slope * (said_on_all.mean() - said.mean())
    from_labels = np.var(labels - slope * said) / (n - 2 if slope else n - 1)
    from_judge = slope * (2 * best - slope) * said_on_all.var() / total

    def as_rating(mean: float, variance: float) -> Estimate:
        """Returns an `Estimate` on the ratings' own scale, from a mean and its variance on the scale from 0 to 1."""
        found = bounded_mean(mean, variance, n, (0, 1))
        return Estimate(*(float(low + (high - low) * each) for each in astuple(found)))

    raw = float(low + (high - low) * said_on_all.mean())
    alone = as_rating(labels.mean(), labels.var() / (n - 1))
    # Labels that are all alike have no variance, but their interval still has a width.
    more = _to_halve(from_labels + 0.25 / n**2, from_judge, n, total)
    return Correction(raw, alone, as_rating(value, from_labels + from_judge), more)


class _Stratum:
    """Each class's mean share on some of the labelled items, and that mean's variance."""

    def __init__(self, size: Ints, classes: Ints, shares: Floats) -> None:
        """Sums the `shares` by their `classes`. `size` is the number of items in each class's stratum."""
        sums, squares = (np.bincount(classes, shares**power, len(size)) for power in (1, 2))
        self.mean = sums / np.maximum(size, 1)
        self.smoothed = (sums + 0.5) / (size + 1)
        self.variance = ((squares + 0.5) / (size + 1) - self.smoothed**2) / np.maximum(size, 1)


def _wilson(value: Floats, smoothed: Floats, variance: Floats) -> list[Estimate]:
    """Returns a list with an `Estimate` for each share: its value and Wilson's interval, for the number of trials that
    would give this variance.
    """
    value, trials = np.clip(value, 0, 1), smoothed * (1 - smoothed) / variance
    low, high = wilson_bounds(value * trials, trials)
    rows = np.column_stack([value, np.minimum(low, value), np.maximum(high, value)])
    return [Estimate(*row) for row in rows.tolist()]


def _to_halve(from_labels: float, from_judge: float, n: int, total: int) -> int:
    """Returns how many more labelled items would halve an interval whose variance has these two parts.

    Labels shrink only their own part until every item has one. After that it takes new items.
    """
    target = (from_labels + from_judge) / 4
    if from_labels * n / total + from_judge < target:
        return round(from_labels * n / (target - from_judge)) - n
    return round((from_labels * n + from_judge * total) / target) - n if target else 0
