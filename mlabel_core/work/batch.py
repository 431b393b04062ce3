"""Batches are added in `rereading.py`."""

from mlabel_core.work.rereading import with_batch as with_batch
