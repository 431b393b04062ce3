"""`mlabel next`: the items that should get more votes, as a file for a labelling tool."""

from pathlib import Path
from textwrap import indent

import click

from mlabel_core.cli.fit import fit_all
from mlabel_core.cli.inputs import Load, out_option, project_options
from mlabel_core.cli.measuring import JudgingCommand, judge_option
from mlabel_core.cli.scales import scale_options
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, progress_bar, say

_SHOWN = 10


@click.command("next", cls=JudgingCommand)
@project_options
@judge_option
@scale_options
@click.option("--budget", type=int, required=True, metavar="N", help="The most votes to ask for in all.")
@click.option("--max-votes", type=int, metavar="M", help="The most votes on one item, with those that it has.")
@click.option("--trust-gold/--no-trust-gold", default=None, help="Pin the items that have gold. Default: no.")
@out_option("A .csv, .xlsx, .parquet or .jsonl file, or .json for Label Studio.")
@json_option
def command(
    load: Load, budget: int, max_votes: int | None, trust_gold: bool | None, out: Path | None, as_json: bool
) -> None:
    """List the items that should get the next votes, and who should vote."""
    from mlabel_core.analysis.allocation.advice import COLUMNS, check_limits
    from mlabel_core.analysis.allocation.gain import ASSUMPTIONS
    from mlabel_core.work.export import table_format, write_atomically
    from mlabel_core.work.next_votes import advise_on, list_file, on_auto

    check_limits(budget, max_votes)
    if out:
        format = "json" if out.suffix.lower() == ".json" else table_format(out)
    project = on_auto(load())
    with progress_bar() as report:
        results, refusals = fit_all(project, {} if trust_gold is None else {"trust_gold": trust_gold}, report)
        report("Choosing", 1)
        advice = advise_on(project, results, budget, max_votes)
        if out:
            paths = (Path(name).expanduser() for name in click.get_current_context().params["files"])
            exports = (path.read_bytes() for path in paths if path.suffix.lower() == ".json")
            write_atomically(out, list_file(project, advice, format, exports))
    for name, refusal in refusals.items():
        say(f'Left out "{name}". {refusal}', err=as_json)
    if as_json:
        print_json({**advice.to_json(), "doubts": doubts_json(project.doubts)})
        return
    say(advice.summary)
    if len(advice.table):
        say(indent(advice.table.filter(COLUMNS)[:_SHOWN].to_string(index=False, max_colwidth=50), "  "))
    if len(advice.table) > _SHOWN:
        say(f"  … and {len(advice.table) - _SHOWN:,} more.")
    say("\n- ".join([f"\n{advice.outlook}\nThis forecast assumes:", *ASSUMPTIONS]))
    print_notes(advice.notes)
    say(f"Wrote {out}." if out else "Add --out next.csv to save the list with the items' own columns.")
