"""From answers as they were written to classes: ticks split, spellings merged, and superclasses resolved to leaves."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.data.names import class_key, plain_number
from mlabel_core.reading import limits
from mlabel_core.reading.apply.answers import Answers
from mlabel_core.reading.cells import Factor, text_of
from mlabel_core.reading.columns.profile import MISSING, NUMBER, SPREADSHEET_ERRORS, Profile, is_gap
from mlabel_core.reading.nested import parsed
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import counted, listed, shortened

# The classes that one answer names.
Ticks: TypeAlias = tuple[Hashable, ...]

_LIKE_NO_VOTE = MISSING | {"skip", "skipped", "-99", "-999"}
# As R, pandas, ReCal and SPSS write a missing number.
_MISSING_NUMBERS = ("na", "nan", "<na>", "#", ".", "n/a")
# What joins ticks in our own files, Appen's, Google Forms', doccano's and Qualtrics', and in hand-kept sheets.
_SEPARATORS = ("|", "\n", ";", "#", ",", " / ", " + ")
# A printed list of texts, of nothing or of whole numbers.
_PRINTED_LIST = re.compile(r"""\[(?:['"\]]| *\d[\d, ]*\]$)""")
_MEANINGS_OF_TICKS = {
    "candidates": "One of these: each answer lists candidates for the one true class",
    "each": "All of these: each class becomes a yes/no question",
    "whole": "Each combination is a class of its own",
}


class Vocabulary:
    """Gives each class a key that all its spellings share, and remembers how it was most often written.

    The earliest file that has a class decides its spelling, so that a later batch changes no name. `file` is what
    messages call the question's files, and `notes` is the list to which notes are added.
    """

    def __init__(self, options: ReadOptions, file: str, notes: list[Note]) -> None:
        """Starts with no spellings, and with the renamings and the labels for no vote that the options give."""
        self.options = options
        self.file = file
        self.notes = notes
        self._spellings: defaultdict[str, Counter[Hashable]] = defaultdict(Counter)
        self._renamed = {self._folded(old): new for old, new in options.rename.items()}
        self._new_names: dict[str, Hashable] = {self._folded(new): new for new in options.rename.values()}
        self._no_vote = set(map(self._folded, options.no_vote)) | {""}
        self._decimal_commas = False
        self._first_file: dict[Hashable, float] = {}

    def key(self, label: object) -> str | None:
        """Returns the key of a label's class, a text that all its spellings share, or None if it means no vote."""
        key = self._with_point(self._folded(label))
        if key in self._no_vote:
            return None
        return self._folded(self._renamed[key]) or None if key in self._renamed else key

    def learn(self, label: Hashable, times: float = 0, file: float = np.inf) -> str | None:
        """Returns the key of a label's class, or None if the label means no vote, and remembers this spelling."""
        if (key := self.key(label)) is not None:
            if isinstance(label, str):
                text = unicodedata.normalize("NFC", label.strip())
                label = plain_number(text) or self._with_point(text)
            self._spellings[key][label] += times  # type: ignore[assignment]
            self._first_file[label] = min(file, self._first_file.get(label, file))
        return key

    def name(self, key: str) -> Hashable:
        """Returns what a class is called: its new name, or its commonest spelling in the earliest file."""
        if key in self._new_names:
            return self._new_names[key]
        spellings = self._spellings[key]
        name: Hashable = min(spellings, key=lambda each: (self._first_file[each], -spellings[each], str(each)))
        return name

    def read(self, answers: Answers) -> Factor:
        """Returns a `Factor` with each answer as a sorted tuple of its classes' keys, or as a gap if it is no vote.

        Where each class is to be a question, the answer of someone who ticked nothing is an empty tuple.
        """
        label = answers.label.used()
        options = self.options
        written = label.values.tolist()
        times = np.bincount(label.codes).tolist()
        texts = [text_of(answer) or "" for answer in written]
        worded = [text for text in texts if not (NUMBER.fullmatch(text) or is_gap(text))]
        is_numeric = not worded and any(map(NUMBER.fullmatch, texts))
        missing = {*SPREADSHEET_ERRORS, *(_MISSING_NUMBERS if is_numeric else ())}
        self._no_vote |= missing - self._renamed.keys() - set(map(self._folded, options.classes))
        if not answers.lists_candidates:
            limits.check(len(worded), 10 * limits.CLASSES, self.file, "different labels", "Check the label column.")
        ticks = self._ticks(written, answers)
        if not answers.lists_candidates:
            stated = (own.get("columns", {}).values() for own in (vars(options), *options.files.values()))
            is_few = 2 * len({name for each in ticks for name in each}) < len(written)
            if worded and not (answers.is_ticked or is_few or any("label" in roles for roles in stated)):
                self._refuse_free_text(texts, times)
            ticks = self._as_meant(written, ticks, times)
        self._decimal_commas = not worded
        firsts = [0] * len(times) if answers.file is None else pd.Series(answers.file).groupby(label.codes).min()
        votes = []
        for names, number, first in zip(ticks, times, firsts, strict=True):
            keys = tuple(sorted(filter(None, {self.learn(name, number, first) for name in names})))
            votes.append(keys if keys or (options.ticks == "each" and not names) else None)
        self.notes += self._on_changes(texts, votes, times)
        return label.mapped(pd.Series(votes, dtype=object))

    def _ticks(self, written: list[Any], answers: Answers) -> list[Ticks]:
        """Returns a list with a tuple of the classes that each written answer names.

        An answer that is renamed or dropped stays whole.
        """
        split = split_ticks(written, expected=answers.lists_candidates, stated=self.options.ticks != "ask")
        if answers.is_ticked and all(len(names) < 2 for names in split):
            split = split_ticks(written, expected=True, commas=False)
        settled = self._no_vote | self._renamed.keys()
        pairs = zip(written, split, strict=True)
        return [(answer,) if len(names) > 1 and self._folded(answer) in settled else names for answer, names in pairs]

    def _as_meant(self, written: list[Any], ticks: list[Ticks], times: list[int]) -> list[Ticks]:
        """Returns a list with a tuple of each answer's classes. With `ticks="whole"` the combination is one class.

        It raises AmbiguousInput if an answer has several classes and the user has not said what that means.
        """
        if self.options.ticks == "whole":
            whole = [text_of(answer) if isinstance(answer, tuple) else answer for answer in written]
            sets = [frozenset(map(self._folded, names)) for names in ticks]
            commonest = {sets[n]: whole[n] for n in sorted(range(len(whole)), key=lambda n: (times[n], -n))}
            return [(commonest[each] if len(each) > 1 else own,) for each, own in zip(sets, whole, strict=True)]
        several = [n for n, names in enumerate(ticks) if len(names) > 1 and len({*map(self.key, names)} - {None}) > 1]
        if several and self.options.ticks == "ask":
            number = sum(times[n] for n in several)
            shown = shortened(str(text_of(written[several[0]])), 60)
            raise AmbiguousInput(
                f'{self.file} has {counted(number, "answer")} with several classes, such as "{shown}". If that means '
                '"one of these", read them as candidates (--ticks candidates). If it means "all of these", this is '
                "multi-label data: make a yes/no question of each class (--ticks each), or each combination a class of "
                "its own (--ticks whole).",
                option="ticks",
                choices=_MEANINGS_OF_TICKS,
            )
        return ticks

    def _refuse_free_text(self, texts: list[str], times: list[int]) -> None:
        """Raises an InputError if nearly all of the answers differ, as comments do."""
        variety = len(texts) / sum(times)
        words = Profile(Counter(text for text in texts[:: max(1, len(texts) // 500)] if "|" not in text)).words
        is_varied = len(texts) > 30 and variety > (0.5 if words >= 3 else 0.9)
        if is_varied or (len(texts) > 3 and variety > 0.8 and words >= 4):
            raise InputError(
                f"The labels in {self.file} look like free text, not classes: {counted(sum(times), 'answer')} have "
                f"{len(texts):,} different values, such as {listed(texts[:2])}. Name the column that holds the classes "
                "(--column NAME=label)."
            )

    def _on_changes(self, texts: list[str], keys: Sequence[Ticks | None], times: list[int]) -> Iterator[Note]:
        """Yields notes on the answers that were dropped, merged or may mean no vote."""
        if dropped := {text or "(empty)": n for text, key, n in zip(texts, keys, times, strict=True) if key is None}:
            yield Note("no-vote", f"Took {listed([*dropped])} as no vote: {counted(sum(dropped.values()), 'answer')}.")
        merged = {key: each for key, each in self._spellings.items() if len(each) > 1 or key in self._new_names}
        changes = [
            f'{listed(others)} as "{self.name(key)}" ({counted(sum(each[other] for other in others), "vote")})'
            for key, each in list(merged.items())[:10]
            if (others := [spelled for spelled in each if spelled != self.name(key)])
        ]
        if changes:
            more = f", and likewise for {len(merged) - 10:,} more classes" if len(merged) > 10 else ""
            yield Note("merged-classes", f"Read {'; '.join(changes)}{more}.")
        if tidied := {text: n for text, n in zip(texts, times, strict=True) if plain_number(text)}:
            number = counted(sum(tidied.values()), "vote")
            first = next(iter(tidied))
            yield Note("merged-classes", f'Read {number} such as "{first}" as "{plain_number(first)}".')
        if doubtful := {self.name(key): each.total() for key, each in self._spellings.items() if key in _LIKE_NO_VOTE}:
            shown = listed(list(doubtful))
            number = counted(sum(doubtful.values()), "vote")
            yield Note("doubtful-class", f"Kept {shown} as a class ({number}), though it may mean no vote.")
        asked = [*self.options.rename, *self.options.no_vote]
        seen = {self._folded(part) for text in texts if asked for part in (text, *re.split(r"[|;,#\n]", text))}
        if unseen := [label for label in asked if self._folded(label) not in seen]:
            yield Note("unused-option", f"No answer is {listed(unseen)}, so renaming or dropping it changed nothing.")

    def _folded(self, label: object) -> str:
        """Returns the text that all spellings of a label share, level by level if the label is a path."""
        text = text_of(label) or ""
        mark = self.options.class_separator
        return mark.join(map(class_key, filter(str.strip, text.split(mark)))) if mark else class_key(text)

    def _with_point(self, text: str) -> str:
        """Returns a label with a decimal point in place of a comma, if all of the question's labels are numbers."""
        return text.replace(",", ".") if self._decimal_commas and NUMBER.fullmatch(text) else text


def split_ticks(
    answers: Sequence[Any], *, expected: bool = False, stated: bool = False, commas: bool = True
) -> list[Ticks]:
    """Returns, for each answer, a tuple of the classes that the answer names.

    A separator other than | counts only where it joins classes that also stand alone or in other company, since "Yes,
    mostly" is one class. Less is needed if the user has `stated` that there are ticks, and where they are `expected`,
    as in a column of candidates, any separator will do.
    """
    values = list(map(_unpacked, answers))
    texts = [value for value in values if isinstance(value, str)]
    alone = {class_key(text) for text in texts}
    known = {mark: alone | _recurring(texts, mark, stated) for mark in _SEPARATORS if commas or mark not in ",#"}
    separators = [mark for mark in known if any(expected or _joins(t, mark, known[mark]) for t in texts if mark in t)]

    def split(value: Any) -> Ticks:
        """Returns a tuple of the classes in one answer."""
        for mark in separators[: 1 if expected else None] if isinstance(value, str) else ():
            if mark in value and (mark != "," or expected or _joins(value, mark, known[mark])):
                return _parts(value, mark)
        return value if isinstance(value, tuple) else (value,)

    return list(map(split, values))


def has_ticks(profile: Profile) -> bool:
    """Returns whether any of a column's sampled cells names several classes."""
    return any(len(each) > 1 for each in split_ticks(list(profile.seen)))


def _unpacked(answer: Any) -> Any:
    """Returns an answer that is a printed list as a tuple of its classes, and any other answer unchanged."""
    value = parsed(answer) if isinstance(answer, str) and _PRINTED_LIST.match(answer) else answer
    is_flat = isinstance(value, list) and not any(isinstance(each, list | dict | set) for each in value)
    return tuple(map(text_of, value)) if is_flat else answer


def _parts(text: str, mark: str) -> tuple[str, ...]:
    """Returns the trimmed pieces of a text between its separators."""
    return tuple(filter(None, (part.strip() for part in text.split(mark))))


def _recurring(texts: list[str], mark: str, stated: bool) -> set[str]:
    """Returns the set of the classes' keys that a separator joins in these texts, or an empty set if it parts none.

    It parts classes if there are fewer distinct parts than combinations. Less is needed if ticks are `stated`.
    """
    combinations = [_parts(text, mark) for text in texts if mark in text and not NUMBER.fullmatch(text)]
    times = Counter(class_key(part) for parts in combinations for part in parts)
    is_free = len(times) < len(combinations) or (stated and (mark != "," or max(times.values(), default=0) > 1))
    return set(times) if is_free and mark != "#" else set()


def _joins(text: str, mark: str, alone: set[str]) -> bool:
    """Returns whether a separator in this text joins classes, given the classes that are known to stand alone."""
    parts = [class_key(part) for part in _parts(text, mark)]
    if mark == ",":
        # 2,5 among ratings of 2 and 5 is a decimal: ticks would not all end in 5 or 0.
        return len(parts) > 1 and alone.issuperset(parts) and not (NUMBER.fullmatch(text) and text[-1] in "05")
    return len(parts) > 1 and (mark == "|" or not alone.isdisjoint(parts))


def leaves_of(keys: set[str], tables: Sequence[Table], vocabulary: Vocabulary) -> dict[str, frozenset[str]]:
    """Returns a dict from the key of each class and superclass to the set of the keys of the leaves beneath it.

    The hierarchy is in the `tables` or else in the `keys`, which are those of the votes and the gold.
    """
    separator = vocabulary.options.class_separator
    file = tables[0].name if tables else vocabulary.file
    children: dict[str, set[str]] = {}
    for parent, child in _links(keys, tables, vocabulary):
        children |= {key: set() for key in (parent, child) if key and key not in children}
        if parent and child:
            children[parent].add(child)
    limits.check(len(children), 2 * limits.CLASSES, file, "classes and superclasses", "Use a coarser hierarchy.")
    leaves = dict[str, frozenset[str]]()
    depths = dict[str, int]()
    try:
        for key in TopologicalSorter(children).static_order():
            depths[key] = 1 + max((depths[child] for child in children[key]), default=0)
            limits.check(depths[key], limits.HIERARCHY_DEPTH, file, "levels of classes", "Use a flatter hierarchy.")
            leaves[key] = frozenset().union(*(leaves[child] for child in children[key])) or frozenset([key])
    except CycleError as error:
        circle = " → ".join(f'"{vocabulary.name(key)}"' for key in reversed(error.args[1][:20]))
        raise InputError(f"{file} has a cycle: {circle}. No class can be its own ancestor: remove one row.") from error
    # "cat" and "animal/cat" mean the same, where only one class ends so.
    ends = {key: key.rpartition(separator)[2] for key in (*keys, *leaves) if separator and separator in key}
    if tables:
        return {key: leaves[end] for key, end in ends.items() if end in leaves} | leaves
    times = Counter(ends.values())
    bare = {key for key in keys if not children[key]}
    return leaves | {end: leaves[key] for key, end in ends.items() if times[end] == 1 and end in bare}


def _links(keys: set[str], tables: Sequence[Table], vocabulary: Vocabulary) -> Iterator[tuple[str | None, ...]]:
    """Yields each pair of a parent's and a child's key, from the tables or else from keys such as animal/cat."""
    for table in tables:
        pairs = table.frame[table.having("parent") + table.having("child")].itertuples(index=False)
        yield from (tuple(map(vocabulary.learn, pair)) for pair in pairs)
    mark = vocabulary.options.class_separator or ""
    file = vocabulary.file
    for key in () if tables else keys:
        limits.check(key.count(mark), limits.HIERARCHY_DEPTH, file, "levels of classes", "Check the separator.")
        yield from pairwise(["", *accumulate(key.split(mark), lambda path, part: path + mark + part)])
