"""Why comparisons disagree: a lean to one side, a liking for length, inattention, and cycles among the options."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.special import bdtrc, expit

from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.comparisons import FIRST, TIE, Comparisons
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.ranking.bradley_terry import Fit, contrasts
from mlabel_core.inference.ranking.intervals import NORMAL_QUANTILE
from mlabel_core.support.arrays import Floats, Ints

# An assessor is flagged at this chance of being inattentive, and "always" gives an answer that has this share.
SURE, ALWAYS, LEAST_VOTES = 0.95, 0.9, 10
CONTRARY = "votes against the others"


@dataclass(frozen=True)
class Cycles:
    """The triples of options whose majorities go round in a circle, and how many the fitted scores expect."""

    observed: int
    expected: float
    beyond_chance: bool


def why_no_position(data: Dataset, comparisons: Comparisons) -> str | None:
    """Returns why these votes cannot tell a lean to one side from the options' merit, or None if they can."""
    votes, whole = data.votes, (data.before_exclusion or data).votes
    if votes.side is None or whole.side is None or not votes.side.any():
        return "The files do not say on which side each option was shown."
    left_won = ((whole.choice == FIRST) == (whole.side > 0))[(whole.choice != TIE) & (whole.side != 0)]
    if left_won.all() or not left_won.any():
        return "The winner always stands on the same side, so that is taken as the file's order and not as shown."
    n, sided = len(comparisons.options), votes.side != 0
    first, second = comparisons.first[votes.item[sided]], comparisons.second[votes.item[sided]]
    shown = pd.unique(np.where(votes.side[sided] > 0, first * n + second, second * n + first))
    # Position is confounded with merit if some scores give every left option the same lead.
    misfit = lsqr(contrasts(shown // n, shown % n, n), np.ones(len(shown)))[3] ** 2 / len(shown)
    return "The options hardly change sides, so position cannot be told from merit." if misfit < 0.01 else None


def preference(fit: Fit, item: Ints, sign: Floats, lead: Floats, group: Ints) -> Floats:
    """Returns, for each group of votes, the chance that the marked option beats its equal: (value, low, high) in a row.

    `sign` is 1 where the pair's first option is the marked one, −1 where its second is, and 0 or NaN for neither.
    `lead` is the log odds of the first option on merit alone. Ties do not count, and a group without votes has NaN.
    The interval is clustered by item where that makes it wider.
    """
    n, used = int(group.max()) + 1, np.abs(won := fit.model.won * sign) > 0
    won, lead, weight, group = won[used] + 0.5, (lead * sign)[used], fit.model.weight[used], group[used]
    bias = np.zeros(n)
    for _ in range(30):
        chance = expit(lead + bias[group])
        # Half a win and half a loss keep the log odds finite.
        information = np.bincount(group, weight * chance * (1 - chance), n) + expit(bias) * expit(-bias)
        step = (np.bincount(group, weight * (won - chance), n) + 0.5 - expit(bias)) / information
        bias += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-4:
            break
    gradients = sparse.csr_array((weight * (won - chance), (group, item[used])), shape=(n, item.max() + 1))
    error = np.sqrt(np.maximum(information, gradients.power(2).sum(axis=1))) / information
    ends: Floats = expit(bias[:, None] + np.outer(error, [0, -NORMAL_QUANTILE, NORMAL_QUANTILE]))
    ends[np.bincount(group, minlength=n) == 0] = np.nan
    return ends


def overall_preference(fit: Fit, item: Ints, sign: Floats, lead: Floats) -> Coefficient:
    """Returns `preference` over all the votes."""
    found = preference(fit, item, sign, lead, np.zeros_like(item))[0]
    return Coefficient(reason="Every such vote is a tie.") if np.isnan(found[0]) else Coefficient(*found.tolist())


def flags(fit: Fit, item: Ints) -> list[str]:
    """Returns what is amiss with each assessor, or "". Too few votes earn no flag."""
    model, answers, is_inattentive = fit.model, fit.model.answers, fit.attentive < 1 - SURE

    def z_score(expected: Floats) -> Floats:
        """Returns how far each assessor's votes go with `expected`, in standard errors."""
        spread: Floats = np.sqrt(model.by_assessor((model.won * expected) ** 2) + 1e-9)
        return model.by_assessor(model.won * expected) / spread

    # Somebody may miss the scores only because their prompts are unusual. The other votes on the same pairs show that.
    with_others = z_score(np.bincount(item, model.won)[item] - model.won)
    always = (answers >= ALWAYS * answers.sum(axis=1, keepdims=True)) & (answers.sum(axis=0) < ALWAYS * answers.sum())
    found = {
        "always picks the left": always[:, 0] & is_inattentive & model.side.any(),
        "always picks the right": always[:, 1] & is_inattentive & model.side.any(),
        "always calls a tie": always[:, 2],
        CONTRARY: (z_score(np.tanh(model.difference / 2)) < -3) & ((with_others < -2) | (with_others == 0)),
        "votes at random": is_inattentive & (with_others < 2),
    }
    return [*map(str, np.select([answers.sum(axis=1) < LEAST_VOTES, *found.values()], ["", *found], ""))]


def cycles(fit: Fit, cluster: Ints) -> Cycles:
    """Returns the count of circular triads. They are beyond chance if separate clusters also miss the model alike."""
    model, decided = fit.model, fit.model.won != 0
    games, margin, wins = (np.bincount(model.pair, each) for each in (decided, model.won, decided * expit(fit.lead)))
    games, chance = games.astype(np.int64), wins / np.maximum(games, 1)

    def triads(forward: Floats, backward: Floats) -> float:
        """Returns the expected number of circular triads, from each pair's chance of going either way."""
        beats = model.by_options(forward, backward)
        blocks = [slice(at, at + 500) for at in range(0, beats.shape[0], 500)]
        return float(sum((beats[rows] @ beats).multiply(beats.T[rows]).sum() for rows in blocks) / 3)

    observed = round(triads(np.maximum(np.sign(margin), 0), np.maximum(-np.sign(margin), 0)))
    expected = triads(bdtrc(games // 2, games, chance), bdtrc(games // 2, games, 1 - chance))
    # Under the model, the products of different clusters' residuals on one pair have mean zero.
    residuals = sparse.csr_array((model.influence * model.residual, (model.pair, cluster)))
    squares = residuals.power(2).sum(axis=1)
    excess, variance = residuals.sum(axis=1) ** 2 - squares, 2 * (squares**2 - residuals.power(4).sum(axis=1))
    is_misfit = excess.sum() > 3 * np.sqrt(max(variance.sum(), 1e-9))
    return Cycles(observed, expected, bool(is_misfit and observed > expected))
