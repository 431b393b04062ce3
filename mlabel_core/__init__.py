"""Turn several assessors' votes into labels, and measure where they disagree.

The names listed here are the public interface; docs/library.md describes them. They are imported on first use, so
that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Imported at once, and cheaply, so that the function and not its folder has this name.
from mlabel_core.report import report as report

if TYPE_CHECKING:
    from mlabel_core.analysis.allocation.advice import next_votes as next_votes
    from mlabel_core.analysis.disagreement.groups.labels import fit as fit
    from mlabel_core.analysis.disagreement.groups.labels import iterate as iterate
    from mlabel_core.analysis.disagreement.reliability import reliability as reliability
    from mlabel_core.analysis.disagreement.summary import agreement as agreement
    from mlabel_core.analysis.judging.assessment import judge as judge
    from mlabel_core.analysis.opinion.estimate import opinions as opinions
    from mlabel_core.analysis.ranking.leaderboard import rank as rank
    from mlabel_core.data.dataset import Dataset as Dataset
    from mlabel_core.data.errors import InputError as InputError
    from mlabel_core.inference.em import Iteration as Iteration
    from mlabel_core.inference.estimator import MultipleLabelClassifier as MultipleLabelClassifier
    from mlabel_core.inference.regressor import MultipleLabelRegressor as MultipleLabelRegressor
    from mlabel_core.inference.result import Result as Result
    from mlabel_core.work.opening import read as read
    from mlabel_core.work.opening import read_questions as read_questions

__version__ = "0.2.0"

_HOMES = {
    "Dataset": "data.dataset",
    "InputError": "data.errors",
    "Iteration": "inference.em",
    "MultipleLabelClassifier": "inference.estimator",
    "MultipleLabelRegressor": "inference.regressor",
    "Result": "inference.result",
    "agreement": "analysis.disagreement.summary",
    "fit": "analysis.disagreement.groups.labels",
    "iterate": "analysis.disagreement.groups.labels",
    "judge": "analysis.judging.assessment",
    "next_votes": "analysis.allocation.advice",
    "opinions": "analysis.opinion.estimate",
    "rank": "analysis.ranking.leaderboard",
    "read": "work.opening",
    "read_questions": "work.opening",
    "reliability": "analysis.disagreement.reliability",
}
__all__ = [*_HOMES, "report"]


def __getattr__(name: str) -> Any:
    """Returns the public function or class of this name, importing its module on first use."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """Returns the public names."""
    return __all__
