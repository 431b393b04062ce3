"""Plumbing that knows nothing of votes: caches, threads, progress, wording and paths."""
