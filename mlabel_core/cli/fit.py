"""`mlabel fit`: votes in, labels and posteriors out."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import project_options, spare_inputs
from mlabel_core.cli.scales import scale_options
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, PRIORS, Settings
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed, shortened

if TYPE_CHECKING:
    import pandas as pd

    from mlabel_core.inference.result import Result
    from mlabel_core.work.project import Project


def read_penalty(context: click.Context, parameter: click.Parameter, text: str | None) -> float | str | None:
    """Returns the value of --C: a number, "auto" or None."""
    try:
        return text and ("auto" if text.lower() == "auto" else float(text))
    except ValueError:
        raise click.BadParameter(f'"{text}" is neither a number above 0 nor "auto".') from None


_OPTIONS = (
    click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), help="Default: auto."),
    click.option(
        "--prior",
        type=click.Choice(list(PRIORS), case_sensitive=False),
        help="How em-prior turns counts into the prior. Default: shares.",
    ),
    click.option("--C", "C", callback=read_penalty, metavar="N|auto", help="The larger, the freer the classifier."),
    click.option("--classifier", type=click.Choice(list(CLASSIFIERS), case_sensitive=False), help="Default: maxent."),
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
        given = {field.name: arguments.pop(field.name, None) for field in fields(Settings)}
        flags = {name: value for name, value in given.items() if value is not None}
        Settings(**flags)  # Refused before the reading, not after it.
        command(flags=flags, **arguments)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), with_flags)


@click.command("fit")
@project_options
@scale_options
@fit_flags
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .xlsx, .parquet or .jsonl file.")
@click.option(
    "--per-group",
    metavar="COLUMN|camps",
    help="Also write labels for each group that this fact about the assessors makes, or for camps found in the votes.",
)
@json_option
def command(
    load: Callable[[], "Project"], flags: dict[str, Any], out: Path | None, per_group: str | None, as_json: bool
) -> None:
    """Infer each item's label and posteriors."""
    from mlabel_core.work.export import table_format, write_table
    from mlabel_core.work.review.labels import plain_labels
    from mlabel_core.work.review.sheet import plain_sheet

    if out:  # Refused before the wait, not after it.
        spare_inputs(out)
    elif per_group:
        raise InputError("--per-group adds columns to the labels. Name their file with --out.")
    project = load()
    if project.data.marks is not None:
        from mlabel_core.cli.marks import fit_marks

        fit_marks(project, flags | {"per_group": per_group}, out, as_json)
        return
    if out:
        table_format(out)
    with progress_bar() as report:
        results, refusals = fit_all(project, flags, report)
        if out:
            report("Writing", 1)
            several = project.has_several
            table = plain_sheet(project, results) if several else plain_labels(project, *results.values())
            write_table(_with_groups(table, results, per_group) if per_group else table, out)
    if as_json:
        print_json(_as_json(project, results, refusals))
        return
    if project.has_several:
        _describe_questions(project, results, refusals)
    else:
        _describe(*results.values())
    _offer_scales(project)
    say(f"Wrote {out}." if out else "Add --out labels.csv to save the labels.")


def _offer_scales(project: "Project") -> None:
    """Prints the flags that would treat the classes as a scale, if they look like one."""
    import shlex

    from mlabel_core.data.scales import numbers_in

    likely = {name: each.ordering.likely_scale(each.undecided) for name, each in project.by_question.items()}
    scales = {name: steps for name, steps in likely.items() if steps}
    if not scales:
        return
    name, steps = next(iter(scales.items()))
    prefix = f"{name}=" * project.has_several
    flags = ["--level", f"{prefix}ordinal"]
    if numbers_in(steps) is None:
        flags += ["--order", prefix + ",".join(steps)]
    classes = f"The classes of {listed(list(scales))}" if project.has_several else "The classes"
    example = "such as " * (len(scales) > 1) + shlex.join(flags)
    say(f"Note: {classes} look like a scale. For a score with an interval for each item, give a level: {example}.")


def _with_groups(table: "pd.DataFrame", results: dict[str, "Result"], column: str) -> "pd.DataFrame":
    """Returns the labels table with columns added for each group of assessors' own labels."""
    import pandas as pd

    from mlabel_core.analysis.disagreement.groups.labels import group_labels, grouping_or_camps

    for name, result in results.items():
        labels = group_labels(result.data, grouping_or_camps(result.data, column), result.settings).drop(columns="item")
        table = pd.concat([table, labels.add_prefix(f"{name}_" if len(results) > 1 else "")], axis=1)
    return table


def fit_all(
    project: "Project", flags: dict[str, Any], report: Progress
) -> tuple[dict[str, "Result"], dict[str, InputError]]:
    """Returns two dicts by question, of fits and of InputErrors. It raises if the main question or all fail."""
    from mlabel_core.work.review.fits import fit_or_refusal

    results, refusals = {}, {}
    some_have_gold = any(data.has_gold for data in project.datasets.values())
    for done, (name, each) in enumerate(project.by_question.items()):

        def report_share(stage: str, share: float, name: str = name, done: int = done) -> None:
            report(f"{name}: {stage}" if project.has_several else stage, (done + share) / len(project.datasets))

        untrusting = {"trust_gold": False} if some_have_gold and not each.as_read.has_gold else {}
        outcome = fit_or_refusal(each.data, each.fit_settings(**flags | untrusting), on_progress=report_share)
        if isinstance(outcome, InputError):
            refusals[name] = outcome
        else:
            results[name] = outcome
    if not results or project.reading.default in refusals:
        raise refusals[project.question]
    return results, refusals


def _as_json(project: "Project", results: dict[str, "Result"], refusals: dict[str, InputError]) -> dict[str, Any]:
    """Returns what `mlabel fit --json` prints: each question's summary, and the doubts."""
    summaries = {name: _summary(result) for name, result in results.items()}
    found = {} if project.reading.default is None else dict(summaries[project.reading.default])
    if project.has_several:
        found["questions"] = {name: summaries.get(name) or {"error": str(refusals[name])} for name in project.datasets}
    return found | {"doubts": doubts_json(project.doubts)}


def _summary(result: "Result") -> dict[str, Any]:
    """Returns one fit's method, convergence, accuracy and notes as plain JSON values."""
    from dataclasses import asdict

    from mlabel_core.inference.scoring import accuracy

    score = accuracy(result.probabilities, result.data)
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
        "accuracy": score and asdict(score),
        "notes": [asdict(note) for note in (*result.data.notes, *result.notes)],
    }


def _describe(result: "Result") -> None:
    """Prints one fit's method, convergence, accuracy and notes as sentences."""
    from mlabel_core.inference.scoring import accuracy

    data = result.data
    say(f"{data.name}: {data.describe()}.")
    say(result.reason if result.method == "auto" else f"{METHODS[result.method].title}: {result.reason}")
    if result.iterations and result.converged:
        say(f"Converged after {counted(result.iterations, 'iteration')}.")
    say(f"Labels that differ from the majority's: {result.overturned.sum():,}. Ties: {result.is_tied.sum():,}.")
    if score := accuracy(result.probabilities, data):
        interval = f"95% interval {score.low:.1%} to {score.high:.1%}"
        say(f"Accuracy on {counted(score.items, 'item')} with gold: {score.value:.1%} ({interval}).")
    print_notes((*data.notes, *result.notes))


def _describe_questions(project: "Project", results: dict[str, "Result"], refusals: dict[str, InputError]) -> None:
    """Prints a table with a row for each question's fit, and then the notes and refusals."""
    from mlabel_core.inference.scoring import accuracy

    say(f"{project.name}: {counted(len(project.as_read.items), 'item')}, {len(project.datasets):,} questions.\n")
    rows = [["Question", "Method", "Classes", "Mean confidence", "Differ from majority", "Ties", "Right on gold"]]
    for name, result in results.items():
        score, method = accuracy(result.probabilities, result.data), METHODS[result.method].title
        numbers = len(result.data.classes), result.confidence.mean(), result.overturned.sum(), result.is_tied.sum()
        figures = map(format, numbers, (",", ".0%", ",", ","))
        rows.append([shortened(" ".join(name.split()), 40), method, *figures, f"{score.value:.1%}" if score else ""])
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        cells = enumerate(zip(row, widths, strict=True))
        say("  ".join(cell.ljust(width) if place < 2 else cell.rjust(width) for place, (cell, width) in cells))
    say()
    askers: dict[str, list[str]] = {}
    for name, result in results.items():
        for note in (*result.data.notes, *result.notes):
            askers.setdefault(note.message, []).append(name)
    for message, names in askers.items():
        say(f"Note: {message}" if len(names) >= len(results) else f"Note on {listed(names)}: {message}")
    for name, refusal in refusals.items():
        say(f'Left out "{name}". {refusal}')
