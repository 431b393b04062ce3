"""What changes when some assessors are left out."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.tally import Tally
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted


@dataclass(frozen=True)
class Change:
    """One figure in words. `difference` is signed, and empty where either side is undefined."""

    title: str
    before: str
    after: str
    difference: str


@dataclass(frozen=True)
class Exclusion:
    names: list[str]
    changes: list[Change]
    consequence: str


def excluded_from(data: Dataset) -> list[str]:
    everyone = (data.before_exclusion or data).assessors
    if everyone is None or data.assessors is None:
        return []
    return [str(name) for name in everyone[~everyone.isin(data.assessors)]]


def exclusion_effect(kept: ScaledVotes, names: list[str]) -> Exclusion:
    """Returns the figures before and after these assessors were excluded from the `kept` votes."""
    everyone = kept.data.before_exclusion or kept.data
    whole = ScaledVotes(everyone, kept.level, kept.order)
    before, after = whole.tally, kept.tally
    old, new = whole.measure(), kept.measure()
    changes = [
        _change(new.reading(key).title, old.coefficients[key].value, new.coefficients[key].value, spelling)
        for key, spelling in (("krippendorff_alpha", ".3f"), ("percent_agreement", ".1%"))
    ]
    if everyone.has_gold:
        accuracies = [_majority_accuracy(tally, everyone.gold) for tally in (before, after)]
        changes.append(_change("Majority vote on gold", accuracies[0], accuracies[1], ".1%"))
    changes.append(_change("Votes", everyone.votes.weight.sum(), kept.data.votes.weight.sum(), ",.0f"))
    moved = (abs(before.leaders - after.leaders).sum(axis=1) > 0) & (after.size > 0)
    consequence = f"The most voted class changes, or a tie is made or broken, on {counted(moved.sum(), 'item')}."
    if emptied := ((everyone.votes_per_item > 0) & (kept.data.votes_per_item == 0)).sum():
        consequence += f" No vote is left on {counted(emptied, 'item')}."
    return Exclusion(names, changes, consequence)


def _majority_accuracy(tally: Tally, gold: Ints) -> float | None:
    """Ties are split evenly."""
    scored = np.flatnonzero((gold != UNKNOWN) & (tally.size > 0))
    if not len(scored):
        return None
    return float(np.mean(tally.leaders[scored, gold[scored]] / tally.leaders.sum(axis=1)[scored]))


def _change(title: str, before: float | None, after: float | None, spelling: str) -> Change:
    old, new = ("undefined" if value is None else format(value, f"z{spelling}") for value in (before, after))
    difference = "" if before is None or after is None else format(after - before, f"+z{spelling}")
    return Change(title, old, new, difference.replace("%", " points"))
