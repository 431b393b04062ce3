"""`mlabel rank`: comparisons in, a leaderboard with intervals out."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mlabel_core.cli.inputs import project_options, spare_inputs
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, progress_bar, say

if TYPE_CHECKING:
    from mlabel_core.analysis.ranking.leaderboard import Ranking
    from mlabel_core.work.project import Project

MOST_ROWS = 20


@click.command("rank")
@project_options
@click.option(
    "--judge", metavar="ASSESSOR", multiple=True, help="Rank by this model apart, and compare it with people."
)
@click.option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .xlsx, .parquet or .jsonl file.")
@json_option
def command(
    load: Callable[[], "Project"], judge: tuple[str, ...], exclude: tuple[str, ...], out: Path | None, as_json: bool
) -> None:
    """Rank options from comparisons of two at a time, with intervals."""
    import pandas as pd

    from mlabel_core.analysis.judging.marking import everyone_in, find_assessors
    from mlabel_core.analysis.ranking.leaderboard import rank
    from mlabel_core.work.export import table_format, write_table

    if out:  # Refused before the wait, not after it.
        table_format(out)
        spare_inputs(out)
    project = load()
    if judge or exclude:
        judges, excluded = (set(find_assessors(each, everyone_in(project.datasets))) for each in (judge, exclude))
        project = replace(project, judges=project.judges | judges, excluded=project.excluded | excluded)
    with progress_bar() as report:
        found = {name: rank(each.data, on_progress=report) for name, each in project.by_question.items()}
        tables = {name: each.to_frame() for name, each in found.items()}
    if out:
        table = pd.concat(tables, names=["question"]).reset_index(0, drop=len(tables) == 1)
        write_table(table.reset_index(drop=True), out)
    if as_json:
        each = {name: one.to_json() | {"notes": list(map(asdict, one.data.notes))} for name, one in found.items()}
        print_json(
            {"doubts": doubts_json(project.doubts), **({"questions": each} if len(each) > 1 else each.popitem()[1])}
        )
        return
    for name, ranking in found.items():
        say(f"{name if len(found) > 1 else ranking.data.name}: {ranking.data.describe()}.")
        _describe(ranking)
    print_notes(project.data.notes)
    say(f"Wrote {out}." if out else "Add --out ranking.csv to save every option's score.")


def _describe(ranking: "Ranking") -> None:
    from mlabel_core.analysis.ranking import findings

    table = findings.leaderboard_table(ranking)
    say(f"{findings.headline(ranking)}\n\n{table.head(MOST_ROWS).to_string(index=False)}")
    more = [f"And {len(table) - MOST_ROWS:,} more."] if len(table) > MOST_ROWS else []
    say("\n".join([*more, "", *findings.notes(ranking), *map(". ".join, findings.findings(ranking)), ""]))
    if ranking.judges:
        say(f"{findings.judges_table(ranking).to_string(index=False)}\n")
