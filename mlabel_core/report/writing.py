"""Writes the report on a piece of work to a file, for the command and for the library."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from mlabel_core.analysis.disagreement.groups.labels import run
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.analysis.marks import MarkAgreement
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.inference.marks.merging import merge
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.result import Reading
from mlabel_core.report.marks import marks_report
from mlabel_core.report.page import report_html
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.wording import listed
from mlabel_core.work.export import write_atomically
from mlabel_core.work.marks.review import final_marks
from mlabel_core.work.project import Project
from mlabel_core.work.summary import WorkSummary


def write_report(
    work: WorkSummary, out: Path, flags: Mapping[str, Any], on_progress: Progress = silently
) -> list[Note]:
    """Writes the report on the main question, or else the weakest, and returns the notes to show beside it.

    `flags` are laid over the saved settings of the fit.
    """
    if out.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f'Cannot write "{out}": a report\'s name ends in .html. For a PDF, print it from a browser.')
    if (data := work.project.data).marks is not None:
        merged = merge(data, **flags)
        write_atomically(out, marks_report(MarkAgreement(data), merged, final_marks(work.project, merged)).encode())
        return []
    work = work.on(work.project.reading.default or work.table.weakest_first[0].question)
    notes, settings = list(work.disagreement.notes), work.project.fit_settings(**flags)
    fit: Result | InputError
    try:
        fit = run(work.project.data, settings, on_progress=on_progress)
    except InputError as refusal:
        fit = refusal
        notes.append(Note("no-labels", f"The report has the agreement but no labels. {refusal}"))
    on_progress("Drawing", 1)
    write_atomically(out, report_html(work.disagreement, fit, work).encode())
    return notes


def write_library_report(
    data: Dataset | Mapping[str, Dataset],
    out: str | os.PathLike[str],
    level: str,
    order: Sequence[object] | None,
    settings: Mapping[str, Any],
) -> None:
    """Writes the report on one dataset, or on a dataset for each question, all at the same level."""
    questions = {data.question: data} if isinstance(data, Dataset) else data
    if not (isinstance(questions, Mapping) and questions and all(isinstance(q, Dataset) for q in questions.values())):
        raise InputError(f"report needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    if unknown := settings.keys() - {each.name for each in fields(Settings)}:
        raise InputError(f"There is no setting {listed(sorted(unknown))}.")
    first = next(iter(questions.values()))
    project = Project.of(Reading(questions, None, tuple(questions), first.doubts), (), ReadOptions(), None)
    groups = {str(name): group for name, group in first.groups.items()}
    project = project.with_assessors(judges=frozenset(map(str, first.judges)), groups=groups)
    for name, each in questions.items():
        scale = Summary.of(each, level, order).everyone.scale  # Refuses a level that the classes do not fit.
        steps = None if level == "nominal" else tuple(map(str, each.classes[scale.classes] if order is None else order))
        project = project.on(name).choosing(level=level, order=steps)
    write_report(WorkSummary(project), Path(out), settings)
