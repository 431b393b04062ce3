"""The arguments with which every command is told what to read, and how."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from mlabel_core.cli.reading_flags import add_flags, take_options
from mlabel_core.cli.terminal import print_doubts, progress_bar
from mlabel_core.errors import InputError


def project_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds FILE... and the reading options. In their place the command gets `load`, which returns the Project.

    `load` prints the doubts, so that they stand above whatever the command says.
    """
    return _with_inputs(command, "read_project")


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """As `project_options`, but `load` returns the one question's Dataset."""
    return _with_inputs(command, "read")


def _with_inputs(command: Callable[..., None], reader: str) -> Callable[..., None]:
    @functools.wraps(command)
    def with_load(files: tuple[str, ...], **arguments: Any) -> None:
        given = take_options(arguments)

        def load() -> Any:
            from mlabel_core.project import opening

            read = getattr(opening, reader)
            with progress_bar() as on_progress:
                loaded = read(*files, on_progress=on_progress, **given)
            print_doubts(loaded.doubts, beside_json=arguments.get("as_json", False))
            return loaded

        command(load=load, **arguments)

    return click.argument("files", metavar="FILE...", nargs=-1, required=True)(add_flags(with_load))


def spare_inputs(out: Path) -> None:
    """Refuses an output that is one of the running command's inputs, by whatever name."""
    given = click.get_current_context().params
    names = [*given["files"], *given["items"], *given["gold"], *given["assessors"], given["hierarchy"]]
    for name in filter(None, names):
        with suppress(OSError, RuntimeError):  # The output is new, or the reader will explain what is amiss.
            if out.expanduser().samefile(Path(name).expanduser()):
                raise InputError(f'That would overwrite "{out}", which is an input. Give --out another name.')
