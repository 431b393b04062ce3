"""The reading options as command-line flags, and back."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from mlabel_core.reading.options import CHOICES, COLUMN_ROLES, FILE_ROLES, as_tuple

_TICKS = (
    "Several classes in one answer mean one of them (candidates), all of them, which makes a yes/no question of each "
    "class (each), or one name (whole)."
)
_REPEATS = "Keep an assessor's latest vote on an item (the default), count them all, or join them as ticks."
# What each option takes, and its help. An option that takes None is a switch, unless it has CHOICES.
_FLAGS = {
    "items": ("FILE", "Features or text, joined by item id; or an .npy file of features."),
    "gold": ("FILE", "Known true classes, joined by item id."),
    "assessors": ("FILE", "Facts about the assessors, such as their group, joined by name."),
    "hierarchy": ("FILE", "A parent-child table of classes."),
    "pictures": ("ZIP|FOLDER", "The items' pictures, joined by a column of file names or by item id."),
    "embed": (None, "Compute features from the pictures. It needs mlabel[embed], and downloads an 88 MB model once."),
    "embed_model": ("FOLDER", "As --embed, with the model in this folder and no download."),
    "question": ("NAME", "Which question to read, of several; may be repeated. Default: all."),
    "ticks": (None, _TICKS),
    "strict": (None, "Refuse a reading that has a doubt, and do not ask even on a terminal."),
    "reading": ("N", "Take this one of the readings that are offered."),
    "mapping": ("FILE", "Read by a mapping that inspect --save-mapping wrote. Other options edit it."),
    "accept": ("DOUBT", "Take the first reading despite this doubt, or despite all."),
    "layout": (None, "The table's shape, if it is guessed wrongly."),
    "columns": ("NAME=ROLE", f"Give a column a role: {', '.join(COLUMN_ROLES)}. Two may be the item's id."),
    "file_role": ("FILE=ROLE", f"Say what one file or sheet holds: {', '.join(FILE_ROLES)}."),
    "file_layout": ("FILE=LAYOUT", "As --layout, for one file or sheet."),
    "file_columns": ("FILE NAME=ROLE", "As --column, for one file or sheet."),
    "sheet": ("NAME", "Which sheet to read, of several."),
    "header": (None, "Whether the first row names the columns."),
    "repeats": (None, _REPEATS),
    "empty": (None, 'An empty cell among the votes means no vote, or the class "no".'),
    "without": ("NAME", "A name among the assessors whose labels are not votes, such as consensus."),
    "rows": (None, "With all, keep the rows that look like instructions or figures."),
    "predictions": (None, "Whether the models' predictions in a tool's export are their votes."),
    "rename": ("OLD=NEW", "Rename or merge a class."),
    "no_vote": ("VALUE", "A value that means no vote, such as skip."),
    "class_separator": ("TEXT", "Read labels such as animal/cat as a hierarchy."),
    "decimal": (None, "The decimal mark in features."),
    "dates": (None, "How to read a time such as 01/02/2025."),
    "encoding": ("NAME", "The text encoding, such as cp1252, if it is guessed wrongly."),
}
# These may be given several times, as may every option that takes a pair.
_LISTS = ("items", "gold", "assessors", "pictures", "question", "accept", "without", "no_vote")


def _flag(name: str) -> str:
    """Returns the command-line flag of a reading option, such as "--no-vote"."""
    return "--" + name.replace("_", "-").replace("columns", "column")


def _option(name: str, takes: str | None, text: str) -> Callable[[Any], Any]:
    """Returns the decorator that gives a command the flag of one reading option, with `text` as its help."""
    settings: dict[str, Any] = {"metavar": takes, "multiple": name in _LISTS} if takes else {"is_flag": True}
    if name in CHOICES:
        settings = {"type": click.Choice(CHOICES[name], case_sensitive=False)}
    elif name == "reading":
        settings["type"] = click.IntRange(1)
    elif takes and "=" in takes:
        settings.update(multiple=True, nargs=len(takes.split()), callback=_pairs)
    return click.option(_flag(name), name, help=text, **settings)


def _pairs(context: click.Context, parameter: click.Parameter, given: Sequence[Any]) -> dict[str, Any]:
    """Returns arguments of the form NAME=VALUE as a dict or, if each follows a file's name, as a dict for each file."""
    if given and isinstance(given[0], tuple):
        return {file: _pairs(context, parameter, [pair for own, pair in given if own == file]) for file, _ in given}
    if wrong := [pair for pair in given if "=" not in pair[1:]]:
        raise click.BadParameter(f'"{wrong[0]}" is not of the form {str(parameter.metavar).split()[-1]}.')
    return dict(pair.rsplit("=", 1) for pair in given)


READING_FLAGS = [_option(name, takes, text) for name, (takes, text) in _FLAGS.items()]


def reading_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a dict of the reading flags that were given, as the keyword arguments of the library's `read`."""
    given = {name: flags[name] for name in _FLAGS if flags[name] and name != "strict"}
    if "embed_model" in given:
        given["embed"] = given.pop("embed_model")
    for choice in ("role", "layout", "columns"):
        for file, value in given.pop(f"file_{choice}", {}).items():
            given.setdefault("files", {}).setdefault(file, {})[choice] = value
    return given


def as_arguments(options: Mapping[str, Any]) -> list[str]:
    """Returns a list of the command-line arguments that stand for a dict of reading options, as a `Doubt` offers."""
    arguments = []
    for file, chosen in options.get("files", {}).items():
        arguments += as_arguments({f"file_{key}": {file: chosen[key]} for key in ("role", "layout") if key in chosen})
        for column, role in chosen.get("columns", {}).items():
            arguments += [_flag("file_columns"), file, f"{column}={role}"]
    for name, value in options.items():
        values = [f"{key}={each}" for key, each in value.items()] if isinstance(value, Mapping) else as_tuple(value)
        for each in values if name != "files" else ():
            arguments += [_flag(name), str(each)]
    return arguments
