"""JSON of {assessor: {item: label}} or {item: {assessor: label}}. All such files of an upload are read one way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.votes import VoteTable
from mlabel_core.support.wording import listed

# Items for each assessor, from which their numbers alone tell the two apart.
_CLEAR_RATIO = 4
_SAMPLE = 200
_ASSESSOR = re.compile(r"[wrua]_?\d+|\S+@\S+|A[0-9A-Z]{11,13}|(?i:(gpt|claude|gemini|llama|mistral|qwen)\W?.*)")
_ITEM = re.compile(r"(?i)[itq]_?\d+|.+\.(jpe?g|png|txt|wav|mp[34])")


def orient(exports: Sequence[Export], options: ReadOptions) -> list[Export]:
    """Returns the tables, with each object of objects as a row per item or per vote."""
    keyed = {each: dict(each.frame.fillna("").to_numpy().tolist()) for each in exports if each.sheet.keyed}
    if not keyed:
        return list(exports)
    inner = {each: list({key: None for own in keyed[each].values() for key in own}) for each in keyed}
    voting = [each for each in keyed if each.origin.role == "votes"]
    scores = {each: _evidence(list(keyed[each]), inner[each]) for each in voting or keyed}
    clearest = max(scores, key=lambda each: abs(scores[each]))
    items = set(inner[clearest] if scores[clearest] > 0 else keyed[clearest])
    # Files that each hold other inner keys have their own assessors, and not the same questions.
    is_split = len(voting) > 1 and not set.intersection(*(set(inner[each]) for each in voting))

    def read(export: Export, objects: dict[str, dict[str, Any]]) -> Export:
        chosen = {*options.columns, *options.files.get(export.origin.name, {}).get("columns", {})}
        is_stated = options.layout not in ("auto", "long") or not chosen.isdisjoint(inner[export])
        lead = len(items.intersection(inner[export])) - len(items.intersection(objects))
        is_by_assessor = (lead or scores[clearest]) > 0 and not is_stated
        is_sure = abs(scores[clearest]) >= 1 or export is not clearest
        if is_stated or export not in voting or not (is_by_assessor or is_split or not is_sure) or _has_texts(objects):
            if is_by_assessor:
                objects = {item: {who: own.get(item) for who, own in objects.items()} for item in inner[export]}
            return export.rebuilt(frame_of([{"item": k, **own} for k, own in objects.items()], export.origin.name), {})
        table = VoteTable(replace(export, layout="long"), options)
        for outer, key, answer in ((outer, *each) for outer, own in objects.items() for each in own.items()):
            table.item(key if is_by_assessor else outer)
            for question, label in answer.items() if isinstance(answer, dict) else [(None, answer)]:
                table.vote(outer if is_by_assessor else key, label, question)
        said = f"took the keys {listed([*objects] if is_by_assessor else inner[export], most=3)} as the assessors."
        if is_sure or "assessor" in chosen:
            return table.finish() if "assessor" in chosen else table.finish().noting("guessed-role", said)
        swapped = {"item": "assessor", "assessor": "item"}
        return table.finish().doubting("nesting", f"{said} They may be the items.", columns=swapped)

    return [read(export, keyed[export]) if export in keyed else export for export in exports]


def _evidence(outer: list[str], inner: list[str]) -> float:
    """Returns a score above 0 if the outer keys seem to be the assessors. From 1 or -1 on it is sure.

    The keys' names count first, and then which level has the fewer.
    """

    def outside(test: Callable[[str], object]) -> int:
        passes = [2 * sum(bool(test(key)) for key in keys[:_SAMPLE]) > len(keys[:_SAMPLE]) for keys in (outer, inner)]
        return passes[0] - passes[1]

    people = outside(lambda key: names.voter_question(key) is not None or _ASSESSOR.fullmatch(key))
    if named := people - outside(lambda key: names.is_numbered_item(key) or _ITEM.fullmatch(key)):
        return 4 * named
    is_clear = max(len(inner), len(outer)) >= _CLEAR_RATIO * min(len(inner), len(outer))
    fewer = (1 if len(outer) < len(inner) else -1) * (2 if is_clear else 0.4)
    return fewer - 0.6 * outside(re.compile(r"\d|\s.*\s").search)


def _has_texts(objects: dict[str, dict[str, Any]]) -> bool:
    """Returns whether some key holds texts and not answers, as a table that pandas saved by column may."""
    columns = ([each for each in own.values() if not isinstance(each, dict)] for own in [*objects.values()][:_SAMPLE])
    profiles = (Profile.of(pd.Series(cells, dtype=object)) for cells in columns)
    return any(each.size and not (each.is_class_like or each.is_numeric) for each in profiles)
