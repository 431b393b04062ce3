"""Research tools and published data sets: Rayyan, REDCap, LeWiDi, JUDGE-BENCH and mlabel's own labels."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import NO_TICKS, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.nested import as_list, as_object, dig, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.votes import VoteTable, ticks_from_flags

_DECISIONS = re.compile(r"RAYYAN-INCLUSION:\s*\{([^{}]*)\}", re.IGNORECASE)
_DECISION = re.compile(r'"([^"]+)"\s*(?:=>|:)\s*"?([^",]+)')
_EVENT, _REPEAT = ("redcap_event_name", "Event Name"), ("redcap_repeat_instance", "Repeat Instance")
_RECORD = ("record_id", "study_id")
_REDCAP_OWN = re.compile(
    r"redcap .*|.+ timestamp|event name|repeat inst\w+|data access group|survey (identifier|timestamp).*"
)
_STATUS = re.compile(r".+ complete|complete( \d+)?")
_STATES = {"0", "1", "2", "incomplete", "unverified", "complete"}
_CHECKBOX = re.compile(r"(.+?)___(\w+)|(.+?)\s*\(choice=(.+)\)")
_SCORES = "individual_human_scores"
_ABOUT_LABELS = ("score", "score_low", "score_high", "source", "unusable", "method", "no_vote")


def is_rayyan(export: Export) -> bool:
    """Returns whether a column of notes holds Rayyan's decisions."""
    return export.has("notes") and bool(export.cells("notes").str.contains("RAYYAN-INCLUSION", case=False).any())


def read_rayyan(export: Export, options: ReadOptions) -> Export:
    """Returns an `Export` whose votes are the reviewers' latest decisions, parsed from each article's notes."""
    table = VoteTable(export, options)
    columns = (export.cells(name).fillna("") for name in ("key", "title", "abstract", "notes"))
    for row, key, title, abstract, notes in zip(export.frame.index, *columns, strict=True):
        table.item(key or row, {"title": title, "abstract": abstract})
        # An article that was imported from an earlier round keeps that round's decisions before its own.
        for reviewer, decision in _DECISION.findall("".join(_DECISIONS.findall(notes)[-1:])):
            table.vote(reviewer, decision)
    return table.finish()


def is_redcap(export: Export) -> bool:
    """Returns whether the table has REDCap's own columns, or a record id and a form's status."""
    return bool(export.prefixed("redcap") or (export.column(*_RECORD) and _statuses(export)))


def _statuses(export: Export) -> list[str]:
    """Returns the columns that say whether a REDCap form is complete."""
    named = (column for column in export.columns if _STATUS.fullmatch(names.words(column)))
    profiles = {column: Profile.of(export.frame[column]) for column in named}
    return [column for column, own in profiles.items() if 2 * sum(map(own.seen.__getitem__, _STATES)) >= own.size]


def read_redcap(export: Export, options: ReadOptions) -> Export:
    """Returns an export, raw or with labels, that has a row per record or per event or repeat of one."""
    record = export.column(*_RECORD) or export.columns[0]
    event, repeat = export.column(*_EVENT), export.column(*_REPEAT)
    own = [column for column in export.columns if _REDCAP_OWN.fullmatch(names.words(column))]
    export = _with_checkboxes(export, options).assign("ignore", [*_statuses(export), *own])
    if export.frame[record].is_unique:
        # A record may be an item, a reading or a respondent, as in any other table.
        return replace(export, tool="")
    reader = next((column for column in export.free if names.rank(column, "assessor") in (0, 1)), None)
    occasions = [column for column in (event, repeat) if column and export.frame[column].nunique() > 1]
    item = [record]
    if reader is None and occasions:
        reader, item = occasions[-1], [record, *occasions[:-1]]
        export = export.doubting("events", f'took each "{reader}" as an assessor. It may be a later visit.')
    elif reader and event and export.frame.dropna(subset=reader).duplicated([record, reader]).any():
        item.append(event)
    export = export.assign_first(time=tuple(column for column in own if column.lower().endswith("timestamp")))
    return replace(export.assign("item", item).assign("assessor", [reader]), layout="long")


def _with_checkboxes(export: Export, options: ReadOptions) -> Export:
    """Returns the export with each checkbox field's columns as one column of ticks."""
    options_of: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(_CHECKBOX.fullmatch, export.columns)):
        options_of[found[1] or found[3]][found[2] or found[4]] = found[0]
    fields = {name: own for name, own in options_of.items() if len(own) > 1 and name not in export.frame}
    ticks = {
        name: ticks_from_flags({box: text_cells(export.frame[c]).isin(["1", "Checked", box]) for box, c in own.items()})
        for name, own in fields.items()
    }
    if options.ticks == "each" and (statuses := _statuses(export)):
        # A form that nobody opened has every box at 0 too.
        is_done = export.frame[statuses].apply(text_cells).isin(["1", "2", "Unverified", "Complete"]).any(axis=1)
        ticks = {name: cells.mask(cells.isna() & is_done, NO_TICKS) for name, cells in ticks.items()}
    export = export.with_cells(ticks).assign("ignore", [column for own in fields.values() for column in own.values()])
    return replace(export, ticked=frozenset(ticks))


def is_lewidi(export: Export) -> bool:
    """Returns whether the records have the fields of the Learning With Disagreements tasks."""
    return export.has("annotations", "annotators") and bool(export.column("soft_label", "annotation task"))


def read_lewidi(export: Export, options: ReadOptions) -> Export:
    """Returns the votes of a Learning With Disagreements task, and the classes that its soft labels list."""
    table, voted, listed = VoteTable(export, options), set(), dict[str, str]()
    for number, record in enumerate(records(export.frame), 1):
        item = record.get("item") or record.get("id") or number
        table.item(item, as_object(record.get("text")) or {"text": record.get("text")})
        people, labels = _split(record.get("annotators")), _split(record.get("annotations"))
        if by_person := as_object(record.get("annotations")):
            people, labels = list(by_person), [_split(label) for label in by_person.values()]
        if labels and len(people) != len(labels):
            raise InputError(
                f'{export.origin.name}, item "{item}": it has {len(people)} annotators but {len(labels)} annotations, '
                "so they cannot be paired. Mend or remove that item."
            )
        for person, label in zip(people, labels, strict=False):
            table.vote(person, label)
            voted.add(class_key(text_of(label) or ""))
        listed |= {class_key(key): key for key in as_object(record.get("soft_label"))}
    # Some sets' soft labels are over coarser classes than their votes.
    unvoted = [listed[key].removesuffix(".0") for key in listed if key not in voted and voted <= set(listed)]
    return replace(table.finish(), classes=tuple(unvoted))


def _split(cell: Any) -> list[Any]:
    """Returns a list as it is, and a text as its parts between commas."""
    value = parsed(cell)
    return value.split(",") if isinstance(value, str) else as_list(value)


def is_judge_bench(export: Export) -> bool:
    """Returns whether the records have JUDGE-BENCH's individual human scores."""
    first = as_object(export.frame["annotations"].iloc[0]) if "annotations" in export.frame else {}
    return any(_SCORES in as_object(each) for each in first.values())


def read_judge_bench(export: Export, options: ReadOptions) -> Export:
    """Returns each instance's scores for each question, from people who are not named."""
    table = VoteTable(export, options)
    for number, record in enumerate(records(export.frame), 1):
        instance = record.get("instance")
        table.item(record.get("id") or number, as_object(instance) or {"text": instance})
        for question, scores in as_object(record["annotations"]).items():
            for score in as_list(dig(scores, _SCORES)):
                table.vote(None, score, question)
    return table.finish()


def is_own_labels(export: Export) -> bool:
    """Returns whether the table is one of labels that mlabel itself wrote."""
    return export.has("item", "label", "confidence", "tied") and not export.has("assessor")


def read_own_labels(export: Export, options: ReadOptions) -> Export:
    """Returns mlabel's own table of labels as one assessor's votes."""
    posteriors = [column for column in export.free if column.startswith("p_")]
    about_labels = [column for column in export.free if column in _ABOUT_LABELS]
    export = export.assign_first(item="item", label="label").assign("content", posteriors + about_labels)
    return replace(export, classes=tuple(column.removeprefix("p_") for column in posteriors))
