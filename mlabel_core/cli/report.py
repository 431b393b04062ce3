"""`mlabel report`: the findings, charts and convergence plot as one HTML file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.fit import fit_flags
from mlabel_core.cli.inputs import project_options
from mlabel_core.cli.measuring import JudgingCommand, compare_option, epsilon_option, measuring_options
from mlabel_core.cli.terminal import print_notes, progress_bar, say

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
    from mlabel_core.report.page import write_report

    work = measure()
    with progress_bar() as on_progress:
        notes = write_report(work, out, flags, on_progress)
    print_notes(notes)
    say(f"Wrote {out}.")
