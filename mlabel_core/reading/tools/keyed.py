"""JSON of {assessor: {item: label}} or {item: {assessor: label}}. All such files of an upload are read one way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mlabel_core.reading import names
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.profile import Profile
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export
from mlabel_core.wording import listed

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
        """Above 0 for assessors outside, and from 1 up for sure. Names count first, then which level is the fewer."""
        if named := self._outside(_names_assessor) - self._outside(_names_item):
            return 4 * named
        ratio = max(len(self.inner), len(self.outer)) / min(len(self.inner), len(self.outer))
        fewer = (1 if len(self.outer) < len(self.inner) else -1) * (2 if ratio >= _CLEAR_RATIO else 0.4)
        return fewer - 0.6 * self._outside(lambda key: bool(re.search(r"\d|\s.*\s", key)))

    def _outside(self, test: Callable[[str], bool]) -> int:
        """1 if most outer keys pass and most inner ones do not, and -1 the other way round."""
        outer, inner = (2 * sum(map(test, keys[:_SAMPLE])) > len(keys[:_SAMPLE]) for keys in (self.outer, self.inner))
        return outer - inner


def orient(exports: Sequence[Export], options: ReadOptions) -> list[Export]:
    keyed = {export: _Keys.of(export) for export in exports if export.sheet.keyed}
    if not keyed:
        return list(exports)
    voting = [keys for export, keys in keyed.items() if export.origin.role == "votes"]
    clearest = max(voting or keyed.values(), key=lambda keys: abs(keys.evidence()))
    evidence = clearest.evidence()
    items = set(clearest.inner if evidence > 0 else clearest.outer)

    def read(export: Export) -> Export:
        keys = keyed[export]
        inside, outside = len(items.intersection(keys.inner)), len(items.intersection(keys.outer))
        is_by_assessor = evidence > 0 if inside == outside else inside > outside
        is_sure = abs(evidence) >= 1 or keys is not clearest or export.origin.role != "votes"
        return _table(export, keys, options, is_by_assessor=is_by_assessor, is_sure=is_sure)

    return [read(export) if export in keyed else export for export in exports]


def _table(export: Export, keys: _Keys, options: ReadOptions, *, is_by_assessor: bool, is_sure: bool) -> Export:
    objects, name = keys.objects, export.origin.name
    chosen = {*options.columns, *options.files.get(name, {}).get("columns", {})}
    is_as_written = options.layout not in ("auto", "long") or not chosen.isdisjoint(keys.inner)
    if is_as_written or (not is_by_assessor and (is_sure or not _holds_only_answers(keys))):
        return export.rebuilt(frame_of([{"item": key, **inner} for key, inner in objects.items()], name), {})
    if is_by_assessor and (export.origin.role != "votes" or not _holds_only_answers(keys)):
        rows = [{"item": item} | {key: inner.get(item) for key, inner in objects.items()} for item in keys.inner]
        return export.rebuilt(frame_of(rows, name), {})
    ballots = Ballots(replace(export, layout="long"), options)
    for outer, answers in objects.items():
        for inner, answer in answers.items():
            assessor, item = (outer, inner) if is_by_assessor else (inner, outer)
            ballots.on(item)
            for question, label in answer.items() if isinstance(answer, dict) else [(None, answer)]:
                ballots.vote(assessor, label, question)
    people = keys.outer if is_by_assessor else keys.inner
    taken = f"took the keys {listed(people, most=3)} as the assessors"
    if is_sure or "assessor" in chosen:
        return ballots.finish() if "assessor" in chosen else ballots.finish().noting("guessed-role", f"{taken}.")
    swapped = {"item": "assessor", "assessor": "item"}
    return ballots.finish().doubting(
        export.origin.doubt("nesting", f"{taken}. They may be the items.", columns=swapped)
    )


def _holds_only_answers(keys: _Keys) -> bool:
    """A table saved by column, as pandas does, may also have columns of text."""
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
