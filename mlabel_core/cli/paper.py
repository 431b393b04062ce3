"""`mlabel paper`: the experiments of Jin and Ghahramani, rerun."""

from dataclasses import asdict
from typing import Any

import click

from mlabel_core.cli.commands import read_penalty
from mlabel_core.cli.terminal import json_option, print_json, print_rows, progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.teaching.experiments.paper import PAPER_SETS, Protocol, recorded

QUICK_SETS = ("iris", "wine")


@click.command(context_settings={"show_default": True})
@click.option(
    "--set",
    "sets",
    multiple=True,
    type=click.Choice([*PAPER_SETS, "all"], case_sensitive=False),
    help=f"One of the paper's data sets; may be repeated. [default: {' and '.join(QUICK_SETS)}]",
)
@click.option("--data", metavar="FILE", help="Your own table, with a row an item and its class in `label`.")
@click.option("--label", metavar="COLUMN", help="The column of --data that holds the class.")
@click.option("--keep", metavar="COLUMN", multiple=True, help="Learn from this column though it gives the class away.")
@click.option("--repeats", default=Protocol.repeats, help="How often to repeat the cross-validation.")
@click.option("--seed", default=Protocol.seed)
@click.option("--C", "C", metavar="N|auto", default="1", callback=read_penalty, help="Higher is a weaker penalty.")
@click.option(
    "--prior-right", default=Protocol.prior_right, help="The share of items on which the noisy prior is right."
)
@click.option("--jobs", type=click.IntRange(1, 64), help="Processes to run folds in. [default: one a core]")
@click.option("--recorded", "from_record", is_flag=True, help="Print the figures that ship with mlabel; run nothing.")
@json_option
def command(
    sets: tuple[str, ...],
    data: str | None,
    label: str | None,
    keep: tuple[str, ...],
    jobs: int | None,
    from_record: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Rerun the paper's experiments, beside its published errors."""
    protocol = Protocol(**options)
    names = list(PAPER_SETS if "all" in sets else dict.fromkeys(sets or (() if data else QUICK_SETS)))
    if (label or keep) and not data:
        raise InputError("--label and --keep name columns of your own table. Give the table with --data.")
    if from_record and (data or protocol != Protocol()):
        raise InputError("Recorded figures exist only for the paper's sets and default settings. Leave out --recorded.")

    if from_record:
        outcomes = [recorded()[name] for name in names]
    else:
        from mlabel_core.reading.reader import read_table
        from mlabel_core.reading.sources import upload_from
        from mlabel_core.teaching.experiments.labelled import own_labelled, paper_set
        from mlabel_core.teaching.experiments.reproduction import reproduce

        tables = [paper_set(name) for name in names]
        if data:
            upload = upload_from(data)
            table = read_table(upload)
            for doubt in table.attrs["doubts"]:
                say(f"Doubt: {doubt}\n", err=as_json)
            tables.append(own_labelled(table, upload.name, label, keep))
        with progress_bar() as on_progress:
            on_progress("Starting", 0)
            outcomes = reproduce(tables, protocol, jobs=jobs, on_progress=on_progress)

    if as_json:
        print_json([asdict(cell) for outcome in outcomes for cell in outcome.cells()])
        return
    for outcome in outcomes:
        say(f"{outcome.dataset}: {outcome.size}. {outcome.legend()}\n")
        print_rows(outcome.rows())
        say("\n".join(["", *outcome.findings(), outcome.remark, ""]))
    say(f"{'Recorded, not run now: ' if from_record else ''}{outcomes[0].protocol.describe()}")
