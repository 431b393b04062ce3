"""The tally's earlier address."""

from mlabel_core.data.tally import Tally, ratio

__all__ = ["Tally", "ratio"]
