"""Settling items by hand: what to look at next, how good the other labels are, and the labels to leave with."""
