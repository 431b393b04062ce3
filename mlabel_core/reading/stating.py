"""What is stated about each table before anything is guessed: by a tool, a mapping, the options or three answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name, folded
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess import Stated, rounds_in, tidied
from mlabel_core.reading.mapping import Mapping, TableMapping
from mlabel_core.reading.options import OTHER_LAYOUTS, ReadOptions
from mlabel_core.reading.result import TableView
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.wording import listed

# Naming one column of these roles means naming them all.
_EXCLUSIVE = {"item", "assessor", "label", "time", "gold", "question", "count", "round"}
# A table must have a mapping's columns of these roles, and its answer columns, to be read by that mapping.
_ESSENTIAL = {*_EXCLUSIVE, "parent", "child"} - {"time"}

# The answers to "who answered?" other than columns, and the layout that each one means.
WHO = {"headings": "wide", "file": "per-assessor", "nobody": "long", "rows": "survey", "counts": "counts"}


@dataclass(frozen=True)
class Pointing:
    """The user's answers to the three questions that state a reading.

    Attributes:
        item: the columns that together name an item, or "rows" if each row is one, or "headings" if each answer is.
        who: the columns that name the assessor, or a key of WHO. Several such columns pair up with the answers.
        answers: the columns of votes.
        question: the column that names each row's question, if there is one.
        questions: the question that each of `answers` answers, if the user has named them.
    """

    item: Sequence[str] | str
    who: Sequence[str] | str
    answers: Sequence[str]
    question: str | None = None
    questions: Sequence[str] = ()

    def options(self, earlier: ReadOptions, tables: Sequence[TableView], name: str) -> ReadOptions:
        """Returns ReadOptions that read the table `name` with the item, assessor and answers that the user chose.

        They read any other table that has those columns in the same way.
        """
        who, ids = ([] if isinstance(each, str) else each for each in (self.who, self.item))
        layout = "wide" if len(who) > 1 and len(self.answers) % len(who) == 0 else "long"
        layout = "survey" if self.item == "headings" else WHO[self.who] if isinstance(self.who, str) else layout
        pointed = {"question": [self.question], "item": ids, "assessor": who, "label": self.answers}
        roles = {column: role for role, columns in pointed.items() for column in columns if column}
        files = dict(earlier.files)
        for table in tables:
            own = {column: find_name(column, [each.name for each in table.columns]) for column in roles}
            chosen = files.get(table.name, {})
            if table.name == name or (all(own.values()) and chosen.get("role", "votes") == "votes"):
                asked = {own[column]: question for column, question in zip(self.answers, self.questions, strict=False)}
                columns = {own[column] or column: role for column, role in roles.items()}
                stated = {"role": "votes", "layout": layout, "columns": columns, "questions": asked, "complete": True}
                files[table.name] = {**chosen, **stated}
        return replace(earlier, files=files, layout="auto", columns={}, mapping=None, reading=None)


def stated_tables(exports: Sequence[Export], mapping: Mapping, edits: ReadOptions) -> dict[Table, Stated | None]:
    """Returns a dict from each `Table` to a `Stated`, with the layout and roles that the user or a tool gave it.

    The value is None if the mapping leaves nothing to guess.
    """
    common = {export: _spellings(export, edits.columns) for export in exports}
    _refuse_missing(exports[0], [name for name in edits.columns if not any(name in own for own in common.values())])
    voting = {export for export in exports if any(edits.columns[name] == "label" for name in common[export])}
    tables = {}
    for export, entry in _entries(exports, mapping).items():
        origin = export.origin
        chosen: dict[str, Any] = {**edits.files.get(origin.file, {}), **edits.files.get(origin.name, {})}
        own = _spellings(export, wanted := chosen.get("columns", {}))
        _refuse_missing(export, [name for name in wanted if name not in own])
        roles = {column: edits.columns[name] for name, column in common[export].items()}
        if voting and export not in voting:  # Leaving out the votes' "label" must not leave out the gold file's.
            roles = {c: role for c, role in roles.items() if role != "ignore" or not names.says(c, "label")}
        roles |= {column: wanted[name] for name, column in own.items()}
        base = entry or TableMapping(origin.name, origin.role, source=export.source)  # type: ignore[arg-type]
        role = chosen.get("role", base.role)
        layout = chosen.get("layout", edits.layout if role == "votes" else "auto")
        entry = entry if role == base.role else None
        is_open = not entry or roles or layout != "auto" or (role == "votes" and edits.empty != "auto")
        table = Table(export, changed(base, role=role, round=str(chosen.get("round", base.round))))
        tables[table] = _stated(export, entry, layout, roles, chosen) if is_open else None
    return tables


def unmapped(table: Table, options: ReadOptions) -> Iterator[Doubt]:
    """Yields a doubt if a table has columns, or rows of figures, of which its given mapping says nothing."""
    named = set(_mentioned(table.mapping))
    if new := [column for column in table.export.columns if column not in named and table.frame[column].count()]:
        yield Doubt("new-columns", f"{table.name}: left out {listed(new)}, which the mapping does not mention.")
    skipped = len(table.mapping.skip_rows)
    if table.mapping.layout != "cross-table" and (rows := tidied(table, options)[0].mapping.skip_rows[skipped:]):
        example = listed([*rows[0].values()][:1])
        yield Doubt("new-rows", f"{table.name}: the mapping does not skip {example}, which may be a row of figures.")


def _stated(export: Export, entry: TableMapping | None, layout: str, roles: dict[str, str], chosen: Any) -> Stated:
    """Returns a `Stated`, which holds the layout, roles and questions that a tool or a mapping gives a table.

    The user's own choices overrule those.
    """
    before = dict(export.roles)
    asked: dict[str, str] = {}
    if entry and layout in ("auto", entry.layout):
        before = entry.columns | {answer.column: "label" for answer in entry.answers}
        before |= {answer.assessor_column: "assessor" for answer in entry.answers if answer.assessor_column}
        asked, layout = {a.column: a.question for a in entry.answers if a.question}, entry.layout or "auto"
    replaced = _EXCLUSIVE.intersection(roles.values())
    before = {column: "ignore" if role in replaced else role for column, role in before.items()}
    asked = chosen.get("questions") or {c: q for c, q in asked.items() if c not in roles and "label" not in replaced}
    is_complete = bool(chosen.get("complete") or (entry and entry.layout == layout))
    roles = before | dict.fromkeys(asked, "label") | roles
    return Stated(export.layout if layout == "auto" else layout, roles, asked, is_complete)


def _entries(exports: Sequence[Export], mapping: Mapping) -> dict[Export, TableMapping | None]:
    """Returns a dict from each table to its `TableMapping`, in the table's spelling of the columns, or to None.

    A table gets the entry of its name or, failing that, one that has its columns.
    """
    unused = list(mapping.tables)
    entries: dict[Export, TableMapping | None] = dict.fromkeys(exports)
    for each in (each for each in mapping.tables if each.layout not in OTHER_LAYOUTS):
        ReadOptions(layout=each.layout or "auto", columns=each.columns)  # This refuses an unknown layout or role.
        if each.role == "votes" and not each.answers:
            raise InputError(f"The mapping reads {each.name} as votes, but names no answer column. Add one.")
    for export in exports:
        if entry := next((e for e in unused if e.name == export.origin.name and not _missing(e, export)), None):
            unused.remove(entry)
        if entry := entry or _similar_entry(export, mapping):
            own = _spellings(export, [*_mentioned(entry), *entry.fill_down])
            entries[export] = changed(entry.renamed(own), fill_down=tuple(own[column] for column in entry.fill_down))
    votes = [each for each in mapping.tables if each.role == "votes"]
    if votes and not any(entry and entry.role == "votes" for entry in entries.values()):
        _refuse_missing(exports[0], _missing(votes[0], exports[0]), ", which the mapping names")
        raise InputError(f"The mapping names too few of the columns of {exports[0].origin.name}. Make a new mapping.")
    return entries


def _similar_entry(export: Export, mapping: Mapping) -> TableMapping | None:
    """Returns the `TableMapping` for a sheet of the same name, or else for most of the table's columns, or None."""
    origin, fits = export.origin, []
    for entry in mapping.tables:
        is_namesake = bool(origin.sheet) and entry.name.endswith(f'"{origin.sheet}"')
        shared = len(_spellings(export, _mentioned(entry)))
        is_alike = origin.role in ("votes", entry.role) and 2 * shared > len(export.columns)
        if (is_namesake or is_alike) and not _missing(entry, export):
            fits.append((is_namesake, shared, entry))
    if not fits:
        return None
    *_, entry = max(fits, key=lambda fit: fit[:2])
    earlier = [each.name.rpartition(".")[0] for each in mapping.tables if each.assessor == entry.assessor or each.round]
    owner, round_name = rounds_in([*earlier, origin.owner])[-1]
    return changed(entry, name=origin.name, assessor=entry.assessor and owner, round=entry.round and round_name)


def _mentioned(entry: TableMapping) -> list[str]:
    """Returns the name of every column that a table's mapping mentions."""
    return [*entry.columns, *filter(None, (c for a in entry.answers for c in (a.column, a.assessor_column)))]


def _missing(entry: TableMapping, export: Export) -> list[str]:
    """Returns the names of the columns that a mapping's entry needs and the table lacks."""
    needed = [*entry.fill_down, *(c for c in _mentioned(entry) if entry.columns.get(c, "label") in _ESSENTIAL)]
    found = _spellings(export, needed)
    return [column for column in needed if column not in found]


def _spellings(export: Export, wanted: Iterable[str]) -> dict[str, str]:
    """Returns a dict from each wanted name that the table has, in any letter case, to the table's own spelling."""
    known = {folded(column): column for column in reversed(export.columns)} if wanted else {}
    found = {name: name if name in export.frame else known.get(folded(name)) for name in wanted}
    return {name: column for name, column in found.items() if column}


def _refuse_missing(export: Export, missing: list[str], why: str = "") -> None:
    """Raises an InputError that lists the table's columns, if any are `missing`."""
    if missing:
        held = listed(export.columns, most=12)
        raise InputError(f"{export.origin.name} has no column {listed(missing)}{why}. It has {held}.")
