"""From answers as they were written to classes: spellings merged, renamed as asked, and free text refused."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.data.names import class_key, plain_number
from mlabel_core.reading import limits
from mlabel_core.reading.cells import Factor, text_of
from mlabel_core.reading.columns.profile import GAPS, NUMBER, SPREADSHEET_ERRORS, Profile
from mlabel_core.reading.nested import parsed
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, shortened

_LIKE_NO_VOTE = (GAPS - {"none", "unknown"}) | {"skip", "skipped", "-99", "-999"}
# As R, pandas, ReCal and SPSS write a missing number.
_MISSING_NUMBERS = ("na", "nan", "<na>", "#", ".", "n/a")
# What joins ticks in our own files, Appen's, Google Forms', doccano's and Qualtrics', and in hand-kept sheets.
_SEPARATORS = ("|", "\n", ";", "#", ",", " / ", " + ")


class Vocabulary:
    """Gives each class a key that all its spellings share, and remembers how it was most often written.

    The earliest file that has a class decides its spelling, so that a later batch changes no name.
    """

    def __init__(self, options: ReadOptions, file: str) -> None:
        self.options, self.file = options, file
        self.notes: list[Note] = []
        self._spellings: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        self._renamed = {self._spelled(old): new for old, new in options.rename.items()}
        self._new_names = {self._spelled(new): new for new in options.rename.values()}
        self._no_vote = set(map(self._spelled, options.no_vote)) | {""}
        self._decimal_commas = False
        self._first_file: dict[Hashable, float] = {}

    def key(self, label: object) -> str | None:
        """Returns the key of a label's class, or None for a label that means no vote."""
        key = self._spelled(label)
        if self._decimal_commas and NUMBER.fullmatch(key):
            key = key.replace(",", ".")
        if key in self._no_vote:
            return None
        return self._spelled(self._renamed[key]) or None if key in self._renamed else key

    def learn(self, label: Hashable, times: float = 0, file: float = np.inf) -> str | None:
        """Returns the key of a label's class, and remembers this spelling of it."""
        if (key := self.key(label)) is not None:
            self._spellings[key][tidy := self._tidy(label)] += times  # type: ignore[assignment]
            self._first_file[tidy] = min(file, self._first_file.get(tidy, file))
        return key

    def name(self, key: str) -> Hashable:
        """Returns what a class is called: its new name, or its commonest spelling in the earliest file."""
        if key in self._new_names:
            return self._new_names[key]
        spellings = self._spellings[key]
        name: Hashable = min(spellings, key=lambda each: (self._first_file[each], -spellings[each], str(each)))
        return name

    def read(
        self, label: Factor, file: Ints | None, *, lists_candidates: bool, is_ticked: bool, trusted: bool
    ) -> Factor:
        """Returns each answer as a sorted tuple of keys, or as missing. `trusted` labels are never free text.

        Where each class is to be a question, the answer of someone who ticked nothing is an empty tuple.
        """
        answers = label.values.tolist()
        times = np.bincount(label.codes, minlength=len(answers)).tolist()
        texts = [text_of(answer) or "" for answer in answers]
        worded = [text for text in texts if not NUMBER.fullmatch(text) and text.casefold() not in GAPS]
        is_numeric = not worded and any(map(NUMBER.fullmatch, texts))
        missing = {*SPREADSHEET_ERRORS, *(_MISSING_NUMBERS if is_numeric else ())}
        self._no_vote |= missing - self._renamed.keys() - set(map(self._spelled, self.options.classes))
        if not lists_candidates:
            limits.check(len(worded), 10 * limits.CLASSES, self.file, "different labels", "Check the label column.")
        members = self._members(answers, expected=lists_candidates, is_ticked=is_ticked)
        is_few = 2 * len({name for names in members for name in names}) < len(answers)
        if worded and not (trusted or lists_candidates or is_ticked or is_few):
            self._refuse_free_text(texts, times)
        several = [n for n, names in enumerate(members) if len(names) > 1 and len({*map(self.key, names)} - {None}) > 1]
        if several and not lists_candidates and self.options.ticks == "ask":
            raise _several_ticks(self.file, sum(times[n] for n in several), answers[several[0]])
        if self.options.ticks == "whole" and not lists_candidates:
            members = self._whole(answers, members, times)
        self._decimal_commas = not worded
        firsts = [0] * len(answers) if file is None else pd.Series(file).groupby(label.codes).min().tolist()
        keys = [
            tuple(sorted({key for each in names if (key := self.learn(each, number, first)) is not None}))
            for names, number, first in zip(members, times, firsts, strict=True)
        ]
        is_each = self.options.ticks == "each"
        votes = [key if key or (is_each and not names) else None for key, names in zip(keys, members, strict=True)]
        self._note_changes(texts, votes, times)
        return label.mapped(pd.Series(votes, dtype=object))

    def _members(self, answers: list[Any], *, expected: bool, is_ticked: bool) -> list[tuple[Hashable, ...]]:
        """Returns the classes ticked in each answer. An answer that is renamed or dropped stays whole."""
        split = split_ticks(answers, expected=expected, stated=self.options.ticks != "ask")
        if is_ticked and all(len(names) < 2 for names in split):
            split = split_ticks(answers, expected=True, commas=False)
        settled = self._no_vote | self._renamed.keys()
        return [
            (answer,) if len(names) > 1 and self._spelled(answer) in settled else names
            for answer, names in zip(answers, split, strict=True)
        ]

    def _whole(
        self, answers: list[Any], members: list[tuple[Hashable, ...]], times: list[int]
    ) -> list[tuple[Hashable, ...]]:
        """Returns each combination as one class, in whatever order it was ticked."""
        whole = [text_of(answer) if isinstance(answer, tuple) else answer for answer in answers]
        sets = [frozenset(map(self._spelled, names)) for names in members]
        commonest = {sets[n]: whole[n] for n in sorted(range(len(answers)), key=lambda n: (times[n], -n))}
        return [(commonest[ticks] if len(ticks) > 1 else own,) for ticks, own in zip(sets, whole, strict=True)]

    def _refuse_free_text(self, texts: list[str], times: list[int]) -> None:
        """Raises an InputError if nearly all of the answers differ, as comments do."""
        variety, step = len(texts) / sum(times), max(1, len(texts) // 500)
        words = Profile(Counter(text for text in texts[::step] if "|" not in text)).words
        is_varied = len(texts) > 30 and variety > (0.5 if words >= 3 else 0.9)
        if is_varied or (len(texts) > 3 and variety > 0.8 and words >= 4):
            raise InputError(
                f"The labels in {self.file} look like free text, not classes: {counted(sum(times), 'answer')} have "
                f"{len(texts):,} different values, such as {listed(texts[:2])}. Name the column that holds the classes "
                "(--column NAME=label)."
            )

    def _note_changes(self, texts: list[str], keys: Sequence[tuple[str, ...] | None], times: list[int]) -> None:
        """Adds notes on the answers that were dropped, merged or may mean no vote."""
        if dropped := {text: n for text, key, n in zip(texts, keys, times, strict=True) if key is None}:
            said = listed([text or "(empty)" for text in dropped])
            self._note("no-vote", f"Took {said} as no vote: {counted(sum(dropped.values()), 'answer')}.")
        merged = {key: each for key, each in self._spellings.items() if len(each) > 1 or key in self._new_names}
        changes = [
            f'{listed(others)} as "{self.name(key)}" ({counted(sum(each[other] for other in others), "vote")})'
            for key, each in list(merged.items())[:10]
            if (others := [spelled for spelled in each if spelled != self.name(key)])
        ]
        if changes:
            more = f", and likewise for {len(merged) - 10:,} more classes" if len(merged) > 10 else ""
            self._note("merged-classes", f"Read {'; '.join(changes)}{more}.")
        tidied = [(text, n) for text, n in zip(texts, times, strict=True) if plain_number(text)]
        if tidied:
            number = counted(sum(n for _, n in tidied), "vote")
            self._note("merged-classes", f'Read {number} such as "{tidied[0][0]}" as "{plain_number(tidied[0][0])}".')
        if doubtful := [key for key in self._spellings if key in _LIKE_NO_VOTE]:
            number = counted(sum(self._spellings[key].total() for key in doubtful), "vote")
            shown = listed([self.name(key) for key in doubtful])
            self._note("doubtful-class", f"Kept {shown} as a class ({number}), though it may mean no vote.")
        asked = (*self.options.rename, *self.options.no_vote)
        if asked and (unseen := _absent(asked, texts, self._spelled)):
            self._note("unused-option", f"No answer is {listed(unseen)}, so renaming or dropping it changed nothing.")

    def _note(self, code: str, message: str) -> None:
        """Adds a note."""
        self.notes.append(Note(code, message))

    def _spelled(self, label: object) -> str:
        """Returns the text that all spellings of a label share, level by level if the label is a path."""
        text, separator = text_of(label) or "", self.options.class_separator
        return (
            separator.join(map(class_key, filter(str.strip, text.split(separator)))) if separator else class_key(text)
        )

    def _tidy(self, label: Hashable) -> Hashable:
        """Returns a label as it may be shown: trimmed, and with a number in its plain form."""
        if not isinstance(label, str):
            return label
        text = unicodedata.normalize("NFC", label.strip())
        is_decimal = self._decimal_commas and NUMBER.fullmatch(text)
        return plain_number(text) or (text.replace(",", ".") if is_decimal else text)


def _absent(asked: Iterable[object], texts: list[str], spelled: Any) -> list[object]:
    """Returns the labels that the user has named and that no answer holds."""
    seen = {spelled(part) for text in texts for part in (text, *re.split(r"[|;,#\n]", text))}
    return [label for label in asked if spelled(label) not in seen]


def split_ticks(
    answers: Sequence[Any], *, expected: bool, stated: bool = False, commas: bool = True
) -> list[tuple[Hashable, ...]]:
    """Returns the classes in each answer.

    A separator other than | counts only where it joins classes that also stand alone or in other company, since "Yes,
    mostly" is one class. Less is needed if the user has `stated` that there are ticks, and where they are `expected`,
    as in a column of candidates, any separator will do.
    """
    values = [_listed(answer) for answer in answers]
    texts = [value for value in values if isinstance(value, str)]
    alone = {class_key(text) for text in texts}
    known = {mark: alone | _recurring(texts, mark, stated) for mark in _SEPARATORS if commas or mark not in ",#"}
    separators = [mark for mark in known if any(_joins(t, mark, known[mark], expected) for t in texts if mark in t)]
    if expected:
        separators = separators[:1]

    def split(value: Any) -> tuple[Hashable, ...]:
        if isinstance(value, tuple):
            return value
        for mark in separators if isinstance(value, str) else ():
            if mark in value and (mark != "," or _joins(value, mark, known[mark], expected)):
                return _parts(value, mark)
        return (value,)

    return [split(value) for value in values]


def _listed(answer: Any) -> Any:
    """Returns an answer that is a printed list as a tuple of its classes, and any other answer unchanged."""
    is_printed = (isinstance(answer, str) and answer.startswith(("['", '["', "[]"))) or _is_numbers(answer)
    value = parsed(answer) if is_printed else answer
    is_flat = isinstance(value, list) and not any(isinstance(each, list | dict | set) for each in value)
    return tuple(map(text_of, value)) if is_flat else answer


def _is_numbers(answer: Any) -> bool:
    """Returns whether an answer is a printed list of whole numbers."""
    return (
        isinstance(answer, str) and answer.startswith("[") and answer[1:-1].replace(",", "").replace(" ", "").isdigit()
    )


def _parts(text: str, mark: str) -> tuple[str, ...]:
    """Returns the trimmed pieces of a text between its separators."""
    return tuple(filter(None, (part.strip() for part in text.split(mark))))


def _recurring(texts: list[str], mark: str, stated: bool) -> set[str]:
    """Returns the parts that a separator joins, if they combine as freely as ticks do."""
    combinations = [_parts(text, mark) for text in texts if mark in text and not NUMBER.fullmatch(text)]
    times = Counter(class_key(part) for parts in combinations for part in parts)
    is_free = len(times) < len(combinations) or (stated and (mark != "," or max(times.values(), default=0) > 1))
    return set(times) if is_free and mark != "#" else set()


def _joins(text: str, mark: str, alone: set[str], expected: bool) -> bool:
    """Returns whether a separator in this text joins classes, given the classes that are known to stand alone."""
    parts = [class_key(part) for part in _parts(text, mark)]
    if expected or len(parts) < 2:
        return expected
    if mark == ",":
        # 2,5 among ratings of 2 and 5 is a decimal: ticks would not all end in 5 or 0.
        return alone.issuperset(parts) and not (NUMBER.fullmatch(text) and text[-1] in "05")
    return mark == "|" or not alone.isdisjoint(parts)


def _several_ticks(file: str, number: int, example: object) -> AmbiguousInput:
    """Returns the error that asks what several classes in one answer mean."""
    shown = shortened(str(text_of(example)), 60)
    return AmbiguousInput(
        f'{file} has {counted(number, "answer")} with several classes, such as "{shown}". If that means "one of '
        'these", read them as candidates (--ticks candidates). If it means "all of these", this is multi-label data: '
        "make a yes/no question of each class (--ticks each), or each combination a class of its own (--ticks whole).",
        option="ticks",
        choices={
            "candidates": "One of these: each answer lists candidates for the one true class",
            "each": "All of these: each class becomes a yes/no question",
            "whole": "Each combination is a class of its own",
        },
    )
