"""Small widgets that every page uses, HTML from templates, and the escaping that keeps users' text as text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mlabel_core.charts.theme import CONFIG
from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.support.templating import templates_in

_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """Returns text escaped to show as typed wherever Streamlit renders Markdown."""
    # Links, emoji, icons and arrows are found after escapes are removed, so an invisible character breaks them up.
    broken = re.sub(
        r":(?=\S)|@|(?<=www)\.|-(?=[->])|[<>~](?=[-=])", rf"\g<0>{_WORD_JOINER}", " ".join(str(text).split())
    )
    broken = re.sub(r"(?<=www)\.", f"{_WORD_JOINER}.", broken)
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", broken)


def chart(figure: go.Figure, *, key: str | None = None, **options: Any) -> Any:
    """Draws a plotly figure with the shared configuration, and returns its selection, if it has one."""
    return st.plotly_chart(figure, key=key, config=CONFIG, **options)


def keeping_upload(key: str) -> dict[str, Any]:
    """Returns the arguments that make a file uploader keep its file's id and Upload in the session, under `key`.

    An uploader itself forgets its file whenever it is hidden.
    """

    def keep() -> None:
        """Keeps the file that has just been uploaded."""
        if file := st.session_state[f"{key}-uploader"]:
            st.session_state[key] = file.file_id, Upload(file.name, file.getvalue())

    return {"key": f"{key}-uploader", "on_change": keep}


def error_text(error: Exception) -> str:
    """Returns an error's message escaped for Markdown, without its bracketed hints about command-line flags, since a
    page has controls for those.
    """
    return literal(re.sub(r" \((?:or )?--[^()]*\)", "", str(error)))


def show_error(error: Exception) -> None:
    """Draws an error's message as plain text in a red box."""
    st.error(error_text(error), icon=":material/error:")


@contextmanager
def showing_errors(*, ends_page: bool = False) -> Iterator[None]:
    """Draws any InputError that is raised inside it. The page goes on after the block, unless `ends_page`."""
    try:
        yield
    except InputError as error:
        show_error(error)
        if ends_page:
            st.stop()


def show_notes(notes: Iterable[Note]) -> None:
    """Draws the notes as a list."""
    lines = "\n".join(f"- {literal(note.message)}" for note in notes)
    if lines:
        st.markdown(lines)


def rendered(template: str, /, **values: Any) -> str:
    """Returns the HTML of a template inside this package, such as "convergence/priors.html", with these values."""
    return templates_in(__package__).get_template(template).render(values)
