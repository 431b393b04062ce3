"""--level and --order, for every question or for one by its name."""

import csv
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import LEVELS
from mlabel_core.support.wording import listed

if TYPE_CHECKING:
    from mlabel_core.work.project import Project


def _check_levels(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """Returns the --level values unchanged, or raises a usage error for an unknown level."""
    for text in given:
        if _level(text.rpartition("=")[2]) not in LEVELS:
            raise click.BadParameter(f"'{text.rpartition('=')[2]}' is not one of {', '.join(map(repr, LEVELS))}.")
    return given


def scale_options(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with --level and --order, which `load` applies. It goes beneath `project_options`."""

    @click.option(
        "--level",
        "levels",
        metavar="[QUESTION=]LEVEL",
        multiple=True,
        callback=_check_levels,
        help=f"The level of measurement: {', '.join(LEVELS)}. Default: nominal, or that of saved work.",
    )
    @click.option(
        "--order",
        "orders",
        metavar="[QUESTION=]LOW,...,HIGH",
        multiple=True,
        help="The classes from lowest to highest, unless they are numbers.",
    )
    @functools.wraps(command)
    def with_scales(
        load: Callable[[], "Project"], levels: tuple[str, ...], orders: tuple[str, ...], **arguments: Any
    ) -> None:
        command(load=lambda: scaled(load(), levels, orders), **arguments)

    return with_scales


def scaled(project: "Project", levels: Sequence[str], orders: Sequence[str]) -> "Project":
    """Returns the project with these levels and orders. A flag that names a question beats one that names none."""
    from mlabel_core.data.scales import scale_for, voted_classes

    level_of = dict(_addressed(project, levels, "--level"))
    order_of = dict(_addressed(project, orders, "--order"))
    scaled = project
    for name, each in project.by_question.items():
        text = level_of.get(name, level_of.get(None))
        level = each.chosen.level if text is None else _level(text)
        # An order for all is meant for those questions that have a level.
        steps = order_of.get(name, None if project.has_several and level == "nominal" else order_of.get(None))
        if text is None and steps is None:
            continue
        order = None if level == "nominal" else each.ordering.present_order
        if steps is not None:
            order = next(csv.reader([" ".join(steps.splitlines())], skipinitialspace=True), [])
        data = each.undecided
        try:
            scale_for(data.classes, voted_classes(data), level, order)
        except InputError as error:
            if not project.has_several:
                raise
            raise InputError(f'Question "{name}": {error} To give one question a level: --level NAME=LEVEL.') from error
        scaled = scaled.on(name).choosing(level=level, order=None if order is None else tuple(order))
    if None in order_of and all(each.chosen.level == "nominal" for each in scaled.by_question.values()):
        raise InputError('An order has no effect at the nominal level. Ask for the level "ordinal" as well.')
    return scaled.on(project.question)


def _level(text: str) -> str:
    """Returns a level's name in lower case, without surrounding spaces."""
    return text.strip().lower()


def _addressed(project: "Project", given: Sequence[str], flag: str) -> Iterator[tuple[str | None, str]]:
    """Yields each value with the question that it names, or None. Names may hold "="."""
    for text in given:
        splits = [(text[:at], text[at + 1 :]) for at, character in enumerate(text) if character == "="]
        named = [(name, value) for start, value in splits if (name := project.find_question(start))]
        if not named and splits and flag == "--level":
            raise InputError(
                f'{flag} names the question "{splits[-1][0]}", but the questions are '
                f"{listed(list(project.datasets), most=12)}."
            )
        yield named[-1] if named else (None, text)
