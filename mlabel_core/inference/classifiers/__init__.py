"""Classifiers: what an item's features say about its class."""
