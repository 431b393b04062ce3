"""`mlabel report`: the findings, charts and convergence plot as one HTML file."""

from mlabel_core.cli.agreement import summarise
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_notes, progress_bar, say
from mlabel_core.report.page import write_report


def run(request: Request) -> None:
    """Writes the report to the file that --out names, and prints its notes."""
    work = summarise(request)
    with progress_bar() as on_progress:
        notes = write_report(work, request.flags["out"], request.settings, on_progress)
    print_notes(notes)
    say(f"Wrote {request.out}.")
