"""Each assessor's volume, habits, agreement with the others and accuracy on gold, and the flags that votes raise.

A flag says that someone's votes look random, constant, swapped or copied, and gives the evidence. Gold plays no part.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc, comb, ndtri

from mlabel_core.analysis.disagreement.assessors.panel import MatchCounts, VotePanel
from mlabel_core.analysis.disagreement.intervals import mean_shares, proportions
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.tally import Tally, largest, ratio
from mlabel_core.inference.dependence import DependentPair, dependent_pairs
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed, told_apart

LEAST_VOTES = 20
LEAST_ASSESSORS = 3
MOST_CLASSES_PROFILED = 25
NEAR_COPY = 0.8

KINDS = {
    "constant": "Always voting the same",
    "swap": "Swapping two classes",
    "random": "Voting at random",
    "copy": "Sharing mistakes",
}
_NUMBERED_VOTE = re.compile(r"(?i)(rating|label|vote|answer|response|judge?ment|annotation|score)\W?_?[0-9]+")


@dataclass(frozen=True)
class Flag:
    """A reason to look at an assessor's work. `kind` is a key of KINDS. Shared mistakes name the other as `partner`."""

    kind: str
    evidence: str
    partner: int | None = None
    dependence: float = 0


def find_flags(data: Dataset, panel: VotePanel, sides: Ints | None) -> dict[int, Flag]:
    """Returns a dict from an assessor's position to a `Flag`, which gives the evidence that their votes look constant,
    swapped, random or copied. It is in order of kind and then busiest first.

    Of two assessors, neither gets one. `sides` gives each assessor's group where groups are known to differ. Nobody is
    flagged for voting as their own side does, so a minority's view is not taken for carelessness.
    """
    assert data.assessors is not None
    sides = np.full(len(data.assessors), UNKNOWN) if sides is None else sides
    flags = _careless(panel, data)
    for side in set(sides[list(flags)].tolist()) - {UNKNOWN}:
        among_their_own = _careless(panel.where(sides[panel.assessor] == side), data)
        flags = {who: flag for who, flag in flags.items() if sides[who] != side or who in among_their_own}
    for who in _like_minded(panel, [who for who, flag in flags.items() if flag.kind == "random"]):
        del flags[who]
    pairs = _dependent(data, np.ones(len(sides), bool))
    for side in {sides[first] for first, second in pairs if sides[first] == sides[second]} - {UNKNOWN}:
        own = _dependent(data, sides == side)
        pairs = {two: pair for two, pair in pairs.items() if (sides[list(two)] != side).any() or two in own}
    for two, pair in pairs.items():
        cause = "A shared view would do that, and so would some copying."
        if pair.dependence >= NEAR_COPY:
            cause = "That is close enough to suggest copying, though the votes cannot show who copied whom."
        expected = f"where independent assessors as good as these would match on about {pair.expected:.0%}"
        for who, partner in (two, two[::-1]):
            seen = f"Matches {listed([data.assessors[partner]])} on {pair.matches:,} of {pair.items:,} shared items"
            flags.setdefault(who, Flag("copy", f"{seen}, {expected}. {cause}", partner, pair.dependence))
    ranked = sorted(flags, key=lambda who: (list(KINDS).index(flags[who].kind), -panel.volume[who]))
    return {who: flags[who] for who in ranked}


def _dependent(data: Dataset, among: Bools) -> dict[tuple[int, int], DependentPair]:
    """Returns a dict with a `DependentPair` for each two of these assessors who share mistakes, keyed by their two
    positions in `data.assessors`.
    """
    assert data.assessors is not None
    kept, left_out = np.flatnonzero(among).tolist(), list(data.assessors[~among])
    if data.groups or data.judges:  # The fit asks less proof of these, and a flag should not.
        data = replace(data, groups={}, judges=frozenset())
    return {(kept[pair.first], kept[pair.second]): pair for pair in dependent_pairs(data.without(left_out))}


def _careless(panel: VotePanel, data: Dataset) -> dict[int, Flag]:
    """Returns a dict from an assessor's position to a `Flag` with the evidence, for those whose votes look constant,
    swapped or random.
    """
    if np.count_nonzero(panel.volume) < LEAST_ASSESSORS:
        return {}
    tests = _CarelessnessTests(panel, data)
    enough = np.flatnonzero(tests.record.size >= LEAST_VOTES).tolist()
    return {who: flag for who in enough if (flag := tests.flag(who))}


def _like_minded(panel: VotePanel, suspects: list[int]) -> list[int]:
    """Returns a list of the positions of those `suspects` of random voting who match the other suspects beyond chance,
    as random voters cannot.
    """
    if len(suspects) < 2:
        return []
    among = panel.where(np.isin(panel.assessor, suspects))
    record = MatchCounts(among, among.verdict)
    surplus, variance = record.matches - record.size * record.chance, record.size * record.chance * (1 - record.chance)
    z = ratio(surplus, np.sqrt(variance), otherwise=0)
    # Each match is counted by both who made it, which doubles the variance of the total.
    together = surplus.sum() > 2.5 * np.sqrt(2 * variance.sum())
    return [who for who in suspects if z[who] > (1 if together else 3.3)]


class _CarelessnessTests:
    """Holds one assessor's votes against the others' verdicts, and against how the crowd fares with those verdicts."""

    def __init__(self, panel: VotePanel, data: Dataset) -> None:
        """Counts how each assessor, and the trusted crowd as a whole, fares against the others' verdicts."""
        self.panel = panel
        self.classes = told_apart(data.classes, 50)
        self.rank = np.argsort(data.display_order)
        self.record = record = MatchCounts(panel, panel.verdict)
        tables = record.given, record.expected, record.matched
        self.given, self.expected, self.matched = (table.T @ panel.trust for table in tables)
        self.overall = self.matched.sum() / max(self.expected.sum(), 1)

    def flag(self, assessor: int) -> Flag | None:
        """Returns a `Flag` with the evidence that the assessor's votes are constant, swapped or random, or None if no
        test fails.
        """
        panel = self.panel
        votes = panel.votes_of[assessor]
        votes = votes[panel.verdict[votes] != UNKNOWN]
        choice = panel.choice[votes]
        verdict = panel.verdict[votes]
        own = panel.trust[assessor]
        # For each vote, how often the rest of the crowd matches a verdict for that class.
        matched = self.matched[verdict] - own * np.bincount(verdict, choice == verdict)[verdict] + self.overall
        usual = ratio(matched, self.expected[verdict] - own * np.bincount(verdict)[verdict] + 1)
        found = self._constant(choice, verdict, own) or self._swap(choice, verdict, usual)
        return found or self._random(assessor, choice, verdict, usual)

    def _constant(self, choice: Ints, verdict: Ints, own: float) -> Flag | None:
        """Returns a `Flag` if the assessor nearly always votes for one class, whatever the others favour, or None."""
        favourite = int(np.bincount(choice).argmax())
        chosen, against = choice == favourite, verdict != favourite
        regardless, n = int((chosen & against).sum()), int(against.sum())
        if chosen.mean() < 0.95 or regardless < max(0.9 * n, 5):
            return None
        # Where one class is nearly always right, everyone votes for it even against a verdict.
        others_regardless = self.given[favourite] - self.matched[favourite] - own * regardless
        others_against = self.expected.sum() - self.expected[favourite] - own * n
        if bdtrc(regardless - 1, n, (others_regardless + 0.5) / (others_against + 1)) > 0.001:
            return None
        voted = f"Voted {listed([self.classes[favourite]])} on {chosen.sum():,} of {len(choice):,} items compared"
        including = f"including {regardless:,} of the {n:,} on which the others favour another class"
        return Flag("constant", f"{voted}, {including}.")

    def _swap(self, choice: Ints, verdict: Ints, usual: Floats) -> Flag | None:
        """Returns a `Flag` if the assessor has two classes the wrong way round, judging by the others, or None."""
        wrong = choice != verdict
        tally = Counter(zip(verdict[wrong].tolist(), choice[wrong].tolist(), strict=True))
        both_ways = [min(n, tally[given, expected]) for (expected, given), n in tally.items()]
        if max(both_ways, default=0) < 3:
            return None
        one, other = sorted(list(tally)[np.argmax(both_ways)])
        rows = np.array([verdict == one, verdict == other])
        crossed = np.array([tally[one, other], tally[other, one]])
        kept = (rows & ~wrong).sum(axis=1)
        is_common = (crossed > kept).all() and crossed.sum() >= 0.4 * rows.sum()
        p = bdtrc(crossed.sum() - 1, crossed.sum() + kept.sum(), 0.5) * min(len(self.classes) - 1, 3) ** 2
        if not (is_common and p < 0.01 and _falls_short(kept.sum(), usual[rows.any(axis=0)])):
            return None
        first, second = listed([self.classes[one]]), listed([self.classes[other]])
        there = f"{second} on {crossed[0]:,} of the {rows[0].sum():,} items that the others call {first}"
        back = f"{first} on {crossed[1]:,} of the {rows[1].sum():,} that they call {second}"
        return Flag("swap", f"Voted {there}, and {back}.")

    def _random(self, assessor: int, choice: Ints, verdict: Ints, usual: Floats) -> Flag | None:
        """Returns a `Flag` if the assessor matches the others' majority no more often than shuffled votes would, or
        None.
        """
        n, matches, chance = self.record.size[assessor], self.record.matches[assessor], self.record.chance[assessor]
        gain, usual_gain = matches / n - chance, usual.mean() - chance
        luck = max(2.5 * np.sqrt(chance * (1 - chance) / n), 0.1 * usual_gain)
        if gain > min(luck, usual_gain / 3) or usual_gain <= 0 or not _falls_short(matches, usual):
            return None
        if _follows(self.rank[choice], self.rank[verdict]):
            return None
        seen = f"Matches the others' verdict on {matches / n:.0%} of {n:,.0f} items"
        shuffled = f"Shuffling the same votes would match on {chance:.0%}"
        return Flag("random", f"{seen}. {shuffled}, and a typical assessor would on {usual.mean():.0%}.")


def _follows(choice: Ints, verdict: Ints) -> bool:
    """Returns whether an assessor's votes depend on the others' majority without matching it, as a harsh rater's do.

    `choice` and `verdict` are classes' places in display order. Either the same two often go together, or the two rise
    together.
    """

    def equal_pairs(values: Ints) -> float:
        """Returns the number of pairs of these values that are equal."""
        return float(comb(np.unique(values, return_counts=True)[1], 2).sum())

    by_chance = equal_pairs(choice) * equal_pairs(verdict) / comb(len(choice), 2)
    if equal_pairs(choice * (verdict.max() + 1) + verdict) > 1.25 * by_chance + 3 * np.sqrt(by_chance) + 2:
        return True
    both_vary = choice.std() > 0 and verdict.std() > 0
    return bool(both_vary and np.corrcoef(choice, verdict)[0, 1] > max(0.2, 2.2 / np.sqrt(len(choice))))


def _falls_short(matches: float, usual: Floats) -> bool:
    """Returns whether so few `matches` would be very rare for a typical assessor, who matches at the `usual` rates."""
    return bool(matches + 0.5 < usual.sum() - 3.3 * np.sqrt((usual * (1 - usual)).sum()))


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


class AssessorAgreement:
    """Every assessor's record. Its arrays have an entry for each assessor.

    Attributes:
        volume: their number of votes.
        agreement: their share of the other votes on an item that match theirs, averaged over their items.
        judged: the positions of those who have enough votes beside other people's to be flagged.
        may_not_be_people: whether the `names` are those of numbered votes, such as rating1.
        accuracy: their share of votes that match the gold.
        flags: by the position of the flagged assessor. Columns that may not be people get none.
        ranking: the assessors' positions: the flagged first, then from the most surely low agreement.
    """

    def __init__(self, data: Dataset, panel: VotePanel, sides: Ints | None = None) -> None:
        """Measures and flags each assessor. `sides` gives each one's group, where groups are known to differ."""
        assert data.assessors is not None and data.votes.assessor is not None
        self.data = data
        self.panel = panel
        self.names = data.assessors
        self.volume = np.bincount(data.votes.assessor, minlength=len(self.names))
        self.agreement = mean_shares(panel.assessor[panel.others > 0], panel.matched[panel.others > 0], len(self.names))
        self.judged = np.flatnonzero(self.agreement.count >= LEAST_VOTES)
        self.may_not_be_people = count_people(data) is None
        on_gold = MatchCounts(panel, data.gold[panel.item])
        self.accuracy = proportions(on_gold.matches, on_gold.size)
        self.flags = {} if self.may_not_be_people else find_flags(data, panel, sides)
        self.ranking = pd.unique(np.array([*self.flags, *np.argsort(self.agreement.high, kind="stable")]))

    def mean_agreement(self, *, without: int | None = None) -> float:
        """Returns one share: how often an assessor matches the other votes on an item, averaged over the assessors and
        weighed by their votes. The assessor at position `without` is left out.
        """
        weight = np.where(np.arange(len(self.names)) == without, 0, self.agreement.count)
        return float(np.nansum(self.agreement.value * weight) / max(weight.sum(), 1))

    def flags_json(self) -> list[dict[str, str]]:
        """Returns a list with a dict for each assessor whose votes look careless or copied: the `assessor`'s name, the
        `kind` of flag and the `evidence`.
        """
        flags = self.flags.items()
        return [{"assessor": str(self.names[who]), "kind": flag.kind, "evidence": flag.evidence} for who, flag in flags]

    def strongest_leaning(self, ratings: Floats | None) -> Leaning | None:
        """Returns a `Leaning` for the assessor whose mean rating, or share of one class, differs most from the others',
        or None. It holds the assessor's position and both figures.

        The gap must be beyond chance, allowing for the search, and at least a tenth of the votes or a third of the
        ratings' standard deviation. `ratings` holds each class's number where the classes are a scale.
        """
        panel = self.panel if ratings is None else self.panel.where(np.isfinite(ratings[self.panel.choice]))
        met = panel.others > 0
        found = []
        commonest = np.argsort(-np.bincount(panel.choice), kind="stable")[:MOST_CLASSES_PROFILED].tolist()
        for position in commonest if ratings is None else [None]:
            value = (panel.choice == position).astype(float) if ratings is None else ratings[panel.choice]
            unit = np.abs(value).max(initial=0) or 1
            value = value / unit
            gap = value - panel.others_mean(value)
            n, own, total, squares = (np.bincount(panel.assessor[met], each[met]) for each in (met, value, gap, gap**2))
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
        """Returns a list of the positions of the assessors to exclude, because their votes look careless or copied.

        The busiest of some copies stays, as do all who may only share a view.
        """
        rank = {who: place for place, who in enumerate(self.flags)}
        copies = [(who, flag.partner) for who, flag in self.flags.items() if flag.dependence >= NEAR_COPY]
        lesser = {max(who, partner or 0, key=lambda each: rank.get(each, len(rank))) for who, partner in copies}
        return [who for who, flag in self.flags.items() if flag.partner is None or who in lesser]

    @property
    def flag_limits(self) -> str:
        """Returns text that says which assessors could not be checked for careless or copied votes, and why, or "" if
        all were checked.
        """
        if self.may_not_be_people:
            cause = f"Names such as {listed([self.names[0]])} suggest an item's first or second vote, whoever gave it"
            return f"{cause}, so nobody is judged. If each is one person, name the columns after them."
        if np.count_nonzero(self.panel.volume) < LEAST_ASSESSORS:
            return "Flags need three assessors: of two who differ, the votes cannot show which is wrong."
        n = len(self.names) - len(self.judged)
        return f"Not judged: {counted(n, 'assessor')} with fewer than {LEAST_VOTES} votes to compare." if n else ""

    @cached_property
    def table(self) -> pd.DataFrame:
        """Returns a table of each assessor's number of votes, agreement with the others, commonest vote and any flag,
        group or accuracy on gold. It is indexed by position, with the flagged first and then from the lowest agreement.
        """
        given = Tally.of(self.panel.assessor, self.panel.choice, None, self.panel.shape[1:])
        top = ratio(given.counts.max(axis=1).toarray(), given.size)
        favourites = zip(told_apart(self.data.classes[given.counts.argmax(axis=1)], 24), top, strict=True)
        table = pd.DataFrame({"Assessor": self.names.astype("str")})
        if self.flags:
            table["Flag"] = [KINDS[self.flags[who].kind] if who in self.flags else "" for who in table.index]
        if self.data.groups:
            table["Group"] = [self.data.groups.get(name, "") for name in self.names]
        table["Votes"] = self.volume
        table["Agreement"] = self.agreement.value.round(2)
        table["Agreement interval"] = [*map(self.agreement.interval, table.index)]
        if self.accuracy.count.any():
            table["Gold accuracy"] = self.accuracy.value.round(2)
            table["Gold interval"] = [*map(self.accuracy.interval, table.index)]
            table["Gold votes"] = self.accuracy.count.astype(int)
        table["Commonest vote"] = [f"{name} ({share:.0%})" if share > 0 else "" for name, share in favourites]
        return table.iloc[self.ranking]


class AssessorProfile:
    """One assessor, over the 25 `classes` that matter most to them, which stand in the given `order`.

    Attributes:
        habits, usual: their shares of votes, and the others' shares on the same items.
        confusion: their votes by column, for each class of the reference by row: the gold or the others' verdict.
        row_totals: also counts the votes for the classes that are left out.
    """

    def __init__(self, assessors: AssessorAgreement, who: int, order: Ints, *, against_gold: bool = False) -> None:
        """Counts the votes of the assessor at position `who`, by class and against the gold or the verdict."""
        self.data = assessors.data
        panel = assessors.panel
        n_classes = len(self.data.classes)
        own = panel.votes_of[who]
        items, choice = panel.item[own], panel.choice[own]
        reference = self.data.gold[items] if against_gold else panel.verdict[own]
        table = Tally.of(reference[reference != UNKNOWN], choice[reference != UNKNOWN], None, (n_classes, n_classes))
        given = np.bincount(choice, minlength=n_classes)
        self.classes = classes = largest(order, given + table.size, MOST_CLASSES_PROFILED)
        self.confusion = table.counts[classes][:, classes].toarray()
        self.row_totals = table.size[classes]
        self.habits = proportions(given[classes], np.full(len(classes), len(choice)))
        # Each of the assessor's items has one unit of weight, which the other votes on it share.
        weight = ratio(np.isin(panel.item, items) & (panel.assessor != who), panel.others, otherwise=0)
        self.usual = ratio(np.bincount(panel.choice, weight, n_classes), weight.sum())[classes]
