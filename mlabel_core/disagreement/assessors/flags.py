"""Assessors whose votes look random, constant, swapped or copied, each with the evidence. Gold plays no part."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from mlabel_core.arrays import Floats, Ints
from mlabel_core.dataset import UNKNOWN, Names
from mlabel_core.disagreement.assessors.panel import Panel
from mlabel_core.disagreement.copying import Copy, find_copies
from mlabel_core.disagreement.tally import ratio
from mlabel_core.wording import listed

LEAST_VOTES = 20
LEAST_ASSESSORS = 3

KINDS = {
    "constant": "Always votes the same",
    "swap": "Swaps two classes",
    "random": "Votes at random",
    "copy": "Copies, or is copied",
}


@dataclass(frozen=True)
class Flag:
    """`kind` is a key of KINDS. A copy is flagged on both sides, each naming the other as `partner`."""

    assessor: int
    kind: str
    evidence: str
    partner: int | None = None


def find_flags(panel: Panel, assessors: Names, classes: Names) -> list[Flag]:
    """At most one flag an assessor, by kind and then the busiest first. Of two assessors, neither can be blamed."""
    if np.count_nonzero(panel.volume) < LEAST_ASSESSORS:
        return []
    judge = _Judge(panel, classes)
    flags = {
        who: flag for who in np.flatnonzero(judge.record.size >= LEAST_VOTES).tolist() if (flag := judge.flag(who))
    }
    for copy in find_copies(panel.without(list(flags))):
        for who, partner in ((copy.first, copy.second), (copy.second, copy.first)):
            flags.setdefault(who, Flag(who, "copy", _copy_evidence(copy, assessors[partner]), partner))
    return sorted(flags.values(), key=lambda flag: (list(KINDS).index(flag.kind), -panel.volume[flag.assessor]))


def _copy_evidence(copy: Copy, partner: object) -> str:
    return (
        f"Matches {listed([partner])} on {copy.matches:,} of {copy.items:,} shared items, where independent assessors "
        f"as good as these would match on about {copy.expected_share:.0%}. On {copy.joint_dissents:,} of them the two "
        "go against most others together. The votes cannot show who copied whom."
    )


class _Judge:
    """Holds one assessor's votes against the others' verdicts, and against how the crowd fares with those verdicts."""

    def __init__(self, panel: Panel, classes: Names) -> None:
        self.panel, self.classes = panel, classes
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
        if _follows(choice, verdict):
            return None
        return (
            f"Matches the others' verdict on {matches / n:.0%} of {n:,.0f} items. Shuffling the same votes "
            f"would match on {chance:.0%}, and a typical assessor would on {usual.mean():.0%}."
        )


def _follows(choice: Ints, verdict: Ints) -> bool:
    """Whether the votes depend on the verdicts without matching them, as a harsh rater's do on a scale."""

    def equal_pairs(values: Ints) -> float:
        counts = np.unique(values, return_counts=True)[1]
        return float(counts @ (counts - 1) / 2)

    by_chance = equal_pairs(choice) * equal_pairs(verdict) / (len(choice) * (len(choice) - 1) / 2)
    found = equal_pairs(choice * (verdict.max() + 1) + verdict)
    return bool(found > 1.25 * by_chance + 3 * np.sqrt(by_chance) + 2)


def _falls_short(matches: float, usual: Floats) -> bool:
    """Whether a typical assessor, who matches each verdict at these rates, would hardly ever do so badly."""
    return bool(matches + 0.5 < usual.sum() - 3.3 * np.sqrt((usual * (1 - usual)).sum()))
