"""A sheet with whatever the tool that made it settles about its columns, and a way to build one vote by vote."""

import fnmatch
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import NO_TICKS, TICKS, Cells, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.records import column_of, frame_of
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions
from mlabel_core.support.wording import counted

_FIELDS = ("item", "assessor", "question", "label", "gold", "time")


@dataclass(frozen=True, eq=False)
class Export(Sheet):
    """A table and its tool's part of a mapping. A file from no tool is one too, with nothing settled.

    Attributes:
        options: the user's choices, some of which decide what a tool's reader takes for a vote.
        roles: the role, from COLUMN_ROLES, of each column that the tool settles.
        questions: the columns that each answer a question of their own, where there are several.
        default: the question to read when only one can be, if one stands out.
        wording: the text of a question, or of a survey's column.
        classes: the classes that exist whether or not anyone voted for them.
        ticked: the questions at which an assessor may tick several classes.
        judges: the models that the export names, whether or not their answers are votes.
    """

    options: ReadOptions = DEFAULT_OPTIONS
    tool: str = ""
    layout: str = "auto"
    roles: Mapping[str, str] = field(default_factory=dict)
    questions: tuple[str, ...] = ()
    default: str | None = None
    wording: Mapping[str, str] = field(default_factory=dict)
    classes: tuple[Hashable, ...] = ()
    ticked: frozenset[str] = frozenset()
    judges: tuple[str, ...] = ()

    @classmethod
    def of(cls, sheet: Sheet, options: ReadOptions = DEFAULT_OPTIONS) -> "Export":
        """Returns the sheet as an Export of no tool. The named index of a table of items or gold is the item."""
        export = cls(**vars(sheet), options=options)
        return export.assign("item", [sheet.index]) if sheet.origin.role in ("items", "gold") else export

    @property
    def columns(self) -> list[str]:
        """Returns the names of the table's columns."""
        return self.frame.columns.tolist()

    @property
    def free(self) -> list[str]:
        """Returns a list of the names of the columns that have no role yet."""
        return [column for column in self.columns if column not in self.roles]

    def having(self, role: str) -> list[str]:
        """Returns a list of the names of the columns that have this role."""
        return [column for column in self.columns if self.roles.get(column) == role]

    def has(self, signature: str) -> bool:
        """Returns whether the table has every column of a signature, however the columns are written.

        In a signature such as "id user|worker answer.*", a bar parts alternatives and a star stands for any text.
        """

        def is_there(name: str) -> bool:
            """Returns whether a column has this name, or matches it if it has a star."""
            return bool(fnmatch.filter(map(str.lower, self.columns), name) if "*" in name else self.column(name))

        return all(any(map(is_there, wanted.split("|"))) for wanted in signature.split())

    def column(self, *wanted: str) -> str:
        """Returns the table's spelling of the first of these columns that exists, or an empty text if none does."""
        return names.spelled(self.columns, *wanted) or ""

    def texts(self, *wanted: str) -> Cells:
        """Returns a Series of the first of these columns that exists, as text, or else a Series of empty cells."""
        column = self.column(*wanted)
        return text_cells(self.frame[column]) if column else pd.Series(index=self.frame.index, dtype="str")

    def prefixed(self, prefix: str) -> dict[str, str]:
        """Returns a dict of the column names that start with the prefix, keyed by the rest of the name."""
        return {column[len(prefix) :].strip(): column for column in self.columns if column.lower().startswith(prefix)}

    def assign(self, role: str, columns: Iterable[str | None]) -> "Export":
        """Returns a copy of the export that gives this role to each of these columns that exists."""
        return replace(self, roles={**self.roles, **{each: role for each in columns if each and each in self.frame}})

    def assign_first(self, **columns: str) -> "Export":
        """Returns the `Export` with each role given to the first filled one of its columns, such as "time|date"."""
        export = self
        for role, wanted in columns.items():
            found = filter(None, map(self.column, wanted.split("|")))
            export = export.assign(role, [each for each in found if self.frame[each].notna().any()][:1])
        return export

    def asking(self, columns: Sequence[str]) -> "Export":
        """Returns the `Export` with each of these columns as the answers to a question of its own."""
        return replace(self.assign("label", columns), questions=tuple(columns) if len(columns) > 1 else ())

    def with_cells(self, columns: Mapping[str, Cells]) -> "Export":
        """Returns the `Export` with these columns added or replaced."""
        frame = self.frame.copy(deep=False) if columns else self.frame
        for name, cells in columns.items():
            frame[name] = cells
        return replace(self, frame=frame)

    def rebuilt(self, frame: pd.DataFrame, roles: Mapping[str, str]) -> "Export":
        """Returns the `Export` with another table, whose cells are text, and with these roles in place of its own."""
        return replace(self, origin=replace(self.origin, typed=False), frame=frame, headings={}, levels={}, roles=roles)

    def no_classes_error(self, kinds: Iterable[str] = ()) -> InputError:
        """Returns the InputError for an export that classifies no whole items, but has annotations of these kinds."""
        found = ", ".join(list(kinds)[:5])
        fault = f"{self.origin.name} is a {self.tool} export with no classification of whole items."
        other = f" Its annotations are of another kind ({found})." if found else ""
        return InputError(f"{fault}{other} Export a project that asks for classes.")


class VoteTable:
    """Collects the votes of an export that nests them. Call `item`, `vote` for each of its votes, and last `finish`.

    Attributes:
        votes: how many have been added.
        ticked: the questions that allow several ticks. One is added whenever a vote has several.
    """

    def __init__(self, export: Export) -> None:
        self.export = export
        self.votes = 0
        self.ticked: set[str | None] = set()
        self._item: str | None = None
        self._rows: list[tuple[Any, ...]] = []
        self._facts: dict[int, Mapping[str, Any]] = {}
        self._is_unvoted = False
        self._skips: Counter[tuple[str, str]] = Counter()
        self._other_kinds: dict[str, None] = {}
        self._judges: dict[str, None] = {}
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
            self.ticked.add(question)
        if self._is_unvoted:
            self._rows.pop()
        only = label[0] if isinstance(label, list) and len(label) == 1 else label
        self._rows.append((self._item, text_of(who), question, text_of(only), gold, time))
        self.votes, self._is_unvoted = self.votes + (label is not None), False

    def verdict(self, who: Any, label: object, question: object, time: object, *, is_model: bool = False) -> None:
        """Adds a vote from an export that tells models from people, and that may leave a person unnamed."""
        self.vote(who, label, question, time)
        if is_model:
            self._judges[who] = None
        elif not who:
            self._unnamed.append(len(self._rows) - 1)

    def suggestion(self, model: str, label: object, question: object, noun: str) -> None:
        """Adds a model's answer that people may have seen. It is a vote only if the options say so."""
        self._judges[model] = None
        if self.export.options.predictions == "votes":
            self.vote(model, label, question)
        else:
            self.skip(noun, "by a model")

    def seen(self, who: object, question: object = None, time: object = None) -> None:
        """Records that the assessor submitted the item, so that a tick-all question left empty is a no to all."""
        if self.export.options.ticks == "each":
            self._seen.append((self._item, text_of(who), text_of(question), time))

    def skip(self, noun: str, why: str = "", kind: str = "") -> None:
        """Counts something that is no vote. `kind` names an annotation that gives no class to the whole item."""
        self._skips[noun, why] += 1
        if kind:
            self._other_kinds[kind] = None

    def finish(self) -> Export:
        """Returns an `Export` with a row for each vote that was added, and one for each item that has none."""
        export = self.export
        if self._other_kinds and not self.votes:
            raise export.no_classes_error(self._other_kinds)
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
        ticked = frozenset(spellings.get(name, name) for name in self.ticked if name)
        return replace(export, judges=tuple(self._judges), ticked=ticked)

    def _unticked(self) -> list[tuple[Any, ...]]:
        """Returns a row for each tick-all question that an assessor saw and left empty."""
        answered = {row[:3] for row in self._rows} if self._seen else set()
        return [
            (item, who, question, NO_TICKS, None, time)
            for question in sorted(self.ticked, key=str)
            for item, who, asked, time in self._seen
            if asked in (None, question) and (item, who, question) not in answered
        ]

    def _number_unnamed(self, frame: pd.DataFrame) -> str:
        """Returns the text of a note on the unnamed people, and numbers them within each item of `frame` if others are
        named.
        """
        note = f"it does not say who gave {counted(len(self._unnamed), 'answer')}"
        if len(self._unnamed) == self.votes:
            return f"{note}, so assessors cannot be compared."
        places = frame.loc[self._unnamed].groupby(["item", "question"], dropna=False).cumcount() + 1
        frame.loc[self._unnamed, "assessor"] = "unnamed " + places.astype("str")
        return f'{note}. "unnamed 1" is the first such answer to each item, and may be several people.'


def ticks_from_flags(flags: Mapping[str, Cells]) -> Cells:
    """Returns a Series of texts that name each row's ticked options, from a true/false column for each option."""
    ticked = pd.DataFrame(flags)
    return pd.Series([TICKS.join(ticked.columns[row]) or None for row in ticked.to_numpy(bool)], ticked.index, "str")
