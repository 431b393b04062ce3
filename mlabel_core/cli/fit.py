"""`mlabel fit`: votes in, labels and posteriors out."""

import functools
import shlex
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import Load, out_option, project_options
from mlabel_core.cli.measuring import print_table
from mlabel_core.cli.scales import scale_options
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, PRIORS, Settings
from mlabel_core.support.progress import Progress, as_part
from mlabel_core.support.wording import counted, listed

if TYPE_CHECKING:
    from mlabel_core.inference.result import Result
    from mlabel_core.work.project import Project


def read_penalty(context: click.Context, parameter: click.Parameter, text: str | None) -> float | str | None:
    """Returns the value of --C: a number, "auto" or None."""
    try:
        return text and ("auto" if text.lower() == "auto" else float(text))
    except ValueError:
        raise click.BadParameter(f'"{text}" is neither a number above 0 nor "auto".') from None


_choice = functools.partial(click.Choice, case_sensitive=False)
_OPTIONS = (
    click.option("--method", type=_choice(METHODS), help="Default: auto."),
    click.option("--prior", type=_choice(PRIORS), help="How em-prior turns counts into the prior. Default: shares."),
    click.option("--C", "C", callback=read_penalty, metavar="N|auto", help="The larger, the freer the classifier."),
    click.option("--classifier", type=_choice(CLASSIFIERS), help="Default: maxent."),
    click.option("--smoothing", type=float, help="Pseudo-votes added to every class. Default: 0."),
    click.option("--sharpness", type=float, help="The power to which counts are raised. Default: 1."),
    click.option("--shrinkage", type=float, help="Pseudo-votes in each row of a confusion matrix. Default: 5."),
    click.option("--max-iter", type=int, help="The most iterations. Default: 100."),
    click.option("--tol", type=float, help="Stop when no posterior moves further. Default: 0.0001."),
    click.option("--trust-gold/--no-trust-gold", default=None, help="Pin the items that have gold. Default: no."),
)


def fit_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with a fit's options. It is handed those that were given, as `flags`."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        """Runs the command with the fit's options that were given gathered in one dict."""
        given = {field.name: arguments.pop(field.name, None) for field in fields(Settings)}
        flags = {name: value for name, value in given.items() if value is not None}
        Settings(**flags)  # Refused before the reading, not after it.
        command(flags=flags, **arguments)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), with_flags)


@click.command("fit")
@project_options
@scale_options
@fit_flags
@out_option()
@click.option(
    "--per-group",
    metavar="COLUMN|camps",
    help="Also write labels for each group that this fact about the assessors makes, or for camps found in the votes.",
)
@json_option
def command(load: Load, flags: dict[str, Any], out: Path | None, per_group: str | None, as_json: bool) -> None:
    """Infer each item's label and posteriors."""
    from mlabel_core.work.export import table_format

    if per_group and not out:
        raise InputError("--per-group adds columns to the labels. Name their file with --out.")
    project = load()
    if project.data.marks is not None:
        from mlabel_core.cli.marks import fit_marks

        fit_marks(project, flags | {"per_group": per_group}, out, as_json)
        return
    if out:  # Refused before the fit, not after it.
        table_format(out)
    with progress_bar() as report:
        results, refusals = fit_all(project, flags, report)
        if out:
            report("Writing", 1)
            _write_labels(project, results, per_group, out)
    if as_json:
        summaries = {name: _summary(result) for name, result in results.items()}
        found = {} if project.reading.default is None else summaries[project.reading.default]
        each = {name: summaries.get(name) or {"error": str(refusals[name])} for name in project.datasets}
        questions = {"questions": each} if project.has_several else {}
        print_json({**found, **questions, "doubts": doubts_json(project.doubts)})
        return
    if project.has_several:
        _print_questions(project, results, refusals)
    else:
        _print_fit(*results.values())
    _offer_scales(project)
    say(f"Wrote {out}." if out else "Add --out labels.csv to save the labels.")


def fit_all(
    project: "Project", flags: dict[str, Any], report: Progress
) -> tuple[dict[str, "Result"], dict[str, InputError]]:
    """Returns two dicts by question: the fits, and the InputErrors of the questions that cannot be fitted.

    It raises the error instead if the main question fails, or all do.
    """
    from mlabel_core.work.review.labels import fit_or_refusal

    outcomes = {}
    some_have_gold = any(data.has_gold for data in project.datasets.values())
    for done, (name, each) in enumerate(project.by_question.items()):
        untrusting = {"trust_gold": False} if some_have_gold and not each.as_read.has_gold else {}
        progress = as_part(report, name, done, len(project.datasets)) if project.has_several else report
        outcomes[name] = fit_or_refusal(each.data, each.fit_settings(**flags | untrusting), on_progress=progress)
    refusals = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, InputError)}
    if len(refusals) == len(outcomes) or project.reading.default in refusals:
        raise refusals[project.question]
    return {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, InputError)}, refusals


def _write_labels(project: "Project", results: dict[str, "Result"], per_group: str | None, out: Path) -> None:
    """Writes the table of labels, with columns for each group of assessors' own labels if `per_group` names a fact."""
    import pandas as pd

    from mlabel_core.analysis.disagreement.groups.labels import group_labels, grouping_or_camps
    from mlabel_core.work.export import write_table
    from mlabel_core.work.review.labels import plain_labels, plain_sheet

    tables = [plain_sheet(project, results) if project.has_several else plain_labels(project, *results.values())]
    if per_group:
        for name, result in results.items():
            labels = group_labels(result.data, grouping_or_camps(result.data, per_group), result.settings)
            tables.append(labels.drop(columns="item").add_prefix(f"{name}_" if len(results) > 1 else ""))
    write_table(pd.concat(tables, axis=1), out)


def _summary(result: "Result") -> dict[str, Any]:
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


def _print_fit(result: "Result") -> None:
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


def _print_questions(project: "Project", results: dict[str, "Result"], refusals: dict[str, InputError]) -> None:
    """Prints a table with a row for each question's fit, and then the notes and refusals."""
    import pandas as pd

    say(f"{project.name}: {counted(len(project.as_read.items), 'item')}, {len(project.datasets):,} questions.")
    rows = []
    noted_on = dict[str, list[str]]()
    for name, result in results.items():
        numbers = len(result.data.classes), result.confidence.mean(), result.overturned.sum(), result.is_tied.sum()
        right = result.accuracy and f"{result.accuracy.value:.1%}"
        rows.append([name, METHODS[result.method].title, *map(format, numbers, (",", ".0%", ",", ",")), right])
        for note in (*result.data.notes, *result.notes):
            noted_on.setdefault(note.message, []).append(name)
    columns = ["Question", "Method", "Classes", "Mean confidence", "Differ from majority", "Ties", "Right on gold"]
    print_table("Labels", pd.DataFrame(rows, columns=columns).dropna(axis="columns", how="all").fillna(""))
    say()
    for message, names in noted_on.items():
        say(f"Note: {message}" if len(names) >= len(results) else f"Note on {listed(names)}: {message}")
    for name, refusal in refusals.items():
        say(f'Left out "{name}". {refusal}')


def _offer_scales(project: "Project") -> None:
    """Prints the flags that would treat the classes as a scale, if they look like one."""
    from mlabel_core.data.scales import numbers_in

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
