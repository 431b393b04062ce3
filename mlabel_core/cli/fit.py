"""`mlabel fit`: votes in, labels and posteriors out."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import input_options, spare_inputs
from mlabel_core.cli.terminal import json_option, print_json, print_notes, progress_bar, say
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, Settings
from mlabel_core.wording import counted

if TYPE_CHECKING:
    from mlabel_core.dataset import Dataset
    from mlabel_core.inference.result import Result


def read_penalty(context: click.Context, parameter: click.Parameter, text: str | None) -> float | str | None:
    try:
        return text and ("auto" if text.lower() == "auto" else float(text))
    except ValueError:
        raise click.BadParameter(f'"{text}" is neither a number above 0 nor "auto".') from None


_OPTIONS = (
    click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), help="Default: auto."),
    click.option("--C", "C", callback=read_penalty, metavar="N|auto", help="The larger, the freer the classifier."),
    click.option("--classifier", type=click.Choice(list(CLASSIFIERS), case_sensitive=False), help="Default: maxent."),
    click.option("--smoothing", type=float, help="Pseudo-votes added to every class. Default: 0."),
    click.option("--sharpness", type=float, help="The power to which counts are raised. Default: 1."),
    click.option("--shrinkage", type=float, help="Pseudo-votes in each row of a confusion matrix. Default: 5."),
    click.option("--max-iter", type=int, help="The most iterations. Default: 100."),
    click.option("--tol", type=float, help="Stop when no posterior moves further. Default: 0.0001."),
    click.option("--trust-gold/--no-trust-gold", default=None, help="Pin the items that have gold. Default: no."),
)


def fit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of a fit, and hands the command `settings`: the flags, over those of any saved work."""

    @functools.wraps(command)
    def with_settings(**arguments: Any) -> None:
        from mlabel_core.project.opening import saved_settings

        given = {field.name: arguments.pop(field.name) for field in fields(Settings)}
        flags = {name: value for name, value in given.items() if value is not None}
        saved = saved_settings(*click.get_current_context().params["files"])
        command(settings=Settings(**{**saved, **flags}), **arguments)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), with_settings)


@click.command("fit")
@input_options
@fit_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .xlsx, .parquet or .jsonl file.")
@json_option
def command(load: Callable[[], "Dataset"], settings: Settings, out: Path | None, as_json: bool) -> None:
    """Infer each item's label and posteriors."""
    from mlabel_core.export import labels_table, table_format, write_table
    from mlabel_core.inference.fitting import run

    if out:  # Refused before the wait, not after it.
        table_format(out)
        spare_inputs(out)
    with progress_bar() as report:
        result = run(load(), settings, on_progress=report, history_bytes=0)
        if out:
            report("Writing", 1)
            write_table(labels_table(result), out)
    if as_json:
        print_json(_summary(result))
    else:
        _describe(result)
        say(f"Wrote {out}." if out else "Add --out labels.csv to save the labels.")


def _summary(result: "Result") -> dict[str, Any]:
    from dataclasses import asdict

    from mlabel_core.inference.scoring import accuracy

    score = accuracy(result.probabilities, result.data)
    return {
        "method": result.method,
        "chosen": result.chosen,
        "reason": result.reason,
        "C": result.C,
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
