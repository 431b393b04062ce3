"""The options that `mlabel agreement` and `mlabel report` share."""

import csv
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.disagreement.levels import LEVELS

if TYPE_CHECKING:
    from mlabel_core.dataset import Dataset
    from mlabel_core.disagreement.coefficients.splits import Split
    from mlabel_core.disagreement.summary import Summary


def measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    """Goes beneath `input_options`. In place of `load` the command gets `measure`: the summary, and any split."""

    @click.option(
        "--level",
        type=click.Choice(list(LEVELS), case_sensitive=False),
        help="Alpha's level of measurement. Default: nominal, or that of saved work.",
    )
    @click.option(
        "--order", metavar="LOW,...,HIGH", help="The classes from lowest to highest, unless they are numbers."
    )
    @click.option("--by", metavar="COLUMN", help="Also measure within each value of this column, such as a batch.")
    @click.option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
    @functools.wraps(command)
    def with_measure(
        load: Callable[[], "Dataset"],
        level: str | None,
        order: str | None,
        by: str | None,
        exclude: tuple[str, ...],
        **arguments: Any,
    ) -> None:
        def measure() -> tuple["Summary", "Split | None"]:
            from mlabel_core.disagreement.assessors.exclusion import excluding
            from mlabel_core.disagreement.coefficients.splits import split_by
            from mlabel_core.disagreement.summary import Summary

            data = excluding(load(), exclude)
            summary = Summary.of(data).at_level(*_scale(data, level, order))
            return summary, None if by is None else split_by(summary.gauge, by)

        command(measure=measure, **arguments)

    return with_measure


def _scale(data: "Dataset", level: str | None, order: str | None) -> tuple[str, list[str] | None]:
    """The flags, over the choices in any saved work. As on the page, a saved level waits for an order."""
    from mlabel_core.disagreement.scales import numeric_order
    from mlabel_core.project.opening import saved_scale

    saved_level, steps = saved_scale(*click.get_current_context().params["files"])
    if order is not None:
        return level or saved_level, next(csv.reader([" ".join(order.splitlines())], skipinitialspace=True))
    if level is None:
        steps = numeric_order(data.classes) if steps is None and saved_level != "nominal" else steps
        level = saved_level if len(steps or ()) > 1 else "nominal"
    return level, None if level == "nominal" else steps
