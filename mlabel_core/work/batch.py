"""Adding a new batch of votes to work in progress."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.project import Project
from mlabel_core.work.rereading import options_by_mapping, read_again
from mlabel_core.work.spellings import new_classes, positions_in
from mlabel_core.work.workfile import is_work_file

# These count over all the files. The summary says what the batch itself replaces.
_REPEATS = ("changed-answers", "repeated-votes")


@dataclass(frozen=True)
class Difference:
    """What a batch does to the work. `notes` are the reader's, less those that it gave before."""

    summary: str
    warnings: tuple[str, ...]
    notes: tuple[Note, ...]


def with_batch(project: Project, uploads: Sequence[Upload], *, is_round: bool = False) -> Project:
    """Returns the same work with these files read after its own, by its mapping. Files that it holds are passed over.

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


def difference(project: Project, grown: Project) -> Difference:
    """Returns a `Difference`: a summary of what a batch changed, with its warnings and its new notes."""
    before, after = project.datasets, grown.datasets
    items = counted(len(grown.as_read.items) - len(project.as_read.items), "new item")
    old_votes, votes = (
        sum(each.votes.weight.sum() for data in questions.values() for each in data.rounds.values() or [data])
        for questions in (before, after)
    )
    summary = f"This batch has {counted(votes - old_votes, 'new vote')} and {items}."
    if (old := project.as_read.marks) is not None and (new := grown.as_read.marks) is not None:
        summary = f"This batch takes the {new.plural} from {len(old):,} to {len(new):,}, with {items}."
    if replaced := sum(_replaced_answers(before[name], after[name]) for name in before.keys() & after.keys()):
        summary += f" {counted(replaced, 'earlier answer')} will be replaced"
        summary += " in the labels, and kept in the earlier rounds." if grown.as_read.rounds else "."
    known = {note for data in before.values() for note in data.notes}
    notes = dict.fromkeys(note for data in after.values() for note in data.notes if note not in known)
    return Difference(summary, tuple(_warnings(project, grown)), tuple(n for n in notes if n.code not in _REPEATS))


def _replaced_answers(before: Dataset, after: Dataset) -> int:
    """Returns how many of the earlier votes are no longer among the later ones."""

    def named(data: Dataset) -> pd.MultiIndex:
        choices = [data.choice_name(choice) for choice in range(data.membership.shape[0])]
        levels: Any = [data.items, data.assessors, choices], [data.votes.item, data.votes.assessor, data.votes.choice]
        return pd.MultiIndex(*levels)

    return 0 if before.assessors is None or after.assessors is None else int((~named(before).isin(named(after))).sum())


def _warnings(project: Project, grown: Project) -> Iterator[str]:
    """Yields a sentence for each change that the user may not expect of a batch."""
    for name, added in new_classes(project.reading, grown.reading).items():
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
    """Returns the ids whose content has changed. A cell that was empty, or is empty now, is no change."""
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
