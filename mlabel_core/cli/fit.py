"""`mlabel fit`: votes in, labels and posteriors out."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from mlabel_core.analysis.disagreement.groups.comparison import grouping_or_camps
from mlabel_core.analysis.disagreement.groups.labels import group_labels
from mlabel_core.analysis.disagreement.groups.labels import run as run_fit
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_notes, print_questions_json, print_table, progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.data.scales import numbers_in
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS
from mlabel_core.support.progress import Progress, as_part
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.export import table_format, write_table
from mlabel_core.work.project import Project
from mlabel_core.work.review.labels import plain_labels, plain_sheet


def run(request: Request) -> None:
    """Fits each question, prints how that went, and writes the labels if --out names a file."""
    out = request.out
    if (per_group := request.flags["per_group"]) and not out:
        raise InputError("--per-group adds columns to the labels. Name their file with --out.")
    project = request.project()
    if project.data.marks is not None:
        from mlabel_core.cli.marks import fit_marks

        fit_marks(project, request)
        return
    if out:  # Refused before the fit, not after it.
        table_format(out)
    with progress_bar() as report:
        results, refusals = fit_all(project, request.settings, report)
        if out:
            report("Writing", 1)
            _write_labels(project, results, per_group, out)
    if request.as_json:
        found = {name: _fit_json(result) for name, result in results.items()}
        questions = {name: found.get(name) or {"error": str(refusals[name])} for name in project.datasets}
        print_questions_json(questions, project.reading.default)
        return
    if project.has_several:
        _print_questions(project, results, refusals)
    else:
        _print_fit(*results.values())
    _offer_scales(project)
    say(f"Wrote {out}." if out else "Add --out labels.csv to save the labels.")


def fit_all(
    project: Project, flags: dict[str, Any], report: Progress
) -> tuple[dict[str, Result], dict[str, InputError]]:
    """Returns two dicts by question: the fits, and the InputErrors of the questions that cannot be fitted.

    It raises the error instead if the main question fails, or all do.
    """
    results, refusals = {}, {}
    some_have_gold = any(data.has_gold for data in project.datasets.values())
    for done, (name, each) in enumerate(project.by_question.items()):
        untrusting = {"trust_gold": False} if some_have_gold and not each.as_read.has_gold else {}
        progress = as_part(report, name, done, len(project.datasets)) if project.has_several else report
        settings = each.fit_settings(**flags | untrusting)
        try:
            results[name] = run_fit(each.data, settings, on_progress=progress, history_bytes=0)
        except InputError as refusal:
            refusals[name] = refusal
    if not results or project.reading.default in refusals:
        raise refusals[project.question]
    return results, refusals


def _write_labels(project: Project, results: dict[str, Result], per_group: str | None, out: Path) -> None:
    """Writes the table of labels, with columns for each group of assessors' own labels if `per_group` names a fact."""
    tables = [plain_sheet(project, results) if project.has_several else plain_labels(project, *results.values())]
    if per_group:
        for name, result in results.items():
            labels = group_labels(result.data, grouping_or_camps(result.data, per_group), result.settings)
            tables.append(labels.drop(columns="item").add_prefix(f"{name}_" if len(results) > 1 else ""))
    write_table(pd.concat(tables, axis=1), out)


def _fit_json(result: Result) -> dict[str, Any]:
    """Returns a dict of one fit's method, convergence, accuracy and notes, as plain JSON values."""
    return {
        "method": result.method,
        "chosen": result.chosen,
        "reason": result.reason,
        "C": result.C,
        "level": result.settings.level,
        "iterations": result.iterations,
        "converged": result.converged,
        "objective": result.objective,
        "items": len(result.data.items),
        "overturned": int(result.overturned.sum()),
        "tied": int(result.is_tied.sum()),
        "accuracy": result.accuracy and asdict(result.accuracy),
        "notes": [asdict(note) for note in (*result.data.notes, *result.notes)],
    }


def _print_fit(result: Result) -> None:
    """Prints one fit's method, convergence, accuracy and notes as sentences."""
    say(f"{result.data.name}: {result.data.describe()}.")
    say(result.reason if result.method == "auto" else f"{METHODS[result.method].title}: {result.reason}")
    if result.iterations and result.converged:
        say(f"Converged after {counted(result.iterations, 'iteration')}.")
    say(f"Labels that differ from the majority's: {result.overturned.sum():,}. Ties: {result.is_tied.sum():,}.")
    if score := result.accuracy:
        interval = f"95% interval {score.low:.1%} to {score.high:.1%}"
        say(f"Accuracy on {counted(score.items, 'item')} with gold: {score.value:.1%} ({interval}).")
    print_notes((*result.data.notes, *result.notes))


def _print_questions(project: Project, results: dict[str, Result], refusals: dict[str, InputError]) -> None:
    """Prints a table with a row for each question's fit, and then the notes and refusals."""
    say(f"{project.name}: {counted(len(project.as_read.items), 'item')}, {len(project.datasets):,} questions.")
    rows = []
    noted_on = dict[str, list[str]]()
    for name, result in results.items():
        figures = [f"{len(result.data.classes):,}", f"{result.confidence.mean():.0%}", f"{result.overturned.sum():,}"]
        right = result.accuracy and f"{result.accuracy.value:.1%}"
        rows.append([name, METHODS[result.method].title, *figures, f"{result.is_tied.sum():,}", right])
        for note in (*result.data.notes, *result.notes):
            noted_on.setdefault(note.message, []).append(name)
    columns = ["Question", "Method", "Classes", "Mean confidence", "Differ from majority", "Ties", "Right on gold"]
    print_table("Labels", pd.DataFrame(rows, columns=columns).dropna(axis="columns", how="all").fillna(""))
    say()
    for message, names in noted_on.items():
        say(f"Note: {message}" if len(names) >= len(results) else f"Note on {listed(names)}: {message}")
    for name, refusal in refusals.items():
        say(f'Left out "{name}". {refusal}')


def _offer_scales(project: Project) -> None:
    """Prints the flags that would treat the classes as a scale, if they look like one."""
    likely = {name: each.ordering.likely_scale(each.undecided) for name, each in project.by_question.items()}
    if not (names := [name for name, steps in likely.items() if steps]):
        return
    steps = likely[names[0]]
    prefix = f"{names[0]}=" if project.has_several else ""
    order = ["--order", prefix + ",".join(steps)] if numbers_in(steps) is None else []
    flags = shlex.join(["--level", f"{prefix}ordinal", *order])
    classes = f"The classes of {listed(names)}" if project.has_several else "The classes"
    example = f"such as {flags}" if len(names) > 1 else flags
    say(f"Note: {classes} look like a scale. For a score with an interval for each item, give a level: {example}.")
