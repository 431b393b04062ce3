"""The arguments with which every command is told what to read, and how."""

import functools
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from mlabel_core.cli.reading_flags import add_flags, take_options
from mlabel_core.cli.terminal import progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted, shortened

if TYPE_CHECKING:
    from mlabel_core.work.project import Project

# What `project_options` hands to a command: the function that reads the files.
Load: TypeAlias = Callable[..., "Project"]


def out_option(formats: str = "A .csv, .xlsx, .parquet or .jsonl file.") -> Callable[[Any], Any]:
    """Returns the decorator that gives a command the option --out, whose help names these formats."""
    return click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help=formats)


def project_options(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with FILE... and the reading flags. In their place it gets `load`, which reads the Project.

    `load` settles any doubt about the reading first, by asking on a terminal and by refusing elsewhere, unless it is
    called with `may_doubt`. An --out that names an input is refused before anything is read.
    """

    @functools.wraps(command)
    def with_load(files: tuple[str, ...], **arguments: Any) -> None:
        """Runs the command, with `load` in place of the files and the reading flags."""
        if arguments.get("out"):
            spare_inputs(arguments["out"])
        given = take_options(arguments)
        is_strict = given.pop("strict", False)

        def load(*, may_doubt: bool = False, **changed: Any) -> "Project":
            """Returns the Project in the files, read with the flags' options and any that are `changed`."""
            from mlabel_core.work.opening import read_project

            with progress_bar() as on_progress:
                project = read_project(*files, on_progress=on_progress, **given | changed)
            if not project.doubts or (may_doubt and not is_strict):
                return project
            if is_strict or not (sys.stdin.isatty() and sys.stderr.isatty()):
                raise InputError(f"The reading is not certain, so no figure is given.\n\n{describe_doubts(project)}")
            say(describe_doubts(project), err=True)
            choices = click.IntRange(0, max(len(project.reading.readings), 1))
            if not (number := click.prompt("Which reading is right (0 for none)?", type=choices, err=True)):
                raise InputError("No reading was chosen.")
            given.update({"accept": ("all",)} if number == 1 else {"reading": number})
            return load(**changed)

        command(load=load, **arguments)

    return click.argument("files", metavar="FILE...", nargs=-1, required=True)(add_flags(with_load))


def describe_doubts(project: "Project") -> str:
    """Returns a text of several lines: the doubts about a reading, and each reading on offer with its flag."""
    lines = [f"Doubt: {doubt.message}" for doubt in project.doubts]
    for number, offer in enumerate(project.reading.readings, 1):
        lines += ["", f"{number}. {offer.sentence}"]
        if votes := [f'{each.assessor} "{each.label}" on {shortened(each.item, 30)}' for each in offer.examples]:
            lines.append(f"   For example: {'; '.join(map(str.lstrip, votes))}")
        kept = f"{counted(offer.votes, 'vote')} kept, {offer.dropped:,} dropped."
        lines.append(f"   {kept} To take it, add --reading {number}")
    accept = " ".join(dict.fromkeys(f"--accept {doubt.code}" for doubt in project.doubts))
    lines += ["", f"{accept} takes the first too. If none is right, state yours with --layout and --column NAME=ROLE."]
    return "\n".join([*lines, "`mlabel inspect --save-mapping FILE` keeps the choice for --mapping FILE."])


def spare_inputs(out: Path) -> None:
    """Raises an InputError if the output is one of the running command's inputs, by whatever name."""
    given = click.get_current_context().params
    names = [name for role in ("files", "items", "gold", "assessors", "pictures") for name in given[role]]
    # `inspect` may save a mapping over the one that it has read.
    names += [given["hierarchy"], None if "save_mapping" in given else given["mapping"]]
    for name in filter(None, names):
        with suppress(OSError, RuntimeError):  # The output is new, or the reader will explain what is amiss.
            if out.expanduser().samefile(Path(name).expanduser()):
                raise InputError(f'That would overwrite "{out}", which is an input. Choose another name.')
