"""Moved to `result`."""

from mlabel_core.inference.result import ledger as ledger
