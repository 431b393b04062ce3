"""Opens work of format 1, which had one question and kept no record of how its files were read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlabel_core.progress import Progress
from mlabel_core.project.log import Log
from mlabel_core.project.project import Project
from mlabel_core.reading import read_files
from mlabel_core.reading.options import ReadOptions, Upload

# What its labels and choices call their question, until the files are read and it has a name.
QUESTION = ""


def migrated(choices: Mapping[str, Any]) -> dict[str, Any]:
    """Its choices in format 2. Its log needs no change."""
    kept = dict(choices)
    own = {"settings": kept.pop("settings"), "level": kept.pop("level", "nominal"), "order": kept.pop("order", None)}
    return kept | {"settled": {}, "outline": {}, "moved": {}, "judges": [], f"question/{QUESTION}": own}


def read_again(
    uploads: Sequence[Upload], options: ReadOptions, name: str, log: Log, on_progress: Progress | None
) -> Project:
    """Its files as they read today, at the question that it had."""
    reading = read_files(uploads, options, settled={}, on_progress=on_progress)
    project = Project.of(reading, uploads, options, name)
    return replace(project, moved={QUESTION: project.primary} if project.primary else {})
