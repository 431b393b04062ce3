"""`mlabel report`: the findings, charts and convergence plot as one HTML file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.fit import fit_flags
from mlabel_core.cli.inputs import project_options, spare_inputs
from mlabel_core.cli.measuring import JudgingCommand, compare_option, epsilon_option, measuring_options
from mlabel_core.cli.terminal import print_notes, progress_bar, say
from mlabel_core.data.errors import InputError

if TYPE_CHECKING:
    from mlabel_core.work.summary import WorkSummary


@click.command("report", cls=JudgingCommand)
@project_options
@measuring_options
@compare_option
@fit_flags
@epsilon_option
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The .html file to write.")
def command(measure: Callable[[], "WorkSummary"], flags: dict[str, Any], out: Path) -> None:
    """Write an HTML report that opens offline."""
    from mlabel_core.analysis.disagreement.groups.labels import run
    from mlabel_core.inference.result import Result
    from mlabel_core.report.page import report_html
    from mlabel_core.work.export import write_atomically

    if out.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f'Cannot write "{out}": a report\'s name ends in .html. For a PDF, print it from a browser.')
    spare_inputs(out)
    work = measure()
    if work.project.data.marks is not None:
        from mlabel_core.cli.marks import report_marks

        report_marks(work.project, flags, out)
        return
    work = work.on(work.project.primary or work.table.weakest_first[0].question)
    fit: Result | InputError
    with progress_bar() as on_progress:
        try:
            fit = run(work.project.data, work.project.fit_settings(**flags), on_progress=on_progress)
        except InputError as refusal:
            fit = refusal
        on_progress("Drawing", 1)
        write_atomically(out, report_html(work.disagreement, fit, work).encode())
    print_notes(work.disagreement.notes)
    if isinstance(fit, InputError):
        say(f"Note: The report has the agreement but no labels. {fit}")
    say(f"Wrote {out}.")
