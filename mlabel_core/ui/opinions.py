"""Opinions for a page, estimated in the visitor's own thread."""

from collections.abc import Mapping

from mlabel_core.analysis.opinion.estimate import Opinions, estimate_opinions
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.support.progress import Progress
from mlabel_core.ui.background import in_background


def opinions_of(questions: Mapping[str, Dataset]) -> dict[str, Opinions | InputError]:
    """Returns a dict, by question, of its Opinions or else the InputError that says why it has none."""

    def estimate(data: Dataset, report: Progress) -> Opinions | InputError:
        """Returns one question's Opinions, or the InputError that refused them."""
        try:
            return estimate_opinions(data, report)
        except InputError as error:
            return error.with_traceback(None)

    return in_background(
        "opinions",
        questions,
        lambda report: {name: estimate(data, report) for name, data in questions.items()},
        text="Estimating opinions",
        stoppable=False,
    )
