"""The mapping: plain, versioned JSON that says where in the files the items, assessors and votes stand."""

import os
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec.structs import replace

from mlabel_core.data.errors import InputError

VERSION = 1

TableRole: TypeAlias = Literal["votes", "items", "gold", "hierarchy", "assessors", "ignore"]


class _Part(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The settings that all parts of a mapping share."""


class Source(_Part, frozen=True):
    """How a table is cut from its file. A field that is None is left to the file's format.

    Attributes:
        header_rows: the numbers of the rows that name the columns. It is empty for a table with no header.
    """

    encoding: str | None = None
    separator: str | None = None
    header_rows: tuple[int, ...] | None = None


class Answer(_Part, frozen=True):
    """A column of votes, with whatever its heading says about them.

    Attributes:
        question: the question that it answers. It is empty where the files ask only one and give it no name.
        assessor: who gave all of the column's votes, as in a wide table.
        assessor_column: the column that names the assessor of each of its cells, where a row holds several people's.
        item: what all of the column's votes are about, as in a survey.
        label: the class whose votes the column counts.
        round: the round in which all of the column's votes were given.
    """

    column: str
    question: str = ""
    assessor: str = ""
    assessor_column: str = ""
    item: str = ""
    label: str = ""
    round: str = ""


class TableMapping(_Part, frozen=True):
    """How one file, sheet or DataFrame is read.

    Attributes:
        name: the table's name in messages. A table of another name is read by the entry that has its columns.
        columns: the role of each column that is not among `answers`. Several "item" columns are one id, and with none
            a row is known by its number.
        assessor: who gave all of the table's votes, usually a part of its file's or sheet's name.
        round: the round in which all of the table's votes were given.
        skip_rows: a row is skipped if it has all the cells of one of these, such as {"id": "Total"}.
        fill_down: the columns in which an empty cell stands for the cell above, as merged cells are saved.
        blanks: for a question whose empty cells are votes, the class that they stand for.
    """

    name: str
    role: TableRole
    layout: str = ""
    columns: dict[str, str] = {}
    answers: tuple[Answer, ...] = ()
    assessor: str = ""
    round: str = ""
    skip_rows: tuple[dict[str, str], ...] = ()
    fill_down: tuple[str, ...] = ()
    blanks: dict[str, str] = {}
    source: Source = Source()

    def having(self, *roles: str) -> list[str]:
        """Returns the names of the columns that have one of these roles."""
        return [column for column, role in self.columns.items() if role in roles]

    def renamed(self, new: dict[str, str]) -> "TableMapping":
        """Returns the mapping with a new name for each column. A column that has no new name is left out."""
        kept = (each for each in self.answers if each.column in new)
        answers = tuple(replace(a, column=new[a.column], assessor_column=new.get(a.assessor_column, "")) for a in kept)
        return replace(self, columns={new[c]: role for c, role in self.columns.items() if c in new}, answers=answers)

    @property
    def has_assessor_per_column(self) -> bool:
        """Returns whether each answer column has an assessor of its own, so that a row is not one person's."""
        return any(answer.assessor or answer.assessor_column for answer in self.answers)

    @property
    def questions(self) -> list[str]:
        """Returns the names of the questions that the answer columns belong to."""
        return list(dict.fromkeys(answer.question for answer in self.answers))


class Mapping(_Part, frozen=True):
    """Everything that decides a reading.

    Attributes:
        main_question: the question to use where only one can be, if the files single one out.
        options: the reading options that hold for all the tables, such as "ticks" and "rename".
    """

    version: int
    tables: tuple[TableMapping, ...]
    main_question: str = ""
    options: dict[str, Any] = {}

    def to_json(self) -> dict[str, Any]:
        """Returns the mapping as plain dicts and lists."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=str), type=dict[str, Any])

    def to_bytes(self) -> bytes:
        """Returns the mapping as the bytes of an indented JSON file."""
        return msgspec.json.format(msgspec.json.encode(self, enc_hook=str)) + b"\n"


NO_MAPPING = Mapping(VERSION, ())


def load_mapping(given: object) -> Mapping:
    """Returns a Mapping, read from a JSON file's path or bytes or from plain dicts. A faulty one is refused."""
    name = str(given) if isinstance(given, str | os.PathLike) else "The mapping"
    try:
        if isinstance(given, str | os.PathLike):
            given = Path(given).expanduser().read_bytes()
        plain = msgspec.json.decode(given.removeprefix(b"\xef\xbb\xbf")) if isinstance(given, bytes) else given
        if isinstance(plain, dict) and plain.get("version", VERSION) != VERSION:
            raise InputError(f"{name} is of version {plain['version']}, and this mlabel reads {VERSION}. Upgrade it.")
        return msgspec.convert(plain, Mapping)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise InputError(f"{name} is not a mapping that mlabel can read: {error}. Save it again.") from error
