"""Labelbox's export v2: a record per data row, with each labeller's label under its project."""

from collections.abc import Iterator
from typing import Any

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.nested import as_object, dig, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool


def _matches(export: Export) -> bool:
    return export.has("data_row", "projects")


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, rows = Ballots(export, options), records(export.frame)
    key = next((key for key in ("global_key", "external_id") if _tells_apart(rows, key)), "id")
    for number, row in enumerate(rows, 1):
        content = text_of(dig(row, "data_row", "row_data")) or ""
        metadata = {str(each.get("schema_name")): each.get("value") for each in objects(row.get("metadata_fields"))}
        ballots.item(
            dig(row, "data_row", key) or number, {"url" if "://" in content[:12] else "text": content} | metadata
        )
        for project in as_object(row.get("projects")).values():
            for label in objects(dig(project, "labels")):
                _add_label(ballots, label)
    return ballots.finish()


def _tells_apart(rows: list[dict[str, Any]], key: str) -> bool:
    pairs = {(text_of(dig(row, "data_row", key)), text_of(dig(row, "data_row", "id"))) for row in rows}
    return len({name for name, _ in pairs if name}) == len(pairs)


def _add_label(ballots: Ballots, label: dict[str, Any]) -> None:
    if text_of(dig(label, "performance_details", "skipped")) == "true":
        ballots.skip("skipped label")
        return
    who, time = dig(label, "label_details", "created_by"), dig(label, "label_details", "updated_at")
    if who:
        ballots.seen(who, time=time)
    for question, answers in _classifications(dig(label, "annotations", "classifications"), ballots):
        if who:
            ballots.vote(who, answers, question, time=time)
        else:
            ballots.unsigned_vote(answers, question)
    for _ in objects(dig(label, "annotations", "objects")):
        ballots.other_kind("objects", "object", "marked in an item")


def _classifications(listed: Any, ballots: Ballots) -> Iterator[tuple[Any, list[Any]]]:
    """Each question and its answers, then the questions that those answers opened."""
    for each in objects(listed):
        if "checklist_answers" in each:
            ballots.checkboxes(each.get("name"))
        if answers := objects(each.get("radio_answer")) + objects(each.get("checklist_answers")):
            yield each.get("name"), [answer.get("name") or answer.get("value") for answer in answers]
        for answer in answers:
            yield from _classifications(answer.get("classifications"), ballots)


TOOL = Tool("Labelbox", "long", _matches, _read)
