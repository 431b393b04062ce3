"""`mlabel rank`: comparisons in, a leaderboard with intervals out."""

from dataclasses import asdict

import pandas as pd

from mlabel_core.analysis.ranking import findings, leaderboard
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_notes, print_questions_json, print_table, progress_bar, say
from mlabel_core.work.export import table_format, write_table

MOST_ROWS = 20


def run(request: Request) -> None:
    """Prints each question's leaderboard, and writes every option's score if --out names a file."""
    if out := request.out:  # Refused before the wait, not after it.
        table_format(out)
    project = request.project()
    with progress_bar() as report:
        found = {name: leaderboard.rank(each.data, on_progress=report) for name, each in project.by_question.items()}
    if out:
        table = pd.concat({name: each.to_frame() for name, each in found.items()}, names=["question"])
        write_table(table.reset_index(0, drop=len(found) == 1).reset_index(drop=True), out)
    if request.as_json:
        each = {name: one.to_json() for name, one in found.items()}
        print_questions_json(each, notes=[*map(asdict, project.data.notes)])
        return
    for name, ranking in found.items():
        say(f"{name if len(found) > 1 else ranking.data.name}: {ranking.data.describe()}.")
        table = findings.leaderboard_table(ranking)
        title = f"The best {MOST_ROWS} of {len(table):,}" if len(table) > MOST_ROWS else "Ranking"
        print_table(title, table[:MOST_ROWS])
        if ranking.judges:
            print_table("Each judge's ranking", findings.judges_table(ranking))
        causes = map(". ".join, findings.findings(ranking))
        say("\n".join(["", findings.headline(ranking), *findings.notes(ranking), "", *causes, ""]))
    print_notes(project.data.notes)
    say(f"Wrote {out}." if out else "Add --out ranking.csv to save every option's score.")
