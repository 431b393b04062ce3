"""Probabilities from counts, and the table that every step fills in: prior × likelihood = product, then posterior."""

import math
from dataclasses import dataclass

WEATHER = ("rain", "dry")
# An event is a set of the diary's cells, which are: rain and cloudy, rain and clear, dry and cloudy, dry and clear.
ANY_DAY, RAIN, DRY, CLOUDY = (frozenset(cells) for cells in ((0, 1, 2, 3), (0, 1), (2, 3), (0, 2)))


@dataclass(frozen=True)
class BayesTable:
    """Hypotheses with their priors, and the likelihood of one observation under each."""

    hypotheses: tuple[str, ...]
    prior: tuple[float, ...]
    likelihood: tuple[float, ...]

    @property
    def product(self) -> tuple[float, ...]:
        """Returns a tuple of each hypothesis's prior × likelihood."""
        return tuple(prior * likelihood for prior, likelihood in zip(self.prior, self.likelihood, strict=True))

    @property
    def evidence(self) -> float:
        """Returns the chance of the observation, which is the sum of the products."""
        return math.fsum(self.product)

    @property
    def posterior(self) -> tuple[float, ...] | None:
        """Returns a tuple of the hypotheses' posteriors, or None where the observation is impossible under all."""
        if not self.evidence:
            return None
        # Rounding must not turn long odds into certainty.
        ceiling = math.nextafter(1.0, 0.0) if sum(map(bool, self.product)) > 1 else 1.0
        return tuple(min(product / self.evidence, ceiling) for product in self.product)

    @property
    def first_posterior(self) -> float | None:
        """Returns the first hypothesis's posterior, or None where the observation is impossible."""
        return self.posterior[0] if self.posterior else None

    @property
    def winner(self) -> int | None:
        """Returns the position of the most probable hypothesis, or None where there is no posterior."""
        return self.product.index(max(self.product)) if self.evidence else None


@dataclass(frozen=True)
class Diary:
    """How many days fell in each of the four cells that the events above are made of."""

    cells: tuple[int, ...]

    def days(self, event: frozenset[int] = ANY_DAY) -> int:
        """Returns on how many of the diary's days the event happened."""
        return sum(self.cells[cell] for cell in event)

    def chance(self, event: frozenset[int], given: frozenset[int] = ANY_DAY) -> float | None:
        """Returns P(event | given), or None where no day meets the condition."""
        return share(self.days(event & given), self.days(given))

    @property
    def is_independent(self) -> bool:
        """Returns whether cloud leaves the chance of rain unchanged."""
        return self.days(RAIN & CLOUDY) * self.days() == self.days(RAIN) * self.days(CLOUDY)

    @property
    def table(self) -> BayesTable:
        """Returns the BayesTable for rain against dry, given a cloudy morning."""
        likelihood = self.chance(CLOUDY, RAIN) or 0.0, self.chance(CLOUDY, DRY) or 0.0
        return either(WEATHER, self.chance(RAIN) or 0.0, likelihood)


def either(hypotheses: tuple[str, str], prior: float, likelihood: tuple[float, float]) -> BayesTable:
    """Returns the BayesTable for two hypotheses, of which the first has this prior."""
    return BayesTable(hypotheses, (prior, 1 - prior), likelihood)


def share(part: float, whole: float) -> float | None:
    """Returns part ÷ whole, or None where the whole is 0."""
    return part / whole if whole else None


def log_odds(for_it: float, against: float) -> float:
    """Returns ln(for_it / against), which is infinite where one is 0, and not a number where both are."""
    above, below = (math.log(value) if value else -math.inf for value in (for_it, against))
    return above - below
