"""A labelling tool's export as a plain table, with the role of each column that the tool settles."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mlabel_core.reading.formats.records import walking_json
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools import crowds, evaluation, forms, label_studio, labelling, own_files
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened, oriented
from mlabel_core.reading.tools.marks import marks_exports

# Each tool's name, the layout of its plain table, how its export is known, and its reader. An export is known by the
# signature of its columns, as `Export.has` takes it, or by a test. The first match wins.
_TOOLS: tuple[tuple[str, str, str | Callable[[Export], bool], Callable[[Export], Export]], ...] = (
    (label_studio.NAME, "long", label_studio.has_tasks, label_studio.read_tasks),
    (label_studio.NAME, "long", "id annotator annotation_id lead_time|created_at", label_studio.read_annotations),
    ("Mechanical Turk", "survey", crowds.is_mturk_survey, crowds.read_mturk),
    ("Mechanical Turk", "long", crowds.MTURK, crowds.read_mturk),
    ("Prodigy", "long", "_input_hash answer", labelling.read_prodigy),
    ("Argilla", "long", "_server_id|*.responses.users|*.suggestion.agent", labelling.read_argilla),
    ("Argilla", "long", "fields responses", labelling.read_argilla),
    ("Toloka", "long", "output:* input:*|assignment:*", crowds.read_toloka),
    ("Appen", "long", "results data job_id", crowds.read_appen_json),
    ("Appen", "long", crowds.is_appen, crowds.read_appen),
    ("Zooniverse", "long", "subject_ids annotations user_name|classification_id", crowds.read_zooniverse),
    ("Labelbox", "long", "data_row projects", labelling.read_labelbox),
    ("Potato", "long", labelling.is_potato, labelling.read_potato),
    ("CVAT", "long", labelling.is_cvat, labelling.read_cvat),
    ("MLflow", "long", evaluation.is_mlflow, evaluation.read_mlflow),
    ("Langfuse", "long", "name source dataType value|stringValue", evaluation.read_langfuse),
    ("LangSmith", "long", "run_id key feedback_source*", evaluation.read_langsmith),
    ("Rayyan", "long", labelling.is_rayyan, labelling.read_rayyan),
    ("LeWiDi", "long", "annotations annotators soft_label|annotation_task", evaluation.read_lewidi),
    ("JUDGE-BENCH", "long", evaluation.is_judge_bench, evaluation.read_judge_bench),
    ("Qualtrics", "survey", forms.is_qualtrics, forms.read_qualtrics),
    ("Microsoft Forms", "survey", forms.is_microsoft_form, forms.read_microsoft_form),
    ("REDCap", "auto", forms.is_redcap, forms.read_redcap),
    ("Google Forms", "survey", forms.is_google_form, forms.read_google_form),
    ("doccano", "per-assessor", labelling.is_doccano, labelling.read_doccano),
    ("mlabel", "per-assessor", own_files.is_own_labels, own_files.read_own_labels),
)


def read_exports(sheets: Sequence[Sheet], options: ReadOptions) -> list[Export]:
    """Returns a list with an `Export` for each sheet: a flat table, with any roles that its tool gives the columns.

    Files that are parts of one export are joined.
    """
    exports = [Export.of(sheet, options) for sheet in sheets]
    with walking_json(sheets[0].origin.file or sheets[0].origin.name):
        if marked := marks_exports(exports, options.layout):
            return marked
        exports = oriented(crowds.with_sagemaker_joined([_doubting_encoding(each, sheets) for each in exports]))
        # First ids are restored before files are joined by id, and again where flattening brings them to light.
        exports = label_studio.with_installs_joined([own_files.with_first_ids(_by_its_tool(each)) for each in exports])
        return [own_files.with_first_ids(flattened(each)) for each in exports]


def _doubting_encoding(export: Export, sheets: Sequence[Sheet]) -> Export:
    """Returns the `Export` with a doubt if its encoding was guessed unlike another file's, which could part a class."""
    if not any(note.code == "encoding" for note in export.notes):
        return export
    own, first = export.source.encoding, next(each.source.encoding for each in sheets if each.source.encoding)
    said = f"read as {own} text but another file as {first}, so one word may be spelled in two ways."
    return export if own == first else export.doubting("encoding", said, encoding=first)


def _by_its_tool(export: Export) -> Export:
    """Returns the `Export` as its tool reads it, unless the user has named a layout or answers that the tool lacks."""
    options = export.options
    chosen = export.options.files.get(export.origin.name, {})
    if export.layout != "auto" or chosen.get("role", export.origin.role) != "votes":
        return export
    layout = chosen.get("layout", options.layout)
    named = [name for name, role in {**options.columns, **chosen.get("columns", {})}.items() if role == "label"]
    for tool, own, sign, read in _TOOLS:
        is_allowed = layout in ("auto", "per-assessor", own) or own == "auto"
        if is_allowed and (export.has(sign) if isinstance(sign, str) else sign(export)):
            plain = read(replace(export, tool=tool, layout=own))
            is_lost = any(name in export.frame and name not in flattened(plain).frame for name in named)
            return export if is_lost else plain
    return export
