"""Annotation tools that a team runs for itself: Prodigy, doccano, Argilla, Labelbox, CVAT, Potato and Rayyan."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import TICKS, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.nested import as_list, as_object, dig, objects, parsed, records
from mlabel_core.reading.tools.export import Export, VoteTable

_PRODIGY_OWN = re.compile(r"_.*|answer|accept|label|score|priority|view_id|flagged|user_input")
_PRODIGY_MARKING = re.compile(r"(ner|spans|image|pos|audio)_manual|relations|text_input")
_ARGILLA_OWN = re.compile(
    r"id|_server_id|status|inserted_at|updated_at|fields|metadata|vectors|responses|suggestions|external_id|"
    r".*\.(responses|suggestion)(\..*)?"
)
_POTATO_STATE = "instance_id_to_label_to_value"
_POTATO_COLUMN = re.compile(r"(?!span_annotation|_)(.+?)(?::::|\.(?!.*:::))(.+)")
# Controls whose one field holds the answer. In the others, each field is a class and its value only ticks it.
_POTATO_VALUED = ("text_box", "slider", "select-one", "number")
_RAYYAN_DECISIONS = re.compile(r"RAYYAN-INCLUSION:\s*\{([^{}]*)\}", re.IGNORECASE)
_RAYYAN_DECISION = re.compile(r'"([^"]+)"\s*(?:=>|:)\s*"?([^",]+)')


def read_prodigy(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in Prodigy's `db-out`.

    Each label is a question, as is each set of options if an item had several.
    """
    table, tasks = VoteTable(export), records(export.frame)
    menus = [sorted(str(option.get("id")) for option in objects(task.get("options"))) for task in tasks]
    hashes = export.texts("_input_hash")
    offered = {(item, frozenset(map(class_key, menu))) for item, menu in zip(hashes, menus, strict=True) if menu}
    has_several_menus = len({item for item, _ in offered}) < len(offered)
    questions: dict[frozenset[str], str] = {}
    for task, menu in zip(tasks, menus, strict=True):
        facts = {k: v for k, v in task.items() if not (_PRODIGY_OWN.fullmatch(k) or isinstance(v, dict | list))}
        table.item(task.get("_input_hash"), facts | {"meta": as_object(task.get("meta"))})
        answer, heading = (text_of(task.get("answer")) or "").lower(), text_of(task.get("label"))
        is_choice = bool(menu or task.get("accept"))
        is_marking = _PRODIGY_MARKING.fullmatch(str(task.get("_view_id")))
        if not is_choice and (is_marking or (task.get("spans") is not None and not heading)):
            table.skip("answer", "about spans or regions", kind="spans or regions")
            continue
        if answer != "accept" and (is_choice or answer != "reject"):
            table.skip("answer", "marked ignore or reject" if is_choice else "marked ignore")
            continue
        asked = [heading] if heading else menu if has_several_menus else []
        question = questions.setdefault(frozenset(map(class_key, asked)), "/".join(asked)) or "choice"
        who = task.get("_annotator_id") or task.get("_session_id") or export.origin.owner
        if dig(task, "config", "choice_style") == "multiple":
            table.ticked.add(question)
        if text_of(label := as_list(task.get("accept")) if is_choice else answer):
            table.vote(who, label, question, task.get("_timestamp"))
        else:
            table.seen(who, question, task.get("_timestamp"))
            table.skip("answer", "with nothing chosen")
    return table.finish()


def is_doccano(export: Export) -> bool:
    """Returns whether the table is one member's file from doccano, which names no assessor."""
    column = export.column("label", "cats")
    if not column or not export.has("id text|data|filename"):
        return False
    if any(names.says(c.removesuffix("s"), "assessor") or names.voter_question(c) is not None for c in export.columns):
        return False
    is_listed = export.frame[column].dtype == object and not export.origin.typed
    return ("Comments" in export.frame or is_listed or export.origin.owner == "all") and export.texts("id").is_unique


def read_doccano(export: Export) -> Export:
    """Returns one member's file from doccano as an `Export` of their votes, with several labels joined as ticks."""
    column = export.column("label", "cats")
    labels = [as_list(cell) for cell in export.frame[column]]
    if any(isinstance(label, list | tuple | dict) for each in labels for label in each):
        raise export.no_classes_error(["spans or regions"])
    if export.origin.owner.rpartition("/")[2] == "all":
        raise InputError(
            f"{export.origin.name} is a doccano export that does not say which assessor gave each label, because the "
            'project shares its annotations. Turn off "Share annotations across all users" and export again.'
        )
    ticks = text_cells(pd.Series(labels, export.frame.index, object))
    if export.frame[column].dtype != object:
        ticks = ticks.str.replace(r"([^#\s])#([^#\s])", rf"\1{TICKS}\2", regex=True)
    return export.with_cells({column: ticks}).assign_first(item="id", label=column, ignore="Comments")


def read_argilla(export: Export) -> Export:
    """Returns an `Export` with a row for each submitted response in Argilla's records, nested or flattened."""
    table, lacks_status = VoteTable(export), False
    for number, record in enumerate(records(export.frame), 1):
        flat = {key: value for key, value in record.items() if not _ARGILLA_OWN.fullmatch(key)}
        facts = as_object(record.get("fields")) | as_object(record.get("metadata")) | flat
        table.item(record.get("id") or record.get("external_id") or number, facts)
        for question, response in _argilla_responses(record):
            value, user, status = response.get("value"), response.get("user_id"), text_of(response.get("status"))
            if (status or "submitted").lower() != "submitted":
                table.skip("response", "not submitted")
            elif _is_marking(value):
                table.skip("response", "about spans or ranks", kind="spans or ranks")
            elif user is not None or value is not None:
                lacks_status |= status is None
                table.seen(user, time=response.get("updated_at"))
                if value != []:
                    table.vote(user, value, question, response.get("updated_at"))
        flat = {key.removesuffix(".suggestion"): key for key in record if key.endswith(".suggestion")}
        flat = {name: {"value": record[key], "agent": record.get(f"{key}.agent")} for name, key in flat.items()}
        for question, suggestion in (as_object(record.get("suggestions")) | flat).items():
            if (value := parsed(dig(suggestion, "value"))) is not None and not _is_marking(value):
                table.suggestion(text_of(dig(suggestion, "agent")) or "suggestion", value, question, "suggestion")
    read = table.finish()
    if not table.votes:
        raise InputError(
            f"{export.origin.name} is an Argilla export with no submitted responses, so it has no votes: suggestions "
            "are a model's. Export it again with the responses, once assessors have submitted some."
        )
    said = "its responses have no status, so any drafts and discarded ones count as votes. A flattened export has it."
    return read.doubting("drafts", said) if lacks_status else read


def _is_marking(value: Any) -> bool:
    """Returns whether an Argilla answer lists spans or ranks, and not classes."""
    return any(isinstance(each, dict | list) for each in as_list(value))


def _argilla_responses(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields a pair for each response in a record: the question, and a dict of its value, user_id and status."""
    nested = parsed(record.get("responses"))
    for question, responses in as_object(nested).items():
        yield from ((question, response) for response in objects(responses))
    for response in objects(nested) if isinstance(nested, list) else ():  # As the server's API gives them.
        yield from ((name, response | as_object(answer)) for name, answer in as_object(response.get("values")).items())
    for key in (key for key in record if key.endswith(".responses")):
        for value, user, status in zip_longest(*(as_list(record.get(key + end)) for end in ("", ".users", ".status"))):
            yield key.removesuffix(".responses"), {"value": value, "user_id": user, "status": status}


def read_labelbox(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in Labelbox's export v2, whose records are data rows."""
    table, rows = VoteTable(export), records(export.frame)
    key = next((key for key in ("global_key", "external_id") if _tells_apart(rows, key)), "id")
    for number, row in enumerate(rows, 1):
        content = text_of(dig(row, "data_row", "row_data")) or ""
        facts = {str(each.get("schema_name")): each.get("value") for each in objects(row.get("metadata_fields"))}
        table.item(dig(row, "data_row", key) or number, {"url" if "://" in content[:12] else "text": content} | facts)
        for label in (each for own in as_object(row.get("projects")).values() for each in objects(dig(own, "labels"))):
            if text_of(dig(label, "performance_details", "skipped")) == "true":
                table.skip("skipped label")
                continue
            details = as_object(label.get("label_details"))
            who, time = details.get("created_by"), details.get("updated_at") or details.get("created_at")
            if who:
                table.seen(who, time=time)
            for question, answers in _labelbox_answers(dig(label, "annotations", "classifications"), table):
                table.verdict(who, answers, question, time)
            for _ in objects(dig(label, "annotations", "objects")):
                table.skip("object", "marked in an item", kind="objects")
    return table.finish()


def _tells_apart(rows: list[dict[str, Any]], key: str) -> bool:
    """Returns whether every Labelbox data row has a value of its own under this key."""
    pairs = {(text_of(dig(row, "data_row", key)), text_of(dig(row, "data_row", "id"))) for row in rows}
    return len({name for name, _ in pairs if name}) == len(pairs)


def _labelbox_answers(listed: Any, table: VoteTable, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Yields pairs of a Labelbox question and its list of answers, with the questions that those answers opened.

    Two ticks may each open a question of the same name, so such a question's name starts with its tick.
    """
    for each in objects(listed):
        question = f"{prefix}{each.get('name')}"
        if is_checklist := "checklist_answers" in each:
            table.ticked.add(question)
        answers = objects(each.get("radio_answer")) + objects(each.get("checklist_answers"))
        if chosen := [answer.get("name") or answer.get("value") for answer in answers]:
            yield question, chosen
        for name, answer in zip(chosen, answers, strict=True):
            inner = f"{prefix}{name}: " if is_checklist else prefix
            yield from _labelbox_answers(answer.get("classifications"), table, inner)


def is_cvat(export: Export) -> bool:
    """Returns whether the table is the one that `read_xml` makes from CVAT's XML."""
    return export.columns == ["image", "width", "height", "tags", "shapes"] and export.frame["tags"].dtype == object


def read_cvat(export: Export) -> Export:
    """Returns an `Export` whose votes are the tags of "CVAT for images", all by one assessor: tags name nobody."""
    table, who = VoteTable(export), export.origin.owner.removesuffix("/annotations")
    for image in records(export.frame):
        table.item(image["image"])
        table.seen(who, "tag")
        own = [tag for tag in image["tags"] if tag.get("source") != "auto"]
        if own or export.options.empty == "no":
            table.vote(who, list(dict.fromkeys(tag.get("label") for tag in own)) or None, "tag")
        for label, name, value in ((tag.get("label"), *each) for tag in own for each in tag["attributes"].items()):
            if value and value != "__undefined__":
                table.vote(who, value, f"{label}: {name}")
        if predicted := [tag.get("label") for tag in image["tags"] if tag.get("source") == "auto"]:
            table.suggestion("auto", predicted, "tag", "tag")
        for shape in image["shapes"]:
            table.skip("shape", kind=shape["shape"])
    return table.finish()


def is_potato(export: Export) -> bool:
    """Returns whether the table has Potato's annotations, in any of its versions' forms."""
    has_classes = any(map(_POTATO_COLUMN.fullmatch, export.columns)) and not names.find(export.columns, "label")
    is_table = has_classes and export.has("instance_id user|user_id")
    return is_table or export.has(_POTATO_STATE) or export.has("label_annotations span_annotations")


def read_potato(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in Potato's annotated_instances, user_state or table."""
    table, annotations = VoteTable(export), list(_potato_annotations(export))
    values = defaultdict(set)
    for question, field, value in (each for *_, fields in annotations for each in fields):
        values[question, field].add("true" if field in value else value)
    # The rows of a grid, and boxes to type in, take different values.
    grids = {question for (question, field), seen in values.items() if len(seen) > 1 and field != "free_response"}
    for item, text, user, fields in annotations:
        if ".html" in item:
            table.skip("page", "of consent, instructions or questions about the user")
            continue
        table.item(item, {"text": text})
        table.seen(user)
        chosen = defaultdict(list)
        for question, field, value in fields:
            if field in _POTATO_VALUED or question in grids:
                chosen[question if field in _POTATO_VALUED else f"{question}: {field}"].append(value)
            elif field != "free_response":
                chosen[question].append(re.sub(r"^scale_(?=\d+$)", "", field))
        for question, labels in chosen.items():
            table.vote(user, labels, question)
        if not chosen:
            table.skip("annotation", "with no class", kind="spans, or none")
    return table.finish()


def _potato_annotations(export: Export) -> Iterator[tuple[str, Any, Any, list[tuple[str, str, str]]]]:
    """Yields a tuple for each Potato annotation: its item, text, user and list of (question, field, value)."""
    path = PurePosixPath(export.origin.name)
    folder = path.parent.name if path.stem in ("annotated_instances", "user_state") else ""
    columns = list(filter(None, map(_POTATO_COLUMN.fullmatch, export.columns)))
    for number, record in enumerate(records(export.frame), 1):
        user = record.get("user_id") or record.get("user") or folder or export.origin.owner
        for item, pairs in as_object(record.get(_POTATO_STATE)).items():
            entries = [pair for pair in map(as_list, as_list(pairs)) if len(pair) == 2]
            yield item, None, user, _filled([(dig(key, "schema"), dig(key, "name"), value) for key, value in entries])
        if _POTATO_STATE not in record:
            nested = as_object(record.get("label_annotations")).items()
            fields = [(question, *each) for question, own in nested for each in as_object(own).items()]
            fields += [(found[1], found[2], record[found[0]]) for found in columns]
            item = text_of(record.get("instance_id") or record.get("id")) or str(number)
            yield item, record.get("displayed_text") or record.get("text"), user, _filled(fields)


def _filled(fields: list[tuple[Any, Any, Any]]) -> list[tuple[str, str, str]]:
    """Returns, as text, those triples of a question, a field and a value whose field is ticked or filled in."""
    texts = ((str(question), str(field), text_of(value) or "") for question, field, value in fields)
    return [each for each in texts if each[2].lower() not in ("", "false") or each[2] == each[1]]


def is_rayyan(export: Export) -> bool:
    """Returns whether a column of notes holds Rayyan's decisions."""
    return export.has("notes") and bool(export.texts("notes").str.contains("RAYYAN-INCLUSION", case=False).any())


def read_rayyan(export: Export) -> Export:
    """Returns an `Export` with a row for each reviewer's latest decision, which Rayyan keeps in an article's notes."""
    table = VoteTable(export)
    columns = (export.texts(name).fillna("") for name in ("key", "title", "abstract", "notes"))
    for row, key, title, abstract, notes in zip(export.frame.index, *columns, strict=True):
        table.item(key or row, {"title": title, "abstract": abstract})
        # An article that was imported from an earlier round keeps that round's decisions before its own.
        for reviewer, decision in _RAYYAN_DECISION.findall("".join(_RAYYAN_DECISIONS.findall(notes)[-1:])):
            table.vote(reviewer, decision)
    return table.finish()
