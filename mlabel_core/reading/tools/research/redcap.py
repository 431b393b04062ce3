"""REDCap's export, raw or with labels: a row per record, or per event or repeat of a record."""

import re
from collections import defaultdict
from dataclasses import replace

from mlabel_core.reading.cells import NO_TICKS, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.checkboxes import ticks_from_flags
from mlabel_core.reading.tools.export import Export, Tool

_EVENT, _REPEAT = ("redcap_event_name", "Event Name"), ("redcap_repeat_instance", "Repeat Instance")
_RECORD = ("record_id", "study_id")
_OWN = re.compile(r"redcap .*|.+ timestamp|event name|repeat inst\w+|data access group|survey (identifier|timestamp).*")
_STATUS = re.compile(r".+ complete|complete( \d+)?")
_STATES = {"0", "1", "2", "incomplete", "unverified", "complete"}
_CHECKBOX = re.compile(r"(.+?)___(\w+)|(.+?)\s*\(choice=(.+)\)")


def _matches(export: Export) -> bool:
    return bool(export.prefixed("redcap") or (export.column(*_RECORD) and _statuses(export)))


def _statuses(export: Export) -> list[str]:
    named = (column for column in export.columns if _STATUS.fullmatch(names.words(column)))
    profiles = {column: Profile.of(export.frame[column]) for column in named}
    return [column for column, own in profiles.items() if 2 * sum(map(own.seen.__getitem__, _STATES)) >= own.size]


def _read(export: Export, options: ReadOptions) -> Export:
    record, event, repeat = (
        export.column(*_RECORD) or export.columns[0],
        export.column(*_EVENT),
        export.column(*_REPEAT),
    )
    export = _with_checkboxes(export, options)
    export = export.assign(
        "ignore", [*_statuses(export), *(each for each in export.columns if _OWN.fullmatch(names.words(each)))]
    )
    if export.frame[record].is_unique:
        # A record may be an item, a reading or a respondent, as in any other table.
        return replace(export, tool="")
    reader = next((column for column in export.free if names.rank(column, "assessor") in (0, 1)), None)
    occasions = [column for column in (event, repeat) if column and export.frame[column].nunique() > 1]
    item = [record]
    if reader is None and occasions:
        reader, item = occasions[-1], [record, *occasions[:-1]]
        export = export.noting("guessed-role", f'took each "{reader}" of a record as one assessor\'s reading.')
    elif reader and event and export.frame.dropna(subset=reader).duplicated([record, reader]).any():
        item.append(event)
    return replace(export.assign("item", item).assign("assessor", [reader]), layout="long")


def _with_checkboxes(export: Export, options: ReadOptions) -> Export:
    """A column for each option becomes one column of ticks."""
    options_of: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(_CHECKBOX.fullmatch, export.columns)):
        options_of[found[1] or found[3]][found[2] or found[4]] = found[0]
    fields = {name: own for name, own in options_of.items() if len(own) > 1 and name not in export.frame}
    ticks = {
        name: ticks_from_flags(
            {option: text_cells(export.frame[c]).isin(["1", "Checked", option]) for option, c in own.items()}
        )
        for name, own in fields.items()
    }
    if options.ticks == "each" and (statuses := _statuses(export)):
        # A form that nobody opened has every box at 0 too.
        is_done = export.frame[statuses].apply(text_cells).isin(["1", "2", "Unverified", "Complete"]).any(axis=1)
        ticks = {name: cells.mask(cells.isna() & is_done, NO_TICKS) for name, cells in ticks.items()}
    export = export.with_cells(ticks).assign("ignore", [column for own in fields.values() for column in own.values()])
    return replace(export, ticked=frozenset(ticks))


TOOL = Tool("REDCap", "auto", _matches, _read)
