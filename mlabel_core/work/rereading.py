"""Reads a project's files again, or other files in their place, and keeps all that was chosen and decided."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.memo import Memo
from mlabel_core.support.progress import Progress
from mlabel_core.work.project import Project
from mlabel_core.work.spellings import moved_questions, new_classes


def read_again(
    project: Project, uploads: Sequence[Upload], options: ReadOptions, *, on_progress: Progress | None = None
) -> Project:
    """Returns the same work on other files, or on another reading of its files."""
    return with_reading_of(project, Project.read(uploads, options, name=project.name, on_progress=on_progress))


def with_reading_of(project: Project, other: Project) -> Project:
    """Returns the project's choices and decisions on the other project's files and reading."""
    reread = replace(
        project,
        uploads=other.uploads,
        options=other.options,
        reading=other.reading,
        question=project.question if project.question in other.datasets else other.question,
        sample=project.sample if other.uploads == project.uploads else None,
        moved={**project.moved, **moved_questions(project.reading, other.reading)},
        _views=Memo(),
    )
    if other.uploads[: len(project.uploads)] == project.uploads != other.uploads:
        for name, added in new_classes(project.reading, other.reading).items():
            reread = reread.on(name).choosing(added=(*reread.on(name).chosen.added, *added)).on(reread.question)
    return with_present_spellings(reread)


def with_present_spellings(project: Project) -> Project:
    """Returns the project with the assessors in its choices spelled as the present reading spells them."""
    return replace(project, assessors=project.assessors.spelled_as_in(project.datasets.values()))


def options_by_mapping(project: Project) -> ReadOptions:
    """Returns the options that read the files as before, and more files likewise, without guessing afresh."""
    mapping = project.reading.mapping.to_json()
    # Taken out of the mapping, so that a later change can also undo one of them.
    given = {**mapping.pop("options", {}), **project.options.to_json()}
    accept = [code for code in project.options.accept if code != "all"]
    return ReadOptions.from_json({**given, "mapping": mapping, "reading": None, "accept": accept})


def options_with(project: Project, *, rename: Mapping[str, str], no_vote: Sequence[str]) -> ReadOptions:
    """Returns the reading options, with these as the `merges` of the project's question."""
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
