"""The step after the loop that makes the posteriors as sure as they are right."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.data.dataset import Note
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import counted

# The share of a flat distribution that is mixed in, for the items on which the whole crowd is wrong.
LEAST_FLAT_SHARE, FLAT_SHARE_PER_CORRELATION = 0.01, 0.08
# More votes on an item soften it no further, so the least prior stays negligible once softened.
MOST_VOTES = 100


def design_effect(votes: Floats, correlation: float) -> Floats:
    """Kish's: n votes with this correlation carry the evidence of n / design effect independent ones."""
    return 1 + correlation * np.clip(votes - 1, 0, MOST_VOTES)


@dataclass(frozen=True)
class Calibration:
    """Tempers each posterior by its votes' design effect, times the `temperature` that `known_answers` called for.

    `correlation` is between the votes on one item, and is mostly assumed unless `is_measured`.
    """

    correlation: float = 0.0
    is_measured: bool = True
    feature_votes: float = 0.0
    temperature: float = 1.0
    known_answers: int = 0
    notes: tuple[Note, ...] = ()
    on_scale: bool = False

    def __call__(self, posterior: Floats, votes: Floats) -> Floats:
        """A class that the posterior rules out stays at 0, so a trusted item stays certain."""
        temperature = self.temperature * design_effect(votes + self.feature_votes, self.correlation)
        softened, possible = posterior ** (1 / temperature[:, None]), posterior > 0
        mixed: Floats = (1 - self.flat_share) * softened / softened.sum(axis=1, keepdims=True)
        mixed += self.flat_share * possible / possible.sum(axis=1, keepdims=True)
        return mixed

    @property
    def flat_share(self) -> float:
        return LEAST_FLAT_SHARE + FLAT_SHARE_PER_CORRELATION * self.correlation

    @property
    def message(self) -> str:
        if self.known_answers:
            change = "softens" if self.temperature > 1 else "sharpens"
            return (
                f"Calibration {change} the posteriors to match {counted(self.known_answers, 'known answer')}, "
                f"with a temperature of {self.temperature:.2f} on top of the votes' own. No label changes."
            )
        if self.on_scale:
            return "A label is the step nearest to an average assessor's rating, and its confidence the chance of that."
        if not self.is_measured:
            return (
                "With so few votes an item, calibration assumes that assessors err together, as real ones do. "
                "For independent ones it is too cautious."
            )
        if self.correlation < 0.05:
            return "The votes behave as if independent, so calibration barely softens the posteriors. No label changes."
        worth = 5 / design_effect(np.array(5.0), self.correlation)
        return (
            f"Assessors tend to err on the same items, so five votes are worth about {worth:.1f} independent ones. "
            "Calibration softens the posteriors to match. No label changes."
        )
