"""Opens work of versions 1 and 2, which kept their files and not the votes that were read from them.

The files are read once more, with no question asked, and the work is of the present version from then on.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from mlabel_core.reading.result import Reading
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.choices import positions_in
from mlabel_core.work.log import Entry, Log
from mlabel_core.work.project import Project

# The code of the note that says when the votes may not be those that the work was saved with.
EARLIER_VERSION = "earlier-version"
# Version 1 read a workbook whose formulas had no stored values, which is now refused unless it is asked for by name.
_ACCEPTED = ("all", "formulas")
_MOST_ATTEMPTS = 12


def with_question(choices: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns the dict of saved work's choices by name. The settings, level and order of version 1, which had one
    question, are also put under a question named "".
    """
    own = {name: choices[name] for name in ("settings", "level", "order") if name in choices}
    return {"question/": own, **choices} if own else choices


class _Table(msgspec.Struct):
    """How version 2 read one file or sheet."""

    name: str
    role: str
    layout: str
    roles: dict[str, str]
    # Each column of votes, with its question, its assessor and the column that names its assessor.
    votes: list[tuple[str, str, str, str]]


class _Tables(msgspec.Struct):
    """The part of version 2's record of a reading that the migration uses."""

    tables: list[_Table] = []


class EarlierReading(msgspec.Struct):
    """What version 2 recorded of its reading. Version 1 recorded nothing.

    Attributes:
        outline: for each question, its size in words and a checksum of its votes for each class.
        settled: each table's role, layout and columns' roles.
    """

    outline: dict[str, tuple[str, int]] = {}
    settled: _Tables = msgspec.field(default_factory=_Tables)

    def read_again(
        self, uploads: Sequence[Upload], options: ReadOptions, log: Log, on_progress: Progress | None
    ) -> tuple[Reading, ReadOptions]:
        """Returns a pair: a new `Reading` of old work's files, and the `ReadOptions` that give it. It is the reading
        that best fits the recorded sizes and checksums of the votes, and the ids of the decided items.
        """
        found, refusal = [], None
        attempts = self._attempts(replace(options, accept=_ACCEPTED, strict=False))
        for attempt in attempts:
            try:
                reading = read_files(uploads, attempt, on_progress=on_progress)
            except InputError as error:
                refusal = refusal or error
                if isinstance(error, AmbiguousInput) and error.option != "question" and len(attempts) < _MOST_ATTEMPTS:
                    attempts += [attempt.updated({error.option: choice}) for choice in error.choices]
                continue
            if not self.outline or not any(self._misfit(reading, log)):
                return reading, attempt
            found.append((reading, attempt))
        if not found:
            raise InputError(
                f"The files of this work can no longer be read. {refusal} Nothing is lost: the work file, which "
                '"mlabel saved export" writes, is a zip of those files and the decisions.'
            )
        return min(found, key=lambda each: self._misfit(each[0], log))

    def carried_over(self, project: Project) -> Project:
        """Returns the `Project` of old work, with its decisions under the present names of items and questions. Its
        datasets gain a note if their votes may have changed.
        """
        project = replace(project, assessors=project.assessors.spelled_as_in(project.datasets.values()))
        if not any(self._misfit(project.reading, project.history)[:2]):
            now = {_outline(data): name for name, data in project.reading.questions.items() if name not in self.outline}
            moved = {name: now.get(was, name) for name, was in self.outline.items() if name not in project.datasets}
            return replace(project, moved={**project.moved, **moved})
        if not self.outline and project.reading.default is not None:
            project = replace(project, moved={"": project.reading.default, **project.moved})
        project = replace(project, history=Log(tuple(_placed(entry, project) for entry in project.history.entries)))
        question = project.reading.default or max(project.datasets, key=lambda name: len(project.logs[name].labels))
        size = project.datasets[question].describe() + (f", for {listed([question])}" if project.has_several else "")
        before = " and ".join(dict.fromkeys(size for size, _ in self.outline.values()))
        past = f"read its files in another way, as {before}" if before else "kept no record of its reading"
        message = (
            f"This work comes from an earlier version of mlabel, which {past}. The files now read as {size}. All "
            f"{counted(project.history.decision_count, 'decision')} are kept. Check the reading before you rely on the "
            "figures."
        )
        noted = project.reading.changing(lambda data: data.noting(Note(EARLIER_VERSION, message)))
        return replace(project, reading=replace(noted, default=question), question=question)

    def _attempts(self, options: ReadOptions) -> list[ReadOptions]:
        """Returns a list of `ReadOptions` to try in turn: those that state the recorded roles of files and columns,
        then the work's own, then looser ones.
        """
        tables = {
            table.name: {"role": table.role, "layout": table.layout, "columns": table.roles, "complete": True}
            | {"questions": {column: question for column, question, *_ in table.votes if question}}
            for table in self.settled.tables
        }
        attempts = [options, *(replace(options, reading=number) for number in (2, 3, 4) if self.outline)]
        with suppress(InputError):
            attempts.insert(0, options.updated({"files": tables}))
        loosest = ReadOptions(repeats=options.repeats, rename=options.rename, no_vote=options.no_vote, accept=_ACCEPTED)
        return [*attempts, replace(options, question=None), loosest]

    def _misfit(self, reading: Reading, log: Log) -> tuple[bool, int, bool]:
        """Returns a triple that says how a new reading departs from the recorded one: whether its votes' sizes or
        checksums differ, how many decided items it lacks, and whether its questions have other names.
        """
        differs = sorted(self.outline.values()) != sorted(map(_outline, reading.questions.values()))
        gone = int((positions_in(reading.first.items, log.decisions) == UNKNOWN).sum())
        return differs, gone, self.outline.keys() != reading.questions.keys()


def _outline(data: Dataset) -> tuple[str, int]:
    """Returns a pair, exactly as version 2 made it: a question's size in words and a checksum of its class totals."""
    totals = np.bincount(data.votes.choice, data.votes.weight, data.membership.shape[0]) @ data.membership
    counts = (int(total) if total.is_integer() else total for total in totals.tolist())
    return data.describe(), zlib.crc32(ascii(sorted(zip(map(str, data.classes), counts, strict=True))).encode())


def _placed(entry: Entry, project: Project) -> Entry:
    """Returns a log `Entry` from when several questions were read as one, moved to its present item and question.

    An id such as "Photo 1 - quality" loses the question's name, and a label goes to the only question with its class.
    """
    if entry.item and project.positions.of_items([entry.item])[0] == UNKNOWN:
        asked = "|".join(map(re.escape, project.datasets))
        item = re.sub(rf"^({asked})[\W_]+|[\W_]+({asked})\W*$", "", entry.item, flags=re.IGNORECASE)
        entry = entry if positions_in(project.as_read.items, [item])[0] == UNKNOWN else replace(entry, item=item)
    if entry.action != "label" or entry.question or "" in project.moved:
        return entry
    homes = [name for name in project.datasets if project.on(name).positions.of_classes([entry.value])[0] != UNKNOWN]
    return replace(entry, question=homes[0]) if len(homes) == 1 else entry
