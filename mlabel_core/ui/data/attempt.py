"""A reading that the visitor has asked for. It becomes the current data only once it succeeds and is certain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st
from msgspec import structs

from mlabel_core.data.errors import AmbiguousInput, InputError, NoVotes
from mlabel_core.data.names import folded
from mlabel_core.reading.mapping import Mapping, load_mapping
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.reading.result import Reading, TableView
from mlabel_core.support.progress import Progress, Stopped
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.state import change_reading, current_access, current_project, current_work, start_work
from mlabel_core.work.opening import open_project
from mlabel_core.work.project import Project
from mlabel_core.work.rereading import read_again

_SLOT, _ATTEMPT, _NUMBER = "reading", "data/attempt", "data/round"
_MAPPING = re.compile(rb'\W*\{(?=.*"version":).*"tables":\s*\[', re.DOTALL)


class MayBelong(InputError):
    """An upload that can be read alone, but looks like an addition to the current work."""


@dataclass(frozen=True)
class Attempt:
    """Files and the options to read them with.

    Attributes:
        is_new: whether the files start new work. Otherwise the current work is read again.
        may_join: whether files that seem to belong to the current work are offered to it first.
        error: why the reading failed, once it has.
        uncertain: the reading, once it has turned out to need the visitor's answer.
    """

    uploads: tuple[Upload, ...]
    options: ReadOptions = DEFAULT_OPTIONS
    is_new: bool = True
    name: str | None = None
    may_join: bool = True
    error: InputError | Stopped | None = None
    uncertain: Reading | None = None

    @classmethod
    def of_current(cls) -> "Attempt":
        """Returns an attempt to read the current work's files again."""
        project = current_project()
        return cls(project.uploads, project.options, is_new=False)

    @property
    def needs_answer(self) -> bool:
        """Returns whether the files are sound, and wait only for the visitor to say what they hold."""
        return bool(self.uncertain) or isinstance(self.error, AmbiguousInput | NoVotes | MayBelong)

    def read_with(self, options: ReadOptions) -> None:
        """Asks to read the same files with these options."""
        request(replace(self, options=options))

    def read_by(self, mapping: Mapping, **edits: Any) -> None:
        """Asks to read by a mapping. Its options become the attempt's own, so that the page can undo each."""
        bare = structs.replace(mapping, options={})
        self.read_with(ReadOptions.from_json({**mapping.options, "mapping": bare, **edits}))

    def retry(self, **options: Any) -> None:
        """Asks to read the same files with these fields of the options changed."""
        self.read_with(replace(self.options, **options))

    def add(self, files: Sequence[Upload]) -> None:
        """Asks to read these files too. A saved mapping among them replaces the options."""
        mappings = [each for each in files if len(each.content) < 2**23 and _MAPPING.match(each.content)]
        added = replace(self, uploads=(*self.uploads, *(each for each in files if each not in mappings)))
        if not added.uploads:
            added = pending() or Attempt.of_current()
        try:
            added.read_by(load_mapping(mappings[-1].content)) if mappings else request(added)
        except InputError as error:
            _hold(replace(added, error=error))


def request(attempt: Attempt) -> None:
    """Asks for a reading, which the Data page then carries out."""
    discard("preview")
    _hold(replace(attempt, error=None, uncertain=None))
    st.session_state[_NUMBER] = st.session_state.get(_NUMBER, 0) + 1


def _hold(attempt: Attempt) -> Attempt:
    """Keeps the attempt in this tab's state, tied to the current work, and returns it."""
    st.session_state[_ATTEMPT] = current_work(), attempt
    return attempt


def pending() -> Attempt | None:
    """Returns the attempt that has not become the current data. Turning to other work ends it."""
    work, attempt = st.session_state.get(_ATTEMPT, (None, None))
    if work is not current_work():
        dismiss()
    return attempt if work is current_work() else None


def is_waiting() -> bool:
    """Returns whether the current work, or an upload that would replace it, waits for the visitor's answer."""
    attempt = pending()
    return bool(current_project().doubts or (attempt and attempt.needs_answer))


def dismiss() -> None:
    """Forgets the attempt that is waiting or has failed."""
    st.session_state.pop(_ATTEMPT, None)


def fresh_key(name: str) -> str:
    """Returns a widget key that changes with each reading, so that the widget starts from that reading's state."""
    return f"data-{name}-{st.session_state.get(_NUMBER, 0)}-{id(current_project().reading)}"


def without_flags(message: object) -> str:
    """Returns an error's message less the command's flags, since the page has controls for them."""
    return re.sub(r" \((?:or )?--[^()]*\)", "", str(message))


def carry_out() -> Attempt | None:
    """Does the reading that was asked for, if any. Returns the attempt if it failed or needs an answer."""
    # Work that another page opened may be uncertain too, and saved work does not keep the other readings.
    if not pending() and current_project().doubts and current_access().may("edit"):
        request(Attempt.of_current())
    # Always placed, so that what follows keeps its position on the page.
    with st.empty():
        if (attempt := pending()) is None or attempt.error or attempt.uncertain:
            return attempt
        try:
            outcome = _hold(replace(attempt, uncertain=reading)) if (reading := _read(attempt)) else None
        except (InputError, Stopped) as error:
            # The traceback would keep every table of the failed reading in memory.
            error.__cause__ = error.__context__ = None
            outcome = _hold(replace(attempt, error=error.with_traceback(None)))
    discard(_SLOT)
    if outcome is None:
        dismiss()
    return outcome


def _read(attempt: Attempt) -> Reading | None:
    """Makes a certain reading the current data. Returns any other reading."""
    before = current_work().project

    def work(report: Progress) -> Project:
        if attempt.is_new:
            return open_project(attempt.uploads, attempt.options, name=attempt.name, on_progress=report)
        return read_again(before, attempt.uploads, attempt.options, on_progress=report)

    new = in_background(_SLOT, (attempt, attempt.is_new or before), work, text="Reading")
    is_saved_work = new.uploads != attempt.uploads
    # Gold, facts and one more coder's file all read as one vote an item, or with a doubt.
    is_thin = new.doubts or all(data.votes_per_item.max(initial=0) <= 1 for data in new.datasets.values())
    is_other = {each.name for each in new.uploads}.isdisjoint(each.name for each in before.uploads)
    if attempt.may_join and is_thin and is_other and not is_saved_work and refers_to(new.reading.tables, before):
        raise MayBelong(f"{new.name} has the same ids as {before.name}.")
    if new.doubts and not is_saved_work:
        return new.reading
    (start_work if attempt.is_new else change_reading)(new)
    return None


def refers_to(tables: Sequence[TableView], work: Project) -> bool:
    """Returns whether some column of each table holds the ids of the visitor's own items or assessors."""
    if work.sample or not tables:
        return False
    known = [set(map(folded, names)) for names in (work.as_read.items, work.as_read.assessors) if names is not None]

    def has_ids(table: TableView) -> bool:
        columns = zip(*(map(folded, row.cells) for row in table.rows if row.kind == "data"), strict=True)
        return any(2 * len(ids.intersection(cells)) > len(cells) for cells in columns for ids in known)

    return all(map(has_ids, tables))
