"""New work for a vote: a ready exercise, or the owner's own items and classes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key, folded
from mlabel_core.reading.columns.names import spelled
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.reader import read_table
from mlabel_core.reading.sources import pictures_in
from mlabel_core.support.wording import listed
from mlabel_core.teaching.classroom import EXERCISES
from mlabel_core.work.export import table_bytes
from mlabel_core.work.project import Project
from mlabel_core.work.voting.poll import with_rules

_UNNAMED_QUESTION = "Which is it?"


def exercise_project(slug: str) -> Project:
    """Returns a new `Project` with the items, answers and rules of a ready-made classroom exercise, and no votes."""
    exercise = EXERCISES[slug]
    project = unvoted_project(exercise.table(), {exercise.question: exercise.classes}, exercise.title)
    return with_rules(project, exercise=slug, prompt=exercise.question, per_voter=exercise.per_voter)


def items_project(files: Sequence[Upload], typed_items: str, typed_classes: str) -> Project:
    """Returns a new project with no votes, whose items are a table's rows, the typed lines or a zip's pictures."""
    classes = _questions(typed_classes)
    zips = [Upload(file.name, file.content, "pictures") for file in files if file.name.lower().endswith(".zip")]
    tables = [read_table(file) for file in files if not file.name.lower().endswith(".zip")]
    lines = list({folded(line): line.strip() for line in typed_items.splitlines() if line.strip()}.values())
    if len(tables) + bool(lines) > 1:
        raise InputError("Give the items once: as one table, or typed. Pictures go in a zip.")
    if tables or lines:
        items = tables[0] if tables else pd.DataFrame({"text": lines})
        # Voters never see the id, so a column such as "question" or "stimulus" must not be taken for it.
        ids = spelled((name for name in items.columns if items[name].is_unique), "item", "item_id", "id")
        items = items.set_index(ids) if ids else items.set_axis(pd.RangeIndex(1, len(items) + 1))
    else:
        items = pd.DataFrame(index=[picture.name for picture in pictures_in(zips)])
    if not len(items):
        raise InputError("There are no items. Upload a table or a zip of pictures, or type the items.")
    project = unvoted_project(items, classes, Path(files[0].name).stem if files else "Typed items", *zips)
    # The classes keep the order in which they were typed, which matters on a scale. A lone question is renamed.
    for question in project.datasets:
        project = project.choosing(question, order=tuple(classes.get(question) or next(iter(classes.values()))))
    return with_rules(project, columns=["text"] if lines else None, prompt=next(iter(classes)))


def unvoted_project(items: pd.DataFrame, classes: Mapping[str, Sequence[str]], name: str, *pictures: Upload) -> Project:
    """Returns a new project with no votes, on a table that is indexed by item, and with each question's classes."""
    table = items.drop(columns="item", errors="ignore").rename_axis("item").reset_index()
    stated = {question: {"classes": list(names)} for question, names in classes.items()}
    options = ReadOptions(per_question=stated, columns={"item": "item"}, accept=("all",))
    return Project.read([Upload("items.csv", table_bytes(table, "csv"), "items"), *pictures], options, name=name)


def _questions(typed: str) -> dict[str, list[str]]:
    """Returns each question's classes by its name, from typed lines such as "Topic: sport, food", or from one class a
    line.
    """
    lines = [line for line in typed.replace(";", ",").splitlines() if line.strip()]
    questions: dict[str, dict[str, str]] = {}
    for question, _, names in (line.rpartition(":") for line in lines):
        own = questions.setdefault(question.strip() or _UNNAMED_QUESTION, {})
        own.update({class_key(name.strip()): name.strip() for name in names.split(",") if name.strip()})
    if short := [question for question, own in (questions or {_UNNAMED_QUESTION: {}}).items() if len(own) < 2]:
        raise InputError(f"The question {listed(short)} needs two classes or more. Part them by commas: yes, no.")
    return {question: list(own.values()) for question, own in questions.items()}
