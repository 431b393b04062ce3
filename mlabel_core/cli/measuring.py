"""The options that `mlabel agreement` and `mlabel report` share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.marking import judge_option
from mlabel_core.cli.scales import scale_options

if TYPE_CHECKING:
    from mlabel_core.analysis.disagreement.coefficients.splits import Split
    from mlabel_core.analysis.disagreement.reliability import Reliability
    from mlabel_core.work.project import Project


@dataclass(frozen=True)
class Measured:
    """`table` holds each question's summary, and `splits` each one's split if one was asked for."""

    project: "Project"
    table: "Reliability"
    splits: dict[str, "Split"]


def measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    """Goes beneath `project_options`. In place of `load` the command gets `measure`, which returns a `Measured`."""

    @judge_option
    @scale_options
    @click.option("--by", metavar="COLUMN", help="Also measure within each value of this column, such as a batch.")
    @click.option(
        "--compare",
        metavar="COLUMN",
        multiple=True,
        help="Compare the groups that this fact about the assessors makes. Default: every fact.",
    )
    @click.option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
    @functools.wraps(command)
    def with_measure(
        load: Callable[[], "Project"], by: str | None, compare: tuple[str, ...], exclude: tuple[str, ...], **others: Any
    ) -> None:
        command(measure=lambda: _measure(load(), by, compare, exclude), **others)

    return with_measure


def _measure(project: "Project", by: str | None, compare: tuple[str, ...], exclude: tuple[str, ...]) -> Measured:
    from mlabel_core.analysis.disagreement.assessors.exclusion import check_excludable
    from mlabel_core.analysis.disagreement.coefficients.splits import split_by
    from mlabel_core.analysis.disagreement.reliability import Reliability
    from mlabel_core.analysis.disagreement.summary import Summary

    if exclude:
        check_excludable(list(project.datasets.values()), [*exclude, *project.present_excluded])
        project = replace(project, excluded=project.excluded | set(exclude))
    summaries = {
        name: Summary.of(each.data).at_level(*each.scale).comparing(compare)
        for name, each in project.by_question.items()
    }
    splits = {} if by is None else {name: split_by(each.among_people.scaled, by) for name, each in summaries.items()}
    return Measured(project, Reliability(summaries, project.ticked), splits)
