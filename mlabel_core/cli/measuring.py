"""The options that say who counts and how to measure, which `agreement`, `judge`, `report` and `next` share."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import Load
from mlabel_core.cli.scales import scale_options
from mlabel_core.cli.terminal import say
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import told_apart

if TYPE_CHECKING:
    import pandas as pd

    from mlabel_core.work.project import Project
    from mlabel_core.work.summary import WorkSummary

epsilon_option = click.option(
    "--epsilon",
    type=float,
    help="The allowance for a judge being cheaper: 0.1 for crowd workers, 0.15 for skilled people, 0.2 for experts. "
    "Default: 0.1, or that of saved work.",
)
compare_option = click.option(
    "--compare",
    metavar="COLUMN",
    multiple=True,
    help="Compare the groups that this fact about the assessors makes. Default: every fact.",
)


class JudgingCommand(click.Command):
    """Lets one --judge take several names, up to the next option or file."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parses the arguments as if --judge stood before each of its names, and returns those left over."""
        spread: list[str] = []
        for word in args:
            is_name = spread[-2:-1] == ["--judge"] and not word.startswith("-") and not os.path.lexists(word)
            spread += ["--judge", word] if is_name else [word]
        return super().parse_args(ctx, spread)


def judge_option(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with --judge, whose names `load` then marks. It goes directly beneath `project_options`."""

    @click.option(
        "--judge",
        "judges",
        metavar="NAME...",
        multiple=True,
        help="The assessors that are judges; all others count as people. Default: those marked in saved work.",
    )
    @functools.wraps(command)
    def with_judges(load: Load, judges: tuple[str, ...], **arguments: Any) -> None:
        """Runs the command with a `load` that marks these judges."""
        command(load=lambda: _load_with_judges(load, judges), **arguments)

    return with_judges


def _load_with_judges(load: Load, names: Sequence[str]) -> "Project":
    """Returns the project with these assessors marked as its judges, or as it is if no name is given."""
    project = load()
    if not names:
        return project
    from mlabel_core.analysis.judging.marking import everyone_in, find_assessors, unread_models

    unread = unread_models(project.datasets)
    judges = frozenset(find_assessors(names, [*everyone_in(project.datasets), *unread]))
    # To name a model whose predictions the export holds is to ask for them.
    return (load(predictions="votes") if judges & set(unread) else project).with_assessors(judges=judges)


def measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with --judge, --level, --order, --by and --exclude. It goes beneath `project_options`.

    In place of `load` the command gets `measure`, which returns the work's summary with the flags laid over its saved
    choices. That takes in --compare, --epsilon and --audit-only too, where the command has them.
    """

    @judge_option
    @scale_options
    @click.option("--by", metavar="COLUMN", help="Also measure within each value of this column, such as a batch.")
    @click.option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
    @functools.wraps(command)
    def with_measure(load: Load, **arguments: Any) -> None:
        """Runs the command with `measure` in place of `load` and of the flags that it takes in."""
        flags = {name: arguments.pop(name, None) for name in ("by", "exclude", "compare", "epsilon", "audit_only")}
        command(measure=lambda: _summary(load(), **{k: v for k, v in flags.items() if v is not None}), **arguments)

    return with_measure


def _summary(
    project: "Project", exclude: tuple[str, ...], by: str = "", compare: tuple[str, ...] = (), **choices: Any
) -> "WorkSummary":
    """Returns the project's WorkSummary, with the flags laid over every question's saved choices."""
    from mlabel_core.analysis.disagreement.coefficients.splits import find_column, split_columns
    from mlabel_core.analysis.judging.marking import everyone_in, find_assessors
    from mlabel_core.data.marks import refuse_marks
    from mlabel_core.work.summary import WorkSummary

    if by or compare or project.assessors.judges:
        refuse_marks(project.as_read, "--by" if by else "--compare" if compare else "Comparing judges")
    if exclude:
        everyone = everyone_in(project.datasets)
        project = project.with_assessors(excluded=project.assessors.excluded | set(find_assessors(exclude, everyone)))
        if project.assessors.excluded >= set(everyone):
            raise InputError("That would exclude every assessor. Keep at least one.")
    for name, data in project.datasets.items():
        split = {"split": find_column(by, split_columns(data))} if by else {}
        project = project.choosing(name, **choices, **split)
    return WorkSummary(project, compare)


def print_table(title: str, frame: "pd.DataFrame") -> None:
    """Prints a table that has rows, with names to the left and figures to the right."""
    if frame.empty:
        return
    lines = ([" ".join(str(cell).split()) for cell in [name, *cells]] for name, cells in frame.items())
    columns = [told_apart(cells, 48) for cells in lines]
    widths = [max(map(len, column)) for column in columns]
    say(f"\n{title}:")
    for first, *rest in zip(*columns, strict=True):
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())
