"""The levels of measurement. Imports nothing heavy, since the command's help lists them."""

from mlabel_core.data.errors import InputError

LEVELS = {
    "nominal": "Unordered: any two classes differ equally",
    "ordinal": "Ranked: a near miss counts less than a far one",
    "interval": "Numbers: a miss counts by its difference",
    "ratio": "Amounts from zero: a miss counts by its proportion",
}


def check_level(level: str, order: object) -> None:
    """Raises an InputError for an unknown level, or for an order of the classes at the nominal level."""
    if level not in LEVELS:
        raise InputError(f'There is no level "{level}". Choose one of {", ".join(LEVELS)}.')
    if level == "nominal" and order is not None:
        raise InputError('An order has no effect at the nominal level. Ask for the level "ordinal" as well.')
