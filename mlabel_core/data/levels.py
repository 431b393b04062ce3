"""The levels of measurement. Imports nothing heavy, since the command's help lists them."""

LEVELS = {
    "nominal": "Unordered: any two classes differ equally",
    "ordinal": "Ranked: a near miss counts less than a far one",
    "interval": "Numbers: a miss counts by its difference",
    "ratio": "Amounts from zero: a miss counts by its proportion",
}
