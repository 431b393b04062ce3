"""The ways in for files: as new work, as saved work, or as a change to work in progress, which keeps its decisions."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.embeddings import FILE_NAME, Embeddings, cache_path, embed, open_model, with_embeddings
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from mlabel_core.reading.result import Reading, ReadingWarning
from mlabel_core.reading.sources import BESIDE_VOTES, by_role, upload_from
from mlabel_core.support.memo import Memo
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.choices import positions_in
from mlabel_core.work.export import table_bytes
from mlabel_core.work.log import Entry
from mlabel_core.work.migration import EARLIER_VERSION
from mlabel_core.work.project import Project
from mlabel_core.work.record import HEAD_BYTES, is_work_file, restore, unpack
from mlabel_core.work.store import saving_is_off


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
    """Returns a `Project`, which holds the votes in these sources and any saved choices and decisions. Every decision
    counts in its `data`. Takes the arguments of `read`.
    """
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
    """Returns a new `Project` on these files, or the saved one among them, which has its own options and name."""
    if any(is_work_file(upload.name, upload.content) for upload in uploads):
        return _open_saved(uploads, {}, on_progress)
    return Project.read(uploads, options, name=name, on_progress=on_progress)


def _read_chosen(*votes: Any, **options: Any) -> Reading:
    """Returns a `Reading`, which holds a Dataset for each question, with any saved work's exclusions, groups and
    decisions applied.
    """
    project = read_project(*votes, **options)
    for note in project.as_read.notes:
        if note.code == EARLIER_VERSION:
            warnings.warn(note.message, ReadingWarning, stacklevel=3)
    return replace(project.reading, questions={name: each.data for name, each in project.by_question.items()})


def _open_saved(uploads: Sequence[Upload], options: Mapping[str, Any], on_progress: Progress | None) -> Project:
    """Returns the `Project` in the one file of saved work among the uploads, with the other files added to it and
    `options` in place of its own.
    """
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
    """Yields `Note`s that say how many saved decisions count on the project's question, and how many do not."""
    pinned = (project.decisions.classes != UNKNOWN).sum()
    excluded = f" and {counted(len(project.present_excluded), 'assessor')} excluded" if project.present_excluded else ""
    yield Note("saved-work", f"Opened saved work, with {counted(pinned, 'decision')} as trusted gold{excluded}.")
    if project.stranded:
        lost = f"Left out {counted(project.stranded, 'decision')} whose item, class or question is not in this reading."
        yield Note("decisions-left-out", lost)
    if unusable := project.decisions.is_unusable.sum():
        kept = f"Kept {counted(unusable, 'item')} marked unusable. A file of labels leaves such labels empty."
        yield Note("unusable-items", kept)


# These notes count over all the files. A batch's summary says what the batch itself replaces.
_REPEATS = ("changed-answers", "repeated-votes")


def read_again(
    project: Project, uploads: Sequence[Upload], options: ReadOptions, *, on_progress: Progress | None = None
) -> Project:
    """Returns a `Project` with this one's choices and decisions, and these files read afresh with these options."""
    return with_reading_of(project, Project.read(uploads, options, name=project.name, on_progress=on_progress))


def with_reading_of(project: Project, other: Project) -> Project:
    """Returns a `Project` with the choices and decisions of `project`, and the files and reading of `other`."""
    before, after = project.reading, other.reading
    moved = dict(project.moved)
    # A lone question may gain or lose a name, but a named question never becomes another.
    was, now = before.default, after.default
    are_named = before.first.question and after.first.question
    if was and now and was not in after.questions and now not in before.questions and not are_named:
        moved[was] = now
    question = project.question if project.question in other.datasets else other.question
    sample = project.sample if other.uploads == project.uploads else None
    reread = replace(project, uploads=other.uploads, options=other.options, reading=after, _views=Memo())
    reread = replace(reread, question=question, sample=sample, moved=moved)
    if other.uploads[: len(project.uploads)] == project.uploads != other.uploads:
        for name in after.questions:
            reread = reread.choosing(name, added=(*reread.on(name).chosen.added, *_new_classes(project, other, name)))
    return replace(reread, assessors=project.assessors.spelled_as_in(reread.datasets.values()))


def _new_classes(project: Project, grown: Project, question: str) -> list[str]:
    """Returns the names of the classes that a question has in `grown`, the project with a new batch of files, and did
    not have before. A new question has none.
    """
    after = grown.reading.questions[question]
    before = project.reading.questions.get(question, after)
    return list(map(str, after.classes[positions_in(before.classes, after.classes) == UNKNOWN]))


def options_by_mapping(project: Project) -> ReadOptions:
    """Returns `ReadOptions` that read the project's files as before, and more likewise, without guessing afresh."""
    mapping = project.reading.mapping.to_json()
    # Taken out of the mapping, so that a later change can also undo one of them.
    given = {**mapping.pop("options", {}), **project.options.to_json()}
    accept = [code for code in project.options.accept if code != "all"]
    return ReadOptions.from_json({**given, "mapping": mapping, "reading": None, "accept": accept})


def options_with(project: Project, *, rename: Mapping[str, str], no_vote: Sequence[str]) -> ReadOptions:
    """Returns the project's `ReadOptions`, with these renamed classes and no-vote values for its question."""
    options = options_by_mapping(project)
    # What all questions shared becomes each one's own, so that it can be undone for this one alone.
    merges = {name: project.on(name).merges for name in (*project.reading.offered, *project.datasets)}
    if len(merges) < 2 and not options.per_question:
        return replace(options, rename=dict(rename), no_vote=tuple(no_vote))
    own = {
        name: {**options.per_question.get(name, {}), "rename": dict(new), "no_vote": list(no)}
        for name, (new, no) in (merges | {project.question: (rename, no_vote)}).items()
    }
    return replace(options, rename={}, no_vote=(), per_question=own)


def with_batch(project: Project, uploads: Sequence[Upload], *, is_round: bool = False) -> Project:
    """Returns the project with these files read after its own, by its mapping. Files that it holds are passed over.

    If the batch `is_round`, its votes are a new round, and the votes so far are the first round if there was none.
    A later batch joins the last such round. Files that name their rounds in a column or in headings keep those names.
    """
    added: list[Upload] = []
    # Where a file's name is its assessor, two files with the same content are two people who agree.
    named = project.as_read.origin.layout == "per-assessor"
    for upload in uploads:
        if is_work_file(upload.name, upload.content):
            raise InputError(f'"{upload.name}" is saved work, not a batch of votes. Open it on the Data page.')
        alike = (old.name for old in (*project.uploads, *added) if old.content == upload.content)
        if not any(name == upload.name or not named for name in alike):
            added.append(upload)
    if not added:
        raise InputError(f"This work already holds {listed([each.name for each in uploads])}. Choose a newer file.")
    options = options_by_mapping(project)
    rounds = [*project.as_read.rounds] or ["1"]
    tables = project.reading.mapping.tables
    names_its_rounds = any(table.having("round") or any(each.round for each in table.answers) for table in tables)
    if not names_its_rounds and (is_round or any("round" in chosen for chosen in options.files.values())):
        name = next(str(n) for n in count(len(rounds) + 1) if str(n) not in rounds) if is_round else rounds[-1]
        # Next round's file often has the same name as the last, and the options tell files apart by their names.
        held = {upload.name for upload in project.uploads}
        added = [replace(new, name=f"round {name}/{new.name}") if new.name in held else new for new in added]
        given = {} if project.as_read.rounds else {old.name: {"round": "1"} for old in project.uploads}
        options = options.updated({"files": given | {new.name: {"round": name} for new in added}})
    return read_again(project, [*project.uploads, *added], options)


def difference(project: Project, grown: Project) -> tuple[str, list[str], list[Note]]:
    """Returns a triple that tells what a new batch of files changes in a project: a summary as text, a list of warnings
    as text, and a list of the reader's new `Note`s.
    """
    before, after = project.datasets, grown.datasets
    items = counted(len(grown.as_read.items) - len(project.as_read.items), "new item")
    summary = f"This batch has {counted(_all_votes(grown) - _all_votes(project), 'new vote')} and {items}."
    if (old := project.as_read.marks) is not None and (new := grown.as_read.marks) is not None:
        summary = f"This batch takes the {new.plural} from {len(old):,} to {len(new):,}, with {items}."
    if replaced := sum(_replaced_answers(before[name], after[name]) for name in before.keys() & after.keys()):
        summary += f" {counted(replaced, 'earlier answer')} will be replaced"
        summary += " in the labels, and kept in the earlier rounds." if grown.as_read.rounds else "."
    known = {note for data in before.values() for note in data.notes}
    notes = dict.fromkeys(note for data in after.values() for note in data.notes if note not in known)
    return summary, list(_warnings(project, grown)), [note for note in notes if note.code not in _REPEATS]


def _all_votes(project: Project) -> float:
    """Returns the number of votes in all the project's questions and rounds."""
    return sum(each.votes.weight.sum() for data in project.datasets.values() for each in data.rounds.values() or [data])


def _replaced_answers(before: Dataset, after: Dataset) -> int:
    """Returns how many of the earlier votes are no longer among the later ones."""

    def named(data: Dataset) -> pd.MultiIndex:
        """Returns each vote's item, assessor and class, by name."""
        choices = [data.choice_name(choice) for choice in range(data.membership.shape[0])]
        levels: Any = [data.items, data.assessors, choices], [data.votes.item, data.votes.assessor, data.votes.choice]
        return pd.MultiIndex(*levels)

    return 0 if before.assessors is None or after.assessors is None else int((~named(before).isin(named(after))).sum())


def _warnings(project: Project, grown: Project) -> Iterator[str]:
    """Yields a sentence for each change that the user may not expect of a batch."""
    for name in grown.datasets:
        if added := _new_classes(project, grown, name):
            where = f" to {listed([name])}" if grown.has_several else ""
            yield f"It adds {counted(len(added), 'new class', 'new classes')}{where}: {listed(added)}."
    if asked := [name for name in grown.datasets if name not in map(grown.present_name, project.datasets)]:
        yield f"It adds {counted(len(asked), 'new question')}: {listed(asked)}."
    if lost := [name for name in project.datasets if grown.present_name(name) is None]:
        yield f"With it, the files would no longer be read as answering {listed(lost)}."
    yield from (doubt.message for doubt in grown.doubts)
    if changed := _changed_items(project.as_read, grown.as_read):
        yield (
            f"The content of {counted(len(changed), 'item')} has changed: {listed(changed)}. Old and new votes on an "
            "id are pooled, so check that these are still the same items."
        )
    if decided := [item for item in changed if item in grown.history.decisions]:
        yield f"Your decisions on {listed(decided)} were made on the old content."


def _changed_items(before: Dataset, after: Dataset) -> list[str]:
    """Returns the ids of the items whose content has changed. A cell that was empty, or is empty now, is no change."""
    positions = positions_in(after.items, before.items)
    changed = np.zeros(len(positions), bool)
    for name in before.content.columns.intersection(after.content.columns):
        old, new = before.content[name], after.content[name].iloc[positions].set_axis(before.items)
        if not old.dtype == new.dtype == float:
            old, new = old.astype("str"), new.astype("str")
        rows = np.flatnonzero(old.notna() & new.notna() & (old != new))
        # A spreadsheet may have saved 1.0 as 1.
        old, new = (pd.to_numeric(cells.iloc[rows], errors="coerce") for cells in (old, new))
        changed[rows[old != new]] = True
    return list(before.items[changed & (positions != UNKNOWN)])


def pictures_to_embed(project: Project) -> int:
    """Returns how many pictures have no features yet. A picture that is drawn from columns of pixels needs none."""
    keys = {picture.key for picture in project.as_read.pictures.values() if len(picture.cells) < 2}
    saved = (Embeddings.from_bytes(upload.content).keys for upload in project.uploads if upload.role == "embeddings")
    return len(keys.difference(*saved))


def embedded(
    project: Project, folder: str | os.PathLike[str] | None = None, *, on_progress: Progress | None = None
) -> Project:
    """Returns a `Project` whose features include an embedding of every picture, by the model in `folder` or else the
    usual model.
    """
    data, report = project.as_read, on_progress or silently
    if not data.pictures:
        raise InputError(f"{data.name} has no pictures to compute features from. Add them (--pictures ZIP|FOLDER).")
    has_them = any(upload.role == "embeddings" for upload in project.uploads) and not pictures_to_embed(project)
    if has_them and folder is None:
        return project
    cache = None if saving_is_off() else cache_path()
    embeddings = embed(data.pictures.values(), open_model(folder, report), cache, report)
    others = (upload for upload in project.uploads if upload.role != "embeddings")
    uploads = (*others, Upload(FILE_NAME, embeddings.to_bytes(), "embeddings"))
    reading = with_embeddings(project.reading, embeddings)
    return with_reading_of(project, replace(project, uploads=uploads, reading=reading))
