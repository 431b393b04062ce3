"""One item's posterior as a ledger of log odds: what the features and each vote pushed."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.inference.em import Iteration
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import HAVE_NO_E_STEP
from mlabel_core.support.arrays import Floats
from mlabel_core.support.ledger import LedgerLine


@dataclass(frozen=True)
class Ledger:
    """`favoured` and `rival` are class positions. The lines add up to the log odds of the one against the other."""

    favoured: int
    rival: int
    lines: tuple[LedgerLine, ...]


def ledger(
    result: Result,
    item: int,
    *,
    iteration: Iteration | None = None,
    favoured: int | None = None,
    rival: int | None = None,
) -> Ledger:
    """Returns the log odds behind an item's posterior at one iteration or, by default, after calibration.

    By default it sets the label against the most voted class, if that was overturned, or else against the runner-up.
    """
    data, state = result.data, iteration or result.history[-1]
    favoured = int(result.label_positions[item]) if favoured is None else favoured
    if rival is None:
        strength = np.array((data.counts if result.overturned[item] else result.history[-1].posterior)[item])
        strength[state.prediction[item] == 0] = strength[favoured] = -1
        rival = int(strength.argmax())

    def log_odds(weights: Floats) -> float:
        if weights[favoured] == weights[rival]:
            return 0.0
        with np.errstate(divide="ignore"):
            return float(np.log(weights[favoured]) - np.log(weights[rival]))

    if data.pinned[item]:
        return Ledger(favoured, rival, (LedgerLine("Trusted answer", log_odds(state.posterior[item])),))

    lines = []
    if result.chosen not in HAVE_NO_E_STEP:
        lines.append(
            LedgerLine("Features" if result.uses_features else "Class shares", log_odds(state.prediction[item]))
        )
    votes = np.flatnonzero(data.votes.item == item)
    if state._of_votes is None or data.is_candidates:
        lines.append(LedgerLine("Votes", log_odds(state.prior[item])))
    else:
        sizes = state._of_votes(votes) @ (np.eye(len(data.classes))[favoured] - np.eye(len(data.classes))[rival])
        lines += [
            LedgerLine(_vote_name(result, int(vote)), float(size)) for vote, size in zip(votes, sizes, strict=True)
        ]
    if iteration is None and result.calibration and np.isfinite(total := sum(line.log_odds for line in lines)):
        lines.append(LedgerLine("Calibration", log_odds(result.probabilities[item]) - total))
    return Ledger(favoured, rival, tuple(lines))


def _vote_name(result: Result, vote: int) -> str:
    """Returns a vote as the ledger shows it, such as "Ann: cat" or "3 × cat"."""
    data = result.data
    said = data.choice_name(int(data.votes.choice[vote]))
    if data.assessors is None or data.votes.assessor is None:
        return f"{data.votes.weight[vote]:g} × {said}"
    return f"{data.assessors[data.votes.assessor[vote]]}: {said}"
