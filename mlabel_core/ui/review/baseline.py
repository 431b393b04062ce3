"""The labels that the current method gives when it knows none of the reviewer's decisions."""

from mlabel_core.inference.fitting import run
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Ints
from mlabel_core.ui.background import in_background
from mlabel_core.ui.state import remembered
from mlabel_core.work.project import Project


def baseline_labels(project: Project, result: Result) -> Ints:
    """Returns the labels of a fit without the decisions, which the audit scores and a refit is compared with."""
    data, settings = project.undecided, result.settings
    if project.data is data and result.stopped:
        return result.label_positions

    def labels() -> Ints:
        if project.data is data:
            return result.label_positions
        return in_background(
            "review-baseline",
            (data, settings),
            lambda report: run(data, settings, on_progress=report, history_bytes=0).label_positions,
            text="Fitting without your decisions, for comparison…",
            stoppable=False,
        )

    return remembered("review-baseline", (data, settings), labels)
