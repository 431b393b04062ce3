"""The one way in for files, whether they hold votes or saved work."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading import read_files
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.result import Reading, ReadingWarning
from mlabel_core.reading.sources import BESIDE_VOTES, by_role, upload_from
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.embedding import embedded
from mlabel_core.work.export import table_bytes
from mlabel_core.work.log import Entry
from mlabel_core.work.migration import EARLIER_VERSION
from mlabel_core.work.project import Project
from mlabel_core.work.record import HEAD_BYTES, is_work_file, restore, unpack
from mlabel_core.work.rereading import options_by_mapping, read_again


def read(
    *votes: Any,
    items: Any = None,
    gold: Any = None,
    hierarchy: Any = None,
    assessors: Any = None,
    pictures: Any = None,
    embed: bool | str | os.PathLike[str] = False,
    on_progress: Progress | None = None,
    **options: Any,
) -> Dataset:
    """Returns one question's Dataset, read from paths, file objects, DataFrames or work saved by the dashboard.

    Several sources are one upload. `items` joins features or text by item id, `gold` known true classes, `hierarchy`
    a parent-child table and `assessors` facts about them. `options` are the fields of `ReadOptions`, such as `layout`
    and `question`.

    `pictures` is a zip or a folder of the items' pictures. `embed=True` computes features from them, with a model that
    it downloads the first time; `embed=FOLDER` takes the model from there.

    Saved work keeps its reading, exclusions, groups and judges, and its decisions become trusted gold. Other sources
    given with it are added to it, and options replace its own.

    Warns:
        ReadingWarning: if the files hold other questions too, or if earlier saved work may now read otherwise.

    Raises:
        InputError: naming the file, the place and the remedy.
    """
    beside = {"items": items, "gold": gold, "hierarchy": hierarchy, "assessors": assessors, "pictures": pictures}
    reading = _read_chosen(*votes, **beside, embed=embed, on_progress=on_progress, **options)
    data = reading.one()
    reading.warn(one=True)
    return data


def read_questions(*votes: Any, **options: Any) -> dict[str, Dataset]:
    """Returns a Dataset for each question by its name, all over the same items. Takes the arguments of `read`."""
    reading = _read_chosen(*votes, **options)
    reading.warn()
    return dict(reading.questions)


def read_project(*votes: Any, embed: Any = False, on_progress: Progress | None = None, **options: Any) -> Project:
    """Returns the project in these sources, with every decision in its `data`. Takes the arguments of `read`."""
    beside = {role: options.pop(role, None) for role in BESIDE_VOTES}
    sources = by_role(votes, **beside)
    if any(role == "votes" and _is_work(source) for role, source in sources):
        saved = _open_saved([_upload(source, role) for role, source in sources], options, on_progress)
        noted = {name: data.noting(*_notes(saved.on(name))) for name, data in saved.reading.questions.items()}
        project = replace(saved, reading=replace(saved.reading, questions=noted)).plus(Entry("refit"))
    else:
        chosen = ReadOptions.from_json(options)
        project = Project.of(read_files(sources, chosen, on_progress=on_progress), (), chosen, None)
    return embedded(project, None if embed is True else embed, on_progress=on_progress) if embed else project


def open_project(
    uploads: Sequence[Upload], options: ReadOptions, *, name: str | None = None, on_progress: Progress | None = None
) -> Project:
    """Returns a new project on these files, or the saved one among them, which has its own options and name."""
    if any(is_work_file(upload.name, upload.content) for upload in uploads):
        return _open_saved(uploads, {}, on_progress)
    return Project.read(uploads, options, name=name, on_progress=on_progress)


def _read_chosen(*votes: Any, **options: Any) -> Reading:
    """Returns the reading, with any saved work's exclusions, groups and decisions in each question's Dataset."""
    project = read_project(*votes, **options)
    for note in project.as_read.notes:
        if note.code == EARLIER_VERSION:
            warnings.warn(note.message, ReadingWarning, stacklevel=3)
    return replace(project.reading, questions={name: each.data for name, each in project.by_question.items()})


def _open_saved(uploads: Sequence[Upload], options: Mapping[str, Any], on_progress: Progress | None) -> Project:
    """Returns the one work file's project, with the other files added to it and `options` in place of its own."""
    saved = [upload for upload in uploads if is_work_file(upload.name, upload.content)]
    if len(saved) > 1:
        raise InputError(f"{listed([upload.name for upload in saved])} are each saved work. Open one at a time.")
    try:
        project = restore(unpack(saved[0]), on_progress=on_progress)
    except InputError as error:
        raise InputError(f'Cannot open the saved work in "{saved[0].name}". {error}') from error
    added = [upload for upload in uploads if upload not in (*saved, *project.uploads)]
    wanted = ReadOptions.from_json({**project.options.to_json(), **options})
    asked = [project.find_question(name) or "" for name in wanted.questions if "question" in options]
    kept = {name: getattr(project.options, name) for name in ("question", "accept", "strict")}
    if added or not all(asked) or replace(wanted, **kept) != project.options:
        wanted = ReadOptions.from_json({**options_by_mapping(project).to_json(), **options})
        return read_again(project, (*project.uploads, *added), wanted, on_progress=on_progress)
    if not asked:
        return project
    # Picked from the votes as they were saved, so that asking for a question does not read the files again.
    questions = {name: project.reading.questions[name] for name in asked}
    reading = replace(project.reading, questions=questions, default=asked[0] if len(asked) == 1 else None)
    return replace(project, reading=reading, question=asked[0])


def _is_work(source: Any) -> bool:
    """Returns whether the source is a work file, without consuming it. The reader explains an unreadable source."""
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
    """Returns a path, a file object, a folder of pictures or a DataFrame as an `Upload` that the work can keep."""
    if isinstance(source, pd.DataFrame):
        table = source.reset_index() if any(source.index.names) else source
        return Upload(f"{role}.parquet", table_bytes(table, "parquet"), role)
    return upload_from(source, role)


def _notes(project: Project) -> Iterator[Note]:
    """Yields the notes that say which of the saved decisions count on this question."""
    pinned, unusable = len(project.positions.of_labels(project.log.labels)[0]), int(project.unusable().sum())
    excluded = f" and {counted(len(project.present_excluded), 'assessor')} excluded" if project.present_excluded else ""
    yield Note("saved-work", f"Opened saved work, with {counted(pinned, 'decision')} as trusted gold{excluded}.")
    if project.stranded:
        lost = f"Left out {counted(project.stranded, 'decision')} whose item, class or question is not in this reading."
        yield Note("decisions-left-out", lost)
    if unusable:
        kept = f"Kept {counted(unusable, 'item')} marked unusable. A file of labels leaves such labels empty."
        yield Note("unusable-items", kept)
