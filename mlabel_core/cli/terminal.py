"""What the commands print: strict JSON, tables, notes and progress."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.wording import told_apart

if TYPE_CHECKING:
    import pandas as pd

    from mlabel_core.data.dataset import Note

json_option = click.option("--json", "as_json", is_flag=True, help="Print strict JSON and nothing else.")


def print_json(value: object) -> None:
    """Prints a value as strict JSON."""
    click.echo(json.dumps(value, allow_nan=False, indent=2))


def print_questions_json(questions: Mapping[str, dict[str, Any]], main: str | None = None, **further: object) -> None:
    """Prints one question's dict as JSON, or several under "questions" beside the `main` one's keys.

    The `further` keys stand at the top, as does "doubts", which only `inspect` does not settle first.
    """
    several = {**questions.get(main or "", {}), "questions": questions}
    print_json({**(several if len(questions) > 1 else next(iter(questions.values()))), "doubts": [], **further})


def say(text: str = "", *, err: bool = False) -> None:
    """Prints text that may hold users' names, less the control characters that a terminal would obey."""
    click.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text), err=err)


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    """Prints rows of cells in columns, with the first to the left and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())


def print_table(title: str, frame: "pd.DataFrame") -> None:
    """Prints a table under its title, with each cell shortened to one line. An empty table prints nothing."""
    if not frame.empty:
        say(f"\n{title}:")
        columns = ([" ".join(str(cell).split()) for cell in [name, *cells]] for name, cells in frame.items())
        print_rows(list(zip(*(told_apart(cells, 48) for cells in columns), strict=True)))


def print_notes(notes: Iterable["Note"]) -> None:
    """Prints each note on a line, and a repeated one only once."""
    for note in dict.fromkeys(notes):
        say(f"Note: {note.message}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yields the function to report progress to. It draws a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silently
        return
    from rich import progress
    from rich.console import Console

    stage_name = progress.TextColumn("{task.description}", markup=False)
    columns = stage_name, progress.BarColumn(), progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=min(done, 0.999))
