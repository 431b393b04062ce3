"""The merged marks as files that labelling tools and trainers read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import BOX, OWN_ID, Kind, marks_of
from mlabel_core.data.picture import Unreadable
from mlabel_core.work.export import table_bytes, table_format
from mlabel_core.work.marks.review import FinalMarks

Row = dict[str, Any]

# By the ending of a file's name: the format's title, and the kinds of mark that it holds.
FORMATS: dict[str, tuple[str, tuple[Kind, ...]]] = {
    "spans.jsonl": ("Texts, JSON Lines", ("text", "time")),
    "conll": ("CoNLL tags", ("text",)),
    "coco.json": ("COCO", ("box",)),
    "json": ("Label Studio", ("text", "time", "box")),
}
# Scripts without spaces have a token for each character.
_TOKEN = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]|[^\s\u2e80-\u9fff\uff00-\uffef]+")


def marks_format(path: str | Path) -> str:
    """Returns the format that a file's name asks for: one of FORMATS, or a table's."""
    name = f".{Path(path).name.lower()}"
    return next((ending for ending in FORMATS if name.endswith(f".{ending}")), None) or table_format(path)


def marks_bytes(final: FinalMarks, format: str) -> bytes:
    """Returns the file. A table has a row for each mark, and the other formats also list the items that have none."""
    if format not in FORMATS:
        return table_bytes(final.to_frame(), format)
    if final.marks.kind not in FORMATS[format][1]:
        raise InputError(f"{FORMATS[format][0]} cannot hold these {final.marks.plural}. End the name in .csv or .json.")
    write = {"spans.jsonl": _json_lines, "conll": _conll, "coco.json": _coco, "json": _label_studio}[format]
    return "".join(write(final.data, _by_item(final))).encode()


def picture_size(data: Dataset, item: int) -> tuple[float, float] | None:
    """Returns the width and height that the files state for an item's picture, or else those of the picture itself."""
    sizes = marks_of(data).sizes
    if sizes is not None and (sizes[item] > 0).all():
        return float(sizes[item, 0]), float(sizes[item, 1])
    if picture := data.pictures.get(data.items[item]):
        from mlabel_core.reading.pictures.thumbnails import decode

        with suppress(Unreadable):
            return decode(picture, 1_000_000).size
    return None


def _by_item(final: FinalMarks) -> dict[int, list[Row]]:
    """Returns the marks of each item that somebody saw, by the item's position."""
    found: dict[int, list[Row]] = {item: [] for item in final.marks.seen[:, 0].tolist()}
    rows: list[Any] = final.to_frame().drop(columns="item").astype({"label": str}).to_dict("records")
    for item, row in zip(final.marks.item.tolist(), rows, strict=True):
        found.setdefault(item, []).append(row)
    return found


def _source(data: Dataset, item: int) -> str:
    """Returns an item's text, or the name or address of its picture or recording."""
    marks, name = marks_of(data), data.items[item]
    if marks.kind == "text":
        if not marks.texts[item]:
            raise InputError(f'This format needs each item\'s text, and "{name}" has none. Add a file of the texts.')
        return marks.texts[item]
    stated = (each for each in data.content.iloc[item].filter(["image", "text"]) if isinstance(each, str))
    return next(stated, data.pictures[name].name if name in data.pictures else str(name))


def _json_lines(data: Dataset, items: dict[int, list[Row]]) -> Iterator[str]:
    """Yields a line for each item, with its text and its spans."""
    for item, spans in items.items():
        yield json.dumps({"item": str(data.items[item]), "text": _source(data, item), "spans": spans}) + "\n"


def _conll(data: Dataset, items: dict[int, list[Row]]) -> Iterator[str]:
    """Yields IOB2 lines. A token is cut where a span ends inside it, and of nested spans the longest is written."""
    for item, spans in items.items():
        text = _source(data, item)
        owner = np.full(len(text), -1)
        for number, span in sorted(enumerate(spans), key=lambda each: each[1]["start"] - each[1]["end"]):
            if ((covered := owner[max(span["start"], 0) : span["end"]]) < 0).all():
                covered[:] = number
        for start, end in pairwise([0, *np.flatnonzero(np.diff(owner)) + 1, len(text)]):
            for place, token in enumerate(_TOKEN.findall(text[start:end])):
                label = "_".join(spans[owner[start]]["label"].split()) if owner[start] >= 0 else ""
                yield f"{token}\t{('I-' if place else 'B-') + label if label else 'O'}\n"
        yield "\n"


def _coco(data: Dataset, items: dict[int, list[Row]]) -> Iterator[str]:
    """Yields COCO's JSON for detection, with each mark's confidence as its score."""
    classes = {str(name): number for number, name in enumerate(data.classes, 1)}
    images, boxes = [], list[Row]()
    for number, (item, marks) in enumerate(items.items(), 1):
        size = dict(zip(("width", "height"), map(round, picture_size(data, item) or ()), strict=False))
        images.append({"id": number, "file_name": _source(data, item), OWN_ID: str(data.items[item]), **size})
        for mark in marks:
            ids = {"id": len(boxes) + 1, "image_id": number, "category_id": classes[mark["label"]], "iscrowd": 0}
            place = {"bbox": [mark[key] for key in BOX], "area": mark["width"] * mark["height"]}
            boxes.append(ids | place | {"score": mark["confidence"]})
    categories = [{"id": number, "name": name} for name, number in classes.items()]
    yield json.dumps({"info": {}, "images": images, "annotations": boxes, "categories": categories})


def _label_studio(data: Dataset, items: dict[int, list[Row]]) -> Iterator[str]:
    """Yields tasks for Label Studio's own templates, whose control is named "label"."""
    field, tasks = {"text": "text", "time": "audio", "box": "image"}[marks_of(data).kind], []
    for item, marks in items.items():
        source, size, results = _source(data, item), picture_size(data, item) if field == "image" else None, list[Row]()
        for mark in marks:
            if size:
                kind, facts = "rectanglelabels", {"original_width": size[0], "original_height": size[1]}
                value = {key: 100 * mark[key] / side for key, side in zip(BOX, size * 2, strict=True)} | {"rotation": 0}
            elif field == "image":
                raise InputError(
                    f'Label Studio needs each picture\'s size, and that of "{data.items[item]}" is unknown. '
                    'Add the pictures, or the columns "image_width" and "image_height".'
                )
            else:
                kind, facts, value = "labels", {}, {"start": mark["start"], "end": mark["end"]}
                value |= {"text": source[mark["start"] : mark["end"]]} if field == "text" else {}
            names = {"id": f"m{item}-{len(results)}", "from_name": "label", "to_name": field, "type": kind}
            results.append(names | facts | {"value": value | {kind: [mark["label"]]}, "score": mark["confidence"]})
        tasks.append({"data": {field: source, OWN_ID: str(data.items[item])}, "annotations": [{"result": results}]})
    yield json.dumps(tasks)
