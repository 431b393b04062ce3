"""Gives each export the role, the layout and the columns' roles that the user has chosen."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import distinct_names
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.structure import Structure
from mlabel_core.reading.layouts.plan import Plan
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.tools.export import Export
from mlabel_core.support.wording import listed

# Naming one column of these roles means naming them all.
_EXCLUSIVE = {"item", "assessor", "label", "time", "gold", "question", "count"}


def chosen_tables(exports: Sequence[Export], options: ReadOptions) -> list[Table]:
    """Columns that are the same but for their letter case or their owner's name get one name."""
    spellings = _common_names(exports)
    found = [_found(export, new, options.columns) for export, new in zip(exports, spellings, strict=True)]
    if unknown := [name for name in options.columns if not any(name in each for each in found)]:
        raise _no_column(exports[0], unknown)
    voting = {name for each in found if _names_votes(each, options) for name in each}
    tables = []
    for export, new, columns in zip(exports, spellings, found, strict=True):
        chosen = options.files.get(export.origin.name, {})
        own = _found(export, new, chosen.get("columns", {}))
        if unknown := [name for name in chosen.get("columns", {}) if name not in own]:
            raise _no_column(export, unknown)
        # Leaving out the votes' column "label" for another must not leave out the gold file's.
        is_bystander = len(exports) > 1 and not _names_votes(columns, options)
        roles = {
            column: options.columns[name]
            for name, column in columns.items()
            if not (is_bystander and name in voting and options.columns[name] == "ignore" and names.says(name, "label"))
        }
        roles |= {column: chosen["columns"][name] for name, column in own.items()}
        export = _renamed(export, new)
        layout = chosen.get("layout", options.layout)
        tables.append(_table(export, chosen.get("role", export.origin.role), layout, roles))
    return tables


def _names_votes(found: Mapping[str, str], options: ReadOptions) -> bool:
    return any(options.columns[name] == "label" for name in found)


def _table(export: Export, role: str, layout: str, chosen: Mapping[str, str]) -> Table:
    replaced = _EXCLUSIVE.intersection(chosen.values())
    roles = {column: "ignore" if own in replaced else own for column, own in export.roles.items()}
    roles |= dict.fromkeys(export.about_assessors, "about-assessor")
    if "label" in replaced:
        export = replace(export, questions={}, default=None)
    plan = Plan(export.layout if layout == "auto" else layout, {**roles, **chosen})
    return Table(export, Structure(export.frame), role, plan)


def _found(export: Export, new: Mapping[str, str], wanted: Iterable[str]) -> dict[str, str]:
    """The column, under its common name, that each of these names means."""
    known = {name: new.get(column, column) for column in export.columns for name in (new.get(column, column), column)}
    folded = {name.lower(): column for name, column in reversed(known.items())}
    found = {name: known.get(str(name).strip()) or folded.get(str(name).strip().lower()) for name in wanted}
    return {name: column for name, column in found.items() if column}


def _no_column(export: Export, unknown: list[str]) -> InputError:
    return InputError(
        f"{export.origin.name} has no column {listed(unknown)}. It has {listed(export.columns, most=12)}."
    )


def _common_names(exports: Sequence[Export]) -> list[dict[str, str]]:
    """For each export, the new names of its columns."""
    if len(exports) == 1:
        return [{}]
    owners = [set(names.words(export.origin.owner).split()) for export in exports]
    shared = Counter(word for words in owners for word in words)
    bare = [
        {column: _less(column, {word for word in words if shared[word] == 1}) for column in export.columns}
        for export, words in zip(exports, owners, strict=True)
    ]
    stripped = Counter(name.casefold() for each in bare for column, name in each.items() if name != column)
    files = Counter(column.casefold() for export in exports for column in export.columns)
    spelled: dict[str, str] = {}
    renames = []
    for export, own in zip(exports, bare, strict=True):
        plain = {c: n if stripped[n.casefold()] > 1 and files[c.casefold()] == 1 else c for c, n in own.items()}
        usual = {column: spelled.setdefault(name.casefold(), name) for column, name in plain.items()}
        wanted = [column if name in usual or export.origin.typed else name for column, name in usual.items()]
        renames.append({old: new for old, new in zip(usual, distinct_names(wanted)[0], strict=True) if old != new})
    return renames


def _less(column: str, words: set[str]) -> str:
    """'tone' for 'tone_anna' in Anna's file."""
    if not words or names.voter_question(column) == "":
        return column
    parts = re.split(r"([\W_]+)", column)
    return "".join(part for part in parts if part.casefold() not in words).strip(" _-.:()[]") or column


def _renamed(export: Export, new: Mapping[str, str]) -> Export:
    if not new:
        return export
    return replace(
        export,
        frame=export.frame.rename(columns=dict(new)),
        roles={new.get(column, column): role for column, role in export.roles.items()},
        levels={new.get(column, column): pair for column, pair in export.levels.items()},
        wording={new.get(column, column): text for column, text in export.wording.items()},
        questions={name: tuple(new.get(c, c) for c in columns) for name, columns in export.questions.items()},
        about_assessors=tuple(new.get(column, column) for column in export.about_assessors),
    )
