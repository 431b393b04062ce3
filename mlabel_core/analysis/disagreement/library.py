"""The earlier address of the library's two ways in."""

from mlabel_core.analysis.disagreement.reliability import reliability
from mlabel_core.analysis.disagreement.summary import agreement

__all__ = ["agreement", "reliability"]
