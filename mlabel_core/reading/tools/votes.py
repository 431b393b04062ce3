"""What the tools' readers share: building a table with a row per vote, and tick-all-that-apply questions."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import NO_TICKS, TICKS, Cells, encode, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.formats.records import column_of, frame_of
from mlabel_core.reading.nested import parsed
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.wording import counted

_FIELDS = ("item", "assessor", "question", "label", "gold", "time")
# The share of items on which a column's cells must differ for it to be answers, and not the items' own text.
_DIFFERING = 0.25


class VoteTable:
    """Collects the votes of an export that nests them. Call `item`, `vote` for each of its votes, and last `finish`."""

    def __init__(self, export: Export, options: ReadOptions) -> None:
        self.export, self.options = export, options
        self.votes = 0
        self._item: str | None = None
        self._rows: list[tuple[Any, ...]] = []
        self._facts: dict[int, Mapping[str, Any]] = {}
        self._is_unvoted = False
        self._skips: Counter[tuple[str, str]] = Counter()
        self._other_kinds: dict[str, None] = {}
        self._judges: dict[str, None] = {}
        self._ticked: set[object] = set()
        self._seen: list[tuple[Any, ...]] = []
        self._unnamed: list[int] = []

    def item(self, item: object, facts: Mapping[str, Any] | None = None) -> None:
        """Starts an item, which is kept even if it gets no vote. Its facts stand on its first row."""
        self._item, self._is_unvoted = text_of(item), True
        if facts:
            self._facts[len(self._rows)] = facts
        self._rows.append((self._item, None, None, None, None, None))

    def vote(self, who: object, label: object, question: object = None, time: object = None, gold: Any = None) -> None:
        """Adds a vote on the current item. A list of labels is several ticks, and None is an empty answer."""
        question = text_of(question)
        if isinstance(label, list) and len(label) > 1:
            self._ticked.add(question)
        if self._is_unvoted:
            self._rows.pop()
        only = label[0] if isinstance(label, list) and len(label) == 1 else label
        self._rows.append((self._item, text_of(who), question, text_of(only), gold, time))
        self.votes, self._is_unvoted = self.votes + (label is not None), False

    def person_vote(self, who: object, label: object, question: object, time: object) -> None:
        """Adds a vote of a person, whom the export may not name though it names its models."""
        self.vote(who, label, question, time)
        if not who:
            self._unnamed.append(len(self._rows) - 1)

    def model_vote(self, model: str, label: object, question: object, time: object = None) -> None:
        """Adds a verdict of a model, which the tool records beside the people's."""
        self._judges[model] = None
        self.vote(model, label, question, time)

    def suggestion(self, model: str, label: object, question: object, noun: str) -> None:
        """Adds a model's answer that people may have seen. It is a vote only if the options say so."""
        self._judges[model] = None
        if self.options.predictions == "votes":
            self.vote(model, label, question)
        else:
            self.skip(noun, "by a model")

    def seen(self, who: object, question: object = None, time: object = None) -> None:
        """Records that the assessor submitted the item, so that a tick-all question left empty is a no to all."""
        if self.options.ticks == "each":
            self._seen.append((self._item, text_of(who), text_of(question), time))

    def checkboxes(self, question: object) -> None:
        """Records that the question allows several ticks."""
        self._ticked.add(text_of(question))

    def skip(self, noun: str, why: str = "", kind: str = "") -> None:
        """Counts something that is no vote. `kind` names an annotation that gives no class to the whole item."""
        self._skips[noun, why] += 1
        if kind:
            self._other_kinds[kind] = None

    def finish(self) -> Export:
        """Returns the export as a table with a row for each vote, and one for each item that has none."""
        export = self.export
        if self._other_kinds and not self.votes:
            raise no_classification(export, self._other_kinds)
        for (noun, why), number in self._skips.items():
            export = export.skipping(number, noun, why)
        columns = list(zip(*self._rows, *self._unticked(), strict=True)) or [()] * len(_FIELDS)
        frame = pd.DataFrame({field: column_of(cells) for field, cells in zip(_FIELDS, columns, strict=True)})
        # A question keeps its first spelling.
        first: dict[str, str] = {}
        spellings = {name: first.setdefault(class_key(name), name) for name in frame["question"].dropna().unique()}
        frame["question"] = frame["question"].map(spellings).astype("str")
        if self._unnamed:
            export = export.noting("no-authors", self._number_unnamed(frame))
        facts = frame_of(list(self._facts.values()), export.origin.name).set_axis(list(self._facts))
        renamed = {field: f"{field} (data)" for field in _FIELDS if field in facts}
        frame = frame.join(facts.rename(columns=renamed | {new: f"{new} (2)" for new in renamed.values()}))
        frame = frame.loc[:, frame.notna().any() | frame.columns.isin(["item", "assessor", "label"])]
        export = export.rebuilt(frame.set_axis(frame.index + 1), {field: field for field in _FIELDS if field in frame})
        ticked = frozenset(spellings.get(name, name) for name in self._ticked if isinstance(name, str))
        return replace(export, judges=tuple(self._judges), ticked=ticked)

    def _unticked(self) -> list[tuple[Any, ...]]:
        """Returns a row for each tick-all question that an assessor saw and left empty."""
        answered = {row[:3] for row in self._rows} if self._seen else set()
        return [
            (item, who, question, NO_TICKS, None, time)
            for question in sorted(self._ticked, key=str)
            for item, who, asked, time in self._seen
            if asked in (None, question) and (item, who, question) not in answered
        ]

    def _number_unnamed(self, frame: pd.DataFrame) -> str:
        """Numbers the unnamed people of each item in `frame` if others are named, and returns a note's text."""
        note = f"it does not say who gave {counted(len(self._unnamed), 'answer')}"
        if len(self._unnamed) == self.votes:
            return f"{note}, so assessors cannot be compared."
        places = frame.loc[self._unnamed].groupby(["item", "question"], dropna=False).cumcount() + 1
        frame.loc[self._unnamed, "assessor"] = "unnamed " + places.astype("str")
        return f'{note}. "unnamed 1" is the first such answer to each item, and may be several people.'


def no_classification(export: Export, kinds: Iterable[str]) -> InputError:
    """Returns the error for an export whose annotations are all of these other kinds."""
    found = ", ".join(list(kinds)[:5])
    return InputError(
        f"{export.origin.name} is a {export.tool} export with no classification of whole items."
        f"{f' Its annotations are of another kind ({found}).' if found else ''} Export a project that asks for classes."
    )


def ticks_from_flags(flags: Mapping[str, Cells]) -> Cells:
    """Returns one column that names the options ticked, from a true/false column for each option."""
    ticked = pd.DataFrame(flags)
    return pd.Series([TICKS.join(ticked.columns[row]) or None for row in ticked.to_numpy(bool)], ticked.index, "str")


def with_checkbox_questions(export: Export) -> Export:
    """Returns the export with its columns of ticks as questions, though their many combinations may pass for text."""
    if not (item := export.having("item")):
        return export
    by_item = encode(export.frame[item[0]]).codes

    def differing(cells: Cells) -> float:
        groups = cells.groupby(by_item)
        return float((groups.nunique()[groups.count() > 1] > 1).mean())

    ticks, texts = {}, {c: text_cells(export.frame[c]) for c in export.free if not names.says(c, "remark")}
    for column, cells in texts.items():
        if cells.str.contains(r"\n| \| |^\[").any() and differing(cells) > _DIFFERING:
            joined = cells.map(_joined, na_action="ignore").astype("str")
            options = joined.dropna().str.split(TICKS, regex=False).explode()
            if len(options) > joined.count() and options.nunique() <= len(options) / 2:
                ticks[column] = joined
    if not ticks:
        return export
    plain = [column for column, cells in texts.items() if differing(cells) > 0 and Profile.of(cells).is_class_like]
    plain = [column for column in plain if not names.says(column, "bookkeeping", "private", "derived", "time")]
    export = export.with_cells(ticks).asking([column for column in texts if column in ticks or column in plain])
    return replace(export, default=plain[0] if len(plain) == 1 else None, ticked=frozenset(ticks))


def _joined(cell: str) -> str | None:
    """Returns the ticks in a cell, given as lines or as a JSON list, joined as mlabel joins them."""
    listed = parsed(cell)
    return text_of(listed if isinstance(listed, list) else cell.splitlines())
