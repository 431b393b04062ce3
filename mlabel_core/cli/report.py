"""`mlabel report`: the findings, charts and convergence plot as one HTML file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mlabel_core.cli.fit import fit_flags
from mlabel_core.cli.inputs import project_options, spare_inputs
from mlabel_core.cli.marking import JudgingCommand, epsilon_option
from mlabel_core.cli.measuring import Measured, measuring_options
from mlabel_core.cli.terminal import print_notes, progress_bar, say
from mlabel_core.data.errors import InputError


@click.command("report", cls=JudgingCommand)
@project_options
@measuring_options
@fit_flags
@epsilon_option
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The .html file to write.")
def command(measure: Callable[[], Measured], flags: dict[str, Any], epsilon: float, out: Path) -> None:
    """Write an HTML report that opens offline."""
    from mlabel_core.inference.fitting import run
    from mlabel_core.inference.result import Result
    from mlabel_core.report import report_html
    from mlabel_core.work.export import write_atomically

    if out.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f'Cannot write "{out}": a report\'s name ends in .html. For a PDF, print it from a browser.')
    spare_inputs(out)
    found = measure()
    project = found.project.on(found.project.primary or found.table.weakest_first[0].question)
    summary, split = found.table.summaries[project.question], found.splits.get(project.question)
    fit: Result | InputError
    with progress_bar() as on_progress:
        try:
            fit = run(summary.data, project.fit_settings(**flags), on_progress=on_progress)
        except InputError as refusal:
            fit = refusal
        on_progress("Drawing", 1)
        html = report_html(summary, fit, split, project=project, table=found.table, epsilon=epsilon)
        write_atomically(out, html.encode())
    print_notes(summary.notes)
    if isinstance(fit, InputError):
        say(f"Note: The report has the agreement but no labels. {fit}")
    say(f"Wrote {out}.")
