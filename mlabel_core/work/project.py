"""An upload with all that the user has chosen and decided about it."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from mlabel_core.analysis.disagreement.coefficients.likely_scale import likely_scale
from mlabel_core.analysis.disagreement.tally import Tally
from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name
from mlabel_core.data.rounds import until
from mlabel_core.data.scales import numeric_order, scale_for, voted_classes
from mlabel_core.inference.settings import Settings
from mlabel_core.reading import read_files
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.result import Reading
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.memo import Memo, cached_property, kept_with
from mlabel_core.support.progress import Progress
from mlabel_core.work.log import ANSWERS, Entry, Log
from mlabel_core.work.spellings import moved_questions, new_classes, positions_in, respelled
from mlabel_core.work.voting.ballots import with_ballots

Setting: TypeAlias = str | float | int | bool


@dataclass(frozen=True)
class Choices:
    """What the user has chosen for one question.

    Attributes:
        settings: the fields of `Settings` that the user has set.
        level, order: the level of measurement, and the classes from lowest to highest if the user has said.
        added: the classes that came with later files, the earliest first.
        epsilon: the margin by which a judge may fall short of a person whom it is to replace.
        audit_only: whether judges are compared with the audit's labels alone.
        rate_of: the class whose rate Judges shows.
        split: the column by which agreement is split; "" for none, and None until the user has chosen.
    """

    settings: Mapping[str, Setting] = field(default_factory=dict)
    level: str = "nominal"
    order: tuple[str, ...] | None = None
    added: tuple[str, ...] = ()
    epsilon: float = 0.1
    audit_only: bool = False
    rate_of: str | None = None
    split: str | None = None


@dataclass(frozen=True, eq=False)
class Project:
    """The whole work, seen at one `question`, to which `data`, `chosen`, `log` and the like refer.

    A project is never edited: `dataclasses.replace` gives a new one, whose datasets stay the same objects if they can.

    Attributes:
        reading: the votes as they were read from `uploads` with `options`, and the mapping that was applied.
        sample: the slug of the sample whose files these are.
        cutoffs: for an assessor who drifted, the time in seconds from which their votes are left out.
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
    excluded: frozenset[str] = frozenset()
    groups: Mapping[str, str] = field(default_factory=dict)
    judges: frozenset[str] = frozenset()
    cutoffs: Mapping[str, float] = field(default_factory=dict)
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
        """Returns new work on these files."""
        return cls.of(read_files(uploads, options, on_progress=on_progress), uploads, options, name)

    @classmethod
    def of(cls, reading: Reading, uploads: Sequence[Upload], options: ReadOptions, name: str | None) -> "Project":
        """Returns new work on a reading, at the reading's default question or else its first."""
        if name:
            named = {question: data.with_origin(name=name) for question, data in reading.questions.items()}
            reading = replace(reading, questions=named)
        question = reading.default or next(iter(reading.questions))
        return cls(tuple(uploads), options, reading, reading.first.name, question)

    def reread(
        self, uploads: Sequence[Upload], options: ReadOptions, *, on_progress: Progress | None = None
    ) -> "Project":
        """Returns the same work on other files, or on another reading of its files."""
        return self.with_reading_of(Project.read(uploads, options, name=self.name, on_progress=on_progress))

    def with_reading_of(self, other: "Project") -> "Project":
        """Returns this work's choices and decisions on the other project's files and reading."""
        reread = replace(
            self,
            uploads=other.uploads,
            options=other.options,
            reading=other.reading,
            question=self.question if self.question in other.datasets else other.question,
            sample=self.sample if other.uploads == self.uploads else None,
            moved={**self.moved, **moved_questions(self.reading, other.reading)},
            _views=Memo(),
        ).respelled()
        if other.uploads[: len(self.uploads)] == self.uploads != other.uploads:
            for name, added in new_classes(self.reading, other.reading).items():
                reread = reread.on(name).choosing(added=(*reread.on(name).chosen.added, *added)).on(reread.question)
        return reread

    def respelled(self) -> "Project":
        """Returns the project with the assessors in its choices spelled as the present reading spells them."""
        names = self.excluded | self.judges | self.groups.keys() | self.cutoffs.keys()
        now: dict[str, str] = {}
        for data in self.datasets.values() if names else ():
            now |= {} if data.assessors is None else respelled(data.assessors, names)
        return replace(
            self,
            excluded=frozenset(now.get(name, name) for name in self.excluded),
            judges=frozenset(now.get(name, name) for name in self.judges),
            groups={now.get(name, name): group for name, group in self.groups.items()},
            cutoffs={now.get(name, name): time for name, time in self.cutoffs.items()},
        )

    @property
    def present_excluded(self) -> set[str]:
        """Returns the excluded assessors who have a vote in the present reading."""
        everyone = (data.assessors for data in self.datasets.values() if self.excluded and data.assessors is not None)
        return {name for assessors in everyone for name in self.excluded if name in assessors}

    # The questions

    @property
    def datasets(self) -> Mapping[str, Dataset]:
        """Returns each question's votes, from the files and from the app, before any of the user's choices."""
        if not self.ballots:
            return self.reading.questions
        from_files = self.reading.questions

        def joined() -> Mapping[str, Dataset]:
            return with_ballots(from_files, self.ballots, {name: self.on(name).merges[0] for name in from_files})

        return self._views.get("datasets", (self.reading, self.ballots), joined)

    @property
    def has_several(self) -> bool:
        """Returns whether the work has more than one question."""
        return len(self.reading.questions) > 1

    @property
    def primary(self) -> str | None:
        """Returns the question to use where only one can be, or None if the user must say."""
        return self.reading.default

    @property
    def ticked(self) -> Mapping[str, Mapping[str, str]]:
        """Returns, for each tick-all-that-apply question, the yes/no question that each of its classes became."""
        return self.reading.ticked

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Returns the doubts about the reading that the user has not settled."""
        return self.reading.doubts

    def on(self, question: str) -> "Project":
        """Returns the same work, seen at this question."""
        return self if question == self.question else replace(self, question=question)

    @property
    def by_question(self) -> dict[str, "Project"]:
        """Returns the work as seen at each question, keyed by the question's name."""
        return {name: self.on(name) for name in self.datasets}

    def find_question(self, typed: str) -> str | None:
        """Returns the question that has this name in any letter case, or None."""
        return find_name(typed, self.datasets)

    def present_name(self, question: str) -> str | None:
        """Returns the present name of the question that had this name, or None if the reading lacks the question."""
        for _ in range(len(self.moved) + 1):
            if question in self.reading.questions:
                return question
            question = self.moved.get(question, question)
        return None

    # What is chosen and decided for this question

    @cached_property
    def chosen(self) -> Choices:
        """Returns what the user has chosen for this question, under its present name or an earlier one."""
        earlier = (chosen for name, chosen in self.choices.items() if self.present_name(name) == self.question)
        return self.choices.get(self.question) or next(earlier, Choices())

    @property
    def settings(self) -> Mapping[str, Setting]:
        """Returns the fields of `Settings` that the user has set for this question."""
        return self.chosen.settings

    @property
    def level(self) -> str:
        """Returns the level of measurement that the user has chosen. `scale` says whether it applies."""
        return self.chosen.level

    @property
    def order(self) -> tuple[str, ...] | None:
        """Returns the classes from lowest to highest, as they were named when the user ordered them."""
        return self.chosen.order

    def choosing(self, **changes: Any) -> "Project":
        """Returns the project with these fields of `Choices` replaced for this question."""
        chosen = replace(self.chosen, **changes)
        return self if chosen == self.chosen else replace(self, choices={**self.choices, self.question: chosen})

    @property
    def scale(self) -> tuple[str, list[str] | None]:
        """Returns the level and the order to measure at. Classes that are words stay nominal until they are ordered."""
        if self.level == "nominal":
            return "nominal", None
        classes = self.as_read.classes
        order = self.present_order
        if order is None:
            order = kept_with(self.as_read, "numeric order", lambda: numeric_order(classes))
        elif self.order and len(order) == len(classes):  # The steps that nobody voted for stay in a complete order.
            steps = zip(self.order, self.class_positions(self.order), strict=True)
            order = list(dict.fromkeys(step if at == UNKNOWN else str(classes[at]) for step, at in steps))
        return (self.level, order) if len(order) > 1 else ("nominal", None)

    @property
    def likely_scale(self) -> list[str]:
        """Returns the classes from lowest to highest, if they look like a scale and are not yet treated as one."""
        if self.level != "nominal" or len(self.as_read.classes) < 3:
            return []
        data = self.undecided
        steps = kept_with(data, "scale", lambda: likely_scale(data.classes, Tally.of_votes(data.single_votes, data)))
        return [] if steps is None else [str(step) for step in data.classes[steps]]

    def fit_settings(self, **flags: Any) -> Settings:
        """Returns this question's settings and scale, with `flags` laid over them.

        Like alpha, the fit stays nominal at a level that the classes cannot have, such as ratio for words.
        """
        (level, order), data = self.scale, self.undecided
        try:
            if level != "nominal":
                scale_for(data.classes, voted_classes(data), level, order)
        except InputError:
            level, order = "nominal", None
        chosen: dict[str, Any] = {**self.settings, "level": level, "order": order, **flags}
        return Settings(**chosen)

    @property
    def merges(self) -> tuple[Mapping[str, str], tuple[str, ...]]:
        """Returns this question's new names for classes, and its values that mean no vote."""
        options = kept_with(self.reading, "options", lambda: ReadOptions.from_json(self.reading.mapping.options))
        own = options.per_question.get(self.question, {})
        return {**options.rename, **own.get("rename", {})}, (*options.no_vote, *own.get("no_vote", ()))

    @property
    def options_by_mapping(self) -> ReadOptions:
        """Returns the options that read the files as before, and more files likewise, without guessing afresh."""
        mapping = self.reading.mapping.to_json()
        # Taken out of the mapping, so that a later change can also undo one of them.
        given = {**mapping.pop("options", {}), **self.options.to_json()}
        accept = [code for code in self.options.accept if code != "all"]
        return ReadOptions.from_json({**given, "mapping": mapping, "reading": None, "accept": accept})

    def options_with(self, *, rename: Mapping[str, str], no_vote: Sequence[str]) -> ReadOptions:
        """Returns the reading options, with these as this question's `merges`."""
        options = self.options_by_mapping
        # What all questions shared becomes each one's own, so that it can be undone for this one alone.
        merges = {name: self.on(name).merges for name in (*self.reading.offered, *self.datasets)}
        if len(merges) < 2 and not options.per_question:
            return replace(options, rename=dict(rename), no_vote=tuple(no_vote))
        own = {
            name: {**options.per_question.get(name, {}), "rename": dict(new), "no_vote": list(no)}
            for name, (new, no) in (merges | {self.question: (rename, no_vote)}).items()
        }
        return replace(options, rename={}, no_vote=(), per_question=own)

    def plus(self, *entries: Entry) -> "Project":
        """Returns the project with these entries too. A label or a mark that names no question answers this one."""
        placed = (
            replace(entry, question=entry.question or self.question) if entry.action in ANSWERS else entry
            for entry in entries
        )
        return replace(self, history=self.history.plus(*placed))

    @property
    def log(self) -> Log:
        """Returns this question's standing entries, with their items spelled as the present reading spells them."""
        return self._logs[self.question]

    @property
    def logs(self) -> dict[str, Log]:
        """Returns each question's standing entries, keyed by the question's name."""
        return {name: self._logs[name] for name in self.datasets}

    @property
    def orphans(self) -> dict[str, Log]:
        """Returns the labels of each question that the present reading lacks."""
        return {name: log for name, log in self._logs.items() if name not in self.datasets}

    @property
    def _logs(self) -> dict[str, Log]:
        """Returns the log of each question, including the questions that the present reading lacks."""
        return self._views.get("logs", (self.history, self.moved, self.reading), self._split_history)

    def _split_history(self) -> dict[str, Log]:
        """Returns each question's standing entries. A label on any question lifts its item's unusable mark from all."""
        standing, latest = self.history.standing, self.history.decisions
        now = respelled(self.as_read.items, {entry.item for entry in standing if entry.item})
        entries: dict[str, list[Entry]] = {name: [] for name in self.datasets}
        for entry in standing:
            names = list(self.datasets)
            if entry.action in ANSWERS:
                names = [self.present_name(entry.question) or self.moved.get(entry.question, entry.question)]
            elif entry.action == "unusable" and latest[entry.item].action == "label" and self.has_several:
                names = []
            for name in names:
                entries.setdefault(name, []).append(
                    replace(entry, item=now[entry.item]) if entry.item in now else entry
                )
        return {name: Log(tuple(own)) for name, own in entries.items()}

    @property
    def stranded(self) -> int:
        """Returns how many decisions name an item or a class that this question lacks, or a question that is gone."""
        gone = sum(len(log.labels) for name, log in self.orphans.items() if name not in self.reading.offered)
        return gone + len(self.log.decisions) - len(self.locate(self.log.labels)[0]) - int(self.unusable().sum())

    @property
    def awaiting_refit(self) -> int:
        """Returns how many decisions, on any question, are not yet in the fit."""
        return sum(len(log.labels) - len(log.applied) for log in self.logs.values())

    # This question's votes, with more and more of the user's choices

    @property
    def as_read(self) -> Dataset:
        """Returns this question's votes before any of the user's choices."""
        return self.datasets[self.question]

    @property
    def all_data(self) -> Dataset:
        """Returns every vote, with the assessors' groups, the judges, and the classes that came with batches."""
        key = data, groups, judges, later = self.as_read, self.groups, self.judges, self.chosen.added
        if not (groups or later) and judges == data.judges:
            return data

        def marked() -> Dataset:
            return replace(data, groups=dict(groups.items()), judges=judges).with_origin(later_classes=later)

        return self._views.get(f"all/{self.question}", key, marked)

    @property
    def undecided(self) -> Dataset:
        """Returns the votes without the excluded assessors or those past a cut-off, and with no reviewer's decision."""
        key = data, excluded, cutoffs = self.all_data, self.excluded, self.cutoffs
        return self._views.get(f"undecided/{self.question}", key, lambda: until(data, cutoffs).without(excluded))

    @property
    def data(self) -> Dataset:
        """Returns the votes without the excluded assessors, with the decisions up to the last refit as trusted gold."""
        applied = self.log.applied
        key = self.undecided, applied, applied.keys() & self.log.audit
        return self._views.get(f"data/{self.question}", key, lambda: self.pinned(applied))

    def pinned(self, labels: Mapping[str, str]) -> Dataset:
        """Returns the votes without the excluded assessors, with these labels by item id as trusted gold."""
        data = self.undecided
        items, classes = self.locate(labels)
        if not len(items):
            return data
        trusted = np.full(len(data.items), UNKNOWN)
        trusted[items] = classes
        audited = self._marked(self.log.audit) & (trusted != UNKNOWN)
        return replace(data, trusted=trusted, audited=audited if audited.any() else None)

    # Names as positions

    def unusable(self) -> Bools:
        """Returns, for each item, whether a reviewer has marked it as unusable."""
        return self._marked(self.log.decisions.keys() - self.log.labels.keys())

    def _marked(self, items: Iterable[str]) -> Bools:
        """Returns, for each item, whether its id is among these."""
        positions = self.item_positions(items)
        marked = np.zeros(len(self.as_read.items), bool)
        marked[positions[positions != UNKNOWN]] = True
        return marked

    def item_positions(self, items: Iterable[str]) -> Ints:
        """Returns each id's position among the items, or UNKNOWN if the present reading has no such item."""
        return positions_in(self.as_read.items, items)

    def class_positions(self, classes: Iterable[str]) -> Ints:
        """Returns each class's position, even after it was renamed, or UNKNOWN if the reading has no such class."""
        return positions_in(self.as_read.classes, classes, self.merges[0])

    def locate(self, labels: Mapping[str, str]) -> tuple[Ints, Ints]:
        """Returns the positions of these items and of their classes, without those that the present reading lacks."""
        items, classes = self.item_positions(labels), self.class_positions(labels.values())
        known = (items != UNKNOWN) & (classes != UNKNOWN)
        return items[known], classes[known]

    @property
    def present_order(self) -> list[str] | None:
        """Returns `order` in the names of the present reading, less the classes that it lacks."""
        if self.order is None:
            return None
        positions = dict.fromkeys(self.class_positions(self.order))
        return [str(self.as_read.classes[position]) for position in positions if position != UNKNOWN]

    @property
    def class_order(self) -> list[int]:
        """Returns the classes' positions as pages list them, which at an ordered level is the user's order."""
        scale = self.class_positions(self.order if self.order and self.level != "nominal" else ())
        return self.as_read.order_with(scale[scale != UNKNOWN])
