"""What a command was asked: the files to read, the choices to lay over them, and where its answer goes."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from mlabel_core.analysis.judging.marking import everyone_in, find_assessors, unread_models
from mlabel_core.cli.reading_flags import reading_options
from mlabel_core.cli.scales import scaled
from mlabel_core.cli.terminal import progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import check_level
from mlabel_core.inference.settings import Settings
from mlabel_core.support.wording import counted, shortened
from mlabel_core.work.opening import read_project
from mlabel_core.work.project import Project


class Request:
    """The arguments of a command that reads votes.

    Attributes:
        flags: the value of each of the command's parameters, by name.
        settings: the fit's settings that were given, which replace those of saved work.
    """

    def __init__(self, flags: Mapping[str, Any]) -> None:
        """Keeps the flags, and refuses a bad level, setting or output before anything is read."""
        self.flags = flags
        self.out: Path | None = flags.get("out")
        self.as_json: bool = flags.get("as_json", False)
        self.settings = self.given(*(field.name for field in fields(Settings)))
        self._options = reading_options(flags)
        self._spare_inputs()
        for text in flags.get("levels", ()):
            check_level(text.rpartition("=")[2].strip().lower(), None)
        Settings(**self.settings)

    def given(self, *names: str) -> dict[str, Any]:
        """Returns a dict with the value of each of these flags that the user gave."""
        return {name: self.flags[name] for name in names if self.flags.get(name) is not None}

    def project(self) -> Project:
        """Returns the Project in the files, with the judges, levels, orders and exclusions that the flags name."""
        project = self.read()
        if names := self.flags.get("judge"):
            unread = unread_models(project.datasets)
            judges = frozenset(find_assessors(names, [*everyone_in(project.datasets), *unread]))
            if judges & set(unread):  # To name a model whose predictions the export holds is to ask for them.
                self._options["predictions"] = "votes"
                project = self.read()
            project = project.with_assessors(judges=judges)
        project = scaled(project, self.flags.get("levels", ()), self.flags.get("orders", ()))
        if names := self.flags.get("exclude"):
            everyone = everyone_in(project.datasets)
            project = project.with_assessors(excluded=project.assessors.excluded | set(find_assessors(names, everyone)))
            if project.assessors.excluded >= set(everyone):
                raise InputError("That would exclude every assessor. Keep at least one.")
        return project

    def read(self, *, may_doubt: bool = False) -> Project:
        """Returns the Project in the files, as the reading flags alone make it.

        Unless it `may_doubt`, a doubt about the reading is a question on a terminal, and elsewhere an InputError.
        """
        with progress_bar() as on_progress:
            project = read_project(*self.flags["files"], on_progress=on_progress, **self._options)
        if not project.doubts or (may_doubt and not self.flags["strict"]):
            return project
        if self.flags["strict"] or not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise InputError(f"The reading is not certain, so no figure is given.\n\n{describe_doubts(project)}")
        say(describe_doubts(project), err=True)
        choices = click.IntRange(0, max(len(project.reading.readings), 1))
        if not (number := click.prompt("Which reading is right (0 for none)?", type=choices, err=True)):
            raise InputError("No reading was chosen.")
        self._options |= {"accept": ("all",)} if number == 1 else {"reading": number}
        return self.read()

    def _spare_inputs(self) -> None:
        """Raises an InputError if the file to be written is one of the inputs, by whatever name."""
        out = self.out or self.flags.get("save_mapping")
        names = [name for role in ("files", "items", "gold", "assessors", "pictures") for name in self.flags[role]]
        # `inspect` may save a mapping over the one that it has read.
        names += [self.flags["hierarchy"], self.flags["mapping"] if self.out else None]
        for name in filter(None, names):
            with suppress(OSError, RuntimeError):  # The output is new, or the reader will explain what is amiss.
                if out and out.expanduser().samefile(Path(name).expanduser()):
                    raise InputError(f'That would overwrite "{out}", which is an input. Choose another name.')


def describe_doubts(project: Project) -> str:
    """Returns a text of several lines: the doubts about a reading, and each reading on offer with its flag."""
    lines = [f"Doubt: {doubt.message}" for doubt in project.doubts]
    for number, offer in enumerate(project.reading.readings, 1):
        lines += ["", f"{number}. {offer.sentence}"]
        if votes := [f'{each.assessor} "{each.label}" on {shortened(each.item, 30)}' for each in offer.examples]:
            lines.append(f"   For example: {'; '.join(map(str.lstrip, votes))}")
        kept = f"{counted(offer.votes, 'vote')} kept, {offer.dropped:,} dropped."
        lines.append(f"   {kept} To take it, add --reading {number}")
    accept = " ".join(dict.fromkeys(f"--accept {doubt.code}" for doubt in project.doubts))
    lines += ["", f"{accept} takes the first too. If none is right, state yours with --layout and --column NAME=ROLE."]
    return "\n".join([*lines, "`mlabel inspect --save-mapping FILE` keeps the choice for --mapping FILE."])
