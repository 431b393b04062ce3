"""Known answers correct the confidence in the other items, where they look like a random sample of them."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.auto.crowd import LEAST_PRIOR
from mlabel_core.inference.blocks import softmax_in_place
from mlabel_core.inference.em import Iteration
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import counted

# The prior on the logarithm of the temperature is normal around 0.
LOG_TEMPERATURES, LOG_TEMPERATURE_DEVIATION = np.linspace(-1.5, 2, 29), 0.5
# How often a random sample is taken for a picked one.
FALSE_ALARM = 0.01
MOST_ANSWERS = 5_000


def with_known_answers(calibration: Calibration, data: Dataset, last: Iteration, trusts_gold: bool) -> Calibration:
    """Decisions from the queue are never among the answers: they are the items that the fit was least sure of."""
    audited = data.pinned & (False if data.audited is None else data.audited)
    gold = data.pinned & (data.trusted == data.gold) & ~audited & trusts_gold
    if data.trusted is None or not (audited | gold).any():
        return calibration

    votes, posterior = data.votes_per_item, _unpinned(data, last)
    confidence = calibration(posterior, votes).max(axis=1)
    sample, notes = np.zeros(len(votes), bool), []
    for name, answers in (("audited item", audited), ("item with trusted gold", gold)):
        # The queue takes the unsure items out of the rest, so those that it decided stay in the comparison.
        easier = _rank_test(confidence[answers], confidence[~answers & data.informed])
        if abs(easier) < -ndtri(FALSE_ALARM / 2):
            sample |= answers
            continue
        which = counted(answers.sum(), name, name.replace("item", "items"))
        notes.append(
            Note(
                "answers-not-random",
                f"The {which} are {'easier' if easier > 0 else 'harder'} than the rest, so they do not calibrate the "
                "other items' confidence. Answers to a random sample would, such as the audit's.",
            )
        )
    items = np.flatnonzero(sample)[:: 1 + int(sample.sum()) // MOST_ANSWERS]
    if not len(items):
        return replace(calibration, notes=tuple(notes))

    def log_likelihood(temperature: float) -> float:
        calibrated = replace(calibration, temperature=temperature)(posterior[items], votes[items])
        return float(np.log(calibrated[np.arange(len(items)), truth]).sum())

    truth = data.trusted[items]
    support = np.array(
        [[log_likelihood(temperature) for temperature in calibration.temperature * np.exp(LOG_TEMPERATURES)]]
    )
    support -= (LOG_TEMPERATURES / LOG_TEMPERATURE_DEVIATION) ** 2 / 2
    softmax_in_place(support)
    temperature = calibration.temperature * float(np.exp(support[0] @ LOG_TEMPERATURES))
    return replace(calibration, temperature=temperature, known_answers=len(items), notes=tuple(notes))


def _unpinned(data: Dataset, last: Iteration) -> Floats:
    """The posterior, with what each pinned item would have had. Neither part of the model saw its own answer."""
    posterior, pinned = last.posterior.copy(), data.pinned
    log_weights = np.log(last.prediction[pinned], dtype=float)
    if last._of_votes is not None:
        votes = np.flatnonzero(pinned[data.votes.item])
        np.add.at(log_weights, (np.cumsum(pinned) - 1)[data.votes.item[votes]], last._of_votes(votes))
    softmax_in_place(log_weights)
    posterior[pinned] = np.maximum(log_weights, LEAST_PRIOR)
    return posterior


def _rank_test(sample: Floats, rest: Floats) -> float:
    """Mann and Whitney's statistic in standard errors, above 0 where the sample's values are the higher."""
    if not len(sample) or not len(rest):
        return 0.0
    # Rounded, since leaving an item's own answer out moves its confidence a little, and would break every tie one way.
    sample, rest = sample.round(2), np.sort(rest.round(2))
    below = (np.searchsorted(rest, sample, "left") + np.searchsorted(rest, sample, "right")).mean() / 2 / len(rest)
    return float((below - 0.5) / np.sqrt((1 / len(sample) + 1 / len(rest)) / 12))
