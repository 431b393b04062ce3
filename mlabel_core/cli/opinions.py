"""`mlabel opinions`: votes in, each item's estimated shares of opinion out."""

from dataclasses import asdict
from pathlib import Path

import click

from mlabel_core.cli.inputs import Load, out_option, project_options
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, progress_bar, say
from mlabel_core.support.wording import counted


@click.command("opinions")
@project_options
@out_option()
@json_option
def command(load: Load, out: Path | None, as_json: bool) -> None:
    """Estimate how people would divide on each item, as soft labels."""
    from mlabel_core.analysis.opinion.estimate import CONSENSUS, estimate_opinions, opinions_table
    from mlabel_core.work.export import table_format, write_table

    if out:  # Refused before the wait, not after it.
        table_format(out)
    project = load()
    questions = {name: each.undecided for name, each in project.by_question.items()}
    with progress_bar() as report:
        estimates = {name: estimate_opinions(data, report) for name, data in questions.items()}
        if out:
            write_table(opinions_table(estimates), out)
    notes = {name: (*data.notes, *estimates[name].notes) for name, data in questions.items()}
    if as_json:
        each = {name: estimates[name].to_json() | {"notes": list(map(asdict, notes[name]))} for name in questions}
        whole = {"questions": each} if len(each) > 1 else next(iter(each.values()))
        print_json({"doubts": doubts_json(project.doubts), **whole})
        return
    for name, data in questions.items():
        say(f"{name if len(questions) > 1 else data.name}: {data.describe()}.")
        found = estimates[name].division_counts()
        say(
            f"{estimates[name].model.describe()}\nPeople divide on {counted(found['divided'], 'item')} and agree on "
            f"{found['agreed']:,}, where one class would have at least {CONSENSUS:.0%}. Too few votes to say: "
            f"{found['open']:,}.\n"
        )
    print_notes(dict.fromkeys(note for held in notes.values() for note in held))
    say(f"Wrote {out}." if out else "Add --out opinions.csv to save each item's shares.")
