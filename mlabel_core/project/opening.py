"""The one way in for files, whether they hold votes or saved work."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.dataset import Dataset, Note
from mlabel_core.errors import InputError
from mlabel_core.export import table_bytes
from mlabel_core.progress import Progress
from mlabel_core.project.project import Project
from mlabel_core.project.record import Record, restore
from mlabel_core.project.workfile import HEAD_BYTES, is_work_file, unpack
from mlabel_core.reading import read_sources
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.sources import by_role, upload_from
from mlabel_core.wording import counted, listed


def read(
    *votes: Any,
    items: Any = None,
    gold: Any = None,
    hierarchy: Any = None,
    on_progress: Progress | None = None,
    **options: Any,
) -> Dataset:
    """Reads votes, or work downloaded from the dashboard, from paths, file objects or DataFrames.

    Several sources are one upload. `items` joins features or text by item id, `gold` known true classes, and
    `hierarchy` a parent-child table. `options` are the fields of `ReadOptions`, such as `layout` and `repeats`.

    Saved work keeps its reading, exclusions and groups, and its decisions become trusted gold. Other sources given
    with it are added to it, and options replace its own.

    Raises:
        InputError: naming the file, the place and the remedy.
    """
    sources = by_role(votes, items, gold, hierarchy)
    if not any(role == "votes" and _is_work(source) for role, source in sources):
        return read_sources(*votes, items=items, gold=gold, hierarchy=hierarchy, on_progress=on_progress, **options)
    record = _saved_among([_upload(source, role) for role, source in sources])
    record = replace(record, choices={**record.choices, "options": record.choices["options"] | options})
    project = restore(record, on_progress=on_progress)
    data = project.pinned(project.log.labels)
    return replace(data, notes=(*data.notes, *_notes(project, data)))


def saved_settings(*files: str | Path) -> dict[str, Any]:
    """The fields of `Settings` that were set in the saved work among these files. Empty if there is none."""
    return dict(_saved_choices(files).get("settings", {}))


def saved_scale(*files: str | Path) -> tuple[str, list[str] | None]:
    """Alpha's level and the order of the classes in the saved work among these files."""
    choices = _saved_choices(files)
    if (order := choices.get("order")) is not None:
        renamed = ReadOptions.from_json(choices["options"]).rename
        order = list(dict.fromkeys(renamed.get(name, name) for name in order))
    return choices.get("level", "nominal"), order


def open_project(
    uploads: Sequence[Upload], options: ReadOptions, *, name: str | None = None, on_progress: Progress | None = None
) -> Project:
    """New work on these files, or the saved work among them, which has its own options and name."""
    if any(is_work_file(upload.name, upload.content) for upload in uploads):
        return restore(_saved_among(uploads), on_progress=on_progress)
    return Project.read(uploads, options, name=name, on_progress=on_progress)


def _saved_choices(files: Iterable[str | Path]) -> Mapping[str, Any]:
    saved = [upload_from(file) for file in files if _is_work(file)]
    return _saved_among(saved).choices if saved else {}


def _saved_among(uploads: Sequence[Upload]) -> Record:
    """The one work file's record, with the other files added to it."""
    saved = [upload for upload in uploads if is_work_file(upload.name, upload.content)]
    if len(saved) > 1:
        raise InputError(f"{listed([upload.name for upload in saved])} are each saved work. Open one at a time.")
    record = unpack(saved[0])
    held = (*saved, *record.uploads)
    added = (upload for upload in uploads if upload not in held)
    return replace(record, uploads=(*record.uploads, *added))


def _is_work(source: Any) -> bool:
    """Peeks only where that consumes nothing. A source that cannot be read is left for the reader to explain."""
    if isinstance(source, pd.DataFrame):
        return False
    is_path = isinstance(source, str | os.PathLike)
    head = b""
    with suppress(OSError, ValueError):
        if is_path and Path(source).expanduser().is_file():
            with Path(source).expanduser().open("rb") as stream:
                head = stream.read(HEAD_BYTES)
        elif hasattr(source, "seekable") and source.seekable():
            start = source.tell()
            if isinstance(source.read(0), bytes):
                head = source.read(HEAD_BYTES)
                source.seek(start)
    return is_work_file(str(source if is_path else getattr(source, "name", "")), head)


def _upload(source: Any, role: FileRole) -> Upload:
    if isinstance(source, pd.DataFrame):
        table = source.reset_index() if any(source.index.names) else source
        return Upload(f"{role}.parquet", table_bytes(table, "parquet"), role)
    return upload_from(source, role)


def _notes(project: Project, data: Dataset) -> list[Note]:
    pinned, labelled = int(data.pinned.sum()), len(project.log.labels)
    unusable = len(project.log.decisions) - labelled
    summary = f"Opened saved work, with {counted(pinned, 'decision')} as trusted gold"
    excluded = f" and {counted(len(project.excluded), 'assessor')} excluded" if project.excluded else ""
    notes = [Note("saved-work", f"{summary}{excluded}.")]
    if pinned < labelled:
        left_out = f"Left out {counted(labelled - pinned, 'decision')} whose item or class is not in this reading."
        notes.append(Note("decisions-left-out", left_out))
    if unusable:
        kept = f"Kept {counted(unusable, 'item')} marked unusable. The Review page's export leaves such labels empty."
        notes.append(Note("unusable-items", kept))
    return notes
