"""What the commands print: strict JSON, doubts, notes and progress."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.reading_flags import as_arguments
from mlabel_core.support.progress import Progress, silently

if TYPE_CHECKING:
    from mlabel_core.data.dataset import Doubt, Note

json_option = click.option("--json", "as_json", is_flag=True, help="Print strict JSON and nothing else.")


def print_json(value: object) -> None:
    """Prints a value as strict JSON."""
    click.echo(json.dumps(value, allow_nan=False, indent=2))


def say(text: str = "", *, err: bool = False) -> None:
    """Prints text that may hold users' names, less the control characters that a terminal would obey."""
    click.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text), err=err)


def doubts_json(doubts: Iterable["Doubt"]) -> list[dict[str, Any]]:
    """Returns the doubts as JSON. Each one's `options` are the arguments that give the other reading."""
    return [{"code": doubt.code, "message": doubt.message, "options": as_arguments(doubt.options)} for doubt in doubts]


def print_notes(notes: Iterable["Note"]) -> None:
    """Prints each note on a line."""
    for note in notes:
        say(f"Note: {note.message}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yields the function to report progress to. It draws a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silently
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=min(done, 0.999))
