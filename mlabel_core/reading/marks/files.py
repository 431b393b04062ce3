"""Files of marks that are not tables: COCO's JSON, CoNLL's tags and brat's standoff files."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import OWN_ID
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.marks.tools import Annotation, Row, box, sheet_of

CONLL_SUFFIXES = ("conll", "iob", "iob2", "bio")

_TAGGED = re.compile(r"(\S+)(?:[ \t]+\S+)*?[ \t]+(O|[BIESLU]-\S+)\s*")
_TEXT_BOUND = re.compile(
    r"^T\d+\t(?P<label>\S+) (?P<start>\d+) (?:\d+;\d+ )*(?P<end>\d+)\t?(?P<quote>.*)", re.MULTILINE
)


def marks_sheet(origin: Origin, text: str) -> Sheet | None:
    """Returns the table of marks in a COCO or CoNLL file, or None for a file of any other kind."""
    if origin.name.lower().endswith(".ann"):
        raise InputError(f"{origin.name} is one of brat's files. Zip each assessor's folder of .ann and .txt files.")
    if re.match(r"\s*\{", text) and all(f'"{key}"' in text for key in ("images", "categories", "annotations")):
        try:
            top = json.loads(text)
        except (ValueError, RecursionError):
            return None  # The reader of JSON explains the fault.
        return sheet_of(origin, _coco(top)) if top.keys() >= {"images", "categories", "annotations"} else None
    lines = [line for line in text[:20_000].splitlines()[:-1] if line.strip() and not line.startswith("# ")]
    is_tagged = lines and all(map(_TAGGED.fullmatch, lines)) and re.search(r"[ \t][BIUS]-\S", text)
    return sheet_of(origin, _conll(text)) if is_tagged or origin.name.lower().endswith(CONLL_SUFFIXES) else None


def brat_sheet(origin: Origin, files: Mapping[str, bytes]) -> Sheet:
    """Returns the table of marks in an archive of brat's files, which are given by their paths in it."""
    return sheet_of(origin, _brat(origin, files))


def _coco(top: dict[str, Any]) -> Iterator[Annotation]:
    """Yields an annotation for each image. Ids differ between exports, so images and classes go by their names."""
    classes = {each["id"]: each["name"] for each in top["categories"]}
    marks: dict[Any, list[Row | str]] = {image["id"]: [] for image in top["images"]}
    for each in top["annotations"]:
        if each.get("iscrowd") or not each["bbox"]:
            marks[each["image_id"]].append("crowd or boxless annotation")
        else:
            left, top_edge, width, height = each["bbox"][:4]
            degrees = dict(each.get("attributes") or {}).get("rotation")  # As CVAT writes it.
            marks[each["image_id"]].append(box(classes[each["category_id"]], left, top_edge, width, height, degrees))
    for image in top["images"]:
        size = {"image_width": image.get("width"), "image_height": image.get("height")}
        yield {"item": image.get(OWN_ID) or image["file_name"], "unconfirmed": "true", **size}, marks[image["id"]]


def _conll(content: str) -> Iterator[Annotation]:
    """Yields an annotation for each sentence, whose text is its tokens with spaces between. IOB1, IOB2 and BILOU do."""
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


def _brat(origin: Origin, files: Mapping[str, bytes]) -> Iterator[Annotation]:
    """Yields an annotation for each .ann file. The first folder in which paths differ names the assessor."""
    paths = [PurePosixPath(name) for name in files if name.endswith(".ann")]
    texts = {PurePosixPath(name).stem: content for name, content in files.items() if name.endswith(".txt")}
    depth = len(PurePosixPath(commonpath(paths)).parts)
    by_folder = len({path.name for path in paths}) < len(paths)
    for path in paths:
        text = files.get(str(path.with_suffix(".txt")), texts.get(path.stem, b"")).decode(errors="replace")
        facts = {"item": path.stem, "text": text, "unconfirmed": "true", "assessor": origin.owner}
        if by_folder:
            facts |= {"assessor": path.parts[depth], "item": "/".join(path.with_suffix("").parts[depth + 1 :])}
        found = _TEXT_BOUND.finditer(files[str(path)].decode("utf-8-sig", "replace"))
        # A span in several pieces is read from its first start to its last end.
        yield facts, [each.groupdict() for each in found]
