"""Potato: annotated_instances, for one user or for all, and the user_state.json of newer versions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.nested import as_list, as_object, dig, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_STATE = "instance_id_to_label_to_value"
# Controls whose one field holds the answer. In the others, each field is a class and its value only ticks it.
_VALUED = ("text_box", "slider", "select-one", "number")


@dataclass(frozen=True)
class _Annotation:
    item: str
    text: Any
    user: Any
    fields: list[tuple[str, str, str]]  # The question, the field and its value.


def _matches(export: Export) -> bool:
    is_table = export.has("user", "instance_id") and any(":::" in column for column in export.columns)
    return is_table or export.has(_STATE) or export.has("label_annotations", "span_annotations")


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, annotations = Ballots(export, options), list(_annotations(export))
    values = defaultdict(set)
    for question, field, value in (each for annotation in annotations for each in annotation.fields):
        values[question, field].add("true" if field in value else value)
    # The rows of a grid, and boxes to type in, take different values.
    grids = {question for (question, field), seen in values.items() if len(seen) > 1 and field != "free_response"}
    for annotation in annotations:
        if ".html" in annotation.item:
            ballots.skip("page", "of consent, instructions or questions about the user")
            continue
        ballots.item(annotation.item, {"text": annotation.text})
        ballots.seen(annotation.user)
        chosen = defaultdict(list)
        for question, field, value in annotation.fields:
            if field in _VALUED:
                chosen[question].append(value)
            elif question in grids:
                chosen[f"{question}: {field}"].append(value)
            elif field != "free_response":
                chosen[question].append(re.sub(r"^scale_(?=\d+$)", "", field))
        for question, labels in chosen.items():
            ballots.vote(annotation.user, labels, question)
        if not chosen:
            ballots.other_kind("spans, or none", "annotation", "with no class")
    return ballots.finish()


def _annotations(export: Export) -> Iterator[_Annotation]:
    path = PurePosixPath(export.origin.name)
    folder = path.parent.name if path.stem in ("annotated_instances", "user_state") else ""
    for number, record in enumerate(records(export.frame), 1):
        user = record.get("user_id") or record.get("user") or folder or export.origin.owner
        for item, pairs in as_object(record.get(_STATE)).items():
            entries = [pair for pair in map(as_list, as_list(pairs)) if len(pair) == 2]
            yield _Annotation(item, None, user, _filled([(dig(k, "schema"), dig(k, "name"), v) for k, v in entries]))
        if _STATE not in record:
            nested = as_object(record.get("label_annotations")).items()
            fields: list[tuple[Any, ...]] = [
                (question, *each) for question, own in nested for each in as_object(own).items()
            ]
            fields += [
                (*key.split(":::", 1), value)
                for key, value in record.items()
                if re.match(r"(?!span_annotation).+:::", key)
            ]
            item = text_of(record.get("instance_id") or record.get("id")) or str(number)
            yield _Annotation(item, record.get("displayed_text"), user, _filled(fields))


def _filled(fields: list[tuple[Any, ...]]) -> list[tuple[str, str, str]]:
    texts = ((str(question), str(field), text_of(value) or "") for question, field, value in fields)
    return [each for each in texts if each[2].lower() not in ("", "false") or each[2] == each[1]]


TOOL = Tool("Potato", "long", _matches, _read)
