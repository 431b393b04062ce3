"""Labelling tools' records of spans and boxes, as the rows of one plain table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from mlabel_core.data.marks import BOX, OWN_ID
from mlabel_core.reading.formats.marks import Annotation, Row, box_row, marks_sheet
from mlabel_core.reading.marks import holds_marks
from mlabel_core.reading.nested import as_list, as_object, objects, records
from mlabel_core.reading.tools import label_studio
from mlabel_core.reading.tools.export import Export

_SAMPLE = 300
_MARKS = re.compile(r"'rectanglelabels'|'start(_offset)?': ?'?\d|\[\['?\d+'?, ?'?\d+'?, ?'\D|'box'")
_CLASSES = re.compile(r"'(choices|taxonomy|rating|accept)':|'(tags|cats)': \[(\[\], )*\[[^\]]")
_LABEL_STUDIO_FIELDS = ("annotator", "annotation_id", "created_at", "updated_at")


def marks_exports(exports: list[Export], layout: str) -> list[Export]:
    """Returns a list of the `Export`s, with any tool's spans or boxes as a row each, or [] if there are no marks.

    Exports that also classify whole items are read for those classes, unless the layout "marks" is asked for.
    """
    tools = {export: found for export in exports if (found := _tool_of(set(export.columns)))}
    rows = (each.frame.iloc[:: 1 + len(each.frame) // _SAMPLE].filter(regex="^(?!(text|data)$)") for each in tools)
    sample = "".join(str(each.to_dict("list")) for each in rows).replace('"', "'")
    if layout != "marks" and (layout != "auto" or _CLASSES.search(sample) or not _MARKS.search(sample)):
        return []
    plain = {}
    for export, (tool, read) in tools.items():
        if export.origin.role != "items" and not holds_marks(export.frame):
            sheet = marks_sheet(export.origin, read(export), utf16=tool == "doccano")
            plain[export] = replace(Export.of(sheet), tool=tool)
    return [plain.get(export, export) for export in exports]


def _tool_of(columns: set[str]) -> tuple[str, Callable[[Export], Iterator[Annotation]]] | None:
    """Returns a pair of the name and the reader of the tool whose records have these fields, or None if none has."""
    if columns & {"annotations", "completions", "completed_by", "annotation_id"}:
        return label_studio.NAME, _label_studio
    if columns >= {"image", "shapes"}:
        return "CVAT", _cvat
    if columns & {"text", "data"} and columns & {"spans", "entities", "label", "labels"}:
        return "Prodigy" if "_input_hash" in columns else "" if "spans" in columns else "doccano", _span_lists
    return None


def _label_studio(export: Export) -> Iterator[Annotation]:
    """Yields a pair for each annotation in Label Studio's JSON, CSV or JSON-MIN: a dict of facts and a list of marks.

    The facts are the item, the assessor and the text or image. A text in place of a mark says what was skipped.
    """
    for task, annotations in label_studio.tasks_of(export):
        data = as_object(task.get("data"))
        if task.get("annotator"):
            data = {key: cell for key, cell in task.items() if key not in _LABEL_STUDIO_FIELDS and not objects(cell)}
            results = [each | {"value": each} for key in task if key != "annotator" for each in objects(task[key])]
            annotations = [task | {"completed_by": task["annotator"], "result": results}]
        longest = max((each for each in data.values() if isinstance(each, str)), key=len, default=None)
        yield {}, ["prediction"] * len(as_list(task.get("predictions")))
        for annotation in sorted(annotations, key=lambda each: str(each.get("updated_at"))):
            if label_studio.is_cancelled(annotation):
                yield {}, ["cancelled annotation"]
                continue
            results, facts = objects(annotation.get("result")), {"item": data.get(OWN_ID) or task["id"]}
            if who := label_studio.author_of(annotation.get("completed_by")):
                facts["assessor"] = who
            field = "image" if "image" in data or any("original_width" in each for each in results) else "text"
            named = data.get(str(results[0].get("to_name"))) if results else None
            facts[field] = next((each for each in (named, data.get(field)) if isinstance(each, str)), longest)
            yield facts, [mark for result in results for mark in _regions(result, is_timed="audio" in data)]


def _regions(result: Row, *, is_timed: bool) -> Iterator[Row | str]:
    """Yields a mark, as a dict, for each class in a Label Studio result, or a text if the result is skipped.

    Label Studio's boxes are in per cent of the picture.
    """
    value = as_object(result.get("value"))
    labels = as_list(value.get("rectanglelabels") or value.get("labels") or value.get("timeserieslabels"))
    if not labels or not ("width" in value or str(value.get("start"))[:1].isdigit()):
        if result.get("type") != "rectangle":  # A bare rectangle is followed by a result with its class.
            yield "other result"
        return
    for label in labels:
        if "width" in value:
            width, height = (float(result.get(f"original_{side}") or 100) for side in ("width", "height"))
            sides = (float(value[key]) * side / 100 for key, side in zip(BOX, (width, height) * 2, strict=True))
            yield box_row(label, sides, value.get("rotation"), pivot=0) | {"image_width": width, "image_height": height}
        elif is_timed or "original_length" in result or "timeserieslabels" in value:
            yield {"label": label, "start_time": value["start"], "end_time": value["end"]}
        else:
            yield {"label": label, "start": value["start"], "end": value["end"], "quote": value.get("text")}


def _span_lists(export: Export) -> Iterator[Annotation]:
    """Yields a pair for each record of doccano, Prodigy or mlabel itself: a dict of facts and a list of spans.

    The facts are the item, its text and any assessor. A text in place of a span says what was skipped.
    """
    for number, record in enumerate(records(export.frame), 1):
        if record.get("answer") not in (None, "accept"):
            yield {}, ["ignored or rejected answer"]
            continue
        item = next(filter(None, map(record.get, ("_input_hash", "item", "id"))), str(number))
        facts = {"item": item, "text": record.get("text") or record.get("data")}
        if who := next(filter(None, map(record.get, ("_annotator_id", "_session_id", "assessor", "annotator"))), None):
            facts["assessor"] = who
        elif not record.keys() & {"answer", "item"}:  # doccano lists every text for every member.
            facts["unconfirmed"] = "true"
        lists = (as_list(record.get(key)) for key in ("spans", "entities", "label", "labels"))
        yield facts, [_span(each) for spans in lists for each in spans if isinstance(each, dict | list | tuple)]


def _span(span: Any) -> Row | str:
    """Returns a dict of a span's start, end and label, or the text "other result" if the value is no span.

    The span is given as an object, or as a list of its start, end and class.
    """
    if not isinstance(span, dict):
        return dict(zip(("start", "end", "label"), span, strict=True)) if len(span) == 3 else "other result"
    start, end = (span.get(key, span.get(f"{key}_offset")) for key in ("start", "end"))
    mark = {"label": span.get("label"), "start": start, "end": end, "quote": span.get("text")}
    return "other result" if start is None else mark


def _cvat(export: Export) -> Iterator[Annotation]:
    """Yields a pair for each image of "CVAT for images": a dict of its name and size, and a list of its boxes.

    A text stands in place of any other shape, and of a box that only a model drew.
    """
    for image in records(export.frame):
        marks: list[Row | str] = []
        for shape in objects(image["shapes"]):
            if shape["shape"] != "box" or shape.get("source") == "auto":
                marks.append("automatic box" if shape["shape"] == "box" else str(shape["shape"]))
            else:
                left, top, right, bottom = (float(shape[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
                marks.append(box_row(shape["label"], (left, top, right - left, bottom - top), shape.get("rotation")))
        size = {"image_width": image.get("width"), "image_height": image.get("height")}
        yield {"item": image["image"], "unconfirmed": "true", **size}, marks
