"""What changes when some assessors are left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.tally import Tally
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted


@dataclass(frozen=True)
class Exclusion:
    """Who is excluded, a `table` of figures before and after, and the `consequence` for the items in words."""

    names: list[str]
    table: pd.DataFrame
    consequence: str


def excluded_from(data: Dataset) -> list[str]:
    """Returns the names of the assessors whose votes were left out of this dataset."""
    everyone = (data.before_exclusion or data).assessors
    if everyone is None or data.assessors is None:
        return []
    return [str(name) for name in everyone[~everyone.isin(data.assessors)]]


def exclusion_effect(kept: ScaledVotes, names: list[str]) -> Exclusion:
    """Returns the figures before and after these assessors were excluded from the `kept` votes."""
    everyone = kept.data.before_exclusion or kept.data
    whole = ScaledVotes(everyone, kept.level, kept.order)
    before, after = whole.tally, kept.tally
    both = whole.measure(), kept.measure()
    rows = [
        _row(both[1].reading(key).title, [each.coefficients[key].value for each in both], spelling)
        for key, spelling in (("krippendorff_alpha", ".3f"), ("percent_agreement", ".1%"))
    ]
    if everyone.has_gold:
        rows.append(
            _row("Majority vote on gold", [_majority_accuracy(t, everyone.gold) for t in (before, after)], ".1%")
        )
    rows.append(_row("Votes", [each.votes.weight.sum() for each in (everyone, kept.data)], ",.0f"))
    moved = (abs(before.leaders - after.leaders).sum(axis=1) > 0) & (after.size > 0)
    consequence = f"The most voted class changes, or a tie is made or broken, on {counted(moved.sum(), 'item')}."
    if emptied := ((everyone.votes_per_item > 0) & (kept.data.votes_per_item == 0)).sum():
        consequence += f" No vote is left on {counted(emptied, 'item')}."
    return Exclusion(names, pd.DataFrame(rows, columns=["Figure", "With everyone", "Without them"]), consequence)


def _majority_accuracy(tally: Tally, gold: Ints) -> float | None:
    """Returns the share of items with gold on which majority vote is right, ties split evenly, or None."""
    scored = np.flatnonzero((gold != UNKNOWN) & (tally.size > 0))
    if not len(scored):
        return None
    return float(np.mean(tally.leaders[scored, gold[scored]] / tally.leaders.sum(axis=1)[scored]))


def _row(title: str, figures: list[float | None], spelling: str) -> list[str]:
    """Returns a row of the table: the title, then the figure before and after as text."""
    return [title, *("undefined" if value is None else format(value, f"z{spelling}") for value in figures)]
