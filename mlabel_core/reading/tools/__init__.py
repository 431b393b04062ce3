"""A labelling tool's export as a plain table, with the role of each column that the tool settles."""

from collections.abc import Sequence
from dataclasses import replace

from mlabel_core.reading.formats.records import gc_paused, too_deep
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.marks.tools import marks_sheets
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools import amazon, crowds, evaluation, label_studio, labelling, research, surveys
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened
from mlabel_core.reading.tools.keyed import orient
from mlabel_core.reading.tools.second_round import with_first_ids

# Each tool's name, the layout of its plain table, the test that knows its export, and its reader. The first match wins.
_TOOLS = (
    ("Label Studio", "long", label_studio.is_label_studio, label_studio.read_label_studio),
    ("Mechanical Turk", "survey", amazon.is_mturk_survey, amazon.read_mturk_survey),
    ("Mechanical Turk", "long", amazon.is_mturk, amazon.read_mturk),
    ("Prodigy", "long", labelling.is_prodigy, labelling.read_prodigy),
    ("Argilla", "long", labelling.is_argilla, labelling.read_argilla),
    ("Toloka", "long", crowds.is_toloka, crowds.read_toloka),
    ("Appen", "long", crowds.is_appen, crowds.read_appen),
    ("Zooniverse", "long", crowds.is_zooniverse, crowds.read_zooniverse),
    ("Labelbox", "long", labelling.is_labelbox, labelling.read_labelbox),
    ("Potato", "long", labelling.is_potato, labelling.read_potato),
    ("CVAT", "long", labelling.is_cvat, labelling.read_cvat),
    ("MLflow", "long", evaluation.is_mlflow, evaluation.read_mlflow),
    ("Langfuse", "long", evaluation.is_langfuse, evaluation.read_langfuse),
    ("LangSmith", "long", evaluation.is_langsmith, evaluation.read_langsmith),
    ("Rayyan", "long", research.is_rayyan, research.read_rayyan),
    ("LeWiDi", "long", research.is_lewidi, research.read_lewidi),
    ("JUDGE-BENCH", "long", research.is_judge_bench, research.read_judge_bench),
    ("Qualtrics", "survey", surveys.is_qualtrics, surveys.read_qualtrics),
    ("Microsoft Forms", "survey", surveys.is_microsoft_form, surveys.read_microsoft_form),
    ("REDCap", "auto", research.is_redcap, research.read_redcap),
    ("Google Forms", "survey", surveys.is_google_form, surveys.read_google_form),
    ("doccano", "per-assessor", labelling.is_doccano, labelling.read_doccano),
    ("mlabel", "per-assessor", research.is_own_labels, research.read_own_labels),
)


@gc_paused()
def read_exports(sheets: Sequence[Sheet], options: ReadOptions) -> list[Export]:
    """Returns a plain table for each sheet, except that files which are parts of one export are joined."""
    try:
        if marked := marks_sheets(sheets, options):
            return [replace(Export.of(sheet), tool=tool) for tool, sheet in marked]
        exports = amazon.join_sagemaker([_doubting_encoding(Export.of(sheet), sheets) for sheet in sheets], options)
        # First ids are restored before files are joined by id, and again where flattening brings them to light.
        exports = [with_first_ids(_by_its_tool(export, options)) for export in orient(exports, options)]
        return [with_first_ids(flattened(export)) for export in label_studio.join_installs(exports)]
    except RecursionError:
        raise too_deep(sheets[0].origin.file or sheets[0].origin.name) from None


def _doubting_encoding(export: Export, sheets: Sequence[Sheet]) -> Export:
    """Returns the export with a doubt if its encoding was guessed unlike another file's, which could part a class."""
    if not any(note.code == "encoding" for note in export.notes):
        return export
    own, first = export.sheet.source.encoding, next(each.source.encoding for each in sheets if each.source.encoding)
    said = f"read as {own} text but another file as {first}, so one word may be spelled in two ways."
    return export if own == first else export.doubting("encoding", said, encoding=first)


def _by_its_tool(export: Export, options: ReadOptions) -> Export:
    """Returns the export as its tool reads it, unless the user has named a layout or answers that the tool lacks."""
    chosen = options.files.get(export.origin.name, {})
    if export.layout != "auto" or chosen.get("role", export.origin.role) != "votes":
        return export
    layout = chosen.get("layout", options.layout)
    named = [name for name, role in {**options.columns, **chosen.get("columns", {})}.items() if role == "label"]
    for tool, own, matches, read in _TOOLS:
        if (layout in ("auto", "per-assessor", own) or own == "auto") and matches(export):
            plain = read(replace(export, tool=tool, layout=own), options)
            is_lost = any(name in export.frame and name not in flattened(plain).frame for name in named)
            return export if is_lost else plain
    return export
