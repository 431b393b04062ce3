"""Joins tables of items and of gold to the votes, by id."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import as_text, encode, is_text, lookup
from mlabel_core.reading.columns import names
from mlabel_core.reading.items.facts import Facts, item_columns
from mlabel_core.reading.items.gold_columns import question_in
from mlabel_core.reading.options import DEFAULT_OPTIONS
from mlabel_core.reading.tables.planning import shape_of
from mlabel_core.reading.tables.table import Table
from mlabel_core.reading.tables.values import row_ids
from mlabel_core.reading.votes.collecting import Collected
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Joined:
    """Every item, those that only a table of items lists too, and what each table says about them."""

    items: Names
    facts: tuple[Facts, ...]
    notes: tuple[Note, ...] = ()


def with_item_roles(table: Table, items: Names, votes: Sequence[Table], questions: Sequence[str]) -> Table:
    """A table of items or gold, with its id and its gold found."""
    if table.role == "gold":
        table = table.assign("gold", _gold_columns(table, questions))
    elif not table.having("gold"):
        table = table.assign("gold", names.find_all(table.free, "gold"))
    table = table.assign("item", table.having("item") or _id_columns(table, items, votes))
    if len(questions) > 1 and table.having("gold") and not table.having("question"):
        table = table.assign("question", names.find_all(table.free, "question")[:1])
    if table.role != "gold":
        return table
    table = table.assign("gold", table.having("gold") or table.free[-1:])
    if not table.having("gold"):
        raise InputError(f"{table.name} has no gold. It needs two columns: item and label.")
    return table.assign("ignore", table.free)


def join(parts: Sequence[Collected], tables: Sequence[Table], items: Names) -> Joined:
    own = [(part, item_columns(part.table)) for part in parts]
    joined = Joined(
        items,
        tuple(
            Facts(part.table, lookup(locate_loosely(items, part.item.values), part.item.codes), columns)
            for part, columns in own
            if columns or part.table.having("gold")
        ),
    )
    votes = [part.table for part in parts]
    for role in ("items", "gold"):
        others, matched = [table for table in tables if table.role == role], False
        for table in others:
            # Of several files of items, one may list only new ones.
            grown = _with_table(joined, table, votes, must_match=table is others[-1] and not matched)
            for facts in grown.facts[len(joined.facts) :]:
                matched |= bool(((facts.item >= 0) & (facts.item < len(joined.items))).any())
            joined = grown
    return joined


def locate(items: Names, ids: Names) -> Ints:
    """Each id's position among the items, or -1. A number matches its text, and letter case counts only if it must."""
    if len(items) == len(ids) and items.dtype == ids.dtype and items.equals(ids):
        return np.arange(len(items))
    if is_text(items) != is_text(ids):
        items, ids = as_text(items), as_text(ids)
    if not is_text(items):
        return items.get_indexer(ids)
    # One pass over both is several times as quick as a look-up in an index of texts.
    codes = encode(items.append(ids)).codes[len(items) :]
    return np.where(codes < len(items), codes, -1)


def locate_loosely(items: Names, ids: Names) -> Ints:
    positions = locate(items, ids)
    if (missing := positions < 0).any() and is_text(items) and is_text(ids):
        unmatched = np.setdiff1d(np.arange(len(items)), positions)
        folded = items[unmatched].str.lower()
        if len(folded) and folded.is_unique:
            positions[missing] = lookup(unmatched, locate(folded, ids[missing].str.lower()))
    return positions


def _with_table(joined: Joined, table: Table, votes: Sequence[Table], *, must_match: bool) -> Joined:
    items, columns, item = joined.items, item_columns(table), row_ids(table, table.having("item"))
    ids, note = item.values, table.origin.note
    positions = locate_loosely(items, ids)
    is_new = positions < 0
    by_row = not table.having("item") and not table.typed
    lacks_ids = by_row and (len(ids) != len(items) or any(each.having("item") for each in votes))
    if (lacks_ids or is_new.all()) and table.origin.sheet and table.role_guessed:
        said = f'skipped the sheet "{table.origin.sheet}", which holds no votes and names no item.'
        return replace(joined, notes=(*joined.notes, votes[0].origin.note("skipped", said)))
    if lacks_ids or (is_new.all() and must_match):
        own = "it has no id column" if by_row else f"its ids are like {listed(ids[:3].tolist())}"
        raise InputError(
            f"{table.name} and {votes[0].name} share no item id: {own}, and the votes' are like "
            f"{listed(items[:3].tolist())}. Use the same ids in both, in a column named item (or --column NAME=item)."
        )
    notes, is_gold = [], bool(table.having("gold")) and not columns
    if table.role_guessed:
        notes.append(
            note("guessed-file", f"took it as {'gold' if is_gold else 'facts about the items'}, not as votes.")
        )
    if lacking := len(items) - int((~is_new).sum()):
        notes.append(note("partial-match", f"has no row for {lacking:,} of {counted(len(items), 'item')}."))
    if is_new.any():
        found = f"{counted(is_new.sum(), 'item')} that the votes lack, such as {listed(ids[is_new][:2].tolist())}"
        notes.append(note("partial-match", f"skipped the gold of {found}." if is_gold else f"added {found}."))
        if not is_gold:
            positions[is_new] = len(items) + np.arange(is_new.sum())
            items = items.append(_like(items, ids[is_new]))
    return Joined(items, (*joined.facts, Facts(table, lookup(positions, item.codes), columns)), (*joined.notes, *notes))


def _like(items: Names, ids: Names) -> Names:
    if is_text(items):
        return as_text(ids)
    with suppress(ValueError, TypeError, OverflowError):
        if as_text(converted := ids.astype(items.dtype)).equals(as_text(ids)):
            return converted
    return ids


def _gold_columns(table: Table, questions: Sequence[str]) -> list[str]:
    if table.having("gold"):
        return []
    own = [c for c in table.having("label") + table.free if len(questions) > 1 and question_in(c, questions)]
    named = table.having("label") + names.find_all(table.free, "gold") + names.find_all(table.free, "label")
    people = [column for column in table.free if names.voter_question(column) == ""]
    return own or named[:1] or people


def _id_columns(table: Table, items: Names, votes: Sequence[Table]) -> list[str]:
    """Of the columns that might be the id, the first that matches the votes'."""
    same = [names.spelled(table.free, column) for each in votes[:1] for column in each.having("item")]
    if len(same) > 1 and all(same):
        return list(filter(None, same))
    likely = [*filter(None, same), *names.find_all(table.free, "item"), *filter(names.is_id, table.free)]
    if not likely:
        likely = shape_of([table], DEFAULT_OPTIONS).row_id if table.export.sheet.has_header else table.free[:1]
        if table.typed and likely and not is_text(table.frame[likely[0]]):
            likely = []
    if len(likely := list(dict.fromkeys(likely))) > 1:
        likely = [c for c in likely if (locate(items, table.cells.coded(c).values) >= 0).any()] or likely
    return likely[:1]
