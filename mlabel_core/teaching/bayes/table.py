"""The one table that every step of the lesson fills in: prior × likelihood = product, then the posterior."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class BayesTable:
    hypotheses: tuple[str, ...]
    prior: tuple[float, ...]
    likelihood: tuple[float, ...]

    @property
    def product(self) -> tuple[float, ...]:
        return tuple(prior * likelihood for prior, likelihood in zip(self.prior, self.likelihood, strict=True))

    @property
    def evidence(self) -> float:
        return math.fsum(self.product)

    @property
    def posterior(self) -> tuple[float, ...] | None:
        """None where the evidence is impossible under every hypothesis."""
        if not self.evidence:
            return None
        # Rounding must not turn long odds into certainty.
        ceiling = math.nextafter(1.0, 0.0) if sum(map(bool, self.product)) > 1 else 1.0
        return tuple(min(product / self.evidence, ceiling) for product in self.product)

    @property
    def first_posterior(self) -> float | None:
        return self.posterior[0] if self.posterior else None

    @property
    def winner(self) -> int | None:
        """The position of the most probable hypothesis."""
        return self.product.index(max(self.product)) if self.evidence else None


def either(hypotheses: tuple[str, str], prior: float, likelihood: tuple[float, float]) -> BayesTable:
    """Two hypotheses, of which the first has this prior."""
    return BayesTable(hypotheses, (prior, 1 - prior), likelihood)


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def log_odds(for_it: float, against: float) -> float:
    """ln(for_it / against): infinite where one is 0, and not a number where both are."""
    return _log(for_it) - _log(against)


def _log(value: float) -> float:
    return math.log(value) if value else -math.inf
