"""Work as plain values: what the store and the work file both hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import LEVELS
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.progress import Progress
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.work.format_1 import carried_over
from mlabel_core.work.log import Entry, Log
from mlabel_core.work.project import Choices, Project
from mlabel_core.work.readings import READING_CHANGED, difference_from, remarked
from mlabel_core.work.reopening import read_somehow

# Each question's choices have a name of their own, so that tabs on different questions never overwrite each other.
_QUESTION = "question/"
_EXTRA = "extra/"


@dataclass(frozen=True)
class Record:
    """`entries` only ever grow. `choices` are JSON values, each of which is replaced as a whole.

    In a record of changes, `replaces_uploads` says that `uploads` are all the files, not some more.
    """

    uploads: tuple[Upload, ...] = ()
    choices: Mapping[str, Any] = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()
    replaces_uploads: bool = False

    def __bool__(self) -> bool:
        return bool(self.uploads or self.choices or self.entries)

    def since(self, earlier: "Record") -> "Record":
        """What has been added or changed."""
        changed = {name: value for name, value in self.choices.items() if earlier.choices.get(name, ...) != value}
        entries, held = self.entries[len(earlier.entries) :], len(earlier.uploads)
        if self.uploads[:held] == earlier.uploads:
            return Record(self.uploads[held:], changed, entries)
        return Record(self.uploads, changed, entries, replaces_uploads=True)


def record_of(project: Project) -> Record:
    choices = {
        "name": project.name,
        "sample": project.sample,
        "options": project.options.to_json(),
        "settled": project.reading.settled,
        "outline": project.outline,
        "moved": dict(project.moved),
        "excluded": sorted(project.excluded),
        "groups": dict(project.groups),
        "judges": sorted(project.judges),
        "seed": project.seed,
    }
    for name, chosen in project.choices.items():
        order = None if chosen.order is None else list(chosen.order)
        own = {"settings": dict(chosen.settings), "level": chosen.level, "order": order, "added": list(chosen.added)}
        choices[_QUESTION + name] = own
    choices |= {_EXTRA + name: value for name, value in project.extras.items()}
    return Record(project.uploads, choices, project.history.entries)


def restore(record: Record, *, reusing: Project | None = None, on_progress: Progress | None = None) -> Project:
    """The project that a record describes. The files are read again unless `reusing` has the same reading of them."""
    choices = record.choices
    options, outline = ReadOptions.from_json(choices["options"]), choices["outline"]
    if reusing and (record.uploads, options, outline) == (reusing.uploads, reusing.options, reusing.outline):
        return _with_choices(reusing, record)
    reopened = read_somehow(record.uploads, options, choices["settled"], on_progress)
    project = _with_choices(Project.of(reopened.reading, record.uploads, reopened.options, choices["name"]), record)
    # A later release may ship other data under the same slug, which must not take the credit for this data.
    if (sample := SAMPLES.get(choices["sample"])) and sample.uploads() == record.uploads:
        project = replace(project, sample=sample.slug)
    if not outline:
        return carried_over(project, options, reopened)
    difference = difference_from(outline, project.reading)
    if not (difference or reopened.refusal):
        return project
    message = (
        "The files of this work no longer read as they did when it was saved: "
        f"{f'{difference}.' if difference else reopened.refusal} Every decision is kept. Check the reading before you "
        "rely on the figures."
    )
    reading = remarked(project.reading, doubts=(Doubt(READING_CHANGED, message),))
    return replace(project, reading=reading, outline=outline)


def _with_choices(project: Project, record: Record) -> Project:
    choices = record.choices
    return replace(
        project,
        excluded=frozenset(choices["excluded"]),
        groups=choices["groups"],
        judges=frozenset(choices["judges"]),
        choices={name: _choices(chosen) for name, chosen in _under(_QUESTION, choices).items()},
        moved={**project.moved, **choices["moved"]},
        extras=_under(_EXTRA, choices),
        seed=choices["seed"],
        history=Log(record.entries),
    ).respelled()


def _under(prefix: str, choices: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in choices.items() if name.startswith(prefix)}


def _choices(stored: Mapping[str, Any]) -> Choices:
    order = None if stored["order"] is None else tuple(stored["order"])
    return Choices(stored["settings"], stored["level"], order, tuple(stored.get("added", ())))


def check_choices(choices: Mapping[str, Any]) -> None:
    """Raises KeyError, TypeError or ValueError unless `restore` can use these."""
    kinds: dict[str, Any] = {"name": str, "sample": str | None, "seed": int, "excluded": list, "judges": list}
    for name, kind in (kinds | dict.fromkeys(["options", "settled", "outline", "moved", "groups"], dict)).items():
        if not isinstance(choices[name], kind):
            raise TypeError(name)
    _check_texts(*choices["excluded"], *choices["judges"], *choices["groups"].values(), *choices["moved"].values())
    _check_texts(*(size for size, _ in choices["outline"].values()))
    if not 0 <= choices["seed"] < 2**32:
        raise ValueError("seed")
    ReadOptions.from_json(choices["options"])
    for chosen in _under(_QUESTION, choices).values():
        settings, order = chosen["settings"], chosen["order"]
        if chosen["level"] not in LEVELS or not isinstance(order, list | None) or not isinstance(settings, dict):
            raise ValueError(chosen)
        _check_texts(*(order or ()), *chosen.get("added", ()), settings.get("classifier", ""))
        for name in settings.keys() - {each.name for each in fields(Settings)}:
            raise InputError(f'There is no setting "{name}".')
        Settings(**settings)


def _check_texts(*values: object) -> None:
    if not all(isinstance(value, str) for value in values):
        raise TypeError(values)
