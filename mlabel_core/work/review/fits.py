"""Fits for the final labels are run in `labels.py`."""

from mlabel_core.work.review.labels import fit_or_refusal as fit_or_refusal
