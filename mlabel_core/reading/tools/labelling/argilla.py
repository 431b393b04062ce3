"""Argilla: records with nested responses, or flattened into parallel lists."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns.profile import spelling
from mlabel_core.reading.nested import as_list, as_object, dig, objects, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_NOT_CONTENT = re.compile(
    r"id|_server_id|status|inserted_at|updated_at|fields|metadata|vectors|responses|suggestions|external_id|"
    r".*\.(responses|suggestion)(\..*)?"
)


def _matches(export: Export) -> bool:
    is_flat = any(column.endswith((".responses.users", ".suggestion.agent")) for column in export.columns)
    return is_flat or export.has("fields", "responses") or export.has("_server_id")


def _read(export: Export, options: ReadOptions) -> Export:
    ballots = Ballots(export, options)
    for number, record in enumerate(records(export.frame), 1):
        flat = {key: value for key, value in record.items() if not _NOT_CONTENT.fullmatch(key)}
        about = as_object(record.get("fields")) | as_object(record.get("metadata")) | flat
        ballots.item(record.get("id") or record.get("external_id") or number, about)
        for question, value, user, status in _responses(record):
            if spelling(text_of(status) or "submitted") != "submitted":
                ballots.skip("response", "not submitted")
            elif _is_marking(value):
                ballots.other_kind("spans or ranks", "response", "about spans or ranks")
            elif user is None and value is None:
                continue
            else:
                ballots.seen(user)
                if value != []:
                    ballots.vote(user, value, question)
        for question, value, agent in _suggestions(record):
            if value is not None and not _is_marking(value):
                ballots.suggestion(text_of(agent) or "suggestion", parsed(value), question, "suggestion", "by a model")
    read = ballots.finish()
    if not ballots.votes:
        raise InputError(
            f"{export.origin.name} is an Argilla export with no submitted responses, so it has no votes: suggestions "
            "are a model's. Export it again with the responses, once assessors have submitted some."
        )
    return read


def _is_marking(value: Any) -> bool:
    return any(isinstance(each, dict | list) for each in as_list(value))


def _suggestions(record: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """The question, value and agent of each."""
    for question, suggestion in as_object(record.get("suggestions")).items():
        yield question, dig(suggestion, "value"), dig(suggestion, "agent")
    for key, value in record.items():
        if key.endswith(".suggestion"):
            yield key.removesuffix(".suggestion"), value, record.get(f"{key}.agent")


def _responses(record: dict[str, Any]) -> Iterator[tuple[str, Any, Any, Any]]:
    """The question, value, user and status of each."""
    nested = parsed(record.get("responses"))
    for question, responses in as_object(nested).items():
        for response in objects(responses):
            yield question, response.get("value"), response.get("user_id"), response.get("status")
    for response in objects(nested) if isinstance(nested, list) else ():  # As the server's API gives them.
        for question, answer in as_object(response.get("values")).items():
            yield question, as_object(answer).get("value"), response.get("user_id"), response.get("status")
    for key in record:
        if key.endswith(".responses"):
            lists = (as_list(record.get(key + part)) for part in ("", ".users", ".status"))
            for value, user, status in zip_longest(*lists):
                yield key.removesuffix(".responses"), value, user, status


TOOL = Tool("Argilla", "long", _matches, _read)
