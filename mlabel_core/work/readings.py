"""How one reading of a piece of work differs from another."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt, Note
from mlabel_core.reading.result import Reading
from mlabel_core.reading.summary import votes_per_class
from mlabel_core.support.wording import listed
from mlabel_core.work.spellings import positions_in

# For each question, its size in words and a checksum of its votes per class. Format 1 recorded none.
Outline: TypeAlias = Mapping[str, Any]

READING_CHANGED = "reading-changed"


def outline_of(reading: Reading) -> Outline:
    return {name: [data.describe(), _checksum(data)] for name, data in reading.questions.items()}


def _checksum(data: Dataset) -> int:
    return zlib.crc32(ascii(sorted(votes_per_class(data).items())).encode())


def difference_from(outline: Outline, reading: Reading) -> str | None:
    """In words, the first way in which the reading is not what was outlined."""
    present = outline_of(reading)
    if present.keys() != outline.keys():
        return f"their questions were {listed(list(outline))}, and are now {listed(list(present))}"
    for name, (size, checksum) in outline.items():
        where = f'"{name}"' if len(outline) > 1 else "they"
        if size != present[name][0]:
            return f"{where} had {size}, and now {present[name][0]}"
        if checksum != present[name][1]:
            return f"{where} had other numbers of votes for each class"
    return None


def moved_questions(before: Reading, after: Reading) -> dict[str, str]:
    """The new name of a lone question that has gained a name or lost one. A named one never becomes another."""
    was, now = before.default, after.default
    if was is None or now is None or was in after.questions or now in before.questions:
        return {}
    return {} if before.questions[was].question and after.questions[now].question else {was: now}


def new_classes(before: Reading, after: Reading) -> dict[str, list[str]]:
    """For each question of both, the classes that only the later reading has, if any."""
    added = {}
    for name in before.questions.keys() & after.questions.keys():
        classes = list(map(str, after.questions[name].classes))
        positions = positions_in(before.questions[name].classes, classes)
        added[name] = [each for each, position in zip(classes, positions, strict=True) if position == UNKNOWN]
    return {name: added[name] for name in after.questions if added.get(name)}


def named(reading: Reading, name: str) -> Reading:
    return replace(reading, questions={key: replace(data, name=name) for key, data in reading.questions.items()})


def remarked(reading: Reading, *, doubts: tuple[Doubt, ...] = (), notes: tuple[Note, ...] = ()) -> Reading:
    """With these doubts before its own, and these notes after its own."""
    doubts = (*doubts, *reading.doubts)
    questions = {
        name: replace(data, doubts=doubts, notes=(*data.notes, *notes)) for name, data in reading.questions.items()
    }
    return replace(reading, questions=questions, doubts=doubts)
