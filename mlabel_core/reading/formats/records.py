"""JSON, JSON Lines and CVAT's XML, as a row per record. Lists and objects stay in their cells."""

import gc
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.cells import distinct_names, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.grid import grid_of, sheet_from_grid
from mlabel_core.reading.formats.marks import coco_annotations, marks_sheet
from mlabel_core.reading.formats.sheet import Origin, Sheet, refusing
from mlabel_core.reading.options import ReadOptions

# Numbers stay as they were written, so that long ids stay whole.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant={"NaN": None}.get, strict=False)
_PARTS = ("item", "label", "gold", "text")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_SPACE = re.compile(r"\s*")
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def read_json(origin: Origin, text: str, options: ReadOptions) -> list[Sheet]:
    """Returns a list with one `Sheet` of a JSON text, or one for each part if it keeps items, votes and gold apart.

    The list is empty unless the text opens as JSON does, or nearly so in a file that is named as JSON.
    """
    is_named = re.search(r"\.(nd)?jsonl?$", origin.name.lower())
    if not re.match(r"\s*[\[{/]" if is_named else r'\s*(\{\s*["}]|\[\s*[\[{\]])', text[:1000]):
        return []
    # Half an emoji, as a text cut to length leaves, is valid JSON but not valid text.
    text = _LONE_SURROGATE.sub(lambda found: found[1] or "\ufffd", text) if "\\u" in text else text
    with walking_json(origin.name):
        # Brackets inside texts do not nest, but taking those out is slow and seldom needed.
        if _depth(text) > limits.JSON_DEPTH and _depth(re.sub(r'"(?:\\.|[^"\\])*+"?', "", text)) > limits.JSON_DEPTH:
            raise RecursionError
        values = list(_values(origin.name, text))
        return _json_sheets(origin, values[0] if len(values) == 1 else values, options)


@contextmanager
def walking_json(name: str) -> Iterator[None]:
    """Refuses the named file if its lists and objects nest too deeply, and meanwhile pauses the collector of cycles.

    JSON has no cycles, and walking its many objects again and again doubles the time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    except RecursionError:
        fault = f"{name} has more than {limits.JSON_DEPTH} levels of nesting."
        raise InputError(f"{fault} Export a flat list of records.") from None
    finally:
        if was_enabled:
            gc.enable()


def _json_sheets(origin: Origin, top: Any, options: ReadOptions) -> list[Sheet]:
    """Returns a `Sheet` for each table in decoded JSON: a list of records, a list of rows or an object with either."""
    name = origin.name
    if isinstance(top, dict) and top.keys() >= {"images", "categories", "annotations"}:
        return [marks_sheet(origin, coco_annotations(top))]
    if isinstance(top, dict) and _is_one_record(top):
        top = [top]
    elif isinstance(top, dict):
        tables = {key: value for key, value in top.items() if _is_records(value)}
        is_record = any(key in top for key in ("id", "_input_hash", "result", "_unit_id", "trace_id"))
        if len(tables) > 1 and not is_record and all(names.says(key.rstrip("s"), *_PARTS) for key in tables):
            parts = {key: replace(origin, name=f'{name}, part "{key}"', owner=key, sheet=key) for key in tables}
            return [Sheet(parts[key], frame_of(records, name)) for key, records in tables.items()]
        if _is_keyed(top):
            return [Sheet(origin, frame_of([{"item": key, "": top[key]} for key in top], name), keyed=True)]
        top = _unwrapped(top, tables, is_record)
    if isinstance(top, list) and top and all(isinstance(row, list) for row in top):
        if not all(map(_is_records, top)):
            limits.check_table(len(top), max(map(len, top)), name)
            return [sheet_from_grid(origin, grid_of(top), options, top)]
        top = [record for batch in top for record in batch]
    if not _is_records(top):
        raise NoVotes(f"{name} holds no records. JSON must be a list of objects, such as one for each vote.")
    return [Sheet(origin, frame_of(top, name))]


def _is_one_record(top: dict[str, Any]) -> bool:
    """Returns whether the object is one item or one user, as Labelbox, Potato, MLflow and SageMaker save them."""
    is_trace = isinstance(top.get("info"), dict) and "trace_id" in top["info"]
    is_response = _is_records(top.get("answers")) and "answerContent" in top["answers"][0]
    return is_trace or is_response or "data_row" in top or "instance_id_to_label_to_value" in top


def _is_keyed(top: dict[str, Any]) -> bool:
    """Returns whether this is an object of objects whose keys are ids at both levels, and not names of fields."""
    if not top or not all(isinstance(inner, dict) for inner in top.values()) or not any(top.values()):
        return False
    keys = {*islice(top, 50), *(key for inner in islice(top.values(), 50) for key in islice(inner, 50))}
    fields = (key for key in keys if not re.search(r"\d", key) and names.voter_question(key) is None)
    return not any(names.says(key, *_PARTS, "candidates") or names.rank(key, "assessor") == 0 for key in fields)


def _values(name: str, text: str) -> Iterator[Any]:
    """Yields the one value of a JSON text, or a value for each line of JSON Lines."""
    position = 0
    try:
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = DECODER.raw_decode(text, position)
            yield value
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON ({error.msg}). It may be cut "
            "short, or hold a comment or a comma too many. Mend it or export it again."
        ) from error


def _depth(text: str) -> int:
    """Returns the most brackets and braces that are open at any place in the text."""
    marks = np.frombuffer(text.encode(errors="replace").translate(None, _NOT_BRACKETS), np.uint8)
    return int(np.where(np.isin(marks, list(b"[{")), 1, -1).cumsum().max(initial=0))


def _is_records(value: Any) -> bool:
    """Returns whether the value is a list of one or more objects."""
    return isinstance(value, list) and bool(value) and all(isinstance(record, dict) for record in value)


def _unwrapped(top: dict[str, Any], tables: dict[str, Any], is_record: bool) -> Any:
    """Returns the list of rows or records that one JSON object holds, however pandas or a person wrote it."""
    values = list(top.values())
    by_column = any(names.says(key, "item", "assessor", "label") or names.voter_question(key) == "" for key in top)
    if isinstance(top.get("columns"), list) and isinstance(top.get("data"), list):
        return [top["columns"], *top["data"]]
    if all(isinstance(value, list) for value in values) and by_column and len({*map(len, values)}) == 1 < len(top):
        return [dict(zip(top, row, strict=True)) for row in zip(*values, strict=True)]
    if is_record and not all(isinstance(value, dict) for value in values):
        return [top]
    if tables and (len(tables) < len(top) or len(top) == 1 or "instances" in tables):
        return tables.get("instances") or max(tables.values(), key=len)
    if all(isinstance(value, dict) for value in values):
        if not by_column:
            return [{"item": key, **record} for key, record in top.items()]
        rows = dict.fromkeys(row for cells in values for row in cells)
        return [{"": row} | {column: cells.get(row) for column, cells in top.items()} for row in rows]
    if by_column:
        return [top]
    return [{"item": key, "votes" if isinstance(value, list) else "label": value} for key, value in top.items()]


def frame_of(records: Sequence[Mapping[str, Any]], name: str) -> pd.DataFrame:
    """Returns a DataFrame with a row for each record, numbered from 1."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_table(len(records), len(keys), name)
    columns = [column_of([record.get(key) for record in records], is_exact=key in ("text", "data")) for key in keys]
    frame = pd.DataFrame(dict(zip(distinct_names(keys)[0], columns, strict=True)), index=range(len(records)))
    return frame.set_axis(frame.index + 1)


def column_of(cells: Sequence[Any], *, is_exact: bool = False) -> "pd.Series[Any]":
    """Returns a Series of the cells as text, or as they are if any is a list or an object.

    `is_exact` keeps the spaces around a text, which the offsets of spans count.
    """
    kinds = set(map(type, cells))
    if {list, dict} & kinds:
        return pd.Series(cells, dtype=object)
    texts = pd.Series(cells if kinds <= {str, type(None)} else list(map(text_of, cells)), dtype="str")
    return (texts if is_exact else texts.str.strip()).where(texts.str.strip() != "")


def read_xml(origin: Origin, text: str) -> list[Sheet]:
    """Returns a list of one `Sheet`, with a row for each image of CVAT's XML.

    Other XML and web pages are refused, and for a text of any other kind the list is empty.
    """
    if not re.match(r"\s*<(\?xml|!doctype|html|table|annotations>)", text[:1000], re.IGNORECASE):
        return []
    # CVAT declares no document type, and one could define entities that expand without end.
    if "<annotations>" not in text[:1000] or "<!DOCTYPE" in text:
        raise InputError(f"{origin.name} is a web page or XML, not a table. Save it as CSV, Excel, Parquet or JSON.")
    with refusing((SyntaxError,), f"{origin.name} is not valid XML", "It may be cut short: export it again."):
        images = ElementTree.fromstring(text.lstrip()).findall("image")
    if not images:
        raise InputError(f'{origin.name} lists no images. In CVAT, export it as "CVAT for images".')
    return [Sheet(origin, frame_of([_cvat_record(image) for image in images], origin.name))]


def _cvat_record(image: ElementTree.Element) -> dict[str, Any]:
    """Returns a dict of an image's name, size, "tags" and "shapes", whose named values are under "attributes"."""
    parts: dict[str, list[dict[str, Any]]] = {"tags": [], "shapes": []}
    for part in image:
        values = {each.get("name", ""): each.text for each in part.iterfind("attribute")}
        parts["tags" if part.tag == "tag" else "shapes"].append(dict(part.attrib, attributes=values, shape=part.tag))
    return {"image": image.get("name"), "width": image.get("width"), "height": image.get("height"), **parts}
