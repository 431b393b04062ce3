"""Label Studio: JSON, with a record per task, and CSV or JSON-MIN, with a record per annotation."""

from typing import Any

import pandas as pd

from mlabel_core.reading.cells import is_true, text_cells, text_of
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.nested import as_list, as_object, objects, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots, no_classification
from mlabel_core.reading.tools.export import Export, Tool

_BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement", "was_cancelled", "ground_truth")
_ANSWER_TYPES = ("choices", "taxonomy", "rating", "number", "pairwise")
_REGION = {"start", "x", "points", "startOffset"}


def _matches(export: Export) -> bool:
    is_flat = export.has("annotator", "annotation_id", "id") and bool(export.column("lead_time", "created_at"))
    return is_flat or _is_nested(export)


def _is_nested(export: Export) -> bool:
    if export.has("result", "completed_by", "task"):
        return True
    data = export.column("data")
    return bool(data and export.column("annotations", "completions") and any(map(as_object, export.frame[data][:20])))


def _read(export: Export, options: ReadOptions) -> Export:
    return _read_tasks(export, options) if _is_nested(export) else _read_annotations(export)


def _read_tasks(export: Export, options: ReadOptions) -> Export:
    ballots = Ballots(export, options)
    for number, task in enumerate(records(export.frame), 1):
        if "completed_by" in task:  # Cloud storage gets a file per annotation, with its task inside.
            task = (as_object(task.get("task")) or {"id": task.get("task")}) | {"annotations": [task]}
        ballots.item(task.get("id") or number, as_object(task.get("data")))
        for _ in as_list(task.get("drafts")):
            ballots.skip("draft")
        for annotation in objects(task.get("annotations") or task.get("completions")):
            _add_annotation(ballots, annotation)
        for prediction in _predictions(task):
            model = text_of(as_object(prediction).get("model_version")) or "prediction"
            answers = _answers(as_object(prediction))
            for question, label in answers:
                ballots.suggestion(model, label, question, "prediction")
            if not answers:
                ballots.skip("prediction")
    return ballots.finish()


def _predictions(task: dict[str, Any]) -> list[Any]:
    """Newer exports list only their ids, and copy each into the annotations that started from it."""
    annotations = objects(task.get("annotations"))
    copies = {text_of(each.get("id")): each for one in annotations if (each := as_object(one.get("prediction")))}
    return [each if isinstance(each, dict) else copies.get(text_of(each)) for each in as_list(task.get("predictions"))]


def _add_annotation(ballots: Ballots, annotation: dict[str, Any]) -> None:
    if "true" in (text_of(annotation.get("was_cancelled")), text_of(annotation.get("skipped"))):
        ballots.skip("cancelled annotation")
        return
    who = annotation.get("completed_by")
    who = (who.get("email") or who.get("id") if isinstance(who, dict) else who) or ballots.export.origin.owner
    time = annotation.get("updated_at") or annotation.get("created_at")
    ballots.seen(who, time=time)
    answers = _answers(annotation)
    for question, label in answers:
        gold = text_of(label) if text_of(annotation.get("ground_truth")) == "true" else None
        ballots.vote(who, label, question, time=time, gold=gold)
    if not answers:
        ballots.skip("annotation", "with no class")
        for result in objects(annotation.get("result")):
            ballots.other_kind(str(result.get("type")))


def _answers(annotation: dict[str, Any]) -> list[tuple[Any, list[Any]]]:
    """Each question, and what was chosen."""
    results = (
        each for each in objects(annotation.get("result")) if str(each.get("type", "choices")).lower() in _ANSWER_TYPES
    )
    return [
        (each.get("from_name"), chosen) for each in results if text_of(chosen := _chosen(as_object(each.get("value"))))
    ]


def _chosen(value: dict[str, Any]) -> list[Any]:
    if _REGION & value.keys():
        return []
    # A class in a taxonomy is the path to it.
    paths = as_list(value.get("choices") or value.get("taxonomy"))
    chosen = ["/".join(map(str, path)) if isinstance(path, list) else path for path in paths]
    return chosen or [value[key] for key in ("rating", "number", "selected") if key in value]


def _read_annotations(export: Export) -> Export:
    export = export.assign_first(item="id", assessor="annotator", time=("updated_at", "created_at"))
    export = export.assign("ignore", [column for column in map(export.column, _BOOKKEEPING) if column in export.free])
    export = export.without(is_true(export.cells("was_cancelled")), "cancelled annotation")
    frame, plain, regions = export.frame, {}, []
    for column in export.having("item") + export.having("assessor"):
        emails = pd.Series([as_object(cell).get("email") or cell for cell in frame[column]], frame.index, object)
        plain[column] = text_cells(emails).str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    for column in export.free:
        if frame[column].dtype == object or text_cells(frame[column]).str.match(r'\[?\{"').any():
            values = [objects(cell) for cell in frame[column]]
            if any(_REGION & value.keys() for each in values for value in each):
                regions.append(column)
            elif any(answers := [_chosen(each[0]) if each else [] for each in values]):
                cells = [answer or parsed(cell) for answer, cell in zip(answers, frame[column], strict=True)]
                plain[column] = text_cells(pd.Series(cells, frame.index, object))
    export = export.with_cells(plain).assign("ignore", regions)
    if regions and not any(Profile.of(export.frame[column]).is_class_like for column in export.free):
        raise no_classification(export, ["spans or regions"])
    return export


TOOL = Tool("Label Studio", "long", _matches, _read)
