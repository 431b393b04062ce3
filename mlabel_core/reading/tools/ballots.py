"""A table with a row per vote, built from an export that nests its votes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import NO_TICKS, text_of
from mlabel_core.reading.columns.profile import spelling
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.wording import counted

_VOTE_FIELDS = ("item", "assessor", "question", "label", "gold", "time")


class Ballots:
    """Call `item`, then `vote` for each of its votes, and at last `finish`."""

    def __init__(self, export: Export, options: ReadOptions) -> None:
        self.export, self.options = export, options
        self.rows: list[dict[str, Any]] = []
        self.votes = 0
        self._item: dict[str, Any] = {}
        self._skips: Counter[tuple[str, str]] = Counter()
        self._other_kinds: Counter[str] = Counter()
        self._judges: dict[str, None] = {}
        self._questions: dict[str, str] = {}
        self._ticked: set[str | None] = set()
        self._seen: list[dict[str, Any]] = []
        self._unnamed: list[dict[str, Any]] = []

    def item(self, item: object, about: Mapping[str, Any]) -> None:
        """Starts an item, which is kept even if it gets no vote."""
        renamed = {f"{key} (data)" if key in _VOTE_FIELDS else key: value for key, value in about.items()}
        self.on(item)
        self.rows.append(self._item | renamed)

    def on(self, item: object) -> None:
        """Turns to an item of which nothing is known but its votes."""
        self._item = {"item": item}

    def vote(self, assessor: object, label: object, question: object = None, **others: object) -> None:
        """A list of labels is several ticks. `others` may be the time and the gold."""
        question = self._named(question)
        if isinstance(label, list) and len(label) > 1:
            self._ticked.add(question)
        self.rows.append(self._item | {"assessor": assessor, "question": question, "label": text_of(label)} | others)
        self.votes += 1

    def unsigned_vote(self, label: object, question: object, **others: object) -> None:
        """A person's, where the export may name only its models."""
        self.vote(None, label, question, **others)
        self._unnamed.append(self.rows[-1])

    def model_vote(self, model: str, label: object, question: object, **others: object) -> None:
        """A model's verdict, which the tool records beside the people's."""
        self._judges[model] = None
        self.vote(model, label, question, **others)

    def suggestion(self, model: str, label: object, question: object, noun: str, why: str = "") -> None:
        """A model's answer that people saw or might have, and so a vote only when the user asks."""
        self._judges[model] = None
        if getattr(self.options, "predictions", "") == "votes":
            self.vote(model, label, question)
        else:
            self.skip(noun, why)

    def seen(self, assessor: object, question: object = None, **others: object) -> None:
        """The assessor submitted the item, so a tick-all question that they left empty says no to every class."""
        if self.options.ticks == "each":
            self._seen.append(self._item | {"assessor": assessor, "question": self._named(question)} | others)

    def checkboxes(self, question: object) -> None:
        self._ticked.add(self._named(question))

    def skip(self, noun: str, why: str = "") -> None:
        self._skips[noun, why] += 1

    def other_kind(self, kind: str, noun: str = "", why: str = "") -> None:
        """An annotation that gives no class to the whole item."""
        self._other_kinds[kind] += 1
        if noun:
            self.skip(noun, why)

    def finish(self) -> Export:
        export = self.export
        if self._other_kinds and not self.votes:
            raise no_classification(export, self._other_kinds)
        for (noun, why), number in self._skips.items():
            export = export.skipping(number, noun, why)
        if self._unnamed:
            export = export.noting("no-authors", self._number_unnamed())
        frame = frame_of(self.rows + self._unticked(), export.origin.name).dropna(axis=1, how="all")
        frame = frame.reindex(columns=list(dict.fromkeys(["item", "assessor", "label", *frame.columns])))
        export = export.rebuilt(frame, {field: field for field in _VOTE_FIELDS if field in frame})
        return replace(export, judges=tuple(self._judges), ticked=frozenset(filter(None, self._ticked)))

    def _named(self, question: object) -> str | None:
        """A question keeps its first spelling."""
        name = text_of(question)
        return name and self._questions.setdefault(spelling(name), name)

    def _unticked(self) -> list[dict[str, Any]]:
        if not self._seen:
            return []
        answered = {_key(row, row.get("question")) for row in self.rows}
        return [
            row | {"question": question, "label": NO_TICKS}
            for question in sorted(self._ticked, key=str)
            for row in self._seen
            if row["question"] in (None, question) and _key(row, question) not in answered
        ]

    def _number_unnamed(self) -> str:
        note = f"it does not say who gave {counted(len(self._unnamed), 'answer')}"
        if len(self._unnamed) == self.votes:
            return f"{note}, so assessors cannot be compared."
        places: Counter[tuple[str | None, ...]] = Counter()
        for row in self._unnamed:
            places[key := _key(row, row["question"])] += 1
            row["assessor"] = f"unnamed {places[key]}"
        return f'{note}. "unnamed 1" is the first such answer to each item, and may be several people.'


def _key(row: Mapping[str, Any], question: object) -> tuple[str | None, ...]:
    return text_of(row["item"]), text_of(row.get("assessor")), text_of(question)


def no_classification(export: Export, kinds: Iterable[str]) -> InputError:
    found = ", ".join(list(kinds)[:5])
    return InputError(
        f"{export.origin.name} is a {export.tool} export with no classification of whole items."
        f"{f' Its annotations are of another kind ({found}).' if found else ''} mlabel needs each assessor to choose "
        "one class for an item: export a project that asks for that."
    )
