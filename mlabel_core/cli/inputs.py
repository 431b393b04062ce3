"""The arguments with which every command is told what to read, and how."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.reading_flags import add_flags, take_options
from mlabel_core.cli.terminal import print_doubts, progress_bar
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted

if TYPE_CHECKING:
    from mlabel_core.work.project import Project


def project_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds FILE... and the reading options. In their place the command gets `load`, which returns the Project.

    `load` prints the doubts, so that they stand above whatever the command says.
    """

    @functools.wraps(command)
    def with_load(files: tuple[str, ...], **arguments: Any) -> None:
        given = take_options(arguments)

        def load(**changed: Any) -> "Project":
            from mlabel_core.reading.result import DoubtfulInput
            from mlabel_core.work.opening import read_project

            try:
                with progress_bar() as on_progress:
                    project = read_project(*files, on_progress=on_progress, **given | changed)
            except DoubtfulInput as refusal:
                print_doubts(refusal.doubts, err=True)
                doubts = counted(len(refusal.doubts), "doubt")
                raise InputError(f"--strict refuses a reading with {doubts}. Add the options above.") from refusal
            print_doubts(project.doubts, err=arguments.get("as_json", False))
            return project

        command(load=load, **arguments)

    return click.argument("files", metavar="FILE...", nargs=-1, required=True)(add_flags(with_load))


def spare_inputs(out: Path) -> None:
    """Refuses an output that is one of the running command's inputs, by whatever name."""
    given = click.get_current_context().params
    names = [
        *given["files"],
        *given["items"],
        *given["gold"],
        *given["assessors"],
        *given["pictures"],
        given["hierarchy"],
    ]
    for name in filter(None, names):
        with suppress(OSError, RuntimeError):  # The output is new, or the reader will explain what is amiss.
            if out.expanduser().samefile(Path(name).expanduser()):
                raise InputError(f'That would overwrite "{out}", which is an input. Give --out another name.')
