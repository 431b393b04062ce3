"""`mlabel simulate`: made-up items and a simulated crowd, as files."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import click

from mlabel_core.cli.terminal import progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted
from mlabel_core.teaching.experiments.world import MAX_VOTES, SCENES, SHAPES, World

_PLAIN = World(items=300, assessors=8, votes_per_item=3)


@click.command(epilog=f"It writes up to {MAX_VOTES:,} votes. Other options override a scene's own values.")
@click.option("--out", required=True, metavar="FOLDER", type=click.Path(path_type=Path), help="Where to write.")
@click.option("--scene", type=click.Choice(SCENES, case_sensitive=False), help="The data of a playground scene.")
@click.option("--seed", type=int, help=f"The same seed gives the same files. [default: {_PLAIN.seed}]")
@click.option("--items", type=int, help=f"[default: {_PLAIN.items}]")
@click.option("--classes", type=int, help=f"[default: {_PLAIN.classes}]")
@click.option("--features", type=int, help=f"[default: {_PLAIN.features}]")
@click.option("--assessors", type=int, help=f"[default: {_PLAIN.assessors}]")
@click.option("--votes-per-item", type=int, help=f"[default: {_PLAIN.votes_per_item}, or in a scene every assessor]")
@click.option("--skill", type=float, help=f"The mean chance that a vote is right. [default: {_PLAIN.skill}]")
@click.option("--expert/--no-expert", default=None, help="Make one assessor nearly always right.")
@click.option("--shape", type=click.Choice(SHAPES, case_sensitive=False), help=f"[default: {_PLAIN.shape}]")
@click.option("--overlap", type=float, help=f"Of the classes, from 0 to 1. [default: {_PLAIN.overlap}]")
@click.option("--distractors", type=int, help="Wrong classes that get one extra vote on each item.")
@click.option("--misled", type=float, help="The share of items on which a vote goes to a distractor instead.")
@click.option("--unvoted", type=float, help="The share of items that get no vote.")
@click.option("--format", "suffix", type=click.Choice(["csv", "parquet"], case_sensitive=False), default="csv")
def command(out: Path, scene: str | None, suffix: str, **options: Any) -> None:
    """Write votes, items and gold from simulated assessors."""
    given = {name: value for name, value in options.items() if value is not None}
    base = SCENES[scene].world if scene else _PLAIN
    if given.get("assessors", base.assessors) < (base.votes_per_item or 0):
        given.setdefault("votes_per_item", None)
    world = replace(base, **given)

    from mlabel_core.teaching.experiments.simulation import simulate
    from mlabel_core.work.export import table_bytes

    with progress_bar() as on_progress:
        on_progress("Simulating", 0)
        tables = simulate(world)
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f'Cannot make the folder "{out}": {error.strerror}. Choose another place.') from error
        for position, (role, table) in enumerate(tables.by_role().items(), start=1):
            on_progress(f"Writing {role}.{suffix}", position / 4)
            _write_beside(out / f"{role}.{suffix}", table_bytes(table, suffix))
    size = f"{counted(len(tables.votes), 'simulated vote')} on {counted(world.items, 'item')}"
    say(f"Wrote {size} to {out}: votes.{suffix}, items.{suffix} and gold.{suffix}.")


def _write_beside(path: Path, content: bytes) -> None:
    """Writes the file. A different file that was there is kept under a new name, which is printed."""
    from mlabel_core.work.export import write_atomically

    try:
        earlier = path.read_bytes() if path.is_file() else content
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}. Choose another folder.') from error
    if earlier != content:
        backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        write_atomically(backup := next(each for each in backups if not each.exists()), earlier)
        say(f"Kept what was there before as {backup.name}.")
    write_atomically(path, content)
