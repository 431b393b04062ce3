"""New work for a vote: a ready exercise, or the owner's own items and classes."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key, folded
from mlabel_core.data.picture import is_picture_name
from mlabel_core.reading import read_table
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.wording import listed
from mlabel_core.teaching.classroom import EXERCISES
from mlabel_core.work.export import table_bytes
from mlabel_core.work.project import Project
from mlabel_core.work.voting.poll import with_rules


def exercise_project(slug: str) -> Project:
    """Returns new work that holds the exercise's items, answers and rules, and no votes."""
    exercise = EXERCISES[slug]
    table = exercise.table()
    classes, gold = {exercise.question: exercise.classes}, dict(table.pop("gold").items())
    project = unvoted_project(table, classes, name=exercise.title, gold=gold)  # type: ignore[arg-type]
    return with_rules(project, exercise=slug, prompt=exercise.question, per_voter=exercise.per_voter)


def items_project(files: Sequence[Upload], typed_items: str, typed_classes: str) -> Project:
    """Returns new work with no votes, on a table's rows, else on the typed lines, else on a zip's pictures."""
    classes = _questions(typed_classes)
    zips = [Upload(file.name, file.content, "pictures") for file in files if file.name.lower().endswith(".zip")]
    tables = [file for file in files if not file.name.lower().endswith(".zip")]
    lines = list({folded(line): line.strip() for line in typed_items.splitlines() if line.strip()}.values())
    if len(tables) + bool(lines) > 1:
        raise InputError("Give the items once: as one table, or typed. Pictures go in a zip.")
    if tables:
        content = read_table(tables[0])
        ids = [name for name in content if folded(name) in ("item", "id", "item_id") and content[name].is_unique]
        content = content.set_index(ids[0]) if ids else content.set_axis(pd.RangeIndex(1, len(content) + 1))
    elif lines:
        content = pd.DataFrame({"text": lines}, index=range(1, len(lines) + 1))
    else:
        content = pd.DataFrame(index=pd.Index([name for file in zips for name in _pictures_in(file)]))
    if not len(content):
        raise InputError("There are no items. Upload a table or a zip of pictures, or type the items.")
    project = unvoted_project(
        content, classes, name=Path(files[0].name).stem if files else "Typed items", pictures=zips
    )
    # The classes keep the order in which they were typed, which matters on a scale. A lone question is renamed.
    for question in project.datasets:
        order = classes.get(question) or next(iter(classes.values()))
        project = project.on(question).choosing(order=tuple(order)).on(project.question)
    return with_rules(project, columns=["text"] if lines else None, prompt=next(iter(classes)))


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


def _questions(typed: str) -> dict[str, list[str]]:
    """Returns each question's classes, from lines such as "Topic: sport, food", or from one class a line."""
    lines = [line for line in typed.replace(";", ",").splitlines() if line.strip()]
    questions: dict[str, dict[str, str]] = {}
    for question, _, names in (line.rpartition(":") for line in lines):
        own = questions.setdefault(question.strip() or "Which is it?", {})
        own.update({class_key(name.strip()): name.strip() for name in names.split(",") if name.strip()})
    if short := [question for question, own in (questions or {"Which is it?": {}}).items() if len(own) < 2]:
        raise InputError(f"The question {listed(short)} needs two classes or more. Part them by commas: yes, no.")
    return {question: list(own.values()) for question, own in questions.items()}


def _pictures_in(file: Upload) -> list[str]:
    """Returns the paths of the pictures in a zip, less hidden files."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            return [name for name in archive.namelist() if is_picture_name(name) and "/." not in f"/{name}"]
    except zipfile.BadZipFile as error:
        raise InputError(f'"{file.name}" is damaged, or is not a zip. Make the zip again.') from error
