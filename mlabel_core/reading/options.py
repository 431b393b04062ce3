"""What a user hands over: files, and choices about how to read them. It imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeAlias

import msgspec

from mlabel_core.data.errors import InputError
from mlabel_core.reading.mapping import Source, load_mapping
from mlabel_core.support.wording import listed

FileRole: TypeAlias = Literal["votes", "items", "gold", "hierarchy", "assessors", "pictures", "embeddings"]

LAYOUTS = {
    "long": "a row per vote",
    "wide": "a row per item, a column per assessor",
    "survey": "a row per assessor, a column per item",
    "counts": "a row per item, a column of vote counts per class",
    "candidates": "a row per item, with the classes that it may have",
    "per-assessor": "a file or sheet per assessor",
    "cross-table": "two assessors' classes against each other, with counts",
}

OTHER_LAYOUTS = {"marks": "a row per span or box", "comparisons": "a row per comparison of options"}

COLUMN_ROLES = {
    "item": "the item's id",
    "assessor": "who voted",
    "label": "votes",
    "count": "how many such votes",
    "question": "which question was asked",
    "round": "the round in which the vote was given",
    "time": "when the vote was given",
    "gold": "the known true class",
    "number": "a feature: number",
    "category": "a feature: category",
    "text": "a feature: text",
    "content": "shown, not learned from",
    "settled": "an answer made from the votes: shown, not counted",
    "about-assessor": "a fact about the assessor",
    "ignore": "left out",
}

# The further roles of a column among marks and among comparisons.
OTHER_ROLES = (
    "start", "end", "x", "y", "width", "height", "bottom", "image", "image_width", "image_height",
    "left", "right", "winner", "loser", "won", "left_text", "right_text", "prompt", "screen", "turn",
    "ranking", "option", "rank", "best", "worst", "shown", "parent", "child",
)  # fmt: skip

FILE_ROLES = {
    "votes": "votes",
    "items": "facts about the items",
    "gold": "known true classes",
    "hierarchy": "a parent-child table of classes",
    "assessors": "facts about the assessors",
    "ignore": "left out",
}

ALL_SHEETS = "*"
# Offered where only the columns' names suggest several questions.
ONE_QUESTION = "*"

CHOICES = {
    "layout": ("auto", *LAYOUTS, *OTHER_LAYOUTS),
    "repeats": ("latest", "all", "ticks"),
    "ticks": ("ask", "candidates", "each", "whole"),
    "empty": ("auto", "no-vote", "no"),
    "predictions": ("ignore", "votes"),
    "rows": ("auto", "all"),
    "header": ("auto", "yes", "no"),
    "decimal": ("auto", "point", "comma"),
    "dates": ("auto", "day-first", "month-first"),
}

_KINDS: dict[tuple[Any, str], tuple[str, ...]] = {
    (str | None, "text"): ("sheet", "class_separator", "encoding"),
    (int | None, "a whole number"): ("reading",),
    (Mapping, 'a mapping, such as {"a": "b"}'): ("columns", "rename", "files", "per_question"),
}
_LISTS = ("no_vote", "without", "accept", "classes")


@dataclass(frozen=True)
class Upload:
    """One file. Among several "votes" files, those shaped like items, gold or a hierarchy are read as such."""

    name: str
    content: bytes = field(repr=False)
    role: FileRole = "votes"


@dataclass(frozen=True)
class ReadOptions:
    """Choices that replace the reader's guesses.

    Attributes:
        layout: one of LAYOUTS.
        repeats: "latest" keeps one vote per item and assessor; "all" counts each; "ticks" joins a row for each tick.
        columns: a role from COLUMN_ROLES for any column, by its name. Several "item" columns are one id.
        files: choices for one file or sheet, by the name that messages give it: its "role" from FILE_ROLES, its
            "layout", its "columns", the "round" of its votes and the "questions" that its columns answer. They come
            before `layout` and `columns`. With "complete", no other column is an id, an assessor or an answer.
        question: which to read, of a file that holds several: a name or a tuple of names.
        sheet: which to read, of a workbook that holds several; "*" pools them.
        ticks: what several classes in one answer mean: "candidates" is one of them, "each" a yes/no question for
            each class, and "whole" a class of that name.
        empty: what an empty cell among the votes means: "no-vote", or the class "no".
        header: whether a table's first row names its columns.
        rename: new names for classes. Classes given the same name are merged.
        no_vote: values that mean that no vote was given.
        class_separator: what parts a superclass from its subclass, as "/" does in "animal/cat".
        decimal: the decimal mark in features.
        dates: how to read a time such as 01/02/2025.
        encoding: the character encoding of text files.
        per_question: one question's own "rename", "no_vote" and "classes", which are added to the common ones.
        without: names that stand where an assessor's would, but whose labels are not votes, such as "consensus".
        rows: "all" keeps the rows that look like instructions or figures.
        predictions: "votes" reads the models' predictions in a labelling tool's export as their votes.
        accept: the codes of doubts about which the reading is right as it stands. "all" stands for any.
        strict: refuses a reading that has a doubt, even where the user could be asked.
        mapping: a Mapping, its JSON or the path of its file. The other options edit it. It is kept as plain JSON.
        reading: which of the readings offered to take, counting from 1.
        classes: those that exist whether or not anyone voted for them. With these, a table of items needs no votes.
    """

    layout: str = "auto"
    repeats: str = "latest"
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    question: str | tuple[str, ...] | None = None
    sheet: str | None = None
    ticks: str = "ask"
    header: str = "auto"
    rename: Mapping[str, str] = field(default_factory=dict, hash=False)
    no_vote: tuple[str, ...] = ()
    class_separator: str | None = None
    decimal: str = "auto"
    dates: str = "auto"
    encoding: str | None = None
    files: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    empty: str = "auto"
    per_question: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    without: tuple[str, ...] = ()
    rows: str = "auto"
    predictions: str = "ignore"
    accept: tuple[str, ...] = ()
    strict: bool = False
    mapping: Any = field(default=None, hash=False)
    reading: int | None = None
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.mapping is not None:
            object.__setattr__(self, "mapping", load_mapping(self.mapping).to_json())
        for name, allowed in CHOICES.items():
            _check(name, getattr(self, name), allowed)
        for (kind, said), named in _KINDS.items():
            if wrong := [name for name in named if not isinstance(getattr(self, name), kind)]:
                raise InputError(f"The reading option {wrong[0]} must be {said}.")
        for file, chosen in self.files.items():
            _check_file(file, chosen)
        _check_columns(self.columns)
        for question, own in self.per_question.items():
            if not isinstance(own, Mapping) or not {"rename", "no_vote", "classes"}.issuperset(own):
                raise InputError(f'The choices for the question "{question}" are "rename", "no_vote" and "classes".')
            ReadOptions(**own)
        for name in _LISTS:
            object.__setattr__(self, name, _several(getattr(self, name)))
        asked = self.questions
        if not all(isinstance(name, str) for name in asked):
            raise InputError("The reading option question must be text, or a list of texts.")
        object.__setattr__(self, "question", asked if len(asked) > 1 else next(iter(asked), None))

    @property
    def questions(self) -> tuple[str, ...]:
        """Returns the names in `question`."""
        return () if self.question is None else _several(self.question)

    def source_of(self, table: str) -> Source:
        """Returns what the mapping says about cutting this table from its file."""
        own: Any = next((each for each in (self.mapping or {}).get("tables", ()) if each["name"] == table), {})
        return msgspec.convert(own.get("source", {}), Source)

    def updated(self, changes: Mapping[str, Any]) -> "ReadOptions":
        """Returns these options with the changes made. Dicts and lists of values are added to, not replaced."""
        if not changes:
            return self
        given = ReadOptions.from_json(changes)
        return replace(self, **{name: _added(name, getattr(self, name), getattr(given, name)) for name in changes})

    def to_json(self) -> dict[str, Any]:
        """Returns the choices that differ from the defaults, so that options added later need no new format."""
        defaults = ReadOptions()
        chosen = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: dict(value) if isinstance(value, Mapping) else list(value) if isinstance(value, tuple) else value
            for name, value in chosen.items()
            if value != getattr(defaults, name)
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ReadOptions":
        """Returns the options in a dict. An unknown name or value is refused."""
        for name in stored:
            _check("a reading option", name, tuple(each.name for each in fields(cls)))
        return cls(**stored)


def _several(given: Any) -> tuple[Any, ...]:
    """Returns a list's values, or a single value, as a tuple."""
    return tuple(given) if isinstance(given, list | tuple | set) else (given,)


def _added(name: str, old: Any, new: Any) -> Any:
    """Returns an option's new value, merged into the old one if the option is a dict or a list of values."""
    if isinstance(old, Mapping) and name != "mapping":
        return {**old, **{key: _added("", old.get(key), value) for key, value in new.items()}}
    return tuple(dict.fromkeys((*old, *new))) if name in _LISTS else new


def _check_file(file: str, chosen: object) -> None:
    """Raises an InputError if the choices for one file name an unknown choice, role or layout."""
    if not isinstance(chosen, Mapping) or not isinstance(chosen.get("columns", {}), Mapping):
        raise InputError(f'The choices for "{file}" must be a mapping, such as {{"columns": {{"id": "item"}}}}.')
    for name in chosen:
        _check(f'a choice for "{file}"', name, ("role", "layout", "columns", "round", "questions", "complete"))
    _check(f'the role of "{file}"', chosen.get("role", "votes"), tuple(FILE_ROLES))
    _check("layout", chosen.get("layout", "auto"), CHOICES["layout"])
    _check_columns(chosen.get("columns", {}))


def _check_columns(columns: Mapping[str, str]) -> None:
    """Raises an InputError if a column is given an unknown role."""
    for column, role in columns.items():
        _check(f'the role of column "{column}"', role, (*COLUMN_ROLES, *OTHER_ROLES))


def _check(what: str, value: object, allowed: tuple[str, ...]) -> None:
    """Raises an InputError that lists the allowed values, if `value` is not among them."""
    if value not in allowed:
        raise InputError(f'"{value}" is not known as {what}. The choices are {listed(allowed, most=20)}.')


DEFAULT_OPTIONS = ReadOptions()
