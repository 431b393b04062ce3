"""Work that starts from items and classes, for people to vote on in the app."""

from collections.abc import Mapping, Sequence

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
    items = content.drop(columns="item", errors="ignore").rename_axis("item").reset_index()
    files = [Upload("items.csv", table_bytes(items, "csv"), "items"), *pictures]
    if gold:
        files.append(
            Upload("gold.csv", table_bytes(pd.DataFrame(gold.items(), columns=["item", "gold"]), "csv"), "gold")
        )
    stated = {question: {"classes": list(names)} for question, names in classes.items()}
    return Project.read(files, ReadOptions(per_question=stated, columns={"item": "item"}, accept=("all",)), name=name)
