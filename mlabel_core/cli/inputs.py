"""The arguments with which every command is told what to read, and how."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.errors import InputError
from mlabel_core.reading.options import CHOICES, COLUMN_ROLES

if TYPE_CHECKING:
    from mlabel_core.dataset import Dataset


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair[1:]:
            raise click.BadParameter(f'"{pair}" is not of the form {parameter.metavar}.')
    return {name: value for name, _, value in (pair.rpartition("=") for pair in given)}


def _choice(name: str, text: str) -> dict[str, Any]:
    return {"type": click.Choice(CHOICES[name], case_sensitive=False), "help": text}


_OPTIONS: dict[str, dict[str, Any]] = {
    "items": {"metavar": "FILE", "multiple": True, "help": "Features or text, joined by item id."},
    "gold": {"metavar": "FILE", "multiple": True, "help": "Known true classes, joined by item id."},
    "hierarchy": {"metavar": "FILE", "help": "A parent-child table of classes."},
    "layout": _choice("layout", "The table's shape, if it is guessed wrongly."),
    "repeats": _choice("repeats", "Keep an assessor's latest vote on an item (the default), or count them all."),
    "columns": {
        "flag": "--column",
        "metavar": "NAME=ROLE",
        "multiple": True,
        "callback": _pairs,
        "help": f"Give a column a role: {', '.join(COLUMN_ROLES)}.",
    },
    "question": {"metavar": "NAME", "help": "Which question to read, of several."},
    "sheet": {"metavar": "NAME", "help": "Which sheet to read, of several."},
    "ticks": _choice("ticks", "Several classes in one answer mean one of them (candidates), or one name (whole)."),
    "header": _choice("header", "Whether the first row names the columns."),
    "rename": {"metavar": "OLD=NEW", "multiple": True, "callback": _pairs, "help": "Rename or merge a class."},
    "no_vote": {"metavar": "VALUE", "multiple": True, "help": "A value that means no vote, such as skip."},
    "class_separator": {"metavar": "TEXT", "help": "Read labels such as animal/cat as a hierarchy."},
    "decimal": _choice("decimal", "The decimal mark in features."),
    "dates": _choice("dates", "How to read a time such as 01/02/2025."),
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as cp1252, if it is guessed wrongly."},
}


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds FILE... and the reading options. In their place the command gets `load`, which returns the Dataset."""

    @functools.wraps(command)
    def with_load(files: tuple[str, ...], **arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name))}

        def load() -> "Dataset":
            from mlabel_core.cli.terminal import progress_bar
            from mlabel_core.project.opening import read

            with progress_bar() as on_progress:
                return read(*files, on_progress=on_progress, **given)

        command(load=load, **arguments)

    decorated: Callable[..., None] = with_load
    for name, settings in reversed(_OPTIONS.items()):
        flag = settings.get("flag", "--" + name.replace("_", "-"))
        decorated = click.option(flag, name, **{key: settings[key] for key in settings if key != "flag"})(decorated)
    return click.argument("files", metavar="FILE...", nargs=-1, required=True)(decorated)


def spare_inputs(out: Path) -> None:
    """Refuses an output that is one of the running command's inputs, by whatever name."""
    given = click.get_current_context().params
    for name in filter(None, [*given["files"], *given["items"], *given["gold"], given["hierarchy"]]):
        with suppress(OSError, RuntimeError):  # The output is new, or the reader will explain what is amiss.
            if out.expanduser().samefile(Path(name).expanduser()):
                raise InputError(f'That would overwrite "{out}", which is an input. Give --out another name.')
