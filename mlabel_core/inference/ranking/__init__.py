"""Scores for options from comparisons: the model, and the uncertainty of its scores."""
