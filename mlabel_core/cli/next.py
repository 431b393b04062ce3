"""`mlabel next`: the items that should get more votes, as a file for a labelling tool."""

from pathlib import Path
from textwrap import indent

from mlabel_core.analysis.allocation.advice import COLUMNS, check_limits
from mlabel_core.analysis.allocation.gain import ASSUMPTIONS
from mlabel_core.cli.fit import fit_all
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_json, print_notes, progress_bar, say
from mlabel_core.work.export import table_format, write_atomically
from mlabel_core.work.next_votes import advise_on, list_file, on_auto

_SHOWN = 10


def run(request: Request) -> None:
    """Prints the items that should get the next votes, and writes the whole list if --out names a file."""
    limits = request.flags["budget"], request.flags["max_votes"]
    check_limits(*limits)
    if out := request.out:
        format = "json" if out.suffix.lower() == ".json" else table_format(out)
    project = on_auto(request.project())
    with progress_bar() as report:
        results, refusals = fit_all(project, request.settings, report)
        report("Choosing", 1)
        advice = advise_on(project, results, *limits)
        if out:
            paths = (Path(name).expanduser() for name in request.flags["files"])
            exports = (path.read_bytes() for path in paths if path.suffix.lower() == ".json")
            write_atomically(out, list_file(project, advice, format, exports))
    for name, refusal in refusals.items():
        say(f'Left out "{name}". {refusal}', err=request.as_json)
    if request.as_json:
        print_json({**advice.to_json(), "doubts": []})
        return
    say(advice.summary)
    if len(advice.table):
        say(indent(advice.table.filter(COLUMNS)[:_SHOWN].to_string(index=False, max_colwidth=50), "  "))
    if len(advice.table) > _SHOWN:
        say(f"  … and {len(advice.table) - _SHOWN:,} more.")
    say("\n- ".join([f"\n{advice.outlook}\nThis forecast assumes:", *ASSUMPTIONS]))
    print_notes(advice.notes)
    say(f"Wrote {out}." if out else "Add --out next.csv to save the list with the items' own columns.")
