"""`mlabel report`: the findings, charts and convergence plot as one HTML file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mlabel_core.cli.fit import fit_options
from mlabel_core.cli.inputs import input_options, spare_inputs
from mlabel_core.cli.measuring import measuring_options
from mlabel_core.cli.terminal import print_notes, progress_bar, say
from mlabel_core.errors import InputError
from mlabel_core.inference.settings import Settings

if TYPE_CHECKING:
    from mlabel_core.disagreement.coefficients.splits import Split
    from mlabel_core.disagreement.summary import Summary
    from mlabel_core.inference.result import Result


@click.command("report")
@input_options
@measuring_options
@fit_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The .html file to write.")
def command(measure: Callable[[], tuple["Summary", "Split | None"]], settings: Settings, out: Path) -> None:
    """Write an HTML report that opens offline."""
    from mlabel_core.export import write_atomically
    from mlabel_core.inference.fitting import run
    from mlabel_core.report import report_html

    if out.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f'Cannot write "{out}": a report\'s name ends in .html. For a PDF, print it from a browser.')
    spare_inputs(out)
    summary, split = measure()
    fit: Result | InputError
    with progress_bar() as on_progress:
        try:
            fit = run(summary.data, settings, on_progress=on_progress)
        except InputError as refusal:
            fit = refusal
        on_progress("Drawing", 1)
        write_atomically(out, report_html(summary, fit, split).encode())
    print_notes(summary.notes)
    if isinstance(fit, InputError):
        say(f"Note: The report has the agreement but no labels. {fit}")
    say(f"Wrote {out}.")
