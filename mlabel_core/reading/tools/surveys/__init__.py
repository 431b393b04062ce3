"""Forms and surveys: a row per assessor, a column per item."""
