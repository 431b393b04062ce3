"""`mlabel rank`: comparisons in, a leaderboard with intervals out."""

from dataclasses import asdict
from pathlib import Path

import click

from mlabel_core.cli.inputs import Load, out_option, project_options
from mlabel_core.cli.measuring import JudgingCommand, judge_option, print_table
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, progress_bar, say

MOST_ROWS = 20


@click.command("rank", cls=JudgingCommand)
@project_options
@judge_option
@click.option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
@out_option()
@json_option
def command(load: Load, exclude: tuple[str, ...], out: Path | None, as_json: bool) -> None:
    """Rank options from comparisons, with intervals."""
    import pandas as pd

    from mlabel_core.analysis.judging.marking import everyone_in, find_assessors
    from mlabel_core.analysis.ranking import findings, leaderboard
    from mlabel_core.work.export import table_format, write_table

    if out:  # Refused before the wait, not after it.
        table_format(out)
    project = load()
    if exclude:
        excluded = find_assessors(exclude, everyone_in(project.datasets))
        project = project.with_assessors(excluded=project.assessors.excluded | set(excluded))
    with progress_bar() as report:
        found = {name: leaderboard.rank(each.data, on_progress=report) for name, each in project.by_question.items()}
    if out:
        table = pd.concat({name: each.to_frame() for name, each in found.items()}, names=["question"])
        write_table(table.reset_index(0, drop=len(found) == 1).reset_index(drop=True), out)
    if as_json:
        each = {name: one.to_json() for name, one in found.items()}
        whole = {"questions": each} if len(each) > 1 else each[project.question]
        print_json({**whole, "notes": [*map(asdict, project.data.notes)], "doubts": doubts_json(project.doubts)})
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
