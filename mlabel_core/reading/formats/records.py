"""JSON and JSON Lines. Lists and objects stay in their cells, for a tool's reader or `nested.flatten`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.cells import distinct_names, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.grid import grid_of, sheet_from_grid
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import ReadOptions

# Numbers stay as they were written, so that long ids stay whole.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant={"NaN": None}.get, strict=False)
_SPACE = re.compile(r"\s*")
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def is_json(name: str, text: str) -> bool:
    opens_like_json = re.match(r'\s*(\{\s*["}]|\[\s*[\[{\]])', text[:1000])
    return bool(opens_like_json or (re.search(r"\.(nd)?jsonl?$", name.lower()) and re.match(r"\s*[\[{/]", text[:1000])))


def read_json(origin: Origin, text: str, options: ReadOptions) -> list[Sheet]:
    name = origin.name
    # Half an emoji, as a text cut to length leaves, is valid JSON but not valid text.
    text = _LONE_SURROGATE.sub(lambda found: found[1] or "\ufffd", text)
    values = list(_values(name, text))
    top = values[0] if len(values) == 1 else values
    _check_depth(name, top)
    if isinstance(top, dict):
        tables = {key: value for key, value in top.items() if _is_records(value)}
        is_record = any(key in top for key in ("id", "_input_hash", "result", "_unit_id", "trace_id"))
        if _is_one_record(top):
            return [Sheet(origin, frame_of([top], name))]
        if len(tables) > 1 and not is_record and all(names.says(key.rstrip("s"), *_PARTS) for key in tables):
            return [_part(origin, key, records) for key, records in tables.items()]
        if _is_keyed(top):
            rows = [{"item": key, "": inner} for key, inner in top.items()]
            return [Sheet(origin, frame_of(rows, name), keyed=True)]
        top = _unwrapped(top, tables, is_record)
    if isinstance(top, list) and top and all(isinstance(row, list) for row in top):
        if not all(map(_is_records, top)):
            limits.check_table(len(top), max(map(len, top)), name)
            return [sheet_from_grid(origin, grid_of(top), options)]
        top = [record for batch in top for record in batch]
    if not _is_records(top):
        raise NoVotes(f"{name} holds no records. JSON must be a list of objects, such as one for each vote.")
    return [Sheet(origin, frame_of(top, name))]


_PARTS = ("item", "label", "gold", "text")


def _part(origin: Origin, key: str, records: list[dict[str, Any]]) -> Sheet:
    return Sheet(replace(origin, name=f'{origin.name}, part "{key}"', sheet=key), frame_of(records, origin.name))


def _is_one_record(top: dict[str, Any]) -> bool:
    """One item or one user, as Labelbox, Potato, MLflow and SageMaker save them."""
    is_trace = isinstance(top.get("info"), dict) and "trace_id" in top["info"]
    is_response = _is_records(top.get("answers")) and "answerContent" in top["answers"][0]
    return is_trace or is_response or "data_row" in top or "instance_id_to_label_to_value" in top


def _is_keyed(top: dict[str, Any]) -> bool:
    """An object of objects in which the keys of both levels are ids, and not the names of fields."""
    if not top or not all(isinstance(inner, dict) for inner in top.values()) or not any(top.values()):
        return False
    keys = {*islice(top, 50), *(key for inner in islice(top.values(), 50) for key in islice(inner, 50))}
    fields = (key for key in keys if not re.search(r"\d", key) and names.voter_question(key) is None)
    return not any(names.says(key, *_PARTS, "candidates") or names.rank(key, "assessor") == 0 for key in fields)


def _values(name: str, text: str) -> Iterator[Any]:
    """One value for JSON, and one a line for JSON Lines."""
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
    except RecursionError:
        _refuse_depth(name)


def _check_depth(name: str, value: Any) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [child for children in inner for child in children if isinstance(child, dict | list)]):
            return
    _refuse_depth(name)


def _refuse_depth(name: str) -> None:
    limits.check(float("inf"), limits.JSON_DEPTH, name, "levels of nesting", "Export it as a flat list of records.")


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(record, dict) for record in value)


def _unwrapped(top: dict[str, Any], tables: dict[str, Any], is_record: bool) -> Any:
    """The rows that one JSON object holds, in each of the ways that pandas and people write them."""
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
        rows: dict[str, dict[str, Any]] = {}
        for column, cells in top.items():
            for row, cell in cells.items():
                rows.setdefault(row, {"": row})[column] = cell
        return list(rows.values())
    if by_column:
        return [top]
    return [{"item": key, "votes" if isinstance(value, list) else "label": value} for key, value in top.items()]


def frame_of(records: Sequence[Mapping[str, Any]], name: str) -> pd.DataFrame:
    """A row per record, numbered from 1."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_table(len(records), len(keys), name)
    columns = {
        column: _column([record.get(key) for record in records])
        for column, key in zip(distinct_names(keys)[0], keys, strict=True)
    }
    return pd.DataFrame(columns, index=range(len(records))).set_axis(pd.RangeIndex(1, len(records) + 1))


def _column(cells: list[Any]) -> "pd.Series[Any]":
    if {list, dict} & set(map(type, cells)):
        return pd.Series(cells, dtype=object)
    return pd.Series([text_of(cell) for cell in cells], dtype="str")
