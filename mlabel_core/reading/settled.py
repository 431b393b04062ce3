"""What a reading decided, as plain JSON that is kept with saved work.

A later reader follows it instead of weighing the same files again, so that they cannot change under the user's
decisions. When files are added or options change, the tables are weighed afresh, and ids and classes keep their
spelling.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.layouts.plan import Plan, Rival, VoteColumn
from mlabel_core.reading.options import CHOICES, FILE_ROLES, ReadOptions, Upload
from mlabel_core.reading.tables.table import Table

VERSION = 1

# The options that leave every table's role and plan as it is.
_AFTER_PLANNING = (
    "repeats", "rename", "no_vote", "class_separator", "decimal", "dates", "empty", "per_question", "accept", "strict",
)  # fmt: skip
_MOST_CLASSES = 1_000
_DAMAGE = (KeyError, TypeError, ValueError, AttributeError, IndexError)


@dataclass(frozen=True)
class Settled:
    """An earlier reading's record, beside the files and options of this one.

    Attributes:
        files: a checksum for each upload, with its name and role.
        is_saved: the files are those of saved work, whether or not it has a record.
    """

    record: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[tuple[str, str, int], ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    is_saved: bool = False

    @classmethod
    def of(cls, record: Mapping[str, Any] | None, uploads: Sequence[Upload], options: ReadOptions) -> "Settled":
        """A record that is damaged, or of an unknown version, is as none."""
        files = tuple((upload.name, upload.role, zlib.crc32(upload.content)) for upload in uploads)
        planning = {name: value for name, value in options.to_json().items() if name not in _AFTER_PLANNING}
        return cls(record if record and _is_sound(record) else {}, files, _plain(planning), record is not None)

    @property
    def ids(self) -> list[str]:
        return list(self.record.get("ids", ()))

    @property
    def classes(self) -> Mapping[str, list[str]]:
        return dict(self.record.get("classes", {}))

    def has_read(self, position: int) -> bool:
        """Whether this upload was read before, and so must not be refused now."""
        return self.is_saved and (not self.record or list(self.files[position]) in self.record["files"])

    def knows(self, table: Table) -> bool:
        own = [position for position, (name, _, _) in enumerate(self.files) if name == table.origin.file]
        return bool(self.record) and any(map(self.has_read, own[:1]))

    def restored(self, tables: Sequence[Table]) -> list[Table] | None:
        """The tables with their recorded roles and plans, if the files and the options are still the same."""
        if self.record.get("files") == _plain(self.files) and self.record["options"] == self.options:
            with suppress(*_DAMAGE):
                return [_restored(table, own) for table, own in zip(tables, self.record["tables"], strict=True)]
        return None

    def after(self, tables: Sequence[Table], ids: Sequence[str], classes: Mapping[str, list[str]]) -> dict[str, Any]:
        """The record of this reading."""
        record = {
            "version": VERSION,
            "files": self.files,
            "options": self.options,
            "tables": [_recorded(table) for table in tables],
            "ids": ids,
            "classes": {**self.classes, **{name: own[:_MOST_CLASSES] for name, own in classes.items()}},
        }
        return dict(_plain(record))


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=str))


def _is_sound(record: Mapping[str, Any]) -> bool:
    with suppress(*_DAMAGE):
        texts = [*record["ids"], *(name for own in record["classes"].values() for name in own)]
        is_whole = isinstance(record["files"], list) and {"options", "tables"} <= record.keys()
        return record["version"] == VERSION and is_whole and all(isinstance(text, str) for text in texts)
    return False


def _recorded(table: Table) -> dict[str, Any]:
    plan = table.plan
    return {
        "name": table.name,
        "role": table.role,
        "role_guessed": table.role_guessed,
        "skipped": table.skipped,
        "filled": table.filled,
        "layout": plan.layout,
        "roles": dict(plan.roles),
        "votes": [[vote.column, vote.question, vote.name, vote.by] for vote in plan.votes],
        "default": plan.default,
        "guessed": plan.guessed,
        "margins": plan.margins,
        "notes": [asdict(note) for note in plan.notes],
        "doubts": [asdict(doubt) for doubt in plan.doubts],
        "rivals": [asdict(rival) for rival in plan.rivals],
    }


def _restored(table: Table, own: Mapping[str, Any]) -> Table:
    plan = Plan(
        own["layout"],
        {str(column): str(role) for column, role in own["roles"].items()},
        tuple(VoteColumn(*map(str, vote)) for vote in own["votes"]),
        own["default"] and str(own["default"]),
        guessed=bool(own["guessed"]),
        notes=tuple(Note(str(note["code"]), str(note["message"])) for note in own["notes"]),
        doubts=tuple(Doubt(str(d["code"]), str(d["message"]), _options(d), str(d["other"])) for d in own["doubts"]),
        rivals=tuple(Rival(each["kind"], str(each["description"]), _options(each)) for each in own["rivals"]),
        margins=tuple(range(len(table.frame))[row] for row in own["margins"]),
    )
    columns = {*plan.roles, *own["filled"], *(name for vote in plan.votes for name in (vote.column, vote.by) if name)}
    is_known = own["role"] in FILE_ROLES and plan.layout in CHOICES["layout"] and (plan.votes or own["role"] != "votes")
    if own["name"] != table.name or not (is_known and columns.issubset(table.columns)):
        raise ValueError(table.name)
    table = replace(table, role=own["role"], role_guessed=bool(own["role_guessed"]), plan=plan)
    return table.trimmed([int(row) for row in own["skipped"]], own["filled"])


def _options(offer: Mapping[str, Any]) -> Mapping[str, Any]:
    ReadOptions.from_json(offer["options"])
    return dict(offer["options"])
