"""Labelling tools' records of spans and boxes, as the rows of one plain table."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, product
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import BOX, OWN_ID, SPAN
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.marks import mark_roles
from mlabel_core.reading.nested import as_list, as_object, dig, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.wording import counted

Row = dict[str, Any]
# What one assessor did on one item: the facts that its rows share, and its marks. A text stands for something skipped.
Annotation = tuple[Row, list[Row | str]]

_SAMPLE = 300
# Two letters of a script that puts spaces between words.
_INSIDE_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]{2}")
_MARKS = re.compile(r"'rectanglelabels'|'start(_offset)?': ?'?\d|\[\['?\d+'?, ?'?\d+'?, ?'\D|'box'")
_CLASSES = re.compile(r"'(choices|taxonomy|rating|accept)':|'(tags|cats)': \[(\[\], )*\[[^\]]")
_LABEL_STUDIO_FIELDS = ("annotator", "annotation_id", "created_at", "updated_at")


def sheet_of(origin: Origin, annotations: Iterable[Annotation], *, utf16: bool = False) -> Sheet:
    """Returns a row for each mark or empty annotation. The last annotation of an item by a person counts.

    `utf16` says that the tool usually counts an emoji as two characters.
    """
    latest, skipped = {}, Counter[str]()
    try:
        for facts, found in annotations:
            skipped.update(each for each in found if isinstance(each, str))
            if facts:
                latest[facts["item"], facts.get("assessor")] = facts, [each for each in found if isinstance(each, dict)]
        moved = [_count_in_code_points(facts.get("text") or "", marks, utf16) for facts, marks in latest.values()]
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{origin.name} has an incomplete or damaged mark ({error}). Export it again.") from error
    rows = []
    for facts, marks in latest.values():
        shared = {key: facts[key] for key in ("item", "assessor") if key in facts}
        rows += [facts | {"unconfirmed": None} | marks[0] if marks else facts, *(shared | mark for mark in marks[1:])]
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object).drop(columns="quote", errors="ignore")
    if "x" in frame and "start" in frame:
        raise InputError(f"{origin.name} holds both spans and boxes. Export each kind by itself.")
    extent = [] if {"x", "start_time"} & set(frame) else ["start", "end"]
    frame = frame.reindex(columns=list(dict.fromkeys(["item", *frame, *extent, "label", "unconfirmed"])))
    notes = [origin.note("skipped", f"skipped {counted(number, noun)}.") for noun, number in skipped.items()]
    if any(moved):
        notes.append(origin.note("offsets", "converted offsets that count emoji or Windows line ends differently."))
    return Sheet(origin, frame.astype("str"), notes=tuple(notes))


def _count_in_code_points(text: str, marks: list[Row], utf16: bool) -> bool:
    """Moves spans from the count of characters that fits their words best to Python's, and returns whether any moved.

    Browsers count an emoji as two characters, and some tools count a Windows line end as one.
    """
    spans = [span for span in marks if span.get("start" if utf16 else "quote") is not None]
    if not re.search("[\r\U00010000-\U0010ffff]", text):
        return False
    moves = {}
    for emoji, ending in product((1 + utf16, 2 - utf16), (1, 0)):
        places = list(accumulate((emoji if ord(c) > 0xFFFF else ending if c == "\r" else 1 for c in text), initial=0))
        moves[emoji, ending] = [{end: bisect_left(places, int(span[end])) for end in SPAN} for span in spans]
    best = max(moves.values(), key=lambda ends: sum(_fit(text, a | b) for a, b in zip(spans, ends, strict=True)))
    for span, ends in zip(spans, best, strict=True):
        span.update(ends)
    return best != moves[1, 1]


def _fit(text: str, span: Row) -> int:
    """Returns how well a span's ends fit its quoted words or, without a quotation, the edges of words."""
    words = text[span["start"] : span["end"]]
    if span.get("quote"):
        return 3 * (words.split() == str(span["quote"]).split())
    cuts = sum(bool(_INSIDE_WORD.fullmatch(text[max(span[end] - 1, 0) : span[end] + 1])) for end in SPAN)
    return -cuts - (words != words.strip()) - 3 * bool(span["end"] > len(text))


def box(label: Any, left: Any, top: Any, width: Any, height: Any, degrees: Any = 0, *, pivot: float = 0.5) -> Row:
    """Returns the upright box around one that is turned clockwise about its centre, or with `pivot` 0 its corner."""
    left, top, width, height = map(float, (left, top, width, height))
    if angle := math.radians(float(degrees or 0)):
        cos, sin, across, down = math.cos(angle), math.sin(angle), (0.5 - pivot) * width, (0.5 - pivot) * height
        centre = left + pivot * width + across * cos - down * sin, top + pivot * height + across * sin + down * cos
        width, height = abs(width * cos) + abs(height * sin), abs(width * sin) + abs(height * cos)
        left, top = centre[0] - width / 2, centre[1] - height / 2
    return {"label": label, **dict(zip(BOX, (round(each, 6) for each in (left, top, width, height)), strict=True))}


def label_studio(tasks: list[Row]) -> Iterator[Annotation]:
    """Yields the annotations of JSON, with a record for each task, or of CSV and JSON-MIN, with one for each."""
    for number, task in enumerate(tasks, 1):
        if "completed_by" in task:  # Cloud storage gets a file for each annotation, with its task inside.
            task = (as_object(task.get("task")) or {"id": task.get("task")}) | {"annotations": [task]}
        data, annotations = as_object(task.get("data")), objects(task.get("annotations") or task.get("completions"))
        if task.get("annotator"):
            data = {key: cell for key, cell in task.items() if key not in _LABEL_STUDIO_FIELDS and not objects(cell)}
            results = [each | {"value": each} for key in task if key != "annotator" for each in objects(task[key])]
            annotations = [task | {"completed_by": task["annotator"], "result": results}]
        longest = max((each for each in data.values() if isinstance(each, str)), key=len, default=None)
        yield {}, ["prediction"] * len(as_list(task.get("predictions")))
        for annotation in sorted(annotations, key=lambda each: str(each.get("updated_at"))):
            if str(annotation.get("was_cancelled")).lower() == "true":
                yield {}, ["cancelled annotation"]
                continue
            results, facts = objects(annotation.get("result")), {"item": data.get(OWN_ID) or task.get("id") or number}
            if who := annotation.get("completed_by"):
                facts["assessor"] = dig(who, "email") or dig(who, "id") or str(who).removesuffix(".0")
            field = "image" if "image" in data or any("original_width" in each for each in results) else "text"
            named = data.get(str(results[0].get("to_name"))) if results else None
            facts[field] = next((each for each in (named, data.get(field)) if isinstance(each, str)), longest)
            yield facts, [mark for result in results for mark in _regions(result, is_timed="audio" in data)]


def _regions(result: Row, *, is_timed: bool) -> Iterator[Row | str]:
    """Yields a mark for each class of one of Label Studio's results. Its boxes are in per cent of the picture."""
    value = as_object(result.get("value"))
    labels = as_list(value.get("rectanglelabels") or value.get("labels") or value.get("timeserieslabels"))
    if not labels or not ("width" in value or str(value.get("start"))[:1].isdigit()):
        yield from ["other result"] * (result.get("type") != "rectangle")
        return
    for label in labels:
        if "width" in value:
            width, height = (float(result.get(f"original_{side}") or 100) for side in ("width", "height"))
            sides = zip(("x", "y", "width", "height"), (width, height) * 2, strict=True)
            left, top, across, down = (float(value[key]) * side / 100 for key, side in sides)
            size = {"image_width": width, "image_height": height}
            yield box(label, left, top, across, down, value.get("rotation"), pivot=0) | size
        elif is_timed or "original_length" in result or "timeserieslabels" in value:
            yield {"label": label, "start_time": value["start"], "end_time": value["end"]}
        else:
            yield {"label": label, "start": value["start"], "end": value["end"], "quote": value.get("text")}


def span_lists(records: list[Row]) -> Iterator[Annotation]:
    """Yields the annotations of doccano, Prodigy and mlabel itself, whose records each hold a text and its spans."""
    for number, record in enumerate(records, 1):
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
    """Returns the row of a span that is given as an object, or as its start, end and class."""
    if not isinstance(span, dict):
        return dict(zip(("start", "end", "label"), span, strict=True)) if len(span) == 3 else "other result"
    start, end = (span.get(key, span.get(f"{key}_offset")) for key in ("start", "end"))
    mark = {"label": span.get("label"), "start": start, "end": end, "quote": span.get("text")}
    return "other result" if start is None else mark


def cvat(images: list[Row]) -> Iterator[Annotation]:
    """Yields an annotation for each image of "CVAT for images", less the boxes that only a model drew."""
    for image in images:
        marks: list[Row | str] = []
        for shape in objects(image["shapes"]):
            if shape["shape"] != "box" or shape.get("source") == "auto":
                marks.append("automatic box" if shape["shape"] == "box" else str(shape["shape"]))
            else:
                left, top, right, bottom = (float(shape[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
                marks.append(box(shape["label"], left, top, right - left, bottom - top, shape.get("rotation")))
        size = {"image_width": image.get("width"), "image_height": image.get("height")}
        yield {"item": image["image"], "unconfirmed": "true", **size}, marks


def marks_sheets(sheets: Sequence[Sheet], options: ReadOptions) -> list[tuple[str, Sheet]]:
    """Returns each sheet with its tool's name, as a plain table if it is a tool's. Without marks it returns nothing.

    Exports that also classify whole items are read for those classes, unless the layout "marks" is asked for.
    """
    tools = [_tool_of(set(sheet.frame.columns)) for sheet in sheets]
    frames = (sheet.frame for sheet, tool in zip(sheets, tools, strict=True) if tool)
    rows = (frame.iloc[:: 1 + len(frame) // _SAMPLE].filter(regex="^(?!(text|data)$)") for frame in frames)
    sample = "".join(str(each.to_dict("list")) for each in rows).replace('"', "'")
    if options.layout != "marks" and (options.layout != "auto" or _CLASSES.search(sample) or not _MARKS.search(sample)):
        return []
    found = [("", sheet) for sheet in sheets]
    for at, (sheet, tool) in enumerate(zip(sheets, tools, strict=True)):
        if tool and sheet.origin.role != "items" and not mark_roles(sheet.frame):
            found[at] = tool[0], sheet_of(sheet.origin, tool[1](records(sheet.frame)), utf16=tool[0] == "doccano")
    return found


def _tool_of(columns: set[str]) -> tuple[str, Callable[[list[Row]], Iterator[Annotation]]] | None:
    """Returns the name and the reader of the tool whose records have these fields, should they hold marks."""
    if columns & {"annotations", "completions", "completed_by", "annotation_id"}:
        return "Label Studio", label_studio
    if columns >= {"image", "shapes"}:
        return "CVAT", cvat
    if columns & {"text", "data"} and columns & {"spans", "entities", "label", "labels"}:
        return "Prodigy" if "_input_hash" in columns else "" if "spans" in columns else "doccano", span_lists
    return None
