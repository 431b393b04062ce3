"""The controls that edit a reading. `scope` keeps apart those of a waiting reading and of the current one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import pandas as pd
import streamlit as st

from mlabel_core.reading.options import DEFAULT_OPTIONS, FILE_ROLES, LAYOUTS, FileRole, Upload
from mlabel_core.reading.summary import votes_per_class
from mlabel_core.support.wording import tallied, told_apart
from mlabel_core.ui.data.attempt import Attempt, fresh_key
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Project
from mlabel_core.work.rereading import options_with

_AUTO = "Decide for me"
FILE_TITLES = {role: text.capitalize() for role, text in FILE_ROLES.items()}

_TICKS = {"ask": "Ask me", "candidates": "One of these", "each": "All of these", "whole": "A class of their own"}
_WIDTH = 240
_LISTS: dict[str, tuple[str, dict[str, str]]] = {
    "layout": ("Layout of every file", {"auto": _AUTO} | {name: text.capitalize() for name, text in LAYOUTS.items()}),
    "header": ("First row", {"auto": _AUTO, "yes": "Names the columns", "no": "Is data"}),
    "repeats": ("An assessor's repeated votes", {"latest": "Keep the latest", "all": "Count them all"}),
    "ticks": ("Several ticks in one answer", _TICKS),
    "empty": ("An empty cell among the votes", {"auto": _AUTO, "no-vote": "Is no vote", "no": 'Means "no"'}),
    "rows": ("Rows of instructions or figures", {"auto": "Skip them", "all": "Keep every row"}),
    "predictions": ("A tool's model predictions", {"ignore": "Are left out", "votes": "Are votes"}),
    "decimal": ("Decimal mark in features", {"auto": _AUTO, "point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}),
    "dates": ("Dates", {"auto": _AUTO, "day-first": "Day first: 31/01/2025", "month-first": "Month first: 01/31/2025"}),
}
_TEXTS = {
    "class_separator": ("Superclass separator", "None", "With /, a vote for animal means animal/cat or animal/dog."),
    "encoding": ("Text encoding", _AUTO, "Such as cp1250, cp1251, gbk or shift_jis, if letters look wrong."),
    "sheet": ("Sheet", "Ask me", "Which to read, of a workbook with several. Empty it to choose again."),
}


def edit_options(attempt: Attempt, scope: str) -> None:
    """Shows the options that hold for every file, as a form."""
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
            attempt.retry(**chosen, **({"columns": {}, "files": roles, "mapping": None} if reshaped else {}))

        with st.container(horizontal=True):
            st.form_submit_button("Apply", type="primary", on_click=apply)
            if options != DEFAULT_OPTIONS:
                hint = "Forgets every choice about the reading, with the merged classes and the settled doubts."
                st.form_submit_button("Guess again", on_click=attempt.read_with, args=(DEFAULT_OPTIONS,), help=hint)


def choose_file_role(label: str, key: str) -> FileRole:
    """Returns what the visitor says that a file holds. With "votes" the reader decides."""
    titles = FILE_TITLES | {"votes": _AUTO, "pictures": "Pictures, in a zip"}
    roles = [role for role in get_args(FileRole) if role in titles]
    role: FileRole = st.selectbox(label, roles, format_func=titles.__getitem__, key=key, width=_WIDTH)
    return role


def edit_files(attempt: Attempt, scope: str) -> None:
    """Shows the controls that remove a file, and that add a file or a saved mapping."""
    uploads = attempt.uploads

    def remove(position: int) -> None:
        chosen = {key: own for key, own in attempt.options.files.items() if not key.startswith(uploads[position].name)}
        replace(attempt, uploads=(*uploads[:position], *uploads[position + 1 :])).retry(files=chosen)

    if len(uploads) > 1:
        names = told_apart([upload.name for upload in uploads], 40)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            at = st.selectbox("File", range(len(names)), 0, names.__getitem__, fresh_key(f"{scope}-file"), width=_WIDTH)
            st.button("Remove it", key=f"data-{scope}-remove", on_click=remove, args=(at,))
    role = choose_file_role("Add a file or mapping. It holds", f"data-{scope}-adds")
    adding = fresh_key(f"{scope}-add")

    def add() -> None:
        if file := st.session_state[adding]:
            attempt.add([Upload(file.name, file.getvalue(), role)])

    st.file_uploader("File to add", key=adding, on_change=add, label_visibility="collapsed")


def edit_questions(attempt: Attempt, project: Project) -> None:
    """Shows each question's votes, and a form that leaves questions out."""
    rows = [
        {
            "question": name,
            "items": int((data.votes_per_item > 0).sum()),
            "assessors": None if data.assessors is None else len(data.assessors),
            "votes": tallied(list(votes_per_class(data).items()), most=8),
        }
        for name, data in project.datasets.items()
    ]
    st.dataframe(pd.DataFrame(rows).dropna(axis=1, how="all"), hide_index=True)
    offered, key = project.reading.offered, fresh_key("left-out")

    def apply() -> None:
        kept = tuple(name for name in offered if name not in st.session_state[key])
        attempt.retry(question=kept if len(kept) < len(offered) else None)

    with st.form("data-questions", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        read = {*project.datasets, *project.reading.ticked}
        left_out = [name for name in offered if name not in read]
        st.multiselect("Questions to leave out", offered, left_out, key=key, max_selections=max(len(offered) - 1, 1))
        st.form_submit_button("Apply", on_click=apply)


def edit_classes(attempt: Attempt, project: Project) -> None:
    """Shows the votes for each class of this question, and a form that renames, merges or drops classes."""
    votes, (renamed, no_vote) = votes_per_class(project.as_read), project.merges

    def change(rename: Mapping[str, str] = renamed, no_vote: Sequence[str] = no_vote) -> None:
        attempt.read_with(options_with(project, rename=rename, no_vote=no_vote))

    tally, changes = st.columns(2, gap="medium")
    bar = st.column_config.ProgressColumn(format="localized", max_value=max(votes.values()), color="gray")
    counts = pd.DataFrame({"class": list(votes), "votes": list(votes.values())})
    tally.dataframe(counts, hide_index=True, column_config={"votes": bar})
    chosen_key, name_key = fresh_key("classes"), fresh_key("class-name")

    def written() -> list[str]:
        """Returns the chosen classes, and what the file calls those that were renamed before."""
        chosen = st.session_state[chosen_key]
        return [*(old for old, new in renamed.items() if new in chosen), *chosen]

    def rename() -> None:
        if chosen := st.session_state[chosen_key]:
            new = st.session_state[name_key].strip() or chosen[0]
            renames = {**renamed, **dict.fromkeys(written(), new)}
            change(rename={old: new for old, new in renames.items() if old != new})

    def drop() -> None:
        if dropped := written():
            change(no_vote=tuple(dict.fromkeys([*no_vote, *dropped])))

    with changes.form("data-classes", border=False):
        st.multiselect("Classes to change", votes, key=chosen_key, placeholder="Choose one or more", select_all=False)
        st.text_input("New name", key=name_key, placeholder="That of the first one chosen")
        with st.container(horizontal=True):
            st.form_submit_button("Rename or merge", type="primary", on_click=rename)
            st.form_submit_button("Treat as no vote", on_click=drop)
    made = [f"{literal(old)} → {literal(new)}" for old, new in renamed.items() if old not in no_vote]
    made += [f"{literal(value)} → no vote" for value in no_vote]
    if made:
        changes.caption(" · ".join(made))
        changes.button("Undo these changes", size="small", on_click=lambda: change(rename={}, no_vote=()))
