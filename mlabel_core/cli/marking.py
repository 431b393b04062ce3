"""--judge and --epsilon, for every command that tells judges from people."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.analysis.judging.epsilon import DEFAULT

if TYPE_CHECKING:
    from mlabel_core.work.project import Project

epsilon_option = click.option(
    "--epsilon",
    type=float,
    default=DEFAULT,
    show_default=True,
    help="The allowance for a judge being cheaper: 0.1 for crowd workers, 0.15 for skilled people, 0.2 for experts.",
)


class JudgingCommand(click.Command):
    """Lets one --judge take several names, up to the next option or file."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            is_name = spread[-2:-1] == ["--judge"] and not word.startswith("-") and not os.path.lexists(word)
            spread += ["--judge", word] if is_name else [word]
        return super().parse_args(ctx, spread)


def judge_option(command: Callable[..., None]) -> Callable[..., None]:
    """Goes directly beneath `project_options`. The project that `load` returns then has these judges."""

    @click.option(
        "--judge",
        "judges",
        metavar="NAME...",
        multiple=True,
        help="The assessors that are judges; all others count as people. Default: those marked in saved work.",
    )
    @functools.wraps(command)
    def with_judges(load: Callable[[], "Project"], judges: tuple[str, ...], **arguments: Any) -> None:
        command(load=lambda: _marked(load, judges), **arguments)

    return with_judges


def _marked(load: Callable[..., "Project"], names: Sequence[str]) -> "Project":
    project = load()
    if not names:
        return project
    from mlabel_core.analysis.judging.marking import everyone_in, find_assessors, unread_models

    unread = unread_models(project.datasets)
    judges = frozenset(find_assessors(names, [*everyone_in(project.datasets), *unread]))
    # To name a model whose predictions the export holds is to ask for them.
    return replace(load(predictions="votes") if judges & set(unread) else project, judges=judges)
