"""The reading options as command-line flags, and back."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import click

from mlabel_core.reading.options import CHOICES, COLUMN_ROLES, FILE_ROLES


def _pairs(context: click.Context, parameter: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    """Returns arguments of the form NAME=VALUE as a dict."""
    for pair in given:
        if "=" not in pair[1:]:
            raise click.BadParameter(f'"{pair}" is not of the form {str(parameter.metavar).split()[-1]}.')
    return {name: value for name, _, value in (pair.rpartition("=") for pair in given)}


def _pairs_by_file(
    context: click.Context, parameter: click.Parameter, given: tuple[tuple[str, str], ...]
) -> dict[str, dict[str, str]]:
    """Returns, for each file, its arguments of the form NAME=VALUE as a dict."""
    return {file: _pairs(context, parameter, [pair for each, pair in given if each == file]) for file, _ in given}


def _choice(name: str, text: str) -> dict[str, Any]:
    """Returns click's settings for a flag that takes one of a reading option's values."""
    return {"type": click.Choice(CHOICES[name], case_sensitive=False), "help": text}


def _repeatable(metavar: str, text: str) -> dict[str, Any]:
    """Returns click's settings for a flag that may be given several times."""
    return {"metavar": metavar, "multiple": True, "help": text, "callback": _pairs if "=" in metavar else None}


_OPTIONS: dict[str, dict[str, Any]] = {
    "items": _repeatable("FILE", "Features or text, joined by item id; or an .npy file of features."),
    "gold": _repeatable("FILE", "Known true classes, joined by item id."),
    "assessors": _repeatable("FILE", "Facts about the assessors, such as their group, joined by name."),
    "hierarchy": {"metavar": "FILE", "help": "A parent-child table of classes."},
    "pictures": _repeatable("ZIP|FOLDER", "The items' pictures, joined by a column of file names or by item id."),
    "embed": {
        "is_flag": True,
        "help": "Compute features from the pictures. It needs mlabel[embed], and downloads an 88 MB model once.",
    },
    "embed_model": {"metavar": "FOLDER", "help": "As --embed, with the model in this folder and no download."},
    "question": _repeatable("NAME", "Which question to read, of several; may be repeated. Default: all."),
    "ticks": _choice(
        "ticks",
        "Several classes in one answer mean one of them (candidates), all of them, which makes a yes/no question of "
        "each class (each), or one name (whole).",
    ),
    "strict": {"is_flag": True, "help": "Refuse a reading that has a doubt, and do not ask even on a terminal."},
    "reading": {"type": click.IntRange(1), "metavar": "N", "help": "Take this one of the readings that are offered."},
    "mapping": {
        "metavar": "FILE",
        "help": "Read by a mapping that inspect --save-mapping wrote. Other options edit it.",
    },
    "accept": _repeatable("DOUBT", "Take the first reading despite this doubt, or despite all."),
    "layout": _choice("layout", "The table's shape, if it is guessed wrongly."),
    "columns": _repeatable("NAME=ROLE", f"Give a column a role: {', '.join(COLUMN_ROLES)}. Two may be the item's id."),
    "file_role": _repeatable("FILE=ROLE", f"Say what one file or sheet holds: {', '.join(FILE_ROLES)}."),
    "file_layout": _repeatable("FILE=LAYOUT", "As --layout, for one file or sheet."),
    "file_columns": _repeatable("FILE NAME=ROLE", "As --column, for one file or sheet.")
    | {"nargs": 2, "callback": _pairs_by_file},
    "sheet": {"metavar": "NAME", "help": "Which sheet to read, of several."},
    "header": _choice("header", "Whether the first row names the columns."),
    "repeats": _choice(
        "repeats", "Keep an assessor's latest vote on an item (the default), count them all, or join them as ticks."
    ),
    "empty": _choice("empty", 'An empty cell among the votes means no vote, or the class "no".'),
    "without": _repeatable("NAME", "A name among the assessors whose labels are not votes, such as consensus."),
    "rows": _choice("rows", "With all, keep the rows that look like instructions or figures."),
    "predictions": _choice("predictions", "Whether the models' predictions in a tool's export are their votes."),
    "rename": _repeatable("OLD=NEW", "Rename or merge a class."),
    "no_vote": _repeatable("VALUE", "A value that means no vote, such as skip."),
    "class_separator": {"metavar": "TEXT", "help": "Read labels such as animal/cat as a hierarchy."},
    "decimal": _choice("decimal", "The decimal mark in features."),
    "dates": _choice("dates", "How to read a time such as 01/02/2025."),
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as cp1252, if it is guessed wrongly."},
}


def _flag(name: str) -> str:
    """Returns the command-line flag of a reading option."""
    return "--" + name.replace("_", "-").replace("columns", "column")


def add_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with a flag for each reading option."""
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option(_flag(name), name, **settings)(command)
    return command


def take_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Removes the reading flags from a command's arguments, and returns those given as the library takes them."""
    given = {name: value for name in _OPTIONS if (value := arguments.pop(name))}
    if "embed_model" in given:
        given["embed"] = given.pop("embed_model")
    for choice in ("role", "layout", "columns"):
        for file, value in given.pop(f"file_{choice}", {}).items():
            given.setdefault("files", {}).setdefault(file, {})[choice] = value
    return given


def as_arguments(options: Mapping[str, Any]) -> list[str]:
    """Returns the command-line arguments that give these reading options."""
    return [argument for name, value in options.items() for argument in _arguments(name, value)]


def _arguments(name: str, value: Any) -> Iterator[str]:
    """Yields the command-line arguments that give one reading option this value."""
    if name == "files":
        for file, chosen in value.items():
            yield from as_arguments({f"file_{key}": {file: chosen[key]} for key in ("role", "layout") if key in chosen})
            for column, role in chosen.get("columns", {}).items():
                yield from (_flag("file_columns"), file, f"{column}={role}")
    elif isinstance(value, Mapping):
        yield from _arguments(name, [f"{key}={each}" for key, each in value.items()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from (_flag(name), str(each))
    elif value is True:
        yield _flag(name)
    elif value:
        yield from (_flag(name), str(value))
