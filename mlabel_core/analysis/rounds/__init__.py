"""Agreement over the course of a study: from round to round, over time, and with more items."""
