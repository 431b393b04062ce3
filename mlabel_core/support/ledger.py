"""One line of a log-odds ledger, which explains a test result, a word and an assessor's vote alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LedgerLine:
    """How far one piece of evidence moves the odds of one class against another.

    `log_odds` is a natural logarithm, and infinite where the evidence rules a class out. A ledger's first line is its
    starting odds, and its lines add up to the posterior's log odds.
    """

    name: str
    log_odds: float
