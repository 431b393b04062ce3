"""A reading that the visitor has asked for: its progress, and what went wrong with it."""

import re
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.support.progress import Progress, Stopped
from mlabel_core.support.wording import counted
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.data.joining import check_stands_alone
from mlabel_core.ui.state import change_reading, current_project, current_work, start_work
from mlabel_core.work.opening import open_project
from mlabel_core.work.project import Project

_SLOT = "reading"


@dataclass(frozen=True)
class Attempt:
    """`is_new` starts new work; otherwise the current work is read again. `error` is set once it has failed.

    While `may_join`, files that seem to belong to the current work are offered to it first.
    """

    uploads: tuple[Upload, ...]
    options: ReadOptions = DEFAULT_OPTIONS
    is_new: bool = True
    name: str | None = None
    error: InputError | Stopped | None = None
    may_join: bool = True

    @classmethod
    def of_current(cls) -> "Attempt":
        project = current_project()
        return cls(project.uploads, project.options, is_new=False)

    def retry(self, **options: Any) -> None:
        request(replace(self, options=replace(self.options, **options)))


def request(attempt: Attempt) -> None:
    st.session_state["data/attempt"] = replace(attempt, error=None)
    st.session_state["data/round"] = st.session_state.get("data/round", 0) + 1


def dismiss() -> None:
    st.session_state.pop("data/attempt", None)


def fresh_key(name: str) -> str:
    """A widget key that changes with each reading, so that the widget starts from that reading's state."""
    return f"data-{name}-{st.session_state.get('data/round', 0)}-{id(current_project().as_read)}"


def without_flags(message: object) -> str:
    """A message less the command's flags, since the page has controls for them."""
    return re.sub(r" \((?:or )?--[^()]*\)", "", str(message))


def carry_out() -> Attempt | None:
    """Does the reading that was asked for, if any. Returns the attempt for as long as it stands failed."""
    attempt: Attempt | None = st.session_state.get("data/attempt")
    # Always placed, so that what follows keeps its position on the page.
    with st.empty():
        if attempt is None or attempt.error:
            return attempt
        error = _read(attempt)
    discard(_SLOT)
    if error:
        failed = st.session_state["data/attempt"] = replace(attempt, error=error)
        return failed
    dismiss()
    read = current_project()
    what = counted(len(read.datasets), "question") if read.has_several else read.as_read.describe()
    st.toast(f"Read {what}.", icon=":material/check:")
    return None


def _read(attempt: Attempt) -> InputError | Stopped | None:
    """Makes the reading the current data, or returns why not."""
    before = current_work().project

    def work(report: Progress) -> Project:
        if attempt.is_new:
            return open_project(attempt.uploads, attempt.options, name=attempt.name, on_progress=report)
        return before.reread(attempt.uploads, attempt.options, on_progress=report)

    try:
        project = in_background(_SLOT, (attempt, attempt.is_new or before), work, text="Reading")
        # Saved work brings uploads of its own.
        if attempt.is_new and attempt.may_join and project.uploads == attempt.uploads:
            check_stands_alone(project, before)
        (start_work if attempt.is_new else change_reading)(project)
    except (InputError, Stopped) as error:
        # The traceback would keep every table of the failed reading in memory.
        error.__cause__ = error.__context__ = None
        return error.with_traceback(None)
    return None
