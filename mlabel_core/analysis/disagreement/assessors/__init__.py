"""Each assessor against the others: records, pairs, flags and exclusion."""
