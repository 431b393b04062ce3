"""Moved."""

from mlabel_core.analysis.judging.assessment import Assessment

ranking = Assessment.ranking_table
