"""Moved to `measuring`."""

from mlabel_core.cli.measuring import JudgingCommand, judge_option

__all__ = ["JudgingCommand", "judge_option"]
