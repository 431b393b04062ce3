"""Votes in time: leaving out an assessor's later votes, and writing a time for people to read."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.support.wording import counted, listed

CUT_OFF = "cut-off"
# Smaller times are serial numbers, and larger ones are past the dates that pandas holds.
_DATES = 1e8, 9e9


def spelled_time(seconds: float) -> str:
    """Returns a vote's time as "2026-03-04 15:20:00", or as a plain number if it is not a date."""
    is_date = _DATES[0] < seconds < _DATES[1]
    return f"{pd.Timestamp(seconds, unit='s'):%Y-%m-%d %H:%M:%S}" if is_date else f"{seconds:.15g}"


def until(data: Dataset, cutoffs: Mapping[str, float]) -> Dataset:
    """Returns a Dataset without the votes that each named assessor cast from their cut-off time on, with a note."""
    votes = data.votes
    if not cutoffs or data.assessors is None or votes.assessor is None or votes.time is None:
        return data
    is_late = votes.time >= np.array([cutoffs.get(str(name), np.inf) for name in data.assessors])[votes.assessor]
    if not is_late.any():
        return data
    who = listed(list(data.assessors[np.unique(votes.assessor[is_late])]))
    note = Note(CUT_OFF, f"The last {counted(is_late.sum(), 'vote')} by {who} were left out because of drift.")
    rounds = {name: until(each, cutoffs) for name, each in data.rounds.items()}
    return replace(data, votes=votes.where(~is_late), rounds=rounds).noting(note)
