"""A labelling tool's export as a plain table with roles. Each tool has a module, which offers a `Tool`."""

from collections.abc import Sequence
from dataclasses import replace

from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.crowds import appen, mturk, sagemaker, toloka, zooniverse
from mlabel_core.reading.tools.evaluation import langfuse, langsmith, mlflow
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened
from mlabel_core.reading.tools.keyed import orient
from mlabel_core.reading.tools.labelling import argilla, cvat, doccano, label_studio, labelbox, potato, prodigy
from mlabel_core.reading.tools.labelling.installs import join_installs
from mlabel_core.reading.tools.research import judge_bench, lewidi, mlabel, rayyan, redcap
from mlabel_core.reading.tools.second_round import with_first_ids
from mlabel_core.reading.tools.surveys import google_forms, microsoft_forms, qualtrics

_TOOLS = (
    label_studio.TOOL, mturk.SURVEY, mturk.TOOL, prodigy.TOOL, argilla.TOOL, toloka.TOOL, appen.TOOL, zooniverse.TOOL,
    labelbox.TOOL, potato.TOOL, cvat.TOOL, mlflow.TOOL, langfuse.TOOL, langsmith.TOOL, rayyan.TOOL, lewidi.TOOL,
    judge_bench.TOOL, qualtrics.TOOL, microsoft_forms.TOOL, redcap.TOOL, google_forms.TOOL, doccano.TOOL, mlabel.TOOL,
)  # fmt: skip


def read_exports(sheets: Sequence[Sheet], options: ReadOptions) -> list[Export]:
    """One for each sheet, except that files which are parts of one export are joined."""
    exports = sagemaker.join_responses([Export.of(sheet) for sheet in sheets], options)
    # First ids are restored before files are joined by id, and again where flattening brings them to light.
    exports = join_installs([with_first_ids(_by_its_tool(export, options)) for export in orient(exports, options)])
    return [with_first_ids(flattened(export)) for export in exports]


def _by_its_tool(export: Export, options: ReadOptions) -> Export:
    """A layout or columns that the user has named, and that the tool would not give, leave the table as it is."""
    chosen = options.files.get(export.origin.name, {})
    if export.layout != "auto" or chosen.get("role", export.origin.role) != "votes":
        return export
    layout = chosen.get("layout", options.layout)
    tools = (tool for tool in _TOOLS if layout in ("auto", "per-assessor", tool.layout) or tool.layout == "auto")
    if not (tool := next((tool for tool in tools if tool.matches(export)), None)):
        return export
    read = tool.read(replace(export, tool=tool.name, layout=tool.layout), options)
    named = [name for name, role in {**options.columns, **chosen.get("columns", {})}.items() if role == "label"]
    is_lost = any(name in export.frame and name not in flattened(read).frame for name in named)
    return export if is_lost else read
