"""The next votes of a work: the advice in the light of its decisions, and the file for a labelling tool."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from mlabel_core.analysis.allocation.advice import COLUMNS, Advice
from mlabel_core.data.content import CARRIED_ID, CARRIED_PREFIX
from mlabel_core.inference.result import Result
from mlabel_core.work.export import FORMATS, table_bytes
from mlabel_core.work.project import Project

LIST_FORMATS = {"json": "Label Studio", **FORMATS}


class _Task(msgspec.Struct):
    """The part of a task in Label Studio's export that a list of next votes carries on."""

    id: int | str = ""
    data: dict[str, Any] = {}


def on_auto(project: Project) -> Project:
    """Returns a `Project` with "auto" as every question's method, since no other calibrates its posteriors."""
    for name, each in project.by_question.items():
        project = project.choosing(name, settings={**each.chosen.settings, "method": "auto"})
    return project


def advise_on(project: Project, results: Mapping[str, Result], budget: int, max_votes: int | None) -> Advice:
    """Returns the `Advice` on which items need more votes, from each question's fit, leaving out decided items."""
    is_decided = np.array([project.on(name).decisions.is_decided for name in results])
    return Advice(results, budget, max_votes, decided=is_decided, unusable=project.decisions.is_unusable)


def list_file(project: Project, advice: Advice, format: str, files: Iterable[bytes] = ()) -> bytes:
    """Returns the bytes of a file that lists the items to vote on next, in one of LIST_FORMATS.

    Label Studio's tasks hold the data that they had in its export, with their lists, objects and numbers intact. The
    export is among the work's uploads, or else among `files`.
    """
    if format != "json":
        return table_bytes(advice.table, format)
    is_its_export = "Label Studio" in project.as_read.origin.tool
    originals = _task_data([*(upload.content for upload in project.uploads), *files] if is_its_export else [])
    tasks = []
    for line in table_bytes(advice.table, "jsonl").splitlines():
        row = json.loads(line)
        if (original := originals.get(row[CARRIED_ID])) is not None:
            ours = {name: row[name] for name in (*COLUMNS, CARRIED_ID) if name in row}
            row = ours | _without(original, advice.withheld)
        tasks.append({"data": row})
    return json.dumps(tasks, ensure_ascii=False, indent=1).encode()


def _task_data(files: Iterable[bytes]) -> dict[str, dict[str, Any]]:
    """Returns a dict of each task's "data" in Label Studio's exports, keyed by CARRIED_PREFIX and the task's id. The
    first export wins.
    """
    originals: dict[str, dict[str, Any]] = {}
    for content in files:
        # Its flat exports have no such data, and the list's own columns then serve.
        with suppress(ValueError):
            for task in msgspec.convert(json.loads(content), list[_Task]):
                if CARRIED_ID not in task.data:
                    originals.setdefault(f"{CARRIED_PREFIX}{task.id}", task.data)
    return originals


def _without(data: dict[str, Any], columns: tuple[str, ...], path: str = "") -> dict[str, Any]:
    """Returns a copy of a nested dict without these columns, each named by its key or by its path of keys with dots."""
    return {
        key: _without(value, columns, f"{path}{key}.") if isinstance(value, dict) else value
        for key, value in data.items()
        if key not in columns and f"{path}{key}" not in columns
    }
