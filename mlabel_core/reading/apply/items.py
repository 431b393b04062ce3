"""What the tables say about the items and the assessors, joined to the votes by id."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.reading.apply.pooling import Pool
from mlabel_core.reading.cells import Cells, as_text, encode, is_text, last_rows, locate, lookup, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.features import typed_features
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed

_ABOUT_ITEMS = ("number", "category", "text", "content", "settled")


def join_items(pool: Pool, tables: Sequence[Table]) -> None:
    """Joins the rows of the tables of items and gold to the pool's items, and adds the items that only they list."""
    rows = pool.rows
    voted = len(pool.items)
    beside = [table for role in ("items", "gold") for table in tables if table.role == role and table not in rows]
    for table in beside:
        item = table.ids(table.having("item"))
        note = table.origin.note
        positions = locate(pool.items, item.values)
        columns = table.having(*_ABOUT_ITEMS)
        is_new = positions < 0
        by_row = not table.having("item") and not table.typed
        # One of several files may list only new items, if it says about them what the others say about theirs.
        known = {column for each in rows for column in each.having(*_ABOUT_ITEMS)}
        is_more = any(each.role == table.role for each in rows) and known.issuperset(columns)
        lacks_ids = by_row and (len(is_new) != voted or any(each.having("item") for each in pool.tables))
        if lacks_ids or (is_new.all() and not is_more):
            own = "it has no id column" if by_row else f"its ids are like {listed(item.values[:3].tolist())}"
            raise InputError(
                f"{table.name} and {pool.tables[0].name} share no item id: {own}, and the votes' are like "
                f"{listed(pool.items[:3].tolist())}. Use the same ids in both, in a column named item "
                "(--column NAME=item)."
            )
        if table.origin.role == "votes":
            pool.notes.append(note("guessed-file", f"took it as {'facts about the items' if columns else 'gold'}."))
        _note_lacking(pool, table, positions, len(pool.items), "item")
        if len(new := item.values[is_new]):
            done = "added" if table.role == "items" else "skipped the gold of"
            said = f"{done} {counted(len(new), 'item')} that the votes lack, such as {listed(new[:2].tolist())}."
            pool.notes.append(note("partial-match", said))
        if len(new) and table.role == "items":
            positions[is_new] = len(pool.items) + np.arange(len(new))
            pool.items = pool.items.append(_in_type_of(pool.items, new))
        rows[table] = lookup(positions, item.codes)


def describe_items(pool: Pool, notes: list[Note]) -> list[pd.DataFrame]:
    """Returns a list of two DataFrames with a row for each item: its features, and all of its columns as read.

    An item has the last cell given. It adds to `notes`.
    """
    items, rows = pool.items, pool.rows
    sources: dict[str, list[tuple[Table, Cells]]] = {}
    spelled = dict[str, str]()
    kinds = dict[str, str]()
    headings = dict[str, Hashable]()
    for table in rows:
        own = _about_items(table)
        for column, (kind, cells) in own.items():
            name = spelled.setdefault(folded(column), column)
            name = column if name in own else name
            sources.setdefault(name, []).append((table, cells))
            kinds.setdefault(name, kind)
            headings[name] = table.own_name(column, name)
    content = {}
    changed = {}
    files = {name: parts[0][0].name for name, parts in sources.items()}
    last = {table: last_rows(rows[table], len(items)) for table in {parts[0][0] for parts in sources.values()}}
    repeating = {table for table in last if np.count_nonzero(last[table] >= 0) < np.count_nonzero(rows[table] >= 0)}
    for name, parts in sources.items():
        table, cells = parts[0]
        chosen = last[table]
        if len(parts) > 1 or table in repeating:
            item = np.concatenate([rows[each] for each, _ in parts])
            cells, chosen, changed[name] = _reconcile([each for _, each in parts], item, len(items))
        content[name] = _by_item(cells, chosen, items, table.typed)
    features, on_features = typed_features(content, kinds, files, pool.options.decimal)
    notes += on_features
    if differing := [name for name, number in changed.items() if number]:
        most = counted(max(changed.values()), "item")
        notes.append(Note("changed-content", f"Rows disagree on {listed(differing)} for {most}. Kept the later."))
    if settled := [name for name in content if kinds[name] == "settled"]:
        said = f"Set aside {listed(settled)} as made from the votes, and not as an assessor's own."
        notes.append(Note("settled-answer", said))
    if shown := [name for name in content if kinds[name] == "content"]:
        notes.append(Note("not-features", f"Kept {listed(shown)} to show, not to learn from."))
    return [pd.DataFrame(each, index=items, copy=False).rename(columns=headings) for each in (features, content)]


def describe_assessors(pool: Pool, tables: Sequence[Table]) -> pd.DataFrame | None:
    """Returns a DataFrame with a row of facts for each assessor, or None if there are none. The last cell wins."""
    people = pool.assessors
    frames = []
    who = {table: person for table, person in pool.people.items() if table.having("about-assessor")}
    if beside := list(dict.fromkeys(column for table in who for column in table.having("about-assessor"))):
        said = f"Took {listed(beside)} as facts about the assessors, not as answers or features."
        pool.notes.append(Note("assessor-facts", said))
    for table in (table for table in tables if table.role == "assessors"):
        if not len(people):
            raise InputError(f"The votes do not say who gave them, so {table.name} cannot be joined. Leave it out.")
        ids = table.ids(table.having("assessor"))
        if ((positions := locate(people, ids.values)) < 0).all():
            raise InputError(
                f"{table.name} names none of the assessors, who are {listed(people[:3].tolist())} and so on. Use the "
                "same names in both, in a column named assessor."
            )
        _note_lacking(pool, table, positions, len(people), "assessor")
        who[table] = lookup(positions, ids.codes)
    for table, person in who.items():
        grouped = table.frame[table.having("about-assessor")].groupby(person, observed=True)
        if differing := int((grouped.nunique().loc[0:] > 1).any(axis=1).sum()):
            said = f"rows disagree about {counted(differing, 'assessor')}. Kept the later."
            pool.notes.append(table.origin.note("changed-content", said))
        frames.append(grouped.last().apply(text_cells))
    return pd.concat(frames).groupby(level=0).last().reindex(range(len(people))).set_axis(people) if frames else None


def _note_lacking(pool: Pool, table: Table, positions: Ints, size: int, noun: str) -> None:
    """Adds a note if a table, whose ids have these positions, lacks a row for any of `size` items or assessors."""
    if (lacking := size - np.count_nonzero(positions >= 0)) > 0:
        said = f"has no row for {lacking:,} of {counted(size, noun)}."
        pool.notes.append(table.origin.note("partial-match", said))


def _about_items(table: Table) -> dict[str, tuple[str, Cells]]:
    """Returns a dict from each of a table's columns about the items to a pair: the column's role and its Series."""
    mapping = table.mapping
    if mapping.layout == "survey":
        titles = (table.export.wording.get(each.item, each.item) for each in mapping.answers)
        # A grid's column is headed "Question [item]".
        texts = pd.Series([re.sub(r"^[^\[]*\[(.+)\]$", r"\1", title) for title in titles], dtype="str")
        return {"text": ("text", texts)} if texts.nunique() > 1 and texts.str.count(" ").mean() >= 2 else {}
    kinds = {column: mapping.columns[column] for column in table.having(*_ABOUT_ITEMS)}
    # An item that is known only by its text is still shown, and learned from, by that text.
    if max(map(names.id_strength, table.having("item")), default=0) < 0.7:
        for column in table.having("item"):
            profile = Profile.of(table.frame[column].iloc[:500])
            if names.says(column, "text") or profile.words >= (2 if table.export.tool else 3):
                kinds[column] = "text"
            elif table.export.tool:
                kinds[column] = "content" if profile.is_address or profile.is_numeric else "category"
    return {column: (kinds[column], table.frame[column]) for column in table.export.columns if column in kinds}


def _in_type_of(items: Names, ids: Names) -> Names:
    """Returns an index of the `ids` converted to the dtype of `items`, or unchanged if that would lose something."""
    if is_text(items):
        return as_text(ids)
    with suppress(ValueError, TypeError, OverflowError):
        if as_text(converted := ids.astype(items.dtype)).equals(as_text(ids)):
            return converted
    return ids


def _reconcile(columns: list[Cells], item: Ints, size: int) -> tuple[Cells, Ints, int]:
    """Returns three things: the columns joined end to end, the row there of each item's last filled cell, and the
    number of items whose cells differ.
    """
    is_mixed = len({cells.dtype.kind in "biuf" for cells in columns}) > 1
    cells = pd.concat(map(text_cells, columns) if is_mixed else columns, ignore_index=True)
    codes = encode(cells).codes
    item = np.where(codes >= 0, item, -1)
    rows, known = last_rows(item, size), item >= 0
    return cells, rows, len(np.unique(item[known][codes[known] != codes[rows[item[known]]]]))


def _by_item(cells: Cells, rows: Ints, items: Names, typed: bool) -> Cells:
    """Returns a Series of the cell in each item's row, indexed by the items. An item with no row gets a gap."""
    if len(rows) == len(cells) and rows[0] == 0 and (rows[1:] > rows[:-1]).all():
        taken = cells.set_axis(items)
    elif isinstance(cells.dtype, np.dtype) and rows.min() >= 0:
        taken = pd.Series(cells.to_numpy().take(rows), items, cells.dtype, copy=False)
    else:
        taken = pd.Series(cells.array.take(rows, allow_fill=True), items, copy=False)
    return text_cells(taken) if not typed and isinstance(taken.dtype, pd.CategoricalDtype) else taken
