"""Assessors whose votes look random, constant, swapped or copied, each with the evidence. Gold plays no part."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc

from mlabel_core.analysis.disagreement.assessors.panel import Panel
from mlabel_core.analysis.disagreement.tally import ratio
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.dependence import DependentPair, dependent_pairs
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.wording import listed, told_apart

LEAST_VOTES = 20
LEAST_ASSESSORS = 3
NEAR_COPY = 0.8

KINDS = {
    "constant": "Always votes the same",
    "swap": "Swaps two classes",
    "random": "Votes at random",
    "copy": "Shares mistakes with another",
}


@dataclass(frozen=True)
class Flag:
    """`kind` is a key of KINDS. Shared mistakes are flagged on both sides, each naming the other as `partner`."""

    assessor: int
    kind: str
    evidence: str
    partner: int | None = None
    dependence: float = 0


def find_flags(data: Dataset, panel: Panel, sides: Ints | None = None) -> list[Flag]:
    """At most one flag an assessor, by kind and then the busiest first. Of two assessors, neither can be blamed.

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
    """By the two's positions among everyone."""
    assert data.assessors is not None
    kept, left_out = np.flatnonzero(among).tolist(), list(data.assessors[~among])
    if data.groups or data.judges:  # The fit asks less proof of these, and a flag should not.
        data = replace(data, groups={}, judges=frozenset())
    found = dependent_pairs(data.without(left_out))
    return {(kept[pair.first], kept[pair.second]): pair for pair in found}


def _careless(panel: Panel, data: Dataset) -> dict[int, Flag]:
    if np.count_nonzero(panel.volume) < LEAST_ASSESSORS:
        return {}
    examiner = _Examiner(panel, data)
    enough = np.flatnonzero(examiner.record.size >= LEAST_VOTES).tolist()
    return {who: flag for who in enough if (flag := examiner.flag(who))}


def _like_minded(panel: Panel, suspects: list[int]) -> list[int]:
    """Those who match the other suspects beyond chance, as people who vote at random cannot."""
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
    cause = (
        "That is close enough to suggest copying, though the votes cannot show who copied whom."
        if pair.dependence >= NEAR_COPY
        else "A shared view would do that, and so would some copying."
    )
    return (
        f"Matches {listed([partner])} on {pair.matches:,} of {pair.items:,} shared items, where independent assessors "
        f"as good as these would match on about {pair.expected:.0%}. {cause}"
    )


class _Examiner:
    """Holds one assessor's votes against the others' verdicts, and against how the crowd fares with those verdicts."""

    def __init__(self, panel: Panel, data: Dataset) -> None:
        self.panel, self.classes, self.rank = panel, told_apart(data.classes, 50), np.argsort(data.display_order)
        self.record = record = panel.record(panel.verdict)
        self.given, self.expected, self.matched = (
            table.T @ panel.trust for table in (record.given, record.expected, record.matched)
        )
        self.overall = self.matched.sum() / max(self.expected.sum(), 1)

    def flag(self, assessor: int) -> Flag | None:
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
        if evidence := self._random(assessor, choice, verdict, usual):
            return Flag(assessor, "random", evidence)
        return None

    def _constant(self, choice: Ints, verdict: Ints, own: float) -> str | None:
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
        wrong = choice != verdict
        if not wrong.any():
            return None
        n_classes = len(self.classes)
        cells, counts = np.unique(verdict[wrong] * n_classes + choice[wrong], return_counts=True)
        tally = dict(zip(cells.tolist(), counts.tolist(), strict=True))
        both_ways = [
            min(n, tally.get(cell % n_classes * n_classes + cell // n_classes, 0)) for cell, n in tally.items()
        ]
        if max(both_ways) < 3:
            return None
        pair = divmod(int(cells[np.argmax(both_ways)]), n_classes)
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
    """Whether the votes depend on the verdicts in any way, without matching them."""

    def equal_pairs(values: Ints) -> float:
        counts = np.unique(values, return_counts=True)[1]
        return float(counts @ (counts - 1) / 2)

    by_chance = equal_pairs(choice) * equal_pairs(verdict) / (len(choice) * (len(choice) - 1) / 2)
    found = equal_pairs(choice * (verdict.max() + 1) + verdict)
    return bool(found > 1.25 * by_chance + 3 * np.sqrt(by_chance) + 2)


def _rises_with(choice: Ints, verdict: Ints) -> bool:
    """As a harsh rater's votes do, however seldom they match."""
    if choice.std() == 0 or verdict.std() == 0:
        return False
    return bool(np.corrcoef(choice, verdict)[0, 1] > max(0.2, 2.2 / np.sqrt(len(choice))))


def _falls_short(matches: float, usual: Floats) -> bool:
    """Whether a typical assessor, who matches each verdict at these rates, would hardly ever do so badly."""
    return bool(matches + 0.5 < usual.sum() - 3.3 * np.sqrt((usual * (1 - usual)).sum()))
