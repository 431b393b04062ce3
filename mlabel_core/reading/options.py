"""What a user hands over: files, and choices about how to read them. It imports nothing heavy."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, get_args, get_origin, get_type_hints

import msgspec

from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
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

# Each role's title on the Data page.
COLUMN_ROLES = {
    "item": "Item's id",
    "assessor": "Assessor",
    "label": "Votes",
    "count": "Number of votes",
    "question": "Question",
    "round": "Round",
    "time": "Time of the vote",
    "gold": "Gold (true class)",
    "number": "Feature: number",
    "category": "Feature: category",
    "text": "Feature: text",
    "content": "Only shown",
    "settled": "Settled answer",
    "about-assessor": "About the assessor",
    "ignore": "Left out",
}

# The further roles of a column among marks and among comparisons.
OTHER_ROLES = (
    "start", "end", "x", "y", "width", "height", "bottom", "image", "image_width", "image_height",
    "left", "right", "winner", "loser", "won", "left_text", "right_text", "prompt", "screen", "turn",
    "ranking", "option", "rank", "best", "worst", "shown", "parent", "child",
)  # fmt: skip

FILE_ROLES = {
    "votes": "Votes",
    "items": "Facts about the items",
    "gold": "Known true classes",
    "hierarchy": "A parent-child table of classes",
    "assessors": "Facts about the assessors",
    "ignore": "Left out",
}

ALL_SHEETS = "*"
# Offered where only the columns' names suggest several questions.
ONE_QUESTION = "*"

# A lone value given for one of these options stands for a list of one.
_LISTS = ("no_vote", "without", "accept", "classes")


@dataclass(frozen=True)
class Upload:
    """One file. Among several "votes" files, those shaped like items, gold or a hierarchy are read as such."""

    name: str
    content: bytes = field(repr=False)
    role: FileRole = "votes"


@dataclass(frozen=True)
class ReadOptions:
    """Choices that replace the reader's guesses. A column, class or assessor of a DataFrame may be named by any value.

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
        decimal: the decimal mark in features, counts, ranks and the extents of marks.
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
    repeats: Literal["latest", "all", "ticks"] = "latest"
    columns: Mapping[Any, str] = field(default_factory=dict, hash=False)
    question: str | tuple[str, ...] | None = None
    sheet: str | None = None
    ticks: Literal["ask", "candidates", "each", "whole"] = "ask"
    header: Literal["auto", "yes", "no"] = "auto"
    rename: Mapping[Any, Any] = field(default_factory=dict, hash=False)
    no_vote: tuple[Any, ...] = ()
    class_separator: str | None = None
    decimal: Literal["auto", "point", "comma"] = "auto"
    dates: Literal["auto", "day-first", "month-first"] = "auto"
    encoding: str | None = None
    files: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    empty: Literal["auto", "no-vote", "no"] = "auto"
    per_question: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    without: tuple[Any, ...] = ()
    rows: Literal["auto", "all"] = "auto"
    predictions: Literal["ignore", "votes"] = "ignore"
    accept: tuple[str, ...] = ()
    strict: bool = False
    mapping: Any = field(default=None, hash=False)
    reading: int | None = None
    classes: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        """Turns lone values into tuples and a mapping into JSON. Raises an InputError for a bad option."""
        if self.mapping is not None:
            object.__setattr__(self, "mapping", load_mapping(self.mapping).to_json())
        for name in _LISTS:
            object.__setattr__(self, name, as_tuple(getattr(self, name)))
        asked = self.questions
        object.__setattr__(self, "question", asked if len(asked) > 1 else next(iter(asked), None))
        _validate(vars(self), _TYPES)
        for file, chosen in self.files.items():
            _validate(chosen, _FILE_TYPES, f' for "{file}"')
        for question, chosen in self.per_question.items():
            _validate(chosen, _QUESTION_TYPES, f' for the question "{question}"')

    @property
    def questions(self) -> tuple[str, ...]:
        """Returns the names of the questions to read, which is none if the user has named none."""
        return () if self.question is None else as_tuple(self.question)

    def unwanted(self, assessors: Iterable[Any]) -> list[Any]:
        """Returns a list of the names among `assessors` that the option `without` leaves out, in any spelling."""
        keys = set(map(folded, self.without))
        return [name for name in assessors if folded(name) in keys]

    def source_of(self, table: str) -> Source:
        """Returns a `Source` with any encoding, separator and header rows that the mapping gives the named table."""
        own: Any = next((each for each in (self.mapping or {}).get("tables", ()) if each["name"] == table), {})
        return msgspec.convert(own.get("source", {}), Source)

    def updated(self, changes: Mapping[str, Any]) -> "ReadOptions":
        """Returns new options with the changes made. A dict or a list of values is added to, and not replaced."""
        if not changes:
            return self
        given = ReadOptions.from_json(changes)
        return replace(self, **{name: _merged(name, getattr(self, name), getattr(given, name)) for name in changes})

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the options that differ from their defaults, so that later options need no new format."""
        return {
            name: dict(value) if isinstance(value, Mapping) else list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if value != getattr(DEFAULT_OPTIONS, name)
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ReadOptions":
        """Returns the ReadOptions that a dict gives. Raises an InputError for an unknown name or value."""
        for name in stored:
            _require_among(_TYPES, name, "a reading option")
        return cls(**stored)


_TYPES = get_type_hints(ReadOptions)
_DICT = Mapping[Any, Any]
_FILE_TYPES = {"role": str, "layout": str, "columns": _DICT, "round": Any, "questions": _DICT, "complete": bool}
_QUESTION_TYPES = {"rename": _DICT, "no_vote": Any, "classes": Any}

# The values of each option that takes one of a few.
CHOICES = {name: get_args(kind) for name, kind in _TYPES.items() if get_origin(kind) is Literal}
CHOICES |= {"layout": ("auto", *LAYOUTS, *OTHER_LAYOUTS), "role": tuple(FILE_ROLES)}


def as_tuple(given: Any) -> tuple[Any, ...]:
    """Returns a tuple of a list's values, or of the one value that was given."""
    return tuple(given) if isinstance(given, list | tuple | set) else (given,)


def _merged(name: str, old: Any, new: Any) -> Any:
    """Returns an option's new value, merged into the old one if the option is a dict or a list of values."""
    if isinstance(old, Mapping) and name != "mapping":
        return {**old, **{key: _merged("", old.get(key), value) for key, value in new.items()}}
    return tuple(dict.fromkeys((*old, *new))) if name in _LISTS else new


def _validate(options: Mapping[str, Any], types: Mapping[str, Any], where: str = "") -> None:
    """Raises an InputError if an option is not among `types`, or has a value that it cannot take."""
    for name, value in options.items():
        _require_among(types, name, f"a reading option{where}")
        if name in CHOICES:
            _require_among(CHOICES[name], value, f"{name}{where}")
        try:
            msgspec.convert(value, types[name])
        except msgspec.ValidationError as error:
            wanted = 'a mapping, such as {"a": "b"}' if get_origin(types[name]) is Mapping else "of another type"
            raise InputError(f"The reading option {name}{where} must be {wanted}. {error}.") from error
    for column, role in options.get("columns", {}).items():
        _require_among((*COLUMN_ROLES, *OTHER_ROLES), role, f'the role of column "{column}"')


def _require_among(allowed: Collection[str], value: object, what: str) -> None:
    """Raises an InputError that lists the allowed values, if `value` is not one of them."""
    if value not in allowed:
        raise InputError(f'"{value}" is not known as {what}. The choices are {listed(list(allowed), most=24)}.')


DEFAULT_OPTIONS = ReadOptions()
