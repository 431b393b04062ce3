"""A reviewer's decisions on merged spans and boxes, and the files that the result is saved in.

A decision names one assessor's mark, its anchor, and never a cluster's number. It therefore keeps its place when a
later batch changes the clusters.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import BOX, OWN_ID, Kind, Marks, iou, marks_of
from mlabel_core.data.picture import Unreadable, decode
from mlabel_core.inference.marks import MergedMarks, without_conflicts
from mlabel_core.support.arrays import Floats
from mlabel_core.work.export import table_bytes, table_format
from mlabel_core.work.log import Entry, Place, places_of
from mlabel_core.work.project import Project

Row = dict[str, Any]

# Scripts without spaces have a token for each character.
_TOKEN = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]|[^\s\u2e80-\u9fff\uff00-\uffef]+")


class FinalMarks:
    """The merge with the project's decisions laid over it. Of two decisions with one anchor, the later one counts.

    Attributes:
        merged: the merge, before any decision.
        marks: those to export, item by item and from left to right.
        confidence: 1 for a mark that a reviewer kept.
        queue: the clusters that have no decision, with the likeliest to be wrongly kept or dropped first.
        decided: how many decisions apply.
        stranded: how many decisions name an item or a class that the data no longer has.
    """

    def __init__(self, project: Project, merged: MergedMarks) -> None:
        self.merged = merged
        made, best, find = project.log.marks.values(), merged.best, project.positions
        places = places_of(made)
        item, label = find.of_items(entry.item for entry in made), find.of_classes(entry.value for entry in made)
        anchors = zip(item, places, find.of_classes(place.anchor_class for place in places), strict=True)
        cluster = np.array([_cluster_at(merged, at, place.anchor, former) for at, place, former in anchors], int)
        is_kept = (item != UNKNOWN) & (label != UNKNOWN)
        applies = is_kept | (item != UNKNOWN) & np.array([not entry.value for entry in made], bool)
        self.decided, self.stranded = int(applies.sum()), int((~applies).sum())
        is_open = ~np.isin(np.arange(len(best)), cluster[applies])
        queue = np.argsort(-np.where(merged.kept, 1 - merged.confidence, merged.confidence), kind="stable")
        self.queue = queue[is_open[queue]]

        # The marks that reviewers kept follow the merge's own, and push out any of those that they overlap.
        extent = np.vstack([best.extent, *(place.extent for place in compress(places, is_kept))])
        item, label = np.r_[best.item, item[is_kept]], np.r_[best.label, label[is_kept]]
        marks = replace(best, item=item, assessor=np.zeros_like(item), label=label, extent=extent)
        confidence = np.r_[np.where(is_open, merged.priority, 0), np.ones(is_kept.sum())]
        kept = without_conflicts(merged.aligned, marks, np.r_[np.arange(len(best)), cluster[is_kept]], confidence)
        kept[len(best) :] = True
        order = np.lexsort((*marks.extent.T[::-1], item))
        order = order[kept[order]]
        self.marks, self.confidence = marks.where(order), confidence[order]

    def to_frame(self) -> pd.DataFrame:
        """Returns a table with a row for each mark: its item, extent, label and confidence."""
        return self.marks.to_frame(self.merged.data).assign(confidence=self.confidence)


def members(merged: MergedMarks, cluster: int) -> Marks:
    """Returns the assessors' own `Marks` in one cluster, the group of spans or boxes that are merged into one."""
    return merged.aligned.marks.where(merged.aligned.cluster == cluster)


def candidates(merged: MergedMarks, cluster: int) -> Floats:
    """Returns an array with a row of coordinates for each extent that a reviewer may give a merged span or box: the
    merged one, then the others from the likeliest.
    """
    own, best = merged.aligned.owner == cluster, merged.best.extent[cluster]
    others = merged.aligned.candidates[own][np.argsort(-merged.extents[own], kind="stable")]
    return np.vstack([best, others[~np.isclose(others, best, rtol=0, atol=1e-5).all(axis=1)]])


def decision(merged: MergedMarks, cluster: int, extent: Floats, label: int | None) -> Entry:
    """Returns a log `Entry` that keeps a merged span or box with this extent and class, or with no class rejects it."""
    data, marks = merged.data, members(merged, cluster)
    anchor = iou(marks.extent, merged.best.extent[cluster]).argmax()
    place = Place(marks.extent[anchor].tolist(), str(data.classes[marks.label[anchor]]), extent.tolist())
    value = "" if label is None else str(data.classes[label])
    # Decisions on one anchor are matched by this text, so it keeps the spacing that `json` gives it.
    return Entry("mark", str(data.items[marks.item[0]]), value, extent=json.dumps(place))


def _cluster_at(merged: MergedMarks, item: int, anchor: list[float], label: int) -> int:
    """Returns the position of the cluster, or group of merged marks, that holds the item's mark most like the extent
    `anchor`. It is UNKNOWN if no mark reaches an IoU of 0.5.
    """
    marks = merged.aligned.marks
    at = slice(*np.searchsorted(marks.item, [item, item + 1]))
    likeness = iou(marks.extent[at], np.array(anchor)) + 1e-6 * (marks.label[at] == label)
    return int(merged.aligned.cluster[at][likeness.argmax()]) if likeness.max(initial=0) >= 0.5 else UNKNOWN


def marks_format(path: str | Path) -> str:
    """Returns the name of the format that a file's name asks for, such as "conll", "coco.json" or "csv"."""
    name = f".{Path(path).name.lower()}"
    return next((ending for ending in FORMATS if name.endswith(f".{ending}")), None) or table_format(path)


def marks_bytes(final: FinalMarks, format: str) -> bytes:
    """Returns the bytes of a file of the merged and reviewed spans or boxes. Formats other than tables also list the
    items that have none.
    """
    if format not in FORMATS:
        return table_bytes(final.to_frame(), format)
    title, kinds, write = FORMATS[format]
    if final.marks.kind not in kinds:
        raise InputError(f"{title} cannot hold these {final.marks.plural}. End the name in .csv or .json.")
    by_item: dict[int, list[Row]] = {item: [] for item in final.marks.seen[:, 0].tolist()}
    rows: list[Any] = final.to_frame().drop(columns="item").astype({"label": str}).to_dict("records")
    for item, row in zip(final.marks.item.tolist(), rows, strict=True):
        by_item.setdefault(item, []).append(row)
    return "".join(write(final.merged.data, by_item)).encode()


def picture_size(data: Dataset, item: int) -> tuple[float, float] | None:
    """Returns the width and height of an item's picture, as the files state them or as measured, or None if unknown."""
    sizes = marks_of(data).sizes
    if sizes is not None and (sizes[item] > 0).all():
        return float(sizes[item, 0]), float(sizes[item, 1])
    if picture := data.pictures.get(data.items[item]):
        with suppress(Unreadable):
            return decode(picture, 1_000_000).size
    return None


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
    """Yields a line of JSON for each item, with its text and its spans."""
    for item, spans in items.items():
        yield json.dumps({"item": str(data.items[item]), "text": _source(data, item), "spans": spans}) + "\n"


def _conll(data: Dataset, items: dict[int, list[Row]]) -> Iterator[str]:
    """Yields a line for each token with its IOB2 tag, and an empty line after each item.

    A token is cut where a span ends inside it, and of nested spans the longest is written.
    """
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
    """Yields the JSON of a task for each item, for Label Studio's own templates, whose control is named "label"."""
    field = {"text": "text", "time": "audio", "box": "image"}[marks_of(data).kind]
    kind = "rectanglelabels" if field == "image" else "labels"
    tasks = []
    for item, marks in items.items():
        source, results = _source(data, item), list[Row]()
        size = picture_size(data, item) if field == "image" else None
        for mark in marks:
            result: Row = {"id": f"m{item}-{len(results)}", "from_name": "label", "to_name": field, "type": kind}
            if field != "image":
                words = {"text": source[mark["start"] : mark["end"]]} if field == "text" else {}
                value = {"start": mark["start"], "end": mark["end"], **words}
            elif size:
                result["original_width"], result["original_height"] = size
                value = {key: 100 * mark[key] / side for key, side in zip(BOX, size * 2, strict=True)} | {"rotation": 0}
            else:
                raise InputError(
                    f'Label Studio needs each picture\'s size, and that of "{data.items[item]}" is unknown. '
                    'Add the pictures, or the columns "image_width" and "image_height".'
                )
            results.append(result | {"value": value | {kind: [mark["label"]]}, "score": mark["confidence"]})
        tasks.append({"data": {field: source, OWN_ID: str(data.items[item])}, "annotations": [{"result": results}]})
    yield json.dumps(tasks)


# By the ending of a file's name: the format's title, the kinds of mark that it holds, and its writer.
FORMATS: dict[str, tuple[str, tuple[Kind, ...], Callable[[Dataset, dict[int, list[Row]]], Iterator[str]]]] = {
    "spans.jsonl": ("Texts, JSON Lines", ("text", "time"), _json_lines),
    "conll": ("CoNLL tags", ("text",), _conll),
    "coco.json": ("COCO", ("box",), _coco),
    "json": ("Label Studio", ("text", "time", "box"), _label_studio),
}
