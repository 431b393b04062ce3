"""`mlabel opinions`: votes in, each item's estimated shares of opinion out."""

from dataclasses import asdict

from mlabel_core.analysis.opinion.estimate import CONSENSUS, estimate_opinions, opinions_table
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_notes, print_questions_json, progress_bar, say
from mlabel_core.support.wording import counted
from mlabel_core.work.export import table_format, write_table


def run(request: Request) -> None:
    """Prints on how many items people divide, and writes each item's shares if --out names a file."""
    if out := request.out:  # Refused before the wait, not after it.
        table_format(out)
    questions = {name: each.undecided for name, each in request.project().by_question.items()}
    with progress_bar() as report:
        estimates = {name: estimate_opinions(data, report) for name, data in questions.items()}
        if out:
            write_table(opinions_table(estimates), out)
    notes = {name: (*data.notes, *estimates[name].notes) for name, data in questions.items()}
    if request.as_json:
        each = {name: estimates[name].to_json() | {"notes": list(map(asdict, notes[name]))} for name in questions}
        print_questions_json(each)
        return
    for name, data in questions.items():
        say(f"{name if len(questions) > 1 else data.name}: {data.describe()}.")
        found = estimates[name].division_counts()
        say(
            f"{estimates[name].model.describe()}\nPeople divide on {counted(found['divided'], 'item')} and agree on "
            f"{found['agreed']:,}, where one class would have at least {CONSENSUS:.0%}. Too few votes to say: "
            f"{found['open']:,}.\n"
        )
    print_notes(note for held in notes.values() for note in held)
    say(f"Wrote {out}." if out else "Add --out opinions.csv to save each item's shares.")
