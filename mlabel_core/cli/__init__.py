"""The `mlabel` command. Each subcommand imports the heavy libraries only when it runs, so that help is instant."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from mlabel_core import __version__
from mlabel_core.cli.commands import DATA_COMMANDS
from mlabel_core.data.errors import InputError

COMMANDS = ("app", *DATA_COMMANDS, "simulate", "paper", "saved")


class Commands(click.Group):
    """The subcommands. One that reads no votes is `command` in the module of its name, imported when asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Returns the commands' names, in the order of the help."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Returns the command of this name, importing its module, or None if there is none."""
        if cmd_name not in COMMANDS:
            return None
        return DATA_COMMANDS.get(cmd_name) or import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        """Runs the subcommand and returns what it returns. Bad input becomes one message and exit status 2."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            # Without a context, click prints the message and no usage.
            raise click.UsageError(str(error)) from error


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context) -> None:
    """Turn several assessors' votes into labels. With no command, open the dashboard."""
    # Python's own collections of garbage, during the imports and at exit, would take a fifth of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if context.invoked_subcommand is None:
        context.invoke(import_module(f"{__name__}.app").command)
