"""An upload with all that the user has chosen and decided about it."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name
from mlabel_core.data.rounds import until
from mlabel_core.data.scales import scale_for, voted_classes
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from mlabel_core.reading.result import Reading
from mlabel_core.support.memo import Memo, cached_property, kept_with
from mlabel_core.support.progress import Progress
from mlabel_core.work.choices import AssessorChoices, Choices, Decisions, Ordering, Positions, respelled
from mlabel_core.work.log import ANSWERS, Entry, Log, Logs
from mlabel_core.work.voting.ballots import with_ballots


@dataclass(frozen=True, eq=False)
class Project:
    """The whole work, seen at one `question`, to which `data`, `chosen`, `log` and the like refer.

    A project is never edited: `dataclasses.replace` gives a new one, whose datasets stay the same objects if they can.
    The project holds the parts together. Choices are in `choices.py`, the history in `log.py`, and changes to
    the files or their reading are made by `read_again` and `with_batch`.

    Attributes:
        reading: the votes as they were read from `uploads` with `options`, and the mapping that was applied.
        sample: the slug of the sample whose files these are.
        choices: by the name that their question had when they were made, as the labels in `history` are.
        moved: the later name of each question that a new reading renamed.
        history: the entries of every question.
        ballots: what voters have done in the app. `datasets` holds their votes beside those of the files.
        extras: other choices for the whole work, as JSON values by name. A new name needs no new format.
        seed: fixes the order in which the audit draws items.
    """

    uploads: tuple[Upload, ...]
    options: ReadOptions
    reading: Reading
    name: str
    question: str
    sample: str | None = None
    assessors: AssessorChoices = field(default_factory=AssessorChoices)
    choices: Mapping[str, Choices] = field(default_factory=dict)
    moved: Mapping[str, str] = field(default_factory=dict)
    history: Log = field(default_factory=Log)
    ballots: tuple[Entry, ...] = ()
    extras: Mapping[str, Any] = field(default_factory=dict)
    seed: int = field(default_factory=lambda: secrets.randbits(32))
    _views: Memo = field(default_factory=Memo, repr=False)

    @classmethod
    def read(
        cls,
        uploads: Sequence[Upload],
        options: ReadOptions,
        *,
        name: str | None = None,
        on_progress: Progress | None = None,
    ) -> "Project":
        """Returns a new `Project` on these files, which it reads with these options."""
        return cls.of(read_files(uploads, options, on_progress=on_progress), uploads, options, name)

    @classmethod
    def of(cls, reading: Reading, uploads: Sequence[Upload], options: ReadOptions, name: str | None) -> "Project":
        """Returns a new `Project` on files that are already read, at their default question or else their first."""
        if name:
            reading = reading.changing(lambda data: data.with_origin(name=name))
        question = reading.default or next(iter(reading.questions))
        return cls(tuple(uploads), options, reading, reading.first.name, question)

    # The questions

    @property
    def datasets(self) -> Mapping[str, Dataset]:
        """Returns a dict with a Dataset for each question by name. It holds the votes in the files and those cast in
        the app, before any of the user's choices.
        """
        if not self.ballots:
            return self.reading.questions
        joined = partial(with_ballots, self.reading.questions, self.ballots, lambda name: self.on(name).merges[0])
        return self._views.get("datasets", (self.reading, self.ballots), joined)

    @property
    def has_several(self) -> bool:
        """Returns whether the work has more than one question."""
        return len(self.reading.questions) > 1

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Returns a tuple with a `Doubt` for each way in which the files may be misread, less those the user has
        settled.
        """
        return self.reading.doubts

    def on(self, question: str) -> "Project":
        """Returns the same work as a `Project` whose `data`, `log` and the like refer to the named question."""
        return self if question == self.question else replace(self, question=question)

    @property
    def by_question(self) -> dict[str, "Project"]:
        """Returns a dict, by each question's name, of the same work as a `Project` that refers to that question."""
        return {name: self.on(name) for name in self.datasets}

    def find_question(self, typed: str) -> str | None:
        """Returns the name of the question that matches the typed name in any letter case, or None."""
        return find_name(typed, self.datasets)

    def present_name(self, question: str) -> str | None:
        """Returns the present name of the question that had this name, or None if the reading lacks the question."""
        for _ in range(len(self.moved) + 1):
            if question in self.reading.questions:
                return question
            question = self.moved.get(question, question)
        return None

    # What is chosen

    @cached_property
    def chosen(self) -> Choices:
        """Returns the `Choices` that the user made for this question, under its present name or an earlier one."""
        earlier = (chosen for name, chosen in self.choices.items() if self.present_name(name) == self.question)
        return self.choices.get(self.question) or next(earlier, Choices())

    def choosing(self, question: str | None = None, **changes: Any) -> "Project":
        """Returns a `Project` with these fields of `Choices` replaced, for the named question or else its own."""
        asked = self.on(self.question if question is None else question)
        chosen = replace(asked.chosen, **changes)
        return self if chosen == asked.chosen else replace(self, choices={**self.choices, asked.question: chosen})

    def with_assessors(self, **changes: Any) -> "Project":
        """Returns a `Project` with these choices about assessors replaced, such as `excluded` or `judges`."""
        return replace(self, assessors=replace(self.assessors, **changes))

    @property
    def present_excluded(self) -> set[str]:
        """Returns the names of the excluded assessors who have a vote in the present reading."""
        excluded = self.assessors.excluded
        everyone = (data.assessors for data in self.datasets.values() if excluded and data.assessors is not None)
        return {name for assessors in everyone for name in excluded if name in assessors}

    @cached_property
    def ordering(self) -> Ordering:
        """Returns the `Ordering` that gives this question's level of measurement and the order of its classes."""
        return Ordering(self.chosen, self.positions)

    def fit_settings(self, **flags: Any) -> Settings:
        """Returns the `Settings` for a fit of this question: those chosen and its scale, with `flags` laid over them.

        Like alpha, the fit stays nominal at a level that the classes cannot have, such as ratio for words.
        """
        (level, order), data = self.ordering.scale, self.undecided
        try:
            if level != "nominal":
                scale_for(data.classes, voted_classes(data), level, order)
        except InputError:
            level, order = "nominal", None
        chosen: dict[str, Any] = {**self.chosen.settings, "level": level, "order": order, **flags}
        return Settings(**chosen)

    @property
    def merges(self) -> tuple[Mapping[str, str], tuple[str, ...]]:
        """Returns a pair for this question: the new name of each renamed class, and the values that mean no vote."""
        options = kept_with(self.reading, "options", lambda: ReadOptions.from_json(self.reading.mapping.options))
        own = options.per_question.get(self.question, {})
        return {**options.rename, **own.get("rename", {})}, (*options.no_vote, *own.get("no_vote", ()))

    @property
    def positions(self) -> Positions:
        """Returns a `Positions`, which finds the positions of this question's items and classes by their names."""
        return Positions(self.as_read, self.merges[0])

    # What is decided

    def plus(self, *entries: Entry) -> "Project":
        """Returns a `Project` with these entries added to its history of reviewers' actions. An answer that names no
        question gets the project's present one.
        """
        placed = (
            replace(entry, question=entry.question or self.question) if entry.action in ANSWERS else entry
            for entry in entries
        )
        return replace(self, history=Log((*self.history.entries, *placed)))

    @property
    def log(self) -> Log:
        """Returns the `Log` of the reviewers' actions that bear on this question."""
        return self.logs[self.question]

    @property
    def logs(self) -> Logs:
        """Returns a `Logs`, which maps each question's name to its `Log` of reviewers' actions, with the items' ids in
        their present spelling.
        """

        def split() -> Logs:
            """Returns the history's entries as a `Log` for each question."""
            homes = {old: self.present_name(old) or new for old, new in self.moved.items()}
            ids = respelled(self.as_read.items, {entry.item for entry in self.history.active if entry.item})
            return Logs(self.history, [*self.datasets], homes, ids)

        return self._views.get("logs", (self.history, self.moved, self.reading), split)

    @property
    def decisions(self) -> Decisions:
        """Returns the `Decisions` on this question, which say for each item whether and how it was decided."""
        return kept_with(self.log, "decisions", lambda: Decisions(self.log, self.positions))

    @property
    def stranded(self) -> int:
        """Returns how many decisions name an item or a class that this question lacks, or a question that is gone."""
        gone = sum(len(log.labels) for name, log in self.logs.orphans.items() if name not in self.reading.offered)
        return gone + len(self.log.decisions) - int(self.decisions.is_decided.sum())

    # This question's votes, with more and more of the user's choices

    @property
    def as_read(self) -> Dataset:
        """Returns this question's Dataset before any of the user's choices."""
        return self.datasets[self.question]

    @property
    def undecided(self) -> Dataset:
        """Returns this question's Dataset with the user's choices about assessors and classes, and with no decision.

        Groups, judges and later classes are marked. Excluded assessors and votes past a cut-off are left out.
        """
        assessors, later = self.assessors, self.chosen.added

        def with_choices() -> Dataset:
            """Returns that Dataset, which is the very one that was read if nothing is chosen."""
            data = self.as_read
            if assessors.groups or later or assessors.judges != data.judges:
                data = replace(data, groups=dict(assessors.groups.items()), judges=assessors.judges)
                data = data.with_origin(later_classes=later)
            return until(data, assessors.cutoffs).without(assessors.excluded)

        return self._views.get(f"undecided/{self.question}", (self.as_read, assessors, later), with_choices)

    @property
    def data(self) -> Dataset:
        """Returns the Dataset to fit: no excluded assessor, and the decisions up to the last refit as trusted gold."""
        applied = self.log.applied
        key = self.undecided, applied, applied.keys() & self.log.audit
        return self._views.get(f"data/{self.question}", key, lambda: self.pinned(applied))

    def pinned(self, labels: Mapping[str, str]) -> Dataset:
        """Returns the Dataset without the excluded assessors, and with these classes by item id as trusted gold."""
        trusted = self.positions.classes_by_item(labels)
        if (trusted == UNKNOWN).all():
            return self.undecided
        audited = self.positions.item_mask(self.log.audit) & (trusted != UNKNOWN)
        return replace(self.undecided, trusted=trusted, audited=audited if audited.any() else None)
