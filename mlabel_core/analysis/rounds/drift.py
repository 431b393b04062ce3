"""Assessors whose votes change over time: they start to give one answer, or agree more or less with the others.

Each is a change of rate in a series of one assessor's votes. For a split of the series into n₁ votes with mean m₁ and
n₂ with mean m₂, around the overall mean m, the likelihood ratio statistic is

    G = 2 · (n₁ · KL(m₁ ‖ m) + n₂ · KL(m₂ ‖ m)) / dispersion

The p-value of the largest G over all splits is that of Miller and Siegmund (1982), times the number of series tested.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from mlabel_core.data.dataset import Dataset, Votes
from mlabel_core.data.rounds import spelled_time
from mlabel_core.data.tally import Tally, ratio
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, listed

SIGNIFICANCE = 0.05
LEAST_SEGMENT = 8
# A run of votes is "one answer" if this share of them are for one class.
ONE_ANSWER = 0.9
# A change in agreement that is smaller than this matters to nobody, however many votes show it.
LEAST_CHANGE = 0.1
_LEAST_DISPERSION = 0.4


@dataclass(frozen=True, eq=False)
class Drift:
    """One assessor's change, which begins with their vote at the time `start`.

    Attributes:
        is_for_worse: whether their later votes are the less useful ones.
        times: those of the assessor's votes, in order.
        matches: for each of those, the share of the item's other votes that it matches; NaN where there are none.
    """

    assessor: str
    start: float
    message: str
    is_for_worse: bool
    times: Floats
    matches: Floats

    def to_json(self) -> dict[str, str]:
        """Returns a dictionary of the `assessor`, the time `from` which they drift and the `message`."""
        return {"assessor": self.assessor, "from": spelled_time(self.start), "message": self.message}


def find_drift(data: Dataset) -> list[Drift]:
    """Returns a list with a Drift for each assessor whose votes change over time beyond chance. Assessors who start to
    give one answer come first.
    """
    votes = data.single_votes
    if data.assessors is None or votes.assessor is None or votes.time is None:
        return []
    votes = votes.where(np.lexsort((votes.time, votes.assessor)))
    found = _single_answers(data, votes)
    # Otherwise those who shared items with them would seem to drift too.
    starts = np.full(len(data.assessors), np.inf)
    starts[list(found)] = [each.start for each in found.values()]
    assert votes.time is not None
    changed = _changed_agreement(data, votes.where(~(votes.time >= starts[votes.assessor])))
    return [*found.values(), *(each for who, each in changed.items() if who not in found)]


def _single_answers(data: Dataset, votes: Votes) -> dict[int, Drift]:
    """Returns a dictionary from assessor's position to Drift, for the assessors who come to choose one class even on
    the items where most others do not.
    """
    assert votes.assessor is not None and votes.time is not None and data.assessors is not None
    tally, is_timed = Tally.of_votes(votes, data), np.isfinite(votes.time)
    timed = pd.DataFrame({"who": votes.assessor, "choice": votes.choice})[is_timed]
    latest = timed.groupby("who").tail(LEAST_SEGMENT).value_counts().reset_index().drop_duplicates("who")
    favourite = np.zeros(len(data.assessors), int)
    favourite[latest["who"]] = latest["choice"]
    says_it = votes.choice == favourite[votes.assessor]
    others = _others_share(tally, votes, favourite[votes.assessor])
    # The favourite was picked from the votes, so it counts as a test of several classes.
    series = np.where(others < 0.5, says_it, np.nan)
    matches, found = _others_share(tally, votes, votes.choice), {}
    for who, start in _change_points(votes, series, tests=min(len(data.classes), LEAST_SEGMENT)).items():
        own = (votes.assessor == who) & is_timed
        before, after = own & (votes.time < start), own & (votes.time >= start)
        if says_it[after].mean() >= ONE_ANSWER and np.nanmean(series[after]) > np.nanmean(series[before]):
            message = (
                f"From {spelled_time(start)}, {listed([data.assessors[who]])} answers "
                f"{listed([data.classes[favourite[who]]])} on {says_it[after].sum():,} of {after.sum():,} items, "
                f"where the others give it {np.nanmean(others[after]):.0%} of their votes."
            )
            found[who] = Drift(str(data.assessors[who]), start, message, True, votes.time[own], matches[own])
    return found


def _changed_agreement(data: Dataset, votes: Votes) -> dict[int, Drift]:
    """Returns a dictionary from assessor's position to Drift, for the assessors whose agreement with the others changes
    while the others' own does not.
    """
    assert votes.assessor is not None and votes.time is not None and data.assessors is not None
    tally, found = Tally.of_votes(votes, data), {}
    matches, rest = _others_share(tally, votes, votes.choice), tally.size[votes.item] - 1
    among_others = ratio(tally.agreeing_pairs[votes.item] - 2 * matches * rest, rest * (rest - 1))
    for who, start in _change_points(votes, matches, tests=1).items():
        own = (votes.assessor == who) & np.isfinite(votes.time)
        is_after = votes.time[own] >= start
        means = pd.DataFrame({"own": matches[own], "others": among_others[own]}).groupby(is_after).mean()
        (before, after), change = means["own"], means.diff().iloc[-1]
        # If the others moved a third as far, the items got harder or easier, or the change is one of theirs.
        if abs(change["own"]) >= LEAST_CHANGE and not change["others"] / change["own"] > 1 / 3:
            message = (
                f"From {spelled_time(start)}, {listed([data.assessors[who]])} matches the others {after:.0%} of the "
                f"time, on {counted(is_after.sum(), 'item')}, against {before:.0%} before."
            )
            if np.isnan(change["others"]):
                message += " Those items have only one other vote, so the change may lie with the items or the other."
            found[who] = Drift(str(data.assessors[who]), start, message, after < before, votes.time[own], matches[own])
    return found


def _others_share(tally: Tally, votes: Votes, classes: Ints) -> Floats:
    """Returns an array with, for each vote, the share of its item's other votes that are for a given class. `classes`
    has that class for each vote.
    """
    counts = np.asarray(tally.counts[votes.item, classes]) if len(votes) else np.zeros(0)
    return ratio(counts - votes.weight * (votes.choice == classes), tally.size[votes.item] - votes.weight)


def _change_points(votes: Votes, series: Floats, tests: int) -> dict[int, float]:
    """Returns a dictionary from assessor's position to the time from which the mean of that assessor's `series` differs
    beyond chance. Steady assessors are left out.

    The votes are in order of assessor and time. `series` lies between 0 and 1, and is NaN where a vote says nothing.
    """
    assert votes.assessor is not None and votes.time is not None
    counts = np.isfinite(series) & np.isfinite(votes.time)
    frame = pd.DataFrame({"who": votes.assessor, "time": votes.time, "x": series})[counts].reset_index(drop=True)
    groups = frame.groupby("who")["x"]
    size, mean, n_before = groups.transform("size"), groups.transform("mean"), groups.cumcount()
    sum_before = groups.cumsum() - frame["x"]
    can_split = (n_before >= LEAST_SEGMENT) & (size - n_before >= LEAST_SEGMENT) & (frame["time"].diff() > 0)
    deviance = sum(
        2 * n * (rel_entr(share := (total / n).clip(0, 1), mean) + rel_entr(1 - share, 1 - mean))
        for n, total in ((n_before, sum_before), (size - n_before, size * mean - sum_before))
    )
    dispersion = (groups.transform("var") / (mean * (1 - mean))).clip(_LEAST_DISPERSION, 1)
    splits = frame.assign(size=size, g=deviance / dispersion)[can_split & mean.between(1e-9, 1 - 1e-9)]
    best = splits.loc[splits.groupby("who")["g"].idxmax()]
    z = np.sqrt(best["g"].clip(lower=1))
    span = 2 * np.log(best["size"] / LEAST_SEGMENT - 1)
    p = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * ((z - 1 / z) * span + 4 / z)
    # The two kinds of drift share the significance level.
    found = best[p * tests * len(best) < SIGNIFICANCE / 2].sort_values("g", ascending=False)
    return dict(zip(found["who"].tolist(), found["time"].tolist(), strict=True))
