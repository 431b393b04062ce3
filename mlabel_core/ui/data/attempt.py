"""A reading that the visitor has asked for: its progress, and what went wrong with it."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from mlabel_core.errors import InputError
from mlabel_core.progress import Progress
from mlabel_core.reading.options import DEFAULT_OPTIONS, ReadOptions, Upload
from mlabel_core.ui.state import current_project, open_uploads, reread
from mlabel_core.ui.widgets import literal

_QUIET_SECONDS = 0.7
_REDRAW_SECONDS = 0.15


@dataclass(frozen=True)
class Attempt:
    """`is_new` starts new work; otherwise the current work is read again. `error` is set once it has failed."""

    uploads: tuple[Upload, ...]
    options: ReadOptions = DEFAULT_OPTIONS
    is_new: bool = True
    name: str | None = None
    error: InputError | None = None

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
    place = st.empty()
    if attempt is None or attempt.error:
        return attempt
    try:
        if attempt.is_new:
            open_uploads(attempt.uploads, attempt.options, name=attempt.name, on_progress=_progress(place))
        else:
            reread(attempt.options, uploads=attempt.uploads, on_progress=_progress(place))
    except InputError as error:
        # The traceback would keep every table of the failed reading in memory.
        error.__cause__ = error.__context__ = None
        failed = st.session_state["data/attempt"] = replace(attempt, error=error.with_traceback(None))
        place.empty()
        return failed
    dismiss()
    place.empty()
    st.toast(f"Read {current_project().as_read.describe()}.", icon=":material/check:")
    return None


def _progress(place: Any) -> Progress:
    """Each redraw lets Streamlit act on a click, which is how Stop ends the reading."""
    due = time.monotonic() + _QUIET_SECONDS
    bar = None

    def report(text: str, done: float) -> None:
        nonlocal due, bar
        if time.monotonic() < due:
            return
        if bar is None:
            row = place.container(horizontal=True, vertical_alignment="bottom", border=True)
            bar = row.empty()
            row.button("Stop", icon=":material/stop:", key="stop-reading", on_click=_stop)
        bar.progress(min(done, 1.0), literal(text))
        due = time.monotonic() + _REDRAW_SECONDS

    return report


def _stop() -> None:
    attempt: Attempt | None = st.session_state.get("data/attempt")
    if attempt:
        st.session_state["data/attempt"] = replace(attempt, error=Stopped("The reading was stopped."))


class Stopped(InputError):
    pass
