"""Each assessor's volume, habits, agreement with the others and accuracy on gold, and the flags that votes raise.

A flag says that someone's votes look random, constant, swapped or copied, and gives the evidence. Gold plays no part.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtri

from mlabel_core.analysis.disagreement.assessors.panel import LEAST_OVERLAP, Pairwise, VotePanel
from mlabel_core.analysis.disagreement.intervals import Shares, mean_shares, proportions
from mlabel_core.data.dataset import UNKNOWN, Dataset, Names
from mlabel_core.data.tally import Tally, ratio
from mlabel_core.inference.dependence import DependentPair, dependent_pairs
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed, told_apart

LEAST_VOTES = 20
LEAST_ASSESSORS = 3
NEAR_COPY = 0.8

KINDS = {
    "constant": "Always voting the same",
    "swap": "Swapping two classes",
    "random": "Voting at random",
    "copy": "Sharing mistakes",
}


@dataclass(frozen=True)
class Flag:
    """A reason to look at an assessor's work. `kind` is a key of KINDS. Shared mistakes name the other as `partner`."""

    assessor: int
    kind: str
    evidence: str
    partner: int | None = None
    dependence: float = 0


def find_flags(data: Dataset, panel: VotePanel, sides: Ints | None = None) -> list[Flag]:
    """Returns at most one flag for each assessor, by kind and then the busiest first. Of two assessors, neither gets
    one.

    `sides` has shape (assessors,), and gives each one's group where groups are known to differ. Nobody is flagged for
    voting as their own side does, so a minority's view is not taken for carelessness.
    """
    if data.assessors is None or np.count_nonzero(panel.volume) < LEAST_ASSESSORS:
        return []
    sides = np.full(len(data.assessors), UNKNOWN) if sides is None else sides
    flags = _careless(panel, data)
    for side in set(sides[list(flags)].tolist()) - {UNKNOWN}:
        among_their_own = _careless(panel.without(np.flatnonzero(sides != side).tolist()), data)
        flags = {who: flag for who, flag in flags.items() if sides[who] != side or who in among_their_own}
    for who in _like_minded(panel, [who for who, flag in flags.items() if flag.kind == "random"]):
        del flags[who]
    pairs = _dependent(data, np.ones(len(sides), bool))
    for side in {sides[first] for first, second in pairs if sides[first] == sides[second]} - {UNKNOWN}:
        own = _dependent(data, sides == side)
        pairs = {two: pair for two, pair in pairs.items() if (sides[list(two)] != side).any() or two in own}
    for (first, second), pair in pairs.items():
        for who, partner in ((first, second), (second, first)):
            evidence = _shared_mistakes(pair, data.assessors[partner])
            flags.setdefault(who, Flag(who, "copy", evidence, partner, pair.dependence))
    return sorted(flags.values(), key=lambda flag: (list(KINDS).index(flag.kind), -panel.volume[flag.assessor]))


def _dependent(data: Dataset, among: Bools) -> dict[tuple[int, int], DependentPair]:
    """Returns the pairs among these assessors who share mistakes, keyed by their positions in `data.assessors`."""
    assert data.assessors is not None
    kept, left_out = np.flatnonzero(among).tolist(), list(data.assessors[~among])
    if data.groups or data.judges:  # The fit asks less proof of these, and a flag should not.
        data = replace(data, groups={}, judges=frozenset())
    found = dependent_pairs(data.without(left_out))
    return {(kept[pair.first], kept[pair.second]): pair for pair in found}


def _careless(panel: VotePanel, data: Dataset) -> dict[int, Flag]:
    """Returns the flags for constant, swapped or random votes, keyed by the assessor's position."""
    if np.count_nonzero(panel.volume) < LEAST_ASSESSORS:
        return {}
    tests = _CarelessnessTests(panel, data)
    enough = np.flatnonzero(tests.record.size >= LEAST_VOTES).tolist()
    return {who: flag for who in enough if (flag := tests.flag(who))}


def _like_minded(panel: VotePanel, suspects: list[int]) -> list[int]:
    """Returns those suspects who match the other suspects beyond chance, as people who vote at random cannot."""
    if len(suspects) < 2:
        return []
    among = panel.without(np.setdiff1d(np.arange(panel.shape[1]), suspects).tolist())
    record = among.record(among.verdict)
    surplus, variance = record.matches - record.size * record.chance, record.size * record.chance * (1 - record.chance)
    z = ratio(surplus, np.sqrt(variance), otherwise=0)
    # Each match is counted by both who made it, which doubles the variance of the total.
    together = surplus.sum() > 2.5 * np.sqrt(2 * variance.sum())
    return [who for who in suspects if z[who] > (1 if together else 3.3)]


def _shared_mistakes(pair: DependentPair, partner: object) -> str:
    """Returns the sentences that give the evidence of an assessor's sharing mistakes with `partner`."""
    cause = "A shared view would do that, and so would some copying."
    if pair.dependence >= NEAR_COPY:
        cause = "That is close enough to suggest copying, though the votes cannot show who copied whom."
    return (
        f"Matches {listed([partner])} on {pair.matches:,} of {pair.items:,} shared items, where independent assessors "
        f"as good as these would match on about {pair.expected:.0%}. {cause}"
    )


class _CarelessnessTests:
    """Holds one assessor's votes against the others' verdicts, and against how the crowd fares with those verdicts."""

    def __init__(self, panel: VotePanel, data: Dataset) -> None:
        self.panel, self.classes, self.rank = panel, told_apart(data.classes, 50), np.argsort(data.display_order)
        self.record = record = panel.record(panel.verdict)
        tables = record.given, record.expected, record.matched
        self.given, self.expected, self.matched = (table.T @ panel.trust for table in tables)
        self.overall = self.matched.sum() / max(self.expected.sum(), 1)

    def flag(self, assessor: int) -> Flag | None:
        """Returns the assessor's flag for constant, swapped or random votes, or None if no test fails."""
        votes = self.panel.votes_of(assessor)
        votes = votes[self.panel.verdict[votes] != UNKNOWN]
        choice, verdict = self.panel.choice[votes], self.panel.verdict[votes]
        own = self.panel.trust[assessor]
        usual = ratio(
            self.matched[verdict] - own * np.bincount(verdict, choice == verdict)[verdict] + self.overall,
            self.expected[verdict] - own * np.bincount(verdict)[verdict] + 1,
        )
        if evidence := self._constant(choice, verdict, own):
            return Flag(assessor, "constant", evidence)
        if evidence := self._swap(choice, verdict, usual):
            return Flag(assessor, "swap", evidence)
        return (
            Flag(assessor, "random", evidence) if (evidence := self._random(assessor, choice, verdict, usual)) else None
        )

    def _constant(self, choice: Ints, verdict: Ints, own: float) -> str | None:
        """Returns the evidence that an assessor nearly always votes for one class, whatever the verdict, or None."""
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
        return (
            f"Voted {listed([self.classes[favourite]])} on {chosen.sum():,} of {len(choice):,} items compared, "
            f"including {regardless:,} of the {n:,} on which the others favour another class."
        )

    def _swap(self, choice: Ints, verdict: Ints, usual: Floats) -> str | None:
        """Returns the evidence that an assessor has two classes the wrong way round, or None."""
        wrong = choice != verdict
        n_classes = len(self.classes)
        tally = Counter(zip(verdict[wrong].tolist(), choice[wrong].tolist(), strict=True))
        both_ways = [min(n, tally[given, expected]) for (expected, given), n in tally.items()]
        if max(both_ways, default=0) < 3:
            return None
        pair = sorted(list(tally)[np.argmax(both_ways)])
        rows = [verdict == position for position in pair]
        crossed = np.array([(choice[row] == other).sum() for row, other in zip(rows, pair[::-1], strict=True)])
        kept, either = np.array([(~wrong[row]).sum() for row in rows]), rows[0] | rows[1]
        is_swap = (
            (crossed > kept).all()
            and crossed.sum() >= 0.4 * either.sum()
            and bdtrc(crossed.sum() - 1, crossed.sum() + kept.sum(), 0.5) < 0.01 / min(n_classes - 1, 3) ** 2
            and _falls_short(kept.sum(), usual[either])
        )
        if not is_swap:
            return None
        first, second = (listed([self.classes[position]]) for position in pair)
        return (
            f"Voted {second} on {crossed[0]:,} of the {rows[0].sum():,} items that the others call {first}, and "
            f"{first} on {crossed[1]:,} of the {rows[1].sum():,} that they call {second}."
        )

    def _random(self, assessor: int, choice: Ints, verdict: Ints, usual: Floats) -> str | None:
        """Returns the evidence that an assessor matches the verdicts no more than shuffled votes would, or None."""
        n, matches, chance = self.record.size[assessor], self.record.matches[assessor], self.record.chance[assessor]
        gain, usual_gain = matches / n - chance, usual.mean() - chance
        luck = max(2.5 * np.sqrt(chance * (1 - chance) / n), 0.1 * usual_gain)
        if gain > min(luck, usual_gain / 3) or usual_gain <= 0 or not _falls_short(matches, usual):
            return None
        if _follows(choice, verdict) or _rises_with(self.rank[choice], self.rank[verdict]):
            return None
        return (
            f"Matches the others' verdict on {matches / n:.0%} of {n:,.0f} items. Shuffling the same votes "
            f"would match on {chance:.0%}, and a typical assessor would on {usual.mean():.0%}."
        )


def _follows(choice: Ints, verdict: Ints) -> bool:
    """Returns whether an assessor's votes depend on the verdicts in some way, even without matching them."""

    def equal_pairs(values: Ints) -> float:
        counts = np.unique(values, return_counts=True)[1]
        return float(counts @ (counts - 1) / 2)

    by_chance = equal_pairs(choice) * equal_pairs(verdict) / (len(choice) * (len(choice) - 1) / 2)
    found = equal_pairs(choice * (verdict.max() + 1) + verdict)
    return bool(found > 1.25 * by_chance + 3 * np.sqrt(by_chance) + 2)


def _rises_with(choice: Ints, verdict: Ints) -> bool:
    """Returns whether an assessor's ratings correlate with the verdicts, as a harsh rater's do."""
    if choice.std() == 0 or verdict.std() == 0:
        return False
    return bool(np.corrcoef(choice, verdict)[0, 1] > max(0.2, 2.2 / np.sqrt(len(choice))))


def _falls_short(matches: float, usual: Floats) -> bool:
    """Returns whether so few `matches` would be very rare for a typical assessor, who matches at the `usual` rates."""
    return bool(matches + 0.5 < usual.sum() - 3.3 * np.sqrt((usual * (1 - usual)).sum()))


MOST_CLASSES_PROFILED = 25
MOST_ASSESSORS_DRAWN = 40
AGREEMENT_EXPLAINED = "Agreement is how often the other votes on an item match an assessor's. × marks a flag."
PAIRS_EXPLAINED = (
    "How often each two assessors match. Those who vote alike are placed together, so a camp shows as a strong "
    f"block along the diagonal. × marks a pair with fewer than {LEAST_OVERLAP} shared items."
)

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
class AssessorProfile:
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
    """Every assessor's record. `sides` returns each one's group where groups differ, for the flags."""

    data: Dataset
    panel: VotePanel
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
        """Returns each assessor's share of the other votes on an item that match theirs, averaged over their items."""
        panel = self.panel
        met = panel.others > 0
        return mean_shares(panel.assessor[met], panel.allies[met] / panel.others[met], len(self.names))

    def mean_agreement(self, *, without: int | None = None) -> float:
        """Returns the assessors' mean agreement with the others, weighed by their votes, leaving out `without`."""
        weight = self.agreement.count * (np.arange(len(self.names)) != without)
        return float(np.nansum(self.agreement.value * weight) / max(weight.sum(), 1))

    @cached_property
    def accuracy(self) -> Shares:
        """Returns each assessor's share of votes that match the gold."""
        record = self.panel.record(self.data.gold[self.panel.item])
        return proportions(record.matches, record.size)

    @cached_property
    def may_not_be_people(self) -> bool:
        """Returns whether the names are those of numbered votes, such as rating1, and not of people."""
        return count_people(self.data) is None

    @cached_property
    def flags(self) -> dict[int, Flag]:
        """Returns the flags, keyed by the assessor's position. Columns that may not be people get none."""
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
            rated = np.isfinite(value)
            item, who, value = panel.item[rated], panel.assessor[rated], value[rated]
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
        """Returns the positions of the flagged assessors to exclude. The busiest of some copies stays, as do all who
        may only share a view.
        """
        rank = {who: place for place, who in enumerate(self.flags)}
        copies = [(who, flag.partner) for who, flag in self.flags.items() if flag.dependence >= NEAR_COPY]
        lesser = {max(who, partner or 0, key=lambda each: rank.get(each, len(rank))) for who, partner in copies}
        return [who for who, flag in self.flags.items() if flag.partner is None or who in lesser]

    @cached_property
    def judged(self) -> Ints:
        """Returns the positions of the assessors who have enough votes beside other people's to be flagged."""
        return np.flatnonzero(self.agreement.count >= LEAST_VOTES)

    @cached_property
    def flag_limits(self) -> str:
        """Returns a sentence that says whom the flags do not cover, or "" if they cover everyone."""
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
        """Returns the assessors' positions: the flagged first, then from the most surely low agreement."""
        flagged = np.array(list(self.flags), dtype=np.intp)
        rest = np.argsort(self.agreement.high, kind="stable")
        return np.concatenate([flagged, rest[~np.isin(rest, flagged)]])

    def pairwise(self) -> Pairwise:
        """Returns how often each two of the 40 busiest assessors match, with those who vote alike placed together."""
        busiest = np.argsort(-self.panel.volume, kind="stable")[:MOST_ASSESSORS_DRAWN]
        return Pairwise.of(self.panel, np.sort(busiest)).clustered()

    def profile(self, assessor: int, *, against_gold: bool = False, order: Ints | None = None) -> AssessorProfile:
        """Returns one assessor's use of the classes, and their confusions against the others' verdict or the gold."""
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
        others = self._others_shares(votes)[classes]
        return AssessorProfile(classes, habits, others, confusion[:-1, :-1], expected[classes])

    def _others_shares(self, votes: Ints) -> Floats:
        """Returns each class's mean share of the other assessors' votes on the items of these votes."""
        panel = self.panel
        votes = votes[panel.others[votes] > 0]
        if not len(votes):
            return np.full(panel.shape[2], np.nan)
        weight = 1 / (panel.others[votes] * len(votes))
        everyone = self._tally.counts[panel.item[votes]].T @ weight
        return np.asarray(np.maximum(everyone - np.bincount(panel.choice[votes], weight, panel.shape[2]), 0))

    @cached_property
    def _tally(self) -> Tally:
        """Returns the panel's votes as an item × class table."""
        return Tally.of(self.panel.item, self.panel.choice, None, (self.panel.shape[0], self.panel.shape[2]))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Returns a table with a row for each assessor, in the order of `ranking` and indexed by position."""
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
        table["Agreement"] = self.agreement.value.round(2)
        table["Agreement interval"] = [*map(self.agreement.interval, table.index)]
        if self.accuracy.count.any():
            table["Gold accuracy"] = self.accuracy.value.round(2)
            table["Gold interval"] = [*map(self.accuracy.interval, table.index)]
            table["Gold votes"] = self.accuracy.count.astype(int)
        table["Commonest vote"] = [f"{name} ({share:.0%})" if n else "" for name, share, n in favourites]
        return table.iloc[self.ranking]
