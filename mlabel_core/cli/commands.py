"""The commands that read votes, and their options. What each does is in the module of its name.

Help needs only this module, so nothing here may import a heavy library.
"""

import os
from functools import partial
from importlib import import_module
from pathlib import Path

import click
from click import option

from mlabel_core.cli.reading_flags import READING_FLAGS
from mlabel_core.cli.terminal import json_option
from mlabel_core.data.levels import LEVELS
from mlabel_core.inference.settings import CLASSIFIERS, METHODS, PRIORS


class DataCommand(click.Command):
    """A command that takes FILE..., the reading flags and its own options, and hands them to its module's `run`."""

    def __init__(self, name: str) -> None:
        """Makes the command of this name from its entries in the tables of summaries and options."""
        super().__init__(name, help=_SUMMARIES[name])
        for add_to in (_FILES, *READING_FLAGS, *_OPTIONS[name]):
            add_to(self)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parses the arguments, in which --judge takes every name up to the next option or file.

        Returns a list of the arguments that are left over.
        """
        spread: list[str] = []
        for word in args:
            is_name = spread[-2:-1] == ["--judge"] and not word.startswith("-") and not os.path.lexists(word)
            spread += ["--judge", word] if is_name else [word]
        return super().parse_args(ctx, spread)

    def invoke(self, ctx: click.Context) -> None:
        """Imports the command's module, and runs it on the parsed arguments."""
        from mlabel_core.cli.request import Request

        import_module(f"{__package__}.{self.name}").run(Request(ctx.params))


def read_penalty(context: click.Context, parameter: click.Parameter, text: str | None) -> float | str | None:
    """Returns the value of --C: a number, "auto", or None if the option is not given."""
    try:
        return text and ("auto" if text.lower() == "auto" else float(text))
    except ValueError:
        raise click.BadParameter(f'"{text}" is neither a number above 0 nor "auto".') from None


_choice = partial(click.Choice, case_sensitive=False)
_out = partial(option, "--out", type=click.Path(dir_okay=False, path_type=Path))

_FILES = click.argument("files", metavar="FILE...", nargs=-1, required=True)
_TABLE_OUT = _out(help="A .csv, .xlsx, .parquet or .jsonl file.")
_RELIABILITY_OUT = _out(help="Write the reliability table to a .csv, .xlsx, .md or .tex file.")
_LIST_OUT = _out(help="A .csv, .xlsx, .parquet or .jsonl file, or .json for Label Studio.")
_REPORT_OUT = _out(required=True, help="The .html file to write.")
_SAVE_MAPPING = option("--save-mapping", type=Path, metavar="FILE", help="Write the reading as JSON, for --mapping.")
_JUDGE = option(
    "--judge",
    metavar="NAME...",
    multiple=True,
    help="The assessors that are judges; all others count as people. Default: those marked in saved work.",
)
_LEVEL = option(
    "--level",
    "levels",
    metavar="[QUESTION=]LEVEL",
    multiple=True,
    help=f"The level of measurement: {', '.join(LEVELS)}. Default: nominal, or that of saved work.",
)
_ORDER = option(
    "--order",
    "orders",
    metavar="[QUESTION=]LOW,...,HIGH",
    multiple=True,
    help="The classes from lowest to highest, unless they are numbers.",
)
_BY = option("--by", metavar="COLUMN", help="Also measure within each value of this column, such as a batch.")
_EXCLUDE = option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
_MEASURING = (_JUDGE, _LEVEL, _ORDER, _BY, _EXCLUDE)
_COMPARE = option(
    "--compare",
    metavar="COLUMN",
    multiple=True,
    help="Compare the groups that this fact about the assessors makes. Default: every fact.",
)
_EPSILON = option(
    "--epsilon",
    type=float,
    help="The allowance for a judge being cheaper: 0.1 for crowd workers, 0.15 for skilled people, 0.2 for experts. "
    "Default: 0.1, or that of saved work.",
)
_AUDIT = option("--audit-only", is_flag=True, default=None, help="Rest the rates on the audit in saved work alone.")
_BUDGET = option("--budget", type=int, required=True, metavar="N", help="The most votes to ask for in all.")
_MAX_VOTES = option("--max-votes", type=int, metavar="M", help="The most votes on one item, with those that it has.")
_TRUST = option("--trust-gold/--no-trust-gold", default=None, help="Pin the items that have gold. Default: no.")
_FITTING = (
    option("--method", type=_choice(METHODS), help="Default: auto."),
    option("--prior", type=_choice(PRIORS), help="How em-prior turns counts into the prior. Default: shares."),
    option("--C", "C", callback=read_penalty, metavar="N|auto", help="The larger, the freer the classifier."),
    option("--classifier", type=_choice(CLASSIFIERS), help="Default: maxent."),
    option("--smoothing", type=float, help="Pseudo-votes added to every class. Default: 0."),
    option("--sharpness", type=float, help="The power to which counts are raised. Default: 1."),
    option("--shrinkage", type=float, help="Pseudo-votes in each row of a confusion matrix. Default: 5."),
    option("--max-iter", type=int, help="The most iterations. Default: 100."),
    option("--tol", type=float, help="Stop when no posterior moves further. Default: 0.0001."),
    _TRUST,
)
_PER_GROUP = option(
    "--per-group",
    metavar="COLUMN|camps",
    help="Also write labels for each group that this fact about the assessors makes, or for camps found in the votes.",
)

_SUMMARIES = {
    "inspect": "Show how files are read, and all that was skipped, merged or guessed.",
    "agreement": "Measure how much the assessors agree.",
    "fit": "Infer each item's label and posteriors.",
    "opinions": "Estimate how people would divide on each item, as soft labels.",
    "judge": "Test whether a model may replace a person, and estimate the true rate.",
    "rank": "Rank options from comparisons, with intervals.",
    "next": "List the items that should get the next votes, and who should vote.",
    "report": "Write an HTML report that opens offline.",
}
_OPTIONS = {
    "inspect": [json_option, _SAVE_MAPPING],
    "agreement": [*_MEASURING, _COMPARE, _RELIABILITY_OUT, json_option],
    "fit": [_LEVEL, _ORDER, *_FITTING, _TABLE_OUT, _PER_GROUP, json_option],
    "opinions": [_TABLE_OUT, json_option],
    "judge": [*_MEASURING, _EPSILON, _AUDIT, json_option],
    "rank": [_JUDGE, _EXCLUDE, _TABLE_OUT, json_option],
    "next": [_JUDGE, _LEVEL, _ORDER, _BUDGET, _MAX_VOTES, _TRUST, _LIST_OUT, json_option],
    "report": [*_MEASURING, _COMPARE, *_FITTING, _EPSILON, _REPORT_OUT],
}
DATA_COMMANDS = {name: DataCommand(name) for name in _SUMMARIES}
