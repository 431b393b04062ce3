"""Annotation tools for a team of its own."""
