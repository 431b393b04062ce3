"""What judges.html needs. The report includes it where the data has a judge."""

from types import SimpleNamespace

from mlabel_core.analysis.judging import epsilon, sentences, tables
from mlabel_core.analysis.judging.assessment import Assessment
from mlabel_core.analysis.judging.epsilon import DEFAULT
from mlabel_core.analysis.judging.marking import marked_judges
from mlabel_core.analysis.judging.sampling import split_columns
from mlabel_core.charts import judges as charts
from mlabel_core.work.project import Project

_MOST_IN_DETAIL = 3


def judges_section(project: Project, allowance: float = DEFAULT, column: str | None = None) -> SimpleNamespace | None:
    """For the project's question, split by `column` if that has a few values; None if no judge answered it."""
    if not marked_judges(project.undecided):
        return None
    found = Assessment.of(project.pinned(project.log.labels), *project.scale).at_epsilon(allowance)
    if column is not None and column in split_columns(found.data):
        found = found.split_by(column)
    return SimpleNamespace(
        found=found,
        most_in_detail=_MOST_IN_DETAIL,
        epsilon_explained=epsilon.EXPLAINED,
        charts=charts,
        sentences=sentences,
        tables=tables,
    )
