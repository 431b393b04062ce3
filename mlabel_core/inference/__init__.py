"""From votes and features to posteriors: one EM loop, and the parts that plug into it.

Every array has a row for each item, or for each vote, and a column for each class.
"""
