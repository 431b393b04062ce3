"""Files of marks that are not tables (COCO, CoNLL and brat), and the plain table that every export of marks becomes."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, product
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import BOX, OWN_ID, SPAN
from mlabel_core.reading.formats.sheet import Origin, Sheet, refusing

Row = dict[str, Any]
# What one assessor did on one item: the facts that its rows share, and its marks. A text stands for something skipped.
Annotation = tuple[Row, list[Row | str]]

CONLL_SUFFIXES = ("conll", "iob", "iob2", "bio")

_TAGGED = re.compile(r"(\S+)(?:[ \t]+\S+)*?[ \t]+(O|[BIESLU]-\S+)\s*")
_BRAT_SPAN = re.compile(r"(?m)^T\d+\t(?P<label>\S+) (?P<start>\d+) (?:\d+;\d+ )*(?P<end>\d+)\t?(?P<quote>.*)")
# Two letters of a script that puts spaces between words.
_INSIDE_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]{2}")
_DAMAGE = (KeyError, TypeError, ValueError, OverflowError, AttributeError)


def read_conll(origin: Origin, text: str) -> list[Sheet]:
    """Returns a list of one `Sheet`, of the marks in a CoNLL file, or an empty list for any other file."""
    if origin.name.lower().endswith(".ann"):
        raise InputError(f"{origin.name} is one of brat's files. Zip each assessor's folder of .ann and .txt files.")
    lines = [line for line in text[:20_000].splitlines()[:-1] if line.strip() and not line.startswith("# ")]
    is_tagged = lines and all(map(_TAGGED.fullmatch, lines)) and re.search(r"[ \t][BIUS]-\S", text)
    return [marks_sheet(origin, _conll(text))] if is_tagged or origin.name.lower().endswith(CONLL_SUFFIXES) else []


def read_brat(origin: Origin, files: Mapping[str, bytes]) -> Sheet:
    """Returns a `Sheet` of the marks in brat's files, given by path.

    The first folder that differs names the assessor.
    """
    paths = [PurePosixPath(name) for name in files if name.endswith(".ann")]
    texts = {PurePosixPath(name).stem: content for name, content in files.items() if name.endswith(".txt")}
    depth = len(PurePosixPath(commonpath(paths)).parts)
    by_folder = len({path.name for path in paths}) < len(paths)
    annotations: list[Annotation] = []
    for path in paths:
        text = files.get(str(path.with_suffix(".txt")), texts.get(path.stem, b"")).decode(errors="replace")
        facts = {"item": path.stem, "text": text, "unconfirmed": "true", "assessor": origin.owner}
        if by_folder:
            facts |= {"assessor": path.parts[depth], "item": "/".join(path.with_suffix("").parts[depth + 1 :])}
        # A span in several pieces is read from its first start to its last end.
        spans = _BRAT_SPAN.finditer(files[str(path)].decode("utf-8-sig", "replace"))
        annotations.append((facts, [span.groupdict() for span in spans]))
    return marks_sheet(origin, annotations)


def coco_annotations(top: dict[str, Any]) -> Iterator[Annotation]:
    """Yields a pair for each image of a COCO file: a dict of its name and size, and a list of its boxes.

    Ids differ between exports, so names stand for them. A text in place of a box says what was skipped.
    """
    classes = {each["id"]: each["name"] for each in top["categories"]}
    marks: dict[Any, list[Row | str]] = {image["id"]: [] for image in top["images"]}
    for each in top["annotations"]:
        if each.get("iscrowd") not in (None, "0", False) or not each["bbox"]:
            marks[each["image_id"]].append("crowd or boxless annotation")
        else:
            degrees = dict(each.get("attributes") or {}).get("rotation")  # As CVAT writes it.
            marks[each["image_id"]].append(box_row(classes[each["category_id"]], each["bbox"][:4], degrees))
    for image in top["images"]:
        size = {"image_width": image.get("width"), "image_height": image.get("height")}
        yield {"item": image.get(OWN_ID) or image["file_name"], "unconfirmed": "true", **size}, marks[image["id"]]


def _conll(content: str) -> Iterator[Annotation]:
    """Yields a pair for each sentence of a CoNLL file: a dict of facts about the item, and a list of its spans.

    The item's text is its tokens with spaces between.

    The tags may be IOB1, IOB2 or BILOU.
    """
    blocks = (block for block in re.split(r"\n\s*\n", content.strip()) if not re.fullmatch("-DOCSTART-.*", block))
    for number, block in enumerate(blocks, 1):
        text, is_open, spans = "", False, list[Any]()
        for line in block.splitlines():
            if not (found := _TAGGED.fullmatch(line)):
                if line.startswith("#"):
                    continue
                raise ValueError(f'"{line[:40]}" in sentence {number} is not a token and a tag')
            (prefix, _, label), start = found[2].partition("-"), len(text)
            text += found[1] + " "
            if prefix in "IEL" and is_open and spans[-1]["label"] == label:
                spans[-1]["end"] = len(text) - 1
            elif label:
                spans.append({"label": label, "start": start, "end": len(text) - 1})
            is_open = prefix in "BI"
        yield {"item": str(number), "text": text[:-1]}, spans


def marks_sheet(origin: Origin, annotations: Iterable[Annotation], *, utf16: bool = False) -> Sheet:
    """Returns a `Sheet` with a row for each mark or empty annotation. The last by a person on an item counts.

    `utf16` says that the tool usually counts an emoji as two characters.
    """
    latest, skipped = {}, Counter[str]()
    with refusing(_DAMAGE, f"{origin.name} has an incomplete or damaged mark", "Export it again."):
        for facts, found in annotations:
            skipped.update(each for each in found if isinstance(each, str))
            if facts:
                latest[facts["item"], facts.get("assessor")] = facts, [each for each in found if isinstance(each, dict)]
        moved = [_count_in_code_points(facts.get("text") or "", marks, utf16) for facts, marks in latest.values()]
    rows = []
    for facts, marks in latest.values():
        shared = {key: facts[key] for key in ("item", "assessor") if key in facts}
        rows += [facts | {"unconfirmed": None} | marks[0] if marks else facts, *(shared | mark for mark in marks[1:])]
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object).drop(columns="quote", errors="ignore")
    if "x" in frame and "start" in frame:
        raise InputError(f"{origin.name} holds both spans and boxes. Export each kind by itself.")
    extent = [] if {"x", "start_time"} & set(frame) else ["start", "end"]
    frame = frame.reindex(columns=list(dict.fromkeys(["item", *frame, *extent, "label", "unconfirmed"])))
    sheet = Sheet(origin, frame.astype("str"))
    for noun, number in skipped.items():
        sheet = sheet.skipping(number, noun)
    said = "converted offsets that count emoji or Windows line ends differently."
    return sheet.noting("offsets", said) if any(moved) else sheet


def _count_in_code_points(text: str, marks: list[Row], utf16: bool) -> bool:
    """Returns whether any span moved, after moving the spans' offsets to Python's count of characters.

    Browsers count an emoji as two characters, and some tools count a Windows line end as one. The offsets are taken to
    be in the count that fits their words best.
    """
    spans = [span for span in marks if span.get("start" if utf16 else "quote") is not None]
    if not re.search("[\r\U00010000-\U0010ffff]", text):
        return False
    moves = {}
    for emoji, ending in product((2, 1) if utf16 else (1, 2), (1, 0)):
        places = list(accumulate((emoji if ord(c) > 0xFFFF else ending if c == "\r" else 1 for c in text), initial=0))
        moves[emoji, ending] = [{end: bisect_left(places, int(span[end])) for end in SPAN} for span in spans]
    best = max(moves.values(), key=lambda ends: sum(_fit(text, a | b) for a, b in zip(spans, ends, strict=True)))
    for span, ends in zip(spans, best, strict=True):
        span.update(ends)
    return best != moves[1, 1]


def _fit(text: str, span: Row) -> int:
    """Returns a score that is higher the better a span's ends fit its quoted words or else the edges of words."""
    words = text[span["start"] : span["end"]]
    if span.get("quote"):
        return 3 if words.split() == str(span["quote"]).split() else 0
    cuts = sum(bool(_INSIDE_WORD.fullmatch(text[max(span[end] - 1, 0) : span[end] + 1])) for end in SPAN)
    return -cuts - (words != words.strip()) - (3 if span["end"] > len(text) else 0)


def box_row(label: Any, sides: Iterable[Any], degrees: Any, *, pivot: float = 0.5) -> Row:
    """Returns a dict of the label, x, y, width and height of the upright box around a box that is turned.

    The box is turned clockwise about its centre.

    `sides` are its left, top, width and height. With `pivot` 0 it is turned about its top left corner.
    """
    left, top, width, height = map(float, sides)
    if angle := math.radians(float(degrees or 0)):
        cos, sin, across, down = math.cos(angle), math.sin(angle), (0.5 - pivot) * width, (0.5 - pivot) * height
        centre = left + pivot * width + across * cos - down * sin, top + pivot * height + across * sin + down * cos
        width, height = abs(width * cos) + abs(height * sin), abs(width * sin) + abs(height * cos)
        left, top = centre[0] - width / 2, centre[1] - height / 2
    return {"label": label, **dict(zip(BOX, (round(each, 6) for each in (left, top, width, height)), strict=True))}
