"""JSON of {assessor: {item: label}} or {item: {assessor: label}}. All such files of an upload are read one way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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


@dataclass(frozen=True, eq=False)
class _Keys:
    objects: dict[str, dict[str, Any]]
    inner: list[str]

    @classmethod
    def of(cls, export: Export) -> "_Keys":
        objects = dict(zip(export.frame.iloc[:, 0].fillna(""), export.frame.iloc[:, 1], strict=True))
        return cls(objects, list(dict.fromkeys(key for inner in objects.values() for key in inner)))

    @property
    def outer(self) -> list[str]:
        return list(self.objects)

    def evidence(self) -> float:
        """Returns a score above 0 if the outer keys seem to be the assessors. From 1 or -1 on it is sure."""
        if named := self._outside(_names_assessor) - self._outside(_names_item):
            return 4 * named
        ratio = max(len(self.inner), len(self.outer)) / min(len(self.inner), len(self.outer))
        fewer = (1 if len(self.outer) < len(self.inner) else -1) * (2 if ratio >= _CLEAR_RATIO else 0.4)
        return fewer - 0.6 * self._outside(lambda key: bool(re.search(r"\d|\s.*\s", key)))

    def _outside(self, test: Callable[[str], bool]) -> int:
        """Returns 1 if most outer keys pass the test and most inner ones do not, and -1 the other way round."""
        outer, inner = (2 * sum(map(test, keys[:_SAMPLE])) > len(keys[:_SAMPLE]) for keys in (self.outer, self.inner))
        return outer - inner


def orient(exports: Sequence[Export], options: ReadOptions) -> list[Export]:
    """Returns the tables, with each object of objects as a row per item or per vote."""
    keyed = {export: _Keys.of(export) for export in exports if export.sheet.keyed}
    if not keyed:
        return list(exports)
    voting = [keys for export, keys in keyed.items() if export.origin.role == "votes"]
    clearest = max(voting or keyed.values(), key=lambda keys: abs(keys.evidence()))
    evidence = clearest.evidence()
    items = set(clearest.inner if evidence > 0 else clearest.outer)
    # Files that each hold other inner keys have their own assessors, and not the same questions.
    is_split = len(voting) > 1 and not set.intersection(*(set(keys.inner) for keys in voting))

    def read(export: Export) -> Export:
        keys = keyed[export]
        inside, outside = len(items.intersection(keys.inner)), len(items.intersection(keys.outer))
        is_by_assessor = evidence > 0 if inside == outside else inside > outside
        is_sure = abs(evidence) >= 1 or keys is not clearest
        is_voting = export.origin.role == "votes" and _holds_only_answers(keys)
        if options.layout not in ("auto", "long") or not _chosen_columns(export, options).isdisjoint(keys.inner):
            return _by_item(export, keys, is_by_assessor=False)
        if is_voting and (is_by_assessor or not is_sure or is_split):
            return _by_vote(export, keys, options, is_by_assessor=is_by_assessor, is_sure=is_sure)
        return _by_item(export, keys, is_by_assessor=is_by_assessor)

    return [read(export) if export in keyed else export for export in exports]


def _chosen_columns(export: Export, options: ReadOptions) -> set[str]:
    return {*options.columns, *options.files.get(export.origin.name, {}).get("columns", {})}


def _by_item(export: Export, keys: _Keys, *, is_by_assessor: bool) -> Export:
    """Returns a row per item, whose columns are then guessed as any table's."""
    if is_by_assessor:
        rows = [{"item": item} | {key: inner.get(item) for key, inner in keys.objects.items()} for item in keys.inner]
    else:
        rows = [{"item": key, **inner} for key, inner in keys.objects.items()]
    return export.rebuilt(frame_of(rows, export.origin.name), {})


def _by_vote(export: Export, keys: _Keys, options: ReadOptions, *, is_by_assessor: bool, is_sure: bool) -> Export:
    table = VoteTable(replace(export, layout="long"), options)
    for outer, answers in keys.objects.items():
        for inner, answer in answers.items():
            assessor, item = (outer, inner) if is_by_assessor else (inner, outer)
            table.item(item)
            for question, label in answer.items() if isinstance(answer, dict) else [(None, answer)]:
                table.vote(assessor, label, question)
    people = keys.outer if is_by_assessor else keys.inner
    taken = f"took the keys {listed(people, most=3)} as the assessors"
    if "assessor" in _chosen_columns(export, options):
        return table.finish()
    if is_sure:
        return table.finish().noting("guessed-role", f"{taken}.")
    swapped = {"item": "assessor", "assessor": "item"}
    return table.finish().doubting("nesting", f"{taken}. They may be the items.", columns=swapped)


def _holds_only_answers(keys: _Keys) -> bool:
    """Returns whether all values are short answers. A table that pandas saved by column may have texts too."""
    for inner in list(keys.objects.values())[:_SAMPLE]:
        profile = Profile.of(pd.Series([each for each in inner.values() if not isinstance(each, dict)], dtype=object))
        if profile.size and not (profile.is_class_like or profile.is_numeric):
            return False
    return True


def _names_assessor(key: str) -> bool:
    return names.voter_question(key) is not None or bool(
        re.fullmatch(r"[wrua]_?\d+|\S+@\S+|A[0-9A-Z]{11,13}|(?i:(gpt|claude|gemini|llama|mistral|qwen)\W?.*)", key)
    )


def _names_item(key: str) -> bool:
    return names.is_numbered_item(key) or bool(re.fullmatch(r"(?i)[itq]_?\d+|.+\.(jpe?g|png|txt|wav|mp[34])", key))
