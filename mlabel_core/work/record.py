"""Work as plain values, which the store and the work file both hold."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import LEVELS
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.result import Reading
from mlabel_core.support.progress import Progress
from mlabel_core.work.choices import AssessorChoices, Choices
from mlabel_core.work.log import Entry, Log
from mlabel_core.work.project import Project
from mlabel_core.work.snapshot import reading_from, snapshot_of

VERSION = 3

# What the libraries raise on bytes that are cut off or changed. msgspec's and Arrow's own errors are ValueErrors.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, TypeError, ValueError, RuntimeError)

# Each question's choices have a name of their own, so that tabs on different questions never overwrite each other.
_QUESTION = "question/"
_EXTRA = "extra/"


class _WorkChoices(msgspec.Struct):
    """The choices that hold for all questions, under their names in Project and in AssessorChoices."""

    name: str
    sample: str | None
    options: dict[str, Any]
    excluded: frozenset[str]
    groups: dict[str, str]
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
    judges: frozenset[str] = frozenset()
    cutoffs: dict[str, float] = {}
    moved: dict[str, str] = {}


@dataclass(frozen=True)
class Record:
    """A piece of work, or the changes to one.

    Attributes:
        choices: JSON values by name, each of which is replaced as a whole.
        entries, ballots: what the reviewers and the voters have done. Both only ever grow.
        snapshot: the votes as they were read. It is empty in work of versions 1 and 2, and in changes that leave it.
        replaces_uploads: in changes, whether `uploads` are all the files and not some more.
    """

    uploads: tuple[Upload, ...] = ()
    choices: Mapping[str, Any] = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()
    ballots: tuple[Entry, ...] = ()
    snapshot: bytes = field(default=b"", repr=False)
    replaces_uploads: bool = False

    def __bool__(self) -> bool:
        return bool(self.uploads or self.choices or self.entries or self.ballots or self.snapshot)

    def since(self, earlier: "Record") -> "Record":
        """Returns what has been added or changed since the earlier record, and this record's snapshot if it has one."""
        replaces = self.uploads[: len(earlier.uploads)] != earlier.uploads
        return Record(
            self.uploads if replaces else self.uploads[len(earlier.uploads) :],
            {name: value for name, value in self.choices.items() if earlier.choices.get(name, ...) != value},
            self.entries[len(earlier.entries) :],
            self.ballots[len(earlier.ballots) :],
            self.snapshot,
            replaces,
        )


def record_of(project: Project, *, with_snapshot: bool = True) -> Record:
    """Returns all that must be stored for `restore` to give this project back."""
    fields = vars(project) | vars(project.assessors)
    choices = {name: fields[name] for name in _WorkChoices.__struct_fields__}
    choices["options"] = project.options.to_json()
    choices |= {_QUESTION + name: chosen for name, chosen in project.choices.items()}
    choices |= {_EXTRA + name: value for name, value in project.extras.items()}
    plain = msgspec.json.decode(msgspec.json.encode(choices, order="deterministic"))
    snapshot = snapshot_of(project.reading) if with_snapshot else b""
    return Record(project.uploads, plain, project.history.entries, project.ballots, snapshot)


def restore(record: Record, *, reading: Reading | None = None, on_progress: Progress | None = None) -> Project:
    """Returns the project that a record describes. A `reading` that is given must be that of the record's snapshot.

    Only work of versions 1 and 2 has its files read again. Raises InputError if the record is damaged.
    """
    from mlabel_core.teaching.samples import SAMPLES
    from mlabel_core.work import migration

    try:
        choices = migration.with_question(record.choices)
        stored = msgspec.structs.asdict(msgspec.convert(choices, _WorkChoices))
        stored["options"] = ReadOptions.from_json(stored["options"])
        stored["choices"] = {name: _checked(chosen) for name, chosen in _under(_QUESTION, choices).items()}
        if record.snapshot:
            reading = reading or reading_from(record.snapshot, record.uploads)
        else:
            earlier = msgspec.convert(choices, migration.EarlierReading)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("It is damaged. Open another copy of it if you have one.") from error
    history, extras = Log(record.entries), _under(_EXTRA, choices)
    if reading is None:
        reading, stored["options"] = earlier.read_again(record.uploads, stored["options"], history, on_progress)
    # A later release may ship other data under the same slug, which must not take the credit for this data.
    if stored["sample"] not in SAMPLES or SAMPLES[stored["sample"]].uploads() != record.uploads:
        stored["sample"] = None
    project = Project.of(reading, record.uploads, stored["options"], None if record.snapshot else stored["name"])
    project = project.with_assessors(**{name: stored.pop(name) for name in vars(AssessorChoices())})
    project = replace(project, **stored, extras=extras, history=history, ballots=record.ballots)
    return project if record.snapshot else earlier.carried_over(project)


def _under(prefix: str, choices: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the choices whose names have this prefix, keyed by the rest of the name."""
    return {name.removeprefix(prefix): value for name, value in choices.items() if name.startswith(prefix)}


def _checked(stored: Any) -> Choices:
    """Returns one question's choices. Raises TypeError or ValueError unless a fit can use them."""
    chosen = msgspec.convert(stored, Choices)
    settings: Mapping[str, Any] = chosen.settings
    Settings(**settings)
    if chosen.level not in LEVELS or not isinstance(settings.get("classifier", ""), str):
        raise ValueError(stored)
    return chosen
