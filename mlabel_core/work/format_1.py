"""Opens work of format 1, which had one question and kept no record of how its files were read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from mlabel_core.data.dataset import UNKNOWN, Doubt, Note
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.project import Project
from mlabel_core.work.readings import READING_CHANGED, remarked
from mlabel_core.work.reopening import Reopened
from mlabel_core.work.spellings import positions_in

# What its labels and choices call their question, until the files are read and it has a name.
QUESTION = ""
EARLIER_VERSION = "earlier-version"

# The codes and options of notes that tell of something which the reader of format 1 never did.
_CORRECTION = re.compile("^settled-answer|--(rows|without|empty)")


def migrated(choices: Mapping[str, Any]) -> dict[str, Any]:
    """Its choices in format 2. Its log needs no change."""
    kept = dict(choices)
    own = {"settings": kept.pop("settings"), "level": kept.pop("level", "nominal"), "order": kept.pop("order", None)}
    return kept | {"settled": {}, "outline": {}, "moved": {}, "judges": [], f"question/{QUESTION}": own}


def carried_over(project: Project, options: ReadOptions, reopened: Reopened) -> Project:
    """At the question that its own `options` gave it, and saying so if its files were read otherwise.

    What the earlier reader saw is not on record, so only the names that the work holds can show a difference.
    """
    project = _at_its_question(project, options)
    signs = list(_signs_of_change(project, reopened))
    size = project.as_read.describe() + f", for {listed([project.question])}" * project.has_several
    if not signs:
        message = (
            "This work comes from an earlier version of mlabel, which misread some files and kept no record of its "
            f"reading. Its files now read as {size}. If you remember otherwise, check the reading."
        )
        return replace(project, reading=remarked(project.reading, notes=(Note(EARLIER_VERSION, message),)))
    message = (
        "This work comes from an earlier version of mlabel, which read its files in another way. They now read as "
        f"{size}. {' '.join(signs)} Every decision is kept, and Review lists them."
    )
    doubt = Doubt(READING_CHANGED, message)
    # With no outline on record, this is said again at each opening until the user has settled the reading.
    return replace(project, outline={}, reading=remarked(project.reading, doubts=(doubt,)))


def _at_its_question(project: Project, options: ReadOptions) -> Project:
    if options.questions and not project.options.questions:  # Its question is gone, and no other may take its answers.
        project = replace(project, moved={QUESTION: options.questions[0]} | dict(project.moved))
    elif project.primary is not None:
        project = replace(project, moved={QUESTION: project.primary} | dict(project.moved))
    question = project.primary or max(project.datasets, key=lambda name: len(project.logs[name].labels))
    return replace(project, question=question, reading=replace(project.reading, default=question))


def _signs_of_change(project: Project, reopened: Reopened) -> Iterator[str]:
    if reopened.refusal:
        yield f"Its own reading options no longer apply: {reopened.refusal}"
    if reopened.reading.default is None:
        yield f"They hold {counted(len(project.datasets), 'question')}, which were read as one."
    if stranded := _stranded(project):
        yield f"This reading lacks the item, class or question of {counted(stranded, 'decision')}."
    named, assessors = sorted(project.excluded | project.groups.keys()), project.as_read.assessors
    gone = named if assessors is None else [name for name in named if positions_in(assessors, [name])[0] == UNKNOWN]
    if gone:
        yield f"It has no assessor {listed(gone)}."
    yield from (note.message for note in project.as_read.notes if _CORRECTION.search(f"{note.code} {note.message}"))


def _stranded(project: Project) -> int:
    logs = (*project.logs.values(), *project.orphans.values())
    placed = sum(len(each.locate(each.log.labels)[0]) for each in project.by_question.values())
    marked = project.log.decisions.keys() - project.log.labels.keys()
    return sum(len(log.labels) for log in logs) - placed + len(marked) - int(project.unusable().sum())
