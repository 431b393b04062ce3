"""`mlabel saved`: the work that the dashboard has stored on this computer."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mlabel_core.cli.terminal import json_option, print_json, say
from mlabel_core.data.errors import InputError
from mlabel_core.support.wording import counted

if TYPE_CHECKING:
    from mlabel_core.work.store import Listing, Store

_SHORT_KEY = 8


@click.group("saved", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, open, export or delete saved work. The start of a KEY will do."""
    if context.invoked_subcommand is None:
        context.invoke(list_work, as_json=as_json)


@command.command("list")
@json_option
def list_work(as_json: bool) -> None:
    """List the saved work, the latest first."""
    store = _store()
    listing = store.listing()
    if as_json:
        print_json([work._asdict() for work in listing])
        return
    if not listing:
        say(f"No work is saved in {store.path}.")
        return
    say(f"{'KEY':{_SHORT_KEY}}  {'CHANGED':16}  {'DECISIONS':>9}  {'MB':>7}  NAME")
    for work in listing:
        changed = datetime.fromisoformat(work.changed).astimezone()
        size, name = max(work.bytes / 1e6, 0.1), " ".join(work.name.split())
        say(f"{work.key[:_SHORT_KEY]}  {changed:%Y-%m-%d %H:%M}  {work.decisions:9,}  {size:7,.1f}  {name}")
    say(f"\n{store.path} uses {store.path.stat().st_size / 1e6:,.1f} of {store.limit_mb:,} MB.")
    say('"mlabel saved open KEY" goes back to a piece of work.')


@command.command("open")
@click.argument("key")
@click.option("--port", type=click.IntRange(1, 65535), help="The port to listen on.")
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
def open_work(key: str, port: int | None, no_browser: bool) -> None:
    """Open the dashboard on this work."""
    from mlabel_core.cli import app

    page = f"review?work={_find(key).key}"
    click.get_current_context().invoke(app.command, page=page, port=port, no_browser=no_browser)


@command.command("export")
@click.argument("key")
@click.option("--out", required=True, metavar="FILE", help="The work file to write, such as work.mlabel.")
def export_work(key: str, out: str) -> None:
    """Write this work as one file, which the dashboard and the other commands open."""
    from mlabel_core.work.export import write_atomically
    from mlabel_core.work.record import pack
    from mlabel_core.work.work import Work

    work = _find(key)
    with suppress(InputError):  # Opening migrates earlier work. Work that no longer opens is written as it is.
        Work.open(_store(), work.key)
    write_atomically(out, pack(_store().load(work.key).record))
    say(f"Wrote {_described(work)} to {out}.")


@command.command("delete")
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Do not ask first.")
def delete_work(keys: tuple[str, ...], yes: bool) -> None:
    """Delete this work for good: its files, settings and decisions."""
    chosen = dict.fromkeys(map(_find, keys))
    if not yes:
        for work in chosen:
            say(_described(work))
        click.confirm("Delete for good?", abort=True)
    for work in chosen:
        _store().delete(work.key)
        say(f"Deleted {_described(work)}.")


def _store() -> "Store":
    """Returns a `Store`, the database of saved work. It is imported here so that `mlabel --help` stays quick."""
    from mlabel_core.work.store import Store

    return Store()


def _find(given: str) -> "Listing":
    """Returns a `Listing`, with the key, name and size of one piece of saved work. The user gives its key, the start of
    its key, or a web address that holds it.
    """
    start = given.rpartition("work=")[2].partition("&")[0].strip().lower()
    found = [work for work in _store().listing() if start and work.key.startswith(start)]
    if not found:
        raise InputError(f'No saved work has a key that starts with "{start}". "mlabel saved" lists the keys.')
    if len(found) > 1:
        raise InputError(f'{len(found)} keys start with "{start}". Give more of the key.')
    return found[0]


def _described(work: "Listing") -> str:
    """Returns a phrase with the work's name and its number of decisions, for a message."""
    return f'"{work.name}" ({counted(work.decisions, "decision")})'
