"""Simulated assessors, the playground's scenes and the paper's experiments."""
