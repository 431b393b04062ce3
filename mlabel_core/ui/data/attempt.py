"""A reading that the visitor has asked for. It becomes the current data only once it succeeds and is certain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st
from msgspec import structs

from mlabel_core.data.errors import AmbiguousInput, InputError, NoVotes
from mlabel_core.data.names import folded
from mlabel_core.reading.mapping import Mapping, load_mapping
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.reading.result import Reading, TableView
from mlabel_core.support.progress import Stopped
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.state import change_reading, current_access, current_project, current_work, start_work
from mlabel_core.work.opening import open_project, read_again
from mlabel_core.work.project import Project

_SLOT = "reading"
_ATTEMPT = "data/attempt"
_REQUESTS = "data/requests"
_MAPPING = re.compile(rb'\W*\{(?=.*"version":).*"tables":\s*\[', re.DOTALL)


class MayBelong(InputError):
    """An upload that can be read alone, but looks like an addition to the current work."""


@dataclass(frozen=True)
class Attempt:
    """Files and the options to read them with.

    Attributes:
        is_new: whether the files start new work. Otherwise the current work is read again.
        may_join: whether files that seem to belong to the current work are offered to it first.
        outcome: None until the files are read, and then the reading that is not certain or the reason for failure.
    """

    uploads: tuple[Upload, ...]
    options: ReadOptions = DEFAULT_OPTIONS
    is_new: bool = True
    name: str | None = None
    may_join: bool = True
    outcome: Reading | InputError | Stopped | None = None

    @classmethod
    def of_current(cls) -> "Attempt":
        """Returns a new `Attempt` that holds the open project's files and reading options, for reading them again."""
        return cls(current_project().uploads, current_project().options, is_new=False)

    @property
    def title(self) -> str:
        """Returns the name that pages show for the files being read: the one given, or else the first file's."""
        return self.name or self.uploads[0].name

    def request(self, options: ReadOptions | None = None, **changed: Any) -> None:
        """Asks the Data page to read the files, with these options or else its own, and with these fields changed."""
        discard("preview")
        _hold(replace(self, options=replace(options or self.options, **changed), outcome=None))
        st.session_state[_REQUESTS] = st.session_state.get(_REQUESTS, 0) + 1

    def read_by(self, mapping: Mapping, **edits: Any) -> None:
        """Asks to read by a mapping. Its options become the attempt's own, so that the page can undo each."""
        self.request(ReadOptions.from_json(mapping.options), mapping=structs.replace(mapping, options={}), **edits)

    def add(self, files: Sequence[Upload]) -> None:
        """Asks to read these files too. A saved mapping among them replaces the options."""
        mappings = [each for each in files if len(each.content) < 2**23 and _MAPPING.match(each.content)]
        uploads = (*self.uploads, *(each for each in files if each not in mappings))
        added = replace(self, uploads=uploads) if uploads else pending() or Attempt.of_current()
        try:
            if mappings:
                added.read_by(load_mapping(mappings[-1].content))
            else:
                added.request()
        except InputError as error:
            _hold(replace(added, outcome=error))


def _hold(attempt: Attempt) -> None:
    """Keeps the attempt in this tab's state, tied to the current work."""
    st.session_state[_ATTEMPT] = current_work(), attempt


def pending() -> Attempt | None:
    """Returns the `Attempt`, a set of files with options to read them, that has not yet become the current data, or
    None if there is none. Opening other work discards the attempt.
    """
    work, attempt = st.session_state.get(_ATTEMPT, (None, None))
    if work is not current_work():
        dismiss()
    return attempt if work is current_work() else None


def is_waiting() -> bool:
    """Returns whether the current work, or an upload that would replace it, waits for the visitor's answer."""
    outcome = attempt.outcome if (attempt := pending()) else None
    return bool(current_project().doubts) or isinstance(outcome, Reading | AmbiguousInput | NoVotes | MayBelong)


def dismiss() -> None:
    """Forgets the attempt that is waiting or has failed."""
    st.session_state.pop(_ATTEMPT, None)


def fresh_key(name: str) -> str:
    """Returns a widget key that changes each time that files are read, so that the widget is reset to show how they
    were read.
    """
    return f"data-{name}-{st.session_state.get(_REQUESTS, 0)}-{id(current_project().reading)}"


def carry_out() -> Attempt | None:
    """Reads any files that the visitor has asked to have read. Returns the `Attempt` with those files and the outcome
    if the reading failed or needs the visitor's answer, and else None.
    """
    # Work that another page opened may be uncertain too, and saved work does not keep the other readings.
    if not pending() and current_project().doubts and current_access().may("edit"):
        Attempt.of_current().request()
    # Always placed, so that what follows keeps its position on the page.
    with st.empty():
        if (attempt := pending()) and not attempt.outcome:
            try:
                _read(attempt)
            except (InputError, Stopped) as error:
                # The traceback would keep every table of the failed reading in memory.
                error.__cause__ = error.__context__ = None
                _hold(replace(attempt, outcome=error.with_traceback(None)))
            discard(_SLOT)
    return pending()


def _read(attempt: Attempt) -> None:
    """Reads the attempt's files. A certain reading becomes the current data, and any other the attempt's outcome."""
    before = current_work().project
    read = partial(open_project, name=attempt.name) if attempt.is_new else partial(read_again, before)
    key = (attempt, attempt.is_new or before)
    arguments = (attempt.uploads, attempt.options)
    new = in_background(_SLOT, key, lambda report: read(*arguments, on_progress=report), text="Reading")
    is_saved_work = new.uploads != attempt.uploads
    # Gold, facts and one more coder's file all read as one vote an item, or with a doubt.
    is_thin = new.doubts or all(data.votes_per_item.max(initial=0) <= 1 for data in new.datasets.values())
    is_other = {each.name for each in new.uploads}.isdisjoint(each.name for each in before.uploads)
    if attempt.may_join and is_thin and is_other and not is_saved_work and refers_to(new.reading.tables, before):
        raise MayBelong(f"{new.name} has the same ids as {before.name}.")
    if new.doubts and not is_saved_work:
        _hold(replace(attempt, outcome=new.reading))
    else:
        make_current = start_work if attempt.is_new else change_reading
        make_current(new)
        dismiss()


def refers_to(tables: Sequence[TableView], work: Project) -> bool:
    """Returns whether every table has a column that mostly holds ids of the project's items or assessors. It is False
    if there are no tables or the project is a built-in sample.
    """
    if work.sample or not tables:
        return False
    known = [set(map(folded, names)) for names in (work.as_read.items, work.as_read.assessors) if names is not None]

    def has_ids(table: TableView) -> bool:
        """Returns whether most of the cells in one of the table's columns are known ids."""
        columns = zip(*(map(folded, row.cells) for row in table.rows if row.kind == "data"), strict=True)
        return any(2 * len(ids.intersection(cells)) > len(cells) for cells in columns for ids in known)

    return all(map(has_ids, tables))
