"""Crowdsourcing platforms."""
