"""What the tables say about the items and the assessors, joined to the votes by id."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.reading.apply.pooling import Pool
from mlabel_core.reading.cells import Cells, as_text, encode, is_text, locate, lookup, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.features import typed_features
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed

_ABOUT_ITEMS = ("number", "category", "text", "content", "settled")


@dataclass(frozen=True, eq=False)
class Joined:
    """Every item, including those that only a table of items lists, and the item of each table's rows, or -1."""

    items: Names
    rows: dict[Table, Ints]
    notes: tuple[Note, ...]


def join(pooled: Pool, tables: Sequence[Table]) -> Joined:
    """Returns the items of the votes and of the tables of items and gold."""
    items, voted, notes, known = pooled.items, len(pooled.items), [], set[str]()
    rows = {part.table: lookup(locate(items, part.item.values), part.item.codes) for part in pooled.parts}
    known.update(column for table in rows for column in table.having(*_ABOUT_ITEMS))
    beside = [table for table in tables if table.role in ("items", "gold") and table not in rows]
    for table in sorted(beside, key=lambda table: table.role != "items"):
        item, note = table.ids(table.having("item")), table.export.origin.note
        positions = locate(items, item.values)
        is_new, columns = positions < 0, table.having(*_ABOUT_ITEMS)
        by_row = not table.having("item") and not table.typed
        # One of several files may list only new items, if it says about them what the others say about theirs.
        is_more = any(each.role == table.role for each in rows) and known.issuperset(columns)
        lacks_ids = by_row and (len(is_new) != voted or any(part.table.having("item") for part in pooled.parts))
        if lacks_ids or (is_new.all() and not is_more):
            own = "it has no id column" if by_row else f"its ids are like {listed(item.values[:3].tolist())}"
            raise InputError(
                f"{table.name} and {pooled.parts[0].table.name} share no item id: {own}, and the votes' are like "
                f"{listed(items[:3].tolist())}. Use the same ids in both, in a column named item (--column NAME=item)."
            )
        if table.export.origin.role == "votes":
            notes.append(note("guessed-file", f"took it as {'facts about the items' if columns else 'gold'}."))
        if lacking := len(items) - int((~is_new).sum()):
            notes.append(note("partial-match", f"has no row for {lacking:,} of {counted(len(items), 'item')}."))
        if is_new.any():
            new = item.values[is_new]
            found = f"{counted(len(new), 'item')} that the votes lack, such as {listed(new[:2].tolist())}"
            adds = table.role == "items"
            notes.append(note("partial-match", f"added {found}." if adds else f"skipped the gold of {found}."))
            if adds:
                positions[is_new] = len(items) + np.arange(len(new))
                items = items.append(_like(items, new))
        rows[table] = lookup(positions, item.codes)
        known.update(columns)
    return Joined(items, rows, tuple(notes))


def describe_items(joined: Joined, options: ReadOptions) -> tuple[pd.DataFrame, pd.DataFrame, list[Note]]:
    """Returns the items' features, all of their columns as read, and notes. An item has the last cell given."""
    sources: dict[str, list[tuple[Table, Cells, Ints]]] = {}
    spelled: dict[str, str] = {}
    kinds: dict[str, str] = {}
    headings: dict[str, Hashable] = {}
    for table, item in joined.rows.items():
        own = _columns(table)
        for column, (kind, cells) in own.items():
            name = spelled.setdefault(folded(column), column)
            name = column if name in own else name
            sources.setdefault(name, []).append((table, cells, item))
            kinds.setdefault(name, kind)
            headings[name] = table.own_name(column, name)
    content, changed, once = {}, {}, dict[Table, Ints | None]()
    for name, parts in sources.items():
        table, cells, item = parts[0]
        if table not in once:
            last = _last_rows(item, len(joined.items))
            once[table] = last if np.count_nonzero(last >= 0) == np.count_nonzero(item >= 0) else None
        if len(parts) > 1 or (rows := once[table]) is None:
            cells, rows, changed[name] = _reconcile(parts, len(joined.items))
        content[name] = _taken(cells, rows, joined.items, table.typed)
    files = {name: parts[0][0].name for name, parts in sources.items()}
    features, notes = typed_features(content, kinds, files, options.decimal)
    if differing := [name for name, number in changed.items() if number]:
        most = counted(max(changed.values()), "item")
        notes.append(Note("changed-content", f"Rows disagree on {listed(differing)} for {most}. Kept the later."))
    for kind, code, said in (
        ("settled", "settled-answer", "Set aside {} as made from the votes, and not as an assessor's own."),
        ("content", "not-features", "Kept {} to show, not to learn from."),
    ):
        if found := [name for name in content if kinds[name] == kind]:
            notes.append(Note(code, said.format(listed(found))))
    frames = (
        pd.DataFrame(each, index=joined.items, copy=False).rename(columns=headings) for each in (features, content)
    )
    return next(frames), next(frames), notes


def describe_assessors(pooled: Pool, tables: Sequence[Table]) -> tuple[pd.DataFrame | None, list[Note]]:
    """Returns a row of facts for each assessor, with the last cell given, and notes."""
    people, own = pooled.assessors, [table for table in tables if table.role == "assessors"]
    if people is None and own:
        raise InputError(f"The votes do not say who gave them, so {own[0].name} cannot be joined. Leave it out.")
    sources = [(p.table, p.assessor) for p in pooled.parts if p.assessor and p.table.having("about-assessor")]
    beside = list(dict.fromkeys(column for table, _ in sources for column in table.having("about-assessor")))
    sources += [(table, table.ids(table.having("assessor"))) for table in own]
    if people is None or not sources:
        return None, []
    said = f"Took {listed(beside)} as facts about the assessors, not as answers or features."
    frames, notes = [], [Note("assessor-facts", said)] if beside else []
    for table, ids in sources:
        places, note = locate(people, ids.values), table.export.origin.note
        if table in own and (places < 0).all():
            raise InputError(
                f"{table.name} names none of the assessors, who are {listed(people[:3].tolist())} and so on. Use the "
                "same names in both, in a column named assessor."
            )
        if table in own and (lacking := len(people) - int((places >= 0).sum())) > 0:
            notes.append(note("partial-match", f"has no row for {lacking:,} of {counted(len(people), 'assessor')}."))
        grouped = table.frame[table.having("about-assessor")].groupby(lookup(places, ids.codes), observed=True)
        if differing := int((grouped.nunique().loc[0:] > 1).any(axis=1).sum()):
            notes.append(
                note("changed-content", f"rows disagree about {counted(differing, 'assessor')}. Kept the later.")
            )
        rows = grouped.last()
        frames.append(pd.DataFrame({name: text_cells(cells) for name, cells in rows.items()}, index=rows.index))
    return pd.concat(frames).groupby(level=0).last().reindex(range(len(people))).set_axis(people), notes


def _columns(table: Table) -> dict[str, tuple[str, Cells]]:
    """Returns the kind and the cells of each of the table's columns about the items."""
    mapping = table.mapping
    if mapping.layout == "survey":
        titles = (table.export.wording.get(each.item, each.item) for each in mapping.answers)
        # A grid's column is headed "Question [item]".
        texts = pd.Series([re.sub(r"^[^\[]*\[(.+)\]$", r"\1", title) for title in titles], dtype="str")
        return {"text": ("text", texts)} if texts.nunique() > 1 and texts.str.count(" ").mean() >= 2 else {}
    kinds = {} if mapping.layout == "cross-table" else {c: mapping.columns[c] for c in table.having(*_ABOUT_ITEMS)}
    # An item that is known only by its text is still shown, and learned from, by that text.
    if max(map(names.id_strength, table.having("item")), default=0) < 0.7:
        for column in table.having("item"):
            profile = Profile.of(table.frame[column].iloc[:500])
            if names.says(column, "text") or profile.words >= (2 if table.export.tool else 3):
                kinds[column] = "text"
            elif table.export.tool:
                kinds[column] = "content" if profile.is_address or profile.is_numeric else "category"
    return {column: (kinds[column], table.frame[column]) for column in table.export.columns if column in kinds}


def _like(items: Names, ids: Names) -> Names:
    """Returns new ids in the type of the items' own, if nothing is lost by that."""
    if is_text(items):
        return as_text(ids)
    with suppress(ValueError, TypeError, OverflowError):
        if as_text(converted := ids.astype(items.dtype)).equals(as_text(ids)):
            return converted
    return ids


def _last_rows(positions: Ints, size: int) -> Ints:
    """Returns the last row of each of `size` items, or -1, given the item of each row."""
    rows = np.full(size + 1, -1)
    rows[positions] = np.arange(len(positions))
    return rows[:-1]


def _reconcile(parts: list[tuple[Table, Cells, Ints]], size: int) -> tuple[Cells, Ints, int]:
    """Returns the cells, the position of each item's last filled one, and the number of items whose cells differ."""
    columns = [cells for _, cells, _ in parts]
    if len({cells.dtype.kind in "biuf" for cells in columns}) > 1:
        columns = list(map(text_cells, columns))
    cells = pd.concat(columns, ignore_index=True)
    codes = encode(cells).codes
    positions = np.where(codes >= 0, np.concatenate([positions for _, _, positions in parts]), -1)
    rows, known = _last_rows(positions, size), positions >= 0
    return cells, rows, len(np.unique(positions[known][codes[known] != codes[rows[positions[known]]]]))


def _taken(cells: Cells, rows: Ints, items: Names, typed: bool) -> Cells:
    """Returns the cell in each item's row, indexed by the items. An item with no row gets a gap."""
    if len(rows) == len(cells) and rows[0] == 0 and rows[-1] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        taken = cells.set_axis(items)
    elif isinstance(cells.dtype, np.dtype) and rows.min() >= 0:
        taken = pd.Series(cells.to_numpy().take(rows), items, cells.dtype, copy=False)
    else:
        taken = pd.Series(cells.array.take(rows, allow_fill=True), items, copy=False)
    return text_cells(taken) if not typed and isinstance(taken.dtype, pd.CategoricalDtype) else taken
