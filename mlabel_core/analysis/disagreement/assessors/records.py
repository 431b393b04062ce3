"""Each assessor's volume, habits, agreement with the others, accuracy on gold and flag."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mlabel_core.analysis.disagreement.assessors.flags import (
    KINDS,
    LEAST_ASSESSORS,
    LEAST_VOTES,
    NEAR_COPY,
    Flag,
    find_flags,
)
from mlabel_core.analysis.disagreement.assessors.panel import Pairwise, Panel
from mlabel_core.analysis.disagreement.intervals import Shares, mean_shares, proportions
from mlabel_core.analysis.disagreement.tally import Tally, ratio
from mlabel_core.data.dataset import UNKNOWN, Dataset, Names
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed, told_apart

MOST_CLASSES_PROFILED = 25
MOST_ASSESSORS_DRAWN = 40

_NUMBERED_VOTE = re.compile(
    r"(rating|label|vote|answer|response|judge?ment|annotation|score)\W?_?[0-9]+", re.IGNORECASE
)


def count_people(data: Dataset) -> int | None:
    """Returns the number of assessors, or None if they are unnamed or only numbered votes, such as rating1."""
    if data.assessors is None or all(_NUMBERED_VOTE.fullmatch(str(name)) for name in data.assessors):
        return None
    return len(data.assessors)


@dataclass(frozen=True)
class Leaning:
    """An assessor's `own` mean rating, or share of the class at `position`, beside the others' on the same items."""

    assessor: int
    position: int | None
    own: float
    usual: float


@dataclass(frozen=True, eq=False)
class Profile:
    """One assessor, over the classes that matter most to them.

    `habits` are their shares of votes, and `usual` the others' shares on the same items. A row of `confusion` is the
    reference's class and a column their vote; `row_totals` also counts votes for the classes left out.
    """

    classes: Ints
    habits: Shares
    usual: Floats
    confusion: Ints
    row_totals: Ints


@dataclass(frozen=True, eq=False)
class AssessorAgreement:
    """`sides` gives each assessor's group where groups are known to differ, and is called only for the flags."""

    data: Dataset
    panel: Panel
    sides: Callable[[], Ints | None] = lambda: None

    @property
    def names(self) -> Names:
        """Returns the assessors' names."""
        assert self.data.assessors is not None
        return self.data.assessors

    @cached_property
    def volume(self) -> Ints:
        """Returns each assessor's number of votes, shape (assessors,)."""
        assert self.data.votes.assessor is not None
        return np.bincount(self.data.votes.assessor, minlength=len(self.names))

    @cached_property
    def agreement(self) -> Shares:
        """The share of the other votes on an item that match theirs, averaged over their items."""
        panel = self.panel
        met = panel.others > 0
        return mean_shares(panel.assessor[met], panel.allies[met] / panel.others[met], len(self.names))

    def mean_agreement(self, *, without: int | None = None) -> float:
        """Each assessor weighs as much as their votes."""
        shares = self.agreement[np.flatnonzero(np.arange(len(self.names)) != without)]
        return float(np.nansum(shares.value * shares.count) / max(shares.count.sum(), 1))

    @cached_property
    def accuracy(self) -> Shares:
        record = self.panel.record(self.data.gold[self.panel.item])
        return proportions(record.matches, record.size)

    @cached_property
    def may_not_be_people(self) -> bool:
        """Returns whether the names are those of numbered votes, such as rating1, and not of people."""
        return count_people(self.data) is None

    @cached_property
    def flags(self) -> dict[int, Flag]:
        if self.may_not_be_people:
            return {}
        return {flag.assessor: flag for flag in find_flags(self.data, self.panel, self.sides())}

    def flags_json(self) -> list[dict[str, str]]:
        """Returns each flag's assessor, kind and evidence."""
        flags = self.flags.values()
        return [{"assessor": str(self.names[f.assessor]), "kind": f.kind, "evidence": f.evidence} for f in flags]

    def strongest_leaning(self, ratings: Floats | None) -> Leaning | None:
        """Returns the assessor whose ratings, or whose use of one class, stand furthest from the others', or None.

        The gap must be beyond chance, allowing for the search, and at least a tenth of the votes or a third of the
        ratings' standard deviation. `ratings` holds each class's number where the classes are a scale.
        """
        panel, found = self.panel, []
        commonest = np.argsort(-np.bincount(panel.choice), kind="stable")[:MOST_CLASSES_PROFILED].tolist()
        for position in commonest if ratings is None else [None]:
            value = (panel.choice == position) * 1.0 if ratings is None else ratings[panel.choice]
            item, who, value = (each[np.isfinite(value)] for each in (panel.item, panel.assessor, value))
            unit = np.abs(value).max(initial=0) or 1
            value, others = value / unit, np.bincount(item)[item] - 1
            gap = ratio(np.bincount(item, value)[item] - value, others) - value
            n, own, total, squares = (
                np.bincount(who[others > 0], x[others > 0]) for x in (value**0, value, -gap, gap**2)
            )
            size = ratio(total, n, otherwise=0) / (0.1 if ratings is None else value.std() / 3 or 1)
            z = ratio(total, np.sqrt(squares), otherwise=0)
            size, z = (size, z) if ratings is None else (np.abs(size), np.abs(z))
            needed = -ndtri(0.005 / max(len(self.judged), 1) / (len(commonest) if ratings is None else 2))
            for at in np.flatnonzero((n >= LEAST_VOTES) & (size >= 1) & (z > needed)):
                means = unit * own[at] / n[at], unit * (own[at] - total[at]) / n[at]
                found.append((size[at], Leaning(int(at), position, *means)))
        return max(found, key=lambda each: each[0])[1] if found else None

    @cached_property
    def suspects(self) -> list[int]:
        """Whom to exclude for the flags. Of a set of copies the busiest stays, as do all who may only share a view."""
        rank = {who: place for place, who in enumerate(self.flags)}
        copies = [(who, flag.partner) for who, flag in self.flags.items() if flag.dependence >= NEAR_COPY]
        lesser = {max(who, partner or 0, key=lambda each: rank.get(each, len(rank))) for who, partner in copies}
        return [who for who, flag in self.flags.items() if flag.partner is None or who in lesser]

    @cached_property
    def judged(self) -> Ints:
        """Those with enough votes beside other people's to be held to account."""
        return np.flatnonzero(self.agreement.count >= LEAST_VOTES)

    @cached_property
    def flag_limits(self) -> str:
        """Whom the flags do not cover; empty if they cover everyone."""
        if self.may_not_be_people:
            return (
                f"Names such as {listed([self.names[0]])} suggest an item's first or second vote, whoever gave it, so "
                "nobody is judged. If each is one person, name the columns after them."
            )
        if np.count_nonzero(self.panel.volume) < LEAST_ASSESSORS:
            return "Flags need three assessors: of two who differ, the votes cannot show which is wrong."
        if unjudged := len(self.names) - len(self.judged):
            return f"Not judged: {counted(unjudged, 'assessor')} with fewer than {LEAST_VOTES} votes to compare."
        return ""

    @cached_property
    def ranking(self) -> Ints:
        """The flagged first, then from the most surely low agreement, so that a few votes do not lead the list."""
        flagged = np.array(list(self.flags), dtype=np.intp)
        rest = np.argsort(self.agreement.high, kind="stable")
        return np.concatenate([flagged, rest[~np.isin(rest, flagged)]])

    def pairwise(self, most: int = MOST_ASSESSORS_DRAWN) -> Pairwise:
        """Among the busiest assessors."""
        return Pairwise.of(self.panel, np.sort(np.argsort(-self.panel.volume, kind="stable")[:most])).clustered()

    def profile(self, assessor: int, *, against_gold: bool = False, order: Ints | None = None) -> Profile:
        panel, n_classes = self.panel, len(self.data.classes)
        votes = panel.votes_of(assessor)
        choice = panel.choice[votes]
        reference = self.data.gold[panel.item[votes]] if against_gold else panel.verdict[votes]
        known = reference != UNKNOWN
        given, expected = (np.bincount(of, minlength=n_classes) for of in (choice, reference[known]))
        order = np.array(self.data.display_order) if order is None else order
        classes = order[np.sort(np.argsort(-(given + expected)[order], kind="stable")[:MOST_CLASSES_PROFILED])]
        place = np.full(n_classes, len(classes))
        place[classes] = np.arange(len(classes))
        confusion = np.zeros((len(classes) + 1,) * 2, dtype=np.intp)
        np.add.at(confusion, (place[reference[known]], place[choice[known]]), 1)
        habits = proportions(given[classes], np.full(len(classes), len(votes)))
        return Profile(classes, habits, self._others_shares(votes)[classes], confusion[:-1, :-1], expected[classes])

    def _others_shares(self, votes: Ints) -> Floats:
        panel = self.panel
        votes = votes[panel.others[votes] > 0]
        if not len(votes):
            return np.full(panel.shape[2], np.nan)
        weight = 1 / (panel.others[votes] * len(votes))
        everyone = self._tally.counts[panel.item[votes]].T @ weight
        return np.asarray(np.maximum(everyone - np.bincount(panel.choice[votes], weight, panel.shape[2]), 0))

    @cached_property
    def _tally(self) -> Tally:
        return Tally.of(self.panel.item, self.panel.choice, None, (self.panel.shape[0], self.panel.shape[2]))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per assessor in the order of `ranking`, indexed by position."""
        panel = self.panel
        given = Tally.of(panel.assessor, panel.choice, None, panel.shape[1:]).counts
        top = proportions(given.max(axis=1).toarray(), panel.volume)
        favourites = zip(told_apart(self.data.classes[given.argmax(axis=1)], 24), top.value, top.count, strict=True)
        table = pd.DataFrame({"Assessor": self.names.astype("str")})
        if self.flags:
            table["Flag"] = [KINDS[self.flags[who].kind] if who in self.flags else "" for who in table.index]
        if self.data.groups:
            table["Group"] = [self.data.groups.get(name, "") for name in self.names]
        table["Votes"] = self.volume
        table["Agreement"], table["Agreement interval"] = self.agreement.value.round(2), self.agreement.intervals()
        if self.accuracy.count.any():
            table["Gold accuracy"], table["Gold interval"] = self.accuracy.value.round(2), self.accuracy.intervals()
            table["Gold votes"] = self.accuracy.count.astype(int)
        table["Commonest vote"] = [f"{name} ({share:.0%})" if n else "" for name, share, n in favourites]
        return table.iloc[self.ranking]
