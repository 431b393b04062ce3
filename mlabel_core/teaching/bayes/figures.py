"""How the lesson prints and reads a number. Nothing that is merely unlikely is rounded to impossible or certain."""

import math
import re
import unicodedata

import numpy as np

UNDEFINED = "undefined"


def percent(probability: float | None) -> str:
    """Returns a chance as text, such as '4.63%', '54.1%' or '99.97%'."""
    if probability is None:
        return UNDEFINED
    if 0 < probability < 1e-8:
        return "under 0.000001%"
    if 1 - 1e-8 < probability < 1:
        return "over 99.999999%"
    return decimal(100 * probability, _digits(probability, 3)) + "%"


def percent_from_log_odds(log_odds: float) -> str:
    """Returns the chance that these log odds give, as text such as '4.63%'. Long odds never round to 0% or 100%."""
    if math.isnan(log_odds):
        return UNDEFINED
    if math.isinf(log_odds):
        return percent(float(log_odds > 0))
    return percent(1 / (1 + math.exp(-min(30.0, max(-30.0, log_odds)))))


def decimal(value: float, digits: int = 4) -> str:
    """Returns a number as text, with so many significant digits and no trailing zero: '0.04186' or '24.25'."""
    if value >= 10**digits:
        return f"{value:,.0f}"
    if 0 < value < 1e-9:
        return f"{value:.1e}"
    return np.format_float_positional(value, _digits(value, digits), fractional=False, trim="-")


def signed(log_odds: float) -> str:
    """Returns log odds as text with their sign, such as '+2.11' or '−∞'."""
    return UNDEFINED if math.isnan(log_odds) else f"{log_odds:+,.2f}".replace("inf", "∞").replace("-", "−")


def typed_number(text: str, *, is_percentage: bool) -> float | None:
    """Returns the number that a learner typed, or None if the text is not a usable number.

    A percentage may have either decimal mark, and a whole number any mark between its thousands.
    """
    text = re.sub(r"\s", "", unicodedata.normalize("NFKC", text)).replace("−", "-")
    if not is_percentage:
        return float(re.sub(r"[.,']", "", text)) if re.fullmatch(r"-?\d+([.,']\d{3})*", text) else None
    if not re.fullmatch(r"\d*[.,]?\d+%?", text):
        return None
    number = float(text.removesuffix("%").replace(",", "."))
    return number if number <= 100 else None


def _digits(value: float, usual: int) -> int:
    """Returns how many significant digits to print: the `usual`, or as many as show how far a value is below 1."""
    return max(usual, math.ceil(-math.log10(1 - value) - 1e-6)) if 0.99 < value < 1 - 1e-9 else usual
