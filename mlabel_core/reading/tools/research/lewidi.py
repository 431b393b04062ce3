"""The Learning With Disagreements shared tasks: an object of items, each with its annotators' labels."""

from dataclasses import replace
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns.profile import spelling
from mlabel_core.reading.nested import as_list, as_object, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool


def _matches(export: Export) -> bool:
    return export.has("annotations", "annotators") and bool(export.column("soft_label", "annotation task"))


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, voted, listed = Ballots(export, options), set(), dict[str, str]()
    for number, record in enumerate(records(export.frame), 1):
        item = record.get("item") or record.get("id") or number
        ballots.item(item, as_object(record.get("text")) or {"text": record.get("text")})
        people, labels = _split(record.get("annotators")), _split(record.get("annotations"))
        if by_person := as_object(record.get("annotations")):
            people, labels = list(by_person), [_split(label) for label in by_person.values()]
        if labels and len(people) != len(labels):
            raise InputError(
                f'{export.origin.name}, item "{item}": it has {len(people)} annotators but {len(labels)} annotations, '
                "so they cannot be paired. Mend or remove that item."
            )
        for person, label in zip(people, labels, strict=False):
            ballots.vote(person, label)
            voted.add(spelling(text_of(label) or ""))
        listed |= {spelling(key): key for key in as_object(record.get("soft_label"))}
    # Some sets' soft labels are over coarser classes than their votes.
    classes = (
        tuple(listed[key].removesuffix(".0") for key in listed if key not in voted) if voted <= set(listed) else ()
    )
    return replace(ballots.finish(), classes=classes)


def _split(cell: Any) -> list[Any]:
    value = parsed(cell)
    return value.split(",") if isinstance(value, str) else as_list(value)


TOOL = Tool("LeWiDi", "long", _matches, _read)
