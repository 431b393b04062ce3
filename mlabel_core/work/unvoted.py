"""Work that starts from items and classes, for people to vote on in the app."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.work.export import table_bytes
from mlabel_core.work.project import Project


def unvoted_project(
    content: pd.DataFrame,
    classes: Mapping[str, Sequence[str]],
    *,
    name: str,
    gold: Mapping[str, str] | None = None,
    pictures: Sequence[Upload] = (),
) -> Project:
    """Returns work with no votes on these items, which `content` is indexed by, and with each question's classes."""
    items = content.index.astype("str")
    rows = [
        (item, f"class {number}", question, label)
        for question, labels in classes.items()
        for number, label in enumerate(labels)
        for item in (items if number == 0 else items[:1])
    ]
    tables = {
        "votes": pd.DataFrame(rows, columns=["item", "assessor", "question", "label"]),
        "items": content.drop(columns="item", errors="ignore").set_axis(items).rename_axis("item").reset_index(),
        "gold": pd.DataFrame((gold or {}).items(), columns=["item", "gold"]),
    }
    files = [Upload(f"{role}.csv", table_bytes(each, "csv"), role) for role, each in tables.items() if len(each)]  # type: ignore[arg-type]
    read = Project.read([*files, *pictures], ReadOptions(ticks="whole", accept=("all",)), name=name)
    emptied = {
        question: replace(data.without(list(data.assessors)), before_exclusion=None).with_origin(notes=(), doubts=())  # type: ignore[arg-type]
        for question, data in read.datasets.items()
    }
    return replace(read, uploads=read.uploads[1:], reading=replace(read.reading, questions=emptied, doubts=()))
