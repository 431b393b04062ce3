"""What a command was asked: the files to read, the choices to lay over them, and where its answer goes."""

import csv
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from mlabel_core.analysis.judging.marking import everyone_in, find_assessors, unread_models
from mlabel_core.cli.reading_flags import reading_options
from mlabel_core.cli.terminal import progress_bar, say
from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import check_level
from mlabel_core.data.scales import scale_for, voted_classes
from mlabel_core.inference.settings import Settings
from mlabel_core.support.wording import counted, listed, shortened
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
        project = _with_scales(project, self.flags.get("levels", ()), self.flags.get("orders", ()))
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


def _with_scales(project: Project, levels: Sequence[str], orders: Sequence[str]) -> Project:
    """Returns the Project with these levels and orders. A flag that names a question beats one that names none."""
    for flag in levels:
        if "=" in flag and _addressed(project, flag)[0] is None:
            asked = flag.rpartition("=")[0]
            known = listed(list(project.datasets), most=12)
            raise InputError(f'--level names the question "{asked}", but the questions are {known}.')
    level_of, order_of = (dict(_addressed(project, text) for text in given) for given in (levels, orders))
    scaled = project
    for name, each in project.by_question.items():
        text = level_of.get(name, level_of.get(None))
        level = each.chosen.level if text is None else text.strip().lower()
        # An order for all is meant for those questions that have a level.
        steps = order_of.get(name, None if project.has_several and level == "nominal" else order_of.get(None))
        if text is None and steps is None:
            continue
        order = None if level == "nominal" else each.ordering.present_order
        if steps is not None:
            order = next(csv.reader([" ".join(steps.splitlines())], skipinitialspace=True), [])
        try:
            scale_for(each.undecided.classes, voted_classes(each.undecided), level, order)
        except InputError as error:
            if not project.has_several:
                raise
            raise InputError(f'Question "{name}": {error} To give one question a level: --level NAME=LEVEL.') from error
        scaled = scaled.choosing(name, level=level, order=None if order is None else tuple(order))
    if all(each.chosen.level == "nominal" for each in scaled.by_question.values()):
        check_level("nominal", order_of.get(None))
    return scaled


def _addressed(project: Project, text: str) -> tuple[str | None, str]:
    """Returns a pair: the question that a flag's text names before "=", or None, and the value. Names may hold "="."""
    for at in reversed(range(len(text))):
        if text[at] == "=" and (name := project.find_question(text[:at])):
            return name, text[at + 1 :]
    return None, text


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
