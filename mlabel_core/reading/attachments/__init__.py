"""Former homes of names that have moved."""
