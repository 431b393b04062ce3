"""The controls that replace the reader's guesses. `scope` keeps apart those of a failed reading and the current one."""

from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from mlabel_core.reading.options import DEFAULT_OPTIONS, FILE_ROLES, LAYOUTS, FileRole, Upload
from mlabel_core.support.wording import counted, told_apart
from mlabel_core.ui.data.attempt import Attempt, fresh_key, request
from mlabel_core.ui.data.questions import TICKS
from mlabel_core.ui.widgets import literal

AUTO = "Decide for me"
FILE_TITLES = {role: text.capitalize() for role, text in FILE_ROLES.items()} | {
    "items": "Items: features or text",
    "gold": "Gold: known true classes",
    "hierarchy": "A hierarchy of classes",
}

_MOST_FILES = 24
_WIDTH = 240
_LISTS: dict[str, tuple[str, dict[str, str]]] = {
    "layout": (
        "Layout of every file",
        {"auto": AUTO} | {name: f"{name.capitalize()}: {text}" for name, text in LAYOUTS.items()},
    ),
    "header": ("First row", {"auto": AUTO, "yes": "Names the columns", "no": "Is data"}),
    "repeats": ("An assessor's repeated votes", {"latest": "Keep the latest", "all": "Count them all"}),
    "ticks": ("Several ticks in one answer", {"ask": "Ask me"} | TICKS),
    "empty": ("An empty cell among the votes", {"auto": AUTO, "no-vote": "Is no vote", "no": 'Means "no"'}),
    "rows": ("Rows of instructions or figures", {"auto": "Skip them", "all": "Keep every row"}),
    "predictions": ("A tool's model predictions", {"ignore": "Are left out", "votes": "Are votes"}),
    "decimal": ("Decimal mark in features", {"auto": AUTO, "point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}),
    "dates": ("Dates", {"auto": AUTO, "day-first": "Day first: 31/01/2025", "month-first": "Month first: 01/31/2025"}),
}
_TEXTS = {
    "class_separator": ("Superclass separator", "None", "With /, a vote for animal means animal/cat or animal/dog."),
    "encoding": ("Text encoding", AUTO, "Such as cp1250, cp1251, gbk or shift_jis, if letters look wrong."),
    "sheet": ("Sheet", "Ask me", "Which to read, of a workbook with several. Empty it to choose again."),
}


def edit_options(attempt: Attempt, scope: str) -> None:
    options, keys = attempt.options, {name: fresh_key(f"{scope}-{name}") for name in (*_LISTS, *_TEXTS)}
    with st.form(f"data-{scope}-options", border=False):
        with st.container(horizontal=True):
            for name, (title, choices) in _LISTS.items():
                index = list(choices).index(getattr(options, name))
                width = 2 * _WIDTH + 16 if name == "layout" else _WIDTH
                st.selectbox(title, choices, index, choices.__getitem__, key=keys[name], width=width)
            for name, (title, empty, hint) in _TEXTS.items():
                if name in ("class_separator", "encoding") or getattr(options, name):
                    value = getattr(options, name) or ""
                    st.text_input(title, value, placeholder=empty, help=hint, key=keys[name], width=_WIDTH)

        def apply() -> None:
            chosen: dict[str, Any] = {name: st.session_state.get(key) or None for name, key in keys.items()}
            roles = {name: {"role": own["role"]} for name, own in options.files.items() if "role" in own}
            reshaped = any(chosen[name] != getattr(options, name) for name in ("layout", "header", "sheet"))
            attempt.retry(**chosen, **({"columns": {}, "files": roles} if reshaped else {}))

        def reset() -> None:
            request(replace(attempt, options=DEFAULT_OPTIONS))

        with st.container(horizontal=True):
            st.form_submit_button("Apply", type="primary", on_click=apply)
            if options != DEFAULT_OPTIONS:
                hint = "Forgets every choice about the reading, with the merged classes and the settled doubts."
                st.form_submit_button("Guess everything again", on_click=reset, help=hint)


def choose_file_role(label: str, key: str) -> FileRole:
    """The reader sorts the files that are given to it as votes."""
    titles = FILE_TITLES | {"votes": AUTO, "pictures": "Pictures, in a zip"}
    roles = [role for role in get_args(FileRole) if role in titles]
    role: FileRole = st.selectbox(label, roles, format_func=titles.__getitem__, key=key, width=_WIDTH)
    return role


def edit_files(attempt: Attempt, scope: str) -> None:
    uploads = attempt.uploads

    def remove(position: int) -> None:
        chosen = {
            name: own for name, own in attempt.options.files.items() if not name.startswith(uploads[position].name)
        }
        others = (*uploads[:position], *uploads[position + 1 :])
        request(replace(attempt, uploads=others, options=replace(attempt.options, files=chosen)))

    with st.container(horizontal=True, gap="xsmall"):
        for position, name in enumerate(told_apart([upload.name for upload in uploads[:_MOST_FILES]], 40)):
            key, label = fresh_key(f"{scope}-file-{position}"), f"Remove {literal(name)}"
            if len(uploads) > 1:
                st.button(label, key=key, icon=":material/close:", on_click=remove, args=(position,))
    if unlisted := len(uploads[_MOST_FILES:]):
        st.caption(f"And {counted(unlisted, 'more file')}.")
    role, adding = choose_file_role("Add a file that holds", f"data-{scope}-adds"), fresh_key(f"{scope}-add")

    def add() -> None:
        if file := st.session_state[adding]:
            request(replace(attempt, uploads=(*uploads, Upload(file.name, file.getvalue(), role))))

    st.file_uploader("File to add", key=adding, on_change=add, label_visibility="collapsed")
