"""Moved to `votes.priors`."""

from mlabel_core.inference.votes.priors import priors_both_ways as priors_both_ways
