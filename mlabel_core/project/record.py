"""Work as plain values: what the store and the work file both hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mlabel_core.disagreement.levels import LEVELS
from mlabel_core.errors import InputError
from mlabel_core.inference.settings import Settings
from mlabel_core.progress import Progress
from mlabel_core.project.log import Entry, Log
from mlabel_core.project.project import Project
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.samples import SAMPLES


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
        "excluded": sorted(project.excluded),
        "groups": dict(project.groups),
        "settings": dict(project.settings),
        "level": project.level,
        "order": None if project.order is None else list(project.order),
        "seed": project.seed,
    }
    return Record(project.uploads, choices, project.log.entries)


def restore(record: Record, *, reusing: Project | None = None, on_progress: Progress | None = None) -> Project:
    """The project that a record describes. The files are read again unless `reusing` has the same reading of them."""
    choices = record.choices
    options = ReadOptions.from_json(choices["options"])
    if reusing is None or (reusing.uploads, reusing.options) != (record.uploads, options):
        project = Project.read(record.uploads, options, name=choices["name"], on_progress=on_progress)
        # A later release may ship other data under the same slug, which must not take the credit for this data.
        sample = SAMPLES.get(choices["sample"])
        if sample is not None and sample.uploads() == record.uploads:
            project = replace(project, sample=sample.slug)
    else:
        project = reusing
    return replace(
        project,
        excluded=frozenset(choices["excluded"]),
        groups=choices["groups"],
        settings=choices["settings"],
        level=choices.get("level", "nominal"),
        order=None if choices.get("order") is None else tuple(choices["order"]),
        seed=choices["seed"],
        log=Log(record.entries),
    )


def check_choices(choices: Mapping[str, Any]) -> None:
    """Raises KeyError, TypeError or ValueError unless `restore` can use these."""
    kinds: dict[str, Any] = {"name": str, "sample": str | None, "seed": int, "excluded": list}
    for name, kind in (kinds | dict.fromkeys(["options", "groups", "settings"], dict)).items():
        if not isinstance(choices[name], kind):
            raise TypeError(name)
    settings, order = choices["settings"], choices.get("order")
    if choices.get("level", "nominal") not in LEVELS or not isinstance(order, list | None):
        raise ValueError("level")
    texts = [*choices["excluded"], *(order or ()), *choices["groups"].values(), settings.get("classifier", "")]
    if not all(isinstance(text, str) for text in texts) or not 0 <= choices["seed"] < 2**32:
        raise TypeError("choices")
    for name in settings.keys() - {each.name for each in fields(Settings)}:
        raise InputError(f'There is no setting "{name}".')
    Settings(**settings)
    ReadOptions.from_json(choices["options"])
