"""The arithmetic of the Bayes lesson, and its spam filter."""
