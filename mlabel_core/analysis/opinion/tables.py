"""Moved to `estimate.py` and `result.py`."""

from mlabel_core.analysis.opinion.estimate import opinions as opinions
from mlabel_core.analysis.opinion.result import opinions_table as opinions_table
