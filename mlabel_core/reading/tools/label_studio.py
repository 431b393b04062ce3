"""Label Studio's exports."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from mlabel_core.reading.cells import Cells, is_true, joined, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.nested import as_list, as_object, objects, parsed, records
from mlabel_core.reading.tools.export import Export, VoteTable
from mlabel_core.reading.tools.flattening import with_checkbox_questions

NAME = "Label Studio"

_BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement", "was_cancelled", "ground_truth")
_TRUE = (True, "true", "True", "TRUE")
_ANSWER_TYPES = ("", "choices", "taxonomy", "rating", "number", "pairwise")
_REGION = {"start", "x", "points", "startOffset"}
_UPLOAD_PREFIX = r"^.*upload/\d+/(?:[0-9a-f]{8}-)?"


def has_tasks(export: Export) -> bool:
    """Returns whether the records are Label Studio's tasks, or annotations that hold their task."""
    if export.has("result completed_by task"):
        return True
    return export.has("data annotations|completions") and any(map(as_object, export.frame[export.column("data")][:20]))


def tasks_of(export: Export) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Yields pairs of a task, whose "id" is its number if it has none, and the list of its annotations."""
    for number, task in enumerate(records(export.frame), 1):
        if "completed_by" in task:  # Cloud storage gets a file per annotation, with its task inside.
            task = (as_object(task.get("task")) or {"id": task.get("task")}) | {"annotations": [task]}
        yield task | {"id": task.get("id") or number}, objects(task.get("annotations") or task.get("completions"))


def is_cancelled(annotation: dict[str, Any]) -> bool:
    """Returns whether the assessor skipped the task instead of submitting this annotation."""
    return annotation.get("was_cancelled") in _TRUE or annotation.get("skipped") in _TRUE


def author_of(cell: Any) -> str | None:
    """Returns the address or else the id of the user in a cell, or None. Some exports write the id 1 as 1.0."""
    user = parsed(cell)
    who = text_of(user.get("email") or user.get("id") if isinstance(user, dict) else user)
    return who[:-2] if who and who.endswith(".0") and who[:-2].isdigit() else who


def read_tasks(export: Export) -> Export:
    """Returns Label Studio's full JSON as an `Export` with a row for each vote."""
    table = VoteTable(export)
    for task, annotations in tasks_of(export):
        table.item(task["id"], as_object(task.get("data")))
        for _ in as_list(task.get("drafts")):
            table.skip("draft")
        for annotation in annotations:
            _add_annotation(table, annotation)
        for listed in as_list(task.get("predictions")):
            # Newer exports list only a prediction's id, and copy it into the annotations that started from it.
            copies = (as_object(each.get("prediction")) for each in annotations)
            prediction = as_object(listed) or next((each for each in copies if str(each.get("id")) == str(listed)), {})
            model = text_of(prediction.get("model_version")) or "prediction"
            for question, label in (answers := _answers(prediction)):
                table.suggestion(model, label, question, "prediction")
            if not answers:
                table.skip("prediction", "by a model")
    return table.finish()


def _add_annotation(table: VoteTable, annotation: dict[str, Any]) -> None:
    """Adds one annotation's answers to the table as votes, unless the annotation was cancelled."""
    if is_cancelled(annotation):
        table.skip("cancelled annotation")
        return
    who = author_of(annotation.get("completed_by")) or table.export.origin.owner
    time = annotation.get("updated_at") or annotation.get("created_at")
    table.seen(who, time=time)
    for question, label in (answers := _answers(annotation)):
        gold = text_of(label) if annotation.get("ground_truth") in _TRUE else None
        table.vote(who, label, question, time, gold)
    if len(answers) < len(results := as_list(annotation.get("result"))) or not answers:
        kinds = ", ".join({str(each.get("type")): None for each in objects(results)})
        noun = "further answer" if answers else "annotation"
        table.skip(noun, 'with no class. The layout "marks" reads spans and boxes' if kinds else "with no class", kinds)


def _answers(annotation: dict[str, Any]) -> list[tuple[Any, list[Any]]]:
    """Returns a pair for each question that the annotation answers: its name, and the list of what was chosen."""
    results = [each for each in objects(annotation.get("result")) if str(each.get("type", "")).lower() in _ANSWER_TYPES]
    return [(each.get("from_name"), chosen) for each in results if (chosen := _chosen(as_object(each.get("value"))))]


def _chosen(value: dict[str, Any]) -> list[Any]:
    """Returns a list of the classes, rating or number in a result's value, which is empty for a span or region."""
    if not _REGION.isdisjoint(value):
        return []
    # A class in a taxonomy is the path to it.
    paths = as_list(value.get("choices") or value.get("taxonomy"))
    chosen = ["/".join(map(str, path)) if isinstance(path, list) else path for path in paths]
    return chosen or [value[key] for key in ("rating", "number", "selected") if value.get(key) is not None]


def read_annotations(export: Export) -> Export:
    """Returns Label Studio's CSV or JSON-MIN as an `Export` with its item, assessor and time settled."""
    export = export.assign_first(item="id", assessor="annotator", time="updated_at|created_at")
    export = export.assign("ignore", [column for column in map(export.column, _BOOKKEEPING) if column in export.free])
    export = export.without(is_true(export.texts("was_cancelled")), "cancelled annotation")
    frame, plain, regions = export.frame, {}, []
    for column in export.having("item") + export.having("assessor"):
        plain[column] = frame[column].map(author_of).astype("str")
    for column in export.free:
        if frame[column].dtype == object or text_cells(frame[column]).str.match(r'\[?\{"').any():
            values = [objects(cell) for cell in frame[column]]
            if any(_REGION & value.keys() for each in values for value in each):
                regions.append(column)
            elif any(answers := [_chosen(each[0]) if each else [] for each in values]):
                cells = [answer or parsed(cell) for answer, cell in zip(answers, frame[column], strict=True)]
                plain[column] = text_cells(pd.Series(cells, frame.index, object))
    export = export.with_cells(plain).assign("ignore", regions)
    if regions and not any(Profile.of(export.frame[column]).is_class_like for column in export.free):
        raise export.no_classes_error(["spans or regions"])
    return export


def with_installs_joined(tables: list[Export]) -> list[Export]:
    """Returns the list of exports with all of Label Studio's joined into one, and its tick-all questions found.

    When each assessor runs an install of their own, every file says annotator 1 and numbers the tasks in its own way.
    A flat export's tick-all questions show only once the files are joined, since each has one answer for an item.
    """
    return [with_checkbox_questions(t) if t.tool == NAME and not t.having("label") else t for t in _as_one(tables)]


def _as_one(tables: list[Export]) -> list[Export]:
    """Returns the list of exports with Label Studio's joined, their tasks matched and their assessors told apart."""
    exports = [table for table in tables if table.tool == NAME and table.having("assessor") and table.having("item")]
    # JSON exports have their label column already, and flat ones have yet to find it.
    if len(exports) < 2 or len({bool(table.having("label")) for table in exports}) > 1:
        return tables
    first = exports[0]
    item, assessor = first.having("item")[0], first.having("assessor")[0]
    renamed = (t.frame.rename(columns={t.having("item")[0]: item, t.having("assessor")[0]: assessor}) for t in exports)
    frame = pd.concat(renamed, ignore_index=True)
    whole = replace(
        first.moved(name=f"{first.origin.name} and the exports with it"),
        frame=frame,
        roles={column: role for each in reversed(exports) for column, role in each.roles.items() if column in frame},
        ticked=frozenset().union(*(each.ticked for each in exports)),
        judges=tuple(dict.fromkeys(judge for each in exports for judge in each.judges)),
        notes=tuple(note for each in exports for note in each.notes),
        doubts=tuple(doubt for each in exports for doubt in each.doubts),
    )
    file = pd.Series([number for number, each in enumerate(exports) for _ in range(len(each.frame))])

    if (content := _content(whole)) is not None:
        content = content.groupby([file, frame[item]]).transform("first")
        if _numbered_differently(pd.DataFrame({"file": file, "id": frame[item], "content": content})):
            frame[item] = content
            whole = whole.assign("content", [column for column in whole.free if Profile.of(frame[column]).is_address])
            whole = whole.noting("separate-installs", "matched tasks by content, since the files' ids differ.")
    is_person = frame[assessor].notna() & ~frame[assessor].isin(whole.judges)
    if _share_a_login(frame[is_person], file[is_person], item, assessor):
        owners = [each.origin.owner for each in exports]
        if len(set(owners)) < len(owners):
            owners = [f"{owner} ({number})" for number, owner in enumerate(owners, 1)]
        frame[assessor] = file.map(owners.__getitem__).where(is_person, frame[assessor])
        whole = whole.noting("separate-installs", "the files share one login, so each file's name is its assessor.")
    return [whole if table is first else table for table in tables if table is first or table not in exports]


def _content(table: Export) -> "Cells | None":
    """Returns a Series of texts that tells the tasks apart, by the uploaded file's name or else the text, or None."""
    profiles = {column: Profile.of(table.frame[column]) for column in table.free}
    texts = [column for column, profile in profiles.items() if profile.words >= 4 and not names.says(column, "remark")]
    addresses = [column for column, profile in profiles.items() if profile.is_address]
    columns = addresses or names.find_all(table.free, "text") or texts
    bare = [text_cells(table.frame[column]).str.replace(_UPLOAD_PREFIX, "", regex=True) for column in columns]
    return joined(bare) if bare else None


def _numbered_differently(tasks: pd.DataFrame) -> bool:
    """Returns whether the files give one content different task ids, or one id different contents."""
    tasks = tasks.dropna().drop_duplicates()
    # One project may hold the same text twice, and a few of its texts may be edited between exports.
    copies = tasks.groupby(["content", "file"]).size().groupby("content").max()
    reused = tasks.groupby("id")["content"].nunique() > 1
    return bool(reused.mean() > 0.2 or (tasks.groupby("content")["id"].nunique() > copies).any())


def _share_a_login(frame: pd.DataFrame, file: Cells, item: str, assessor: str) -> bool:
    """Returns whether the files are different people's work under one annotator id."""
    votes = pd.DataFrame({"file": file, "item": frame[item], "who": frame[assessor]}).drop_duplicates()
    if (votes.groupby("file")["who"].nunique() > 1).any() or not votes.duplicated(["item", "who"]).any():
        return False
    # A file whose annotations are all in another, to the microsecond, is an earlier export of the same project.
    rows = frame.apply(text_cells).assign(_file=file).drop_duplicates()
    is_copied = rows.drop(columns="_file").duplicated(keep=False)
    return bool(is_copied.groupby(rows["_file"]).mean().max() < 0.9)
